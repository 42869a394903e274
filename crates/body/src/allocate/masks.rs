//! What instructions do to lane masks, bit by bit.

use amdgpu_codec::{OperandRole, Operation};
use amdgpu_operands::InstructionEncoding;
use amdgpu_regalloc::{Access, Instruction, Logic, MaskEffect};
use amdgpu_regs::Reg;

use super::describe::Described;

/// What is known of the masks that an instruction writes.
#[inline]
pub(super) fn effect(described: Described, into: &Instruction, sets_exec: bool) -> MaskEffect {
    let opcode = described.inst.opcode();
    let known = match opcode.encoding() {
        InstructionEncoding::Sop1 | InstructionEncoding::Sop2 => scalar(described, sets_exec),
        encoding if encoding.is_vector_alu() => comparison(described, into, sets_exec),
        _ => None,
    };
    known.unwrap_or(MaskEffect {
        exec: sets_exec.then_some(Logic::A),
        ..MaskEffect::default()
    })
}

/// A comparison leaves zeros for the inactive lanes.
fn comparison(described: Described, into: &Instruction, sets_exec: bool) -> Option<MaskEffect> {
    let first = described.inst.slot(0)?;
    if first.role() == OperandRole::Vdst && !first.is_lane_mask()
        || first.is_output() && !first.is_lane_mask()
    {
        return None;
    }
    let is_whole = described
        .inst
        .register(0)
        .is_none_or(|reg| reg.bit_width() == described.inst.target().wave_size().lanes());
    let active = Logic::A & Logic::EXEC;
    let result = into
        .operands
        .iter()
        .position(|operand| operand.access == Access::Write);
    (is_whole || !first.is_output()).then(|| MaskEffect {
        sources: [None; 2],
        result: result.map(|place| (place as u8, active)),
        exec: sets_exec.then_some(active),
    })
}

fn scalar(described: Described, sets_exec: bool) -> Option<MaskEffect> {
    let (inst, wave_size) = (described.inst, described.inst.target().wave_size());
    let (exec, lanes) = (Reg::exec(wave_size), wave_size.lanes());
    let combine: fn(Logic, Logic) -> Logic = match inst.opcode().operation()? {
        Operation::ScalarMove => |a, _| a,
        Operation::ScalarNot => |a, _| !a,
        Operation::ScalarAnd => |a, b| a & b,
        Operation::ScalarOr => |a, b| a | b,
        Operation::ScalarXor => |a, b| a ^ b,
        Operation::ScalarAndNot => |a, b| a & !b,
        Operation::ScalarOrNot => |a, b| a | !b,
        Operation::ScalarNotAnd => |a, b| !a & b,
        _ => return None,
    };
    let result = inst.register(0)?;
    if inst.slot(0)?.class(wave_size)?.bit_width() != lanes {
        return None;
    }
    let source = |position, unknown| match (inst.register(position), inst.constant_bits(position)) {
        (Some(reg), _) if reg == exec => (Logic::EXEC, None),
        (_, Some(0)) => (Logic::ZEROS, None),
        (_, Some(bits)) if bits.trailing_ones() >= lanes => (Logic::ONES, None),
        // `vccz` is read from `vcc`, and is not that mask.
        (reg, _) => (
            unknown,
            described
                .place(position)
                .filter(|_| reg.is_some_and(|it| !it.is_inline_value())),
        ),
    };
    let (a, a_place) = source(1, Logic::A);
    let is_saving = inst.opcode().encoding() == InstructionEncoding::Sop1
        && !matches!(
            inst.opcode().operation(),
            Some(Operation::ScalarMove | Operation::ScalarNot)
        );
    let (b, b_place) = if is_saving {
        (Logic::EXEC, None)
    } else {
        source(2, Logic::B)
    };
    let value = combine(a, b);
    let is_known = if is_saving {
        !result.overlaps(exec)
    } else {
        !sets_exec || result == exec
    };
    is_known.then(|| MaskEffect {
        sources: [a_place, b_place],
        result: described
            .place(0)
            .map(|place| (place, if is_saving { Logic::EXEC } else { value })),
        exec: sets_exec.then_some(value),
    })
}
