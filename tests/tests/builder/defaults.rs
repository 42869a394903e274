//! With no option set, a kernel is right or is refused.

use amdgpu_asm::builder::{
    Bits, BuildError, DescriptorField, Input, KernelBuilder, Needs, Operand, Rule, SourceModifiers,
    Target, emit, reg,
};
use amdgpu_regs::{Bank, Features};
use amdgpu_tests::{message, target};

use crate::{builder, builder_with, listing};

fn modelled() -> impl Iterator<Item = Target> {
    Target::all().filter(|it| it.processor().instructions_are_modelled())
}

fn load_and_use(mut k: KernelBuilder) -> Result<Vec<String>, BuildError> {
    let (kernarg, value) = (k.input(Input::KernargSegmentPtr)?, k.sgprs(1)?);
    emit!(k, s_load_dword value, kernarg, 0; v_mov_b32 reg!(v[0]), value; s_endpgm;)?;
    Ok(listing(&k.finish()?))
}

#[test]
fn waits_are_inserted_and_a_kernel_without_them_is_refused() {
    assert_eq!(
        load_and_use(builder("gfx942")).unwrap()[1],
        "s_waitcnt lgkmcnt(0)"
    );
    let bare = || builder("gfx942").without_waits_inserted();
    let refusal = message(load_and_use(bare()));
    assert!(
        refusal
            .starts_with("instruction 2, `v_mov_b32_e32 v0, s3`, breaks the rule missing-wait: "),
        "{refusal}"
    );
    let allowed = load_and_use(bare().with_rule_allowed(Rule::MissingWait));
    assert_eq!(allowed.unwrap().len(), 3);
}

#[test]
fn memory_that_the_kernel_does_not_have_is_refused() {
    let (v, s) = (reg!(v[0]), reg!(s[20]));
    let broken = |mut k: KernelBuilder,
                  access: &dyn Fn(&mut KernelBuilder) -> Result<(), BuildError>| {
        access(&mut k).and_then(|()| emit!(k, s_endpgm;)).unwrap();
        match k.finish() {
            Err(BuildError::Faulty { findings, .. }) => Some(findings[0].rule().name()),
            other => other.map(|_| None).unwrap(),
        }
    };
    for processor in ["gfx900", "gfx942", "gfx1030", "gfx1200"] {
        let k = || builder(processor);
        let lds = |k: &mut KernelBuilder| emit!(k, ds_write_b32 v, v;);
        assert_eq!(broken(k(), &lds), Some("lds-unallocated"));
        assert_eq!(broken(k().with_lds_bytes(4096), &lds), None);
        let dynamic = builder_with(target(processor), "ptr addrspace(3)", Needs::empty());
        assert_eq!(broken(dynamic, &lds), None);

        let scratch = |k: &mut KernelBuilder| emit!(k, scratch_store_dword v, v, Operand::OFF;);
        assert_eq!(broken(k(), &scratch), Some("scratch-unallocated"));
        assert_eq!(broken(k().with_scratch_bytes(4096), &scratch), None);

        let kernarg = k().input(Input::KernargSegmentPtr).unwrap();
        assert_eq!(
            broken(k(), &|k| emit!(k, s_load_dword s, kernarg, 4;)),
            None
        );
        assert_eq!(
            broken(k(), &|k| emit!(k, s_load_dword s, kernarg, 64;)),
            Some("kernarg-overrun")
        );
    }
}

/// `llc` gives every kernel `.amdhsa_float_denorm_mode_32 3`, and a prefetch of its code's size in
/// units of 128 bytes: at most 63 on gfx11, and 255 from gfx12 on.
#[test]
fn denormals_are_kept_and_the_code_is_prefetched() -> Result<(), BuildError> {
    let build = |mut k: KernelBuilder, dwords: usize, field| {
        let target = k.target();
        (1..dwords).try_for_each(|_| emit!(k, s_mov_b32 reg!(s[20]), 0;))?;
        emit!(k, s_endpgm;)?;
        Ok::<_, BuildError>(k.finish()?.descriptor().get(field, target))
    };
    for target in modelled() {
        let k = builder_with(target, "", Needs::empty());
        assert_eq!(build(k, 1, DescriptorField::DenormMode32)?, Some(3));
    }
    let prefetch = DescriptorField::InstPrefetchBlocks;
    for (processor, dwords, blocks) in [
        ("gfx1030", 1, None),
        ("gfx1100", 32, Some(1)),
        ("gfx1100", 33, Some(2)),
        ("gfx1100", 3000, Some(63)),
        ("gfx1200", 3000, Some(94)),
        ("gfx1200", 9000, Some(255)),
    ] {
        assert_eq!(build(builder(processor), dwords, prefetch)?, blocks);
    }
    for field in [prefetch, DescriptorField::DenormMode32] {
        let k = builder("gfx1100").with_descriptor_field(field, 0);
        assert_eq!(build(k, 1, field)?, Some(0));
    }
    Ok(())
}

