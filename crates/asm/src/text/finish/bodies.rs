//! Changing code: a section is gathered as a [`Body`], and its pieces follow that body's layout.
//!
//! The origin of a line is the number of its piece. The body resolves branches to labels. A literal
//! stays a fix-up, and the body is told where it leads only so that the analyses can follow it.

use std::mem::take;

use amdgpu_body::{
    Alignment, Body, BodyError, Entry, Item, Label, Layout, Mend, Op, Origin, Part, Place,
    Reference, Symbol, Value,
};
use amdgpu_object::RelocationKind::{Rel32Hi, Rel32Lo, Rel64};
use amdgpu_object::SymbolKind;
use amdgpu_object::write::{Binding, SectionKind};
use amdgpu_operands::asm::assembler::Term;
use foldhash::HashMap;

use super::Finish;
use super::distances::Distances;
use super::fixups::needs_padding;
use super::layout::{MOST_ROUNDS, Restretched};
use crate::fix::{Action, Fix, Site};
use crate::text::deferred::Slot;
use crate::text::fault::{Fault, Rule};
use crate::text::pieces::{Content, Extent, Fill, Location};
use crate::text::place::SourcePlace;
use crate::text::symbols::SymbolId;
use crate::text::unit::Unit;

/// A section of code as a body.
struct Gathered {
    section: usize,
    body: Body,
    /// The label at the start of each piece that needs one.
    labels: HashMap<usize, Label>,
    /// The symbol of each of the body's entries, if it has one.
    functions: Vec<Option<SymbolId>>,
    /// Whether each entry was on virtual registers.
    is_allocated: Vec<bool>,
    /// The fix-ups that the body settles itself.
    resolved: Vec<usize>,
    /// An instruction that depends on a distance which no label gives.
    unfollowed: Option<usize>,
}

/// What gathering needs of the whole file, by section.
#[derive(Default)]
struct Index {
    /// The fix-up of each instruction that has one, by piece.
    fixups: HashMap<usize, usize>,
    entries: HashMap<usize, Vec<(SymbolId, Location, Option<usize>)>>,
}

impl Finish<'_> {
    /// Allocates virtual registers, mends such code and any that was asked for, and pads the branches that the hardware would take wrongly.
    pub(super) fn change_code(&mut self) {
        let is_virtual = !self.owners.is_empty();
        let mends = self.options.fixes.is_some() || is_virtual;
        let sections = match mends {
            true => self.unit.sections_of_code(),
            false => self.unit.sections_with_faulty_branches(),
        };
        if sections.is_empty() {
            return;
        }
        let index = self.unit.index(mends);
        let gather = |&section: &usize| Gathered::new(&mut self.unit, section, &index, mends);
        let mut all: Vec<_> = sections.iter().map(gather).collect();
        for gathered in all.iter_mut().filter(|_| is_virtual) {
            match self.allocate(&mut gathered.body, &gathered.functions) {
                Some(is_allocated) => gathered.is_allocated = is_allocated,
                None => return,
            }
        }
        for round in 1.. {
            for gathered in &mut all {
                self.lay_out_body(gathered);
            }
            self.unit.expressions.forget();
            let mut outcome = Restretched::default();
            self.unit.restretch_around(&sections, &mut outcome);
            // A LEB128 among the code can keep its size and change its value.
            let is_settled =
                outcome.resized.is_none() && (round > 1 || !self.unit.sections.has_leb128());
            if is_settled || round == MOST_ROUNDS || self.has_errors() {
                self.report_stretches(outcome);
                break;
            }
            all.iter_mut().for_each(|it| it.refill(&mut self.unit));
        }
        let mut is_resolved = vec![false; self.unit.awaited.fixups.len()];
        (all.iter().flat_map(|it| &it.resolved)).for_each(|&fixup| is_resolved[fixup] = true);
        let mut is_resolved = is_resolved.into_iter();
        (self.unit.awaited.fixups).retain(|_| is_resolved.next() == Some(false));
    }

    fn lay_out_body(&mut self, gathered: &mut Gathered) {
        let (least, is_allocated) = (self.options.fixes, &gathered.is_allocated);
        let outcome = match least.is_some() || !is_allocated.is_empty() {
            true => gathered
                .body
                .mend_with(|entry, program| match is_allocated.get(entry) {
                    Some(true) => program.edits(),
                    _ => least.map_or_else(Vec::new, |least| program.edits_for(least)),
                }),
            false => gathered.body.lay_out().map(|layout| (layout, Vec::new())),
        };
        let (layout, mends) = match outcome {
            Ok(done) => done,
            Err(error) => return self.refuse_body(gathered.section, error),
        };
        for mend in mends.iter().filter(|_| least.is_some()) {
            self.note_fix(mend, gathered);
        }
        if self.unit.follow(gathered, layout)
            && let Some(place) = gathered.unfollowed.and_then(|it| self.unit.place_near(it))
        {
            let message = "the code must move, and this depends on a distance that is written as \
                           a number; write it with a label";
            self.report_at(self.log.turn(), place, Fault::new(Rule::Fix, 0..0, message));
        }
    }

    fn note_fix(&mut self, mend: &Mend, gathered: &Gathered) {
        let name = |id| self.unit.expressions.symbols[id].name.clone();
        let fix = self
            .unit
            .place_near(mend.origin.0 as usize)
            .map(|place| Fix {
                action: Action::Edit(mend.edit, mend.at),
                site: Site::Source(place),
                function: gathered.functions[mend.entry].map(name),
            });
        let location = Location::start_of(mend.origin.0 as usize);
        self.fixes.extend(fix.map(|fix| (location, fix)));
    }

    fn refuse_body(&mut self, section: usize, error: BodyError) {
        let first = self.unit.sections.all[section].pieces[0];
        let piece = error.origin().map_or(first, |origin| origin.0 as usize);
        let fault = match error {
            BodyError::OutOfReach { bytes, .. } => {
                let message = format!(
                    "this is {bytes} bytes from its label, and no branch or chain of branches \
                     reaches that"
                );
                Fault::new(Rule::BranchRange, 0..0, message)
            }
            BodyError::Unallocated { .. } => Fault::new(
                Rule::Allocation,
                0..0,
                "this has a virtual register, and is in no kernel or function",
            ),
            _ => Fault::new(Rule::Fix, 0..0, error),
        };
        let place = self.unit.place_near(piece);
        let place = place.expect("only a section that has an instruction is gathered");
        self.report_at(self.log.turn(), place, fault);
    }
}

