//! The form of an entry of the catalogue.

use amdgpu_targets::{Processor, Severity, WaveSize};

use super::family::Families;
use super::pairs::Pair;
use super::scan::Scan;
use crate::rule::Rule;

/// All that is known of one hazard. [`Hazard`](super::Hazard) explains the fields.
pub(super) struct Entry {
    pub name: &'static str,
    pub on: Families,
    pub wave_size: Option<WaveSize>,
    pub severity: Severity,
    pub trigger: &'static str,
    pub ended_by: &'static str,
    pub remedy: &'static str,
    pub evidence: &'static str,
    pub example: Example,
    pub search: Search,
}

/// How the hazard is found.
pub(super) enum Search {
    /// It is two instructions that stand too close.
    Pairs(&'static [Pair]),
    /// Such a pair of another entry, which is close only by LLVM's way of counting.
    ExcusedPairs,
    /// This looks for it.
    By(fn(&mut Scan<'_>)),
    /// The search of another entry or rule finds it too.
    Elsewhere,
}

impl Entry {
    /// The fields that most entries have in common.
    pub const USUAL: Self = Self {
        name: "",
        on: Families::empty(),
        wave_size: None,
        severity: Severity::Error,
        trigger: "",
        ended_by: "",
        remedy: "`s_nop`",
        evidence: "LLVM 22 and the manuals",
        example: example(Processor::Gfx600, "", "", ""),
        search: Search::Elsewhere,
    };

    /// The rule under which a finding of this severity is reported.
    pub fn rule(&self, severity: Severity) -> Rule {
        let counts_states = match self.search {
            Search::Pairs(pairs) => pairs.iter().all(Pair::counts_wait_states),
            Search::ExcusedPairs => true,
            Search::By(_) | Search::Elsewhere => false,
        };
        match (severity, counts_states) {
            (Severity::Error, true) => Rule::MissingWaitStates,
            (Severity::Warning, true) => Rule::DisputedWaitStates,
            (Severity::Note, true) => Rule::CustomaryWaitStates,
            (Severity::Error, false) => Rule::Hazard,
            (Severity::Warning, false) => Rule::DisputedHazard,
            (Severity::Note, false) => Rule::CustomaryHazard,
        }
    }
}

pub(super) struct Example {
    pub processor: Processor,
    pub code: &'static str,
    pub faulty: &'static str,
    pub mended: &'static str,
}

/// `;` separates statements, and `faulty` or `mended` takes the place of `{}` in `code`.
pub(super) const fn example(
    processor: Processor,
    code: &'static str,
    faulty: &'static str,
    mended: &'static str,
) -> Example {
    Example {
        processor,
        code,
        faulty,
        mended,
    }
}
