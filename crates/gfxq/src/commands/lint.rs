//! `gfxq lint`: each kernel's descriptor against its metadata and its processor.

use std::collections::BTreeMap;
use std::io::{self, Write};

use amdgpu_object::{Finding, Kernel, Severity, TargetId};
use anstyle::AnsiColor;
use serde::Serialize;

use crate::output::{ERROR, Output, Printable, Status};
use crate::scan::{Selection, counted, demangled};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Also show notes: oddities that working kernels ship with
    #[arg(long)]
    notes: bool,
}

/// One kernel's findings that are to be shown.
struct Report {
    file: String,
    target: TargetId,
    kernel: String,
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Json<'a> {
    file: &'a str,
    target: &'a str,
    kernel: &'a str,
    severity: &'static str,
    rule: &'static str,
    message: String,
}

type Counts = BTreeMap<Severity, usize>;

pub fn run(args: &Args, output: &mut Output) -> anyhow::Result<()> {
    let least = if args.notes {
        Severity::Note
    } else {
        Severity::Warning
    };
    let mut counts = Counts::new();
    let kernels = args.selection.scan(
        output,
        |file, kernels| lint(file, kernels, least),
        |output, (reports, found)| {
            if found.contains_key(&Severity::Error) {
                output.raise_status(Status::Illegal);
            }
            found
                .into_iter()
                .for_each(|(severity, count)| *counts.entry(severity).or_default() += count);
            reports.iter().try_for_each(|report| report.print(output))
        },
    )?;
    let count = |severity| counts.get(&severity).copied().unwrap_or(0);
    if !output.wants_json() && kernels > 0 {
        let totals = [Severity::Error, Severity::Warning, Severity::Note]
            .map(|severity| counted(count(severity), severity.into()));
        let hint = if args.notes || count(Severity::Note) == 0 {
            ""
        } else {
            " (--notes shows them)"
        };
        writeln!(
            output,
            "{}: {}{hint}",
            counted(kernels, "kernel"),
            totals.join(", ")
        )?;
    }
    Ok(())
}

fn lint(file: &str, kernels: &[Kernel<'_>], least: Severity) -> (Vec<Report>, Counts) {
    let (mut reports, mut counts) = (Vec::new(), Counts::new());
    for kernel in kernels {
        let mut findings = kernel.lint();
        findings
            .iter()
            .for_each(|finding| *counts.entry(finding.severity()).or_default() += 1);
        findings.retain(|finding| finding.severity() >= least);
        if !findings.is_empty() {
            let (target, kernel) = (kernel.target().id(), kernel.name().to_owned());
            reports.push(Report {
                file: file.to_owned(),
                target,
                kernel,
                findings,
            });
        }
    }
    (reports, counts)
}

impl Report {
    fn print(&self, output: &mut Output) -> io::Result<()> {
        if output.wants_json() {
            self.print_json(output)
        } else {
            self.print_text(output)
        }
    }

    fn print_json(&self, output: &mut Output) -> io::Result<()> {
        let target = self.target.to_string();
        self.findings.iter().try_for_each(|finding| {
            output.json_line(&Json {
                file: &self.file,
                target: &target,
                kernel: &self.kernel,
                severity: finding.severity().into(),
                rule: finding.rule(),
                message: finding.to_string(),
            })
        })
    }

    fn print_text(&self, output: &mut Output) -> io::Result<()> {
        writeln!(
            output,
            "{}: {}: {}",
            Printable(&self.file),
            self.target,
            Printable(&demangled(&self.kernel))
        )?;
        for finding in &self.findings {
            let style = output.style(match finding.severity() {
                Severity::Error => ERROR,
                Severity::Warning => AnsiColor::Yellow.on_default().bold(),
                Severity::Note => AnsiColor::Cyan.on_default(),
            });
            writeln!(
                output,
                "  {style}{}[{}]{style:#}: {finding}",
                finding.severity(),
                finding.rule()
            )?;
        }
        Ok(())
    }
}
