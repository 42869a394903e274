//! What the hazards need to know of an instruction, worked out once.

use amdgpu_codec::Inst;
use amdgpu_operands::InstructionEncoding as Encoding;
use amdgpu_operands::OperandRole::{Sbase, Soffset, Vdata};
use amdgpu_operands::{Flow, ModifierKind, OperandRole, Operation, Properties};
use amdgpu_regs::{Bank, Reg, Special};
use amdgpu_targets::{Features, Generation, WaveSize};

use super::controls::{self, simm16};
use super::family::Families;
use super::kinds::Kinds;
use super::scalars::Scalars;
use crate::step::Touch;

/// SDWA's `dst_sel:DWORD`.
const WHOLE_DWORD: i64 = 6;
const SCOPE_SYS: i64 = 3;
const MSG_DEALLOC_VGPRS: u16 = 3;

#[derive(Clone, Copy)]
pub(super) struct Digest {
    pub kinds: Kinds,
    pub scalar_reads: Scalars,
    pub scalar_writes: Scalars,
    /// A bit for each four vector registers, round and round. Sets with no bit in common have no
    /// register in common.
    pub vector_reads: u64,
    pub vector_writes: u64,
}

/// The costly parts of a digest, which are left out where no hazard of the target asks for them.
#[derive(Clone, Copy)]
pub(super) struct Heeded {
    /// Without this, a vector ALU instruction is taken to read every register.
    vector_sources: bool,
    /// Such as `src_vccz`.
    special_sources: bool,
}

impl Heeded {
    pub fn on(families: Families, wave_size: WaveSize) -> Self {
        let has_no_masks = families.intersects(Families::GFX11) && wave_size == WaveSize::Wave32;
        Self {
            vector_sources: !has_no_masks && !families.contains(Families::GFX103X),
            special_sources: !families.intersects(Families::GFX101X.to(Families::GFX120X)),
        }
    }
}

impl Digest {
    #[inline(always)]
    pub fn new(
        (inst, encoding): (&Inst, Encoding),
        reads: &[Touch],
        writes: &[Touch],
        heeded: Heeded,
    ) -> Self {
        let opcode = inst.opcode();
        let is_skipped = !heeded.vector_sources
            && matches!(
                encoding,
                Encoding::Vop1
                    | Encoding::Vop2
                    | Encoding::Vopc
                    | Encoding::Vop3
                    | Encoding::Vop3p
                    | Encoding::Vopd
            );
        let (scalar_reads, vector_reads) = if is_skipped {
            (Scalars::all(), u64::MAX)
        } else {
            footprint(reads)
        };
        let (scalar_writes, vector_writes) = footprint(writes);
        let by_special_sources = |inst, reads| {
            if heeded.special_sources {
                by_special_sources(inst, reads)
            } else {
                Kinds::empty()
            }
        };
        let unit = match encoding {
            Encoding::Sopp if matches!(opcode.flow(), Flow::Branch | Flow::ConditionalBranch) => {
                Kinds::SALU | Kinds::BRANCH
            }
            Encoding::Sopp => Kinds::SALU,
            Encoding::Sop1 | Encoding::Sop2 | Encoding::Sopc | Encoding::Sopk => {
                Kinds::SALU | Kinds::SCALAR_WORK | by_special_sources(inst, reads)
            }
            Encoding::Smem => {
                let is_resource = register(inst, reads, Sbase).is_some_and(|it| it.dwords() == 4);
                Kinds::SMEM | Kinds::SCALAR_BUFFER.when(is_resource)
            }
            Encoding::Flat | Encoding::Global | Encoding::Scratch => vector_memory(inst, reads),
            Encoding::Buffer | Encoding::TypedBuffer => vector_memory(inst, reads) | buffer(inst),
            Encoding::Image => image(inst),
            Encoding::Tensor => Kinds::VMEM,
            Encoding::Ds => data_share(inst, scalar_reads),
            Encoding::Export => Kinds::EXPORT,
            Encoding::Mfma => matrix(inst),
            _ => {
                vector(inst, encoding)
                    | by_special_sources(inst, reads)
                    | Kinds::TO_SCALAR.when(!scalar_writes.is_empty())
                    | Kinds::TO_EXEC.when(scalar_writes.intersects(Scalars::EXEC))
            }
        };
        let with = |operation| with_operation(unit, operation, inst, scalar_reads);
        Self {
            kinds: opcode.operation().map_or(unit, with),
            scalar_reads,
            scalar_writes,
            vector_reads,
            vector_writes,
        }
    }

