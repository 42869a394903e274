//! The source lines that DWARF gives for places in the code.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::PathBuf;

use gimli::{DebugLineOffset, Dwarf, DwarfSections, EndianSlice, LineProgramHeader, LittleEndian};
use object::LittleEndian as LE;
use object::elf::{self, SectionHeader64};
use object::read::elf::{CompressionHeader, SectionHeader, Sym};

use super::header::Sections;
use super::image::{Image, Index};
use super::location::Location;
use super::relocation::RelocationKind;
use crate::CodeObject;
use crate::bundle::unpack_section;

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// Before linking each section counts from 0, so its index is put above its addresses.
const SECTION_SHIFT: u32 = 32;
const ADDRESS_BYTES: u8 = 8;

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceLine {
    /// The file, as the compiler knew it.
    pub path: String,
    /// The line, from 1.
    pub line: u64,
    /// The column, from 1, if it is known.
    pub column: Option<u64>,
}

impl CodeObject<'_> {
    /// The line that each of `locations` was compiled from, where the object's DWARF says so. For
    /// inlined code, that is the line in the function that was inlined.
    ///
    /// The tables are read once for all of them. Those that are absent or damaged give no line.
    pub fn source_lines(&self, locations: &[Location]) -> Vec<Option<SourceLine>> {
        let keys = locations.iter().map(|it| {
            (u64::from(it.section().unwrap_or(0)) << SECTION_SHIFT).wrapping_add(it.address())
        });
        let mut wanted = Vec::from_iter(keys.zip(0..));
        wanted.sort_unstable();
        let mut lines = vec![None; locations.len()];
        if !wanted.is_empty() {
            find(self.bytes(), &wanted, &mut lines);
        }
        lines
    }
}

/// `wanted` has addresses in order, each with its place in `lines`.
fn find(file: &[u8], wanted: &[(u64, usize)], lines: &mut [Option<SourceLine>]) -> Option<()> {
    let image = Image::parse(file).ok()?;
    let Index::Sections(table) = &image.index else {
        return None;
    };
    let sections = DwarfSections::load(|id| {
        use gimli::SectionId::*;
        let is_needed = matches!(
            id,
            DebugLine | DebugLineStr | DebugStr | DebugStrOffsets | DebugInfo | DebugAbbrev
        );
        let bytes = is_needed.then(|| section(&image, table, id.name()));
        Ok::<_, ()>(bytes.flatten().unwrap_or_default())
    });
    let sections = sections.ok()?;
    let dwarf = sections.borrow(|bytes| Bytes::new(bytes, LittleEndian));
    let folders = compilation_folders(&dwarf);
    // Assembly with `.loc` has line programs and no units, so they are walked one after another.
    let (mut offset, mut rest) = (0, wanted.len());
    while rest > 0 {
        let (start, folder) = (DebugLineOffset(offset), folders.get(&offset).copied());
        let program = (dwarf.debug_line).program(start, ADDRESS_BYTES, folder, None);
        let mut rows = program.ok()?.rows();
        let length_bytes = usize::from(rows.header().format().initial_length_size());
        offset += length_bytes + rows.header().unit_length();
        let mut earlier: Option<gimli::LineRow> = None;
        while let Ok(Some((header, row))) = rows.next_row() {
            let start = std::mem::replace(&mut earlier, Some(*row).filter(|it| !it.end_sequence()));
            let Some(start) = start else { continue };
            let first = wanted.partition_point(|it| it.0 < start.address());
            for &(_, index) in wanted[first..].iter().take_while(|it| it.0 < row.address()) {
                if lines[index].is_none() {
                    lines[index] = line_of(&dwarf, header, &start);
                    rest -= usize::from(lines[index].is_some());
                }
            }
        }
    }
    Some(())
}

/// By the offset of each unit's line program. Before DWARF 5, only the unit has its folder.
fn compilation_folders<'a>(dwarf: &Dwarf<Bytes<'a>>) -> HashMap<usize, Bytes<'a>> {
    let mut units = dwarf.units();
    let headers = std::iter::from_fn(|| units.next().ok()?);
    let folders = headers.filter_map(|header| {
        let unit = dwarf.unit(header).ok()?;
        Some((unit.line_program?.header().offset().0, unit.comp_dir?))
    });
    folders.collect()
}

fn line_of(
    dwarf: &Dwarf<Bytes<'_>>,
    header: &LineProgramHeader<Bytes<'_>>,
    row: &gimli::LineRow,
) -> Option<SourceLine> {
    let file = row.file(header)?;
    let folder = file
        .directory(header)
        .filter(|_| file.directory_index() != 0);
    let mut path = PathBuf::new();
    for part in [header.directory(0), folder, Some(file.path_name())] {
        let text = part.and_then(|it| dwarf.attr_line_string(it).ok());
        path.extend(
            text.map(|it| it.to_string_lossy().into_owned())
                .filter(|it| it != "."),
        );
    }
    Some(SourceLine {
        path: path.display().to_string(),
        line: row.line()?.get(),
        column: match row.column() {
            gimli::ColumnType::Column(column) => Some(column.get()),
            gimli::ColumnType::LeftEdge => None,
        },
    })
}

/// A section's contents, unpacked and with its relocations applied.
fn section<'a>(image: &Image<'a>, table: &Sections<'a>, name: &str) -> Option<Cow<'a, [u8]>> {
    let (index, header) = image.find_section(name).ok()??;
    let mut bytes = match header.compression(LE, image.bytes).ok()? {
        None => Cow::Borrowed(header.data(LE, image.bytes).ok()?),
        Some((how, offset, size)) => {
            let packed = crate::bytes::range(image.bytes, offset, size, "").ok()?;
            let is_zstd = how.ch_type(LE) == elf::ELFCOMPRESS_ZSTD;
            Cow::Owned(unpack_section(packed, how.ch_size(LE), is_zstd).ok()?)
        }
    };
    let patches = table.iter().find(|it| {
        matches!(it.sh_type(LE), elf::SHT_RELA | elf::SHT_REL) && it.info_link(LE) == index
    });
    if let Some(patches) = patches.filter(|_| !image.is_linked) {
        relocate(image, table, patches, bytes.to_mut())?;
    }
    Some(bytes)
}

fn relocate<'a>(
    image: &Image<'a>,
    table: &Sections<'a>,
    patches: &SectionHeader64<LE>,
    bytes: &mut [u8],
) -> Option<()> {
    let symbols = table.section(patches.link(LE)).ok()?;
    let symbols = image.symbols_in(table, symbols).ok()?.entries;
    for entry in super::relocation::entries(patches, image.bytes)
        .ok()?
        .iter()
    {
        let size = match RelocationKind::from_repr(entry.r_type(LE, false)) {
            Some(RelocationKind::Abs32) => 4,
            Some(RelocationKind::Abs64) => 8,
            _ => continue,
        };
        let symbol = symbols.get(entry.r_sym(LE, false) as usize)?;
        let start = usize::try_from(entry.r_offset.get(LE)).ok()?;
        let field = bytes.get_mut(start..)?.get_mut(..size)?;
        let addend = match patches.sh_type(LE) {
            elf::SHT_REL => (field.iter().rev()).fold(0, |sum, &it| sum << 8 | u64::from(it)),
            _ => entry.r_addend.get(LE) as u64,
        };
        // A field of 4 bytes is an offset in a section of DWARF, and drops the index.
        let base = u64::from(symbol.st_shndx(LE)) << SECTION_SHIFT;
        let value = base.wrapping_add(symbol.st_value(LE)).wrapping_add(addend);
        field.copy_from_slice(&value.to_le_bytes()[..size]);
    }
    Some(())
}
