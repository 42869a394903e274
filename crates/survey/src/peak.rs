//! What is live where a kernel needs the most registers, and what one more wave would take.

use amdgpu_analysis::{Bank, Pressure, Program};
use amdgpu_object::{Kernel, Usage};
use amdgpu_regs::budget::Budget;
use serde::Serialize;

/// Why a kernel has its peak. It serializes as the keys that `--kernel` adds to `gfxq pressure --json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Peak {
    /// The registers that are live at the [peak](Pressure::peak_address), in order.
    pub live_at_peak: Vec<Held>,
    /// What the next step of occupancy takes, unless no use of registers or LDS would gain a wave.
    pub next_step: Option<NextStep>,
}

/// Registers that are live together.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Held {
    /// The register or tuple, as in assembly.
    pub reg: String,
    /// The address of the nearest instruction that sets it, unless it comes from the entry or a call.
    pub set_at: Option<u64>,
    /// The address of the nearest that reads it, if one does.
    pub next_read_at: Option<u64>,
}

/// What a kernel must give up for more waves.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct NextStep {
    /// The occupancy that it would have.
    pub waves_per_simd: u32,
    /// The vector registers that each wave may then have. In a shared file, AGPRs count too.
    pub most_vgprs: u32,
    /// How many of those that are allocated must go.
    pub allocated_vgprs_over: u32,
    /// How many must no longer be live at once. If none, a tighter allocation is enough.
    pub live_vgprs_over: u32,
    /// How many allocated SGPRs must go.
    pub sgprs_over: u32,
    /// How many bytes of LDS must go.
    pub lds_over: u32,
}

impl Peak {
    /// `program` is the kernel's, and `pressure` the program's.
    pub fn new(kernel: &Kernel<'_>, program: &Program, pressure: &Pressure) -> Self {
        let address = |step: usize| program.steps()[step].address();
        let values = (pressure.peak_address()).map_or(Vec::new(), |it| program.live_values(it));
        let counted = values
            .into_iter()
            .filter(|it| matches!(it.reg().bank(), Bank::Sgpr | Bank::Vgpr | Bank::Agpr));
        let held = counted.map(|value| Held {
            reg: value.reg().to_string(),
            set_at: value.set_by().map(address),
            next_read_at: value.next_read_by().map(address),
        });
        Self {
            live_at_peak: held.collect(),
            next_step: NextStep::new(kernel, pressure),
        }
    }
}

impl NextStep {
    fn new(kernel: &Kernel<'_>, pressure: &Pressure) -> Option<Self> {
        let (budget, usage) = (Budget::new(kernel.target()), kernel.usage());
        let next = kernel.occupancy().ok()?.next_step()?;
        let most_vgprs = budget.max_vgprs(next.waves_per_simd()).ok()?;
        let over = |usage: Usage| {
            let combined = budget.combined_vgprs(usage.vgprs(), usage.agprs()).ok()?;
            Some(combined.saturating_sub(most_vgprs))
        };
        let sgprs = usage.sgprs().zip(next.usage().sgprs());
        Some(Self {
            waves_per_simd: next.waves_per_simd(),
            most_vgprs,
            allocated_vgprs_over: over(usage)?,
            live_vgprs_over: over(pressure.at_peak(usage))?,
            sgprs_over: sgprs.map_or(0, |(now, then)| now.saturating_sub(then)),
            lds_over: usage.lds_bytes().saturating_sub(next.usage().lds_bytes()),
        })
    }
}
