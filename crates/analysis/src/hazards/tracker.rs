//! Hazards that last until something ends them, followed along every path, into calls and back.

use alloc::borrow::Cow;
use alloc::collections::BTreeSet;
use alloc::vec;
use alloc::vec::Vec;
use core::cell::Cell;
use core::marker::PhantomData;

use amdgpu_codec::Inst;
use amdgpu_targets::Severity;

use super::digest::Digest;
use super::entry::Entry;
use super::fault::Fault;
use super::kinds::Kinds;
use super::scan::{Purpose, Scan};
use crate::program::Exit;
use crate::solver::{self, Analysis, Edge, EdgeKind};
use crate::step::Touch;

/// What earlier instructions have left open. The default is nothing.
pub(super) trait Tracker: Clone + Default {
    /// Adds what another path brings, and says whether that changed anything.
    fn join(&mut self, other: &Self) -> bool;

    /// Judges an instruction, and then takes in what it does.
    fn step(&mut self, at: &mut At<'_>);

    /// Whether an instruction of these kinds may matter. The others get no [`step`](Self::step).
    #[inline]
    fn heeds(&self, _: Kinds) -> bool {
        true
    }

    /// Adds the worst that a caller or callee can have left, if it keeps LLVM's conventions.
    fn assume_unknown_code(&mut self) {}
}

/// The instruction that a tracker has come to.
pub(super) struct At<'a> {
    pub scan: &'a Scan<'a>,
    pub digest: &'a Digest,
    pub step: usize,
    /// The planned instruction before the step, if it is at one of those.
    inserted: Option<&'a Inst>,
    /// It leads to code that cannot be seen, and that code must be left nothing to wait for.
    pub must_settle: bool,
    has_reported: bool,
    /// `None` until the states have settled.
    faults: Option<&'a mut Vec<Fault>>,
}

impl<'a> At<'a> {
    #[inline]
    pub const fn is(&self, any_of: Kinds) -> bool {
        self.digest.is(any_of)
    }

    #[inline]
    pub fn inst(&self) -> &'a Inst {
        self.inserted.unwrap_or_else(|| self.scan.inst(self.step))
    }

    #[inline]
    pub fn reads(&self) -> &'a [Touch] {
        self.inserted
            .map_or_else(|| self.scan.program.reads(self.step), |_| &[])
    }

    #[inline]
    pub fn writes(&self) -> &'a [Touch] {
        self.inserted
            .map_or_else(|| self.scan.program.writes(self.step), |_| &[])
    }

    /// Reports a fault, which `describe` completes. The tracker goes on as if it were mended, so that
    /// one remedy is asked for once.
    #[inline]
    pub fn report(&mut self, entry: &'static Entry, describe: impl FnOnce(&Self, Fault) -> Fault) {
        self.report_as(entry, entry.severity, describe);
    }

    /// The same for a fault that may be milder than its entry. Says whether to go on as if it were
    /// mended: following a note is never taken to mend an error.
    #[inline]
    pub fn report_as(
        &mut self,
        entry: &'static Entry,
        severity: Severity,
        describe: impl FnOnce(&Self, Fault) -> Fault,
    ) -> bool {
        let purpose = self.scan.purpose;
        if !purpose.wants(severity) {
            return false;
        }
        self.has_reported = true;
        if let Some(faults) = self.faults.take() {
            faults.push(describe(
                self,
                Fault::new(entry, self.step).graded(severity),
            ));
            self.faults = Some(faults);
        }
        purpose != Purpose::Lint || severity == entry.severity
    }
}

/// Follows `T` through the program, and reports what it finds.
///
/// LLVM looks at one function at a time, so compiled code has faults that only a call or a return
/// brings about. Those are warnings at most.
pub(super) fn follow<T: Tracker>(scan: &mut Scan<'_>) {
    let mut found = faults::<T>(scan, true);
    let has_error = found.iter().any(|fault| fault.severity == Severity::Error);
    if has_error && !scan.program.callees.is_empty() && !scan.purpose.is_cautious() {
        let within = faults::<T>(scan, false);
        let known = BTreeSet::from_iter(within.iter().map(|fault| (fault.step, fault.entry.name)));
        found.retain(|fault| !known.contains(&(fault.step, fault.entry.name)));
        found
            .iter_mut()
            .for_each(|fault| fault.severity = fault.severity.min(Severity::Warning));
        found.extend(within);
    }
    found.into_iter().for_each(|fault| scan.report(fault));
}

