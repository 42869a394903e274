//! Each rule of a descriptor, tripped alone.

use amdgpu_abi::{DescriptorField as Field, KernelDescriptor, Resources};

use crate::descriptors::built;
use crate::target;

fn violations(on: &str, descriptor: KernelDescriptor) -> Vec<String> {
    descriptor
        .violations(target(on))
        .map(|violation| format!("{}: {violation}", violation.rule()))
        .collect()
}

fn with(on: &str, fields: &[(Field, u32)]) -> Vec<String> {
    let set = |descriptor: KernelDescriptor, &(field, value)| {
        descriptor.with(field, value, target(on)).unwrap()
    };
    violations(on, fields.iter().fold(built(on, Resources::new()), set))
}

fn with_bit(on: &str, bit: usize) -> KernelDescriptor {
    let mut bytes = built(on, Resources::new()).to_bytes();
    bytes[bit / 8] |= 1 << (bit % 8);
    KernelDescriptor::from_bytes(bytes)
}

#[test]
fn a_wrong_field_breaks_one_rule() {
    #[rustfmt::skip]
    let cases = [
        ("gfx900", Field::TrapHandler, 1, "dispatch-field: trap_handler is 1, but it is set at dispatch and must be 0"),
        ("gfx900", Field::WorkitemIds, 3, "undefined-value: workitem_ids is 3, but only 0 to 2 are defined"),
        ("gfx1250", Field::NamedBarrierBlocks, 5, "undefined-value: named_barrier_blocks is 5, but only 0 to 4 are defined"),
        ("gfx1250", Field::Wave32, 0, "wave-size: the kernel asks for wave64, but gfx1250 runs only wave32"),
        ("gfx900", Field::UserSgprCount, 5, "user-sgpr-count: 5 user SGPRs are declared, but 6 are enabled"),
        ("gfx942", Field::PreloadDwords, 1, "user-sgpr-count: 2 user SGPRs are declared, but 3 are enabled"),
        ("gfx900", Field::UserSgprCount, 17, "user-sgpr-limit: 17 user SGPRs are declared, but gfx900 loads at most 16"),
        ("gfx1100", Field::UserSgprCount, 14, "user-sgpr-padding: user and system SGPRs number 15, but gfx1100 needs at least 16 in wave32; pad the user SGPR count"),
        ("gfx1100", Field::VgprBlocks, 32, "vgpr-limit: the kernel asks for 264 VGPRs, but a wave on gfx1100 can have 256"),
        ("gfx900", Field::SgprBlocks, 14, "sgpr-limit: the kernel asks for 120 SGPRs, but a wave on gfx900 can have 112"),
        ("gfx802", Field::SgprBlocks, 3, "fixed-sgpr-count: the kernel asks for 32 SGPRs, but every wave on gfx802 must have 96"),
        ("gfx90a", Field::AccumOffset, 2, "accum-offset: accum_offset is 12, past the 8 VGPRs that the kernel asks for"),
        ("gfx1030", Field::SharedVgprBlocks, 1, "shared-vgprs: the kernel asks for 8 shared VGPRs, which only wave64 has"),
        ("gfx900", Field::LdsBytes, 65540, "lds-limit: the kernel asks for 65540 bytes of LDS, but a workgroup on gfx900 can have 65536"),
        ("gfx900", Field::ScratchBytes, 131060, "scratch-limit: the kernel asks for 131060 bytes of scratch, but a work-item on gfx900 can have 131056"),
        ("gfx1200 wave64", Field::DynamicVgprs, 1, "dynamic-vgprs: the kernel asks for dynamic VGPRs in wave64, but gfx1200 has them only in wave32"),
        ("gfx942", Field::UsesDynamicStack, 1, "scratch-disabled: the kernel has 0 bytes of scratch and a dynamic stack, but its private segment is not enabled"),
        ("gfx942", Field::ScratchBytes, 4, "scratch-disabled: the kernel has 4 bytes of scratch, but its private segment is not enabled"),
    ];
    for (on, field, value, message) in cases {
        assert_eq!(with(on, &[(field, value)]), [message]);
    }
}

#[test]
fn fields_that_disagree_break_one_rule() {
    let preload = [
        (Field::UserSgprCount, 4),
        (Field::PreloadDwords, 2),
        (Field::PreloadOffsetDwords, 1),
    ];
    assert_eq!(
        with("gfx942", &preload),
        ["preload-range: the preload ends at byte 12, past the 8 bytes of kernel arguments"]
    );
    assert_eq!(
        with(
            "gfx942",
            &[&preload[..], &[(Field::KernargBytes, 0)]].concat()
        ),
        [""; 0]
    );

    let shared = |blocks| {
        with(
            "gfx1030 wave64",
            &[(Field::VgprBlocks, 61), (Field::SharedVgprBlocks, blocks)],
        )
    };
    assert_eq!((shared(1).len(), shared(2).len()), (0, 1));
}

#[test]
fn a_stray_bit_is_named_where_it_can_be() {
    #[rustfmt::skip]
    let cases = [
        ("gfx900", 96, "reserved-bits: bits 0x00000001 of the dword at byte 12 are reserved on gfx900 and must be 0"),
        ("gfx900", 352, "reserved-bits: bits 0x00000001 of the dword at byte 44 are reserved on gfx900 and must be 0"),
        ("gfx900", 458, "unsupported-field: wave32 is 1, but gfx900 has no such field; it must be 0"),
        ("gfx942", 448, "unsupported-field: private_segment_buffer is 1, but gfx942 has no such field; it must be 0"),
        ("gfx1200", 407, "unsupported-field: ieee_mode is 1, but gfx1200 has no such field; it must be 0"),
        ("gfx1030", 390, "reserved-sgpr-field: sgpr_blocks is 1, but the field is reserved on gfx1030"),
        ("gfx900", 130, "entry-alignment: the code is 4 bytes from the descriptor, so the two cannot be aligned to 256 and 64 bytes"),
    ];
    for (on, bit, message) in cases {
        assert_eq!(violations(on, with_bit(on, bit)), [message]);
        assert_eq!(
            with_bit(on, bit)
                .violations(target(on))
                .all(|it| it.is_harmless()),
            bit == 390
        );
    }
}

#[test]
fn every_violation_is_reported() {
    let found = with(
        "gfx900",
        &[
            (Field::Priority, 3),
            (Field::UserSgprCount, 0),
            (Field::LdsBytes, u32::MAX),
        ],
    );
    let rules: Vec<&str> = found
        .iter()
        .filter_map(|line| line.split(':').next())
        .collect();
    assert_eq!(rules, ["dispatch-field", "user-sgpr-count", "lds-limit"]);
}

#[test]
fn the_manual_names_every_rule() {
    let manual = include_str!("../../../docs/rules.md");
    for rule in <amdgpu_abi::Violation as strum::VariantNames>::VARIANTS {
        assert!(manual.contains(&format!("`{rule}`")), "{rule}");
    }
}
