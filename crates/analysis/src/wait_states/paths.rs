//! Walking the few instructions that lie within some wait states of one, on every path.

use alloc::collections::VecDeque;
use alloc::vec;
use alloc::vec::Vec;

use super::nop;
use crate::program::{Exit, Program};

/// A walk gives up after this many blocks, so that its cost is bounded. No hazard is longer than 20
/// wait states, so only a tree of nothing but branches has as many.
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

pub(super) struct Paths<'p> {
    program: &'p Program,
    /// The wait states that each step gives: one, or an `s_nop`'s count.
    pub own: Vec<u8>,
    /// Those that are to be inserted before each step.
    pub inserted: Vec<u8>,
    /// For each block, the last walk that entered it and the least distance at which it did.
    entered: Vec<(u32, u32)>,
    walk: u32,
    queue: VecDeque<(usize, u32)>,
}

impl<'p> Paths<'p> {
    pub fn new(program: &'p Program) -> Self {
        let own = program
            .steps
            .iter()
            .map(|step| nop::states(step.inst()).unwrap_or(1));
        Self {
            program,
            own: own.collect(),
            inserted: vec![0; program.steps.len()],
            entered: vec![(0, 0); program.blocks.len()],
            walk: 0,
            queue: VecDeque::new(),
        }
    }

    /// Visits what can run fewer than `reach` wait states after `step` of `block`, with the states
    /// between. An instruction may be visited more than once; one visit has its least distance.
    #[inline]
    pub fn after(
        &mut self,
        block: usize,
        step: usize,
        reach: u32,
        mut visit: impl FnMut(usize, u32) -> Then,
    ) -> Seen {
        let program = self.program;
        self.spread(block, |paths, block, mut distance, is_start| {
            let block_of = &program.blocks[block];
            let first = if is_start {
                step + 1
            } else {
                block_of.steps.start
            };
            for step in first..block_of.steps.end {
                distance += u32::from(paths.inserted[step]);
                if distance >= reach || visit(step, distance) == Then::EndThisPath {
                    return Seen::All;
                }
                distance += u32::from(paths.own[step]);
            }
            if distance >= reach {
                return Seen::All;
            }
            // What follows a call is as far away as the function is long.
            let next = if block_of.exit == Exit::Call {
                program.callees(block)
            } else {
                program.successors(block)
            };
            next.iter().for_each(|&next| paths.enter(next, distance));
            if block_of.exit == Exit::Direct {
                Seen::All
            } else {
                Seen::AllThatIsKnown
            }
        })
    }

    /// The same for what can run before `step`. `is_open` says of a block whether it can be entered
    /// other than from its predecessors.
    pub fn before(
        &mut self,
        (block, step): (usize, usize),
        reach: u32,
        is_open: impl Fn(usize) -> bool,
        mut visit: impl FnMut(usize, u32) -> Then,
    ) -> Seen {
        let program = self.program;
        self.spread(block, |paths, block, mut distance, is_start| {
            let steps = &program.blocks[block].steps;
            for step in (steps.start..if is_start { step } else { steps.end }).rev() {
                if distance >= reach || visit(step, distance) == Then::EndThisPath {
                    return Seen::All;
                }
                distance += u32::from(paths.own[step]);
            }
            let previous = program.predecessors(block);
            if previous.len() > MAX_BLOCKS {
                return Seen::TooMuch;
            }
            previous
                .iter()
                .for_each(|&previous| paths.enter(previous, distance));
            if is_open(block) {
                Seen::AllThatIsKnown
            } else {
                Seen::All
            }
        })
    }

    /// Scans `start`, and then each block that a scan enters.
    #[inline]
    fn spread(
        &mut self,
        start: usize,
        mut scan: impl FnMut(&mut Self, usize, u32, bool) -> Seen,
    ) -> Seen {
        self.walk += 1;
        let (mut next, mut seen) = ((start, 0), Seen::All);
        for count in 0..MAX_BLOCKS {
            seen = seen.max(scan(self, next.0, next.1, count == 0));
            match self.queue.pop_front() {
                Some(entered) => next = entered,
                None => return seen,
            }
        }
        self.queue.clear();
        Seen::TooMuch
    }

    fn enter(&mut self, block: usize, distance: u32) {
        let (walk, least) = self.entered[block];
        if (walk != self.walk || distance < least) && self.queue.len() <= MAX_BLOCKS {
            self.entered[block] = (self.walk, distance);
            self.queue.push_back((block, distance));
        }
    }
}
