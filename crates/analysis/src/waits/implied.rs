//! What an instruction that is no wait does to the outstanding operations before it is issued.

use amdgpu_operands::{
    Flow, Instruction, InstructionEncoding, ModifierKind, Operation, instruction,
};
use amdgpu_regs::{Reg, Special};
use amdgpu_targets::Generation;

use super::counter::{Counter, Wait};
use super::event::{Events, Holds, Machine, Queue};
use super::outstanding::{Lanes, Outstanding};
use crate::operands::{is_any_of, sets_all_lanes};
use crate::program::Program;

#[rustfmt::skip]
const SAVES: &[Instruction] = &[
    instruction!(s_mov_b32), instruction!(s_mov_b64), instruction!(s_and_saveexec_b32), instruction!(s_and_saveexec_b64),
];
const UNIONS: &[Instruction] = &[instruction!(s_or_b32), instruction!(s_or_b64)];

#[inline]
pub(super) fn apply(
    program: &Program,
    machine: &Machine,
    step: usize,
    events: Option<&Events>,
    outstanding: &mut Outstanding,
) {
    let inst = &program.steps[step].inst;
    let opcode = inst.opcode();
    if program.steps[step].encoding == InstructionEncoding::Interpolation
        && let Some(count) = inst.modifier(ModifierKind::WaitExp)
    {
        outstanding.wait(&Wait::NONE.and(Counter::Export, count as u8));
    }
    if machine.generation < Generation::Gfx12 {
        return;
    }
    if opcode.operation() == Some(Operation::BarrierWait) {
        outstanding
            .held
            .retain(|held| held.reg != Special::Scc.reg());
    }
    if program
        .writes(step)
        .iter()
        .any(|write| write.reg.overlaps(Special::Exec.reg()))
    {
        let change = lanes_after(program, step);
        for held in &mut outstanding.held {
            held.lanes = match (held.lanes, change) {
                (Lanes::Around, Lanes::Within) => Lanes::Apart,
                (Lanes::Apart, _) if sets_all_lanes(inst) => Lanes::Around,
                (lanes, change) => lanes.max(change),
            };
        }
    }
    if machine.replays {
        finish_translations(program, step, events, outstanding);
    }
}

/// How the lanes that are active after `step`, which writes `exec`, stand to those before it.
fn lanes_after(program: &Program, step: usize) -> Lanes {
    /// It bounds the time for code that restores `exec` everywhere.
    const MOST_STEPS: usize = 200;
    let inst = &program.steps[step].inst;
    let reads_exec = |step| {
        program
            .reads(step)
            .iter()
            .any(|it| it.reg.overlaps(Special::Exec.reg()))
    };
    // The mask is a copy of `exec` from before it was narrowed.
    let is_saved = |mask: Reg| {
        let earlier = (0..step).rev().take(MOST_STEPS);
        let mut setters = earlier.filter(|&it| {
            program
                .writes(it)
                .iter()
                .any(|write| write.reg.overlaps(mask))
        });
        setters
            .next()
            .is_some_and(|it| reads_exec(it) && is_any_of(&program.steps[it].inst, SAVES))
    };
    match inst.opcode().operation() {
        _ if inst.opcode().encoding().is_vector_alu() => Lanes::Within,
        Some(Operation::ScalarAnd) if reads_exec(step) => Lanes::Within,
        _ if sets_all_lanes(inst) || reads_exec(step) && is_any_of(inst, UNIONS) => Lanes::Around,
        Some(Operation::ScalarMove) if program.reads(step).iter().any(|it| is_saved(it.reg)) => {
            Lanes::Around
        }
        _ => Lanes::Apart,
    }
}

/// gfx1250 waits for some of its address translations by itself.
fn finish_translations(
    program: &Program,
    step: usize,
    events: Option<&Events>,
    outstanding: &mut Outstanding,
) {
    let opcode = program.steps[step].inst.opcode();
    if opcode.flow() != Flow::Next || opcode.operation().is_some_and(waits_for_translations) {
        outstanding.wait(&Wait::NONE.and(Counter::Translation, 0));
    }
    let Some(new) = events
        .into_iter()
        .flatten()
        .flatten()
        .find(|it| it.holds == Holds::Sources)
    else {
        return;
    };
    // Scalar and vector addresses are never translated at the same time.
    outstanding
        .held
        .retain(|held| held.holds != Holds::Sources || held.place.queue == new.queue);
    // A vector load into the source of an earlier access is translated after that access.
    let replaced = outstanding.held.iter().filter(|held| {
        (held.holds, held.place.queue) == (Holds::Sources, Queue::Vector)
            && program
                .writes(step)
                .iter()
                .any(|write| write.reg.overlaps(held.reg))
    });
    if let Some(count) = replaced.map(|held| held.place.later).min() {
        outstanding.wait(&Wait::NONE.and(Counter::Translation, count));
    }
}

fn waits_for_translations(operation: Operation) -> bool {
    use Operation::*;
    matches!(
        operation,
        GetReg
            | SetReg
            | SendMessage
            | SendMessageWithReply
            | Trap
            | SetVgprMsb
            | BarrierSignal
            | BarrierWait
            | AskBarrier
    )
}
