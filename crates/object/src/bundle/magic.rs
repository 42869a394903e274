//! The bytes that each format starts with, and searching for them.

use memchr::memmem;

pub(super) const PLAIN: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub(super) const COMPRESSED: &[u8] = b"CCOB";
pub(super) const OFFLOAD: &[u8] = b"\x10\xff\x10\xad";
pub(super) const KPACK: &[u8] = b"KPAK";
pub(super) const BITCODE: &[u8] = b"BC\xc0\xde";
pub(super) const SPIRV: &[u8] = b"\x03\x02\x23\x07";

/// The formats that may follow one another in a section or a file.
const BUNDLES: [&[u8]; 3] = [PLAIN, COMPRESSED, OFFLOAD];

pub(super) fn starts_bundle(bytes: &[u8]) -> bool {
    BUNDLES.iter().any(|magic| bytes.starts_with(magic))
}

/// Four bytes alone also turn up by chance, so a known version must follow them.
pub(crate) fn is_likely_bundle(bytes: &[u8]) -> bool {
    bytes.starts_with(PLAIN)
        || matches!(
            bytes.strip_prefix(COMPRESSED),
            Some([1..=3, 0, 0 | 1, 0, ..])
        )
        || matches!(bytes.strip_prefix(OFFLOAD), Some([1 | 2, 0, 0, 0, ..]))
}

/// The offset of the first bundle of any kind that starts in the first `length` bytes.
pub(super) fn search(bytes: &[u8], length: usize) -> Option<usize> {
    // Window by window, so that one kind is not sought to the end for each bundle of another.
    const WINDOW: usize = 1 << 14;
    let first = (0..length).step_by(WINDOW).find_map(|start| {
        let rest = &bytes[start..];
        let window = &rest[..rest.len().min(WINDOW + PLAIN.len())];
        let first_of =
            |magic| memmem::find_iter(window, magic).find(|&at| is_likely_bundle(&rest[at..]));
        BUNDLES
            .into_iter()
            .filter_map(first_of)
            .min()
            .map(|at| start + at)
    });
    first.filter(|&at| at < length)
}
