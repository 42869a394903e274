//! The verdict on one line, and the findings behind it.

use core::fmt;
use core::ops::Range;

use super::cursor::Span;
use super::parsed::{Component, ParsedLine};
use super::problem::Problem;
use super::rule::LineRule;
use crate::{Operand, Place, Report, Statement, Verdict, Violation};

/// A line that holds an instruction, once checked.
#[derive(Clone, Copy, Debug)]
pub struct CheckedLine<'a> {
    text: &'a str,
    parsed: &'a ParsedLine,
    verdict: Verdict,
    /// The line is illegal, but is inside an `.if`.
    is_excused: bool,
}

impl<'a> CheckedLine<'a> {
    #[inline]
    pub(super) fn new(text: &'a str, parsed: &'a ParsedLine, is_conditional: bool) -> Self {
        let verdict = match &parsed.problem {
            Some((problem, _)) => problem.verdict(),
            None => parsed
                .check()
                .map_or(Verdict::Unchecked, |report| report.verdict()),
        };
        let is_excused = is_conditional && verdict == Verdict::Error;
        Self {
            text,
            parsed,
            verdict: if is_excused {
                Verdict::Unchecked
            } else {
                verdict
            },
            is_excused,
        }
    }

    /// The verdict on the whole line.
    #[inline]
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Everything that is wrong with the line, or why it is unchecked. A legal line has none.
    pub fn findings(&self) -> impl Iterator<Item = Finding<'a>> + use<'a> {
        let line = *self;
        let report = (line.verdict != Verdict::Ok)
            .then(|| line.report())
            .flatten();
        let violations = report.into_iter().flat_map(|report| report.violations());
        let violations =
            violations.map(move |violation| (Cause::Rule(violation), line.span_of(&violation)));
        let excuse = line
            .is_excused
            .then_some((Problem::Conditional, line.parsed.components[0].mnemonic));
        let problems = line.parsed.problem.into_iter().chain(excuse);
        let problems = problems.map(|(problem, span)| (Cause::Syntax(problem), span));
        violations
            .chain(problems)
            .map(move |(cause, span)| Finding {
                text: line.text.get(span.start..span.end).unwrap_or_default(),
                start: span.start,
                cause,
                is_excused: line.is_excused,
            })
    }

    /// What the typed checker says, unless the line does not get that far.
    pub fn report(&self) -> Option<Report<'a>> {
        self.parsed.check()
    }

    /// The instruction as it was parsed, or the two halves of a VOPD pair. There is none if the
    /// line is malformed or depends on a symbol; the label of a branch is the operand 0, and named
    /// fields such as `vmcnt(0)` keep no value.
    pub fn statements(&self) -> impl Iterator<Item = Statement<'a>> + use<'a> {
        let parsed = self.parsed;
        parsed
            .components
            .iter()
            .filter(|_| parsed.problem.is_none())
            .filter_map(Component::statement)
    }

    fn span_of(&self, violation: &Violation) -> Span {
        let component = &self.parsed.components[violation.component()];
        let span = match violation.place() {
            Place::Operand(index) => component.arguments.operands.span(index),
            Place::Modifier(index) => component.arguments.modifiers.span(index),
            Place::Mnemonic => None,
        };
        span.unwrap_or(component.mnemonic)
    }
}

#[derive(Clone, Copy, Debug)]
enum Cause {
    Syntax(Problem),
    Rule(Violation),
}

/// One thing that is wrong with a line, or that keeps it from being checked. It prints its message.
#[derive(Clone, Copy, Debug)]
pub struct Finding<'a> {
    text: &'a str,
    start: usize,
    cause: Cause,
    is_excused: bool,
}

impl<'a> Finding<'a> {
    pub(super) fn of_syntax(problem: Problem, span: Span, line: &'a str) -> Self {
        Self {
            text: &line[span.start..span.end],
            start: span.start,
            cause: Cause::Syntax(problem),
            is_excused: false,
        }
    }

    /// The name of the rule: that of a [`Rule`](crate::Rule), or one about the text, such as
    /// `syntax`, `unknown-mnemonic`, `symbol` or `macro`.
    pub fn rule(&self) -> &'static str {
        self.line_rule().name()
    }

    /// The same, to match on.
    pub fn line_rule(&self) -> LineRule {
        match &self.cause {
            Cause::Syntax(problem) => problem.rule(),
            Cause::Rule(violation) => LineRule::Checker(violation.rule()),
        }
    }

    /// The verdict that this finding alone would give.
    pub fn verdict(&self) -> Verdict {
        match &self.cause {
            _ if self.is_excused => Verdict::Unchecked,
            Cause::Syntax(problem) => problem.verdict(),
            Cause::Rule(violation) => violation.verdict(),
        }
    }

    /// The bytes of the line that it is about. They are empty where something is missing.
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// A legal operand that is near the one written.
    pub fn neighbour(&self) -> Option<Operand> {
        match &self.cause {
            Cause::Syntax(problem) => problem.neighbour().map(Into::into),
            Cause::Rule(violation) => violation.neighbour(),
        }
    }
}

impl fmt::Display for Finding<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            Cause::Syntax(problem) => problem.describe(self.text, f),
            Cause::Rule(violation) => violation.fmt(f),
        }
    }
}
