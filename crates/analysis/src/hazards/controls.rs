//! What the constant of a scalar control instruction means.

use amdgpu_codec::Inst;
use amdgpu_operands::Operation;
use amdgpu_operands::control::WaitCounts;
use amdgpu_targets::{Generation, Target};

use super::kinds::Kinds;
use crate::operands::MODE;
pub(super) use crate::operands::{hardware_field, simm16};

const STATUS: u32 = 2;
const TRAP_STATUS: u32 = 3;
const STATE_PRIV: u32 = 4;
const EXCP_FLAG_PRIV: u32 = 17;
const EXCP_FLAG_USER: u32 = 18;
pub(super) const SCRATCH_BASE_LO: u32 = 20;
const SCRATCH_BASE_HI: u32 = 21;
const SCHED_MODE: u32 = 26;
const XNACK_STATE_PRIV: u32 = 33;
const XNACK_MASK: u32 = 34;
const VSKIP_BIT: u32 = 28;

/// The kinds of an `s_getreg`.
pub(super) fn register_read(inst: &Inst) -> Kinds {
    Kinds::GET_REG
        | match hardware_field(inst).id() {
            MODE => Kinds::GET_MODE,
            _ if inst.target().generation() < Generation::Gfx12 => Kinds::empty(),
            STATUS => Kinds::GET_STATUS,
            STATE_PRIV => Kinds::GET_STATE_PRIV,
            EXCP_FLAG_PRIV | EXCP_FLAG_USER => Kinds::GET_EXCEPTIONS,
            SCRATCH_BASE_LO | SCRATCH_BASE_HI => Kinds::READS_SCRATCH_BASE,
            XNACK_STATE_PRIV | XNACK_MASK => Kinds::XNACK_STATE,
            _ => Kinds::empty(),
        }
}

/// The kinds of an `s_setreg`.
pub(super) fn register_written(inst: &Inst) -> Kinds {
    let field = hardware_field(inst);
    let bits = field.first_bit()..field.first_bit() + field.bit_count();
    Kinds::SET_REG
        | match field.id() {
            MODE => Kinds::SET_MODE | Kinds::SET_MODE_VSKIP.when(bits.contains(&VSKIP_BIT)),
            TRAP_STATUS => Kinds::SET_TRAP_STATUS,
            SCHED_MODE => Kinds::SET_SCHEDULING,
            XNACK_STATE_PRIV | XNACK_MASK => Kinds::XNACK_STATE,
            _ => Kinds::empty(),
        }
}

/// The most wait states that one `s_nop` gives: its count has three bits before gfx8, and then four.
#[inline]
pub(super) fn longest_nop(target: Target) -> u32 {
    if target.generation() < Generation::Gfx8 {
        8
    } else {
        16
    }
}

/// The wait states that an instruction of these kinds gives. `s_nop N` gives N + 1, as far as the
/// processor reads N.
#[inline]
pub(super) fn wait_states(inst: &Inst, kinds: Kinds) -> u8 {
    if kinds.contains(Kinds::NOP) {
        (u32::from(simm16(inst)) % longest_nop(inst.target()) + 1) as u8
    } else {
        1
    }
}

/// A counter of `s_wait_alu`, as its bits in the constant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct AluCounter(u16);

impl AluCounter {
    /// Vector instructions that have yet to write a VGPR.
    pub const VA_VDST: Self = Self(0xf000);
    /// Those that have yet to write an SGPR.
    pub const VA_SDST: Self = Self(0x0e00);
    /// Those that have yet to read one.
    const VA_SSRC: Self = Self(0x0100);
    const HOLD_CNT: Self = Self(0x0080);
    /// Memory instructions that have yet to read their sources.
    pub const VM_VSRC: Self = Self(0x001c);
    /// Vector instructions that have yet to write `vcc`.
    pub const VA_VCC: Self = Self(0x0002);
    /// Scalar instructions that have yet to write an SGPR.
    pub const SA_SDST: Self = Self(0x0001);

    pub const ALL: [Self; 7] = [
        Self::VA_VDST,
        Self::VA_SDST,
        Self::VA_SSRC,
        Self::HOLD_CNT,
        Self::VM_VSRC,
        Self::VA_VCC,
        Self::SA_SDST,
    ];

