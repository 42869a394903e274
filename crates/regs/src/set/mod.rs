//! A set of registers is a set of their 16-bit halves, so tuples that overlap share members.

mod allocation;
mod text;

use core::ops::{
    BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Range, Sub, SubAssign,
};

use crate::{Bank, Reg, RegError, Special};

/// A bit for each address, and one more word so that any register can be read as two.
const WORDS: usize = Bank::Special.address(Bank::Special.capacity()) as usize / 64 + 1;

/// A fixed-size set of registers, of every bank.
///
/// It holds storage, not names: after `s[0:1]` and `s[2:3]` go in, it contains `s1` and `s[0:3]`.
/// An aperture such as `src_shared_base` has one place, which it shares with its `_lo` form.
///
/// ```
/// use amdgpu_regs::{Processor, RegClass, RegSet, reg};
///
/// let used = RegSet::from([reg!(s[0:1]), reg!(s[2:3]), reg!(s[4]), reg!(v[0])]);
/// assert_eq!(used.to_string(), "s[0:4], v0");
///
/// let mut free = RegSet::allocatable(Processor::Gfx942.target()) - used;
/// assert_eq!(free.take(RegClass::Sgpr128), Some(reg!(s[8:11])));
/// assert_eq!(free.take(RegClass::Sgpr64), Some(reg!(s[6:7])));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RegSet {
    words: [u64; WORDS],
}

/// The first word that `reg` is in, and its bits in that word and the next.
#[inline]
const fn place(reg: Reg) -> (usize, u128) {
    let halves = if is_clipped(reg) { 2 } else { reg.halves() };
    (
        reg.start() as usize / 64,
        ((u64::MAX >> (64 - halves)) as u128) << (reg.start() % 64),
    )
}

/// The word and the bits of all its halves, if they lie in one, as nearly always.
#[inline]
const fn in_one_word(reg: Reg) -> Option<(usize, u64)> {
    let (start, last) = (reg.start(), reg.last());
    let bits = (2_u64 << (last % 64)).wrapping_sub(1 << (start % 64));
    if start / 64 == last / 64 {
        Some((start as usize / 64, bits))
    } else {
        None
    }
}

/// A wide special register without a high part, such as an aperture, has only its first dword.
#[inline]
const fn is_clipped(reg: Reg) -> bool {
    reg.is_special() && reg.dwords() > 1 && reg.subreg(1, 1).is_none()
}

