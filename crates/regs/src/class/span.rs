//! The members that a class has in one bank: the well-formed registers of one width that lie a
//! whole number of steps after the first, up to the last.

use crate::Reg;
use crate::layout::{DWORD, FIELD_SHIFT};

/// Multiplying a register's bits by this gives its key: the high field less the low, which depends
/// on the width alone, above the low field. `0xffff_0001` would do, but compiles to more.
const TO_KEY: u32 = 0x0fff_0001;
const FROM_KEY: u32 = 2_u32.wrapping_sub(TO_KEY);

#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub(super) first_key: u32,
    /// The steps from the first member to the last.
    pub(super) steps: u32,
    /// A step adds `1 << shift` to a key.
    pub(super) shift: u8,
    /// A member's last field less its first; 0 if the members are halves.
    pub(super) reach: u16,
}

impl Span {
    /// No register has the key 0.
    pub(super) const EMPTY: Self = Self {
        first_key: 0,
        steps: 0,
        shift: 0,
        reach: 0,
    };

    pub(super) const fn new(first: Reg, last: Reg, step_halves: u32) -> Self {
        Self {
            first_key: first.bits().wrapping_mul(TO_KEY),
            steps: (last.start() - first.start()) / step_halves,
            shift: (FIELD_SHIFT + step_halves.ilog2()) as u8,
            reach: if first.is_16_bit() {
                0
            } else {
                (first.last_field() - first.first_field()) as u16
            },
        }
    }

    /// The rotation brings a wrong width or a part of a step to the top, so that one comparison
    /// tests width, alignment and range.
    #[inline]
    pub const fn holds(self, reg: Reg) -> bool {
        let distance = reg.bits().wrapping_mul(TO_KEY).wrapping_sub(self.first_key);
        distance.rotate_right(self.shift as u32) <= self.steps
    }

    /// The member that has `part` at `lane`.
    #[inline]
    pub const fn around(self, part: Reg, lane: u32) -> Option<Reg> {
        let first = (part.first_field() & -DWORD) - lane as i64 * DWORD;
        let last = first + self.reach as i64;
        // The width is right by construction, so the low half of the key is enough.
        let distance = (last as u16).wrapping_sub(self.first_key as u16) as u32;
        let steps_left = self.steps as i64 - distance.rotate_right(self.shift as u32) as i64;
        Reg::from_fields_unless_negative(first, last, steps_left | (last - part.last_field()))
    }

    #[inline]
    pub const fn first(self) -> Option<Reg> {
        Reg::from_bits(self.first_key.wrapping_mul(FROM_KEY))
    }

    pub const fn last(self) -> Option<Reg> {
        Reg::from_bits((self.first_key + (self.steps << self.shift)).wrapping_mul(FROM_KEY))
    }

    /// The halves from one member to the next, if there are two.
    pub const fn step(self) -> Option<u32> {
        if self.steps == 0 {
            None
        } else {
            Some(1 << self.shift >> FIELD_SHIFT)
        }
    }

    /// The first member that starts at `address` or later.
    #[inline]
    pub const fn first_from(self, address: u32) -> Option<Reg> {
        let Some(first) = self.first() else {
            return None;
        };
        let shift = self.shift as u32 - FIELD_SHIFT;
        let mut step = (address.saturating_sub(first.start()) + (1 << shift) - 1) >> shift;
        while step <= self.steps {
            if let Some(member) = Reg::well_formed(first.start() + (step << shift), first.halves())
            {
                return Some(member);
            }
            step += 1;
        }
        None
    }

    pub const fn is_within(self, other: Self) -> bool {
        let (Some(first), Some(last)) = (self.first(), self.last()) else {
            return true;
        };
        (self.steps == 0 || self.shift >= other.shift) && other.holds(first) && other.holds(last)
    }
}
