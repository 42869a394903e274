//! A runtime gives each workgroup its LDS and each wave its scratch, both in whole blocks.
//!
//! A wave's scratch is that of all its lanes, active or not. Its block is 1,024 bytes before gfx11
//! and 256 from then on, and the field that counts the blocks has grown twice.

use amdgpu_regs::budget::Budget;
use amdgpu_targets::{Features, Generation, Target, WaveSize};

use super::{Dispatch, LaunchError};
use crate::KernelDescriptor;

/// The LDS and scratch that a dispatch needs, in each unit that a runtime writes.
///
/// ```
/// use amdgpu_abi::{Dispatch, DispatchMemory, KernelDescriptor, Processor};
///
/// let mut bytes = [0; 64];
/// bytes[4] = 100; // Scratch for each lane.
/// let dispatch = Dispatch::new(Processor::Gfx90a.target(), [4096, 1, 1], [256, 1, 1])?;
/// let memory = DispatchMemory::new(&KernelDescriptor::from_bytes(bytes), &dispatch.with_dynamic_lds_bytes(600))?;
/// assert_eq!((memory.scratch_bytes_per_wave(), memory.encoded_scratch_blocks()), (7168, 7));
/// assert_eq!((memory.allocated_lds_bytes(), memory.encoded_lds_blocks()), (1024, 2));
/// # Ok::<(), amdgpu_abi::LaunchError>(())
/// ```
///
/// | Processors | Scratch block | Most blocks for a wave |
/// |---|---|---|
/// | gfx6 to gfx10 | 1,024 bytes | 8,191 |
/// | gfx11 | 256 bytes | 32,767 |
/// | gfx12, gfx13 | 256 bytes | 262,143 |
///
/// Before gfx11, except on gfx94x and gfx950, a kernel reaches its scratch through a buffer
/// resource in four user SGPRs. [`private_segment_buffer`](Self::private_segment_buffer) makes
/// that from the address and size of the queue's scratch, as ROCm's runtime does for a GPU with
/// memory of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DispatchMemory {
    target: Target,
    lds_bytes: u32,
    allocated_lds_bytes: u32,
    encoded_lds_blocks: u32,
    scratch_bytes_per_lane: u32,
    scratch_bytes_per_wave: u32,
    encoded_scratch_blocks: u32,
}

impl DispatchMemory {
    /// What `descriptor` asks for, and what `dispatch` adds. The wave size is the descriptor's.
    ///
    /// # Errors
    ///
    /// Either is more than the processor can give, or the kernel has a dynamic stack and the
    /// dispatch does not [state its size](Dispatch::with_dynamic_stack_bytes).
    pub fn new(descriptor: &KernelDescriptor, dispatch: &Dispatch) -> Result<Self, LaunchError> {
        let target = descriptor.target(dispatch.target.id());
        let lds_bytes = descriptor
            .lds_bytes()
            .saturating_add(dispatch.dynamic_lds_bytes);
        let scratch_bytes_per_lane = scratch_bytes_per_lane(descriptor, dispatch, target)?;
        let (block_bytes, _) = scratch_blocks(target);
        let encoded_scratch_blocks =
            (scratch_bytes_per_lane * target.wave_size().lanes()).div_ceil(block_bytes);
        Ok(Self {
            target,
            lds_bytes,
            allocated_lds_bytes: Budget::new(target).allocated_lds_bytes(lds_bytes)?,
            encoded_lds_blocks: Budget::new(target).encoded_lds_blocks(lds_bytes)?,
            scratch_bytes_per_lane,
            scratch_bytes_per_wave: encoded_scratch_blocks * block_bytes,
            encoded_scratch_blocks,
        })
    }

    /// The most scratch that a lane can have on `target`.
    #[doc(alias = "getMaxWaveScratchSize")]
    pub const fn max_scratch_bytes_per_lane(target: Target) -> u32 {
        let (block_bytes, max_blocks) = scratch_blocks(target);
        block_bytes * max_blocks / target.wave_size().lanes()
    }

    /// A workgroup's LDS, for the dispatch packet.
    #[doc(alias = "group_segment_size")]
    #[inline]
    pub const fn lds_bytes(self) -> u32 {
        self.lds_bytes
    }

