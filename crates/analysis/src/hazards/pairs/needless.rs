//! `s_nop`s that are longer than any hazard needs.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::pair::Unit;
use super::paths::{Clock, Seen, Then};
use super::search::Search;
use crate::hazards::catalogue;
use crate::hazards::clause;
use crate::hazards::kinds::Kinds;
use crate::hazards::scan::Scan;
use crate::program::{Exit, Program};

/// No pair needs more wait states.
const LONGEST: u32 = 20;

/// A run of `s_nop`s that gives more wait states than it must.
pub(super) struct Surplus {
    pub steps: Range<usize>,
    pub present: u32,
    pub needed: u32,
}

/// An instruction before a run that starts a pair which may end after it.
struct Source {
    step: usize,
    distance: u32,
    group: usize,
    start: usize,
}

/// Judges each run of `s_nop`s as one, and takes it to be shortened before it judges the next.
/// So all of them can be shortened together.
pub(super) fn surpluses(search: &mut Search<'_>) -> Vec<Surplus> {
    let (scan, mut surpluses, mut sources) = (search.paths.scan, Vec::new(), Vec::new());
    if !scan.has(Kinds::NOP) {
        return surpluses;
    }
    let (open, clauses) = (open_blocks(scan.program), Vec::from_iter(clause::all(scan)));
    let is_nop = |step: usize| scan.digests[step].is(Kinds::NOP);
    for (block, steps) in scan.program.blocks.iter().map(|it| &it.steps).enumerate() {
        let mut next = steps.start;
        while let Some(start) = (next..steps.end).find(|&step| is_nop(step)) {
            next = (start..steps.end)
                .find(|&step| !is_nop(step))
                .unwrap_or(steps.end);
            let present = search.paths.own[start..next]
                .iter()
                .map(|&it| u32::from(it))
                .sum();
            let mut run = Surplus {
                needed: catalogue::states_kept(scan, start..next),
                present,
                steps: start..next,
            };
            if run.needed < present
                && !clause::covers(&clauses, start)
                && run.is_one(search, block, &open, &mut sources)
            {
                search.paths.own[start..next].fill(0);
                search.paths.own[start] = run.needed as u8;
                surpluses.push(run);
            }
        }
    }
    surpluses
}

/// For each block, whether a call, a return or an unknown caller can lead to it.
fn open_blocks(program: &Program) -> Vec<bool> {
    let has_unknown_jump = program
        .blocks
        .iter()
        .any(|block| block.exit == Exit::Unknown);
    let mut open = vec![has_unknown_jump; program.blocks.len()];
    let calls = (0..program.blocks.len()).filter(|&block| program.blocks[block].exit == Exit::Call);
    let called =
        calls.flat_map(|call| program.successors(call).iter().chain(program.callees(call)));
    for &block in called.chain(program.entries.iter().filter(|_| program.is_function)) {
        open[block] = true;
    }
    open
}

impl Surplus {
    /// Raises what is needed to what the pairs across the run ask for. Says whether that is known to
    /// be less than is present.
    fn is_one(
        &mut self,
        search: &mut Search<'_>,
        block: usize,
        open: &[bool],
        sources: &mut Vec<Source>,
    ) -> bool {
        let Search { groups, paths, .. } = search;
        let scan = paths.scan;
        let reach = longest_here(scan);
        let mut is_known = true;

        sources.clear();
        let before = paths.before(
            (block, self.steps.start),
            reach,
            |block| open[block],
            |step, distance| {
                is_known &= !scan.program.steps[step].is_indexed;
                for (index, group) in groups.iter_mut().enumerate() {
                    if group.unit != Unit::VectorInstructions && scan.digests[step].is(group.firsts)
                    {
                        let start = group.start_of(scan, step);
                        if group.start(start).reach > distance {
                            sources.push(Source {
                                step,
                                distance,
                                group: index,
                                start,
                            });
                        }
                    }
                }
            },
        );
        let clock = Clock::Counting(Unit::WaitStates {
            ended_by: Kinds::empty(),
        });
        let after = paths.after(
            (block, self.steps.end - 1),
            clock,
            reach,
            |second, distance| {
                is_known &= !scan.program.steps[second].is_indexed;
                for source in sources.iter() {
                    let (start, between) = (
                        groups[source.group].start(source.start),
                        source.distance + distance,
                    );
                    if start.reach > between + self.needed
                        && start.may_need(scan, source.step, second)
                    {
                        let most = start
                            .needs(scan, source.step, second, between + self.needed)
                            .next();
                        self.needed = most.map_or(self.needed, |need| need.count - between);
                    }
                    if self.needed >= self.present {
                        return Then::EndThisPath;
                    }
                }
                Then::GoOn
            },
        );
        is_known && before.max(after) == Seen::All && self.needed < self.present
    }
}

/// The most wait states that a pair can need on the processor. Only matrix instructions need over 5.
fn longest_here(scan: &Scan<'_>) -> u32 {
    if scan
        .families
        .intersects(crate::hazards::family::Families::CDNA)
    {
        LONGEST
    } else {
        5
    }
}
