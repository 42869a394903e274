//! Which registers a processor has, and the operand code of each.
//!
//! The scalar operand codes below 128 are shared out differently in nearly every generation: SGPRs
//! take the codes that `flat_scratch` and `xnack_mask` leave, and TTMPs took those of `tba` and
//! `tma`. The rules here are evaluated when compiling, into one row for each processor.

use amdgpu_targets::Generation::{Gfx7, Gfx8, Gfx9, Gfx10, Gfx11};
use amdgpu_targets::{Features, Processor, Target};
use strum::VariantArray;

use crate::encoding::{AGPR, VGPR};
use crate::reg::PAGES;
use crate::{Bank, Reg, RegError, Special, special};

/// In place of a code: the processor has the register, but no operand can name it.
pub(crate) const IMPLICIT: u16 = 0x4000;
/// In place of a code: the processor lacks the register.
const ABSENT: u16 = 0x8000;

const fn register_count(bank: Bank, processor: Processor) -> u32 {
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
pub(crate) const fn first_code(bank: Bank, processor: Processor) -> u16 {
    match bank {
        Bank::Sgpr | Bank::Special => 0,
        Bank::Ttmp => 124 - register_count(bank, processor) as u16,
        Bank::Vgpr => VGPR,
        Bank::Agpr => AGPR,
    }
}

/// The code of a special register, which for a pair is that of its low dword.
const fn special_code(special: Special, processor: Processor) -> u16 {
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
        Scc | Mode | Pc => (IMPLICIT, true),
        AsyncCount | TensorCount => (IMPLICIT, processor.has(Features::GFX1250_INSTS)),
        NullHi => (IMPLICIT, generation.is_at_least(Gfx10)),
        StackPlaceholder | FramePlaceholder | ScratchResourcePlaceholder => (ABSENT, false),
    };
    let high = matches!(
        special,
        VccHi | ExecHi | FlatScratchHi | XnackMaskHi | TbaHi | TmaHi | FlatScratchBaseHi
    );
    if present { code + high as u16 } else { ABSENT }
}

/// One processor's registers, laid out so that no query branches on the bank.
#[derive(Clone, Copy)]
struct File {
    /// For each bank, the address at which its dwords end, and that at which its halves do.
    ends: [[u16; 2]; PAGES],
    /// What to add to a dword's address to make its code: for each numbered bank, then for each special slot.
    offsets: [u16; Bank::Special as usize + Bank::Special.capacity() as usize],
}

impl File {
    const fn new(processor: Processor) -> Self {
        let mut ends = [[0; 2]; PAGES];
        let mut offsets = [ABSENT; Bank::Special as usize + Bank::Special.capacity() as usize];
        let mut banks = Bank::NUMBERED.as_slice();
        while let [bank, rest @ ..] = banks {
            let count = register_count(*bank, processor);
            let with_halves = matches!(bank, Bank::Vgpr) && processor.has(Features::TRUE16);
            ends[*bank as usize] = [
                bank.address(count) as u16,
                bank.address(if with_halves { count } else { 0 }) as u16,
            ];
            offsets[*bank as usize] =
                first_code(*bank, processor).wrapping_sub((bank.address(0) / 2) as u16);
            banks = rest;
        }
        let special = Bank::Special;
        ends[special as usize] = [
            special.address(special.capacity()) as u16,
            special.address(0) as u16,
        ];
        let mut specials = special::ALL;
        while let [special, rest @ ..] = specials {
            let (reg, code) = (special.reg(), special_code(*special, processor));
            offsets[Bank::Special as usize + reg.slot() as usize] =
                code.wrapping_sub((reg.start() / 2) as u16);
            specials = rest;
        }
        Self { ends, offsets }
    }
}

static FILES: [File; Processor::VARIANTS.len()] = {
    let mut files = [File::new(Processor::VARIANTS[0]); Processor::VARIANTS.len()];
    let mut processors = Processor::VARIANTS;
    while let [processor, rest @ ..] = processors {
        files[*processor as usize] = File::new(*processor);
        processors = rest;
    }
    files
};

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

impl Reg {
    /// The first dword's code; [`IMPLICIT`] or more if it has none, and [`ABSENT`] or more if the
    /// processor lacks the register.
    #[inline]
    pub(crate) const fn code(self, processor: Processor) -> u16 {
        let file = &FILES[processor as usize];
        let (page, dword) = (self.page() as i32, (self.start() / 2) as i32);
        // Negative for every numbered register, and `page` plus the slot for a special one.
        let special_row = dword - (Bank::Special.address(0) / 2) as i32 + Bank::Special as i32;
        let row = if special_row > page {
            special_row
        } else {
            page
        };
        // This wraps, and so sets the bit `ABSENT`, if the register ends beyond the file.
        let room =
            file.ends[self.page()][(self.halves() & 1) as usize].wrapping_sub(self.end() as u16);
        file.offsets[row as usize].wrapping_add(dword as u16) | room & ABSENT
    }

    /// Whether the processor has this register, aligned or not.
    ///
    /// Only VGPRs have halves that an instruction can name, and only from gfx11.
    #[inline]
    pub const fn exists_on(self, target: Target) -> bool {
        self.code(target.processor()) < ABSENT
    }

    /// Whether this starts where `target` requires. Only a vector tuple can fail to.
    #[inline]
    pub const fn is_aligned_on(self, target: Target) -> bool {
        !(self.is_vector()
            & (self.dwords() > 1)
            & (self.slot() & 1 == 1)
            & target.has(Features::VGPR_ALIGN2))
    }

    /// Whether the register exists and is aligned on `target`, and if not, why.
    ///
    /// # Errors
    ///
    /// The processor lacks the register, or else it is misaligned there.
    #[inline]
    pub const fn check(self, target: Target) -> Result<(), RegError> {
        let (reg, processor) = (self, target.processor());
        if !self.exists_on(target) {
            Err(RegError::NotOnProcessor { reg, processor })
        } else if !self.is_aligned_on(target) {
            Err(RegError::MisalignedVector { reg, processor })
        } else {
            Ok(())
        }
    }
}
