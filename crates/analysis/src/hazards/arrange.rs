//! Fitting a plan round the instructions that count those after them: `s_clause` and `s_delay_alu`.

use alloc::vec::Vec;
use core::cmp::Reverse;

use amdgpu_operands::control::AluDelay;
use amdgpu_operands::{Operation, instruction};

use super::clause::{self, Clause};
use super::controls::simm16;
use super::digest::Digest;
use super::kinds::Kinds;
use super::plan::Reason;
use super::remedy;
use super::scan::Scan;

/// `s_delay_alu` names one of the last four vector instructions by these numbers.
const VALU_DEPENDENCIES: core::ops::RangeInclusive<u8> = 1..=4;
/// The most that its second instruction can lie after its first.
const LONGEST_SKIP: usize = 5;

impl Scan<'_> {
    /// Moves what would come between an `s_clause` or `s_delay_alu` and its instruction to before both.
    pub fn hoist(&mut self) {
        let counting = Kinds::CLAUSE | Kinds::DELAY;
        if !self.has(counting) {
            return;
        }
        let mut steps = Vec::from_iter(self.plan.steps());
        steps.sort_unstable_by_key(|&step| Reverse(step));
        for step in steps {
            let mut top = step;
            while self
                .previous(top)
                .is_some_and(|previous| self.digests[previous].is(counting))
            {
                top -= 1;
                for (inst, reason) in core::mem::take(&mut self.plan.site_mut(top + 1).before) {
                    self.plan.site_mut(top).precede(inst, reason);
                }
            }
        }
    }

    /// Makes the plan one that leaves every clause legal and every delay true.
    pub fn arrange(&mut self) {
        if self.plan.is_empty() {
            return;
        }
        self.hoist();
        let clauses = Vec::from_iter(clause::all(self));
        clauses.iter().for_each(|clause| self.cut(clause));
        let is_in_clause = |step| clause::covers(&clauses, step);
        for step in Vec::from_iter(self.plan.steps()) {
            self.merge_with_previous(step);
        }
        for delay in Vec::from_iter(self.steps_of(Kinds::DELAY)) {
            self.retarget(delay, is_in_clause);
        }
    }

    /// The step before `step` in its block.
    fn previous(&self, step: usize) -> Option<usize> {
        let block = &self.program.blocks[self.program.block_of(step)];
        (step > block.steps.start).then(|| step - 1)
    }

    /// The reason for anything that comes to stand between `step` and the one before.
    fn parting(&self, step: usize) -> Option<Reason> {
        let after = self.plan.site(step - 1).and_then(|site| site.after.first());
        let inserted = after.or_else(|| self.plan.site(step)?.before.first());
        inserted.map(|&(_, reason)| reason)
    }

    /// Makes the longest legal clauses of the members of one that is faulty or gets an insertion.
    fn cut(&mut self, clause: &Clause) {
        let faulty = self.plan.site(clause.step).and_then(|site| site.instead);
        let parted = || clause.members.clone().find_map(|step| self.parting(step));
        let Some(reason) = faulty.map(|(_, reason)| reason).or_else(parted) else {
            return;
        };
        let (original, mut start) = (self.inst(clause.step), clause.members.start);
        self.plan.site_mut(clause.step).instead = Some((None, reason));
        while start < clause.members.end {
            let end = (start + 1..clause.members.end).find(|&step| self.parting(step).is_some());
            let length = clause::longest_legal(self, start..end.unwrap_or(clause.members.end));
            if let Some(shorter) = clause::with_length(original, length) {
                if start == clause.members.start && self.parting(start).is_none() {
                    let is_changed = shorter != *original;
                    self.plan.site_mut(clause.step).instead =
                        is_changed.then_some((Some(shorter), reason));
                } else {
                    self.plan.site_mut(start).before.push((shorter, reason));
                }
            }
            start += length.max(1);
        }
    }

    /// Makes one of an `s_wait_alu` in the code and one that would follow it.
    fn merge_with_previous(&mut self, step: usize) {
        let is_alu_wait =
            |inst: &amdgpu_codec::Inst| inst.opcode().operation() == Some(Operation::WaitAlu);
        let Some(position) = self.plan.before(step).position(is_alu_wait) else {
            return;
        };
        let mut ahead = self.plan.before(step).take(position);
        let previous = self
            .previous(step)
            .filter(|&previous| self.digests[previous].is(Kinds::ALU_WAIT));
        let Some(previous) =
            previous.filter(|_| ahead.all(|it| Digest::of_inserted(it).is(Kinds::WAIT)))
        else {
            return;
        };
        drop(ahead);
        let (wait, reason) = self.plan.site_mut(step).before.remove(position);
        let merged = remedy::merged(self.inst(previous), &wait).unwrap_or(wait);
        self.plan.site_mut(previous).instead = Some((Some(merged), reason));
    }

    /// Keeps an `s_delay_alu` pointing at the same instructions.
    fn retarget(&mut self, delay: usize, is_in_clause: impl Fn(usize) -> bool) {
        let inst = self.inst(delay);
        let fields = AluDelay::decode(simm16(inst), self.target).fields();
        let (first, second) = (delay + 1, delay + 1 + usize::from(fields[1]));
        if second >= self.digests.len() {
            return;
        }
        let (mut skip, mut reason) = (usize::from(fields[1]), None);
        for site in (first + 1..=second).filter_map(|step| self.plan.site(step)) {
            let removed = site
                .instead
                .filter(|(inst, _)| inst.is_none())
                .map(|(_, reason)| reason);
            skip = (skip + site.before.len()).saturating_sub(removed.iter().len());
            reason = reason
                .or(site.before.first().map(|&(_, reason)| reason))
                .or(removed);
        }
        let one = self.dependency(first, fields[0], &mut reason);
        let other = self.dependency(second, fields[2], &mut reason);
        let Some(reason) = reason else { return };
        let mut bits = u16::from(one) | (skip as u16) << 4 | u16::from(other) << 7;
        if skip > LONGEST_SKIP || other == 0 {
            bits = one.into();
            let own = remedy::control(instruction!(s_delay_alu), other.into(), self.target);
            if let Some(own) = own.filter(|_| other != 0 && !is_in_clause(second)) {
                self.plan.site_mut(second).before.push((own, reason));
            }
        }
        if let Some(changed) = remedy::with_constant(inst, bits).filter(|_| bits != simm16(inst)) {
            self.plan.site_mut(delay).instead = Some((Some(changed), reason));
        }
    }

    /// The number that names, with the plan made, what `dependency` names now for `step`.
    fn dependency(&self, step: usize, dependency: u8, reason: &mut Option<Reason>) -> u8 {
        if !VALU_DEPENDENCIES.contains(&dependency) {
            return dependency;
        }
        let (mut passed, mut moved) = (0, dependency);
        for later in (1..=step).rev().take(32) {
            for (inst, why) in self.plan.site(later).map_or(&[][..], |site| &site.before) {
                if Digest::of_inserted(inst).is(Kinds::VALU) {
                    (moved, *reason) = (moved.saturating_add(1), Some(*why));
                }
            }
            passed += u8::from(self.digests[later - 1].is(Kinds::VALU));
            if passed == dependency {
                break;
            }
        }
        if VALU_DEPENDENCIES.contains(&moved) {
            moved
        } else {
            0
        }
    }
}
