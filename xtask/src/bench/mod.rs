//! `cargo xtask bench`: our crates and LLVM on the same inputs, in one run.

mod allocate;
mod asm;
mod check;
#[cfg(feature = "peers")]
mod decoder;
mod diff;
mod disasm;
mod fix;
mod footprint;
mod inspect;
mod jit;
mod latency;
mod lint;
mod python;
mod queries;
mod timing;
mod virtuals;

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::files;

#[derive(clap::Args)]
pub struct Args {
    /// Only these benchmarks
    #[arg(value_parser = clap::builder::PossibleValuesParser::new(BENCHMARKS.iter().map(|(name, _)| name)))]
    benchmarks: Vec<String>,
}

type Benchmark = fn() -> Result<()>;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("queries", queries::run),
    ("check", check::run),
    ("asm", asm::run),
    ("disasm", disasm::run),
    ("inspect", inspect::run),
    ("diff", diff::run),
    ("lint", lint::run),
    ("fix", fix::run),
    ("virtual", virtuals::run),
    ("allocate", allocate::run),
    ("jit", jit::run),
    ("python", python::run),
    ("latency", latency::run),
    ("footprint", footprint::run),
];

pub fn run(args: &Args) -> Result<()> {
    if cfg!(any(debug_assertions, not(feature = "peers"))) {
        // The queries are timed in this process, so it has to be optimised.
        let names: Vec<&str> = args.benchmarks.iter().map(String::as_str).collect();
        return cargo(
            &[
                &[
                    "run",
                    "--release",
                    "--package",
                    "xtask",
                    "--features",
                    "peers",
                    "--",
                    "bench",
                ],
                &names[..],
            ]
            .concat(),
        );
    }
    for (name, benchmark) in BENCHMARKS {
        if args.benchmarks.is_empty() || args.benchmarks.iter().any(|wanted| wanted == name) {
            println!("== {name}");
            benchmark().with_context(|| format!("cannot time {name}"))?;
        }
    }
    Ok(())
}

fn cargo(args: &[&str]) -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(files::workspace(""));
    Ok(cmd!(shell, "cargo --quiet {args...}").quiet().run()?)
}

/// Builds `gfxq` as `cargo install` would, and gives its path.
fn gfxq() -> Result<PathBuf> {
    cargo(&["build", "--release", "--package", "gfxq"])?;
    Ok(std::env::current_exe()?.with_file_name("gfxq"))
}
