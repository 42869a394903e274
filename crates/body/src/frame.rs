//! The code that the hardware needs around a kernel's own.

use alloc::vec::Vec;

use amdgpu_abi::{EntryLayout, Input, Preload};
use amdgpu_codec::control::HardwareRegister;
use amdgpu_codec::{Inst, Instruction, Operand, Special, Statement, instruction};
use amdgpu_operands::InstructionEncoding;
use amdgpu_regs::Reg;
use amdgpu_targets::{Features, Generation, Target};

use crate::body::Body;
use crate::error::BodyError;
use crate::line::Line;

const HW_REG_MODE: u32 = 1;
const HW_REG_FLAT_SCR_LO: u32 = 20;
const HW_REG_FLAT_SCR_HI: u32 = 21;
/// The bit of `MODE` that lets gfx1250 replay several memory instructions after a page fault. The
/// waits on `xcnt` count on it.
const REPLAY_MODE_BIT: u32 = 25;

/// An instruction that one of this crate's steps needs.
pub(crate) fn encode(
    instruction: Instruction,
    operands: &[Operand],
    target: Target,
) -> Result<Inst, BodyError> {
    Inst::new(Statement::new(instruction, operands), target)
        .map_err(|_| lacking(instruction, target))
}

fn lacking(instruction: Instruction, target: Target) -> BodyError {
    BodyError::NoInstruction {
        instruction,
        processor: target.processor(),
    }
}

fn set_hardware_register(
    instruction: Instruction,
    [id, first_bit, bits]: [u32; 3],
    value: Operand,
    target: Target,
) -> Result<Inst, BodyError> {
    let register = HardwareRegister::new(id, first_bit, bits, target);
    let register = register.map_err(|_| lacking(instruction, target))?;
    encode(instruction, &[register.into(), value], target)
}

/// The bytes that a kernel with preloaded arguments starts with, which load them under firmware
/// that does not. Other firmware enters after them. It is empty where nothing is skipped.
///
/// # Errors
///
/// The processor's instructions are not modelled.
pub fn preload_prologue(entry: &EntryLayout) -> Result<Vec<Inst>, BodyError> {
    let (target, mut code) = (entry.target(), Vec::new());
    let prologue_bytes = Preload::prologue_bytes(target) as usize;
    let Some(preload) = entry.preload().filter(|_| prologue_bytes > 0) else {
        return Ok(code);
    };
    let (load, kernarg) = (instruction!(s_load_dword), Input::KernargSegmentPtr);
    let kernarg = register_of(kernarg, entry).map_err(|_| lacking(load, target))?;
    for (sgpr, offset) in preload.sgprs() {
        code.push(encode(
            load,
            &[sgpr.into(), kernarg.into(), offset.into()],
            target,
        )?);
    }
    code.push(encode(instruction!(s_waitcnt), &[0.into()], target)?);
    let skipped = (prologue_bytes - code.iter().map(Inst::size_bytes).sum::<usize>()) / 4 - 1;
    code.push(encode(
        instruction!(s_branch),
        &[(skipped as u32).into()],
        target,
    )?);
    let nop = encode(instruction!(s_nop), &[0.into()], target)?;
    code.extend(core::iter::repeat_n(nop, skipped));
    Ok(code)
}

/// What every kernel must run first. Only gfx1250 has any: a vector memory instruction that is in no
/// clause, and then the setting of its replay mode, as clang 23 writes them.
///
/// # Errors
///
/// The processor's instructions are not modelled.
pub fn entry_code(target: Target) -> Result<Vec<Inst>, BodyError> {
    if !target.has(Features::GFX1250_INSTS) {
        return Ok(Vec::new());
    }
    // A write of `MODE` needs two `v_nop`s before it, of which clang has one.
    let nop = encode(instruction!(v_nop), &[], target)?;
    let (set, field) = (
        instruction!(s_setreg_imm32_b32),
        [HW_REG_MODE, REPLAY_MODE_BIT, 1],
    );
    Ok(Vec::from([
        encode(instruction!(global_wb), &[], target)?,
        nop,
        nop,
        set_hardware_register(set, field, 1.into(), target)?,
    ]))
}

