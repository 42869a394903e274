//! Counting the findings of a run, and the code that it did not judge.

use std::cmp::Reverse;
use std::collections::HashMap;

use amdgpu_analysis::Hazard;
use amdgpu_object::{LintFinding, LintRule, Severity};

use super::{Linted, Record, Tally};

/// What findings share that are counted together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "these are the finding's own")]
pub struct Kind {
    pub severity: Severity,
    pub rule: LintRule,
    pub hazard: Option<Hazard>,
}

impl Kind {
    /// The kind of a finding.
    pub fn of(finding: &LintFinding) -> Self {
        Self {
            severity: finding.severity(),
            rule: finding.rule(),
            hazard: finding.hazard(),
        }
    }
}

/// The counts of a run.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// How many findings there are of each kind, and how many kernels have one.
    kinds: HashMap<Kind, (usize, usize)>,
    tally: Tally,
}

impl Summary {
    /// Counts one more code object.
    pub fn add(&mut self, linted: &Linted) {
        for records in linted.findings.chunk_by(Record::shares_kernel_with) {
            let mut seen = Vec::new();
            for kind in records.iter().map(|it| Kind::of(&it.finding)) {
                let (findings, kernels) = self.kinds.entry(kind).or_default();
                *findings += 1;
                if !seen.contains(&kind) {
                    seen.push(kind);
                    *kernels += 1;
                }
            }
        }
        let (total, more) = (&mut self.tally, linted.tally);
        total.kernels += more.kernels;
        total.hidden_notes += more.hidden_notes;
        total.known += more.known;
        total.partly_judged += more.partly_judged;
        total.judged_bytes += more.judged_bytes;
        total.unjudged_bytes += more.unjudged_bytes;
    }

    /// Each kind with its findings and the kernels that have one: the most severe first, and then
    /// the most common.
    pub fn kinds(&self) -> Vec<(Kind, usize, usize)> {
        let mut kinds = Vec::from_iter(self.kinds.iter().map(|(&kind, it)| (kind, it.0, it.1)));
        kinds.sort_by_key(|&(kind, findings, _)| {
            (
                Reverse((kind.severity, findings)),
                kind.rule.name(),
                kind.hazard.map(Hazard::name),
            )
        });
        kinds
    }

    /// How many findings there are of a severity, with the notes that were not kept.
    pub fn count(&self, severity: Severity) -> usize {
        let kept = self.kinds.iter().filter(|it| it.0.severity == severity);
        let hidden = (severity == Severity::Note).then_some(self.tally.hidden_notes);
        kept.map(|(_, counts)| counts.0).chain(hidden).sum()
    }

    /// How many kernels were linted.
    pub fn kernels(&self) -> usize {
        self.tally.kernels
    }

    /// How many findings a [`Baseline`](crate::Baseline) took out.
    pub fn known(&self) -> usize {
        self.tally.known
    }

    /// How many kernels have code that was not judged.
    pub fn partly_judged_kernels(&self) -> usize {
        self.tally.partly_judged
    }

    /// The bytes of code that were judged. A function counts for each kernel that calls it.
    pub fn judged_bytes(&self) -> u64 {
        self.tally.judged_bytes
    }

    /// The bytes of code that were not.
    pub fn unjudged_bytes(&self) -> u64 {
        self.tally.unjudged_bytes
    }
}
