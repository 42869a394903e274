//! One trailing modifier.

use amdgpu_operands::ModifierKind::*;
use amdgpu_operands::control::{self, BufferFormat};
use amdgpu_operands::layout::ModifierField;
use amdgpu_operands::{InstructionEncoding, Modifier};

use super::text::Text;
use crate::fields::Fields;

/// The bit of an atomic's hint that asks for a cascade, and the least scope that has one.
const CASCADE: i64 = 4;
const DEVICE_SCOPE: i64 = 2;

pub fn write(fields: &Fields, modifier: Modifier, field: &ModifierField, text: &mut Text) {
    let (kind, value) = (modifier.kind(), modifier.value());
    text.push(kind.name());
    if kind.is_flag() {
        return;
    }
    text.byte(b':');
    match kind {
        Offset if fields.opcode.encoding() == InstructionEncoding::Smem => text.signed_hex(value),
        Offset | Offset0 | Offset1 => text.decimal(value),
        RowMask | BankMask | Dmask => text.hex(value as u64),
        Bitop3 if value > 10 => text.hex(value as u64),
        OpSel | OpSelHi | NegLo | NegHi => list(value, field.len, 1, text),
        Neg => list(value, 3, 1, text),
        QuadPerm => list(value, 4, 2, text),
        Dpp8 => list(value, 8, 3, text),
        Swizzle => text.display(control::Swizzle::decode(value as u16, fields.target)),
        Format => text.display(BufferFormat::decode(value as u16, fields.target)),
        ThLoad | ThStore | ThAtomic => match hint(fields, modifier) {
            Some(name) => text.push(name),
            None => {
                text.push(if kind == ThAtomic { "TH_ATOMIC_" } else { "" });
                text.hex(value as u64);
            }
        },
        _ => match kind.value_name(value) {
            Some(name) => text.push(name),
            None => text.decimal(value),
        },
    }
}

fn hint(fields: &Fields, hint: Modifier) -> Option<&'static str> {
    if hint.kind() != ThAtomic || hint.value() & CASCADE == 0 {
        return hint.kind().value_name(hint.value());
    }
    // LLVM leaves a cascade's return bit unsaid.
    ThAtomic
        .value_name(hint.value() & !1)
        .filter(|_| fields.modifier(Scope) >= Some(DEVICE_SCOPE))
}

fn list(value: i64, len: u8, element_bits: u8, text: &mut Text) {
    for place in 0..len {
        text.byte(if place == 0 { b'[' } else { b',' });
        text.decimal(value >> (place * element_bits) & ((1 << element_bits) - 1));
    }
    text.byte(b']');
}
