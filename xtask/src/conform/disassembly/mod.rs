//! Shipped instructions: none that `llvm-mc` takes may be an error, and few may be unchecked.

mod spellings;

use std::fmt::Write;

use amdgpu_asm::{Assembler, InputError};
use amdgpu_operands::{Processor, Verdict};
use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::{Args, Report};
use crate::{assembler, shipped};

const MOST_UNCHECKED_PERCENT: usize = 1;

/// Those whose first line with each mnemonic is recorded.
const RECORDED: [Processor; 6] = {
    use Processor::*;
    [Gfx803, Gfx942, Gfx1030, Gfx1100, Gfx1201, Gfx1250]
};

#[derive(Default)]
struct Tally {
    report: Report,
    lines: usize,
    unchecked: usize,
    warnings: usize,
    rows: String,
}

pub fn compare(args: &Args) -> Result<Report> {
    let processors = shipped::processors()?;
    let tallies = processors
        .par_iter()
        .map(|&processor| compare_on(processor))
        .collect::<Result<Vec<_>>>()?;
    let total = |count: fn(&Tally) -> usize| tallies.iter().map(count).sum::<usize>();
    let note = format!(
        "{} distinct instructions of rocRAND and bitsandbytes on {} processors: {} unchecked, {} warnings",
        total(|tally| tally.lines),
        processors.len(),
        total(|tally| tally.unchecked),
        total(|tally| tally.warnings),
    );
    let rows: String = tallies.iter().map(|tally| tally.rows.as_str()).collect();
    args.record(
        "disassembly.tsv",
        "processor\ta line as llvm-objdump prints it, which llvm-mc takes",
        &rows,
    )?;
    let mut report: Report = tallies.into_iter().map(|tally| tally.report).collect();
    report.note(note);
    report.merge(spellings::compare(args)?);
    Ok(report)
}

fn compare_on(processor: Processor) -> Result<Tally> {
    let (text, target) = (shipped::instructions(processor)?, processor.target());
    // A word that does not decode is printed as a directive.
    let lines = Vec::from_iter(text.lines().filter(|line| !line.starts_with('.')));
    let (mut tally, mut refused) = (Tally::default(), Vec::new());
    let assembler = Assembler::new().with_target(target.id());
    assembler.check("shipped.s", lines.join("\n").as_bytes(), |checked| {
        tally.lines += 1;
        tally.unchecked += usize::from(checked.verdict() == Verdict::Unchecked);
        tally.warnings += usize::from(checked.verdict() == Verdict::Warning);
        match (checked.diagnostics().iter()).find(|it| it.verdict() == Verdict::Error) {
            Some(error) => refused.push((lines[checked.line() as usize - 1], error.to_string())),
            None => tally.report.agree(),
        }
        Ok::<(), InputError>(())
    })?;
    ensure!(
        tally.lines == lines.len(),
        "lines went unread on {processor}"
    );

    let lines: Vec<_> = refused.iter().map(|&(line, _)| line).collect();
    for ((line, why), answer) in refused.iter().zip(assembler::assemble(&lines, target)?) {
        tally
            .report
            .compare(Some(why), answer.is_err().then_some(why), || {
                format!("`{line}` on {processor}")
            });
    }
    if tally.lines == 0 || tally.unchecked * 100 > tally.lines * MOST_UNCHECKED_PERCENT {
        tally.report.disagree(format!(
            "{} of {} lines are unchecked on {processor}",
            tally.unchecked, tally.lines
        ));
    }
    if RECORDED.contains(&processor) {
        tally.rows = sample(&text, processor)?;
    }
    Ok(tally)
}

fn sample(text: &str, processor: Processor) -> Result<String> {
    let mut mnemonics = std::collections::BTreeSet::new();
    let lines = text
        .lines()
        .filter(|line| !line.starts_with('.') && mnemonics.insert(line.split(' ').next()));
    let lines: Vec<_> = lines.collect();
    let mut rows = String::new();
    for (line, answer) in lines
        .iter()
        .zip(assembler::assemble(&lines, processor.target())?)
    {
        if answer.is_ok() {
            writeln!(rows, "{processor}\t{line}")?;
        }
    }
    Ok(rows)
}
