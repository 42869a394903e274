//! Operand types, constants, offsets, instructions, the checker and assembly text.

mod cases;
mod constants;
mod layers;
mod offsets;
mod rules;
mod signatures;
mod sources;
mod text;
mod types;

use amdgpu_operands::{Processor, Target};

/// The target in two columns of a table.
fn target(processor: &str, wave: &str) -> Target {
    let processor: Processor = processor.parse().unwrap();
    processor
        .target()
        .with_wave_size(wave.parse().unwrap())
        .unwrap()
}
