//! A register class is the set of registers that an operand accepts or an allocator chooses from.
//!
//! In each numbered bank a class's members have one width and are evenly spaced, so membership is
//! a few instructions of arithmetic.

mod choice;
pub(crate) mod facts;
mod span;

use core::str::FromStr;
use core::{fmt, iter};

use amdgpu_targets::Excerpt;

use crate::layout::PAGES;
use crate::{Bank, Reg, RegClass, RegError};
use facts::{ALL, ALLOCATABLE, BIT_WIDTHS, MEMBER_COUNTS, NAMES};

impl RegClass {
    /// Every class, narrowest first.
    pub fn iter() -> impl ExactSizeIterator<Item = Self> + Clone {
        ALL.iter().copied()
    }

    /// LLVM's name, such as `SReg_64`.
    #[doc(alias = "getRegClassName")]
    #[inline]
    pub const fn name(self) -> &'static str {
        NAMES[self as usize]
    }

    /// The width of the value that the class holds.
    ///
    /// That is each member's width, except that `VS_16` and `VS_16_Lo128` hold whole scalars.
    #[doc(alias = "getRegBitWidth")]
    #[inline]
    pub const fn bit_width(self) -> u32 {
        BIT_WIDTHS[self as usize] as u32
    }

    /// Whether LLVM allocates from this class. The others only describe operands.
    #[doc(alias = "isAllocatable")]
    #[inline]
    pub const fn is_allocatable(self) -> bool {
        ALLOCATABLE[self as usize]
    }

    /// Whether any member is in `bank`.
    #[doc(alias("hasSGPRs", "hasVGPRs", "hasAGPRs"))]
    #[inline]
    pub const fn has_bank(self, bank: Bank) -> bool {
        self.span(bank.page()).first().is_some()
    }

    /// The banks that the members are in.
    pub fn banks(self) -> impl Iterator<Item = Bank> + Clone {
        Bank::ALL
            .into_iter()
            .filter(move |&bank| self.has_bank(bank))
    }

    /// What the numbers of the members in `bank` are multiples of. `None` if no member there has one.
    pub const fn alignment(self, bank: Bank) -> Option<u32> {
        let span = self.span(bank.page());
        match (span.first(), span.step()) {
            _ if matches!(bank, Bank::Special) => None,
            (None, _) => None,
            (Some(only), None) => Some(bank.tuple_alignment(only.dwords())),
            (Some(_), Some(halves)) => Some(halves.div_ceil(2)),
        }
    }

    /// The first and the last member in `bank`, if there is any.
    #[inline]
    pub const fn bounds(self, bank: Bank) -> Option<(Reg, Reg)> {
        let span = self.span(bank.page());
        match (span.first(), span.last()) {
            (Some(first), Some(last)) => Some((first, last)),
            _ => None,
        }
    }

    /// Whether `reg` is a member.
    #[inline]
    pub const fn contains(self, reg: Reg) -> bool {
        self.span(reg.page()).holds(reg)
    }

    /// The member that `reg`'s name in assembly stands for, in an operand of this class.
    ///
    /// That is `reg` itself, or another width of it: see [`Reg::at_bit_width`].
    ///
    /// ```
    /// use amdgpu_regs::{RegClass, Special};
    ///
    /// assert_eq!(RegClass::SReg64.resolve("null".parse()?), Some(Special::Null64.reg()));
    /// assert_eq!(RegClass::SReg64XexecXnull.resolve("null".parse()?), None);
    /// # Ok::<(), amdgpu_regs::RegError>(())
    /// ```
    #[inline]
    pub const fn resolve(self, reg: Reg) -> Option<Reg> {
        if self.contains(reg) {
            return Some(reg);
        }
        let Some(member) = self.span(reg.page()).first() else {
            return None;
        };
        match reg.at_bit_width(member.bit_width()) {
            Some(other) if self.contains(other) => Some(other),
            _ => None,
        }
    }

    /// The members, in order.
    pub fn members(self) -> impl Iterator<Item = Reg> + Clone {
        let spans = Bank::ALL
            .into_iter()
            .map(move |bank| self.span(bank.page()));
        spans.flat_map(|span| {
            iter::successors(span.first(), move |reg| span.first_from(reg.start() + 1))
        })
    }

    /// How many members there are.
    #[doc(alias = "getNumRegs")]
    #[inline]
    pub const fn member_count(self) -> u32 {
        MEMBER_COUNTS[self as usize] as u32
    }

    /// Whether `other` has this class's width and all of its members. A class is its own subclass.
    #[doc(alias("hasSubClassEq", "hasSuperClassEq"))]
    pub const fn is_subclass_of(self, other: Self) -> bool {
        let mut page = 0;
        while page < PAGES && self.span(page).is_within(other.span(page)) {
            page += 1;
        }
        page == PAGES && self.bit_width() == other.bit_width()
    }
}

impl Reg {
    /// The member of `class` that has this register at `lane`. A class of halves has none.
    ///
    /// ```
    /// use amdgpu_regs::{RegClass, reg};
    ///
    /// assert_eq!(reg!(v[5]).superreg(1, RegClass::VReg64Align2), Some(reg!(v[4:5])));
    /// assert_eq!(reg!(v[5]).superreg(0, RegClass::VReg64Align2), None);
    /// ```
    #[doc(alias = "getMatchingSuperReg")]
    #[inline]
    pub const fn superreg(self, lane: u32, class: RegClass) -> Option<Self> {
        class.span(self.page()).around(self, lane)
    }

    /// The classes that this is a member of.
    pub fn classes(self) -> impl Iterator<Item = RegClass> + Clone {
        RegClass::iter().filter(move |class| class.contains(self))
    }
}

impl fmt::Display for RegClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Reads LLVM's name in any letter case; MIR has it in lower case.
impl FromStr for RegClass {
    type Err = RegError;

    fn from_str(text: &str) -> Result<Self, RegError> {
        let class = Self::iter().find(|class| class.name().eq_ignore_ascii_case(text.trim()));
        class.ok_or(RegError::UnknownClass {
            text: Excerpt::new(text),
        })
    }
}