/// What must follow code that ends at `end_bytes`, so that instruction prefetch stays in the segment.
///
/// # Errors
///
/// The processor's instructions are not modelled.
pub fn end_padding(end_bytes: usize, target: Target) -> Result<Vec<u8>, BodyError> {
    let code_end = || encode(instruction!(s_code_end), &[], target);
    let (filler, line_bytes, lines) = match target.generation() {
        Generation::Gfx10 => (code_end()?, 64, 3),
        generation if generation.is_at_least(Generation::Gfx11) => (code_end()?, 128, 3),
        _ if target.has(Features::GFX90A_INSTS) => {
            (encode(instruction!(s_nop), &[0.into()], target)?, 64, 16)
        }
        _ => return Ok(Vec::new()),
    };
    let bytes = end_bytes.wrapping_neg() % line_bytes + lines * line_bytes;
    Ok(filler.bytes().repeat(bytes / filler.bytes().len()))
}

fn register_of(input: Input, entry: &EntryLayout) -> Result<Reg, BodyError> {
    let reg = entry.inputs().get(input).and_then(|it| it.as_reg());
    reg.ok_or(BodyError::NoScratchInput {
        input,
        processor: entry.target().processor(),
    })
}

impl Body {
    /// Whether it has an instruction that reaches scratch through `flat_scratch`: a `scratch_*`, or
    /// a `flat_*` whose address may be private.
    pub fn may_use_flat_scratch(&self) -> bool {
        use InstructionEncoding::{Flat, Scratch};
        let mut ops = self.lines.iter().filter_map(Line::op);
        ops.any(|op| matches!(op.inst.opcode().encoding(), Flat | Scratch))
    }
}

/// What points `flat_scratch` at the wave's scratch, for a kernel that starts with `entry`. It is
/// empty where the hardware does that. It changes no input, and only `scc` and `vcc` besides.
///
/// From gfx9 on, the address is also in the private segment buffer, so a kernel need not ask for
/// [`Input::FlatScratchInit`], which would move its later inputs.
///
/// # Errors
///
/// `entry` lacks an input that this needs.
pub fn flat_scratch_setup(entry: &EntryLayout) -> Result<Vec<Inst>, BodyError> {
    let target = entry.target();
    if target.has(Features::ARCHITECTED_FLAT_SCRATCH) || !target.has(Features::FLAT_ADDRESS_SPACE) {
        return Ok(Vec::new());
    }
    let offset = register_of(Input::PrivateSegmentWaveByteOffset, entry)?.into();
    let dwords = |reg: Reg| [0, 1].map(|dword| Operand::from(reg.subreg(dword, 1).unwrap_or(reg)));
    let init = register_of(Input::FlatScratchInit, entry).map(dwords);
    let encode = |instruction, operands: &[Operand]| encode(instruction, operands, target);

    let is_hardware_register = target.generation().is_at_least(Generation::Gfx10);
    let sum = if is_hardware_register {
        Special::Vcc
    } else {
        Special::FlatScratch
    };
    let [low, high] = dwords(sum.reg());
    if !target.generation().is_at_least(Generation::Gfx9) {
        // The halves are a work-item's size, and the wave's offset in units of 256 bytes.
        let [base, size] = init?;
        return Ok(Vec::from([
            encode(instruction!(s_mov_b32), &[low, size])?,
            encode(instruction!(s_add_u32), &[high, base, offset])?,
            encode(instruction!(s_lshr_b32), &[high, high, 8.into()])?,
        ]));
    }
    let mut code = Vec::new();
    let [base_low, base_high] = match init {
        Ok(init) => init,
        Err(error) => {
            let buffer = register_of(Input::PrivateSegmentBuffer, entry).map_err(|_| error)?;
            let [base_low, rest] = dwords(buffer);
            code.push(encode(
                instruction!(s_and_b32),
                &[high, rest, 0xffff.into()],
            )?);
            [base_low, high]
        }
    };
    code.push(encode(instruction!(s_add_u32), &[low, base_low, offset])?);
    code.push(encode(
        instruction!(s_addc_u32),
        &[high, base_high, 0.into()],
    )?);
    if is_hardware_register {
        for (id, half) in [(HW_REG_FLAT_SCR_LO, low), (HW_REG_FLAT_SCR_HI, high)] {
            let set = instruction!(s_setreg_b32);
            code.push(set_hardware_register(set, [id, 0, 32], half, target)?);
        }
    }
    Ok(code)
}
