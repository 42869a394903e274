//! Choosing between an inline constant and a literal, and what the hardware then reads.
//!
//! A 32-bit literal in a 64-bit operand is the high half of an `f64`, is sign-extended for `i64`
//! and is zero-extended for `u64`. gfx1250 also has 64-bit literals, in its 32-bit encodings only.

use core::fmt;

use amdgpu_targets::{Features, Target};

use crate::value::value_type::fits;
use crate::{ConstantError, InlineConstant, Number, ValueType};

/// The size of a literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LiteralWidth {
    /// One dword: source code 255.
    Bits32,
    /// Two dwords: source code 254.
    Bits64,
}

impl LiteralWidth {
    /// This width, unless `target` has no literal so wide.
    #[inline]
    pub(super) const fn on(self, target: Target) -> Self {
        if target.has(Features::LITERALS_64_BIT) {
            self
        } else {
            Self::Bits32
        }
    }

    /// The source code that says that a literal of this width follows.
    #[inline]
    pub const fn code(self) -> u16 {
        match self {
            Self::Bits32 => 255,
            Self::Bits64 => 254,
        }
    }
}

/// A constant as an instruction holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// In the source field alone.
    Inline(InlineConstant),
    /// In a dword after the instruction.
    Literal32(u32),
    /// In two dwords after the instruction.
    Literal64(u64),
}

impl Constant {
    /// The value of the source field.
    #[inline]
    pub const fn code(self) -> u16 {
        match self {
            Self::Inline(inline) => inline.code(),
            Self::Literal32(_) => LiteralWidth::Bits32.code(),
            Self::Literal64(_) => LiteralWidth::Bits64.code(),
        }
    }

    /// The bits that an operand of type `ty` reads, zero-extended from the type's width.
    #[inline]
    pub const fn bits(self, ty: ValueType, target: Target) -> u64 {
        match (self, ty) {
            (Self::Inline(inline), _) => inline.bits(ty, target),
            (Self::Literal32(high), ValueType::F64) => (high as u64) << 32,
            (Self::Literal32(literal), ValueType::I64) => literal as i32 as u64,
            (Self::Literal32(literal), _) => literal as u64 & ty.mask(),
            (Self::Literal64(literal), _) => literal & ty.mask(),
        }
    }
}

/// Why the value read is not the value written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Loss {
    /// An `f64` kept only its high half.
    LowHalfDropped,
    /// A signed operand sign-extends a literal that was written as positive.
    SignExtended,
    /// An unsigned operand zero-extends a literal that was written as negative.
    ZeroExtended,
    /// A float on a 16-bit integer operand is encoded as an `f32`, of which the low half is read.
    FloatOnInteger,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::LowHalfDropped => "a 32-bit literal keeps only the high half of an f64",
            Self::SignExtended => "a signed 64-bit operand sign-extends its 32-bit literal",
            Self::ZeroExtended => "an unsigned 64-bit operand zero-extends its 32-bit literal",
            Self::FloatOnInteger => {
                "a 16-bit integer operand reads the low half of the f32 pattern"
            }
        })
    }
}

/// A number's encoding for one operand, and what the hardware makes of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EncodedConstant {
    constant: Constant,
    value_read: u64,
    loss: Option<Loss>,
}

impl EncodedConstant {
    /// What goes in the instruction.
    #[inline]
    pub const fn constant(self) -> Constant {
        self.constant
    }

    /// The bits that the operand reads, zero-extended from the type's width.
    #[inline]
    pub const fn value_read(self) -> u64 {
        self.value_read
    }

    /// Why those are not the bits that were written, or `None` if they are.
    #[inline]
    pub const fn loss(self) -> Option<Loss> {
        self.loss
    }
}

