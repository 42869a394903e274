//! A memory instruction has one field for its offset, and one bit that makes all of its data AGPRs.

use amdgpu_regs::Bank;
use amdgpu_targets::Features;

use super::{Findings, Flow, Place, Placed, Problem, Reading, image, registers};
use crate::InstructionEncoding::*;
use crate::table::instruction::Holds;
use crate::{EncodedOffset, Immediate, ModifierKind, Number, Properties};

#[inline]
pub(super) fn check(reading: &Reading, findings: &mut Findings) -> Flow {
    match reading.signature.encoding() {
        Image => image::check(reading, findings),
        Export => image::export(reading, findings),
        _ if !reading.target.has(Features::GFX90A_INSTS) => Ok(()),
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
            if index % 2 == 1
                && reg.is_vector()
                && reading.opcode.properties().contains(Properties::GWS) =>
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
        _ => findings.add(placed.place(), placed.wrong_kind()),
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
    let kind = reading.opcode.offset_kind(field);
    match kind.encode(value, reading.target) {
        Err(error) => findings.add(place, Problem::Offset(error)),
        // gfx7 has a second opcode for an offset that needs a literal.
        Ok(EncodedOffset::Literal(_)) if reading.opcode.size_bytes() == 4 => findings.add(
            place,
            Problem::FieldRange {
                found: value.into(),
                least: 0,
                greatest: u8::MAX.into(),
            },
        ),
        Ok(_) => Ok(()),
    }
}
