//! What the rules ask of an instruction's operands and modifiers.

use amdgpu_codec::Inst;
use amdgpu_operands::control::HardwareRegister;
use amdgpu_operands::{Instruction, InstructionEncoding, ModifierKind, Operation};
use amdgpu_regs::Reg;

/// The number of the hardware register `MODE`.
pub(crate) const MODE: u32 = 1;

/// The bits that an `s_getreg` or `s_setreg` names.
pub(crate) fn hardware_field(inst: &Inst) -> HardwareRegister {
    HardwareRegister::decode(simm16(inst), inst.target())
}

pub(crate) fn is_set(inst: &Inst, flag: ModifierKind) -> bool {
    inst.modifier(flag).is_some_and(|value| value != 0)
}

/// The instruction that `inst` is, without a suffix.
pub(crate) fn plain(inst: &Inst) -> Instruction {
    let instruction = inst.opcode().instruction();
    if instruction.suffix().is_empty() {
        instruction
    } else {
        instruction.with_encoding(InstructionEncoding::Sop1)
    }
}

/// The 16 bits that a SOPP or SOPK instruction holds.
#[inline]
pub(crate) fn simm16(inst: &Inst) -> u16 {
    inst.bytes()
        .first_chunk()
        .map_or(0, |&bytes| u16::from_le_bytes(bytes))
}

/// Whether `inst` is one of `instructions`, which are named without a suffix, in any encoding.
#[inline]
pub(crate) fn is_any_of(inst: &Inst, instructions: &[Instruction]) -> bool {
    instructions.contains(&plain(inst))
}

/// The 32 bits that the constant at `position` gives. One of 16 bits is extended by its sign or by zeros.
pub(crate) fn constant(inst: &Inst, position: usize, is_signed: bool) -> Option<u32> {
    let bits = inst.constant_bits(position)?;
    Some(match inst.opcode().encoding() {
        InstructionEncoding::Sopk if is_signed => bits as i16 as u32,
        InstructionEncoding::Sopk => u32::from(bits as u16),
        _ => bits as u32,
    })
}

/// Whether `inst`, which writes `exec`, turns every lane on.
pub(crate) fn sets_all_lanes(inst: &Inst) -> bool {
    let mut operands = inst.operands();
    inst.opcode().operation() == Some(Operation::ScalarMove)
        && operands
            .next()
            .and_then(|it| it.reg())
            .is_some_and(|it| it.contains(Reg::exec(inst.target().wave_size())))
        && operands.next().and_then(|it| it.integer()) == Some(-1)
}
