//! Why registers are taken: their ranges in the code, and the instructions at either end.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use amdgpu_regs::{Reg, RegSet};

use super::taken::dwords;
use crate::program::Program;

/// A stretch of the code throughout which one SGPR, VGPR or AGPR is taken.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LiveRange {
    reg: Reg,
    steps: Range<usize>,
}

impl LiveRange {
    /// The register, of one dword.
    pub fn reg(&self) -> Reg {
        self.reg
    }

    /// The positions in [`Program::steps`] of the instructions before which it is taken. The one
    /// before the first has set it, unless a branch leads there, and the last reads it.
    pub fn steps(&self) -> Range<usize> {
        self.steps.clone()
    }
}

/// Registers that are taken before one instruction, and that come and go together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LiveValue {
    reg: Reg,
    set_by: Option<usize>,
    next_read_by: Option<usize>,
}

impl LiveValue {
    /// The register or tuple.
    pub fn reg(self) -> Reg {
        self.reg
    }

    /// The position in [`Program::steps`] of the nearest instruction that has written it, on some
    /// path. `None` for a value from the entry point, a caller or a callee.
    pub fn set_by(self) -> Option<usize> {
        self.set_by
    }

    /// The position of the nearest that reads it. `None` for a result that nothing reads, and for a
    /// value that only a caller or callee does.
    pub fn next_read_by(self) -> Option<usize> {
        self.next_read_by
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    Write,
    /// A read that no write comes before.
    Read,
    /// Any read: the writes before it may be for other lanes.
    ReadPastWrites,
}

impl Program {
    /// The ranges that [`pressure`](Self::pressure) counts, in order of register and then of address.
    pub fn live_ranges(&self) -> Vec<LiveRange> {
        let (mut ranges, mut open) = (Vec::new(), BTreeMap::new());
        self.for_each_change(|step, reg, is_taken| {
            if is_taken {
                open.insert(reg, step);
            } else if let Some(start) = open.remove(&reg) {
                ranges.push(LiveRange {
                    reg,
                    steps: start..step,
                });
            }
        });
        let end = self.steps.len();
        ranges.extend(open.into_iter().map(|(reg, start)| LiveRange {
            reg,
            steps: start..end,
        }));
        ranges.retain(|range| !range.steps.is_empty());
        ranges.sort_by_key(|range| (range.reg, range.steps.start));
        ranges
    }

    /// The registers that [`pressure`](Self::pressure) counts before the instruction at `address`,
    /// in order. There are none if no instruction starts there.
    pub fn live_values(&self, address: u64) -> Vec<LiveValue> {
        let Some(step) = self.index_at(address) else {
            return Vec::new();
        };
        let mut taken = RegSet::new();
        self.for_each_change(|at, reg, is_taken| match is_taken {
            _ if at > step => {}
            true => taken.insert(reg),
            false => taken.remove(reg),
        });
        let mut live = RegSet::new();
        self.for_each_live(|at, regs| {
            live.extend(regs.iter().take_while(|_| at == step).map(Reg::whole))
        });
        let writes = self.nearest(step, taken, Goal::Write);
        let mut reads = self.nearest(step, live, Goal::ReadPastWrites);
        reads.extend(self.nearest(step, live, Goal::Read));

        let mut values: Vec<LiveValue> = Vec::new();
        for reg in taken.iter() {
            let new = LiveValue {
                reg,
                set_by: writes.get(&reg).copied(),
                next_read_by: reads.get(&reg).copied(),
            };
            let last = values
                .last_mut()
                .filter(|last| LiveValue { reg, ..**last } == new);
            match last.and_then(|last| Some((widened(last.reg, reg)?, last))) {
                Some((tuple, last)) => last.reg = tuple,
                None => values.push(new),
            }
        }
        values
    }

    /// For each dword of `regs`, the step that is the fewest blocks from `start` and meets `goal`.
    fn nearest(&self, start: usize, regs: RegSet, goal: Goal) -> BTreeMap<Reg, usize> {
        let (mut found, mut seen) = (BTreeMap::new(), vec![RegSet::new(); self.blocks.len()]);
        let first = self.block_of(start);
        let whole = self.blocks[first].steps.clone();
        let part = if goal == Goal::Write {
            whole.start..start
        } else {
            start..whole.end
        };
        let mut unvisited = VecDeque::from([(first, part, regs)]);
        while let Some((block, mut steps, mut sought)) = unvisited.pop_front() {
            while let Some(step) = if goal == Goal::Write {
                steps.next_back()
            } else {
                steps.next()
            } {
                let touches = if goal == Goal::Write {
                    self.writes(step)
                } else {
                    self.reads(step)
                };
                let touches = touches
                    .iter()
                    .filter(|it| goal == Goal::Write || !it.is_partial);
                for dword in touches
                    .filter(|it| it.reg.index().is_some())
                    .flat_map(|it| dwords(it.reg))
                {
                    if sought.contains(dword) {
                        found.entry(dword).or_insert(step);
                        sought.remove(dword);
                    }
                }
                let ends = self
                    .writes(step)
                    .iter()
                    .filter(|it| goal == Goal::Read && !it.is_partial);
                ends.for_each(|write| sought.remove(write.reg));
            }
            for &next in if goal == Goal::Write {
                self.predecessors(block)
            } else {
                self.successors(block)
            } {
                let new = sought - seen[next];
                if !new.is_empty() {
                    seen[next] |= new;
                    unvisited.push_back((next, self.blocks[next].steps.clone(), new));
                }
            }
        }
        found
    }
}

/// `tuple` with `next` at its end, if that is the register after it.
fn widened(tuple: Reg, next: Reg) -> Option<Reg> {
    let wider = Reg::new(tuple.bank(), tuple.index()?, tuple.dwords() + 1).ok()?;
    wider.contains(next).then_some(wider)
}