    /// That of a remedy, whose registers are no part of any hazard.
    #[inline(never)]
    pub fn of_inserted(inst: &Inst) -> Self {
        Self::new(
            (inst, inst.opcode().encoding()),
            &[],
            &[],
            Heeded {
                vector_sources: true,
                special_sources: false,
            },
        )
    }

    #[inline]
    pub const fn is(&self, any_of: Kinds) -> bool {
        self.kinds.intersects(any_of)
    }

    /// Whether one of the two may write a register that the other reads or writes.
    #[inline]
    pub fn may_meet(&self, other: &Self) -> bool {
        self.vector_writes & (other.vector_reads | other.vector_writes) != 0
            || self.vector_reads & other.vector_writes != 0
            || self
                .scalar_writes
                .intersects(other.scalar_reads | other.scalar_writes)
            || self.scalar_reads.intersects(other.scalar_writes)
    }
}

#[inline(always)]
fn footprint(touches: &[Touch]) -> (Scalars, u64) {
    let (mut scalars, mut vectors) = (Scalars::empty(), 0);
    for reg in touches.iter().map(|touch| touch.reg) {
        match reg.index().filter(|_| reg.is_vector()) {
            Some(index) => {
                let groups = (index % 4 + reg.dwords()).div_ceil(4);
                let apart = if reg.bank() == Bank::Agpr { 32 } else { 0 };
                vectors |= ((1u64 << groups) - 1).rotate_left(index / 4 + apart);
            }
            None => scalars |= Scalars::of(reg),
        }
    }
    (scalars, vectors)
}

/// The register that the operand with this role names, if it is among `touches`.
#[inline]
pub(super) fn register(inst: &Inst, touches: &[Touch], role: OperandRole) -> Option<Reg> {
    let touch = touches.iter().find(|touch| touch.role(inst) == Some(role));
    touch.map(|touch| touch.reg)
}

#[inline]
pub(super) fn is_lane_mask(inst: &Inst, touch: &Touch) -> bool {
    touch
        .operand
        .and_then(|position| inst.slot(position.into()))
        .is_some_and(|slot| slot.is_lane_mask())
}

/// The operand through which a register is read, if that is another: `src_vccz` for `vcc`.
#[inline]
pub(super) fn derived_value(inst: &Inst, touch: &Touch) -> Option<Special> {
    let position = touch
        .operand
        .filter(|_| touch.reg.bank() == Bank::Special)?;
    let named = inst.register(position.into())?;
    named.special().filter(|_| named != touch.reg)
}

#[inline]
fn by_special_sources(inst: &Inst, reads: &[Touch]) -> Kinds {
    let mut kinds = Kinds::empty();
    for touch in reads {
        if touch.operand.is_some() && touch.reg.bank() == Bank::Special {
            kinds |= match derived_value(inst, touch) {
                Some(Special::Vccz) => Kinds::READS_VCCZ,
                Some(Special::Execz) => Kinds::READS_EXECZ,
                Some(Special::LdsDirect) => Kinds::INDEXED_BY_M0,
                _ => Kinds::READS_SCRATCH_BASE
                    .when(touch.reg.overlaps(Special::FlatScratchBase.reg())),
            };
        }
    }
    kinds
}

fn vector_memory(inst: &Inst, reads: &[Touch]) -> Kinds {
    let properties = inst.opcode().properties();
    if properties.contains(Properties::LDS_DMA) {
        let is_unlisted = inst.opcode().encoding() == Encoding::Buffer
            && inst.opcode().operation() != Some(Operation::StoreFromLds);
        let by_m0 = if is_unlisted {
            Kinds::BUFFER_TO_LDS
        } else {
            Kinds::INDEXED_BY_M0
        };
        return Kinds::VMEM | Kinds::LDS_DMA | by_m0;
    }
    if !properties.contains(Properties::STORES) {
        return Kinds::VMEM;
    }
    let width = match register(inst, reads, Vdata).filter(|data| data.dwords() > 2) {
        None => Kinds::empty(),
        Some(_) if register(inst, reads, Soffset).is_some() => Kinds::WIDE_STORE_WITH_SGPR,
        Some(_) => Kinds::WIDE_STORE,
    };
    Kinds::VMEM | width | store_or_atomic(inst)
}

