//! One search of a program for its processor's hazards.

use alloc::collections::{BTreeSet, VecDeque};
use alloc::vec::Vec;

use amdgpu_codec::Inst;
use amdgpu_regs::Reg;
use amdgpu_targets::{Severity, Target};

use super::digest::{Digest, Heeded};
use super::entry::{Entry, Search};
use super::family::Families;
use super::fault::Fault;
use super::kinds::Kinds;
use super::plan::Plan;
use super::scalars::Scalars;
use super::{Hazard, catalogue};
use crate::edit::Change;
use crate::finding::Finding;
use crate::program::Program;
use crate::step::Touch;

/// How many instructions a look back passes before it gives up, so that its cost is bounded.
const LOOK_BACK: usize = 256;

/// What a search is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Findings.
    Lint,
    /// A plan that mends what is this severe or worse.
    Mend(Severity),
    /// A plan that mends all that can be mended by insertions alone.
    Insert,
}

impl Purpose {
    /// Whether a fault of this severity is to be reported or mended.
    #[inline]
    pub fn wants(self, severity: Severity) -> bool {
        !matches!(self, Self::Mend(least) if severity < least)
    }

    /// Whether code that cannot be seen is taken to do its worst. A finding claims nothing about it.
    #[inline]
    pub fn is_cautious(self) -> bool {
        matches!(self, Self::Mend(Severity::Note) | Self::Insert)
    }
}

pub(super) struct Scan<'p> {
    pub program: &'p Program,
    pub target: Target,
    pub families: Families,
    pub purpose: Purpose,
    pub digests: Vec<Digest>,
    /// The kinds that some instruction has.
    present: Kinds,
    /// What is to change. Each search takes the remedies of those before it to be in place.
    pub plan: Plan,
    pub findings: Vec<Finding>,
    pub has_faults: bool,
}

impl<'p> Scan<'p> {
    pub fn new(program: &'p Program, purpose: Purpose) -> Self {
        let (mut present, families) = (Kinds::empty(), Families::of(program.target.processor()));
        let heeded = Heeded::on(families, program.target.wave_size());
        let digests = program.steps.iter().enumerate().map(|(index, step)| {
            let digest = Digest::new(
                (step.inst(), step.encoding),
                program.reads(index),
                program.writes(index),
                heeded,
            );
            present |= digest.kinds;
            digest
        });
        Self {
            digests: digests.collect(),
            program,
            target: program.target,
            families,
            purpose,
            present,
            plan: Plan::new(program.steps.len()),
            findings: Vec::new(),
            has_faults: false,
        }
    }

