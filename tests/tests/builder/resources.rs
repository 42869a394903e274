//! What follows from the code: registers, the descriptor, the metadata and the code object.

use amdgpu_asm::builder::{
    BuildError, DescriptorField, Input, KernelBuilder, Needs, Target, code_object, emit, reg,
};
use amdgpu_object::CodeObject;
use amdgpu_tests::{message, target};

use crate::{builder, builder_with};

#[test]
fn registers_are_handed_out_aligned_and_apart_from_those_in_use() -> Result<(), BuildError> {
    let mut k = builder("gfx942");
    emit!(k, v_mov_b32 reg!(v[1]), 0;)?;
    // s[0:1] is the kernarg pointer, s2 the workgroup's ID and v0 the work-item's.
    let taken = [
        k.sgprs(4)?,
        k.sgprs(1)?,
        k.vgprs(1)?,
        k.vgprs(2)?,
        k.agprs(4)?,
    ];
    assert_eq!(
        taken.map(|reg| reg.to_string()),
        ["s[4:7]", "s3", "v2", "v[4:5]", "a[0:3]"]
    );
    k.release(taken[0]);
    assert_eq!(k.sgprs(2)?, reg!(s[4:5]));
    for dwords in [0, 13, u32::MAX] {
        assert_eq!(
            message(k.vgprs(dwords)),
            format!("gfx942 has no free run of {dwords} VGPRs")
        );
    }
    assert!(builder("gfx1100").agprs(1).is_err());
    Ok(())
}

#[test]
fn an_input_is_given_only_if_it_has_a_register_to_itself() {
    let k = builder_with(target("gfx942"), "", Needs::WORKITEM_ID_Y);
    assert_eq!(k.input(Input::WorkgroupIdX).unwrap(), reg!(s[0]));
    assert!(message(k.input(Input::DispatchPtr)).starts_with("the layout gives the kernel no "));
    assert!(message(k.input(Input::WorkitemIdX)).contains("beside"));
    let k = builder_with(target("gfx908"), "", Needs::WORKITEM_ID_Y);
    assert_eq!(k.input(Input::WorkitemIdY).unwrap(), reg!(v[1]));
}

/// 10 VGPRs and 100 AGPRs are two files of 100 on gfx908, and one of 112 on gfx90a.
#[test]
fn counts_follow_the_code() -> Result<(), BuildError> {
    for (processor, vgprs, accum_offset, sgprs) in [
        ("gfx908:xnack-", 100, None, 23),
        ("gfx90a", 112, Some(12), 25),
    ] {
        let mut k = builder(processor);
        k.vgprs(32)?;
        emit!(k,
            v_accvgpr_write_b32 reg!(a[99]), reg!(v[9]);
            v_cmp_eq_u32 k.vcc(), reg!(s[20]), reg!(v[0]);
            s_endpgm;
        )?;
        let kernel = k.finish()?;
        let metadata = kernel.metadata();
        assert_eq!(
            [metadata.vgprs(), metadata.agprs(), metadata.sgprs()],
            [vgprs, 100, sgprs].map(Some)
        );
        assert_eq!(
            kernel.descriptor().accum_offset(target(processor)),
            accum_offset
        );
    }
    Ok(())
}

#[test]
fn an_index_may_reach_every_register_that_was_handed_out() -> Result<(), BuildError> {
    let mut k = builder("gfx1030");
    let table = k.vgprs(16)?;
    emit!(k, v_movrels_b32 reg!(v[0]), table.subreg(0, 1).unwrap(); s_endpgm;)?;
    assert_eq!(k.finish()?.metadata().vgprs(), Some(17));
    Ok(())
}

#[test]
fn the_high_bits_of_a_vgpr_number_count() -> Result<(), BuildError> {
    let mut k = builder("gfx1250");
    // Bits 6 and 7 are the destination's, so this writes v261.
    emit!(k, s_set_vgpr_msb 0x40; v_mov_b32 reg!(v[5]), 0; s_endpgm;)?;
    assert_eq!(k.finish()?.metadata().vgprs(), Some(262));
    Ok(())
}

/// 129 VGPRs leave a SIMD of gfx906 one wave, so a compute unit has four.
#[test]
fn the_largest_workgroup_is_one_that_fits() {
    let limit = |mut k: KernelBuilder| {
        emit!(k, v_mov_b32 reg!(v[128]), 0; s_endpgm;)?;
        k.finish()
            .map(|kernel| kernel.metadata().max_workgroup_size())
    };
    let k = || builder("gfx906");
    assert_eq!(limit(k()).unwrap(), Some(256));
    assert_eq!(
        limit(k().with_required_workgroup_size([8, 8, 2])).unwrap(),
        Some(128)
    );
    for too_large in [
        k().with_max_workgroup_size(512),
        k().with_max_workgroup_size(0),
        k().with_required_workgroup_size([u32::MAX; 3]),
    ] {
        assert!(matches!(limit(too_large), Err(BuildError::Budget(_))));
    }
}

#[test]
fn only_modes_can_be_set_in_the_descriptor() {
    let with = |field| {
        let mut k = builder("gfx942").with_descriptor_field(field, 3);
        emit!(k, s_endpgm;)?;
        k.finish()
            .map(|kernel| kernel.descriptor().get(field, target("gfx942")))
    };
    assert_eq!(with(DescriptorField::DenormMode32).unwrap(), Some(3));
    assert!(message(with(DescriptorField::VgprBlocks)).ends_with("cannot be set"));
    assert!(matches!(
        with(DescriptorField::IeeeMode),
        Err(BuildError::Descriptor(_))
    ));
}

#[test]
fn kernels_of_every_target_read_back_clean() -> Result<(), Box<dyn std::error::Error>> {
    for target in Target::all().filter(|it| it.processor().instructions_are_modelled()) {
        let signature = "ptr addrspace(1) inreg, ptr addrspace(3), i8";
        let layout = builder_with(target, signature, Needs::all())
            .layout()
            .clone();
        let mut kernels = Vec::new();
        for name in ["first", "second"] {
            let mut k = KernelBuilder::new(name, layout.clone())
                .with_lds_bytes(512)
                .with_scratch_bytes(16);
            emit!(k, v_mov_b32 reg!(v[40]), 1; s_mov_b32 reg!(s[60]), 2; s_endpgm;)?;
            kernels.push(k.finish()?);
        }
        let file = code_object(&kernels)?;
        let read = CodeObject::parse(&file)?.kernels()?;
        assert_eq!(
            read.iter().map(|it| it.name()).collect::<Vec<_>>(),
            ["first", "second"]
        );
        for (read, built) in read.iter().zip(&kernels) {
            assert_eq!((read.target(), read.lint()), (target, vec![]));
            assert_eq!(read.code()?.bytes(), built.code());
            assert_eq!(&read.entry_layout()?, layout.entry());
            assert_eq!(
                (read.args(), read.usage().lds_bytes()),
                (layout.args(), 512)
            );
        }
    }
    Ok(())
}

#[test]
fn kernels_that_cannot_share_a_file_are_refused() {
    let [a, b] = ["gfx942", "gfx90a"].map(|processor| {
        let mut k = builder(processor);
        emit!(k, s_endpgm;).and_then(|()| k.finish()).unwrap()
    });
    assert_eq!(
        message(code_object(&[a.clone(), a.clone()])),
        "the symbol `k` is defined twice"
    );
    assert_eq!(
        message(code_object(&[a, b])),
        "one kernel is for gfx942 in version 6, and another for gfx90a in version 6"
    );
    assert!(matches!(code_object(&[]), Err(BuildError::NoKernels)));
}
