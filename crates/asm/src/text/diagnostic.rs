//! What the assembler has to say about a place in the text.

use std::fmt::{self, Display};

use amdgpu_operands::{Operand, Verdict};

use super::fault::Fault;
use super::place::SourcePlace;

/// One thing that is wrong, or that cannot be checked. It prints its message.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub(super) rule: &'static str,
    pub(super) verdict: Verdict,
    pub(super) message: String,
    pub(super) place: SourcePlace,
    pub(super) neighbour: Option<Operand>,
}

impl Diagnostic {
    pub(super) fn error(place: SourcePlace, fault: Fault) -> Self {
        Self {
            rule: fault.rule.name(),
            verdict: Verdict::Error,
            message: fault.message,
            place,
            neighbour: fault.neighbour,
        }
    }

    /// The name of the rule, such as `alignment`, `syntax` or `symbol`.
    pub fn rule(&self) -> &'static str {
        self.rule
    }

    /// How much it matters. What `.print` says is [`Ok`](Verdict::Ok).
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Its cause.
    pub fn place(&self) -> &SourcePlace {
        &self.place
    }

    /// A legal operand that is near the one written.
    pub fn neighbour(&self) -> Option<Operand> {
        self.neighbour
    }
}

impl Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// An instruction once it is expanded and checked, or a directive that has a finding.
#[derive(Clone, Copy, Debug)]
pub struct CheckedStatement<'a> {
    pub(super) line: u64,
    pub(super) diagnostics: &'a [Diagnostic],
}

impl<'a> CheckedStatement<'a> {
    /// The line of the file that was given, from 1. In a macro or an included file, that is the
    /// line of the outermost call or `.include`.
    #[inline]
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The verdict on the whole statement.
    #[inline]
    pub fn verdict(&self) -> Verdict {
        if self.diagnostics.is_empty() {
            return Verdict::Ok;
        }
        let has = |verdict: &Verdict| self.diagnostics.iter().any(|it| it.verdict == *verdict);
        let gravest_first = [Verdict::Error, Verdict::Unchecked, Verdict::Warning];
        gravest_first.into_iter().find(has).unwrap_or(Verdict::Ok)
    }

    /// Everything that is wrong with it, or why it is unchecked.
    #[inline]
    pub fn diagnostics(&self) -> &'a [Diagnostic] {
        self.diagnostics
    }
}
