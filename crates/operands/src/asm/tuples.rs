//! The name of a virtual tuple, or a part of one: `row`, `row[1]`, `row[2:3]` or `row[1].l`.

use core::fmt;

use amdgpu_regs::Reg;

use super::cursor::{Cursor, Parsed};
use super::problem::Problem;
use super::symbols::Tuple;
use crate::ModifierKind;

/// An index that lies outside its tuple, or before the first of its range.
#[derive(Clone, Copy, Debug)]
pub(super) struct BadIndex {
    value: i64,
    least: i64,
    greatest: i64,
}

impl fmt::Display for BadIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            value,
            least,
            greatest,
        } = self;
        write!(
            f,
            "this index of the tuple goes from {least} to {greatest}, not to {value}"
        )
    }
}

impl Cursor<'_> {
    /// Takes the name of a tuple if one starts right here. `offset:16` and `abs(x)` are none,
    /// whatever has been declared.
    fn tuple_name(&mut self) -> Option<Tuple> {
        let (start, word) = (self.position, self.word());
        let name = (word.strip_suffix(".l").or(word.strip_suffix(".h"))).unwrap_or(word);
        let is_other =
            matches!(self.bytes(), [b'(', ..] | [b':', ..]) && !self.bytes().starts_with(b"::");
        let tuple = self
            .symbols
            .as_ref()
            .filter(|_| !is_other)
            .and_then(|it| it.tuple(name));
        self.position = start + tuple.map_or(0, |_| name.len());
        tuple
    }

    /// Whether the next word names both a tuple and a modifier.
    pub(super) fn is_tuple_and_modifier(&mut self) -> bool {
        self.has_tuples && {
            let word = self.peek_word();
            let tuple = self.symbols.as_ref().and_then(|it| it.tuple(word));
            tuple.is_some() && ModifierKind::named(word).is_some()
        }
    }

    /// Takes a part of a tuple if one starts right here, and gives a register of its shape.
    pub(super) fn part_of_tuple(&mut self) -> Parsed<Option<Reg>> {
        let start = self.position;
        let Some(tuple) = self.tuple_name() else {
            return Ok(None);
        };
        let (mut first, mut last, end) = (0, tuple.dwords - 1, self.position);
        if self.eat(b'[') {
            first = self.index_in(0, last)?;
            last = match self.eat(b':') {
                true => self.index_in(first, last)?,
                false => first,
            };
            self.expect(b']')?;
        } else {
            self.position = end;
        }
        let mut reg = match Reg::new(tuple.bank, 0, last - first + 1) {
            Ok(reg) => reg,
            Err(error) => return self.fail(start, Problem::Register(error)),
        };
        if self.bytes().starts_with(b".") {
            let half = match self.word() {
                ".l" => reg.lo16(),
                ".h" => reg.hi16(),
                _ => None,
            };
            let Some(half) = half.filter(|_| first == last) else {
                return self.fail(
                    start,
                    Problem::Malformed("a half is `.l` or `.h` of one register"),
                );
            };
            reg = half;
        }
        if let Some(symbols) = &mut self.symbols {
            symbols.use_part(start, tuple, first, reg);
        }
        Ok(Some(reg))
    }

    fn index_in(&mut self, least: u32, greatest: u32) -> Parsed<u32> {
        let (start, value) = (self.token_start(), self.integer()?);
        let (least, greatest) = (i64::from(least), i64::from(greatest));
        if (least..=greatest).contains(&value) {
            return Ok(value as u32);
        }
        self.fail(
            start,
            Problem::Index(BadIndex {
                value,
                least,
                greatest,
            }),
        )
    }
}
