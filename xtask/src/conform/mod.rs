//! `cargo xtask conform`: the crates' answers beside live LLVM's, area by area.

mod assembler;
mod budgets;
mod checker;
mod code;
mod codec;
mod constants;
mod descriptors;
mod disassembly;
mod examples;
mod functions;
mod hazards;
mod instructions;
mod ir;
mod kernels;
mod linker;
mod objects;
mod offsets;
mod pins;
mod registers;
mod report;
mod rewrite;
mod shaders;
mod signatures;
mod targets;
mod wait_states;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::{files, llvm};
use report::Report;
pub use rewrite::without_waits;

#[derive(clap::Args)]
pub struct Args {
    /// Also rewrite LLVM's answers in `tests/recorded`
    #[arg(long)]
    record: bool,
    /// Rewrite the counts in `xtask/data/exceptions.tsv`, instead of requiring them
    #[arg(long)]
    pin: bool,
    /// Compare the processors that only LLVM 23 has, with the `clang-23` on PATH
    #[arg(long)]
    llvm_23: bool,
    /// Compare only the assembler, on the files of this folder; its cases.tsv may give their flags
    #[arg(long, value_name = "DIR", conflicts_with_all = ["record", "pin", "llvm_23", "areas"])]
    folder: Option<PathBuf>,
    /// Take every case, where an area otherwise takes a sample
    #[arg(long, conflicts_with = "pin")]
    full: bool,
    /// Only these areas
    #[arg(value_parser = Vec::from_iter(AREAS.iter().map(|(name, _)| *name)))]
    areas: Vec<String>,
}

type Comparison = fn(&Args) -> Result<Report>;

const AREAS: &[(&str, Comparison)] = &[
    ("targets", targets::compare),
    ("registers", registers::compare),
    ("budgets", budgets::compare),
    ("constants", constants::compare),
    ("offsets", offsets::compare),
    ("instructions", instructions::compare),
    ("checker", checker::compare),
    ("disassembly", disassembly::compare),
    ("codec", codec::compare),
    ("shipped", codec::shipped::compare),
    ("kernels", kernels::compare),
    ("descriptors", descriptors::compare),
    ("functions", functions::compare),
    ("conventions", functions::conventions::compare),
    ("frames", functions::frames::compare),
    ("objects", objects::compare),
    ("shaders", shaders::compare),
    ("linker", linker::compare),
    ("assembler", assembler::compare),
    ("lint", code::compare_lint),
    ("waits", code::compare_waits),
    ("wait-states", wait_states::compare),
    ("hazards", hazards::compare),
    ("lift", rewrite::compare_lift),
    ("fix", rewrite::compare_fix),
    ("allocator", code::compare_allocations),
    ("examples", examples::compare),
];

/// The areas that need no more of LLVM than its compiler and assembler.
const AREAS_OF_LLVM_23: [(&str, Comparison); 7] = [
    ("targets", targets::compare_headers),
    ("registers", registers::compare_names),
    ("budgets", budgets::compare),
    ("offsets", offsets::compare),
    ("kernels", kernels::compare),
    ("descriptors", descriptors::compare),
    ("functions", functions::compare),
];

impl Args {
    /// Holds the counts of an area's exceptions against the pinned ones, or with `--pin` keeps them.
    fn settle_counts(&self, area: &str, report: &mut Report) -> Result<()> {
        // The counts are pinned for the usual cases.
        if self.folder.is_some() || self.full {
            return Ok(());
        }
        let area = format!("{}{area}", if self.llvm_23 { "llvm-23/" } else { "" });
        if self.pin {
            return pins::write(&area, report.exception_counts());
        }
        report.require_counts(&pins::read(&area)?);
        Ok(())
    }

    /// With `--record`, keeps the reference's `rows` as `tests/recorded/NAME` for ordinary tests.
    fn record(&self, name: &str, columns: &str, rows: &str) -> Result<()> {
        if !self.record {
            return Ok(());
        }
        let text = format!("# Recorded by `cargo xtask conform --record`.\n# {columns}\n{rows}");
        let folder = if self.llvm_23 {
            "tests/recorded/llvm-23"
        } else {
            "tests/recorded"
        };
        files::write(&files::workspace(folder).join(name), text)
    }
}

pub fn run(args: &Args) -> Result<()> {
    let differences = files::read(&files::workspace("docs/llvm-differences.md"))?;
    let mut failed = Vec::new();
    let areas: &[_] = if args.llvm_23 {
        llvm::switch_to_llvm_23();
        &AREAS_OF_LLVM_23
    } else if args.folder.is_some() {
        &[("assembler", assembler::compare as Comparison)]
    } else {
        AREAS
    };
    for wanted in &args.areas {
        let is_known = areas.iter().any(|(name, _)| name == wanted);
        ensure!(is_known, "{wanted} cannot be compared with LLVM 23");
    }
    for &(name, compare) in areas {
        if args.areas.is_empty() || args.areas.iter().any(|area| area == name) {
            let start = Instant::now();
            let mut report = compare(args).with_context(|| format!("cannot compare {name}"))?;
            report.require_explanations(&differences);
            args.settle_counts(name, &mut report)?;
            print!("{name} ({:.0} s): {report}", start.elapsed().as_secs_f64());
            if !report.passed() {
                failed.push(name);
            }
        }
    }
    ensure!(
        failed.is_empty(),
        "no agreement with LLVM in: {}",
        failed.join(", ")
    );
    Ok(())
}

/// Builds `gfxq` and the examples as `cargo test` does, so that nothing is built twice, and gives their folder.
fn build_programs() -> Result<PathBuf> {
    let shell = Shell::new()?;
    shell.change_dir(files::workspace(""));
    cmd!(shell, "cargo build --quiet --workspace --examples --bins")
        .quiet()
        .run()?;
    Ok(std::env::current_exe()?.with_file_name("../debug"))
}
