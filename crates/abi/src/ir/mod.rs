//! Signatures, in the types of LLVM IR, with the sizes and alignments of AMDGPU's data layout.

mod address_space;
mod error;
mod param;
mod parse;
mod signature;
mod tokens;
mod ty;

pub use address_space::AddressSpace;
pub use error::{ParseSignatureError, TypeError};
pub use param::{Extension, Param, Passing};
pub use signature::Signature;
pub use ty::{Type, TypeKind};
