//! What is live, and for which lanes.
//!
//! A vector instruction writes only the active lanes. The others keep their values, and come back
//! when `exec` is restored from the mask that they were saved in. So a VGPR is live either for the
//! active lanes or for those *parked* in a mask, and a write ends only the first.

use alloc::collections::BTreeMap;

use amdgpu_regs::{Reg, RegSet, Special};

/// The lanes that no known mask holds. They were active once, but nothing says where.
pub(super) const ANY_MASK: Reg = Special::ExecLo.reg();

#[derive(Clone, Debug, Default)]
pub(super) struct Live {
    pub scalars: RegSet,
    /// The vector registers that the active lanes need.
    pub active: RegSet,
    /// Those that other lanes need, by the first dword of the mask that holds the lanes.
    pub parked: BTreeMap<Reg, RegSet>,
}

impl Live {
    pub fn all(&self) -> RegSet {
        self.parked
            .values()
            .fold(self.scalars | self.active, |all, parked| all.union(parked))
    }

    /// Whether [`all`](Self::all) has any part of `reg`.
    #[inline]
    pub fn needs(&self, reg: Reg) -> bool {
        if reg.is_vector() {
            self.active.overlaps(reg) || self.parked.values().any(|parked| parked.overlaps(reg))
        } else {
            self.scalars.overlaps(reg)
        }
    }

    #[inline]
    pub fn add(&mut self, reg: Reg) {
        if reg.is_vector() {
            self.active.insert(reg)
        } else {
            self.scalars.insert(reg)
        }
    }

    #[inline]
    pub fn remove(&mut self, reg: Reg) {
        if reg.is_vector() {
            self.active.remove(reg)
        } else {
            self.scalars.remove(reg)
        }
    }

    pub fn park(&mut self, mask: Reg, regs: &RegSet) {
        if !regs.is_empty() {
            *self.parked.entry(mask).or_default() |= *regs;
        }
    }

    /// Takes out what is parked in any part of `reg`.
    pub fn unpark(&mut self, reg: Reg) -> RegSet {
        let mut regs = RegSet::new();
        self.parked.retain(|&mask, parked| {
            let is_inside = reg.overlaps(mask);
            if is_inside {
                regs |= *parked;
            }
            !is_inside
        });
        regs
    }

    pub fn join(&mut self, other: &Self) -> bool {
        let grow = |own: &mut RegSet, other: &RegSet| {
            let both = own.union(other);
            core::mem::replace(own, both) != both
        };
        let mut has_grown =
            grow(&mut self.scalars, &other.scalars) | grow(&mut self.active, &other.active);
        for (&mask, regs) in &other.parked {
            has_grown |= grow(self.parked.entry(mask).or_default(), regs);
        }
        has_grown
    }
}
