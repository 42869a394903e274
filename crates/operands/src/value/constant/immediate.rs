//! A constant as an assembler reads it.
//!
//! Assembly differs from a plain bit pattern in one way: on an `f64` operand, a 32-bit integer
//! that is not inline spells the literal, which is the high half of the value.

use core::fmt;

use amdgpu_targets::{Features, Target};

use super::encode::{Wanted, inline_constant};
use super::float::Format;
use crate::value::value_type::{fits, sign_extend};
use crate::{
    Constant, ConstantError, EncodedConstant, LiteralWidth, Number, OperandKind, OperandType,
    SourceModifiers, ValueType,
};

/// A constant operand as assembly writes it: a number, perhaps inside `lit()` or `lit64()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Immediate {
    number: Number,
    forced_literal: Option<LiteralWidth>,
}

impl Immediate {
    /// A number that takes its shortest encoding.
    #[inline]
    pub const fn new(number: Number) -> Self {
        Self {
            number,
            forced_literal: None,
        }
    }

    /// The same number as a literal of this width, even if it could be inline.
    #[doc(alias("lit", "lit64"))]
    #[inline]
    pub const fn as_literal(self, width: LiteralWidth) -> Self {
        Self {
            forced_literal: Some(width),
            ..self
        }
    }

    /// The number.
    #[inline]
    pub const fn number(self) -> Number {
        self.number
    }

    /// The width that `lit()` or `lit64()` asks for.
    #[inline]
    pub const fn forced_literal(self) -> Option<LiteralWidth> {
        self.forced_literal
    }

    /// The constant with `abs` and `neg` applied to its sign bit, as an assembler does for an
    /// encoding that has no bits for them.
    pub fn fold(self, modifiers: SourceModifiers, ty: ValueType) -> Self {
        let abs = modifiers.contains(SourceModifiers::ABS);
        let neg = modifiers.contains(SourceModifiers::NEG);
        let apply = |bits: u64, sign_position: u32| {
            bits & !(u64::from(abs) << sign_position) ^ u64::from(neg) << sign_position
        };
        let width = ty.constant_bit_width();
        let number = match self.number {
            Number::Float(value) => Number::Float(f64::from_bits(apply(value.to_bits(), 63))),
            Number::Int(integer) if (abs || neg) && fits(integer as u64, width) => {
                let bits = apply(
                    integer as u64,
                    Format::of(ty).sign_position().min(width - 1),
                );
                Number::Int(sign_extend(bits, width))
            }
            unchanged => unchanged,
        };
        Self { number, ..self }
    }

    /// The encoding that an assembler gives this constant in an operand of type `ty`.
    ///
    /// `room` is as for [`Number::encode`]. Whether the instruction's encoding has room for any
    /// literal is a rule of the instruction, and is not checked here.
    ///
    /// # Errors
    ///
    /// The number does not fit the type or any literal, the operand takes no literal, or
    /// `lit64()` has no room.
    #[inline]
    pub fn encode(
        self,
        ty: OperandType,
        room: LiteralWidth,
        target: Target,
    ) -> Result<EncodedConstant, ConstantError> {
        let wanted = self.wanted(ty, target)?;
        let processor = target.processor();
        let is_wide = ty.constant_bit_width() == 64;
        let constant = match (self.forced_literal, ty.kind()) {
            (Some(LiteralWidth::Bits64), _) if room.on(target) == LiteralWidth::Bits32 => {
                return Err(ConstantError::NoRoomFor64Bits { processor });
            }
            (_, OperandKind::Kimm) if is_wide && !target.has(Features::LITERALS_64_BIT) => {
                return Err(ConstantError::NoRoomFor64Bits { processor });
            }
            (_, OperandKind::Kimm) if is_wide => Constant::Literal64(wanted.bits),
            (Some(LiteralWidth::Bits64), _) if is_wide => {
                wanted.literal(room)?;
                Constant::Literal64(wanted.bits)
            }
            (Some(_), _) | (_, OperandKind::Kimm | OperandKind::RegOrLiteral) => {
                wanted.literal(LiteralWidth::Bits32)?
            }
            (None, _) => wanted.shortest(room)?,
        };
        if ty.is_inline_only() && !matches!(constant, Constant::Inline(_)) {
            return Err(ConstantError::NotInline {
                immediate: self,
                ty: ty.value_type(),
                processor,
            });
        }
        Ok(wanted.encoded_as(constant))
    }

    #[inline]
    fn wanted(self, ty: OperandType, target: Target) -> Result<Wanted, ConstantError> {
        let (number, value_type) = (self.number, ty.value_type());
        let mut bits = number.bits(value_type)?;
        if value_type == ValueType::F64 && matches!(number, Number::Int(_)) {
            let may_be_inline = self.forced_literal.is_none() && !ty.is_kimm();
            let is_whole = self.forced_literal == Some(LiteralWidth::Bits64)
                || may_be_inline && inline_constant(bits, value_type, target).is_some();
            if !is_whole && fits(bits, 32) {
                bits <<= 32;
            } else if !is_whole && bits as u32 == 0 && !target.has(Features::LITERALS_64_BIT) {
                let high_half = (bits >> 32) as u32;
                return Err(ConstantError::WholeDouble {
                    high_half,
                    processor: target.processor(),
                });
            }
        }
        Ok(Wanted {
            number,
            bits,
            ty: value_type,
            target,
        })
    }
}

impl<T: Into<Number>> From<T> for Immediate {
    #[inline]
    fn from(number: T) -> Self {
        Self::new(number.into())
    }
}

impl fmt::Display for Immediate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.forced_literal {
            None => write!(f, "{}", self.number),
            Some(LiteralWidth::Bits32) => write!(f, "lit({})", self.number),
            Some(LiteralWidth::Bits64) => write!(f, "lit64({})", self.number),
        }
    }
}
