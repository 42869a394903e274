//! The waves that each resource leaves room for, and the inverse of each.

use amdgpu_targets::Features;

use crate::budget::{Budget, BudgetError, Resource, attempt, min};

/// Before gfx10, each wave's trap temporaries come out of the shared file.
const TRAP_HANDLER_SGPRS: u32 = 16;
/// A workgroup of several waves holds a barrier.
const BARRIERS_PER_COMPUTE_UNIT: u32 = 16;

impl Budget {
    /// Waves per SIMD with so many SGPRs each, the extra ones included.
    ///
    /// # Errors
    ///
    /// A wave cannot have so many.
    #[doc(alias = "getOccupancyWithNumSGPRs")]
    #[inline]
    pub const fn waves_with_sgprs(self, total: u32) -> Result<u32, BudgetError> {
        let allocated = attempt!(self.allocated_sgprs(total));
        Ok(match self.sgprs_per_simd() {
            Some(file) => self.capped(file / (allocated + TRAP_HANDLER_SGPRS)),
            None => self.target().max_waves_per_simd(),
        })
    }

    /// The most [combined](Self::combined_vgprs) VGPRs that allow `waves` per SIMD.
    ///
    /// # Errors
    ///
    /// `waves` is 0 or more than a SIMD holds.
    #[doc(alias = "getMaxNumVGPRs")]
    pub const fn max_vgprs(self, waves: u32) -> Result<u32, BudgetError> {
        let share = self.vgprs_per_simd() / attempt!(self.checked_waves(waves));
        Ok(min(
            round_down(share, self.vgpr_allocation_granule()),
            self.addressable_vgprs(),
        ))
    }

    /// The most SGPRs, the extra ones included, that allow `waves` per SIMD.
    ///
    /// # Errors
    ///
    /// `waves` is 0, or more than a SIMD holds or than the SGPR-init bug allows.
    #[doc(alias = "getMaxNumSGPRs")]
    pub const fn max_sgprs(self, waves: u32) -> Result<u32, BudgetError> {
        attempt!(self.checked_waves(waves));
        let all = self.sgprs_per_wave();
        let Some(file) = self.sgprs_per_simd() else {
            return Ok(all);
        };
        let share = self.sgpr_share(file, waves);
        if share < all && self.target().has(Features::SGPR_INIT_BUG) {
            return Err(self.unreachable(
                waves,
                Resource::Sgprs,
                all,
                attempt!(self.waves_with_sgprs(all)),
            ));
        }
        Ok(min(share, all))
    }

    /// The fewest [combined](Self::combined_vgprs) VGPRs that allow no more waves than
    /// [`max_vgprs`](Self::max_vgprs) does. It is 0 if that fills the SIMD.
    ///
    /// # Errors
    ///
    /// `waves` is 0 or more than a SIMD holds.
    #[doc(alias = "getMinNumVGPRs")]
    pub const fn min_vgprs(self, waves: u32) -> Result<u32, BudgetError> {
        let reached = attempt!(self.waves_with_vgprs(attempt!(self.max_vgprs(waves))));
        Ok(match self.max_vgprs(reached + 1) {
            Ok(for_more_waves) => for_more_waves + 1,
            Err(_) => 0,
        })
    }

    /// The fewest SGPRs, the extra ones included, that leave no room for more than `waves` per SIMD.
    ///
    /// It is 0 if `waves` fills the SIMD or SGPRs are not shared, and
    /// [`addressable_sgprs`](Self::addressable_sgprs) if even so many leave room.
    ///
    /// # Errors
    ///
    /// `waves` is 0 or more than a SIMD holds.
    #[doc(alias = "getMinNumSGPRs")]
    pub const fn min_sgprs(self, waves: u32) -> Result<u32, BudgetError> {
        let is_full = attempt!(self.checked_waves(waves)) == self.target().max_waves_per_simd();
        Ok(match self.sgprs_per_simd() {
            Some(file) if !is_full => min(
                self.sgpr_share(file, waves + 1) + 1,
                self.addressable_sgprs(),
            ),
            _ => 0,
        })
    }

    /// The whole granules that each of `waves` can have of a `file` of SGPRs.
    const fn sgpr_share(self, file: u32, waves: u32) -> u32 {
        round_down(
            file / waves - TRAP_HANDLER_SGPRS,
            self.sgpr_allocation_granule(),
        )
    }

