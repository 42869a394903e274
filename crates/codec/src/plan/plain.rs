//! All that the text of most instructions needs, side by side.

use super::codes::{CODES, GROUPS, IS_LITERAL, Names, ONE_OVER_TWO_PI};
use super::runs::{Near, NearPattern, Pattern};
use super::shape::{Number, OPERANDS, Operand, Steps};
use crate::print::Name;

pub struct PlainText {
    pattern: NearPattern,
    /// No trailing modifier is printed.
    unmodified: NearPattern,
    operand_count: u8,
    operands: [PlainOperand; OPERANDS],
    numbers: [Option<Number>; OPERANDS],
}

pub struct PlainOperand {
    near: Near,
    /// The groups of the codes that it does not take, or that have no name.
    watched: u32,
    names: &'static Names,
}

impl PlainText {
    pub fn new(steps: &Steps) -> Self {
        let is_near = steps.operands.iter().all(|it| it.near().is_some());
        Self {
            pattern: if is_near { steps.plain } else { Pattern::NEVER }.near(),
            unmodified: steps.unmodified.near(),
            operand_count: steps.operand_count,
            operands: steps.operands.map(PlainOperand::new),
            numbers: steps.operands.map(|it| it.number),
        }
    }

    /// The operands, if an instruction that starts with these bits is plain.
    #[inline(always)]
    pub fn operands(&self, first_bits: u64) -> Option<&[PlainOperand]> {
        self.all_operands()
            .filter(|_| self.pattern.holds(first_bits))
    }

    #[inline(always)]
    pub fn all_operands(&self) -> Option<&[PlainOperand]> {
        self.operands.get(..self.operand_count.into())
    }

    #[inline(always)]
    pub fn may_print_modifiers(&self, first_bits: u64) -> bool {
        !self.unmodified.holds(first_bits)
    }

    /// What the operand at `place` holds where it has no name. `None` if it may not take that.
    #[inline(always)]
    pub fn number(&self, place: usize, first_bits: u64) -> Option<Number> {
        match self.numbers[place]? {
            Number::Dword if self.operands[place].groups(first_bits).1 != IS_LITERAL => None,
            number => Some(number),
        }
    }
}

impl PlainOperand {
    fn new(operand: Operand) -> Self {
        let is_integer = operand.number.is_some_and(|it| it != Number::Dword);
        Self {
            near: operand.near().unwrap_or_default(),
            watched: match is_integer {
                true => u32::MAX,
                false => operand.watched | GROUPS[ONE_OVER_TWO_PI as usize],
            },
            names: operand.table.names(usize::from(operand.flipped) >= CODES),
        }
    }

    /// Its code, and the watched groups that have it.
    #[inline(always)]
    fn groups(&self, first_bits: u64) -> (usize, u32) {
        let code = self.near.code(first_bits);
        (code, GROUPS[code] & self.watched)
    }

    /// Its text, if it takes its code and that alone gives the text.
    #[inline(always)]
    pub fn name(&self, first_bits: u64) -> Option<&'static Name> {
        let (code, groups) = self.groups(first_bits);
        (groups == 0).then(|| &self.names[code])
    }
}
