//! AMD GPU machine code: bytes to an instruction, back to bytes, and to LLVM's text.
//!
//! ```
//! use amdgpu_codec::{Decoder, Inst, Processor, Statement, instruction, reg};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let target = Processor::Gfx942.target();
//! let inst = Decoder::new(target)?.decode(&[0x02, 0x06, 0x02, 0x76])?;
//! assert_eq!(inst.to_string(), "v_fmac_f32_e32 v1, s2, v3");
//!
//! // The result is tied to a source, so it is read as well as written.
//! let effects = inst.effects();
//! assert!(effects.reads().any(|read| read.reg() == reg!(v[1])));
//! assert!(effects.writes().map(|write| write.reg()).eq([reg!(v[1])]));
//!
//! let operands = [reg!(v[1]), reg!(s[2]), reg!(v[3])].map(Into::into);
//! assert_eq!(Inst::new(Statement::new(instruction!(v_fmac_f32), &operands), target)?, inst);
//! # Ok(()) }
//! ```
//!
//! The crate is `no_std` and never allocates. Any bytes give an instruction or a typed error, and
//! what decodes encodes to the same bytes. Decoding asks only whether every field means something;
//! the rules between operands, such as the constant bus, are those of [`Statement::check`].

#![no_std]
#![forbid(unsafe_code)]

mod decode;
mod edit;
mod encode;
mod error;
mod fields;
mod index;
mod inst;
mod pages;
mod plan;
mod print;
mod round_trip;

pub use amdgpu_operands::{
    Access, Effects, Flow, Instruction, Modifier, ModifierKind, Opcode, Operand, OperandRole,
    OperandValue, Operation, Processor, Properties, Reg, Report, SourceModifiers, Special,
    Statement, Target, Uncertainty, control, instruction, reg,
};
pub use decode::Decoder;
pub use error::{DecodeError, EditError, EncodeError, NotModelled};
pub use inst::Inst;
pub use pages::{in_vgpr_page, split_vgpr_page};
pub use print::{Listed, Lister, TextBuffer};
