//! How an instruction reads the bits of a source.
//!
//! One source code gives different bits to different types: code 242 is `0x3c00` to an `f16`
//! operand and `0x3f800000` to an `f32` one. So every question about a constant takes a type.

use core::str::FromStr;

use amdgpu_targets::Excerpt;
use strum::VariantArray;

use crate::ConstantError;

/// The type of the value in an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum ValueType {
    /// A 16-bit integer of either sign.
    I16,
    /// An IEEE half.
    F16,
    /// The top half of an `f32`.
    Bf16,
    /// A 32-bit integer of either sign.
    I32,
    /// An IEEE single.
    F32,
    /// A signed 64-bit integer, which sign-extends a 32-bit literal.
    I64,
    /// An unsigned or untyped 64-bit integer, which zero-extends a 32-bit literal.
    U64,
    /// An IEEE double, which takes a 32-bit literal as its high half.
    F64,
    /// Two 16-bit integers. Inline constants are those of `I32`.
    V2I16,
    /// Two halves. A float inline constant fills the low one and clears the other.
    V2F16,
    /// Two `Bf16`. A float inline constant fills the low one and clears the other.
    V2Bf16,
    /// Two 32-bit integers. A constant gives one element.
    V2I32,
    /// Two singles. A constant gives one element.
    V2F32,
    /// The first source of `v_pk_fmac_f16`: `V2F16`, but from gfx11 on a float inline constant
    /// fills both halves.
    #[strum(serialize = "v2f16-splat")]
    V2F16Splat,
}

impl ValueType {
    /// Every type.
    pub fn iter() -> impl ExactSizeIterator<Item = Self> + Clone {
        Self::VARIANTS.iter().copied()
    }

    /// The width of the whole value, as a register holds it.
    #[inline]
    pub const fn bit_width(self) -> u32 {
        match self {
            Self::V2I32 | Self::V2F32 => 64,
            _ => self.constant_bit_width(),
        }
    }

    /// The width of a constant of this type: that of the value, or of one 32-bit packed element.
    #[doc(alias = "getOperandSize")]
    #[inline]
    pub const fn constant_bit_width(self) -> u32 {
        match self {
            Self::I16 | Self::F16 | Self::Bf16 => 16,
            Self::I64 | Self::U64 | Self::F64 => 64,
            _ => 32,
        }
    }

    /// Whether the value, or each element, is a floating-point number.
    #[inline]
    pub const fn is_floating(self) -> bool {
        !matches!(
            self,
            Self::I16 | Self::I32 | Self::I64 | Self::U64 | Self::V2I16 | Self::V2I32
        )
    }

    /// Whether the value has two elements.
    #[inline]
    pub const fn is_packed(self) -> bool {
        matches!(
            self,
            Self::V2I16 | Self::V2F16 | Self::V2Bf16 | Self::V2I32 | Self::V2F32 | Self::V2F16Splat
        )
    }

    /// The width of one element, or of the value if it is not packed.
    pub(crate) const fn element_bit_width(self) -> u32 {
        self.bit_width() >> self.is_packed() as u32
    }

    /// The bits that a constant of this type has.
    #[inline]
    pub(crate) const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.constant_bit_width())
    }
}

/// Whether `bits` is the zero or sign extension of its low `width` bits.
#[inline]
pub(crate) const fn fits(bits: u64, width: u32) -> bool {
    (bits <= u64::MAX >> (64 - width)) | (sign_extend(bits, width) == bits as i64)
}

/// The low `width` bits, as a signed number.
#[inline]
pub(crate) const fn sign_extend(bits: u64, width: u32) -> i64 {
    ((bits << (64 - width)) as i64) >> (64 - width)
}

/// The variant that prints as `text`, in any letter case.
pub(crate) fn variant_named<T: VariantArray + Copy + Into<&'static str>>(text: &str) -> Option<T> {
    T::VARIANTS
        .iter()
        .copied()
        .find(|&variant| text.eq_ignore_ascii_case(variant.into()))
}

impl FromStr for ValueType {
    type Err = ConstantError;

    fn from_str(text: &str) -> Result<Self, ConstantError> {
        variant_named(text).ok_or(ConstantError::UnknownType {
            text: Excerpt::new(text),
        })
    }
}
