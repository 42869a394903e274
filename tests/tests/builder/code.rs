//! Instructions, labels and branches.

use amdgpu_asm::builder::{
    BuildError, Inst, KernelBuilder, Needs, Operand, Statement, emit, instruction, reg,
};
use amdgpu_tests::{message, target};

use crate::{bare, builder, builder_with, listing};

fn nops(k: &mut KernelBuilder, count: usize) {
    (0..count).for_each(|_| emit!(k, s_nop 0;).unwrap());
}

/// The words are `llvm-mc`'s.
#[test]
fn labels_modifiers_and_literals_are_encoded() -> Result<(), BuildError> {
    let mut k = bare("gfx90a");
    let (top, out) = (k.label(), k.label());
    emit!(k,
    @top:
        global_load_dword reg!(v[1]), reg!(v[2:3]), Operand::OFF => Offset(-16), Glc;
        s_cbranch_scc1 out;
        v_mul_f32 reg!(v[1]), 2.5, reg!(v[1]);
        s_branch top;
    @out:
        s_endpgm;
    )?;
    let words: [u32; 7] = [
        0xdc51_9ff0,
        0x017f_0002,
        0xbf85_0003,
        0x0a02_02ff,
        0x4020_0000,
        0xbf82_fffa,
        0xbf81_0000,
    ];
    assert_eq!(k.finish()?.code(), words.map(u32::to_le_bytes).concat());
    Ok(())
}

#[test]
fn a_refused_instruction_leaves_no_trace() -> Result<(), BuildError> {
    let mut k = builder("gfx90a");
    let error = message(emit!(k, v_mul_f64 reg!(v[40:41]), 1.0, reg!(v[7:8]); s_nop 1;));
    assert!(
        error.starts_with("`v_mul_f64 v[40:41], 1.0, v[7:8]`: v[7:8] must start at an even"),
        "{error}"
    );
    // A literal keeps only the high half of a double, of which `llvm-mc` merely warns.
    assert!(emit!(k, v_sqrt_f64 reg!(v[40:41]), 0.1;).is_err());
    emit!(k, s_endpgm;)?;
    let kernel = k.finish()?;
    assert_eq!(listing(&kernel), ["s_endpgm"]);
    assert_eq!(kernel.metadata().vgprs(), Some(1));
    Ok(())
}

#[test]
fn a_branch_reaches_as_far_as_its_16_bits_and_then_hops() {
    let jump = |is_forward: bool, between: usize| {
        let mut k = builder("gfx942");
        let (start, end) = (k.label(), k.label());
        k.bind(start)?;
        nops(&mut k, if is_forward { 0 } else { between });
        emit!(k, s_cbranch_scc0 if is_forward { end } else { start };)?;
        nops(&mut k, if is_forward { between } else { 0 });
        emit!(k, @end: s_endpgm;)?;
        k.finish()
    };
    assert!(
        jump(true, 32767)
            .unwrap()
            .code()
            .starts_with(&[0xff, 0x7f, 0x84, 0xbf])
    );
    assert!(jump(false, 32767).unwrap().code()[4 * 32767..].starts_with(&[0, 0x80, 0x84, 0xbf]));
    // One dword more takes a hop, and a branch around that.
    for is_forward in [true, false] {
        assert_eq!(
            jump(is_forward, 32768).unwrap().code().len(),
            4 * (32770 + 2)
        );
    }
}

#[test]
fn gfx1010_never_branches_by_63() -> Result<(), BuildError> {
    for (processor, expected) in [("gfx1010", [64, 64]), ("gfx1030", [62, 63])] {
        let mut k = builder(processor);
        let (near, far) = (k.label(), k.label());
        // Mending the second branch puts the first at 63.
        emit!(k, s_cbranch_scc0 near; s_cbranch_scc1 far;)?;
        nops(&mut k, 61);
        emit!(k, @near: s_nop 1; s_nop 1; @far: s_endpgm;)?;
        let lines = listing(&k.finish()?);
        let branches: Vec<_> = lines
            .iter()
            .filter_map(|line| line.strip_prefix("s_cbranch_scc"))
            .collect();
        assert_eq!(
            branches,
            [format!("0 {}", expected[0]), format!("1 {}", expected[1])]
        );
    }
    Ok(())
}

#[test]
fn a_misused_label_is_refused() {
    let mut k = builder("gfx942");
    let (label, foreign) = (k.label(), builder("gfx942").label());
    assert_eq!(
        message(k.bind(foreign)),
        "label 0 comes from another builder"
    );
    assert_eq!(
        message(emit!(k, s_branch foreign;)),
        "label 0 comes from another builder"
    );
    let mut twin = k.clone();
    let (own, of_twin) = (k.label(), twin.label());
    assert_eq!(
        message(k.bind(of_twin)),
        format!("{own} comes from another builder")
    );
    twin.bind(label).unwrap();
    assert!(message(emit!(k, s_branch 3;)).starts_with("`s_branch` takes a label"));
    assert_eq!(
        message(emit!(k, s_mov_b32 reg!(s[9]), label;)),
        "`s_mov_b32` takes no label there"
    );
    assert!(message(emit!(k, s_add_u32 reg!(s[9]), label, 1;)).ends_with("takes no label there"));
    assert!(message(k.clone().finish()).starts_with("a wave would run on"));

    emit!(k, s_branch label;).unwrap();
    let unbound = "a branch goes to label 0, which is not bound to an instruction";
    assert_eq!(message(k.clone().finish()), unbound);
    k.bind(label).unwrap();
    assert_eq!(message(k.clone().finish()), unbound);
    assert_eq!(message(k.bind(label)), "label 0 is bound twice");
    nops(&mut k, 1);
    assert!(message(k.finish()).starts_with("a wave would run on"));
}

#[test]
fn an_encoded_instruction_must_be_for_the_same_processor() {
    let end = Inst::new(
        Statement::new(instruction!(s_endpgm), &[]),
        target("gfx1100"),
    )
    .unwrap();
    assert!(message(builder("gfx942").push(end)).starts_with("`s_endpgm` is encoded for gfx1100"));
    let mut k = builder("gfx1100");
    k.push(end).unwrap();
    assert_eq!(k.finish().unwrap().code(), end.bytes());
}

#[test]
fn preloaded_arguments_are_also_loaded_in_the_256_bytes_that_firmware_skips()
-> Result<(), BuildError> {
    let build = |processor| {
        let mut k = builder_with(target(processor), "i32 inreg, i32 inreg", Needs::empty());
        emit!(k, s_endpgm;)?;
        k.finish()
    };
    let kernel = build("gfx942")?;
    assert_eq!(kernel.code().len(), 256 + 4);
    assert_eq!(
        listing(&kernel)[..2],
        [
            "s_load_dword s2, s[0:1], 0x0",
            "s_load_dword s3, s[0:1], 0x4"
        ]
    );
    assert_eq!(kernel.program()?.steps()[4].address(), 256);
    assert!(build("gfx1250")?.code().len() < 256);
    Ok(())
}
