//! What follows a mnemonic: operands, then modifiers. The commas between them are optional.

use core::ops::Range;

use amdgpu_regs::Reg;
use amdgpu_targets::Generation;

use super::cursor::{Cursor, Parsed, Span};
use super::primary::is_local_label;
use super::problem::Problem;
use super::scanner::is_word;
use crate::argument::modifier::Values;
use crate::table::instruction::Holds;
use crate::{
    Instruction, InstructionEncoding, InstructionSignature, Modifier, ModifierKind, Opcode,
    Operand, OperandSlot, SourceModifiers,
};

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

    pub fn items_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.len]
    }

    pub fn span(&self, index: usize) -> Option<Span> {
        self.spans[..self.len].get(index).copied()
    }

    pub fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        self.spans[..self.len].iter().map(|it| it.start..it.end)
    }

    /// The place of the item that was written around the byte `position`.
    pub fn index_at(&self, position: usize) -> Option<usize> {
        let mut spans = self.spans[..self.len].iter();
        spans.position(|span| (span.start..span.end).contains(&position))
    }

    pub fn replace(&mut self, index: usize, item: T) {
        self.items[index] = item;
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
    has_address_list: bool,
}

impl Arguments {
    pub const fn new() -> Self {
        Self {
            operands: List::new(Operand::OFF),
            modifiers: List::new(Modifier::flag(ModifierKind::Glc)),
            has_address_list: false,
        }
    }

    #[inline]
    pub fn clear(&mut self) {
        (self.operands.len, self.modifiers.len, self.has_address_list) = (0, 0, false);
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
            if (first == b'[' || self.operands.len == 0 || matches!(first, b'a' | b'p'))
                && self.read_graphics(cursor, instruction, first)?
            {
                follows_comma = cursor.eat_comma();
                continue;
            }
            let is_late = is_trailing || self.modifiers.len > 0;
            let reg = if first.is_ascii_digit() || is_late && cursor.is_tuple_and_modifier() {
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
                // `a16` names both an AGPR and the size of an image's address.
                Some(_)
                    if (is_trailing || self.modifiers.len > 0)
                        && &cursor.text[start..cursor.position] == "a16"
                        && is_image(instruction) =>
                {
                    self.modifiers
                        .push(Modifier::flag(ModifierKind::A16), start, cursor)?;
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
                None => self.read_other(cursor, instruction, first, is_trailing)?,
            }
            follows_comma = cursor.eat_comma();
            uses_commas |= follows_comma;
        }
        if self.operands.len > 3 && !self.has_address_list {
            self.refuse_bare_addresses(cursor, instruction)?;
        }
        Ok(())
    }

    /// Without their brackets, an image's addresses would pass for a list.
    #[inline]
    fn refuse_bare_addresses(
        &self,
        cursor: &mut Cursor<'_>,
        instruction: Instruction,
    ) -> Parsed<()> {
        if self.operands.items[2].reg().is_some_and(Reg::is_vector) && is_image(instruction) {
            cursor.position = self.operands.spans[2].end;
            return cursor.fail(
                self.operands.spans[1].start,
                Problem::Malformed("an image's addresses stand in brackets"),
            );
        }
        Ok(())
    }

    /// Takes an export's target, an attribute, or an image's list of addresses, if one is next.
    fn read_graphics(
        &mut self,
        cursor: &mut Cursor<'_>,
        instruction: Instruction,
        first: u8,
    ) -> Parsed<bool> {
        let start = cursor.position;
        let operand = match instruction.any_opcode().map(Opcode::encoding) {
            Some(InstructionEncoding::Export) if self.operands.len == 0 => {
                Some(cursor.export_target()?.into())
            }
            Some(InstructionEncoding::Interpolation) => cursor.interpolated()?,
            Some(InstructionEncoding::Image)
                if first == b'['
                    && self.operands.len == 1
                    && cursor.target.generation() >= Generation::Gfx10 =>
            {
                return self.read_addresses(cursor).map(|()| true);
            }
            _ => None,
        };
        operand.map_or(Ok(false), |operand| {
            self.push_operand(operand, start, cursor).map(|()| true)
        })
    }

    /// Each register in the brackets is an operand.
    fn read_addresses(&mut self, cursor: &mut Cursor<'_>) -> Parsed<()> {
        cursor.position += 1;
        loop {
            let start = cursor.token_start();
            let Some(reg) = cursor.register()? else {
                return cursor.fail_at_token(|found| Problem::Expected {
                    what: "a register",
                    found,
                });
            };
            self.push_operand(reg.into(), start, cursor)?;
            if !cursor.eat(b',') {
                self.has_address_list = true;
                return cursor.expect(b']');
            }
        }
    }

