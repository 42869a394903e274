//! `gfxq imm` and `gfxq check`.

#[path = "../common/mod.rs"]
mod common;
mod imm;
