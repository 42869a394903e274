//! The registers of an instruction through which it meets another.

use amdgpu_codec::Properties;
use amdgpu_operands::InstructionEncoding::{Flat, Global, Scratch};
use amdgpu_operands::OperandRole;
use amdgpu_regs::{Bank, Reg, Special};

use crate::hazards::digest::{derived_value, is_lane_mask};
use crate::program::Program;
use crate::step::Touch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::hazards) enum Place {
    /// No register: the instruction itself is enough.
    Anything,
    /// The registers of any sort that its operands read, or write.
    Source,
    Result,
    /// Its result, without any carry or lane mask.
    MainResult,
    /// The VGPRs and AGPRs that it reads or writes.
    Vector,
    VectorSource,
    /// In DPP, the source that comes from another lane.
    FirstSource,
    /// In `v_readlane_b32` and `v_writelane_b32`, the lane.
    SecondSource,
    VectorResult,
    VgprResult,
    AgprResult,
    /// What a matrix or dot product is added to: the manuals' source C.
    Addend,
    /// Its other sources: A, B, a sparse index and scales.
    Factor,
    /// A WMMA's A, B and sparse index.
    WmmaFactor,
    /// Its C, where that is not its result too.
    WmmaAddend,
    StoreData,
    /// The address or resource of a scalar load, and its offset.
    Base,
    Offset,
    /// The SGPRs and named scalar registers that it reads, apart from the `exec` that masks it.
    ScalarSource,
    /// Those that are no lane mask.
    Constant,
    CarryIn,
    /// The lane mask of `v_cndmask`.
    Selector,
    ScalarResult,
    VccResult,
    ExecResult,
    M0Result,
}

/// A register in a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Use {
    pub reg: Reg,
    pub is_written: bool,
}

/// Whether `reg` is a scalar register that an operand can name, as `scc` and the mode are not.
fn is_scalar(reg: Reg) -> bool {
    !reg.is_vector() && reg != Special::Scc.reg() && reg != Special::Mode.reg()
}

/// A load into part of a register leaves the rest in place, and does not fetch it as a source. LLVM's
/// compiler counts it as one where the result is tied, as it is there for every flat load of a half.
fn is_left_by_load(program: &Program, step: usize, read: &Touch) -> bool {
    let inst = program.steps[step].inst();
    let slot = || inst.slot(read.operand?.into());
    read.is_partial
        && inst.opcode().properties().contains(Properties::LOADS)
        && slot().is_some_and(|it| !it.is_tied())
        && !matches!(inst.opcode().encoding(), Flat | Global | Scratch)
}

/// An index moves an operand to a register that cannot be known: any vector one, and the result of
/// `s_movreld`, which stands among its sources.
fn is_moved(program: &Program, step: usize, touch: &Touch, is_written: bool) -> bool {
    let step = &program.steps[step];
    let slot = || step.inst().slot(touch.operand?.into());
    step.is_indexed
        && (touch.reg.is_vector() || is_written && slot().is_some_and(|it| !it.is_output()))
}

impl Place {
    /// The first register in this place of `step` for which `wanted` holds.
    pub(super) fn find(
        self,
        program: &Program,
        step: usize,
        wanted: impl Fn(Reg) -> bool,
    ) -> Option<Use> {
        let among = |touches: &[Touch], is_written| {
            let known = touches
                .iter()
                .filter(|touch| !is_moved(program, step, touch, is_written));
            known
                .filter(|touch| is_written || !is_left_by_load(program, step, touch))
                .filter(|touch| wanted(touch.reg) && self.holds(program, step, touch))
                .map(|touch| Use {
                    reg: touch.reg,
                    is_written,
                })
                .next()
        };
        let read = || among(program.reads(step), false);
        let written = || among(program.writes(step), true);
        match self {
            Self::Anything => None,
            Self::Vector => read().or_else(written),
            Self::Result
            | Self::MainResult
            | Self::VectorResult
            | Self::VgprResult
            | Self::AgprResult
            | Self::ScalarResult
            | Self::VccResult
            | Self::ExecResult
            | Self::M0Result => written(),
            _ => read(),
        }
    }

    fn holds(self, program: &Program, step: usize, touch: &Touch) -> bool {
        let reg = touch.reg;
        let inst = program.steps[step].inst();
        let has_role = |role| {
            touch
                .operand
                .is_some_and(|at| inst.slot(at.into()).is_some_and(|it| it.role() == role))
        };
        let is_source = || {
            let is_mask = touch.operand.is_none() && reg.overlaps(Special::Exec.reg());
            is_scalar(reg) && !is_mask && derived_value(inst, touch).is_none()
        };
        // Only an addition with a carry takes a lane mask and gives one.
        let is_carry = || {
            let masks = inst
                .opcode()
                .signature()
                .operands()
                .filter(|slot| slot.is_lane_mask());
            masks.count() == 2 && (touch.operand.is_none() || has_role(OperandRole::Src2))
        };
        // A sparse product and a `v_dot*c` add to their result, and have no source C.
        let is_addend = || has_role(OperandRole::Vdst) || has_role(OperandRole::Src2);
        let is_sparse = || inst.opcode().properties().contains(Properties::SPARSE);
        match self {
            Self::Anything => false,
            Self::Vector | Self::VectorSource | Self::VectorResult => reg.is_vector(),
            Self::VgprResult => reg.bank() == Bank::Vgpr,
            Self::AgprResult => reg.bank() == Bank::Agpr,
            Self::Addend => reg.is_vector() && is_addend(),
            Self::Factor => reg.is_vector() && !is_addend(),
            Self::StoreData => has_role(OperandRole::Vdata),
            Self::Base => has_role(OperandRole::Sbase),
            Self::Offset => is_source() && !has_role(OperandRole::Sbase),
            Self::ScalarSource => is_source(),
            Self::Constant => is_source() && !is_carry() && !is_lane_mask(inst, touch),
            Self::CarryIn => is_source() && is_carry(),
            Self::Selector => is_lane_mask(inst, touch) && !is_carry(),
            Self::Source | Self::Result => touch.operand.is_some(),
            Self::MainResult => has_role(OperandRole::Vdst),
            Self::WmmaFactor => {
                has_role(OperandRole::Src0)
                    || has_role(OperandRole::Src1)
                    || is_sparse() && !has_role(OperandRole::Vdst) && reg.is_vector()
            }
            Self::WmmaAddend => {
                let is_result = program.writes(step).iter().any(|result| result.reg == reg);
                has_role(OperandRole::Src2) && reg.is_vector() && !is_sparse() && !is_result
            }
            Self::FirstSource => has_role(OperandRole::Src0),
            Self::SecondSource => has_role(OperandRole::Src1),
            Self::ScalarResult => is_scalar(reg),
            Self::VccResult => reg.overlaps(Special::Vcc.reg()),
            Self::ExecResult => reg.overlaps(Special::Exec.reg()),
            Self::M0Result => reg == Special::M0.reg(),
        }
    }
}
