//! What instructions read and write, by the ISA manuals.

use amdgpu_codec::{Access, Flow, Special, Uncertainty, reg};
use amdgpu_tests::target;

use crate::assemble;

/// A partial access has a `~`. The rounding mode and the scratch base are left out.
fn names(accesses: impl Iterator<Item = Access>) -> String {
    let shown = accesses
        .filter(|it| ![Special::Mode.reg(), Special::FlatScratch.reg()].contains(&it.reg()));
    let name = |it: Access| match it.reg().special() {
        Some(Special::Scc) => "scc".to_owned(),
        _ => format!("{}{}", if it.is_partial() { "~" } else { "" }, it.reg()),
    };
    Vec::from_iter(shown.map(name)).join(" ")
}

#[rustfmt::skip]
const CASES: &[(&str, &str, &str, &str)] = &[
    ("gfx942", "v_fmac_f32 v1, v2, v3", "v1 v2 v3 exec", "v1"),
    ("gfx942", "s_addk_i32 s4, 1", "s4", "s4 scc"),
    ("gfx942", "s_mulk_i32 s4, 3", "s4", "s4"),
    ("gfx942", "s_addc_u32 s0, s1, s2", "s1 s2 scc", "s0 scc"),
    ("gfx942", "s_cmov_b32 s0, s1", "~s0 s1 scc", "~s0"),
    ("gfx942", "s_bitset1_b32 s0, 4", "~s0", "~s0"),
    ("gfx942", "v_pk_fmac_f16 v0, v1, v2", "v0 v1 v2 exec", "v0"),
    ("gfx942", "s_and_saveexec_b64 s[0:1], vcc", "vcc exec", "s[0:1] scc exec"),
    ("gfx942", "s_mov_b32 s0, src_scc", "scc", "s0"),
    ("gfx942", "v_swap_b32 v1, v2", "v1 v2 exec", "v1 v2"),
    ("gfx942", "v_addc_co_u32 v0, vcc, v1, v2, vcc", "v1 v2 vcc exec", "v0 vcc"),
    ("gfx942", "v_div_fmas_f32 v0, v1, v2, v3", "v1 v2 v3 vcc exec", "v0"),
    ("gfx942", "v_writelane_b32 v0, s1, 3", "~v0 s1", "~v0"),
    ("gfx942", "buffer_atomic_add v1, off, s[4:7], 0 sc0", "v1 s[4:7] exec", "v1"),
    ("gfx942", "buffer_atomic_add v1, off, s[4:7], 0", "v1 s[4:7] exec", ""),
    ("gfx942", "global_atomic_add v0, v1, v2, s[4:5] sc0", "v1 v2 s[4:5] exec", "v0"),
    ("gfx942", "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[16:31]", "v[0:1] v[2:3] a[16:31] exec", "a[0:15]"),
    ("gfx942", "v_mov_b32 v0, v1 row_shl:1", "~v0 v1 exec", "~v0"),
    ("gfx942", "v_mov_b32 v0, v1 row_shl:1 bound_ctrl:0", "~v0 v1 exec", "v0"),
    ("gfx900", "v_mov_b32 v0, v1 dst_sel:BYTE_1", "~v0 v1 exec", "~v0"),
    ("gfx900", "v_mov_b32 v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PAD", "v1 exec", "v0"),
    ("gfx900", "global_load_short_d16_hi v0, v[2:3], off", "~v0 v[2:3] exec", "~v0"),
    ("gfx900", "v_add_f16 v0, v1, v2", "v1 v2 exec", "v0"),
    ("gfx900", "image_atomic_add v4, v1, s[8:15] dmask:1", "v4 v1 s[8:15] exec", ""),
    ("gfx900", "image_atomic_add v4, v1, s[8:15] dmask:1 glc", "v4 v1 s[8:15] exec", "v4"),
    ("gfx900", "image_load v0, v2, s[0:7] dmask:1 d16", "~v0 v2 s[0:7] exec", "~v0"),
    ("gfx900", "image_load v0, v2, s[0:7] dmask:3 d16", "v2 s[0:7] exec", "v0"),
    ("gfx803", "image_load v0, v2, s[0:7] dmask:1 d16", "v2 s[0:7] exec", "v0"),
    ("gfx900", "image_sample_l v3, v[4:5], s[8:15], s[16:19] dmask:1", "v[4:5] s[8:15] s[16:19] exec", "v3"),
    ("gfx900", "image_sample_l v3, v4, s[8:15], s[16:19] dmask:1 a16", "v4 s[8:15] s[16:19] exec", "v3"),
    ("gfx803", "image_sample_c_d_o v3, v[4:8], s[8:15], s[16:19] dmask:1", "v[4:8] s[8:15] s[16:19] exec", "v3"),
    ("gfx900", "image_gather4 v[0:3], v[4:5], s[8:15], s[16:19] dmask:1", "v[4:5] s[8:15] s[16:19] exec", "v[0:3]"),
    ("gfx700", "image_load_mip v0, v[4:6], s[8:15] dmask:1 da", "v[4:6] s[8:15] exec", "v0"),
    ("gfx900", "image_get_resinfo v0, v4, s[8:15] dmask:1 da", "v4 s[8:15] exec", "v0"),
    ("gfx900", "buffer_load_dword v[1:2], off, s[4:7], 0 tfe", "~v[1:2] s[4:7] exec", "~v[1:2]"),
    ("gfx1030", "image_load v[0:2], v4, s[8:15] dmask:3 dim:SQ_RSRC_IMG_1D tfe", "~v[0:2] v4 s[8:15] exec", "~v[0:2]"),
    ("gfx1030", "image_store v[0:2], v4, s[8:15] dmask:3 dim:SQ_RSRC_IMG_1D tfe", "v[0:1] v4 s[8:15] ~v2 exec", "~v2"),
    ("gfx1100", "image_sample v0, v4, s[8:15], s[16:19] dmask:1 dim:SQ_RSRC_IMG_1D lwe", "~v[0:1] v4 s[8:15] s[16:19] exec", "~v[0:1]"),
    ("gfx1100", "image_load v0, v4, s[8:15] dmask:1 dim:SQ_RSRC_IMG_1D lwe", "v4 s[8:15] exec", "v0"),
    ("gfx900", "s_cbranch_g_fork s[4:5], s[6:7]", "s[4:5] s[6:7] exec", "exec"),
    ("gfx900", "s_cbranch_i_fork s[4:5], 3", "s[4:5] exec", "exec"),
    ("gfx700", "s_cbranch_join s4", "s4 exec", "exec"),
    ("gfx900", "s_set_gpr_idx_mode gpr_idx(SRC0)", "m0", "m0"),
    ("gfx1030", "ds_add_u32 v0, v1", "v0 v1 exec", ""),
    ("gfx1030", "ds_add_u32 v0, v1 gds", "v0 v1 exec m0", ""),
    ("gfx1100", "v_movrelsd_2_b32 v0, v1", "v1 exec m0", "v0"),
    ("gfx1200", "global_load_block v[0:31], v32, s[0:1]", "~v[0:31] v32 s[0:1] exec m0", "~v[0:31]"),
    ("gfx1030", "v_add_f16 v0, v1, v2", "v1 v2 exec", "~v0"),
    ("gfx1030", "v_cmpx_eq_u32 v0, v1", "v0 v1 exec", "exec"),
    ("gfx1030", "v_cmp_eq_u32 v0, v1", "v0 v1 exec", "vcc_lo"),
    ("gfx1030", "v_add_co_u32 v0, null, v1, v2", "v1 v2 exec", "v0"),
    ("gfx1100", "v_add_f16 v0.h, v1.l, v2.h", "v1.l v2.h exec", "~v0.h"),
    ("gfx1100", "v_dual_fmac_f32 v0, v1, v2 :: v_dual_cndmask_b32 v3, v4, v7", "v0 v1 v2 v4 v7 vcc_lo exec", "v0 v3"),
];

