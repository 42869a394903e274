//! gfx1250's VGPRs past `v255`.
//!
//! An operand's field names one of 256 VGPRs. The last `s_set_vgpr_msb` says in which *page* of
//! 256: it has two bits for each of the first, second and third source, and then for the result.

use amdgpu_operands::OperandRole::{
    Addr, Data0, Data1, Src0, Src1, Src2, Vaddr, Vaddr0, Vaddr1, Vaddr2, Vdata, Vdst,
};
use amdgpu_operands::{InstructionEncoding, Operation};
use amdgpu_regs::{Bank, Reg};

use crate::Inst;

const VGPRS_PER_PAGE: u32 = 256;

impl Inst {
    /// The lowest of the two bits of `s_set_vgpr_msb` that give the page of the operand at
    /// `position`. `None` if that operand always lies in the first page.
    pub fn vgpr_page_shift(&self, position: usize) -> Option<u32> {
        use InstructionEncoding::{Buffer, Image, TypedBuffer};
        let is_in_second_half = position >= self.opcode().signature().slots().len();
        let second = self.dual_opcode().filter(|_| is_in_second_half);
        let opcode = second.unwrap_or(self.opcode());
        Some(match (self.slot(position)?.role(), opcode.encoding()) {
            (Vdata, Buffer | TypedBuffer | Image) | (Vdst, _) => 6,
            (Src1, _) if opcode.operation() == Some(Operation::MultiplyByLiteralAndAdd) => 4,
            (Src0 | Addr | Vaddr | Vaddr0, _) => 0,
            (Src1 | Data0 | Vdata | Vaddr1, _) => 2,
            (Src2 | Data1 | Vaddr2, _) => 4,
            _ => return None,
        })
    }
}

/// What an operand's field must hold for `reg`, and its page. Any register but a VGPR is in page 0.
#[inline]
pub fn split_vgpr_page(reg: Reg) -> (Reg, u32) {
    match (reg.bank(), reg.index()) {
        (Bank::Vgpr, Some(index @ VGPRS_PER_PAGE..)) => (
            renumbered(reg, index % VGPRS_PER_PAGE).unwrap_or(reg),
            index / VGPRS_PER_PAGE,
        ),
        _ => (reg, 0),
    }
}

/// The register that a field which holds `reg` names in `page`. `None` if there is none.
#[inline]
pub fn in_vgpr_page(reg: Reg, page: u32) -> Option<Reg> {
    match (reg.bank(), page) {
        (Bank::Vgpr, 1..) => {
            let first = page.checked_mul(VGPRS_PER_PAGE)?;
            renumbered(reg, first.checked_add(reg.index()?)?)
        }
        _ => Some(reg),
    }
}

fn renumbered(reg: Reg, index: u32) -> Option<Reg> {
    let whole = Reg::new(Bank::Vgpr, index, reg.dwords()).ok()?;
    match (reg.is_16_bit(), reg.is_hi16()) {
        (false, _) => Some(whole),
        (true, false) => whole.lo16(),
        (true, true) => whole.hi16(),
    }
}
