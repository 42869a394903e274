//! The scalar register file.
//!
//! Before gfx10 the waves of a SIMD share one file, and `vcc`, `xnack_mask` and `flat_scratch`
//! sit at the top of each wave's part. From gfx10 on every wave has all of its SGPRs.

use amdgpu_targets::{Features, Generation};

use super::{Budget, BudgetError, Resource, attempt, blocks};
use crate::Bank;

/// What every wave must be given on a processor with the SGPR-init bug.
const INIT_BUG_SGPRS: u32 = 96;
const ENCODING_GRANULE: u32 = 8;

bitflags::bitflags! {
    /// The special registers that a kernel uses and that count among its SGPRs.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ExtraSgprs: u8 {
        /// `vcc`.
        const VCC = 1;
        /// `xnack_mask`, which is in use unless XNACK is off or unsupported.
        const XNACK_MASK = 1 << 1;
        /// `flat_scratch`.
        const FLAT_SCRATCH = 1 << 2;
    }
}

impl Budget {
    const fn is_at_least(self, generation: Generation) -> bool {
        self.target.generation().is_at_least(generation)
    }

    /// The SGPRs that the waves of one SIMD share; `None` from gfx10 on, where they share none.
    #[doc(alias = "getTotalNumSGPRs")]
    #[inline]
    pub const fn sgprs_per_simd(self) -> Option<u32> {
        match self.target.generation() {
            Generation::Gfx6 | Generation::Gfx7 => Some(512),
            Generation::Gfx8 | Generation::Gfx9 => Some(800),
            _ => None,
        }
    }

    /// The most numbered SGPRs that a kernel can use.
    #[doc(alias = "getAddressableNumSGPRs")]
    #[inline]
    pub const fn addressable_sgprs(self) -> u32 {
        if self.target.has(Features::SGPR_INIT_BUG) {
            INIT_BUG_SGPRS
        } else {
            Bank::Sgpr.register_count(self.target)
        }
    }

    /// The most SGPRs that one wave can be given, with the [extra](Self::extra_sgprs) ones.
    #[inline]
    pub const fn sgprs_per_wave(self) -> u32 {
        if self.is_at_least(Generation::Gfx10) {
            self.addressable_sgprs() + self.extra_sgprs(ExtraSgprs::all())
        } else {
            self.addressable_sgprs()
                .next_multiple_of(self.sgpr_allocation_granule())
        }
    }

    /// The unit in which the hardware gives SGPRs to a wave: from gfx10 on, all of them.
    #[doc(alias = "getSGPRAllocGranule")]
    #[inline]
    pub const fn sgpr_allocation_granule(self) -> u32 {
        match self.target.generation() {
            Generation::Gfx6 | Generation::Gfx7 => 8,
            Generation::Gfx8 | Generation::Gfx9 => 16,
            _ => self.addressable_sgprs(),
        }
    }

    /// The unit in which a descriptor counts SGPRs.
    #[doc(alias = "getSGPREncodingGranule")]
    #[inline]
    pub const fn sgpr_encoding_granule(self) -> u32 {
        ENCODING_GRANULE
    }

    /// How many SGPRs to add to the numbered ones for the special registers in use.
    ///
    /// They are stacked in a fixed order, so using a deeper one pays for those above it.
    /// Architected flat scratch is always in use.
    #[doc(alias = "getNumExtraSGPRs")]
    #[inline]
    pub const fn extra_sgprs(self, used: ExtraSgprs) -> u32 {
        let vcc = if used.contains(ExtraSgprs::VCC) { 2 } else { 0 };
        let flat_scratch = used.contains(ExtraSgprs::FLAT_SCRATCH)
            || self.target.has(Features::ARCHITECTED_FLAT_SCRATCH);
        match self.target.generation() {
            Generation::Gfx6 | Generation::Gfx7 if flat_scratch => 4,
            Generation::Gfx8 | Generation::Gfx9 if flat_scratch => 6,
            Generation::Gfx8 | Generation::Gfx9 if used.contains(ExtraSgprs::XNACK_MASK) => 4,
            _ => vcc,
        }
    }

    /// The SGPRs that the hardware sets aside for a wave that uses `total`, extra ones included.
    ///
    /// # Errors
    ///
    /// A wave cannot have so many.
    #[inline]
    pub const fn allocated_sgprs(self, total: u32) -> Result<u32, BudgetError> {
        let (count, granule) = (
            attempt!(self.requested_sgprs(total)),
            self.sgpr_allocation_granule(),
        );
        Ok(if self.is_at_least(Generation::Gfx10) {
            self.sgprs_per_wave()
        } else {
            blocks(count, granule) * granule
        })
    }

    /// The descriptor's `GRANULATED_WAVEFRONT_SGPR_COUNT` for a wave that uses `total`, extra ones
    /// included. The field is reserved, and so 0, from gfx10 on.
    ///
    /// # Errors
    ///
    /// A wave cannot have so many.
    #[doc(alias = "getNumSGPRBlocks")]
    #[inline]
    pub const fn encoded_sgpr_blocks(self, total: u32) -> Result<u32, BudgetError> {
        let count = attempt!(self.requested_sgprs(total));
        Ok(if self.is_at_least(Generation::Gfx10) {
            0
        } else {
            blocks(count, ENCODING_GRANULE) - 1
        })
    }

    const fn requested_sgprs(self, total: u32) -> Result<u32, BudgetError> {
        attempt!(self.within(Resource::Sgprs, total, self.sgprs_per_wave()));
        Ok(if self.target.has(Features::SGPR_INIT_BUG) {
            INIT_BUG_SGPRS
        } else {
            total
        })
    }
}
