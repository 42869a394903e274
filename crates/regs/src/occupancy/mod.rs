//! How many waves a SIMD holds at once, and what to give up for more.
//!
//! Each resource leaves room for some number of waves, and the least of them is the occupancy.
//! Registers belong to a wave. LDS and barriers belong to a workgroup, whose waves spread over
//! several SIMDs; where they spread unevenly, the answer is that of the fullest SIMD.
//!
//! ```
//! use amdgpu_regs::Processor;
//! use amdgpu_regs::budget::{Budget, Resource};
//! use amdgpu_regs::occupancy::Usage;
//!
//! let budget = Budget::new(Processor::Gfx1100.target());
//! let occupancy = budget.occupancy(Usage::new().with_vgprs(100))?;
//! assert_eq!(occupancy.waves_per_simd(), 12);
//! assert!(occupancy.limited_by().eq([Resource::Vgprs]));
//!
//! let next = occupancy.next_step().unwrap();
//! assert_eq!((next.usage().vgprs(), next.waves_per_simd()), (96, 16));
//! # Ok::<(), amdgpu_regs::budget::BudgetError>(())
//! ```

mod limits;
mod usage;

use crate::budget::{Budget, BudgetError, Resource, attempt, min};
pub use usage::Usage;

/// The waves per SIMD of a kernel, and why there are no more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Occupancy {
    budget: Budget,
    usage: Usage,
    by_vgprs: u32,
    by_sgprs: u32,
    by_lds: u32,
    by_workgroup: u32,
}

impl Budget {
    /// The occupancy of a kernel with this `usage`.
    ///
    /// # Errors
    ///
    /// A resource is over its limit, or the registers leave no room for one whole workgroup.
    #[doc(alias("computeOccupancy", "getOccupancyWithWorkGroupSizes"))]
    pub const fn occupancy(self, usage: Usage) -> Result<Occupancy, BudgetError> {
        let slots = self.target().max_waves_per_simd();
        let workgroup_waves = attempt!(self.workgroup_waves(usage));
        let occupancy = Occupancy {
            budget: self,
            usage,
            by_vgprs: attempt!(
                self.waves_with_vgprs(attempt!(self.combined_vgprs(usage.vgprs, usage.agprs)))
            ),
            by_sgprs: match usage.sgprs {
                Some(total) => attempt!(self.waves_with_sgprs(total)),
                None => slots,
            },
            by_lds: attempt!(self.waves_with_lds(usage.lds_bytes, workgroup_waves)),
            by_workgroup: match usage.workgroup_size {
                Some(_) => self.waves_with_workgroup(workgroup_waves),
                None => slots,
            },
        };
        // Registers are all that can fall short, and the most SGPRs still allow any workgroup.
        match (usage.workgroup_size, self.spread(workgroup_waves)) {
            (Some(work_items), needed) if occupancy.by_vgprs < needed => {
                Err(BudgetError::WorkgroupDoesNotFit {
                    work_items,
                    needed,
                    possible: occupancy.by_vgprs,
                    target: self.target(),
                })
            }
            _ => Ok(occupancy),
        }
    }

    /// With no size given, the largest workgroup: it shares its LDS among the most waves.
    const fn workgroup_waves(self, usage: Usage) -> Result<u32, BudgetError> {
        self.waves_per_workgroup(match usage.workgroup_size {
            Some(work_items) => work_items,
            None => self.target().max_workgroup_size(),
        })
    }
}

impl Occupancy {
    /// The waves that one SIMD holds at once.
    pub const fn waves_per_simd(&self) -> u32 {
        min(
            min(self.by_vgprs, self.by_sgprs),
            min(self.by_lds, self.by_workgroup),
        )
    }

    /// How many whole workgroups one compute unit holds at once, or in WGP mode one pair of them.
    /// `None` if the usage states no workgroup size.
    ///
    /// This is what HIP's `hipOccupancyMaxActiveBlocksPerMultiprocessor` counts.
    pub fn workgroups(&self) -> Option<u32> {
        let (budget, workgroup_waves) = (self.budget, self.workgroup_waves()?);
        let by_registers =
            min(self.by_vgprs, self.by_sgprs) * budget.simds_per_unit() / workgroup_waves;
        let lds_bytes = budget.allocated_lds_bytes(self.usage.lds_bytes).ok()?;
        let by_lds = budget.lds_bytes_per_unit().checked_div(lds_bytes);
        let without_lds = min(by_registers, budget.workgroups(workgroup_waves));
        Some(by_lds.map_or(without_lds, |by_lds| min(by_lds, without_lds)))
    }

