//! Running the rules.

use alloc::vec::Vec;

use crate::finding::Finding;
use crate::program::Program;
use crate::{allocation, convention, flow, hazards, segments, unset, waits};

type Check = fn(&Program, &mut Vec<Finding>);

const CHECKS: &[Check] = &[
    flow::check,
    allocation::check,
    unset::check,
    segments::check,
    convention::check,
    waits::check,
    hazards::check,
];

impl Program {
    /// What every rule finds, in order of address.
    ///
    /// The rules about allocated and unset registers need the descriptor that
    /// [`of_kernel`](Self::of_kernel) takes.
    pub fn lint(&self) -> Vec<Finding> {
        self.run(CHECKS)
    }

    /// The missing waits alone, in order of address. With each one's [`fix`](Finding::fix) inserted,
    /// none is missing.
    pub fn missing_waits(&self) -> Vec<Finding> {
        self.run(&[waits::check])
    }

    fn run(&self, checks: &[Check]) -> Vec<Finding> {
        let mut findings = Vec::new();
        checks.iter().for_each(|check| check(self, &mut findings));
        findings.sort_by_key(Finding::address);
        findings
    }
}
