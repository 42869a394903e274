//! Findings for people: a few of each kind, and then a table of counts.

use std::collections::HashMap;
use std::io::{self, Write};

use amdgpu_object::Severity;
use amdgpu_survey::{Kind, Linted, Place, Record, Summary, demangled};
use annotate_snippets::Level;
use anstyle::AnsiColor;

use crate::output::{ERROR, Output, Printable};
use crate::scan::counted;
use crate::source;

/// How many findings of one kind are shown.
const MOST_OF_A_KIND: usize = 10;
/// How many of those one kernel has, when others wait their turn.
const MOST_OF_A_KERNEL: usize = 2;

/// The findings that may be shown.
pub struct Groups {
    shows_all: bool,
    kinds: HashMap<Kind, Group>,
}

#[derive(Default)]
struct Group {
    /// Each with its turn: 0 for the first few of its kernel, and 1 for the rest.
    records: Vec<(usize, Record)>,
    counts_by_turn: [usize; 2],
}

impl Groups {
    pub fn new(shows_all: bool) -> Self {
        Self {
            shows_all,
            kinds: HashMap::new(),
        }
    }

    pub fn add(&mut self, linted: Linted) {
        for records in linted.findings().chunk_by(Record::shares_kernel_with) {
            let mut in_kernel = HashMap::<_, usize>::new();
            for record in records {
                let kind = Kind::of(record.finding());
                let (group, earlier) = (
                    self.kinds.entry(kind).or_default(),
                    in_kernel.entry(kind).or_default(),
                );
                let turn = usize::from(*earlier >= MOST_OF_A_KERNEL);
                *earlier += 1;
                if self.shows_all || group.counts_by_turn[turn] < MOST_OF_A_KIND {
                    group.counts_by_turn[turn] += 1;
                    group.records.push((turn, record.clone()));
                }
            }
        }
    }

    pub fn print(mut self, summary: &Summary, output: &mut Output) -> io::Result<()> {
        let (kinds, mut last) = (summary.kinds(), None);
        for &(kind, findings, _) in &kinds {
            let group = self.kinds.remove(&kind).unwrap_or_default();
            let mut room = MOST_OF_A_KIND.saturating_sub(group.counts_by_turn[0]);
            let mut left_out = findings;
            for (turn, record) in group.records {
                if turn > 0 && !self.shows_all {
                    let Some(rest) = room.checked_sub(1) else {
                        continue;
                    };
                    room = rest;
                }
                left_out -= 1;
                print(record, &mut last, output)?;
            }
            if left_out > 0 {
                writeln!(
                    output,
                    "and {left_out} more of {} (--all shows them)\n",
                    name(kind)
                )?;
                last = None;
            }
        }
        if kinds.iter().map(|it| it.1).sum::<usize>() < 2 {
            return Ok(());
        }
        let rows = kinds.iter().map(|(kind, findings, kernels)| {
            vec![
                findings.to_string(),
                kernels.to_string(),
                kind.severity.to_string(),
                name(*kind),
            ]
        });
        if last.is_some() {
            writeln!(output)?;
        }
        output.table(
            &["findings", "kernels", "severity", "kind"],
            &Vec::from_iter(rows),
        )?;
        writeln!(output)
    }
}

fn name(kind: Kind) -> String {
    match kind.hazard {
        Some(hazard) => format!("{}: {hazard}", kind.rule),
        None => kind.rule.to_string(),
    }
}

/// `listed` is the finding before, if the list under its kernel's heading can go on.
fn print(record: Record, listed: &mut Option<Record>, output: &mut Output) -> io::Result<()> {
    let (finding, kind) = (record.finding(), name(Kind::of(record.finding())));
    let (level, style) = match finding.severity() {
        Severity::Error => (Level::ERROR, ERROR),
        Severity::Warning => (Level::WARNING, AnsiColor::Yellow.on_default().bold()),
        Severity::Note => (Level::NOTE, AnsiColor::Cyan.on_default()),
    };
    let (message, style) = (finding.to_string(), output.style(style));
    if let Some(Place::Assembled(place)) = record.place() {
        *listed = None;
        source::underline(level, &kind, &message, place, output)?;
        return record.cause_place().map_or(Ok(()), |cause| {
            source::underline(
                Level::NOTE,
                &kind,
                "it comes too soon after this",
                cause,
                output,
            )
        });
    }
    if !listed
        .as_ref()
        .is_some_and(|it| it.shares_kernel_with(&record))
    {
        let (file, kernel) = (Printable(record.file()), demangled(record.kernel()));
        let gap = if kernel.is_empty() { "" } else { ": " };
        writeln!(
            output,
            "{file}: {}{gap}{}",
            record.target(),
            Printable(&kernel)
        )?;
    }
    writeln!(
        output,
        "  {style}{}[{kind}]{style:#}: {}",
        finding.severity(),
        Printable(&message)
    )?;
    if let Some(code) = finding.code() {
        match code.inst() {
            Some(inst) => writeln!(output, "       at {:#x}: {inst}", code.address())?,
            None => writeln!(output, "       at {:#x}", code.address())?,
        }
        if let Some(cause) = code.cause() {
            writeln!(output, "    after {:#x}: {}", cause.address(), cause.inst())?;
        }
    }
    if let Some(place) = record.place() {
        writeln!(
            output,
            "     from {}:{}",
            Printable(place.path()),
            place.line()
        )?;
    }
    *listed = Some(record);
    Ok(())
}

pub fn print_totals(summary: &Summary, shows_notes: bool, output: &mut Output) -> io::Result<()> {
    if summary.kernels() == 0 {
        return Ok(());
    }
    let totals = [Severity::Error, Severity::Warning, Severity::Note]
        .map(|severity| counted(summary.count(severity), severity.into()));
    write!(
        output,
        "{}: {}",
        counted(summary.kernels(), "kernel"),
        totals.join(", ")
    )?;
    if !shows_notes && summary.count(Severity::Note) > 0 {
        write!(output, " (--notes shows them)")?;
    }
    if summary.known() > 0 {
        write!(output, "; {} known from the baseline", summary.known())?;
    }
    if let Some(unjudged) = super::unjudged(summary) {
        write!(output, "; {unjudged}")?;
    }
    writeln!(output)
}
