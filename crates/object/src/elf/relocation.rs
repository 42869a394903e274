//! Relocations: the fields that a linker or a loader has yet to fill in.

use std::borrow::Cow;

use object::LittleEndian as LE;
use object::elf::{self, Rel64, Rela64, SectionHeader64};
use object::read::elf::{Rela, SectionHeader};

use super::header::{Sections, damaged};
use super::image::{Image, Index};
use super::location::Location;
use super::symbol::{NameBudget, Symbol, Symbols};
use crate::error::{ObjectError, Result};

/// A field that a linker or a loader has yet to fill in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relocation<'a> {
    location: Location,
    number: u32,
    symbol: Option<Symbol<'a>>,
    addend: i64,
}

/// How a field is worked out from the symbol's address `S`, the addend `A`, the field's own address
/// `P`, the address `G` of the symbol's entry in the global offset table, and the load address `B`.
///
/// It prints as its name in ELF, such as `R_AMDGPU_REL32_LO`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::FromRepr)]
#[strum(prefix = "R_AMDGPU_", serialize_all = "SCREAMING_SNAKE_CASE")]
#[repr(u32)]
#[non_exhaustive]
pub enum RelocationKind {
    /// Nothing is filled in.
    None = 0,
    /// The low half of `S + A`.
    Abs32Lo = 1,
    /// The high half of `S + A`.
    Abs32Hi = 2,
    /// `S + A`, in 64 bits.
    Abs64 = 3,
    /// `S + A - P`, in 32 bits.
    Rel32 = 4,
    /// `S + A - P`, in 64 bits.
    Rel64 = 5,
    /// `S + A`, in 32 bits.
    Abs32 = 6,
    /// `G + A - P`, in 32 bits.
    Gotpcrel = 7,
    /// The low half of `G + A - P`.
    Gotpcrel32Lo = 8,
    /// The high half of `G + A - P`.
    Gotpcrel32Hi = 9,
    /// The low half of `S + A - P`.
    Rel32Lo = 10,
    /// The high half of `S + A - P`.
    Rel32Hi = 11,
    /// `B + A`, in 64 bits.
    Relative64 = 13,
    /// A branch's offset: `(S + A - P - 4) / 4`, in 16 bits.
    Rel16 = 14,
}

impl<'a> Relocation<'a> {
    /// Where the field is.
    pub fn location(&self) -> Location {
        self.location
    }

    /// How the field is worked out, if the type is one that we know.
    pub fn kind(&self) -> Option<RelocationKind> {
        RelocationKind::from_repr(self.number)
    }

    /// The type's number in ELF.
    pub fn type_number(&self) -> u32 {
        self.number
    }

    /// The symbol that it refers to, if any.
    pub fn symbol(&self) -> Option<&Symbol<'a>> {
        self.symbol.as_ref()
    }

    /// What is added to the symbol's address. In a linked object for a graphics driver this is 0,
    /// and the field itself holds the addend.
    pub fn addend(&self) -> i64 {
        self.addend
    }
}

/// The relocations of one section, and the symbols that they refer to.
struct Table<'a> {
    patched_section: u32,
    entries: Cow<'a, [Rela64<LE>]>,
    /// The section's contents, if it is there that the addends are.
    addends: &'a [u8],
    symbols: Symbols<'a>,
}

pub(crate) fn relocations<'a>(image: &Image<'a>) -> Result<Vec<Relocation<'a>>> {
    let tables = match &image.index {
        Index::Sections(sections) => tables_in(image, sections)?,
        Index::Segments(segments) => vec![Table {
            patched_section: 0,
            entries: segments.relocations()?.into(),
            addends: &[],
            symbols: segments.symbols()?,
        }],
    };
    let (mut found, mut budget) = (Vec::new(), NameBudget::of(image.bytes));
    for table in tables {
        for entry in table.entries.iter() {
            let index = entry.r_sym(LE, false) as usize;
            let symbol =
                (index != 0).then(|| table.symbols.symbol(index, image.is_linked, &mut budget));
            found.push(Relocation {
                location: image.location(table.patched_section, entry.r_offset(LE)),
                number: entry.r_type(LE, false),
                symbol: symbol.transpose()?,
                addend: addend_in_place(entry, table.addends).unwrap_or(entry.r_addend(LE)),
            });
        }
    }
    found.sort_by_key(Relocation::location);
    Ok(found)
}

fn tables_in<'a>(image: &Image<'a>, sections: &Sections<'a>) -> Result<Vec<Table<'a>>> {
    let (mut tables, mut total_size) = (Vec::new(), 0);
    for section in sections.iter() {
        let kind = section.sh_type(LE);
        if !matches!(kind, elf::SHT_RELA | elf::SHT_REL | elf::SHT_CREL) {
            continue;
        }
        // A loader applies the tables that are loaded, and a linker those that patch what will be.
        let deciding = if image.is_linked {
            section
        } else {
            sections.section(section.info_link(LE)).map_err(damaged)?
        };
        if deciding.sh_flags(LE) & u64::from(elf::SHF_ALLOC) == 0 {
            continue;
        }
        if kind == elf::SHT_CREL {
            return Err(ObjectError::unsupported(
                "relocation section type",
                kind,
                "SHT_RELA (4) and SHT_REL (9) are",
            ));
        }
        let symbols = sections.section(section.link(LE)).map_err(damaged)?;
        total_size = section.sh_size(LE).saturating_add(total_size);
        if total_size > image.bytes.len() as u64 {
            return Err(ObjectError::damaged("ELF file", "its relocations overlap"));
        }
        tables.push(Table {
            patched_section: section.sh_info(LE),
            entries: entries(section, image.bytes)?,
            addends: match (kind, image.is_linked) {
                (elf::SHT_REL, false) => deciding.data(LE, image.bytes).map_err(damaged)?,
                _ => &[],
            },
            symbols: image.symbols_in(sections, symbols)?,
        });
    }
    Ok(tables)
}

/// Objects for graphics drivers have `SHT_REL`, whose entries are given an addend of 0.
pub(super) fn entries<'a>(
    section: &SectionHeader64<LE>,
    file: &'a [u8],
) -> Result<Cow<'a, [Rela64<LE>]>> {
    if section.sh_type(LE) == elf::SHT_RELA {
        return Ok(Cow::Borrowed(
            section.data_as_array(LE, file).map_err(damaged)?,
        ));
    }
    let entries: &[Rel64<LE>] = section.data_as_array(LE, file).map_err(damaged)?;
    Ok(entries.iter().map(|&it| it.into()).collect())
}

fn addend_in_place(entry: &Rela64<LE>, section: &[u8]) -> Option<i64> {
    use RelocationKind::*;
    let field = section.get(usize::try_from(entry.r_offset(LE)).ok()?..)?;
    Some(match RelocationKind::from_repr(entry.r_type(LE, false))? {
        None => 0,
        Abs64 | Rel64 | Relative64 => i64::from_le_bytes(*field.first_chunk()?),
        Rel16 => i16::from_le_bytes(*field.first_chunk()?).into(),
        _ => i32::from_le_bytes(*field.first_chunk()?).into(),
    })
}
