//! The rules about registers that are not allocated, or not set.

use amdgpu_analysis::Rule;

use crate::{assert_finds, kernel};

const SMALL: &str = "next_free_vgpr 8, next_free_sgpr 8";
const UNIFIED: &str = "next_free_vgpr 16, next_free_sgpr 8, accum_offset 8";

#[test]
fn each_bank_ends_where_the_descriptor_says() {
    let shared = "next_free_vgpr 8, next_free_sgpr 8, wavefront_size32 0, shared_vgpr_count 1";
    #[rustfmt::skip]
    let cases = [
        ("gfx900", SMALL, "v_mov_b32 v7, 0", "v_mov_b32 v8, 0", "v8 lies past the 8 VGPRs"),
        ("gfx1101", SMALL, "v_cvt_f64_u32 v[6:7], 0", "v_cvt_f64_u32 v[7:8], 0", "v[7:8] lies past the 8 VGPRs"),
        ("gfx1030 wave64", shared, "v_mov_b32 v15, 0", "v_mov_b32 v16, 0", "v16 lies past the 16 VGPRs"),
        ("gfx908", SMALL, "v_accvgpr_write_b32 a7, 0", "v_accvgpr_write_b32 a8, 0", "a8 lies past the 8 AGPRs"),
        ("gfx90a", UNIFIED, "v_accvgpr_write_b32 a7, 0", "v_accvgpr_write_b32 a8, 0", "a8 lies past the 8 AGPRs"),
        ("gfx803", SMALL, "s_mov_b32 s15, 0", "s_mov_b32 s16, 0", "s16 lies past the 16 SGPRs"),
        ("gfx803", SMALL, "s_mov_b32 s13, vcc_lo", "s_mov_b32 s14, vcc_lo", "s14 lies past the 14 SGPRs"),
        ("gfx942", UNIFIED, "s_mov_b32 s9, 0", "s_mov_b32 s10, 0", "s10 lies past the 10 SGPRs"),
        ("gfx1250", SMALL, "s_set_vgpr_msb 1; v_mov_b32 v0, 0", "s_set_vgpr_msb 64; v_mov_b32 v0, 0", "v256 lies past the 16 VGPRs"),
    ];
    for (target, directives, last, past, start) in cases {
        assert_finds(
            &kernel(target, directives, &format!("{last}; s_endpgm")),
            Rule::RegisterUnallocated,
            &[],
        );
        let messages = crate::messages(
            &kernel(target, directives, &format!("{past}; {past}; s_endpgm")),
            Rule::RegisterUnallocated,
        );
        assert!(
            matches!(&messages[..], [message] if message.contains(start)),
            "{target}: {messages:?}"
        );
    }
    assert_finds(
        &kernel("gfx1030", SMALL, "s_mov_b32 s105, 0; s_endpgm"),
        Rule::RegisterUnallocated,
        &[],
    );
}

#[test]
fn the_registers_of_a_called_function_count() {
    let source = "s_call_b64 s[4:5], 1f; s_endpgm; 1: v_mov_b32 v20, 0; s_setpc_b64 s[4:5]";
    assert_finds(
        &kernel("gfx900", SMALL, source),
        Rule::RegisterUnallocated,
        &["v_mov_b32_e32: v20"],
    );
}

#[test]
fn a_vgpr_among_the_agprs_is_only_a_warning() {
    let program = kernel("gfx90a", UNIFIED, "v_mov_b32 v15, 0; s_endpgm");
    assert_finds(
        &program,
        Rule::RegisterAliased,
        &["v_mov_b32_e32: v15 lies past accum_offset 8"],
    );
    assert_finds(&program, Rule::RegisterUnallocated, &[]);
}

#[test]
fn what_is_set_at_entry_follows_the_descriptor() {
    let inputs = format!("{SMALL}, user_sgpr_kernarg_segment_ptr 1, system_vgpr_workitem_id 1");
    let reads = "s_mov_b64 s[4:5], s[0:1]; s_mov_b32 s6, s2; s_mov_b32 s7, s3; v_mov_b32 v4, v1; v_mov_b32 v5, v2; s_endpgm";
    assert_finds(
        &kernel("gfx900", &inputs, reads),
        Rule::RegisterUnset,
        &["s_mov_b32: s3 ", "v_mov_b32_e32: v2 "],
    );
    // gfx1101 packs the work-item IDs into v0.
    let packed = ["s_mov_b32: s3 ", "v_mov_b32_e32: v1 ", "v_mov_b32_e32: v2 "];
    assert_finds(
        &kernel("gfx1101", &inputs, reads),
        Rule::RegisterUnset,
        &packed,
    );

    let preload = format!(
        "{UNIFIED}, user_sgpr_kernarg_segment_ptr 1, user_sgpr_kernarg_preload_length 2, system_sgpr_workgroup_id_x 0"
    );
    let source = "s_endpgm; .p2align 8; s_add_u32 s5, s2, s3; s_mov_b32 s5, s4; s_endpgm";
    assert_finds(
        &kernel("gfx942", &preload, source),
        Rule::RegisterUnset,
        &["s_mov_b32: s4 "],
    );
}

