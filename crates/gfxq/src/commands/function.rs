//! `gfxq function`.

use super::Status;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args, _: &mut Output) -> anyhow::Result<Status> {
    anyhow::bail!("this subcommand is not written")
}
