//! The counters of outstanding memory operations, and the instructions that wait on them.

use alloc::vec::Vec;

use amdgpu_codec::Inst;
use amdgpu_operands::control::WaitCounts;
use amdgpu_operands::{
    Instruction, InstructionEncoding, Operand, Operation, Statement, instruction,
};
use amdgpu_regs::{Reg, Special};
use amdgpu_targets::{Generation, Target};
use strum::{EnumCount, VariantArray};

use crate::operands::{constant, simm16};
use crate::program::{Exit, Program};

/// A counter, by its name on gfx12.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumCount, strum::VariantArray,
)]
pub(super) enum Counter {
    /// `vmcnt` before gfx12. It then counts samples too, and before gfx10 stores.
    Load,
    /// `vscnt` on gfx10 and gfx11.
    Store,
    Sample,
    Bvh,
    Export,
    /// `lgkmcnt` before gfx12. It then counts scalar memory and messages too.
    Lds,
    /// Scalar memory and messages.
    Scalar,
    /// The addresses that gfx1250 has yet to translate.
    Translation,
    Async,
    Tensor,
}

impl Counter {
    /// The most that it holds. An operation that would pass this is not issued until one ends.
    #[inline]
    pub fn limit(self, generation: Generation) -> u8 {
        match self {
            Self::Load if generation < Generation::Gfx9 => 15,
            Self::Lds if generation < Generation::Gfx10 => 15,
            Self::Export | Self::Bvh => 7,
            Self::Scalar => 31,
            _ => 63,
        }
    }

    fn instruction(self) -> Instruction {
        match self {
            Self::Load => instruction!(s_wait_loadcnt),
            Self::Store => instruction!(s_wait_storecnt),
            Self::Sample => instruction!(s_wait_samplecnt),
            Self::Bvh => instruction!(s_wait_bvhcnt),
            Self::Export => instruction!(s_wait_expcnt),
            Self::Lds => instruction!(s_wait_dscnt),
            Self::Scalar => instruction!(s_wait_kmcnt),
            Self::Translation => instruction!(s_wait_xcnt),
            Self::Async => instruction!(s_wait_asynccnt),
            Self::Tensor => instruction!(s_wait_tensorcnt),
        }
    }
}

/// The value that each counter must have fallen to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Wait([u8; Counter::COUNT]);

impl Wait {
    pub const NONE: Self = Self([u8::MAX; Counter::COUNT]);
    pub const ALL: Self = Self([0; Counter::COUNT]);

    #[inline]
    pub fn count(&self, counter: Counter) -> u8 {
        self.0[counter as usize]
    }

    #[must_use]
    #[inline]
    pub fn and(mut self, counter: Counter, count: u8) -> Self {
        self.0[counter as usize] = count.min(self.count(counter));
        self
    }

    /// Whether it asks anything of `counter`.
    #[inline]
    pub fn is_on(&self, counter: Counter) -> bool {
        self.count(counter) != u8::MAX
    }

    /// The wait that does the work of both.
    #[must_use]
    pub fn with(self, other: &Self) -> Self {
        Self(core::array::from_fn(|index| {
            self.0[index].min(other.0[index])
        }))
    }

    /// What either of the two is sure to do.
    #[must_use]
    pub fn or(self, other: &Self) -> Self {
        Self(core::array::from_fn(|index| {
            self.0[index].max(other.0[index])
        }))
    }

    /// What `step` waits for, if it is a wait.
    #[inline]
    pub fn at(program: &Program, step: usize) -> Option<Self> {
        use InstructionEncoding::{Sopk, Sopp};
        matches!(program.steps[step].encoding, Sopp | Sopk)
            .then(|| Self::of_scalar(program, step))?
    }