    /// The waves that those [`workgroups`](Self::workgroups) put on the fullest SIMD. That is less
    /// than [`waves_per_simd`](Self::waves_per_simd) where the registers have room for part of another.
    pub fn waves_in_whole_workgroups(&self) -> Option<u32> {
        Some(
            self.budget
                .spread(self.workgroups()? * self.workgroup_waves()?),
        )
    }

    /// Whether some number of whole workgroups of this size puts exactly `waves` on the fullest
    /// SIMD, whatever they use. With no size, any number of waves that a SIMD holds is reached.
    pub fn workgroups_can_reach(&self, waves: u32) -> bool {
        let (budget, workgroup_waves) = (self.budget, self.workgroup_waves().unwrap_or(1));
        (1..=budget.workgroups(workgroup_waves))
            .any(|count| budget.spread(count * workgroup_waves) == waves)
    }

    fn workgroup_waves(&self) -> Option<u32> {
        self.budget
            .waves_per_workgroup(self.usage.workgroup_size?)
            .ok()
    }

    /// The usage that gives this occupancy.
    pub const fn usage(&self) -> Usage {
        self.usage
    }

    /// The waves per SIMD that `resource` would allow if nothing else limited them.
    ///
    /// In a unified file, VGPRs and AGPRs count together.
    pub const fn waves_allowed_by(&self, resource: Resource) -> u32 {
        let slots = self.budget.target().max_waves_per_simd();
        let vector_registers = match resource {
            Resource::Vgprs => self.usage.vgprs,
            Resource::Agprs => self.usage.agprs,
            Resource::Sgprs => return self.by_sgprs,
            Resource::Lds => return self.by_lds,
            Resource::Workgroup => return self.by_workgroup,
            Resource::WaveSlots => return slots,
        };
        match self.budget.waves_with_vgprs(vector_registers) {
            Ok(alone) if vector_registers == 0 || !self.budget.has_unified_vgpr_file() => alone,
            _ => self.by_vgprs,
        }
    }

    /// Each resource that allows no more waves; only [`Resource::WaveSlots`] if the SIMD is full.
    pub fn limited_by(&self) -> impl Iterator<Item = Resource> + use<> {
        use Resource::{Agprs, Lds, Sgprs, Vgprs, WaveSlots, Workgroup};
        let (this, waves) = (*self, self.waves_per_simd());
        let candidates: &[Resource] = if waves == self.waves_allowed_by(WaveSlots) {
            &[WaveSlots]
        } else {
            &[Vgprs, Agprs, Sgprs, Lds, Workgroup]
        };
        candidates
            .iter()
            .copied()
            .filter(move |&resource| this.waves_allowed_by(resource) == waves)
    }

    /// The occupancy after each limit comes down far enough to gain a wave, or `None` if none can.
    ///
    /// Its [`usage`](Self::usage) differs from this one's in what has to change. In a unified file
    /// the larger of VGPRs and AGPRs gives way first. Allocation is in blocks, so it may gain several waves.
    ///
    /// Where the workgroup is the limit, it picks the nearest size in whole waves.
    pub fn next_step(&self) -> Option<Self> {
        let (budget, mut usage) = (self.budget, self.usage);
        let wanted = self.waves_per_simd() + 1;
        (usage.vgprs, usage.agprs) =
            budget.fit_vgprs(usage.vgprs, usage.agprs, budget.max_vgprs(wanted).ok()?);
        if self.by_sgprs < wanted {
            usage.sgprs = Some(budget.max_sgprs(wanted).ok()?);
        }
        if self.by_workgroup < wanted {
            usage.workgroup_size = Some(self.nearest_workgroup_size(wanted)?);
        }
        usage.lds_bytes = usage
            .lds_bytes
            .min(budget.lds_share(wanted, budget.workgroup_waves(usage).ok()?));
        budget.occupancy(usage).ok()
    }

    /// The size in whole waves, nearest to this one's, whose workgroups fill `wanted` waves.
    fn nearest_workgroup_size(&self, wanted: u32) -> Option<u32> {
        let (budget, target) = (self.budget, self.budget.target());
        let (lanes, now) = (target.wave_size().lanes(), self.usage.workgroup_size?);
        (1..=target.max_workgroup_size() / lanes)
            .filter(|&waves| {
                budget.waves_with_workgroup(waves) >= wanted && budget.spread(waves) <= wanted
            })
            .map(|waves| waves * lanes)
            .min_by_key(|size| size.abs_diff(now))
    }
}
