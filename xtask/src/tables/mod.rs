//! `cargo xtask tables`: LLVM's facts into `xtask/data`, and those into the crates' tables.

mod hazards;
mod newer;
mod pages;
mod registers;
mod rules;
mod targets;

use anyhow::Result;
pub use xtask_tables::{Area, Emitter, data};
use xtask_tables::{Options, opcodes};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: Options,
    /// Only these areas
    #[arg(value_parser = AREAS.map(|area| area.name))]
    areas: Vec<String>,
}

const AREAS: [Area; 5] = [
    newer::AREA,
    targets::AREA,
    registers::AREA,
    opcodes::AREA,
    pages::AREA,
];

pub fn run(args: &Args) -> Result<()> {
    let is_asked =
        |area: &Area| args.areas.is_empty() || args.areas.iter().any(|it| it == area.name);
    args.options.run(AREAS.into_iter().filter(is_asked))
}
