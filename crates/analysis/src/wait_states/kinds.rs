//! What an instruction is, as far as the table asks.

use amdgpu_codec::Inst;
use amdgpu_operands::{
    InstructionEncoding, ModifierKind, Operand, OperandRole, Operation, Properties,
};
use amdgpu_regs::Special;
use amdgpu_targets::Features;

use super::hardware;
use crate::program::Program;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct Kinds: u64 {
        // An instruction is at most one of these.
        const SALU = 1;
        const SMEM = 1 << 1;
        /// Buffer, image, flat, global and scratch.
        const VMEM = 1 << 2;
        const LDS_OR_EXPORT = 1 << 3;
        const TRANSCENDENTAL = 1 << 4;
        const DOT = 1 << 5;
        const AGPR_READ = 1 << 6;
        const AGPR_WRITE = 1 << 7;
        const OTHER_ALU = 1 << 8;
        /// A matrix instruction that is neither of the next two.
        const XDL = 1 << 9;
        /// A matrix instruction on `f32`, from gfx942 on.
        const SGEMM = 1 << 10;
        /// A matrix instruction on `f64`.
        const DGEMM = 1 << 11;

        // It may be any of these as well.
        /// A vector instruction that writes an SGPR, `vcc` or `exec`.
        const TO_SCALAR = 1 << 12;
        const TO_EXEC = 1 << 13;
        const DPP = 1 << 14;
        /// `op_sel` or SDWA moves the result away from the register's lowest bits.
        const SHIFTS_RESULT = 1 << 15;
        /// The first source of a packed instruction gives its high half to the high result.
        const PACKED = 1 << 16;
        const READS_LANE = 1 << 17;
        const SELECTS_LANE = 1 << 18;
        const PERMLANE = 1 << 19;
        const DIV_FMAS = 1 << 20;
        const FMA_F64 = 1 << 21;
        const READS_VCCZ = 1 << 22;
        const READS_EXECZ = 1 << 23;
        /// More than two dwords of data, unless a buffer's offset is in an SGPR.
        const WIDE_STORE = 1 << 24;
        const SCALAR_BUFFER = 1 << 25;
        const LDS_DMA = 1 << 26;
        const MESSAGE_OR_GDS = 1 << 27;
        /// `s_movrel`, interpolation, and LDS access whose address is in `m0`.
        const INDEXED_BY_M0 = 1 << 28;
        const GET_REG = 1 << 29;
        const GET_MODE = 1 << 30;
        const SET_REG = 1 << 31;
        const SET_TRAP_STATUS = 1 << 32;
        const SET_MODE_VSKIP = 1 << 33;
        const SET_VSKIP = 1 << 34;
        const TRAP_RETURN = 1 << 35;

        const AGPR_MOVE = Self::AGPR_READ.bits() | Self::AGPR_WRITE.bits();
        const ALU_NOT_DOT = Self::OTHER_ALU.bits() | Self::TRANSCENDENTAL.bits() | Self::AGPR_MOVE.bits();
        /// The vector ALU without the matrix instructions.
        const ALU = Self::ALU_NOT_DOT.bits() | Self::DOT.bits();
        const GEMM = Self::SGEMM.bits() | Self::DGEMM.bits();
        const XDL_OR_SGEMM = Self::XDL.bits() | Self::SGEMM.bits();
        const MATRIX = Self::XDL.bits() | Self::GEMM.bits();
        const VALU = Self::ALU.bits() | Self::MATRIX.bits();
        const VALU_OR_DMA = Self::VALU.bits() | Self::LDS_DMA.bits();
        const NOT_TRANSCENDENTAL = Self::VALU_OR_DMA.bits() & !Self::TRANSCENDENTAL.bits();
        const ONE_LANE = Self::READS_LANE.bits() | Self::SELECTS_LANE.bits();
        const MEMORY = Self::VMEM.bits() | Self::LDS_OR_EXPORT.bits();
        const ALU_OR_MEMORY = Self::ALU.bits() | Self::MEMORY.bits();
        const VECTOR = Self::VALU.bits() | Self::MEMORY.bits();
    }
}

/// SDWA's `dst_sel:DWORD`.
const WHOLE_DWORD: i64 = 6;

impl Kinds {
    pub const COUNT: usize = Self::all().bits().count_ones() as usize;

    pub fn of(program: &Program, step: usize) -> Self {
        use InstructionEncoding::*;

        let inst = program.steps[step].inst();
        let unit = match inst.opcode().encoding() {
            Sop1 | Sop2 | Sopc | Sopk | Sopp => Self::SALU,
            Smem => Self::scalar_memory(program, step),
            Buffer | TypedBuffer | Flat | Global | Scratch => Self::vector_memory(inst),
            Image | Tensor => Self::VMEM,
            Ds if inst.modifier(ModifierKind::Gds) == Some(1) => {
                Self::LDS_OR_EXPORT | Self::MESSAGE_OR_GDS
            }
            Ds | Export => Self::LDS_OR_EXPORT,
            Mfma => Self::matrix(inst),
            _ => Self::vector(inst) | Self::by_scalars(program, step),
        };
        let operation = inst.opcode().operation();
        operation.map_or(unit, |operation| unit.with_operation(operation, inst))
    }

    /// The number of each kind in the set.
    pub fn indices(self) -> impl Iterator<Item = usize> {
        super::bits(self.bits())
    }

    fn when(self, holds: bool) -> Self {
        if holds { self } else { Self::empty() }
    }

