//! Reaching more values through modifiers.
//!
//! `neg` flips the sign bit of a float source. A packed instruction feeds each lane from either
//! half of the source (`op_sel` for the low lane, `op_sel_hi` for the high one), and negates each
//! float lane separately (`neg_lo`, `neg_hi`).

use core::fmt;

use amdgpu_targets::Target;

use crate::{InlineConstant, ValueType};

/// An inline constant and the modifiers that turn it into a value that is not itself inline.
///
/// ```
/// use amdgpu_operands::{InlineHint, Processor, ValueType};
///
/// let splat = InlineHint::find(0x4400_4400, ValueType::V2F16, Processor::Gfx900.target());
/// assert_eq!(splat.unwrap().to_string(), "4.0 with op_sel_hi 0");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InlineHint {
    constant: InlineConstant,
    ty: ValueType,
    /// The bits that differ from the defaults: `op_sel`, `op_sel_hi`, `neg_lo`, `neg_hi`.
    changes: u8,
}

const OP_SEL: u8 = 1;
const OP_SEL_HI: u8 = 2;
const NEG_LO: u8 = 4;
const NEG_HI: u8 = 8;

impl InlineHint {
    /// The fewest modifiers that give an operand of type `ty` the value `bits` with no literal.
    ///
    /// For the 32-bit packed types `bits` holds both elements. The answer is `None` if the value
    /// is inline as it is, or if no modifier helps.
    pub fn find(bits: u64, ty: ValueType, target: Target) -> Option<Self> {
        // `v_pk_fmac_f16` has only the encoding without modifiers.
        if InlineConstant::exists(bits, ty, target) || ty == ValueType::V2F16Splat {
            return None;
        }
        let selections = if ty.is_packed() {
            OP_SEL | OP_SEL_HI | NEG_HI
        } else {
            0
        };
        let allowed = if ty.is_floating() {
            selections | NEG_LO
        } else {
            selections & !NEG_HI
        };
        let constants = InlineConstant::all(target).filter(|&constant| {
            InlineConstant::encode(constant.bits(ty, target), ty, target) == Some(constant)
        });
        let hints = constants.flat_map(|constant| {
            let changes = (1..16).filter(move |changes| changes & !allowed == 0);
            changes.map(move |changes| Self {
                constant,
                ty,
                changes,
            })
        });
        hints
            .filter(|hint| hint.value(target) == Some(bits))
            .min_by_key(|hint| hint.changes.count_ones())
    }

    fn value(self, target: Target) -> Option<u64> {
        let (source, width) = (
            self.constant.bits(self.ty, target),
            self.ty.element_bit_width(),
        );
        let lane = |from_high: bool, neg: bool| {
            let half = match (from_high, width) {
                (false, _) => source & u64::MAX >> (64 - width),
                (true, 16) => source >> 16,
                // A 32-bit constant says nothing of the register that would follow it.
                (true, _) => return None,
            };
            Some(half ^ u64::from(neg) << (width - 1))
        };
        let low = lane(self.op_sel(), self.neg())?;
        Some(if self.ty.is_packed() {
            lane(self.op_sel_hi(), self.neg_hi())? << width | low
        } else {
            low
        })
    }

    /// The constant to put in the source field.
    pub const fn constant(self) -> InlineConstant {
        self.constant
    }

    /// The source's `neg` bit, which for a packed type is `neg_lo`.
    #[doc(alias = "neg_lo")]
    pub const fn neg(self) -> bool {
        self.changes & NEG_LO != 0
    }

    /// The source's `neg_hi` bit.
    pub const fn neg_hi(self) -> bool {
        self.changes & NEG_HI != 0
    }

    /// The source's `op_sel` bit: the low lane reads the high half.
    pub const fn op_sel(self) -> bool {
        self.changes & OP_SEL != 0
    }

    /// The source's `op_sel_hi` bit: the high lane of a packed type reads the high half.
    pub const fn op_sel_hi(self) -> bool {
        self.ty.is_packed() && self.changes & OP_SEL_HI == 0
    }
}

/// `neg(0)`, or the constant and this source's bit in each list that is not at its default.
impl fmt::Display for InlineHint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.ty.is_packed() {
            return write!(f, "neg({})", self.constant.number(self.ty));
        }
        write!(f, "{} with", self.constant.number(self.ty))?;
        let names = ["op_sel 1", "op_sel_hi 0", "neg_lo 1", "neg_hi 1"];
        let mut separator = " ";
        for (_, name) in (0..)
            .zip(names)
            .filter(|(bit, _)| self.changes >> bit & 1 != 0)
        {
            write!(f, "{}{name}", core::mem::replace(&mut separator, ", "))?;
        }
        Ok(())
    }
}
