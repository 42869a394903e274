//! Which registers a program may use as it likes, and picking one of them.

use amdgpu_targets::{Features, Target};

use super::{RegSet, place};
use crate::budget::{Budget, ExtraSgprs, min};
use crate::{Bank, Reg, RegClass, special};

/// Where a wave's SGPRs are few, `vcc` and `flat_scratch` are stored in the last of them.
const fn allocatable_sgprs(target: Target) -> u32 {
    let budget = Budget::new(target);
    let extra = if target.has(Features::FLAT_ADDRESS_SPACE) {
        ExtraSgprs::all()
    } else {
        ExtraSgprs::VCC
    };
    let unshared = budget.sgprs_per_wave() - budget.extra_sgprs(extra);
    min(unshared, budget.addressable_sgprs())
}

impl RegSet {
    /// The SGPRs, VGPRs and AGPRs that a program may use as it likes on `target`.
    ///
    /// It leaves room for `vcc`, `flat_scratch` and `xnack_mask`. A calling convention or
    /// an occupancy goal takes more away.
    ///
    /// That leaves 102 SGPRs on gfx6, 100 on gfx7, and 90 on gfx802 and gfx805, whose waves always
    /// get 96.
    #[doc(alias = "getAllocatableSet")]
    pub const fn allocatable(target: Target) -> Self {
        Self::new()
            .with_range(Bank::Sgpr, 0..allocatable_sgprs(target))
            .with_range(Bank::Vgpr, 0..Bank::Vgpr.register_count(target))
            .with_range(Bank::Agpr, 0..Bank::Agpr.register_count(target))
    }

    /// The registers that `target` has and that are not [`allocatable`](Self::allocatable).
    #[doc(alias = "getReservedRegs")]
    pub const fn reserved(target: Target) -> Self {
        let mut existing = Self::new()
            .with_range(Bank::Sgpr, 0..Bank::Sgpr.register_count(target))
            .with_range(Bank::Ttmp, 0..Bank::Ttmp.register_count(target));
        let mut specials = special::ALL;
        while let [special, rest @ ..] = specials {
            if special.reg().exists_on(target) {
                existing.insert(special.reg());
            }
            specials = rest;
        }
        existing.difference(&Self::allocatable(target))
    }

    /// The lowest member of `class` that is wholly in this set.
    ///
    /// With a set of free registers, and a class from [`RegClass::for_bank`], that is the first free
    /// tuple that the processor can use.
    pub const fn first_fit(&self, class: RegClass) -> Option<Reg> {
        let mut banks = Bank::ALL.as_slice();
        while let [bank, rest @ ..] = banks {
            let mut address = 0;
            while let Some(candidate) = class.span(bank.page()).first_from(address) {
                let (word, bits) = place(candidate);
                let missing = bits & !self.two_words(word);
                if missing == 0 {
                    return Some(candidate);
                }
                // No member fits until after the last half that is missing, nor in an empty word.
                let skipped = if self.words[word] == 0 {
                    64
                } else {
                    missing.ilog2() + 1
                };
                address = word as u32 * 64 + skipped;
            }
            banks = rest;
        }
        None
    }

    /// Removes and gives the [`first_fit`](Self::first_fit) of `class`.
    pub const fn take(&mut self, class: RegClass) -> Option<Reg> {
        let found = self.first_fit(class);
        if let Some(reg) = found {
            self.remove(reg);
        }
        found
    }
}