    /// The most LDS that a workgroup of `work_items` can use at `waves` per SIMD.
    ///
    /// # Errors
    ///
    /// Either number is 0 or too large, or workgroups of that size never fill so many waves.
    #[doc(alias = "getMaxLocalMemSizeWithWaveCount")]
    pub const fn max_lds_bytes(self, waves: u32, work_items: u32) -> Result<u32, BudgetError> {
        attempt!(self.checked_waves(waves));
        let workgroup_waves = attempt!(self.waves_per_workgroup(work_items));
        let possible = self.waves_with_workgroup(workgroup_waves);
        if possible < waves {
            return Err(self.unreachable(waves, Resource::Workgroup, work_items, possible));
        }
        Ok(self.lds_share(waves, workgroup_waves))
    }

    /// The waves that a workgroup of `work_items` is made of.
    ///
    /// # Errors
    ///
    /// The workgroup is empty or too large.
    #[doc(alias = "getWavesPerWorkGroup")]
    #[inline]
    pub const fn waves_per_workgroup(self, work_items: u32) -> Result<u32, BudgetError> {
        let target = self.target();
        let work_items =
            attempt!(self.counted(Resource::Workgroup, work_items, target.max_workgroup_size()));
        Ok(work_items.div_ceil(target.wave_size().lanes()))
    }

    /// The most workgroups of `work_items` that the wave slots and barriers of one unit hold.
    ///
    /// # Errors
    ///
    /// The workgroup is empty or too large.
    #[doc(alias = "getMaxWorkGroupsPerCU")]
    pub const fn max_workgroups_per_unit(self, work_items: u32) -> Result<u32, BudgetError> {
        Ok(self.workgroups(attempt!(self.waves_per_workgroup(work_items))))
    }

    pub(super) const fn workgroups(self, workgroup_waves: u32) -> u32 {
        let by_slots = self.target().max_waves_per_simd() * self.simds_per_unit() / workgroup_waves;
        if workgroup_waves == 1 {
            by_slots
        } else {
            min(by_slots, BARRIERS_PER_COMPUTE_UNIT * self.compute_units())
        }
    }

    /// The waves on the fullest SIMD when a unit holds so many.
    pub(super) const fn spread(self, waves: u32) -> u32 {
        self.capped(waves.div_ceil(self.simds_per_unit()))
    }

    pub(super) const fn waves_with_workgroup(self, workgroup_waves: u32) -> u32 {
        self.spread(self.workgroups(workgroup_waves) * workgroup_waves)
    }

    pub(super) const fn waves_with_lds(
        self,
        bytes: u32,
        workgroup_waves: u32,
    ) -> Result<u32, BudgetError> {
        Ok(
            match self
                .lds_bytes_per_unit()
                .checked_div(attempt!(self.allocated_lds_bytes(bytes)))
            {
                Some(workgroups) => self.spread(workgroups * workgroup_waves),
                None => self.target().max_waves_per_simd(),
            },
        )
    }

    pub(super) const fn lds_share(self, waves: u32, workgroup_waves: u32) -> u32 {
        let workgroups = (waves - 1) * self.simds_per_unit() / workgroup_waves + 1;
        let share = round_down(
            self.lds_bytes_per_unit() / workgroups,
            self.target().lds_allocation_granule_bytes(),
        );
        min(share, self.target().max_lds_bytes())
    }

    #[inline]
    const fn capped(self, waves: u32) -> u32 {
        min(waves, self.target().max_waves_per_simd())
    }

    const fn checked_waves(self, waves: u32) -> Result<u32, BudgetError> {
        self.counted(
            Resource::WaveSlots,
            waves,
            self.target().max_waves_per_simd(),
        )
    }

    const fn counted(self, resource: Resource, count: u32, limit: u32) -> Result<u32, BudgetError> {
        if count == 0 {
            return Err(BudgetError::Zero {
                resource,
                limit,
                processor: self.target().processor(),
            });
        }
        self.within(resource, count, limit)
    }

    const fn unreachable(
        self,
        wanted: u32,
        resource: Resource,
        used: u32,
        possible: u32,
    ) -> BudgetError {
        BudgetError::Unreachable {
            wanted,
            resource,
            used,
            possible,
            target: self.target(),
        }
    }
}

const fn round_down(count: u32, granule: u32) -> u32 {
    count - count % granule
}
