//! Telling a container whose magic is damaged from a file of another kind.
//!
//! In a folder the latter is passed over, so the former would lose its kernels without a word. A
//! file counts as damaged if one byte of a magic is wrong and the fields after it are right.

use memchr::memmem;
use object::elf::{ELFCLASS64, ELFDATA2LSB, ELFMAG, EM_AMDGPU, EV_CURRENT};

use super::{archive, magic};
use crate::code_object::ELFOSABI_AMDGPU_HSA;
use crate::error::ObjectError;

const OS_ABI_OFFSET: usize = 7;
const MACHINE_OFFSET: usize = 18;
const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
/// The longest header of a compressed bundle, and the magic of its stream.
const COMPRESSED_START_BYTES: usize = 36;

/// What follows `name` in `bytes`, if exactly one byte of it is wrong there.
pub(crate) fn after_misspelt<'a>(name: &[u8], bytes: &'a [u8]) -> Option<&'a [u8]> {
    let (start, rest) = bytes.split_at_checked(name.len())?;
    (start.iter().zip(name).filter(|(a, b)| a != b).count() == 1).then_some(rest)
}

pub(super) fn magic(file: &[u8]) -> Option<ObjectError> {
    let after = |name| after_misspelt(name, file).unwrap_or_default();
    let holds = |part: &[u8]| memmem::find(file, part).is_some();
    let is_amdgpu =
        (file.get(MACHINE_OFFSET..)).is_some_and(|it| it.starts_with(&EM_AMDGPU.to_le_bytes()));
    let what = if after(&ELFMAG).starts_with(&[ELFCLASS64, ELFDATA2LSB, EV_CURRENT])
        && (is_amdgpu || holds(b".hip_fatbin\0") || holds(b".llvm.offloading\0"))
    {
        "ELF file"
    } else if !after(magic::PLAIN).is_empty() && holds(&ELFMAG) {
        "bundle"
    } else if is_compressed(after(magic::COMPRESSED)) {
        "compressed bundle"
    } else if matches!(after(magic::OFFLOAD), [1 | 2, 0, 0, 0, ..]) && holds(b"amdhsa") {
        "offload binary"
    } else if after(magic::KPACK).starts_with(&[1, 0, 0, 0]) && holds(b"compression_scheme") {
        "kpack archive"
    } else if !after(&archive::MAGIC).is_empty() && holds(&ELFMAG) {
        "static archive"
    } else {
        return None;
    };
    Some(ObjectError::damaged(what, "a byte of its magic is wrong"))
}

/// An ELF file for amdhsa that is for another machine would pass for a host's.
pub(super) fn machine(file: &[u8]) -> Option<ObjectError> {
    let is_meant = file.get(OS_ABI_OFFSET) == Some(&ELFOSABI_AMDGPU_HSA)
        && memmem::find(file, b".kd\0").is_some();
    is_meant.then(|| ObjectError::damaged("ELF file", "it is for amdhsa, but not for an AMD GPU"))
}

fn is_compressed(after_magic: &[u8]) -> bool {
    let start = &after_magic[..after_magic.len().min(COMPRESSED_START_BYTES)];
    match start {
        [1..=3, 0, 1, 0, ..] => memmem::find(start, ZSTD_MAGIC).is_some(),
        // The first byte of a zlib stream, after the header of each version.
        [version @ 1..=3, 0, 0, 0, ..] => {
            start.get([16, 20, 28][usize::from(version - 1)]) == Some(&0x78)
        }
        _ => false,
    }
}
