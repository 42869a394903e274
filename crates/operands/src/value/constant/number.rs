//! A number as it is written, and the bits that it stands for in each type.

use core::fmt;
use core::hash::{Hash, Hasher};

use super::float::{self, Format, PRINTED_INV_2PI};
use crate::value::value_type::fits;
use crate::{ConstantError, ValueType};

/// A number before it meets an operand type.
///
/// It parses from every spelling that assembly has: `-3`, `0xff`, `0b101`, `017`, `0.5`,
/// `1e-3` and `0x1.8p3`. Floats compare by their bits.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    /// A bit pattern. One of 2⁶³ or more is held as its negative twin.
    Int(i64),
    /// A value, to be rounded to the operand's format.
    Float(f64),
}

impl Number {
    /// The pattern that this number stands for in an operand of type `ty`.
    ///
    /// An integer is the whole pattern. A float is rounded to the type's format, and in a packed
    /// type fills the low element. Integer types of up to 32 bits take it as an `f32`.
    ///
    /// # Errors
    ///
    /// The integer has too many bits, or the float overflows or underflows.
    #[inline]
    pub fn bits(self, ty: ValueType) -> Result<u64, ConstantError> {
        let bits = match self {
            Self::Int(integer) => {
                fits(integer as u64, ty.constant_bit_width()).then_some(integer as u64 & ty.mask())
            }
            Self::Float(value) => float_bits(value, ty),
        };
        bits.ok_or(ConstantError::OutOfRange { number: self, ty })
    }

    pub(crate) fn negated(self) -> Self {
        match self {
            Self::Int(integer) => Self::Int(integer.wrapping_neg()),
            Self::Float(value) => Self::Float(-value),
        }
    }

    fn identity(self) -> (bool, u64) {
        match self {
            Self::Int(integer) => (false, integer as u64),
            Self::Float(value) => (true, value.to_bits()),
        }
    }
}

fn float_bits(value: f64, ty: ValueType) -> Option<u64> {
    let format = Format::of(ty);
    if ty == ValueType::I16 {
        float::F16.round(value)?;
    }
    // The `bf16` constant is truncated, so its printed form would round to the next pattern.
    if format == float::BF16 && value == PRINTED_INV_2PI {
        return Some(format.inv_2pi);
    }
    format.round(value)
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Number {}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

/// Small and negative integers print in decimal, the rest in hex; a float keeps its point.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Int(integer @ -0x8000_0000..=255) => write!(f, "{integer}"),
            Self::Int(integer) => write!(f, "{integer:#x}"),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}

/// As its text. Assembly has no spelling for an infinity or a NaN, so those are refused.
#[cfg(feature = "serde")]
impl serde::Serialize for Number {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Float(value) if !value.is_finite() => Err(serde::ser::Error::custom(
                format_args!("{value} cannot be stored as a float; store its bits"),
            )),
            _ => serializer.collect_str(self),
        }
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Number {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        amdgpu_targets::deserialize_text(deserializer)
    }
}

macro_rules! number_from {
    ($($variant:ident($wide:ty): $($narrow:ty),+;)+) => {$($(
        impl From<$narrow> for Number {
            #[inline]
            fn from(value: $narrow) -> Self {
                Self::$variant(value as $wide)
            }
        }
    )+)+};
}

number_from! {
    Int(i64): i32, u32, i64, u64;
    Float(f64): f32, f64;
}
