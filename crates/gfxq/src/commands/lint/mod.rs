//! `gfxq lint`: each kernel's descriptor, metadata and code.

mod annotation;
mod github;
mod sarif;
mod text;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use amdgpu_object::{Policy, Severity, Topic};
use amdgpu_survey::{Baseline, Linted, Summary};
use anyhow::{Context, bail, ensure};

use super::explain::TopicParser;
use crate::inputs::Inputs;
use crate::output::{self, Output, Status};
use crate::scan::{Refusal, counted};
use crate::source::Source;
use annotation::Annotation;

#[derive(clap::Args)]
pub struct Args {
    /// Also show notes: oddities that working kernels ship with, and what could not be judged
    #[arg(long)]
    notes: bool,
    /// Show every finding, and not just the first few of each kind
    #[arg(long)]
    all: bool,
    /// Do not read the instructions
    #[arg(long, conflicts_with = "raw")]
    no_code: bool,
    /// Leave out the findings of these rules or hazards
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = TopicParser, hide_possible_values = true)]
    allow: Vec<Topic>,
    /// Make errors of the findings of these rules or hazards
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = TopicParser, hide_possible_values = true)]
    deny: Vec<Topic>,
    /// Leave out the findings that are in this earlier output of --json
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// How to print the findings [default: text]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// Grouped by kind, with a table of counts
    Text,
    /// One object a line, as with --json
    Json,
    /// One SARIF 2.1.0 document, for code scanning
    Sarif,
    /// Workflow commands, which GitHub Actions shows on a pull request
    Github,
}

enum Printer {
    Text(text::Groups),
    Json,
    Sarif(sarif::Log),
    Github,
}

pub fn run(args: &Args, output: &mut Output) -> anyhow::Result<()> {
    let policy = Policy::new()
        .with_notes(args.notes)
        .with_code(!args.no_code);
    let policy = args.allow.iter().copied().try_fold(policy, Policy::allow)?;
    let policy = (args.deny.iter().copied().try_fold(policy, Policy::deny))
        .context("--allow and --deny disagree")?;
    let mut baseline = args.baseline.as_deref().map(read_baseline).transpose()?;
    let (mut printer, mut summary) = (Printer::new(args, output)?, Summary::default());
    let silence = args.inputs.scan(
        output,
        |found| Linted::new(found, &policy),
        |file, kernel| Linted::of_kernel(file, kernel, &policy),
        |output, result| {
            let mut linted = match result {
                Ok(linted) => linted,
                Err(refusal) => return printer.refuse(&refusal, output),
            };
            baseline.iter_mut().for_each(|it| it.excuse(&mut linted));
            summary.add(&linted);
            if (linted.findings().iter()).any(|it| it.finding().severity() == Severity::Error) {
                output.raise_status(Status::Illegal);
            }
            printer.add(linted, output)
        },
    )?;
    if let Some(reason) = silence {
        bail!("nothing was judged: {reason}");
    }
    Ok(printer.finish(&summary, args.notes, output)?)
}

fn read_baseline(path: &Path) -> anyhow::Result<Baseline> {
    let read = || anyhow::Ok(Baseline::parse(&fs::read_to_string(path)?)?);
    read().with_context(|| format!("cannot read the baseline {}", path.display()))
}

impl Printer {
    fn new(args: &Args, output: &mut Output) -> anyhow::Result<Self> {
        let by_flag = output.wants_json().then_some(Format::Json);
        let format = args.format.or(by_flag).unwrap_or(Format::Text);
        ensure!(
            by_flag.is_none_or(|it| it == format),
            "--json and --format disagree"
        );
        Ok(match format {
            Format::Text => Self::Text(text::Groups::new(args.all)),
            Format::Json => {
                output.use_json();
                Self::Json
            }
            Format::Sarif => Self::Sarif(sarif::Log::default()),
            Format::Github => Self::Github,
        })
    }

    fn add(&mut self, linted: Linted, output: &mut Output) -> io::Result<()> {
        match self {
            Self::Text(groups) => groups.add(linted),
            Self::Json => {
                return linted
                    .findings()
                    .iter()
                    .try_for_each(|it| output.json_line(it));
            }
            _ => return self.annotate(linted.findings().iter().map(Annotation::of), output),
        }
        Ok(())
    }

    fn refuse(&mut self, (file, diagnostics): &Refusal, output: &mut Output) -> io::Result<()> {
        match self {
            Self::Text(_) | Self::Json => Source::new(file.as_ref()).print(diagnostics, output),
            _ => self.annotate(diagnostics.iter().map(Annotation::of_diagnostic), output),
        }
    }

    fn annotate(
        &mut self,
        mut all: impl Iterator<Item = Annotation>,
        output: &mut Output,
    ) -> io::Result<()> {
        all.try_for_each(|it| match self {
            Self::Sarif(log) => log.add(&it, output),
            _ => github::print(&it, output),
        })
    }

    fn finish(self, summary: &Summary, shows_notes: bool, output: &mut Output) -> io::Result<()> {
        match self {
            Self::Text(groups) => groups.print(summary, output)?,
            Self::Github => {}
            Self::Json | Self::Sarif(_) => {
                if let Self::Sarif(log) = self {
                    log.finish(summary, output)?;
                }
                output.flush()?;
                unjudged(summary).into_iter().for_each(output::note);
                return Ok(());
            }
        }
        text::print_totals(summary, shows_notes, output)
    }
}

/// How much code no rule has seen, if there is any.
fn unjudged(summary: &Summary) -> Option<String> {
    let bytes = summary.unjudged_bytes();
    (bytes > 0).then(|| {
        let all = bytes + summary.judged_bytes();
        format!(
            "{bytes} of {all} bytes of code ({}%) were not judged, in {}",
            (bytes * 100).div_ceil(all),
            counted(summary.partly_judged_kernels(), "kernel")
        )
    })
}