#[test]
fn each_instruction_reads_and_writes_what_its_manual_says() {
    for &(processor, line, reads, writes) in CASES {
        let effects = assemble(line, target(processor)).unwrap().effects();
        assert_eq!(
            (
                names(effects.reads()).as_str(),
                names(effects.writes()).as_str()
            ),
            (reads, writes),
            "{line}"
        );
    }
}

#[test]
fn what_cannot_be_known_is_marked() {
    let uncertainty = |processor, line| {
        assemble(line, target(processor))
            .unwrap()
            .effects()
            .uncertainty()
    };
    assert_eq!(
        uncertainty("gfx1030", "v_movrels_b32 v0, v1"),
        Uncertainty::RELATIVE
    );
    assert_eq!(
        uncertainty("gfx1030", "s_movreld_b32 s0, s1"),
        Uncertainty::RELATIVE
    );
    assert_eq!(
        uncertainty("gfx900", "v_mov_b32 v0, v1"),
        Uncertainty::GPR_INDEX_MODE
    );
    assert_eq!(
        uncertainty("gfx1250", "ds_load_b32 v0, v1"),
        Uncertainty::HIGH_VGPR_BITS
    );
    assert!(
        uncertainty("gfx1250", "s_mov_b32 s0, s1").is_empty()
            && uncertainty("gfx1030", "v_mov_b32 v0, v1").is_empty()
    );
}

