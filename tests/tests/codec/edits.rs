//! A changed instruction is the one that the changed text assembles to.

use amdgpu_codec::control::{DependencyCounts, WaitCounts};
use amdgpu_codec::{Decoder, EditError, Inst, Modifier, ModifierKind, Reg};
use amdgpu_tests::{recorded, target};

use crate::{assemble, decode};

fn on(processor: &str, line: &str) -> Inst {
    assemble(line, target(processor)).unwrap()
}

/// `wanted` is the new line, or a part of the message.
fn expect(old: Inst, new: Result<Inst, EditError>, wanted: &str) {
    match (new, assemble(wanted, old.target())) {
        (Ok(new), Ok(wanted)) => {
            assert_eq!(new, wanted);
            assert_eq!(
                format!("{:?}", new.effects()),
                format!("{:?}", wanted.effects())
            );
        }
        (Err(error), Err(_)) => assert!(error.to_string().contains(wanted), "{old}: {error}"),
        (new, _) => panic!("{old} gave {new:?}, not {wanted}"),
    }
}

type Changes = &'static [(usize, &'static str)];

#[rustfmt::skip]
const REGISTERS: &[(&str, &str, Changes, &str)] = &[
    ("gfx942", "v_fma_f32 v0, -|v1|, v2, v3", &[(1, "s7")], "v_fma_f32 v0, -|s7|, v2, v3"),
    ("gfx942", "v_fmac_f32 v0, v1, v2", &[(0, "v255")], "v_fmac_f32 v255, v1, v2"),
    ("gfx942", "v_add_f32 v0, 1.5, v2", &[(1, "v1")], "no register as operand 1"),
    ("gfx942", "v_add_f32 v0, v1, v2", &[(3, "v1")], "no register as operand 3"),
    ("gfx942", "v_add_f32 v0, v1, v2", &[(0, "v[0:1]")], "cannot be v[0:1]"),
    ("gfx942", "v_add_f32 v0, v1, v2", &[(0, "a0")], "cannot be a0"),
    ("gfx942", "v_add_f32 v0, v1, v2", &[(1, "s104")], "cannot be s104"),
    ("gfx942", "v_add_f64 v[0:1], v[2:3], v[4:5]", &[(1, "v[3:4]")], "cannot be v[3:4] on gfx942"),
    ("gfx908", "v_add_f64 v[0:1], v[2:3], v[4:5]", &[(1, "v[3:4]")], "v_add_f64 v[0:1], v[3:4], v[4:5]"),
    ("gfx942", "v_cmp_eq_u32 vcc, v0, v1", &[(0, "s[0:1]")], "cannot be s[0:1]"),
    ("gfx942", "ds_read_b32 a1, v2", &[(0, "v3")], "ds_read_b32 v3, v2"),
    ("gfx942", "ds_add_rtn_u32 v1, v2, v3", &[(0, "a1")], "cannot be a1"),
    ("gfx900", "v_cmp_eq_u32_sdwa s[2:3], v0, v1", &[(0, "vcc")], "v_cmp_eq_u32_sdwa vcc, v0, v1"),
    ("gfx900", "v_cmp_eq_u32_sdwa vcc, v0, v1", &[(0, "s[2:3]"), (1, "s9")], "v_cmp_eq_u32_sdwa s[2:3], s9, v1"),
    ("gfx900", "image_load v0, v[2:3], s[0:7] dmask:1", &[(1, "v[8:9]")], "image_load v0, v[8:9], s[0:7] dmask:1"),
    ("gfx900", "exp mrt0 v1, v1, v2, v2 compr", &[(3, "v7"), (4, "v7")], "exp mrt0 v1, v1, v7, v7 compr"),
    ("gfx1030", "v_add_co_u32 v0, s0, v1, v2", &[(1, "null")], "v_add_co_u32 v0, null, v1, v2"),
    ("gfx1100", "v_add_f16 v0.h, v1.l, v2.h", &[(0, "v5.l"), (1, "v6.h")], "v_add_f16 v5.l, v6.h, v2.h"),
    ("gfx1100", "v_add_f16 v0.h, v1.l, v2.h", &[(0, "v128.l")], "cannot be v128.l"),
    ("gfx1100", "v_fma_f16 v0.h, v1.l, v2.h, v3.l", &[(0, "v200.l")], "v_fma_f16 v200.l, v1.l, v2.h, v3.l"),
    ("gfx1100", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v3, v2", &[(2, "v9")], "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v9, v2"),
    ("gfx1100", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v3, v2", &[(2, "v8")], "cannot be v8"),
    ("gfx1100", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v3, v2", &[(0, "v5")], "would also change vdst"),
    ("gfx1100", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v3, v2", &[(0, "v5"), (2, "v8")], "v_dual_mov_b32 v5, v1 :: v_dual_mov_b32 v8, v2"),
    ("gfx1250", "v_mov_b32 v0, v1", &[(0, "v300")], "cannot be v300"),
];

#[test]
fn registers_change_or_are_refused() {
    for &(processor, line, changes, wanted) in REGISTERS {
        let changes = Vec::from_iter(changes.iter().map(|it| (it.0, it.1.parse().unwrap())));
        let old = on(processor, line);
        expect(old, old.with_registers(&changes), wanted);
    }
}

#[test]
fn a_moved_register_decodes_as_it_was_asked_for() {
    let mut moved = 0;
    for row in recorded("codec.tsv") {
        let target = target(&row[0]).with_wave_size(row[1].parse().unwrap());
        let old = decode(&row[2], target.unwrap()).unwrap();
        let registers = old.operands().enumerate();
        for (index, reg) in registers.filter_map(|(index, it)| Some((index, it.reg()?))) {
            assert_eq!(old.with_register(index, reg), Ok(old), "{index}");
            let other = reg
                .index()
                .and_then(|it| Reg::new(reg.bank(), it ^ 16, reg.dwords()).ok());
            if let Some(Ok(new)) = other.map(|other| old.with_register(index, other)) {
                let again = Decoder::new(old.target()).unwrap().decode(new.bytes());
                let mut wanted = Vec::from_iter(old.operands());
                let modifiers = wanted[index].modifiers();
                wanted[index] =
                    amdgpu_codec::Operand::from(other.unwrap()).with_modifiers(modifiers);
                assert_eq!(Vec::from_iter(again.unwrap().operands()), wanted, "{old}");
                moved += 1;
            }
        }
    }
    assert!(moved > 1000, "{moved}");
}

#[test]
fn the_checker_judges_what_an_edit_leaves_out() {
    let old = on("gfx942", "v_fma_f32 v0, s1, s1, v3");
    assert_eq!(old.check(), Ok(()));
    let new = old.with_register(2, "s2".parse().unwrap()).unwrap();
    assert!(
        new.check()
            .unwrap_err()
            .to_string()
            .contains("one scalar value")
    );
    assert!(old.text_is_exact() && !new.text_is_exact());
}

#[test]
fn literals_change() {
    for (processor, line, bits, wanted) in [
        (
            "gfx942",
            "s_add_u32 s0, s0, 0x1234",
            0xffff_ff00,
            "s_add_u32 s0, s0, 0xffffff00",
        ),
        (
            "gfx942",
            "s_add_u32 s0, s0, 0x1234",
            1 << 32,
            "32 bits of literal",
        ),
        ("gfx942", "s_add_u32 s0, s0, 1", 0, "0 bits of literal"),
        (
            "gfx1250",
            "s_mov_b64 s[0:1], 0x123456789",
            1 << 40,
            "s_mov_b64 s[0:1], 0x10000000000",
        ),
    ] {
        let old = on(processor, line);
        expect(old, old.with_literal(bits), wanted);
        assert!(
            old.with_literal(bits)
                .ok()
                .is_none_or(|new| new.literal() == Some(bits))
        );
    }
}

#[test]
fn fields_change() {
    for (processor, line, index, number, wanted) in [
        ("gfx942", "s_nop 0", 0, 7, "s_nop 7"),
        ("gfx942", "s_nop 0", 0, 1 << 16, "cannot be"),
        ("gfx942", "s_movk_i32 s0, 1", 1, -2, "s_movk_i32 s0, -2"),
        ("gfx942", "s_branch 0", 0, -9, "s_branch -9"),
        (
            "gfx942",
            "s_load_dword s0, s[0:1], 4",
            2,
            -8,
            "s_load_dword s0, s[0:1], -8",
        ),
        (
            "gfx942",
            "s_load_dword s0, s[0:1], 4",
            2,
            1 << 20,
            "cannot be",
        ),
        ("gfx700", "s_load_dword s0, s[0:1], 4", 2, 256, "cannot be"),
        ("gfx942", "s_mov_b32 s0, 1", 1, 2, "no integer field"),
    ] {
        let old = on(processor, line);
        expect(old, old.with_field(index, number), wanted);
    }
    let (old, gfx1100) = (on("gfx942", "s_waitcnt vmcnt(0)"), target("gfx1100"));
    let wait = |target| WaitCounts::none(target).with_lgkm(2).unwrap();
    expect(
        old,
        old.with_field(0, wait(old.target())),
        "s_waitcnt lgkmcnt(2)",
    );
    expect(old, old.with_field(0, wait(gfx1100)), "cannot be");
    expect(
        old,
        old.with_field(0, DependencyCounts::none(old.target())),
        "cannot be",
    );
}

#[test]
fn modifiers_change() {
    use ModifierKind::*;

    #[rustfmt::skip]
    let cases = [
        ("gfx942", "scratch_load_dword v0, off, s0", Offset, -16, "scratch_load_dword v0, off, s0 offset:-16"),
        ("gfx942", "scratch_load_dword v0, off, s0", Offset, 4096, "cannot have offset:4096"),
        ("gfx942", "flat_load_dword v0, v[0:1]", Offset, 5000, "cannot have offset:5000"),
        ("gfx942", "global_load_dword v0, v[0:1], off sc0 nt", Sc0, 0, "global_load_dword v0, v[0:1], off nt"),
        ("gfx942", "buffer_load_dword v0, off, s[0:3], 0", Offen, 1, "cannot have offen"),
        ("gfx942", "v_mov_b32 v0, v1 row_shl:1", RowRor, 3, "v_mov_b32 v0, v1 row_ror:3"),
        ("gfx900", "image_load v0, v2, s[0:7] dmask:1", Dmask, 3, "would also change vdata"),
        ("gfx1100", "lds_param_load v0, attr0.x wait_vdst:15", WaitVdst, 2, "lds_param_load v0, attr0.x wait_vdst:2"),
        ("gfx1200", "global_load_b32 v0, v[0:1], off", Scope, 3, "global_load_b32 v0, v[0:1], off scope:SCOPE_SYS"),
    ];
    for (processor, line, kind, value, wanted) in cases {
        let old = on(processor, line);
        expect(old, old.with_modifier(Modifier::new(kind, value)), wanted);
    }
}