impl Unit {
    fn sections_of_code(&self) -> Vec<usize> {
        let is_instruction =
            |&piece: &usize| matches!(self.sections.pieces[piece].content, Content::Instruction(_));
        let has_code = |&number: &usize| {
            let section = &self.sections.all[number];
            section.nature.kind == SectionKind::Code && section.pieces.iter().any(is_instruction)
        };
        (0..self.sections.all.len()).filter(has_code).collect()
    }

    fn sections_with_faulty_branches(&mut self) -> Vec<usize> {
        let mut sections = Vec::new();
        for index in 0..self.awaited.fixups.len() {
            let fixup = &self.awaited.fixups[index];
            let (term, here) = (fixup.value.term, self.sections.position(fixup.location));
            if let Slot::Branch(inst) = fixup.slot
                && let Content::Instruction(_) = self.sections.pieces[fixup.location.piece].content
                && let Some(there) = self.evaluate(term).ok().and_then(|it| self.position(it))
                && there.section == here.section
            {
                let distance = (there.offset).wrapping_sub(here.offset + inst.size_bytes() as u64);
                sections.extend(needs_padding(&inst, distance as i64).then_some(here.section));
            }
        }
        sections.sort_unstable();
        sections.dedup();
        sections
    }

    fn index(&mut self, needs_entries: bool) -> Index {
        let mut index = Index::default();
        for (number, fixup) in self.awaited.fixups.iter().enumerate() {
            if let Content::Instruction(_) = self.sections.pieces[fixup.location.piece].content {
                index.fixups.insert(fixup.location.piece, number);
            }
        }
        if !needs_entries {
            return index;
        }
        let kernels = self.awaited.kernels.iter().zip(0..);
        let kernels = kernels.map(|(kernel, number)| (kernel.entry, Some(number)));
        let symbols = self.expressions.symbols.all.iter().zip(0..);
        let functions = symbols.filter(|(symbol, _)| symbol.kind == SymbolKind::Function);
        let functions = functions.map(|(_, id)| (SymbolId(id), None));
        for (id, kernel) in Vec::from_iter(kernels.chain(functions)) {
            let value = self.value_of(id).ok();
            if let Some(start) = value.and_then(|it| self.expressions.location(it)) {
                let section = self.sections.position(start).section;
                (index.entries.entry(section).or_default()).push((id, start, kernel));
            }
        }
        index
    }

    /// The piece that starts at `location`, if one does.
    fn piece_at(&self, location: Location) -> Option<usize> {
        if location.offset == 0 {
            return Some(location.piece);
        }
        let (at, all) = (self.sections.position(location), &self.sections.pieces);
        let pieces = &self.sections.all[at.section].pieces;
        let found = pieces.partition_point(|&piece| all[piece].start < at.offset);
        (pieces.get(found).copied()).filter(|&piece| all[piece].start == at.offset)
    }

