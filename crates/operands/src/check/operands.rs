//! Each operand must be of a kind that its slot takes, with only the source modifiers that the
//! encoding has bits for.

use super::bus::Bus;
use super::{Findings, Flow, Place, Placed, Problem, Reading, constants, memory, registers};
use crate::table::instruction::Holds;
use crate::{Control, OperandValue};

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
        // Most operands are plain VGPRs, and this loop is fast while it is small.
        let is_plain = placed.operand.modifiers().is_empty()
            && placed
                .reg()
                .is_some_and(|reg| registers::is_plain_vgpr(placed.slot, reg));
        if !is_plain {
            check_one(reading, placed, bus, findings)?;
        }
    }
    Ok(())
}

#[inline(never)]
fn check_one(reading: &Reading, placed: Placed, bus: &mut Bus, findings: &mut Findings) -> Flow {
    match (placed.operand.value(), placed.slot.holds) {
        (OperandValue::Reg(reg), _) => registers::check(reading, placed, reg, bus, findings)?,
        (OperandValue::Imm(immediate), _) if placed.slot.operand_type().is_some() => {
            constants::check(reading, placed, immediate, bus, findings)?;
        }
        (
            OperandValue::Imm(_),
            Holds::Field {
                control: Some(Control::ExportTarget | Control::Attribute | Control::Parameter),
                ..
            },
        ) => findings.add(placed.place(), placed.wrong_kind())?,
        (OperandValue::Imm(immediate), _)
            if immediate.forced_literal().is_some() && has_own_syntax(reading, placed) =>
        {
            findings.add(placed.place(), placed.wrong_kind())?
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
        (OperandValue::Control(found), Holds::Field { control, .. }) if control == Some(found) => {
            own_control(reading, placed, findings)?
        }
        (OperandValue::Off, Holds::Off | Holds::ClassOrOff(_)) => {}
        _ => findings.add(placed.place(), placed.wrong_kind())?,
    }
    if !placed.operand.modifiers().is_empty() {
        source_modifiers(reading, placed, findings)?;
    }
    Ok(())
}

/// The same fields lie in other bits in another generation.
fn own_control(reading: &Reading, placed: Placed, findings: &mut Findings) -> Flow {
    match placed.operand.control_processor() {
        Some(other) if other.generation() != reading.target.generation() => {
            findings.add(placed.place(), Problem::ForeignControl(other))
        }
        _ => Ok(()),
    }
}

/// Assemblers pass over a `lit()` around a plain field, but not around these.
fn has_own_syntax(reading: &Reading, placed: Placed) -> bool {
    matches!(
        placed.slot.holds,
        Holds::Branch
            | Holds::Field {
                control: Some(_),
                ..
            }
    ) || reading.opcode.flow() == crate::Flow::End
}

fn source_modifiers(reading: &Reading, placed: Placed, findings: &mut Findings) -> Flow {
    let modifiers = placed.operand.modifiers()
        - placed.slot.source_modifiers()
        - constants::folded(reading, placed);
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
