//! Live registers under `exec` masks, across calls, and as counts.

use amdgpu_analysis::{Bank, Program};
use amdgpu_regs::occupancy::Usage;
use amdgpu_regs::{RegSet, reg};

use crate::kernel;

const ROOMY: &str = "next_free_vgpr 64, next_free_sgpr 40";

/// The VGPRs that are live before each `s_nop`.
fn live_at_nops(target: &str, source: &str) -> Vec<String> {
    let program: Program = kernel(target, ROOMY, &format!("{source}; s_endpgm"));
    let (vgprs, mut sets) = (RegSet::from_range(Bank::Vgpr, 0..256).unwrap(), Vec::new());
    program.for_each_live(|step, live| {
        if program.steps()[step]
            .inst()
            .to_string()
            .starts_with("s_nop")
        {
            sets.push((*live & vgprs).to_string());
        }
    });
    sets
}

#[test]
fn a_partial_write_keeps_the_old_value_live() {
    for write in [
        "v_writelane_b32 v1, s0, 3",
        "v_mov_b32_dpp v1, v2 row_shr:1",
        "v_mov_b32_sdwa v1, v2 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE",
    ] {
        let source =
            format!("v_mov_b32 v1, 0; s_nop 0; v_mov_b32 v2, 0; {write}; ds_write_b32 v1, v1");
        assert_eq!(live_at_nops("gfx900", &source), ["v1"], "{write}");
    }
    let halves = "v_mov_b32 v1, 0; s_nop 0; v_mov_b16 v1.l, 0; s_nop 0; ds_load_u16_d16_hi v1, v0; ds_store_b32 v0, v1";
    assert_eq!(live_at_nops("gfx1101", halves), ["v0", "v0, v1.l"]);
}

#[test]
fn a_write_under_a_narrowed_exec_keeps_the_other_lanes_live() {
    let source = "v_mov_b32 v1, 1; s_nop 0; s_and_saveexec_b64 s[4:5], vcc; v_mov_b32 v1, 2; s_or_b64 exec, exec, s[4:5]; ds_write_b32 v1, v1";
    assert_eq!(live_at_nops("gfx900", source), ["v1"]);
    let compared = "v_mov_b32 v1, 1; s_nop 0; s_mov_b32 s4, exec_lo; v_cmpx_eq_u32 0, s0; v_mov_b32 v1, 2; s_mov_b32 exec_lo, s4; ds_write_b32 v1, v1";
    assert_eq!(live_at_nops("gfx1030", compared), ["v1"]);
}

#[test]
fn a_temporary_under_a_narrowed_exec_is_not_live_between_its_uses() {
    let source = "s_and_saveexec_b64 s[4:5], vcc; v_mov_b32 v1, 1; ds_write_b32 v1, v1; s_nop 0; v_mov_b32 v1, 2; \
                  s_and_saveexec_b64 s[6:7], vcc; s_nop 0; v_mov_b32 v1, 3; s_or_b64 exec, exec, s[6:7]; ds_write_b32 v1, v1; \
                  s_or_b64 exec, exec, s[4:5]";
    assert_eq!(live_at_nops("gfx900", source), ["none", "v1"]);
}

#[test]
fn what_the_first_side_of_a_branch_sets_is_live_through_the_second() {
    let source = "s_and_saveexec_b64 s[4:5], vcc; s_xor_b64 s[4:5], exec, s[4:5]; s_cbranch_execz 1f; v_mov_b32 v1, 1; \
                  1: s_andn2_saveexec_b64 s[4:5], s[4:5]; s_cbranch_execz 2f; s_nop 0; v_mov_b32 v1, 2; \
                  2: s_or_b64 exec, exec, s[4:5]; ds_write_b32 v1, v1";
    assert_eq!(live_at_nops("gfx900", source), ["v1"]);
}

#[test]
fn lanes_that_have_left_a_loop_keep_their_results() {
    let source = "s_mov_b64 s[4:5], 0; 1: s_nop 0; v_mov_b32 v1, s0; v_cmp_eq_u32 vcc, 0, v1; s_or_b64 s[4:5], vcc, s[4:5]; \
                  s_andn2_b64 exec, exec, s[4:5]; s_cbranch_execnz 1b; s_or_b64 exec, exec, s[4:5]; ds_write_b32 v1, v1";
    assert_eq!(live_at_nops("gfx900", source), ["v1"]);
}

