//! What pairs of instructions need, and what is said about it.

use amdgpu_analysis::{Rule, Severity};

use crate::{LOAD, Listing, PRODUCT, READ, TO_SGPR, errors, nop_states};

#[test]
fn padding_is_what_llc_inserts() {
    for row in amdgpu_tests::recorded("wait-states.tsv") {
        let lines = Vec::from_iter(row[1].split("; "));
        let listing = Listing::new(&row[0], &lines);
        let (mut given, mut nops) = (0, 0);
        for insertion in listing.program.insertions() {
            let states = nop_states(&insertion.inst().to_string());
            // A wait is one wait state.
            if listing.line(insertion.address()) == lines.len() - 1 {
                given += states.unwrap_or(1);
                nops += states.unwrap_or(0);
            }
        }
        let llvm: u32 = row[2].parse().unwrap();
        assert!(
            given == llvm || (given > llvm && nops == 0),
            "{row:?}: {given}"
        );
        assert!(!listing.is_clean(), "{row:?}");
    }
}

#[test]
fn a_finding_names_both_instructions_the_counts_and_the_fix() {
    let listing = Listing::new("gfx950", &[PRODUCT, "s_nop 1", READ]);
    let [finding] = &listing.findings(Rule::MissingWaitStates)[..] else {
        panic!()
    };
    assert_eq!(
        finding.to_string(),
        "v0 is read 2 wait states after `v_mfma_f32_32x32x4_2b_f16` writes v[0:31], but gfx950 needs 20; \
         insert `s_nop 15` and `s_nop 1` before this"
    );
    assert_eq!(
        (finding.severity(), finding.address()),
        (Severity::Error, 12)
    );
    assert_eq!(finding.cause().unwrap().address(), 0);

    let listing = Listing::new(
        "gfx900",
        &[
            "v_cmpx_eq_u32 vcc, 0, v0",
            "v_nop",
            "v_mov_b32_dpp v1, v2 row_shl:1",
        ],
    );
    assert_eq!(
        listing.messages(Rule::MissingWaitStates),
        [
            "this comes 1 wait state after `v_cmpx_eq_u32` writes exec, but gfx900 needs 5; insert `s_nop 3` before this"
        ]
    );
}

#[test]
fn the_twentieth_wait_state_is_missed_on_gfx950() {
    let lines = [&[PRODUCT][..], &["v_nop"; 19], &[READ]].concat();
    assert_eq!(errors("gfx950", &lines), [(20, 1)]);
    assert_eq!(errors("gfx942", &lines), []);
}

#[test]
fn generic_code_satisfies_each_member() {
    assert_eq!(errors("gfx9-4-generic", &[PRODUCT, READ]), [(1, 20)]);
    let double = "v_mfma_f64_16x16x4_f64 v[0:7], v[8:9], v[8:9], 0";
    assert_eq!(errors("gfx942", &[double, READ]), [(1, 11)]);
    assert_eq!(errors("gfx9-4-generic", &[double, READ]), [(1, 19)]);
}

#[test]
fn narrow_formats_halve_the_passes() {
    let product = "v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[8:11],";
    assert_eq!(
        errors("gfx950", &[&format!("{product} v[8:15], 0 cbsz:4"), READ]),
        [(1, 12)]
    );
    assert_eq!(
        errors(
            "gfx950",
            &[&format!("{product} v[8:11], 0 cbsz:4 blgp:4"), READ]
        ),
        [(1, 8)]
    );
}

#[test]
fn an_s_nop_counts_only_the_bits_that_the_processor_reads() {
    assert_eq!(errors("gfx900", &[TO_SGPR, "s_nop 12", LOAD]), []);
    assert_eq!(errors("gfx900", &[TO_SGPR, "s_nop 16", LOAD]), [(2, 4)]);
    let select = "v_readlane_b32 s5, v0, s4";
    assert_eq!(errors("gfx700", &[TO_SGPR, "s_nop 8", select]), [(2, 3)]);
    assert_eq!(errors("gfx803", &[TO_SGPR, "s_nop 8", select]), []);
}

#[test]
fn a_result_in_another_byte_or_half_needs_a_wait_state() {
    let cases = [
        ("v_add_i16 v0, v1, v2 op_sel:[0,0,1]", true),
        ("v_add_i16 v0, v1, v2 op_sel:[1,1,0]", false),
        ("v_fma_f16 v0, v1, v2, v3 op_sel:[0,0,1,0]", false),
        ("v_cvt_sr_fp8_f32 v0, v1, v2 op_sel:[0,0,1,0]", true),
        (
            "v_cvt_scalef32_sr_fp8_f32 v0, v1, v2, v3 op_sel:[0,0,1,0]",
            true,
        ),
        ("v_cvt_scalef32_sr_fp8_f32 v0, v1, v2, v3", false),
        ("v_cvt_scalef32_sr_pk_fp4_f16 v0, v1, v2, v3", true),
    ];
    for (line, needs_one) in cases {
        assert_eq!(
            errors("gfx950", &[line, READ]),
            Vec::from_iter(needs_one.then_some((1, 1))),
            "{line}"
        );
    }
}

#[test]
fn one_s_nop_is_asked_for_once() {
    assert_eq!(
        errors(
            "gfx942",
            &[PRODUCT, READ, "v_mov_b32 v51, v1", "v_mov_b32 v2, 0"]
        ),
        [(1, 19)]
    );
}

