//! A code object's metadata notes and descriptor symbols.
//!
//! Metadata is in notes of owner `AMDGPU` and type `NT_AMDGPU_METADATA`. A descriptor is the 64
//! bytes at a symbol whose name ends in `.kd`. Both are reached through the section table or, where
//! that has been stripped, as a loader reaches them.

use amdgpu_abi::KernelDescriptor;
use object::LittleEndian as LE;
use object::elf::{self, Sym64};
use object::read::elf::{FileHeader, NoteIterator, SectionHeader, Sym};

use super::segments::Segments;
use super::{Header, Sections, damaged, header, sections};
use crate::bytes::range;
use crate::error::{ObjectError, Result, within};
use crate::limits;

pub(crate) const DESCRIPTOR_SUFFIX: &str = ".kd";
const NOTE_OWNER: &[u8] = b"AMDGPU";
const NT_AMDGPU_METADATA: u32 = 32;

pub(crate) struct DescriptorSymbol<'a> {
    pub name: &'a [u8],
    /// An address once linked, and before that an offset in a section.
    pub value: u64,
    pub descriptor: KernelDescriptor,
}

#[derive(Default)]
pub(super) struct Symbols<'a> {
    pub entries: &'a [Sym64<LE>],
    pub names: &'a [u8],
}

#[derive(Clone, Copy)]
pub(crate) enum SymbolTable {
    /// `.dynsym`: what a loader sees.
    Dynamic,
    /// `.symtab`: all that an unlinked object has, and what `strip` removes.
    Full,
}

pub(crate) struct Image<'a> {
    bytes: &'a [u8],
    index: Index<'a>,
    pub is_linked: bool,
}

enum Index<'a> {
    Sections(Sections<'a>),
    Segments(Segments<'a>),
}

impl<'a> Image<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let sections = sections(bytes)?;
        let index = if sections.is_empty() {
            Index::Segments(Segments::parse(bytes)?)
        } else {
            Index::Sections(sections)
        };
        Ok(Self {
            bytes,
            index,
            is_linked: header(bytes)?.e_type(LE) != elf::ET_REL,
        })
    }

    /// The contents of each metadata note.
    pub fn metadata_notes(&self) -> Result<Vec<&'a [u8]>> {
        let areas: Vec<(u64, u64, u64)> = match &self.index {
            Index::Segments(segments) => segments.note_areas().collect(),
            Index::Sections(sections) => {
                let notes = sections
                    .iter()
                    .filter(|section| section.sh_type(LE) == elf::SHT_NOTE);
                notes
                    .map(|section| {
                        (
                            section.sh_offset(LE),
                            section.sh_size(LE),
                            section.sh_addralign(LE),
                        )
                    })
                    .collect()
            }
        };
        let (mut found, mut total_size) = (Vec::new(), 0);
        for (offset, size, align) in areas {
            let area = range(self.bytes, offset, size, "the notes")?;
            total_size += area.len();
            if total_size > self.bytes.len() {
                return Err(ObjectError::damaged("ELF file", "its notes overlap"));
            }
            let mut notes = NoteIterator::<Header>::new(LE, align, area).map_err(damaged)?;
            while let Some(note) = notes.next().map_err(damaged)? {
                if note.n_type(LE) == NT_AMDGPU_METADATA && note.name() == NOTE_OWNER {
                    found.push(note.desc());
                }
            }
        }
        Ok(found)
    }

    /// The descriptors that `table` names, in its order.
    pub fn descriptors(&self, table: SymbolTable) -> Result<Vec<DescriptorSymbol<'a>>> {
        let symbols = self.symbols(table)?;
        let name_limit = self.bytes.len() as u64 * limits::SYMBOL_NAME_RATIO;
        let (mut found, mut name_bytes) = (Vec::new(), 0);
        for symbol in symbols.entries.iter().filter(|symbol| is_data(symbol)) {
            let name = symbols.name(symbol)?;
            name_bytes += name.len() as u64;
            within("bytes of symbol names", name_bytes, name_limit)?;
            if name.ends_with(DESCRIPTOR_SUFFIX.as_bytes()) {
                within(
                    "kernels in a code object",
                    found.len() as u64 + 1,
                    limits::kernels_in(self.bytes),
                )?;
                found.push(DescriptorSymbol {
                    name,
                    value: symbol.st_value(LE),
                    descriptor: self.descriptor(symbol)?,
                });
            }
        }
        Ok(found)
    }

    fn symbols(&self, table: SymbolTable) -> Result<Symbols<'a>> {
        let (sections, kind) = match (&self.index, table) {
            (Index::Segments(segments), SymbolTable::Dynamic) => return segments.symbols(),
            (Index::Segments(_), SymbolTable::Full) => return Ok(Symbols::default()),
            (Index::Sections(sections), SymbolTable::Dynamic) => (sections, elf::SHT_DYNSYM),
            (Index::Sections(sections), SymbolTable::Full) => (sections, elf::SHT_SYMTAB),
        };
        let Some(section) = sections.iter().find(|section| section.sh_type(LE) == kind) else {
            return Ok(Symbols::default());
        };
        let names = sections
            .section(section.link(LE))
            .and_then(|names| names.data(LE, self.bytes));
        Ok(Symbols {
            entries: section.data_as_array(LE, self.bytes).map_err(damaged)?,
            names: names.map_err(damaged)?,
        })
    }

    fn descriptor(&self, symbol: &Sym64<LE>) -> Result<KernelDescriptor> {
        let value = symbol.st_value(LE);
        let from_symbol = match &self.index {
            Index::Segments(segments) => segments.bytes_from(value).ok(),
            Index::Sections(sections) => {
                let section = sections
                    .section(object::SectionIndex(symbol.st_shndx(LE).into()))
                    .map_err(damaged)?;
                let contents = section.data(LE, self.bytes).map_err(damaged)?;
                let base = if self.is_linked {
                    section.sh_addr(LE)
                } else {
                    0
                };
                value
                    .checked_sub(base)
                    .and_then(|offset| contents.get(usize::try_from(offset).ok()?..))
            }
        };
        let bytes = from_symbol.and_then(<[u8]>::first_chunk).ok_or_else(|| {
            ObjectError::damaged(
                "ELF file",
                format_args!("the file does not hold the 64 bytes of the descriptor at {value:#x}"),
            )
        })?;
        Ok(KernelDescriptor::from_bytes(*bytes))
    }
}

impl<'a> Symbols<'a> {
    fn name(&self, symbol: &Sym64<LE>) -> Result<&'a [u8]> {
        let rest = self
            .names
            .get(symbol.st_name(LE) as usize..)
            .unwrap_or_default();
        let end = memchr::memchr(0, rest);
        end.map(|end| &rest[..end]).ok_or_else(|| {
            ObjectError::damaged("ELF file", "a symbol's name is outside the string table")
        })
    }
}

/// A descriptor that is written out as bytes may have no symbol type.
fn is_data(symbol: &Sym64<LE>) -> bool {
    matches!(symbol.st_type(), elf::STT_OBJECT | elf::STT_NOTYPE)
        && (1..elf::SHN_LORESERVE).contains(&symbol.st_shndx(LE))
}
