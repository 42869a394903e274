//! Inline constants: the values that a source field names by itself.
//!
//! | Codes | Values |
//! |---|---|
//! | 128 to 192 | the integers 0 to 64 |
//! | 193 to 208 | the integers -1 to -16, sign-extended to the operand's width |
//! | 240 to 247 | 0.5, -0.5, 1, -1, 2, -2, 4, -4, in the operand's float format |
//! | 248 | 1/(2π), from gfx8 on |
//!
//! An integer code gives its bit pattern to a float operand too, and a float code its pattern to
//! an integer operand. The queries have no branch that depends on the value.

use core::fmt;
use core::num::NonZeroU8;

use amdgpu_targets::{Features, Generation, Target};

use super::float::{self, Format};
use super::index::Index;
use crate::{Number, ValueType};

const ZERO: u8 = 128;
const GREATEST: u8 = 192;
const LEAST: u8 = 208;
const HALF: u8 = 240;
const INV_2PI: u8 = 248;

/// A constant that needs no literal: one of the source codes 128 to 208 and 240 to 248.
///
/// ```
/// use amdgpu_operands::{InlineConstant, Processor, ValueType};
///
/// let target = Processor::Gfx900.target();
/// let four = InlineConstant::encode(0x4400, ValueType::F16, target).unwrap();
/// assert_eq!(four.code(), 246);
/// assert_eq!(four.bits(ValueType::F32, target), 0x4080_0000);
/// assert!(!InlineConstant::exists(0x4400, ValueType::I16, target));
/// ```
///
/// An integer code is sign-extended to the operand's width, and gives that bit pattern to a float
/// operand too. The rest depends on the type:
///
/// | Type | Code 242 (1.0) reads | 1/(2π) | A 32-bit literal is |
/// |---|---|---|---|
/// | `i16` | `0x0000`, the low half of the `f32` | `0xf983` | its low half |
/// | `f16` | `0x3c00` | `0x3118` | its low half |
/// | `bf16` | `0x3f80` | `0x3e22` | its low half |
/// | `i32`, `f32`, `v2i16` | `0x3f800000` | `0x3e22f983` | the value |
/// | `i64` | `0x3ff0000000000000` | `0x3fc45f306dc9c882` | sign-extended |
/// | `u64` | the same | the same | zero-extended |
/// | `f64` | the same | the same | the high half |
/// | `v2f16` | `0x00003c00` | `0x00003118` | both elements |
/// | `v2bf16` | `0x00003f80` | `0x00003e22` | both elements |
/// | `v2f16-splat` (`v_pk_fmac_f16`) | `0x3c003c00` from gfx11 on; before, as `v2f16` | likewise | both elements |
/// | `v2i32`, `v2f32` | `0x3f800000`, one element | `0x3e22f983` | one element |
///
/// gfx6 and gfx7 have no 16-bit float constants, so every `f16` and `bf16` value is a literal
/// there. Only the 32-bit encodings of gfx1250 and gfx1251 hold a 64-bit literal; VOP3 does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InlineConstant(NonZeroU8);

#[inline(always)]
const fn is_splat(ty: ValueType, target: Target) -> bool {
    matches!(ty, ValueType::V2F16Splat) && target.generation().is_at_least(Generation::Gfx11)
}

/// Whether `bits` is inline, and its code if it is.
#[inline(always)]
const fn find(bits: u64, ty: ValueType, target: Target) -> (bool, u8) {
    if target.has(Features::INV_2PI_INLINE_IMM.union(Features::INSTS_16_BIT)) {
        Index::of(ty, is_splat(ty, target)).find(bits)
    } else {
        find_before_gfx8(bits, ty)
    }
}

/// gfx6 and gfx7 have neither 1/(2π) nor constants for 16-bit floats.
#[cold]
#[inline(never)]
const fn find_before_gfx8(bits: u64, ty: ValueType) -> (bool, u8) {
    let (found, code) = Index::of(ty, false).find(bits);
    (
        found && code != INV_2PI && !matches!(ty, ValueType::F16 | ValueType::Bf16),
        code,
    )
}

