//! What follows a mnemonic: operands, trailing modifiers, and the controls that either may hold.

#[cfg(feature = "instructions")]
pub mod control;
pub(crate) mod modifier;
pub(crate) mod operand;
