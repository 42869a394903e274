//! The changes that mend code.

use alloc::vec::Vec;

use amdgpu_codec::Inst;

use crate::hazards::{self, Hazard};
use crate::program::Program;
use crate::rule::{Rule, Severity};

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

impl Change {
    /// The instruction that it adds, if any.
    pub const fn inst(&self) -> Option<&Inst> {
        match self {
            Self::InsertBefore(inst) | Self::InsertAfter(inst) | Self::Replace(inst) => Some(inst),
            Self::Remove => None,
        }
    }
}

/// One change to the code, and the rule that asks for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edit {
    address: u64,
    change: Change,
    rule: Rule,
    hazard: Option<Hazard>,
}

impl Edit {
    /// A change at the instruction that starts at `address`.
    pub const fn new(address: u64, change: Change, rule: Rule) -> Self {
        Self {
            address,
            change,
            rule,
            hazard: None,
        }
    }

    pub(crate) const fn for_hazard(self, hazard: Option<Hazard>) -> Self {
        Self { hazard, ..self }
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

    /// The hazard that it mends, if it is for one. Where remedies have merged, that is the first.
    pub const fn hazard(&self) -> Option<Hazard> {
        self.hazard
    }
}

impl Program {
    /// One round of the edits that mend the code, in order of address. Insertions at one place are
    /// in the order in which they are to stand. Make them, and ask again until there are none; most
    /// code needs one round.
    ///
    /// The result lacks no wait and meets no [`Hazard`], whichever source asks for it, apart from
    /// those that only other registers can mend. It leaves nothing open for a function or caller that
    /// cannot be seen. A clause is cut where something goes into it, and `s_delay_alu` keeps pointing
    /// at the same instructions.
    ///
    /// It also waits where lint cannot tell whether there is a fault:
    ///
    /// | Case | Lint | `edits` |
    /// |---|---|---|
    /// | LDS is used while a copy into it or out of it is under way, and the bytes are sure to meet | an error for a read, `lds-race` for a write | waits |
    /// | the addresses are not known | `lds-race` if the code never waits for the load, or issues it again first | waits |
    /// | an access to LDS is under way at a barrier, and one after it may be of the same bytes | `lds-race` for a write with no wait since, and a read within 4 kB of it | waits before the barrier |
    /// | a flat load on gfx7 or gfx8, in a kernel that may have LDS | taken as global | waits on both counters |
    /// | two loads into one VGPR on gfx12, with `exec` changed between; a register that `m0` indexes | silent | waits |
    ///
    /// For an LDS address, two things are followed through integer arithmetic: its bounds, which show
    /// that two accesses lie apart, and its value for the first work-item, which shows that they
    /// meet. Neither is known of a tensor's, nor the second of one that changes as a loop turns.
    pub fn edits(&self) -> Vec<Edit> {
        self.edits_for(Severity::Note)
    }

    /// As [`edits`](Self::edits), for the findings of severity `least` and worse. Working code that
    /// has only notes stays as it is under [`Severity::Warning`].
    pub fn edits_for(&self, least: Severity) -> Vec<Edit> {
        hazards::round(self, least).edits
    }

    /// The edits that follow every [`Rule::NeedlessNop`] note. They can all be made together, but not
    /// in one round with those of [`edits`](Self::edits).
    pub fn trimming_edits(&self) -> Vec<Edit> {
        hazards::trimming_edits(self)
    }
}
