//! Expressions, for instructions and directives alike.
//!
//! Expressions are 64-bit integers with the GNU assembler's operators, where `|`, `^` and `&` bind
//! tighter than `+`, shifts bind as `*` does, and a true comparison is -1.

use core::ops::RangeInclusive;

use super::cursor::{Cursor, Parsed};
use super::problem::Problem;
use super::symbols::{Operator, Term};
use crate::Number;

/// The operator that `text` starts with, its length, and how tightly it binds.
#[inline]
fn operator(text: &[u8]) -> Option<(Operator, usize, u8)> {
    Some(match text {
        [b'|', b'|', ..] => (Operator::LogicalOr, 2, 1),
        [b'&', b'&', ..] => (Operator::LogicalAnd, 2, 2),
        [b'<', b'<', ..] => (Operator::ShiftLeft, 2, 6),
        [b'>', b'>', ..] => (Operator::ShiftRight, 2, 6),
        [b'=', b'=', ..] => (Operator::Equal, 2, 3),
        [b'!', b'=', ..] | [b'<', b'>', ..] => (Operator::NotEqual, 2, 3),
        [b'<', b'=', ..] => (Operator::LessOrEqual, 2, 3),
        [b'>', b'=', ..] => (Operator::GreaterOrEqual, 2, 3),
        [b'<', ..] => (Operator::Less, 1, 3),
        [b'>', ..] => (Operator::Greater, 1, 3),
        [b'+', ..] => (Operator::Add, 1, 4),
        [b'-', ..] => (Operator::Subtract, 1, 4),
        [b'|', ..] => (Operator::Or, 1, 5),
        [b'!', ..] => (Operator::OrNot, 1, 5),
        [b'^', ..] => (Operator::Xor, 1, 5),
        [b'&', ..] => (Operator::And, 1, 5),
        [b'*', ..] => (Operator::Multiply, 1, 6),
        [b'/', ..] => (Operator::Divide, 1, 6),
        [b'%', ..] => (Operator::Remainder, 1, 6),
        _ => return None,
    })
}

#[inline]
pub(super) fn starts_operator(byte: u8) -> bool {
    matches!(
        byte,
        b'|' | b'&' | b'<' | b'>' | b'=' | b'!' | b'+' | b'-' | b'^' | b'*' | b'/' | b'%'
    )
}

impl Cursor<'_> {
    /// A float or an integer expression. Between the bars of `|x|` there is no binary operator.
    ///
    /// One that has no value yet counts as 0, and becomes the cursor's `reference`.
    #[inline]
    pub(super) fn number(&mut self, in_bars: bool) -> Parsed<Number> {
        let start = self.token_start();
        let is_negative = self.eat(b'-');
        self.peek();
        let number = if self.starts_number() {
            self.number_token()?
        } else {
            None
        };
        let mut term = match number.map(|it| if is_negative { it.negated() } else { it }) {
            Some(Number::Int(integer)) => Term::Known(integer),
            Some(float) => return Ok(float),
            None => {
                self.position = start;
                self.primary(0)?
            }
        };
        if !in_bars {
            term = self.operations(term, 0, 0)?;
        }
        match term {
            Term::Known(integer) => Ok(Number::Int(integer)),
            Term::Pending(pending) if self.reference.is_none() => {
                self.reference = Some((pending, self.span_from(start)));
                Ok(Number::Int(0))
            }
            Term::Pending(_) => self.fail_as_unknown(start),
        }
    }

    /// An expression whose value is needed here and now.
    #[inline]
    pub(super) fn integer(&mut self) -> Parsed<i64> {
        let start = self.token_start();
        match self.term(0)? {
            Term::Known(integer) => Ok(integer),
            Term::Pending(pending) => {
                let value = self.symbols.as_mut().and_then(|it| it.value(pending));
                value.map_or_else(|| self.fail_as_unknown(start), Ok)
            }
        }
    }

    #[cold]
    fn fail_as_unknown<T>(&mut self, start: usize) -> Parsed<T> {
        let text = self.excerpt_from(start);
        self.fail(start, Problem::NotYetKnown { text })
    }

    /// An integer in `range`; `what` names it in the message if it is not.
    pub(super) fn integer_in(
        &mut self,
        what: &'static str,
        range: RangeInclusive<i64>,
    ) -> Parsed<i64> {
        let start = self.token_start();
        let value = self.integer()?;
        if range.contains(&value) {
            return Ok(value);
        }
        let (least, greatest, processor) = (*range.start(), *range.end(), self.target.processor());
        self.fail(
            start,
            Problem::OutOfRange {
                what,
                value,
                least,
                greatest,
                processor,
            },
        )
    }

    /// A whole expression, `depth` brackets in.
    #[inline]
    pub(super) fn term(&mut self, depth: usize) -> Parsed<Term> {
        let first = self.primary(depth)?;
        self.operations(first, 0, depth)
    }

    /// Applies to `left` the operators that follow and bind tighter than `precedence`.
    #[inline]
    pub(super) fn operations(&mut self, left: Term, precedence: u8, depth: usize) -> Parsed<Term> {
        let end = self.position;
        let goes_on = (self.peek()).is_some_and(|byte| starts_operator(byte) || byte == b'@');
        self.position = end;
        if goes_on {
            self.apply_operators(left, precedence, depth)
        } else {
            Ok(left)
        }
    }

    fn apply_operators(&mut self, mut left: Term, precedence: u8, depth: usize) -> Parsed<Term> {
        loop {
            let end = self.position;
            let start = self.token_start();
            // The `/` that starts a comment divides nothing.
            let next = self.peek().and_then(|_| operator(self.bytes()));
            let Some((operator, len, binding)) = next.filter(|next| next.2 > precedence) else {
                self.position = end;
                return if precedence == 0 {
                    self.specified(left)
                } else {
                    Ok(left)
                };
            };
            self.position += len;
            let first = self.primary(depth)?;
            let right = self.operations(first, binding, depth)?;
            left = self.combine(operator, left, right, start)?;
        }
    }

    /// The operation that was written from `start` to here.
    #[inline]
    pub(super) fn combine(
        &mut self,
        operator: Operator,
        left: Term,
        right: Term,
        start: usize,
    ) -> Parsed<Term> {
        match (left, right, &mut self.symbols) {
            (Term::Known(a), Term::Known(b), _) => match operator.apply(a, b, self.target) {
                Some(value) => Ok(Term::Known(value)),
                None => self.fail(start, Problem::Malformed("this divides by zero")),
            },
            (.., Some(symbols)) => Ok(Term::Pending(symbols.combine(operator, left, right))),
            (.., None) => self.fail_as_unknown(start),
        }
    }
}
