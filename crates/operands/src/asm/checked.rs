//! The verdict on one line, and the findings behind it.

use core::fmt;
use core::ops::Range;

use super::cursor::{Cursor, Span};
use super::line::Component;
use super::problem::Problem;
use crate::{Operand, Place, Report, Statement, Verdict, Violation};

/// A line that holds an instruction, once checked.
#[derive(Clone, Debug)]
pub struct CheckedLine<'a> {
    text: &'a str,
    components: &'a [Component; 2],
    outcome: Outcome<'a>,
    /// The line is illegal, but is inside an `.if`.
    is_excused: bool,
}

#[derive(Clone, Debug)]
enum Outcome<'a> {
    Checked(Report<'a>),
    Stopped(Problem, Span),
}

impl Outcome<'_> {
    #[inline]
    fn verdict(&self) -> Verdict {
        match self {
            Self::Checked(report) => report.verdict(),
            Self::Stopped(problem, _) => problem.verdict(),
        }
    }
}

impl<'a> CheckedLine<'a> {
    #[inline]
    pub(super) fn new(
        cursor: &Cursor<'a>,
        components: &'a [Component; 2],
        is_conditional: bool,
    ) -> Self {
        let outcome = match (
            &cursor.problem,
            components[0].statement(),
            components[1].statement(),
        ) {
            (None, Some(x), Some(y)) => {
                Outcome::Checked(Statement::check_dual(x, y, cursor.target))
            }
            (None, Some(only), None) => Outcome::Checked(only.check(cursor.target)),
            (&problem, ..) => {
                let (problem, span) =
                    problem.unwrap_or((Problem::UnknownMnemonic, components[0].mnemonic));
                Outcome::Stopped(problem, span)
            }
        };
        let is_excused = is_conditional && outcome.verdict() == Verdict::Error;
        Self {
            text: cursor.text,
            components,
            outcome,
            is_excused,
        }
    }

    /// The verdict on the whole line.
    #[inline]
    pub fn verdict(&self) -> Verdict {
        if self.is_excused {
            Verdict::Unchecked
        } else {
            self.outcome.verdict()
        }
    }

    /// Everything that is wrong with the line, or why it is unchecked. A legal line has none.
    pub fn findings(&self) -> impl Iterator<Item = Finding<'a>> + '_ {
        let stopped = match self.outcome {
            Outcome::Stopped(problem, span) => Some((Cause::Syntax(problem), span)),
            Outcome::Checked(_) => None,
        };
        let violations = self.report().into_iter().flat_map(Report::violations);
        let violations =
            violations.map(|violation| (Cause::Rule(violation), self.span_of(&violation)));
        let excuse = self.is_excused.then_some((
            Cause::Syntax(Problem::Conditional),
            self.components[0].mnemonic,
        ));
        stopped
            .into_iter()
            .chain(violations)
            .chain(excuse)
            .map(|(cause, span)| Finding {
                text: &self.text[span.start..span.end],
                start: span.start,
                cause,
                is_excused: self.is_excused,
            })
    }

    /// What the typed checker said, unless the line did not get that far.
    pub fn report(&self) -> Option<&Report<'a>> {
        match &self.outcome {
            Outcome::Checked(report) => Some(report),
            Outcome::Stopped(..) => None,
        }
    }

    /// The instruction as it was parsed, or the two halves of a VOPD pair. There is none if the
    /// line is malformed or depends on a symbol; the label of a branch is the operand 0.
    pub fn statements(&self) -> impl Iterator<Item = Statement<'a>> + use<'a> {
        let components = if self.report().is_some() {
            &self.components[..]
        } else {
            &[]
        };
        components.iter().filter_map(Component::statement)
    }

    fn span_of(&self, violation: &Violation) -> Span {
        let component = &self.components[violation.component().min(1)];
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

impl Finding<'_> {
    /// The name of the rule: that of a [`Rule`](crate::Rule), or one about the text, such as
    /// `syntax`, `unknown-mnemonic`, `symbol` or `macro`.
    pub fn rule(&self) -> &'static str {
        match &self.cause {
            Cause::Syntax(problem) => problem.rule(),
            Cause::Rule(violation) => violation.rule().name(),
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
            Cause::Syntax(_) => None,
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
