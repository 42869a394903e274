//! How an instruction names a register.
//!
//! A source operand is a 9-bit code: scalar registers are below 256, among the constants, and vector
//! registers from 256. A tuple is named by its first register, and takes its width from the
//! operand. Three things travel outside the code: whether a vector register is an AGPR, which half
//! of it is meant, and on gfx1250 the two high bits of its number, which `s_set_vgpr_msb` sets.

use core::fmt;

use amdgpu_targets::Target;

use crate::file::{AGPR, HI16, VGPR, first_code};
use crate::{Bank, Reg, RegError, codes};

const NUMBER: u16 = 0x3ff;

/// A register's hardware number on some processor.
///
/// ```
/// use amdgpu_regs::{Encoding, Processor, Special, reg};
///
/// let m0 = Special::M0.reg();
/// assert_eq!(m0.encoding(Processor::Gfx1030.target()), Some(Encoding::scalar(124)));
/// assert_eq!(m0.encoding(Processor::Gfx1100.target()), Some(Encoding::scalar(125)));
///
/// let v300 = reg!(v[300]).encoding(Processor::Gfx1250.target()).unwrap();
/// assert_eq!((v300.low_byte(), v300.high_bits(), v300.source_code()), (44, 1, 256 + 44));
/// ```
///
/// A tuple has the code of its first register. These are the 9-bit source codes, from a table
/// that is worked out when the crate is compiled:
///
/// | Register | gfx6 | gfx7 | gfx8 | gfx9 | gfx10 | gfx11 to gfx13 |
/// |---|---|---|---|---|---|---|
/// | `s0` | 0 | 0 | 0 | 0 | 0 | 0 |
/// | `flat_scratch` | | 104 | 102 | 102 | | |
/// | `xnack_mask`, with XNACK support | | | 104 | 104 | | |
/// | `vcc` | 106 | 106 | 106 | 106 | 106 | 106 |
/// | `tba`, `tma` | 108, 110 | 108, 110 | 108, 110 | | | |
/// | `ttmp0` | 112 | 112 | 112 | 108 | 108 | 108 |
/// | `m0` | 124 | 124 | 124 | 124 | 124 | 125 |
/// | `null` | | | | | 125 | 124 |
/// | `exec` | 126 | 126 | 126 | 126 | 126 | 126 |
/// | `src_flat_scratch_base_lo` | | | | | | 230 on gfx125x and gfx13 |
/// | `src_shared_base` to `src_private_limit` | | | | 235-238 | 235-238 | 235-238 |
/// | `src_pops_exiting_wave_id` | | | | 239 | 239 | |
/// | `src_vccz`, `src_execz` | 251, 252 | 251, 252 | 251, 252 | 251, 252 | 251, 252 | |
/// | `src_scc` | 253 | 253 | 253 | 253 | 253 | 253 |
/// | `src_lds_direct` | 254 | 254 | 254 | 254; not on gfx90a, gfx94x, gfx950 or gfx9-4-generic | 254 | |
/// | `v0`, `a0` | 256 | 256 | 256 | 256 | 256 | 256 |
///
/// A blank means that no operand can name the register there, and `exists_on` is false. That
/// includes `flat_scratch` from gfx10, which only `s_setreg` reaches.
///
/// Whether a vector register is an AGPR, and which half is meant, are outside the code: `is_agpr`
/// and `is_hi16`. So are bits 8 and 9 of a VGPR's number on gfx1250, which `s_set_vgpr_msb` sets:
/// `v300` has `low_byte` 44 and `high_bits` 1.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Encoding(u16);

impl Encoding {
    /// The scalar operand with this code.
    #[inline]
    pub const fn scalar(code: u8) -> Self {
        Self(code as u16)
    }

    /// The VGPR with this number in an 8-bit field.
    #[inline]
    pub const fn vgpr(low_byte: u8) -> Self {
        Self(VGPR | low_byte as u16)
    }

    /// The AGPR with this number in an 8-bit field.
    #[inline]
    pub const fn agpr(low_byte: u8) -> Self {
        Self(AGPR | low_byte as u16)
    }

    /// The scalar operand or VGPR with this 9-bit code. `None` above 511.
    #[inline]
    pub const fn from_source_code(code: u16) -> Option<Self> {
        match code {
            0..256 => Some(Self::scalar(code as u8)),
            256..512 => Some(Self::vgpr(code as u8)),
            _ => None,
        }
    }

    /// This VGPR with bits 8 and 9 of its number replaced. `None` above 3, and for other banks.
    #[doc(alias = "getVGPRWithMSBs")]
    #[inline]
    pub const fn with_high_bits(self, high_bits: u8) -> Option<Self> {
        if high_bits < 4 && self.0 & VGPR != 0 {
            Some(Self(self.0 & !0x300 | (high_bits as u16) << 8))
        } else {
            None
        }
    }

