//! `s_nop`s that are longer than any row needs.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use amdgpu_targets::Setting;

use super::kinds::Kinds;
use super::message::Text;
use super::nop;
use super::paths::{Seen, Then};
use super::search::Search;
use crate::finding::Finding;
use crate::program::{Exit, Program};

/// Judges each run of `s_nop`s as one, and takes it to be shortened before it judges the next.
/// So all the notes can be followed together.
pub(super) fn check(search: &mut Search, findings: &mut Vec<Finding>) {
    let program = search.pairs.program;
    let (mut open, mut sources) = (None, Vec::new());
    let is_nop = |step: usize| nop::count(program.steps[step].inst()).is_some();
    for (block, steps) in program.blocks.iter().map(|it| &it.steps).enumerate() {
        let mut next = steps.start;
        while let Some(start) = (next..steps.end).find(|&step| is_nop(step)) {
            next = (start..steps.end)
                .find(|&step| !is_nop(step))
                .unwrap_or(steps.end);
            let run = Run {
                block,
                steps: start..next,
            };
            let open = open.get_or_insert_with(|| open_blocks(program));
            let present = search.paths.own[run.steps.clone()]
                .iter()
                .map(|&it| u32::from(it))
                .sum();
            if let Some(needed) = run.needed(search, present, open, &mut sources) {
                search.paths.own[run.steps.clone()].fill(0);
                search.paths.own[start] = needed as u8;
                findings.push(Text::Needless { present, needed }.at(&program.steps[start]));
            }
        }
    }
}

/// For each block, whether a call or a return can lead to it.
fn open_blocks(program: &Program) -> Vec<bool> {
    let has_unknown_jump = program
        .blocks
        .iter()
        .any(|block| block.exit == Exit::Unknown);
    let mut open = vec![has_unknown_jump; program.blocks.len()];
    for (index, _) in program
        .blocks
        .iter()
        .enumerate()
        .filter(|(_, it)| it.exit == Exit::Call)
    {
        program
            .successors(index)
            .iter()
            .chain(program.callees(index))
            .for_each(|&next| open[next] = true);
    }
    open
}

struct Run {
    block: usize,
    steps: Range<usize>,
}

impl Run {
    /// The wait states that the run must give, if that is known to be fewer than `present`.
    fn needed(
        &self,
        search: &mut Search,
        present: u32,
        open: &[bool],
        sources: &mut Vec<(usize, u32)>,
    ) -> Option<u32> {
        let Search { pairs, paths, .. } = search;
        let (program, reach) = (pairs.program, pairs.reach(1));
        let mut needed = u32::from(self.ends_a_clause(|step| pairs.kinds(step), program));
        let mut is_known = true;

        sources.clear();
        let before = paths.before(
            (self.block, self.steps.start),
            reach,
            |block| open[block],
            |step, distance| {
                is_known &= !program.steps[step].is_indexed;
                if pairs.reach(pairs.started_by(step)) > distance {
                    sources.push((step, distance));
                }
                Then::GoOn
            },
        );
        let after = paths.after(self.block, self.steps.end - 1, reach, |second, distance| {
            is_known &= !program.steps[second].is_indexed;
            for &(first, earlier) in sources.iter() {
                let between = earlier + distance;
                let needs = pairs.needs(first, second, pairs.started_by(first), between + needed);
                needed = needs
                    .map(|need| need.states - between)
                    .max()
                    .unwrap_or(needed);
                if needed >= present {
                    return Then::EndThisPath;
                }
            }
            Then::GoOn
        });
        (is_known && before.max(after) == Seen::All && needed < present).then_some(needed)
    }

    /// A page fault replays a whole sequence of like memory instructions, so a compiler ends it with
    /// an `s_nop` before one overwrites the address of another.
    fn ends_a_clause(&self, kinds: impl Fn(usize) -> Kinds, program: &Program) -> bool {
        let around = self
            .steps
            .start
            .checked_sub(1)
            .filter(|_| self.steps.end < program.steps.len());
        let shared = around.map_or(Kinds::empty(), |before| {
            kinds(before) & kinds(self.steps.end)
        });
        shared.intersects(Kinds::SMEM | Kinds::VMEM)
            && matches!(program.target.id().xnack(), Setting::On | Setting::Any)
    }
}
