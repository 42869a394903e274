//! A set of scalar registers in one word.

use amdgpu_regs::{Bank, Reg, Special};

bitflags::bitflags! {
    /// A bit for each SGPR, and then for each of the other registers. A pair starts at an even bit.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Scalars: u128 {
        const SGPRS = (1 << 106) - 1;
        const VCC = 0b11 << 106;
        const TTMPS = 0xffff << 108;
        const M0 = 1 << 124;
        /// `flat_scratch`, `xnack_mask` and the trap addresses, which are not told apart.
        const OTHERS = 1 << 125;
        const EXEC = 0b11 << 126;
    }
}

impl Scalars {
    /// The registers that can hold a lane mask or any other value.
    pub const GENERAL: Self = Self::SGPRS.union(Self::VCC).union(Self::TTMPS);

    /// The dwords of `reg`, if it is a scalar register that instructions can write.
    #[inline]
    pub fn of(reg: Reg) -> Self {
        use Special::*;

        // Most vector instructions read these two.
        if reg == const { Exec.reg() } {
            return Self::EXEC;
        } else if reg == const { Mode.reg() } {
            return Self::empty();
        }
        let (from, index) = match (reg.bank(), reg.index()) {
            (Bank::Sgpr, Some(index)) => (Self::SGPRS, index),
            (Bank::Ttmp, Some(index)) => (Self::TTMPS, index),
            _ => match reg.special() {
                Some(Vcc | VccLo) => (Self::VCC, 0),
                Some(VccHi) => (Self::VCC, 1),
                Some(ExecLo) => (Self::EXEC, 0),
                Some(ExecHi) => (Self::EXEC, 1),
                Some(M0) => return Self::M0,
                Some(FlatScratch | FlatScratchLo | FlatScratchHi | XnackMask | XnackMaskLo)
                | Some(XnackMaskHi | Tba | TbaLo | TbaHi | Tma | TmaLo | TmaHi) => {
                    return Self::OTHERS;
                }
                _ => return Self::empty(),
            },
        };
        let dwords = u128::from((1u64 << reg.dwords()) - 1);
        Self::from_bits_retain(dwords << (from.bits().trailing_zeros() + index))
    }

    /// Both halves of each pair that it has a part of.
    #[inline]
    pub const fn whole_pairs(self) -> Self {
        let low = (self.bits() | self.bits() >> 1) & (u128::MAX / 3);
        Self::from_bits_retain(low | low << 1)
    }

    /// Each dword alone.
    pub fn dwords(self) -> impl Iterator<Item = Self> {
        let mut rest = self.bits();
        core::iter::from_fn(move || {
            let lowest = rest & rest.wrapping_neg();
            rest ^= lowest;
            (lowest != 0).then_some(Self::from_bits_retain(lowest))
        })
    }

    /// Adds `other`, and says whether that changed anything.
    #[inline]
    pub fn grow(&mut self, other: Self) -> bool {
        let grows = !self.contains(other);
        *self |= other;
        grows
    }
}
