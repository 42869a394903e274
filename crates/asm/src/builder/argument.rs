//! What stands in an operand: a value, or a label whose place may not be known yet.

use std::fmt;
use std::ops::Neg;

use amdgpu_operands::{Operand, SourceModifiers};
use amdgpu_regs::{Bank, Reg};

use super::virtuals::VirtualReg;

/// A place in a kernel's code. It prints as `label N`, counted in the order of making.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    /// Tells the labels of two builders apart, even if one is a clone of the other.
    pub(super) stamp: u32,
    pub(super) place: amdgpu_body::Label,
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.fmt(f)
    }
}

/// An integer that is meant as the bits of a float operand: `Bits(0x7f80_0000)` is infinity.
///
/// Without it the builder refuses any integer but 0 there, since `2` would be a denormal and not 2.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bits<T>(pub T);

/// An [`Operand`], a [`VirtualReg`], [`Bits`], or a [`Label`] as a branch's target. It is made with `From`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Argument {
    /// For a label, an offset that is replaced once the code is laid out.
    pub(super) operand: Operand,
    pub(super) label: Option<Label>,
    /// `operand` then has only its modifiers.
    pub(super) reg: Option<VirtualReg>,
    pub(super) is_bits: bool,
}

impl Argument {
    /// The same with these source modifiers instead.
    #[must_use]
    pub const fn with_modifiers(mut self, modifiers: SourceModifiers) -> Self {
        self.operand = self.operand.with_modifiers(modifiers);
        self
    }

    fn bank(self) -> Option<Bank> {
        (self.reg.map(VirtualReg::bank)).or(self.operand.reg().map(Reg::bank))
    }

    pub(super) fn is_vector(self) -> bool {
        matches!(self.bank(), Some(Bank::Vgpr | Bank::Agpr))
    }

    pub(super) fn is_agpr(self) -> bool {
        self.bank() == Some(Bank::Agpr)
    }
}

/// Toggles the `neg` modifier.
impl Neg for Argument {
    type Output = Self;

    fn neg(self) -> Self {
        self.with_modifiers(self.operand.modifiers() ^ SourceModifiers::NEG)
    }
}

impl From<VirtualReg> for Argument {
    #[inline]
    fn from(reg: VirtualReg) -> Self {
        Self {
            reg: Some(reg),
            ..Operand::OFF.into()
        }
    }
}

impl<T: Into<Operand>> From<T> for Argument {
    #[inline]
    fn from(operand: T) -> Self {
        Self {
            operand: operand.into(),
            label: None,
            reg: None,
            is_bits: false,
        }
    }
}

impl<T: Into<Operand>> From<Bits<T>> for Argument {
    #[inline]
    fn from(Bits(bits): Bits<T>) -> Self {
        Self {
            is_bits: true,
            ..bits.into().into()
        }
    }
}

impl From<Label> for Argument {
    #[inline]
    fn from(label: Label) -> Self {
        Self {
            label: Some(label),
            ..0.into()
        }
    }
}
