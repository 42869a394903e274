//! Linting what was built, and inserting what it lacks.

use std::collections::BTreeSet;

use amdgpu_asm::builder::{BuildError, BuiltKernel, KernelBuilder, Label, Operand, Reg, emit, reg};
use amdgpu_regs::{Bank, Features};
use amdgpu_tests::seeded;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;

use crate::{bare, builder, listing};

const PROCESSORS: &[&str] = &[
    "gfx900", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1010", "gfx1030", "gfx1100", "gfx1200",
    "gfx1250",
];
const LABELS: usize = 3;

/// The names of the rules about waiting that `kernel` breaks.
fn missing(kernel: &BuiltKernel) -> BTreeSet<&'static str> {
    let rules = kernel
        .lint()
        .unwrap()
        .into_iter()
        .map(|finding| finding.rule().name());
    rules.filter(|name| name.starts_with("missing-")).collect()
}

#[test]
fn a_wait_goes_after_the_label_so_that_every_path_has_it() -> Result<(), BuildError> {
    let build = |mut k: KernelBuilder| {
        let again = k.label();
        emit!(k,
        @again:
            v_readfirstlane_b32 reg!(s[4]), reg!(v[1]);
            v_readlane_b32 reg!(s[5]), reg!(v[0]), reg!(s[4]);
            global_load_dword reg!(v[1]), reg!(v[0]), reg!(s[0:1]);
            s_cbranch_scc1 again;
            s_endpgm;
        )?;
        k.finish()
    };
    let bare = build(bare("gfx942"))?;
    assert_eq!(
        missing(&bare),
        ["missing-wait", "missing-wait-states"].into()
    );
    let mended = listing(&build(builder("gfx942"))?);
    // A lane select needs four wait states after a vector instruction has written it.
    assert_eq!([&mended[0], &mended[2]], ["s_waitcnt vmcnt(0)", "s_nop 3"]);
    assert_eq!(mended[5..], ["s_cbranch_scc1 65528", "s_endpgm"]);
    Ok(())
}

/// Adds one of a few instructions that load, compute or branch, on a few registers.
fn step(k: &mut KernelBuilder, [kind, a, b]: [u32; 3], labels: &[Label]) -> Result<(), BuildError> {
    let vector = |index: u32, dwords| Reg::new(Bank::Vgpr, index % 4 * 2, dwords).unwrap();
    let (v, w, pair, quad) = (vector(a, 1), vector(b, 1), vector(b, 2), vector(a, 4));
    let (s, base) = (
        Reg::sgpr(4 + a % 4).unwrap(),
        Reg::new(Bank::Sgpr, 4 + b % 2 * 2, 2).unwrap(),
    );
    let has_matrix =
        k.target().has(Features::GFX90A_INSTS) && !k.target().has(Features::GFX1250_INSTS);
    match kind % 16 {
        0 => emit!(k, s_load_dword s, base, 0;),
        1 => emit!(k, global_load_dword v, w, base;),
        2 => emit!(k, global_store_dwordx4 pair, quad, Operand::OFF;),
        3 => emit!(k, flat_load_dword v, pair;),
        4 => emit!(k, ds_read_b32 v, w;),
        5 => emit!(k, ds_write_b32 v, w;),
        6 => emit!(k, v_readfirstlane_b32 s, w;),
        7 => emit!(k, v_readlane_b32 reg!(s[4]), w, s;),
        8 => emit!(k, v_rcp_f32 v, w;),
        9 => emit!(k, v_cmp_lt_f32 k.vcc(), v, w; v_div_fmas_f32 v, w, w, v;),
        10 => emit!(k, s_add_u32 s, s, 1;),
        11 if has_matrix => emit!(k, v_mfma_f32_16x16x4f32 quad, v, w, quad;),
        12 | 13 => emit!(k, s_cbranch_scc1 labels[a as usize % LABELS];),
        _ => emit!(k, v_add_f32 v, s, w;),
    }
}

#[test]
fn whatever_is_built_with_insertion_lints_clean_and_keeps_its_instructions() {
    let blocks = vec(vec([0..16_u32, 0..12, 0..4], 0..8), LABELS);
    let mended_rules = std::cell::RefCell::new(BTreeSet::new());
    let run =
        TestRunner::new(seeded(400)).run(&(select(PROCESSORS), blocks), |(processor, blocks)| {
            let build = |mut k: KernelBuilder| {
                let labels = [(); LABELS].map(|()| k.label());
                for (label, block) in labels.into_iter().zip(&blocks) {
                    k.bind(label)?;
                    block
                        .iter()
                        .try_for_each(|&choice| step(&mut k, choice, &labels))?;
                }
                emit!(k, s_endpgm;)?;
                k.finish()
            };
            let (bare, mended) = (
                build(bare(processor))?,
                build(bare(processor).with_waits_inserted())?,
            );
            prop_assert_eq!(missing(&mended), BTreeSet::new());
            mended_rules.borrow_mut().extend(missing(&bare));

            let work = |kernel| {
                let is_added = |line: &String| {
                    ["s_wait", "s_nop", "v_nop", "s_mov_b32 null", "s_cbranch"]
                        .iter()
                        .any(|it| line.starts_with(it))
                };
                listing(kernel)
                    .into_iter()
                    .filter(|line| !is_added(line))
                    .collect::<Vec<_>>()
            };
            prop_assert_eq!(work(&mended), work(&bare));
            Ok(())
        });
    run.unwrap();
    assert_eq!(
        mended_rules.into_inner(),
        ["missing-wait", "missing-wait-states"].into()
    );
}
