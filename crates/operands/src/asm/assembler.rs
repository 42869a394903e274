//! The parts that an assembler is built from: a scanner, and a parser for one instruction or
//! expression at a time, which asks the caller about symbols.
//!
//! [`LineChecker`](super::LineChecker) and `amdgpu-asm` both read instructions with these.

use core::ops::Range;

use amdgpu_regs::RegError;
use amdgpu_targets::{Excerpt, Features, Target};

use super::arguments::CAPACITY;
use super::checked::{CheckedLine, Finding};
use super::cursor::{Cursor, Span};
pub use super::file::is_disassembler_heading;
use super::parsed::ParsedLine;
pub use super::plain::{PlainLine, PlainReader};
use super::problem::Problem;
pub use super::scanner::Scanner;
pub use super::symbols::{Operator, PREDEFINED, Pending, Symbols, Term, Tuple};
use crate::{
    Immediate, LiteralWidth, Operand, OperandSlot, Place, Report, Rule, Statement, Verdict,
};

/// What stands in a literal until its value is known. It is unlikely to equal another literal,
/// with which it would then be shared.
const PLACEHOLDER: i64 = 0x5eed_f1c5;

/// Takes the expression that comes next.
///
/// # Errors
///
/// The expression is malformed.
#[allow(clippy::result_large_err, reason = "nothing here may allocate")]
#[inline]
pub fn expression<'a>(
    line: &mut Scanner<'a>,
    target: Target,
    symbols: &mut dyn Symbols,
) -> Result<Term, Finding<'a>> {
    let text = line.text;
    let mut cursor = Cursor::new(text, target);
    (cursor.position, cursor.symbols) = (text.len() - line.rest().len(), Some(symbols as _));
    let term = cursor.term(0).ok();
    term.inspect(|_| line.position = cursor.position)
        .ok_or_else(|| {
            let malformed = (Problem::Malformed("this is malformed"), Span::default());
            let (problem, span) = cursor.problem.unwrap_or(malformed);
            Finding::of_syntax(problem, span, text)
        })
}

/// Whether [`PlainReader`] would take `word` for an instruction.
pub fn is_mnemonic(word: &str) -> bool {
    crate::Instruction::named(word).is_some()
}

/// The part of an instruction that waits for a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// The distance of a branch, which is 0 until then.
    Branch,
    /// The literal.
    Literal(LiteralWidth),
}

/// An operand that has no value where it is written.
#[derive(Clone, Debug)]
pub struct Reference {
    /// The expression.
    pub pending: Pending,
    /// Where it was written.
    pub span: Range<usize>,
    /// Where its value goes.
    pub field: Field,
}

/// Parses instructions one after another, in memory that it reuses.
#[derive(Clone, Debug)]
pub struct StatementParser {
    pub(super) parsed: ParsedLine,
}

impl StatementParser {
    /// A parser for `target`.
    pub const fn new(target: Target) -> Self {
        Self {
            parsed: ParsedLine::new(target),
        }
    }

    /// What instructions are checked for.
    #[inline]
    pub const fn target(&self) -> Target {
        self.parsed.target
    }

    /// Checks the instruction that was parsed, and later ones, for another wave size or mode.
    pub const fn set_target(&mut self, target: Target) {
        self.parsed.target = target;
    }

    /// Parses the instruction or VOPD pair that runs from `mnemonic` to the end of `text`.
    /// The answer is the operand whose value is still to come, if it has one.
    #[inline]
    pub fn parse(
        &mut self,
        text: &str,
        mnemonic: Range<usize>,
        symbols: &mut dyn Symbols,
    ) -> Option<Reference> {
        let word = text.get(mnemonic.clone())?;
        let mut cursor = Cursor::new(text, self.parsed.target);
        cursor.has_tuples = symbols.has_tuples();
        (cursor.position, cursor.symbols) = (mnemonic.end, Some(symbols as _));
        self.read(word, &mut cursor);
        let (pending, span) = cursor.reference.filter(|_| self.parsed.problem.is_none())?;
        let field = self.field_for(span);
        if field.is_none() && !self.is_illegal_whatever_the_value(span) {
            let text = Excerpt::new(&text[span.start..span.end]);
            self.parsed.problem = Some((Problem::NotYetKnown { text }, span));
        }
        field.map(|field| Reference {
            pending,
            span: span.start..span.end,
            field,
        })
    }

    /// Reads on from `word`, the mnemonic that the cursor has just passed.
    #[inline]
    pub(super) fn read(&mut self, word: &str, cursor: &mut Cursor<'_>) {
        self.parsed.clear();
        if self.parsed.read(word, cursor).is_err() {
            self.parsed.problem = cursor.problem;
        }
    }

