//! Launching compiled kernels. The rules are HIP's, and the layouts those of the HSA and ISA manuals.

use amdgpu_abi::{
    ArgValue, DescriptorField, Dispatch, HiddenArg, KernelLayout, KernelOptions, Resources,
    RuntimeValues,
};
use amdgpu_object::write::ObjectWriter;
use amdgpu_object::{CodeObjectVersion, Kernel, Metadata, MetadataNote};
use amdgpu_regs::reg;
use amdgpu_tests::{message, target};

use crate::{fixture, kernel};

fn saxpy_values() -> [ArgValue<'static>; 4] {
    [
        0x1000_u64.into(),
        0x2000_u64.into(),
        2.5_f32.into(),
        1000_u32.into(),
    ]
}

fn grid(kernel: &Kernel<'_>, grid: [u32; 3], workgroup: [u32; 3]) -> Dispatch {
    Dispatch::new(kernel.target(), grid, workgroup).unwrap()
}

/// A linked object with one kernel `k` for gfx942, which has 6 bytes of LDS and these metadata keys.
fn object_with(keys: &str) -> Vec<u8> {
    let yaml = format!(
        "amdhsa.version: [1, 2]\namdhsa.kernels:\n  - {{.name: k, .symbol: k.kd, .wavefront_size: 64, \
         .group_segment_fixed_size: 6, .private_segment_fixed_size: 0, .sgpr_count: 8, .vgpr_count: 8, \
         .max_flat_workgroup_size: 256, {keys}}}"
    );
    let layout =
        KernelLayout::new(target("gfx942"), &"".parse().unwrap(), KernelOptions::new()).unwrap();
    let descriptor = layout
        .descriptor(&Resources::new().with_lds_bytes(6))
        .unwrap();
    let mut writer = ObjectWriter::new(target("gfx942").id(), CodeObjectVersion::V6).unwrap();
    writer.add_kernel("k", &[0, 0, 0x81, 0xbf], descriptor);
    writer.add_metadata(&MetadataNote::from_yaml(&yaml).unwrap());
    writer.finish().unwrap()
}

const NO_ARGS: &str = ".kernarg_segment_size: 0, .kernarg_segment_align: 4";

#[test]
fn a_grid_that_hip_refuses_is_refused() {
    let file = fixture("demo-gfx942.co");
    let (saxpy, transpose) = (kernel(&file, "saxpy"), kernel(&file, "transpose"));
    assert_eq!(
        message(saxpy.launch(&grid(&saxpy, [1000, 1, 1], [256, 1, 1]), &saxpy_values())),
        "the kernel is built for whole workgroups, and a grid of [1000, 1, 1] is no multiple of [256, 1, 1]; round it up"
    );
    let launch = |sizes, size| transpose.launch(&grid(&saxpy, sizes, size), &saxpy_values());
    assert!(launch([32, 32, 1], [16, 16, 1]).is_ok());
    assert!(message(launch([32, 30, 1], [16, 16, 1])).contains("no multiple"));
    assert_eq!(
        message(launch([16, 17, 1], [16, 17, 1])),
        "a workgroup of [16, 17, 1] is too large; the kernel is built for at most 256 work-items"
    );
}

#[test]
fn a_required_size_must_be_met_and_only_a_uniform_kernel_needs_whole_workgroups() {
    let file = object_with(&format!("{NO_ARGS}, .reqd_workgroup_size: [8, 4, 2]"));
    let k = kernel(&file, "k");
    assert!(k.launch(&grid(&k, [9, 5, 3], [8, 4, 2]), &[]).is_ok());
    assert_eq!(
        message(k.launch(&grid(&k, [64, 1, 1], [64, 1, 1]), &[])),
        "the kernel requires a workgroup of [8, 4, 2], not [64, 1, 1]"
    );
}

#[test]
fn a_stack_that_only_the_metadata_calls_dynamic_needs_a_size() {
    let file = object_with(&format!("{NO_ARGS}, .uses_dynamic_stack: true"));
    let k = kernel(&file, "k");
    let dispatch = grid(&k, [64, 1, 1], [64, 1, 1]);
    assert!(message(k.launch(&dispatch, &[])).contains("must state one"));
    assert!(
        k.launch(&dispatch.with_dynamic_stack_bytes(1024), &[])
            .is_ok()
    );
}

