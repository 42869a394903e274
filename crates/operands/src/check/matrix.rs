//! A matrix instruction runs in several passes, and some have operands whose size a modifier sets.

use amdgpu_targets::Features;

use super::{Findings, Flow, Problem, Reading, registers};
use crate::table::instruction::OperandRole;
use crate::{InstructionEncoding, Modifier, ModifierKind, OperandValue, Operation};

/// A result this wide or narrower is written after all of its addend is read.
const ONE_PASS_DWORDS: u32 = 4;

pub(super) fn check(reading: &Reading, findings: &mut Findings) -> Flow {
    let is_mfma = reading.signature.encoding() == InstructionEncoding::Mfma;
    if is_mfma {
        inline_addend(reading, findings)?;
        overlap(reading, findings)?;
    }
    if reading.is(Operation::MixedFormatProduct) {
        let (kinds, dwords_of_bytes) = match is_mfma {
            true => ([ModifierKind::Cbsz, ModifierKind::Blgp], 8),
            false => ([ModifierKind::MatrixAFmt, ModifierKind::MatrixBFmt], 16),
        };
        format(
            reading,
            OperandRole::Src0,
            kinds[0],
            dwords_of_bytes,
            findings,
        )?;
        format(
            reading,
            OperandRole::Src1,
            kinds[1],
            dwords_of_bytes,
            findings,
        )?;
    }
    Ok(())
}

/// gfx908 misreads an inline constant as the addend.
fn inline_addend(reading: &Reading, findings: &mut Findings) -> Flow {
    let addend = reading
        .operand(OperandRole::Src2)
        .filter(|_| reading.target.has(Features::MFMA_INLINE_LITERAL_BUG));
    match addend.map(|placed| (placed.place(), placed.operand.value())) {
        Some((place, found @ OperandValue::Imm(_))) => findings.add(
            place,
            Problem::Restricted {
                found,
                must_be: "AGPRs, as a constant addend is misread here",
            },
        ),
        _ => Ok(()),
    }
}

/// An early pass would overwrite what a later one adds.
fn overlap(reading: &Reading, findings: &mut Findings) -> Flow {
    let (Some(result), Some(placed)) = (
        reading.operand(OperandRole::Vdst),
        reading.operand(OperandRole::Src2),
    ) else {
        return Ok(());
    };
    match (result.reg(), placed.reg()) {
        (Some(result), Some(addend))
            if result.dwords() > ONE_PASS_DWORDS && result != addend && result.overlaps(addend) =>
        {
            findings.add(placed.place(), Problem::MatrixOverlap { addend, result })
        }
        _ => Ok(()),
    }
}

/// The formats are FP8, BF8, FP6, BF6 and FP4, in that order; the first is the default.
fn format(
    reading: &Reading,
    role: OperandRole,
    kind: ModifierKind,
    dwords_of_bytes: u32,
    findings: &mut Findings,
) -> Flow {
    let (modifier_place, value) = reading
        .modifier(kind)
        .unwrap_or((super::Place::Mnemonic, 0));
    let format = Modifier::new(kind, value);
    let element_bits = match value {
        0 | 1 => 8,
        2 | 3 => 6,
        4 => 4,
        _ if format.validate(reading.target).is_err() => return Ok(()),
        _ => {
            return findings.add(
                modifier_place,
                Problem::ModifierValue(format, "names no format; they are 0 to 4"),
            );
        }
    };
    let dwords = dwords_of_bytes * element_bits / 8;
    let Some((placed, found)) = reading
        .operand(role)
        .and_then(|placed| Some((placed, placed.reg()?)))
    else {
        return Ok(());
    };
    if found.dwords() == dwords || !registers::admits(placed.slot, found, reading.target) {
        return Ok(());
    }
    let neighbour = registers::resized(found, dwords, reading.target);
    findings.add(
        placed.place(),
        Problem::MatrixFormat {
            found,
            format,
            dwords,
            neighbour,
        },
    )
}
