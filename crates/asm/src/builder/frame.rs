//! The code that the hardware needs around a kernel's own: before a preload, and after the last kernel.

use amdgpu_abi::{EntryLayout, Input, Preload};
use amdgpu_codec::Inst;
use amdgpu_operands::{Instruction, Modifier, Operand, Statement, Verdict, instruction};
use amdgpu_targets::{Features, Generation, Target};

use super::error::BuildError;

pub(super) fn encode(
    instruction: Instruction,
    operands: &[Operand],
    modifiers: &[Modifier],
    target: Target,
) -> Result<Inst, BuildError> {
    let statement = Statement::new(instruction, operands).with_modifiers(modifiers);
    let illegal = |error| BuildError::Illegal {
        instruction: statement.to_string(),
        error: Box::new(error),
    };
    let report = statement.check(target);
    // Nobody would see a warning, such as that of a constant that loses bits.
    if report.verdict() == Verdict::Warning
        && let Some(violation) = report.violations().next()
    {
        return Err(illegal(violation.into()));
    }
    Inst::from_report(&report).map_err(illegal)
}

/// What loads the preloaded arguments under firmware that does not.
pub(super) fn prologue(entry: &EntryLayout) -> Result<Vec<u8>, BuildError> {
    let (target, mut bytes) = (entry.target(), Vec::new());
    let prologue_bytes = Preload::prologue_bytes(target);
    let Some(preload) = entry.preload().filter(|_| prologue_bytes > 0) else {
        return Ok(bytes);
    };
    let input = Input::KernargSegmentPtr;
    let kernarg = entry
        .inputs()
        .get(input)
        .and_then(|location| location.as_reg());
    let kernarg = kernarg.ok_or(BuildError::NoInput { input })?;
    let encode = |instruction, operands: &[Operand]| encode(instruction, operands, &[], target);
    for (sgpr, offset) in preload.sgprs() {
        let operands = [sgpr.into(), kernarg.into(), offset.into()];
        bytes.extend(encode(instruction!(s_load_dword), &operands)?.bytes());
    }
    bytes.extend(encode(instruction!(s_waitcnt), &[0.into()])?.bytes());
    let skipped = (prologue_bytes - bytes.len() as u32) / 4 - 1;
    bytes.extend(encode(instruction!(s_branch), &[skipped.into()])?.bytes());
    let nop = encode(instruction!(s_nop), &[0.into()])?;
    bytes.extend(nop.bytes().repeat(skipped as usize));
    Ok(bytes)
}

/// What must follow code that ends at `end_bytes`, so that instruction prefetch stays in the segment.
pub(super) fn end_padding(end_bytes: usize, target: Target) -> Result<Vec<u8>, BuildError> {
    let code_end = || encode(instruction!(s_code_end), &[], &[], target);
    let (filler, line_bytes, lines) = match target.generation() {
        Generation::Gfx10 => (code_end()?, 64, 3),
        generation if generation.is_at_least(Generation::Gfx11) => (code_end()?, 128, 3),
        _ if target.has(Features::GFX90A_INSTS) => (
            encode(instruction!(s_nop), &[0.into()], &[], target)?,
            64,
            16,
        ),
        _ => return Ok(Vec::new()),
    };
    let bytes = end_bytes.next_multiple_of(line_bytes) - end_bytes + lines * line_bytes;
    Ok(filler.bytes().repeat(bytes / filler.bytes().len()))
}
