//! One operand of an instruction, as a code generator or a line of assembly gives it.

use core::fmt;

use amdgpu_regs::{Reg, Special};
use amdgpu_targets::Processor;

use crate::{Immediate, Number, SourceModifiers};

/// A 16-bit operand that assembly spells by its fields. A code generator can give the number instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[non_exhaustive]
pub enum Control {
    /// `vmcnt(0) lgkmcnt(0)`.
    #[strum(serialize = "wait counts")]
    WaitCounts,
    /// `depctr_va_vdst(0)`.
    #[strum(serialize = "dependency counts")]
    DependencyCounts,
    /// `instid0(VALU_DEP_1) | instskip(NEXT)`.
    #[strum(serialize = "an ALU delay")]
    AluDelay,
    /// `hwreg(HW_REG_MODE, 0, 4)`.
    #[strum(serialize = "hwreg()")]
    HardwareRegister,
    /// `sendmsg(MSG_INTERRUPT)`.
    #[strum(serialize = "sendmsg()")]
    Message,
    /// `gpr_idx(SRC0,DST)`.
    #[strum(serialize = "gpr_idx()")]
    GprIndexMode,
    /// `mrt0` or `pos0`.
    #[strum(serialize = "a target such as mrt0")]
    ExportTarget,
    /// `attr2.y`.
    #[strum(serialize = "an attribute such as attr0.x")]
    Attribute,
    /// `p10`, `p20` or `p0`.
    #[strum(serialize = "p10, p20 or p0")]
    Parameter,
}

/// What stands in an operand, without its modifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OperandValue {
    /// A register, a tuple or a half.
    Reg(Reg),
    /// A number.
    Imm(Immediate),
    /// `off`: an address that a memory instruction does without.
    Off,
    /// Named fields. [`Operand::integer`] gives their bits.
    Control(Control),
}

/// A register, a constant or `off`, with its source modifiers.
///
/// ```
/// use amdgpu_operands::{Operand, SourceModifiers, reg};
///
/// let source = Operand::from(reg!(v[1])).with_modifiers(SourceModifiers::NEG | SourceModifiers::ABS);
/// assert_eq!(source.to_string(), "-|v1|");
/// assert_eq!(Operand::from(0.5).to_string(), "0.5");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "MCOperand")]
pub struct Operand {
    value: OperandValue,
    modifiers: SourceModifiers,
    /// The bits of a control, and the processor that they are for.
    fields: Option<(u16, Processor)>,
}

impl Operand {
    /// `off`.
    pub const OFF: Self = Self::new(OperandValue::Off);

    /// An operand with no modifiers.
    #[inline]
    pub const fn new(value: OperandValue) -> Self {
        Self {
            value,
            modifiers: SourceModifiers::empty(),
            fields: None,
        }
    }

    /// A control with these bits, laid out as on `processor`. It prints by its fields, and the
    /// checker holds it to that processor's layout.
    #[inline]
    pub const fn with_fields(control: Control, bits: u16, processor: Processor) -> Self {
        Self {
            fields: Some((bits, processor)),
            ..Self::new(OperandValue::Control(control))
        }
    }

    /// The processor that a control's bits are for.
    #[cfg(feature = "instructions")]
    #[inline]
    pub(crate) fn control_processor(self) -> Option<Processor> {
        self.fields.map(|(_, processor)| processor)
    }

    /// The register, if it is one.
    #[inline]
    pub const fn reg(self) -> Option<Reg> {
        match self.value {
            OperandValue::Reg(reg) => Some(reg),
            _ => None,
        }
    }

    /// The integer that it is, or the bits of a control.
    #[inline]
    pub const fn integer(self) -> Option<i64> {
        match (self.value, self.fields) {
            (_, Some((bits, _))) => Some(bits as i64),
            (OperandValue::Imm(immediate), _) => match immediate.number() {
                Number::Int(integer) => Some(integer),
                Number::Float(_) => None,
            },
            _ => None,
        }
    }

    /// The same value with these modifiers instead.
    #[inline]
    pub const fn with_modifiers(self, modifiers: SourceModifiers) -> Self {
        Self { modifiers, ..self }
    }

    /// What stands in the operand.
    #[inline]
    pub const fn value(self) -> OperandValue {
        self.value
    }

    /// What is done to it.
    #[inline]
    pub const fn modifiers(self) -> SourceModifiers {
        self.modifiers
    }
}

macro_rules! operand_from {
    ($($variant:ident: $($source:ty),+;)+) => {$($(
        impl From<$source> for Operand {
            #[inline]
            fn from(value: $source) -> Self {
                Self::new(OperandValue::$variant(value.into()))
            }
        }
    )+)+};
}

operand_from! {
    Reg: Reg;
    Imm: Immediate, Number, i32, u32, i64, u64, f32, f64;
}

impl From<Special> for Operand {
    #[inline]
    fn from(special: Special) -> Self {
        special.reg().into()
    }
}

impl fmt::Display for OperandValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reg(reg) => reg.fmt(f),
            Self::Imm(immediate) => immediate.fmt(f),
            Self::Off => f.write_str("off"),
            Self::Control(control) => control.fmt(f),
        }
    }
}

/// As in assembly. A control that was made from its kind alone prints as that.
impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        #[cfg(feature = "instructions")]
        if let (OperandValue::Control(control), Some((bits, processor))) = (self.value, self.fields)
        {
            return crate::control::write(control, bits, processor.target(), f);
        }
        let has = |modifier| self.modifiers.contains(modifier);
        let bar = if has(SourceModifiers::ABS) { "|" } else { "" };
        let (sext, sext_end) = if has(SourceModifiers::SEXT) {
            ("sext(", ")")
        } else {
            ("", "")
        };
        let (neg, neg_end) = match self.value {
            _ if !has(SourceModifiers::NEG) => ("", ""),
            // A minus sign would be part of the number.
            OperandValue::Imm(_) if bar.is_empty() => ("neg(", ")"),
            _ => ("-", ""),
        };
        write!(f, "{sext}{neg}{bar}{}{bar}{neg_end}{sext_end}", self.value)
    }
}
