//! The hardware registers that the table names.

use amdgpu_codec::Inst;
use amdgpu_operands::OperandRole;
use amdgpu_operands::control::HardwareRegister;

pub(super) const MODE: u32 = 1;
pub(super) const TRAP_STATUS: u32 = 3;
const VSKIP_BIT: u32 = 28;

/// The bits that an `s_getreg` or `s_setreg` names.
fn field(inst: &Inst) -> Option<HardwareRegister> {
    Some(HardwareRegister::decode(
        inst.operand_for(OperandRole::Simm16)?.integer()? as u16,
        inst.target(),
    ))
}

pub(super) fn id(inst: &Inst) -> Option<u32> {
    field(inst).map(HardwareRegister::id)
}

pub(super) fn names_vskip(inst: &Inst) -> bool {
    field(inst).is_some_and(|it| {
        it.id() == MODE && (it.first_bit()..it.first_bit() + it.bit_count()).contains(&VSKIP_BIT)
    })
}
