//! The instructions of one entry, in blocks, and how long each keeps its registers busy.

use alloc::vec;
use alloc::vec::Vec;
use core::cell::Cell;
use core::ops::Range;

use amdgpu_abi::EntryLayout;
use amdgpu_codec::{Flow, Operation, Properties};
use amdgpu_operands::InstructionEncoding;
use amdgpu_regalloc::Edge;
use amdgpu_regs::{Bank, Reg, RegSet};
use amdgpu_targets::{Setting, Target};
use smallvec::SmallVec;

use super::describe::{Block, Step, View};
use super::{AllocateError, Contract, Obstacle, Request};
use crate::body::Body;
use crate::error::BodyError;
use crate::line::{Item, Line, Op};
use crate::reference::{Label, Place, Reference};

/// Where a body's labels and entries lie.
pub(super) struct Extents {
    label_lines: Vec<Option<usize>>,
    /// The lines of the labels whose addresses are taken, in order.
    addressed: Vec<usize>,
    /// The first line of each entry and its index, in order.
    starts: Vec<(usize, usize)>,
    entries: Vec<Range<usize>>,
}

impl Extents {
    pub fn new(body: &Body) -> Self {
        let (mut label_lines, mut addressed) = (vec![None; body.label_count()], Vec::new());
        for (index, line) in body.lines.iter().enumerate() {
            match &line.item {
                Item::Label(label) => {
                    if let Some(line) = label_lines.get_mut(label.index()) {
                        *line = Some(index);
                    }
                }
                Item::Value(value) => addressed.push(value.to),
                Item::Op(op) => addressed.extend(address_in(op)),
                _ => {}
            }
        }
        let line_of = |label: Label| *label_lines.get(label.index())?;
        let mut addressed = Vec::from_iter(
            addressed
                .into_iter()
                .filter_map(|it| line_of(label_in(it)?)),
        );
        addressed.sort_unstable();
        addressed.dedup();
        let end = body.lines.len();
        let mut starts = Vec::from_iter(
            body.entries
                .iter()
                .map(|it| line_of(it.start).unwrap_or(end))
                .zip(0..),
        );
        starts.sort_unstable();
        let entries = Vec::from_iter(body.entries.iter().map(|entry| {
            let start = line_of(entry.start).unwrap_or(end);
            let next = starts
                .get(starts.partition_point(|it| it.0 <= start))
                .map_or(end, |it| it.0);
            start..entry.end.and_then(line_of).unwrap_or(next).max(start)
        }));
        Self {
            entries: if entries.is_empty() {
                vec![0..end; 1]
            } else {
                entries
            },
            label_lines,
            addressed,
            starts,
        }
    }

    pub fn lines(&self, entry: usize) -> Range<usize> {
        self.entries[entry].clone()
    }

    /// Whether no earlier entry starts at the same line.
    pub fn is_first(&self, entry: usize) -> bool {
        let first = self
            .starts
            .partition_point(|it| it.0 < self.entries[entry].start);
        self.starts[first].1 == entry
    }

    fn line_of(&self, label: Label) -> Result<usize, BodyError> {
        self.label_lines
            .get(label.index())
            .copied()
            .flatten()
            .ok_or(BodyError::Unbound { label })
    }
}

fn address_in(op: &Op) -> Option<Place> {
    match &op.reference {
        Some(Reference::Literal(value)) => Some(value.to),
        _ => None,
    }
}

const fn label_in(place: Place) -> Option<Label> {
    match place {
        Place::Label(label) => Some(label),
        Place::Symbol(_) => None,
    }
}

