//! Kernels from typed instructions: what a JIT needs in place of `llvm-mc` and `ld.lld`.
//!
//! ```
//! use amdgpu_asm::builder::{KernelBuilder, KernelLayout, KernelOptions, Needs, Processor, emit};
//!
//! let options = KernelOptions::new().with_needs(Needs::empty());
//! let layout = KernelLayout::new(Processor::Gfx942.target(), &"".parse()?, options)?;
//! let mut builder = KernelBuilder::new("spin", layout);
//!
//! let (count, again) = (builder.virtual_sgprs(1)?, builder.label());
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
//! Each instruction is checked and encoded as it is added. `finish` chooses the registers, inserts the
//! waits and hazard remedies, refuses code in which lint finds an error, and works out the register counts, the
//! descriptor and the metadata from the code, so they cannot disagree with it.

mod argument;
mod built;
mod calls;
mod code;
mod encode;
mod error;
mod finish;
mod frames;
mod function;
mod inputs;
mod kernel;
mod library;
mod macros;
mod masks;
mod registers;
mod routine;
mod settings;
mod shared;
mod virtuals;

pub use amdgpu_abi::{
    DescriptorField, FunctionLayout, Input, KernelLayout, KernelOptions, Needs, Resources,
};
pub use amdgpu_analysis::{Finding, Hazard, Program, Rule, Severity};
pub use amdgpu_body::{AllocateError, BodyError, Location, Report, Spilling};
pub use amdgpu_codec::{Inst, control};
pub use amdgpu_operands::{
    Instruction, Modifier, ModifierKind, Operand, SourceModifiers, Statement, instruction,
};
pub use amdgpu_regs::{Bank, Reg, Special, reg};
pub use amdgpu_targets::{CodeObjectVersion, Processor, Target, TargetId, WaveSize};
pub use argument::{Argument, Bits, Label};
pub use built::BuiltKernel;
pub use calls::{Callee, ReadOnly};
pub use error::BuildError;
pub use function::{BuiltFunction, FunctionBuilder};
pub use kernel::KernelBuilder;
pub use library::{Library, code_object};
pub use masks::MaskOp;
pub use settings::Allowed;
pub use shared::Builder;
pub use virtuals::VirtualReg;

#[doc(inline)]
pub use crate::__emit as emit;
