//! `gfxq disasm --source`: one code object as assembly.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use amdgpu_asm::lift::{LiftError, Module, Remark};
use amdgpu_survey::Found;
use anyhow::{Context, bail};

use crate::output::{self, Output, Status};
use crate::scan::{self, Selection};

pub fn run(selection: &Selection, is_virtual: bool, output: &mut Output) -> anyhow::Result<()> {
    // Only one is wanted, so no time is spent on the others.
    let is_taken = AtomicBool::new(false);
    let lift = |found: &Found<'_>| {
        let mut module = Module::lift(found.object())?;
        let text = if is_virtual {
            module.virtual_source()
        } else {
            module.source()
        };
        Ok::<_, LiftError>((text?, module.remarks().to_vec()))
    };
    let work = |found: Found<'_>| {
        let is_first = !is_taken.swap(true, Ordering::Relaxed);
        Ok(is_first.then(|| (found.file().to_owned(), lift(&found))))
    };
    let mut all = Vec::new();
    scan::run(&selection.survey(None), output, work, |_, one| {
        all.push(one);
        Ok(())
    })?;
    let (file, lifted) = match (all.pop(), all.len()) {
        _ if output.status() == Status::BadInput => return Ok(()),
        (Some(Some(only)), 0) => only,
        (None, _) => bail!("there is no code object to write as source"),
        (_, others) => bail!(
            "--source takes one code object, and there are {}; choose with -t, or use `gfxq extract`",
            others + 1
        ),
    };
    let (text, remarks) = lifted.with_context(|| format!("cannot write {file} as source"))?;
    for remark in remarks.iter().filter(|&&it| it != Remark::DebugDropped) {
        output::warn(format_args!("{file}: {remark}"));
    }
    Ok(output.write_all(text.as_bytes())?)
}
