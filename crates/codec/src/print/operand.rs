//! One operand, with its source modifiers.

use amdgpu_operands::asm::assembler::PREDEFINED;
use amdgpu_operands::control::WaitCounts;
use amdgpu_operands::layout::{OperandField, Style};
use amdgpu_operands::{
    Constant, Control, Holds, InlineConstant, Operand, OperandKind, OperandSlot, OperandType,
    Operation, SourceModifiers, ValueType,
};

use super::text::Text;
use crate::fields::{Fields, Value};

#[inline(always)]
pub fn write(fields: &Fields, slot: &OperandSlot, field: &OperandField, text: &mut Text) {
    let (Some(value), modifiers) = (fields.value(slot, field), fields.source_modifiers(field))
    else {
        return;
    };
    if modifiers.is_empty() {
        return bare(fields, slot, field, value, text);
    }
    let is_number = matches!(value, Value::Inline(_) | Value::Literal(_));
    modified(modifiers, is_number, text, |text| {
        bare(fields, slot, field, value, text)
    });
}

/// Puts source modifiers around what `write` spells.
#[inline(always)]
pub fn modified(
    modifiers: SourceModifiers,
    is_number: bool,
    text: &mut Text,
    write: impl FnOnce(&mut Text),
) {
    let bars = usize::from(modifiers.contains(SourceModifiers::ABS));
    let (open, len) = match () {
        () if modifiers.contains(SourceModifiers::SEXT) => (*b"sext(", 5),
        // A minus sign would be part of the number.
        () if modifiers.contains(SourceModifiers::NEG) && is_number && bars == 0 => (*b"neg( ", 4),
        () => (*b"-    ", modifiers.contains(SourceModifiers::NEG).into()),
    };
    text.first_of(open, len);
    text.first_of(*b"|", bars);
    write(text);
    text.first_of(*b"|", bars);
    text.first_of(*b")", usize::from(len > 1));
}

#[inline(always)]
fn bare(fields: &Fields, slot: &OperandSlot, field: &OperandField, value: Value, text: &mut Text) {
    match (value, slot.operand_type()) {
        (Value::Reg(reg), _) => text.register(reg),
        (Value::Inline(inline), Some(ty)) => text.inline(inline, ty.value_type()),
        (Value::Literal(width), Some(ty)) => write_literal(fields, fields.literal(width), ty, text),
        (Value::Integer(integer), _) => write_integer(fields, slot, field.style(), integer, text),
        (Value::Control(Control::WaitCounts, bits), _) => {
            write_wait_counts(WaitCounts::decode(bits, fields.target), text)
        }
        (Value::Control(control, bits), _) => text.display(Operand::with_fields(
            control,
            bits,
            fields.target.processor(),
        )),
        _ => text.push("off"),
    }
}

/// As `Display` does, which is too slow for an operand so common.
#[inline]
pub fn write_wait_counts(counts: WaitCounts, text: &mut Text) {
    let limits = [counts.vm(), counts.exports(), counts.lgkm()];
    let names = [(b"vmcnt(  ", 6), (b"expcnt( ", 7), (b"lgkmcnt(", 8)];
    let mut is_first = true;
    for (limit, (&name, len)) in limits.into_iter().zip(names) {
        if let Some(count) = limit {
            text.first_of([b' '], usize::from(!is_first));
            text.first_of(name, len);
            text.decimal(count.into());
            text.byte(b')');
            is_first = false;
        }
    }
    if is_first {
        text.display(counts);
    }
}

/// A literal that could have been inline, or shorter, is marked so that it assembles as it was.
fn write_literal(fields: &Fields, literal: Constant, ty: OperandType, text: &mut Text) {
    let (value_type, target) = (ty.value_type(), fields.target);
    let (bits, mark) = match literal {
        Constant::Literal32(bits) if ty.is_kimm() => (bits.into(), None),
        // No constant is inline there, so none needs a mark.
        Constant::Literal32(bits) if ty.kind() == OperandKind::RegOrLiteral => {
            if (-16..=64).contains(&(bits as i32)) {
                return text.decimal((bits as i32).into());
            }
            (bits.into(), None)
        }
        Constant::Literal64(bits) if ty.is_kimm() && bits as u32 == 0 => (bits >> 32, None),
        Constant::Literal32(bits) if value_type.constant_bit_width() == 16 => {
            let half = literal.bits(value_type, target);
            let is_whole = value_type == ValueType::I16;
            if is_whole && InlineConstant::exists(bits.into(), ValueType::I32, target)
                || !is_whole && InlineConstant::exists(half, value_type, target)
            {
                (bits.into(), Some("lit("))
            } else {
                (half, None)
            }
        }
        Constant::Literal32(bits) => {
            let pattern = if value_type == ValueType::F64 {
                literal.bits(value_type, target)
            } else {
                bits.into()
            };
            (
                bits.into(),
                InlineConstant::exists(pattern, value_type, target).then_some("lit("),
            )
        }
        Constant::Literal64(bits) => {
            let fits = if value_type == ValueType::F64 {
                bits as u32 == 0 || bits >> 32 == 0
            } else {
                bits >> 31 == 0
            };
            (bits, fits.then_some("lit64("))
        }
        Constant::Inline(inline) => return text.inline(inline, value_type),
    };
    text.push(mark.unwrap_or_default());
    text.hex(bits);
    text.push(if mark.is_some() { ")" } else { "" });
}

fn write_integer(fields: &Fields, slot: &OperandSlot, style: Style, integer: i64, text: &mut Text) {
    match (style, slot.holds()) {
        (_, Holds::Branch) => text.decimal((integer as u16).into()),
        _ if fields.opcode.operation() == Some(Operation::Version) => write_version(integer, text),
        (Style::Short, Holds::Field { bits: 32, .. }) => {
            match InlineConstant::encode(integer as u64, ValueType::I32, fields.target) {
                Some(inline) => text.inline(inline, ValueType::I32),
                None => text.hex(integer as u64),
            }
        }
        (Style::Short, _) if integer <= 64 => text.decimal(integer),
        (Style::Hex | Style::Short, _) => text.signed_hex(integer),
        (Style::Decimal | Style::UnlessZero | Style::Spaced, _) => text.decimal(integer),
    }
}

/// The low byte is a version, and the top three bits are flags. LLVM joins their names from the left.
fn write_version(bits: i64, text: &mut Text) {
    if bits & 0x1f00 != 0 {
        return text.hex(bits as u64);
    }
    let flags = PREDEFINED
        .iter()
        .filter(|&&(_, value)| value > 0xff && bits & value != 0);
    flags.clone().skip(1).for_each(|_| text.byte(b'('));
    match PREDEFINED.iter().find(|&&(_, value)| value == bits & 0xff) {
        Some((name, _)) => text.push(name),
        None => text.decimal(bits & 0xff),
    }
    for (place, (name, _)) in flags.enumerate() {
        text.push(if place == 0 { "|" } else { ")|" });
        text.push(name);
    }
}