impl<'a> View<'a> {
    pub fn new(
        body: &'a Body,
        extents: &Extents,
        entry: usize,
        request: &'a Request,
    ) -> Result<Self, AllocateError> {
        let lines = extents.lines(entry);
        let descriptor = body.entries.get(entry).and_then(|it| it.descriptor);
        let target = body.lines[lines.clone()]
            .iter()
            .find_map(Line::op)
            .map_or(body.target, |op| op.inst.target());
        let layout = descriptor
            .filter(|_| request.entry.is_none())
            .and_then(|it| EntryLayout::from_descriptor(&it, target).ok());
        let mut view = Self {
            body,
            request,
            target,
            is_kernel: descriptor.is_some(),
            entry: request
                .entry
                .unwrap_or_else(|| layout.map_or_else(|| every_register(target), |it| inputs(&it))),
            preloaded: layout.as_ref().map(preloaded).unwrap_or_default(),
            first_virtual: usize::MAX,
            register_count: 0,
            steps: Vec::with_capacity(lines.len()),
            blocks: Vec::new(),
            contracts: Vec::new(),
        };
        view.gather(lines.clone())?;
        view.connect(extents, &lines)?;
        view.hold();
        Ok(view)
    }

    fn gather(&mut self, lines: Range<usize>) -> Result<(), AllocateError> {
        let (mut is_indexed, mut runs_on, mut end) = (false, false, 0);
        for (line, it) in lines.clone().zip(&self.body.lines[lines]) {
            let op = match &it.item {
                Item::Op(op) => op,
                Item::Data(_) | Item::Value(_) if runs_on => {
                    return Err(self.refuse(self.steps.len() - 1, Obstacle::RunsIntoData));
                }
                _ => continue,
            };
            let (opcode, operation) = (op.inst.opcode(), op.inst.opcode().operation());
            is_indexed |= operation == Some(Operation::GprIndexOn);
            self.steps.push(Step {
                line,
                is_indexed,
                is_in_clause: false,
                result_held_for: 0,
                sources_held_for: 0,
                contract: None,
                positions: Cell::new(0),
            });
            is_indexed &= operation != Some(Operation::GprIndexOff);
            runs_on = matches!(
                opcode.flow(),
                Flow::Next | Flow::Call | Flow::ConditionalBranch
            ) && !matches!(operation, Some(Operation::CodeEnd | Operation::Trap));
            for operand in &op.virtuals {
                self.first_virtual = self.first_virtual.min(operand.reg.index());
                end = end.max(operand.reg.index() + 1);
            }
            if let Some(obstacle) = obstacle(op, is_indexed) {
                return Err(self.refuse(self.steps.len() - 1, obstacle));
            }
        }
        self.first_virtual = self.first_virtual.min(end);
        self.register_count = end - self.first_virtual;
        Ok(())
    }

    /// The instructions that the one at `index` may branch or jump to. `None` if it leaves the code.
    fn targets(
        &self,
        index: usize,
        extents: &Extents,
        lines: &Range<usize>,
    ) -> Result<SmallVec<[Option<usize>; 1]>, AllocateError> {
        let at = |line: usize| {
            let step = self.steps.partition_point(|step| step.line < line);
            (lines.contains(&line) && step < self.steps.len()).then_some(step)
        };
        let op = self.op(index);
        if op.inst.opcode().flow() != Flow::Jump {
            return match &op.reference {
                Some(Reference::Branch(Place::Label(label))) => {
                    Ok([at(extents.line_of(*label)?)].into())
                }
                Some(Reference::Branch(Place::Symbol(_))) => Ok([None].into()),
                _ => Err(self.refuse(index, Obstacle::NumericBranch)),
            };
        }
        // A long branch works its address out just before it. Any other jump may go wherever an address is taken.
        let is_plain = |&it: &usize| {
            self.op(it).inst.opcode().encoding() != InstructionEncoding::Sopp
                || self.op(it).inst.opcode().flow() == Flow::Next
        };
        let near = (index.saturating_sub(6)..index)
            .rev()
            .take_while(is_plain)
            .chain([index]);
        let mut near = near.filter(|&it| it == index || self.same_operand(it, index));
        if let Some(label) = near.find_map(|it| label_in(address_in(self.op(it))?)) {
            return Ok([at(extents.line_of(label)?)].into());
        }
        let first = extents
            .addressed
            .partition_point(|&line| line <= lines.start);
        let inside = extents.addressed[first..]
            .iter()
            .take_while(|&&line| line < lines.end);
        Ok(inside.map(|&line| at(line)).chain([None]).collect())
    }

