//! What a file declares is refused before anything is allocated for it.

use amdgpu_object::limits;
use serde_json::json;

use crate::build::*;
use crate::{assert_contents, contents, fixture};

fn over(what: &str, value: u64, limit: u64) -> String {
    format!("too many {what}: {value}, where the limit is {limit}")
}

/// `note`, with an array that declares `count` values in place of the empty one that ends it.
fn declaring(mut note: Vec<u8>, count: u64) -> Vec<u8> {
    assert_eq!(note.pop(), Some(0x90));
    [&note[..], &[0xdd], &(count as u32).to_be_bytes()].concat()
}

#[test]
fn unpacked_size() {
    for (version, method) in compressed_forms() {
        let (stream, limit) = (compress(method, b"small"), limits::UNPACKED_BYTES);
        let message = over("unpacked bytes in a bundle", limit + 1, limit);
        assert_contents(&wrap(version, method, limit + 1, &stream), &[&message]);

        let free = limits::UNPACKED_BYTES_AT_ANY_RATIO;
        let message = over("unpacked bytes for a bundle of its size", free + 1, free);
        assert_contents(&wrap(version, method, free + 1, &stream), &[&message]);

        let message = format!("it does not unpack to the {free} bytes that it declares");
        assert_contents(&wrap(version, method, free, &stream), &[&message]);
    }
}

#[test]
fn small_bundles_share_what_one_may_unpack_to() {
    let free = limits::UNPACKED_BYTES_AT_ANY_RATIO;
    let one = wrap(3, ZSTD, free, &compress(ZSTD, b"small"));
    let limit = free + 2 * one.len() as u64 * limits::UNPACKED_RATIO;
    let message = over("unpacked bytes for a file of its size", 2 * free, limit);
    assert_contents(&one.repeat(1000), &["that it declares", &message]);
}

#[test]
fn a_stream_may_not_outgrow_its_declared_size() {
    let plain = bundle("gemm-gfx942.co");
    for (version, method) in compressed_forms() {
        let file = wrap(version, method, 100, &compress(method, &plain));
        let found = contents(&file);
        assert!(
            found[0].ends_with("the 100 bytes that it declares"),
            "{found:?}"
        );
    }
}

#[test]
fn a_large_stream_of_something_else_is_refused_by_its_first_bytes() {
    // A frame of no stated size and one block of zeros: unpacking it all would give another error.
    let zeros = b"\x28\xb5\x2f\xfd\x00\x58\x03\x00\x10\x00";
    let message = "it does not start with __CLANG_OFFLOAD_BUNDLE__";
    assert_contents(&wrap(3, ZSTD, 200 << 20, zeros), &[message]);
}

#[test]
fn entries_in_a_bundle() {
    let limit = limits::BUNDLE_ENTRIES;
    let entries = |count| bundle_of(&vec![("host", &b""[..]); count as usize]);
    assert_contents(&entries(limit), &[]);
    assert_contents(
        &entries(limit + 1),
        &[&over("entries in a bundle", limit + 1, limit)],
    );
}

#[test]
fn entries_may_not_share_their_bytes() {
    let file = bundle_of(&[("a", &fixture("gemm-gfx942.co")), ("b", b"")]);
    let first = file[32..48].to_vec();
    assert_contents(&patched(file, 57, &first), &["its entries overlap"]);
}

#[test]
fn bundles_in_a_file() {
    let (limit, empty) = (limits::BUNDLES, bundle_of(&[]));
    assert_contents(&empty.repeat(limit as usize), &[]);
    let message = over("bundles in a file", limit + 1, limit);
    assert_contents(&empty.repeat(limit as usize * 2), &[&message]);
}

#[test]
fn damaged_bundles_in_a_file() {
    let limit = limits::DAMAGED_BUNDLES;
    let found = contents(&BUNDLE_MAGIC.repeat(10_000));
    assert_eq!(
        found[limit as usize + 1..],
        [over("damaged bundles in a file", limit + 1, limit)]
    );
}

#[test]
fn kernels_in_an_object() {
    let (what, limit) = ("kernels in a code object", limits::KERNELS);
    let mut file = object_with_notes(&[declaring(note(json!([])), limit + 1)]);
    assert_contents(&file, &[&over(what, limit + 1, file.len() as u64 / 64)]);
    file.resize(32 << 20, 0);
    assert_contents(&file, &[&over(what, limit + 1, limit)]);
}

#[test]
fn arguments_of_a_kernel() {
    let limit = limits::ARGUMENTS;
    let file = |count| object_with_notes(&[declaring(note(json!([{".args": []}])), count)]);
    assert_contents(&file(limit), &["the note ends in the middle of a value"]);
    assert_contents(
        &file(limit + 1),
        &[&over("arguments of a kernel", limit + 1, limit)],
    );
}

#[test]
fn nesting_in_a_note() {
    let limit = limits::METADATA_DEPTH;
    let file = |depth: u64| {
        let arrays = vec![0x91; depth as usize - 1];
        object_with_notes(&[[b"\x81\xa1x", &arrays[..], b"\0"].concat()])
    };
    assert_contents(&file(limit), &["gemm"]);
    let message = over("levels of nesting in the metadata", limit + 1, limit);
    assert_contents(&file(limit + 1), &[&message]);
    assert_contents(&file(1_000_000), &[&message]);
}

#[test]
fn symbol_names_that_share_their_bytes() {
    // With no zero between them, each of the fixture's names runs to the end of the table.
    let names = [&[b'x'; 1 << 20][..], b"\0"].concat();
    let file = with_section("lint-gfx90a.o", ".strtab", &names);
    let limit = file.len() as u64 * limits::SYMBOL_NAME_RATIO;
    assert_contents(&file, &[&format!("where the limit is {limit}")]);
}

#[test]
fn segments_in_an_object() {
    let limit = limits::SEGMENTS;
    let mut file = patched(
        fixture("no-sections.co"),
        0x38,
        &(limit as u16 + 1).to_le_bytes(),
    );
    file.resize(1 << 16, 0);
    assert_contents(
        &file,
        &[&over("segments in a code object", limit + 1, limit)],
    );
}
