//! Which sections a file has, in which order, and where each lies.
//!
//! Sections of like permissions form a segment. Each segment starts on a page of its own in memory,
//! at the same place in the page as it has in the file, so the file needs no padding to pages.

use std::collections::HashMap;

use object::{LittleEndian, elf};

use super::input::{Input, Place, Section, SectionId, SectionKind, SymbolId};
use super::records::{FileHeader, ProgramHeader, long, word};

const PAGE_BYTES: u64 = 0x1000;
pub(super) const INIT_ARRAY: &str = ".init_array";
pub(super) const FINI_ARRAY: &str = ".fini_array";
const DATA_REL_RO: &str = ".data.rel.ro";
/// `.text.x` joins `.text`, and so on.
const JOINED: [&str; 7] = [
    ".text",
    ".rodata",
    DATA_REL_RO,
    ".data",
    ".bss",
    INIT_ARRAY,
    FINI_ARRAY,
];

/// What an output section is. They are laid out in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Role {
    Note,
    DynamicSymbols,
    GnuHash,
    Hash,
    DynamicStrings,
    Relocations,
    ReadOnly,
    Code,
    /// Written by the loader, and read-only after that.
    Relocated,
    Dynamic,
    Got,
    RelocatedPadding,
    Data,
    Zeroed,
    Unloaded,
    Symbols,
    SectionNames,
    Strings,
}

/// The segments that are loaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Load {
    ReadOnly,
    Code,
    Relocated,
    Data,
}

impl Role {
    pub fn load(self) -> Option<Load> {
        match self {
            role if role >= Self::Unloaded => None,
            Self::Code => Some(Load::Code),
            Self::Data | Self::Zeroed => Some(Load::Data),
            role if role < Self::Code => Some(Load::ReadOnly),
            _ => Some(Load::Relocated),
        }
    }

    pub fn is_in_file(self) -> bool {
        !matches!(self, Self::RelocatedPadding | Self::Zeroed)
    }

    fn of(section: &Section, name: &str) -> Self {
        match section.kind {
            SectionKind::Code => Self::Code,
            SectionKind::ReadOnly => Self::ReadOnly,
            SectionKind::Note => Self::Note,
            SectionKind::Unloaded => Self::Unloaded,
            SectionKind::Data if section.bytes.is_none() => Self::Zeroed,
            SectionKind::Data => match name {
                DATA_REL_RO | INIT_ARRAY | FINI_ARRAY => Self::Relocated,
                _ => Self::Data,
            },
        }
    }
}

/// Where the sections that were added to a writer have gone.
#[derive(Clone, Debug)]
pub struct Placement {
    sections: Vec<(u64, std::ops::Range<usize>)>,
    is_defined: Vec<bool>,
}

impl Placement {
    /// The address of `section`, and the bytes of the file that hold it and all that it was
    /// joined with.
    pub fn of(&self, section: SectionId) -> Option<(u64, std::ops::Range<usize>)> {
        self.sections.get(section.0).cloned()
    }

    /// Whether the file defines `symbol`, as it does the bounds of sections that were left undefined.
    pub fn defines(&self, symbol: SymbolId) -> bool {
        self.is_defined.get(symbol.0) == Some(&true)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Output<'a> {
    pub name: &'a str,
    pub role: Role,
    pub align: u64,
    pub size: u64,
    pub address: u64,
    pub offset: u64,
}

impl<'a> Output<'a> {
    pub fn new(name: &'a str, role: Role, align: u64, size: u64) -> Self {
        Self {
            name,
            role,
            align,
            size,
            address: 0,
            offset: 0,
        }
    }
}

pub(super) struct Layout<'a> {
    pub outputs: Vec<Output<'a>>,
    /// For each input section, its output and its offset in that.
    places: Vec<(usize, u64)>,
}

