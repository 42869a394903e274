//! Making an opcode's shape, by asking the whole rule.

use amdgpu_operands::layout::{Flag, OperandField, Style};
use amdgpu_operands::{
    Control, Effects, Holds, InstructionEncoding, LiteralWidth, ModifierKind, Opcode, OperandSlot,
    Reg, ValueType,
};
use amdgpu_targets::Target;

use super::codes::{
    ABSENT, CODES, GROUPS, INTEGER, IS_LITERAL, LITERAL, OFF, Table, UPPER, VECTOR_GROUPS, Width,
};
use super::runs::{Near, Pattern, Run};
use super::shape::{CHECKED, Number, OPERANDS, Operand, Steps};
use super::{bits, coded, footprint};
use crate::fields::{Fields, VECTOR, Value};
use crate::print::Spelling;

/// `None` if the opcode needs the whole rule.
pub fn steps(opcode: Opcode, target: Target) -> Option<Steps> {
    use InstructionEncoding::*;

    let (signature, template) = (opcode.signature(), opcode.template());
    let fields = Fields::new(opcode, &template, target);
    if matches!(opcode.encoding(), Image | Export) || fields.slots().len() > OPERANDS {
        return None;
    }
    let mut operands = [fixed(ABSENT, Table::new(Width::Dwords(1), target)); OPERANDS];
    let mut samples = [None; OPERANDS];
    for (place, (slot, field)) in fields.slots().enumerate() {
        (operands[place], samples[place]) = operand(&fields, slot, field)?;
        operands[place].number = number(slot, field);
    }
    let mut effects = Effects::none(target);
    effects.add(
        opcode,
        samples.into_iter(),
        |kind| fields.modifier(kind),
        target,
    );

    let depends_on_modifiers = matches!(opcode.encoding(), Sdwa | Dpp | Dpp8 | Vop3Dpp | Vop3Dpp8)
        || signature.takes(ModifierKind::Tfe);
    let is_one_run = |operand: &Operand| u32::from(operand.runs[1].mask) & !UPPER == 0;
    let later = !u128::from(u32::MAX);
    let source_modifiers = footprint(|bytes| {
        for field in opcode.operand_fields() {
            for flag in [Flag::Neg, Flag::Abs, Flag::Sext] {
                field.put(flag, true, bytes);
            }
        }
    });
    let is_whole = !depends_on_modifiers && operands.iter().all(is_one_run) && !signature.is_vopd();
    let unusual = unusual(&fields) | unchecked_mark(opcode);
    let fixed = match opcode.exists_on(target) {
        true => Pattern {
            mask: opcode.fixed_mask() & later,
            bits: opcode.fixed_bits() & later,
        },
        false => Pattern::NEVER,
    };
    let usual = match is_whole && opcode.size_bytes() <= 8 {
        true => fixed.and(Pattern::clear(unusual)),
        false => Pattern::NEVER,
    };
    let (checks, unmodified) = (checks(&operands), unmodified(&fields));
    let runs = operands.iter().map(|it| it.runs[1]);
    let not_plain = runs.fold(source_modifiers, |all, run| all | run.footprint());
    Some(Steps {
        operand_count: fields.slots().len() as u8,
        plain: match Spelling::has_room_for(opcode) {
            true => usual.and(Pattern::clear(not_plain)),
            false => Pattern::NEVER,
        },
        common: checks.map_or(Pattern::NEVER, |_| usual).near(),
        checks: checks.unwrap_or_default(),
        operands,
        size_bytes: opcode.size_bytes() as u8,
        has_second_runs: operands.iter().any(|it| it.runs[1].mask != 0),
        is_whole,
        fixed,
        unusual,
        uses: effects.uses(),
        source_modifiers,
        unmodified,
    })
}

/// The operands whose first run can give a code that is watched, unless they are too many.
fn checks(operands: &[Operand; OPERANDS]) -> Option<[(Near, u32); CHECKED]> {
    let (mut checks, mut len) = ([Default::default(); CHECKED], 0);
    for operand in operands {
        let (flipped, watched) = (operand.flipped, operand.watched);
        let possible = match u32::from(operand.runs[0].mask) {
            0 => GROUPS[usize::from(flipped) % CODES],
            mask if u32::from(flipped) & !mask & VECTOR != 0 => VECTOR_GROUPS,
            _ => u32::MAX,
        };
        if possible & watched != 0 {
            *checks.get_mut(len)? = (operand.near()?, watched);
            len += 1;
        }
    }
    Some(checks)
}

