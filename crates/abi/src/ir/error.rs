//! Why a type or a signature is refused.

use alloc::string::{String, ToString};
use core::fmt::Display;
use core::ops::Range;

use super::{Signature, Type};

/// A type, parameter or signature that LLVM does not have, or that is past a limit of this crate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TypeError {
    /// An integer is empty or too wide.
    #[error("an integer has 1 to {} bits, not {bits}", Type::MAX_INT_BITS)]
    #[non_exhaustive]
    IntWidth {
        /// The width asked for.
        bits: u32,
    },
    /// A vector has no elements.
    #[error("a vector has at least one element")]
    EmptyVector,
    /// A vector's element is itself a vector or an aggregate.
    #[error("a vector's elements are integers, floats or pointers")]
    VectorElement,
    /// A type, or a signature's values together, are too large.
    #[error("{size_bytes} bytes is over the limit of {}", Type::MAX_SIZE_BYTES)]
    #[non_exhaustive]
    TooLarge {
        /// The size that it would have.
        size_bytes: u64,
    },
    /// Types nest too deeply.
    #[error("types nest at most {} deep", Type::MAX_DEPTH)]
    TooDeep,
    /// A signature is too long.
    #[error("a signature has at most {} parameters", Signature::MAX_PARAMS)]
    TooManyParams,
    /// An alignment is not one.
    #[error(
        "an alignment is a power of two up to {}, not {align_bytes}",
        Type::MAX_SIZE_BYTES
    )]
    #[non_exhaustive]
    Alignment {
        /// The alignment asked for.
        align_bytes: u32,
    },
    /// Something that is not a pointer is given an alignment.
    #[error("only a pointer takes `align`")]
    AlignedValue,
    /// A parameter is both in registers and in memory.
    #[error("a `byref` or `byval` parameter cannot be `inreg`")]
    InregInMemory,
}

/// Text that is not a type or a signature, and the place that shows it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ParseSignatureError {
    span: Range<usize>,
    message: String,
}

impl ParseSignatureError {
    pub(super) fn new(span: Range<usize>, message: impl Display) -> Self {
        Self {
            span,
            message: message.to_string(),
        }
    }

    /// The bytes of the text that are wrong. Empty, and at the end, if the text stops too soon.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }
}
