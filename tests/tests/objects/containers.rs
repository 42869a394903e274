//! Every form in which code objects ship.

use amdgpu_object::{CodeObject, ErrorKind, bundles};

use crate::build::*;
use crate::{DEMO, assert_contents, contents, fixture};

fn demos() -> [String; 2] {
    ["gfx942", "gfx1100"].map(|target| format!("{target}: {DEMO}"))
}

#[test]
fn standalone_bundles_hold_the_objects_that_were_bundled() {
    let bundled = ["demo-gfx942.co", "demo-gfx1100.co"].map(fixture);
    for name in ["demo.hipfb", "demo-compressed.hipfb"] {
        let file = fixture(name);
        let bundle = bundles(&file).next().unwrap().unwrap();
        assert!(
            bundle
                .code_objects()
                .map(|it| it.unwrap().bytes())
                .eq(&bundled)
        );
        assert_eq!(bundle.stored_bytes(), file.len() as u64);
        assert_eq!(bundle.unpacked_bytes(), fixture("demo.hipfb").len() as u64);
        assert_eq!(contents(&file), demos());
    }
}

#[test]
fn every_compressed_version_and_method_is_read() {
    for (version, method) in compressed_forms() {
        let file = compressed(version, method, &fixture("demo.hipfb"));
        assert_eq!(contents(&file), demos(), "v{version}, method {method}");
    }
}

#[test]
fn a_zstd_stream_need_not_state_its_size_and_may_have_a_large_window() {
    let plain = fixture("demo.hipfb");
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(27).unwrap();
    std::io::copy(&mut &plain[..], &mut encoder).unwrap();
    let file = wrap(3, ZSTD, plain.len() as u64, &encoder.finish().unwrap());
    assert_eq!(contents(&file), demos());
}

#[test]
fn a_linked_library_holds_a_plain_and_a_compressed_bundle() {
    assert_contents(&fixture("libdemo.so"), &[DEMO, DEMO, "gfx942: gemm"]);
}

#[test]
fn bundles_of_all_forms_follow_one_another_with_or_without_padding() {
    let plain = bundle("gemm-gfx942.co");
    let packed = compressed_forms().map(|(version, method)| compressed(version, method, &plain));
    let all: Vec<_> = packed
        .flat_map(|it| [it.clone(), it, plain.clone()])
        .collect();
    for file in [library(&all, 1), library(&all, 4096), all.concat()] {
        assert_eq!(contents(&file), ["gfx942: gemm"; 18]);
    }
}

#[test]
fn a_magic_inside_an_object_starts_no_bundle() {
    let object = [fixture("gemm-gfx942.co"), fixture("demo-compressed.hipfb")].concat();
    let file = library(&[bundle_of(&[(DEVICE_ID, &object)])], 4096);
    assert_eq!(contents(&file), ["gfx942: gemm"]);
}

#[test]
fn a_library_without_a_section_table_is_searched() {
    let file = patched(fixture("libdemo.so"), 0x28, &[0; 8]);
    assert_contents(&patched(file, 0x3c, &[0; 4]), &[DEMO, DEMO, "gfx942: gemm"]);
}

#[test]
fn stripping_changes_no_kernel() {
    let files = ["demo-gfx942.co", "no-symbols.co", "no-sections.co"].map(fixture);
    let kernels = |file| CodeObject::parse(file).unwrap().kernels().unwrap();
    assert_eq!(kernels(&files[1]), kernels(&files[0]));
    assert_eq!(kernels(&files[2]), kernels(&files[0]));
}

#[test]
fn the_elf_header_outranks_an_entrys_id() {
    let file = bundle("demo-gfx1200.co");
    let bundle = bundles(&file).next().unwrap().unwrap();
    let object = bundle.code_objects().next().unwrap().unwrap();
    assert_eq!(object.target_id().to_string(), "gfx1200");
    assert_eq!(object.version().number(), 6);
}

#[test]
fn entries_that_are_not_code_objects_are_left_out() {
    let file = bundle_of(&[
        ("host-x86_64-unknown-linux-gnu-", &fixture("libdemo.so")),
        ("hip-amdgcn-amd-amdhsa--gfx90a", b"BC\xc0\xde bitcode"),
        ("hip-spirv64-amd-amdhsa--amdgcnspirv", b"\x03\x02\x23\x07"),
        (DEVICE_ID, &fixture("gemm-gfx942.co")),
    ]);
    assert_eq!(contents(&file), ["gfx942: gemm"]);
}