    fn scalar_memory(program: &Program, step: usize) -> Self {
        let base = program.steps[step].inst().operand_for(OperandRole::Sbase);
        let is_resource = base
            .and_then(Operand::reg)
            .is_some_and(|reg| reg.dwords() == 4);
        Self::SMEM | Self::SCALAR_BUFFER.when(is_resource)
    }

    fn vector_memory(inst: &Inst) -> Self {
        let properties = inst.opcode().properties();
        if properties.contains(Properties::LDS_DMA) {
            return Self::VMEM | Self::LDS_DMA | Self::INDEXED_BY_M0;
        }
        let register = |role| inst.operand_for(role).and_then(Operand::reg);
        let is_wide = properties.contains(Properties::STORES)
            && register(OperandRole::Vdata).is_some_and(|data| data.dwords() > 2)
            && register(OperandRole::Soffset).is_none();
        Self::VMEM | Self::WIDE_STORE.when(is_wide)
    }

    fn matrix(inst: &Inst) -> Self {
        let properties = inst.opcode().properties();
        if properties.contains(Properties::DGEMM) {
            Self::DGEMM
        } else if properties.contains(Properties::XDL) || !inst.target().has(Features::GFX940_INSTS)
        {
            Self::XDL
        } else {
            Self::SGEMM
        }
    }

    fn vector(inst: &Inst) -> Self {
        let properties = inst.opcode().properties();
        let unit = if properties.contains(Properties::TRANSCENDENTAL) {
            Self::TRANSCENDENTAL
        } else if properties.contains(Properties::DOT) {
            Self::DOT
        } else {
            Self::OTHER_ALU
        };
        unit | match inst.opcode().encoding() {
            InstructionEncoding::Dpp => Self::DPP,
            InstructionEncoding::Interpolation => Self::INDEXED_BY_M0,
            _ if inst.target().has(Features::GFX940_INSTS) => Self::by_selects(inst),
            _ => Self::empty(),
        }
    }

    fn by_selects(inst: &Inst) -> Self {
        match inst.opcode().encoding() {
            InstructionEncoding::Sdwa => {
                let select = inst.modifier(ModifierKind::DstSel);
                Self::SHIFTS_RESULT.when(select.is_some_and(|select| select != WHOLE_DWORD))
            }
            // The bits after those of the sources are the result's.
            InstructionEncoding::Vop3 => match inst.modifier(ModifierKind::OpSel) {
                None | Some(0) => Self::empty(),
                Some(bits) => Self::SHIFTS_RESULT.when(bits >> (inst.operands().count() - 1) != 0),
            },
            InstructionEncoding::Vop3p => {
                let bits = inst.modifier(ModifierKind::OpSelHi);
                Self::PACKED.when(bits.is_some_and(|bits| bits & 1 != 0))
            }
            _ => Self::empty(),
        }
    }

    /// What the scalar registers of a vector instruction make of it.
    fn by_scalars(program: &Program, step: usize) -> Self {
        let mut kinds = Self::empty();
        for touch in program.writes(step) {
            if super::place::is_scalar(touch.reg) {
                kinds |=
                    Self::TO_SCALAR | Self::TO_EXEC.when(touch.reg.overlaps(Special::Exec.reg()));
            }
        }
        for touch in program.reads(step) {
            kinds |= match super::place::derived_value(program, step, touch) {
                Some(Special::Vccz) => Self::READS_VCCZ,
                Some(Special::Execz) => Self::READS_EXECZ,
                Some(Special::LdsDirect) => Self::INDEXED_BY_M0,
                _ => continue,
            };
        }
        kinds
    }

    fn with_operation(self, operation: Operation, inst: &Inst) -> Self {
        let more = match operation {
            Operation::AccRead => return (self - Self::OTHER_ALU - Self::PACKED) | Self::AGPR_READ,
            Operation::AccWrite => {
                return (self - Self::OTHER_ALU - Self::PACKED) | Self::AGPR_WRITE;
            }
            Operation::ReadLane => Self::READS_LANE | Self::SELECTS_LANE,
            Operation::ReadFirstLane => Self::READS_LANE,
            Operation::WriteLane => Self::SELECTS_LANE,
            Operation::PermlaneSwap => Self::PERMLANE,
            Operation::DivFmas => Self::DIV_FMAS,
            Operation::FmaF64 => Self::FMA_F64,
            // The last source's bit of `op_sel` helps to choose the result's byte.
            Operation::ConvertIntoByte => {
                let bits = inst.modifier(ModifierKind::OpSel);
                Self::SHIFTS_RESULT.when(bits.is_some_and(|bits| bits >> 2 != 0))
            }
            Operation::RoundIntoFp4 => Self::SHIFTS_RESULT,
            Operation::SendMessage | Operation::TraceData => Self::MESSAGE_OR_GDS,
            Operation::ScalarMoveRelative | Operation::LdsByThread => Self::INDEXED_BY_M0,
            Operation::ReturnFromException => Self::TRAP_RETURN,
            Operation::SetVskip => Self::SET_VSKIP,
            Operation::GetReg => {
                Self::GET_REG | Self::GET_MODE.when(hardware::id(inst) == Some(hardware::MODE))
            }
            Operation::SetReg => {
                Self::SET_REG
                    | Self::SET_TRAP_STATUS.when(hardware::id(inst) == Some(hardware::TRAP_STATUS))
                    | Self::SET_MODE_VSKIP.when(hardware::names_vskip(inst))
            }
            _ => Self::empty(),
        };
        self | more
    }
}