    /// Whether the first operand of one instruction is part of that of another.
    fn same_operand(&self, part: usize, whole: usize) -> bool {
        let first = |index: usize| {
            let op = self.op(index);
            op.virtuals
                .iter()
                .find(|it| it.position == 0)
                .map(|it| it.reg.index())
                .ok_or(op.inst.register(0))
        };
        match (first(part), first(whole)) {
            (Ok(part), Ok(whole)) => part == whole,
            (Err(Some(part)), Err(Some(whole))) => whole.contains(part),
            _ => false,
        }
    }

    fn connect(&mut self, extents: &Extents, lines: &Range<usize>) -> Result<(), AllocateError> {
        let count = self.steps.len();
        let (mut starts_block, mut branches) = (vec![false; count + 1], Vec::new());
        let mut given = Vec::from_iter(&self.request.contracts);
        given.sort_by_key(|it| it.0);
        let mut fallback = None;
        for index in 0..count {
            let flow = self.op(index).inst.opcode().flow();
            let targets = match flow {
                Flow::Next => continue,
                Flow::End => SmallVec::new(),
                Flow::Call | Flow::Return => [None].into(),
                _ => self.targets(index, extents, lines)?,
            };
            if targets.contains(&None) {
                let found = given.binary_search_by_key(&self.steps[index].line, |it| it.0);
                self.steps[index].contract = Some(match found {
                    Ok(place) => self.add_contract(given[place].1),
                    Err(_) if flow == Flow::Call => {
                        return Err(self.refuse(index, Obstacle::NoContract));
                    }
                    Err(_) => *fallback.get_or_insert_with(|| {
                        let reads = self.named_registers();
                        self.add_contract(Contract {
                            reads,
                            ..Contract::default()
                        })
                    }),
                });
            }
            starts_block[index + 1] |= flow != Flow::Call;
            for target in targets.into_iter().flatten() {
                starts_block[target] = true;
                branches.push((index, target));
            }
        }
        starts_block[0] = true;
        let starts = Vec::from_iter((0..count).filter(|&index| starts_block[index]));
        let mut branches = branches.into_iter().peekable();
        for (block, &start) in starts.iter().enumerate() {
            let end = starts.get(block + 1).copied().unwrap_or(count);
            let (opcode, mut successors) = (self.op(end - 1).inst.opcode(), SmallVec::new());
            while let Some((_, target)) = branches.next_if(|it| it.0 == end - 1) {
                successors.push(Edge {
                    to: starts.partition_point(|&start| start < target),
                    is_idle: opcode.operation() == Some(Operation::BranchIfNoLane),
                });
            }
            if end < count
                && matches!(
                    opcode.flow(),
                    Flow::Next | Flow::Call | Flow::ConditionalBranch
                )
            {
                successors.push(Edge {
                    to: block + 1,
                    is_idle: opcode.operation() == Some(Operation::BranchIfAnyLane),
                });
            }
            self.blocks.push(Block {
                steps: start..end,
                successors,
            });
        }
        Ok(())
    }

    fn add_contract(&mut self, contract: Contract) -> usize {
        self.contracts.push(contract);
        self.contracts.len() - 1
    }

    fn named_registers(&self) -> RegSet {
        let mut named = RegSet::new();
        for op in (0..self.steps.len()).map(|index| self.op(index)) {
            let is_named = |position: usize| {
                op.virtuals
                    .iter()
                    .all(|it| usize::from(it.position) != position)
            };
            let operands = op.inst.operands().enumerate().filter(|it| is_named(it.0));
            named.extend(operands.filter_map(|(position, it)| {
                amdgpu_codec::in_vgpr_page(it.reg()?, op.vgpr_page(position))
            }));
        }
        named
    }

