//! An instruction as LLVM's disassembler writes it.

mod lister;
mod modifier;
mod operand;
mod plain;
mod text;

use core::{fmt, iter};

use amdgpu_operands::layout::Style;
use amdgpu_operands::{InstructionEncoding, SourceModifiers};

use crate::Inst;
use crate::fields::{Fields, Value};
use crate::plan::Plan;
pub use lister::{Listed, Lister};
use text::Text;
pub(crate) use text::{Name, Spelling};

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
    pub fn write_text(&self, room: &mut [u8; TextBuffer::BYTES]) -> usize {
        let write =
            |plan: &Plan| plain::write(plan, plan.plain_text()?, &self.bytes, self.target(), room);
        match self.plan.get().and_then(write) {
            Some((len, _)) => len,
            None => self.write_any_text(room),
        }
    }

    #[inline(never)]
    fn write_any_text(&self, room: &mut [u8; TextBuffer::BYTES]) -> usize {
        match self.plan.get().filter(|_| self.dual_opcode().is_none()) {
            Some(plan) => {
                plan.prepare_text();
                halves(iter::once((self.first(), Some(plan))), room)
            }
            None => halves(self.planned_halves(), room),
        }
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
        text.mnemonic(fields.opcode);
        let has_source_modifiers = plan.is_none_or(|plan| plan.has_source_modifiers(fields.bytes));
        for (place, field) in fields.opcode.operand_fields().iter().enumerate() {
            let modifiers = match has_source_modifiers {
                true => fields.source_modifiers(field),
                false => SourceModifiers::empty(),
            };
            let name = plan.map(|plan| plan.name(place, fields.bytes));
            match name.filter(|it| it.is_known()) {
                Some(name) if modifiers.is_empty() => text.known_name(name),
                Some(name) => text.operand(|text| {
                    operand::modified(modifiers, name.is_number(), text, |it| it.bare_name(name));
                }),
                None => any_operand(&fields, place, &mut text),
            }
        }
        text.end_operands();
        if plan.is_none_or(|plan| plan.may_print_modifiers(fields.bytes)) {
            modifiers(&fields, &mut text);
        }
    }
    text.finish()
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
    text.first_of(*b"  ", 1 + usize::from(field.style() == Style::Spaced));
    if is_listed(place) && !is_listed(place.wrapping_sub(1)) {
        text.byte(b'[');
    }
    operand::write(fields, slot, field, text);
    if is_listed(place) && !is_listed(place + 1) {
        text.byte(b']');
    }
    // No comma follows the target of an export.
    if place > 0 || signature.encoding() != InstructionEncoding::Export {
        text.byte(b',');
    }
}
