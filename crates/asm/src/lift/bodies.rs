//! From sections of bytes to bodies in which each address is a label or a symbol.

use std::collections::BTreeMap;
use std::ops::Range;

use amdgpu_abi::KernelDescriptor;
use amdgpu_body::{Alignment, Body, Entry, Item, Label, Op, Origin, Part, Place, Reference, Value};
use amdgpu_codec::{Flow, Inst, Target};
use amdgpu_object::write::Binding;
use amdgpu_object::{RelocationKind, SymbolKind};
use foldhash::{HashMap, HashSet};

use super::distance::Distance;
use super::error::{LiftError, Remark, Unfollowed};
use super::image::{Image, Pointer, RawKernel, RawSection, RawSymbol};
use super::sweep::{self, Frozen, NOP, is_filler, second_entry_bytes};
use super::{Destination, Kernel, Link, Meaning, Module, Section, Spot, Symbol};

const LOG2_ENTRY_ALIGN: u8 = KernelDescriptor::ENTRY_ALIGN_BYTES.ilog2() as u8;
/// The most alignment that data among code is taken to need.
const LOG2_DATA_ALIGN: u8 = 6;

/// A section on its way to a body.
struct Draft {
    body: Body,
    instructions: Vec<(u64, Inst)>,
    /// Descriptors and relocated data: what else no label may cut, with its size.
    wholes: BTreeMap<u64, (u64, Option<Value>)>,
    references: HashMap<u64, Reference>,
    labels: BTreeMap<u64, Label>,
    /// The alignment that what starts at an address must keep.
    alignments: BTreeMap<u64, u8>,
}

struct Lifter<'a> {
    image: &'a Image<'a>,
    drafts: Vec<Draft>,
    links: HashMap<Link, u32>,
    /// The end of the `s_getpc_b64` that each instruction's literal counts from.
    counters: HashMap<u64, u64>,
    remarks: Vec<Remark>,
}

pub(super) fn module(image: Image<'_>) -> Result<Module, LiftError> {
    let mut lifter = Lifter {
        image: &image,
        drafts: Vec::new(),
        links: HashMap::default(),
        counters: HashMap::default(),
        remarks: Vec::from_iter(image.has_debug.then_some(Remark::DebugDropped)),
    };
    let found = lifter.draft_sections()?;
    for (section, (distances, mut frozen)) in found.into_iter().enumerate() {
        distances
            .iter()
            .for_each(|it| lifter.add_distance(section, it));
        lifter.add_branches(section, &mut frozen);
        lifter.pin(section, frozen);
    }
    for (&address, pointer) in &image.pointers {
        lifter.add_pointer(address, pointer)?;
    }
    let symbols = Vec::from_iter(image.symbols.iter().map(|it| lifter.symbol(it)));
    let kernels = lifter.add_entries(&symbols);

    let Lifter {
        drafts,
        links,
        remarks,
        ..
    } = lifter;
    let mut links = Vec::from_iter(links);
    links.sort_by_key(|&(_, index)| index);
    let sections = drafts.into_iter().zip(&image.sections);
    Ok(Module {
        target_id: image.target_id,
        version: image.version,
        is_linked: image.is_linked,
        sections: sections.map(|(draft, raw)| draft.finish(raw)).collect(),
        symbols,
        links: links.into_iter().map(|(link, _)| link).collect(),
        kernels,
        notes: image.notes,
        remarks,
    })
}

fn field_of(kind: RelocationKind) -> (Part, bool, bool) {
    use RelocationKind::*;
    let part = match kind {
        Abs32Hi | Rel32Hi | Gotpcrel32Hi => Part::High,
        Abs64 | Rel64 | Relative64 => Part::Whole,
        _ => Part::Low,
    };
    let is_distance = !matches!(kind, Abs32Lo | Abs32Hi | Abs32 | Abs64 | Relative64);
    (
        part,
        is_distance,
        matches!(kind, Gotpcrel | Gotpcrel32Lo | Gotpcrel32Hi),
    )
}