#[test]
fn a_kernel_must_be_linked_and_for_the_device() {
    let dispatch = Dispatch::new(target("gfx90a"), [64, 1, 1], [64, 1, 1]).unwrap();
    for (name, refusal) in [
        (
            "demo-gfx90a.o",
            "the kernel has no address until it is linked, so it cannot be launched",
        ),
        (
            "demo-gfx942.co",
            "the kernel is built for gfx942, and does not run on gfx90a",
        ),
    ] {
        let file = fixture(name);
        assert_eq!(
            message(kernel(&file, "saxpy").launch(&dispatch, &saxpy_values())),
            refusal
        );
    }
}

#[test]
fn lds_pointers_are_placed_at_their_pointees_alignment() {
    let pointer = |offset, align| {
        format!(
            "{{.offset: {offset}, .size: 4, .value_kind: dynamic_shared_pointer, .pointee_align: {align}}}"
        )
    };
    let with_aligns = |[first, second]: [u32; 2]| {
        let (first, second) = (pointer(0, first), pointer(4, second));
        object_with(&format!(
            ".kernarg_segment_size: 12, .kernarg_segment_align: 4, \
             .args: [{first}, {second}, {{.offset: 8, .size: 4, .value_kind: by_value}}]"
        ))
    };
    let (file, lds) = (with_aligns([4, 64]), ArgValue::lds_allocation);
    let k = kernel(&file, "k");
    let dispatch = grid(&k, [64, 1, 1], [64, 1, 1]);
    let values = [lds(10), lds(100), 7_u32.into()];

    // The kernel's 6 bytes, 10 from byte 8, and 100 from byte 64.
    let launch = k.launch(&dispatch, &values).unwrap();
    assert_eq!(
        launch.kernarg(),
        [8, 0, 0, 0, 64, 0, 0, 0, 7, 0, 0, 0, 0, 0, 0, 0]
    );
    assert_eq!(launch.memory().lds_bytes(), 164);
    let after_shared = k
        .launch(&dispatch.with_dynamic_lds_bytes(60), &values)
        .unwrap();
    assert_eq!(
        (after_shared.kernarg()[0], after_shared.kernarg()[4]),
        (68, 128)
    );

    assert!(
        message(k.launch(&dispatch, &[lds(u32::MAX), lds(u32::MAX), 7_u32.into()])).contains("LDS")
    );
    assert!(
        message(k.launch(&dispatch, &[lds(1); 3]))
            .starts_with("argument 2 (by_value) is given a size of LDS")
    );
    assert_eq!(
        message(kernel(&with_aligns([4, 0]), "k").launch(&dispatch, &values)),
        "the metadata's .pointee_align is 0, which is not a power of two"
    );
}

#[test]
fn the_buffer_is_aligned_to_at_least_16_bytes() {
    for (stated, needed) in [(4, 16), (64, 64)] {
        let file = object_with(&format!(
            ".kernarg_segment_size: 0, .kernarg_segment_align: {stated}"
        ));
        let k = kernel(&file, "k");
        let launch = k.launch(&grid(&k, [1; 3], [1; 3]), &[]).unwrap();
        assert_eq!(launch.kernarg_align_bytes(), needed);
        assert!(launch.packet(0, needed.into()).is_ok());
        let (half, refusal) = (
            u64::from(needed / 2),
            format!("must be aligned to {needed} bytes"),
        );
        assert!(message(launch.packet(0, half)).ends_with(&refusal));
        assert!(message(launch.waves(half, RuntimeValues::new())).ends_with(&refusal));
    }
}

#[test]
fn a_huge_kernarg_size_is_not_allocated() {
    let file = object_with(".kernarg_segment_size: 4294967295, .kernarg_segment_align: 4");
    let k = kernel(&file, "k");
    assert!(message(k.launch(&grid(&k, [1; 3], [1; 3]), &[])).contains("the limit is 16777216"));
}

