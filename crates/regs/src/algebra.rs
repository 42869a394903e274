//! How registers are made of one another.
//!
//! A lane here is a dword's place in a tuple, not a work-item. A part of a tuple is a register only
//! if it is well formed itself: `s[0:3]` has `s[2:3]` in it, but no `s[1:2]`.

use crate::Reg;
use crate::layout::{DWORD, FIELD_SHIFT, LAST_BIAS, has_width};

impl Reg {
    /// Whether the two registers share any bit.
    #[doc(alias = "regsOverlap")]
    #[inline]
    pub const fn overlaps(self, other: Self) -> bool {
        // One subtraction gives this start less the other's last, which must be negative, and this
        // last less the other's start, which must not be.
        self.bits().wrapping_sub(other.bits().rotate_left(16)) & 0x8000_8000 == 0x8000_0000
    }

    /// Whether all of `other` is in this register. A register contains itself.
    #[doc(alias("isSubRegisterEq", "isSuperRegisterEq"))]
    #[inline]
    pub const fn contains(self, other: Self) -> bool {
        (self.start() <= other.start()) & (other.last() <= self.last())
    }

    /// The part of `dwords` dwords that starts at `lane`, if that is a register.
    ///
    /// ```
    /// use amdgpu_regs::{Special, reg};
    ///
    /// assert_eq!(reg!(v[4:7]).subreg(1, 2), Some(reg!(v[5:6])));
    /// assert_eq!(reg!(s[4:7]).subreg(1, 2), None);
    /// assert_eq!(Special::Vcc.reg().subreg(1, 1), Some(Special::VccHi.reg()));
    /// ```
    #[doc(alias = "getSubReg")]
    #[inline]
    pub const fn subreg(self, lane: u32, dwords: u32) -> Option<Self> {
        let first = self.first_field() + lane as i64 * DWORD;
        let last = first + dwords as i64 * DWORD + LAST_BIAS;
        let room_left = self.last_field() - last;
        let misshapen = has_width(first as u32 >> FIELD_SHIFT, dwords) as i64 - 1;
        Self::from_bits_unless_negative(Self::join_fields(first, last), room_left | misshapen)
    }

    /// The lane at which `part` starts in this register, if this contains it.
    #[doc(alias = "getSubRegIndex")]
    #[inline]
    pub const fn lane_of(self, part: Self) -> Option<u32> {
        if self.contains(part) {
            Some((part.start() - self.start()) / 2)
        } else {
            None
        }
    }

    /// The low 16 bits of the first dword: `v1.l` for `v1`. A half has no halves.
    #[inline]
    pub const fn lo16(self) -> Option<Self> {
        if self.is_16_bit() {
            None
        } else {
            Self::well_formed(self.start(), 1)
        }
    }

    /// The high 16 bits of the first dword: `v1.h` for `v1`. A half has no halves.
    #[inline]
    pub const fn hi16(self) -> Option<Self> {
        if self.is_16_bit() {
            None
        } else {
            Self::well_formed(self.start() + 1, 1)
        }
    }

    /// The dword that a half is in: `v1` for `v1.h`. Any other register is returned as it is.
    #[doc(alias = "get32BitRegister")]
    #[inline]
    pub const fn whole(self) -> Self {
        Self::span(self.start() & !1, self.dwords() * 2)
    }

    /// The register's parts of `dwords` dwords each, lowest first.
    ///
    /// `None` unless they are all registers and together make up this one.
    ///
    /// ```
    /// use amdgpu_regs::reg;
    ///
    /// assert!(reg!(s[4:7]).split(2).unwrap().eq([reg!(s[4:5]), reg!(s[6:7])]));
    /// assert!(reg!(s[4:7]).split(3).is_none());
    /// ```
    #[doc(alias = "getRegSplitParts")]
    pub fn split(
        self,
        dwords: u32,
    ) -> Option<impl ExactSizeIterator<Item = Self> + DoubleEndedIterator + Clone> {
        let parts = 0..self.dwords().checked_div(dwords)?;
        let exact = parts.end * dwords == self.dwords();
        let legal = exact
            && parts
                .clone()
                .all(|part| self.subreg(part * dwords, dwords).is_some());
        legal.then(|| {
            parts.map(move |part| Self::span(self.start() + part * dwords * 2, dwords * 2))
        })
    }

    /// The lanes below `lane` and the rest, if both are registers.
    #[inline]
    pub const fn split_at(self, lane: u32) -> Option<(Self, Self)> {
        match (
            self.subreg(0, lane),
            self.subreg(lane, self.dwords().saturating_sub(lane)),
        ) {
            (Some(low), Some(high)) => Some((low, high)),
            _ => None,
        }
    }

    /// The register that is this one and then `high`, if there is one.
    ///
    /// ```
    /// use amdgpu_regs::reg;
    ///
    /// assert_eq!(reg!(s[4:5]).join(reg!(s[6])), Some(reg!(s[4:6])));
    /// assert_eq!(reg!(s[5]).join(reg!(s[6])), None);
    /// ```
    #[inline]
    pub const fn join(self, high: Self) -> Option<Self> {
        if self.is_followed_by(high) {
            Self::well_formed(self.start(), self.halves() + high.halves())
        } else {
            None
        }
    }
}
