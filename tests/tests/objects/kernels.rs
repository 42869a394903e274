//! What is read of each kernel, against `llvm-readelf` and the fixtures' sources.

use amdgpu_object::{CodeObject, ErrorKind};
use amdgpu_tests::recorded;

use crate::build::with_descriptor;
use crate::{fixture, kernel};

#[test]
fn metadata_is_what_llvm_prints() {
    let rows = recorded("objects.tsv");
    for row in &rows {
        let file = fixture(&row[0]);
        let kernel = kernel(&file, &row[2]);
        let metadata = kernel.metadata().unwrap();
        let figures = [
            metadata.wave_lanes(),
            metadata.lds_bytes(),
            metadata.scratch_bytes(),
            metadata.sgpr_spills(),
            metadata.vgpr_spills(),
            metadata.kernarg_bytes(),
            metadata.kernarg_align_bytes(),
            metadata.max_workgroup_size(),
            metadata.sgprs(),
            metadata.vgprs(),
        ];
        let args = kernel.args().iter();
        let args =
            args.map(|it| format!("{}:{}:{}", it.kind(), it.offset_bytes(), it.size_bytes()));
        assert_eq!(kernel.target().id().to_string(), row[1]);
        assert_eq!(figures.map(|it| it.unwrap().to_string()), row[3..13]);
        assert_eq!(Vec::from_iter(args).join(" "), row[13]);

        let listed = CodeObject::parse(&file).unwrap().kernels().unwrap().len();
        assert_eq!(listed, rows.iter().filter(|it| it[0] == row[0]).count());
    }
}

#[test]
fn versions_are_those_that_were_asked_of_the_compiler() {
    for (name, version) in [
        ("demo-gfx90a.o", 4),
        ("demo-gfx1100.co", 5),
        ("demo-gfx942.co", 6),
    ] {
        assert_eq!(kernel(&fixture(name), "saxpy").version().number(), version);
    }
}

#[test]
fn only_a_linked_kernel_has_addresses() {
    let file = fixture("gemm-gfx942.co");
    let linked = kernel(&file, "gemm");
    // The first segment is loaded at its own offset.
    let descriptor = &file[linked.descriptor_address().unwrap() as usize..][..64];
    assert_eq!(linked.descriptor().unwrap().to_bytes(), descriptor);
    // The second is a page further on. The kernel's second instruction is `s_endpgm`.
    let code = &file[linked.entry_address().unwrap() as usize - 0x1000..];
    assert_eq!(code[8..12], 0xbf81_0000_u32.to_le_bytes());

    let file = fixture("demo-gfx90a.o");
    let relocatable = kernel(&file, "reverse");
    assert_eq!(relocatable.descriptor().unwrap().scratch_bytes(), 272);
    assert_eq!(relocatable.descriptor_address(), None);
    assert_eq!(relocatable.entry_address(), None);
}

#[test]
fn an_assembly_kernels_registers_come_from_its_descriptor() {
    let file = fixture("gemm-gfx942.co");
    let gemm = kernel(&file, "gemm");
    let metadata = gemm.metadata().unwrap();
    assert_eq!((metadata.vgprs(), metadata.agprs()), (Some(100), None));
    assert_eq!((gemm.usage().vgprs(), gemm.usage().agprs()), (104, 128));
    assert_eq!(gemm.occupancy().unwrap().waves_per_simd(), 512 / 232);
    assert_eq!(gemm.kernarg_bytes(), Some(12));
    assert_eq!(
        gemm.entry_layout().unwrap().preload().unwrap().size_bytes(),
        12
    );
    assert_eq!(metadata.arg_name(1), Some("rows"));
    assert_eq!(
        [0, 1, 2].map(|index| metadata.arg_type_name(index)),
        [Some("float*"), None, None]
    );
}

#[test]
fn lds_limits_occupancy() {
    // 24,576 bytes fit twice in a CU's 64 KiB, and five times in a WGP's 128. Each has 4 SIMDs.
    for (name, waves) in [
        ("demo-gfx942.co", 2 * 4 / 4),
        ("demo-gfx1100.co", 5 * 8 / 4),
    ] {
        let file = fixture(name);
        let histogram = kernel(&file, "_Z9histogramILi6144EEvPjPKj");
        assert_eq!(histogram.occupancy().unwrap().waves_per_simd(), waves);
    }
}

#[test]
fn half_a_kernel_gives_what_it_has() {
    let file = fixture("lint-gfx90a.o");
    let described = kernel(&file, "missing_descriptor");
    assert_eq!((described.usage().vgprs(), described.args().len()), (16, 1));
    assert_eq!(
        described.entry_layout().unwrap_err().kind(),
        &ErrorKind::MissingDescriptor
    );

    let bare = kernel(&file, "missing_metadata");
    assert_eq!((bare.kernarg_bytes(), bare.args().len()), (Some(8), 0));
    assert_eq!(bare.entry_layout().unwrap().user_sgpr_count(), 2);

    let error = CodeObject::parse(&file)
        .unwrap()
        .kernel("absent")
        .unwrap_err();
    assert_eq!(error.to_string(), "no kernel is named `absent`");
}

/// LLVM pads a kernel that may run only one wave to 257 VGPRs, and leaves `accum_offset` low.
#[test]
fn spare_registers_count_however_the_file_is_divided() {
    use amdgpu_abi::DescriptorField::{AccumOffset, VgprBlocks};
    for (name, symbol) in [("gemm-gfx942.co", "gemm"), ("demo-gfx942.co", "saxpy")] {
        let file = fixture(name);
        let original = kernel(&file, symbol);
        let (descriptor, target) = (original.descriptor().unwrap(), original.target());
        for (vgprs, accum_offset) in [(264, 4), (264, 8), (264, 256), (512, 4), (512, 256)] {
            let padded = descriptor.with(VgprBlocks, vgprs / 8 - 1, target).unwrap();
            let padded = padded
                .with(AccumOffset, accum_offset / 4 - 1, target)
                .unwrap();
            let file = with_descriptor(&file, descriptor, &padded);
            let usage = kernel(&file, symbol).usage().with_workgroup_size(64);
            let occupancy = amdgpu_regs::budget::Budget::new(target).occupancy(usage);
            assert_eq!(
                occupancy.map(|it| it.waves_per_simd()),
                Ok(1),
                "{name} {vgprs} {accum_offset}"
            );
        }
    }
}