    /// A load's result is busy until it must have arrived, even if nothing reads it. Where XNACK may
    /// replay a run of loads, so are their sources until its end.
    fn hold(&mut self) {
        let replays = matches!(self.target.id().xnack(), Setting::On | Setting::Any);
        let mut next_uses = vec![usize::MAX; self.register_count];
        for block in (0..self.blocks.len()).rev() {
            let steps = self.blocks[block].steps.clone();
            let (mut next_wait, mut clause_end, mut clause_kind) = (steps.end, steps.end, None);
            for index in steps.clone().rev() {
                let op = self.op(index);
                let opcode = op.inst.opcode();
                let properties = opcode.properties();
                let is_load = properties.contains(Properties::LOADS)
                    && opcode.encoding() != InstructionEncoding::Sopp;
                let kind = (is_load
                    && replays
                    && !properties.contains(Properties::STORES)
                    && opcode.encoding() != InstructionEncoding::Ds)
                    .then(|| opcode.encoding() == InstructionEncoding::Smem);
                if kind.is_none() || kind != clause_kind {
                    (clause_end, clause_kind) = (index, kind);
                } else {
                    (
                        self.steps[index].is_in_clause,
                        self.steps[index + 1].is_in_clause,
                    ) = (true, true);
                    self.steps[index].sources_held_for = (clause_end - index) as u32;
                }
                if let Some(result) = op.virtuals.iter().find(|it| is_load && it.position == 0) {
                    let used = next_uses[result.reg.index() - self.first_virtual];
                    let until = used.min(next_wait);
                    self.steps[index].result_held_for = (until - index - 1) as u32;
                }
                for operand in &op.virtuals {
                    next_uses[operand.reg.index() - self.first_virtual] = index;
                }
                next_wait = if is_wait(op) { index } else { next_wait };
            }
        }
    }

    /// The line before which code stands that follows an instruction. A label that only marks the
    /// end of the instruction, as after `s_getpc_b64`, must stay there.
    pub fn line_after(&self, index: usize) -> usize {
        let block = &self.blocks[self
            .blocks
            .partition_point(|block| block.steps.end <= index)];
        let mut line = self.steps[index].line + 1;
        while index + 1 < block.steps.end && matches!(self.body.lines[line].item, Item::Label(_)) {
            line += 1;
        }
        line
    }
}

fn is_wait(op: &Op) -> bool {
    use Operation::{WaitCounts, WaitIdle, WaitLds, WaitLoads, WaitLoadsAndLds, WaitScalar};
    matches!(
        op.inst.opcode().operation(),
        Some(WaitCounts | WaitIdle | WaitLds | WaitLoads | WaitLoadsAndLds | WaitScalar)
    )
}

fn obstacle(op: &Op, is_indexed: bool) -> Option<Obstacle> {
    let is_named = |position: usize| {
        op.virtuals
            .iter()
            .all(|it| usize::from(it.position) != position)
    };
    let opcode = op.inst.opcode();
    match opcode.operation() {
        Some(Operation::SetVgprMsb) => return Some(Obstacle::OwnVgprPages),
        Some(Operation::Fork) => return Some(Obstacle::UnknownJump),
        _ if !is_indexed && !opcode.indexes_registers() => return None,
        _ => {}
    }
    let effects = op.inst.effects();
    let mut named = effects
        .reads()
        .chain(effects.writes())
        .filter(|it| it.operand().is_some_and(is_named));
    let is_moved =
        |reg: Reg| is_indexed && reg.bank() == Bank::Vgpr && opcode.encoding().is_vector_alu();
    named
        .find(|it| it.is_indexed() || is_moved(it.reg()))
        .map(|it| Obstacle::IndexedNamed(it.reg()))
}

fn every_register(target: Target) -> RegSet {
    RegSet::allocatable(target) | RegSet::reserved(target)
}

fn inputs(layout: &EntryLayout) -> RegSet {
    let inputs = layout
        .inputs()
        .iter()
        .filter_map(|(_, location)| location.as_reg());
    RegSet::from_iter(inputs.map(Reg::whole)) | preloaded(layout)
}

fn preloaded(layout: &EntryLayout) -> RegSet {
    let sgprs = layout.preload().into_iter().flat_map(|it| it.sgprs());
    sgprs.map(|it| it.0).collect()
}
