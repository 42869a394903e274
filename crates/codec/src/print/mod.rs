//! An instruction as LLVM's disassembler writes it.

mod modifier;
mod operand;
mod text;

use core::fmt;

use amdgpu_operands::InstructionEncoding;
use amdgpu_operands::layout::Style;

use crate::Inst;
use crate::fields::{Fields, Value};
use crate::plan::Plan;
pub(crate) use text::Name;
use text::Text;

/// Room for the text of any instruction. Keep one for many calls of [`Inst::text`].
#[derive(Clone, Debug)]
pub struct TextBuffer([u8; Self::BYTES]);

impl TextBuffer {
    /// Its size, which is the room that [`Inst::write_text`] needs.
    pub const BYTES: usize = text::BUFFER_BYTES;

    /// An empty one.
    #[inline]
    pub const fn new() -> Self {
        Self([0; Self::BYTES])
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
        let len = self.write_text(&mut buffer.0);
        &buffer.0[..len]
    }

    /// Writes that text at the start of `room`, and gives its length. The rest may change too.
    #[inline]
    pub fn write_text(&self, room: &mut [u8; TextBuffer::BYTES]) -> usize {
        match self.plan.get() {
            Some(plan) if self.dual_opcode().is_none() => {
                let mut text = Text::new(room);
                half(|| self.first(), Some(plan), &mut text);
                text.finish()
            }
            _ => self.write_any_text(room),
        }
    }

    #[inline(never)]
    fn write_any_text(&self, room: &mut [u8; TextBuffer::BYTES]) -> usize {
        halves(self.planned_halves(), room)
    }
}

impl fmt::Display for Inst {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(str::from_utf8(self.text(&mut TextBuffer::new())).map_err(|_| fmt::Error)?)
    }
}

pub(crate) fn halves<'a>(
    halves: impl Iterator<Item = (Fields<'a>, Option<&'static Plan>)>,
    room: &mut [u8; TextBuffer::BYTES],
) -> usize {
    let mut text = Text::new(room);
    for (place, (fields, plan)) in halves.enumerate() {
        text.first_of(*b" :: ", 4 * place);
        half(|| fields, plan, &mut text);
    }
    text.finish()
}

/// `fields` is called only where the whole rule is needed, which saves most instructions a copy.
#[inline(always)]
fn half<'a>(fields: impl Fn() -> Fields<'a> + Copy, plan: Option<&Plan>, text: &mut Text) {
    let Fields { opcode, bytes, .. } = fields();
    text.mnemonic(opcode);
    match plan {
        // No loop, so that each operand's branch is predicted by itself.
        Some(plan) if !plan.has_source_modifiers(bytes) => {
            let [a, b, c, d, e] = plan.names(bytes);
            named_operand(fields, 0, a, text);
            named_operand(fields, 1, b, text);
            named_operand(fields, 2, c, text);
            named_operand(fields, 3, d, text);
            named_operand(fields, 4, e, text);
        }
        _ => text.apart(|text| operands(&fields(), plan, text)),
    }
    if plan.is_none_or(|plan| plan.may_print_modifiers(bytes)) {
        text.apart(|text| modifiers(&fields(), text));
    }
}

#[inline(always)]
fn named_operand<'a>(fields: impl Fn() -> Fields<'a>, place: usize, name: &Name, text: &mut Text) {
    if !text.name(name, place == 0) {
        text.apart(|text| any_operand(&fields(), place, text));
    }
}

#[inline(never)]
fn operands(fields: &Fields, plan: Option<&Plan>, text: &mut Text) {
    let names = plan.map(|plan| plan.names(fields.bytes));
    for (place, field) in fields.opcode.operand_fields().iter().enumerate() {
        match names.filter(|_| fields.source_modifiers(field).is_empty()) {
            Some(names) => named_operand(|| *fields, place, names[place], text),
            None => any_operand(fields, place, text),
        }
    }
}

#[inline(never)]
fn modifiers(fields: &Fields, text: &mut Text) {
    for field in fields.opcode.modifier_fields() {
        if let Some(modifier) = fields.written_modifier(field) {
            text.byte(b' ');
            modifier::write(fields, modifier, field, text);
        }
    }
}

/// The operand at `place`, with its punctuation.
#[inline(never)]
fn any_operand(fields: &Fields, place: usize, text: &mut Text) {
    let signature = fields.opcode.signature();
    let (slot, field) = (
        &signature.slots()[place],
        &fields.opcode.operand_fields()[place],
    );
    if field.style() == Style::UnlessZero && fields.value(slot, field) == Some(Value::Integer(0)) {
        return;
    }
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
