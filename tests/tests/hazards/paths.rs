//! What stays open is followed across branches, round loops, and into calls and back.

use amdgpu_analysis::{Change, Code, Program, Severity};
use amdgpu_asm::Assembler;

use crate::Kernel;

/// A target, the two ends of a hazard with nothing wrong in either, its remedy and its name.
#[rustfmt::skip]
const CASES: [[&str; 5]; 9] = [
    ["gfx900", "s_mov_b32 vcc_lo, 1", "s_cbranch_vccz 0", "s_mov_b64 vcc, vcc", "vccz-after-half-write"],
    ["gfx900", "ds_write_b32 v0, v0", "s_barrier", "s_waitcnt lgkmcnt(0)", "barrier-with-memory-outstanding"],
    ["gfx1010", "global_store_dword v0, v0, s[0:1]", "s_mov_b32 s0, 0", "v_nop", "vmem-to-scalar-write"],
    ["gfx1100", "v_exp_f32 v1, v0", "v_add_f32 v2, v1, v1", "s_waitcnt_depctr depctr_va_vdst(0)", "valu-trans-use"],
    ["gfx1100/64", "v_mov_b32 v1, 0; s_mov_b64 exec, -1; v_mov_b32 v2, 1", "v_add_f32 v3, v1, v2", "ds_nop", "valu-partial-forwarding"],
    ["gfx1100/64", "v_cndmask_b32 v1, 0, v0, s[0:1]; s_mov_b64 s[0:1], 0", "s_mov_b32 s4, s1", "s_waitcnt_depctr depctr_sa_sdst(0)", "valu-mask-write"],
    ["gfx1201", "v_mov_b32 v1, s1; s_mov_b32 s0, 0", "s_mov_b32 s4, s0", "s_wait_alu depctr_sa_sdst(0)", "valu-read-sgpr"],
    ["gfx1201", "v_cmpx_eq_u32 0, v0", "v_permlane64_b32 v1, v0", "v_mov_b32 v0, v0", "vcmpx-permlane"],
    ["gfx1250", "v_exp_f32 v1, v0", "v_add_f32 v2, v1, v1", "v_nop", "trans-coexecution"],
];

/// Whether each case is found when its ends and remedy take the places of `FIRST`, `SECOND` and `REMEDY`.
fn check(shape: &str, is_found: bool) {
    for [target, first, second, remedy, name] in CASES {
        let code = shape
            .replace("FIRST", first)
            .replace("SECOND", second)
            .replace("REMEDY", remedy);
        let kernel = Kernel::new(target, &code);
        assert_eq!(
            kernel.hazards().iter().any(|it| it.0 == name),
            is_found,
            "{name} in {shape}"
        );
        assert_eq!(crate::hazards(&kernel.mended()), [], "{name} in {shape}");
    }
}

#[test]
fn a_branch_round_the_remedy_is_found() {
    check("FIRST; s_cbranch_scc0 .La; REMEDY; .La: SECOND", true);
    check(
        "FIRST; s_cbranch_scc0 .La; s_sleep 1; .La: REMEDY; SECOND",
        false,
    );
}

#[test]
fn a_hazard_crosses_the_bottom_of_a_loop() {
    check(".La: SECOND; FIRST; s_cbranch_scc0 .La", true);
    check(".La: SECOND; FIRST; REMEDY; s_cbranch_scc0 .La", false);
}

#[test]
fn neighbours_that_no_path_joins_are_no_hazard() {
    check("s_cbranch_scc0 .La; FIRST; s_endpgm; .La: SECOND", false);
}

#[test]
fn a_hazard_crosses_a_known_call_and_its_return() {
    let call = |before, inside, after| {
        format!(
            "{before}; s_call_b64 s[30:31], .Lf; {after}; s_endpgm; .Lf: {inside}; s_setpc_b64 s[30:31]"
        )
    };
    check(&call("FIRST", "SECOND", ""), true);
    check(&call("", "FIRST", "SECOND"), true);
    check(&call("FIRST", "", "SECOND"), true);
    check(&call("FIRST", "REMEDY", "SECOND"), false);
}

#[test]
fn what_only_a_call_brings_about_is_a_warning() {
    let [trans, user] = ["v_exp_f32 v1, v0", "v_mov_b32 v2, v1"];
    let found = |before, inside| {
        let code = format!(
            "{before}; s_call_b64 s[30:31], .Lf; s_endpgm; .Lf: {inside}; {user}; s_setpc_b64 s[30:31]"
        );
        Kernel::new("gfx1100", &code).hazards()
    };
    assert_eq!(found(trans, ""), [("valu-trans-use", Severity::Warning)]);
    assert_eq!(found("", trans), [("valu-trans-use", Severity::Error)]);
}

#[test]
fn a_finding_claims_nothing_across_an_unknown_call() {
    check("FIRST; s_swappc_b64 s[30:31], s[8:9]; SECOND", false);
}

#[test]
fn a_function_is_mended_for_any_caller() {
    let target = amdgpu_tests::target("gfx1201");
    let source = "s_mov_b32 s4, 0\ns_mov_b32 s5, s4\ns_setpc_b64 s[30:31]";
    let assembly = Assembler::new()
        .with_target(target.id())
        .assemble("f.s", source.as_bytes())
        .unwrap();
    let program = Program::of_function(Code::new(assembly.code(), 0), target).unwrap();
    assert_eq!(crate::hazards(&program), []);
    assert_eq!(program.edits_for(Severity::Warning), []);
    let waits = program
        .edits()
        .into_iter()
        .filter_map(|edit| match edit.change() {
            Change::InsertBefore(inst) if edit.hazard().is_some() => {
                Some((edit.address(), inst.to_string()))
            }
            _ => None,
        });
    assert_eq!(
        Vec::from_iter(waits),
        [4, 8].map(|at| (at, "s_wait_alu depctr_sa_sdst(0)".to_owned()))
    );
}

#[test]
fn a_finding_points_at_its_cause() {
    let kernel = Kernel::new(
        "gfx1100",
        "v_exp_f32 v1, v0; s_cbranch_scc0 .La; v_exp_f32 v3, v0; .La: v_mov_b32 v2, v1",
    );
    let findings = kernel.program().lint();
    let cause = findings
        .iter()
        .find(|it| it.hazard().is_some())
        .and_then(|it| it.cause())
        .unwrap();
    assert_eq!(cause.inst().to_string(), "v_exp_f32_e32 v1, v0");
}

#[test]
fn expert_mode_counts_each_sort_of_instruction_apart() {
    let found = |mode, between, count| {
        let code = format!(
            "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), {mode}; v_mov_b32 v1, 0; {between}; \
             s_wait_alu depctr_va_vdst({count}); ds_store_b32 v1, v0"
        );
        !Kernel::new("gfx1201", &code).hazards().is_empty()
    };
    assert!(!found(2, "v_mov_b32 v2, 0", 1));
    assert!(found(2, "v_mov_b32 v2, 0", 2));
    assert!(found(2, "v_exp_f32 v2, 0", 1));
    assert!(!found(0, "", 2));
}