    /// The hazards of the target for whose pairs the program has the kinds of instruction.
    pub fn paired_entries(&self) -> impl Iterator<Item = &'static Entry> {
        catalogue::paired_entries_on(self.families, self.present)
            .filter(|it| self.suits_wave_size(it))
    }

    fn suits_wave_size(&self, entry: &Entry) -> bool {
        entry
            .wave_size
            .is_none_or(|only| only == self.target.wave_size())
    }

    /// Runs the search of each hazard that has its own.
    pub fn search_each(&mut self) {
        for entry in catalogue::entries_on(self.families) {
            if let Search::By(search) = entry.search
                && self.suits_wave_size(entry)
                && self.purpose.wants(entry.severity)
            {
                search(self);
            }
        }
    }

    /// Whether some instruction is of one of these kinds.
    #[inline]
    pub const fn has(&self, any_of: Kinds) -> bool {
        self.present.intersects(any_of)
    }

    #[inline]
    pub fn inst(&self, step: usize) -> &'p Inst {
        self.program.steps[step].inst()
    }

    /// The steps that are of one of these kinds.
    pub fn steps_of(&self, any_of: Kinds) -> impl Iterator<Item = usize> {
        let digests = if self.has(any_of) {
            &self.digests[..]
        } else {
            &[]
        };
        let wanted = move |(step, digest): (usize, &Digest)| digest.is(any_of).then_some(step);
        digests.iter().enumerate().filter_map(wanted)
    }

    /// Reports what `judge` finds at each step that is of one of these kinds.
    pub fn judge_each(&mut self, any_of: Kinds, judge: impl Fn(&Self, usize) -> Option<Fault>) {
        let faults = Vec::from_iter(self.steps_of(any_of).filter_map(|step| judge(self, step)));
        faults.into_iter().for_each(|fault| self.report(fault));
    }

    /// Makes `fault` a finding, or its remedy a part of the plan.
    pub fn report(&mut self, fault: Fault) {
        let is_insertion =
            |change: &Change| matches!(change, Change::InsertBefore(_) | Change::InsertAfter(_));
        self.has_faults = true;
        match self.purpose {
            Purpose::Lint => self.findings.push(fault.into_finding(self.program)),
            Purpose::Mend(least) if fault.severity < least => {}
            Purpose::Insert if !fault.changes.iter().all(is_insertion) => {}
            Purpose::Mend(_) | Purpose::Insert => {
                let reason = (fault.rule(), Some(Hazard(fault.entry)));
                for change in fault.changes {
                    self.plan.add(self.program, fault.step, change, reason);
                }
            }
        }
    }

    /// The step that stands directly after `step`, if there is one.
    #[inline]
    pub fn next(&self, step: usize) -> Option<usize> {
        let steps = &self.program.steps;
        (steps.get(step + 1)?.address() == steps[step].end()).then_some(step + 1)
    }

    /// The kinds of what runs before `step` in its block, nearest first, with what is planned.
    pub fn kinds_before(&self, step: usize) -> impl Iterator<Item = Kinds> {
        let start = self.program.blocks[self.program.block_of(step)].steps.start;
        let planned = |step| {
            self.plan
                .before(step)
                .rev()
                .map(|inst| Digest::of_inserted(inst).kinds)
        };
        let earlier = (start..step)
            .rev()
            .flat_map(move |step| core::iter::once(self.digests[step].kinds).chain(planned(step)));
        planned(step).chain(earlier).take(LOOK_BACK)
    }

    /// What stands after `step`, with what is planned.
    pub fn insts_after(&self, step: usize) -> impl Iterator<Item = (&Inst, Kinds)> {
        let later = core::iter::successors(self.next(step), |&step| self.next(step));
        let with_planned = later.flat_map(|step| {
            let planned = self
                .plan
                .before(step)
                .map(|inst| (inst, Digest::of_inserted(inst).kinds));
            planned.chain([(self.inst(step), self.digests[step].kinds)])
        });
        with_planned.take(LOOK_BACK)
    }

    /// A near step before `step` for which `is_cause` holds. Only a finding needs one.
    pub fn cause(&self, step: usize, is_cause: impl Fn(usize, &Digest) -> bool) -> Option<usize> {
        if self.purpose != Purpose::Lint {
            return None;
        }
        let (program, block) = (self.program, self.program.block_of(step));
        let (mut unvisited, mut seen) = (VecDeque::from([(block, step)]), BTreeSet::new());
        let mut left = LOOK_BACK;
        while let Some((block, end)) = unvisited.pop_front() {
            for earlier in (program.blocks[block].steps.start..end).rev() {
                if is_cause(earlier, &self.digests[earlier]) {
                    return Some(earlier);
                }
                left = left.checked_sub(1)?;
            }
            let previous = program
                .predecessors(block)
                .iter()
                .take(left)
                .filter(|&&it| seen.insert(it));
            unvisited.extend(previous.map(|&it| (it, program.blocks[it].steps.end)));
        }
        None
    }
}

/// The first of `touches` that has a part of `scalars`.
pub(super) fn register_among(touches: &[Touch], scalars: Scalars) -> Option<Reg> {
    let mut registers = touches.iter().map(|touch| touch.reg);
    registers.find(|&reg| Scalars::of(reg).intersects(scalars))
}
