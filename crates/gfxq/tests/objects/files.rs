//! Paths, folders, and files that cannot be read.

use serde_json::json;

use crate::common::{fixture, gfxq};
use crate::{column, fixture_bytes, folder, path_in};

#[test]
fn a_folder_is_walked_in_order_and_other_files_are_passed_over() {
    let gemm = fixture_bytes("gemm-gfx942.co");
    let files = [
        ("z", &gemm[..]),
        ("a/b", &gemm),
        ("empty", b""),
        ("m.co", b"text"),
        ("c", &gemm),
    ];
    let folder = folder(&files);
    #[cfg(unix)]
    std::os::unix::fs::symlink(folder.path(), folder.path().join("loop")).unwrap();
    let run = gfxq(&["inspect", "--json", &path_in(&folder, "")]);
    assert_eq!((run.status, &run.stderr[..]), (0, ""));
    assert_eq!(
        column(&run.json(), "file"),
        json!(["a/b", "c", "z"].map(|it| path_in(&folder, it)))
    );
}

#[test]
fn order_is_that_of_the_files_however_the_work_is_shared() {
    let (large, small) = (fixture_bytes("libdemo.so"), fixture_bytes("gemm-gfx942.co"));
    let names = Vec::from_iter((0..600).map(|index| format!("{index:03}")));
    let contents = [&large[..], &small, &small].into_iter().cycle();
    let folder = folder(&Vec::from_iter(
        names.iter().map(String::as_str).zip(contents),
    ));
    let run = || gfxq(&["inspect", "--json", &path_in(&folder, "")]);
    let (first, second) = (run(), run());
    assert_eq!(first.json().len(), 200 * (9 + 1 + 1));
    assert!(
        first
            .json()
            .is_sorted_by_key(|kernel| kernel["file"].to_string())
    );
    assert!(first.stdout == second.stdout);
    assert_eq!(first.stderr, "", "a pipe gets no progress bar");
}

#[test]
fn a_named_file_that_cannot_be_read_is_reported_and_the_next_is_read() {
    let gemm = fixture_bytes("gemm-gfx942.co");
    let changed =
        |offset: usize, byte: u8| [&gemm[..offset], &[byte], &gemm[offset + 1..]].concat();
    let folder = folder(&[
        ("empty", b""),
        ("text", b"text"),
        ("cut", &gemm[..1000]),
        ("old", &changed(8, 1)),
        ("new", &changed(0x30, 0xfe)),
    ]);
    for (name, cause) in [
        ("absent", "os error 2"),
        ("empty", "the file is empty"),
        ("text", "neither an ELF file nor an offload bundle"),
        ("cut", "truncated"),
        ("old", "code object version 3 is not supported"),
        ("new", "unknown processor"),
    ] {
        for command in ["inspect", "lint"] {
            let path = path_in(&folder, name);
            let run = gfxq(&[command, &path, &fixture("demo.hipfb")]);
            assert_eq!(run.status, 2);
            assert!(
                run.stderr.starts_with(&format!("error: {path}: ")),
                "{}",
                run.stderr
            );
            assert!(run.stderr.contains(cause), "{}", run.stderr);
            assert!(run.stdout.contains("8 kernels"));
        }
    }
    // In a folder, damaged AMDGPU code is still a fault.
    let run = gfxq(&["inspect", &path_in(&folder, "")]);
    assert_eq!((run.status, run.stderr.lines().count()), (2, 3));
}

#[test]
fn one_damaged_object_in_a_library_hides_no_other() {
    let mut library = fixture_bytes("libdemo.so");
    let object = library
        .windows(4)
        .skip(1)
        .position(|it| it == b"\x7fELF")
        .unwrap()
        + 1;
    library[object + 0x28..][..8].fill(0xff);
    let folder = folder(&[("library", &library)]);
    let run = gfxq(&["inspect", "--json", &path_in(&folder, "library")]);
    assert_eq!((run.status, run.json().len()), (2, 5));
    let place = "bundle at byte 4096: entry hipv4-amdgcn-amd-amdhsa--gfx942: truncated";
    assert!(run.stderr.contains(place), "{}", run.stderr);
}

#[test]
fn no_path_is_bad_usage_and_no_kernel_is_said() {
    assert_eq!(gfxq(&["inspect"]).status, 2);
    let run = gfxq(&["inspect", &path_in(&folder(&[]), "")]);
    assert_eq!(
        (run.status, &run.stderr[..]),
        (0, "note: no kernel was found\n")
    );
}

#[test]
#[cfg(unix)]
fn a_link_that_leads_out_of_the_folder_is_not_passed_over() {
    let gemm = fixture_bytes("gemm-gfx942.co");
    let folder = folder(&[("cache/k", &gemm), ("out/own", &gemm)]);
    for (link, end) in [
        ("a", "../cache/k"),
        ("b", "../cache/k"),
        ("c", "own"),
        ("d", "gone"),
        ("e", "../cache"),
    ] {
        std::os::unix::fs::symlink(end, folder.path().join("out").join(link)).unwrap();
    }
    let run = gfxq(&["inspect", "--json", &path_in(&folder, "out")]);
    assert_eq!(
        column(&run.json(), "file"),
        json!(["out/a", "out/own"].map(|it| path_in(&folder, it)))
    );
    assert!(
        run.status == 0 && run.stderr.contains("out/e: not read"),
        "{}",
        run.stderr
    );
}
