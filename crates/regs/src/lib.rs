//! The AMD GPU register file: tuples, classes, sets, encodings, budgets and occupancy.
//!
//! ```
//! use amdgpu_regs::{Processor, Reg, reg};
//!
//! let gfx90a = Processor::Gfx90a.target();
//! let pair: Reg = "v[7:8]".parse()?;
//! assert!(pair.overlaps(reg!(v[8:11])));
//! assert_eq!(
//!     pair.check(gfx90a).unwrap_err().to_string(),
//!     "v[7:8] must start at an even register on gfx90a; use v[6:7] or v[8:9]"
//! );
//! # Ok::<(), amdgpu_regs::RegError>(())
//! ```
//!
//! A [`Reg`] is a register or a tuple of them, on no processor in particular. Ask it whether a
//! [`Target`] has it, and what its [`Encoding`] is there. A [`RegClass`] is the registers that an
//! operand may name, and a [`RegSet`] is any set of them, such as those that an allocator has free.
//! The [`budget`] module says how many registers a wave can have, and [`occupancy`] says how many
//! waves then fit.
//!
//! The crate is `no_std` and never allocates. The `serde` feature stores values in their text
//! form, and the `proptest` feature exports strategies.

#![no_std]
#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "std")]
extern crate std;

mod algebra;
mod bank;
pub mod budget;
mod class;
mod codes;
mod dwarf;
mod encoding;
mod error;
mod file;
mod layout;
mod legality;
pub mod occupancy;
mod reg;
#[cfg(feature = "serde")]
mod serde_text;
mod set;
mod special;
#[cfg(feature = "proptest")]
pub mod strategies;
mod text;

mod generated {
    pub mod classes;
}

pub use amdgpu_targets::{
    Excerpt, Features, Generation, Processor, Target, TargetError, TargetId, WaveSize,
    WorkgroupMode,
};
pub use bank::Bank;
pub use encoding::Encoding;
pub use error::RegError;
pub use generated::classes::RegClass;
pub use reg::Reg;
pub use set::{RegSet, RegSetIter};
pub use special::Special;
