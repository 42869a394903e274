//! ELF's records as a code object has them: 64 bits wide and little-endian.

use object::{LittleEndian, Pod, U16, U32, U64, elf};

pub(super) type Dyn = elf::Dyn64<LittleEndian>;
pub(super) type FileHeader = elf::FileHeader64<LittleEndian>;
pub(super) type ProgramHeader = elf::ProgramHeader64<LittleEndian>;
pub(super) type Rela = elf::Rela64<LittleEndian>;
pub(super) type SectionHeader = elf::SectionHeader64<LittleEndian>;
pub(super) type Sym = elf::Sym64<LittleEndian>;

pub(super) fn half(value: u16) -> U16<LittleEndian> {
    U16::new(LittleEndian, value)
}

pub(super) fn word(value: u32) -> U32<LittleEndian> {
    U32::new(LittleEndian, value)
}

pub(super) fn long(value: u64) -> U64<LittleEndian> {
    U64::new(LittleEndian, value)
}

/// Fills `place` with `records`, from its start.
pub(super) fn fill<T: Pod>(place: &mut [u8], records: impl IntoIterator<Item = T>) {
    for (place, record) in place.chunks_exact_mut(size_of::<T>()).zip(records) {
        place.copy_from_slice(object::bytes_of(&record));
    }
}

/// A string table. As in those of `ld.lld`, each name stands in full.
pub(super) struct Strings<I>(pub I);

impl<'a, I: Iterator<Item = &'a [u8]> + Clone> Strings<I> {
    pub fn size(&self) -> u64 {
        self.0.clone().fold(1, |sum, it| sum + it.len() as u64 + 1)
    }

    /// Where each name begins.
    pub fn offsets(&self) -> impl Iterator<Item = u32> + use<'a, I> {
        self.0.clone().scan(1, |next, name| {
            Some(std::mem::replace(next, *next + name.len() as u32 + 1))
        })
    }

    /// `place` holds zeros.
    pub fn write(&self, place: &mut [u8]) {
        for (name, offset) in self.0.clone().zip(self.offsets()) {
            place[offset as usize..][..name.len()].copy_from_slice(name);
        }
    }
}
