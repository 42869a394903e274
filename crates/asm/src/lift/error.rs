//! Why a code object cannot be lifted or written again, and what is worth knowing if it can.

use amdgpu_body::BodyError;
use amdgpu_codec::NotModelled;
use amdgpu_object::ObjectError;
use amdgpu_object::write::WriteError;
use amdgpu_targets::Excerpt;

/// Why a code object cannot be lifted, or written again.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what the fields mean")]
pub enum LiftError {
    #[error("it has no section table, so its code cannot be told from its data")]
    NoSections,
    #[error("it is not for amdhsa, and only such objects can be written")]
    NotHsa,
    #[error("the section `{name}` cannot be written again: {reason}")]
    #[non_exhaustive]
    Section { name: Excerpt, reason: &'static str },
    #[error("the symbol `{name}` cannot be written again: {reason}")]
    #[non_exhaustive]
    Symbol { name: Excerpt, reason: &'static str },
    #[error("the relocation at {address:#x} cannot be written again: {reason}")]
    #[non_exhaustive]
    Relocation { address: u64, reason: &'static str },
    #[error(
        "an edit has removed a label that a symbol stands at, or refers to a symbol of another module"
    )]
    ForeignReference,
    /// The change would move code that an unfollowed address depends on.
    #[error("this would move code that must stay where it is: {remark}")]
    #[non_exhaustive]
    Moved { remark: Remark },
    #[error("{error}{}", address.map(|it| format!(", at {it:#x}")).unwrap_or_default())]
    #[non_exhaustive]
    Body {
        error: BodyError,
        address: Option<u64>,
    },
    #[error(transparent)]
    NotModelled(#[from] NotModelled),
    #[error(transparent)]
    Object(#[from] ObjectError),
    #[error("the ELF file is damaged: {0}")]
    Damaged(String),
    #[error(transparent)]
    Write(#[from] WriteError),
}

impl From<object::read::Error> for LiftError {
    fn from(error: object::read::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

/// Why the place that an instruction leads to is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unfollowed {
    /// As with a jump table or a stride into code.
    #[error("the target of a jump or call is worked out as the code runs")]
    ComputedJump,
    /// It may lead to any code or data.
    #[error("the program counter is used in a way that cannot be followed")]
    ProgramCounter,
    /// It is an inline constant, or is subtracted.
    #[error("a distance from the program counter is in no literal that could change")]
    FixedDistance,
    /// They may hide a branch.
    #[error("a wave reaches bytes that are no instruction")]
    Undecodable,
    /// It leads into another instruction, or out of its section.
    #[error("a branch leads where no instruction starts")]
    StrayBranch,
}

/// Something that whoever edits a lifted object must know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Remark {
    /// An address cannot be followed, so the code that it may depend on cannot move.
    #[error(
        "at {address:#x} {why}, so the code from {from:#x} to {to:#x} cannot move{}",
        if *ties_sections { ", nor can the data and metadata change size" } else { "" }
    )]
    #[non_exhaustive]
    Unfollowed {
        /// The instruction at fault.
        address: u64,
        /// What is not known.
        why: Unfollowed,
        /// The start of the code that is pinned.
        from: u64,
        /// Its end.
        to: u64,
        /// It may also depend on the distance between code and data.
        ties_sections: bool,
    },
    /// It would describe code that has moved.
    #[error("debug information is dropped")]
    DebugDropped,
}
