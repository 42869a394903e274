//! The tables that `cargo xtask tables` writes.

pub(crate) mod behaviours;
pub(crate) mod instructions;
pub(crate) mod layouts;
pub(crate) mod opcodes;
pub(crate) mod operations;
pub(crate) mod processors;
pub(crate) mod signatures;