    /// The place of a piece if it has one, and else that of the nearest instruction.
    pub(super) fn place_near(&self, piece: usize) -> Option<SourcePlace> {
        let place = |&piece: &usize| match &self.sections.pieces[piece].content {
            Content::Instruction(gathered) => Some(gathered.1.clone()),
            Content::Stretch(stretch) => Some(stretch.place.clone()),
            Content::Bytes => None,
        };
        place(&piece).or_else(|| {
            let pieces = &self.sections.all[self.sections.pieces[piece].section].pieces;
            let (before, after) = pieces.split_at(pieces.iter().position(|&it| it == piece)?);
            after.iter().chain(before.iter().rev()).find_map(place)
        })
    }

    /// Gives each piece the place that it has in `layout`. The answer is whether any has moved.
    fn follow(&mut self, gathered: &Gathered, layout: Layout) -> bool {
        let (lines, mut has_moved) = (gathered.body.lines(), false);
        let offset = |line| layout.offset_of_line(line).unwrap_or_default();
        let (mut next, section) = (0, &mut self.sections.all[gathered.section]);
        for &number in &section.pieces {
            // What was inserted has the origin of the line that it serves, and stands beside it.
            let (first, own) = (next, Origin(number as u32));
            next += lines[first..]
                .iter()
                .take_while(|it| it.origin == own)
                .count();
            let has_field = |&line: &usize| {
                let reference = lines[line].op().and_then(|op| op.reference.as_ref());
                reference.is_some_and(|it| !matches!(it, Reference::Branch(Place::Label(_))))
            };
            let piece = &mut self.sections.pieces[number];
            let start = match ((first..next).find(has_field), &piece.content) {
                (Some(line), Content::Instruction(it)) => {
                    offset(line + 1) - it.0.inst.size_bytes() as u64
                }
                _ => offset(first),
            };
            has_moved |= piece.start != start;
            (piece.start, piece.stored_at) = (start, start as usize);
        }
        section.size_bytes = layout.bytes().len() as u64;
        section.bytes = layout.into_bytes();
        has_moved
    }
}

impl Gathered {
    fn new(unit: &mut Unit, section: usize, index: &Index, mends: bool) -> Self {
        let mut distances = Distances::default();
        if mends {
            distances = unit.anchor_distances(section, &index.fixups);
        }
        let mut gathered = Self {
            section,
            body: Body::new(unit.target_of_code()),
            labels: HashMap::default(),
            functions: Vec::new(),
            is_allocated: Vec::new(),
            resolved: Vec::new(),
            unfollowed: distances.unfollowed,
        };
        let pieces = unit.sections.all[section].pieces.clone();
        let mut item = |&piece: &usize| gathered.item(unit, piece, index, &distances);
        let items = Vec::from_iter(pieces.iter().map(&mut item));
        gathered.add_entries(unit, index.entries.get(&section).map_or(&[], Vec::as_slice));
        for (piece, item) in pieces.into_iter().zip(items) {
            let origin = Origin(piece as u32);
            if let Some(&label) = gathered.labels.get(&piece) {
                gathered.body.push_from(label, origin);
            }
            if let Some(item) = item {
                gathered.body.push_from(item, origin);
            }
        }
        gathered
    }

    /// Kernels come first, and a function that starts where one does is that kernel.
    fn add_entries(&mut self, unit: &mut Unit, entries: &[(SymbolId, Location, Option<usize>)]) {
        let mut starts = foldhash::HashSet::default();
        for &(id, start, kernel) in entries {
            let is_new = starts.insert(unit.sections.position(start).offset);
            if let Some(label) = self
                .label_at(unit, start)
                .filter(|_| is_new || kernel.is_some())
            {
                let descriptor = kernel.and_then(|kernel| unit.descriptor_of(kernel));
                let mut entry = descriptor
                    .into_iter()
                    .fold(Entry::new(label), Entry::with_descriptor);
                // The callers of a local function are all in the file, and are followed into it.
                let binding = unit.expressions.symbols[id].binding;
                entry.is_function =
                    kernel.is_none() && binding.is_some_and(|it| it != Binding::Local);
                self.body.add_entry(entry);
                self.functions.push(Some(id));
            }
        }
        if self.functions.is_empty() {
            let label = self.label(unit.sections.all[self.section].pieces[0]);
            self.body.add_entry(Entry::new(label));
            self.functions.push(None);
        }
    }

    fn label(&mut self, piece: usize) -> Label {
        *(self.labels.entry(piece)).or_insert_with(|| self.body.label())
    }

    /// A label for `location`, if a piece of this section starts there.
    fn label_at(&mut self, unit: &Unit, location: Location) -> Option<Label> {
        let piece = unit.piece_at(location)?;
        (unit.sections.pieces[piece].section == self.section).then(|| self.label(piece))
    }

