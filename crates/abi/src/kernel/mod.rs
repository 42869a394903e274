//! A kernel's arguments, and its layout from a signature.

mod arg;
mod error;
#[cfg(feature = "alloc")]
mod explicit;
mod hidden;
#[cfg(feature = "alloc")]
mod layout;
#[cfg(feature = "alloc")]
mod options;
#[cfg(feature = "alloc")]
mod preload;

pub use arg::{ArgKind, KernelArg};
pub use error::KernelError;
pub use hidden::HiddenArg;
#[cfg(feature = "alloc")]
pub use {layout::KernelLayout, options::KernelOptions};
