//! A kernel's arguments.

mod arg;
mod hidden;

pub use arg::{ArgKind, KernelArg};
pub use hidden::HiddenArg;