macro_rules! operation {
    ($(#[$doc:meta])+ $name:ident($a:ident, $b:ident) = $word:expr; $op:ident::$method:ident, $assign:ident::$assign_method:ident) => {
        impl RegSet {
            $(#[$doc])+
            #[must_use]
            pub const fn $name(&self, other: &Self) -> Self {
                let (mut result, mut word) = (Self::new(), 0);
                while word < WORDS {
                    let ($a, $b) = (self.words[word], other.words[word]);
                    result.words[word] = $word;
                    word += 1;
                }
                result
            }
        }

        impl $op for RegSet {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.$name(&other)
            }
        }

        impl $assign for RegSet {
            #[inline]
            fn $assign_method(&mut self, other: Self) {
                for (word, &$b) in self.words.iter_mut().zip(&other.words) {
                    let $a = *word;
                    *word = $word;
                }
            }
        }
    };
}

impl RegSet {
    /// The empty set.
    #[inline]
    pub const fn new() -> Self {
        Self { words: [0; WORDS] }
    }

    /// The registers of `bank` with these numbers, whether or not they would make a tuple.
    ///
    /// # Errors
    ///
    /// No processor has that many registers, or the bank is [`Bank::Special`].
    pub const fn from_range(bank: Bank, indices: Range<u32>) -> Result<Self, RegError> {
        let (index, dwords) = (indices.start, indices.end.saturating_sub(indices.start));
        if matches!(bank, Bank::Special) {
            Err(RegError::Unnumbered { index })
        } else if dwords > 0 && indices.end > bank.capacity() {
            Err(RegError::BeyondEveryProcessor {
                bank,
                index,
                dwords,
            })
        } else {
            Ok(Self::new().with_range(bank, indices))
        }
    }

    /// The caller knows that the bank has these numbers.
    const fn with_range(mut self, bank: Bank, mut indices: Range<u32>) -> Self {
        while indices.start < indices.end {
            let dwords = match indices.end - indices.start {
                32.. => 32,
                rest => rest,
            };
            self.insert(Reg::tuple(bank, indices.start, dwords));
            indices.start += dwords;
        }
        self
    }

    /// This set and `reg`.
    #[must_use]
    #[inline]
    pub const fn with(mut self, reg: Reg) -> Self {
        self.insert(reg);
        self
    }

    /// Adds all of `reg`.
    #[inline]
    pub const fn insert(&mut self, reg: Reg) {
        let (word, bits) = place(reg);
        self.words[word] |= bits as u64;
        self.words[word + 1] |= (bits >> 64) as u64;
    }

    /// Takes out all of `reg`.
    #[inline]
    pub const fn remove(&mut self, reg: Reg) {
        let (word, bits) = place(reg);
        self.words[word] &= !bits as u64;
        self.words[word + 1] &= (!bits >> 64) as u64;
    }

    /// Whether all of `reg` is in the set.
    #[inline]
    pub const fn contains(&self, reg: Reg) -> bool {
        let (word, bits) = match in_one_word(reg) {
            Some((word, bits)) if self.words[word] & bits == bits => return true,
            _ => place(reg),
        };
        self.two_words(word) & bits == bits
    }

    /// Whether any of `reg` is in the set.
    #[inline]
    pub const fn overlaps(&self, reg: Reg) -> bool {
        let (word, bits) = match in_one_word(reg) {
            Some((word, bits)) if self.words[word] & bits == 0 => return false,
            _ => place(reg),
        };
        self.two_words(word) & bits != 0
    }

    #[inline]
    const fn two_words(&self, word: usize) -> u128 {
        self.words[word] as u128 | (self.words[word + 1] as u128) << 64
    }

    /// How many registers [`iter`](Self::iter) gives.
    pub const fn len(&self) -> usize {
        let (mut dwords, mut word) = (0, 0);
        while word < WORDS {
            dwords += ((self.words[word] | self.words[word] >> 1) & (u64::MAX / 3)).count_ones();
            word += 1;
        }
        dwords as usize
    }

    /// Whether the set holds nothing.
    pub const fn is_empty(&self) -> bool {
        self.is_subset(&Self::new())
    }

    /// Whether all of this set is in `other`.
    pub const fn is_subset(&self, other: &Self) -> bool {
        let (mut others, mut word) = (0, 0);
        while word < WORDS {
            others |= self.words[word] & !other.words[word];
            word += 1;
        }
        others == 0
    }

    /// Whether the sets share nothing.
    pub const fn is_disjoint(&self, other: &Self) -> bool {
        self.intersection(other).is_empty()
    }

    /// The 32-bit registers in the set, in order, and a half where the set has only that.
    ///
    /// A special register that has no parts comes whole.
    pub fn iter(&self) -> RegSetIter {
        RegSetIter {
            rest: *self,
            word: 0,
        }
    }
}

operation! {
    /// What is in either set. Also `|`.
    union(a, b) = a | b; BitOr::bitor, BitOrAssign::bitor_assign
}
operation! {
    /// What is in both sets. Also `&`.
    intersection(a, b) = a & b; BitAnd::bitand, BitAndAssign::bitand_assign
}
operation! {
    /// What is in this set and not in `other`. Also `-`.
    difference(a, b) = a & !b; Sub::sub, SubAssign::sub_assign
}
operation! {
    /// What is in one set only. Also `^`.
    symmetric_difference(a, b) = a ^ b; BitXor::bitxor, BitXorAssign::bitxor_assign
}

/// The registers in a [`RegSet`], from [`RegSet::iter`].
#[derive(Clone, Debug)]
pub struct RegSetIter {
    rest: RegSet,
    word: usize,
}

impl Iterator for RegSetIter {
    type Item = Reg;

    fn next(&mut self) -> Option<Reg> {
        self.word += self.rest.words[self.word..]
            .iter()
            .position(|&bits| bits != 0)?;
        let bits = &mut self.rest.words[self.word];
        let bit = bits.trailing_zeros();
        let halves = if *bits >> (bit & !1) & 0b11 == 0b11 {
            2
        } else {
            1
        };
        *bits &= !(0b11 << (bit & !1));

        let start = self.word as u32 * 64 + bit;
        let wide_special =
            || Special::in_slot(Reg::span(start, halves).slot(), 2).map(Special::reg);
        Reg::well_formed(start, halves).or_else(wide_special)
    }
}

impl IntoIterator for RegSet {
    type Item = Reg;
    type IntoIter = RegSetIter;

    fn into_iter(self) -> RegSetIter {
        self.iter()
    }
}

impl IntoIterator for &RegSet {
    type Item = Reg;
    type IntoIter = RegSetIter;

    fn into_iter(self) -> RegSetIter {
        self.iter()
    }
}

impl Default for RegSet {
    fn default() -> Self {
        Self::new()
    }
}

impl Extend<Reg> for RegSet {
    fn extend<I: IntoIterator<Item = Reg>>(&mut self, regs: I) {
        regs.into_iter().for_each(|reg| self.insert(reg));
    }
}

impl FromIterator<Reg> for RegSet {
    fn from_iter<I: IntoIterator<Item = Reg>>(regs: I) -> Self {
        let mut set = Self::new();
        set.extend(regs);
        set
    }
}

impl<const N: usize> From<[Reg; N]> for RegSet {
    fn from(regs: [Reg; N]) -> Self {
        regs.into_iter().collect()
    }
}
