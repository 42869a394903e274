//! Choosing a class: for a value of some width, for a lane mask, or for a given register.

use amdgpu_targets::{Features, Target, WaveSize};

use super::facts::ALL;
use crate::{Bank, Reg, RegClass};

/// The class with the most members in one numbered bank and none elsewhere: by bank, by dwords (0
/// for a half), and by whether vector tuples must start at an even register.
static WHOLE_BANK: [[[Option<RegClass>; 2]; 33]; Bank::NUMBERED.len()] = {
    let mut table = [[[None; 2]; 33]; Bank::NUMBERED.len()];
    let mut classes = ALL.as_slice();
    while let [class, rest @ ..] = classes {
        if let Some(bank) = only_bank(*class) {
            let dwords = class.bit_width() / 32;
            let [any, even] = &mut table[bank as usize][dwords as usize];
            keep_larger(any, *class);
            if dwords < 2 || !matches!(class.alignment(bank), Some(1)) {
                keep_larger(even, *class);
            }
        }
        classes = rest;
    }
    table
};

const fn only_bank(class: RegClass) -> Option<Bank> {
    let (mut only, mut banks) = (None, Bank::ALL.as_slice());
    while let [bank, rest @ ..] = banks {
        if class.has_bank(*bank) {
            if only.is_some() || matches!(bank, Bank::Special) {
                return None;
            }
            only = Some(*bank);
        }
        banks = rest;
    }
    only
}

/// Of two classes that are as large, keeps the allocatable one.
const fn keep_larger(kept: &mut Option<RegClass>, class: RegClass) {
    const fn rank(class: RegClass) -> u32 {
        class.member_count() * 2 + class.is_allocatable() as u32
    }
    if !matches!(*kept, Some(old) if rank(old) >= rank(class)) {
        *kept = Some(class);
    }
}

impl RegClass {
    /// The class of the registers of `bit_width` bits in `bank`, aligned as `target` requires.
    ///
    /// `None` if the processor lacks the bank, or no class has that width.
    ///
    /// ```
    /// use amdgpu_regs::{Bank, Processor, RegClass};
    ///
    /// let pairs = |processor: Processor| RegClass::for_bank(Bank::Vgpr, 64, processor.target());
    /// assert_eq!(pairs(Processor::Gfx908), Some(RegClass::VReg64));
    /// assert_eq!(pairs(Processor::Gfx90a), Some(RegClass::VReg64Align2));
    /// ```
    #[doc(alias(
        "getSGPRClassForBitWidth",
        "getVGPRClassForBitWidth",
        "getAGPRClassForBitWidth"
    ))]
    #[inline]
    pub const fn for_bank(bank: Bank, bit_width: u32, target: Target) -> Option<Self> {
        if bank.register_count(target) == 0 || bit_width > 1024 {
            return None;
        }
        match WHOLE_BANK[bank as usize][bit_width as usize / 32]
            [target.has(Features::VGPR_ALIGN2) as usize]
        {
            Some(class) if class.bit_width() == bit_width => Some(class),
            _ => None,
        }
    }

    /// The class of this one's width in another bank, as [`for_bank`](Self::for_bank) chooses it.
    #[doc(alias(
        "getEquivalentSGPRClass",
        "getEquivalentVGPRClass",
        "getEquivalentAGPRClass"
    ))]
    #[inline]
    pub const fn in_bank(self, bank: Bank, target: Target) -> Option<Self> {
        Self::for_bank(bank, self.bit_width(), target)
    }

    /// The class for a mask with a bit for each lane of a wave. It has neither `exec` nor `m0`.
    #[doc(alias = "getWaveMaskRegClass")]
    #[inline]
    pub const fn lane_mask(wave_size: WaveSize) -> Self {
        match wave_size {
            WaveSize::Wave32 => Self::SReg32Xm0Xexec,
            WaveSize::Wave64 => Self::SReg64Xexec,
        }
    }
}

impl Reg {
    /// The class with the fewest members that has this one. `None` if it is in no class.
    #[doc(alias = "getMinimalPhysRegClass")]
    pub const fn smallest_class(self) -> Option<RegClass> {
        let (mut smallest, mut fewest, mut classes) = (None, u32::MAX, ALL.as_slice());
        while let [class, rest @ ..] = classes {
            if class.contains(self) && class.member_count() < fewest {
                (smallest, fewest) = (Some(*class), class.member_count());
            }
            classes = rest;
        }
        smallest
    }
}
