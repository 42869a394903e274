//! A register is a run of consecutive dwords in one bank, or one 16-bit half of a dword.
//!
//! A tuple has 1 to 12, 16 or 32 dwords. A scalar pair starts at an even register, and a wider
//! scalar tuple at a multiple of 4, on every processor.

use core::num::NonZeroU32;

use crate::layout::{PAGE_BANKS, TUPLE_WIDTHS};
use crate::{Bank, RegError, Special};

/// A register, a tuple of registers or a 16-bit half, on no processor in particular.
///
/// Every value is well formed: `s[1:2]` cannot be made. Whether a processor has the register is a
/// separate question, for [`check`](Self::check). Registers order by bank, then by start, then by
/// width.
///
/// # Layout
///
/// All banks lie in one space of 4,096 addresses, one for each 16-bit half. Bits 20 to 31 of a `Reg`
/// are the address of its first half, and bits 4 to 15 that of its last. Bit 0 is set, so that
/// `Option<Reg>` is 4 bytes too.
///
/// # Names
///
/// Names are lower case, as in the assembler. An index may be an expression only in
/// [`Reg::parse_prefix`], which asks its caller for the value.
///
/// - `null` can have 32, 64, 128 or 256 bits, and an aperture or the scratch base 32 or 64, under
///   one name in assembly. `null` and `src_flat_scratch_base_lo` parse as 32 bits, and
///   `src_shared_base` as 64. `Reg::at_bit_width` and `RegClass::resolve` give the other widths.
///   `Debug` and `serde` use the MIR name for those, so they lose nothing.
/// - `scc` in assembly is the operand `src_scc`. The bit itself is `$scc`.
/// - What assembly cannot name prints as in MIR: `$scc`, `$mode`, `$sp_reg`, `$sgpr0_lo16`.
///
/// # Halves
///
/// Instructions can name the halves of a VGPR (`v1.l`, `v1.h`) from gfx11. MIR and LLVM's classes
/// also have halves of AGPRs and scalars. Those are values of `Reg`, and exist on no processor.
///
/// The names `v1.l` and `v1.h` are taken on gfx12 as well, because the hardware has them.
/// `llvm-mc-22` takes them there only when it is given `-mattr=+real-true16`.
///
/// # Parts
///
/// A lane is a dword's place in a tuple. Special registers have parts as the others do. A whole
/// register is its own `subreg` and `superreg` at lane 0, where LLVM gives none.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias("MCRegister", "MCPhysReg"))]
pub struct Reg(pub(crate) NonZeroU32);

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
        PAGE_BANKS[self.page()]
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
        (self.last() - self.start()) / 2 + 1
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
        self.start() == self.last()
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

/// A [`Reg`], spelled as in assembly and checked when compiling.
///
/// A special register that assembly has no name of its own for is spelled as in MIR. Each spelling
/// gives what it parses as, so `scc` is the operand `src_scc`, and `$scc` is the bit itself.
///
/// ```
/// use amdgpu_regs::{Reg, Special, reg};
///
/// const RETURN_ADDRESS: Reg = reg!(s[30:31]);
/// assert!(RETURN_ADDRESS.contains(reg!(s[31])));
/// assert!(reg!(vcc).contains(reg!(vcc_lo)));
/// assert_eq!(reg!($scc), Special::Scc.reg());
/// ```
///
/// ```compile_fail
/// let misspelt = amdgpu_regs::reg!(vcc_low);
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
    (@special $sigil:expr, $name:ident) => {
        const {
            match $crate::Special::spelled($sigil, ::core::stringify!($name)) {
                ::core::option::Option::Some(special) => special.reg(),
                ::core::option::Option::None => {
                    ::core::panic!("no special register has this name; a numbered one is written as v[0]")
                }
            }
        }
    };
    ($name:ident) => { $crate::reg!(@special "", $name) };
    ($sigil:tt $name:ident) => { $crate::reg!(@special ::core::stringify!($sigil), $name) };
}