impl<'a> Layout<'a> {
    /// Joins the input's sections, and puts them in order with the linker's own.
    pub fn new(input: &'a Input, own: impl Iterator<Item = Output<'a>>) -> Self {
        let mut groups: Vec<(Output<'a>, Vec<usize>)> = own.map(|it| (it, Vec::new())).collect();
        let mut known = HashMap::new();
        for (index, section) in input.sections.iter().enumerate() {
            let name = joined_name(&section.name);
            let role = Role::of(section, name);
            let group = *known.entry((name, role)).or_insert_with(|| {
                groups.push((Output::new(name, role, 1, 0), Vec::new()));
                groups.len() - 1
            });
            groups[group].1.push(index);
        }
        groups.sort_by_key(|(output, _)| output.role);

        let mut places = vec![(0, 0); input.sections.len()];
        for (at, (output, members)) in groups.iter_mut().enumerate() {
            members.sort_by_key(|&index| priority(&input.sections[index].name));
            for &index in members.iter() {
                let section = &input.sections[index];
                let offset = output.size.next_multiple_of(section.align_bytes);
                output.size = offset + section.size_bytes;
                output.align = output.align.max(section.align_bytes);
                places[index] = (at, offset);
            }
        }
        let outputs = groups.into_iter().map(|(output, _)| output).collect();
        Self { outputs, places }
    }

    /// Gives each section its address and offset.
    pub fn place(&mut self) {
        let start = size_of::<FileHeader>() as u64 + self.segment_table_bytes();
        let (mut address, mut offset, mut load) = (start, start, Load::ReadOnly);
        for index in 0..self.outputs.len() {
            let mut output = self.outputs[index];
            let Some(own_load) = output.role.load() else {
                output.offset = offset.next_multiple_of(output.align);
                offset = output.offset + output.size;
                self.outputs[index] = output;
                continue;
            };
            let starts_segment = std::mem::replace(&mut load, own_load) != own_load;
            if starts_segment {
                address = address.next_multiple_of(PAGE_BYTES) + address % PAGE_BYTES;
            }
            output.address = address.next_multiple_of(output.align);
            if starts_segment {
                offset += output.address.wrapping_sub(offset) % self.segment_align(load);
            } else if output.role.is_in_file() {
                offset += output.address - address;
            }
            output.offset = offset;
            address = output.address + output.size;
            if output.role == Role::RelocatedPadding {
                output.size = address.next_multiple_of(PAGE_BYTES) - address;
            } else if output.role.is_in_file() {
                offset += output.size;
            }
            self.outputs[index] = output;
        }
    }

    fn in_segment(&self, load: Load) -> impl Iterator<Item = &Output<'a>> + Clone {
        (self.outputs.iter()).filter(move |output| output.role.load() == Some(load))
    }

    fn segment_align(&self, load: Load) -> u64 {
        (self.in_segment(load)).fold(PAGE_BYTES, |align, output| align.max(output.align))
    }

