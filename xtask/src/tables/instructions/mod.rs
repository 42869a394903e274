//! The tables of instructions.
//!
//! LLVM's tables give each opcode's operands. Its assembler gives the rest, by trial: which
//! processors have the opcode, in what order the operands are written, and which modifiers it takes.

mod data;
mod mnemonics;
mod operands;
pub mod reference;
mod signatures;
mod source;
mod trials;

use super::Area;

pub const AREA: Area = Area {
    name: "instructions",
    extract: data::extract,
    generate: source::generate,
};