    /// The instruction that was parsed, unless it is malformed or a pair.
    pub fn single(&self) -> Option<Statement<'_>> {
        let [first, second] = &self.parsed.components;
        let is_single = self.parsed.problem.is_none() && second.instruction.is_none();
        first.statement().filter(|_| is_single)
    }

    /// Where each operand of that instruction was written.
    pub fn operand_spans(&self) -> impl Iterator<Item = Range<usize>> {
        self.parsed.components[0].arguments.operands.spans()
    }

    /// Where each of its modifiers was written.
    pub fn modifier_spans(&self) -> impl Iterator<Item = Range<usize>> {
        self.parsed.components[0].arguments.modifiers.spans()
    }

    /// What the checker says of the instruction, unless it is malformed.
    #[inline]
    pub fn report(&self) -> Option<Report<'_>> {
        self.parsed.check()
    }

    /// The operands that were parsed, and those of the second half of a pair.
    #[inline]
    pub fn operands(&self) -> [&[Operand]; 2] {
        self.parsed
            .components
            .each_ref()
            .map(|half| match half.instruction {
                Some(_) => half.arguments.operands.items(),
                None => &[],
            })
    }

    /// The position of the operand that was written around this byte. Those of a pair count on
    /// through its second half.
    pub fn position_at(&self, byte: usize) -> Option<usize> {
        let (half, index) = self.locate(Span {
            start: byte,
            end: byte,
        })?;
        Some(half * self.operands()[0].len() + index)
    }

    /// Lets `edit` change the operands that were parsed. It is told where those of a pair's second
    /// half start. If it fails, the line is malformed.
    pub fn edit_operands(
        &mut self,
        edit: impl FnOnce(&mut [Operand], Option<usize>) -> Result<(), RegError>,
    ) {
        let [first, second] = &mut self.parsed.components;
        let (x, y) = (
            first.arguments.operands.items_mut(),
            second.arguments.operands.items_mut(),
        );
        let outcome = if second.instruction.is_none() {
            edit(x, None)
        } else {
            let mut both = [Operand::OFF; 2 * CAPACITY];
            let both = &mut both[..x.len() + y.len()];
            both[..x.len()].copy_from_slice(x);
            both[x.len()..].copy_from_slice(y);
            let outcome = edit(both, Some(x.len()));
            let (new_x, new_y) = both.split_at(x.len());
            x.copy_from_slice(new_x);
            y.copy_from_slice(new_y);
            outcome
        };
        if let Err(error) = outcome {
            (self.parsed.problem).get_or_insert((Problem::Register(error), first.mnemonic));
        }
    }

    /// The report with its findings, where `text` is what was parsed.
    pub fn explain<'a>(&'a self, text: &'a str) -> CheckedLine<'a> {
        CheckedLine::new(text, &self.parsed, false)
    }

    /// Whether the operands that were parsed would be legal on another target.
    pub fn is_legal_on(&self, target: Target) -> bool {
        let parsed = ParsedLine {
            target,
            ..self.parsed.clone()
        };
        (parsed.check()).is_some_and(|it| matches!(it.verdict(), Verdict::Ok | Verdict::Warning))
    }

    /// The half of the pair, and the operand in it, that was written at `span`.
    fn locate(&self, span: Span) -> Option<(usize, usize)> {
        let components = self.parsed.components.iter().enumerate();
        components
            .filter(|(_, component)| component.instruction.is_some())
            .find_map(|(half, it)| Some((half, it.arguments.operands.index_at(span.start)?)))
    }

    /// Makes the operand at `span` a literal if it can be one, and otherwise leaves it 0.
    fn field_for(&mut self, span: Span) -> Option<Field> {
        let (half, index) = self.locate(span)?;
        let component = &self.parsed.components[half];
        let operands = &component.arguments.operands;
        // A value that comes later cannot have its sign changed, or stand in `lit()`.
        if operands.items()[index] != Operand::from(0) {
            return None;
        }
        if component.instruction?.is_branch() && index + 1 == operands.items().len() {
            return Some(Field::Branch);
        }
        let has_wide = self.parsed.target.has(Features::LITERALS_64_BIT);
        let widths = [(LiteralWidth::Bits32, 32), (LiteralWidth::Bits64, 64)];
        for &(width, bits) in &widths[..1 + usize::from(has_wide)] {
            let literal = Immediate::from(PLACEHOLDER).as_literal(width);
            self.replace(half, index, literal.into());
            let ty = (self.legal_slot(half, index)).and_then(OperandSlot::operand_type);
            if ty.is_some_and(|ty| ty.constant_bit_width() == bits && !ty.is_kimm()) {
                return Some(Field::Literal(width));
            }
        }
        self.replace(half, index, 0.into());
        None
    }

    fn replace(&mut self, half: usize, index: usize, operand: Operand) {
        (self.parsed.components[half].arguments.operands).replace(index, operand);
    }

    fn legal_slot(&self, half: usize, index: usize) -> Option<&'static OperandSlot> {
        let report = self.report().filter(|it| it.verdict() != Verdict::Error)?;
        [report.signature(), report.dual_signature()][half]?
            .operands()
            .nth(index)
    }

    /// Whether another operand is at fault, which says more than that this one is unknown.
    fn is_illegal_whatever_the_value(&self, span: Span) -> bool {
        let (Some((half, index)), Some(report)) = (self.locate(span), self.report()) else {
            return false;
        };
        report.verdict() == Verdict::Error
            && report.violations().all(|violation| {
                (violation.component(), violation.place()) != (half, Place::Operand(index))
                    && violation.rule() != Rule::OperandCount
            })
    }
}
