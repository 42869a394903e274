//! Where a host's ELF file keeps device code.

use std::ops::Range;

use memchr::memmem;
use object::LittleEndian as LE;
use object::elf::{self, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader};

use super::header::{Sections, damaged, header, section_names, sections};
use crate::bundle::{after_misspelt, is_likely_bundle};
use crate::bytes::range;
use crate::error::{ObjectError, Result};

// Names are matched by prefix, so that none is scanned to its end.
const FAT_BINARY: &[u8] = b".hip_fatbin\0";
const OFFLOADING: &[u8] = b".llvm.offloading";
const KPACK_REFERENCE: &[u8] = b".rocm_kpack_ref\0";
/// Before linking, clang's old driver gives each entry of a bundle a section, named this and its ID.
const BUNDLE_ENTRY: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const LONGEST_ID_BYTES: usize = 256;

pub(crate) enum DeviceCode<'a> {
    Sections(Vec<DeviceSection<'a>>),
    KpackReference(&'a [u8]),
    /// The file has no section table.
    Unlisted,
}

pub(crate) struct DeviceSection<'a> {
    pub extent: Range<usize>,
    /// The bytes before and after it that belong to no section.
    pub margins: [Range<usize>; 2],
    /// Its ID if it is one entry of a bundle. Otherwise it is a run of bundles.
    pub entry_id: Option<&'a [u8]>,
}

pub(crate) fn device_code(file: &[u8]) -> Result<DeviceCode<'_>> {
    let class = file.strip_prefix(&elf::ELFMAG);
    if matches!(
        class,
        Some([elf::ELFCLASS32, ..] | [_, elf::ELFDATA2MSB, ..])
    ) {
        return Err(ObjectError::foreign("a 32-bit or big-endian ELF file"));
    }
    let sections = sections(file)?;
    if sections.is_empty() {
        return Ok(DeviceCode::Unlisted);
    }
    let host = Host {
        file,
        names: section_names(file, &sections)?,
        sections,
    };
    if let Some(section) = host.named(KPACK_REFERENCE).next() {
        return Ok(DeviceCode::KpackReference(
            section.data(LE, file).map_err(damaged)?,
        ));
    }
    host.check_names()?;
    let found = host.device_sections()?;
    if found.is_empty() {
        return Err(host.why_no_code());
    }
    Ok(DeviceCode::Sections(found))
}

struct Host<'a> {
    file: &'a [u8],
    sections: Sections<'a>,
    names: &'a [u8],
}

impl<'a> Host<'a> {
    /// The section's name, and all that follows it in the table of names.
    fn name_onward(&self, section: &SectionHeader64<LE>) -> &'a [u8] {
        self.names
            .get(section.sh_name(LE) as usize..)
            .unwrap_or_default()
    }

    fn named(&self, prefix: &[u8]) -> impl Iterator<Item = &'a SectionHeader64<LE>> {
        self.sections
            .iter()
            .filter(move |section| self.name_onward(section).starts_with(prefix))
    }

    fn device_sections(&self) -> Result<Vec<DeviceSection<'a>>> {
        let mut found = Vec::new();
        for section in self.sections.iter() {
            let name = self.name_onward(section);
            let entry_id = name.strip_prefix(BUNDLE_ENTRY).and_then(|id| {
                id[..id.len().min(LONGEST_ID_BYTES)]
                    .split(|&byte| byte == 0)
                    .next()
            });
            let what = if name.starts_with(FAT_BINARY) {
                "the .hip_fatbin section"
            } else if name.starts_with(OFFLOADING) || entry_id.is_some() {
                "a section of device code"
            } else {
                continue;
            };
            if let Some((offset, size)) = section.file_range(LE) {
                range(self.file, offset, size, what)?;
                found.push((offset as usize..(offset + size) as usize, entry_id));
            }
        }
        if found.iter().map(|(extent, _)| extent.len()).sum::<usize>() > self.file.len() {
            return Err(ObjectError::damaged(
                "ELF file",
                "its sections of device code overlap",
            ));
        }
        if found.is_empty() {
            return Ok(Vec::new());
        }
        let mut gaps = self.gaps();
        let sections = found.into_iter().map(|(extent, entry_id)| {
            // Each gap is handed out once, however many sections border on it.
            let margins = [extent.start, extent.end].map(|border| {
                let index = gaps.partition_point(|gap| gap.end < border);
                let gap = gaps.get_mut(index).filter(|gap| gap.start <= border);
                gap.map_or(0..0, |gap| std::mem::replace(gap, gap.end..gap.end))
            });
            DeviceSection {
                extent,
                margins,
                entry_id,
            }
        });
        Ok(sections.collect())
    }

    /// The parts of the file that belong to no section, in order.
    fn gaps(&self) -> Vec<Range<usize>> {
        let length = self.file.len() as u64;
        let mut extents = Vec::from_iter(
            self.sections
                .iter()
                .filter_map(|section| section.file_range(LE)),
        );
        extents.sort_unstable();
        let (mut gaps, mut position) = (Vec::new(), 0);
        for (offset, size) in extents
            .into_iter()
            .filter(|&(_, size)| size > 0)
            .chain([(length, 0)])
        {
            if position < offset.min(length) {
                gaps.push(position as usize..offset.min(length) as usize);
            }
            position = position.max(offset.saturating_add(size));
        }
        gaps
    }

    /// Device code is found by name, so the table of names must be sound and lose none of those.
    fn check_names(&self) -> Result<()> {
        let index = header(self.file)?
            .section_strings_index(LE, self.file)
            .map_err(damaged)?;
        let table = self.sections.section(index).map_err(damaged)?;
        // Read from the wrong place, the table would not give its own name, if it has one.
        let names_itself = table.sh_name(LE) == 0
            || [&b".shstrtab"[..], b".strtab"]
                .iter()
                .any(|name| self.name_onward(table).starts_with(name));
        let is_orphan =
            |name| memmem::find(self.names, name).is_some() && self.named(name).next().is_none();
        let is_misnamed = |section: &SectionHeader64<LE>| {
            let name = self.name_onward(section);
            let is_near = |known| after_misspelt(known, name).is_some();
            let holds_code = || section.data(LE, self.file).is_ok_and(is_likely_bundle);
            is_near(KPACK_REFERENCE)
                || is_near(BUNDLE_ENTRY)
                || (is_near(FAT_BINARY) || is_near(OFFLOADING)) && holds_code()
        };
        if !matches!(self.names, [0, .., 0])
            || !names_itself
            || self.sections.iter().any(is_misnamed)
            || [FAT_BINARY, b".llvm.offloading\0", KPACK_REFERENCE]
                .into_iter()
                .any(is_orphan)
        {
            return Err(ObjectError::damaged(
                "ELF file",
                "its sections do not match their table of names",
            ));
        }
        Ok(())
    }

    fn why_no_code(&self) -> ObjectError {
        // A file of debugging information keeps the headers of all sections, and empties them.
        let is_debug_file = self
            .named(b".text\0")
            .any(|section| section.sh_type(LE) == elf::SHT_NOBITS);
        if is_debug_file {
            ObjectError::foreign("a host ELF file of debugging information")
        } else if self
            .named(FAT_BINARY)
            .chain(self.named(OFFLOADING))
            .next()
            .is_some()
        {
            ObjectError::unread(
                "a host ELF file whose device code was taken out, with no word of where to",
            )
        } else {
            ObjectError::foreign("a host ELF file with no .hip_fatbin section")
        }
    }
}
