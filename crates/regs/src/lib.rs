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

#![no_std]
#![forbid(unsafe_code)]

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
