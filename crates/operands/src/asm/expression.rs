//! Numbers and constant expressions.
//!
//! Expressions are 64-bit integers with the GNU assembler's operators, where `|`, `^` and `&` bind
//! tighter than `+`, shifts bind as `*` does, and a true comparison is -1.

use core::ops::RangeInclusive;

use super::MAX_NESTING;
use super::cursor::{Cursor, Parsed, is_word};
use super::problem::Problem;
use crate::{ConstantError, Number};

struct Operator {
    text: &'static str,
    precedence: u8,
    /// `None` for a division by zero.
    apply: fn(i64, i64) -> Option<i64>,
}

const fn operator(
    text: &'static str,
    precedence: u8,
    apply: fn(i64, i64) -> Option<i64>,
) -> Operator {
    Operator {
        text,
        precedence,
        apply,
    }
}

/// An operator comes before any that it starts with.
#[rustfmt::skip]
const OPERATORS: &[Operator] = &[
    operator("||", 1, |a, b| Some((a != 0 || b != 0).into())),
    operator("&&", 2, |a, b| Some((a != 0 && b != 0).into())),
    operator("<<", 6, |a, b| Some(a.wrapping_shl(b as u32))),
    operator(">>", 6, |a, b| Some((a as u64).wrapping_shr(b as u32) as i64)),
    operator("==", 3, |a, b| Some(-i64::from(a == b))),
    operator("!=", 3, |a, b| Some(-i64::from(a != b))),
    operator("<>", 3, |a, b| Some(-i64::from(a != b))),
    operator("<=", 3, |a, b| Some(-i64::from(a <= b))),
    operator(">=", 3, |a, b| Some(-i64::from(a >= b))),
    operator("<", 3, |a, b| Some(-i64::from(a < b))),
    operator(">", 3, |a, b| Some(-i64::from(a > b))),
    operator("+", 4, |a, b| Some(a.wrapping_add(b))),
    operator("-", 4, |a, b| Some(a.wrapping_sub(b))),
    operator("|", 5, |a, b| Some(a | b)),
    operator("!", 5, |a, b| Some(a | !b)),
    operator("^", 5, |a, b| Some(a ^ b)),
    operator("&", 5, |a, b| Some(a & b)),
    operator("*", 6, |a, b| Some(a.wrapping_mul(b))),
    operator("/", 6, |a, b| (b != 0).then(|| a.wrapping_div(b))),
    operator("%", 6, |a, b| (b != 0).then(|| a.wrapping_rem(b))),
];

/// The symbols that the assembler defines, for `s_version`.
const PREDEFINED: [(&str, i64); 7] = [
    ("UC_VERSION_GFX7", 0),
    ("UC_VERSION_GFX10", 4),
    ("UC_VERSION_GFX11", 6),
    ("UC_VERSION_GFX12", 9),
    ("UC_VERSION_W64_BIT", 0x2000),
    ("UC_VERSION_W32_BIT", 0x4000),
    ("UC_VERSION_MDP_BIT", 0x8000),
];

/// The assembler's own functions, which are for expressions over symbols.
const FUNCTIONS: [&str; 6] = [
    "max",
    "or",
    "alignto",
    "extrasgprs",
    "totalnumvgprs",
    "occupancy",
];

#[inline]
pub(super) fn starts_operator(byte: u8) -> bool {
    matches!(
        byte,
        b'|' | b'&' | b'<' | b'>' | b'=' | b'!' | b'+' | b'-' | b'^' | b'*' | b'/' | b'%'
    )
}

