//! `gfxq check` beside `llvm-mc`, on every distinct instruction that ships for one processor.
//!
//! Both use one thread. On a virtual machine a 30 ms run can take half as long again when it is free
//! to move between cores, so both are kept on one.

use std::path::{Path, PathBuf};
use std::process::Command;

use amdgpu_targets::Processor;
use anyhow::{Result, ensure};
use serde_json::Value;

use super::timing::{medians, on_one_core, run_silently};
use crate::{assembler, files, llvm, shipped};

pub const PROCESSOR: Processor = Processor::Gfx90a;
const LEAST_LINES: usize = 100_000;
pub const ROUNDS: usize = 21;

/// A file of the shipped instructions that are legal, and their number.
pub fn legal_file(gfxq: &Path) -> Result<(PathBuf, usize)> {
    let text = shipped::instructions(PROCESSOR)?;
    // A word that does not decode is printed as a directive.
    let lines: Vec<_> = text.lines().filter(|line| !line.starts_with('.')).collect();
    let file = files::scratch("bench")?.join("shipped.s");
    files::write(&file, lines.join("\n") + "\n")?;
    // Data among the code can decode as an illegal instruction, and an error would end in failure.
    let lines = legal_lines(check(gfxq, &file), &lines)?;
    ensure!(
        lines.len() >= LEAST_LINES,
        "only {} instructions ship for {PROCESSOR}",
        lines.len()
    );
    files::write(&file, lines.join("\n") + "\n")?;
    Ok((file, lines.len()))
}

pub fn run() -> Result<()> {
    let gfxq = super::gfxq()?;
    let (file, count) = legal_file(&gfxq)?;
    let mut assemble = Command::new(llvm::tool("llvm-mc"));
    assemble
        .args(["-triple=amdgcn-amd-amdhsa", "-filetype=null"])
        .arg(format!("-mcpu={PROCESSOR}"))
        .arg(&file);
    let [theirs, text, json] = on_one_core(|| {
        medians(
            ROUNDS,
            [
                &mut || run_silently(&mut assemble),
                &mut || run_silently(&mut check(&gfxq, &file)),
                &mut || run_silently(check(&gfxq, &file).arg("--json")),
            ],
        )
    })?;
    println!("{count} distinct {PROCESSOR} instructions, equal verdicts, medians of {ROUNDS}");
    println!("llvm-mc -filetype=null {:>7.1} ms", theirs * 1e3);
    for (name, ours) in [("gfxq check", text), ("gfxq check --json", json)] {
        println!("{name:<22} {:>7.1} ms {:>6.1}x", ours * 1e3, theirs / ours);
    }
    Ok(())
}

fn check(gfxq: &Path, file: &Path) -> Command {
    let mut command = Command::new(gfxq);
    command.args(["check", "-t", PROCESSOR.name()]).arg(file);
    command
}

/// Fails unless every verdict is the assembler's. An unchecked line is work left undone, so it fails too.
fn legal_lines<'a>(mut check: Command, lines: &[&'a str]) -> Result<Vec<&'a str>> {
    let output = check.arg("--json").output()?.stdout;
    let ours = serde_json::Deserializer::from_slice(&output).into_iter();
    let ours: Vec<Value> = ours.collect::<Result<_, _>>()?;
    ensure!(
        ours.len() == lines.len(),
        "gfxq answered {} lines of {}",
        ours.len(),
        lines.len()
    );
    let theirs = assembler::assemble(lines, PROCESSOR.target())?;
    let mut legal = Vec::new();
    for ((&line, ours), theirs) in lines.iter().zip(ours).zip(theirs) {
        let is_equal = matches!(
            (ours["verdict"].as_str(), &theirs),
            (Some("ok" | "warning"), Ok(_)) | (Some("error"), Err(_))
        );
        ensure!(
            is_equal,
            "on `{line}`, gfxq says {ours} and llvm-mc {theirs:?}"
        );
        legal.extend(theirs.is_ok().then_some(line));
    }
    Ok(legal)
}
