//! The values that a wave starts with.

use amdgpu_abi::{Input, Location};
use amdgpu_regs::{Bank, Reg};

use super::error::BuildError;
use super::kernel::KernelBuilder;
use super::shared::Builder;
use super::virtuals::VirtualReg;

impl KernelBuilder {
    /// The register that holds `input`, and nothing else, when a wave starts.
    ///
    /// # Errors
    ///
    /// The layout does not have the input, or gives it only some bits of a register. That varies
    /// from one processor to another, and [`unpack_input`](Self::unpack_input) serves them all.
    pub fn input(&self, input: Input) -> Result<Reg, BuildError> {
        let (location, reg) = self.locate(input)?;
        // The upper half of `ttmp7` is 0 unless Z is enabled.
        let is_alone = input == Input::WorkgroupIdY && self.locate(Input::WorkgroupIdZ).is_err();
        match location.mask() {
            Some(_) if !is_alone => Err(BuildError::PackedInput { input, location }),
            _ => Ok(reg),
        }
    }

    /// A register that holds `input`, and nothing else, before your first instruction runs.
    ///
    /// That is the one of [`input`](Self::input) where there is one. Otherwise it is a register
    /// that the code has not used so far, and the kernel starts by unpacking the value into it.
    ///
    /// # Errors
    ///
    /// The layout does not have the input, or no register is left.
    pub fn unpack_input(&mut self, input: Input) -> Result<Reg, BuildError> {
        let (location, packed) = self.locate(input)?;
        let Some(mask) = location.mask().filter(|_| self.input(input).is_err()) else {
            return Ok(packed);
        };
        let reg = self.registers.take_unused(bank_for(packed))?;
        let op = self.extract([reg.into(), packed.into()], bits_of(mask), false)?;
        self.registers.note(&op);
        self.opening.push(op);
        Ok(reg)
    }
}

impl<L> Builder<L> {
    /// A new virtual register that holds `input`, and nothing else, before your first instruction
    /// runs. It costs nothing where the input has a register to itself.
    ///
    /// # Errors
    ///
    /// The layout does not have the input.
    pub fn virtual_input(&mut self, input: Input) -> Result<VirtualReg, BuildError> {
        let (location, packed) = self.locate(input)?;
        let Some(mask) = location.mask() else {
            return self.copy_at_start(packed);
        };
        let reg = self.code.new_virtual(bank_for(packed), 1)?;
        let op = self.extract([reg.into(), packed.into()], bits_of(mask), false)?;
        self.opening.push(op);
        Ok(reg)
    }

    /// A new virtual register with what `reg` holds at the start.
    pub(super) fn copy_at_start(&mut self, reg: Reg) -> Result<VirtualReg, BuildError> {
        let copy = self.code.new_virtual(bank_for(reg), reg.dwords())?;
        for dword in 0..reg.dwords() {
            let op = self.copy(copy.at(dword).into(), dword_of(reg, dword).into())?;
            self.opening.push(op);
        }
        Ok(copy)
    }

    pub(super) fn locate(&self, input: Input) -> Result<(Location, Reg), BuildError> {
        let found =
            (self.inputs.get(input)).and_then(|location| Some((location, location.as_reg()?)));
        found.ok_or(BuildError::NoInput { input })
    }
}

pub(super) fn dword_of(reg: Reg, index: u32) -> Reg {
    reg.subreg(index, 1).unwrap_or(reg)
}

pub(super) fn bank_for(reg: Reg) -> Bank {
    if reg.is_vector() {
        Bank::Vgpr
    } else {
        Bank::Sgpr
    }
}

/// The first bit of a mask, and its width.
pub(super) const fn bits_of(mask: u32) -> [u32; 2] {
    [mask.trailing_zeros(), mask.count_ones()]
}
