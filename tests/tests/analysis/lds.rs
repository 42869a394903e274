//! Waits for LDS: what lint claims, and what is inserted where it can claim nothing.

use amdgpu_analysis::{Change, Program, Rule};

use crate::{assert_finds, kernel};

const DIRECTIVES: &str = "user_sgpr_kernarg_segment_ptr 1, next_free_vgpr 16, next_free_sgpr 32, group_segment_fixed_size 8192";
/// Something is in LDS, `v1` is an address below 256, and `v2` and `s8` are not known.
const START: &str = "ds_write_b32 v0, v0; global_load_dword v2, v0, s[0:1]; s_load_dword s8, s[0:1], 0; s_waitcnt 0; \
                     v_and_b32 v1, 63, v0; v_lshlrev_b32 v1, 2, v1";
const FILL: &str = "buffer_load_dword v1, s[4:7], 0 offen lds";

fn gfx942(source: &str) -> Program {
    kernel(
        "gfx942",
        &format!("{DIRECTIVES}, accum_offset 16"),
        &format!(
            "{START}; {}; s_waitcnt 0; s_endpgm",
            source.replace("FILL", FILL)
        ),
    )
}

/// Each inserted wait, and the mnemonic that it stands before.
fn inserted(program: &Program) -> Vec<String> {
    let edits = program
        .edits()
        .into_iter()
        .filter(|it| it.rule() == Rule::MissingWait);
    Vec::from_iter(edits.map(|edit| {
        let Change::InsertBefore(wait) = edit.change() else {
            panic!("{edit:?}");
        };
        format!(
            "{wait}; {}",
            program
                .step_at(edit.address())
                .unwrap()
                .inst()
                .opcode()
                .mnemonic()
        )
    }))
}

#[test]
fn an_access_waits_for_a_load_into_lds_unless_it_lies_apart() {
    // The code, whether lint finds an error, and whether a wait is inserted.
    for (source, is_error, needs_wait) in [
        (
            "s_mov_b32 m0, 0; FILL; ds_read_b32 v3, v1 offset:252",
            true,
            true,
        ),
        (
            "s_mov_b32 m0, 0; FILL; ds_read_b32 v3, v1 offset:256",
            false,
            false,
        ),
        (
            "s_movk_i32 m0, 0x100; FILL; ds_read_b32 v3, v1",
            false,
            false,
        ),
        (
            "s_movk_i32 m0, 0x200; FILL; ds_read2_b32 v[4:5], v1 offset1:2",
            false,
            false,
        ),
        (
            "s_movk_i32 m0, 0x200; FILL; ds_read2st64_b32 v[4:5], v1 offset1:2",
            true,
            true,
        ),
        (
            "s_mov_b32 m0, 0; s_add_u32 m0, m0, 0x400; FILL; v_add_u32 v1, 0x400, v1; ds_read_b32 v3, v1",
            true,
            true,
        ),
        (
            "s_add_u32 m0, s8, 0x100; FILL; v_add_u32 v1, s8, v1; ds_read_b32 v3, v1 offset:256",
            true,
            true,
        ),
        (
            "s_add_u32 m0, s8, 0x100; FILL; v_add_u32 v1, s8, v1; ds_read_b32 v3, v1",
            false,
            true,
        ),
        ("s_mov_b32 m0, 0; FILL; ds_read_b32 v3, v2", false, true),
        (
            "s_mov_b32 m0, 0; FILL; ds_bpermute_b32 v3, v1, v1",
            false,
            false,
        ),
        // Some lanes keep the low address.
        (
            "s_mov_b32 m0, 0; FILL; s_mov_b64 exec, 1; v_add_u32 v1, 0x400, v1; s_mov_b64 exec, -1; ds_read_b32 v3, v1",
            false,
            true,
        ),
    ] {
        let program = gfx942(source);
        let rules = Vec::from_iter(program.missing_waits().iter().map(|it| it.rule()));
        assert_eq!(
            rules,
            Vec::from_iter(is_error.then_some(Rule::MissingWait)),
            "{source}"
        );
        assert_eq!(
            inserted(&program).len(),
            usize::from(needs_wait),
            "{source}"
        );
    }
}

#[test]
fn a_write_over_a_load_into_lds_is_a_race() {
    let program = gfx942("s_movk_i32 m0, 0x100; FILL; ds_write_b32 v1, v1 offset:256");
    assert_finds(&program, Rule::LdsRace, &["ds_write_b32"]);
    assert_eq!(inserted(&program), ["s_waitcnt vmcnt(0); ds_write_b32"]);
}

