//! What a finding about wait states says.

use alloc::string::ToString;
use core::fmt;

use amdgpu_codec::Inst;
use amdgpu_regs::Reg;
use amdgpu_targets::Processor;

use super::place::Use;
use super::row::Basis;
use super::search::Hazard;
use crate::finding::{Finding, Problem};
use crate::rule::Rule;
use crate::step::Step;

#[derive(Clone, Copy, Debug)]
pub(super) enum Text {
    /// `first` is the hazard's first instruction.
    TooClose {
        hazard: Hazard,
        first: Inst,
    },
    /// A run of `s_nop`s.
    Needless {
        present: u32,
        needed: u32,
    },
    NotModelled(Processor),
    TooManyPaths,
}

impl Text {
    pub fn at(self, step: &Step) -> Finding {
        Finding::new(
            step,
            Problem::Hazard(alloc::boxed::Box::new(crate::hazards::Report {
                rule: self.rule(),
                hazard: match self {
                    Text::TooClose { hazard, .. } => crate::hazards::of_row(hazard.need.row.name),
                    _ => None,
                },
                message: self.to_string(),
            })),
        )
    }

    fn rule(&self) -> Rule {
        match *self {
            Text::TooClose { hazard, .. } => hazard.need.row.basis.rule(),
            Text::Needless { .. } => Rule::NeedlessNop,
            Text::NotModelled(_) | Text::TooManyPaths => Rule::WaitStatesUnchecked,
        }
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Text::TooClose { hazard, first } => too_close(f, &hazard, &first),
            Text::Needless { present, needed: 0 } => {
                write!(
                    f,
                    "`s_nop` gives {} here, and no rule needs any",
                    States(present)
                )
            }
            Text::Needless { present, needed } => {
                write!(
                    f,
                    "`s_nop` gives {} here, and no rule needs more than {needed}",
                    States(present)
                )
            }
            Text::NotModelled(processor) => write!(
                f,
                "wait states were not checked: the hazards of {processor} are not modelled"
            ),
            Text::TooManyPaths => f.write_str(
                "wait states were not checked on every path from here: there are too many",
            ),
        }
    }
}

fn too_close(f: &mut fmt::Formatter<'_>, hazard: &Hazard, first: &Inst) -> fmt::Result {
    let (need, present, name) = (
        hazard.need,
        States(hazard.present),
        first.opcode().mnemonic(),
    );
    let verb = |it: Use| if it.is_written { "writes" } else { "reads" };
    match (need.first, need.second) {
        (Some(ours), Some(theirs)) => {
            let done = if theirs.is_written { "written" } else { "read" };
            write!(
                f,
                "{} is {done} {present} after `{name}` {} ",
                theirs.reg,
                verb(ours)
            )?;
            describe(f, ours.reg, theirs.reg)?;
        }
        (Some(ours), None) => write!(
            f,
            "this comes {present} after `{name}` {} {}",
            verb(ours),
            ours.reg
        )?,
        _ => write!(f, "this comes {present} after `{name}`")?,
    }
    let (processor, states) = (first.target().processor(), need.states);
    match need.row.basis {
        Basis::Settled => write!(f, ", but {processor} needs {states}"),
        Basis::Disputed => write!(f, ", but by some accounts {processor} needs {states}"),
        Basis::Customary => write!(
            f,
            ", where LLVM leaves {states}, though {processor} seems to need none"
        ),
    }
}

fn describe(f: &mut fmt::Formatter<'_>, reg: Reg, named: Reg) -> fmt::Result {
    if reg == named {
        f.write_str("it")
    } else {
        write!(f, "{reg}")
    }
}

struct States(u32);

impl fmt::Display for States {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} wait state{}",
            self.0,
            if self.0 == 1 { "" } else { "s" }
        )
    }
}