    /// This with the high 16 bits selected.
    #[inline]
    pub const fn with_hi16(self) -> Self {
        Self(self.0 | HI16)
    }

    /// The 9-bit code in a source operand: the low byte, plus 256 for a vector register.
    #[inline]
    pub const fn source_code(self) -> u16 {
        self.low_byte() as u16 | ((self.0 & (VGPR | AGPR) != 0) as u16) << 8
    }

    /// What goes in a field that takes only scalar or only vector registers.
    #[inline]
    pub const fn low_byte(self) -> u8 {
        self.0 as u8
    }

    /// Bits 8 and 9 of a VGPR's number.
    #[doc(alias = "getVGPREncodingMSBs")]
    #[inline]
    pub const fn high_bits(self) -> u8 {
        ((self.0 & NUMBER) >> 8) as u8
    }

    /// Whether the instruction must mark the register as an AGPR.
    #[inline]
    pub const fn is_agpr(self) -> bool {
        self.0 & AGPR != 0
    }

    /// Whether the instruction must select the high 16 bits.
    #[inline]
    pub const fn is_hi16(self) -> bool {
        self.0 & HI16 != 0
    }

    /// The register that this names in an operand of `bit_width` bits.
    ///
    /// In a 16-bit operand it is a half where the processor can name one, and else the dword. An
    /// [inline value](Reg::is_inline_value) of one width stands in an operand of any. A vector tuple
    /// is given even where it is misaligned.
    ///
    /// # Errors
    ///
    /// The code is a constant or is reserved, or no register of that width starts there.
    #[inline]
    pub const fn decode(self, bit_width: u32, target: Target) -> Result<Reg, RegError> {
        let dwords = bit_width.div_ceil(32);
        let found = match self.first_dword(target) {
            Some(first) if bit_width == 16 => self.half_of(first, target),
            Some(first)
                if bit_width.is_multiple_of(32)
                    && dwords >= 1
                    && dwords <= 32
                    && !self.is_hi16() =>
            {
                widen(first, dwords)
            }
            _ => None,
        };
        match found {
            Some(reg) if reg.exists_on(target) => Ok(reg),
            _ => Err(RegError::NoSuchEncoding {
                encoding: self,
                bit_width,
                processor: target.processor(),
            }),
        }
    }

    #[inline]
    const fn first_dword(self, target: Target) -> Option<Reg> {
        let code = self.0 & !HI16;
        if let Some(special) = codes::special_with(code, target.processor()) {
            return Some(special);
        }
        let mut banks = Bank::NUMBERED.as_slice();
        while let [bank, rest @ ..] = banks {
            let index = code.wrapping_sub(first_code(*bank, target.processor())) as u32;
            if index < bank.register_count(target) {
                return Some(Reg::tuple(*bank, index, 1));
            }
            banks = rest;
        }
        None
    }

    const fn half_of(self, dword: Reg, target: Target) -> Option<Reg> {
        match dword.lo16() {
            _ if self.is_hi16() => dword.hi16(),
            Some(low) if low.exists_on(target) => Some(low),
            _ => Some(dword),
        }
    }
}

/// The register of `dwords` whose code is `first`'s.
#[inline]
const fn widen(first: Reg, dwords: u32) -> Option<Reg> {
    if let Some(tuple) = Reg::well_formed(first.start(), dwords * 2) {
        return Some(tuple);
    }
    match first.at_bit_width(dwords * 32) {
        None if first.is_inline_value() => Some(first),
        other => other,
    }
}

impl Reg {
    /// The hardware number on `target`.
    ///
    /// `None` if the processor lacks the register, which [`check`](Self::check) explains, or if no
    /// operand can name it, as with SCC and the program counter.
    #[doc(alias("getEncodingValue", "getMCReg"))]
    #[inline]
    pub const fn encoding(self, target: Target) -> Option<Encoding> {
        match codes::code(self, target.processor()) {
            Some(code) => Some(Encoding(code)),
            None => None,
        }
    }
}

/// `code 124`, `code 300 with high bits 1`, `code 261 (AGPR)`.
impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "code {}", self.source_code())?;
        if self.high_bits() != 0 {
            write!(f, " with high bits {}", self.high_bits())?;
        }
        f.write_str(if self.is_agpr() { " (AGPR)" } else { "" })?;
        f.write_str(if self.is_hi16() { " (high half)" } else { "" })
    }
}

impl fmt::Debug for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Encoding({self})")
    }
}
