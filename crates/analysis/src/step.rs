//! One reachable instruction, and the registers that it touches.

use core::ops::Range;

use amdgpu_codec::Inst;
use amdgpu_operands::{InstructionEncoding, OperandRole};
use amdgpu_regs::Reg;

/// An instruction that a wave can reach, and its address.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub(crate) address: u64,
    pub(crate) inst: Inst,
    /// Where its reads, and then its writes, are in the program's list of touches.
    pub(crate) first_touch: u32,
    pub(crate) read_count: u8,
    pub(crate) write_count: u8,
    /// A register that it names stands for one that is only known when it runs.
    pub(crate) is_indexed: bool,
    /// That of its opcode, which every rule asks first.
    pub(crate) encoding: InstructionEncoding,
}

impl Step {
    /// Where the instruction starts.
    #[inline]
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The instruction.
    #[inline]
    pub fn inst(&self) -> &Inst {
        &self.inst
    }

    /// The address of the instruction that follows.
    #[inline]
    pub(crate) fn end(&self) -> u64 {
        self.address + self.inst.size_bytes() as u64
    }

    #[inline]
    pub(crate) fn reads(&self) -> Range<usize> {
        let first = self.first_touch as usize;
        first..first + usize::from(self.read_count)
    }

    #[inline]
    pub(crate) fn writes(&self) -> Range<usize> {
        let first = self.reads().end;
        first..first + usize::from(self.write_count)
    }
}

/// A register that a step reads or writes, as the hardware sees it: with gfx1250's upper address
/// bits applied, and narrowed to the half that a 16-bit load or store uses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Touch {
    pub reg: Reg,
    /// The operand's position, unless it is implicit.
    pub operand: Option<u8>,
    /// A write that keeps part of the old value, or the read that stands for keeping it.
    pub is_partial: bool,
    /// It stands for a register whose number is only known when the step runs.
    pub is_indexed: bool,
}

impl Touch {
    /// What its operand in `inst` is for.
    pub fn role(&self, inst: &Inst) -> Option<OperandRole> {
        Some(inst.slot(self.operand?.into())?.role())
    }
}
