//! Where the instructions are: sections, functions and kernels.
//!
//! A descriptor gives its kernel's entry point as an offset from itself, which before linking is a
//! relocation. Only a symbol says where the code ends, and assembly often leaves its size 0.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::{Bound, Range};

use amdgpu_abi::KernelDescriptor;
use object::LittleEndian as LE;
use object::elf;
use object::read::elf::{ProgramHeader, SectionHeader};

use super::header::section_names;
use super::image::{Image, Index, SymbolTable};
use super::location::Location;
use super::relocation::{Relocation, RelocationKind, relocations};
use super::symbol::{NameBudget, Symbol, SymbolKind};
use crate::bytes::range;
use crate::error::{ErrorKind, ObjectError, Result};

/// A run of instructions, and where it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Code<'a> {
    bytes: &'a [u8],
    location: Location,
}

impl<'a> Code<'a> {
    /// Instructions that are in no object, and count from 0.
    pub(crate) fn raw(bytes: &'a [u8]) -> Self {
        let location = Location::new(true, 0, 0);
        Self { bytes, location }
    }

    /// The instructions.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The address of the first, from the load address or before linking from its section's start.
    pub fn address(&self) -> u64 {
        self.location.address()
    }

    /// Where the first is.
    pub fn location(&self) -> Location {
        self.location
    }

    /// The index in [`bytes`](Self::bytes) of `location`, if it lies in them.
    pub fn offset_of(&self, location: Location) -> Option<usize> {
        location
            .offset_from(self.location)
            .filter(|&offset| offset < self.bytes.len())
    }
}

impl fmt::Debug for Code<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Code")
            .field("location", &self.location)
            .field("size_bytes", &self.bytes.len())
            .finish()
    }
}

/// A section that holds instructions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeSection<'a> {
    name: Cow<'a, str>,
    code: Code<'a>,
    pub(super) file_offset: usize,
}

impl<'a> CodeSection<'a> {
    /// Its name, such as `.text`. It is empty if the object has no section table.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// All that it holds.
    pub fn code(&self) -> Code<'a> {
        self.code
    }

    pub(crate) fn all_in(image: &Image<'a>) -> Result<Vec<Self>> {
        let mut found = Vec::new();
        match &image.index {
            Index::Segments(segments) => {
                for segment in segments.of_type(elf::PT_LOAD) {
                    if segment.p_flags(LE) & elf::PF_X != 0 {
                        let location = image.location(0, segment.p_vaddr(LE));
                        found.push(Self::new(image, b"", location, segment.file_range(LE))?);
                    }
                }
            }
            Index::Sections(sections) => {
                let names = section_names(image.bytes, sections)?;
                let mut budget = NameBudget::of(image.bytes);
                for (section, index) in sections.iter().zip(0..) {
                    let is_code = section.sh_flags(LE) & u64::from(elf::SHF_EXECINSTR) != 0;
                    if let Some(extent) = section.file_range(LE).filter(|_| is_code) {
                        let name = budget.read(names, section.sh_name(LE))?;
                        let address = if image.is_linked {
                            section.sh_addr(LE)
                        } else {
                            0
                        };
                        found.push(Self::new(
                            image,
                            name,
                            image.location(index, address),
                            extent,
                        )?);
                    }
                }
            }
        }
        found.retain(|section| !section.code.bytes.is_empty());
        if found
            .iter()
            .map(|section| section.code.bytes.len())
            .sum::<usize>()
            > image.bytes.len()
        {
            return Err(ObjectError::damaged(
                "ELF file",
                "its code sections overlap",
            ));
        }
        Ok(found)
    }

    fn new(
        image: &Image<'a>,
        name: &'a [u8],
        location: Location,
        (offset, size): (u64, u64),
    ) -> Result<Self> {
        let bytes = range(image.bytes, offset, size, "the code")?;
        if location.address().checked_add(size).is_none() {
            return Err(ObjectError::damaged(
                "ELF file",
                "its code runs past the last address",
            ));
        }
        Ok(Self {
            name: String::from_utf8_lossy(name),
            code: Code { bytes, location },
            file_offset: offset as usize,
        })
    }
}

/// Where each function and kernel of a code object starts and ends.
pub(crate) struct CodeMap {
    /// Where each code section lies in the file.
    sections: BTreeMap<Location, Range<usize>>,
    /// The start of each function, kernel and piece of data, and the size that a function states.
    starts: BTreeMap<Location, u64>,
    /// Each descriptor's entry point.
    entries: BTreeMap<Location, Location>,
}

