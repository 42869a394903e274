//! Assembling one instruction a line with `llvm-mc`, and what it made of the register in each.

use std::collections::BTreeMap;

use amdgpu_targets::{Features, Target};
use anyhow::{Context, Result, ensure};

use crate::llvm;

/// What the assembler made of one line.
#[derive(Debug)]
pub enum Answer {
    Encoded {
        printed: String,
        bytes: Vec<u8>,
    },
    /// The name was taken for a symbol.
    Symbol,
    Refused(String),
}

impl Answer {
    /// Whether the name got as far as being matched against the operand.
    pub fn is_register(&self) -> bool {
        match self {
            Self::Encoded { .. } => true,
            Self::Symbol => false,
            Self::Refused(message) => {
                message.starts_with("invalid operand for") || message.contains("64 bit aligned")
            }
        }
    }

    /// The first source's text and code. It is at the bottom of the last dword in VOP1 and VOP3.
    pub fn source(&self) -> Option<(&str, u16)> {
        let Self::Encoded { printed, bytes } = self else {
            return None;
        };
        let at = bytes.len() - 4;
        Some((
            printed.split(", ").nth(1)?,
            u16::from_le_bytes([bytes[at], bytes[at + 1]]) & 0x1ff,
        ))
    }
}

pub fn assemble(target: Target, lines: &[String]) -> Result<Vec<Answer>> {
    let cpu = format!("-mcpu={}", target.processor().llvm_name());
    let halves = if target.has(Features::TRUE16) {
        "-mattr=+real-true16"
    } else {
        "-mattr="
    };
    let output = llvm::run(
        "llvm-mc",
        &["-triple=amdgcn", &cpu, halves, "-show-encoding"],
        lines.join("\n") + "\n",
    )?;
    let mut errors = BTreeMap::new();
    for (line, message) in output.stderr.lines().filter_map(crate::assembler::refusal) {
        errors.entry(line - 1).or_insert(message);
    }
    let text = output.text();
    let mut encoded = text
        .lines()
        .filter_map(|line| line.split_once("; encoding: ["));
    let mut answer = |line| {
        if let Some(message) = errors.get(&line) {
            return Ok(Answer::Refused(message.to_string()));
        }
        let (printed, bytes) = encoded.next().context("llvm-mc left a line unanswered")?;
        let byte = |text: &str| u8::from_str_radix(text.strip_prefix("0x")?, 16).ok();
        let bytes = bytes
            .trim_end_matches(']')
            .split(',')
            .map(byte)
            .collect::<Option<_>>();
        Ok(bytes.map_or(Answer::Symbol, |bytes| Answer::Encoded {
            printed: printed.trim().to_owned(),
            bytes,
        }))
    };
    let answers = (0..lines.len()).map(&mut answer).collect::<Result<_>>()?;
    ensure!(
        encoded.next().is_none(),
        "llvm-mc gave more answers than lines"
    );
    Ok(answers)
}
