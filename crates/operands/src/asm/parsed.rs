//! The instruction on one line, or the two of a VOPD pair, as typed operands with their places.

use amdgpu_targets::Target;

use super::arguments::Arguments;
use super::cursor::{Cursor, Parsed, Span};
use super::problem::Problem;
use crate::table::instruction::LONGEST_SPELLING;
use crate::table::instruction::unknown::lower_case;
use crate::{Instruction, Report, Statement};

/// It is reused from line to line, as it is too large to make or move for each.
#[derive(Clone, Debug)]
pub(super) struct ParsedLine {
    pub target: Target,
    pub components: [Component; 2],
    pub problem: Option<(Problem, Span)>,
}

impl ParsedLine {
    pub const fn new(target: Target) -> Self {
        Self {
            target,
            components: [Component::EMPTY; 2],
            problem: None,
        }
    }

    #[inline]
    pub fn clear(&mut self) {
        self.problem = None;
        self.components
            .iter_mut()
            .for_each(|component| component.instruction = None);
    }

    /// Reads on from the first mnemonic, `word`, which the cursor has just passed.
    #[inline]
    pub fn read(&mut self, word: &str, cursor: &mut Cursor<'_>) -> Parsed<()> {
        let processor = self.target.processor();
        if !processor.instructions_are_modelled() {
            return cursor.fail(
                cursor.position - word.len(),
                Problem::ProcessorNotModelled(processor),
            );
        }
        let [first, second] = &mut self.components;
        first.read(word, cursor)?;
        if !cursor.bytes().starts_with(b"::") {
            return Ok(());
        }
        cursor.position += 2;
        cursor.peek();
        let (start, word) = (cursor.position, cursor.word());
        if word.bytes().any(|byte| byte.is_ascii_uppercase()) && named_in_any_case(word).is_some() {
            return cursor.fail(
                start,
                Problem::Malformed("the mnemonic after `::` must be in lower case"),
            );
        }
        second.read(word, cursor)?;
        if cursor.bytes().starts_with(b"::") {
            return cursor
                .fail_at_token(|_| Problem::Malformed("`::` joins two instructions, not three"));
        }
        Ok(())
    }

    #[inline]
    pub fn check(&self) -> Option<Report<'_>> {
        let first = self.components[0]
            .statement()
            .filter(|_| self.problem.is_none())?;
        Some(match self.components[1].statement() {
            Some(second) => first.check_dual(second, self.target),
            None => first.check(self.target),
        })
    }
}

/// An instruction, or one half of a VOPD pair, and where its parts were written.
#[derive(Clone, Debug)]
pub(super) struct Component {
    pub instruction: Option<Instruction>,
    pub mnemonic: Span,
    pub arguments: Arguments,
}

impl Component {
    const EMPTY: Self = Self {
        instruction: None,
        mnemonic: Span { start: 0, end: 0 },
        arguments: Arguments::new(),
    };

    #[inline]
    pub fn statement(&self) -> Option<Statement<'_>> {
        let Arguments {
            operands,
            modifiers,
            ..
        } = &self.arguments;
        Some(Statement::new(self.instruction?, operands.items()).with_modifiers(modifiers.items()))
    }

    /// Reads the instruction whose mnemonic, `word`, the cursor has just passed.
    #[inline]
    fn read(&mut self, word: &str, cursor: &mut Cursor<'_>) -> Parsed<()> {
        let start = cursor.position - word.len();
        self.mnemonic = cursor.span_from(start);
        self.arguments.clear();
        self.instruction = Instruction::named(word).or_else(|| named_in_any_case(word));
        match self.instruction {
            Some(instruction) => self.arguments.read(cursor, instruction),
            None if word.is_empty() => cursor.fail_at_token(|found| Problem::Expected {
                what: "an instruction",
                found,
            }),
            None => cursor.fail(start, Problem::UnknownMnemonic),
        }
    }
}

#[cold]
fn named_in_any_case(word: &str) -> Option<Instruction> {
    Instruction::named(lower_case(word, &mut [0; LONGEST_SPELLING])?)
}
