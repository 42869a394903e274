//! A register is a run of consecutive dwords in one bank, or one 16-bit half of a dword.
//!
//! A tuple has 1 to 12, 16 or 32 dwords. A scalar pair starts at an even register, and a wider
//! scalar tuple at a multiple of 4, on every processor.

use core::num::NonZeroU32;

use crate::{Bank, RegError, Special, special};

/// The halves that the address space gives each bank: more than any has, so no two banks touch.
const BANK_STRIDE: u32 = 1 << 13;

/// The banks that the address space has room for. A table with a row for each needs no bounds check.
pub(crate) const PAGES: usize = (1 << 16) / BANK_STRIDE as usize;

/// What moves a [`Reg`]'s bits on by one dword.
pub(crate) const DWORD: u32 = 2 << 16;

/// Bit `n` is set if a tuple can have `n` dwords.
const TUPLE_WIDTHS: u64 = 0x1ffe | 1 << 16 | 1 << 32;

/// Stands for a half among the widths below.
const HALF: u32 = 63;

/// The widths of the registers that can start at a dword, by bank and by number modulo 64. Bit `n`
/// stands for `n` dwords.
const WIDTHS_AT: &[[u64; 64]; PAGES] = &{
    let mut table = [[0; 64]; PAGES];
    let mut index = 0;
    while index < 64 {
        let scalar = [TUPLE_WIDTHS, 0b10, 0b110, 0b10][index % 4];
        table[Bank::Sgpr as usize][index] = scalar | 1 << HALF;
        table[Bank::Ttmp as usize][index] = scalar | 1 << HALF;
        table[Bank::Vgpr as usize][index] = TUPLE_WIDTHS | 1 << HALF;
        table[Bank::Agpr as usize][index] = TUPLE_WIDTHS | 1 << HALF;
        index += 1;
    }
    let mut rest = special::ALL;
    while let [special, others @ ..] = rest {
        let widths = 1 << special.reg().dwords() | (special.has_halves() as u64) << HALF;
        table[Bank::Special as usize][special.reg().slot() as usize] |= widths;
        rest = others;
    }
    table
};

/// A register, a tuple of registers or a 16-bit half, on no processor in particular.
///
/// Every value is well formed: `s[1:2]` cannot be made. Whether a processor has the register is a
/// separate question, for [`check`](Self::check). Registers order by bank, then by start, then by
/// width.
///
/// # Layout
///
/// All banks lie in one address space of 16-bit halves. The high 16 bits of a `Reg` are the address
/// of its first half, and the low 16 are how many halves it has. `Option<Reg>` is 4 bytes too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias("MCRegister", "MCPhysReg"))]
pub struct Reg(NonZeroU32);

impl Reg {
    /// The tuple of `dwords` registers that starts at number `index`.
    ///
    /// For a register that is known when compiling, [`reg!`](crate::reg!) needs no `?`.
    ///
    /// # Errors
    ///
    /// No tuple has that width, no processor has that many registers, a scalar tuple is misaligned,
    /// or the bank is [`Bank::Special`].
    #[inline]
    pub const fn new(bank: Bank, index: u32, dwords: u32) -> Result<Self, RegError> {
        if matches!(bank, Bank::Special) {
            Err(RegError::Unnumbered { index })
        } else if dwords > 32 || TUPLE_WIDTHS >> dwords & 1 == 0 {
            Err(RegError::NoSuchWidth {
                bank,
                index,
                dwords,
            })
        } else if index.saturating_add(dwords) > bank.capacity() {
            Err(RegError::BeyondEveryProcessor {
                bank,
                index,
                dwords,
            })
        } else if index & (bank.tuple_alignment(dwords) - 1) != 0 {
            Err(RegError::MisalignedScalar {
                bank,
                index,
                dwords,
            })
        } else {
            Ok(Self::tuple(bank, index, dwords))
        }
    }

