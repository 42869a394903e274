//! Building, reading and printing descriptors.

use amdgpu_abi::{
    DescriptorField as Field, ExtraSgprs, Input, KernelDescriptor, KernelProperties, RegSet,
    Resources, UserSgprs, WaveSize,
};

use crate::{layout, needing, target};

pub fn built(on: &str, resources: Resources) -> KernelDescriptor {
    layout(on, "ptr", needing("none"))
        .descriptor(&resources)
        .unwrap()
}

fn field(on: &str, resources: Resources, field: Field) -> u32 {
    built(on, resources).get(field, target(on)).unwrap()
}

#[test]
fn registers_are_counted_in_encoding_granules() {
    for (on, blocks) in [
        ("gfx908", 10),
        ("gfx1030 wave64", 10),
        ("gfx90a", 5),
        ("gfx1100", 5),
        ("gfx1250", 2),
    ] {
        assert_eq!(
            field(on, Resources::new().with_vgprs(41), Field::VgprBlocks),
            blocks,
            "{on}"
        );
    }
    let sgprs = Resources::new()
        .with_numbered_sgprs(32)
        .with_extra_sgprs(ExtraSgprs::empty());
    assert_eq!(field("gfx900:xnack-", sgprs, Field::SgprBlocks), 3);
    assert_eq!(field("gfx900", sgprs, Field::SgprBlocks), 4);
    assert_eq!(built("gfx802", sgprs).sgprs(target("gfx802")), Some(96));
    assert_eq!(built("gfx1030", sgprs).sgprs(target("gfx1030")), None);
}

#[test]
fn a_set_counts_up_to_its_highest_register_in_each_bank() {
    let names = ["v2", "v9.h", "s[4:7]", "vcc", "ttmp9"];
    let used = names
        .iter()
        .fold(RegSet::new(), |set, name| set.with(name.parse().unwrap()));
    let counted = Resources::new().with_vgprs(10).with_numbered_sgprs(8);
    assert_eq!(
        Resources::new().with_agprs(3).with_registers(&used),
        counted
    );
}

#[test]
fn agprs_have_their_own_file_or_follow_the_vgprs() {
    let resources = Resources::new().with_vgprs(10).with_agprs(100);
    let read = |on| {
        (
            built(on, resources).vgprs(target(on)),
            built(on, resources).accum_offset(target(on)),
        )
    };
    assert_eq!(
        [read("gfx908"), read("gfx90a")],
        [(100, None), (112, Some(12))]
    );
}

#[test]
fn the_descriptor_chooses_the_wave_size_and_mode() {
    let descriptor = built("gfx1100 wave64 cu", Resources::new().with_vgprs(41));
    assert_eq!(
        descriptor.target(target("gfx1100").id()),
        target("gfx1100 wave64 cu")
    );
    assert_eq!(descriptor.vgprs(target("gfx1100")), 44);
    assert_eq!(
        descriptor.properties(),
        KernelProperties::KERNARG_SEGMENT_PTR
    );
    assert_eq!(
        KernelDescriptor::default()
            .target(target("gfx1250").id())
            .wave_size(),
        WaveSize::Wave32
    );
}

#[test]
fn the_entry_offset_is_signed_and_little_endian() {
    let descriptor = KernelDescriptor::default().with_entry_offset_bytes(-256);
    assert_eq!(
        descriptor.to_bytes()[16..24],
        [0, 255, 255, 255, 255, 255, 255, 255]
    );
    assert_eq!(descriptor.entry_offset_bytes(), -256);
    assert_eq!(
        KernelDescriptor::try_from(&[0; 63][..])
            .unwrap_err()
            .to_string(),
        "a kernel descriptor has 64 bytes, not 63"
    );
}

#[test]
fn what_does_not_fit_is_named() {
    let refusal = |on, resources| {
        layout(on, "", needing("none"))
            .descriptor(&resources)
            .unwrap_err()
            .to_string()
    };
    let none = Resources::new();
    assert_eq!(
        refusal("gfx900", none.with_vgprs(257)),
        "257 VGPRs do not fit gfx900; the limit is 256"
    );
    assert_eq!(
        refusal("gfx900", none.with_agprs(1)),
        "1 AGPRs do not fit gfx900; the limit is 0"
    );
    assert_eq!(
        refusal("gfx900", none.with_numbered_sgprs(103)),
        "103 numbered SGPRs do not fit gfx900 beside 6 extra ones; the limit is 102"
    );
    assert!(
        refusal("gfx900", none.with_lds_bytes(65537))
            .ends_with("a workgroup on gfx900 can have 65536")
    );

    let set = |field, value| {
        KernelDescriptor::default()
            .with(field, value, target("gfx900"))
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        set(Field::Wave32, 1),
        "a descriptor for gfx900 has no wave32 field"
    );
    assert_eq!(
        set(Field::UserSgprCount, 32),
        "32 does not fit user_sgpr_count, which holds at most 31 on gfx900"
    );
}

