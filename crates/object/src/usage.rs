//! A kernel's use of registers and LDS, from its two accounts of them.
//!
//! The hardware allocates what the descriptor asks for. The metadata is more exact, but cannot be
//! trusted alone: assembly kernels leave AGPRs out of `.vgpr_count`, and compilers ask for spare
//! registers, either to hold occupancy down or because LDS already does.

use amdgpu_abi::KernelDescriptor;
use amdgpu_regs::Bank;
use amdgpu_regs::budget::Budget;
use amdgpu_regs::occupancy::Usage;
use amdgpu_targets::Features;

use crate::{Kernel, Metadata};

pub(crate) fn of(kernel: &Kernel<'_>) -> Usage {
    let (budget, metadata) = (Budget::new(kernel.target()), kernel.metadata());
    let mut base = Usage::new();
    if let Some(work_items) = metadata.and_then(workgroup_size) {
        base = base.with_workgroup_size(work_items);
    }
    let Some(descriptor) = kernel.descriptor() else {
        let base = base.with_lds_bytes(metadata.and_then(Metadata::lds_bytes).unwrap_or(0));
        let base = with_sgprs(base, metadata.and_then(Metadata::sgprs));
        return metadata
            .and_then(|metadata| with_stated_vgprs(base, metadata, None, budget))
            .unwrap_or_else(|| base.with_vgprs(kernel.named[0]).with_agprs(kernel.named[1]));
    };
    let allocated = with_allocated(base, descriptor, metadata, budget);
    metadata.map_or(allocated, |metadata| {
        refined(allocated, descriptor, metadata, budget)
    })
}

pub(crate) fn work_items(size: [u32; 3]) -> u32 {
    size.into_iter().fold(1, u32::saturating_mul)
}

fn workgroup_size(metadata: &Metadata<'_>) -> Option<u32> {
    metadata
        .required_workgroup_size()
        .map(work_items)
        .or(metadata.max_workgroup_size())
}

fn with_sgprs(usage: Usage, sgprs: Option<u32>) -> Usage {
    sgprs.map_or(usage, |sgprs| usage.with_sgprs(sgprs))
}

/// What the descriptor asks for. Registers above `accum_offset` are AGPRs, unless they are known
/// to be spare. Padding can be more than either bank can name, and then the other takes the rest.
fn with_allocated(
    usage: Usage,
    descriptor: &KernelDescriptor,
    metadata: Option<&Metadata<'_>>,
    budget: Budget,
) -> Usage {
    let (target, asked) = (budget.target(), descriptor.vgprs(budget.target()));
    let vgprs = descriptor.accum_offset(target).map_or(asked, |offset| {
        let is_spare = metadata.and_then(Metadata::agprs) == Some(0);
        let vgprs = if is_spare {
            Bank::Vgpr.register_count(target)
        } else {
            offset
        };
        vgprs.clamp(
            asked.saturating_sub(Bank::Agpr.register_count(target)),
            asked,
        )
    });
    let usage = usage
        .with_vgprs(vgprs)
        .with_agprs(asked - vgprs)
        .with_lds_bytes(descriptor.lds_bytes());
    with_sgprs(
        usage,
        descriptor
            .sgprs(target)
            .or(metadata.and_then(Metadata::sgprs)),
    )
}

fn with_stated_vgprs(
    usage: Usage,
    metadata: &Metadata<'_>,
    accum_offset: Option<u32>,
    budget: Budget,
) -> Option<Usage> {
    let (count, agprs) = (metadata.vgprs()?, metadata.agprs().unwrap_or(0));
    // In a unified file the count takes in the AGPRs, unless it ends before they begin.
    let has_agprs = budget.has_unified_vgpr_file() && count > accum_offset.unwrap_or(agprs);
    let vgprs = count.checked_sub(agprs).filter(|_| has_agprs);
    Some(usage.with_vgprs(vgprs.unwrap_or(count)).with_agprs(agprs))
}

/// Takes each of the metadata's counts that fits the allocation and gives the same occupancy.
fn refined(
    allocated: Usage,
    descriptor: &KernelDescriptor,
    metadata: &Metadata<'_>,
    budget: Budget,
) -> Usage {
    let target = budget.target();
    let waves = |usage| {
        budget
            .occupancy(usage)
            .ok()
            .map(|occupancy| occupancy.waves_per_simd())
    };
    let allocated_waves = waves(allocated);
    let is_equivalent = |usage: &Usage| waves(*usage) == allocated_waves;

    let (asked, accum_offset) = (descriptor.vgprs(target), descriptor.accum_offset(target));
    let counts_agprs = metadata.agprs().is_some() || !target.has(Features::MAI_INSTS);
    let fits = |usage: &Usage| {
        let is_whole =
            |combined| counts_agprs || same_blocks(combined, asked, budget.vgpr_encoding_granule());
        usage.vgprs() <= accum_offset.unwrap_or(asked)
            && budget
                .combined_vgprs(usage.vgprs(), usage.agprs())
                .is_ok_and(|combined| combined <= asked && is_whole(combined))
    };
    let usage = with_stated_vgprs(allocated, metadata, accum_offset, budget)
        .filter(fits)
        .filter(is_equivalent)
        .unwrap_or(allocated);
    let sgprs = metadata
        .sgprs()
        .filter(|&sgprs| Some(sgprs) < usage.sgprs());
    sgprs
        .map(|sgprs| usage.with_sgprs(sgprs))
        .filter(is_equivalent)
        .unwrap_or(usage)
}

/// Whether `count` registers take exactly the `asked` ones. Even none take a block.
pub(crate) fn same_blocks(count: u32, asked: u32, granule: u32) -> bool {
    count.max(1).div_ceil(granule) == asked / granule
}
