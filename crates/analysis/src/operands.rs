//! What the rules ask of an instruction's operands and modifiers.

use amdgpu_codec::Inst;
use amdgpu_operands::OperandRole;
use amdgpu_operands::control::HardwareRegister;

/// The number of the hardware register `MODE`.
pub(crate) const MODE: u32 = 1;

/// The bits that an `s_getreg` or `s_setreg` names.
pub(crate) fn hardware_field(inst: &Inst) -> Option<HardwareRegister> {
    let bits = inst.operand_for(OperandRole::Simm16)?.integer()?;
    Some(HardwareRegister::decode(bits as u16, inst.target()))
}
