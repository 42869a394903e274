//! Why a kernel cannot be built.

use std::fmt;

use amdgpu_abi::{DescriptorError, DescriptorField, FrameError, Input, Location};
use amdgpu_analysis::Finding;
use amdgpu_body::{AllocateError, BodyError};
use amdgpu_codec::{EncodeError, NotModelled};
use amdgpu_object::ObjectError;
use amdgpu_object::write::WriteError;
use amdgpu_regs::budget::BudgetError;
use amdgpu_regs::{Bank, RegError};
use amdgpu_targets::{CodeObjectVersion, Processor, Target, TargetId};

use super::argument::Label;
use super::virtuals::VirtualReg;

/// Why a kernel cannot be built.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what the fields mean")]
pub enum BuildError {
    /// `reason` is `error`, with virtual registers in place of those that stood in for them.
    #[error("`{instruction}`: {reason}")]
    #[non_exhaustive]
    Illegal {
        instruction: String,
        reason: String,
        error: Box<EncodeError>,
    },
    #[error("`{instruction}` is encoded for {found}, and the kernel is for {target}")]
    #[non_exhaustive]
    OtherTarget {
        instruction: String,
        found: Target,
        target: Target,
    },
    #[error("`{instruction}` takes a label as its target, because the builder lays out the code")]
    #[non_exhaustive]
    NeedsLabel { instruction: String },
    #[error("`{instruction}` takes no label there")]
    #[non_exhaustive]
    TakesNoLabel { instruction: String },
    #[error("{label} comes from another builder")]
    #[non_exhaustive]
    ForeignLabel { label: Label },
    #[error("{reg} comes from another builder")]
    #[non_exhaustive]
    ForeignRegister { reg: VirtualReg },
    #[error("{reg} has no {part}")]
    #[non_exhaustive]
    NoSuchPart { reg: VirtualReg, part: String },
    #[error("`{instruction}`: {error}")]
    #[non_exhaustive]
    NoSuchOperand {
        instruction: String,
        error: RegError,
    },
    /// The instruction at fault has this `number`, counted from 1. It is 0 if none is.
    #[error("instruction {number}: {error}")]
    #[non_exhaustive]
    Allocation {
        number: u32,
        error: Box<AllocateError>,
    },
    #[error("`{function}` has {wanted} {what}, not {given}")]
    #[non_exhaustive]
    ValueCount {
        function: String,
        what: &'static str,
        wanted: usize,
        given: usize,
    },
    #[error(
        "value {index} of `{function}` takes a register of {dwords} dwords with no modifier, or a constant of at most 64 bits"
    )]
    #[non_exhaustive]
    ValueShape {
        function: String,
        index: usize,
        dwords: usize,
    },
    #[error("`{function}` {reason}")]
    #[non_exhaustive]
    Function {
        function: String,
        reason: &'static str,
    },
    #[error("{label} is bound twice")]
    #[non_exhaustive]
    BoundTwice { label: Label },
    #[error("a branch goes to {label}, which is not bound to an instruction")]
    #[non_exhaustive]
    Unbound { label: Label },
    #[error(
        "`{instruction}`: that operand is a float, and would take {integer} as its bits; write \
         {integer}.0, or `Bits({integer})` if you mean the bits"
    )]
    #[non_exhaustive]
    IntegerForFloat { instruction: String, integer: i64 },
    /// Lint finds errors. The first is at the instruction with this `number`, counted from 1.
    #[error("instruction {number}{}", Faults(findings))]
    #[non_exhaustive]
    Faulty { number: u32, findings: Vec<Finding> },
    #[error(
        "a wave would run on past the last instruction; end a kernel with `s_endpgm`, and a function with `return_with`"
    )]
    NoEnd,
    #[error("{processor} has no free run of {dwords} {bank}s")]
    #[non_exhaustive]
    NoRegisters {
        bank: Bank,
        dwords: u32,
        processor: Processor,
    },
    #[error("the layout gives the kernel no {input}; add it to the needs of its options")]
    #[non_exhaustive]
    NoInput { input: Input },
    #[error("{input} is in {location}, beside other bits; `unpack_input` gives it a register")]
    #[non_exhaustive]
    PackedInput { input: Input, location: Location },
    #[error("{field:?} follows from the layout or the code, and cannot be set")]
    #[non_exhaustive]
    DerivedField { field: DescriptorField },
    #[error("a code object needs a kernel")]
    NoKernels,
    #[error("one kernel is for {} in version {}, and another for {} in version {}", ids[0], versions[0], ids[1], versions[1])]
    #[non_exhaustive]
    MixedKernels {
        ids: [TargetId; 2],
        versions: [CodeObjectVersion; 2],
    },
    #[error(transparent)]
    Frame(#[from] FrameError),
    #[error(transparent)]
    Body(#[from] BodyError),
    #[error(transparent)]
    NotModelled(#[from] NotModelled),
    #[error(transparent)]
    Descriptor(#[from] DescriptorError),
    /// The workgroup does not fit the processor.
    #[error(transparent)]
    Budget(#[from] BudgetError),
    #[error(transparent)]
    Metadata(ObjectError),
    #[error(transparent)]
    Write(#[from] WriteError),
}

impl From<AllocateError> for BuildError {
    fn from(error: AllocateError) -> Self {
        match error {
            AllocateError::Body(error) => error.into(),
            error => Self::Allocation {
                number: error.origin().map_or(0, |it| it.0),
                error: Box::new(error),
            },
        }
    }
}

/// The first of some findings, and how many follow.
struct Faults<'a>(&'a [Finding]);

impl fmt::Display for Faults<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((first, others)) = self.0.split_first() else {
            return Ok(());
        };
        if let Some(inst) = first.inst() {
            write!(f, ", `{inst}`")?;
        }
        write!(f, ", breaks the rule {}: {first}", first.rule())?;
        match others.len() {
            0 => Ok(()),
            more => write!(f, " (and {more} more)"),
        }
    }
}