#[test]
fn a_file_of_another_kind_is_named() {
    let mut host = fixture("libdemo.so");
    let name = host
        .windows(11)
        .rposition(|it| it == b".hip_fatbin")
        .unwrap();
    host[name + 1..][..3].copy_from_slice(b"xyz");
    let files: [(&[u8], &str); 6] = [
        (b"", "the file is empty"),
        (b"text\n", "neither an ELF file nor an offload bundle"),
        (b"!<arch>\n", "a static archive with none in its members"),
        (b"BC\xc0\xde", "LLVM bitcode, which is not compiled yet"),
        (b"\x7fELF\x01\x01", "a 32-bit or big-endian ELF file"),
        (&host, "a host ELF file with no .hip_fatbin section"),
    ];
    for (file, found) in files {
        assert_eq!(contents(file), [format!("no AMDGPU code: {found}")]);
        let error = bundles(file).next().unwrap().unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::Foreign { .. }));
        assert!(CodeObject::parse(file).is_err());
    }
}

#[test]
fn what_is_not_supported_is_named_and_hides_nothing() {
    for (offset, byte, message) in [
        (0x30, 0xfe, "unknown processor: ELF machine number 0xfe"),
        (8, 1, "code object version 3 is not supported"),
        (8, 0, "code object version 2 is not supported"),
        (8, 5, "code object version 7 is not supported"),
        (7, 3, "OS ABI 3 is not supported"),
        (4, 1, "ELF class 1 is not supported"),
    ] {
        let sound = fixture("gemm-gfx942.co");
        let odd = patched(sound.clone(), offset, &[byte]);
        assert!(
            contents(&odd)[0].starts_with(message),
            "{:?}",
            contents(&odd)
        );
        let found = contents(&bundle_of(&[(DEVICE_ID, &odd), (DEVICE_ID, &sound)]));
        let placed = format!("bundle at byte 0: entry {DEVICE_ID}: {message}");
        assert!(found[0].starts_with(&placed), "{found:?}");
        assert_eq!(found[1..], ["gfx942: gemm"]);
    }
    for (version, method, message) in [
        (
            4,
            ZSTD,
            "version 4 is not supported; versions 1, 2 and 3 are",
        ),
        (3, 2, "method 2 is not supported; 0 (zlib) and 1 (zstd) are"),
    ] {
        let file = [wrap(version, method, 1, b"?"), bundle("gemm-gfx942.co")].concat();
        assert_contents(&file, &[message, "gemm"]);
    }
}

#[test]
fn no_wrong_byte_in_what_marks_a_container_hides_its_kernels_in_silence() {
    let in_name = |file: &str, name: &[u8]| {
        let start = fixture(file)
            .windows(name.len())
            .rposition(|it| it == name)
            .unwrap();
        start..start + name.len()
    };
    let zlib = compressed(2, ZLIB, &bundle("gemm-gfx942.co"));
    for (file, marks) in [
        (fixture("gemm-gfx942.co"), 0..4),
        (fixture("gemm-gfx942.co"), 18..20),
        (fixture("shaders-amdpal.o"), 0..4),
        (fixture("libdemo.so"), 0..4),
        (fixture("libdemo.so"), in_name("libdemo.so", b".hip_fatbin")),
        (
            fixture("libopenmp.so"),
            in_name("libopenmp.so", b".llvm.offloading"),
        ),
        (
            fixture("rocm/lib/libdemo.so"),
            in_name("rocm/lib/libdemo.so", b".rocm_kpack_ref"),
        ),
        (fixture("demo.hipfb"), 0..24),
        (fixture("demo-compressed.hipfb"), 0..4),
        (zlib, 0..4),
        (fixture("two.offload"), 0..4),
        (fixture("libdemo.a"), 0..8),
        (fixture("rocm/.kpack/demo_gfx1100.kpack"), 0..4),
    ] {
        for at in marks {
            let found = contents(&patched(file.clone(), at, b"?"));
            assert!(
                found[0].starts_with("damaged"),
                "byte {at} of {}: {found:?}",
                file.len()
            );
        }
    }
}
