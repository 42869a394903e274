//! Carrying claims backward from the reads to the entry.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec;
use alloc::vec::Vec;
use core::mem;

use amdgpu_regs::{Bank, Reg, RegSet, Special};

use super::Fault;
use super::formula::{FALSE, Formula, Formulas, TRUE};
use crate::{
    Access, Allocation, Edit, Function, Halves, Instruction, Kind, Location, Operand, Side, Source,
    Value,
};

// The bits that formulas are over. Those of masks follow.
const EXEC: u32 = 0;
const UNKNOWN: [u32; 2] = [1, 2];
const BOTH: u8 = Halves::Both as u8;

/// One side of a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Term {
    /// A dword of the real machine, or a named one of the ideal machine.
    Register(Reg),
    Lane(Reg, u8),
    Scratch(u32),
    Virtual(u32, u32),
    Constant(u32),
    /// A dword of an operand that the instruction being passed has just written.
    Result(u32, u32),
    /// Something that the other side cannot be.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Equation {
    /// The real side and the ideal side. It is broken if both are [`Term::Other`].
    sides: [Term; 2],
    halves: u8,
    is_scalar: bool,
}

#[derive(Clone, Copy, Debug)]
struct Claim {
    equation: Equation,
    lanes: Formula,
    /// The instruction and operand that made it, or one of them.
    reader: (usize, usize),
}

impl Claim {
    /// Claims with one key are merged. Broken ones stay apart, so that each is reported.
    fn key(&self) -> (Equation, (usize, usize)) {
        let is_broken = self.equation.sides == [Term::Other; 2];
        (self.equation, if is_broken { self.reader } else { (0, 0) })
    }
}

#[derive(Clone, Copy)]
struct Write {
    to: Term,
    from: Term,
    halves: u8,
    lanes: Formula,
}

struct Prover<'a> {
    instructions: &'a [Instruction],
    allocation: &'a Allocation,
    formulas: Formulas,
    exec: Formula,
    /// A mask has so many dwords, and the lane being followed is in this one.
    mask_dwords: u32,
    mask_dword: u32,
    bits: BTreeMap<Term, u32>,
    claims: Vec<Claim>,
    /// What is being written, on the real side and the ideal one.
    writes: [Vec<Write>; 2],
}

pub fn check(
    function: &impl Function,
    instructions: &[Instruction],
    allocation: &Allocation,
) -> Vec<Fault> {
    let mut sources = vec![Vec::new(); function.block_count()];
    for block in 0..sources.len() {
        for edge in function.successors(block) {
            sources[edge.to].push((block, edge.is_idle));
        }
    }
    let mask_dwords = function.target().wave_size().lanes() / 32;
    let sets_exec = instructions.iter().any(|it| it.masks.exec.is_some());
    let mut faults = Vec::new();
    for mask_dword in 0..if sets_exec { mask_dwords } else { 1 } {
        let mut formulas = Formulas::new();
        let mut prover = Prover {
            instructions,
            allocation,
            exec: formulas.bit(EXEC),
            formulas,
            mask_dwords,
            mask_dword,
            bits: BTreeMap::new(),
            claims: Vec::new(),
            writes: Default::default(),
        };
        prover.run(function, &sources, &mut faults);
        if prover.formulas.is_exhausted() {
            return vec![Fault::Unproven];
        }
    }
    faults
}

/// Dword `dword` of what starts at `reg`, unless that is a special register other than `vcc`.
fn register_term(reg: Reg, dword: u32) -> Option<Term> {
    let part = match reg.bank() {
        Bank::Sgpr | Bank::Vgpr | Bank::Agpr => Reg::new(reg.bank(), reg.index()? + dword, 1).ok(),
        _ => reg
            .subreg(dword, 1)
            .filter(|&it| Special::Vcc.reg().contains(it)),
    };
    part.map(Term::Register)
}

fn ideal_term(operand: &Operand, dword: u32) -> Option<Term> {
    match operand.value {
        Value::Virtual(tuple) => Some(Term::Virtual(
            tuple.register,
            u32::from(tuple.first) + dword,
        )),
        Value::Named(reg) => register_term(reg, dword),
    }
}

fn location_term(location: Location, dword: u32) -> Option<Term> {
    match location {
        Location::Register(reg) => register_term(reg, dword),
        Location::Lane { vgpr, lane } => Some(Term::Lane(vgpr, lane)),
        Location::Scratch(first) => Some(Term::Scratch(first.saturating_add(dword))),
    }
}

