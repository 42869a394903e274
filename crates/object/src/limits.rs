//! The most that a file may declare. Each is checked before anything is allocated for it.
//!
//! They lie well above what ships, and a later release may raise them.

use amdgpu_abi::KernelDescriptor;

/// The most bytes that one compressed bundle may unpack to, unless
/// [`ReadOptions`](crate::ReadOptions) sets another limit.
pub const UNPACKED_BYTES: u64 = 2 << 30;
/// The most bytes that a compressed bundle may unpack to, however small it is. All the bundles of a
/// file share this allowance, on top of what [`UNPACKED_RATIO`] gives them.
pub const UNPACKED_BYTES_AT_ANY_RATIO: u64 = 256 << 20;
/// How many times its size in the file a larger bundle may unpack to.
pub const UNPACKED_RATIO: u64 = 1 << 10;
/// The most bundles in one file.
pub const BUNDLES: u64 = 1 << 16;
/// The most damaged bundles that are reported before the rest of a file is given up.
pub const DAMAGED_BUNDLES: u64 = 64;
/// The most entries in one bundle.
pub const BUNDLE_ENTRIES: u64 = 1 << 10;
/// The most kernels in one code object. It also needs the 64 bytes of a descriptor for each.
pub const KERNELS: u64 = 1 << 18;
/// The most arguments of one kernel.
pub const ARGUMENTS: u64 = 1 << 16;
/// The deepest nesting of MessagePack maps and arrays in a metadata note.
pub const METADATA_DEPTH: u64 = 32;
/// How many times its own size the symbol names of a code object may add up to. Names may share
/// bytes, so without this a small file could take very long to read.
pub const SYMBOL_NAME_RATIO: u64 = 16;
/// The most program headers in a code object.
pub const SEGMENTS: u64 = 256;
/// The most search paths that a library may give for its kpack archives.
pub const KPACK_SEARCH_PATHS: u64 = 256;

/// The most kernels in a code object of this size.
pub(crate) fn kernels_in(object: &[u8]) -> u64 {
    KERNELS.min((object.len() / KernelDescriptor::SIZE_BYTES) as u64)
}
