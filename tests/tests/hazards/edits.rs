//! How remedies merge, and fit round clauses and delays.

use amdgpu_analysis::{Change, Edit, Rule, Severity};

use crate::{Kernel, text};

/// `code` must become `expected`, both as assembly.
#[track_caller]
fn check(target: &str, code: &str, expected: &str) {
    assert_eq!(
        text(&Kernel::new(target, code).mended()),
        text(&Kernel::new(target, expected).program())
    );
}

fn loads(results: std::ops::Range<u32>) -> String {
    Vec::from_iter(results.map(|index| format!("global_load_b32 v{index}, v0, s[0:1]"))).join("; ")
}

#[test]
fn waits_at_one_place_merge() {
    let start = "v_cndmask_b32 v1, 0, v0, s[4:5]; s_mov_b64 s[4:5], 0; v_exp_f32 v1, v0";
    check(
        "gfx1100/64",
        &format!("{start}; v_add_f32 v2, s4, v1"),
        &format!(
            "{start}; s_waitcnt_depctr depctr_sa_sdst(0) depctr_va_vdst(0); v_add_f32 v2, s4, v1"
        ),
    );
}

#[test]
fn a_wait_merges_with_one_in_the_code_unless_a_label_parts_them() {
    let code = |wait, label| {
        format!("v_exp_f32 v1, v0; s_waitcnt_depctr {wait}; {label} v_add_f32 v2, v1, v1")
    };
    let [vsrc, both] = ["depctr_vm_vsrc(0)", "depctr_vm_vsrc(0) depctr_va_vdst(0)"];
    check("gfx1100", &code(vsrc, ""), &code(both, ""));
    let branching = |label| format!("s_cbranch_scc0 .La; {}", code(vsrc, label));
    check(
        "gfx1100",
        &branching(".La:"),
        &branching(".La: s_waitcnt_depctr depctr_va_vdst(0);"),
    );
}

#[test]
fn a_wait_for_the_first_of_a_clause_goes_before_it() {
    let [load, clause] = [
        "s_load_b64 s[0:1], s[0:1], 0".to_owned(),
        format!("s_clause 1; {}", loads(1..3)),
    ];
    check(
        "gfx1100",
        &format!("{load}; {clause}"),
        &format!("{load}; s_waitcnt lgkmcnt(0); {clause}"),
    );
}

#[test]
fn a_wait_inside_a_clause_cuts_it() {
    let dependent = "global_load_b32 v9, v1, s[0:1]";
    check(
        "gfx1100",
        &format!("s_clause 3; {}; {dependent}; {}", loads(1..3), loads(3..4)),
        &format!(
            "s_clause 1; {}; s_waitcnt vmcnt(1); s_clause 1; {dependent}; {}",
            loads(1..3),
            loads(3..4)
        ),
    );
    check(
        "gfx1100",
        &format!("s_clause 1; {}; {dependent}", loads(1..2)),
        &format!("{}; s_waitcnt vmcnt(0); {dependent}", loads(1..2)),
    );
}

#[test]
fn an_illegal_clause_becomes_legal_ones() {
    check(
        "gfx1100",
        &format!("s_clause 39; {}", loads(1..41)),
        &format!(
            "s_clause 31; {}; s_clause 7; {}",
            loads(1..33),
            loads(33..41)
        ),
    );
    check(
        "gfx1100",
        &format!(
            "s_clause 4; {}; s_mov_b32 s4, 0; {}",
            loads(1..3),
            loads(3..5)
        ),
        &format!(
            "s_clause 1; {}; s_mov_b32 s4, 0; s_clause 1; {}",
            loads(1..3),
            loads(3..5)
        ),
    );
}

#[test]
fn a_delay_keeps_its_instructions() {
    let [trans, wait, user] = [
        "v_exp_f32 v1, v0",
        "s_waitcnt_depctr depctr_va_vdst(0)",
        "v_add_f32 v2, v1, v1",
    ];
    let delay =
        |skip| format!("s_delay_alu instid0(VALU_DEP_1) | instskip({skip}) | instid1(VALU_DEP_2)");
    check(
        "gfx1100",
        &format!("{trans}; {}; {user}; v_nop", delay("NEXT")),
        &format!("{trans}; {wait}; {}; {user}; v_nop", delay("NEXT")),
    );
    check(
        "gfx1100",
        &format!("{}; {trans}; {user}", delay("NEXT")),
        &format!("{}; {trans}; {wait}; {user}", delay("SKIP_1")),
    );
    let far = "v_nop; v_nop; v_nop; v_nop";
    check(
        "gfx1100",
        &format!("{}; {far}; {trans}; {user}", delay("SKIP_4")),
        &format!(
            "s_delay_alu instid0(VALU_DEP_1); {far}; {trans}; {wait}; s_delay_alu instid0(VALU_DEP_2); {user}"
        ),
    );
    check(
        "gfx1250",
        &format!("v_mov_b32 v3, 0; {trans}; s_delay_alu instid0(VALU_DEP_2); v_add_f32 v2, v1, v3"),
        &format!(
            "v_mov_b32 v3, 0; {trans}; v_nop; s_delay_alu instid0(VALU_DEP_3); v_add_f32 v2, v1, v3"
        ),
    );
}

