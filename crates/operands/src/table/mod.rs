//! The opcode table: mnemonics, signatures, the bits of each opcode, and its effects.

pub(crate) mod effects;
pub(crate) mod generated;
pub(crate) mod instruction;
pub mod layout;
pub(crate) mod opcode;
mod rows;
