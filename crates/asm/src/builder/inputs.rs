//! The values that a wave starts with.

use amdgpu_abi::{Input, Location};
use amdgpu_operands::{Operand, instruction};
use amdgpu_regs::{Bank, Reg};

use super::argument::Argument;
use super::error::BuildError;
use super::kernel::KernelBuilder;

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
        let (first, width) = (mask.trailing_zeros(), mask.count_ones());
        let bank = if packed.is_vector() {
            Bank::Vgpr
        } else {
            Bank::Sgpr
        };
        let reg = self.registers.take_unused(bank)?;
        let mut arguments = vec![Argument::from(reg), packed.into()];
        let extract = if packed.is_vector() {
            arguments.extend([first, width].map(Argument::from));
            instruction!(v_bfe_u32)
        } else {
            arguments.push(Operand::from(width << 16 | first).into());
            instruction!(s_bfe_u32)
        };
        let op = self
            .encoder
            .encode(extract, &arguments, &[], self.target())?;
        self.registers.note(&op);
        self.unpacking.push(op.inst);
        Ok(reg)
    }

    fn locate(&self, input: Input) -> Result<(Location, Reg), BuildError> {
        let location = self.layout.entry().inputs().get(input);
        let found = location.and_then(|location| Some((location, location.as_reg()?)));
        found.ok_or(BuildError::NoInput { input })
    }
}