/// With `flat_scratch_init`, these are `llc`'s sequences. Without it, the base is the 48 bits at the
/// start of the private segment buffer, as `llc` takes it for PAL.
#[test]
fn flat_scratch_is_set_up_where_the_hardware_does_not() -> Result<(), BuildError> {
    let opening = |processor, needs, scratch_bytes| {
        let mut k = builder_with(target(processor), "", needs).with_scratch_bytes(scratch_bytes);
        emit!(k, v_mov_b32 reg!(v[1]), 0;)?;
        emit!(k, scratch_store_dword reg!(v[1]), reg!(v[0]), Operand::OFF;)
            .or_else(|_| emit!(k, flat_store_dword reg!(v[0:1]), reg!(v[0]);))?;
        emit!(k, s_endpgm;)?;
        let lines = listing(&k.finish()?).into_iter();
        let lines = lines.take_while(|line| !line.starts_with("v_mov"));
        Ok::<_, BuildError>(lines.collect::<Vec<_>>().join("; "))
    };
    let init = Needs::FLAT_SCRATCH_INIT;
    assert_eq!(
        opening("gfx900", init, 4)?,
        "s_add_u32 flat_scratch_lo, s4, s7; s_addc_u32 flat_scratch_hi, s5, 0"
    );
    assert_eq!(
        opening("gfx90a", Needs::empty(), 4)?,
        "s_and_b32 flat_scratch_hi, s1, 0xffff; s_add_u32 flat_scratch_lo, s0, s5; \
         s_addc_u32 flat_scratch_hi, flat_scratch_hi, 0"
    );
    assert_eq!(
        opening("gfx1030", init, 4)?,
        "s_add_u32 vcc_lo, s4, s7; s_addc_u32 vcc_hi, s5, 0; \
         s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), vcc_lo; s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), vcc_hi"
    );
    assert_eq!(
        opening("gfx803", init, 4)?,
        "s_mov_b32 flat_scratch_lo, s5; s_add_u32 flat_scratch_hi, s4, s7; \
         s_lshr_b32 flat_scratch_hi, flat_scratch_hi, 8"
    );
    assert_eq!(opening("gfx803", Needs::empty(), 0)?, "");
    assert_eq!(opening("gfx942", init, 4)?, "");
    assert_eq!(opening("gfx1100", init, 4)?, "");
    Ok(())
}

#[test]
fn an_input_never_comes_with_other_bits() -> Result<(), BuildError> {
    for processor in ["gfx1201", "gfx1250"] {
        let mut k = builder_with(target(processor), "", Needs::WORKGROUP_ID_Z);
        assert!(message(k.input(Input::WorkgroupIdZ)).contains("unpack_input"));
        assert!(k.input(Input::WaveId).is_err());
        let z = k.unpack_input(Input::WorkgroupIdZ)?;
        emit!(k, s_endpgm;)?;
        let unpacking = format!("s_bfe_u32 {z}, ttmp7, 0x100010");
        assert!(listing(&k.finish()?).contains(&unpacking));
    }
    // Its Z is 0 unless Z is enabled.
    let k = builder_with(target("gfx1201"), "", Needs::WORKGROUP_ID_Y);
    assert_eq!(k.input(Input::WorkgroupIdY)?, reg!(ttmp[7]));
    Ok(())
}

#[test]
fn every_input_of_every_target_can_be_unpacked() -> Result<(), BuildError> {
    for target in modelled() {
        let mut k = builder_with(target, "i32", Needs::all());
        let inputs = *k.layout().entry().inputs();
        let mut wanted = Vec::new();
        for (input, location) in inputs.iter() {
            let (reg, packed) = (k.unpack_input(input)?, location.as_reg().unwrap());
            let Some(mask) = location.mask() else {
                assert_eq!(reg, packed);
                continue;
            };
            let (first, width) = (mask.trailing_zeros(), mask.count_ones());
            wanted.push(match reg.bank() {
                Bank::Vgpr => format!("v_bfe_u32 {reg}, {packed}, {first}, {width}"),
                _ => format!("s_bfe_u32 {reg}, {packed}, {:#x}", width << 16 | first),
            });
        }
        emit!(k, s_endpgm;)?;
        let mut lines = listing(&k.finish()?);
        lines.retain(|line| line.contains("_bfe_"));
        assert_eq!(lines, wanted, "{target}");
        assert_eq!(wanted.is_empty(), !target.has(Features::PACKED_TID));
    }
    Ok(())
}

#[test]
fn an_input_is_unpacked_before_any_code_can_change_it() -> Result<(), BuildError> {
    let mut k = builder_with(target("gfx1100"), "", Needs::all());
    let used = k.vgprs(1)?;
    emit!(k, v_mov_b32 used, 0; v_mov_b32 reg!(v[0]), 0;)?;
    k.release(used);
    assert_eq!(k.unpack_input(Input::WorkitemIdY)?, reg!(v[2]));
    emit!(k, s_endpgm;)?;
    assert_eq!(listing(&k.finish()?)[0], "v_bfe_u32 v2, v0, 10, 10");
    Ok(())
}

