//! LDS, and the SIMDs that share it.
//!
//! A workgroup lives on one *unit*: a compute unit or, in WGP mode, a pair of them. The limits of
//! one workgroup and the LDS granules are on [`Target`](amdgpu_targets::Target).

use amdgpu_targets::{Features, WorkgroupMode};

use super::{Budget, BudgetError, Resource, attempt};

impl Budget {
    pub(crate) const fn compute_units(self) -> u32 {
        if matches!(self.target.workgroup_mode(), WorkgroupMode::Wgp) {
            2
        } else {
            1
        }
    }

    /// The SIMDs that one workgroup's waves spread over.
    #[doc(alias = "getEUsPerCU")]
    #[inline]
    pub const fn simds_per_unit(self) -> u32 {
        if self.target.has(Features::WGP_MODE) {
            2 * self.compute_units()
        } else {
            4
        }
    }

    /// The LDS that the workgroups on those SIMDs share.
    #[doc(alias = "getLocalMemorySize")]
    #[inline]
    pub const fn lds_bytes_per_unit(self) -> u32 {
        self.target.max_lds_bytes() * self.compute_units()
    }

    /// The LDS that the hardware sets aside for a workgroup that uses `bytes`.
    ///
    /// # Errors
    ///
    /// A workgroup cannot have so much.
    #[inline]
    pub const fn allocated_lds_bytes(self, bytes: u32) -> Result<u32, BudgetError> {
        Ok(attempt!(self.checked_lds(bytes))
            .next_multiple_of(self.target.lds_allocation_granule_bytes()))
    }

    /// The `GRANULATED_LDS_SIZE` with which a workgroup that uses `bytes` is dispatched.
    ///
    /// # Errors
    ///
    /// A workgroup cannot have so much.
    #[inline]
    pub const fn encoded_lds_blocks(self, bytes: u32) -> Result<u32, BudgetError> {
        Ok(attempt!(self.checked_lds(bytes)).div_ceil(self.target.lds_encoding_granule_bytes()))
    }

    const fn checked_lds(self, bytes: u32) -> Result<u32, BudgetError> {
        self.within(Resource::Lds, bytes, self.target.max_lds_bytes())
    }
}