#[test]
fn the_packet_is_hsas() {
    let file = fixture("demo-gfx942.co");
    let reverse = kernel(&file, "reverse");
    let dispatch = grid(&reverse, [0x100, 0x30, 2], [8, 4, 2]).with_dynamic_lds_bytes(0x120);
    let launch = reverse
        .launch(&dispatch, &[0_u64.into(), 0_u32.into()])
        .unwrap();
    let packet = launch
        .packet(0x7f_0000_0000, 0x11_2233_4450)
        .unwrap()
        .with_completion_signal(0xabcd);
    let expected = [
        &[0x02, 0x15, 3, 0][..],
        &[8, 0, 4, 0, 2, 0, 0, 0],
        &[0, 1, 0, 0, 0x30, 0, 0, 0, 2, 0, 0, 0],
        &reverse.scratch_bytes().unwrap().to_le_bytes(),
        &[0x20, 1, 0, 0],
        &(0x7f_0000_0000 + reverse.descriptor_address().unwrap()).to_le_bytes(),
        &[0x50, 0x44, 0x33, 0x22, 0x11, 0, 0, 0],
        &[0; 8],
        &[0xcd, 0xab, 0, 0, 0, 0, 0, 0],
    ];
    assert_eq!(packet.to_bytes()[..], expected.concat());
    assert!(message(launch.packet(8, 0)).contains("must be aligned to 64 bytes"));
    assert!(message(launch.packet(u64::MAX, 0)).contains("past the last address"));
}

#[test]
fn a_service_reaches_the_buffer_and_the_wave_finds_the_buffer() {
    let file = object_with(
        ".kernarg_segment_size: 16, .kernarg_segment_align: 8, \
         .args: [{.offset: 8, .size: 8, .value_kind: hidden_hostcall_buffer}]",
    );
    let k = kernel(&file, "k");
    let launch = k.launch(&grid(&k, [1; 3], [1; 3]), &[]).unwrap();
    assert_eq!(launch.missing_services().count(), 1);
    let launch = launch
        .with_service(HiddenArg::HostcallBuffer, 0x1234)
        .unwrap();
    assert_eq!(launch.kernarg()[8..], 0x1234_u64.to_le_bytes());
    assert_eq!(launch.missing_services().count(), 0);

    let file = fixture("demo-gfx942.co");
    let saxpy = kernel(&file, "saxpy");
    let launch = saxpy
        .launch(&grid(&saxpy, [64, 1, 1], [64, 1, 1]), &saxpy_values())
        .unwrap();
    let waves = launch.waves(0x7f_0000_1000, RuntimeValues::new()).unwrap();
    assert_eq!(
        waves.wave([0; 3], 0, 0).unwrap().scalar_pair(reg!(s[0:1])),
        Some(0x7f_0000_1000)
    );
}

#[test]
fn nothing_starts_without_an_aperture_base_that_the_kernel_takes() {
    let file = object_with(
        ".kernarg_segment_size: 16, .kernarg_segment_align: 8, \
         .args: [{.offset: 8, .size: 4, .value_kind: hidden_shared_base}]",
    );
    let k = kernel(&file, "k");
    let launch = k.launch(&grid(&k, [1; 3], [1; 3]), &[]).unwrap();
    assert!(message(launch.packet(0, 0)).contains("hidden_shared_base"));
    assert!(message(launch.waves(0, RuntimeValues::new())).contains("hidden_shared_base"));
    let launch = launch.with_service(HiddenArg::SharedBase, 1).unwrap();
    assert_eq!(launch.kernarg()[8..12], [1, 0, 0, 0]);
    assert!(launch.packet(0, 0).is_ok());
}

#[test]
fn execution_starts_256_bytes_on_with_preload_before_gfx1250() {
    for (processor, signature, skipped) in [
        ("gfx942", "i32", 0_u32),
        ("gfx942", "i32 inreg", 256),
        ("gfx1250", "i32 inreg", 0),
    ] {
        let on = target(processor);
        let layout =
            KernelLayout::new(on, &signature.parse().unwrap(), KernelOptions::new()).unwrap();
        let descriptor = layout.descriptor(&Resources::new()).unwrap();
        assert_eq!(
            descriptor.get(DescriptorField::PreloadDwords, on),
            Some(signature.contains("inreg").into())
        );
        let mut writer = ObjectWriter::new(on.id(), CodeObjectVersion::V6).unwrap();
        writer.add_kernel("k", &[0; 260], descriptor);
        writer.add_metadata(
            &MetadataNote::new(
                on.id(),
                CodeObjectVersion::V6,
                &[Metadata::new("k", &layout, &descriptor)],
            )
            .unwrap(),
        );
        let file = writer.finish().unwrap();
        let k = kernel(&file, "k");
        let launch = k
            .launch(&grid(&k, [1; 3], [1; 3]), &[1_u32.into()])
            .unwrap();
        assert_eq!(
            launch.start_address(),
            k.entry_address().unwrap() + u64::from(skipped)
        );
    }
}
