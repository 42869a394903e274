//! Filling kernarg buffers. The offsets are those of `AMDGPUUsage`.

use amdgpu_abi::{
    ArgKind, ArgValue, CodeObjectVersion, Dispatch, HiddenArg, KernargWriter, KernelArg,
    KernelLayout, KernelOptions,
};

use crate::{message, target};

fn layout(version: CodeObjectVersion) -> KernelLayout {
    let signature = "ptr addrspace(1), i8, float, [3 x i8]".parse().unwrap();
    let options = KernelOptions::new()
        .with_version(version)
        .with_dynamic_lds(true);
    KernelLayout::new(target("gfx900"), &signature, options).unwrap()
}

fn values() -> [ArgValue<'static>; 4] {
    [
        0x1122_3344_5566_7788_u64.into(),
        (-1_i8).into(),
        1.0_f32.into(),
        (&[1, 2, 3]).into(),
    ]
}

fn dispatch() -> Dispatch {
    let dispatch = Dispatch::new(target("gfx900"), [1000, 7, 1], [64, 2, 1]).unwrap();
    dispatch
        .with_global_offset([5, 6, 0])
        .with_dynamic_lds_bytes(300)
}

/// A segment of `size` bytes with `values()` and then these hidden values, and 4 untouched bytes after it.
fn expected(size: usize, hidden: &[(usize, usize, u64)]) -> Vec<u8> {
    let mut bytes = vec![
        0x88, 0x77, 0x66, 0x55, 0x44, 0x33, 0x22, 0x11, 0xff, 0, 0, 0, 0, 0, 0x80, 0x3f, 1, 2, 3,
    ];
    bytes.resize(size, 0);
    for &(offset, size, value) in hidden {
        bytes[24 + offset..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
    }
    [bytes, vec![0xaa; 4]].concat()
}

fn filled(layout: &KernelLayout) -> Vec<u8> {
    let writer = KernargWriter::from(layout)
        .with_service(HiddenArg::HostcallBuffer, 0xbeef << 32)
        .unwrap();
    let mut buffer = vec![0xaa; layout.kernarg_bytes() as usize + 4];
    writer.fill(&mut buffer, &values(), &dispatch()).unwrap();
    buffer
}

#[test]
fn version_5_gets_the_shape_of_the_grid() {
    let counts = [(0, 4, 15), (4, 4, 3), (8, 4, 1)];
    let sizes_and_remainders = [(12, 2, 64), (14, 2, 2), (16, 2, 1), (18, 2, 40), (20, 2, 1)];
    let others = [
        (40, 8, 5),
        (48, 8, 6),
        (64, 2, 2),
        (80, 8, 0xbeef << 32),
        (120, 4, 300),
    ];
    let hidden = [&counts[..], &sizes_and_remainders, &others].concat();
    assert_eq!(
        filled(&layout(CodeObjectVersion::V5)),
        expected(280, &hidden)
    );
}

#[test]
fn version_4_gets_only_the_offsets() {
    assert_eq!(
        filled(&layout(CodeObjectVersion::V4)),
        expected(80, &[(0, 8, 5), (8, 8, 6), (24, 8, 0xbeef << 32)])
    );
}

#[test]
fn services_are_listed_until_they_are_given() {
    let mut args = layout(CodeObjectVersion::V4).args().to_vec();
    args.extend(
        [("hidden_none", 80), ("hidden_novelty", 88)]
            .map(|(name, offset)| KernelArg::new(ArgKind::from_name(name), offset, 8)),
    );
    let writer = KernargWriter::new(&args, 96)
        .unwrap()
        .with_service(HiddenArg::DefaultQueue, 0)
        .unwrap();
    assert_eq!(
        Vec::from_iter(writer.missing_services().map(|arg| arg.kind().to_string())),
        [
            "hidden_hostcall_buffer",
            "hidden_completion_action",
            "hidden_multigrid_sync_arg",
            "hidden_novelty"
        ]
    );
    assert!(message(writer.with_service(HiddenArg::GridDims, 1)).contains("not a runtime service"));
    assert!(
        message(writer.with_service(HiddenArg::SharedBase, 1 << 32))
            .contains("4 bytes of hidden_shared_base")
    );
}

#[test]
fn gfx8_needs_its_aperture_bases() {
    let gfx803 = target("gfx803");
    let layout = KernelLayout::new(gfx803, &"".parse().unwrap(), KernelOptions::new()).unwrap();
    let dispatch = Dispatch::new(gfx803, [1; 3], [1; 3]).unwrap();
    let (mut writer, mut buffer) = (KernargWriter::from(&layout), [0; 256]);
    for (arg, base) in [(HiddenArg::PrivateBase, 3), (HiddenArg::SharedBase, 4)] {
        assert!(message(writer.fill(&mut buffer, &[], &dispatch)).contains(&arg.to_string()));
        writer = writer.with_service(arg, base).unwrap();
    }
    writer.fill(&mut buffer, &[], &dispatch).unwrap();
    assert_eq!(buffer[192..200], [3, 0, 0, 0, 4, 0, 0, 0]);
}

#[test]
fn a_refused_fill_writes_nothing() {
    let layout = layout(CodeObjectVersion::V5);
    let refusal = |size, values: &[ArgValue<'_>]| {
        let mut buffer = vec![0xaa; size];
        let refusal = message(KernargWriter::from(&layout).fill(&mut buffer, values, &dispatch()));
        assert_eq!(buffer, vec![0xaa; size]);
        refusal
    };
    let [address, byte, float, bytes] = values();
    assert_eq!(
        refusal(280, &[address, byte, float]),
        "the kernel takes 4 arguments, not 3"
    );
    assert_eq!(
        refusal(280, &[address, byte, 1.0_f64.into(), bytes]),
        "argument 2 (by_value) takes 4 bytes, not 8"
    );
    assert_eq!(
        refusal(280, &[1.0_f64.into(), byte, float, bytes]),
        "argument 0 (global_buffer) takes an address, not a float"
    );
    assert_eq!(
        refusal(279, &values()),
        "the kernarg buffer has 279 bytes, and the kernel needs 280"
    );
}

#[test]
fn a_wrong_argument_list_is_refused() {
    let value = |offset, size| KernelArg::new(ArgKind::ByValue, offset, size);
    let refusal = |args: &[KernelArg]| message(KernargWriter::new(args, 32));
    assert!(refusal(&[value(u32::MAX, u32::MAX)]).contains("past the kernarg size of 32"));
    assert_eq!(
        refusal(&[value(0, 8), value(16, 4), value(4, 4)]),
        "argument 2 (by_value) overlaps argument 0"
    );
    assert!(
        refusal(&[KernelArg::new(ArgKind::Hidden(HiddenArg::GridDims), 0, 16)])
            .contains("takes 2 bytes, not 16")
    );
    assert!(KernargWriter::new(&[value(8, 8), value(0, 8), value(4, 0)], 16).is_ok());
}
