//! `gfxq diff` on two copies of rocSPARSE, beside one `gfxq inspect`.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};

use super::timing::{medians, run_silently};
use crate::corpus::Package;

const ROUNDS: usize = 5;

pub fn run() -> Result<()> {
    let (gfxq, folder) = (super::gfxq()?, tempfile::tempdir()?);
    let (library, copy) = (
        &Package::Rocsparse.libraries()?[0],
        folder.path().join("copy"),
    );
    fs::copy(library, &copy)?;
    let (mut inspect, mut diff) = (Command::new(&gfxq), Command::new(&gfxq));
    inspect.args(["inspect", "--json"]).arg(library);
    diff.arg("diff").args([library, &copy]);

    let kernels = String::from_utf8(inspect.output()?.stdout)?.lines().count();
    let said = String::from_utf8(diff.output()?.stdout)?;
    ensure!(
        said.ends_with(&format!(" {kernels} the same\n")),
        "of {kernels} kernels, diff says {said}"
    );
    let [one, both] = medians(
        ROUNDS,
        [&mut || run_silently(&mut inspect), &mut || {
            run_silently(&mut diff)
        }],
    )?;
    println!(
        "rocSPARSE, {kernels} kernels: inspect --json {one:.3} s, diff of two copies {both:.3} s, {:.1} times as long",
        both / one
    );
    Ok(())
}