    /// The count that waits for nothing.
    pub const fn greatest(self) -> u16 {
        self.count(u16::MAX)
    }

    #[inline]
    pub const fn count(self, bits: u16) -> u16 {
        (bits & self.0) >> self.0.trailing_zeros()
    }

    /// `bits` with a count of at most `count`.
    pub fn lowered(self, bits: u16, count: u16) -> u16 {
        bits & !self.0 | self.count(bits).min(count) << self.0.trailing_zeros()
    }
}

/// What `inst` waits for, if it is a wait.
#[inline]
pub(super) fn wait(inst: &Inst, operation: Operation) -> Option<Kinds> {
    let (bits, is_gfx12) = (
        simm16(inst),
        inst.target().generation() >= Generation::Gfx12,
    );
    let lds = Kinds::NO_LDS | Kinds::NO_SCALAR_LOADS.when(!is_gfx12);
    let with_lds = |other: Kinds| other.when(bits & 0x3f00 == 0) | lds.when(bits & 0x3f == 0);
    let emptied = match operation {
        Operation::WaitAlu => return Some(alu_wait(bits)),
        Operation::WaitIdle => return Some(idle()),
        Operation::WaitCounts if is_gfx12 => return Some(idle()),
        Operation::WaitCounts => {
            let counts = WaitCounts::decode(bits, inst.target());
            let [vm, exports, lgkm] =
                [counts.vm(), counts.exports(), counts.lgkm()].map(|it| it == Some(0));
            Kinds::NO_LOADS.when(vm)
                | Kinds::NO_EXPORTS.when(exports)
                | lds.when(lgkm)
                | Kinds::NO_MEMORY.when(vm && exports && lgkm)
        }
        Operation::WaitLoadsAndLds => with_lds(Kinds::NO_LOADS),
        Operation::WaitStoresAndLds => with_lds(Kinds::NO_STORES),
        Operation::WaitLoads => Kinds::NO_LOADS.when(bits == 0),
        Operation::WaitStores => Kinds::NO_STORES.when(bits == 0),
        Operation::WaitSamples => Kinds::NO_SAMPLES.when(bits == 0),
        Operation::WaitBvh => Kinds::NO_BVH.when(bits == 0),
        Operation::WaitExports => Kinds::NO_EXPORTS.when(bits == 0),
        Operation::WaitLds => lds.when(bits == 0),
        Operation::WaitScalar => Kinds::NO_SCALAR_LOADS.when(bits == 0),
        Operation::WaitTranslations | Operation::WaitAsync | Operation::WaitTensors => {
            Kinds::empty()
        }
        _ => return None,
    };
    Some(Kinds::COUNTER_WAIT | emptied)
}

/// The kinds that say that a counter of memory operations is empty.
pub(super) const EMPTY_COUNTERS: Kinds = Kinds::any(&[
    Kinds::NO_LOADS,
    Kinds::NO_STORES,
    Kinds::NO_SAMPLES,
    Kinds::NO_BVH,
    Kinds::NO_EXPORTS,
    Kinds::NO_LDS,
    Kinds::NO_SCALAR_LOADS,
]);

fn idle() -> Kinds {
    (alu_wait(0) - Kinds::ALU_WAIT) | Kinds::COUNTER_WAIT | Kinds::NO_MEMORY | EMPTY_COUNTERS
}

#[inline]
fn alu_wait(bits: u16) -> Kinds {
    let is_zero = |counter: AluCounter| counter.count(bits) == 0;
    Kinds::ALU_WAIT
        | Kinds::VA_VDST.when(is_zero(AluCounter::VA_VDST))
        | Kinds::VA_SDST.when(is_zero(AluCounter::VA_SDST))
        | Kinds::VA_VCC.when(is_zero(AluCounter::VA_VCC))
        | Kinds::SA_SDST.when(is_zero(AluCounter::SA_SDST))
        | Kinds::VM_VSRC.when(is_zero(AluCounter::VM_VSRC))
        | Kinds::ALU_IDLE.when(AluCounter::ALL.into_iter().all(is_zero))
}