    /// The LDS that the hardware sets aside for a workgroup.
    #[inline]
    pub const fn allocated_lds_bytes(self) -> u32 {
        self.allocated_lds_bytes
    }

    /// `COMPUTE_PGM_RSRC2.GRANULATED_LDS_SIZE`, which a descriptor leaves for the dispatch to set.
    #[inline]
    pub const fn encoded_lds_blocks(self) -> u32 {
        self.encoded_lds_blocks
    }

    /// A lane's scratch in whole dwords, for the dispatch packet.
    #[doc(alias = "private_segment_size")]
    #[inline]
    pub const fn scratch_bytes_per_lane(self) -> u32 {
        self.scratch_bytes_per_lane
    }

    /// The scratch to allocate for each wave that can run at once.
    #[inline]
    pub const fn scratch_bytes_per_wave(self) -> u32 {
        self.scratch_bytes_per_wave
    }

    /// `COMPUTE_TMPRING_SIZE.WAVESIZE`.
    #[doc(alias = "ScratchBlocks")]
    #[inline]
    pub const fn encoded_scratch_blocks(self) -> u32 {
        self.encoded_scratch_blocks
    }

    /// The buffer resource through which a kernel reaches a queue's `size_bytes` of scratch at
    /// `address`, as the wave gets it. `None` where flat scratch is architected, and needs none.
    ///
    /// # Errors
    ///
    /// The address has more than 48 bits.
    #[doc(alias = "scratch_resource_descriptor")]
    pub fn private_segment_buffer(
        self,
        address: u64,
        size_bytes: u32,
    ) -> Result<Option<[u32; 4]>, LaunchError> {
        const SWIZZLED: u32 = 1 << 31;
        let processor = self.target.processor();
        if processor.has(Features::ARCHITECTED_FLAT_SCRATCH) {
            return Ok(None);
        }
        if address >> 48 != 0 {
            return Err(LaunchError::ScratchAddress { address, processor });
        }
        let high = (address >> 32) as u32 | SWIZZLED;
        Ok(Some([
            address as u32,
            high,
            size_bytes,
            buffer_format(self.target),
        ]))
    }
}

/// The last dword of the scratch buffer's resource. It interleaves the dwords of a wave's lanes.
fn buffer_format(target: Target) -> u32 {
    const XYZW: u32 = 4 | 5 << 3 | 6 << 6 | 7 << 9;
    const ADDS_LANE_ID: u32 = 1 << 23;
    // Unsigned, 32 bits of data, and elements of four bytes.
    const GCN_DWORDS: u32 = 4 << 12 | 4 << 15 | 1 << 19;
    // The format `32_UINT`, the resource level, and no check of bounds.
    const RDNA_DWORDS: u32 = 20 << 12 | 1 << 24 | 2 << 28;
    let index_stride = match target.wave_size() {
        WaveSize::Wave32 => 2 << 21,
        WaveSize::Wave64 => 3 << 21,
    };
    let is_rdna = target.generation() >= Generation::Gfx10;
    XYZW | ADDS_LANE_ID | index_stride | if is_rdna { RDNA_DWORDS } else { GCN_DWORDS }
}

fn scratch_bytes_per_lane(
    descriptor: &KernelDescriptor,
    dispatch: &Dispatch,
    target: Target,
) -> Result<u32, LaunchError> {
    let stack_bytes = match dispatch.dynamic_stack_bytes {
        None if descriptor.uses_dynamic_stack() => return Err(LaunchError::UnknownStackSize),
        stated => stated.unwrap_or(0),
    };
    let used_bytes = u64::from(descriptor.scratch_bytes()) + u64::from(stack_bytes);
    let limit_bytes = DispatchMemory::max_scratch_bytes_per_lane(target);
    if used_bytes > limit_bytes.into() {
        return Err(LaunchError::ScratchTooLarge {
            used_bytes,
            limit_bytes,
            target,
        });
    }
    Ok((used_bytes as u32).next_multiple_of(4))
}

/// The bytes in a block, and the most blocks for a wave.
const fn scratch_blocks(target: Target) -> (u32, u32) {
    let generation = target.generation();
    if generation.is_at_least(Generation::Gfx12) {
        (256, (1 << 18) - 1)
    } else if generation.is_at_least(Generation::Gfx11) {
        (256, (1 << 15) - 1)
    } else {
        (1024, (1 << 13) - 1)
    }
}