#[test]
fn a_layout_must_suit_its_descriptor() {
    let mut user = UserSgprs::new(target("gfx900"));
    let with_stack = KernelDescriptor::build(
        &user.clone().finish([]).unwrap(),
        0,
        &Resources::new().with_scratch_bytes(4),
    );
    assert!(
        with_stack
            .unwrap_err()
            .to_string()
            .contains("needs the privateSegmentWaveByteOffset input")
    );
    user.add(Input::ImplicitBufferPtr).unwrap();
    let for_mesa = KernelDescriptor::build(&user.finish([]).unwrap(), 0, &Resources::new());
    assert!(
        for_mesa
            .unwrap_err()
            .to_string()
            .contains("implicitBufferPtr")
    );
}

#[test]
fn the_block_has_only_its_processors_directives() {
    let text = |on| {
        built(on, Resources::new().with_vgprs(10))
            .directives("saxpy", target(on))
            .unwrap()
            .to_string()
    };
    let (cdna, rdna) = (text("gfx90a"), text("gfx1200"));
    assert!(cdna.starts_with(".amdhsa_kernel saxpy\n") && cdna.ends_with("\n.end_amdhsa_kernel\n"));
    for line in [
        ".amdhsa_accum_offset 12\n",
        ".amdhsa_ieee_mode 1\n",
        ".amdhsa_system_sgpr_private_segment_wavefront_offset 1\n",
    ] {
        assert!(cdna.contains(line) && !rdna.contains(line), "{line}");
    }
    for line in [
        ".amdhsa_wavefront_size32 1\n",
        ".amdhsa_enable_private_segment 0\n",
    ] {
        assert!(rdna.contains(line) && !cdna.contains(line), "{line}");
    }
}

/// With a preload the assembler counts the user SGPRs as used, on top of what it reserves.
#[test]
fn the_block_gives_up_extra_sgprs_that_a_preload_leaves_no_room_for() {
    let (on, resources) = (
        target("gfx90a:xnack-"),
        Resources::new().with_extra_sgprs(ExtraSgprs::empty()),
    );
    let descriptor = layout("gfx90a:xnack-", "<8 x i32> inreg", needing("none"))
        .descriptor(&resources)
        .unwrap();
    let text = descriptor.directives("k", on).unwrap().to_string();
    assert!(
        text.contains("next_free_sgpr 16\n")
            && text.contains("reserve_vcc 0\n")
            && text.contains("reserve_flat_scratch 0\n")
    );
    assert!(
        descriptor
            .with(Field::SgprBlocks, 0, on)
            .unwrap()
            .directives("k", on)
            .is_err()
    );
}

#[test]
fn a_block_that_would_not_assemble_to_the_descriptor_is_refused() {
    let (on, plain) = (target("gfx1250"), built("gfx1250", Resources::new()));
    let print = |descriptor: KernelDescriptor, name| {
        descriptor
            .directives(name, on)
            .map(|block| block.to_string())
            .map_err(|error| error.to_string())
    };
    assert!(
        print(plain, "a b")
            .unwrap()
            .starts_with(".amdhsa_kernel \"a b\"\n")
    );
    assert_eq!(
        print(plain, "a\nb").unwrap_err(),
        r"`a\nb` cannot be a label in assembly"
    );
    let with = |field| print(plain.with(field, 1, on).unwrap(), "k").unwrap_err();
    assert_eq!(
        with(Field::TcpSplit),
        "tcp_split is 1, which no directive can make the assembler write"
    );
    assert_eq!(
        with(Field::Priority),
        "priority is 1, but it is set at dispatch and must be 0"
    );
}

#[test]
fn every_allocatable_register_can_be_used_at_once() {
    for target in amdgpu_abi::Target::all() {
        let entry = UserSgprs::new(target).finish([]).unwrap();
        let resources = Resources::new().with_registers(&RegSet::allocatable(target));
        let built = KernelDescriptor::build(&entry, 0, &resources);
        assert!(built.is_ok(), "{target}: {built:?}");
    }
}

#[test]
fn vcc_among_the_used_registers_is_counted() {
    let target = "gfx900:xnack-".parse().unwrap();
    let entry = UserSgprs::new(target).finish([]).unwrap();
    for (used, sgprs) in [("s[0:7]", 8), ("s[0:7], vcc_lo", 16)] {
        let resources = Resources::new()
            .with_extra_sgprs(ExtraSgprs::empty())
            .with_registers(&used.parse().unwrap());
        let descriptor = KernelDescriptor::build(&entry, 0, &resources).unwrap();
        assert_eq!(descriptor.sgprs(target), Some(sgprs));
    }
}

#[test]
fn the_resource_registers_are_at_their_offsets() {
    let descriptor = KernelDescriptor::from_bytes(std::array::from_fn(|offset| offset as u8));
    let first_bytes =
        [descriptor.rsrc3(), descriptor.rsrc1(), descriptor.rsrc2()].map(|it| it as u8);
    assert_eq!(first_bytes, [44, 48, 52]);
}
