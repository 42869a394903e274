//! The rules about a kernel's LDS, scratch memory and arguments.

use amdgpu_analysis::Rule;

use crate::{assert_finds, found, kernel, kernel_with_metadata};

const SMALL: &str = "next_free_vgpr 8, next_free_sgpr 24";

#[test]
fn only_a_real_access_needs_lds() {
    for (source, count) in [
        ("ds_read_b32 v1, v0; ds_write_b32 v0, v0", 1),
        ("buffer_load_dword v0, s[0:3], 0 offen lds", 1),
        (
            "ds_swizzle_b32 v1, v0; ds_permute_b32 v2, v0, v0; ds_write_b32 v0, v0 gds; ds_gws_barrier v0 gds; ds_nop",
            0,
        ),
    ] {
        let program = kernel("gfx900", SMALL, &format!("{source}; s_endpgm"));
        assert_eq!(
            found(&program, Rule::LdsUnallocated).len(),
            count,
            "{source}"
        );
        assert_finds(&program.with_dynamic_lds(true), Rule::LdsUnallocated, &[]);
    }
}

#[test]
fn a_flat_load_needs_the_lds_counter_only_if_there_is_lds() {
    for target in ["gfx900", "gfx1030", "gfx1100"] {
        let missing = |wait: &str, has_lds: bool| {
            let source =
                format!("flat_load_dword v2, v[0:1]; s_waitcnt {wait}; v_mov_b32 v3, v2; s_endpgm");
            let program = kernel(target, SMALL, &source).with_dynamic_lds(has_lds);
            found(&program, Rule::MissingWait).len()
        };
        assert_eq!(missing("vmcnt(0)", false), 0, "{target}");
        assert_eq!(missing("vmcnt(0)", true), 1, "{target}");
        assert_eq!(missing("lgkmcnt(0)", false), 1, "{target}");
    }
}

#[test]
fn the_metadata_says_whether_lds_may_be_dynamic() {
    let arg = |kind| format!(".args: [{{.offset: 0, .size: 4, .value_kind: {kind}}}],");
    for (keys, count) in [
        (arg("by_value"), 1),
        (arg("dynamic_shared_pointer"), 0),
        (arg("hidden_dynamic_lds_size"), 0),
        (arg("by_value") + " .sgpr_spill_count: 0,", 0),
        (arg("hidden_block_count_x") + " .sgpr_spill_count: 0,", 1),
    ] {
        let program = kernel_with_metadata(
            "gfx900",
            SMALL,
            "ds_write_b32 v0, v0; s_endpgm",
            Some(&keys),
        );
        assert_eq!(found(&program, Rule::LdsUnallocated).len(), count, "{keys}");
    }
}

#[test]
fn scratch_needs_a_size_or_a_dynamic_stack() {
    let buffer =
        "s_add_u32 s0, s0, s5; s_addc_u32 s1, s1, 0; buffer_store_dword v0, off, s[0:3], 0";
    let other = "s_mov_b32 s3, 0; buffer_store_dword v0, off, s[0:3], 0";
    for (target, directives, source, count) in [
        ("gfx1101", "", "scratch_store_b32 off, v0, off", 1),
        (
            "gfx1101",
            ", private_segment_fixed_size 4",
            "scratch_store_b32 off, v0, off",
            0,
        ),
        (
            "gfx1101",
            ", uses_dynamic_stack 1",
            "scratch_store_b32 off, v0, off",
            0,
        ),
        ("gfx803", ", user_sgpr_private_segment_buffer 1", buffer, 1),
        ("gfx803", ", user_sgpr_private_segment_buffer 1", other, 0),
    ] {
        let program = kernel(
            target,
            &format!("{SMALL}{directives}"),
            &format!("{source}; s_endpgm"),
        );
        assert_eq!(
            found(&program, Rule::ScratchUnallocated).len(),
            count,
            "{directives}: {source}"
        );
    }
}

#[test]
fn both_halves_of_flat_scratch_must_be_set_on_every_path() {
    let [low, high] =
        ["LO", "HI"].map(|it| format!("s_setreg_b32 hwreg(HW_REG_FLAT_SCR_{it}), s0"));
    for (target, setup, count) in [
        ("gfx900", "s_mov_b64 flat_scratch, s[0:1]".to_owned(), 0),
        ("gfx900", "s_mov_b32 flat_scratch_lo, s0".to_owned(), 1),
        ("gfx1030", format!("{low}; {high}"), 0),
        (
            "gfx1030",
            format!("{low}; s_cbranch_execz 1f; {high}; 1:"),
            1,
        ),
        ("gfx1101", String::new(), 0),
    ] {
        let program = kernel(
            target,
            SMALL,
            &format!("{setup}; scratch_store_dword v0, v0, off; s_endpgm"),
        );
        assert_eq!(
            found(&program, Rule::FlatScratchUnset).len(),
            count,
            "{target}: {setup}"
        );
    }
}

#[test]
fn a_load_must_start_inside_the_arguments() {
    for (target, size, source, count) in [
        ("gfx900", 16, "s_load_dwordx4 s[4:7], s[0:1], 12", 0),
        (
            "gfx900",
            16,
            "s_mov_b64 s[2:3], s[0:1]; s_load_dword s4, s[2:3], 16",
            1,
        ),
        (
            "gfx900",
            16,
            "s_load_dwordx2 s[0:1], s[0:1], 0; s_waitcnt 0; s_load_dword s4, s[0:1], 16",
            0,
        ),
        ("gfx900", 0, "s_load_dword s4, s[0:1], 16", 0),
        ("gfx700", 16, "s_load_dword s4, s[0:1], 3", 0),
        ("gfx700", 16, "s_load_dword s4, s[0:1], 4", 1),
        ("gfx1201", 16, "s_load_b32 s4, s[0:1], 16", 1),
    ] {
        let directives = format!("{SMALL}, user_sgpr_kernarg_segment_ptr 1, kernarg_size {size}");
        let program = kernel(target, &directives, &format!("{source}; s_endpgm"));
        assert_eq!(
            found(&program, Rule::KernargOverrun).len(),
            count,
            "{target}: {source}"
        );
    }
}
