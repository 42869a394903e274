//! Hazards that are two instructions too close together.
//!
//! The distance is in wait states, or in vector instructions. From each instruction that can be the
//! first of a pair, a search walks every path as far as that pair's count, which is never over 20.

pub mod audit;
mod needless;
mod pair;
mod paths;
mod place;
mod search;
mod sentence;
mod table;

use alloc::vec::Vec;

use amdgpu_targets::Severity;

use super::fault::{Fault, Report, Text};
use super::kinds::Kinds;
use super::remedy;
use super::scan::{Purpose, Scan};
use crate::edit::Change;
use crate::rule::Rule;
use pair::Unit;
pub(super) use pair::{Condition, Pair};
pub(super) use place::Place;
use search::{Clash, Search};
pub(super) use sentence::Sentence;
use table::Group;

/// Reports the pairs that are too close. Findings also name the `s_nop`s that none needs.
pub(super) fn search(scan: &mut Scan<'_>) {
    let groups = Group::all(scan);
    if groups.is_empty() && !scan.has(Kinds::NOP) {
        return;
    }
    let mut search = Search::new(scan, groups);
    let mut clashes = search.clashes();
    if !scan.purpose.is_cautious() {
        clashes = search.excuse(clashes);
        if !scan.program.callees.is_empty() {
            search.soften_across_returns(&mut clashes);
        }
    }
    let (mut mended, mut notes) = (Vec::new(), Vec::new());
    if scan.purpose == Purpose::Lint {
        // One `s_nop` often mends several instructions, and then only the first is reported. Errors go
        // first, so that following a note is never taken to mend one.
        for severity in [Severity::Error, Severity::Warning, Severity::Note] {
            mended.extend(search.mend(
                &clashes,
                |it| it.severity == severity,
                |it, _| it.missing(),
            ));
        }
        search.paths.gaps.fill(Default::default());
        let too_many = Text::Plain(
            "hazards were not looked for on every path from here: there are too many",
            None,
        );
        notes.extend(
            search
                .abandoned
                .map(|step| (step, Report::new(Rule::WaitStatesUnchecked, too_many))),
        );
        notes.extend(needless::surpluses(&mut search).into_iter().map(|run| {
            let text = Text::Pairs(Sentence::Needless {
                present: run.present,
                needed: run.needed,
            });
            (run.steps.start, Report::new(Rule::NeedlessNop, text))
        }));
    } else {
        mended = search.mend(
            &clashes,
            |it| scan.purpose.wants(it.severity),
            |_, missing| missing,
        );
    }
    for (clash, count) in mended {
        scan.report(fault(&clash, count, scan));
    }
    let program = scan.program;
    scan.findings
        .extend(notes.into_iter().map(|(step, note)| note.at(program, step)));
}

fn fault(clash: &Clash, count: u32, scan: &Scan<'_>) -> Fault {
    let fault = Fault::new(clash.entry, clash.second)
        .graded(clash.severity)
        .with_text(Text::Pairs(Sentence::of(clash, scan)))
        .caused_by(Some(clash.first));
    match clash.unit() {
        Unit::WaitStates { .. } => fault.preceding_with(remedy::nops(count, scan.target)),
        Unit::VectorInstructions => fault.preceding_with(remedy::vector_nops(count, scan.target)),
    }
}

/// Plans to shorten each run of `s_nop`s to what is needed.
pub(super) fn trim(scan: &mut Scan<'_>) {
    for run in needless::surpluses(&mut Search::new(scan, Group::all(scan))) {
        let mut nops = remedy::nops(run.needed, scan.target);
        for step in run.steps {
            let change = nops.next().map_or(Change::Remove, Change::Replace);
            if change.inst() != Some(scan.inst(step)) {
                scan.plan
                    .add(scan.program, step, change, (Rule::NeedlessNop, None));
            }
        }
    }
}
