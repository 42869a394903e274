//! Walking the few instructions that lie within some distance of one, on every path.

use alloc::collections::VecDeque;
use alloc::vec;
use alloc::vec::Vec;

use super::pair::Unit;
use crate::hazards::controls;
use crate::hazards::digest::Digest;
use crate::hazards::kinds::Kinds;
use crate::hazards::scan::{Purpose, Scan};
use crate::program::Exit;

/// A walk for findings gives up after this many blocks, so that its cost is bounded. No distance is
/// over 20, so only a tree of nothing but branches has as many.
const MAX_BLOCKS: usize = 1024;

/// What a walk does after an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Then {
    GoOn,
    EndThisPath,
}

/// How much of the code within reach a walk has seen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Seen {
    All,
    /// A path goes on in a caller, an unknown function or an unknown place.
    AllThatIsKnown,
    TooMuch,
}

/// How a walk measures.
#[derive(Clone, Copy)]
pub(super) enum Clock {
    Counting(Unit),
    /// In wait states, where an instruction of this kind cannot start until the last has had its passes.
    WithMatrixUnit(Kinds),
}

/// Where a path has got to.
#[derive(Clone, Copy, Default)]
struct Time {
    distance: u32,
    /// The distance at which the matrix unit is free.
    free: u32,
}

/// What is to be inserted before a step.
#[derive(Clone, Copy, Default)]
pub(super) struct Gap {
    pub states: u8,
    pub vector_instructions: u8,
}

pub(super) struct Paths<'s> {
    pub scan: &'s Scan<'s>,
    /// The wait states that each step gives: one, or an `s_nop`'s count.
    pub own: Vec<u8>,
    pub gaps: Vec<Gap>,
    pub follows_returns: bool,
    /// For each block, the last walk that entered it and the earliest time at which it did.
    entered: Vec<(u32, Time)>,
    walk: u32,
    queue: VecDeque<(usize, Time)>,
    most_blocks: usize,
}

impl<'s> Paths<'s> {
    pub fn new(scan: &'s Scan<'s>) -> Self {
        let mut own = vec![1; scan.digests.len()];
        for step in scan.steps_of(Kinds::NOP) {
            own[step] = controls::wait_states(scan.inst(step), Kinds::NOP);
        }
        let mut gaps = vec![Gap::default(); own.len()];
        for (step, inst, _) in scan.plan.insertions() {
            let (kinds, gap) = (Digest::of_inserted(&inst).kinds, &mut gaps[step]);
            gap.states = gap
                .states
                .saturating_add(controls::wait_states(&inst, kinds));
            gap.vector_instructions = gap
                .vector_instructions
                .saturating_add(kinds.intersects(Kinds::VALU).into());
        }
        Self {
            scan,
            own,
            gaps,
            follows_returns: true,
            entered: vec![(0, Time::default()); scan.program.blocks.len()],
            walk: 0,
            queue: VecDeque::new(),
            // Code that is being mended must come out right, whatever that costs.
            most_blocks: if scan.purpose == Purpose::Lint {
                MAX_BLOCKS
            } else {
                usize::MAX
            },
        }
    }

    /// Visits what can run less than `reach` after `step` of `block`, with the distance between. An
    /// instruction may be visited more than once; one visit has its least distance.
    #[inline(always)]
    pub fn after(
        &mut self,
        (block, step): (usize, usize),
        clock: Clock,
        reach: u32,
        mut visit: impl FnMut(usize, u32) -> Then,
    ) -> Seen {
        let program = self.scan.program;
        let free = if let Clock::WithMatrixUnit(_) = clock {
            self.passes(step) - 1
        } else {
            0
        };
        self.spread(
            block,
            Time { distance: 0, free },
            |paths, block, mut time, is_start| {
                let steps = &program.blocks[block].steps;
                for step in if is_start { step + 1 } else { steps.start }..steps.end {
                    let gap = paths.gaps[step];
                    time.distance += u32::from(match clock {
                        Clock::Counting(Unit::VectorInstructions) => gap.vector_instructions,
                        _ => gap.states,
                    });
                    if time.distance >= reach || visit(step, time.distance) == Then::EndThisPath {
                        return Seen::All;
                    }
                    paths.pass(step, clock, &mut time);
                    if time.distance >= reach {
                        return Seen::All;
                    }
                }
                paths.leave(block, time)
            },
        )
    }