    /// One scalar register.
    ///
    /// # Errors
    ///
    /// `index` is over 105.
    #[inline]
    pub const fn sgpr(index: u32) -> Result<Self, RegError> {
        Self::new(Bank::Sgpr, index, 1)
    }

    /// One trap temporary.
    ///
    /// # Errors
    ///
    /// `index` is over 15.
    #[inline]
    pub const fn ttmp(index: u32) -> Result<Self, RegError> {
        Self::new(Bank::Ttmp, index, 1)
    }

    /// One vector register.
    ///
    /// # Errors
    ///
    /// `index` is over 1,023.
    #[inline]
    pub const fn vgpr(index: u32) -> Result<Self, RegError> {
        Self::new(Bank::Vgpr, index, 1)
    }

    /// One accumulation register.
    ///
    /// # Errors
    ///
    /// `index` is over 255.
    #[inline]
    pub const fn agpr(index: u32) -> Result<Self, RegError> {
        Self::new(Bank::Agpr, index, 1)
    }

    /// Every register, tuple and half that any processor or MIR has, in order.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        let starts = Bank::ALL
            .into_iter()
            .flat_map(|bank| bank.address(0)..bank.address(bank.capacity()));
        starts.flat_map(|start| (1..=64).filter_map(move |halves| Self::well_formed(start, halves)))
    }

    /// The file that the register is in.
    #[inline]
    pub const fn bank(self) -> Bank {
        match self.page() {
            0 => Bank::Sgpr,
            1 => Bank::Ttmp,
            2 => Bank::Vgpr,
            3 => Bank::Agpr,
            _ => Bank::Special,
        }
    }

    /// The number of the first register: 4 for `s[4:5]`. A special register has none.
    #[doc(alias = "getHWRegIndex")]
    #[inline]
    pub const fn index(self) -> Option<u32> {
        if self.is_special() {
            None
        } else {
            Some(self.slot())
        }
    }

    /// Which special register this is, if it is one.
    #[inline]
    pub const fn special(self) -> Option<Special> {
        if self.is_special() && !self.is_16_bit() {
            Special::in_slot(self.slot(), self.dwords())
        } else {
            None
        }
    }

    /// How many 32-bit registers this lies in: 2 for `s[4:5]`, and 1 for `v0.h`.
    #[inline]
    pub const fn dwords(self) -> u32 {
        self.halves().div_ceil(2)
    }

    /// The width in bits; of one lane, for a vector register.
    #[doc(alias = "getRegSizeInBits")]
    #[inline]
    pub const fn bit_width(self) -> u32 {
        const SCC: Reg = Special::Scc.reg();
        if self.bits() == SCC.bits() {
            1
        } else {
            self.halves() * 16
        }
    }

    /// Whether this is half of a dword.
    #[inline]
    pub const fn is_16_bit(self) -> bool {
        self.halves() == 1
    }

    /// Whether this is the high half of a dword, as `v1.h` is.
    #[doc(alias("isHi16Reg", "isHi"))]
    #[inline]
    pub const fn is_hi16(self) -> bool {
        self.start() & 1 == 1
    }

    /// Whether this is in a VGPR or an AGPR.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.bank().is_vector()
    }

    /// Whether this is in an SGPR, a TTMP or a special register that reads as one. SCC counts.
    #[doc(alias = "isSGPR")]
    #[inline]
    pub const fn is_scalar(self) -> bool {
        match self.special() {
            Some(special) => special.is_scalar(),
            None => !self.is_vector(),
        }
    }
}

/// The address space.
impl Reg {
    /// The caller knows that this is well formed.
    #[inline]
    pub(crate) const fn tuple(bank: Bank, slot: u32, dwords: u32) -> Self {
        Self::span(bank.address(slot), dwords * 2)
    }

    /// The caller knows that this is well formed.
    #[inline]
    pub(crate) const fn span(start: u32, halves: u32) -> Self {
        Self::from_bits_if(true, start << 16 | halves).expect("a register has at least one half")
    }

