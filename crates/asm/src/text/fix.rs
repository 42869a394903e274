//! What the assembler changed in the code.

use std::fmt;

use amdgpu_analysis::{Change, Edit, Rule};

use super::place::SourcePlace;

/// A wait or hazard remedy that [`with_fixes`](crate::Assembler::with_fixes) put in. It prints what
/// was done, as in ``inserted `s_nop 1` before this``.
#[derive(Clone, Debug)]
pub struct Fix {
    pub(super) edit: Edit,
    pub(super) place: SourcePlace,
    pub(super) function: Option<Box<str>>,
}

impl Fix {
    /// What was done.
    pub fn change(&self) -> Change {
        self.edit.change()
    }

    /// The rule that asked for it.
    pub fn rule(&self) -> Rule {
        self.edit.rule()
    }

    /// The instruction at which it was done.
    pub fn place(&self) -> &SourcePlace {
        &self.place
    }

    /// The kernel or function whose code needed it. `None` in a file that declares neither.
    pub fn function(&self) -> Option<&str> {
        self.function.as_deref()
    }
}

impl fmt::Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.change() {
            Change::InsertBefore(inst) => write!(f, "inserted `{inst}` before this"),
            Change::InsertAfter(inst) => write!(f, "inserted `{inst}` after this"),
            Change::Replace(inst) => write!(f, "replaced this with `{inst}`"),
            Change::Remove => f.write_str("removed this"),
        }
    }
}
