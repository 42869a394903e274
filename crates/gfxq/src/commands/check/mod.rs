//! `gfxq check`.

mod lines;
mod render;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;

use amdgpu_operands::Verdict;
use amdgpu_operands::asm::{CheckedLine, Finding, LineChecker};
use anyhow::Context;
use serde::Serialize;

use crate::options::TargetOptions;
use crate::output::{Output, Printable, Status};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: TargetOptions,
    /// Count unchecked lines without showing them
    #[arg(long)]
    hide_unchecked: bool,
    /// Assembly, as clang -S or llvm-objdump -d prints it; - is standard input
    file: PathBuf,
}

#[derive(Default)]
struct Counts {
    ok: u64,
    warning: u64,
    error: u64,
    unchecked: u64,
}

impl Counts {
    fn add(&mut self, verdict: Verdict) {
        *match verdict {
            Verdict::Ok => &mut self.ok,
            Verdict::Warning => &mut self.warning,
            Verdict::Error => &mut self.error,
            Verdict::Unchecked => &mut self.unchecked,
        } += 1;
    }
}

pub fn run(args: &Args, output: &mut Output) -> anyhow::Result<()> {
    let mut checker = LineChecker::new(args.target.target()?);
    let is_stdin = args.file.as_os_str() == "-";
    let path = if is_stdin {
        "<stdin>".to_owned()
    } else {
        Printable(&args.file.to_string_lossy()).to_string()
    };
    let unreadable = || format!("cannot check {path}");
    let input: Box<dyn Read> = if is_stdin {
        Box::new(io::stdin().lock())
    } else {
        Box::new(File::open(&args.file).with_context(unreadable)?)
    };

    let mut counts = Counts::default();
    lines::for_each(input, |line, text| {
        let Some(checked) = checker.check(text) else {
            return Ok(());
        };
        let verdict = checked.verdict();
        counts.add(verdict);
        if verdict == Verdict::Error {
            output.raise_status(Status::Illegal);
        }
        if output.wants_json() {
            print_json(&checked, line, text, output)?;
        } else if verdict != Verdict::Ok && !(args.hide_unchecked && verdict == Verdict::Unchecked)
        {
            let place = render::Place {
                path: &path,
                line,
                text,
            };
            checked
                .findings()
                .try_for_each(|finding| render::finding(&finding, &place, output))?;
        }
        Ok(())
    })
    .with_context(unreadable)?;

    let Counts {
        ok,
        warning,
        error,
        unchecked,
    } = counts;
    if !output.wants_json() {
        writeln!(
            output,
            "{ok} ok, {warning} warning, {error} error, {unchecked} unchecked"
        )?;
    }
    checker.finish().with_context(unreadable)
}

#[derive(Serialize)]
struct LineJson {
    line: u64,
    verdict: &'static str,
    findings: Vec<FindingJson>,
}

#[derive(Serialize)]
struct FindingJson {
    rule: &'static str,
    verdict: &'static str,
    message: String,
    /// In characters, from 1.
    column: usize,
    text: String,
    neighbour: Option<String>,
}

fn print_json(
    checked: &CheckedLine<'_>,
    line: u64,
    text: &str,
    output: &mut Output,
) -> io::Result<()> {
    if checked.verdict() == Verdict::Ok {
        // Nearly every line comes this way, and a serializer would take as long as the check.
        output.write_all(br#"{"line":"#)?;
        serde_json::to_writer(&mut *output, &line)?;
        return output.write_all(b",\"verdict\":\"ok\",\"findings\":[]}\n");
    }
    let to_json = |finding: Finding<'_>| FindingJson {
        rule: finding.rule(),
        verdict: finding.verdict().name(),
        message: finding.to_string(),
        column: text[..finding.span().start].chars().count() + 1,
        text: Printable(&text[finding.span()]).to_string(),
        neighbour: finding.neighbour().map(|operand| operand.to_string()),
    };
    let findings = checked.findings().map(to_json).collect();
    output.json_line(&LineJson {
        line,
        verdict: checked.verdict().name(),
        findings,
    })
}
