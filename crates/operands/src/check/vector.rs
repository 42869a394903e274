//! What some vector instructions refuse although an operand's class has it.

use amdgpu_regs::{Reg, Special};
use amdgpu_targets::Features;

use super::{Findings, Flow, Placed, Problem, Reading, matrix};
use crate::InstructionEncoding::*;
use crate::table::instruction::OperandRole;
use crate::table::opcode::Quirks;
use crate::{ModifierKind, OperandValue, Operation, ValueType};

#[inline]
pub(super) fn check(reading: &Reading, findings: &mut Findings) -> Flow {
    match reading.signature.encoding() {
        Sdwa => sdwa_sources(reading, findings),
        Vop3Dpp | Vop3Dpp8 => dpp_second_source(reading, findings),
        Vop3 if reading.signature.reads_m0() => relative_source(reading, findings),
        Vop3p => {
            accumulator_source(reading, findings).and_then(|()| packed_scalar(reading, findings))
        }
        Mfma | Wmma => matrix::check(reading, findings),
        _ => Ok(()),
    }
}

/// Reports `placed` unless it is a vector register.
fn require_vgpr(placed: Placed, must_be: &'static str, findings: &mut Findings) -> Flow {
    match placed.operand.value() {
        OperandValue::Reg(reg) if reg.is_vector() => Ok(()),
        found => findings.add(placed.place(), Problem::Restricted { found, must_be }),
    }
}

/// gfx8's SDWA has no bits that select a scalar source.
fn sdwa_sources(reading: &Reading, findings: &mut Findings) -> Flow {
    if reading.target.has(Features::SDWA_SCALAR) {
        return relative_source(reading, findings);
    }
    let mut sources = reading
        .operands()
        .filter(|placed| matches!(placed.slot.role, OperandRole::Src0 | OperandRole::Src1));
    sources.try_for_each(|placed| {
        require_vgpr(placed, "a VGPR, as SDWA reads no scalars here", findings)
    })
}

/// M0 is added to the number of the source, so the source needs one.
fn relative_source(reading: &Reading, findings: &mut Findings) -> Flow {
    match reading.operand(OperandRole::Src0) {
        Some(placed) if reading.opcode.has(Quirks::RELATIVE_SOURCE) => {
            require_vgpr(placed, "a VGPR, whose number m0 is added to", findings)
        }
        _ => Ok(()),
    }
}

fn dpp_second_source(reading: &Reading, findings: &mut Findings) -> Flow {
    match reading.operand(OperandRole::Src1) {
        Some(placed) if !reading.target.has(Features::DPP_SRC1_SGPR) => require_vgpr(
            placed,
            "a VGPR, as DPP reads no scalar second source here",
            findings,
        ),
        _ => Ok(()),
    }
}

/// gfx908 cannot copy an SGPR to an AGPR.
fn accumulator_source(reading: &Reading, findings: &mut Findings) -> Flow {
    if reading.target.has(Features::GFX90A_INSTS) || !reading.is(Operation::AccWrite) {
        return Ok(());
    }
    match reading.operand(OperandRole::Src0) {
        Some(placed) if placed.reg().is_some() => {
            require_vgpr(placed, "a VGPR or an inline constant", findings)
        }
        _ => Ok(()),
    }
}

/// gfx1250 reads only the low dword of a scalar source of packed `f32`s, so both lanes must select it.
fn packed_scalar(reading: &Reading, findings: &mut Findings) -> Flow {
    if !reading.target.has(Features::GFX1250_INSTS) {
        return Ok(());
    }
    let bits = |kind, default| reading.modifier(kind).map_or(default, |(_, bits)| bits);
    let is_null = |reg: Reg| matches!(reg.special(), Some(Special::Null | Special::Null64));
    let high = bits(ModifierKind::OpSel, 0) | bits(ModifierKind::OpSelHi, !0);
    for (source, placed) in reading.operands().skip(1).enumerate() {
        let is_packed = placed
            .slot
            .operand_type()
            .is_some_and(|ty| ty.value_type() == ValueType::V2F32);
        if let Some(reg) = placed.reg().filter(|reg| {
            is_packed && !reg.is_vector() && !is_null(*reg) && high >> source & 1 == 1
        }) {
            findings.add(placed.place(), Problem::HighLaneOfScalar { reg, source })?;
        }
    }
    Ok(())
}
