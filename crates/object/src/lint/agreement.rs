//! Facts that both the descriptor and the metadata state.

use amdgpu_abi::EntryLayout;

use super::{Finding, Pair, PairRule};

pub(super) const RULES: &[PairRule] = &[
    lds_size,
    scratch_size,
    kernarg_size,
    wave_size,
    workgroup_mode,
    dynamic_stack,
    preload_range,
];

/// Both values, if the metadata has one and it differs.
fn differing<T: PartialEq>(descriptor: T, metadata: Option<T>) -> Option<(T, T)> {
    metadata
        .filter(|metadata| *metadata != descriptor)
        .map(|metadata| (descriptor, metadata))
}

fn lds_size(pair: Pair<'_>) -> Option<Finding> {
    let (descriptor, metadata) = differing(pair.descriptor.lds_bytes(), pair.metadata.lds_bytes())?;
    Some(Finding::LdsSize {
        descriptor,
        metadata,
    })
}

fn scratch_size(pair: Pair<'_>) -> Option<Finding> {
    let (descriptor, metadata) = differing(
        pair.descriptor.scratch_bytes(),
        pair.metadata.scratch_bytes(),
    )?;
    Some(Finding::ScratchSize {
        descriptor,
        metadata,
    })
}

fn kernarg_size(pair: Pair<'_>) -> Option<Finding> {
    Some(
        match differing(
            pair.descriptor.kernarg_bytes(),
            pair.metadata.kernarg_bytes(),
        )? {
            (0, metadata) => Finding::KernargSizeUnstated { metadata },
            (descriptor, metadata) => Finding::KernargSize {
                descriptor,
                metadata,
            },
        },
    )
}

fn wave_size(pair: Pair<'_>) -> Option<Finding> {
    let (descriptor, metadata) =
        differing(pair.target.wave_size().lanes(), pair.metadata.wave_lanes())?;
    Some(Finding::WaveSize {
        descriptor,
        metadata,
    })
}

fn workgroup_mode(pair: Pair<'_>) -> Option<Finding> {
    let (descriptor, metadata) =
        differing(pair.target.workgroup_mode(), pair.metadata.workgroup_mode())?;
    Some(Finding::WorkgroupMode {
        descriptor,
        metadata,
    })
}

fn dynamic_stack(pair: Pair<'_>) -> Option<Finding> {
    let (descriptor, metadata) = differing(
        pair.descriptor.uses_dynamic_stack(),
        pair.metadata.uses_dynamic_stack(),
    )?;
    Some(Finding::DynamicStack {
        descriptor,
        metadata,
    })
}

/// A descriptor that states its own kernarg size is held against that instead.
fn preload_range(pair: Pair<'_>) -> Option<Finding> {
    let kernarg_bytes = pair
        .metadata
        .kernarg_bytes()
        .filter(|_| pair.descriptor.kernarg_bytes() == 0)?;
    let preload = EntryLayout::from_descriptor(pair.descriptor, pair.target)
        .ok()?
        .preload()?;
    let end_bytes = preload.end_bytes();
    // Whole dwords are loaded, so the last may be only partly an argument.
    (end_bytes / 4 > kernarg_bytes.div_ceil(4)).then_some(Finding::PreloadRange {
        end_bytes,
        kernarg_bytes,
    })
}
