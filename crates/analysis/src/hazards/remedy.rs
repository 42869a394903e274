//! The instructions that mend hazards. Each function gives none where the processor lacks its own.

use alloc::vec::Vec;

use amdgpu_codec::Inst;
use amdgpu_operands::control::{DependencyCounts, WaitCounts};
use amdgpu_operands::{Instruction, Operand, Operation, Statement, instruction};
use amdgpu_regs::Special;
use amdgpu_targets::{Generation, Target};

use super::controls::{AluCounter, longest_nop, simm16};
use super::kinds::Kinds;

pub(super) fn inst(instruction: Instruction, operands: &[Operand], target: Target) -> Option<Inst> {
    Inst::new(Statement::new(instruction, operands), target).ok()
}

/// An instruction whose only operand is a constant.
pub(super) fn control(instruction: Instruction, bits: u16, target: Target) -> Option<Inst> {
    inst(instruction, &[u32::from(bits).into()], target)
}

/// `control` with another constant.
pub(super) fn with_constant(original: &Inst, bits: u16) -> Option<Inst> {
    control(original.opcode().instruction(), bits, original.target())
}

/// The fewest `s_nop`s that give `states`.
pub(super) fn nops(states: u32, target: Target) -> impl Iterator<Item = Inst> {
    let longest = longest_nop(target);
    (0..states)
        .step_by(longest as usize)
        .filter_map(move |given| {
            control(
                instruction!(s_nop),
                (states - given).min(longest) as u16 - 1,
                target,
            )
        })
}

pub(super) fn vector_nops(count: u32, target: Target) -> impl Iterator<Item = Inst> {
    core::iter::repeat_n(inst(instruction!(v_nop), &[], target), count as usize).flatten()
}

/// One `s_wait_alu` for all these counts.
pub(super) fn alu_wait(
    counts: impl IntoIterator<Item = (AluCounter, u16)>,
    target: Target,
) -> Option<Inst> {
    let none = DependencyCounts::none(target).encode();
    let lowered = |bits, (counter, count): (AluCounter, u16)| counter.lowered(bits, count);
    let instruction = if target.generation() >= Generation::Gfx12 {
        instruction!(s_wait_alu)
    } else {
        instruction!(s_waitcnt_depctr)
    };
    control(instruction, counts.into_iter().fold(none, lowered), target)
}

/// The `s_wait_alu` that waits for `counter` to be empty.
pub(super) fn drain(counter: AluCounter, target: Target) -> Option<Inst> {
    alu_wait([(counter, 0)], target)
}

/// A wait of gfx10 or gfx11 that names `null` and 0.
pub(super) fn named_wait(instruction: Instruction, target: Target) -> Option<Inst> {
    inst(
        instruction,
        &[Special::Null.reg().into(), 0u32.into()],
        target,
    )
}

/// The waits that empty the counters of memory operations that `emptied` names.
pub(super) fn counter_waits(emptied: Kinds, target: Target) -> Vec<Inst> {
    if target.generation() >= Generation::Gfx12 {
        let waits = [
            (Kinds::NO_LOADS, instruction!(s_wait_loadcnt)),
            (Kinds::NO_SAMPLES, instruction!(s_wait_samplecnt)),
            (Kinds::NO_BVH, instruction!(s_wait_bvhcnt)),
            (Kinds::NO_SCALAR_LOADS, instruction!(s_wait_kmcnt)),
            (Kinds::NO_STORES, instruction!(s_wait_storecnt)),
        ];
        let wanted = waits
            .into_iter()
            .filter(|(kind, _)| emptied.contains(*kind));
        return wanted
            .filter_map(|(_, wait)| control(wait, 0, target))
            .collect();
    }
    let count = |kinds| emptied.intersects(kinds).then_some(0);
    let counts = [
        Kinds::NO_LOADS,
        Kinds::NO_EXPORTS,
        Kinds::NO_LDS | Kinds::NO_SCALAR_LOADS,
    ];
    Vec::from_iter(packed_wait(counts.map(count), target))
}

fn packed_wait([vm, exports, lgkm]: [Option<u8>; 3], target: Target) -> Option<Inst> {
    let mut counts = WaitCounts::none(target);
    counts = vm.map_or(Ok(counts), |count| counts.with_vm(count)).ok()?;
    counts = exports
        .map_or(Ok(counts), |count| counts.with_exports(count))
        .ok()?;
    counts = lgkm
        .map_or(Ok(counts), |count| counts.with_lgkm(count))
        .ok()?;
    control(instruction!(s_waitcnt), counts.encode(), target)
}

/// One wait that does the work of both, if there is one.
pub(super) fn merged(one: &Inst, other: &Inst) -> Option<Inst> {
    let (target, bits) = (one.target(), [one, other].map(simm16));
    match one
        .opcode()
        .operation()
        .filter(|_| one.opcode() == other.opcode())?
    {
        Operation::WaitAlu => {
            let lowered = |all, counter: AluCounter| counter.lowered(all, counter.count(bits[1]));
            with_constant(one, AluCounter::ALL.into_iter().fold(bits[0], lowered))
        }
        Operation::WaitCounts => {
            let both = bits.map(|bits| WaitCounts::decode(bits, target));
            let least =
                |count: fn(WaitCounts) -> Option<u8>| both.into_iter().filter_map(count).min();
            packed_wait(
                [WaitCounts::vm, WaitCounts::exports, WaitCounts::lgkm].map(least),
                target,
            )
        }
        Operation::WaitLoads
        | Operation::WaitStores
        | Operation::WaitSamples
        | Operation::WaitBvh
        | Operation::WaitScalar => Some(*if bits[0] <= bits[1] { one } else { other }),
        _ => None,
    }
}