/// The bank and the dwords of an operand.
pub fn shape(operand: &Operand) -> (Bank, u32) {
    match operand.value {
        Value::Virtual(tuple) => (tuple.bank, tuple.dwords.into()),
        Value::Named(reg) => (reg.bank(), reg.dwords()),
    }
}

/// Whether the instruction's result is known to be its source, or its constant.
pub fn is_transparent(instruction: &Instruction) -> bool {
    let is_whole = |it: &Operand| it.halves == Halves::Both && ideal_term(it, 0).is_some();
    let kind = |it: &Operand| {
        (
            shape(it).0.is_vector(),
            shape(it).1,
            it.ignores_exec && shape(it).0.is_vector(),
        )
    };
    match (instruction.kind, &instruction.operands[..]) {
        (Kind::Copy, [to, from]) => is_whole(to) && is_whole(from) && kind(to) == kind(from),
        (Kind::Constant(_), [to]) => is_whole(to) && shape(to).1 <= 2,
        _ => false,
    }
}

impl Prover<'_> {
    fn run(
        &mut self,
        function: &impl Function,
        sources: &[Vec<(usize, bool)>],
        faults: &mut Vec<Fault>,
    ) {
        let count = sources.len();
        let (mut known, mut pending) = (vec![BTreeMap::new(); count], vec![Vec::new(); count]);
        let (mut queue, mut is_new) = (BTreeSet::from_iter(0..count), vec![true; count]);
        while let Some(block) = queue.pop_last().filter(|_| !self.formulas.is_exhausted()) {
            // Only what a block has not seen yet goes through it.
            self.claims = mem::take(&mut pending[block]);
            let (reads, mut tidy_len) = (mem::take(&mut is_new[block]), 0);
            for index in function.instructions(block).rev() {
                if self.claims.len() > tidy_len + tidy_len / 2 + 8 {
                    tidy_len = self.tidy();
                }
                self.edits(index, Side::After);
                self.instruction(index, reads);
                self.edits(index, Side::Before);
            }
            self.tidy();
            if block == 0 {
                self.judge(&function.entry(), faults);
            }
            for &(source, is_idle) in &sources[block] {
                for mut claim in self.claims.iter().copied() {
                    if is_idle && !claim.equation.is_scalar {
                        claim.lanes = self.formulas.and_not(claim.lanes, self.exec);
                    }
                    let seen = known[source].entry(claim.key()).or_insert(FALSE);
                    claim.lanes = self.formulas.or(claim.lanes, *seen);
                    if mem::replace(seen, claim.lanes) != claim.lanes {
                        pending[source].push(claim);
                        queue.insert(source);
                    }
                }
            }
        }
    }

    fn tidy(&mut self) -> usize {
        self.claims.sort_unstable_by_key(Claim::key);
        self.claims.dedup_by(|next, kept| {
            let is_same = next.key() == kept.key();
            if is_same {
                kept.lanes = self.formulas.or(kept.lanes, next.lanes);
            }
            is_same
        });
        self.claims.len()
    }

    /// At the entry, only the named registers that are set there have a value, and only in active lanes.
    fn judge(&mut self, entry: &RegSet, faults: &mut Vec<Fault>) {
        for claim in &self.claims {
            let is_wrong = match claim.equation.sides {
                [real, ideal] if real == ideal => real == Term::Other,
                [_, Term::Register(reg)] => {
                    entry.overlaps(reg) && self.formulas.and(claim.lanes, self.exec) != FALSE
                }
                [_, ideal] => !matches!(ideal, Term::Virtual(..)),
            };
            let (instruction, operand) = claim.reader;
            faults.extend(is_wrong.then_some(Fault::WrongValue {
                instruction,
                operand,
            }));
        }
    }

    fn lanes(&self, bank: Bank, ignores_exec: bool) -> Formula {
        if bank.is_vector() && !ignores_exec {
            self.exec
        } else {
            TRUE
        }
    }

    fn edits(&mut self, index: usize, side: Side) {
        let edits = &self.allocation.edits;
        let end = edits.partition_point(|it| (it.instruction, it.side) <= (index, side));
        for edit in edits[..end]
            .iter()
            .rev()
            .take_while(|it| (it.instruction, it.side) == (index, side))
        {
            self.edit(edit);
        }
    }

    fn edit(&mut self, edit: &Edit) {
        let (bank, dwords) = match (edit.to, edit.from) {
            (Location::Lane { .. }, _) => (Bank::Sgpr, 1),
            (Location::Register(reg), _) | (_, Source::Location(Location::Register(reg))) => {
                (reg.bank(), reg.dwords())
            }
            _ => (Bank::Vgpr, 1),
        };
        let lanes = self.lanes(bank, edit.exec_sgprs.is_some());
        let mut write = |to: Option<Term>, from: Option<Term>, lanes| {
            let from = from.unwrap_or(Term::Other);
            self.writes[0].extend(to.map(|to| Write {
                to,
                from,
                halves: BOTH,
                lanes,
            }));
        };
        for dword in 0..dwords {
            let from = match edit.from {
                Source::Location(from) => location_term(from, dword),
                Source::Constant(bits) => Some(Term::Constant(bits)),
            };
            write(location_term(edit.to, dword), from, lanes);
        }
        if let Location::Lane { vgpr, .. } = edit.to {
            write(register_term(vgpr, 0), None, TRUE);
        }
        for (lent, lanes) in [
            (edit.exec_sgprs, TRUE),
            (edit.address_sgprs, TRUE),
            (edit.vgpr, lanes),
        ] {
            for dword in 0..lent.map_or(0, Reg::dwords) {
                write(lent.and_then(|reg| register_term(reg, dword)), None, lanes);
            }
        }
        self.pass_writes(!matches!(edit.to, Location::Lane { .. }));
    }

    fn instruction(&mut self, index: usize, reads: bool) {
        let (instruction, registers) =
            (&self.instructions[index], self.allocation.registers(index));
        self.pass_masks(instruction);
        let is_transparent = is_transparent(instruction);
        let terms = |place: usize, dword| {
            let real = registers
                .get(place)
                .and_then(|&reg| register_term(reg, dword));
            [real, ideal_term(&instruction.operands[place], dword)]
        };
        for (place, operand) in instruction.operands.iter().enumerate().rev() {
            let (bank, dwords) = shape(operand);
            let (halves, lanes) = (operand.halves as u8, self.lanes(bank, operand.ignores_exec));
            for dword in (0..dwords).filter(|_| operand.access != Access::Read) {
                let from = match instruction.kind {
                    Kind::Copy if is_transparent => terms(1, dword),
                    Kind::Constant(bits) if is_transparent => {
                        [Some(Term::Constant((bits >> (32 * dword)) as u32)); 2]
                    }
                    _ => [Some(Term::Result(place as u32, dword)); 2],
                };
                for (side, ends) in terms(place, dword).into_iter().zip(from).enumerate() {
                    if let (Some(to), Some(from)) = ends {
                        self.writes[side].push(Write {
                            to,
                            from,
                            halves,
                            lanes,
                        });
                    }
                }
            }
        }
        self.pass_writes(true);
        if let Some(clobbers) = &instruction.clobbers {
            self.pass_clobbers(clobbers);
        }
        for (place, operand) in instruction
            .operands
            .iter()
            .enumerate()
            .filter(|_| reads && !is_transparent)
        {
            let (bank, dwords) = shape(operand);
            for dword in (0..dwords).filter(|_| operand.access != Access::Write) {
                if let [Some(real), Some(ideal)] = terms(place, dword) {
                    self.claims.push(Claim {
                        equation: Equation {
                            sides: [real, ideal],
                            halves: operand.halves as u8,
                            is_scalar: !bank.is_vector(),
                        },
                        lanes: self.lanes(bank, operand.ignores_exec),
                        reader: (index, place),
                    });
                }
            }
        }
    }

    /// A named register that a call clobbers is clobbered on both machines.
    fn pass_clobbers(&mut self, clobbers: &RegSet) {
        let is_clobbered = |term| matches!(term, Term::Register(reg) | Term::Lane(reg, _) if clobbers.overlaps(reg));
        self.claims
            .retain(|claim| !is_clobbered(claim.equation.sides[1]));
        for claim in self
            .claims
            .iter_mut()
            .filter(|it| is_clobbered(it.equation.sides[0]))
        {
            claim.equation.sides[0] = Term::Other;
        }
    }

    /// Rewrites the claims, which are about the state after `self.writes`, to be about that before.
    /// Of two writes to one place, the first in the list is the one that stays.
    fn pass_writes(&mut self, spoils_lanes: bool) {
        for side in 0..2 {
            let writes = mem::take(&mut self.writes[side]);
            let mut passed = Vec::new();
            for write in &writes {
                let mut place = 0;
                while let Some(&claim) = self.claims.get(place) {
                    let term = claim.equation.sides[side];
                    place += 1;
                    if spoils_lanes
                        && matches!(term, Term::Lane(vgpr, _) if write.to == Term::Register(vgpr))
                    {
                        self.claims[place - 1].equation.sides[side] = Term::Other;
                    }
                    if term != write.to || claim.equation.halves & write.halves == 0 {
                        continue;
                    }
                    let part = |term, halves, lanes| {
                        let mut part = Claim { lanes, ..claim };
                        (part.equation.sides[side], part.equation.halves) =
                            (term, claim.equation.halves & halves);
                        (lanes != FALSE && part.equation.halves != 0).then_some(part)
                    };
                    let inside = self.formulas.and(claim.lanes, write.lanes);
                    if inside != FALSE && !self.formulas.is_exhausted() {
                        place -= 1;
                        self.claims.swap_remove(place);
                        passed.extend(part(write.from, write.halves, inside));
                        self.claims.extend(part(term, !write.halves, inside));
                        self.claims.extend(part(
                            term,
                            BOTH,
                            self.formulas.and_not(claim.lanes, write.lanes),
                        ));
                    }
                }
            }
            self.claims.append(&mut passed);
            self.writes[side] = writes;
        }
        if self.writes.iter().any(|it| !it.is_empty()) {
            self.writes.iter_mut().for_each(Vec::clear);
            self.claims.retain_mut(|claim| !settle(&mut claim.equation));
        }
    }

    /// The dword of an operand that has the bit of the lane being followed, if the operand is a mask.
    fn mask_term(&self, instruction: &Instruction, place: u8) -> Option<Term> {
        let operand = instruction.operands.get(usize::from(place))?;
        let (bank, dwords) = shape(operand);
        let is_mask =
            !bank.is_vector() && dwords == self.mask_dwords && operand.halves == Halves::Both;
        ideal_term(operand, self.mask_dword).filter(|_| is_mask)
    }

    /// Rewrites the claims' lanes to be about the masks before `instruction`.
    fn pass_masks(&mut self, instruction: &Instruction) {
        let masks = instruction.masks;
        let result = masks.result.and_then(|(place, logic)| {
            Some((
                usize::from(place),
                *self.bits.get(&self.mask_term(instruction, place)?)?,
                logic,
            ))
        });
        let mut forgotten = Vec::<u32>::new();
        for (place, operand) in instruction.operands.iter().enumerate() {
            let is_written = operand.access != Access::Read && !shape(operand).0.is_vector();
            for dword in (0..shape(operand).1).filter(|_| is_written) {
                let is_said = result.is_some_and(|it| it.0 == place) && dword == self.mask_dword;
                let bit = ideal_term(operand, dword).and_then(|term| self.bits.get(&term));
                forgotten.extend(bit.filter(|_| !is_said));
            }
        }
        if forgotten.is_empty() && result.is_none() && masks.exec.is_none() {
            return;
        }
        let [a, b] = [0, 1].map(|source| {
            let term = masks.sources[source].and_then(|place| self.mask_term(instruction, place));
            let next = 3 + self.bits.len() as u32;
            self.formulas.bit(term.map_or(UNKNOWN[source], |term| {
                *self.bits.entry(term).or_insert(next)
            }))
        });
        let written = masks
            .exec
            .map(|logic| (EXEC, logic))
            .into_iter()
            .chain(result.map(|it| (it.1, it.2)));
        let values = Vec::from_iter(
            written.map(|(bit, logic)| (bit, self.formulas.table(logic.0, &[a, b, self.exec]))),
        );
        let (formulas, mut passed) = (&mut self.formulas, BTreeMap::new());
        self.claims.retain_mut(|claim| {
            claim.lanes = *passed.entry(claim.lanes).or_insert_with(|| {
                let lanes = forgotten
                    .iter()
                    .fold(claim.lanes, |lanes, &bit| formulas.for_some(lanes, bit));
                let lanes = formulas.substitute(lanes, &values);
                UNKNOWN
                    .iter()
                    .fold(lanes, |lanes, &bit| formulas.for_some(lanes, bit))
            });
            claim.lanes != FALSE
        });
    }
}

/// Says whether an equation is now known to hold. If it is known not to, it becomes broken.
fn settle(equation: &mut Equation) -> bool {
    let bits = [0, 0xffff, 0xffff_0000, u32::MAX][usize::from(equation.halves)];
    equation.sides = match equation.sides {
        [real @ Term::Result(..), ideal] if real == ideal => return true,
        [Term::Constant(real), Term::Constant(ideal)] if (real ^ ideal) & bits == 0 => return true,
        [_, Term::Result(..)]
        | [
            Term::Constant(_) | Term::Result(..) | Term::Other,
            Term::Constant(_),
        ] => [Term::Other; 2],
        [Term::Result(..), ideal] => [Term::Other, ideal],
        sides => sides,
    };
    false
}