fn faults<T: Tracker>(scan: &Scan<'_>, crosses_calls: bool) -> Vec<Fault> {
    let program = scan.program;
    let flow = Flow::<T> {
        scan,
        crosses_calls,
        is_faulty: vec![Cell::new(false); program.blocks.len()],
        tracker: PhantomData,
    };
    let mut entry = T::default();
    if program.is_function && scan.purpose.is_cautious() {
        entry.assume_unknown_code();
    }
    let mut faults = Vec::new();
    for (block, state) in solver::forward(program, &flow, entry)
        .into_iter()
        .enumerate()
    {
        if let Some(mut state) = state.filter(|_| flow.is_faulty[block].get()) {
            flow.cross(block, &mut state, Some(&mut faults));
        }
    }
    faults
}

struct Flow<'a, T> {
    scan: &'a Scan<'a>,
    crosses_calls: bool,
    /// For each block, whether its last crossing met a fault.
    is_faulty: Vec<Cell<bool>>,
    tracker: PhantomData<T>,
}

impl<T: Tracker> Flow<'_, T> {
    /// Says whether it met a fault.
    #[inline]
    fn cross(&self, block: usize, tracker: &mut T, mut faults: Option<&mut Vec<Fault>>) -> bool {
        let (scan, mut has_reported) = (self.scan, false);
        let steps = scan.program.blocks[block].steps.clone();
        let leaves = (scan.purpose.is_cautious() && self.leads_to_unknown_code(block))
            .then(|| steps.end - 1);
        let mut visit = |tracker: &mut T, step, digest: &Digest, inserted: Option<&Inst>| {
            let mut at = At {
                scan,
                digest,
                step,
                inserted,
                must_settle: leaves == Some(step) && inserted.is_none(),
                has_reported: false,
                faults: faults.as_deref_mut(),
            };
            tracker.step(&mut at);
            has_reported |= at.has_reported;
        };
        let has_plan = !scan.plan.is_empty();
        for (step, digest) in steps.clone().zip(&scan.digests[steps]) {
            if has_plan {
                for inst in scan.plan.before(step) {
                    visit(tracker, step, &Digest::of_inserted(inst), Some(inst));
                }
            }
            if tracker.heeds(digest.kinds) || leaves == Some(step) {
                visit(tracker, step, digest, None);
            }
        }
        has_reported
    }

    fn leads_to_unknown_code(&self, block: usize) -> bool {
        let program = self.scan.program;
        match program.blocks[block].exit {
            Exit::Direct => false,
            Exit::Call => program.callees(block).is_empty(),
            Exit::Return => program.returns_from(block).next().is_none(),
            Exit::Unknown => true,
        }
    }
}

impl<T: Tracker> Analysis for Flow<'_, T> {
    type State = T;

    const FOLLOWS_RETURNS: bool = true;

    #[inline]
    fn join(&self, state: &mut T, other: &T) -> bool {
        state.join(other)
    }

    #[inline]
    fn transfer(&self, block: usize, state: &mut T) {
        self.is_faulty[block].set(self.cross(block, state, None));
    }

    /// What follows a call gets its state from the function's returns, if they are known.
    #[inline]
    fn along<'s>(&self, edge: Edge, state: &'s T) -> Option<Cow<'s, T>> {
        if edge.kind != EdgeKind::Next && !self.crosses_calls {
            return Some(Cow::Owned(T::default()));
        }
        if edge.kind != EdgeKind::Next || self.scan.program.blocks[edge.from].exit != Exit::Call {
            return Some(Cow::Borrowed(state));
        }
        let mut after = T::default();
        if self.scan.purpose.is_cautious() && self.leads_to_unknown_code(edge.from) {
            after.join(state);
            after.assume_unknown_code();
        }
        Some(Cow::Owned(after))
    }
}

/// Raises `value` to `other`, and says whether that changed it.
#[inline]
pub(super) fn raise<T: Ord + Copy>(value: &mut T, other: T) -> bool {
    let is_lower = *value < other;
    *value = other.max(*value);
    is_lower
}

/// Adds to a list what it lacks of another, and says whether there was any.
pub(super) fn unite<T: Ord + Copy>(list: &mut Vec<T>, other: &[T]) -> bool {
    if other.is_empty() {
        return false;
    }
    list.sort_unstable();
    list.dedup();
    let known = list.len();
    for item in other {
        if list[..known].binary_search(item).is_err() {
            list.push(*item);
        }
    }
    list.len() > known
}
