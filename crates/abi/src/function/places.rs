//! Each part of a value takes the next free place of its kind, with no regard for alignment.
//!
//! | Convention | `inreg` | Other arguments | Then | Result |
//! |---|---|---|---|---|
//! | C | `s0` to `s29`, less the inputs; then as the others | `v0` to `v30` | the stack | `v0` to `v31` |
//! | `amdgpu_gfx` | `s4` to `s29` | `v0` to `v31` | the stack | `v0` to `v135` |
//! | shader stages | `s0` to `s43` | `v0` to `v135` | nothing | integers in `s0` to `s43`, floats in `v0` to `v135` |
//! | chain | `s0` to `s104` | `v8` to `v254` | nothing | none |

use core::ops::Range;

use amdgpu_regs::{Bank, Reg, RegSet};

use super::part::{Piece, PieceKind};
use super::{CallingConvention, Convention, FunctionError};
use crate::{ArgumentInfo, DispatchMemory, Location};

pub(super) const SLOT_BYTES: u32 = 4;
const SHADER_SGPRS: u32 = 44;
const GRAPHICS_VGPRS: u32 = 136;

/// The places that are still free.
pub(super) struct Places {
    convention: CallingConvention,
    sgprs: Range<u32>,
    vgprs: Range<u32>,
    /// The registers in those ranges that inputs have.
    taken: RegSet,
    pub stack_bytes: u32,
}

impl Places {
    /// The places of arguments, in a function that has these inputs.
    pub fn of_arguments(convention: CallingConvention, inputs: &ArgumentInfo) -> Self {
        let (sgprs, vgprs) = match convention.kind() {
            // `v31` is kept for the work-item IDs, needed or not.
            kind if kind.is_c_like() => (0..30, 0..31),
            Convention::Gfx => (4..30, 0..32),
            kind if kind.is_chain() => (0..105, 8..255),
            _ => (0..SHADER_SGPRS, 0..GRAPHICS_VGPRS),
        };
        let sgpr_count = Bank::Sgpr.register_count(convention.target());
        Self {
            convention,
            sgprs: sgprs.start..sgprs.end.min(sgpr_count),
            vgprs,
            taken: inputs.iter().filter_map(|(_, it)| it.as_reg()).collect(),
            stack_bytes: 0,
        }
    }

    /// The places of a result, in a function that may use so many VGPRs.
    pub fn of_result(convention: CallingConvention, vgpr_budget: impl Fn() -> Option<u32>) -> Self {
        let vgprs = match convention.kind() {
            kind if kind.is_c_like() => 32,
            Convention::Gfx => vgpr_budget().map_or(GRAPHICS_VGPRS, |it| it.min(GRAPHICS_VGPRS)),
            _ => GRAPHICS_VGPRS,
        };
        Self {
            convention,
            sgprs: 0..SHADER_SGPRS,
            vgprs: 0..vgprs,
            taken: RegSet::new(),
            stack_bytes: 0,
        }
    }

    pub fn argument(&mut self, piece: Piece, is_inreg: bool) -> Result<Location, FunctionError> {
        let kind = self.convention.kind();
        // No register of `amdgpu_gfx` takes an `i1`.
        if kind == Convention::Gfx && piece.kind == PieceKind::Bool {
            return self.take_slot();
        }
        if kind.is_chain() && piece.kind == PieceKind::Bool {
            let (convention, what) = (kind, "`i1` arguments");
            return Err(FunctionError::Unsupported { convention, what });
        }
        let reg = match is_inreg {
            true if kind.is_c_like() => self.take(Bank::Sgpr).or_else(|_| self.take(Bank::Vgpr)),
            true => self.take(Bank::Sgpr),
            false => self.take(Bank::Vgpr),
        };
        match reg {
            Err(_) if kind.is_callable() => self.take_slot(),
            reg => reg.map(Location::reg),
        }
    }

    fn take_slot(&mut self) -> Result<Location, FunctionError> {
        self.take_stack(SLOT_BYTES, SLOT_BYTES).map(Location::stack)
    }

    pub fn result(&mut self, piece: Piece) -> Result<Location, FunctionError> {
        let convention = self.convention.kind();
        let bank = match piece.kind {
            _ if convention.is_callable() => Bank::Vgpr,
            PieceKind::Bool if piece.extension.is_none() => {
                let what = "`i1` result without `zeroext` or `signext`";
                return Err(FunctionError::Unsupported { convention, what });
            }
            PieceKind::Bool | PieceKind::Integer => Bank::Sgpr,
            PieceKind::Float | PieceKind::WidenedFloat => Bank::Vgpr,
        };
        self.take(bank).map(Location::reg)
    }

    pub fn take(&mut self, bank: Bank) -> Result<Reg, FunctionError> {
        let free = match bank {
            Bank::Sgpr => &mut self.sgprs,
            _ => &mut self.vgprs,
        };
        let limit = free.end;
        free.flat_map(|index| Reg::new(bank, index, 1))
            .find(|&reg| !self.taken.overlaps(reg))
            .ok_or(FunctionError::OutOfRegisters {
                convention: self.convention.kind(),
                bank,
                limit,
                processor: self.convention.target().processor(),
            })
    }

    pub fn take_stack(&mut self, size_bytes: u32, align_bytes: u32) -> Result<u32, FunctionError> {
        let start = self.stack_bytes.next_multiple_of(align_bytes);
        self.stack_bytes = start + size_bytes;
        let target = self.convention.target();
        let limit_bytes = DispatchMemory::max_scratch_bytes_per_lane(target);
        if self.stack_bytes > limit_bytes {
            return Err(FunctionError::StackTooLarge {
                limit_bytes,
                target,
            });
        }
        Ok(start)
    }
}