fn number(slot: &OperandSlot, field: &OperandField) -> Option<Number> {
    let value_type = slot.operand_type().map(|it| it.value_type());
    let is_dword = matches!(value_type, Some(ValueType::I32 | ValueType::F32));
    Some(match slot.holds() {
        Holds::Branch => Number::Distance,
        Holds::Field { control, .. } if control == Some(Control::WaitCounts) && is_first(field) => {
            Number::WaitCounts
        }
        Holds::Field { .. } | Holds::Offset => Number::Field,
        Holds::Class(_) | Holds::Constant if is_dword => Number::Dword,
        _ => return None,
    })
}

/// Whether it is the first 16 bits, and is printed as most are.
fn is_first(field: &OperandField) -> bool {
    field.runs().eq([(0, 0xffff)]) && field.style() != Style::Spaced
}

/// `gds` adds a read of `m0`, and the sign of some offsets is reserved.
fn unusual(fields: &Fields) -> u128 {
    let reserved_sign = |mask: u32| {
        let sign = mask & !(mask >> 1);
        if fields.offset(sign).is_none() {
            sign
        } else {
            0
        }
    };
    footprint(|bytes| {
        for field in fields.opcode.modifier_fields() {
            match field.kind {
                ModifierKind::Gds => field.write(bytes, 1),
                ModifierKind::Offset => field.write(bytes, reserved_sign(field.mask())),
                _ => {}
            }
        }
        for (_, field) in fields.slots().filter(|it| it.0.holds() == Holds::Offset) {
            field.write(bytes, reserved_sign(field.mask()));
        }
    })
}

/// A first source's code may mark DPP or SDWA, even in an opcode that has no source, such as
/// `v_nop`. Each of those codes has bit 7.
fn unchecked_mark(opcode: Opcode) -> u128 {
    let mark = match opcode.encoding() {
        InstructionEncoding::Vop1 => 1 << 7,
        InstructionEncoding::Vop3 => 1 << 39,
        _ => 0,
    };
    let fields = opcode.operand_fields().iter();
    fields.fold(mark, |mark, it| {
        mark & !footprint(|bytes| it.write(bytes, 1 << 7))
    })
}

fn unmodified(template: &Fields) -> Pattern {
    let all = template.opcode.modifier_fields();
    if all.iter().any(|it| template.written_modifier(it).is_some()) {
        return Pattern::NEVER;
    }
    let mask = footprint(|bytes| all.iter().for_each(|field| field.write(bytes, u32::MAX)));
    Pattern {
        mask,
        bits: bits(template.bytes) & mask,
    }
}

fn fixed(code: u32, table: Table) -> Operand {
    Operand {
        runs: [Run::default(); 2],
        flipped: code as u16,
        watched: IS_LITERAL,
        table,
        number: None,
    }
}

/// The operand, and one of the registers that it takes.
fn operand(
    fields: &Fields,
    slot: &OperandSlot,
    field: &OperandField,
) -> Option<(Operand, Option<Reg>)> {
    let (target, wave_size) = (fields.target, fields.target.wave_size());
    let (class, only) = (slot.class(wave_size), slot.fixed_register(wave_size));
    let width = match class.map(|it| it.bit_width()).or(only.map(Reg::bit_width)) {
        Some(16) if field.has_half_in_number() => Width::HalfInNumber,
        Some(16) => Width::Half,
        bits => Width::Dwords(bits.map_or(1, |bits| bits.div_ceil(32) as u8)),
    };
    let table = Table::new(width, target);
    let code = match (slot.holds(), fields.value(slot, field)) {
        (
            Holds::Field {
                control: Some(Control::Parameter),
                ..
            },
            _,
        ) => return None,
        (Holds::Branch, _) if !is_first(field) => return None,
        (Holds::Field { .. } | Holds::Branch | Holds::Offset, _) => INTEGER,
        _ if field.has(Flag::Given) || field.style() != Style::Decimal => return None,
        _ if field.mask() != 0 && !slot.operand_type().is_some_and(|it| it.is_kimm()) => {
            return coded::operand(fields, slot, field, table, width);
        }
        (_, Some(Value::Off)) => OFF,
        (_, Some(Value::Literal(LiteralWidth::Bits32))) => LITERAL,
        (_, Some(Value::Reg(reg))) => {
            let code = reg.encoding(target)?.source_code().into();
            return (table.register(code) == Some(reg)).then_some((fixed(code, table), Some(reg)));
        }
        _ => return None,
    };
    Some((fixed(code, table), None))
}
