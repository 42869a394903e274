//! What a body is a list of.

use alloc::boxed::Box;
use alloc::vec::Vec;

use amdgpu_codec::{Inst, Reg, in_vgpr_page};
use smallvec::SmallVec;

use crate::reference::{Label, Place, Reference, Value};
use crate::virtuals::{Virtual, VirtualOperand};

/// Where a line came from, by a number that the body's maker chooses: a place in a source, a count
/// of instructions, an offset in a binary. What a step inserts has the origin of the line it serves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin(pub u32);

/// An instruction, with what its bytes cannot say yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Op {
    /// Its encoding, with any value in the fields that the rest describes.
    pub inst: Inst,
    /// What its branch distance or its literal stands for.
    pub reference: Option<Reference>,
    /// The operands whose registers are yet to be chosen.
    pub virtuals: SmallVec<[VirtualOperand; 3]>,
    /// Two bits for each operand: its page, if it is one of gfx1250's VGPRs past `v255`.
    pub(crate) pages: u32,
}

impl Op {
    /// A branch or call to `to`.
    pub fn branch(inst: Inst, to: impl Into<Place>) -> Self {
        Self {
            reference: Some(Reference::Branch(to.into())),
            ..inst.into()
        }
    }

    /// An instruction whose literal is `value`.
    pub fn with_literal(inst: Inst, value: Value) -> Self {
        Self {
            reference: Some(Reference::Literal(Box::new(value))),
            ..inst.into()
        }
    }

    /// The virtual register at `position`, if one is there.
    #[inline]
    pub fn virtual_at(&self, position: usize) -> Option<Virtual> {
        let found = (self.virtuals.iter()).find(|it| usize::from(it.position) == position);
        found.map(|it| it.reg)
    }

    /// The registers that it reads or writes, other than stand-ins, each in its page.
    pub fn named_registers(&self) -> impl Iterator<Item = Reg> {
        let effects = self.inst.effects();
        let named = effects
            .reads()
            .chain(effects.writes())
            .filter_map(|access| match access.operand() {
                Some(position) if self.virtual_at(position).is_some() => None,
                Some(position) => {
                    in_vgpr_page(access.reg(), self.vgpr_page(position)).or(Some(access.reg()))
                }
                None => Some(access.reg()),
            });
        SmallVec::<[Reg; 8]>::from_iter(named).into_iter()
    }

    /// The label that it branches to or calls, if it does.
    pub const fn branch_label(&self) -> Option<Label> {
        match self.reference {
            Some(Reference::Branch(Place::Label(label))) => Some(label),
            _ => None,
        }
    }
}

impl From<Inst> for Op {
    #[inline]
    fn from(inst: Inst) -> Self {
        Self {
            inst,
            reference: None,
            virtuals: SmallVec::new(),
            pages: 0,
        }
    }
}

/// Padding up to a multiple of a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Alignment {
    /// The power.
    pub log2_bytes: u8,
    /// The dword to fill with. `None` fills with `s_nop 0`, after zeros up to a whole dword.
    pub fill: Option<u32>,
    /// If more than this is needed, nothing is added.
    pub most_bytes: u32,
}

impl Alignment {
    /// Fills with `s_nop 0` to a multiple of `1 << log2_bytes`.
    pub const fn new(log2_bytes: u8) -> Self {
        Self {
            log2_bytes,
            fill: None,
            most_bytes: u32::MAX,
        }
    }

    /// How much it adds at `offset`.
    pub fn size_bytes_at(self, offset: u64) -> u64 {
        let mask = (1 << self.log2_bytes.min(63)) - 1;
        Some(offset.wrapping_neg() & mask)
            .filter(|&bytes| bytes <= self.most_bytes.into())
            .unwrap_or(0)
    }
}

/// What a line holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    /// An instruction.
    Op(Op),
    /// The position of a label.
    Label(Label),
    /// Bytes that are copied as they are.
    Data(Vec<u8>),
    /// Data that depends on positions, such as an entry of a jump table.
    Value(Value),
    /// Padding.
    Align(Alignment),
}

impl Item {
    /// How much room it takes at `offset`.
    #[inline]
    pub fn size_bytes_at(&self, offset: u64) -> u64 {
        match self {
            Self::Op(op) => op.inst.size_bytes() as u64,
            Self::Label(_) => 0,
            Self::Data(bytes) => bytes.len() as u64,
            Self::Value(value) => value.part.size_bytes() as u64,
            Self::Align(alignment) => alignment.size_bytes_at(offset),
        }
    }
}

macro_rules! item_from {
    ($($variant:ident: $source:ty;)+) => {$(
        impl From<$source> for Item {
            #[inline]
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )+};
}

item_from! {
    Op: Op;
    Op: Inst;
    Label: Label;
    Data: Vec<u8>;
    Value: Value;
    Align: Alignment;
}

/// An item, and where it came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// What it holds.
    pub item: Item,
    /// Where it came from.
    pub origin: Origin,
}

impl Line {
    /// A line that holds `item`.
    #[inline]
    pub fn new(item: impl Into<Item>, origin: Origin) -> Self {
        Self {
            item: item.into(),
            origin,
        }
    }

    /// Its instruction, if it holds one.
    #[inline]
    pub const fn op(&self) -> Option<&Op> {
        match &self.item {
            Item::Op(op) => Some(op),
            _ => None,
        }
    }
}
