//! One case of a hazard, and what a finding says about it.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;

use amdgpu_codec::Inst;
use amdgpu_regs::Reg;
use amdgpu_targets::Severity;

use super::Hazard;
use super::entry::Entry;
use super::pairs::Sentence;
use crate::edit::Change;
use crate::finding::{Finding, Problem};
use crate::program::Program;
use crate::rule::Rule;

#[derive(Clone, Debug)]
pub(super) enum Text {
    /// The register takes the place of `{}`.
    Plain(&'static str, Option<Reg>),
    Pairs(Sentence),
}

pub(super) struct Fault {
    pub entry: &'static Entry,
    pub severity: Severity,
    pub step: usize,
    text: Text,
    cause: Option<usize>,
    /// What mends it, at its step.
    pub changes: Vec<Change>,
}

impl Fault {
    pub fn new(entry: &'static Entry, step: usize) -> Self {
        Self {
            entry,
            severity: entry.severity,
            step,
            text: Text::Plain(entry.trigger, None),
            cause: None,
            changes: Vec::new(),
        }
    }

    pub fn graded(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub fn with_text(self, text: Text) -> Self {
        Self { text, ..self }
    }

    pub fn saying(self, text: &'static str) -> Self {
        self.with_text(Text::Plain(text, None))
    }

    /// `reg` takes the place of `{}` in `text`.
    pub fn saying_of(self, reg: Option<Reg>, text: &'static str) -> Self {
        self.with_text(Text::Plain(text, reg))
    }

    pub fn caused_by(self, cause: Option<usize>) -> Self {
        Self { cause, ..self }
    }

    pub fn changing(mut self, changes: impl IntoIterator<Item = Change>) -> Self {
        self.changes.extend(changes);
        self
    }

    pub fn preceding_with(self, insts: impl IntoIterator<Item = Inst>) -> Self {
        self.changing(insts.into_iter().map(Change::InsertBefore))
    }

    pub fn following_with(self, insts: impl IntoIterator<Item = Inst>) -> Self {
        self.changing(insts.into_iter().map(Change::InsertAfter))
    }

    pub fn rule(&self) -> Rule {
        self.entry.rule(self.severity)
    }

    pub fn into_finding(self, program: &Program) -> Finding {
        let before = |change: &Change| match *change {
            Change::InsertBefore(inst) => Some(inst),
            _ => None,
        };
        let fix: Option<Vec<_>> = self.changes.iter().map(before).collect();
        let report = Report {
            rule: self.rule(),
            hazard: Some(Hazard(self.entry)),
            text: self.text,
            changes: if fix.is_some() {
                Vec::new()
            } else {
                self.changes
            },
        };
        let finding = report
            .at(program, self.step)
            .fixed_by(fix.unwrap_or_default());
        match self.cause {
            Some(cause) => finding.caused_by(&program.steps[cause]),
            None => finding,
        }
    }
}

/// The part of a finding that is particular to hazards. It prints as the message.
#[derive(Clone, Debug)]
pub(crate) struct Report {
    pub rule: Rule,
    pub hazard: Option<Hazard>,
    text: Text,
    /// The remedy, unless it is only instructions to put before, which the finding itself holds.
    changes: Vec<Change>,
}

impl Report {
    /// One that is a case of no hazard.
    pub(super) const fn new(rule: Rule, text: Text) -> Self {
        Self {
            rule,
            hazard: None,
            text,
            changes: Vec::new(),
        }
    }

    pub(super) fn at(self, program: &Program, step: usize) -> Finding {
        Finding::new(&program.steps[step], Problem::Hazard(Box::new(self)))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.text {
            Text::Plain(text, reg) => match (text.split_once("{}"), reg) {
                (Some((start, end)), Some(reg)) => write!(f, "{start}{reg}{end}"),
                (Some((start, end)), None) => write!(f, "{start}a register{end}"),
                (None, _) => f.write_str(text),
            },
            Text::Pairs(ref sentence) => sentence.fmt(f),
        }?;
        let is_alike =
            |a: &Change, b: &Change| core::mem::discriminant(a) == core::mem::discriminant(b);
        for (position, group) in self.changes.chunk_by(is_alike).enumerate() {
            let (start, end) = match group[0] {
                Change::InsertBefore(_) => ("insert", " before this"),
                Change::InsertAfter(_) => ("insert", " after this"),
                Change::Replace(_) => ("replace this with", ""),
                Change::Remove => ("remove this", ""),
            };
            write!(f, "{} {start}", if position == 0 { ";" } else { "," })?;
            for (position, inst) in group.iter().filter_map(Change::inst).enumerate() {
                write!(f, "{} `{inst}`", if position == 0 { "" } else { " and" })?;
            }
            f.write_str(end)?;
        }
        Ok(())
    }
}
