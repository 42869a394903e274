//! Why an input, a location or a list of needs is refused.

use amdgpu_regs::Reg;
use amdgpu_targets::Excerpt;

use super::{Input, Needs};

/// An input, a location or a list of needs that makes no sense.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// No input has this name.
    #[error("`{name}` is not the name of an input")]
    #[non_exhaustive]
    UnknownInput {
        /// The name as written.
        name: Excerpt,
    },
    /// No `amdgpu-no-*` attribute has this suffix.
    #[error("`{name}` is not a needed input; use `all`, `none` or a list of {}", Needs::all().list(", "))]
    #[non_exhaustive]
    UnknownNeed {
        /// The name as written.
        name: Excerpt,
    },
    /// The register cannot hold the input.
    #[error("{input} must be in a register of class {}, and {reg} is not", input.class())]
    #[non_exhaustive]
    WrongClass {
        /// The input.
        input: Input,
        /// The register that it was given.
        reg: Reg,
    },
    /// The input is a register by definition.
    #[error("{input} cannot be on the stack")]
    #[non_exhaustive]
    OnStack {
        /// The input.
        input: Input,
    },
    /// The text is not a location.
    #[error("`{text}` is not a location such as s[4:5], v31[19:10] or stack+8")]
    #[non_exhaustive]
    MalformedLocation {
        /// The text as written.
        text: Excerpt,
    },
    /// The mask does not select one field.
    #[error("mask {mask:#x} must be one unbroken run of bits")]
    #[non_exhaustive]
    BrokenMask {
        /// The mask.
        mask: u32,
    },
    /// A mask selects bits of a dword, and the value is not one.
    #[error("mask {mask:#x} selects bits of a 32-bit value, and this one has {bits} bits")]
    #[non_exhaustive]
    MaskedWidth {
        /// The mask.
        mask: u32,
        /// The width of the register or input.
        bits: u32,
    },
}