#[test]
fn a_register_is_unset_only_if_no_path_sets_it() {
    for (source, starts) in [
        (
            "s_cbranch_execz 1f; s_mov_b32 s4, 0; 1: s_mov_b32 s5, s4",
            &[][..],
        ),
        (
            "1: s_mov_b32 s5, s4; s_mov_b32 s4, 0; s_cbranch_execz 1b",
            &[],
        ),
        (
            "s_mov_b32 s5, s4; s_mov_b32 s6, s4; s_mov_b32 s4, 0",
            &["s_mov_b32: s4 "],
        ),
        (
            "v_cndmask_b32 v1, v0, v0, vcc",
            &["v_cndmask_b32_e32: vcc "],
        ),
        (
            "s_mov_b32 s4, 0; s_load_dword s6, s[4:5], 0",
            &["s_load_dword: s5 "],
        ),
        (
            "global_store_dword v[0:1], v0, off",
            &["global_store_dword: v1 "],
        ),
        ("ds_write_b32 v0, v0", &[]),
        ("ds_write_addtid_b32 v0", &["ds_write_addtid_b32: m0 "]),
        ("s_cselect_b32 s4, 0, 1", &["s_cselect_b32: scc "]),
        (
            "v_writelane_b32 v1, s0, 0; ds_read_u16_d16 v2, v0; s_andn2_b64 s[4:5], s[4:5], exec",
            &[],
        ),
        (
            "s_call_b64 s[4:5], 1f; v_mov_b32 v1, v2; s_endpgm; 1: v_mov_b32 v2, v3; s_setpc_b64 s[4:5]",
            &[],
        ),
    ] {
        assert_finds(
            &kernel("gfx900", SMALL, &format!("{source}; s_endpgm")),
            Rule::RegisterUnset,
            starts,
        );
    }
}

#[test]
fn an_indexed_register_gets_a_note_and_no_claim() {
    for (target, source) in [
        (
            "gfx1030",
            "s_mov_b32 m0, 2; v_movreld_b32 v1, v0; v_mov_b32 v0, v3; s_endpgm",
        ),
        (
            "gfx900",
            "s_set_gpr_idx_on s0, gpr_idx(DST); v_mov_b32 v1, v0; s_set_gpr_idx_off; v_mov_b32 v0, v3; s_endpgm",
        ),
    ] {
        let program = kernel(target, SMALL, source);
        assert_finds(&program, Rule::UnknownRegister, &["v_mov"]);
        assert_finds(&program, Rule::RegisterUnset, &[]);
    }
}

#[test]
fn gfx12_says_where_the_workgroup_id_has_gone() {
    let directives = format!("{SMALL}, user_sgpr_kernarg_segment_ptr 1");
    let program = kernel(
        "gfx1201",
        &directives,
        "s_mov_b32 s6, s2; s_mov_b32 s6, s5; s_endpgm",
    );
    let messages = crate::messages(&program, Rule::RegisterUnset);
    assert_eq!(
        Vec::from_iter(messages.iter().map(|it| it.contains("ttmp9"))),
        [true, false]
    );
}

#[test]
fn a_kernel_without_scratch_may_add_the_offset_that_it_is_not_given() {
    let directives = format!("{SMALL}, user_sgpr_private_segment_buffer 1");
    let with = |more: &str| {
        kernel(
            "gfx900",
            &format!("{directives}{more}"),
            "s_add_u32 s0, s0, s5; s_endpgm",
        )
    };
    assert_finds(&with(""), Rule::RegisterUnset, &[]);
    assert_finds(
        &with(", private_segment_fixed_size 4"),
        Rule::RegisterUnset,
        &["s_add_u32: s5 "],
    );
}

#[test]
fn a_function_must_keep_only_what_its_caller_relies_on() {
    for (before, link, function, count) in [
        ("s_mov_b32 s34, 1", "s[30:31]", "s_mov_b32 s34, 2", 1),
        ("s_mov_b32 s34, 1", "s[30:31]", "s_mov_b32 s34, s4", 1),
        (
            "s_mov_b32 s34, 1",
            "s[30:31]",
            "v_writelane_b32 v0, s34, 0; s_mov_b32 s34, 2; v_readlane_b32 s34, v0, 0",
            0,
        ),
        ("s_nop 0", "s[30:31]", "s_mov_b32 s34, 2", 0),
        ("s_mov_b32 s34, 1", "s[6:7]", "s_mov_b32 s34, 2", 0),
    ] {
        let source = format!(
            "{before}; s_call_b64 {link}, 1f; v_mov_b32 v0, s34; s_endpgm; 1: {function}; s_setpc_b64 {link}"
        );
        let findings = crate::found(&crate::program("gfx900", &source), Rule::RegisterClobbered);
        assert_eq!(findings.len(), count, "{source}");
    }
}

#[test]
fn a_compiler_may_copy_what_is_undefined_but_not_use_it() {
    let source = "v_mov_b32 v1, s4; v_add_u32 v2, s5, v0; s_endpgm";
    let compiled =
        crate::kernel_with_metadata("gfx900", SMALL, source, Some(".sgpr_spill_count: 0,"));
    assert_finds(&compiled, Rule::RegisterUnset, &["v_add_u32_e32: s5 "]);
}
