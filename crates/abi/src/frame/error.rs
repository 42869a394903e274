//! Why code has no frame.

use amdgpu_regs::Reg;
use amdgpu_targets::Target;

use crate::{Convention, ConventionError};

/// A frame that cannot be laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message names its fields")]
pub enum FrameError {
    /// The processor cannot reach scratch in that way.
    #[error(transparent)]
    Convention(#[from] ConventionError),
    /// A chain function keeps inactive lanes by rules of its own.
    #[error("the frame of {convention} is not modelled")]
    #[non_exhaustive]
    NotModelled { convention: Convention },
    /// An alignment is not one.
    #[error("an alignment is a power of two, not {align_bytes}")]
    #[non_exhaustive]
    Alignment { align_bytes: u32 },
    /// The frame, or a chain of them, is more than a lane's scratch can hold.
    #[error(
        "{bytes} bytes of stack are more than the {limit_bytes} that a lane can have on {target}"
    )]
    #[non_exhaustive]
    TooLarge {
        bytes: u64,
        limit_bytes: u32,
        target: Target,
    },
    /// The callee does not return.
    #[error("{convention} cannot be called")]
    #[non_exhaustive]
    NotCallable { convention: Convention },
    /// The two are for different processors, wave sizes or ways to reach scratch.
    #[error("the caller and the callee differ in their target or in how they reach scratch")]
    Mismatch,
    /// The code uses a register that the frame needs for itself.
    #[error("{reg} is {role}, so the code cannot use it")]
    #[non_exhaustive]
    Taken { reg: Reg, role: &'static str },
    /// The code leaves too few registers to the frame.
    #[error("no register is free on {target} for {purpose}")]
    #[non_exhaustive]
    NoRegister {
        purpose: &'static str,
        target: Target,
    },
    /// Only VGPRs and AGPRs have lanes.
    #[error("{reg} is no VGPR or AGPR of {target}, so it has no lanes to save")]
    #[non_exhaustive]
    NoLanes { reg: Reg, target: Target },
    /// The node came from another graph.
    #[error("the call graph has no node {index}")]
    #[non_exhaustive]
    UnknownNode { index: usize },
}

impl FrameError {
    /// `bytes`, if a lane can have so much scratch.
    pub(super) fn check_size(bytes: u64, target: Target) -> Result<u32, Self> {
        let limit_bytes = crate::DispatchMemory::max_scratch_bytes_per_lane(target);
        let fitting = u32::try_from(bytes).ok().filter(|&it| it <= limit_bytes);
        fitting.ok_or(Self::TooLarge {
            bytes,
            limit_bytes,
            target,
        })
    }
}
