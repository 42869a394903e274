//! What people write and disassemblers do not: each line of `xtask/data/spellings.txt`.
//!
//! A line must be an error exactly where `llvm-mc` refuses it. One that is legal is printed again
//! from what we parsed, and must assemble to the same bytes.

use std::fmt::Write;

use amdgpu_asm::Assembler;
use amdgpu_operands::asm::{CheckedLine, LineChecker};
use amdgpu_operands::{ModifierKind, OperandValue, Processor, Verdict};
use anyhow::Result;
use rayon::prelude::*;

use crate::conform::{Args, Report};
use crate::{assembler, files};

/// One of each family whose assembly differs.
const PROCESSORS: [Processor; 14] = {
    use Processor::*;
    [
        Gfx600, Gfx700, Gfx803, Gfx900, Gfx908, Gfx90a, Gfx942, Gfx950, Gfx1010, Gfx1030, Gfx1100,
        Gfx1150, Gfx1200, Gfx1250,
    ]
};

fn expand(pattern: &str) -> Vec<String> {
    let Some((before, (choices, after))) = pattern
        .split_once('«')
        .and_then(|(a, rest)| Some((a, rest.split_once('»')?)))
    else {
        return vec![pattern.trim_end().to_owned()];
    };
    let choices = choices
        .split(' ')
        .map(|choice| if choice == "_" { "" } else { choice });
    choices
        .flat_map(|choice| expand(&format!("{before}{choice}{after}")))
        .collect()
}

pub fn compare(args: &Args) -> Result<Report> {
    let patterns = files::read(&files::workspace("xtask/data/spellings.txt"))?;
    let lines: Vec<_> = files::rows(&patterns)
        .flat_map(|row| expand(row[0]))
        .collect();
    let parts = PROCESSORS
        .par_iter()
        .map(|&processor| compare_on(&lines, processor));
    let (reports, taken): (Vec<_>, Vec<_>) = parts.collect::<Result<Vec<_>>>()?.into_iter().unzip();

    let mut rows = format!("{}\n", PROCESSORS.map(Processor::name).join("\t"));
    for (index, line) in lines.iter().enumerate() {
        let marks: String = taken
            .iter()
            .map(|taken| if taken[index] { '+' } else { '-' })
            .collect();
        writeln!(rows, "{marks}\t{line}")?;
    }
    args.record(
        "spellings.tsv",
        "The processors; then whether llvm-mc takes a line on each, and the line",
        &rows,
    )?;
    let mut report: Report = reports.into_iter().collect();
    report.note(format!(
        "{} spellings on each of {} processors",
        lines.len(),
        PROCESSORS.len()
    ));
    Ok(report)
}

fn compare_on(lines: &[String], processor: Processor) -> Result<(Report, Vec<bool>)> {
    let target = processor.target();
    let answers = assembler::assemble(lines, target)?;
    let (mut report, mut checker) = (Report::default(), LineChecker::new(target));
    let (mut reprinted, mut originals) = (Vec::new(), Vec::new());
    let ours = Assembler::new().with_target(target.id());
    for (line, answer) in lines.iter().zip(&answers) {
        let assembly = ours.assemble("spelling.s", line.as_bytes());
        report.compare(assembly.is_ok(), answer.is_ok(), || {
            format!("assembling `{line}` on {processor}")
        });
        let checked = checker.check(line);
        let expected = if answer.is_ok() {
            Verdict::Ok
        } else {
            Verdict::Error
        };
        report.compare(
            checked.as_ref().map(CheckedLine::verdict),
            Some(expected),
            || format!("`{line}` on {processor}"),
        );
        if let Some(again) = checked
            .filter(|_| answer.is_ok())
            .and_then(|checked| reprint(&checked))
        {
            reprinted.push(again);
            originals.push((line, answer));
        }
    }
    let again = reprinted
        .iter()
        .zip(assembler::assemble(&reprinted, target)?);
    for ((text, ours), (line, llvm)) in again.zip(originals) {
        report.compare(&ours, llvm, || {
            format!("`{line}`, read as `{text}`, on {processor}")
        });
    }
    Ok((report, answers.iter().map(Result::is_ok).collect()))
}

fn reprint(checked: &CheckedLine<'_>) -> Option<String> {
    let statement = checked.statements().next()?;
    let has_fields = statement
        .operands()
        .iter()
        .any(|operand| matches!(operand.value(), OperandValue::Control(_)));
    // These stand among the operands, and a statement prints its modifiers last.
    let has_early_format = statement
        .modifiers()
        .iter()
        .any(|it| matches!(it.kind(), ModifierKind::Dfmt | ModifierKind::Nfmt));
    (!has_fields && !has_early_format).then(|| statement.to_string())
}
