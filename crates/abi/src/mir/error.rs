//! Why MIR text is refused, and on which line.

use alloc::string::String;

use amdgpu_regs::RegError;
use amdgpu_targets::Excerpt;

use crate::{Input, InputError};

/// MIR text that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {kind}")]
pub struct MirError {
    pub(super) line: usize,
    pub(super) kind: MirErrorKind,
}

impl MirError {
    /// The line, counted from 1.
    pub const fn line(&self) -> usize {
        self.line
    }

    /// What is wrong there.
    pub const fn kind(&self) -> &MirErrorKind {
        &self.kind
    }
}

/// What is wrong with a line of MIR.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what the fields mean")]
pub enum MirErrorKind {
    #[error("malformed YAML: {reason}")]
    #[non_exhaustive]
    Yaml { reason: String },
    #[error("expected {expected}, found `{found}`")]
    #[non_exhaustive]
    Unexpected {
        expected: &'static str,
        found: Excerpt,
    },
    #[error("`{key}` is not a key of {within}")]
    #[non_exhaustive]
    UnknownKey { key: Excerpt, within: &'static str },
    #[error("`{key}` is given twice")]
    #[non_exhaustive]
    DuplicateKey { key: Excerpt },
    #[error("the function has no `name`")]
    NoName,
    #[error("{input} needs either `reg` or `offset`")]
    #[non_exhaustive]
    NotOnePlace { input: Input },
    #[error("{input}: {error}")]
    #[non_exhaustive]
    Register { input: Input, error: RegError },
    #[error("{input} must be in a register of class {}, and {} is not", input.class(), reg.mir())]
    #[non_exhaustive]
    WrongClass { input: Input, reg: amdgpu_regs::Reg },
    #[error("{input}: {error}")]
    #[non_exhaustive]
    Location { input: Input, error: InputError },
}
