//! What follows a mnemonic: operands, then modifiers. The commas between them are optional.

use super::cursor::{Cursor, Parsed, Span, is_word};
use super::expression::is_local_label;
use super::problem::Problem;
use crate::modifier::Values;
use crate::{Instruction, Modifier, ModifierKind, Operand, OperandValue};

/// More operands, or modifiers, than any instruction has.
pub(super) const CAPACITY: usize = 16;

/// Operands or modifiers, and where each was written.
#[derive(Clone, Debug)]
pub(super) struct List<T> {
    items: [T; CAPACITY],
    spans: [Span; CAPACITY],
    len: usize,
}

impl<T: Copy> List<T> {
    const fn new(filler: T) -> Self {
        Self {
            items: [filler; CAPACITY],
            spans: [Span { start: 0, end: 0 }; CAPACITY],
            len: 0,
        }
    }

    #[inline]
    pub fn items(&self) -> &[T] {
        &self.items[..self.len]
    }

    pub fn span(&self, index: usize) -> Option<Span> {
        self.spans[..self.len].get(index).copied()
    }

    /// Adds the item that was written from `start` to the cursor.
    #[inline]
    fn push(&mut self, item: T, start: usize, cursor: &mut Cursor<'_>) -> Parsed<()> {
        if self.len >= CAPACITY {
            return cursor.fail(
                start,
                Problem::Malformed("no instruction has this many operands or modifiers"),
            );
        }
        (self.items[self.len], self.spans[self.len]) = (item, cursor.span_from(start));
        self.len += 1;
        Ok(())
    }
}

/// The operands and modifiers of one instruction. It is reused from line to line.
#[derive(Clone, Debug)]
pub(super) struct Arguments {
    pub operands: List<Operand>,
    pub modifiers: List<Modifier>,
}

impl Arguments {
    pub const fn new() -> Self {
        Self {
            operands: List::new(Operand::OFF),
            modifiers: List::new(Modifier::flag(ModifierKind::Glc)),
        }
    }

    #[inline]
    pub fn clear(&mut self) {
        (self.operands.len, self.modifiers.len) = (0, 0);
    }

    /// Reads to the end of the line or to a `::`. A branch may end in a label, which counts as 0.
    #[inline]
    pub fn read(&mut self, cursor: &mut Cursor<'_>, instruction: Instruction) -> Parsed<()> {
        let (mut uses_commas, mut follows_comma) = (false, false);
        loop {
            if self.modifiers.len == 0
                && let Some((reg, start)) = cursor.single_register()
            {
                self.operands.push(reg.into(), start, cursor)?;
                follows_comma = cursor.eat_comma();
                uses_commas |= follows_comma;
                continue;
            }
            let Some(first) = cursor.peek() else { break };
            let start = cursor.position;
            // Among operands that are set apart by commas, a word without one is a modifier.
            let is_trailing = uses_commas && !follows_comma;
            let reg = if first.is_ascii_digit() {
                None
            } else {
                cursor.register()?
            };
            match reg {
                // `scc` names both a register and a cache policy.
                Some(_) if is_trailing && &cursor.text[start..cursor.position] == "scc" => {
                    self.modifiers
                        .push(Modifier::flag(ModifierKind::Scc), start, cursor)?;
                }
                Some(reg) => self.push_operand(reg.into(), start, cursor)?,
                None if cursor.eat_label(instruction) => {
                    self.push_operand(0.into(), start, cursor)?
                }
                None if first.is_ascii_digit() => {
                    let number = cursor.number(false)?;
                    self.push_operand(number.into(), start, cursor)?;
                }
                None if cursor.bytes().starts_with(b"::") => break,
                None => self.read_other(cursor, first, is_trailing)?,
            }
            follows_comma = cursor.eat_comma();
            uses_commas |= follows_comma;
        }
        Ok(())
    }

    fn read_other(&mut self, cursor: &mut Cursor<'_>, first: u8, is_trailing: bool) -> Parsed<()> {
        let start = cursor.position;
        if cursor.eat(b'{') {
            let control = cursor.hardware_register_fields()?;
            return self.push_operand(Operand::new(OperandValue::Control(control)), start, cursor);
        }
        if is_word(first) {
            let word = cursor.word();
            if word == "off" {
                return self.push_operand(Operand::OFF, start, cursor);
            }
            if let Some(modifier) = cursor.modifier(word)? {
                let is_early = matches!(modifier.kind(), ModifierKind::Dfmt | ModifierKind::Nfmt);
                if is_early && self.operands.len > 3 {
                    return cursor.fail(
                        start,
                        Problem::Malformed("dfmt and nfmt come before the last operand"),
                    );
                }
                return self.modifiers.push(modifier, start, cursor);
            }
            let is_call = cursor.eat(b'(');
            if is_trailing && !is_call && first != b'.' {
                return cursor.fail(start, stray_word(word, cursor.excerpt_from(start)));
            }
            cursor.position = start;
            if is_call && let Some(control) = cursor.control(word)? {
                return self.push_operand(
                    Operand::new(OperandValue::Control(control)),
                    start,
                    cursor,
                );
            }
        }
        let operand = cursor.operand()?;
        self.push_operand(operand, start, cursor)
    }

    #[inline]
    fn push_operand(
        &mut self,
        operand: Operand,
        start: usize,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<()> {
        // The older syntax of typed buffers puts the format before the last operand.
        let is_format = |modifier: &Modifier| {
            matches!(
                modifier.kind(),
                ModifierKind::Format | ModifierKind::Dfmt | ModifierKind::Nfmt
            )
        };
        if !self.modifiers.items().iter().all(is_format) {
            return cursor.fail(start, Problem::Malformed("operands come before modifiers"));
        }
        self.operands.push(operand, start, cursor)
    }
}

fn stray_word(word: &str, name: amdgpu_targets::Excerpt) -> Problem {
    match ModifierKind::named(word) {
        Some(kind) if !matches!(kind.values(), Values::Flag) => Problem::NoValue { kind },
        _ => Problem::UnknownName {
            what: "modifier",
            name,
        },
    }
}

impl Cursor<'_> {
    /// Whether only blanks and comments are left. Nothing is passed.
    pub(super) fn is_at_end(&mut self) -> bool {
        let end = self.position;
        let is_at_end = self.peek().is_none();
        self.position = end;
        is_at_end
    }

    /// Passes blanks, and takes a comma if one is next.
    #[inline]
    fn eat_comma(&mut self) -> bool {
        if self.bytes().starts_with(b", ") {
            self.position += 2;
            return true;
        }
        let found = self.peek() == Some(b',');
        self.position += usize::from(found);
        found
    }

    /// Takes the target of a branch, if a label is all that is left of the line.
    #[inline]
    fn eat_label(&mut self, instruction: Instruction) -> bool {
        if !instruction.is_branch() {
            return false;
        }
        let start = self.position;
        let word = self.word();
        let is_name =
            word.starts_with(|first: char| !first.is_ascii_digit()) || is_local_label(word);
        let found = is_name && self.is_at_end();
        if !found {
            self.position = start;
        }
        found
    }
}
