//! An instruction as LLVM's disassembler writes it.

mod modifier;
mod operand;
mod text;

use core::fmt;

use amdgpu_operands::layout::{OperandField, Style};
use amdgpu_operands::{InstructionEncoding, OperandSlot};

use crate::Inst;
use crate::fields::{Fields, Value};
use crate::usual::Known;
use text::Text;

/// Room for the text of any instruction. Keep one for many calls of [`Inst::text`].
#[derive(Clone, Debug)]
pub struct TextBuffer([u8; text::BUFFER_BYTES]);

impl TextBuffer {
    /// An empty one.
    #[inline]
    pub const fn new() -> Self {
        Self([0; text::BUFFER_BYTES])
    }
}

impl Default for TextBuffer {
    #[inline]
    fn default() -> Self {
        Self::new()
    }
}

impl Inst {
    /// The ASCII text that `Display` writes, which is faster where bytes are wanted.
    #[inline]
    pub fn text<'a>(&self, buffer: &'a mut TextBuffer) -> &'a [u8] {
        let mut text = Text::new(&mut buffer.0);
        half(&self.first(), &self.known, &mut text);
        if let Some(second) = self.second() {
            text.push(" :: ");
            half(&second, Known::NONE, &mut text);
        }
        text.finish()
    }
}

impl fmt::Display for Inst {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(str::from_utf8(self.text(&mut TextBuffer::new())).map_err(|_| fmt::Error)?)
    }
}

fn half(fields: &Fields, known: &Known, text: &mut Text) {
    let has_list = fields.opcode.signature().has_address_list();
    text.mnemonic(fields.opcode);
    for (place, (slot, field)) in fields.slots().enumerate() {
        match known.get(place) {
            Some(reg)
                if !has_list
                    && field.style() == Style::Decimal
                    && fields.source_modifiers(field).is_empty() =>
            {
                text.first_of([b','], usize::from(place > 0));
                text.byte(b' ');
                text.register(reg);
            }
            _ => any_operand(fields, place, slot, field, text),
        }
    }
    for field in fields.opcode.modifier_fields() {
        if let Some(modifier) = fields.written_modifier(field) {
            text.byte(b' ');
            modifier::write(fields, modifier, field, text);
        }
    }
}

/// The operand at `place`, with its punctuation.
#[inline(never)]
fn any_operand(
    fields: &Fields,
    place: usize,
    slot: &OperandSlot,
    field: &OperandField,
    text: &mut Text,
) {
    if field.style() == Style::UnlessZero && fields.value(slot, field) == Some(Value::Integer(0)) {
        return;
    }
    let signature = fields.opcode.signature();
    let is_listed = |place: usize| {
        signature.has_address_list()
            && signature
                .slots()
                .get(place)
                .is_some_and(|it| it.role().is_vector_address())
    };
    // No comma follows the target of an export.
    if place > usize::from(signature.encoding() == InstructionEncoding::Export) {
        text.byte(b',');
    }
    text.first_of(*b"  ", 1 + usize::from(field.style() == Style::Spaced));
    if is_listed(place) && !is_listed(place.wrapping_sub(1)) {
        text.byte(b'[');
    }
    operand::write(fields, slot, field, text);
    if is_listed(place) && !is_listed(place + 1) {
        text.byte(b']');
    }
}