impl InlineConstant {
    /// Whether some inline constant gives an operand of type `ty` exactly `bits`.
    ///
    /// `bits` is the pattern, zero-extended or sign-extended from the type's width.
    #[doc(alias(
        "isInlinableLiteral32",
        "isInlinableLiteral64",
        "isInlinableLiteralI16"
    ))]
    #[doc(alias(
        "isInlinableLiteralFP16",
        "isInlinableLiteralBF16",
        "isInlinableLiteralV216"
    ))]
    #[doc(alias(
        "isInlinableLiteralV2I16",
        "isInlinableLiteralV2F16",
        "isInlinableLiteralV2BF16"
    ))]
    #[doc(alias("isInlinableIntLiteral", "isPKFMACF16InlineConstant"))]
    #[inline(always)]
    pub const fn exists(bits: u64, ty: ValueType, target: Target) -> bool {
        find(bits, ty, target).0
    }

    /// The inline constant that gives an operand of type `ty` exactly `bits`.
    ///
    /// `bits` is the pattern, zero-extended or sign-extended from the type's width. gfx6 and gfx7
    /// have no 16-bit float constants, so nothing is inline there for `F16` and `Bf16`.
    #[doc(alias(
        "getInlineEncodingV2I16",
        "getInlineEncodingV2F16",
        "getInlineEncodingV2BF16"
    ))]
    #[doc(alias("getInlineEncodingV216", "getPKFMACF16InlineEncoding"))]
    #[inline(always)]
    pub const fn encode(bits: u64, ty: ValueType, target: Target) -> Option<Self> {
        let (found, code) = find(bits, ty, target);
        Self::new(code & (found as u8).wrapping_neg())
    }

    #[inline(always)]
    const fn new(code: u8) -> Option<Self> {
        match NonZeroU8::new(code) {
            Some(code) => Some(Self(code)),
            None => None,
        }
    }

    /// The constant that a source code names on `target`, if it names one.
    #[inline]
    pub const fn from_code(code: u16, target: Target) -> Option<Self> {
        match code as u8 {
            _ if code > 255 => None,
            ZERO..=LEAST | HALF..INV_2PI => Self::new(code as u8),
            INV_2PI if target.has(Features::INV_2PI_INLINE_IMM) => Self::new(INV_2PI),
            _ => None,
        }
    }

    /// Every inline constant of `target`, in order of code.
    pub fn all(target: Target) -> impl Iterator<Item = Self> + Clone {
        (ZERO..=INV_2PI).filter_map(move |code| Self::from_code(code.into(), target))
    }

    /// The value of the source field.
    #[inline]
    pub const fn code(self) -> u16 {
        self.0.get() as u16
    }

    /// The bits that an operand of type `ty` reads, zero-extended from the type's width.
    #[inline]
    pub const fn bits(self, ty: ValueType, target: Target) -> u64 {
        if let Some(integer) = self.integer() {
            return integer as u64 & ty.mask();
        }
        let is_narrow = ty.constant_bit_width() == 16 && !target.has(Features::INSTS_16_BIT);
        let format = if is_narrow {
            float::F32
        } else {
            Format::of(ty)
        };
        let pattern = if self.0.get() == INV_2PI {
            format.inv_2pi
        } else {
            let index = (self.0.get() - HALF) as u64;
            (format.half() + (index >> 1 << format.fraction_bits))
                | (index & 1) << format.sign_position()
        };
        if is_splat(ty, target) {
            pattern << 16 | pattern
        } else {
            pattern & ty.mask()
        }
    }

    /// The number that spells this constant in assembly, for an operand of type `ty`.
    pub const fn number(self, ty: ValueType) -> Number {
        const POWERS: [f64; 8] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0];
        match (self.integer(), self.0.get()) {
            (Some(integer), _) => Number::Int(integer),
            (None, code @ ..INV_2PI) => Number::Float(POWERS[(code - HALF) as usize]),
            _ if ty.constant_bit_width() == 64 => Number::Float(f64::from_bits(float::F64.inv_2pi)),
            _ => Number::Float(float::PRINTED_INV_2PI),
        }
    }

    #[inline]
    pub(super) const fn integer(self) -> Option<i64> {
        match self.0.get() {
            code @ ..=GREATEST => Some(code as i64 - ZERO as i64),
            code @ ..=LEAST => Some(GREATEST as i64 - code as i64),
            _ => None,
        }
    }
}

/// As assembly spells it for a 32-bit operand.
impl fmt::Display for InlineConstant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number(ValueType::F32).fmt(f)
    }
}
