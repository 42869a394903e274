//! From an instruction's effects to the registers that the hardware touches.

use alloc::vec::Vec;

use amdgpu_codec::Inst;
use amdgpu_operands::OperandRole::{
    Addr, Data0, Data1, Src0, Src1, Src2, Vaddr, Vaddr0, Vaddr1, Vaddr2, Vdata, Vdst,
};
use amdgpu_operands::{Access, InstructionEncoding, Operation};
use amdgpu_regs::{Bank, Reg};

use super::context::VgprMode;
use crate::step::{Step, Touch};

/// The VGPRs that an operand's own field can name.
const VGPRS_PER_PAGE: u32 = 256;

/// Adds the instruction's reads and writes to `touches`.
#[inline]
pub(super) fn record(address: u64, inst: Inst, mode: VgprMode, touches: &mut Vec<Touch>) -> Step {
    let touch = |access: Access| Touch {
        reg: access.reg(),
        operand: access.operand().map(|position| position as u8),
        is_partial: access.is_partial(),
    };
    let (effects, first) = (inst.effects(), touches.len());
    effects.reads().for_each(|read| touches.push(touch(read)));
    let read_count = touches.len() - first;
    effects
        .writes()
        .for_each(|write| touches.push(touch(write)));

    let (reads, writes) = touches[first..].split_at_mut(read_count);
    let write_count = writes.len();
    narrow_to_half(&inst, reads, writes);
    if let VgprMode::UpperBits(bits @ 1..) = mode {
        touches[first..]
            .iter_mut()
            .for_each(|touch| add_upper_bits(touch, &inst, bits));
    }
    Step {
        address,
        inst,
        first_touch: first as u32,
        read_count: read_count as u8,
        write_count: write_count as u8,
        is_indexed: effects.is_indexed(),
    }
}

/// A 16-bit load or store names a whole VGPR, and its opcode says which half it uses.
#[inline]
fn narrow_to_half(inst: &Inst, reads: &mut [Touch], writes: &mut [Touch]) {
    let (half, is_load): (fn(Reg) -> Option<Reg>, _) = match inst.opcode().operation() {
        Some(Operation::LoadLowHalf) => (Reg::lo16, true),
        Some(Operation::LoadHighHalf) => (Reg::hi16, true),
        Some(Operation::StoreLowHalf) => (Reg::lo16, false),
        Some(Operation::StoreHighHalf) => (Reg::hi16, false),
        _ => return,
    };
    for touch in reads
        .iter_mut()
        .chain(writes)
        .filter(|touch| touch.reg.is_vector())
    {
        let is_data = if is_load {
            touch.is_partial
        } else {
            matches!(touch.role(inst), Some(Vdata | Data0))
        };
        touch.reg = half(touch.reg).filter(|_| is_data).unwrap_or(touch.reg);
    }
}

/// `bits` holds two for each of the first, second and third source, and then two for the result.
fn add_upper_bits(touch: &mut Touch, inst: &Inst, bits: u8) {
    use InstructionEncoding::{Buffer, Image, TypedBuffer};
    let (Bank::Vgpr, Some(index)) = (touch.reg.bank(), touch.reg.index()) else {
        return;
    };
    let is_in_second_half = touch
        .operand
        .is_some_and(|it| usize::from(it) >= inst.opcode().signature().operands().len());
    let opcode = inst
        .dual_opcode()
        .filter(|_| is_in_second_half)
        .unwrap_or(inst.opcode());
    let field = match (touch.role(inst), opcode.encoding()) {
        (Some(Vdata), Buffer | TypedBuffer | Image) | (Some(Vdst), _) => 3,
        (Some(Src1), _) if opcode.operation() == Some(Operation::MultiplyByLiteralAndAdd) => 2,
        (Some(Src0 | Addr | Vaddr | Vaddr0), _) => 0,
        (Some(Src1 | Data0 | Vdata | Vaddr1), _) => 1,
        (Some(Src2 | Data1 | Vaddr2), _) => 2,
        _ => return,
    };
    let page = u32::from(bits >> (2 * field) & 0b11);
    let whole = Reg::new(
        Bank::Vgpr,
        index + page * VGPRS_PER_PAGE,
        touch.reg.dwords(),
    )
    .ok();
    let moved = match (touch.reg.is_16_bit(), touch.reg.is_hi16()) {
        (false, _) => whole,
        (true, false) => whole.and_then(Reg::lo16),
        (true, true) => whole.and_then(Reg::hi16),
    };
    touch.reg = moved.unwrap_or(touch.reg);
}
