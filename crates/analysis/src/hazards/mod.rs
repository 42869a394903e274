//! Hazards: legal instructions that go wrong together, because the hardware does not hold one back
//! for the other.
//!
//! The [`catalogue`] has an entry for each, beside the code that finds it. A [`Scan`] works out a
//! [digest](digest) of each instruction once, and runs only the searches of its processor for which
//! the program has the right kinds of instruction. They are of three sorts:
//!
//! - [`pairs`] of instructions that must be some distance apart, found by a short walk from the first;
//! - [`tracker`]s, for what stays open until something ends it, by data flow;
//! - a look at one instruction and its neighbours.
//!
//! Each gives its faults with their remedies. Those become findings, or a [`plan`] of edits.

mod arrange;
mod catalogue;
mod clause;
mod controls;
mod digest;
mod entry;
mod family;
mod fault;
mod hazard;
mod kinds;
mod pairs;
mod plan;
mod queue;
mod remedy;
mod scalars;
mod scan;
mod tracker;

use alloc::vec::Vec;

use amdgpu_codec::Inst;
use amdgpu_operands::Operation;
use amdgpu_targets::Severity;

use crate::edit::{Change, Edit};
use crate::finding::Finding;
use crate::program::Program;
use crate::rule::Rule;
use crate::waits;
use digest::Digest;
pub(crate) use fault::Report;
pub use hazard::{Hazard, HazardExample, UnknownHazard};
use kinds::Kinds;
pub use pairs::audit;
use scan::{Purpose, Scan};

pub(crate) fn check(program: &Program, findings: &mut Vec<Finding>) {
    let mut scan = Scan::new(program, Purpose::Lint);
    scan.search_each();
    pairs::search(&mut scan);
    findings.append(&mut scan.findings);
}

pub(crate) struct Round {
    pub edits: Vec<Edit>,
    /// It met a missing wait or a hazard, whether or not an edit can mend that.
    pub has_faults: bool,
}

/// One round of the edits that mend the missing waits and hazards of severity `least` and worse.
pub(crate) fn round(program: &Program, least: Severity) -> Round {
    let mut scan = plan(program, Purpose::Mend(least), least);
    leave_waits_for_later(&mut scan);
    scan.arrange();
    Round {
        has_faults: scan.has_faults,
        edits: scan.plan.into_edits(program),
    }
}

/// Those of the edits that only insert, with no further round to follow.
pub(crate) fn insertions(program: &Program) -> Vec<Edit> {
    let mut scan = plan(program, Purpose::Insert, Severity::Note);
    scan.hoist();
    scan.plan.into_edits(program)
}

/// The edits that shorten the `s_nop`s which are longer than any hazard needs.
pub(crate) fn trimming_edits(program: &Program) -> Vec<Edit> {
    let mut scan = Scan::new(program, Purpose::Mend(Severity::Note));
    pairs::trim(&mut scan);
    scan.arrange();
    scan.plan.into_edits(program)
}

/// The waits go first and the wait states last, because each instruction is a wait state too.
fn plan(program: &Program, purpose: Purpose, least: Severity) -> Scan<'_> {
    let mut scan = Scan::new(program, purpose);
    for (step, insts) in waits::insertions(program, least) {
        scan.has_faults = true;
        for wait in insts {
            let reason = (Rule::MissingWait, behind_wait(&[wait]));
            scan.plan
                .add(program, step, Change::InsertBefore(wait), reason);
        }
    }
    scan.search_each();
    pairs::search(&mut scan);
    scan
}

/// A hazard's wait for memory may do the work of later waits. Where there are both, this round makes
/// only the first kind.
fn leave_waits_for_later(scan: &mut Scan<'_>) {
    let inserted = || scan.plan.insertions();
    let is_for_memory = |&(_, inst, (rule, _)): &(usize, Inst, plan::Reason)| {
        let kinds = Digest::of_inserted(&inst).kinds;
        rule != Rule::MissingWait && kinds.intersects(Kinds::NO_LOADS | Kinds::NO_SCALAR_LOADS)
    };
    let first = Vec::from_iter(inserted().filter(is_for_memory));
    if !first.is_empty() && inserted().any(|(_, _, (rule, _))| rule == Rule::MissingWait) {
        scan.plan = plan::Plan::new(scan.digests.len());
        for (step, inst, reason) in first {
            scan.plan
                .add(scan.program, step, Change::InsertBefore(inst), reason);
        }
    }
}

/// The hazard that a missing wait is a case of, given the waits that mend it.
pub(crate) fn behind_wait(fix: &[Inst]) -> Option<Hazard> {
    let translations = Some(Operation::WaitTranslations);
    let is_xcnt = matches!(fix, [wait] if wait.opcode().operation() == translations);
    is_xcnt.then_some(Hazard(&catalogue::XCNT))
}