impl Lifter<'_> {
    #[allow(clippy::type_complexity, reason = "it is taken apart at once")]
    fn draft_sections(&mut self) -> Result<Vec<(Vec<Distance>, Vec<Frozen>)>, LiftError> {
        let (image, mut found) = (self.image, Vec::new());
        let first = image
            .kernels
            .first()
            .map(|it| it.descriptor.target(image.target_id));
        for (index, section) in image.sections.iter().enumerate() {
            let swept = match section.is_code() {
                true => sweep::sweep(image, index)?,
                false => sweep::Swept::default(),
            };
            let mut wholes = BTreeMap::new();
            if section.header.is_zeroed {
                wholes.insert(
                    section.header.address,
                    (section.header.size_bytes + 1, None),
                );
            }
            self.drafts.push(Draft {
                body: Body::new(first.unwrap_or(Target::new(image.target_id))),
                instructions: swept.instructions,
                wholes,
                references: HashMap::default(),
                labels: BTreeMap::new(),
                alignments: BTreeMap::new(),
            });
            found.push((swept.distances, swept.frozen));
        }
        let descriptors = image
            .kernels
            .iter()
            .map(|it| (it.descriptor_address, KernelDescriptor::SIZE_BYTES));
        let fields = image
            .pointers
            .iter()
            .map(|(&at, it)| (at, field_of(it.kind).0.size_bytes()));
        for (address, size_bytes) in descriptors.chain(fields) {
            let Some(section) = image.section_at(address) else {
                continue;
            };
            let (draft, end) = (&mut self.drafts[section], address + size_bytes as u64);
            let is_free = draft.whole_at(address).is_none()
                && draft.wholes.range(address..end).next().is_none()
                && draft.whole_at(end - 1).is_none()
                && end <= image.sections[section].end();
            if is_free {
                draft.wholes.insert(address, (size_bytes as u64, None));
            }
        }
        Ok(found)
    }

    fn spot(&mut self, section: usize, address: u64) -> Spot {
        let (raw, draft) = (&self.image.sections[section], &mut self.drafts[section]);
        let inside = address.clamp(raw.header.address, raw.end());
        let start = draft.whole_at(inside).unwrap_or(inside);
        Spot {
            section,
            label: *draft
                .labels
                .entry(start)
                .or_insert_with(|| draft.body.label()),
            addend: address.wrapping_sub(start) as i64,
        }
    }

    fn link(&mut self, to: Destination, is_indirect: bool) -> Place {
        let next = self.links.len() as u32;
        amdgpu_body::Symbol(*self.links.entry(Link { to, is_indirect }).or_insert(next)).into()
    }

    /// What code or data of `section` calls `address`, and the bytes past that.
    fn place(&mut self, section: usize, address: u64) -> (Place, i64) {
        let home = self.image.section_near(address).unwrap_or(section);
        let spot = self.spot(home, address);
        let (raw, draft) = (&self.image.sections[home], &mut self.drafts[home]);
        if raw.is_code() && raw.holds(address) && draft.whole_at(address).is_none() {
            let aligned = (address - raw.header.address).trailing_zeros() as u8;
            draft
                .alignments
                .entry(address)
                .or_insert(aligned.min(LOG2_DATA_ALIGN));
        }
        match home == section {
            true => (spot.label.into(), spot.addend),
            false => (
                self.link(Destination::Spot(Spot { addend: 0, ..spot }), false),
                spot.addend,
            ),
        }
    }

    /// The entry of the global offset table that holds `pointer`.
    fn table_entry(&mut self, section: usize, pointer: &Pointer) -> Place {
        let to = match (pointer.symbol, self.image.target_of(pointer)) {
            (Some(symbol), None) => Destination::Symbol(symbol),
            (Some(symbol), _) if pointer.addend == 0 => Destination::Symbol(symbol),
            (_, address) => {
                let address = address.unwrap_or_default();
                let home = self.image.section_near(address).unwrap_or(section);
                Destination::Spot(self.spot(home, address))
            }
        };
        self.link(to, true)
    }

    fn add_distance(&mut self, section: usize, distance: &Distance) {
        let image = self.image;
        for literal in &distance.literals {
            self.counters.insert(literal.inst, distance.pc);
            if image.pointers.contains_key(&(literal.inst + 4)) {
                continue;
            }
            let entry = image.pointers.get(&distance.target);
            let (to, addend) = match entry.filter(|_| image.section_at(distance.target).is_none()) {
                Some(pointer) => (self.table_entry(section, pointer), 0),
                None => self.place(section, distance.target),
            };
            let value = Value {
                to,
                addend: addend.wrapping_add(literal.addend),
                from: Some(self.spot(section, distance.pc).label),
                part: literal.part,
            };
            self.drafts[section]
                .references
                .insert(literal.inst, Reference::Literal(Box::new(value)));
        }
    }

    fn add_branches(&mut self, section: usize, frozen: &mut Vec<Frozen>) {
        let raw = &self.image.sections[section];
        let instructions = self.drafts[section].instructions.iter();
        let branches = instructions.filter_map(|(at, inst)| Some((*at, inst.branch_target(*at)?)));
        for (address, target) in Vec::from_iter(branches) {
            if self.image.pointers.contains_key(&address) {
                continue;
            }
            let spot = self.spot(section, target);
            if spot.addend == 0 {
                self.drafts[section]
                    .references
                    .insert(address, Reference::Branch(spot.label.into()));
                continue;
            }
            frozen.push(Frozen {
                address,
                why: Unfollowed::StrayBranch,
                range: address.min(target).max(raw.header.address)
                    ..(address + 4).max(target).min(raw.end()),
                ties_sections: false,
            });
        }
    }

    /// Pins the end of each frozen range, and each place in it that only a jump can reach.
    fn pin(&mut self, section: usize, mut frozen: Vec<Frozen>) {
        let raw = &self.image.sections[section];
        let shown = |address: u64| {
            address
                - if self.image.is_linked {
                    0
                } else {
                    raw.header.address
                }
        };
        frozen.sort_by_key(|it| (it.range.start, it.address));
        frozen.dedup_by_key(|it| (it.range.clone(), it.ties_sections));
        let mut ranges: Vec<Range<u64>> = Vec::new();
        for it in frozen {
            let range = it.range.start..without_padding(raw, &self.drafts[section], &it.range);
            self.remarks.push(Remark::Unfollowed {
                address: shown(it.address),
                why: it.why,
                from: shown(range.start),
                to: shown(range.end),
                ties_sections: it.ties_sections,
            });
            match ranges.last_mut().filter(|last| range.start <= last.end) {
                Some(last) => last.end = last.end.max(range.end),
                None => ranges.push(range),
            }
        }
        for range in ranges {
            let instructions = &self.drafts[section].instructions;
            let inside = &instructions[instructions.partition_point(|it| it.0 < range.start)..];
            let ends = (inside.iter().take_while(|it| it.0 < range.end))
                .filter(|(_, inst)| {
                    !matches!(inst.opcode().flow(), Flow::Next | Flow::ConditionalBranch)
                })
                .map(|(address, inst)| address + inst.size_bytes() as u64);
            let mut ends = Vec::from_iter(ends.chain([range.end]));
            ends.dedup();
            ends.into_iter()
                .for_each(|end| self.pin_distance(section, range.start..end));
        }
    }

    fn pin_distance(&mut self, section: usize, range: Range<u64>) {
        let (from, to) = (
            self.spot(section, range.start),
            self.spot(section, range.end),
        );
        let bytes = (range.end - range.start).wrapping_add_signed(from.addend - to.addend);
        self.drafts[section].body.pin(from.label, to.label, bytes);
    }

    fn add_pointer(&mut self, address: u64, pointer: &Pointer) -> Result<(), LiftError> {
        let image = self.image;
        // The rest are the global offset table's, and those of debug information.
        let Some(section) = image.section_at(address) else {
            return Ok(());
        };
        let refusal = || LiftError::Relocation {
            address: if image.is_linked {
                address
            } else {
                address - image.sections[section].header.address
            },
            reason: "it does not fill in a literal, a branch or data",
        };
        let start = self.drafts[section].whole_at(address).ok_or_else(refusal)?;
        let (part, is_distance, is_indirect) = field_of(pointer.kind);
        let descriptor = image
            .kernels
            .binary_search_by_key(&start, |it| it.descriptor_address);
        if descriptor.is_ok() {
            let is_entry = address - start == u64::from(KernelDescriptor::ENTRY_FIELD_OFFSET_BYTES);
            return is_entry.then_some(()).ok_or_else(refusal);
        }
        let from = is_distance.then(|| self.counters.get(&start).copied().unwrap_or(start));
        let addend = pointer
            .addend
            .wrapping_sub(from.map_or(0, |from| address.wrapping_sub(from) as i64));
        let (to, addend) = match pointer.symbol {
            _ if is_indirect => (
                self.table_entry(
                    section,
                    &Pointer {
                        addend: 0,
                        ..*pointer
                    },
                ),
                addend,
            ),
            Some(symbol) => (self.link(Destination::Symbol(symbol), false), addend),
            None => self.place(section, pointer.base.wrapping_add_signed(addend)),
        };
        let from = from.map(|from| self.spot(section, from).label);
        let (value, draft) = (
            Value {
                to,
                addend,
                from,
                part,
            },
            &mut self.drafts[section],
        );
        let reference = match (draft.instruction_at(start), draft.wholes.get_mut(&address)) {
            (Some(inst), _) if pointer.kind == RelocationKind::Rel16 => {
                (inst.branch_offset().is_some() && addend == 0).then_some(Reference::Branch(to))
            }
            (Some(inst), _) => {
                let field = inst
                    .literal_offset_bytes()
                    .map(|it| (start + it as u64, inst.size_bytes() - it));
                (field == Some((address, part.size_bytes())))
                    .then(|| Reference::Literal(Box::new(value)))
            }
            (None, Some((_, field))) if !image.sections[section].header.is_zeroed => {
                *field = Some(value);
                return Ok(());
            }
            _ => None,
        };
        draft
            .references
            .insert(start, reference.ok_or_else(refusal)?);
        Ok(())
    }

    fn symbol(&mut self, raw: &RawSymbol) -> Symbol {
        let (attributes, mut end) = (raw.attributes.clone(), None);
        let meaning = match raw.meaning {
            Meaning::At((section, address)) => {
                let (spot, home) = (self.spot(section, address), &self.image.sections[section]);
                if home.is_code() && spot.addend == 0 {
                    let last = address.saturating_add(attributes.size_bytes);
                    let last = (last > address).then(|| self.spot(section, last));
                    end = last.filter(|it| it.addend == 0).map(|it| it.label);
                    let most = match attributes.kind {
                        SymbolKind::Data => LOG2_DATA_ALIGN,
                        SymbolKind::Function if follows_padding(home, address) => LOG2_ENTRY_ALIGN,
                        _ => 0,
                    };
                    self.align(section, address, most);
                }
                Meaning::At(spot)
            }
            Meaning::Number(number) => Meaning::Number(number),
            Meaning::Undefined => Meaning::Undefined,
        };
        Symbol {
            attributes,
            meaning,
            end,
        }
    }

    /// Has `address` keep the alignment that it has, up to `most`.
    fn align(&mut self, section: usize, address: u64, most: u8) {
        let header = &self.image.sections[section].header;
        let log2 = (address - header.address).trailing_zeros() as u8;
        let kept = self.drafts[section].alignments.entry(address).or_default();
        *kept = log2.min(most).min(header.log2_align_bytes).max(*kept);
    }

    /// Makes each kernel and function an entry of its body.
    fn add_entries(&mut self, symbols: &[Symbol]) -> Vec<Kernel> {
        let (mut functions, mut shared) = (BTreeMap::new(), HashSet::default());
        for (symbol, raw) in symbols.iter().zip(&self.image.symbols) {
            if let (SymbolKind::Function, Meaning::At(spot @ Spot { addend: 0, .. })) =
                (raw.attributes.kind, symbol.meaning)
                && self.image.sections[spot.section].is_code()
            {
                shared.extend(
                    (raw.attributes.binding != Binding::Local)
                        .then_some((spot.section, spot.label)),
                );
                functions.insert(
                    (spot.section, spot.label),
                    symbol.end.map(|end| (end, raw.attributes.size_bytes)),
                );
            }
        }
        let kernels = self
            .image
            .kernels
            .iter()
            .filter_map(|it| self.add_kernel(it, &functions));
        let kernels = Vec::from_iter(kernels);
        for kernel in &kernels {
            functions.remove(&(
                kernel.section,
                self.drafts[kernel.section].body.entries()[kernel.entry].start,
            ));
        }
        for ((section, start), end) in functions {
            // The callers of a local function are all in the object, and are followed into it.
            let mut entry = Entry::new(start);
            entry.is_function = shared.contains(&(section, start));
            self.drafts[section]
                .body
                .add_entry(end.map_or(entry, |(end, _)| entry.with_end(end)));
        }
        kernels
    }

    fn add_kernel(
        &mut self,
        raw: &RawKernel,
        functions: &BTreeMap<(usize, Label), Option<(Label, u64)>>,
    ) -> Option<Kernel> {
        let (image, address) = (self.image, raw.descriptor_address);
        let (section, home) = (image.section_at(raw.entry)?, image.section_at(address)?);
        self.drafts[home].wholes.get(&address)?;
        let (start, target) = (
            self.spot(section, raw.entry).label,
            raw.descriptor.target(image.target_id),
        );
        self.align(section, raw.entry, LOG2_ENTRY_ALIGN);
        if let Some(bytes) = second_entry_bytes(&raw.descriptor, target)
            && image.sections[section].holds(raw.entry + bytes)
        {
            self.align(section, raw.entry + bytes, LOG2_ENTRY_ALIGN);
            self.pin_distance(section, raw.entry..raw.entry + bytes);
        }
        let end = functions.get(&(section, start)).copied().flatten();
        let entry = Entry::new(start).with_descriptor(raw.descriptor);
        let body = &mut self.drafts[section].body;
        body.add_entry(end.map_or(entry, |(end, _)| entry.with_end(end)));
        let follows = |size| raw.descriptor.with_prefetch_for(size, target) == raw.descriptor;
        Some(Kernel {
            name: raw.name.clone(),
            entry: body.entries().len() - 1,
            descriptor: self.spot(home, address),
            section,
            prefetches_code: end.is_some_and(|(_, size)| follows(size)) && !follows(0),
        })
    }
}

