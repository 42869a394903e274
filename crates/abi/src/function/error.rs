//! Why a function has no layout.

use amdgpu_regs::Bank;
use amdgpu_targets::{Processor, Target};

use super::Convention;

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
    /// A kernel's arguments are in memory, and [`KernelLayout`](crate::KernelLayout) places them.
    #[error("a kernel's arguments are in its kernarg segment; ask for the layout of a kernel")]
    Kernel,
    /// A shader has no stack to pass the rest on.
    #[error(
        "{convention} passes values in {}GPRs below {limit} on {processor}, and these need more",
        if *bank == Bank::Sgpr { 'S' } else { 'V' }
    )]
    #[non_exhaustive]
    OutOfRegisters {
        /// The convention.
        convention: Convention,
        /// The bank that ran out.
        bank: Bank,
        /// One more than the last register that it passes values in.
        limit: u32,
        /// The processor.
        processor: Processor,
    },
    /// The convention lacks a way to pass values.
    #[error("{convention} has no {what}")]
    #[non_exhaustive]
    Unsupported {
        /// The convention.
        convention: Convention,
        /// What it lacks.
        what: &'static str,
    },
}
