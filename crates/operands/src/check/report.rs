//! The result of a check.

use amdgpu_targets::Target;

use super::findings::{Findings, Until};
use super::search::{self, Fit};
use super::{Statement, Violation};
use crate::{InstructionEncoding, InstructionSignature};

/// What the checker makes of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// It breaks no rule.
    Ok,
    /// It can be encoded, but a value read is not the value written.
    Warning,
    /// It cannot be encoded, or the hardware does not allow it.
    Error,
    /// Its form is not modelled.
    Unchecked,
}

impl Verdict {
    /// `ok`, `warning`, `error` or `unchecked`.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A verdict on a [`Statement`], and the reasons for it.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Report<'a> {
    x: Statement<'a>,
    y: Option<Statement<'a>>,
    target: Target,
    fit: Fit,
    verdict: Verdict,
}

impl<'a> Report<'a> {
    #[inline]
    pub(super) fn new(x: Statement<'a>, y: Option<Statement<'a>>, target: Target) -> Self {
        let (fit, verdict) = search::best(&x, y.as_ref(), target);
        Self {
            x,
            y,
            target,
            fit,
            verdict,
        }
    }

    /// The verdict.
    #[inline]
    pub const fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// The first signature that fits, or else the one that comes nearest. Of a dual-issue
    /// instruction, that of the first half. `None` if the target has none to try.
    #[inline]
    pub const fn signature(&self) -> Option<&'static InstructionSignature> {
        self.fit.x
    }

    /// The same for the second half of a dual-issue instruction.
    #[inline]
    pub const fn dual_signature(&self) -> Option<&'static InstructionSignature> {
        self.fit.y
    }

    /// Everything that is wrong, or why the verdict is [`Unchecked`](Verdict::Unchecked).
    pub fn violations(&self) -> impl Iterator<Item = Violation> + Clone + use<'a> {
        let (report, legal_encoding) = (*self, self.encoding_that_fits());
        (0..)
            .map_while(move |nth| report.violation(nth, legal_encoding))
            .fuse()
    }

    #[inline]
    fn violation(
        &self,
        nth: usize,
        legal_encoding: Option<InstructionEncoding>,
    ) -> Option<Violation> {
        if self.verdict == Verdict::Ok {
            None
        } else {
            self.find(nth, legal_encoding)
        }
    }

    fn find(&self, nth: usize, legal_encoding: Option<InstructionEncoding>) -> Option<Violation> {
        let mut findings = Findings::new(Until::Nth(nth));
        self.fit
            .apply_rules(&self.x, self.y.as_ref(), self.target, &mut findings)
            .err()?;
        let (place, problem) = findings.nth?;
        let (statement, signature) = match self.y {
            Some(y) if findings.component == 1 => (y, self.fit.y),
            _ => (self.x, self.fit.x),
        };
        Some(Violation {
            problem,
            place,
            component: findings.component,
            instruction: statement.instruction,
            signature,
            target: self.target,
            legal_encoding,
        })
    }

    /// The encoding that would fit, were it not for the mnemonic's suffix.
    fn encoding_that_fits(&self) -> Option<InstructionEncoding> {
        let free = Statement {
            instruction: self.x.instruction.without_suffix(),
            ..self.x
        };
        if self.verdict != Verdict::Error
            || self.y.is_some()
            || free.instruction == self.x.instruction
        {
            return None;
        }
        let report = free.check(self.target);
        report
            .signature()
            .filter(|_| report.verdict == Verdict::Ok)
            .map(InstructionSignature::encoding)
    }
}
