//! The changes that mend code.

use alloc::vec::Vec;

use amdgpu_codec::Inst;

use crate::program::Program;
use crate::rule::Rule;

/// What is done at an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// This goes before it and after its labels, so that every path to it runs this.
    InsertBefore(Inst),
    /// This goes directly after it, before any label of the next.
    InsertAfter(Inst),
    /// This takes its place, and keeps any label or symbol that it refers to.
    Replace(Inst),
    /// It goes.
    Remove,
}

/// One change to the code, and the rule that asks for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edit {
    address: u64,
    change: Change,
    rule: Rule,
}

impl Edit {
    /// A change at the instruction that starts at `address`.
    pub const fn new(address: u64, change: Change, rule: Rule) -> Self {
        Self {
            address,
            change,
            rule,
        }
    }

    /// Where the instruction starts, before any edit is made.
    pub const fn address(&self) -> u64 {
        self.address
    }

    /// What is done there.
    pub const fn change(&self) -> Change {
        self.change
    }

    /// The rule that asks for it.
    pub const fn rule(&self) -> Rule {
        self.rule
    }
}

impl Program {
    /// One round of the edits that mend the code, in order of address. Insertions at one place are
    /// in the order in which they are to stand. Make them, and ask again until there are none.
    pub fn edits(&self) -> Vec<Edit> {
        let edit = |insertion: crate::Insertion| {
            let rule = match insertion.inst().opcode().operation() {
                Some(amdgpu_operands::Operation::Nop) => Rule::MissingWaitStates,
                _ => Rule::MissingWait,
            };
            let change = Change::InsertBefore(*insertion.inst());
            Edit::new(insertion.address(), change, rule)
        };
        self.insertions().into_iter().map(edit).collect()
    }
}
