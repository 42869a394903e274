//! Why a kernel cannot be laid out.

use amdgpu_targets::{CodeObjectVersion, Processor};

use super::HiddenArg;
use crate::Input;

/// Why a kernel cannot be laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message names its fields")]
pub enum KernelError {
    /// The signature ends in `...`.
    #[error("a kernel has no variable arguments")]
    Variadic,
    /// The input does not come in user SGPRs on this processor.
    #[error("{input} is not a user SGPR on {processor}")]
    #[non_exhaustive]
    NotUserSgpr { input: Input, processor: Processor },
    /// The hardware does not give the input to each wave on this processor.
    #[error("{input} is not a system SGPR or work-item ID on {processor}")]
    #[non_exhaustive]
    NotSystemInput { input: Input, processor: Processor },
    /// User SGPRs were not added in the hardware's order, once each.
    #[error("{input} cannot follow {after}: user SGPRs come once each, in the hardware's order")]
    #[non_exhaustive]
    OutOfOrder { input: Input, after: Input },
    /// The user SGPRs have run out.
    #[error("{wanted} more user SGPRs do not fit after {used}; {processor} loads at most {limit}")]
    #[non_exhaustive]
    UserSgprLimit {
        used: u32,
        wanted: u32,
        limit: u32,
        processor: Processor,
    },
    /// The processor has no kernarg preload.
    #[error("{processor} cannot preload kernel arguments")]
    #[non_exhaustive]
    NoPreload { processor: Processor },
    /// The preload is empty, or starts further in than a descriptor can say.
    #[error(
        "cannot preload {dwords} dwords from dword {offset_dwords}; a preload takes at least one, from dword {max_offset} or before"
    )]
    #[non_exhaustive]
    PreloadRange {
        offset_dwords: u32,
        dwords: u32,
        max_offset: u32,
    },
    /// The hidden argument to preload is not one of the kernel's.
    #[error(
        "{arg} cannot be preloaded: with these needs, a kernel of code object v{version} does not have it"
    )]
    #[non_exhaustive]
    NoSuchHiddenArg {
        arg: HiddenArg,
        version: CodeObjectVersion,
    },
    /// A generic processor was asked for in a version that predates them.
    #[error("{processor} needs code object v6 or later, not v{version}")]
    #[non_exhaustive]
    GenericProcessor {
        processor: Processor,
        version: CodeObjectVersion,
    },
    /// A parameter is `byval`, which needs a caller's stack.
    #[error("parameter {} is byval, which a kernel cannot take; use byref", index + 1)]
    #[non_exhaustive]
    ByVal { index: usize },
    /// A type is too large or too deep in the form in which it is passed.
    #[cfg(feature = "alloc")]
    #[error(transparent)]
    Type(#[from] crate::TypeError),
}
