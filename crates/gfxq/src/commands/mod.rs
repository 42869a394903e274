//! The subcommands, one module each.

mod asm;
mod check;
mod completions;
mod diff;
pub mod disasm;
pub mod explain;
mod extract;
pub mod fix;
pub mod function;
pub mod imm;
pub mod inspect;
pub mod kernel;
mod lint;
pub mod occupancy;
mod pressure;
pub mod reg;
pub mod target;

use crate::output::{Output, Unread};
pub use imm::shield_negative_values;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the processors, or show one's features and limits
    Target(target::Args),
    /// Say whether registers exist, and give their classes and encodings
    Reg(reg::Args),
    /// Encode constants for an operand type
    Imm(imm::Args),
    /// Give waves per SIMD, what limits them, and what one more would cost
    Occupancy(occupancy::Args),
    /// Check each instruction of assembly files, with their macros expanded
    Check(check::Args),
    /// Assemble a file into a linked code object
    Asm(asm::Args),
    /// Insert the missing waits and hazard remedies into assembly or a code object
    Fix(fix::Args),
    /// Lay out a kernel's entry registers and arguments from its signature
    Kernel(kernel::Args),
    /// Lay out a function's arguments and return value from its signature
    Function(function::Args),
    /// List the kernels in code objects, bundles, libraries and folders
    Inspect(inspect::Args),
    /// Find the faults in each kernel's descriptor, metadata and code
    Lint(lint::Args),
    /// Say what a rule or hazard of lint is, with its evidence and an example
    Explain(explain::Args),
    /// Compare the registers, memory and occupancy of the kernels in two builds
    Diff(diff::Args),
    /// Give the registers that each kernel is allocated, names and needs
    Pressure(pressure::Args),
    /// Print the instructions of code objects, and with --json what each reads and writes
    Disasm(disasm::Args),
    /// Write each code object in bundles, libraries and archives to a file of its own
    Extract(extract::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

impl Command {
    /// An `Err` is bad usage or unreadable input.
    pub fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        output.when_unread(match self {
            Self::Inspect(_) | Self::Disasm(_) | Self::Explain(_) => Unread::Stop,
            Self::Pressure(args) if args.svg.is_none() => Unread::Stop,
            Self::Check(_) | Self::Lint(_) | Self::Reg(_) | Self::Imm(_) => Unread::ReachVerdict,
            _ => Unread::Finish,
        });
        match self {
            Self::Target(args) => target::run(args, output),
            Self::Reg(args) => reg::run(args, output),
            Self::Imm(args) => imm::run(args, output),
            Self::Occupancy(args) => occupancy::run(args, output),
            Self::Check(args) => check::run(args, output),
            Self::Asm(args) => asm::run(args, output),
            Self::Fix(args) => fix::run(args, output),
            Self::Kernel(args) => kernel::run(args, output),
            Self::Function(args) => function::run(args, output),
            Self::Inspect(args) => inspect::run(args, output),
            Self::Lint(args) => lint::run(args, output),
            Self::Explain(args) => explain::run(args, output),
            Self::Diff(args) => diff::run(args, output),
            Self::Pressure(args) => pressure::run(args, output),
            Self::Disasm(args) => disasm::run(args, output),
            Self::Extract(args) => extract::run(args, output),
            Self::Completions(args) => completions::run(args, output),
        }
    }
}