fn dword_before(section: &RawSection<'_>, address: u64) -> Option<u32> {
    Some(u32::from_le_bytes(
        *section.bytes_from(address.checked_sub(4)?).first_chunk()?,
    ))
}

fn follows_padding(section: &RawSection<'_>, address: u64) -> bool {
    dword_before(section, address).is_some_and(is_filler)
}

/// The end of `range`, less any padding before a function or the section's end.
fn without_padding(section: &RawSection<'_>, draft: &Draft, range: &Range<u64>) -> u64 {
    let mut end = range.end;
    while end >= range.start + 4
        && follows_padding(section, end)
        && draft.whole_at(end - 4).is_none()
    {
        end -= 4;
    }
    end
}

impl Draft {
    fn instruction_at(&self, address: u64) -> Option<Inst> {
        let index = self
            .instructions
            .binary_search_by_key(&address, |it| it.0)
            .ok()?;
        Some(self.instructions[index].1)
    }

    /// The start of the instruction, descriptor or field that holds `address`.
    fn whole_at(&self, address: u64) -> Option<u64> {
        let before = &self.instructions[..self.instructions.partition_point(|it| it.0 <= address)];
        let inst = before
            .last()
            .map(|(start, inst)| (*start, inst.size_bytes() as u64));
        let other = self
            .wholes
            .range(..=address)
            .next_back()
            .map(|(&start, it)| (start, it.0));
        let mut near = inst.into_iter().chain(other);
        near.find(|&(start, size)| address - start < size)
            .map(|(start, _)| start)
    }

