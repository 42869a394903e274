//! Virtual registers, and operands that are made legal.

use amdgpu_asm::lift::Module;
use amdgpu_asm::{Assembly, Verdict};
use amdgpu_object::CodeObject;
use amdgpu_tests::fixture;

use crate::support::{assembler, checked, dwords, refusal, underlined};

fn kernel(name: &str, code: &str, settings: &str) -> String {
    format!(
        ".text\n.p2align 8\n{name}:\n{code}\ns_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel {name}\n\
         .amdhsa_user_sgpr_kernarg_segment_ptr 1\n{settings}\n.end_amdhsa_kernel\n"
    )
}

fn assemble(target: &str, text: &str) -> Assembly {
    (assembler(target).assemble("t.s", text.as_bytes()))
        .unwrap_or_else(|error| panic!("{text}\n{error:?}"))
}

fn listing(assembly: &Assembly, name: &str) -> Vec<String> {
    let kernel = CodeObject::parse(assembly.object())
        .unwrap()
        .kernel(name)
        .unwrap();
    let program = kernel.program().unwrap();
    for step in program.steps() {
        step.inst().check().unwrap();
    }
    program
        .steps()
        .iter()
        .map(|it| it.inst().to_string())
        .collect()
}

/// The rule, the line within the code, and the message.
fn fault(target: &str, code: &str, settings: &str) -> (&'static str, u64, String) {
    let first = refusal(&assembler(target), &kernel("k", code, settings)).remove(0);
    (first.rule(), first.place().line() - 3, first.to_string())
}

const ROW: &str = ".sgprs out, 2\n.vgprs at\n.vgprs row, 4\ns_load_dwordx2 out, s[0:1], 0\nv_lshlrev_b32 at, 4, v0
global_load_dwordx4 row, at, out\nv_add_f32 row[0], -row[3 - 2], |row[2]|\nglobal_store_dwordx2 at, row[0:1], out";

#[test]
fn names_get_registers_waits_and_counts() {
    let assembly = assemble("gfx942:xnack-", &kernel("k", ROW, ""));
    let allocation = &assembly.allocations()[0];
    let [out, at, row] = ["out", "at", "row"].map(|it| allocation.register(it).unwrap());
    let part = |first, dwords| row.subreg(first, dwords).unwrap();
    let wanted = [
        format!("s_load_dwordx2 {out}, s[0:1], 0x0"),
        format!("v_lshlrev_b32_e32 {at}, 4, v0"),
        "s_waitcnt lgkmcnt(0)".to_owned(),
        format!("global_load_dwordx4 {row}, {at}, {out}"),
        "s_waitcnt vmcnt(0)".to_owned(),
        format!(
            "v_add_f32_e64 {}, -{}, |{}|",
            part(0, 1),
            part(1, 1),
            part(2, 1)
        ),
        format!("global_store_dwordx2 {at}, {}, {out}", part(0, 2)),
        "s_endpgm".to_owned(),
    ];
    assert_eq!(listing(&assembly, "k"), wanted);
    assert_eq!(
        (allocation.name(), allocation.report().vgprs),
        (Some("k"), 5)
    );
    let kernel = CodeObject::parse(assembly.object())
        .unwrap()
        .kernel("k")
        .unwrap();
    assert_eq!(
        kernel.descriptor().unwrap().accum_offset(kernel.target()),
        Some(8)
    );
}

#[test]
fn check_takes_them_and_line_endings_do_not_matter() {
    let text = kernel("k", ROW, "");
    let verdicts = checked(&assembler("gfx942"), &text);
    assert_eq!(
        Vec::from_iter(verdicts.iter().map(|it| it.1)),
        [Verdict::Ok; 6]
    );
    let saved = text
        .replace('\n', " // x\r\n")
        .replace(".vgprs ", "\t.VGPRS\t");
    assert_eq!(
        assemble("gfx942", &saved).code(),
        assemble("gfx942", &text).code()
    );
}

