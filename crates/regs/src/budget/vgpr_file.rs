//! The few designs of vector register file, each with its occupancy worked out while compiling.

use core::fmt;

use amdgpu_targets::{Features, Processor, Target, WaveSize};

use super::{blocks, min};
use crate::Bank;

/// Every allocation granule is a multiple of this.
const STEP: u32 = 4;
const MAX_DYNAMIC_BLOCKS: u32 = 8;

/// Sizes are in registers of one wave size.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct VgprFile {
    pub per_simd: u32,
    pub per_wave: u32,
    pub allocation_granule: u32,
    pub encoding_granule: u32,
    /// Waves per SIMD for 1 to 4 VGPRs, 5 to 8, and so on.
    waves: [u8; 256],
}

/// A file's size and granules in registers of 64 lanes, and one of the processors that have it.
#[derive(Clone, Copy)]
struct Design {
    per_simd: u32,
    allocation_granule: u32,
    encoding_granule: u32,
    example: Processor,
}

const GCN: Design = design(256, 4, 4, Processor::Gfx600);
const UNIFIED: Design = design(512, 8, 8, Processor::Gfx90a);
const RDNA1: Design = design(512, 4, 4, Processor::Gfx1010);
const RDNA2: Design = design(512, 8, 4, Processor::Gfx1030);
const ENLARGED: Design = design(768, 12, 4, Processor::Gfx1100);
const EXTENDED: Design = design(512, 8, 8, Processor::Gfx1250);

const fn design(
    per_simd: u32,
    allocation_granule: u32,
    encoding_granule: u32,
    example: Processor,
) -> Design {
    Design {
        per_simd,
        allocation_granule,
        encoding_granule,
        example,
    }
}

/// The file of a design in a wave size, with dynamic blocks of a size or with 0 for none.
macro_rules! built {
    ($design:ident, $wave_size:ident, $dynamic_block:literal) => {{
        static FILE: VgprFile = VgprFile::new($design, WaveSize::$wave_size, $dynamic_block);
        &FILE
    }};
}

impl VgprFile {
    pub const fn of(target: Target) -> &'static Self {
        match target.wave_size() {
            _ if target.has(Features::GFX90A_INSTS) => built!(UNIFIED, Wave64, 0),
            _ if !target.has(Features::WAVE32) => built!(GCN, Wave64, 0),
            _ if target.has(Features::ADDRESSABLE_VGPRS_1024) => built!(EXTENDED, Wave32, 0),
            WaveSize::Wave32 if target.has(Features::ALLOCATE_1_5X_VGPRS) => {
                built!(ENLARGED, Wave32, 0)
            }
            WaveSize::Wave64 if target.has(Features::ALLOCATE_1_5X_VGPRS) => {
                built!(ENLARGED, Wave64, 0)
            }
            WaveSize::Wave32 if target.has(Features::GFX10_3_INSTS) => built!(RDNA2, Wave32, 0),
            WaveSize::Wave64 if target.has(Features::GFX10_3_INSTS) => built!(RDNA2, Wave64, 0),
            WaveSize::Wave32 => built!(RDNA1, Wave32, 0),
            WaveSize::Wave64 => built!(RDNA1, Wave64, 0),
        }
    }

    /// The file of a gfx12 `target` in dynamic mode, if it has blocks of that size.
    pub const fn dynamic(target: Target, block_size: u32) -> Option<&'static Self> {
        Some(
            match (target.has(Features::ADDRESSABLE_VGPRS_1024), block_size) {
                (true, 16) => built!(EXTENDED, Wave32, 16),
                (true, 32) => built!(EXTENDED, Wave32, 32),
                (false, 16) => built!(ENLARGED, Wave32, 16),
                (false, 32) => built!(ENLARGED, Wave32, 32),
                _ => return None,
            },
        )
    }

    const fn new(design: Design, wave_size: WaveSize, dynamic_block: u32) -> Self {
        let target = design.example.target();
        // The same storage holds twice as many registers of 32 lanes.
        let scale = 64 / wave_size.lanes();
        let per_simd = design.per_simd * scale;
        let (allocation_granule, per_wave) = if dynamic_block == 0 {
            (
                design.allocation_granule * scale,
                Bank::Vgpr.register_count(target) + Bank::Agpr.register_count(target),
            )
        } else {
            (dynamic_block, dynamic_block * MAX_DYNAMIC_BLOCKS)
        };
        let (mut waves, mut step) = ([0; 256], 0);
        while step < waves.len() {
            let allocated =
                blocks((step as u32 + 1) * STEP, allocation_granule) * allocation_granule;
            waves[step] = min(per_simd / allocated, target.max_waves_per_simd()) as u8;
            step += 1;
        }
        Self {
            per_simd,
            per_wave,
            allocation_granule,
            encoding_granule: design.encoding_granule * scale,
            waves,
        }
    }

    /// Waves per SIMD with `count` VGPRs each, which is at most `per_wave`.
    #[inline]
    pub const fn waves(&self, count: u32) -> u32 {
        self.waves[(count.saturating_sub(1) / STEP) as u8 as usize] as u32
    }
}

impl fmt::Debug for VgprFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} VGPRs in blocks of {}",
            self.per_simd, self.allocation_granule
        )
    }
}