#[test]
fn two_different_products_on_one_accumulator_are_a_warning() {
    let wide = "v_mfma_f32_16x16x32_f16 v[0:3], v[8:11], v[8:11], v[0:3]";
    let narrow = "v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[8:9], v[0:3]";
    assert!(Listing::new("gfx950", &[wide, wide, wide]).is_clean());
    let listing = Listing::new("gfx950", &[wide, narrow, narrow]);
    assert_eq!(listing.missing(Rule::MissingWaitStates), []);
    assert_eq!(listing.missing(Rule::DisputedWaitStates), [(1, 6)]);
    assert_eq!(Rule::DisputedWaitStates.severity(), Severity::Warning);
}

#[test]
fn a_later_product_replaces_an_earlier_result() {
    let slow = "v_mfma_f32_32x32x8f16 v[0:15], v[40:41], v[40:41], v[0:15]";
    let fast = "v_mfma_f32_16x16x4f16 v[0:15], v[40:41], v[40:41], v[0:15]";
    assert_eq!(errors("gfx90a", &[slow, fast, READ]), [(2, 11)]);
    let part = "v_mfma_f32_4x4x4f16 v[0:3], v[40:41], v[40:41], 0";
    assert_eq!(errors("gfx90a", &[slow, part, READ]), [(2, 5)]);
    assert_eq!(
        errors("gfx90a", &[slow, part, "v_mov_b32 v50, v4"]),
        [(2, 3)]
    );
}

#[test]
fn what_amds_own_kernels_leave_out_is_no_error() {
    let cases = [
        (
            [
                "v_add_co_u32 v0, vcc, 1, v0",
                "v_addc_co_u32 v1, vcc, 0, v1, vcc",
            ],
            Rule::CustomaryWaitStates,
            2,
        ),
        (
            ["v_mov_b32 v0, 0", "v_mov_b32_dpp v0, v1 row_shl:1"],
            Rule::CustomaryWaitStates,
            2,
        ),
        (
            ["v_pk_add_f16 v0, v1, v1", READ],
            Rule::CustomaryWaitStates,
            1,
        ),
        (
            ["v_mov_b32 v0, 0", "v_add_f32_dpp v2, v1, v0 row_shl:1"],
            Rule::DisputedWaitStates,
            2,
        ),
        (
            ["v_cmpx_eq_u32 vcc, 0, v0", LOAD],
            Rule::DisputedWaitStates,
            5,
        ),
    ];
    for (lines, rule, states) in cases {
        let listing = Listing::new("gfx942", &lines);
        assert_eq!(listing.missing(Rule::MissingWaitStates), [], "{lines:?}");
        assert_eq!(listing.missing(rule), [(1, states)], "{lines:?}");
    }
}

#[test]
fn what_only_the_manuals_ask_for_is_found() {
    assert_eq!(
        errors(
            "gfx90a",
            &["v_cmp_eq_u32 vcc, 0, v0", "v_mov_b32 v1, src_vccz"]
        ),
        [(1, 5)]
    );
    assert_eq!(
        errors(
            "gfx90a",
            &["s_setreg_b32 hwreg(HW_REG_MODE, 28, 1), s0", READ]
        ),
        [(1, 2)]
    );
    assert_eq!(
        errors(
            "gfx90a",
            &["s_setreg_b32 hwreg(HW_REG_MODE, 0, 28), s0", READ]
        ),
        []
    );
    assert_eq!(
        errors(
            "gfx90a",
            &["s_setvskip s0, 0", "s_getreg_b32 s0, hwreg(HW_REG_MODE)"]
        ),
        [(1, 2)]
    );
}

#[test]
fn later_processors_hold_instructions_back_themselves() {
    let listing = Listing::new("gfx1030", &[TO_SGPR, "s_nop 3", LOAD]);
    let rules = Vec::from_iter(listing.program.lint().iter().map(|it| it.rule()));
    assert_eq!(rules, [Rule::NeedlessNop]);
}

#[test]
fn a_product_between_holds_the_matrix_unit_for_its_passes() {
    let product = |result: &str| format!("v_mfma_f32_16x16x16_f16 {result}, v[8:9], v[8:9], 0");
    let [first, second, third] = ["v[0:3]", "v[12:15]", "v[16:19]"].map(product);
    assert_eq!(errors("gfx942", &[&first, READ]), [(1, 7)]);
    assert_eq!(errors("gfx942", &[&first, &second, READ]), [(2, 3)]);
    let listing = Listing::new("gfx942", &[&first, &second, &third, READ]);
    assert_eq!(listing.missing(Rule::MissingWaitStates), []);
    assert_eq!(listing.missing(Rule::CustomaryWaitStates), [(3, 5)]);
}

#[test]
fn an_sgpr_is_excused_only_if_all_of_it_is_rewritten_on_every_path() {
    let [to_pair, load] = [
        "v_cmp_eq_u32 s[4:5], 0, v0",
        "global_load_dword v1, v0, s[4:5]",
    ];
    let [low, high] = ["s_mov_b32 s4, 0", "s_mov_b32 s5, 0"];
    assert_eq!(errors("gfx900", &[to_pair, low, high, load]), []);
    assert_eq!(errors("gfx900", &[to_pair, low, load]), [(2, 4)]);
    assert_eq!(
        errors("gfx900", &[to_pair, low, "s_cbranch_scc0 @4", high, load]),
        [(4, 3)]
    );
}

#[test]
fn an_inserted_wait_counts_as_a_wait_state() {
    let listing = Listing::new(
        "gfx900",
        &["s_load_dwordx4 s[0:3], s[8:9], 0", TO_SGPR, LOAD],
    );
    let insertions = listing.program.insertions();
    let inserted = Vec::from_iter(
        insertions
            .iter()
            .map(|it| (listing.line(it.address()), it.inst().to_string())),
    );
    assert_eq!(
        inserted,
        [
            (2, "s_waitcnt lgkmcnt(0)".to_owned()),
            (2, "s_nop 3".to_owned())
        ]
    );
}