#[test]
fn one_missing_wait_for_lds_is_one_finding() {
    let fills = "s_mov_b32 m0, 0; FILL; s_movk_i32 m0, 0x100; FILL; s_movk_i32 m0, 0x200; FILL";
    for (uses, rule, fix) in [
        (
            "ds_read_b32 v3, v1; FILL; ds_read_b32 v4, v1 offset:256",
            Rule::MissingWait,
            "s_waitcnt vmcnt(1)",
        ),
        (
            "ds_write_b32 v1, v1; ds_read_b32 v4, v1 offset:256",
            Rule::LdsRace,
            "s_waitcnt vmcnt(0)",
        ),
    ] {
        let findings = gfx942(&format!("{fills}; {uses}")).missing_waits();
        let found = Vec::from_iter(
            findings
                .iter()
                .map(|it| (it.rule(), it.fix()[0].to_string())),
        );
        assert_eq!(found, [(rule, fix.to_owned())], "{uses}");
    }
}

#[test]
fn buffers_that_swap_each_turn_get_no_false_alarm() {
    let turns = |wait| {
        gfx942(&format!(
            "s_mov_b32 m0, 0; FILL; 1: s_xor_b32 m0, m0, 0x100; FILL; {wait}; ds_read_b32 v3, v1; s_waitcnt lgkmcnt(0); \
             v_xor_b32 v1, 0x100, v1; s_cbranch_execnz 1b"
        ))
    };
    assert!(turns("s_waitcnt vmcnt(1)").missing_waits().is_empty());
    assert_finds(&turns(""), Rule::LdsRace, &["ds_read_b32"]);
}

#[test]
fn what_other_waves_need_is_waited_for_before_the_barrier() {
    let fill = gfx942("s_mov_b32 m0, s8; FILL; s_barrier; ds_read_b32 v3, v2");
    assert_eq!(inserted(&fill), ["s_waitcnt vmcnt(0); s_barrier"]);
    let write = gfx942(
        "ds_write_b32 v2, v1; ds_write_b32 v1, v1; s_barrier; ds_read_b32 v3, v1 offset:256",
    );
    assert_finds(&write, Rule::LdsRace, &["s_barrier"]);
    assert_eq!(inserted(&write), ["s_waitcnt lgkmcnt(1); s_barrier"]);
    for sound in [
        "ds_write_b32 v1, v1; s_barrier; ds_read_b32 v3, v1 offset:256",
        "ds_write_b32 v2, v1; s_barrier; s_waitcnt 0; s_barrier; ds_read_b32 v3, v2",
    ] {
        assert_finds(&gfx942(sound), Rule::LdsRace, &[]);
        assert_eq!(inserted(&gfx942(sound)), [""; 0], "{sound}");
    }
}

#[test]
fn lds_cannot_be_read_before_anything_has_filled_it() {
    let fill = "tensor_load_to_lds s[0:3], s[4:11]";
    let with = |count| {
        let source =
            format!("{fill}; {fill}; s_wait_tensorcnt {count}; ds_load_b32 v1, v0; s_endpgm");
        kernel("gfx1250", DIRECTIVES, &source)
    };
    assert_finds(&with(2), Rule::MissingWait, &["ds_load_b32"]);
    // The read may be of what the first load brought.
    assert!(with(1).missing_waits().is_empty());
}

#[test]
fn copies_into_lds_and_out_of_it_end_in_any_order() {
    let source = "global_load_async_to_lds_b32 v0, v0, s[0:1]; global_store_async_from_lds_b32 v0, v0, s[0:1] offset:4096; \
                  s_wait_asynccnt 1; ds_load_b32 v1, v0; s_endpgm";
    assert_finds(
        &kernel("gfx1250", DIRECTIVES, source),
        Rule::MissingWait,
        &["ds_load_b32"],
    );
}

#[test]
fn gfx1011_takes_a_load_into_lds_for_an_lds_access_across_a_branch() {
    let after = |first| {
        kernel(
            "gfx1011",
            DIRECTIVES,
            &format!("{first}; s_branch 1f; 1: {FILL}; s_endpgm"),
        )
    };
    assert_finds(&after("ds_read_b32 v2, v0"), Rule::Hazard, &[]);
    assert_finds(
        &after("global_load_dword v2, v0, s[0:1]"),
        Rule::Hazard,
        &["buffer_load_dword"],
    );
}
