//! Which registers are taken before each instruction, as a list of changes.
//!
//! A live register is taken. So is a result that nothing reads: until the next instruction has
//! started, or if it is a load's, until that is waited for.

use alloc::vec;
use alloc::vec::Vec;

use amdgpu_regs::{Bank, Reg, RegSet};

use super::Solution;
use crate::program::Program;
use crate::waits;
use crate::written::Written;

#[inline]
fn is_counted(reg: Reg) -> bool {
    matches!(reg.bank(), Bank::Sgpr | Bank::Vgpr | Bank::Agpr)
}

#[inline]
pub(super) fn dwords(reg: Reg) -> impl Iterator<Item = Reg> {
    let (whole, count) = (reg.whole(), reg.dwords());
    (0..count).filter_map(move |lane| {
        if count == 1 {
            Some(whole)
        } else {
            whole.subreg(lane, 1)
        }
    })
}

/// What is read later, in less room than a set for each step.
struct Needs {
    /// For each touch, a bit for each of its dwords that is needed after its step.
    after: Vec<u32>,
    /// All that is needed before some steps: the first of each block, and those after a step that
    /// changes more than it touches. In order.
    whole: Vec<(usize, RegSet)>,
    has_unread_load: bool,
}

impl Needs {
    fn new(program: &Program, solution: &mut Solution<'_>) -> Self {
        let mut needs = Self {
            after: vec![0; program.touches.len()],
            whole: Vec::new(),
            has_unread_load: false,
        };
        for (index, block) in program.blocks.iter().enumerate().rev() {
            let mut live = solution.take_end(index);
            for position in block.steps.clone().rev() {
                let step = &program.steps[position];
                for index in step.reads().start..step.writes().end {
                    let reg = program.touches[index].reg;
                    if is_counted(reg) {
                        let bits = dwords(reg)
                            .zip(0..)
                            .map(|(dword, lane)| u32::from(live.needs(dword)) << lane);
                        needs.after[index] = bits.sum();
                        needs.has_unread_load |= index >= step.writes().start
                            && needs.after[index].count_ones() < reg.dwords()
                            && !step.encoding.is_alu();
                    }
                }
                if position + 1 < block.steps.end && solution.liveness.reaches_far(position, &live)
                {
                    needs.whole.push((position + 1, live.all()));
                }
                solution.liveness.step(position, &mut live);
            }
            needs.whole.push((block.steps.start, live.all()));
        }
        needs.whole.reverse();
        needs
    }
}

struct Taken<F> {
    now: RegSet,
    /// Those that are taken though nothing will read them.
    unread: Vec<Reg>,
    visit: F,
}

impl<F: FnMut(usize, Reg, bool)> Taken<F> {
    #[inline]
    fn set(&mut self, step: usize, dword: Reg, is_taken: bool) {
        if self.now.contains(dword) != is_taken {
            if is_taken {
                self.now.insert(dword)
            } else {
                self.now.remove(dword)
            }
            (self.visit)(step, dword, is_taken);
        }
    }

    /// Frees the unread results that are not among `kept`.
    fn keep_unread(&mut self, step: usize, kept: impl Iterator<Item = Reg> + Clone) {
        let mut unread = core::mem::take(&mut self.unread);
        unread.retain(|&dword| {
            let stays = kept.clone().any(|reg| reg.overlaps(dword));
            self.set(step, dword, stays);
            stays
        });
        self.unread = unread;
    }

    /// Makes `live` and the unread results all that is taken.
    fn reset(&mut self, step: usize, live: &RegSet) {
        self.unread.retain(|&dword| !live.overlaps(dword));
        let all = self
            .unread
            .iter()
            .fold(*live, |all, &dword| all.with(dword));
        for reg in self
            .now
            .symmetric_difference(&all)
            .iter()
            .filter(|&reg| is_counted(reg))
        {
            self.set(step, reg.whole(), all.overlaps(reg.whole()));
        }
    }
}

impl Program {
    /// Calls `visit` with each step before which an SGPR, VGPR or AGPR comes to be taken or ceases to
    /// be, in order: the step, the register, and whether it is taken now.
    pub(crate) fn for_each_change(&self, visit: impl FnMut(usize, Reg, bool)) {
        let mut solution = Solution::new(self);
        let needs = Needs::new(self, &mut solution);
        let mut flights = Vec::new();
        if needs.has_unread_load {
            waits::for_each_load_in_flight(self, |step, reg| flights.push((step, reg)));
        }
        let (mut flights, mut wholes) = (&flights[..], needs.whole.iter().peekable());
        let mut taken = Taken {
            now: RegSet::new(),
            unread: Vec::new(),
            visit,
        };
        for (index, block) in self.blocks.iter().enumerate() {
            let (mut written, mut first_unwritten) =
                (solution.written_at(index), block.steps.start);
            for position in block.steps.clone() {
                let count = flights.iter().take_while(|it| it.0 == position).count();
                let in_flight;
                (in_flight, flights) = flights.split_at(count);
                if !taken.unread.is_empty() {
                    let results = self.writes(position - 1).iter().map(|it| it.reg);
                    taken.keep_unread(position, results.chain(in_flight.iter().map(|it| it.1)));
                }
                if let Some((_, needed)) = wholes.next_if(|it| it.0 == position) {
                    taken.unread.extend(
                        in_flight
                            .iter()
                            .flat_map(|it| dwords(it.1))
                            .filter(|&it| is_counted(it)),
                    );
                    taken.unread.sort_unstable();
                    taken.unread.dedup();
                    (first_unwritten..position)
                        .for_each(|it| Written { program: self }.step(it, &mut written));
                    first_unwritten = position;
                    taken.reset(position, &(*needed & written));
                }
                self.pass(position, &needs, &mut taken);
            }
        }
    }

    /// Changes what is taken before `position` into what is taken after it.
    #[inline]
    fn pass(
        &self,
        position: usize,
        needs: &Needs,
        taken: &mut Taken<impl FnMut(usize, Reg, bool)>,
    ) {
        let step = &self.steps[position];
        for index in step.reads().start..step.writes().end {
            let (reg, is_write) = (self.touches[index].reg, index >= step.writes().start);
            if !is_counted(reg) {
                continue;
            }
            for (dword, lane) in dwords(reg).zip(0..) {
                let is_needed = needs.after[index] >> lane & 1 == 1;
                if is_write {
                    taken.unread.retain(|&it| it != dword);
                    if !is_needed {
                        taken.unread.push(dword);
                    }
                    taken.set(position + 1, dword, true);
                } else if !is_needed && !taken.unread.contains(&dword) {
                    taken.set(position + 1, dword, false);
                }
            }
        }
    }
}
