//! The distance between two instructions is the least over all paths.

use amdgpu_analysis::Rule;

use crate::{LOAD, Listing, PRODUCT, READ, TO_SGPR, errors};

#[test]
fn a_branch_round_the_padding_is_found() {
    assert_eq!(
        errors("gfx900", &[TO_SGPR, "s_cbranch_scc0 @3", "s_nop 7", LOAD]),
        [(3, 4)]
    );
    assert_eq!(
        errors("gfx900", &[TO_SGPR, "s_cbranch_scc0 @2", "s_nop 3", LOAD]),
        []
    );
}

#[test]
fn a_hazard_crosses_the_bottom_of_a_loop() {
    assert_eq!(
        errors("gfx942", &[READ, PRODUCT, "s_cbranch_scc0 @0"]),
        [(0, 18)]
    );
}

#[test]
fn a_store_keeps_its_data_across_a_branch() {
    let store = "global_store_dwordx4 v[4:5], v[0:3], off";
    assert_eq!(
        errors(
            "gfx942",
            &[store, "s_branch @3", "s_nop 7", "v_mov_b32 v2, 0"]
        ),
        [(3, 1)]
    );
}

#[test]
fn neighbours_in_memory_that_no_path_joins_are_no_pair() {
    assert_eq!(
        errors("gfx900", &["s_cbranch_scc0 @3", TO_SGPR, "s_endpgm", LOAD]),
        []
    );
}

#[test]
fn a_hazard_reaches_into_a_known_callee() {
    let lines = [
        TO_SGPR,
        "s_call_b64 s[30:31], @3",
        "s_endpgm",
        LOAD,
        "s_setpc_b64 s[30:31]",
    ];
    assert_eq!(errors("gfx900", &lines), [(3, 4)]);
}

#[test]
fn a_hazard_reaches_back_into_the_caller_as_a_warning() {
    let lines = [
        "s_call_b64 s[30:31], @3",
        LOAD,
        "s_endpgm",
        TO_SGPR,
        "s_setpc_b64 s[30:31]",
    ];
    assert_eq!(errors("gfx900", &lines), []);
    assert_eq!(
        Listing::new("gfx900", &lines).missing(Rule::DisputedWaitStates),
        [(1, 4)]
    );
}

#[test]
fn nothing_is_claimed_past_an_unknown_callee_or_index() {
    assert_eq!(
        errors("gfx900", &[TO_SGPR, "s_swappc_b64 s[30:31], s[8:9]", LOAD]),
        []
    );
    let lines = [
        "v_mov_b32 v0, 0",
        "v_movreld_b32 v1, v2",
        "v_mov_b32_dpp v3, v1 row_shl:1",
    ];
    assert_eq!(errors("gfx803", &lines), []);
}

#[test]
fn a_tree_of_branches_is_given_up_with_a_note() {
    let mut lines = vec![PRODUCT.to_owned()];
    // Node N is lines 2N - 1 and 2N, and leads to nodes 2N and 2N + 1.
    for node in 1..1024 {
        lines.extend([
            format!("s_cbranch_scc0 @{}", 4 * node - 1),
            format!("s_branch @{}", 4 * node + 1),
        ]);
    }
    lines.extend((0..1024).flat_map(|_| [READ, "s_endpgm"].map(str::to_owned)));
    let notes = Listing::new("gfx950", &lines).messages(Rule::WaitStatesUnchecked);
    assert_eq!(
        notes,
        ["hazards were not looked for on every path from here: there are too many"]
    );
}
