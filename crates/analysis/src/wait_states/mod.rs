//! The rules about wait states, from gfx6 to gfx950.
//!
//! These processors do not hold an instruction back for every dependency. For some pairs, the code
//! itself must leave a number of wait states between the two. Each instruction between them is one
//! wait state, and `s_nop N` is N + 1.
//!
//! [`table`] lists the pairs. From each instruction that can be the first of one, the search walks
//! every path as far as the longest count, which is never more than 20 wait states.

pub mod audit;
mod hardware;
mod kinds;
mod message;
mod needless;
mod nop;
mod pairs;
mod paths;
mod place;
mod row;
mod search;
mod table;

use alloc::vec::Vec;

use amdgpu_codec::Inst;

use crate::finding::Finding;
use crate::program::Program;
use message::Text;
use pairs::Pairs;
use row::Basis;
use search::Search;

pub(crate) fn check(program: &Program, findings: &mut Vec<Finding>) {
    let (steps, target) = (&program.steps, program.target);
    let Some(mut search) = Pairs::new(program).map(Search::new) else {
        findings.extend(
            steps
                .first()
                .map(|step| Text::NotModelled(target.processor()).at(step)),
        );
        return;
    };
    let hazards = search.hazards();
    // One `s_nop` often mends several instructions, and then only the first is reported. Errors go
    // first, so that following a note is never taken to mend one.
    for basis in [Basis::Settled, Basis::Disputed, Basis::Customary] {
        for (hazard, states) in
            search.mend(&hazards, |it| it == basis, |hazard, _| hazard.missing())
        {
            let first = &steps[hazard.first];
            let finding = Text::TooClose {
                hazard,
                first: *first.inst(),
            }
            .at(&steps[hazard.second]);
            findings.push(
                finding
                    .caused_by(first)
                    .fixed_by(nop::giving(states, target)),
            );
        }
    }
    findings.extend(
        search
            .abandoned
            .map(|step| Text::TooManyPaths.at(&steps[step])),
    );
    search.paths.inserted.fill(0);
    needless::check(&mut search, findings);
}

/// The `s_nop`s that every row needs, each with the step that it goes before, once one other
/// instruction has been put before each of `preceded`.
pub(crate) fn padding(
    program: &Program,
    preceded: impl Iterator<Item = usize>,
) -> Vec<(usize, Inst)> {
    let Some(mut search) = Pairs::new(program).map(Search::new) else {
        return Vec::new();
    };
    preceded.for_each(|step| search.paths.inserted[step] += 1);
    let hazards = search.hazards();
    let mended = search
        .mend(&hazards, |_| true, |_, missing| missing)
        .into_iter();
    mended
        .flat_map(|(hazard, states)| {
            nop::giving(states, program.target).map(move |nop| (hazard.second, nop))
        })
        .collect()
}

/// The positions of the set bits, lowest first.
#[inline]
fn bits(mut set: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}