    pub fn find(&self, role: Role) -> Option<&Output<'a>> {
        self.outputs.iter().find(|output| output.role == role)
    }

    /// The address of one of the linker's own sections, or 0 if the file has no need of it.
    pub fn address_of(&self, role: Role) -> u64 {
        self.find(role).map_or(0, |output| output.address)
    }

    pub fn output_index(&self, section: SectionId) -> usize {
        self.places[section.0].0
    }

    pub fn address(&self, section: SectionId) -> u64 {
        let (output, offset) = self.places[section.0];
        self.outputs[output].address + offset
    }

    pub fn file_offset(&self, section: SectionId) -> u64 {
        let (output, offset) = self.places[section.0];
        self.outputs[output].offset + offset
    }

    pub fn placement(&self, input: &Input) -> Placement {
        let places = self.places.iter().map(|&(output, offset)| {
            let it = &self.outputs[output];
            (
                it.address + offset,
                it.offset as usize..(it.offset + it.size) as usize,
            )
        });
        Placement {
            sections: places.collect(),
            is_defined: (input.symbols.iter().map(|it| it.place != Place::Undefined)).collect(),
        }
    }

    /// `ld.lld` drops the header of a segment whose sections are all empty, but keeps its room.
    fn segment_table_bytes(&self) -> u64 {
        let largest = |load| self.in_segment(load).map(|output| output.size).max();
        let empty = [Load::Code, Load::Data]
            .into_iter()
            .filter(|&load| largest(load) == Some(0));
        ((self.segment_count() + empty.count()) * size_of::<ProgramHeader>()) as u64
    }

    /// The program headers. Their number is the same before and after [`place`](Self::place).
    pub fn segments(&self) -> Vec<ProgramHeader> {
        let of_role = |role| self.outputs.iter().filter(move |it| it.role == role);
        let mut segments = Vec::with_capacity(10);
        segments.push(segment(elf::PT_PHDR, READ, 8, [].into_iter()));
        for (load, flags) in self.loads() {
            let align = self.segment_align(load);
            segments.push(segment(elf::PT_LOAD, flags, align, self.in_segment(load)));
        }
        let relocated = self.in_segment(Load::Relocated);
        segments.extend([
            segment(elf::PT_DYNAMIC, WRITE, 8, of_role(Role::Dynamic)),
            segment(elf::PT_GNU_RELRO, READ, 1, relocated),
            segment(elf::PT_GNU_STACK, WRITE, 0, [].into_iter()),
        ]);
        let notes = of_role(Role::Note);
        segments.extend(notes.map(|it| segment(elf::PT_NOTE, READ, it.align, [it].into_iter())));

        debug_assert_eq!(segments.len(), self.segment_count());
        let table_start = size_of::<FileHeader>() as u64;
        span(&mut segments[0], table_start, self.segment_table_bytes());
        // The first segment also loads the headers.
        let end = segments[1].p_offset.get(LittleEndian) + segments[1].p_filesz.get(LittleEndian);
        span(&mut segments[1], 0, end);
        segments
    }

    /// The length of that.
    pub fn segment_count(&self) -> usize {
        let notes = self.outputs.iter().filter(|it| it.role == Role::Note);
        4 + self.loads().count() + notes.count()
    }

    /// The segments to load that are not empty, with their flags.
    fn loads(&self) -> impl Iterator<Item = (Load, u32)> {
        let all = [
            (Load::ReadOnly, READ),
            (Load::Code, READ | elf::PF_X),
            (Load::Relocated, WRITE),
            (Load::Data, WRITE),
        ];
        (all.into_iter()).filter(|&(load, _)| self.in_segment(load).any(|output| output.size != 0))
    }
}

const READ: u32 = elf::PF_R;
const WRITE: u32 = elf::PF_R | elf::PF_W;

fn segment<'a>(
    p_type: u32,
    p_flags: u32,
    p_align: u64,
    outputs: impl Iterator<Item = &'a Output<'a>> + Clone,
) -> ProgramHeader {
    let first = outputs.clone().next();
    let (address, offset) = first.map_or((0, 0), |first| (first.address, first.offset));
    let end = |output: &Output<'_>| output.address + output.size - address;
    let in_file = outputs.clone().filter(|output| output.role.is_in_file());
    ProgramHeader {
        p_type: word(p_type),
        p_flags: word(p_flags),
        p_offset: long(offset),
        p_vaddr: long(address),
        p_paddr: long(address),
        p_filesz: long(in_file.last().map_or(0, end)),
        p_memsz: long(outputs.last().map_or(0, end)),
        p_align: long(p_align),
    }
}

fn span(segment: &mut ProgramHeader, start: u64, size: u64) {
    let (start, size) = (long(start), long(size));
    (segment.p_offset, segment.p_vaddr, segment.p_paddr) = (start, start, start);
    (segment.p_filesz, segment.p_memsz) = (size, size);
}

pub(super) fn joined_name(name: &str) -> &str {
    let joins = |joined: &&str| {
        let rest = name.strip_prefix(joined);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    JOINED.into_iter().find(joins).unwrap_or(name)
}

/// `.init_array.101` comes before `.init_array.200`, and both before `.init_array`.
pub(super) fn priority(name: &str) -> u32 {
    let rest = name
        .strip_prefix(INIT_ARRAY)
        .or(name.strip_prefix(FINI_ARRAY));
    let number = rest.and_then(|rest| rest.strip_prefix('.')?.parse().ok());
    number.unwrap_or(u32::MAX)
}
