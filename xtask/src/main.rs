//! The workspace's tasks: everything that touches LLVM.

mod assembler;
mod bench;
mod clang23;
mod conform;
mod corpus;
mod fixtures;
mod jit;
mod llvm;
mod random;
mod released;
mod shipped;
mod tables;

use clap::Parser;
use xtask_tables::files;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Regenerate the crates' tables from `xtask/data`
    Tables(tables::Args),
    /// Compile the kernels that the tests read
    Fixtures,
    /// Compare the crates with live LLVM
    Conform(conform::Args),
    /// Time the crates beside LLVM
    Bench(bench::Args),
    /// Check that what the docs of each release show still works
    Released(released::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Tables(args) => tables::run(&args),
        Task::Released(args) => released::run(&args),
        Task::Fixtures => fixtures::run(),
        Task::Conform(args) => conform::run(&args),
        Task::Bench(args) => bench::run(&args),
    }
}
