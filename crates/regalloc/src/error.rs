//! Why there is no allocation.

use alloc::vec::Vec;
use core::fmt;

use amdgpu_regs::{Bank, Processor, Reg};

use crate::Value;

/// Why there is no allocation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what the fields mean")]
pub enum AllocationError {
    #[error(
        "instruction {instruction} needs {needed} {bank}s, and the budget on {processor} leaves \
         {limit}; live there: {}",
        Abridged(live)
    )]
    #[non_exhaustive]
    OutOfRegisters {
        instruction: usize,
        bank: Bank,
        needed: u32,
        limit: u32,
        live: Vec<Value>,
        processor: Processor,
    },
    #[error(
        "instruction {instruction} names {reg}, and the budget on {processor} is {limit} {}s",
        reg.bank()
    )]
    #[non_exhaustive]
    NamedPastLimit {
        instruction: usize,
        reg: Reg,
        limit: u32,
        processor: Processor,
    },
    #[error("instruction {instruction} cannot be allocated on {processor}: {flaw}")]
    #[non_exhaustive]
    Flawed {
        instruction: usize,
        flaw: Flaw,
        processor: Processor,
    },
    #[error("block {block} is empty, does not follow the one before it, or leads to no block")]
    #[non_exhaustive]
    FlawedBlock { block: usize },
    #[error("the code has {count} instructions or virtual registers, and the most is {most}")]
    #[non_exhaustive]
    TooLarge { count: usize, most: usize },
}

impl AllocationError {
    /// The instruction at fault, if one is.
    pub const fn instruction(&self) -> Option<usize> {
        match *self {
            Self::OutOfRegisters { instruction, .. }
            | Self::NamedPastLimit { instruction, .. }
            | Self::Flawed { instruction, .. } => Some(instruction),
            _ => None,
        }
    }
}

/// What is wrong with the description of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum Flaw {
    #[error("{0} is empty, or no such register exists there or in this code")]
    NoSuchRegister(Value),
    #[error("{0} has another bank in an earlier operand")]
    TwoBanks(Value),
    #[error("no register meets all that is asked of {0}")]
    Unsatisfiable(Value),
    #[error("a rule or a mask refers to an operand that it cannot be for")]
    WrongOperand,
    #[error("its operands are not those of a copy or a constant")]
    WrongKind,
    #[error("it writes `exec` and does not say how")]
    UnsaidExec,
    #[error("it branches or writes `exec`, so {0} could not be stored after it")]
    NothingMayFollow(Value),
    #[error("it has more than 255 operands")]
    TooManyOperands,
}

/// Prints a list with commas, and only counts what comes after the first 24.
#[derive(Clone, Copy, Debug)]
pub struct Abridged<'a, T>(pub &'a [T]);

impl<T: fmt::Display> fmt::Display for Abridged<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST: usize = 24;
        for (place, value) in self.0.iter().take(MOST).enumerate() {
            write!(f, "{}{value}", if place == 0 { "" } else { ", " })?;
        }
        match self.0.len().saturating_sub(MOST) {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}
