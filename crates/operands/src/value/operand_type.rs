//! What may stand in a source besides a register: any constant, only an inline one, or only a literal.

use core::fmt;
use core::str::FromStr;

use amdgpu_targets::Excerpt;

use crate::value::value_type::variant_named;
use crate::{ConstantError, ValueType};

/// Which forms of constant an operand takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum OperandKind {
    /// A register, an inline constant or a literal.
    #[doc(alias = "OPERAND_REG_IMM")]
    RegOrImm,
    /// A register or a literal; the instruction misreads inline constants.
    #[doc(alias = "OPERAND_REG_IMM_NOINLINE")]
    RegOrLiteral,
    /// A register or an inline constant.
    #[doc(alias = "OPERAND_REG_INLINE_C")]
    InlineOnly,
    /// The accumulator of a matrix instruction: a register, or an inline constant for every element.
    #[doc(alias = "OPERAND_REG_INLINE_AC")]
    AccumulatorInline,
    /// A literal that the instruction always carries, as in `v_fmaak_f32`.
    #[doc(alias = "OPERAND_KIMM")]
    Kimm,
    /// The number of a barrier: `m0` or an inline constant.
    #[doc(alias = "OPERAND_INLINE_SPLIT_BARRIER_INT32")]
    SplitBarrier,
}

/// The type of an operand that can be a constant: which forms it takes, and how it reads them.
///
/// The text form is the two parts, as in `inline-only f16`.
///
/// [`from_llvm_name`](Self::from_llvm_name) maps LLVM's names, including the `_DEFERRED` and the
/// 16-bit and packed `INLINE_AC` names that LLVM has dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OperandType {
    kind: OperandKind,
    value_type: ValueType,
}

impl OperandType {
    /// An operand of this kind that reads a `value_type`.
    #[inline]
    pub const fn new(kind: OperandKind, value_type: ValueType) -> Self {
        Self { kind, value_type }
    }

    /// Which forms of constant the operand takes.
    #[inline]
    pub const fn kind(self) -> OperandKind {
        self.kind
    }

    /// How the operand reads its bits.
    #[inline]
    pub const fn value_type(self) -> ValueType {
        self.value_type
    }

    /// The width of a constant in this operand.
    #[doc(alias = "getOperandSize")]
    #[inline]
    pub const fn constant_bit_width(self) -> u32 {
        self.value_type.constant_bit_width()
    }

    /// Whether the operand is a source field, which holds a register or a constant.
    #[doc(alias = "isSISrcOperand")]
    #[inline]
    pub const fn is_source(self) -> bool {
        !self.is_kimm()
    }

    /// Whether the operand is a source that reads floating-point numbers.
    ///
    /// LLVM's function leaves out the `bf16` types; this one has them.
    #[doc(alias = "isSISrcFPOperand")]
    #[inline]
    pub const fn is_floating(self) -> bool {
        self.is_source() && self.value_type.is_floating()
    }

    /// Whether the operand takes inline constants and no literal.
    #[doc(alias = "isSISrcInlinableOperand")]
    #[inline]
    pub const fn is_inline_only(self) -> bool {
        use OperandKind::{AccumulatorInline, InlineOnly, SplitBarrier};
        matches!(self.kind, InlineOnly | AccumulatorInline | SplitBarrier)
    }

    /// Whether the operand is a literal that the instruction always carries.
    #[doc(alias = "isKImmOperand")]
    #[inline]
    pub const fn is_kimm(self) -> bool {
        matches!(self.kind, OperandKind::Kimm)
    }

    /// The type that LLVM calls `name`, such as `OPERAND_REG_IMM_FP16`; the prefix is optional.
    ///
    /// Names that LLVM has dropped resolve to what took their place: a `_DEFERRED` type to the
    /// plain one, and a 16-bit or packed `INLINE_AC` type to `INLINE_C`. LLVM's `INT64` has no
    /// sign, and gives [`ValueType::I64`].
    pub fn from_llvm_name(name: &str) -> Option<Self> {
        use OperandKind::*;
        use ValueType::*;

        let name = name.strip_prefix("OPERAND_").unwrap_or(name);
        let (kind, value_type) = match name {
            "KIMM16" => (Kimm, F16),
            "KIMM32" => (Kimm, F32),
            "KIMM64" => (Kimm, F64),
            "INLINE_SPLIT_BARRIER_INT32" => (SplitBarrier, I32),
            "INLINE_C_AV64_PSEUDO" => (InlineOnly, I64),
            "REG_IMM_NOINLINE_V2FP16" => (RegOrLiteral, V2F16),
            "REG_IMM_V2FP16_SPLAT" => (RegOrImm, V2F16Splat),
            "REG_IMM_BF16_DEFERRED" => (RegOrImm, Bf16),
            "REG_IMM_FP16_DEFERRED" => (RegOrImm, F16),
            "REG_IMM_FP32_DEFERRED" => (RegOrImm, F32),
            _ => {
                let (family, value) = name.rsplit_once('_')?;
                match (family, llvm_value_type(value)?) {
                    ("REG_IMM", ty) => (RegOrImm, ty),
                    ("REG_INLINE_AC", ty @ (I32 | F32 | F64)) => (AccumulatorInline, ty),
                    ("REG_INLINE_C" | "REG_INLINE_AC", ty) => (InlineOnly, ty),
                    _ => return None,
                }
            }
        };
        Some(Self::new(kind, value_type))
    }
}

fn llvm_value_type(name: &str) -> Option<ValueType> {
    Some(match name {
        "INT16" => ValueType::I16,
        "INT32" => ValueType::I32,
        "INT64" => ValueType::I64,
        "BF16" => ValueType::Bf16,
        "FP16" => ValueType::F16,
        "FP32" => ValueType::F32,
        "FP64" => ValueType::F64,
        "V2INT16" => ValueType::V2I16,
        "V2INT32" => ValueType::V2I32,
        "V2BF16" => ValueType::V2Bf16,
        "V2FP16" => ValueType::V2F16,
        "V2FP32" => ValueType::V2F32,
        _ => return None,
    })
}

/// An operand that takes a register or any constant.
impl From<ValueType> for OperandType {
    fn from(value_type: ValueType) -> Self {
        Self::new(OperandKind::RegOrImm, value_type)
    }
}

impl fmt::Display for OperandType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.value_type)
    }
}

impl FromStr for OperandType {
    type Err = ConstantError;

    fn from_str(text: &str) -> Result<Self, ConstantError> {
        let unknown = ConstantError::UnknownOperandType {
            text: Excerpt::new(text),
        };
        let (name, value_type) = text.split_once(' ').ok_or(unknown)?;
        Ok(Self::new(
            variant_named(name).ok_or(unknown)?,
            value_type.parse()?,
        ))
    }
}