impl Cursor<'_> {
    /// A float or an integer expression. Between the bars of `|x|` there is no binary operator.
    #[inline]
    pub(super) fn number(&mut self, in_bars: bool) -> Parsed<Number> {
        let start = self.token_start();
        let is_negative = self.eat(b'-');
        self.peek();
        let first = if self.starts_number() {
            let number = self.number_token()?;
            match if is_negative {
                number.negated()
            } else {
                number
            } {
                Number::Int(integer) => integer,
                float => return Ok(float),
            }
        } else {
            self.position = start;
            self.primary(0)?
        };
        Ok(Number::Int(if in_bars {
            first
        } else {
            self.operations(first, 0, 0)?
        }))
    }

    #[inline]
    pub(super) fn integer(&mut self) -> Parsed<i64> {
        let first = self.primary(0)?;
        self.operations(first, 0, 0)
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

    #[inline]
    fn starts_number(&self) -> bool {
        matches!(self.bytes(), [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..])
    }

    #[inline]
    fn number_token(&mut self) -> Parsed<Number> {
        let (start, bytes) = (self.position, self.bytes());
        let token = &bytes[..Number::token_len(bytes)];
        self.position += token.len();
        match Number::from_token(token) {
            Some(number) => Ok(number),
            None => self.odd_number(start),
        }
    }

    /// An integer with one of C's suffixes, a reference to a local label, or a mistake.
    #[cold]
    fn odd_number(&mut self, start: usize) -> Parsed<Number> {
        let (token, text) = (&self.text[start..self.position], self.excerpt_from(start));
        if let Some(integer @ Number::Int(_)) =
            Number::from_token(token.trim_end_matches(['u', 'U', 'l', 'L']).as_bytes())
        {
            return Ok(integer);
        }
        if is_local_label(token) {
            return self.fail(start, Problem::Symbol { name: text });
        }
        self.fail(start, Problem::Number(ConstantError::NotANumber { text }))
    }

    /// Applies to `left` the operators that follow and bind tighter than `precedence`.
    #[inline]
    fn operations(&mut self, left: i64, precedence: u8, depth: usize) -> Parsed<i64> {
        let end = self.position;
        let is_operator = self.peek().is_some_and(starts_operator);
        self.position = end;
        if is_operator {
            self.apply_operators(left, precedence, depth)
        } else {
            Ok(left)
        }
    }

    fn apply_operators(&mut self, mut left: i64, precedence: u8, depth: usize) -> Parsed<i64> {
        loop {
            let end = self.position;
            let start = self.token_start();
            let next = OPERATORS
                .iter()
                .find(|operator| self.rest().starts_with(operator.text));
            let Some(operator) = next.filter(|operator| operator.precedence > precedence) else {
                self.position = end;
                return Ok(left);
            };
            self.position += operator.text.len();
            let first = self.primary(depth)?;
            let right = self.operations(first, operator.precedence, depth)?;
            left = match (operator.apply)(left, right) {
                Some(value) => value,
                None => return self.fail(start, Problem::Malformed("this divides by zero")),
            };
        }
    }

    fn primary(&mut self, depth: usize) -> Parsed<i64> {
        let end = self.position;
        let (next, start) = (self.peek(), self.position);
        if self.starts_number() {
            return match self.number_token()? {
                Number::Int(integer) => Ok(integer),
                Number::Float(_) => self.fail(start, Problem::FloatInExpression),
            };
        }
        match (next, self.bytes()) {
            (Some(b'(' | b'-' | b'+' | b'~' | b'!'), _) if depth == MAX_NESTING => {
                self.fail_at_token(|_| Problem::TooDeep)
            }
            (Some(prefix @ (b'(' | b'-' | b'+' | b'~' | b'!')), _) => {
                self.position += 1;
                let value = self.primary(depth + 1)?;
                self.finish_prefix(prefix, value, depth + 1)
            }
            (_, &[b'\'', character @ (b' '..=b'[' | b']'..=b'~'), b'\'', ..]) => {
                self.position += 3;
                Ok(character.into())
            }
            (Some(byte), _) if is_word(byte) || byte == b'"' => self.symbol(),
            _ => {
                self.position = end;
                self.fail_at_token(|found| Problem::Expected {
                    what: "a register or a number",
                    found,
                })
            }
        }
    }

    fn finish_prefix(&mut self, prefix: u8, value: i64, depth: usize) -> Parsed<i64> {
        Ok(match prefix {
            b'-' => value.wrapping_neg(),
            b'~' => !value,
            b'!' => (value == 0).into(),
            b'+' => value,
            _ => {
                let value = self.operations(value, 0, depth)?;
                self.expect(b')')?;
                value
            }
        })
    }

    #[cold]
    fn symbol(&mut self) -> Parsed<i64> {
        let start = self.position;
        let word = if self.peek() == Some(b'"') {
            self.string()
        } else {
            self.word()
        };
        if let Some(&(_, value)) = PREDEFINED.iter().find(|&&(name, _)| name == word) {
            return Ok(value);
        }
        let name = self.excerpt_from(start);
        if self.bytes().starts_with(b"(") && !FUNCTIONS.contains(&word) {
            return self.fail(
                start,
                Problem::UnknownName {
                    what: "function or counter",
                    name,
                },
            );
        }
        self.fail(start, Problem::Symbol { name })
    }
}

/// `1b` and `1f` name the nearest `1:` before and after.
pub(super) fn is_local_label(word: &str) -> bool {
    word.strip_suffix(['b', 'f'])
        .is_some_and(|number| number.parse::<u32>().is_ok())
}