fn store_or_atomic(inst: &Inst) -> Kinds {
    let (opcode, generation) = (inst.opcode(), inst.target().generation());
    if opcode.properties().contains(Properties::ATOMIC) {
        Kinds::FLOAT_ATOMIC
            .when(generation == Generation::Gfx10 && opcode.mnemonic().contains("_atomic_f"))
    } else {
        Kinds::SYSTEM_STORE.when(
            generation >= Generation::Gfx12
                && opcode.operation() != Some(Operation::WriteBackGlobal)
                && opcode.operation() != Some(Operation::InvalidateGlobal)
                && inst.modifier(ModifierKind::Scope) == Some(SCOPE_SYS),
        )
    }
}

fn buffer(inst: &Inst) -> Kinds {
    let has_bits = inst.target().processor().is_gfx10_before_1030()
        && inst
            .modifier(ModifierKind::Offset)
            .is_some_and(|offset| offset & 0b110 != 0);
    Kinds::BUFFER_OR_IMAGE | Kinds::OFFSET_BITS_1_OR_2.when(has_bits)
}

fn image(inst: &Inst) -> Kinds {
    let mut kinds = Kinds::VMEM | Kinds::BUFFER_OR_IMAGE;
    if inst.target().generation() == Generation::Gfx10 {
        kinds |=
            Kinds::NSA.when(inst.size_bytes() > 8) | Kinds::LONG_NSA.when(inst.size_bytes() >= 16);
    }
    if inst.opcode().properties().contains(Properties::STORES) {
        kinds |= store_or_atomic(inst);
    }
    kinds
}

fn data_share(inst: &Inst, scalar_reads: Scalars) -> Kinds {
    let is_gws = inst.opcode().properties().contains(Properties::GWS);
    let is_gds = scalar_reads.contains(Scalars::M0) && inst.modifier(ModifierKind::Gds) == Some(1);
    Kinds::LDS | Kinds::GWS.when(is_gws) | Kinds::MESSAGE_OR_GDS.when(is_gds)
}

fn matrix(inst: &Inst) -> Kinds {
    let properties = inst.opcode().properties();
    if properties.contains(Properties::DGEMM) {
        Kinds::DGEMM
    } else if properties.contains(Properties::XDL) || !inst.target().has(Features::GFX940_INSTS) {
        Kinds::XDL
    } else {
        Kinds::SGEMM
    }
}

#[inline]
fn vector(inst: &Inst, encoding: Encoding) -> Kinds {
    let (properties, target) = (inst.opcode().properties(), inst.target());
    let unit = if properties.contains(Properties::TRANSCENDENTAL) {
        Kinds::TRANSCENDENTAL
    } else if properties.contains(Properties::DOT) {
        Kinds::DOT
    } else {
        Kinds::OTHER_ALU
    };
    unit | match encoding {
        Encoding::Dpp => Kinds::DPP,
        Encoding::Interpolation => Kinds::INDEXED_BY_M0,
        Encoding::Wmma
            if properties.contains(Properties::XDL) && target.has(Features::GFX1250_INSTS) =>
        {
            return Kinds::XDL_WMMA;
        }
        Encoding::Wmma => return Kinds::OTHER_WMMA,
        Encoding::Sdwa | Encoding::Vop3 | Encoding::Vop3p if target.has(Features::GFX940_INSTS) => {
            by_selects(inst)
        }
        _ => Kinds::empty(),
    }
}