impl Number {
    /// The shortest encoding of this number for an operand of type `ty`.
    ///
    /// An integer is the operand's whole bit pattern. `room` is the widest literal that the
    /// instruction's encoding holds: VOP3, VOP3P and VOPD hold 32 bits, the others 64 on a
    /// processor that has such literals. Where only a changed value fits, the result has a
    /// [`loss`](EncodedConstant::loss).
    ///
    /// ```
    /// use amdgpu_operands::{Constant, LiteralWidth, Loss, Number, Processor, ValueType};
    ///
    /// let encode = |processor: Processor| {
    ///     Number::Float(0.3).encode(ValueType::F64, LiteralWidth::Bits64, processor.target())
    /// };
    /// assert_eq!(encode(Processor::Gfx1250)?.constant(), Constant::Literal64(0.3_f64.to_bits()));
    /// assert_eq!(encode(Processor::Gfx942)?.constant(), Constant::Literal32(0x3fd3_3333));
    /// assert_eq!(encode(Processor::Gfx942)?.loss(), Some(Loss::LowHalfDropped));
    /// # Ok::<(), amdgpu_operands::ConstantError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The number does not fit the type, or is not inline and fits no literal.
    #[doc(alias("encode32BitLiteral", "isValid32BitLiteral"))]
    #[inline]
    pub fn encode(
        self,
        ty: ValueType,
        room: LiteralWidth,
        target: Target,
    ) -> Result<EncodedConstant, ConstantError> {
        let wanted = Wanted {
            number: self,
            bits: self.bits(ty)?,
            ty,
            target,
        };
        Ok(wanted.encoded_as(wanted.shortest(room)?))
    }
}

/// A number that has met its type.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub number: Number,
    pub bits: u64,
    pub ty: ValueType,
    pub target: Target,
}

impl Wanted {
    #[inline]
    pub fn inline(self) -> Option<Constant> {
        let ty = if self.is_float_on_i16() {
            ValueType::I32
        } else {
            self.ty
        };
        inline_constant(self.bits, ty, self.target)
    }

    #[inline]
    pub fn shortest(self, room: LiteralWidth) -> Result<Constant, ConstantError> {
        if let Some(inline) = self.inline() {
            return Ok(inline);
        }
        let literal = self.literal(room)?;
        if self.ty != ValueType::F64 {
            return Ok(literal);
        }
        // Without its low half, the value may have become inline.
        let read = literal.bits(self.ty, self.target);
        Ok(inline_constant(read, self.ty, self.target).unwrap_or(literal))
    }

    #[inline]
    pub fn literal(self, room: LiteralWidth) -> Result<Constant, ConstantError> {
        let Self {
            number,
            bits,
            ty,
            target,
        } = self;
        let is_float = matches!(number, Number::Float(_));
        let has_64_bits = room.on(target) == LiteralWidth::Bits64;
        let (low, high) = (bits as u32, (bits >> 32) as u32);
        match ty {
            _ if ty.constant_bit_width() < 64 => Ok(Constant::Literal32(low)),
            ValueType::F64 if low == 0 || (is_float && !has_64_bits) => {
                Ok(Constant::Literal32(high))
            }
            ValueType::F64 if has_64_bits => Ok(Constant::Literal64(bits)),
            ValueType::I64 | ValueType::U64 if is_float => {
                Err(ConstantError::FloatOnInteger { number, ty })
            }
            // As in LLVM, 32 bits are used only where both extensions give the value.
            _ if has_64_bits && bits >> 31 != 0 => Ok(Constant::Literal64(bits)),
            ValueType::I64 | ValueType::U64 if fits(bits, 32) => Ok(Constant::Literal32(low)),
            _ => Err(ConstantError::Needs64Bits {
                number,
                ty,
                processor: target.processor(),
            }),
        }
    }

    #[inline]
    pub fn encoded_as(self, constant: Constant) -> EncodedConstant {
        let value_read = constant.bits(self.ty, self.target);
        let loss = (value_read != self.bits).then_some(match self.ty {
            ValueType::F64 => Loss::LowHalfDropped,
            ValueType::I64 => Loss::SignExtended,
            ValueType::U64 => Loss::ZeroExtended,
            _ => Loss::FloatOnInteger,
        });
        EncodedConstant {
            constant,
            value_read,
            loss,
        }
    }

    #[inline]
    fn is_float_on_i16(self) -> bool {
        self.ty == ValueType::I16 && matches!(self.number, Number::Float(_))
    }
}

/// [`InlineConstant::encode`] for a type that is not known until run time, kept to one copy.
pub(super) fn inline_constant(bits: u64, ty: ValueType, target: Target) -> Option<Constant> {
    InlineConstant::encode(bits, ty, target).map(Constant::Inline)
}
