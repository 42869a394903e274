//! The C calling convention: what a function is given, what it returns and what it must keep.

mod call;
mod convention;
#[cfg(feature = "alloc")]
mod error;
#[cfg(feature = "alloc")]
mod layout;
#[cfg(feature = "alloc")]
mod part;

pub use call::{CallPlan, CallStep, Caller, Transfer};
pub use convention::CallingConvention;
#[cfg(feature = "alloc")]
pub use {error::FunctionError, layout::FunctionLayout, part::Part};
