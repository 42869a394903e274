//! Which registers a processor has, and the operand code of each.
//!
//! The scalar operand codes below 128 are shared out differently in nearly every generation: SGPRs
//! take the codes that `flat_scratch` and `xnack_mask` leave, and TTMPs took those of `tba` and
//! `tma`. Queries read these rules from the table that `codes` makes of them when compiling.

use amdgpu_targets::Generation::{Gfx7, Gfx8, Gfx9, Gfx10, Gfx11};
use amdgpu_targets::{Features, Processor, Target};

use crate::{Bank, Special};

// The bits of a code above the register's number.
pub(crate) const VGPR: u16 = 1 << 10;
pub(crate) const AGPR: u16 = 1 << 11;
pub(crate) const HI16: u16 = 1 << 15;

/// How a processor has a special register.
pub(crate) enum Presence {
    /// Operands name it by this code.
    Operand(u16),
    /// No operand can name it.
    Implicit,
    Absent,
}

#[inline]
pub(crate) const fn register_count(bank: Bank, processor: Processor) -> u32 {
    let generation = processor.generation();
    match bank {
        Bank::Sgpr if generation.is_at_least(Gfx10) => 106,
        Bank::Sgpr if generation.is_at_least(Gfx8) => 102,
        Bank::Sgpr => 104,
        Bank::Ttmp if generation.is_at_least(Gfx9) => 16,
        Bank::Ttmp => 12,
        Bank::Vgpr if processor.has(Features::ADDRESSABLE_VGPRS_1024) => 1024,
        Bank::Vgpr => 256,
        Bank::Agpr if processor.has(Features::MAI_INSTS) => 256,
        Bank::Agpr | Bank::Special => 0,
    }
}

/// The code of register 0. The last TTMP is always 123.
#[inline]
pub(crate) const fn first_code(bank: Bank, processor: Processor) -> u16 {
    match bank {
        Bank::Sgpr | Bank::Special => 0,
        Bank::Ttmp => 124 - register_count(bank, processor) as u16,
        Bank::Vgpr => VGPR,
        Bank::Agpr => AGPR,
    }
}

/// A pair has the code of its low dword.
pub(crate) const fn presence(special: Special, processor: Processor) -> Presence {
    use Special::*;
    let generation = processor.generation();
    let before_gfx11 = !generation.is_at_least(Gfx11);
    let (code, present) = match special {
        Vcc | VccLo | VccHi => (106, true),
        Exec | ExecLo | ExecHi => (126, true),
        FlatScratch | FlatScratchLo | FlatScratchHi => (
            register_count(Bank::Sgpr, processor) as u16,
            generation.is_between(Gfx7, Gfx9),
        ),
        XnackMask | XnackMaskLo | XnackMaskHi => (
            104,
            generation.is_between(Gfx8, Gfx9) && processor.has(Features::XNACK),
        ),
        Tba | TbaLo | TbaHi => (108, !generation.is_at_least(Gfx9)),
        Tma | TmaLo | TmaHi => (110, !generation.is_at_least(Gfx9)),
        M0 => (if before_gfx11 { 124 } else { 125 }, true),
        Null | Null64 | Null128 | Null256 => (
            if before_gfx11 { 125 } else { 124 },
            generation.is_at_least(Gfx10),
        ),
        FlatScratchBase | FlatScratchBaseLo | FlatScratchBaseHi => {
            (230, processor.has(Features::GLOBALLY_ADDRESSABLE_SCRATCH))
        }
        SharedBase | SharedBaseLo => (235, processor.has(Features::APERTURE_REGS)),
        SharedLimit | SharedLimitLo => (236, processor.has(Features::APERTURE_REGS)),
        PrivateBase | PrivateBaseLo => (237, processor.has(Features::APERTURE_REGS)),
        PrivateLimit | PrivateLimitLo => (238, processor.has(Features::APERTURE_REGS)),
        PopsExitingWaveId => (239, generation.is_between(Gfx9, Gfx10)),
        Vccz => (251, before_gfx11),
        Execz => (252, before_gfx11),
        SrcScc => (253, true),
        LdsDirect => (254, before_gfx11 && !processor.has(Features::GFX90A_INSTS)),
        Scc | Mode | Pc => return Presence::Implicit,
        AsyncCount | TensorCount if processor.has(Features::GFX1250_INSTS) => {
            return Presence::Implicit;
        }
        NullHi if generation.is_at_least(Gfx10) => return Presence::Implicit,
        AsyncCount | TensorCount | NullHi => return Presence::Absent,
        StackPlaceholder | FramePlaceholder | ScratchResourcePlaceholder => {
            return Presence::Absent;
        }
    };
    let high = matches!(
        special,
        VccHi | ExecHi | FlatScratchHi | XnackMaskHi | TbaHi | TmaHi | FlatScratchBaseHi
    );
    if present {
        Presence::Operand(code + high as u16)
    } else {
        Presence::Absent
    }
}

/// Whether instructions can name the 16-bit halves of this bank's registers.
pub(crate) const fn has_halves(bank: Bank, processor: Processor) -> bool {
    matches!(bank, Bank::Vgpr) && processor.has(Features::TRUE16)
}

impl Bank {
    /// How many registers of this bank an instruction can name on `target`.
    ///
    /// Special registers have no numbers, and count as 0. A kernel may be allowed fewer: see
    /// [`budget`](crate::budget).
    #[inline]
    pub const fn register_count(self, target: Target) -> u32 {
        register_count(self, target.processor())
    }

    /// What the first number of a tuple of `dwords` must be a multiple of on `target`.
    #[inline]
    pub const fn alignment(self, dwords: u32, target: Target) -> u32 {
        match self {
            Self::Special => 1,
            Self::Vgpr | Self::Agpr if dwords > 1 && target.has(Features::VGPR_ALIGN2) => 2,
            _ => self.tuple_alignment(dwords),
        }
    }
}