    /// Adds the time that `step` takes.
    #[inline(always)]
    fn pass(&self, step: usize, clock: Clock, time: &mut Time) {
        let is = |kinds| self.scan.digests[step].is(kinds);
        time.distance += match clock {
            Clock::Counting(Unit::VectorInstructions) => is(Kinds::VALU).into(),
            Clock::Counting(Unit::WaitStates { ended_by }) if is(ended_by) => u8::MAX.into(),
            Clock::WithMatrixUnit(unit) if is(unit) => {
                time.distance = time.distance.max(time.free);
                time.free = time.distance + self.passes(step);
                1
            }
            _ => self.own[step].into(),
        };
    }

    /// The fewest passes that a matrix instruction can take.
    fn passes(&self, step: usize) -> u32 {
        self.scan
            .inst(step)
            .opcode()
            .passes(self.scan.target.processor())
            .unwrap_or(2)
    }

    /// Enters what can follow `block`. What follows a call is as far away as the function is long.
    fn leave(&mut self, block: usize, time: Time) -> Seen {
        let program = self.scan.program;
        let (exit, callees) = (program.blocks[block].exit, program.callees(block));
        if exit != Exit::Call || callees.is_empty() && self.scan.purpose.is_cautious() {
            program
                .successors(block)
                .iter()
                .for_each(|&next| self.enter(next, time));
        }
        if exit == Exit::Direct {
            return Seen::All;
        }
        let follows_returns = self.follows_returns;
        let returns = program.returns_from(block).take_while(|_| follows_returns);
        for next in callees
            .iter()
            .copied()
            .chain(returns)
            .take(self.most_blocks)
        {
            self.enter(next, time);
        }
        Seen::AllThatIsKnown
    }

    /// As [`after`](Self::after), in wait states, for what can run before `step`. `is_open` says of a
    /// block whether it can be entered other than from its predecessors.
    pub fn before(
        &mut self,
        (block, step): (usize, usize),
        reach: u32,
        is_open: impl Fn(usize) -> bool,
        mut visit: impl FnMut(usize, u32),
    ) -> Seen {
        let program = self.scan.program;
        self.spread(
            block,
            Time::default(),
            |paths, block, mut time, is_start| {
                let steps = &program.blocks[block].steps;
                for step in (steps.start..if is_start { step } else { steps.end }).rev() {
                    if time.distance >= reach {
                        return Seen::All;
                    }
                    visit(step, time.distance);
                    time.distance += u32::from(paths.own[step]);
                }
                let previous = program.predecessors(block);
                if previous.len() > MAX_BLOCKS {
                    return Seen::TooMuch;
                }
                previous
                    .iter()
                    .for_each(|&previous| paths.enter(previous, time));
                if is_open(block) {
                    Seen::AllThatIsKnown
                } else {
                    Seen::All
                }
            },
        )
    }

    /// Scans `start`, and then each block that a scan enters.
    #[inline(always)]
    fn spread(
        &mut self,
        start: usize,
        time: Time,
        mut scan: impl FnMut(&mut Self, usize, Time, bool) -> Seen,
    ) -> Seen {
        self.walk += 1;
        let (mut next, mut seen) = ((start, time), Seen::All);
        for count in 0..self.most_blocks {
            seen = seen.max(scan(self, next.0, next.1, count == 0));
            match self.queue.pop_front() {
                Some(entered) => next = entered,
                None => return seen,
            }
        }
        self.queue.clear();
        Seen::TooMuch
    }

    fn enter(&mut self, block: usize, mut time: Time) {
        let (walk, earliest) = self.entered[block];
        if walk == self.walk {
            if time.distance >= earliest.distance && time.free >= earliest.free {
                return;
            }
            time = Time {
                distance: time.distance.min(earliest.distance),
                free: time.free.min(earliest.free),
            };
        }
        if self.queue.len() <= self.most_blocks {
            self.entered[block] = (self.walk, time);
            self.queue.push_back((block, time));
        }
    }
}
