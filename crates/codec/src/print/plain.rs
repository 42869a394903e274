//! The text of a *plain* instruction, whose operands have no modifiers, straight from its bytes.
//!
//! An operand's code is checked as its name is looked up, so the bytes need not have been decoded.

use amdgpu_operands::control::WaitCounts;
use amdgpu_operands::layout::Bytes;
use amdgpu_operands::{Constant, InlineConstant, LiteralWidth, ValueType};
use amdgpu_targets::Target;

use super::operand::write_wait_counts;
use super::text::{BUFFER_BYTES, Text};
use super::{any_operand, modifiers};
use crate::fields::Fields;
use crate::plan::{self, Number, PlainText, Plan};

/// Writes it, and gives its length and whether it has a literal. `None` if it is not plain, or no
/// instruction. The first dword must have the bits of the plan's opcode.
#[inline(always)]
pub fn write(
    plan: &Plan,
    plain: &PlainText,
    bytes: &Bytes,
    target: Target,
    room: &mut [u8; BUFFER_BYTES],
) -> Option<(usize, bool)> {
    let first_bits = plan::bits(bytes) as u64;
    let (operands, mut text) = (plain.operands(first_bits)?, Text::new(room));
    text.spelling(&plan.spelling);
    let mut named = 0;
    for name in operands
        .iter()
        .map_while(|operand| operand.name(first_bits))
    {
        text.known_name(name);
        named += 1;
    }
    if named < operands.len() || plain.may_print_modifiers(first_bits) {
        let fields = Fields::new(plan.opcode, bytes, target);
        return finish(plain, named, fields, text);
    }
    Some((text.len() - usize::from(named != 0), false))
}

/// Goes on after the first `named` operands.
#[inline(never)]
fn finish(
    plain: &PlainText,
    named: usize,
    fields: Fields,
    mut text: Text,
) -> Option<(usize, bool)> {
    let (operands, first_bits) = (plain.all_operands()?, plan::bits(fields.bytes) as u64);
    let mut has_literal = false;
    for (place, operand) in operands.iter().enumerate().skip(named) {
        if let Some(name) = operand.name(first_bits) {
            text.known_name(name);
            continue;
        }
        let number = plain.number(place, first_bits)?;
        has_literal |= number == Number::Dword;
        write_number(number, place, &fields, &mut text);
    }
    text.end_operands();
    if plain.may_print_modifiers(first_bits) {
        modifiers(&fields, &mut text);
    }
    Some((text.finish(), has_literal))
}

/// The common ones need not be asked of the whole rule.
#[inline(always)]
fn write_number(number: Number, place: usize, fields: &Fields, text: &mut Text) {
    let first_bits = plan::bits(fields.bytes) as u16;
    match number {
        Number::Distance => return text.operand(|text| text.decimal(first_bits.into())),
        Number::WaitCounts => {
            let counts = WaitCounts::decode(first_bits, fields.target);
            return text.operand(|text| write_wait_counts(counts, text));
        }
        Number::Dword => {
            // One that could be inline is marked.
            if let Constant::Literal32(bits) = fields.literal(LiteralWidth::Bits32)
                && !InlineConstant::exists(bits.into(), ValueType::I32, fields.target)
            {
                return text.operand(|text| text.hex(bits.into()));
            }
        }
        Number::Field => {}
    }
    any_operand(fields, place, text);
}
