//! One operand: a register or a number, inside `sext()`, or `neg()`, `abs()` and `lit()` in that order.

use amdgpu_regs::{Bank, Reg, RegError};

use super::cursor::{Cursor, Parsed};
use super::problem::Problem;
use crate::{Immediate, LiteralWidth, Number, Operand, SourceModifiers};

impl Cursor<'_> {
    /// Takes a register such as `v12` or `s3`, after at most one space, and gives where it starts.
    /// Most operands are such, and [`register`](Self::register) is slower over them.
    #[inline]
    pub(super) fn single_register(&mut self) -> Option<(Reg, usize)> {
        let bytes = self.text.as_bytes();
        let start = self.position + usize::from(bytes.get(self.position) == Some(&b' '));
        let digit = |place: usize| {
            bytes
                .get(place)
                .map(|byte| byte.wrapping_sub(b'0'))
                .filter(|&it| it < 10)
                .map(u32::from)
        };
        let (mut index, mut end) = (digit(start + 1)?, start + 2);
        while let Some(next) = digit(end).filter(|_| (1..100).contains(&index)) {
            (index, end) = (index * 10 + next, end + 1);
        }
        let reg = match (bytes[start], bytes.get(end)) {
            (b'v', None | Some(b',' | b' ')) => Reg::new(Bank::Vgpr, index, 1).ok()?,
            (b's', None | Some(b',' | b' ')) => Reg::new(Bank::Sgpr, index, 1).ok()?,
            _ => return None,
        };
        self.position = end;
        Some((reg, start))
    }

    /// Takes the register that starts right here, if one does.
    #[inline]
    pub(super) fn register(&mut self) -> Parsed<Option<Reg>> {
        if self.has_tuples
            && let Some(reg) = self.part_of_tuple()?
        {
            return Ok(Some(reg));
        }
        let (target, text, symbols) = (self.target, self.scanner.rest(), &mut self.symbols);
        let evaluate = |index: &str| {
            let mut cursor = Cursor::new(index, target);
            if let Some(symbols) = symbols {
                cursor.symbols = Some(&mut **symbols);
            }
            cursor.integer().ok().filter(|_| cursor.peek().is_none())
        };
        match Reg::parse_prefix(text, evaluate) {
            Ok(Some((reg, rest))) => {
                self.position = self.text.len() - rest.len();
                Ok(Some(reg))
            }
            Ok(None) => Ok(None),
            Err(error) => self.bad_register(error),
        }
    }

    #[cold]
    fn bad_register(&mut self, error: RegError) -> Parsed<Option<Reg>> {
        let start = self.position;
        self.word();
        let brackets = self.rest().trim_ascii_start().starts_with('[');
        self.position += self
            .rest()
            .find(']')
            .filter(|_| brackets)
            .map_or(0, |end| end + 1);
        self.fail(start, Problem::Register(error))
    }

    pub(super) fn operand(&mut self) -> Parsed<Operand> {
        if self.eat_call("sext") {
            let value = self.value(false)?;
            self.expect(b')')?;
            return Ok(value.with_modifiers(SourceModifiers::SEXT));
        }
        let has_minus = self.eat_minus()?;
        let has_neg = !has_minus && self.eat_call("neg");
        let has_abs = self.eat_call("abs");
        let has_bars = !has_abs && self.eat(b'|');
        let value = self.value(has_bars)?;
        for (is_open, closer) in [(has_bars, b'|'), (has_abs, b')'), (has_neg, b')')] {
            if is_open {
                self.expect(closer)?;
            }
        }
        let mut modifiers = SourceModifiers::empty();
        modifiers.set(SourceModifiers::NEG, has_minus || has_neg);
        modifiers.set(SourceModifiers::ABS, has_abs || has_bars);
        Ok(value.with_modifiers(modifiers))
    }

    /// Takes a minus sign that is the `neg` modifier. One before a number belongs to the number.
    fn eat_minus(&mut self) -> Parsed<bool> {
        let start = self.position;
        if !self.eat(b'-') {
            return Ok(false);
        }
        let is_modifier = match self.peek() {
            Some(b'|') => true,
            _ => {
                let operand = self.position;
                let found = self.eat_call("abs") || self.register()?.is_some();
                self.position = operand;
                found
            }
        };
        if !is_modifier {
            self.position = start;
        }
        Ok(is_modifier)
    }

    fn value(&mut self, in_bars: bool) -> Parsed<Operand> {
        self.peek();
        if let Some(reg) = self.register()? {
            return Ok(reg.into());
        }
        for (name, width) in [
            ("lit", LiteralWidth::Bits32),
            ("lit64", LiteralWidth::Bits64),
        ] {
            if self.eat_call(name) {
                let number = self.plain_number(false)?;
                self.expect(b')')?;
                return Ok(Immediate::new(number).as_literal(width).into());
            }
        }
        Ok(self.plain_number(in_bars)?.into())
    }

    /// A number, where a register would otherwise pass for a symbol.
    fn plain_number(&mut self, in_bars: bool) -> Parsed<Number> {
        let start = self.token_start();
        self.eat(b'-');
        self.peek();
        if self.register()?.is_some() {
            let message = "the order is neg(abs(x)) or -|x|, and lit() holds only a number";
            return self.fail(start, Problem::Malformed(message));
        }
        self.position = start;
        self.number(in_bars)
    }
}
