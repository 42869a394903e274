//! `cargo xtask bench`: our crates and LLVM on the same inputs, in one run.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args) -> anyhow::Result<()> {
    anyhow::bail!("no benchmark is written")
}