impl CodeMap {
    pub fn new(image: &Image<'_>) -> Result<Self> {
        let sections = CodeSection::all_in(image)?.into_iter().map(|section| {
            let (start, code) = (section.file_offset, section.code);
            (code.location, start..start + code.bytes.len())
        });
        let entries = entry_points(image)?;
        let sections: BTreeMap<_, _> = sections.collect();
        let is_in_code = |start: Location| {
            let section = sections.range(..=start).next_back();
            section.is_some_and(|(&base, extent)| {
                start.offset_from(base).is_some_and(|it| it < extent.len())
            })
        };
        let mut starts = Vec::from_iter(entries.values().map(|&entry| (entry, 0)));
        starts.extend(image.extents()?.into_iter().filter(|it| is_in_code(it.0)));
        // Of the sizes that are stated for one start, the largest is kept.
        starts.sort_unstable_by_key(|&(start, size)| (start, std::cmp::Reverse(size)));
        starts.dedup_by_key(|it| it.0);
        Ok(Self {
            sections,
            starts: starts.into_iter().collect(),
            entries,
        })
    }

    /// Where the descriptor at `descriptor` says that its kernel starts.
    pub fn entry(&self, descriptor: Location) -> Option<Location> {
        self.entries.get(&descriptor).copied()
    }

    /// The code of the kernel whose descriptor is at `descriptor`.
    pub fn kernel<'a>(&self, file: &'a [u8], descriptor: Location) -> Result<Code<'a>> {
        let entry = self.entries.get(&descriptor).ok_or(ErrorKind::NoCode)?;
        Ok(self.code_at(file, *entry)?.ok_or(ErrorKind::NoCode)?)
    }

    pub fn functions<'a>(&self, image: &Image<'a>) -> Result<Vec<(Symbol<'a>, Code<'a>)>> {
        let mut found = Vec::new();
        for symbol in image.symbols()? {
            if let (SymbolKind::Function, Some(start)) = (symbol.kind(), symbol.location()) {
                found.extend(self.code_at(image.bytes, start)?.map(|code| (symbol, code)));
            }
        }
        found.sort_by_key(|(_, code)| code.location);
        Ok(found)
    }

    /// Each function, kernel and piece of data that starts in `range` and fits its section.
    #[cfg(feature = "analysis")]
    pub(super) fn pieces<'a>(
        &self,
        file: &'a [u8],
        range: Range<Location>,
    ) -> impl Iterator<Item = Code<'a>> {
        self.starts
            .range(range)
            .filter_map(move |(&start, _)| self.code_at(file, start).ok()?)
    }

    pub fn code_at<'a>(&self, file: &'a [u8], start: Location) -> Result<Option<Code<'a>>> {
        let section = self.sections.range(..=start).next_back();
        let rest = section
            .and_then(|(&base, extent)| file[extent.clone()].get(start.offset_from(base)?..));
        let Some(rest) = rest.filter(|rest| !rest.is_empty()) else {
            return Ok(None);
        };
        let bytes = match self.starts.get(&start) {
            Some(&size) if size > 0 => range(rest, 0, size, "a function's code")?,
            _ => {
                let next = self
                    .starts
                    .range((Bound::Excluded(start), Bound::Unbounded))
                    .next();
                next.and_then(|(next, _)| rest.get(..next.offset_from(start)?))
                    .unwrap_or(rest)
            }
        };
        Ok(Some(Code {
            bytes,
            location: start,
        }))
    }
}

fn entry_points(image: &Image<'_>) -> Result<BTreeMap<Location, Location>> {
    let pending = if image.is_linked {
        Vec::new()
    } else {
        relocations(image)?
    };
    let relocation_at = |field| {
        let index = pending
            .binary_search_by_key(&field, Relocation::location)
            .ok()?;
        Some(&pending[index])
    };
    let mut entries = BTreeMap::new();
    for table in [SymbolTable::Full, SymbolTable::Dynamic] {
        for symbol in image.descriptors(table)? {
            let entry = match symbol
                .location
                .offset_by(KernelDescriptor::ENTRY_FIELD_OFFSET_BYTES.into())
                .and_then(relocation_at)
            {
                Some(relocation) => relocated_entry(relocation),
                None => symbol
                    .location
                    .offset_by(symbol.descriptor.entry_offset_bytes()),
            };
            entries.extend(entry.map(|entry| (symbol.location, entry)));
        }
    }
    Ok(entries)
}

/// The field will count from itself, and the hardware counts from the descriptor's start.
fn relocated_entry(relocation: &Relocation<'_>) -> Option<Location> {
    let symbol = relocation
        .symbol()
        .filter(|_| relocation.kind() == Some(RelocationKind::Rel64))?;
    symbol.location()?.offset_by(
        relocation
            .addend()
            .checked_sub(KernelDescriptor::ENTRY_FIELD_OFFSET_BYTES.into())?,
    )
}
