//! What is wrong with a statement, before the rest of the file gives it a place and a verdict.

use std::fmt::Display;
use std::ops::Range;

use amdgpu_operands::asm::{Finding, LineRule};
use amdgpu_operands::{Operand, Verdict};

/// The rules of a whole file, beside those of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum Rule {
    Line(LineRule),
    Allocation,
    BranchRange,
    Constant,
    Descriptor,
    Directive,
    Expression,
    Fix,
    Include,
    Limit,
    Link,
    Listing,
    Metadata,
    NotModelled,
    Preprocessor,
    Print,
    Redefinition,
    Target,
    UnknownDirective,
    UserError,
    UserWarning,
}

impl Rule {
    pub const SYNTAX: Self = Self::Line(LineRule::Syntax);
    pub const SYMBOL: Self = Self::Line(LineRule::Symbol);
    pub const MACRO: Self = Self::Line(LineRule::Macro);
    pub const CONDITIONAL: Self = Self::Line(LineRule::Conditional);
    pub const UNKNOWN_MNEMONIC: Self = Self::Line(LineRule::UnknownMnemonic);

    pub fn name(self) -> &'static str {
        match self {
            Self::Line(rule) => rule.name(),
            own => own.into(),
        }
    }
}

/// How much a fault matters. For some, that depends on the rest of the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Weight {
    Remark,
    Warning,
    Error,
    /// It cannot be judged, and so cannot be assembled.
    Unchecked,
    /// A name is missing: an error in a whole file, and unchecked in a fragment.
    Unresolved,
    /// A symbol is left to a linker: fine in a whole file, and unchecked in a fragment.
    External,
}

/// A diagnostic before it has a place: its span is within the statement that is being read.
#[derive(Debug)]
pub(super) struct Fault {
    pub rule: Rule,
    pub weight: Weight,
    pub span: Range<usize>,
    pub message: String,
    pub neighbour: Option<Operand>,
}

pub(super) type Outcome<T = ()> = Result<T, Fault>;

pub(super) fn over_limit(span: Range<usize>, what: impl Display) -> Fault {
    Fault::new(Rule::Limit, span, what)
}

/// A fault in what a directive asks for, as against how it is written.
pub(super) fn refusal<T>(span: Range<usize>, message: impl Display) -> Outcome<T> {
    Err(Fault::new(Rule::Directive, span, message))
}

impl Fault {
    #[cold]
    pub fn new(rule: Rule, span: Range<usize>, message: impl Display) -> Self {
        Self {
            rule,
            weight: Weight::Error,
            span,
            message: message.to_string(),
            neighbour: None,
        }
    }

    pub fn weighing(self, weight: Weight) -> Self {
        Self { weight, ..self }
    }

    pub fn at(self, span: Range<usize>) -> Self {
        Self { span, ..self }
    }

    pub fn not_modelled(span: Range<usize>, message: impl Display) -> Self {
        Self::new(Rule::NotModelled, span, message).weighing(Weight::Unchecked)
    }
}

impl From<Finding<'_>> for Fault {
    #[cold]
    fn from(finding: Finding<'_>) -> Self {
        let weight = match finding.verdict() {
            _ if finding.line_rule() == LineRule::Symbol => Weight::Unresolved,
            Verdict::Ok => Weight::Remark,
            Verdict::Warning => Weight::Warning,
            Verdict::Error => Weight::Error,
            Verdict::Unchecked => Weight::Unchecked,
        };
        Self {
            neighbour: finding.neighbour(),
            ..Self::new(Rule::Line(finding.line_rule()), finding.span(), finding).weighing(weight)
        }
    }
}
