//! Which registers are live: those that may hold a value which is read later.

mod lanes;
mod masks;
mod ranges;
mod taken;

use alloc::borrow::Cow;
use alloc::vec::Vec;

use amdgpu_abi::CallingConvention;
use amdgpu_operands::Flow;
use amdgpu_regs::{Bank, RegSet};

use crate::program::{Exit, Program};
use crate::solver::{self, Analysis, Edge};
use crate::step::Step;
use crate::written::{self, Written};
use lanes::Live;
pub use ranges::{LiveRange, LiveValue};

/// A call passes its arguments and inputs in the SGPRs below the return address, and in as many
/// VGPRs as this.
const ARGUMENT_VGPRS: u32 = 32;

impl Program {
    /// Calls `visit` with the position in [`steps`](Self::steps) of each instruction, and the
    /// registers that are live before it.
    ///
    /// A register is live if something may have set it and something may read that value. A write
    /// to a half, to one lane or under a narrowed `exec` does not end the life of the rest. A call
    /// reads every argument register that is set.
    pub fn for_each_live(&self, mut visit: impl FnMut(usize, &RegSet)) {
        let tracked = written::all_tracked(self.target);
        let (mut solution, mut needed) = (Solution::new(self), Vec::new());
        for block in 0..self.blocks.len() {
            let (steps, mut live) = (self.blocks[block].steps.clone(), solution.take_end(block));
            needed.extend(steps.clone().rev().map(|step| {
                solution.liveness.step(step, &mut live);
                live.all()
            }));
            let mut written = solution.written_at(block);
            for (step, needed) in steps.zip(needed.drain(..).rev()) {
                visit(step, &(needed & written & tracked));
                Written { program: self }.step(step, &mut written);
            }
        }
    }
}

/// What may be set at the start of each block, and what is read after its end.
struct Solution<'p> {
    liveness: Liveness<'p>,
    starts: Vec<Option<RegSet>>,
    ends: Vec<Option<Live>>,
}

impl<'p> Solution<'p> {
    fn new(program: &'p Program) -> Self {
        let entry = program
            .descriptor
            .and_then(|it| written::at_entry(&it, program.target));
        let entry = entry.unwrap_or_else(|| written::anything(program.target));
        let liveness = Liveness { program };
        Self {
            starts: solver::forward(program, &Written { program }, entry),
            ends: solver::backward(program, &liveness, Live::default()),
            liveness,
        }
    }

    fn written_at(&self, block: usize) -> RegSet {
        self.starts[block].unwrap_or_else(|| written::all_tracked(self.liveness.program.target))
    }

    /// What is live after the last step of `block`. It can be asked for once.
    fn take_end(&mut self, block: usize) -> Live {
        let mut live = self.ends[block].take().unwrap_or_default();
        self.liveness.leave(block, &mut live);
        live
    }
}

struct Liveness<'p> {
    program: &'p Program,
}

impl Liveness<'_> {
    /// Makes live the registers of `bank` that the code names, from `first` to before `end`.
    fn add_range(&self, bank: Bank, first: u32, end: u32, live: &mut Live) {
        let regs = RegSet::from_range(bank, first..end.min(self.program.named.count(bank)))
            .unwrap_or_default();
        *if bank.is_vector() {
            &mut live.active
        } else {
            &mut live.scalars
        } |= regs;
    }

    /// Code that is not known may read anything.
    fn leave(&self, block: usize, live: &mut Live) {
        if self.program.blocks[block].exit == Exit::Unknown {
            for bank in [Bank::Sgpr, Bank::Vgpr, Bank::Agpr] {
                self.add_range(bank, 0, u32::MAX, live);
            }
        }
    }

    /// Whether `step`, after which `live` holds, may start or end the life of a register that it does not touch.
    #[inline]
    fn reaches_far(&self, step: usize, live: &Live) -> bool {
        self.program.steps[step].is_indexed || masks::moves_lanes(self.program, step, live)
    }

    #[inline]
    fn step(&self, step: usize, live: &mut Live) {
        let program = self.program;
        if masks::moves_lanes(program, step, live) {
            masks::trace(program, step, live);
        }
        let Step { inst, encoding, .. } = &program.steps[step];
        if !encoding.is_vector_alu() && inst.opcode().flow() == Flow::Call {
            let return_address = CallingConvention::RETURN_ADDRESS.index().unwrap_or(0);
            self.add_range(Bank::Sgpr, 0, return_address, live);
            self.add_range(Bank::Vgpr, 0, ARGUMENT_VGPRS, live);
            live.add(CallingConvention::STACK_POINTER);
        }
        for write in program.writes(step) {
            if !write.is_indexed && (!write.is_partial || write.reg.is_16_bit()) {
                live.remove(write.reg);
            }
        }
        for read in program.reads(step).iter().filter(|read| !read.is_partial) {
            live.add(read.reg);
            if let Some(first) = read.reg.index().filter(|_| read.is_indexed) {
                self.add_range(read.reg.bank(), first, u32::MAX, live);
            }
        }
    }
}

impl Analysis for Liveness<'_> {
    type State = Live;

    fn join(&self, live: &mut Live, other: &Live) -> bool {
        live.join(other)
    }

    fn transfer(&self, block: usize, live: &mut Live) {
        self.leave(block, live);
        for step in self.program.blocks[block].steps.clone().rev() {
            self.step(step, live);
        }
    }

    /// On the edge that is taken only when no lane is active, the active lanes need nothing.
    fn along<'s>(&self, edge: Edge, live: &'s Live) -> Option<Cow<'s, Live>> {
        Some(if self.program.is_idle(edge.from, edge.to) {
            Cow::Owned(Live {
                active: RegSet::new(),
                ..live.clone()
            })
        } else {
            Cow::Borrowed(live)
        })
    }
}
