//! Running the rules.

use alloc::vec::Vec;

use crate::edit::Edit;
use crate::finding::Finding;
use crate::program::Program;
use crate::rule::Severity;
use crate::{allocation, convention, flow, hazards, segments, unset, waits};

type Check = fn(&Program, &mut Vec<Finding>);

/// Those whose findings no edit mends.
const OTHER_CHECKS: &[Check] = &[
    flow::check,
    allocation::check,
    unset::check,
    segments::check,
    convention::check,
];
const TIMING_CHECKS: &[Check] = &[waits::check, hazards::check];

impl Program {
    /// What every rule finds, in order of address.
    ///
    /// The rules about allocated and unset registers need the descriptor that
    /// [`of_kernel`](Self::of_kernel) takes.
    pub fn lint(&self) -> Vec<Finding> {
        self.run(OTHER_CHECKS.iter().chain(TIMING_CHECKS))
    }

    /// The last word on generated code: the errors of [`lint`](Self::lint), once there are no more
    /// [`edits`](Self::edits) to make. It is faster than both, which look for many of the same faults.
    ///
    /// # Errors
    ///
    /// The edits, if there are any.
    pub fn errors_once_mended(&self) -> Result<Vec<Finding>, Vec<Edit>> {
        let round = hazards::round(self, Severity::Note);
        if !round.edits.is_empty() {
            return Err(round.edits);
        }
        let errors = |timing: &[Check]| {
            let mut findings = self.run(OTHER_CHECKS.iter().chain(timing));
            findings.retain(|it| it.severity() == Severity::Error);
            findings
        };
        // Mending looks for all that these checks do, and for more.
        let found = errors(if round.has_faults { TIMING_CHECKS } else { &[] });
        debug_assert_eq!(found.len(), errors(TIMING_CHECKS).len());
        Ok(found)
    }

    /// The missing waits alone, in order of address. With each one's [`fix`](Finding::fix) inserted,
    /// none is missing.
    pub fn missing_waits(&self) -> Vec<Finding> {
        self.run(&[waits::check as Check])
    }

    fn run<'a>(&self, checks: impl IntoIterator<Item = &'a Check>) -> Vec<Finding> {
        let mut findings = Vec::new();
        checks
            .into_iter()
            .for_each(|check| check(self, &mut findings));
        findings.sort_by_key(Finding::address);
        findings
    }
}
