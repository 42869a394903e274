//! Tables that `cargo xtask tables` writes from `xtask/data`.

pub(crate) mod instructions;
pub(crate) mod signatures;
