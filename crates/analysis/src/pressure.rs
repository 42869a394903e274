//! Register pressure: how many registers are allocated, named and live.

use alloc::vec::Vec;

use amdgpu_regs::Bank;
use amdgpu_regs::budget::{Budget, ExtraSgprs};
use amdgpu_regs::occupancy::Usage;
use amdgpu_targets::Target;

use crate::allocation::{self, Named};
use crate::program::{Exit, Program, Reason};

const BANKS: [Bank; 3] = [Bank::Sgpr, Bank::Vgpr, Bank::Agpr];

#[inline]
fn position(bank: Bank) -> Option<usize> {
    match bank {
        Bank::Sgpr => Some(0),
        Bank::Vgpr => Some(1),
        Bank::Agpr => Some(2),
        _ => None,
    }
}

/// How many registers are live before one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LiveCounts([u16; BANKS.len()]);

impl LiveCounts {
    /// The live SGPRs, VGPRs or AGPRs. One of which only a half is live counts. Other banks give 0.
    pub fn count(self, bank: Bank) -> u32 {
        position(bank).map_or(0, |position| self.0[position].into())
    }
}

/// The registers that a [`Program`] is given, names and needs.
///
/// A register is live if something may have set it and something may read that value. A write to
/// one half, one lane or the lanes of a narrowed `exec` does not end the life of the rest: the
/// analysis traces the inactive lanes through the masks that `exec` is saved in. A result that
/// nothing reads counts until the next instruction, and a load's until it is waited for. A call
/// reads every argument register that is set, so with calls the peak is an estimate.
#[derive(Clone, Debug)]
pub struct Pressure {
    target: Target,
    named: Named,
    allocated: [Option<u32>; BANKS.len()],
    live: Vec<LiveCounts>,
    peak_address: Option<u64>,
    /// No code was left unread, and no register's number is unknown.
    is_whole: bool,
    is_exact: bool,
}

impl Program {
    /// Where VGPRs and AGPRs share the allocation, each bank gets its own part.
    fn allocated(&self, bank: Bank, named: &Named) -> Option<u32> {
        let descriptor = self.descriptor.as_ref()?;
        let room = allocation::room(bank, descriptor, named, self.target)?;
        let first_agpr = descriptor
            .accum_offset(self.target)
            .filter(|_| bank == Bank::Vgpr);
        Some(first_agpr.map_or(room, |offset| offset.min(room)))
    }

    /// Counts the registers that are taken before each instruction: those that
    /// [`for_each_live`](Self::for_each_live) gives, and results that nothing reads. Such a result counts
    /// before the next instruction, and a load's until it is waited for.
    pub fn pressure(&self) -> Pressure {
        let (target, named) = (self.target, self.named);
        let (mut live, mut counts) = (
            Vec::with_capacity(self.steps.len()),
            LiveCounts([0; BANKS.len()]),
        );
        self.for_each_change(|step, reg, is_taken| {
            while live.len() < step {
                live.push(counts);
            }
            if let Some(position) = position(reg.bank()) {
                let count = &mut counts.0[position];
                *count = if is_taken { *count + 1 } else { *count - 1 };
            }
        });
        live.resize(self.steps.len(), counts);
        let vectors = |counts: &LiveCounts| counts.count(Bank::Vgpr) + counts.count(Bank::Agpr);
        let peak = live
            .iter()
            .zip(&self.steps)
            .rev()
            .max_by_key(|(counts, _)| vectors(counts));
        let is_followed = self
            .dead_ends
            .iter()
            .all(|it| matches!(it.reason, Reason::RunsOn));
        let is_read = self
            .dead_ends
            .iter()
            .all(|it| matches!(it.reason, Reason::RunsOn | Reason::Outside { .. }));
        let is_indexed = self.steps.iter().any(|step| step.is_indexed);
        Pressure {
            target,
            named,
            allocated: BANKS.map(|bank| self.allocated(bank, &named)),
            peak_address: peak.map(|(_, step)| step.address),
            live,
            is_whole: is_read && !is_indexed,
            is_exact: is_followed
                && !self.is_function
                && self.blocks.iter().all(|block| block.exit != Exit::Call)
                && !is_indexed,
        }
    }
}

impl Pressure {
    /// How many SGPRs, VGPRs or AGPRs the descriptor lets the code name. There is no such figure
    /// without a descriptor, or for VGPRs that the wave allocates as it runs.
    pub fn allocated(&self, bank: Bank) -> Option<u32> {
        self.allocated[position(bank)?]
    }

    /// One past the highest SGPR, VGPR or AGPR that the code names.
    pub fn used(&self, bank: Bank) -> u32 {
        self.named.count(bank)
    }

    /// The most SGPRs, VGPRs or AGPRs that are live at once.
    pub fn peak(&self, bank: Bank) -> u32 {
        self.live
            .iter()
            .map(|counts| counts.count(bank))
            .max()
            .unwrap_or(0)
    }

    /// The first instruction before which the most VGPRs and AGPRs together are live.
    pub fn peak_address(&self) -> Option<u64> {
        self.peak_address
    }

    /// What is live before each of the program's [`steps`](Program::steps).
    pub fn live(&self) -> &[LiveCounts] {
        &self.live
    }

    /// Whether every path and register is known. In a function, and with a call, an unknown jump,
    /// an indexed register or undecodable bytes, the peaks are estimates.
    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// `usage` with its registers brought down to the peaks, from which
    /// [`Budget::occupancy`] tells what a perfect allocation would gain. Code that was not read, or that
    /// indexes registers, may need all that is allocated, so then `usage` comes back as it is.
    pub fn at_peak(&self, usage: Usage) -> Usage {
        if !self.is_whole {
            return usage;
        }
        let extra = Budget::new(self.target).extra_sgprs(self.named.extra_sgprs | ExtraSgprs::VCC);
        let sgprs = (self.peak(Bank::Sgpr) + extra).min(usage.sgprs().unwrap_or(u32::MAX));
        usage
            .with_vgprs(self.peak(Bank::Vgpr))
            .with_agprs(self.peak(Bank::Agpr))
            .with_sgprs(sgprs)
    }
}
