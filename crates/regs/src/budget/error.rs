//! Why a use does not fit a processor.

use amdgpu_targets::{Processor, Target};

/// Something of which a processor has only so much.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[non_exhaustive]
pub enum Resource {
    /// A wave's architectural VGPRs.
    #[strum(to_string = "VGPRs")]
    Vgprs,
    /// A wave's AGPRs.
    #[strum(to_string = "AGPRs")]
    Agprs,
    /// A wave's SGPRs, with VCC and the other extra ones.
    #[strum(to_string = "SGPRs")]
    Sgprs,
    /// A workgroup's LDS, in bytes.
    #[strum(to_string = "bytes of LDS")]
    Lds,
    /// The work-items of a workgroup.
    #[strum(to_string = "work-items")]
    Workgroup,
    /// The places for waves on a SIMD.
    #[strum(to_string = "waves per SIMD")]
    WaveSlots,
}

/// Why a use does not fit a processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what the fields mean")]
pub enum BudgetError {
    #[error("{used} {resource} do not fit {processor}; the limit is {limit}")]
    #[non_exhaustive]
    TooMany {
        resource: Resource,
        used: u32,
        limit: u32,
        processor: Processor,
    },
    #[error("0 {resource} are too few; {processor} takes 1 to {limit}")]
    #[non_exhaustive]
    Zero {
        resource: Resource,
        limit: u32,
        processor: Processor,
    },
    #[error(
        "a workgroup of {work_items} needs {needed} waves per SIMD on {target}, but its VGPRs leave room for {possible}"
    )]
    #[non_exhaustive]
    WorkgroupDoesNotFit {
        work_items: u32,
        needed: u32,
        possible: u32,
        target: Target,
    },
    #[error(
        "{target} cannot reach {wanted} waves per SIMD with {used} {resource}; the limit is {possible}"
    )]
    #[non_exhaustive]
    Unreachable {
        wanted: u32,
        resource: Resource,
        used: u32,
        possible: u32,
        target: Target,
    },
    #[error("{processor} has no dynamic VGPRs; they need gfx12")]
    #[non_exhaustive]
    NoDynamicVgprs { processor: Processor },
    #[error("{processor} has dynamic VGPRs in wave32, not in wave64")]
    #[non_exhaustive]
    DynamicVgprsInWave64 { processor: Processor },
    #[error("dynamic VGPRs come in blocks of 16 or 32 on {processor}, not {block_size}")]
    #[non_exhaustive]
    DynamicVgprBlockSize {
        block_size: u32,
        processor: Processor,
    },
}
