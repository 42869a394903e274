//! Asking `llvm-mc` about many lines at once.

use amdgpu_targets::Target;
use anyhow::{Context, Result};

use crate::llvm;

/// A line's bytes, or the message that refused it. A byte that awaits a relocation is 0.
pub type Assembled = Result<Vec<u8>, String>;

/// Assembles lines that each hold one instruction.
pub fn assemble(lines: &[impl AsRef<str>], target: Target) -> Result<Vec<Assembled>> {
    // A label marks each answer, as llvm-mc encodes some lines that it refuses. After an error at
    // the end of a line it passes over the next, so that one is blank.
    let labelled = lines
        .iter()
        .enumerate()
        .map(|(index, line)| format!("line{index}: {}\n\n", line.as_ref()));
    let source: String = labelled.collect();
    let [processor, features] = llvm::target_flags(target);
    let args = [
        "-triple=amdgcn-amd-amdhsa",
        "-show-encoding",
        &processor,
        &features,
    ];
    let answer = llvm::run("llvm-mc", &args, source)?;

    let mut refusals = vec![None; lines.len()];
    for (line, message) in answer.stderr.lines().filter_map(refusal) {
        refusals
            .get_mut((line - 1) / 2)
            .context("llvm-mc refused a line that it was not given")?
            .get_or_insert(message);
    }
    let text = format!("\n{}", answer.text());
    let printed = text.split("\nline").skip(1);
    let assembled = refusals
        .into_iter()
        .zip(printed)
        .map(|(refusal, printed)| match refusal {
            Some(message) => Some(Err(message.to_owned())),
            None => encoding(printed).map(Ok),
        });
    let assembled = assembled
        .collect::<Option<Vec<_>>>()
        .filter(|assembled| assembled.len() == lines.len());
    assembled.with_context(|| format!("llvm-mc did not answer every line on {target}"))
}

pub fn refusal(diagnostic: &str) -> Option<(usize, &str)> {
    let (place, message) = diagnostic
        .strip_prefix("<stdin>:")?
        .split_once(": error: ")?;
    Some((place.split_once(':')?.0.parse().ok()?, message))
}

fn encoding(printed: &str) -> Option<Vec<u8>> {
    let bytes = printed
        .split_once("; encoding: [")?
        .1
        .split_once(']')?
        .0
        .split(',');
    let byte = |text: &str| {
        text.strip_prefix("0x")
            .and_then(|hex| u8::from_str_radix(hex, 16).ok())
    };
    Some(bytes.map(|text| byte(text).unwrap_or(0)).collect())
}

/// The little-endian number in `bytes`, of which there are at most 16.
pub fn bits(bytes: &[u8]) -> u128 {
    bytes
        .iter()
        .rev()
        .fold(0, |bits, &byte| bits << 8 | u128::from(byte))
}