    /// Masks instead of branching, as callers' conditions are unpredictable.
    #[inline]
    pub(crate) const fn from_bits_if(condition: bool, bits: u32) -> Option<Self> {
        match NonZeroU32::new(bits & (condition as u32).wrapping_neg()) {
            Some(bits) => Some(Self(bits)),
            None => None,
        }
    }

    /// The register over these halves, if there is one. `start` must be in a bank.
    #[inline]
    pub(crate) const fn well_formed(start: u32, halves: u32) -> Option<Self> {
        let first = Self::span(start, 1);
        let fits = halves <= 64 && start + halves <= first.bank().address(first.bank().capacity());
        let shaped = match halves {
            1 => first.can_start(0, HALF),
            _ => (start | halves) & 1 == 0 && first.can_start(0, halves / 2),
        };
        Self::from_bits_if(fits && shaped, start << 16 | halves)
    }

    /// Whether a register of `dwords` can start `lane` dwords after this one does. The caller checks
    /// its end.
    #[inline]
    pub(crate) const fn can_start(self, lane: u32, dwords: u32) -> bool {
        let slot = (self.start() / 2).wrapping_add(lane) % 64;
        WIDTHS_AT[self.page()][slot as usize].wrapping_shr(dwords) & 1 == 1
    }

    /// Whether the first dword has 16-bit halves that this is not already one of.
    #[inline]
    pub(crate) const fn has_halves(self) -> bool {
        !self.is_16_bit() & self.can_start(0, HALF)
    }

    #[inline]
    pub(crate) const fn bits(self) -> u32 {
        self.0.get()
    }

    /// The bits of the first dword's address, without a width. Add [`DWORD`] for the next one's.
    #[inline]
    pub(crate) const fn dword_bits(self) -> u32 {
        self.bits() & DWORD.wrapping_neg()
    }

    #[inline]
    pub(crate) const fn start(self) -> u32 {
        self.0.get() >> 16
    }

    #[inline]
    pub(crate) const fn halves(self) -> u32 {
        self.0.get() & 0xffff
    }

    #[inline]
    pub(crate) const fn end(self) -> u32 {
        self.start() + self.halves()
    }

    /// The bank, as an index into a table.
    #[inline]
    pub(crate) const fn page(self) -> usize {
        (self.start() / BANK_STRIDE) as usize
    }

    /// The first dword's place in its bank.
    #[inline]
    pub(crate) const fn slot(self) -> u32 {
        self.start() % BANK_STRIDE / 2
    }

    #[inline]
    pub(crate) const fn is_special(self) -> bool {
        self.page() == Bank::Special as usize
    }
}

impl Bank {
    /// The address of the low half of dword `slot`.
    #[inline]
    pub(crate) const fn address(self, slot: u32) -> u32 {
        self as u32 * BANK_STRIDE + slot * 2
    }
}

/// A numbered [`Reg`], spelled as in assembly and checked when compiling.
///
/// ```
/// use amdgpu_regs::{Reg, reg};
///
/// const RETURN_ADDRESS: Reg = reg!(s[30:31]);
/// assert!(RETURN_ADDRESS.contains(reg!(s[31])));
/// ```
///
/// ```compile_fail
/// let misaligned = amdgpu_regs::reg!(s[1:2]);
/// ```
#[macro_export]
macro_rules! reg {
    (@bank s) => { $crate::Bank::Sgpr };
    (@bank ttmp) => { $crate::Bank::Ttmp };
    (@bank v) => { $crate::Bank::Vgpr };
    (@bank a) => { $crate::Bank::Agpr };
    ($bank:ident[$index:literal]) => { $crate::reg!($bank[$index:$index]) };
    ($bank:ident[$first:literal:$last:literal]) => {
        const {
            match $crate::Reg::new($crate::reg!(@bank $bank), $first, $last + 1 - $first) {
                ::core::result::Result::Ok(reg) => reg,
                ::core::result::Result::Err(_) => ::core::panic!("no processor has this register"),
            }
        }
    };
}
