//! What stands in an operand: a value, or a label whose place may not be known yet.

use std::fmt;

use amdgpu_operands::Operand;

/// A place in a kernel's code. It prints as `label N`, counted in the order of making.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    /// Tells the labels of two builders apart, even if one is a clone of the other.
    pub(super) stamp: u32,
    pub(super) index: u32,
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "label {}", self.index)
    }
}

/// An [`Operand`], or a [`Label`] as a branch's target. It is made with `From`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Argument {
    /// For a label, an offset that is replaced once the code is laid out.
    pub(super) operand: Operand,
    pub(super) label: Option<Label>,
}

impl<T: Into<Operand>> From<T> for Argument {
    #[inline]
    fn from(operand: T) -> Self {
        Self {
            operand: operand.into(),
            label: None,
        }
    }
}

impl From<Label> for Argument {
    #[inline]
    fn from(label: Label) -> Self {
        Self {
            operand: 0.into(),
            label: Some(label),
        }
    }
}
