//! The members that a class has in one bank: the well-formed registers of one width that lie a
//! whole number of steps after the first, up to the last.

use crate::Reg;
use crate::layout::{DWORD, FIELD_SHIFT};

/// A register that is moved by `n` has both of its fields raised by `n`.
const BOTH_FIELDS: u32 = 0x1_0001;
/// Multiplying by this undoes a multiplication by [`BOTH_FIELDS`].
const ONE_FIELD: u32 = 0xffff_0001;

/// Distances are in the units of a field.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    /// The bits of the first member, or 0 if there is none.
    pub(super) first: u32,
    /// The distance from the first member to the last.
    pub(super) extent: u32,
    /// A step is `1 << shift`.
    pub(super) shift: u8,
    /// See [`distance`](Self::distance).
    pub(super) factor: u32,
    /// A member's last field less its first; 0 if the members are halves.
    pub(super) reach: u16,
}

impl Span {
    pub(super) const EMPTY: Self = Self {
        first: 0,
        extent: 0,
        shift: 0,
        factor: 1,
        reach: 0,
    };

    pub(super) const fn new(first: Reg, last: Reg, step_halves: u32) -> Self {
        assert!(
            step_halves <= 8,
            "a part of a step could cancel a wrong width"
        );
        let shift = FIELD_SHIFT + step_halves.ilog2();
        Self {
            first: first.bits(),
            extent: (last.first_field() - first.first_field()) as u32,
            shift: shift as u8,
            factor: ONE_FIELD.wrapping_mul(1 + (1 << (u32::BITS - shift))),
            reach: if first.is_16_bit() {
                0
            } else {
                (first.last_field() - first.first_field()) as u16
            },
        }
    }

    /// How far the register with `bits` lies after the first member, if it has the same width and
    /// lies a whole number of steps on. Otherwise far more than any extent.
    ///
    /// So one comparison tests width, alignment and range, in half the time of three. `factor` is
    /// the product of two numbers. [`ONE_FIELD`] gives the distance, and leaves high bits if the two
    /// fields have not moved alike. The other adds what is left of a step again, as the highest
    /// bits. The test below has the plain rule.
    #[inline]
    const fn distance(self, bits: u32) -> u32 {
        bits.wrapping_sub(self.first).wrapping_mul(self.factor)
    }

    #[inline]
    pub const fn holds(self, reg: Reg) -> bool {
        self.distance(reg.bits()) <= self.extent
    }

    /// The member that has `part` at `lane`.
    #[inline]
    pub const fn around(self, part: Reg, lane: u32) -> Option<Reg> {
        // The mask rounds a high half down to its dword.
        let first = (part.first_field() & -DWORD) - lane as i64 * DWORD;
        let last = first + self.reach as i64;
        let bits = Reg::join_fields(first, last);
        let room_left = self.extent as i64 - self.distance(bits) as i64;
        // Negative if the result is no member, or ends before `part` does.
        Reg::from_bits_unless_negative(bits, room_left | (last - part.last_field()))
    }

    #[inline]
    pub const fn first(self) -> Option<Reg> {
        Reg::from_bits(self.first)
    }

    pub const fn last(self) -> Option<Reg> {
        Reg::from_bits(self.first + self.extent * BOTH_FIELDS)
    }

    /// The halves from one member to the next, if there are two.
    pub const fn step(self) -> Option<u32> {
        if self.extent == 0 {
            None
        } else {
            Some(1 << self.shift >> FIELD_SHIFT)
        }
    }

    /// The steps from the first member to the last.
    #[inline]
    pub const fn steps(self) -> u32 {
        self.extent >> self.shift
    }

    /// The first member that starts at `address` or later.
    #[inline]
    pub const fn first_from(self, address: u32) -> Option<Reg> {
        let Some(first) = self.first() else {
            return None;
        };
        let shift = self.shift as u32 - FIELD_SHIFT;
        let mut step = (address.saturating_sub(first.start()) + (1 << shift) - 1) >> shift;
        while step <= self.steps() {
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
        (self.extent == 0 || self.shift >= other.shift) && other.holds(first) && other.holds(last)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reg;

    #[test]
    fn one_comparison_agrees_with_the_plain_rule() {
        let half = |reg: Reg| reg.hi16().unwrap();
        for (first, last, step) in [
            (reg!(s[4:7]), reg!(s[100:103]), 8),
            (reg!(v[0:1]), reg!(v[1022:1023]), 4),
            (reg!(v[3:5]), reg!(v[253:255]), 2),
            (reg!(a[7]), reg!(a[7]), 2),
            (half(reg!(v[0])), half(reg!(v[127])), 2),
        ] {
            let span = Span::new(first, last, step);
            assert_eq!((span.first(), span.last()), (Some(first), Some(last)));
            for reg in Reg::all() {
                let is_member = reg.halves() == first.halves()
                    && (first.start()..=last.start()).contains(&reg.start())
                    && (reg.start() - first.start()).is_multiple_of(step);
                assert_eq!(span.holds(reg), is_member, "{reg} in {first} to {last}");
            }
        }
    }
}