#[test]
fn both_fields_of_a_direct_load_are_lowered() {
    let start = "s_mov_b32 m0, 0; global_store_b32 v0, v1, s[0:1]";
    check(
        "gfx1200",
        &format!("{start}; ds_direct_load v1 wait_va_vdst:15 wait_vm_vsrc:1"),
        &format!("{start}; ds_direct_load v1 wait_va_vdst:15 wait_vm_vsrc:0"),
    );
    let start = "s_mov_b32 m0, 0; v_mov_b32 v2, v1; v_nop; v_nop";
    check(
        "gfx1200",
        &format!("{start}; ds_direct_load v1 wait_va_vdst:15 wait_vm_vsrc:1"),
        &format!("{start}; ds_direct_load v1 wait_va_vdst:2 wait_vm_vsrc:1"),
    );
}

#[test]
fn a_shift_in_place_swaps_its_count_away_and_back() {
    check(
        "gfx90a",
        "v_lshlrev_b64 v[0:1], v63, v[0:1]",
        "v_swap_b32 v2, v63; v_lshlrev_b64 v[0:1], v2, v[0:1]; v_swap_b32 v2, v63",
    );
}

#[test]
fn the_remedy_for_a_permutation_names_no_vgpr_where_there_are_pages() {
    check(
        "gfx1250",
        "v_cmpx_eq_u32 0, v0; v_permlane16_b32 v1, v0, s0, s1",
        "v_cmpx_eq_u32 0, v0; v_cmp_eq_u32 null, 0, 0; v_permlane16_b32 v1, v0, s0, s1",
    );
}

#[test]
fn a_wait_at_a_barrier_serves_a_later_use_too() {
    let load = "global_load_dword v1, v0, s[0:1]";
    check(
        "gfx900",
        &format!("{load}; s_barrier; v_mov_b32 v2, v1"),
        &format!("{load}; s_waitcnt vmcnt(0); s_barrier; v_mov_b32 v2, v1"),
    );
}

#[test]
fn only_what_is_severe_enough_is_mended() {
    let program = Kernel::new(
        "gfx942",
        "v_cmp_eq_u32 vcc, 0, v0; v_cndmask_b32 v1, 0, v0, vcc; v_add_f32_dpp v2, v0, v1 row_shl:1 bound_ctrl:1; \
         v_readfirstlane_b32 s4, v2",
    )
    .program();
    let names = |least| {
        Vec::from_iter(
            program
                .edits_for(least)
                .iter()
                .map(|it| it.hazard().unwrap().name()),
        )
    };
    let all = [
        "valu-sgpr-then-select",
        "valu-then-dpp-own-lane",
        "valu-then-readlane",
    ];
    assert_eq!(names(Severity::Note), all);
    assert_eq!(names(Severity::Warning), all[1..]);
    assert_eq!(names(Severity::Error), all[2..]);
}

#[test]
fn trimming_leaves_what_some_hazard_needs() {
    let trimmed = |target, code| {
        let edits = Kernel::new(target, code).program().trimming_edits();
        assert!(edits.iter().all(|it| it.rule() == Rule::NeedlessNop));
        let describe = |edit: &Edit| match edit.change() {
            Change::Replace(inst) => inst.to_string(),
            other => format!("{other:?}"),
        };
        Vec::from_iter(edits.iter().map(describe))
    };
    assert_eq!(
        trimmed(
            "gfx942",
            "v_mov_b32 v1, 0; s_nop 7; s_nop 7; v_mov_b32_dpp v2, v1 row_shl:1"
        ),
        ["s_nop 1", "Remove"]
    );
    assert_eq!(
        trimmed("gfx1100", "s_nop 3; s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)"),
        ["s_nop 0"]
    );
    assert_eq!(
        trimmed(
            "gfx1100",
            "s_clause 2; ds_store_b32 v0, v0; s_nop 0; ds_store_b32 v0, v0"
        ),
        [""; 0]
    );
}
