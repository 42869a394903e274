//! Why a body's registers cannot be chosen.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use amdgpu_codec::EditError;
use amdgpu_regalloc::{Abridged, AllocationError, Fault, Value};
use amdgpu_regs::{Bank, Reg};
use amdgpu_targets::Processor;

use super::describe::View;
use crate::error::BodyError;
use crate::line::Origin;
use crate::virtuals::Virtual;

/// Why a body's registers cannot be chosen, or made virtual.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what the fields mean")]
pub enum AllocateError {
    #[error(
        "`{mnemonic}` needs {needed} {bank}s, and the budget on {processor} leaves {limit}; live \
         there: {}",
        Abridged(live)
    )]
    #[non_exhaustive]
    OutOfRegisters {
        mnemonic: &'static str,
        bank: Bank,
        needed: u32,
        limit: u32,
        live: Vec<Live>,
        processor: Processor,
        origin: Origin,
    },
    #[error("`{mnemonic}` names {reg}, and the budget on {processor} is {limit} {}s", reg.bank())]
    #[non_exhaustive]
    NamedPastLimit {
        mnemonic: &'static str,
        reg: Reg,
        limit: u32,
        processor: Processor,
        origin: Origin,
    },
    #[error("registers cannot be chosen around `{mnemonic}`: {obstacle}")]
    #[non_exhaustive]
    Obstructed {
        mnemonic: &'static str,
        obstacle: Obstacle,
        origin: Origin,
    },
    #[error("the allocation is wrong, which is a fault of the allocator: {}", Abridged(.0))]
    Unsound(Vec<Fault>),
    #[error(transparent)]
    Refused(AllocationError),
    #[error(transparent)]
    Body(#[from] BodyError),
}

impl AllocateError {
    /// Its message, with what is live called as `name` calls it.
    pub fn with_names(&self, name: impl Fn(Live) -> String) -> String {
        let message = self.to_string();
        let Self::OutOfRegisters { live, .. } = self else {
            return message;
        };
        let names = Vec::from_iter(live.iter().copied().map(name));
        message.replace(&Abridged(live).to_string(), &Abridged(&names).to_string())
    }

    /// Where the line at fault came from, if one line is at fault.
    pub const fn origin(&self) -> Option<Origin> {
        match self {
            Self::OutOfRegisters { origin, .. }
            | Self::NamedPastLimit { origin, .. }
            | Self::Obstructed { origin, .. } => Some(*origin),
            Self::Body(error) => error.origin(),
            Self::Unsound(_) | Self::Refused(_) => None,
        }
    }
}

/// What the allocator cannot follow, or cannot do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum Obstacle {
    #[error("it is a call, and nothing says which registers the callee uses")]
    NoContract,
    #[error("it branches by a number, which added code would outdate; use a label")]
    NumericBranch,
    #[error("it jumps to an address that is not known")]
    UnknownJump,
    #[error("it runs on into data, whose registers are not known")]
    RunsIntoData,
    #[error("the code sets the high bits of VGPR numbers itself")]
    OwnVgprPages,
    #[error("it indexes from {0}, and only a virtual tuple says how far that may reach")]
    IndexedNamed(Reg),
    #[error("a copy or spill would have to stand where `m0` indexes VGPRs")]
    MoveWhileIndexed,
    #[error("spills need {0} to reach scratch, and the code writes it")]
    SpillBaseWritten(Reg),
    #[error("its address may have several widths")]
    AddressOfUnknownWidth,
    #[error("no descriptor says which registers its code starts with")]
    NoDescriptor,
    #[error("{0} stands where it has no register")]
    NoStandIn(Virtual),
    #[error(transparent)]
    Unencodable(EditError),
    #[error(transparent)]
    Flaw(amdgpu_regalloc::Flaw),
}

/// Something that holds a value which is still needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Live {
    /// A virtual tuple, or a part of one.
    Virtual(Virtual),
    /// A named register.
    Named(Reg),
}

impl fmt::Display for Live {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Virtual(part) => part.fmt(f),
            Self::Named(reg) => reg.fmt(f),
        }
    }
}

impl View<'_> {
    pub(super) fn refuse(&self, index: usize, obstacle: Obstacle) -> AllocateError {
        AllocateError::Obstructed {
            mnemonic: self.op(index).inst.opcode().mnemonic(),
            obstacle,
            origin: self.body.lines[self.steps[index].line].origin,
        }
    }

    /// The same error, in the terms of the body.
    pub(super) fn explain(&self, error: AllocationError) -> AllocateError {
        let Some(index) = error.instruction() else {
            return AllocateError::Refused(error);
        };
        let (mnemonic, origin) = (
            self.op(index).inst.opcode().mnemonic(),
            self.body.lines[self.steps[index].line].origin,
        );
        let known = |value| match value {
            Value::Named(reg) => Some(Live::Named(reg)),
            Value::Virtual(tuple) => {
                let whole = self
                    .body
                    .virtuals
                    .get(self.first_virtual + tuple.register as usize)?;
                whole
                    .subreg(tuple.first.into(), tuple.dwords.into())
                    .map(Live::Virtual)
            }
        };
        match error {
            AllocationError::OutOfRegisters {
                bank,
                needed,
                limit,
                live,
                processor,
                ..
            } => {
                let live = Vec::from_iter(live.into_iter().filter_map(known));
                AllocateError::OutOfRegisters {
                    mnemonic,
                    bank,
                    needed,
                    limit,
                    live,
                    processor,
                    origin,
                }
            }
            AllocationError::NamedPastLimit {
                reg,
                limit,
                processor,
                ..
            } => AllocateError::NamedPastLimit {
                mnemonic,
                reg,
                limit,
                processor,
                origin,
            },
            AllocationError::Flawed { flaw, .. } => self.refuse(index, Obstacle::Flaw(flaw)),
            error => AllocateError::Refused(error),
        }
    }
}