    fn read_other(
        &mut self,
        cursor: &mut Cursor<'_>,
        instruction: Instruction,
        first: u8,
        is_trailing: bool,
    ) -> Parsed<()> {
        let start = cursor.position;
        if cursor.eat(b'{') {
            let control = cursor.hardware_register_fields()?;
            return self.push_operand(control.into(), start, cursor);
        }
        if is_word(first) {
            let word = cursor.word();
            if word == "off" && !self.is_off_a_symbol(cursor, instruction) {
                return self.push_operand(Operand::OFF, start, cursor);
            }
            if let Some(modifier) = cursor.modifier(word)?
                && (is_trailing
                    || cursor.position != start + word.len()
                    || !self.is_flag_a_symbol(word, cursor, instruction))
            {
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
            if is_trailing && !is_call && first != b'.' && !cursor.defines(word) {
                return cursor.fail(start, stray_word(word, cursor.excerpt_from(start)));
            }
            cursor.position = start;
            if is_call && let Some(control) = cursor.control(word)? {
                return self.push_operand(control, start, cursor);
            }
        }
        if first == b'-'
            && cursor.rest()[1..].trim_ascii_start().starts_with('-')
            && self.takes_neg(cursor, instruction)
        {
            cursor.position += 1;
            return cursor.fail(
                start,
                Problem::Malformed("`--` is ambiguous here; write neg(-x)"),
            );
        }
        let operand = cursor.operand()?;
        self.push_operand(operand, start, cursor)
    }

    /// Whether the next operand may have `neg` in some encoding.
    fn takes_neg(&self, cursor: &Cursor<'_>, instruction: Instruction) -> bool {
        let slots = instruction
            .all_signatures(cursor.target.processor())
            .filter_map(|it| it.slots().get(self.operands.len));
        slots
            .map(OperandSlot::source_modifiers)
            .any(|it| it.contains(SourceModifiers::NEG))
    }

    /// `off` is a symbol in arithmetic, and once it is defined, wherever no address can stand.
    #[inline]
    fn is_off_a_symbol(&self, cursor: &mut Cursor<'_>, instruction: Instruction) -> bool {
        let mut signatures = instruction.all_signatures(cursor.target.processor());
        let is_address = |signature: &InstructionSignature| {
            let slot = signature.operands().nth(self.operands.len);
            slot.is_some_and(|slot| matches!(slot.holds, Holds::Off | Holds::ClassOrOff(_)))
        };
        if cursor.defines("off") {
            return !signatures.any(is_address);
        }
        signatures.next().is_some_and(|first| {
            use InstructionEncoding::{Sop1, Sop2, Sopc, Sopk, Sopp};
            matches!(first.encoding(), Sop1 | Sop2 | Sopc | Sopk | Sopp)
                || first.encoding().is_vector_alu()
        })
    }

    /// The name of a flag is a symbol where an operand must stand, or may if it has been defined.
    fn is_flag_a_symbol(&self, word: &str, cursor: &Cursor<'_>, instruction: Instruction) -> bool {
        let mut needs_operand = (instruction.all_signatures(cursor.target.processor()))
            .map(|signature| signature.operands().len() > self.operands.len);
        self.modifiers.len == 0
            && if cursor.defines(word) {
                needs_operand.any(|is_needed| is_needed)
            } else {
                needs_operand.min() == Some(true)
            }
    }

    #[inline]
    fn push_operand(
        &mut self,
        operand: Operand,
        start: usize,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<()> {
        // The older syntax of typed buffers puts the format before the last operand.
        let is_format = |modifier: &Modifier| match modifier.kind() {
            ModifierKind::Format => cursor.target.generation() >= Generation::Gfx10,
            kind => matches!(kind, ModifierKind::Dfmt | ModifierKind::Nfmt),
        };
        if !self.modifiers.items().iter().all(is_format) {
            return cursor.fail(start, Problem::Malformed("operands come before modifiers"));
        }
        self.operands.push(operand, start, cursor)
    }
}

fn is_image(instruction: Instruction) -> bool {
    instruction
        .any_opcode()
        .is_some_and(|it| it.encoding() == InstructionEncoding::Image)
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

    /// Takes the target of a branch, if a label is all that is left of the line and there are no
    /// symbols to look it up in.
    #[inline]
    fn eat_label(&mut self, instruction: Instruction) -> bool {
        if self.symbols.is_some() || !instruction.is_branch() {
            return false;
        }
        let start = self.position;
        let word = self.word();
        let is_fraction = matches!(word.as_bytes(), [b'.', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit));
        let is_name = word.starts_with(|first: char| !first.is_ascii_digit()) && !is_fraction
            || is_local_label(word);
        let found = is_name && self.is_at_end();
        if !found {
            self.position = start;
        }
        found
    }
}
