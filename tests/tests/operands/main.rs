//! Operand types, constants, offsets and assembly text.

mod cases;
mod constants;
mod offsets;
mod sources;
mod text;
mod types;
