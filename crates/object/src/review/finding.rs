//! One form for the findings about an object, a kernel and its code.

use std::fmt;

use amdgpu_analysis::Hazard;
use amdgpu_targets::Severity;

use super::topic::{LintRule, Topic};
use crate::{Finding, ObjectError, ObjectFinding, ObjectRule};

/// A finding of any rule. It prints as its message.
#[derive(Clone, Debug)]
pub struct LintFinding {
    pub(super) severity: Severity,
    pub(super) detail: LintDetail,
}

/// What a [`LintFinding`] is about, with the values at fault.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum LintDetail {
    /// The code object as a whole.
    Object(ObjectFinding),
    /// A kernel's descriptor or metadata.
    Kernel(Finding),
    /// An instruction.
    Code(Box<amdgpu_analysis::Finding>),
    /// Why a kernel's instructions were not judged.
    CodeNotRead(ObjectError),
}

impl LintFinding {
    /// How much it matters, under the policy that it was found with.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// The rule that it breaks.
    pub fn rule(&self) -> LintRule {
        match &self.detail {
            LintDetail::Object(finding) => LintRule::Object(finding.into()),
            LintDetail::Kernel(finding) => LintRule::Object(finding.into()),
            LintDetail::Code(finding) => LintRule::Code(finding.rule()),
            LintDetail::CodeNotRead(_) => LintRule::Object(ObjectRule::CodeNotRead),
        }
    }

    /// The hazard that the code meets, if it is one.
    pub fn hazard(&self) -> Option<Hazard> {
        self.code()?.hazard()
    }

    /// Its hazard, or else its rule.
    pub fn topic(&self) -> Topic {
        (self.hazard()).map_or_else(|| Topic::Rule(self.rule()), Topic::Hazard)
    }

    /// What it is about.
    pub fn detail(&self) -> &LintDetail {
        &self.detail
    }

    /// Its address, instruction, cause and fix, if it is about an instruction.
    pub fn code(&self) -> Option<&amdgpu_analysis::Finding> {
        match &self.detail {
            LintDetail::Code(finding) => Some(finding),
            _ => None,
        }
    }
}

impl fmt::Display for LintFinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.detail {
            LintDetail::Object(finding) => finding.fmt(f),
            LintDetail::Kernel(finding) => finding.fmt(f),
            LintDetail::Code(finding) => finding.fmt(f),
            LintDetail::CodeNotRead(error) => error.fmt(f),
        }
    }
}