#[inline]
fn by_selects(inst: &Inst) -> Kinds {
    match inst.opcode().encoding() {
        Encoding::Sdwa => {
            let select = inst.modifier(ModifierKind::DstSel);
            Kinds::SHIFTS_RESULT.when(select.is_some_and(|select| select != WHOLE_DWORD))
        }
        // The bits after those of the sources are the result's.
        Encoding::Vop3 => match inst.modifier(ModifierKind::OpSel) {
            None | Some(0) => Kinds::empty(),
            Some(bits) => Kinds::SHIFTS_RESULT.when(bits >> (inst.operands().count() - 1) != 0),
        },
        _ => Kinds::PACKED.when(
            inst.modifier(ModifierKind::OpSelHi)
                .is_some_and(|bits| bits & 1 != 0),
        ),
    }
}

fn with_operation(unit: Kinds, operation: Operation, inst: &Inst, scalar_reads: Scalars) -> Kinds {
    let instead = |kind| (unit - Kinds::OTHER_ALU - Kinds::PACKED) | kind;
    let more = match operation {
        Operation::AccRead => return instead(Kinds::AGPR_READ),
        Operation::AccWrite => return instead(Kinds::AGPR_WRITE),
        Operation::VectorNop => return instead(Kinds::VECTOR_NOP),
        Operation::LoadParameter => return Kinds::LDS_DIRECT,
        Operation::Version => return Kinds::SALU,
        Operation::SetVskip => return Kinds::SALU | Kinds::SET_VSKIP,
        Operation::ReadLane => Kinds::READS_LANE | Kinds::SELECTS_LANE,
        Operation::ReadFirstLane => Kinds::READS_LANE,
        Operation::WriteLane => Kinds::SELECTS_LANE,
        Operation::Permlane => Kinds::PERMLANE,
        Operation::PermlaneSwap => Kinds::PERMLANE | Kinds::PERMLANE_SWAP,
        Operation::DivFmas => Kinds::DIV_FMAS,
        Operation::FmaF64 => Kinds::FMA_F64,
        Operation::Shift64 => Kinds::SHIFT_64,
        Operation::MultiplyAdd64 => Kinds::MAD_64,
        // The last source's bit of `op_sel` helps to choose the result's byte.
        Operation::ConvertIntoByte => {
            let bits = inst.modifier(ModifierKind::OpSel);
            Kinds::SHIFTS_RESULT.when(bits.is_some_and(|bits| bits >> 2 != 0))
        }
        Operation::RoundIntoFp4 => Kinds::SHIFTS_RESULT,
        Operation::SendMessage => {
            let is_dealloc = inst.target().generation() >= Generation::Gfx11
                && simm16(inst) == MSG_DEALLOC_VGPRS;
            Kinds::MESSAGE_OR_GDS | Kinds::DEALLOC.when(is_dealloc)
        }
        Operation::TraceData => Kinds::MESSAGE_OR_GDS,
        Operation::ScalarMoveRelative | Operation::LdsByThread => Kinds::INDEXED_BY_M0,
        Operation::InvalidateScalarCache => Kinds::SCALAR_INVALIDATE,
        Operation::AsyncBarrierArrive => Kinds::ASYNC_ARRIVE,
        Operation::Nop => Kinds::NOP,
        Operation::DelayAlu => Kinds::DELAY,
        Operation::Clause => Kinds::CLAUSE,
        Operation::BranchOnVcc => Kinds::VCC_BRANCH,
        Operation::BarrierWait => Kinds::BARRIER,
        Operation::SetPrefetchMode => Kinds::PREFETCH_MODE,
        Operation::ReturnFromException => Kinds::TRAP_RETURN,
        Operation::SetVgprMsb => Kinds::SET_VGPR_MSB,
        Operation::SetPriority => Kinds::SET_PRIORITY,
        Operation::SetHalt => Kinds::SET_HALT,
        Operation::SetDenormMode => Kinds::SET_DENORM,
        Operation::GetReg => controls::register_read(inst),
        Operation::SetReg => controls::register_written(inst),
        _ if unit.contains(Kinds::SALU) => match controls::wait(inst, operation) {
            // An SGPR adds to the count, which is then not known.
            Some(_) if !scalar_reads.is_empty() => return Kinds::SALU | Kinds::COUNTER_WAIT,
            Some(wait) => return Kinds::SALU | wait,
            None => Kinds::empty(),
        },
        _ => Kinds::empty(),
    };
    unit | more
}
