//! What may stand in an AMD GPU operand, and how it is encoded.
//!
//! ```
//! use amdgpu_operands::{Constant, LiteralWidth, Number, Processor, ValueType};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let target = Processor::Gfx942.target();
//! let encode = |value, ty| Number::Float(value).encode(ty, LiteralWidth::Bits32, target);
//! assert_eq!(encode(4.0, ValueType::F16)?.constant().code(), 246);
//! assert_eq!(encode(2.5, ValueType::Bf16)?.constant(), Constant::Literal32(0x4020));
//!
//! # #[cfg(feature = "instructions")] {
//! use amdgpu_operands::{Rule, Statement, reg};
//!
//! let operands = [reg!(v[0]).into(), reg!(s[4]).into(), reg!(s[5]).into(), 4.0.into()];
//! let report = Statement::new("v_fma_f32".parse()?, &operands).check(target);
//! let violation = report.violations().next().unwrap();
//! assert_eq!(violation.rule(), Rule::ConstantBus);
//! assert_eq!(
//!     violation.to_string(),
//!     "v_fma_f32 can read one scalar value on gfx942, and s5 is a second after s4; \
//!      move one to a VGPR"
//! );
//! # }
//! # Ok(()) }
//! ```
//!
//! | Question | Start at |
//! |---|---|
//! | Is this bit pattern inline, and what does this code read? | [`InlineConstant`], [`InlineHint`] |
//! | How is this number encoded, and is it then the same number? | [`Number::encode`], [`Immediate::encode`] |
//! | What does this source field name? | [`Source`] |
//! | Does this offset fit? | [`OffsetKind`] |
//! | What operands does this instruction take? | [`Instruction`] |
//! | What does this opcode do, and which registers does it read and write? | [`Opcode`], [`Effects`] |
//! | What does this `s_waitcnt` or `hwreg` mean? | [`control`] |
//! | Are these operands legal, and if not, why? | [`Statement`] |
//! | Is this line of assembly legal? | [`asm::LineChecker`] |
//!
//! The crate is `no_std` and never allocates. The last five rows need the default feature
//! `instructions`, which holds the instruction tables. The `serde` feature stores types and numbers
//! in their text form, and the `proptest` feature exports strategies.

#![no_std]
#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]
#![cfg_attr(not(feature = "instructions"), allow(rustdoc::broken_intra_doc_links))]

#[cfg(feature = "std")]
extern crate std;

// Each module uses only those above it, which `tests/tests/operands/layers.rs` holds.
mod value;

mod argument;

#[cfg(feature = "instructions")]
mod table;

#[cfg(feature = "instructions")]
mod check;

#[cfg(feature = "instructions")]
pub mod asm;

#[cfg(feature = "proptest")]
pub mod strategies;

pub use amdgpu_regs::{Encoding, Reg, RegClass, RegError, Special, reg};
pub use amdgpu_targets::{Excerpt, Processor, Target, TargetError, WaveSize};
#[cfg(feature = "instructions")]
pub use argument::control;
pub use argument::modifier::{Modifier, ModifierError, ModifierKind};
pub use argument::operand::{Control, Operand, OperandValue};
#[cfg(feature = "instructions")]
pub use check::{Place, Report, Rule, Statement, Verdict, Violation};
#[cfg(feature = "instructions")]
pub use table::effects::{Access, Effects, Uncertainty, Uses};
#[cfg(feature = "instructions")]
pub use table::generated::operations::Operation;
#[cfg(feature = "instructions")]
pub use table::instruction::{
    GenericAtomic, Holds, Instruction, InstructionEncoding, InstructionSignature, OperandRole,
    OperandSlot, UnknownMnemonic, VopdFamily,
};
#[cfg(feature = "instructions")]
pub use table::layout;
#[cfg(feature = "instructions")]
pub use table::opcode::{Flow, Opcode, Properties};
pub use value::constant::{
    Constant, ConstantError, EncodedConstant, Immediate, InlineConstant, InlineHint, LiteralWidth,
    Loss, Number,
};
pub use value::offset::{EncodedOffset, OffsetError, OffsetKind};
pub use value::operand_type::{OperandKind, OperandType};
pub use value::source::{Source, SourceError};
pub use value::source_modifiers::SourceModifiers;
pub use value::value_type::ValueType;

#[cfg(feature = "serde")]
amdgpu_targets::serde_as_text!(ValueType, OperandType);
