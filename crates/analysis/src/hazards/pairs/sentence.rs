//! What a finding about a distance says.

use core::fmt;

use amdgpu_operands::Opcode;
use amdgpu_targets::{Processor, Severity};

use super::pair::Unit;
use super::place::Use;
use super::search::Clash;
use crate::hazards::scan::Scan;

#[derive(Clone, Debug)]
pub(in crate::hazards) enum Sentence {
    TooClose(TooClose),
    /// Of a run of `s_nop`s.
    Needless {
        present: u32,
        needed: u32,
    },
}

#[derive(Clone, Debug)]
pub(in crate::hazards) struct TooClose {
    first: Opcode,
    uses: [Option<Use>; 2],
    present: Count,
    needed: u32,
    processor: Processor,
    severity: Severity,
}

impl Sentence {
    pub(super) fn of(clash: &Clash, scan: &Scan<'_>) -> Self {
        let is_vector = clash.unit() == Unit::VectorInstructions;
        Self::TooClose(TooClose {
            first: scan.inst(clash.first).opcode(),
            uses: [clash.need.first, clash.need.second],
            present: Count(
                clash.present,
                if is_vector {
                    "vector instruction"
                } else {
                    WAIT_STATE
                },
            ),
            needed: clash.need.count,
            processor: scan.target.processor(),
            severity: clash.severity,
        })
    }
}

impl fmt::Display for Sentence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::TooClose(ref pair) => pair.fmt(f),
            Self::Needless { present, needed } => {
                write!(
                    f,
                    "`s_nop` gives {} here, and no rule needs ",
                    Count(present, WAIT_STATE)
                )?;
                if needed == 0 {
                    f.write_str("any")
                } else {
                    write!(f, "more than {needed}")
                }
            }
        }
    }
}

impl fmt::Display for TooClose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (
            Self {
                present,
                needed,
                processor,
                ..
            },
            name,
        ) = (self, self.first.mnemonic());
        let verb = |it: Use| if it.is_written { "writes" } else { "reads" };
        match self.uses {
            [Some(ours), Some(theirs)] => {
                let done = if theirs.is_written { "written" } else { "read" };
                write!(
                    f,
                    "{} is {done} {present} after `{name}` {} ",
                    theirs.reg,
                    verb(ours)
                )?;
                if ours.reg == theirs.reg {
                    f.write_str("it")
                } else {
                    write!(f, "{}", ours.reg)
                }
            }
            [Some(ours), None] => write!(
                f,
                "this comes {present} after `{name}` {} {}",
                verb(ours),
                ours.reg
            ),
            _ => write!(f, "this comes {present} after `{name}`"),
        }?;
        match self.severity {
            Severity::Error => write!(f, ", but {processor} needs {needed}"),
            Severity::Warning => write!(f, ", but by some accounts {processor} needs {needed}"),
            Severity::Note => write!(
                f,
                ", where LLVM leaves {needed}, though {processor} seems to need no more"
            ),
        }
    }
}

const WAIT_STATE: &str = "wait state";

#[derive(Clone, Copy, Debug)]
struct Count(u32, &'static str);

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {}{}",
            self.0,
            self.1,
            if self.0 == 1 { "" } else { "s" }
        )
    }
}
