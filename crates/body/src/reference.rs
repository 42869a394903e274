//! What stands for a position until the code is laid out.

use alloc::boxed::Box;
use core::fmt;

/// A position in one [`Body`](crate::Body). It prints as `label N`, counted in the order of making.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(pub(crate) u32);

impl Label {
    /// How many labels its body made before it.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "label {}", self.0)
    }
}

/// Something outside the body, by a number that the body's maker chooses. A reference to it comes
/// back from the layout as a [`Fixup`](crate::Fixup).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(pub u32);

/// What a reference leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    /// A position in the same body.
    Label(Label),
    /// Anything else.
    Symbol(Symbol),
}

impl From<Label> for Place {
    fn from(label: Label) -> Self {
        Self::Label(label)
    }
}

impl From<Symbol> for Place {
    fn from(symbol: Symbol) -> Self {
        Self::Symbol(symbol)
    }
}

/// The bits of a 64-bit value that a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// Bits 0 to 31.
    Low,
    /// Bits 32 to 63.
    High,
    /// All of them.
    Whole,
}

impl Part {
    /// The size of the field.
    pub const fn size_bytes(self) -> usize {
        match self {
            Self::Low | Self::High => 4,
            Self::Whole => 8,
        }
    }
}

/// A part of `to + addend - from`, or of the address `to + addend`.
///
/// For a distance from `s_getpc_b64`, `from` is a label directly after that instruction. The value
/// then stays right whatever comes to stand between it and the additions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    /// What it leads to.
    pub to: Place,
    /// Bytes past that.
    pub addend: i64,
    /// Where a distance starts. `None` for an address.
    pub from: Option<Label>,
    /// The bits that the field holds.
    pub part: Part,
}

/// The field of an instruction that the layout fills in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reference {
    /// The distance of a branch or call.
    Branch(Place),
    /// The literal, which the instruction must already have.
    Literal(Box<Value>),
}