    fn finish(mut self, raw: &RawSection<'_>) -> Section {
        let start = raw.header.address;
        let end = start + raw.bytes.len() as u64;
        self.body
            .lines_mut()
            .reserve(self.instructions.len() + self.labels.len());
        let mut instructions = std::mem::take(&mut self.instructions)
            .into_iter()
            .peekable();
        let mut labels = std::mem::take(&mut self.labels).into_iter().peekable();
        let (mut address, mut is_aligned) = (start, true);
        loop {
            let origin = Origin((address - start) as u32);
            if let Some((_, label)) = labels.next_if(|it| it.0 <= address) {
                if let Some(&log2 @ 3..) = self.alignments.get(&address).filter(|_| !is_aligned) {
                    self.body.push_from(Alignment::new(log2), origin);
                }
                self.body.push_from(label, origin);
            }
            is_aligned = false;
            if address >= end {
                break;
            }
            if let Some((_, inst)) = instructions.next_if(|it| it.0 == address) {
                let mut op = Op::from(inst);
                if inst.opcode().flow() != Flow::Next || inst.literal_offset_bytes().is_some() {
                    op.reference = self.references.remove(&address);
                }
                self.body.push_from(op, origin);
                address += inst.size_bytes() as u64;
            } else if let Some(&(size, value)) = self.wholes.get(&address) {
                let bytes = || Item::Data(raw.bytes_from(address)[..size as usize].to_vec());
                self.body
                    .push_from(value.map_or_else(bytes, Item::Value), origin);
                address += size;
            } else {
                let stops = [
                    instructions.peek().map(|it| it.0),
                    labels.peek().map(|it| it.0),
                    self.wholes.range(address..).next().map(|it| *it.0),
                ];
                let stop = stops.into_iter().flatten().fold(end, u64::min);
                is_aligned = self.add_data(raw, address..stop, origin);
                address = stop;
            }
        }
        Section {
            header: raw.header.clone(),
            body: self.body,
        }
    }

    /// Adds the bytes, with the padding before what follows as an alignment. Says whether it was one.
    fn add_data(&mut self, raw: &RawSection<'_>, range: Range<u64>, origin: Origin) -> bool {
        let mut bytes = raw.bytes_from(range.start)[..(range.end - range.start) as usize].to_vec();
        if raw.header.name == super::image::ROOM {
            bytes.fill(0);
        }
        // Before data, what looks like padding may be the end of other data.
        let log2 = self
            .alignments
            .get(&range.end)
            .copied()
            .filter(|&it| it > LOG2_DATA_ALIGN);
        let fill = dword_before(raw, range.end).filter(|&it| is_filler(it) && it != 0);
        let alignment = log2.zip(fill).map(|(log2, fill)| {
            let run = bytes
                .rchunks_exact(4)
                .take_while(|&it| it == fill.to_le_bytes())
                .count();
            bytes.truncate(bytes.len() - 4 * run % (1 << log2));
            Alignment {
                fill: (fill != NOP).then_some(fill),
                ..Alignment::new(log2)
            }
        });
        if !bytes.is_empty() {
            self.body.push_from(bytes, origin);
        }
        alignment
            .inspect(|&it| self.body.push_from(it, origin))
            .is_some()
    }
}
