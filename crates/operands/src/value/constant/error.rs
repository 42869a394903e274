//! Why a constant cannot be read or encoded.

use core::fmt;

use amdgpu_targets::{Excerpt, Features, Processor};

use crate::{Immediate, Number, ValueType};

/// A constant that cannot be read, or cannot stand in an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are what each message names")]
pub enum ConstantError {
    /// The text is not a number.
    #[error(
        "`{text}` is not a number of at most 64 bits; write one as -3, 0xff, 0b101, 0.5 or 1e-3"
    )]
    #[non_exhaustive]
    NotANumber { text: Excerpt },
    /// The text is not the name of a [`ValueType`].
    #[error("`{text}` is not a type; the types are{}", TypeNames)]
    #[non_exhaustive]
    UnknownType { text: Excerpt },
    /// The text is not the name of an [`OperandType`](crate::OperandType).
    #[error("`{text}` is not an operand type, such as `reg-or-imm f32` or `inline-only f16`")]
    #[non_exhaustive]
    UnknownOperandType { text: Excerpt },
    /// An integer has too many bits for the type, or a float overflows or underflows it.
    #[error(fmt = out_of_range)]
    #[non_exhaustive]
    OutOfRange { number: Number, ty: ValueType },
    /// A float that is not inline stands in a 64-bit integer operand.
    #[error("{number} is not inline, and a float cannot be a literal of type {ty}; write its bits")]
    #[non_exhaustive]
    FloatOnInteger { number: Number, ty: ValueType },
    /// Only a 64-bit literal holds the value, and there is no room for one.
    #[error("{number} needs a 64-bit literal as type {ty}, and {}", NoRoom(*processor))]
    #[non_exhaustive]
    Needs64Bits {
        number: Number,
        ty: ValueType,
        processor: Processor,
    },
    /// `lit64()` or a 64-bit KIMM stands where there is no room for it.
    #[error("this asks for a 64-bit literal, and {}", NoRoom(*processor))]
    #[non_exhaustive]
    NoRoomFor64Bits { processor: Processor },
    /// Assembly without 64-bit literals spells an `f64` literal by its high half alone.
    #[error(
        "{high_half:#x}00000000 is a 64-bit literal, and {processor} has none; write the high half, {high_half:#x}"
    )]
    #[non_exhaustive]
    WholeDouble {
        high_half: u32,
        processor: Processor,
    },
    /// The operand takes no literal.
    #[error(
        "{immediate} is not an inline {ty} constant on {processor}, and this operand takes no literal"
    )]
    #[non_exhaustive]
    NotInline {
        immediate: Immediate,
        ty: ValueType,
        processor: Processor,
    },
}

fn out_of_range(number: &Number, ty: &ValueType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let width = ty.constant_bit_width();
    match *number {
        Number::Int(_) => write!(
            f,
            "{number} does not fit in the {width} bits of a constant of type {ty}"
        ),
        Number::Float(value) if value.abs() > 1.0 => {
            write!(f, "{number} is too large for type {ty}")
        }
        Number::Float(_) => write!(f, "{number} is too near zero for type {ty}"),
    }
}

struct TypeNames;

impl fmt::Display for TypeNames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        ValueType::iter().try_for_each(|ty| write!(f, " {ty}"))
    }
}

struct NoRoom(Processor);

impl fmt::Display for NoRoom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.has(Features::LITERALS_64_BIT) {
            write!(
                f,
                "{} has those only in 32-bit encodings, outside lit()",
                self.0
            )
        } else {
            write!(f, "{} has none", self.0)
        }
    }
}
