//! A code object's metadata notes and symbols.
//!
//! Metadata is in notes of owner `AMDGPU` and type `NT_AMDGPU_METADATA`. A descriptor is the 64
//! bytes at a symbol whose name ends in `.kd`. Both are reached through the section table or, where
//! that has been stripped, as a loader reaches them.

use amdgpu_abi::KernelDescriptor;
use object::LittleEndian as LE;
use object::elf::{self, SectionHeader64, Sym64};
use object::read::elf::{FileHeader, NoteIterator, SectionHeader, Sym};

use super::header::{Header, Sections, damaged, header, section_names, sections};
use super::location::Location;
use super::segments::Segments;
use super::symbol::{NameBudget, Symbol, SymbolKind, Symbols, kind_of, location_of};
use crate::bytes::range;
use crate::error::{ObjectError, Result, within};
use crate::limits;

pub(crate) const DESCRIPTOR_SUFFIX: &str = ".kd";
pub(crate) const NOTE_OWNER: &[u8] = b"AMDGPU";
pub(crate) const NT_AMDGPU_METADATA: u32 = 32;

pub(crate) struct DescriptorSymbol<'a> {
    pub name: &'a [u8],
    pub location: Location,
    pub descriptor: KernelDescriptor,
    /// Whether a loader sees it, or will once the object is linked.
    pub is_exported: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum SymbolTable {
    /// `.dynsym`: what a loader sees.
    Dynamic,
    /// `.symtab`: all that an unlinked object has, and what `strip` removes.
    Full,
}

pub(crate) struct Image<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) index: Index<'a>,
    pub is_linked: bool,
}

pub(super) enum Index<'a> {
    Sections(Sections<'a>),
    Segments(Segments<'a>),
}

impl<'a> Image<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let sections = sections(bytes)?;
        check_count(bytes, &sections)?;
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
        let symbols = self.table(table)?;
        let (mut found, mut budget) = (Vec::new(), NameBudget::of(self.bytes));
        for symbol in symbols.entries.iter().filter(|symbol| is_data(symbol)) {
            let name = budget.read(symbols.names, symbol.st_name(LE))?;
            if name.ends_with(DESCRIPTOR_SUFFIX.as_bytes()) {
                within(
                    "kernels in a code object",
                    found.len() as u64 + 1,
                    limits::kernels_in(self.bytes),
                )?;
                found.push(DescriptorSymbol {
                    name,
                    location: self.location(symbol.st_shndx(LE).into(), symbol.st_value(LE)),
                    descriptor: self.descriptor(symbol)?,
                    is_exported: symbol.st_bind() != elf::STB_LOCAL
                        && !matches!(symbol.st_visibility(), elf::STV_HIDDEN | elf::STV_INTERNAL),
                });
            }
        }
        Ok(found)
    }

    /// The full symbol table, or the dynamic one where that has been stripped.
    fn fullest_table(&self) -> Result<Symbols<'a>> {
        let table = self.table(SymbolTable::Full)?;
        if table.entries.is_empty() {
            return self.table(SymbolTable::Dynamic);
        }
        Ok(table)
    }

    /// Where each function starts, with the size that it states, and each piece of data, with 0.
    /// No name is read, which would take most of the time.
    pub(super) fn extents(&self) -> Result<Vec<(Location, u64)>> {
        let mut extents = Vec::new();
        for entry in self.fullest_table()?.entries.iter().skip(1) {
            match (location_of(entry, self.is_linked)?, kind_of(entry)) {
                (Some(start), SymbolKind::Function) => extents.push((start, entry.st_size(LE))),
                (Some(start), SymbolKind::Data) => extents.push((start, 0)),
                _ => {}
            }
        }
        Ok(extents)
    }

    pub fn symbols(&self) -> Result<Vec<Symbol<'a>>> {
        let table = self.fullest_table()?;
        let mut budget = NameBudget::of(self.bytes);
        (1..table.entries.len())
            .map(|index| table.symbol(index, self.is_linked, &mut budget))
            .collect()
    }

    /// The contents of the first section of this name.
    pub fn section_named(&self, name: &str) -> Result<Option<&'a [u8]>> {
        let found = self.find_section(name)?;
        (found.map(|(_, it)| it.data(LE, self.bytes).map_err(damaged))).transpose()
    }

    pub(super) fn find_section(
        &self,
        name: &str,
    ) -> Result<Option<(object::SectionIndex, &'a SectionHeader64<LE>)>> {
        let Index::Sections(sections) = &self.index else {
            return Ok(None);
        };
        let names = section_names(self.bytes, sections)?;
        Ok(sections.enumerate().find(|(_, it)| {
            let rest = names.get(it.sh_name(LE) as usize..).unwrap_or_default();
            (rest.strip_prefix(name.as_bytes())).is_some_and(|rest| rest.starts_with(b"\0"))
        }))
    }

    pub(super) fn location(&self, section: u32, address: u64) -> Location {
        Location::new(self.is_linked, section, address)
    }

    fn table(&self, table: SymbolTable) -> Result<Symbols<'a>> {
        let (sections, kind) = match (&self.index, table) {
            (Index::Segments(segments), SymbolTable::Dynamic) => return segments.symbols(),
            (Index::Segments(_), SymbolTable::Full) => return Ok(Symbols::default()),
            (Index::Sections(sections), SymbolTable::Dynamic) => (sections, elf::SHT_DYNSYM),
            (Index::Sections(sections), SymbolTable::Full) => (sections, elf::SHT_SYMTAB),
        };
        match sections.iter().find(|section| section.sh_type(LE) == kind) {
            Some(section) => self.symbols_in(sections, section),
            None => Ok(Symbols::default()),
        }
    }

    pub(super) fn symbols_in(
        &self,
        sections: &Sections<'a>,
        section: &SectionHeader64<LE>,
    ) -> Result<Symbols<'a>> {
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

/// The table of symbols may come last, where a count of sections that is too low would lose it.
fn check_count(bytes: &[u8], sections: &Sections<'_>) -> Result<()> {
    let has_symbols = sections
        .iter()
        .any(|section| matches!(section.sh_type(LE), elf::SHT_SYMTAB | elf::SHT_DYNSYM));
    if !has_symbols
        && !sections.is_empty()
        && memchr::memmem::find(section_names(bytes, sections)?, b".symtab\0").is_some()
    {
        return Err(ObjectError::damaged(
            "ELF file",
            "its section table has lost the table of symbols",
        ));
    }
    Ok(())
}

/// A descriptor that is written out as bytes may have no symbol type.
fn is_data(symbol: &Sym64<LE>) -> bool {
    matches!(symbol.st_type(), elf::STT_OBJECT | elf::STT_NOTYPE)
        && (1..elf::SHN_LORESERVE).contains(&symbol.st_shndx(LE))
}