#[test]
fn a_call_reads_its_arguments_and_keeps_what_is_read_after_it() {
    let source = "v_mov_b32 v1, 0; v_mov_b32 v40, 0; v_mov_b32 v41, 0; s_nop 0; s_call_b64 s[30:31], 1f; ds_write_b32 v0, v40; s_endpgm; \
                  1: v_mov_b32 v0, v1; s_nop 0; s_setpc_b64 s[30:31]";
    assert_eq!(live_at_nops("gfx900", source), ["v[0:1], v40", "v0, v40"]);
    assert!(!kernel("gfx900", ROOMY, source).pressure().is_exact());
}

#[test]
fn pressure_counts_each_bank() {
    let directives =
        "next_free_vgpr 208, next_free_sgpr 16, accum_offset 200, user_sgpr_kernarg_segment_ptr 1";
    let source = "global_load_dwordx4 v[196:199], v0, s[0:1]; global_load_dwordx2 a[4:5], v0, s[0:1]; s_waitcnt vmcnt(0); \
                  ds_write_b128 v0, v[196:199]; ds_write_b64 v0, a[4:5]; s_endpgm";
    let program = kernel("gfx90a", directives, source);
    let pressure = program.pressure();
    let counts = |bank| {
        (
            pressure.allocated(bank),
            pressure.used(bank),
            pressure.peak(bank),
        )
    };
    assert_eq!(
        [Bank::Vgpr, Bank::Agpr, Bank::Sgpr].map(counts),
        [(Some(200), 200, 5), (Some(8), 6, 2), (Some(32), 2, 2)]
    );
    assert_eq!(pressure.peak_address(), Some(program.steps()[2].address()));
    assert!(pressure.is_exact());
}

fn vgpr_counts(source: &str) -> Vec<u32> {
    let pressure = kernel(
        "gfx90a",
        &format!("{ROOMY}, accum_offset 32"),
        &format!("{source}; s_endpgm"),
    )
    .pressure();
    Vec::from_iter(
        pressure
            .live()
            .iter()
            .map(|it| it.count(Bank::Vgpr) + it.count(Bank::Agpr)),
    )
}

#[test]
fn a_result_that_nothing_reads_takes_its_registers() {
    assert_eq!(
        vgpr_counts("v_mfma_f32_32x32x1f32 a[0:31], v0, v0, 0; s_nop 0"),
        [1, 32, 0]
    );
    let load = "ds_read_b128 v[4:7], v0; s_cbranch_execz 1f; s_nop 0; 1: s_waitcnt lgkmcnt(0); ds_write_b32 v4, v4";
    assert_eq!(vgpr_counts(load), [1, 4, 4, 4, 1, 0]);
}

#[test]
fn unread_code_promises_no_better_occupancy() {
    let usage = Usage::new().with_vgprs(64);
    let at_peak = |source| kernel("gfx900", ROOMY, source).pressure().at_peak(usage);
    assert_eq!(at_peak(".long -1; s_endpgm"), usage);
    assert_ne!(at_peak("s_endpgm"), usage);
}

#[test]
fn each_value_at_the_peak_has_its_setter_and_its_next_reader() {
    let source = "ds_read_b64 v[2:3], v0; v_mov_b32 v4, 0; s_waitcnt lgkmcnt(0); \
                  1: v_add_u32 v4, v4, v0; s_cbranch_vccz 1b; ds_write_b64 v4, v[2:3]; s_endpgm";
    let program = kernel("gfx900", ROOMY, source);
    let values = program.live_values(program.pressure().peak_address().unwrap());
    let values = Vec::from_iter(
        values
            .iter()
            .map(|it| (it.reg(), it.set_by(), it.next_read_by())),
    );
    assert_eq!(
        values,
        [
            (reg!(v[0]), None, Some(3)),
            (reg!(v[2:3]), Some(0), Some(5)),
            (reg!(v[4]), Some(1), Some(3))
        ]
    );
    let ranges = Vec::from_iter(
        program
            .live_ranges()
            .iter()
            .map(|it| (it.reg(), it.steps())),
    );
    assert_eq!(
        ranges,
        [
            (reg!(v[0]), 0..5),
            (reg!(v[2]), 1..6),
            (reg!(v[3]), 1..6),
            (reg!(v[4]), 2..6)
        ]
    );
}
