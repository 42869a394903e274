//! `gfxq check`.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;

use amdgpu_asm::{Assembler, CheckedStatement, InputError, Verdict};
use amdgpu_targets::TargetId;

use crate::output::{Output, Status, complain};
use crate::source::{self, Source, SourceOptions};

#[derive(clap::Args)]
pub struct Args {
    /// Target ID, such as gfx1100 or gfx90a:xnack- [default: the one that each file states]
    #[arg(short, long, value_name = "ID")]
    target: Option<TargetId>,
    #[command(flatten)]
    source: SourceOptions,
    /// Count unchecked lines without showing them
    #[arg(long)]
    hide_unchecked: bool,
    /// Fail if any line is unchecked
    #[arg(long)]
    strict: bool,
    /// Assembly, as people write it or as clang -S or llvm-objdump -d prints it; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

#[derive(Default)]
struct Counts {
    ok: u64,
    warning: u64,
    error: u64,
    unchecked: u64,
    has_text: bool,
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
    let assembler = args.source.assembler(args.target);
    let (mut counts, mut failures, mut has_results) = (Counts::default(), Vec::new(), false);
    for source in args.files.iter().map(|path| Source::new(path)) {
        match check(args, &assembler, &source, &mut counts, output) {
            Ok(()) => has_results = true,
            Err(error) => {
                // Any other error is one of writing, which ends the run.
                let error: InputError = error.downcast()?;
                // The file was read and is at fault, as `asm` finds too.
                let is_unclosed = matches!(error, InputError::Unclosed { .. });
                has_results |= is_unclosed;
                output.raise_status(if is_unclosed {
                    Status::Illegal
                } else {
                    Status::BadInput
                });
                failures.push((source.name, error));
            }
        }
    }
    let Counts {
        ok,
        warning,
        error,
        unchecked,
        has_text,
    } = counts;
    if has_results && !output.wants_json() {
        writeln!(
            output,
            "{ok} ok, {warning} warning, {error} error, {unchecked} unchecked"
        )?;
    }
    output.flush()?;
    for (name, error) in failures {
        complain(format_args!(
            "cannot check {name}: {error}{}",
            source::advice(&error)
        ));
    }
    // That is what a pipe holds after a command that failed, and it must not pass.
    let is_empty = !has_text && output.status() == Status::Fine;
    anyhow::ensure!(!is_empty, "nothing was checked: the input is empty");
    Ok(())
}

fn check(
    args: &Args,
    assembler: &Assembler,
    source: &Source,
    counts: &mut Counts,
    output: &mut Output,
) -> anyhow::Result<()> {
    let mut text = BufReader::new(source.open().map_err(InputError::from)?);
    counts.has_text |= !text.fill_buf().map_err(InputError::from)?.is_empty();
    assembler.check(&source.name, text, |checked: CheckedStatement<'_>| {
        let (verdict, diagnostics) = (checked.verdict(), checked.diagnostics());
        counts.add(verdict);
        if verdict == Verdict::Error || args.strict && verdict == Verdict::Unchecked {
            output.raise_status(Status::Illegal);
        }
        if output.wants_json() {
            source
                .json
                .print(checked.line(), verdict, diagnostics, output)?;
        } else if !(diagnostics.is_empty() || args.hide_unchecked && verdict == Verdict::Unchecked)
        {
            source.print(diagnostics, output)?;
        }
        Ok(())
    })
}
