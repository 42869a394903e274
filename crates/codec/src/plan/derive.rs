//! Making an opcode's plan, by asking the whole rule about one code of each group.

use amdgpu_operands::layout::{Bytes, Flag, OperandField, Style};
use amdgpu_operands::{
    Control, Effects, Holds, InstructionEncoding, LiteralWidth, ModifierKind, Opcode, OperandSlot,
    Reg,
};
use amdgpu_regs::Bank;
use amdgpu_targets::Target;

use super::codes::{ABSENT, HIGHEST, INTEGER, IS_LITERAL, LITERAL, OFF, Table, UPPER, Width};
use super::{OPERANDS, Operand, Pattern, Run, Steps, bits};
use crate::fields::{Fields, Value};

/// In VOPD, the lowest bit of the first half's result.
const FIRST_RESULT_BIT: u32 = 56;

/// The bits that `write` sets.
fn footprint(write: impl FnOnce(&mut Bytes)) -> u128 {
    let mut bytes = Bytes::default();
    write(&mut bytes);
    bits(&bytes)
}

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
    Some(Steps {
        operands,
        size_bytes: opcode.size_bytes() as u8,
        has_second_runs: operands.iter().any(|it| it.runs[1].mask != 0),
        has_distance: fields.slots().any(|it| it.0.holds() == Holds::Branch),
        is_whole: !depends_on_modifiers && operands.iter().all(is_one_run) && !signature.is_vopd(),
        fixed: match opcode.exists_on(target) {
            true => Pattern {
                mask: opcode.fixed_mask() & later,
                bits: opcode.fixed_bits() & later,
            },
            false => Pattern::NEVER,
        },
        unusual: unusual(&fields) | unchecked_mark(opcode),
        uses: effects.uses(),
        source_modifiers,
        unmodified: unmodified(&fields),
    })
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
        (Holds::Field { .. } | Holds::Branch | Holds::Offset, _) => INTEGER,
        _ if field.has(Flag::Given) || field.style() != Style::Decimal => return None,
        _ if field.mask() != 0 && !slot.operand_type().is_some_and(|it| it.is_kimm()) => {
            return coded(fields, slot, field, table, width);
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

/// An operand whose field holds a source code.
fn coded(
    fields: &Fields,
    slot: &OperandSlot,
    field: &OperandField,
    table: Table,
    width: Width,
) -> Option<(Operand, Option<Reg>)> {
    let upper = match width {
        Width::Dwords(_) => Some(Flag::Agpr),
        Width::Half => Some(Flag::High),
        Width::HalfInNumber => None,
    };
    let upper = upper.filter(|&flag| field.has(flag));
    let class = slot.class(fields.target.wave_size());
    let is_agpr = class.is_some_and(|it| it.has_bank(Bank::Agpr) && !it.has_bank(Bank::Vgpr));
    let lacks_low_bit = fields.opcode.encoding() == InstructionEncoding::Vopd
        && fields.opcode.signature().is_vopd_y()
        && slot.is_output();

    let position = |flag| footprint(|bytes| field.put(flag, true, bytes)).trailing_zeros();
    let mut runs = field
        .runs()
        .chain(upper.map(|flag| (position(flag), UPPER)))
        .chain(lacks_low_bit.then_some((FIRST_RESULT_BIT, 1)))
        .map(|(position, mask)| Run::new(position, mask));
    let flipped = field.read(&Bytes::default())
        | u32::from(lacks_low_bit)
        | if is_agpr && upper.is_none() { UPPER } else { 0 };
    let mut operand = Operand {
        runs: [runs.next()?, runs.next().unwrap_or_default()],
        flipped: flipped as u16,
        watched: u32::MAX,
        table,
    };
    if runs.next().is_some() {
        return None;
    }

    let mut sample = None;
    for (group, code) in HIGHEST.into_iter().map(u32::from).enumerate() {
        let agrees = |is_upper: bool| {
            let (mut bytes, low_bit) = (*fields.bytes, code & u32::from(lacks_low_bit));
            field.write(&mut bytes, code);
            upper.inspect(|&flag| field.put(flag, is_upper, &mut bytes));
            let fields = Fields {
                bytes: &bytes,
                low_bit,
                ..*fields
            };
            if fields.code(slot, field) != code {
                return false;
            }
            let listed = table.register(code | flipped & UPPER | if is_upper { UPPER } else { 0 });
            match fields.value(slot, field) {
                Some(Value::Reg(reg)) if listed == Some(reg) && fields.is_aligned(slot, reg) => {
                    sample = sample.or(Effects::register_behind(reg, fields.target));
                    true
                }
                Some(Value::Inline(_) | Value::Literal(LiteralWidth::Bits32)) => true,
                _ => false,
            }
        };
        if [false, true][..=usize::from(upper.is_some())]
            .iter()
            .copied()
            .all(agrees)
        {
            operand.watched &= !(1 << group);
        }
    }
    Some((operand, sample))
}
