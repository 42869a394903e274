//! What operators join: numbers, characters, symbols, functions and whatever is in brackets.

use super::MAX_NESTING;
use super::cursor::{Cursor, Parsed};
use super::problem::Problem;
use super::scanner::is_word;
use super::symbols::{Operator, PREDEFINED, Term};
use crate::{ConstantError, Number};

impl Cursor<'_> {
    #[inline]
    pub(super) fn starts_number(&self) -> bool {
        matches!(self.bytes(), [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..])
    }

    /// Takes a number. `None`, with nothing taken, if it is a reference to a local label.
    #[inline]
    pub(super) fn number_token(&mut self) -> Parsed<Option<Number>> {
        let (start, bytes) = (self.position, self.bytes());
        let token = &bytes[..Number::token_len(bytes)];
        self.position += token.len();
        match Number::from_token(token) {
            Some(number) => Ok(Some(number)),
            None => self.odd_number(start),
        }
    }

    /// An integer with one of C's suffixes, a reference to a local label, or a mistake.
    #[cold]
    fn odd_number(&mut self, start: usize) -> Parsed<Option<Number>> {
        let (token, text) = (&self.text[start..self.position], self.excerpt_from(start));
        if let Some(integer @ Number::Int(_)) =
            Number::from_token(token.trim_end_matches(['u', 'U', 'l', 'L']).as_bytes())
        {
            return Ok(Some(integer));
        }
        if is_local_label(token) {
            self.position = start;
            return Ok(None);
        }
        self.fail(start, Problem::Number(ConstantError::NotANumber { text }))
    }

    pub(super) fn primary(&mut self, depth: usize) -> Parsed<Term> {
        let end = self.position;
        let (next, start) = (self.peek(), self.position);
        if self.starts_number() {
            match self.number_token()? {
                Some(Number::Int(integer)) => return Ok(Term::Known(integer)),
                Some(Number::Float(float)) if self.symbols.is_some() => {
                    return Ok(Term::Known(float.to_bits() as i64));
                }
                Some(Number::Float(_)) => return self.fail(start, Problem::FloatInExpression),
                None => {}
            }
        }
        match next {
            Some(prefix @ (b'(' | b'[' | b'-' | b'+' | b'~' | b'!')) => {
                let depth = self.deeper(depth)?;
                self.position += 1;
                self.prefixed(prefix, depth)
            }
            Some(b'\'') => self.character(),
            Some(byte) if is_word(byte) && byte != b'@' || byte == b'"' => self.symbol(depth),
            _ => {
                self.position = end;
                self.fail_at_token(|found| Problem::Expected {
                    what: "a register or a number",
                    found,
                })
            }
        }
    }

    fn deeper(&mut self, depth: usize) -> Parsed<usize> {
        if depth == MAX_NESTING {
            return self.fail_at_token(|_| Problem::TooDeep);
        }
        Ok(depth + 1)
    }

    fn prefixed(&mut self, prefix: u8, depth: usize) -> Parsed<Term> {
        let (start, term) = (self.position, self.primary(depth)?);
        match prefix {
            b'+' => Ok(term),
            b'-' => self.combine(Operator::Subtract, Term::Known(0), term, start),
            b'~' => self.combine(Operator::Xor, term, Term::Known(-1), start),
            b'!' => {
                let truth = self.combine(Operator::LogicalOr, term, Term::Known(0), start)?;
                self.combine(Operator::Xor, truth, Term::Known(1), start)
            }
            _ => {
                let term = self.operations(term, 0, depth)?;
                self.expect(if prefix == b'(' { b')' } else { b']' })?;
                Ok(term)
            }
        }
    }

    fn character(&mut self) -> Parsed<Term> {
        let (value, len) = match *self.bytes() {
            [_, b'\\', escaped @ b' '..=b'~', b'\'', ..] => {
                let control = b"b\x08f\x0cn\nr\rt\t"
                    .chunks(2)
                    .find(|pair| pair[0] == escaped);
                (control.map_or(escaped, |pair| pair[1]), 4)
            }
            [_, character @ (b' '..=b'[' | b']'..=b'~'), b'\'', ..] => (character, 3),
            _ => {
                return self.fail_at_token(|_| {
                    Problem::Malformed("single quotes hold one ASCII character")
                });
            }
        };
        self.position += len;
        Ok(Term::Known(value.into()))
    }

    fn symbol(&mut self, depth: usize) -> Parsed<Term> {
        let start = self.position;
        let name = if self.bytes().starts_with(b"\"") {
            self.string()
        } else {
            let name = self.bytes().iter();
            self.position += name.take_while(|&&it| is_word(it) && it != b'@').count();
            &self.text[start..self.position]
        };
        let is_function = matches!(
            name,
            "max"
                | "or"
                | "instprefsize"
                | "alignto"
                | "totalnumvgprs"
                | "extrasgprs"
                | "occupancy"
        );
        if is_function && self.eat(b'(') {
            return self.function(name, start, depth);
        }
        if self.bytes().starts_with(b"(") {
            let name = self.excerpt_from(start);
            return self.fail(start, Problem::UnknownFunction { name });
        }
        if let Some(symbols) = &mut self.symbols {
            let term = symbols.symbol(name);
            return self.specified(term);
        }
        if let Some(&(_, value)) = PREDEFINED.iter().find(|known| known.0 == name) {
            return Ok(Term::Known(value));
        }
        self.word();
        let name = self.excerpt_from(start);
        self.fail(start, Problem::Symbol { name })
    }

    /// Takes the `@rel32@lo` or the like that may follow `term`.
    #[inline]
    pub(super) fn specified(&mut self, term: Term) -> Parsed<Term> {
        if !self.eat(b'@') {
            return Ok(term);
        }
        let (start, specifier) = (self.position, self.word());
        let symbols = self.symbols.as_mut();
        match symbols.and_then(|symbols| symbols.relocate(term, specifier)) {
            Some(pending) => Ok(Term::Pending(pending)),
            None => {
                let (what, name) = ("relocation", self.excerpt_from(start));
                self.fail(start, Problem::UnknownName { what, name })
            }
        }
    }

    /// Takes what follows `name(`.
    #[cold]
    fn function(&mut self, name: &str, start: usize, depth: usize) -> Parsed<Term> {
        let depth = self.deeper(depth)?;
        let mut result = self.term(depth)?;
        let operator = match name {
            "instprefsize" => {
                self.expect(b')')?;
                return self.combine(Operator::PrefetchBlocks, result, Term::Known(0), start);
            }
            "max" => Operator::Max,
            "or" => Operator::Or,
            "alignto" => Operator::AlignTo,
            "totalnumvgprs" => Operator::TotalVgprs,
            "extrasgprs" => {
                self.expect(b',')?;
                let flat = self.term(depth)?;
                let flat = self.combine(Operator::NotEqual, flat, Term::Known(0), start)?;
                let flat = self.combine(Operator::And, flat, Term::Known(2), start)?;
                let vcc = self.combine(Operator::LogicalOr, result, Term::Known(0), start)?;
                result = self.combine(Operator::Or, vcc, flat, start)?;
                Operator::ExtraSgprs
            }
            _ => return self.fail(start, Problem::Occupancy),
        };
        let takes_any_number = matches!(operator, Operator::Max | Operator::Or);
        let mut needs_more = !takes_any_number;
        while needs_more || takes_any_number && self.peek() == Some(b',') {
            self.expect(b',')?;
            let next = self.term(depth)?;
            (result, needs_more) = (self.combine(operator, result, next, start)?, false);
        }
        self.expect(b')')?;
        Ok(result)
    }
}

/// `1b` and `1f` name the nearest `1:` before and after.
pub(super) fn is_local_label(word: &str) -> bool {
    word.strip_suffix(['b', 'f'])
        .is_some_and(|number| number.parse::<u32>().is_ok())
}