    fn item(
        &mut self,
        unit: &mut Unit,
        number: usize,
        index: &Index,
        distances: &Distances,
    ) -> Option<Item> {
        let piece = &unit.sections.pieces[number];
        let stored = &unit.sections.all[self.section].bytes[piece.stored_at..];
        let stored = &stored[..piece.size_bytes as usize];
        Some(match &piece.content {
            Content::Bytes if stored.is_empty() => return None,
            Content::Bytes => stored.to_vec().into(),
            Content::Stretch(stretch) => match stretch.extent {
                Extent::Alignment(alignment) => with_fill(alignment, stretch.fill).into(),
                _ => stored.to_vec().into(),
            },
            Content::Instruction(gathered) => {
                let mut op = gathered.0.clone();
                op.reference = match index.fixups.get(&number) {
                    Some(&fixup) => Some(self.reference(unit, fixup, distances)),
                    None => self.numbered_branch(unit, number, &op),
                };
                op.into()
            }
        })
    }

    fn numbered_branch(&mut self, unit: &Unit, piece: usize, op: &Op) -> Option<Reference> {
        let bytes = 4 * i64::from(op.inst.branch_offset()?) + op.inst.size_bytes() as i64;
        let label = self.label_at(unit, Location::start_of(piece).plus(bytes as u64));
        self.unfollowed = self.unfollowed.or(label.is_none().then_some(piece));
        Some(Reference::Branch(label?.into()))
    }

    fn reference(&mut self, unit: &mut Unit, number: usize, distances: &Distances) -> Reference {
        let fixup = &unit.awaited.fixups[number];
        let (term, location, slot) = (fixup.value.term, fixup.location, fixup.slot);
        let unknown = Place::Symbol(Symbol(number as u32));
        let Slot::Literal { bytes } = slot else {
            let there = unit.evaluate(term).ok();
            let there = there.and_then(|it| unit.expressions.location(it));
            let label = there.and_then(|it| self.label_at(unit, it));
            self.resolved.extend(label.map(|_| number));
            return Reference::Branch(label.map_or(unknown, Place::Label));
        };
        let part = if bytes == 8 { Part::Whole } else { Part::Low };
        let value = match distances.anchors.get(&location.piece) {
            Some(&after) => self.distance_from_literal(unit, term, location, after, part),
            None => self.difference(unit, term, part),
        };
        Reference::Literal(Box::new(value.unwrap_or(Value {
            to: unknown,
            addend: 0,
            from: None,
            part,
        })))
    }

    /// `label@rel32@lo+4`, as a distance from the place after its `s_getpc_b64`.
    fn distance_from_literal(
        &mut self,
        unit: &mut Unit,
        term: Term,
        literal: Location,
        after: usize,
        part: Part,
    ) -> Option<Value> {
        let mut value = unit.evaluate(term).ok()?;
        let part = match value.relocation.take() {
            None | Some(Rel32Lo | Rel64) => part,
            Some(Rel32Hi) if part == Part::Low => Part::High,
            Some(_) => return None,
        };
        let gap = unit.sections.position(literal).offset - unit.sections.pieces[after].start;
        let addend = take(&mut value.number).wrapping_sub_unsigned(gap);
        Some(Value {
            to: self
                .label_at(unit, unit.expressions.location(value)?)?
                .into(),
            addend,
            from: Some(self.label(after)),
            part,
        })
    }

    /// `to - from`, or a half of it, as a compiler writes for a far branch.
    fn difference(&mut self, unit: &mut Unit, term: Term, part: Part) -> Option<Value> {
        let (ends, is_high) = unit.expressions.as_difference(term)?;
        let [to, from] = ends.map(|end| {
            let value = unit.evaluate(end).ok()?;
            self.label_at(unit, unit.expressions.location(value)?)
        });
        Some(Value {
            to: to?.into(),
            addend: 0,
            from: Some(from?),
            part: if is_high && part == Part::Low {
                Part::High
            } else {
                part
            },
        })
    }

    /// Puts in the bytes that each stretch has now.
    fn refill(&mut self, unit: &mut Unit) {
        for line in self.body.lines_mut() {
            let piece = line.origin.0 as usize;
            if let Item::Data(bytes) = &mut line.item
                && let Content::Stretch(_) = unit.sections.pieces[piece].content
            {
                bytes.clear();
                unit.write_stretch(piece, bytes);
            }
        }
    }
}

fn with_fill(alignment: Alignment, fill: Fill) -> Alignment {
    let mut dword = Vec::new();
    fill.write(4, &mut dword);
    let dword = dword.try_into().ok().map(u32::from_le_bytes);
    Alignment {
        fill: dword.filter(|_| !matches!(fill, Fill::Nops)),
        ..alignment
    }
}
