//! Calling conventions: what a function or shader is given, what it returns and what it must keep.

mod call;
mod convention;
mod kind;
mod pixel;

pub use call::{CallPlan, CallStep, Caller, Transfer};
pub use convention::{CallingConvention, ScratchMode};
pub use kind::{Convention, ConventionError};
pub use pixel::{PixelInputs, PixelMasks};

#[cfg(feature = "alloc")]
mod error;
#[cfg(feature = "alloc")]
mod layout;
#[cfg(feature = "alloc")]
mod options;
#[cfg(feature = "alloc")]
mod part;
#[cfg(feature = "alloc")]
mod places;
#[cfg(feature = "alloc")]
mod tail;
#[cfg(feature = "alloc")]
mod variadic;

#[cfg(feature = "alloc")]
pub use {
    error::FunctionError,
    layout::FunctionLayout,
    options::FunctionOptions,
    part::Part,
    tail::{CallFacts, TailCallError},
    variadic::VariadicArgs,
};
