//! Virtual registers, their budgets, and what is refused of them.

use amdgpu_asm::builder::*;
use amdgpu_tests::message;

use crate::{builder, listing};

/// Has `count` values live at once, and then stores them.
fn crowd(mut k: KernelBuilder, count: u32) -> Result<BuiltKernel, BuildError> {
    let (values, item) = (k.virtual_vgprs(count)?, k.input(Input::WorkitemIdX)?);
    (0..count).try_for_each(|it| emit!(k, v_xor_b32 values.at(it), it, item;))?;
    (0..count).try_for_each(|it| emit!(k, ds_store_b32 item, values.at(it);))?;
    emit!(k, s_endpgm;)?;
    k.with_lds_bytes(1024).finish()
}

#[test]
fn the_budget_is_a_count_an_occupancy_or_the_workgroups() -> Result<(), BuildError> {
    let k = || builder("gfx906");
    for (k, vgprs) in [
        (k(), 151),
        (k().with_max_vgprs(100), 100),
        (k().with_occupancy(4), 64),
        (k().with_max_workgroup_size(512), 128),
    ] {
        let kernel = crowd(k, 150)?;
        let (metadata, report) = (kernel.metadata(), kernel.report().unwrap());
        assert!(
            (vgprs - 4..=vgprs).contains(&metadata.vgprs().unwrap()),
            "{report}"
        );
        assert_eq!(metadata.vgpr_spills(), Some(report.spilled_vgprs));
        assert_eq!(kernel.descriptor().scratch_bytes() == 0, vgprs == 151);
    }
    let error = message(crowd(
        k().with_max_vgprs(8).with_spilling(Spilling::Forbidden),
        20,
    ));
    assert!(
        error.starts_with("instruction ") && error.contains("%v0["),
        "{error}"
    );
    assert!(matches!(
        crowd(k().with_occupancy(99), 1),
        Err(BuildError::Budget(_))
    ));
    Ok(())
}

#[test]
fn the_report_says_where_each_part_is() -> Result<(), BuildError> {
    let mut k = builder("gfx1100");
    let (item, pair, named) = (
        k.input(Input::WorkitemIdX)?,
        k.virtual_vgprs(2)?,
        k.vgprs(1)?,
    );
    emit!(k, v_mov_b32 named, 1.0; ds_load_b64 pair, item; v_add_f32 named, -pair.at(1).abs(), named; s_endpgm;)?;
    let kernel = k.with_lds_bytes(8).finish()?;
    let high = kernel.register(pair.at(1)).unwrap();
    assert_eq!(kernel.register(pair).unwrap().subreg(1, 1), Some(high));
    assert!(listing(&kernel).contains(&format!("v_add_f32_e64 {named}, -|{high}|, {named}")));
    assert_ne!(high, named);
    Ok(())
}

#[test]
fn mistakes_are_told_in_terms_of_the_virtual_registers() {
    let mut k = builder("gfx900");
    let (foreign, row, p) = (
        builder("gfx900").virtual_vgprs(4).unwrap(),
        k.virtual_vgprs(4).unwrap(),
        k.virtual_sgprs(2).unwrap(),
    );
    assert_eq!(
        message(emit!(k, v_mov_b32 foreign.at(0), 0;)),
        "%v0[0] comes from another builder"
    );
    assert_eq!(
        message(emit!(k, v_mov_b32 row.at(4).lo16(), 0;)),
        "%v0[0:3] has no dwords 4..5"
    );
    let error = message(emit!(k, v_add_f32 row.at(0), p.at(0), p.at(1);));
    assert!(
        error.starts_with("`v_add_f32 %v0[0], %s1[0], %s1[1]`: ")
            && error.matches("%s1[1]").count() == 2,
        "{error}"
    );
    let mut k = k.with_legal_operands();
    emit!(k, v_add_f32 row.at(0), p.at(0), p.at(1);).unwrap();
    assert!(message(emit!(k, v_fma_f32 row.at(0), p.at(0), 1000, p.at(1);)).contains("Bits(1000)"));
}

#[test]
fn a_pair_gets_its_banks() -> Result<(), BuildError> {
    let mut k = builder("gfx1100")
        .with_lds_bytes(16)
        .with_allocation_checked();
    let (item, x) = (k.input(Input::WorkitemIdX)?, k.virtual_vgprs(8)?);
    emit!(k, ds_load_b128 x.slice(0..4), item; ds_load_b128 x.slice(4..8), item;)?;
    let [first, second] = [[0, 1, 2], [4, 5, 6]].map(|half| half.map(|it| x.at(it).into()));
    k.emit_dual(
        (instruction!(v_dual_mul_f32), &first),
        (instruction!(v_dual_add_f32), &second),
    )?;
    emit!(k, ds_store_b32 x.at(0), x.at(4); s_endpgm;)?;
    let program = k.finish()?.program()?;
    let pair = program
        .steps()
        .iter()
        .find(|it| it.inst().dual_opcode().is_some());
    assert!(pair.unwrap().inst().check().is_ok());
    Ok(())
}

#[test]
fn one_hazard_can_be_allowed() {
    let finish = |mut k: KernelBuilder| {
        emit!(k,
            v_mov_b32 reg!(v[1]), 0;
            v_mov_b32 reg!(v[2]), reg!(v[1]) => RowMirror;
            s_endpgm;
        )?;
        k.without_waits_inserted().finish()
    };
    let hazard: Hazard = "valu-then-dpp".parse().unwrap();
    let other = Hazard::iter().find(|&it| it != hazard).unwrap();
    assert!(matches!(
        finish(builder("gfx900").with_rule_allowed(other)),
        Err(BuildError::Faulty { .. })
    ));
    finish(builder("gfx900").with_rule_allowed(hazard)).unwrap();
}
