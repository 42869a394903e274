//! Plain offload bundles.
//!
//! The magic is followed by a 64-bit count, and for each entry by a 64-bit offset, size and ID
//! length, and the ID. Offsets count from the magic. No field gives the size of the whole: a bundle
//! ends where its last entry does.

use crate::bytes::{Fields, range};
use crate::error::{ObjectError, Result, within};
use crate::{elf, limits};

pub(super) const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";

pub(super) struct Entry<'a> {
    pub id: &'a [u8],
    pub contents: Result<&'a [u8]>,
}

impl Entry<'_> {
    /// Whether this is, or should have been, a code object. The host's entry, and bitcode or
    /// SPIR-V that is yet to be compiled, are not.
    pub fn is_code_object(&self) -> bool {
        let is_garbled = !self.id.iter().all(u8::is_ascii_graphic);
        let may_be_amdgcn = is_garbled || memchr::memmem::find(self.id, b"-amdgcn-").is_some();
        match self.contents {
            Ok(bytes) if elf::is_amdgpu(bytes) => true,
            Ok(bytes) => may_be_amdgcn && !bytes.is_empty() && !bytes.starts_with(BITCODE_MAGIC),
            Err(_) => true,
        }
    }
}

pub(super) struct Table<'a> {
    pub entries: Vec<Entry<'a>>,
    /// Where the last entry that lies within the bytes ends.
    pub end: usize,
}

impl<'a> Table<'a> {
    /// Reads the table of the bundle that `bytes` starts with.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut fields = Fields::new(bytes, "the bundle's table of entries");
        check_magic(fields.take(MAGIC.len() as u64)?)?;
        let count = fields.integer(8)?;
        within("entries in a bundle", count, limits::BUNDLE_ENTRIES)?;

        let (mut entries, mut end, mut total_size) = (Vec::new(), 0, 0);
        for _ in 0..count {
            let (offset, size, id_length) =
                (fields.integer(8)?, fields.integer(8)?, fields.integer(8)?);
            let id = fields.take(id_length)?;
            // An empty entry's offset may point at padding that was never written.
            let contents = range(bytes, if size == 0 { 0 } else { offset }, size, "the entry");
            if contents.is_ok() && size > 0 {
                end = end.max(offset + size);
                total_size += size;
            }
            entries.push(Entry { id, contents });
        }
        if total_size > end {
            return Err(ObjectError::damaged("bundle", "its entries overlap"));
        }
        Ok(Self {
            entries,
            end: fields.position().max(end as usize),
        })
    }

    pub fn is_whole(&self) -> bool {
        self.entries.iter().all(|entry| entry.contents.is_ok())
    }
}

pub(super) fn check_magic(bytes: &[u8]) -> Result<()> {
    if !bytes.starts_with(MAGIC) {
        return Err(ObjectError::damaged(
            "bundle",
            "it does not start with __CLANG_OFFLOAD_BUNDLE__",
        ));
    }
    Ok(())
}
