//! Constants in source operands.
//!
//! A constant is either *inline*, named by the source field itself, or a *literal*, which follows
//! the instruction as one more dword (or two, on gfx1250).

mod encode;
mod error;
mod float;
mod hint;
mod immediate;
mod index;
mod inline;
mod number;
mod spelling;

pub use encode::{Constant, EncodedConstant, LiteralWidth, Loss};
pub use error::ConstantError;
pub use hint::InlineHint;
pub use immediate::Immediate;
pub use inline::InlineConstant;
pub use number::Number;
