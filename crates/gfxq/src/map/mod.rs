//! Entry registers and kernarg bytes, as `inspect`, `kernel` and `function` all show them.

mod json;
mod text;

pub use json::{Args, Inputs, Place, Preloaded};
pub use text::{print_inputs, print_kernel};
