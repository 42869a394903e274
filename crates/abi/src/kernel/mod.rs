//! A kernel's arguments.

mod arg;
mod error;
mod hidden;

pub use arg::{ArgKind, KernelArg};
pub use error::KernelError;
pub use hidden::HiddenArg;
