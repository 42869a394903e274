//! The little of ELF that kernels need: headers, a host's `.hip_fatbin`, notes and symbols.
//!
//! Code objects and their hosts are 64-bit and little-endian.

mod image;
mod segments;

use std::ops::Range;

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader, SectionTable};

use crate::bytes::range;
use crate::error::{ErrorKind, ObjectError, Result};
pub(crate) use image::{DESCRIPTOR_SUFFIX, DescriptorSymbol, Image, SymbolTable};

pub(crate) type Header = FileHeader64<LE>;
type Sections<'a> = SectionTable<'a, Header>;

/// `e_machine` is at this offset in both ELF classes.
const MACHINE: Range<usize> = 18..20;
/// Where clang's two drivers keep device code that has yet to be linked.
const UNLINKED_SECTIONS: [&[u8]; 2] = [b"__CLANG_OFFLOAD_BUNDLE__", b".llvm.offloading"];

pub(crate) fn is_amdgpu(bytes: &[u8]) -> bool {
    bytes.starts_with(&elf::ELFMAG) && bytes.get(MACHINE) == Some(&elf::EM_AMDGPU.to_le_bytes())
}

/// Says what a file that is not ELF is.
pub(crate) fn foreign(bytes: &[u8]) -> ObjectError {
    let found = match bytes {
        [] => "the file is empty",
        [b'!', b'<', b'a', b'r', b'c', b'h', b'>', ..] => {
            "a static archive; extract its members first"
        }
        [b'B', b'C', 0xc0, 0xde, ..] => "LLVM bitcode, which is not compiled yet",
        _ => "neither an ELF file nor an offload bundle",
    };
    ErrorKind::Foreign { found }.into()
}

pub(crate) fn header(bytes: &[u8]) -> Result<&Header> {
    range(bytes, 0, size_of::<Header>() as u64, "the ELF header")?;
    let header = Header::parse(bytes).map_err(damaged)?;
    header.endian().map_err(damaged)?;
    Ok(header)
}

fn sections(bytes: &[u8]) -> Result<Sections<'_>> {
    let header = header(bytes)?;
    let size = u64::from(header.e_shnum(LE)) * u64::from(header.e_shentsize(LE));
    range(bytes, header.e_shoff(LE), size, "the ELF section table")?;
    header.sections(LE, bytes).map_err(damaged)
}

/// Where a host file's `.hip_fatbin` is, or `None` if the file has no section table.
pub(crate) fn fat_binary(file: &[u8]) -> Result<Option<Range<usize>>> {
    if !file.starts_with(&elf::ELFMAG) {
        return Err(foreign(file));
    }
    if matches!(
        file[elf::ELFMAG.len()..],
        [elf::ELFCLASS32, ..] | [_, elf::ELFDATA2MSB, ..]
    ) {
        return Err(ErrorKind::Foreign {
            found: "a 32-bit or big-endian ELF file",
        }
        .into());
    }
    let sections = sections(file)?;
    if sections.is_empty() {
        return Ok(None);
    }
    let names = header(file)?
        .section_strings_index(LE, file)
        .and_then(|index| sections.section(index)?.data(LE, file));
    let names = names.map_err(damaged)?;
    // By prefix, so that no name is scanned to its end.
    let find = |prefix: &[u8]| {
        let mut named = sections.iter().filter(|section| {
            names
                .get(section.sh_name(LE) as usize..)
                .is_some_and(|name| name.starts_with(prefix))
        });
        named.find_map(|section| section.file_range(LE))
    };
    let Some((offset, size)) = find(b".hip_fatbin\0") else {
        let found = if UNLINKED_SECTIONS
            .into_iter()
            .any(|prefix| find(prefix).is_some())
        {
            "a host ELF file whose device code is not in .hip_fatbin; if built with -fgpu-rdc, link it first"
        } else {
            "a host ELF file with no .hip_fatbin section"
        };
        return Err(ErrorKind::Foreign { found }.into());
    };
    let section = range(file, offset, size, "the .hip_fatbin section")?;
    Ok(Some(offset as usize..offset as usize + section.len()))
}

fn damaged(error: object::Error) -> ObjectError {
    ObjectError::damaged("ELF file", error)
}
