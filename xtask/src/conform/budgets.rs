//! Compares budgets.

use super::{Args, Report};

pub fn compare(_: &Args) -> anyhow::Result<Report> {
    anyhow::bail!("this comparison is not written")
}
