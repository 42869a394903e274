//! Which registers may hold a value: those that are set at entry, or written on some path.

use alloc::borrow::Cow;
use core::ops::Range;

use amdgpu_abi::{EntryLayout, KernelDescriptor};
use amdgpu_regs::{Bank, Reg, RegSet, Special};
use amdgpu_targets::Target;

use crate::program::{Exit, Program};
use crate::solver::{Analysis, Edge, EdgeKind};
use crate::step::Touch;

/// Many instructions read these and no rule about unset registers covers them, so they are best found at once.
const ALWAYS_SET: [Reg; 3] = [
    Special::Exec.reg(),
    Special::Mode.reg(),
    Special::FlatScratch.reg(),
];

/// The registers of `bank` from number `first` on.
pub(crate) fn from_number(bank: Bank, first: u32, target: Target) -> RegSet {
    RegSet::from_range(bank, first..bank.register_count(target)).unwrap_or_default()
}

/// What the hardware has filled in when a wave starts, unless the descriptor contradicts itself.
pub(crate) fn at_entry(descriptor: &KernelDescriptor, target: Target) -> Option<RegSet> {
    let layout = EntryLayout::from_descriptor(descriptor, target).ok()?;
    let inputs = layout
        .inputs()
        .iter()
        .filter_map(|(_, location)| location.as_reg());
    let preloaded = layout
        .preload()
        .into_iter()
        .flat_map(|it| it.sgprs())
        .map(|(reg, _)| reg);
    Some(
        inputs
            .chain(preloaded)
            .map(Reg::whole)
            .chain(ALWAYS_SET)
            .collect(),
    )
}

/// Every register that starts with no value, unless it is an input.
pub(crate) fn all_tracked(target: Target) -> RegSet {
    let specials = RegSet::from([Special::Vcc, Special::M0, Special::Scc].map(Special::reg));
    let banks = [Bank::Sgpr, Bank::Vgpr, Bank::Agpr].map(|bank| from_number(bank, 0, target));
    banks.iter().fold(specials, |all, bank| all.union(bank))
}

/// What may be set where nothing is known.
pub(crate) fn anything(target: Target) -> RegSet {
    all_tracked(target) | RegSet::from(ALWAYS_SET)
}

/// Whether [`all_tracked`] has `reg`.
#[inline]
pub(crate) fn is_tracked(reg: Reg) -> bool {
    match reg.bank() {
        Bank::Sgpr | Bank::Vgpr | Bank::Agpr => true,
        _ => [Special::Vcc, Special::M0, Special::Scc]
            .iter()
            .any(|it| it.reg().contains(reg)),
    }
}

pub(crate) struct Written<'p> {
    pub program: &'p Program,
}

impl Written<'_> {
    #[inline]
    pub fn step(&self, step: usize, written: &mut RegSet) {
        let program = self.program;
        for write in program.writes(step) {
            written.insert(write.reg.whole());
            if write.is_indexed && write.reg.index().is_some() {
                *written |= from_number(write.reg.bank(), 0, program.target);
            }
        }
    }

    /// Goes through a block, and shows `visit` each step that touches a register which is not set yet,
    /// with what is set before it. Few do, and one loop over the block's touches finds them.
    #[inline]
    pub fn scan(&self, block: usize, written: &mut RegSet, mut visit: impl FnMut(usize, &RegSet)) {
        let (
            program,
            Range {
                start: mut step,
                end,
            },
        ) = (self.program, self.program.blocks[block].steps.clone());
        let (mut first, last) = (
            program.steps[step].reads().start,
            program.steps[end - 1].writes().end,
        );
        let is_new =
            |written: &RegSet, touch: &Touch| !written.contains(touch.reg) | touch.is_indexed;
        while let Some(offset) = program.touches[first..last]
            .iter()
            .position(|it| is_new(written, it))
        {
            while program.steps[step].writes().end <= first + offset {
                step += 1;
            }
            visit(step, written);
            self.step(step, written);
            first = program.steps[step].writes().end;
        }
    }
}

impl Analysis for Written<'_> {
    type State = RegSet;

    fn join(&self, written: &mut RegSet, other: &RegSet) -> bool {
        let is_new = !other.is_subset(written);
        if is_new {
            *written |= *other;
        }
        is_new
    }

    fn transfer(&self, block: usize, written: &mut RegSet) {
        self.scan(block, written, |_, _| {});
    }

    /// A function may return results in any register.
    fn along<'s>(&self, edge: Edge, written: &'s RegSet) -> Option<Cow<'s, RegSet>> {
        Some(
            if self.program.blocks[edge.from].exit == Exit::Call && edge.kind == EdgeKind::Next {
                Cow::Owned(anything(self.program.target))
            } else {
                Cow::Borrowed(written)
            },
        )
    }
}