    fn of_scalar(program: &Program, step: usize) -> Option<Self> {
        let (inst, target) = (&program.steps[step].inst, program.target);
        let bits = simm16(inst);
        let pair = |counter| {
            let [lds, other] = bits.to_le_bytes().map(|count| count & 0x3f);
            Some(Self::NONE.and(counter, other).and(Counter::Lds, lds))
        };
        let counter = match inst.opcode().operation()? {
            Operation::WaitCounts if target.generation() < Generation::Gfx12 => {
                return Some(Self::packed(WaitCounts::decode(bits, target)));
            }
            // gfx12 ignores the operand of `s_waitcnt`.
            Operation::WaitCounts | Operation::WaitIdle => return Some(Self::ALL),
            Operation::WaitLoadsAndLds => return pair(Counter::Load),
            Operation::WaitStoresAndLds => return pair(Counter::Store),
            Operation::WaitLoads => Counter::Load,
            Operation::WaitStores => Counter::Store,
            Operation::WaitSamples => Counter::Sample,
            Operation::WaitBvh => Counter::Bvh,
            Operation::WaitExports => Counter::Export,
            Operation::WaitLds => Counter::Lds,
            Operation::WaitScalar => Counter::Scalar,
            Operation::WaitTranslations => Counter::Translation,
            Operation::WaitAsync => Counter::Async,
            Operation::WaitTensors => Counter::Tensor,
            _ => return None,
        };
        let Some(added) = program.reads(step).iter().find(|it| it.operand.is_some()) else {
            return Some(Self::NONE.and(counter, u8::try_from(bits).unwrap_or(u8::MAX)));
        };
        // gfx10 and gfx11 add an SGPR, in the counter's own width. An unknown sum promises nothing.
        let mask = counter.limit(target.generation());
        let sum = constant_before(program, step, added.reg)?.wrapping_add(bits.into());
        Some(Self::NONE.and(counter, sum as u8 & mask))
    }

    fn packed(counts: WaitCounts) -> Self {
        let count = |field: Option<u8>| field.unwrap_or(u8::MAX);
        Self::NONE
            .and(Counter::Load, count(counts.vm()))
            .and(Counter::Export, count(counts.exports()))
            .and(Counter::Lds, count(counts.lgkm()))
    }

    /// The fewest instructions that wait for this.
    pub fn instructions(mut self, target: Target) -> Vec<Inst> {
        let make = |instruction, operands: &[Operand]| {
            Inst::new(Statement::new(instruction, operands), target).ok()
        };
        let mut take = |counter: Counter| {
            let count = core::mem::replace(&mut self.0[counter as usize], u8::MAX);
            (count != u8::MAX).then_some(count)
        };
        let mut insts = Vec::new();
        if target.generation() < Generation::Gfx12 {
            let (vm, exports, lgkm) = (
                take(Counter::Load),
                take(Counter::Export),
                take(Counter::Lds),
            );
            let counts = Ok(WaitCounts::none(target))
                .and_then(|it| vm.map_or(Ok(it), |count| it.with_vm(count)))
                .and_then(|it| exports.map_or(Ok(it), |count| it.with_exports(count)))
                .and_then(|it| lgkm.map_or(Ok(it), |count| it.with_lgkm(count)));
            let counts = counts.ok().filter(|_| vm.or(exports).or(lgkm).is_some());
            insts
                .extend(counts.and_then(|it| {
                    make(instruction!(s_waitcnt), &[u32::from(it.encode()).into()])
                }));
            insts.extend(take(Counter::Store).and_then(|count| {
                make(
                    instruction!(s_waitcnt_vscnt),
                    &[Special::Null.reg().into(), u32::from(count).into()],
                )
            }));
            return insts;
        }
        let mut lds = take(Counter::Lds).map(u32::from);
        let paired = |counter| match counter {
            Counter::Load => Some(instruction!(s_wait_loadcnt_dscnt)),
            Counter::Store => Some(instruction!(s_wait_storecnt_dscnt)),
            _ => None,
        };
        for &counter in Counter::VARIANTS {
            let count = if counter == Counter::Lds {
                lds.take()
            } else {
                take(counter).map(u32::from)
            };
            let Some(count) = count else { continue };
            insts.extend(
                match paired(counter).and_then(|pair| Some((pair, lds.take()?))) {
                    Some((pair, lds)) => make(pair, &[(count << 8 | lds).into()]),
                    None => make(counter.instruction(), &[count.into()]),
                },
            );
        }
        insts
    }
}

/// The constant that a move has put in `reg`, on the only path to `step`.
#[cold]
fn constant_before(program: &Program, step: usize, reg: Reg) -> Option<u32> {
    /// It bounds the time for code that waits like this everywhere.
    const MOST_STEPS: usize = 1000;
    let before = |&step: &usize| {
        let block = program.block_of(step);
        match program.predecessors(block) {
            _ if step > program.blocks[block].steps.start => Some(step - 1),
            &[only]
                if program.blocks[only].exit == Exit::Direct
                    && !program.entries.contains(&block) =>
            {
                Some(program.blocks[only].steps.end - 1)
            }
            _ => None,
        }
    };
    let mut earlier = core::iter::successors(before(&step), before).take(MOST_STEPS);
    let setter =
        earlier.find(|&step| program.writes(step).iter().any(|it| it.reg.overlaps(reg)))?;
    let inst = &program.steps[setter].inst;
    let is_move = inst.opcode().operation() == Some(Operation::ScalarMove)
        && program.writes(setter)[0].reg == reg;
    constant(inst, 1, true).filter(|_| is_move)
}
