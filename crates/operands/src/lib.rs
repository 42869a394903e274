//! What may stand in an AMD GPU operand, and how it is encoded.
//!
//! ```
//! use amdgpu_operands::{Constant, LiteralWidth, Number, Processor, ValueType};
//!
//! let target = Processor::Gfx1100.target();
//! let encode = |value, ty| Number::Float(value).encode(ty, LiteralWidth::Bits32, target);
//! assert_eq!(encode(4.0, ValueType::F16)?.constant().code(), 246);
//! assert_eq!(encode(2.5, ValueType::Bf16)?.constant(), Constant::Literal32(0x4020));
//! # Ok::<(), amdgpu_operands::ConstantError>(())
//! ```
//!
//! | Question | Start at |
//! |---|---|
//! | Is this bit pattern inline, and what does this code read? | [`InlineConstant`], [`InlineHint`] |
//! | How is this number encoded, and is it then the same number? | [`Number::encode`], [`Immediate::encode`] |
//! | What does this source field name? | [`Source`] |
//! | Does this offset fit? | [`OffsetKind`] |
//! | What operands does this instruction take? | `Instruction` |
//! | Are these operands legal, and if not, why? | `Statement` |
//! | Is this line of assembly legal? | `asm::LineChecker` |
//!
//! The crate is `no_std` and never allocates. The last three rows need the default feature
//! `instructions`, which holds the instruction tables. The `serde` feature stores types and numbers
//! in their text form, and the `proptest` feature exports strategies.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "std")]
extern crate std;

#[cfg(feature = "instructions")]
pub mod asm;
#[cfg(feature = "instructions")]
mod check;
mod constant;
#[cfg(feature = "instructions")]
mod generated;
#[cfg(feature = "instructions")]
mod instruction;
mod modifier;
mod offset;
mod operand;
mod operand_type;
mod source;
#[cfg(feature = "proptest")]
pub mod strategies;
mod value_type;

pub use amdgpu_regs::{Encoding, Reg, RegClass, RegError, Special, reg};
pub use amdgpu_targets::{Excerpt, Processor, Target, WaveSize};
#[cfg(feature = "instructions")]
pub use check::{Place, Report, Rule, Statement, Verdict, Violation};
pub use constant::{
    Constant, ConstantError, EncodedConstant, Immediate, InlineConstant, InlineHint, LiteralWidth,
    Loss, Number,
};
#[cfg(feature = "instructions")]
pub use instruction::{
    GenericAtomic, Instruction, InstructionEncoding, InstructionSignature, OperandSlot,
    UnknownMnemonic, VopdFamily,
};
pub use modifier::{Modifier, ModifierError, ModifierKind};
pub use offset::{EncodedOffset, OffsetError, OffsetKind};
pub use operand::{Control, Operand, OperandValue, SourceModifiers};
pub use operand_type::{OperandKind, OperandType};
pub use source::{Source, SourceError};
pub use value_type::ValueType;

#[cfg(feature = "serde")]
amdgpu_targets::serde_as_text!(ValueType, OperandType, Number);
