//! The result of a check.

use amdgpu_targets::Target;

use super::findings::{BATCH, Batch, Findings, Found, Until};
use super::search::{self, Fit};
use super::{Statement, Verdict, Violation};
use crate::{Effects, InstructionEncoding, InstructionSignature, Opcode};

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
        match self.fit.x {
            Some(opcode) => Some(opcode.signature()),
            None => None,
        }
    }

    /// The same for the second half of a dual-issue instruction.
    #[inline]
    pub const fn dual_signature(&self) -> Option<&'static InstructionSignature> {
        match self.fit.y {
            Some(opcode) => Some(opcode.signature()),
            None => None,
        }
    }

    /// The target that was asked about.
    #[inline]
    pub const fn target(&self) -> Target {
        self.target
    }

    /// The opcode that encodes the statement, or its first half. `None` unless it is legal.
    #[inline]
    pub fn opcode(&self) -> Option<Opcode> {
        self.halves()[0].map(|(_, _, opcode)| opcode)
    }

    /// The length of the encoding, with any literal. `None` unless it is legal.
    #[inline]
    pub fn size_bytes(&self) -> Option<usize> {
        let is_legal = matches!(self.verdict, Verdict::Ok | Verdict::Warning);
        let opcode = self.fit.x.filter(|_| is_legal)?;
        Some(opcode.size_bytes() + usize::from(self.fit.literal_bytes))
    }

    /// Each half of a legal instruction: as it was written, the opcode that was read for that, and
    /// the same opcode with any operands that were left out.
    #[inline]
    pub fn halves(&self) -> [Option<(&Statement<'a>, Opcode, Opcode)>; 2] {
        let is_legal = matches!(self.verdict, Verdict::Ok | Verdict::Warning);
        let half = |statement: Option<_>, opcode: Option<Opcode>| {
            let opcode = opcode.filter(|_| is_legal)?;
            Some((statement?, opcode, opcode.in_full()))
        };
        [
            half(Some(&self.x), self.fit.x),
            half(self.y.as_ref(), self.fit.y),
        ]
    }

    /// What the instruction reads and writes. `None` unless it is legal.
    pub fn effects(&self) -> Option<Effects> {
        let mut effects = Effects::none(self.target);
        for (statement, opcode, _) in self.halves().into_iter().flatten() {
            let modifier = |kind| {
                statement
                    .modifiers
                    .iter()
                    .find(|it| it.kind() == kind)
                    .map(|it| it.field_value(self.target))
            };
            effects.add(
                opcode,
                statement.operands.iter().map(|operand| operand.reg()),
                modifier,
                self.target,
            );
        }
        self.opcode().map(|_| effects)
    }

    /// Everything that is wrong, or why the verdict is [`Unchecked`](Verdict::Unchecked).
    pub fn violations(&self) -> impl Iterator<Item = Violation> + Clone + use<'a> {
        let (report, legal_encoding) = (*self, self.encoding_that_fits());
        let batches = (0..)
            .step_by(BATCH)
            .map(move |skipped| report.batch(skipped));
        let found = batches.flatten().map_while(|found| found).fuse();
        found.map(move |found| report.violation(found, legal_encoding))
    }

    /// Nothing may be allocated, so the rules run again for each few violations.
    #[inline]
    fn batch(&self, skipped: usize) -> Batch {
        let mut batch = [None; BATCH];
        if self.verdict != Verdict::Ok {
            let mut findings = Findings::new(Until::Filled {
                skipped,
                batch: &mut batch,
            });
            let _ = self
                .fit
                .apply_rules(&self.x, self.y.as_ref(), self.target, &mut findings);
        }
        batch
    }

    fn violation(
        &self,
        (component, place, problem): Found,
        legal_encoding: Option<InstructionEncoding>,
    ) -> Violation {
        let (statement, opcode) = match self.y {
            Some(y) if component == 1 => (y, self.fit.y),
            _ => (self.x, self.fit.x),
        };
        Violation {
            problem,
            place,
            component,
            instruction: statement.instruction,
            signature: opcode.map(Opcode::signature),
            target: self.target,
            legal_encoding,
        }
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
