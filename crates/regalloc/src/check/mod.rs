//! A proof that an allocation keeps the meaning of the code, which shares no logic with the allocator.
//!
//! Each read makes a *claim*: this physical dword equals that virtual one, in these lanes. Claims
//! are carried backward along every path, through the real machine on one side and the ideal one
//! on the other. A move renames a side, and a write that sets both sides to one result settles the
//! claim. What is left at the entry is a fault, unless the ideal value was never set.
//!
//! "These lanes" is a formula over one lane's bit in `exec` and in every mask, kept exactly as a
//! decision diagram. So the checker needs no liveness and no notion of structured control flow.

mod claims;
mod formula;
mod rules;

use alloc::vec::Vec;

use crate::{Allocation, Function, Instruction, Options};

/// A way in which an allocation is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what the fields mean")]
pub enum Fault {
    #[error("operand {operand} of instruction {instruction} may read another value than its own")]
    WrongValue { instruction: usize, operand: usize },
    #[error("the register of operand {operand} of instruction {instruction} {why}")]
    WrongRegister {
        instruction: usize,
        operand: usize,
        why: &'static str,
    },
    #[error("instruction {instruction} has not one register for each operand, and may not go")]
    Missing { instruction: usize },
    #[error("edit {edit} {why}")]
    WrongEdit { edit: usize, why: &'static str },
    #[error("the counts are past the limits")]
    PastLimits,
    #[error("the blocks are flawed, or the masks are too entangled to follow")]
    Unproven,
}

/// Checks that `allocation` gives `function` its meaning, within `options`.
///
/// # Errors
///
/// Every fault that it finds.
pub fn check(
    function: &impl Function,
    options: &Options,
    allocation: &Allocation,
) -> Result<(), Vec<Fault>> {
    let mut instructions = Vec::new();
    for block in 0..function.block_count() {
        let range = function.instructions(block);
        let mut successors = function.successors(block);
        if range.start != instructions.len()
            || successors.any(|edge| edge.to >= function.block_count())
        {
            return Err(Vec::from([Fault::Unproven]));
        }
        instructions.extend(range.map(|index| {
            let mut instruction = Instruction::default();
            function.describe(index, &mut instruction);
            instruction
        }));
    }
    let mut faults = rules::check(function.target(), &instructions, options, allocation);
    if faults.is_empty() {
        faults = claims::check(function, &instructions, allocation);
    }
    faults.sort_unstable();
    faults.dedup();
    if faults.is_empty() {
        Ok(())
    } else {
        Err(faults)
    }
}
