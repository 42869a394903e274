//! Why a kernel cannot be launched as asked.

use amdgpu_regs::budget::BudgetError;
use amdgpu_targets::{Processor, Target};

use crate::{ArgKind, HiddenArg, Input, Violation};

/// A dispatch, an argument or a wave that does not fit its kernel or processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what the fields mean")]
pub enum LaunchError {
    #[error(
        "a grid has 1 to {} work-items in each dimension, not {size:?}",
        u32::MAX
    )]
    #[non_exhaustive]
    GridSize { size: [u64; 3] },
    #[error("a workgroup has 1 to {limit} work-items on {processor}, not {size:?}")]
    #[non_exhaustive]
    WorkgroupSize {
        size: [u32; 3],
        limit: u32,
        processor: Processor,
    },
    #[error("this grid has {least} to 3 dimensions, not {dimensions}")]
    #[non_exhaustive]
    Dimensions { dimensions: u32, least: u32 },
    #[error("{processor} has no clusters")]
    #[non_exhaustive]
    NoClusters { processor: Processor },
    #[error("a cluster has 1 to {limit} workgroups on {processor}, not {size:?}")]
    #[non_exhaustive]
    ClusterSize {
        size: [u32; 3],
        limit: u32,
        processor: Processor,
    },
    #[error("{workgroups:?} workgroups do not divide into clusters of {size:?}")]
    #[non_exhaustive]
    PartialCluster {
        workgroups: [u32; 3],
        size: [u32; 3],
    },
    #[error("clusters of {size:?} need a vendor's dispatch packet, which is not modelled")]
    #[non_exhaustive]
    ClustersInPacket { size: [u32; 3] },
    #[error("the {what} is at {address:#x}, and must be aligned to {align_bytes} bytes")]
    #[non_exhaustive]
    Misaligned {
        what: &'static str,
        address: u64,
        align_bytes: u32,
    },
    #[error("scratch at {address:#x} is beyond the 48 bits of a buffer's address on {processor}")]
    #[non_exhaustive]
    ScratchAddress { address: u64, processor: Processor },
    #[error("{input} would reach {last}, and holds at most {limit} on {processor}")]
    #[non_exhaustive]
    IdTooLarge {
        input: Input,
        last: u32,
        limit: u32,
        processor: Processor,
    },

    #[error("the kernel takes {expected} arguments, not {given}")]
    #[non_exhaustive]
    ArgCount { given: usize, expected: usize },
    #[error("argument {index} ({kind}) takes {expected_bytes} bytes, not {given_bytes}")]
    #[non_exhaustive]
    ArgSize {
        index: usize,
        kind: ArgKind,
        given_bytes: usize,
        expected_bytes: u32,
    },
    #[error("argument {index} ({kind}) takes an address, not a float")]
    #[non_exhaustive]
    FloatAddress { index: usize, kind: ArgKind },
    #[error(
        "argument {index} ({kind}) ends at byte {end_bytes}, past the kernarg size of {kernarg_bytes}"
    )]
    #[non_exhaustive]
    ArgOutside {
        index: usize,
        kind: ArgKind,
        end_bytes: u64,
        kernarg_bytes: u32,
    },
    #[error(
        "argument {index} ({kind}) is given a size of LDS; only `Kernel::launch` makes an address of that, for an LDS pointer"
    )]
    #[non_exhaustive]
    UnplacedLds { index: usize, kind: ArgKind },
    #[error("argument {index} ({kind}) overlaps argument {other}")]
    #[non_exhaustive]
    ArgOverlap {
        index: usize,
        kind: ArgKind,
        other: usize,
    },
    #[error("the kernarg buffer has {given_bytes} bytes, and the kernel needs {needed_bytes}")]
    #[non_exhaustive]
    BufferTooSmall {
        given_bytes: usize,
        needed_bytes: u32,
    },
    #[error("{arg} is not a runtime service, so no value can be given for it")]
    #[non_exhaustive]
    NotAService { arg: HiddenArg },
    #[error("{value:#x} does not fit the {} bytes of {arg}", arg.size_bytes())]
    #[non_exhaustive]
    ServiceTooLarge { arg: HiddenArg, value: u64 },
    #[error(
        "the kernel takes {arg}, without which its flat addresses are wrong; give the queue's value as a service"
    )]
    #[non_exhaustive]
    MissingAperture { arg: HiddenArg },

    #[error(
        "{used_bytes} bytes of scratch for each lane do not fit {target}; the limit is {limit_bytes}"
    )]
    #[non_exhaustive]
    ScratchTooLarge {
        used_bytes: u64,
        limit_bytes: u32,
        target: Target,
    },
    #[error("the kernel's stack has no fixed size, so the dispatch must state one")]
    UnknownStackSize,
    #[error(transparent)]
    Budget(#[from] BudgetError),
    #[error(transparent)]
    Descriptor(#[from] Violation),

    #[error("the kernel asks for {input}, and no value was given for it")]
    #[non_exhaustive]
    MissingInput { input: Input },
    #[error("workgroup {workgroup:?} is outside a grid of {workgroups:?} workgroups")]
    #[non_exhaustive]
    NoSuchWorkgroup {
        workgroup: [u32; 3],
        workgroups: [u32; 3],
    },
    #[error("workgroup {workgroup:?} has {waves} waves, so no wave {index}")]
    #[non_exhaustive]
    NoSuchWave {
        workgroup: [u32; 3],
        index: u32,
        waves: u32,
    },
    #[error("scratch slot {slot} of {wave_bytes} bytes starts past 4 GiB")]
    #[non_exhaustive]
    ScratchSlot { slot: u32, wave_bytes: u32 },
}
