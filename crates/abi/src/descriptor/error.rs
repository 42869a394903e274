//! Why a descriptor cannot be read or written.

use amdgpu_regs::budget::BudgetError;
use amdgpu_targets::{Excerpt, Processor};

use super::{DescriptorField, Violation};

/// Why a descriptor cannot be read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message names its fields")]
pub enum DescriptorError {
    /// The bytes are not one descriptor.
    #[error("a kernel descriptor has 64 bytes, not {given_bytes}")]
    #[non_exhaustive]
    Length { given_bytes: usize },
    /// The processor's descriptors lack the field.
    #[error("a descriptor for {processor} has no {field} field")]
    #[non_exhaustive]
    NoSuchField {
        field: DescriptorField,
        processor: Processor,
    },
    /// The value has more bits than the field.
    #[error("{value} does not fit {field}, which holds at most {max} on {processor}")]
    #[non_exhaustive]
    ValueTooLarge {
        field: DescriptorField,
        value: u32,
        max: u32,
        processor: Processor,
    },
    /// The code names SGPRs that the processor lacks, or that `vcc` and the like need.
    #[error(
        "{sgprs} numbered SGPRs do not fit {processor} beside {extra} extra ones; the limit is {limit}"
    )]
    #[non_exhaustive]
    NumberedSgprs {
        sgprs: u32,
        limit: u32,
        extra: u32,
        processor: Processor,
    },
    /// The kernel has scratch, but no way to find it.
    #[error(
        "scratch on {processor} needs the privateSegmentWaveByteOffset input, which the layout lacks"
    )]
    #[non_exhaustive]
    NoScratchOffset { processor: Processor },
    /// The layout is a Mesa shader's.
    #[error("a kernel descriptor cannot enable implicitBufferPtr, which only Mesa's shaders have")]
    ImplicitBufferPtr,
    /// The value can be written only as bytes.
    #[error("{field} is {value}, which no directive can make the assembler write")]
    #[non_exhaustive]
    NoDirective { field: DescriptorField, value: u32 },
    /// The name is empty, or holds a quote, a backslash or a control code.
    #[error("`{name}` cannot be a label in assembly")]
    #[non_exhaustive]
    BadName { name: Excerpt },
    /// The processor has too few registers.
    #[error(transparent)]
    Budget(#[from] BudgetError),
    /// The descriptor would break a rule.
    #[error(transparent)]
    Invalid(#[from] Violation),
}