#[test]
fn a_last_read_after_a_release_keeps_no_register() -> Result<(), BuildError> {
    let mut k = builder("gfx942");
    let mut sum = k.vgprs(1)?;
    emit!(k, v_mov_b32 sum, 0;)?;
    for _ in 0..1000 {
        let (a, b) = (sum, k.vgprs(1)?);
        emit!(k, v_mov_b32 b, 1.0;)?;
        k.release(a);
        k.release(b);
        sum = k.vgprs(1)?;
        emit!(k, v_add_f32 sum, a, b;)?;
    }
    // A write gives a released register a new value, which must be kept.
    k.release(sum);
    emit!(k, v_mov_b32 sum, 0; s_endpgm;)?;
    assert_ne!(k.vgprs(1)?, sum);
    assert_eq!(k.finish()?.metadata().vgprs(), Some(3));
    Ok(())
}

#[test]
fn an_integer_is_a_floats_bits_only_if_marked() -> Result<(), BuildError> {
    let mut k = builder("gfx1100");
    let (v, pair, vcc) = (reg!(v[0]), reg!(v[2:3]), k.vcc());
    assert_eq!(
        message(emit!(k, v_mul_f32 v, 2, v;)),
        "`v_mul_f32 v0, 2, v0`: that operand is a float, and would take 2 as its bits; \
         write 2.0, or `Bits(2)` if you mean the bits"
    );
    let negated = Operand::from(1).with_modifiers(SourceModifiers::NEG);
    for refused in [
        emit!(k, v_fma_f64 pair, pair, pair, -1;),
        emit!(k, v_pk_add_f16 v, v, 0x3c00;),
        emit!(k, v_fmaak_f32 v, v, v, 1000;),
        emit!(k, v_add_f32 v, v, negated;),
        emit!(k, v_cmp_lt_f32 vcc, 1, v;),
    ] {
        assert!(
            matches!(refused, Err(BuildError::IntegerForFloat { .. })),
            "{refused:?}"
        );
    }
    emit!(k,
        v_mul_f32 v, Bits(0x7f80_0000), v;
        v_add_f32 v, 0, v;
        v_cmp_class_f32 vcc, v, 3;
        v_cndmask_b32 v, 0, 1, vcc;
        v_ldexp_f32 v, v, 3;
        v_ldexp_f16 reg!(v[0]).lo16().unwrap(), 1.0, 3;
        v_cvt_f32_i32 v, 2;
        s_endpgm;
    )?;
    assert_eq!(listing(&k.finish()?)[0], "v_mul_f32_e32 v0, 0x7f800000, v0");
    Ok(())
}

/// clang 23's sequence, with the second `v_nop` that a write of `MODE` needs.
#[test]
fn gfx1250_opens_as_clang_has_it() -> Result<(), BuildError> {
    let mut k = builder("gfx1250");
    emit!(k, s_endpgm;)?;
    assert_eq!(
        listing(&k.finish()?).join("; "),
        "global_wb; v_nop; v_nop; s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1; s_endpgm"
    );
    Ok(())
}

#[test]
fn every_vgpr_that_gfx1250_hands_out_can_be_used() -> Result<(), BuildError> {
    let mut k = builder("gfx1250");
    let all = Vec::from_iter(std::iter::from_fn(|| k.vgprs(1).ok()));
    assert_eq!(all.last(), Some(&reg!(v[1023])));
    let again = k.label();
    emit!(k,
        v_mov_b32 reg!(v[300]), 1;
        v_mov_b32 reg!(v[1023]), 2;
    @again:
        v_add_nc_u32 reg!(v[1]), reg!(v[300]), reg!(v[1023]);
        s_cbranch_scc0 again;
        s_endpgm;
    )?;
    let kernel = k.finish()?;
    assert_eq!(kernel.metadata().vgprs(), Some(1024));
    // The low byte has the pages of src0, src1, src2 and the result, and the high byte the last ones.
    let mut lines = listing(&kernel).split_off(4);
    lines.retain(|line| line.starts_with("v_") || line.starts_with("s_set_vgpr"));
    assert_eq!(
        lines.join("; "),
        "s_set_vgpr_msb 64; v_mov_b32_e32 v44, 1; s_set_vgpr_msb 0x40c0; v_mov_b32_e32 v255, 2; \
         s_set_vgpr_msb 0xc000; s_set_vgpr_msb 13; v_add_nc_u32_e32 v1, v44, v255; s_set_vgpr_msb 0xd00"
    );
    assert!(message(emit!(builder("gfx1200"), v_mov_b32 reg!(v[300]), 1;)).contains("v300"));
    Ok(())
}
