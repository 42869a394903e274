//! Tracing lanes backward through the instructions that save, combine and restore masks.

use amdgpu_operands::{InstructionEncoding, OperandValue, Operation};
use amdgpu_regs::{Reg, RegSet, Special};

use super::lanes::{ANY_MASK, Live};
use crate::program::Program;

fn is_exec(reg: Reg) -> bool {
    reg.overlaps(Special::Exec.reg())
}

/// Whether `step` writes `exec`, or a mask for whose lanes something is live.
#[inline]
pub(super) fn moves_lanes(program: &Program, step: usize, live: &Live) -> bool {
    let mut scalars = program
        .writes(step)
        .iter()
        .map(|write| write.reg)
        .filter(|reg| !reg.is_vector());
    scalars.any(|reg| is_exec(reg) || live.parked.keys().any(|&mask| reg.overlaps(mask)))
}

/// Moves what is live for the lanes of each mask that `step` writes to where those lanes were before.
pub(super) fn trace(program: &Program, step: usize, live: &mut Live) {
    let writes = program.writes(step).iter().map(|write| write.reg);
    let writes_exec = writes.clone().any(is_exec);
    let mut parked = RegSet::new();
    for mask in writes.filter(|&reg| !reg.is_vector() && !is_exec(reg)) {
        parked |= live.unpark(mask);
    }
    if writes_exec {
        let active = core::mem::take(&mut live.active);
        trace_result(program, step, &active, live);
        // Beside `exec`, a `saveexec` instruction writes the old `exec`.
        live.active |= parked;
    } else if !parked.is_empty() {
        trace_result(program, step, &parked, live);
    }
}

/// Gives `regs` to every source from which a lane of the instruction's result can come.
fn trace_result(program: &Program, step: usize, regs: &RegSet, live: &mut Live) {
    let inst = &program.steps[step].inst;
    let opcode = inst.opcode();
    let reads_exec = program.reads(step).iter().any(|read| is_exec(read.reg));
    // A comparison sets only active lanes. A mask from memory or a VGPR is taken to be of those too.
    let is_scalar = matches!(
        opcode.encoding(),
        InstructionEncoding::Sop1 | InstructionEncoding::Sop2
    );
    if !is_scalar || (opcode.operation() == Some(Operation::ScalarAnd) && reads_exec) {
        live.active |= *regs;
        return;
    }
    let is_saving = opcode.encoding() == InstructionEncoding::Sop1
        && reads_exec
        && inst
            .operands()
            .all(|it| !matches!(it.value(), OperandValue::Reg(reg) if is_exec(reg)));
    let source_count = if opcode.operation() == Some(Operation::ScalarAndNot) {
        1
    } else {
        2
    };
    if is_saving && source_count == 2 {
        live.active |= *regs;
    }
    let sets_exec = program.writes(step).iter().any(|write| is_exec(write.reg));
    for source in inst.operands().skip(1).take(source_count) {
        match source.value() {
            OperandValue::Reg(reg) if is_exec(reg) => live.active |= *regs,
            OperandValue::Reg(reg) => live.park(reg.subreg(0, 1).unwrap_or(reg), regs),
            _ if source.integer() == Some(0) => {}
            _ if sets_exec => live.park(ANY_MASK, regs),
            // A mask of all ones stands for `true` in the lanes that are active where it is set.
            _ => live.active |= *regs,
        }
    }
}
