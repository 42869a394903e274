//! A kernel's register pressure, and the occupancy that it would allow.

use amdgpu_analysis::{Bank, Pressure};
use amdgpu_object::{Kernel, Metadata};
use amdgpu_regs::budget::Budget;
use serde::Serialize;

/// The registers that a kernel is given, names and needs. It serializes as an object of
/// `gfxq pressure --json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the counts are those of `Pressure`")]
pub struct Measure {
    pub file: String,
    pub target: String,
    pub name: String,
    pub allocated_vgprs: Option<u32>,
    pub used_vgprs: u32,
    pub peak_vgprs: u32,
    pub allocated_agprs: Option<u32>,
    pub used_agprs: u32,
    pub peak_agprs: u32,
    pub allocated_sgprs: Option<u32>,
    pub used_sgprs: u32,
    pub peak_sgprs: u32,
    pub peak_address: Option<u64>,
    /// Waves per SIMD, if the kernel fits the processor.
    pub occupancy: Option<u32>,
    /// The same with only the live registers allocated. If some code was not read, no gain is claimed.
    pub occupancy_at_peak: Option<u32>,
    pub exact: bool,
}

impl Measure {
    /// `pressure` is that of the kernel's [`program`](Kernel::program).
    pub fn new(file: &str, kernel: &Kernel<'_>, pressure: &Pressure) -> Self {
        let (budget, usage) = (Budget::new(kernel.target()), kernel.usage());
        let waves = |usage| Some(budget.occupancy(usage).ok()?.waves_per_simd());
        // A shader has no descriptor, and its object may state what it is given.
        let is_stated = kernel.is_shader() && kernel.metadata().and_then(Metadata::vgprs).is_some();
        let allocated =
            |bank, stated: Option<u32>| pressure.allocated(bank).or(stated.filter(|_| is_stated));
        Self {
            file: file.to_owned(),
            target: kernel.target().id().to_string(),
            name: kernel.name().to_owned(),
            allocated_vgprs: allocated(Bank::Vgpr, Some(usage.vgprs())),
            used_vgprs: pressure.used(Bank::Vgpr),
            peak_vgprs: pressure.peak(Bank::Vgpr),
            allocated_agprs: allocated(Bank::Agpr, Some(usage.agprs())),
            used_agprs: pressure.used(Bank::Agpr),
            peak_agprs: pressure.peak(Bank::Agpr),
            allocated_sgprs: allocated(Bank::Sgpr, usage.sgprs()),
            used_sgprs: pressure.used(Bank::Sgpr),
            peak_sgprs: pressure.peak(Bank::Sgpr),
            peak_address: pressure.peak_address(),
            occupancy: waves(usage),
            occupancy_at_peak: waves(pressure.at_peak(usage)),
            exact: pressure.is_exact(),
        }
    }
}
