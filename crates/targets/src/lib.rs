//! AMD GPU processors, their features and limits, and target IDs.
//!
//! ```
//! use amdgpu_targets::{Features, Processor, Target, TargetId, WaveSize};
//!
//! let target: Target = "gfx90a:xnack-".parse()?;
//! assert_eq!(target.processor(), Processor::Gfx90a);
//! assert_eq!(target.wave_size(), WaveSize::Wave64);
//! assert!(target.has(Features::VGPR_ALIGN2));
//!
//! let code: TargetId = "gfx11-generic".parse()?;
//! assert!(code.runs_on(Processor::Gfx1102.into()));
//! # Ok::<(), amdgpu_targets::TargetError>(())
//! ```
//!
//! A [`Processor`] is a chip. A [`TargetId`] adds the XNACK and SRAMECC settings that a code
//! object or a device carries. A [`Target`] adds the wave size and CU or WGP mode that a kernel
//! runs in, and is what the queries of `amdgpu-regs`, `amdgpu-operands` and `amdgpu-abi` take.
//!
//! The crate is `no_std` and never allocates. The `serde` feature stores values in their text
//! form, and the `proptest` feature exports strategies.

#![no_std]
#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "std")]
extern crate std;

mod elf;
mod error;
mod excerpt;
mod features;
mod generation;
mod modes;
mod processor;
#[cfg(feature = "serde")]
mod serde_text;
mod set;
mod severity;
#[cfg(feature = "proptest")]
pub mod strategies;
mod suggest;
mod target;
mod target_id;
mod triple;

mod generated {
    pub mod processors;
}

pub use elf::CodeObjectVersion;
pub use error::TargetError;
pub use excerpt::{Escaped, Excerpt};
pub use features::Features;
pub use generated::processors::Processor;
pub use generation::{Generation, IsaVersion};
pub use modes::{WaveSize, WorkgroupMode};
#[cfg(feature = "serde")]
#[doc(hidden)]
pub use serde_text::deserialize_text;
pub use set::ProcessorSet;
pub use severity::Severity;
pub use suggest::edit_distance;
pub use target::Target;
pub use target_id::{Setting, TargetFeature, TargetId};
