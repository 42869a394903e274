//! The hardware registers with which a driver starts a shader. Both PAL and Mesa list them.

use amdgpu_regs::budget::Budget;
use amdgpu_targets::{Generation, Target, WaveSize, WorkgroupMode};

use crate::Metadata;

/// The byte address of each stage's `PGM_RSRC1`, by its name in PAL. `PGM_RSRC2` follows it.
pub(super) const STAGES: [(&str, u32); 7] = [
    (".cs", COMPUTE_RSRC1),
    (".ps", PIXEL_RSRC1),
    (".vs", 0xb128),
    (".gs", 0xb228),
    (".es", 0xb328),
    (".hs", 0xb428),
    (".ls", 0xb528),
];
pub(super) const COMPUTE_RSRC1: u32 = 0xb848;
const PIXEL_RSRC1: u32 = 0xb028;

#[derive(Clone, Copy, Default)]
pub(super) struct Registers {
    /// The address of `rsrc1`.
    pub stage: u32,
    pub rsrc1: Option<u32>,
    pub rsrc2: Option<u32>,
    /// `TMPRING_SIZE`, which holds the scratch of a whole wave.
    pub scratch_ring: Option<u32>,
}

fn field(register: u32, first_bit: u32, bits: u32) -> u32 {
    register >> first_bit & ((1 << bits) - 1)
}

impl Registers {
    fn vgprs(&self, target: Target) -> Option<u32> {
        Some((field(self.rsrc1?, 0, 6) + 1) * Budget::new(target).vgpr_encoding_granule())
    }

    /// The wave size in which `vgprs` take just the blocks that are asked for, if only one does.
    pub fn wave_size_for(&self, vgprs: u32, target: Target) -> Option<WaveSize> {
        let mut fitting = [WaveSize::Wave32, WaveSize::Wave64]
            .into_iter()
            .filter(|&size| {
                target.with_wave_size(size).is_ok_and(|target| {
                    let granule = Budget::new(target).vgpr_encoding_granule();
                    self.vgprs(target) == vgprs.max(1).checked_next_multiple_of(granule)
                })
            });
        fitting.next().filter(|_| fitting.next().is_none())
    }

    /// Adds the figures that `metadata` lacks, in whole blocks.
    pub fn complete<'a>(&self, mut metadata: Metadata<'a>, target: Target) -> Metadata<'a> {
        let is_at_least = |generation| target.generation().is_at_least(generation);
        if let (None, Some(vgprs)) = (metadata.vgprs(), self.vgprs(target)) {
            metadata = metadata.with_vgprs(vgprs);
        }
        if let (None, Some(rsrc1), false) =
            (metadata.sgprs(), self.rsrc1, is_at_least(Generation::Gfx10))
        {
            let granule = Budget::new(target).sgpr_encoding_granule();
            metadata = metadata.with_sgprs((field(rsrc1, 6, 4) + 1) * granule);
        }
        let lds_blocks = match (self.stage, self.rsrc2) {
            (COMPUTE_RSRC1, Some(rsrc2)) => field(rsrc2, 15, 9),
            (PIXEL_RSRC1, Some(rsrc2)) => {
                field(rsrc2, 8, 8) << u32::from(is_at_least(Generation::Gfx11))
            }
            _ => 0,
        };
        if metadata.lds_bytes().is_none() {
            metadata = metadata.with_lds_bytes(lds_blocks * target.lds_encoding_granule_bytes());
        }
        if let (None, Some(ring)) = (metadata.scratch_bytes(), self.scratch_ring) {
            let block_bytes = if is_at_least(Generation::Gfx11) {
                256
            } else {
                1024
            };
            let wave_bytes = field(ring, 12, 18) * block_bytes;
            metadata = metadata.with_scratch_bytes(wave_bytes / target.wave_size().lanes());
        }
        // A function that is only called has no second register, and no mode of its own.
        if let (None, COMPUTE_RSRC1, Some(rsrc1)) = (
            metadata.workgroup_mode(),
            self.stage,
            self.rsrc2.and(self.rsrc1),
        ) {
            let modes = [WorkgroupMode::Cu, WorkgroupMode::Wgp];
            metadata = metadata.with_workgroup_mode(modes[field(rsrc1, 29, 1) as usize]);
        }
        metadata.with_wave_lanes(target.wave_size().lanes())
    }
}
