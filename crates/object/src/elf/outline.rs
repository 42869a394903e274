//! Each code section with what an analysis must know of it: its functions, and its open fields.

use std::collections::BTreeMap;
use std::ops::Range;

use super::code::{CodeMap, CodeSection};
use super::image::Image;
use super::location::Location;
use super::relocation::{Relocation, relocations};
use crate::error::{ErrorKind, Result};

struct Outline {
    /// Where the section lies in the file.
    extent: Range<usize>,
    functions: Vec<Range<u64>>,
    relocations: Vec<u64>,
}

/// The code sections, by their starts.
pub(crate) struct Outlines(BTreeMap<Location, Outline>);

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
            let functions = map.pieces(image.bytes, start..end);
            let outline = Outline {
                extent: section.file_offset..section.file_offset + size,
                functions: functions
                    .map(|it| it.address()..it.address() + it.bytes().len() as u64)
                    .collect(),
                relocations: fields.map(Location::address).collect(),
            };
            (start, outline)
        });
        Ok(Self(outlines.collect()))
    }

    /// The section that holds `entry`, for a wave that starts there.
    pub fn code_at<'a>(
        &'a self,
        file: &'a [u8],
        entry: Location,
    ) -> Result<amdgpu_analysis::Code<'a>> {
        let (start, outline) = self
            .0
            .range(..=entry)
            .next_back()
            .ok_or(ErrorKind::NoCode)?;
        Ok(
            amdgpu_analysis::Code::new(&file[outline.extent.clone()], start.address())
                .with_entry(entry.address())
                .with_functions(&outline.functions)
                .with_relocations(&outline.relocations),
        )
    }
}