#[test]
fn every_kind_of_operand_may_be_virtual() {
    for (target, code) in [
        // A name hides a register's spelling, and leaves a modifier's alone.
        ("gfx90a", ".agprs acc, 16\n.vgprs a\n.vgprs offset\n.vgprs clamp\nds_read_b32 a, offset offset:16\nv_add_f32 clamp, a, a clamp
         v_mfma_f32_32x32x2f32 acc, a, clamp, acc\nv_accvgpr_read_b32 a, acc[1]\nds_write_b32 offset, a"),
        ("gfx900", ".vgprs x\n.sgprs p\nv_fma_f32 x, p, p, x\nv_cmp_eq_u32_e32 x, x\nv_cndmask_b32 x, v0, x"),
        ("gfx1100", ".vgprs x, 2\nv_add_f16 x[0].l, x[1].h, x[1].l\nv_mov_b16 x[0].h, x[0].l\nds_store_b32 v0, x[0]"),
        ("gfx1100", ".vgprs x, 6\nds_load_b128 x[2:5], v0\nv_dual_mul_f32 x[0], x[2], x[3] :: v_dual_add_f32 x[1], x[4], x[5]
         v_dual_mov_b32 x[2], x[0] :: v_dual_fmac_f32 v0, v4, x[0]\nds_store_b64 x[2], x[0:1]"),
        ("gfx1030", ".vgprs t, 4\n.vgprs x\n.vgprs y\n.sgprs image, 8\nimage_load t, [y, x], image dmask:0xf dim:SQ_RSRC_IMG_2D\nds_write_b128 x, t"),
    ] {
        assert!(listing(&assemble(target, &kernel("k", code, "")), "k").len() > 2);
    }
}

#[test]
fn the_rules_between_operands_judge_the_names() {
    for (target, code, rule, words) in [
        (
            "gfx900",
            ".sgprs p, 2\nv_fma_f32 v0, p[0], p[1], v0",
            "constant-bus",
            "p[1]",
        ),
        (
            "gfx900",
            ".sgprs p\nv_fma_f32 v0, p, s0, v0",
            "constant-bus",
            "p",
        ),
        (
            "gfx90a",
            ".agprs m, 24\nv_mfma_f32_32x32x2f32 m[0:15], v0, v0, m[8:23]",
            "matrix-overlap",
            "m[8:23]",
        ),
        (
            "gfx1100",
            ".vgprs x, 3\nv_dual_mov_b32 x[0], x[2] :: v_dual_mov_b32 x[1], x[2]",
            "vopd-bank",
            "x[2]",
        ),
        (
            "gfx942",
            ".vgprs row, 4\nv_mov_b32 row, 0",
            "operand-width",
            "row",
        ),
        (
            "gfx942",
            ".vgprs row, 4\nv_mov_b32 row[4], 0",
            "register",
            "from 0 to 3, not to 4",
        ),
        ("gfx942", "\n.vgprs v1", "directive", "another name"),
        (
            "gfx942",
            "n = 1\n.vgprs n",
            "redefinition",
            "already a symbol",
        ),
        ("gfx1100", "\n.agprs x", "directive", "gfx1100 has no tuple"),
    ] {
        let (found, line, message) = fault(target, code, "");
        assert!(
            (found, line) == (rule, 2) && message.contains(words),
            "{code}: {found} {line} {message}"
        );
    }
}

#[test]
fn a_budget_that_cannot_be_met_names_the_line_and_what_is_live() {
    let (rule, line, message) = fault("gfx942", ROW, ".amdhsa_next_free_vgpr 3");
    assert!(
        (rule, line) == ("allocation", 6) && message.contains("row"),
        "{line}: {message}"
    );
    let counted = kernel("k", ROW, ".amdhsa_next_free_vgpr .amdgcn.next_free_vgpr");
    assert_eq!(
        assemble("gfx942", &counted).allocations()[0]
            .report()
            .spilled_vgprs,
        0
    );
}

#[test]
fn a_name_ends_with_its_kernel_and_other_kernels_stay_as_they_are() {
    let counts = ".amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8";
    let plain = kernel(
        "plain",
        "s_load_dword s2, s[0:1], 0\nv_mov_b32 v1, s2",
        counts,
    );
    let assembly = assemble("gfx900", &(plain.clone() + &kernel("k", ROW, "")));
    assert_eq!(listing(&assembly, "plain").len(), 3);
    assert_eq!(assembly.allocations().len(), 1);

    let stale = kernel("k", ROW, "") + &kernel("next", "v_mov_b32 at, 0", counts);
    let errors = refusal(&assembler("gfx900"), &stale);
    assert_eq!(
        (errors[0].rule(), underlined(&errors[0])),
        ("allocation", "v_mov_b32 at, 0")
    );
}

#[test]
fn a_lifted_object_is_allocated_afresh() {
    for name in ["demo-gfx942.co", "demo-gfx1100.co", "demo-gfx1200.co"] {
        let file = std::fs::read(fixture(name)).unwrap();
        let object = CodeObject::parse(&file).unwrap();
        let text = Module::lift(&object).unwrap().virtual_source().unwrap();
        let assembly = amdgpu_asm::Assembler::new()
            .assemble("t.s", text.as_bytes())
            .unwrap();
        assert!(!assembly.allocations().is_empty());
        for name in assembly.allocations().iter().map(|it| it.name().unwrap()) {
            let kernel = CodeObject::parse(assembly.object())
                .unwrap()
                .kernel(name)
                .unwrap();
            let waves = [&kernel, &object.kernel(name).unwrap()]
                .map(|it| it.occupancy().unwrap().waves_per_simd());
            assert!(waves[0] >= waves[1], "{name}: {waves:?}");
            assert!(kernel.lint().len() <= object.kernel(name).unwrap().lint().len());
        }
    }
}

#[test]
fn operands_are_commuted_or_respelled_where_that_is_enough() {
    for (target, written, legal) in [
        (
            "gfx900",
            "v_sub_f32 v0, v1, 2.5",
            "v_subrev_f32 v0, 2.5, v1",
        ),
        (
            "gfx900",
            "v_cmp_lt_u32 vcc, v1, 1000",
            "v_cmp_gt_u32 vcc, 1000, v1",
        ),
        (
            "gfx900",
            "v_cmp_nge_f32 vcc, v1, 2.5",
            "v_cmp_nle_f32 vcc, 2.5, v1",
        ),
        (
            "gfx1100",
            "v_and_b32_e32 v0, v1, s2",
            "v_and_b32_e32 v0, s2, v1",
        ),
        ("gfx900", "v_add_nc_u32 v0, v1, v2", "v_add_u32 v0, v1, v2"),
        ("gfx900", "ds_load_b32 v0, v1", "ds_read_b32 v0, v1"),
        (
            "gfx1200",
            "s_barrier",
            "s_barrier_signal -1\ns_barrier_wait -1",
        ),
    ] {
        let wanted = dwords(&assembler(target), legal);
        assert!(!refusal(&assembler(target), written).is_empty());
        assert_eq!(
            dwords(&assembler(target).with_legal_operands(), written),
            wanted
        );
        assert_eq!(
            dwords(
                &assembler(target),
                &format!(".legalize_operands\n{written}")
            ),
            wanted
        );
    }
    // In an SGPR, that offset would have no sign.
    let far = "s_load_dword s2, s[0:1], -0x2000000";
    assert!(!refusal(&assembler("gfx900").with_legal_operands(), far).is_empty());
    // gfx8's addition would also write vcc.
    assert!(
        !refusal(
            &assembler("gfx803").with_legal_operands(),
            "v_add_nc_u32 v0, v1, v2"
        )
        .is_empty()
    );
}

#[test]
fn a_moved_constant_keeps_its_value() {
    for (written, moves) in [
        ("v_fma_f32 v0, v0, 2.5, v0", &["0x40200000"][..]),
        ("v_fma_f16 v0, v0, 2.5, v0", &["0x4100"]),
        (
            "v_add_f64 v[0:1], v[0:1], 0.1",
            &["0x9999999a", "0x3fb99999"],
        ),
        ("v_lshlrev_b64 v[0:1], v0, -1000", &["0xfffffc18", "-1"]),
        ("ds_write_b32 v0, 1.5", &["0x3fc00000"]),
        ("v_lshlrev_b32 v0, v0, 1000", &["0x3e8"]),
    ] {
        let lines = listing(
            &assemble(
                "gfx900",
                &kernel("k", &format!(".legalize_operands\n{written}"), ""),
            ),
            "k",
        );
        let moved = lines
            .iter()
            .filter(|it| it.contains("_mov_b32"))
            .map(|it| it.rsplit(' ').next().unwrap());
        assert_eq!(Vec::from_iter(moved), moves, "{lines:?}");
    }
}
