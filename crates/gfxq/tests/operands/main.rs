//! `gfxq imm` and `gfxq check`.

mod check;
#[path = "../common/mod.rs"]
mod common;
mod imm;
