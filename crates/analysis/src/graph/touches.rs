//! From an instruction's effects to the registers that the hardware touches.

use alloc::vec::Vec;

use amdgpu_codec::{Inst, in_vgpr_page};
use amdgpu_operands::OperandRole::{Data0, Vdata};
use amdgpu_operands::{Access, Operation};
use amdgpu_regs::Reg;
use amdgpu_targets::Setting;

use super::context::VgprMode;
use crate::step::{Step, Touch};

/// Adds the instruction's reads and writes to `touches`.
#[inline(always)]
pub(super) fn record(address: u64, inst: &Inst, mode: VgprMode, touches: &mut Vec<Touch>) -> Step {
    let touch = |access: Access| Touch {
        reg: access.reg(),
        operand: access.operand().map(|position| position as u8),
        is_partial: access.is_partial(),
        is_indexed: access.is_indexed(),
    };
    let first = touches.len();
    let effects = inst.effects();
    effects.reads().for_each(|read| touches.push(touch(read)));
    let read_count = touches.len() - first;
    effects
        .writes()
        .for_each(|write| touches.push(touch(write)));

    let (reads, writes) = touches[first..].split_at_mut(read_count);
    let write_count = writes.len();
    let encoding = inst.opcode().encoding();
    if !encoding.is_alu() {
        narrow_to_half(inst, reads, writes);
    }
    if let VgprMode::UpperBits(bits @ 1..) = mode {
        touches[first..]
            .iter_mut()
            .for_each(|touch| add_upper_bits(touch, inst, bits));
    }
    Step {
        address,
        inst: *inst,
        encoding,
        first_touch: first as u32,
        read_count: read_count as u8,
        write_count: write_count as u8,
        is_indexed: effects.is_indexed(),
    }
}

/// A 16-bit load or store names a whole VGPR, and its opcode says which half it uses. With ECC, a
/// load writes all of it nevertheless.
#[inline]
fn narrow_to_half(inst: &Inst, reads: &mut [Touch], writes: &mut [Touch]) {
    let (half, is_load): (fn(Reg) -> Option<Reg>, _) = match inst.opcode().operation() {
        Some(Operation::LoadLowHalf | Operation::LoadHighHalf)
            if matches!(inst.target().id().sramecc(), Setting::On | Setting::Any) =>
        {
            return;
        }
        Some(Operation::LoadLowHalf) => (Reg::lo16, true),
        Some(Operation::LoadHighHalf) => (Reg::hi16, true),
        Some(Operation::StoreLowHalf) => (Reg::lo16, false),
        Some(Operation::StoreHighHalf) => (Reg::hi16, false),
        _ => return,
    };
    for touch in reads
        .iter_mut()
        .chain(writes)
        .filter(|touch| touch.reg.is_vector() && touch.reg.dwords() == 1)
    {
        let is_data = if is_load {
            touch.is_partial
        } else {
            matches!(touch.role(inst), Some(Vdata | Data0))
        };
        touch.reg = half(touch.reg).filter(|_| is_data).unwrap_or(touch.reg);
    }
}

/// `bits` are those of the last `s_set_vgpr_msb`.
fn add_upper_bits(touch: &mut Touch, inst: &Inst, bits: u8) {
    let shift = touch.operand.and_then(|it| inst.vgpr_page_shift(it.into()));
    let page = shift.map_or(0, |shift| u32::from(bits) >> shift & 0b11);
    touch.reg = in_vgpr_page(touch.reg, page).unwrap_or(touch.reg);
}
