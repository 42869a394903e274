//! Operand types, constants, offsets and assembly text.

mod constants;
mod offsets;
mod sources;
mod types;
