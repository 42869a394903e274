//! Each operand must be of a kind that its slot takes, with only the source modifiers that the
//! encoding has bits for.

use super::bus::Bus;
use super::problem::Misfit;
use super::{Findings, Flow, Place, Placed, Problem, Reading, constants, memory, registers};
use crate::instruction::Holds;
use crate::{OperandValue, SourceModifiers};

#[cold]
pub(super) fn count(reading: &Reading, findings: &mut Findings) -> Flow {
    let (found, wanted) = (
        reading.statement.operands.len(),
        reading.signature.operands().len(),
    );
    let place = if found > wanted {
        Place::Operand(wanted)
    } else {
        Place::Mnemonic
    };
    findings.add(place, Problem::OperandCount { found, wanted })
}

#[inline]
pub(super) fn check(reading: &Reading, bus: &mut Bus, findings: &mut Findings) -> Flow {
    bus.start(reading, findings)?;
    for placed in reading.operands() {
        match (placed.operand.value(), placed.slot.holds) {
            (OperandValue::Reg(reg), _) => registers::check(reading, placed, reg, bus, findings)?,
            (OperandValue::Imm(immediate), _) if placed.slot.operand_type().is_some() => {
                constants::check(reading, placed, immediate, bus, findings)?;
            }
            (
                OperandValue::Imm(immediate),
                Holds::Field {
                    bits,
                    may_be_negative,
                    ..
                },
            ) => {
                constants::field(placed, immediate, bits, may_be_negative, findings)?;
            }
            (OperandValue::Imm(immediate), Holds::Branch) => {
                constants::field(placed, immediate, 16, true, findings)?
            }
            (OperandValue::Imm(immediate), Holds::Offset) => {
                memory::offset_operand(reading, placed, immediate, findings)?
            }
            (OperandValue::Control(found), Holds::Field { control, .. })
                if control == Some(found) => {}
            (OperandValue::Off, Holds::Off) => {}
            _ => wrong_kind(placed, findings)?,
        }
        if !placed.operand.modifiers().is_empty() {
            source_modifiers(placed, findings)?;
        }
    }
    Ok(())
}

#[cold]
pub(super) fn wrong_kind(placed: Placed, findings: &mut Findings) -> Flow {
    let misfit = Misfit {
        slot: placed.slot,
        found: placed.operand.value(),
        neighbour: None,
    };
    findings.add(placed.place(), Problem::Class(misfit))
}

fn source_modifiers(placed: Placed, findings: &mut Findings) -> Flow {
    let modifiers = placed.operand.modifiers() - placed.slot.source_modifiers() - folded(placed);
    if modifiers.is_empty() {
        return Ok(());
    }
    findings.add(
        placed.place(),
        Problem::SourceModifier {
            slot: placed.slot,
            modifiers,
        },
    )
}

/// Where the encoding has no bits for them, `neg` and `abs` become part of a float constant.
#[inline]
pub(super) fn folded(placed: Placed) -> SourceModifiers {
    let folds = matches!(placed.operand.value(), OperandValue::Imm(_))
        && placed.slot.source_modifiers().is_empty()
        && placed
            .slot
            .operand_type()
            .is_some_and(|ty| ty.is_floating() && !ty.is_kimm());
    if folds {
        placed.operand.modifiers() - SourceModifiers::SEXT
    } else {
        SourceModifiers::empty()
    }
}
