//! A memory instruction has one field for its offset, and one bit that makes all of its data AGPRs.

use amdgpu_regs::Bank;
use amdgpu_targets::Features;

use super::{Findings, Flow, Place, Placed, Problem, Reading, operands, registers};
use crate::InstructionEncoding::*;
use crate::instruction::{Holds, Role};
use crate::{Immediate, ModifierKind, Number, OffsetKind};

#[inline]
pub(super) fn check(reading: &Reading, findings: &mut Findings) -> Flow {
    if !reading.target.has(Features::GFX90A_INSTS) {
        return Ok(());
    }
    match reading.signature.encoding() {
        Ds => one_data_bank(reading, findings).and_then(|()| gws_data(reading, findings)),
        Flat | Global => one_data_bank(reading, findings),
        _ => Ok(()),
    }
}

fn one_data_bank(reading: &Reading, findings: &mut Findings) -> Flow {
    let takes_either = |placed: &Placed| matches!(placed.slot.holds, Holds::Class(class) if class.has_bank(Bank::Agpr) && class.has_bank(Bank::Vgpr));
    let data = reading
        .operands()
        .filter(takes_either)
        .filter_map(|placed| Some((placed, placed.reg()?)));
    let mut data = data.filter(|(_, reg)| reg.is_vector());
    let Some((_, first)) = data.next() else {
        return Ok(());
    };
    data.filter(|(_, second)| second.bank() != first.bank())
        .try_for_each(|(placed, second)| {
            let neighbour = registers::in_other_vector_bank(second);
            findings.add(
                placed.place(),
                Problem::MixedBanks {
                    first,
                    second,
                    neighbour,
                },
            )
        })
}

/// Where tuples are even, so is the one register of a global wave sync.
fn gws_data(reading: &Reading, findings: &mut Findings) -> Flow {
    let Some((placed, reg)) = reading
        .operands()
        .next()
        .and_then(|placed| Some((placed, placed.reg()?)))
    else {
        return Ok(());
    };
    match reg.index() {
        Some(index)
            if index % 2 == 1 && reg.is_vector() && reading.mnemonic().starts_with("ds_gws_") =>
        {
            findings.add(
                placed.place(),
                Problem::OddGwsData {
                    reg,
                    neighbour: registers::moved(reg, index - 1),
                },
            )
        }
        _ => Ok(()),
    }
}

#[inline]
pub(super) fn offset_operand(
    reading: &Reading,
    placed: Placed,
    immediate: Immediate,
    findings: &mut Findings,
) -> Flow {
    match immediate.number() {
        Number::Int(value) => offset(
            reading,
            placed.place(),
            ModifierKind::Offset,
            value,
            findings,
        ),
        _ => operands::wrong_kind(placed, findings),
    }
}

#[inline]
pub(super) fn offset(
    reading: &Reading,
    place: Place,
    field: ModifierKind,
    value: i64,
    findings: &mut Findings,
) -> Flow {
    let has_resource = || {
        let base = reading
            .signature
            .operands()
            .find(|slot| slot.role == Role::Sbase);
        base.is_some_and(
            |slot| matches!(slot.holds, Holds::Class(class) if class.bit_width() == 128),
        )
    };
    let kind = match reading.signature.encoding() {
        Smem if has_resource() => OffsetKind::SmemBuffer,
        Smem => OffsetKind::Smem,
        Ds if field == ModifierKind::Offset => OffsetKind::Ds,
        Ds => OffsetKind::DsPair,
        Flat => OffsetKind::Flat,
        Global => OffsetKind::Global,
        Scratch => OffsetKind::Scratch,
        _ => OffsetKind::Buffer,
    };
    kind.encode(value, reading.target).map_or_else(
        |error| findings.add(place, Problem::Offset(error)),
        |_| Ok(()),
    )
}
