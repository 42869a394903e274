//! Why a function has no layout.

use amdgpu_targets::Target;

/// A function that cannot be laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FunctionError {
    /// The stack arguments alone are more than a lane's scratch can hold.
    #[error(
        "the arguments take more than the {limit_bytes} bytes of stack that a lane can have on {target}"
    )]
    #[non_exhaustive]
    StackTooLarge {
        /// The most scratch that a lane can have.
        limit_bytes: u32,
        /// The target.
        target: Target,
    },
    /// LLVM has no settled way to pass this kind of buffer pointer.
    #[error(
        "passing `ptr addrspace(9)`, or a vector of `ptr addrspace(7)`, to or from a function is not modelled"
    )]
    BufferPointer,
    /// LLVM loses bits of such a vector, so there is no convention to follow.
    #[error(
        "passing a vector of i{element_bits} is not modelled; above 32 bits, an element's width must be a power of two"
    )]
    #[non_exhaustive]
    OddVector {
        /// The width of an element.
        element_bits: u32,
    },
}
