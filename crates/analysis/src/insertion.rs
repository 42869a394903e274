//! What to insert into code that was written without waits and wait states.

use alloc::vec::Vec;

use amdgpu_codec::Inst;

use crate::edit::{Change, Edit};
use crate::hazards;
use crate::program::Program;

/// An instruction that the code lacks.
#[derive(Clone, Copy, Debug)]
pub struct Insertion {
    address: u64,
    inst: Inst,
}

impl Insertion {
    /// The address of the instruction that it goes before. A branch to that address must lead to
    /// the first of the instructions that are inserted there.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The wait, `s_nop` or other remedy.
    pub fn inst(&self) -> &Inst {
        &self.inst
    }
}

impl Program {
    /// The instructions that the code lacks, in the order in which they are to stand.
    ///
    /// With all of them in place, no wait and no wait state is missing, whichever source asks for
    /// it. They also mend each [`Hazard`](crate::Hazard) whose remedy is an instruction that goes
    /// before another. Code with `s_clause` needs [`edits`](Self::edits), which can cut a clause and
    /// has the other remedies too.
    pub fn insertions(&self) -> Vec<Insertion> {
        let insertion = |edit: Edit| match edit.change() {
            Change::InsertBefore(inst) => Some(Insertion {
                address: edit.address(),
                inst,
            }),
            _ => None,
        };
        hazards::insertions(self)
            .into_iter()
            .filter_map(insertion)
            .collect()
    }
}
