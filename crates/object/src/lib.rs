//! Find and lint AMD GPU kernels in ELF files and offload bundles.

#![forbid(unsafe_code)]

mod bundle;
mod bytes;
mod code_object;
mod elf;
mod error;
pub mod limits;

pub use amdgpu_targets::{CodeObjectVersion, TargetError, TargetId};
pub use bundle::{Bundle, bundles};
pub use code_object::CodeObject;
pub use error::{ErrorKind, ObjectError};
