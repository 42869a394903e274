//! The address space that every bank lies in, and the arithmetic on a register's bits.
//!
//! An address is a 16-bit half of some register. The space has eight pages of 256 dwords: one for
//! each bank, and four for the VGPRs. A table with a row for each page, dword or address therefore
//! needs no bounds check.

use core::num::NonZeroU32;

use crate::{Bank, Reg, special};

pub(crate) const ADDRESSES: usize = 1 << 12;
pub(crate) const PAGES: usize = 8;
pub(crate) const PAGE_BANKS: [Bank; PAGES] = [
    Bank::Sgpr,
    Bank::Ttmp,
    Bank::Vgpr,
    Bank::Vgpr,
    Bank::Vgpr,
    Bank::Vgpr,
    Bank::Agpr,
    Bank::Special,
];

/// For each page, the address at which its bank starts.
const BANK_STARTS: &[u16; PAGES] = &{
    let (mut starts, mut page) = ([0; PAGES], 0);
    while page < PAGES {
        starts[page] = PAGE_BANKS[page].address(0) as u16;
        page += 1;
    }
    starts
};

/// Each 16-bit field of a register is an address shifted left by this.
pub(crate) const FIELD_SHIFT: u32 = 4;
/// A dword, in the units of a field.
pub(crate) const DWORD: i64 = 2 << FIELD_SHIFT;
/// What to add to the first field and the width, in those units, to make the last field.
pub(crate) const LAST_BIAS: i64 = 1 - (1 << FIELD_SHIFT);

/// Bit `n` is set if a tuple can have `n` dwords: 1 to 12, 16 or 32.
pub(crate) const TUPLE_WIDTHS: u64 = 0x1ffe | 1 << 16 | 1 << 32;
/// Stands for a half among counts of dwords.
const HALF: u32 = 63;

/// For each dword, the widths of the registers that start there: bit `n` for `n` dwords, and bit
/// [`HALF`] for a half.
static WIDTHS: [u64; ADDRESSES / 2] = {
    let mut table = [0; ADDRESSES / 2];
    let mut banks = Bank::NUMBERED.as_slice();
    while let [bank, rest @ ..] = banks {
        let mut slot = 0;
        while slot < bank.capacity() {
            table[bank.address(slot) as usize / 2] = tuple_widths_at(*bank, slot) | 1 << HALF;
            slot += 1;
        }
        banks = rest;
    }
    let mut specials = special::ALL;
    while let [special, rest @ ..] = specials {
        let widths = 1 << special.reg().dwords() | (special.has_halves() as u64) << HALF;
        table[special.reg().start() as usize / 2] |= widths;
        specials = rest;
    }
    table
};

const fn tuple_widths_at(bank: Bank, slot: u32) -> u64 {
    let mut widest = if bank.capacity() - slot < 32 {
        bank.capacity() - slot
    } else {
        32
    };
    while !slot.is_multiple_of(bank.tuple_alignment(widest)) {
        widest -= 1;
    }
    TUPLE_WIDTHS & ((2 << widest) - 1)
}

/// Whether a register of `dwords` starts at the dword of `address`. Only for counts below 64.
#[inline]
pub(crate) const fn has_width(address: u32, dwords: u32) -> bool {
    WIDTHS[address as usize % ADDRESSES / 2].wrapping_shr(dwords) & 1 == 1
}

impl Bank {
    /// The bank's first page.
    #[inline]
    pub(crate) const fn page(self) -> usize {
        match self {
            Self::Sgpr => 0,
            Self::Ttmp => 1,
            Self::Vgpr => 2,
            Self::Agpr => 6,
            Self::Special => 7,
        }
    }

    /// The address of the low half of dword `slot`.
    #[inline]
    pub(crate) const fn address(self, slot: u32) -> u32 {
        (self.page() * (ADDRESSES / PAGES)) as u32 + slot * 2
    }
}

impl Reg {
    /// The caller knows that this is well formed.
    #[inline]
    pub(crate) const fn tuple(bank: Bank, slot: u32, dwords: u32) -> Self {
        Self::span(bank.address(slot), dwords * 2)
    }

    /// The caller knows that this is well formed. [`Reg`]'s "Layout" explains the bits.
    #[inline]
    pub(crate) const fn span(start: u32, halves: u32) -> Self {
        let bits = (start << 16 | (start + halves - 1)) << FIELD_SHIFT | 1;
        Self::from_bits(bits).expect("bit 0 is set")
    }

    /// The caller knows that these are a register's bits, or 0.
    #[inline]
    pub(crate) const fn from_bits(bits: u32) -> Option<Self> {
        match NonZeroU32::new(bits) {
            Some(bits) => Some(Self(bits)),
            None => None,
        }
    }

    #[inline]
    pub(crate) const fn join_fields(first: i64, last: i64) -> u32 {
        (first as u32) << 16 | last as u32
    }

    /// The register with these bits, or `None` if `fault` is negative.
    ///
    /// Callers join their tests with `|`, as differences that must not be negative, and the sign then
    /// masks the bits. Given a `bool`, the optimiser branches, and mispredictions make
    /// [`superreg`](Self::superreg) three times as slow.
    #[inline]
    pub(crate) const fn from_bits_unless_negative(bits: u32, fault: i64) -> Option<Self> {
        Self::from_bits(bits & !(fault >> 63) as u32)
    }

    /// The register over these halves, if there is one.
    #[inline]
    pub(crate) const fn well_formed(start: u32, halves: u32) -> Option<Self> {
        let dwords = match halves {
            1 => HALF,
            2..=64 if (start | halves) & 1 == 0 => halves / 2,
            _ => return None,
        };
        if has_width(start, dwords) {
            Some(Self::span(start, halves))
        } else {
            None
        }
    }

    #[inline]
    pub(crate) const fn bits(self) -> u32 {
        self.0.get()
    }

    #[inline]
    pub(crate) const fn first_field(self) -> i64 {
        (self.bits() >> 16) as i64
    }

    #[inline]
    pub(crate) const fn last_field(self) -> i64 {
        (self.bits() & 0xffff) as i64
    }

    /// The address of the first half.
    #[inline]
    pub(crate) const fn start(self) -> u32 {
        self.first_field() as u32 >> FIELD_SHIFT
    }

    /// The address of the last half.
    #[inline]
    pub(crate) const fn last(self) -> u32 {
        self.last_field() as u32 >> FIELD_SHIFT
    }

    #[inline]
    pub(crate) const fn halves(self) -> u32 {
        self.last() + 1 - self.start()
    }

    #[inline]
    pub(crate) const fn page(self) -> usize {
        self.start() as usize / (ADDRESSES / PAGES)
    }

    /// The first dword's place in its bank.
    #[inline]
    pub(crate) const fn slot(self) -> u32 {
        (self.start() - BANK_STARTS[self.page()] as u32) / 2
    }

    #[inline]
    pub(crate) const fn is_special(self) -> bool {
        self.page() == Bank::Special.page()
    }

    /// Whether `next` is in this bank and starts where this ends.
    #[inline]
    pub(crate) const fn is_followed_by(self, next: Self) -> bool {
        self.last() + 1 == next.start() && self.bank() as u8 == next.bank() as u8
    }
}
