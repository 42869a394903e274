//! The Python package, installed as a user would, beside `llvm-mc` and `ld.lld` run from Python.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{files, llvm};

pub fn run() -> Result<()> {
    let shell = Shell::new()?;
    let (package, venv) = (
        files::workspace("crates/python"),
        files::scratch("bench")?.join("venv"),
    );
    let (llvm_mc, lld) = (llvm::tool("llvm-mc"), llvm::tool("ld.lld"));
    shell.set_var("CARGO_TARGET_DIR", files::workspace("target"));
    for command in [
        cmd!(shell, "python3 -m venv --clear {venv}"),
        cmd!(
            shell,
            "{venv}/bin/pip install --quiet --disable-pip-version-check {package}"
        ),
        cmd!(
            shell,
            "{venv}/bin/python {package}/bench.py {llvm_mc} {lld}"
        ),
    ] {
        command.quiet().run()?;
    }
    Ok(())
}
