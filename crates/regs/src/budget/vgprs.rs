//! Counting VGPRs and AGPRs.
//!
//! gfx908 has a second file of the same size for AGPRs. From gfx90a on there is one file, and a
//! wave's AGPRs follow its VGPRs at a multiple of four.

use amdgpu_targets::{Features, Generation, WaveSize};

use super::vgpr_file::VgprFile;
use super::{Budget, BudgetError, Resource, attempt, blocks, max, min};
use crate::Bank;

const ACCUM_OFFSET_GRANULE: u32 = 4;

/// Where AGPRs start in a unified file. A descriptor cannot put them at 0, even with no VGPRs.
#[inline]
const fn first_agpr(vgprs: u32) -> u32 {
    blocks(vgprs, ACCUM_OFFSET_GRANULE) * ACCUM_OFFSET_GRANULE
}

impl Budget {
    /// The budget of waves that take VGPRs as they run, in up to eight blocks of `block_size`.
    ///
    /// # Errors
    ///
    /// The processor is older than gfx12, the waves are of 64, or the block size is not 16 or 32.
    #[doc(alias = "getDynamicVGPRBlockSize")]
    pub const fn with_dynamic_vgprs(self, block_size: u32) -> Result<Self, BudgetError> {
        let processor = self.target.processor();
        if !processor.generation().is_at_least(Generation::Gfx12) {
            return Err(BudgetError::NoDynamicVgprs { processor });
        }
        if matches!(self.target.wave_size(), WaveSize::Wave64) {
            return Err(BudgetError::DynamicVgprsInWave64 { processor });
        }
        match VgprFile::dynamic(self.target, block_size) {
            Some(vgprs) => Ok(Self { vgprs, ..self }),
            None => Err(BudgetError::DynamicVgprBlockSize {
                block_size,
                processor,
            }),
        }
    }

    /// The VGPRs that the waves of one SIMD share.
    #[doc(alias = "getTotalNumVGPRs")]
    #[inline]
    pub const fn vgprs_per_simd(self) -> u32 {
        self.vgprs.per_simd
    }

    /// The most [combined](Self::combined_vgprs) VGPRs that one wave can have.
    #[doc(alias = "getAddressableNumVGPRs")]
    #[inline]
    pub const fn addressable_vgprs(self) -> u32 {
        self.vgprs.per_wave
    }

    /// The unit in which the hardware gives VGPRs to a wave.
    #[doc(alias = "getVGPRAllocGranule")]
    #[inline]
    pub const fn vgpr_allocation_granule(self) -> u32 {
        self.vgprs.allocation_granule
    }

    /// The unit in which a descriptor counts VGPRs.
    #[doc(alias = "getVGPREncodingGranule")]
    #[inline]
    pub const fn vgpr_encoding_granule(self) -> u32 {
        self.vgprs.encoding_granule
    }

    /// Whether VGPRs and AGPRs come out of one file.
    #[inline]
    pub const fn has_unified_vgpr_file(self) -> bool {
        self.target.has(Features::GFX90A_INSTS)
    }

    /// Where a unified file's AGPRs start after so many architectural VGPRs; `None` for other files.
    ///
    /// # Errors
    ///
    /// The processor has fewer VGPRs.
    pub const fn accum_offset(self, vgprs: u32) -> Result<Option<u32>, BudgetError> {
        attempt!(self.within(
            Resource::Vgprs,
            vgprs,
            Bank::Vgpr.register_count(self.target)
        ));
        Ok(if self.has_unified_vgpr_file() {
            Some(first_agpr(vgprs))
        } else {
            None
        })
    }

    /// What architectural VGPRs and AGPRs count as together, as in `.vgpr_count`.
    ///
    /// # Errors
    ///
    /// The processor has fewer of either.
    #[inline]
    pub const fn combined_vgprs(self, vgprs: u32, agprs: u32) -> Result<u32, BudgetError> {
        attempt!(self.within(
            Resource::Vgprs,
            vgprs,
            Bank::Vgpr.register_count(self.target)
        ));
        attempt!(self.within(
            Resource::Agprs,
            agprs,
            Bank::Agpr.register_count(self.target)
        ));
        self.checked_vgprs(if self.has_unified_vgpr_file() && agprs > 0 {
            first_agpr(vgprs) + agprs
        } else {
            max(vgprs, agprs)
        })
    }

    /// The VGPRs that the hardware sets aside for a wave that uses `combined`.
    ///
    /// # Errors
    ///
    /// A wave cannot have so many.
    #[doc(alias = "getAllocatedNumVGPRBlocks")]
    #[inline]
    pub const fn allocated_vgprs(self, combined: u32) -> Result<u32, BudgetError> {
        let granule = self.vgpr_allocation_granule();
        Ok(blocks(attempt!(self.checked_vgprs(combined)), granule) * granule)
    }

    /// The descriptor's `GRANULATED_WORKITEM_VGPR_COUNT` for a wave that uses `combined`.
    ///
    /// # Errors
    ///
    /// A wave cannot have so many.
    #[doc(alias = "getEncodedNumVGPRBlocks")]
    #[inline]
    pub const fn encoded_vgpr_blocks(self, combined: u32) -> Result<u32, BudgetError> {
        Ok(blocks(
            attempt!(self.checked_vgprs(combined)),
            self.vgpr_encoding_granule(),
        ) - 1)
    }

    /// Waves per SIMD with so many [combined](Self::combined_vgprs) VGPRs each.
    ///
    /// # Errors
    ///
    /// A wave cannot have so many.
    #[doc(alias("getNumWavesPerEUWithNumVGPRs", "getOccupancyWithNumVGPRs"))]
    #[inline]
    pub const fn waves_with_vgprs(self, combined: u32) -> Result<u32, BudgetError> {
        Ok(self.vgprs.waves(attempt!(self.checked_vgprs(combined))))
    }

    #[inline]
    const fn checked_vgprs(self, combined: u32) -> Result<u32, BudgetError> {
        self.within(Resource::Vgprs, combined, self.addressable_vgprs())
    }

    /// The largest VGPR and AGPR counts, no more than those given, that combine to at most `room`.
    ///
    /// In a unified file the larger count gives way first, down to half of the room.
    pub(crate) const fn fit_vgprs(self, vgprs: u32, agprs: u32, room: u32) -> (u32, u32) {
        if !self.has_unified_vgpr_file() || agprs == 0 {
            return (min(vgprs, room), min(agprs, room));
        }
        let left_for_vgprs =
            (room - min(agprs, room / 2)) / ACCUM_OFFSET_GRANULE * ACCUM_OFFSET_GRANULE;
        let vgprs = min(vgprs, left_for_vgprs);
        (vgprs, min(agprs, room - first_agpr(vgprs)))
    }
}
