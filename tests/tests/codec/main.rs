//! Decoding, encoding, printing, effects and controls.

mod controls;
mod edits;
mod effects;
mod errors;
mod graphics;
mod round_trips;

use amdgpu_codec::{Decoder, Inst, Target};
use amdgpu_operands::asm::LineChecker;

/// The instruction on a line, or the first thing that is wrong with it.
fn assemble(line: &str, target: Target) -> Result<Inst, String> {
    let mut checker = LineChecker::new(target);
    let checked = checker.check(line).unwrap();
    let inst = checked
        .report()
        .and_then(|report| Inst::from_report(&report).ok());
    inst.ok_or_else(|| checked.findings().next().unwrap().to_string())
}

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap())
        .collect()
}

fn decode(hex: &str, target: Target) -> Result<Inst, amdgpu_codec::DecodeError> {
    Decoder::new(target).unwrap().decode(&bytes(hex))
}
