//! Each code section with what an analysis must know of it: its functions, and its open fields.

use std::collections::BTreeMap;
use std::ops::Range;

use amdgpu_analysis::{Code, Outline};

use super::code::{CodeMap, CodeSection};
use super::image::Image;
use super::location::Location;
use super::relocation::{Relocation, relocations};
use crate::error::{ErrorKind, Result};

struct Section {
    /// Where it lies in the file.
    extent: Range<usize>,
    outline: Outline,
}

/// The code sections, by their starts.
pub(crate) struct Outlines(BTreeMap<Location, Section>);

impl Outlines {
    pub fn new(image: &Image<'_>, map: &CodeMap) -> Result<Self> {
        let pending = relocations(image)?;
        let outlines = CodeSection::all_in(image)?.into_iter().map(|section| {
            let (start, size) = (section.code().location(), section.code().bytes().len());
            let end = start.with_address(start.address() + size as u64);
            let first = pending.partition_point(|it| it.location() < start);
            let fields = pending[first..]
                .iter()
                .map(Relocation::location)
                .take_while(|&it| it < end);
            let functions = map
                .pieces(image.bytes, start..end)
                .map(|it| it.address()..it.address() + it.bytes().len() as u64);
            let outline = Outline::default()
                .with_functions(functions)
                .with_relocations(fields.map(Location::address));
            let extent = section.file_offset..section.file_offset + size;
            (start, Section { extent, outline })
        });
        Ok(Self(outlines.collect()))
    }

    /// The section that holds `entry`, for a wave that starts there.
    pub fn code_at<'a>(&'a self, file: &'a [u8], entry: Location) -> Result<Code<'a>> {
        let (start, section) = self
            .0
            .range(..=entry)
            .next_back()
            .ok_or(ErrorKind::NoCode)?;
        Ok(Code::new(&file[section.extent.clone()], start.address())
            .with_entry(entry.address())
            .with_outline(&section.outline))
    }
}
