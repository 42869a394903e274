//! Why a body cannot be laid out or mended.

use amdgpu_abi::Input;
use amdgpu_codec::{Instruction, NotModelled};
use amdgpu_regs::{Bank, Reg};
use amdgpu_targets::Processor;

use crate::line::Origin;
use crate::reference::Label;
use crate::virtuals::Virtual;

/// Why a body cannot be laid out or mended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what the fields mean")]
pub enum BodyError {
    #[error("{label} stands twice")]
    #[non_exhaustive]
    BoundTwice { label: Label, origin: Origin },
    #[error("{label} stands nowhere in this code")]
    #[non_exhaustive]
    Unbound { label: Label },
    #[error(
        "{label} is {bytes} bytes from the branch to it, which reaches a multiple of 4 from \
         -131072 to 131068, and no place between them can take a further branch"
    )]
    #[non_exhaustive]
    OutOfReach {
        label: Label,
        bytes: i64,
        origin: Origin,
    },
    #[error("`{mnemonic}` has no field for the label or symbol that it refers to")]
    #[non_exhaustive]
    NoField {
        mnemonic: &'static str,
        origin: Origin,
    },
    #[error("{reg} is virtual; allocate registers before the layout")]
    #[non_exhaustive]
    Unallocated { reg: Virtual, origin: Origin },
    #[error(
        "code depends on this place being {wanted} bytes after another, in a way that cannot be \
         followed, and it would be {found}"
    )]
    #[non_exhaustive]
    Moved {
        wanted: u64,
        found: i64,
        origin: Origin,
    },
    #[error("an instruction here must change, but is written as data")]
    #[non_exhaustive]
    InData { origin: Origin },
    #[error("the code still needs mending here after {rounds} rounds")]
    #[non_exhaustive]
    Unmendable { rounds: u32, origin: Origin },
    #[error("the code would take more than {most_bytes} bytes")]
    #[non_exhaustive]
    TooLarge { most_bytes: u64, origin: Origin },
    #[error("{processor} has no tuple of {dwords} {bank}s to allocate")]
    #[non_exhaustive]
    NoSuchTuple {
        bank: Bank,
        dwords: u32,
        processor: Processor,
    },
    #[error(
        "{reg} cannot stand there in `{mnemonic}`: that operand lies below v256, or must share its \
         high bits with another"
    )]
    #[non_exhaustive]
    VgprPage {
        reg: Reg,
        mnemonic: &'static str,
        origin: Origin,
    },
    #[error(
        "the code sets the high bits of VGPR numbers itself, and also names VGPRs past v255; do \
         one or the other"
    )]
    #[non_exhaustive]
    OwnVgprPages { origin: Origin },
    #[error("the kernel uses scratch on {processor}, and so needs the input {input}")]
    #[non_exhaustive]
    NoScratchInput { input: Input, processor: Processor },
    #[error("the code around a kernel needs a form of `{instruction}` that {processor} lacks")]
    #[non_exhaustive]
    NoInstruction {
        instruction: Instruction,
        processor: Processor,
    },
    #[error(transparent)]
    NotModelled(#[from] NotModelled),
}

impl BodyError {
    /// Where the line at fault came from, if one line is at fault.
    pub const fn origin(&self) -> Option<Origin> {
        match *self {
            Self::BoundTwice { origin, .. }
            | Self::OutOfReach { origin, .. }
            | Self::NoField { origin, .. }
            | Self::Unallocated { origin, .. }
            | Self::Moved { origin, .. }
            | Self::VgprPage { origin, .. }
            | Self::OwnVgprPages { origin }
            | Self::InData { origin }
            | Self::Unmendable { origin, .. }
            | Self::TooLarge { origin, .. } => Some(origin),
            _ => None,
        }
    }
}