#[test]
fn m0_indexes_only_the_operands_that_the_mnemonic_names() {
    for (line, indexed) in [
        ("v_movreld_b32 v0, v10", "v0"),
        ("v_movrels_b32 v0, v10", "v10"),
        ("v_movrelsd_b32 v0, v10", "v10 v0"),
        ("v_swaprel_b32 v0, v10", "v0 v10 v0 v10"),
        ("s_movreld_b64 s[0:1], s[4:5]", "s[0:1]"),
        ("s_movrels_b32 s0, s4", "s4"),
        ("s_movrelsd_2_b32 s0, s4", "s4 s0"),
        ("v_mov_b32 v0, v10", ""),
    ] {
        let effects = assemble(line, target("gfx1030")).unwrap().effects();
        let all = effects.reads().chain(effects.writes());
        assert_eq!(names(all.filter(|it| it.is_indexed())), indexed, "{line}");
    }
}

#[test]
fn an_address_before_gfx10_is_as_long_as_the_manuals_longest_at_most() {
    for (processor, line, widest) in [
        (
            "gfx900",
            "image_sample_l v3, v[4:5], s[8:15], s[16:19] dmask:1",
            Some(reg!(v[4:7])),
        ),
        (
            "gfx900",
            "image_load v3, v[4:5], s[8:15] dmask:1 da",
            Some(reg!(v[4:7])),
        ),
        (
            "gfx900",
            "image_load v3, v254, s[8:15] dmask:1",
            Some(reg!(v[254:255])),
        ),
        ("gfx900", "image_get_resinfo v0, v4, s[8:15] dmask:1", None),
        (
            "gfx1030",
            "image_load v0, v4, s[8:15] dmask:1 dim:SQ_RSRC_IMG_1D",
            None,
        ),
    ] {
        let effects = assemble(line, target(processor)).unwrap().effects();
        assert_eq!(effects.widest_address(), widest, "{line}");
        let is_marked = effects.uncertainty().contains(Uncertainty::IMAGE_ADDRESS);
        assert_eq!(is_marked, widest.is_some(), "{line}");
    }
}

#[test]
fn flow_and_branch_targets() {
    let flows = [
        ("s_nop 0", Flow::Next),
        ("s_branch -3", Flow::Branch),
        ("s_cbranch_execz 2", Flow::ConditionalBranch),
        ("s_setpc_b64 s[30:31]", Flow::Jump),
        ("s_swappc_b64 s[30:31], s[4:5]", Flow::Call),
        ("s_rfe_b64 s[0:1]", Flow::Return),
        ("s_endpgm", Flow::End),
    ];
    let on_gfx900 = |line| assemble(line, target("gfx900")).unwrap();
    for (line, flow) in flows {
        assert_eq!(on_gfx900(line).opcode().flow(), flow, "{line}");
    }
    assert_eq!(on_gfx900("s_branch -3").branch_target(0x100), Some(0xf8));
    assert_eq!(
        on_gfx900("s_call_b64 s[0:1], 0")
            .with_branch_offset(2)
            .unwrap()
            .branch_target(0),
        Some(12)
    );
    assert_eq!(on_gfx900("s_nop 2").branch_target(0), None);
}

#[test]
fn a_constant_has_the_value_of_its_type() {
    let bits = |line| assemble(line, target("gfx942")).unwrap().constant_bits(1);
    assert_eq!(bits("v_add_f16 v0, 1.0, v1"), Some(0x3c00));
    assert_eq!(bits("v_add_f32 v0, 1.0, v1"), Some(0x3f80_0000));
    assert_eq!(bits("v_sqrt_f64 v[0:1], 10.0"), Some(10_f64.to_bits()));
    assert_eq!(bits("s_mov_b64 s[0:1], -1"), Some(u64::MAX));
    assert_eq!(bits("v_mov_b32 v0, v1"), None);
}
