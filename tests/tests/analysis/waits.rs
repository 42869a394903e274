//! The rule about waits, case by case. `cargo xtask conform waits` holds it against `llc`.

use amdgpu_analysis::Rule;

use crate::{assemble, assert_finds, kernel, program};

#[test]
fn each_case_needs_its_wait_and_no_other() {
    let rows = include_str!("waits.tsv")
        .lines()
        .filter(|line| !line.starts_with('#'));
    for row in rows {
        let [targets, code, wait] = Vec::from_iter(row.split('\t'))[..] else {
            panic!("{row}");
        };
        for target in targets.split(' ') {
            let with = |text: &str| format!("{}; s_endpgm", code.replace('!', text));
            let findings = program(target, &with("")).missing_waits();
            let found = findings.iter().map(|it| {
                (
                    it.address(),
                    Vec::from_iter(it.fix().iter().map(ToString::to_string)).join("; "),
                )
            });

            let marked = assemble(amdgpu_tests::target(target), &with(".long 0xdeadbeef;"));
            let address = marked
                .code()
                .chunks(4)
                .position(|word| word == 0xdead_beef_u32.to_le_bytes());
            let expected = address.map(|word| (4 * word as u64, wait.to_owned()));
            assert_eq!(
                Vec::from_iter(found),
                Vec::from_iter(expected),
                "{target}: {code}"
            );
            assert!(
                program(target, &with(&format!("{wait};")))
                    .missing_waits()
                    .is_empty(),
                "{target}: {code}"
            );
        }
    }
}

#[test]
fn a_finding_names_the_register_the_load_and_the_wait() {
    let source = "ds_read_b64 v[2:3], v0; ds_read_b32 v4, v0; ds_read_b32 v5, v0; v_add_u32 v6, v3, v4; s_endpgm";
    let findings = program("gfx900", source).missing_waits();
    assert_eq!(
        findings[0].to_string(),
        "v4 is read while a load may still be filling it; insert `s_waitcnt lgkmcnt(1)` before this"
    );
    assert_eq!(
        findings[0].cause().unwrap().inst().to_string(),
        "ds_read_b32 v4, v0"
    );
}

#[test]
fn samples_keep_their_order_with_loads_only_if_the_descriptor_says_so() {
    let source = "global_load_dword v1, v0, s[0:1]; image_sample v2, v0, s[0:7], s[8:11] dmask:1 dim:SQ_RSRC_IMG_1D; \
                  s_waitcnt vmcnt(1); v_mov_b32 v3, v1; s_endpgm";
    let with = |bit| {
        kernel(
            "gfx1030",
            &format!("next_free_vgpr 8, next_free_sgpr 16, memory_ordered {bit}"),
            source,
        )
    };
    assert_finds(&with(0), Rule::MissingWait, &["v_mov_b32_e32: v1 is read"]);
    assert_finds(&with(1), Rule::MissingWait, &[]);
}

#[test]
fn a_disputed_wait_hides_no_error_after_it() {
    let source = "global_load_d16_hi_b16 v1, v0, s[0:1]; v_add_f16 v2.l, v1.l, v1.l; v_mov_b32 v3, v1; s_endpgm";
    let findings = program("gfx1200", source).missing_waits();
    assert_eq!(
        Vec::from_iter(findings.iter().map(|it| it.rule())),
        [Rule::DisputedWait, Rule::MissingWait]
    );
}

#[test]
fn a_fault_on_another_counter_in_a_later_block_is_one_of_its_own() {
    let source = "ds_read_b32 v1, v0; global_load_dword v2, v0, s[0:1]; v_mov_b32 v3, v1; s_cbranch_execz 1f; v_mov_b32 v2, 0; 1: s_endpgm";
    let starts = ["v_mov_b32_e32: v1 is read", "v_mov_b32_e32: v2 is written"];
    assert_finds(&program("gfx900", source), Rule::MissingWait, &starts);
}
