//! How an instruction computes lane masks, which tells the allocator which lanes come back when.

use core::ops::{BitAnd, BitOr, BitXor, Not};

/// One lane's bit of a result, as a function of that lane's bit in two sources and in `exec`.
///
/// It is a truth table: bit `4 * exec + 2 * b + a` is the result for those inputs. Build one from
/// the constants with `&`, `|`, `^` and `!`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Logic(pub u8);

impl Logic {
    /// No lane.
    pub const ZEROS: Self = Self(0);
    /// Every lane.
    pub const ONES: Self = Self(0xff);
    /// The first source.
    pub const A: Self = Self(0xaa);
    /// The second source.
    pub const B: Self = Self(0xcc);
    /// `exec`, before the instruction.
    pub const EXEC: Self = Self(0xf0);
}

macro_rules! bitwise {
    ($($name:ident $method:ident;)+) => {$(
        impl $name for Logic {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    )+};
}

bitwise! {
    BitAnd bitand;
    BitOr bitor;
    BitXor bitxor;
}

impl Not for Logic {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// What an instruction does to `exec` and to other lane masks.
///
/// Every instruction that writes `exec` needs one. For the rest it is optional: a mask that is
/// written without one may hold any lanes, which is safe, but can cost registers.
///
/// ```
/// use amdgpu_regalloc::{Logic, MaskEffect};
///
/// // s_and_saveexec_b64 saved, condition
/// let narrow = MaskEffect {
///     sources: [Some(1), None],
///     result: Some((0, Logic::EXEC)),
///     exec: Some(Logic::A & Logic::EXEC),
/// };
/// // v_cmp_eq_u32 condition, ...: any of the active lanes
/// let compare = MaskEffect { result: Some((0, Logic::A & Logic::EXEC)), ..MaskEffect::default() };
/// # assert_ne!(narrow, compare);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MaskEffect {
    /// The operands that are [`Logic::A`] and [`Logic::B`]. `None` is a mask of which nothing is
    /// known, and so is an operand that is not scalar and as wide as the wave.
    pub sources: [Option<u8>; 2],
    /// The operand that it writes a mask to, and that mask.
    pub result: Option<(u8, Logic)>,
    /// The new `exec`, if it writes that.
    pub exec: Option<Logic>,
}
