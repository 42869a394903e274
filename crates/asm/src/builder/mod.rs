//! Kernels from typed instructions: what a JIT needs in place of `llvm-mc` and `ld.lld`.
//!
//! ```
//! use amdgpu_asm::builder::{KernelBuilder, KernelLayout, KernelOptions, Needs, Processor, emit};
//!
//! let options = KernelOptions::new().with_needs(Needs::empty());
//! let layout = KernelLayout::new(Processor::Gfx942.target(), &"".parse()?, options)?;
//! let mut builder = KernelBuilder::new("spin", layout);
//!
//! let (count, again) = (builder.sgprs(1)?, builder.label());
//! emit!(builder,
//!     s_mov_b32 count, 1000;
//! @again:
//!     s_sub_u32 count, count, 1;
//!     s_cbranch_scc0 again;
//!     s_endpgm;
//! )?;
//! let kernel = builder.finish()?;
//!
//! assert_eq!(kernel.code().len(), 20);
//! assert!(kernel.code_object()?.starts_with(b"\x7fELF"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Each instruction is checked and encoded as it is added. `finish` inserts the waits and hazard
//! remedies, refuses code in which lint finds an error, and works out the register counts, the
//! descriptor and the metadata from the code, so they cannot disagree with it.

mod argument;
mod built;
mod code;
mod encode;
mod error;
mod finish;
mod inputs;
mod kernel;
mod macros;
mod registers;
mod settings;

pub use amdgpu_abi::{DescriptorField, Input, KernelLayout, KernelOptions, Needs};
pub use amdgpu_analysis::{Finding, Program, Rule, Severity};
pub use amdgpu_body::BodyError;
pub use amdgpu_codec::{Inst, control};
pub use amdgpu_operands::{
    Instruction, Modifier, ModifierKind, Operand, SourceModifiers, Statement, instruction,
};
pub use amdgpu_regs::{Bank, Reg, Special, reg};
pub use amdgpu_targets::{CodeObjectVersion, Processor, Target, TargetId, WaveSize};
pub use argument::{Argument, Bits, Label};
pub use built::{BuiltKernel, code_object};
pub use error::BuildError;
pub use kernel::KernelBuilder;

#[doc(inline)]
pub use crate::__emit as emit;
