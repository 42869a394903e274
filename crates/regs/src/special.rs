//! The registers that have a name instead of a number.
//!
//! Each has a slot in a bank of their own, so that `vcc` and `vcc_hi` relate by the arithmetic that
//! relates `s[0:1]` and `s1`. A slot is not an encoding: those differ between processors.
//!
//! They are ordered so that each class's are consecutive, since a class is one evenly spaced run in
//! each bank. If a new LLVM breaks that, the test of class sizes fails: reorder the slots.

use amdgpu_targets::WaveSize;

use crate::{Bank, Reg};

struct Facts {
    slot: u8,
    dwords: u8,
    /// Empty if assembly has no name for it.
    name: &'static str,
    mir_name: &'static str,
}

macro_rules! specials {
    ($($(#[$doc:meta])+ $variant:ident = ($slot:literal, $dwords:literal, $name:literal, $mir:literal),)+) => {
        /// A register that has a name instead of a number.
        ///
        /// Assembly has one name for all widths of `null`, and one for both widths of an aperture.
        /// Here each width is a register, and [`Reg::at_bit_width`] goes from one to another.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Special {
            $($(#[$doc])+ #[doc(alias = $mir)] $variant,)+
        }

        pub(crate) const ALL: &[Special] = &[$(Special::$variant),+];
        const FACTS: &[Facts] = &[$(Facts { slot: $slot, dwords: $dwords, name: $name, mir_name: $mir }),+];
    };
}

// Each is (slot, dwords, assembly, MIR). The slots are ordered so that the special members of every
// class are consecutive among the registers of their width, with no gap between two pairs.
specials! {
    /// The vector condition code: a bit for each of 64 lanes.
    Vcc = (14, 2, "vcc", "vcc"),
    /// The low dword of `vcc`, and all of it that wave32 uses.
    VccLo = (14, 1, "vcc_lo", "vcc_lo"),
    /// The high dword of `vcc`.
    VccHi = (15, 1, "vcc_hi", "vcc_hi"),
    /// The execute mask: a bit for each of 64 lanes.
    Exec = (28, 2, "exec", "exec"),
    /// The low dword of `exec`, and all of it that wave32 uses.
    ExecLo = (28, 1, "exec_lo", "exec_lo"),
    /// The high dword of `exec`.
    ExecHi = (29, 1, "exec_hi", "exec_hi"),
    /// Where the wave's scratch memory is, for flat instructions.
    FlatScratch = (16, 2, "flat_scratch", "flat_scr"),
    /// The low dword of `flat_scratch`.
    FlatScratchLo = (16, 1, "flat_scratch_lo", "flat_scr_lo"),
    /// The high dword of `flat_scratch`.
    FlatScratchHi = (17, 1, "flat_scratch_hi", "flat_scr_hi"),
    /// The lanes whose memory access must be replayed.
    XnackMask = (18, 2, "xnack_mask", "xnack_mask"),
    /// The low dword of `xnack_mask`.
    XnackMaskLo = (18, 1, "xnack_mask_lo", "xnack_mask_lo"),
    /// The high dword of `xnack_mask`.
    XnackMaskHi = (19, 1, "xnack_mask_hi", "xnack_mask_hi"),
    /// The address of the trap handler.
    Tba = (20, 2, "tba", "tba"),
    /// The low dword of `tba`.
    TbaLo = (20, 1, "tba_lo", "tba_lo"),
    /// The high dword of `tba`.
    TbaHi = (21, 1, "tba_hi", "tba_hi"),
    /// The address of the trap handler's memory.
    Tma = (22, 2, "tma", "tma"),
    /// The low dword of `tma`.
    TmaLo = (22, 1, "tma_lo", "tma_lo"),
    /// The high dword of `tma`.
    TmaHi = (23, 1, "tma_hi", "tma_hi"),
    /// The memory register: an index, bound or message for some instructions.
    M0 = (1, 1, "m0", "m0"),
    /// Reads as zero and discards what is written.
    Null = (26, 1, "null", "sgpr_null"),
    /// `null` in a 64-bit operand.
    Null64 = (26, 2, "null", "sgpr_null64"),
    /// The high dword of a 64-bit `null`.
    NullHi = (27, 1, "", "sgpr_null_hi"),
    /// The first flat address of LDS.
    SharedBase = (6, 2, "src_shared_base", "src_shared_base"),
    /// `src_shared_base` in a 32-bit operand.
    SharedBaseLo = (6, 1, "src_shared_base", "src_shared_base_lo"),
    /// The last flat address of LDS.
    SharedLimit = (8, 2, "src_shared_limit", "src_shared_limit"),
    /// `src_shared_limit` in a 32-bit operand.
    SharedLimitLo = (8, 1, "src_shared_limit", "src_shared_limit_lo"),
    /// The first flat address of scratch.
    PrivateBase = (10, 2, "src_private_base", "src_private_base"),
    /// `src_private_base` in a 32-bit operand.
    PrivateBaseLo = (10, 1, "src_private_base", "src_private_base_lo"),
    /// The last flat address of scratch.
    PrivateLimit = (12, 2, "src_private_limit", "src_private_limit"),
    /// `src_private_limit` in a 32-bit operand.
    PrivateLimitLo = (12, 1, "src_private_limit", "src_private_limit_lo"),
    /// The low dword of the base of globally addressable scratch.
    FlatScratchBaseLo = (24, 1, "src_flat_scratch_base_lo", "src_flat_scratch_base_lo"),
    /// `src_flat_scratch_base_lo` in a 64-bit operand: the whole base.
    FlatScratchBase = (24, 2, "src_flat_scratch_base_lo", "src_flat_scratch_base"),
    /// The high dword of the base of globally addressable scratch.
    FlatScratchBaseHi = (25, 1, "src_flat_scratch_base_hi", "src_flat_scratch_base_hi"),
    /// The counter that orders overlapping pixel shaders.
    PopsExitingWaveId = (2, 1, "src_pops_exiting_wave_id", "src_pops_exiting_wave_id"),
    /// Reads as 1 if `vcc` is zero.
    Vccz = (3, 1, "src_vccz", "src_vccz"),
    /// Reads as 1 if `exec` is zero.
    Execz = (4, 1, "src_execz", "src_execz"),
    /// Reads as the scalar condition code. Assembly also calls it `scc`.
    SrcScc = (5, 1, "src_scc", "src_scc"),
    /// Reads the dword of LDS that `m0` points at.
    LdsDirect = (0, 1, "src_lds_direct", "lds_direct"),
    /// `null` in a 128-bit operand.
    Null128 = (30, 4, "null", "sgpr_null128"),
    /// `null` in a 256-bit operand.
    Null256 = (34, 8, "null", "sgpr_null256"),
    /// The scalar condition code: the one bit that instructions read and write implicitly.
    Scc = (42, 1, "", "scc"),
    /// The rounding and denormal modes, which instructions read implicitly.
    Mode = (43, 1, "", "mode"),
    /// The program counter. It is never an operand.
    Pc = (44, 2, "pc", "pc_reg"),
    /// The counter of asynchronous transfers in flight.
    AsyncCount = (46, 1, "", "asynccnt"),
    /// The counter of tensor transfers in flight.
    TensorCount = (47, 1, "", "tensorcnt"),
    /// Stands in MIR for a stack pointer that is not yet chosen.
    StackPlaceholder = (48, 1, "", "sp_reg"),
    /// Stands in MIR for a frame pointer that is not yet chosen.
    FramePlaceholder = (49, 1, "", "fp_reg"),
    /// Stands in MIR for a scratch descriptor that is not yet chosen.
    ScratchResourcePlaceholder = (50, 4, "", "private_rsrc_reg"),
}

/// For each slot, the one-dword register and the wider one that start there.
const BY_SLOT: &[[Option<Special>; 2]; Bank::Special.capacity() as usize] = &{
    let mut table = [[None; 2]; Bank::Special.capacity() as usize];
    let mut rest = ALL;
    while let [special, others @ ..] = rest {
        let facts = special.facts();
        table[facts.slot as usize][(facts.dwords > 1) as usize] = Some(*special);
        rest = others;
    }
    table
};

impl Special {
    /// Every special register.
    pub fn iter() -> impl ExactSizeIterator<Item = Self> + Clone {
        ALL.iter().copied()
    }

    /// This as a [`Reg`].
    #[inline]
    pub const fn reg(self) -> Reg {
        Reg::tuple(
            Bank::Special,
            self.facts().slot as u32,
            self.facts().dwords as u32,
        )
    }

    #[inline]
    const fn facts(self) -> &'static Facts {
        &FACTS[self as usize]
    }

    #[inline]
    pub(crate) const fn in_slot(slot: u32, dwords: u32) -> Option<Self> {
        BY_SLOT[(slot % Bank::Special.capacity()) as usize][(dwords > 1) as usize]
    }

    /// Its name in assembly, if it has one. Widths of one value, such as those of `null`, share a name.
    #[inline]
    pub const fn name(self) -> Option<&'static str> {
        let name = self.facts().name;
        if name.is_empty() { None } else { Some(name) }
    }

    pub(crate) const fn mir_name(self) -> &'static str {
        self.facts().mir_name
    }

    /// The register that this one's assembly name parses as.
    #[inline]
    pub(crate) const fn named_form(self) -> Self {
        match self {
            Self::Null64 | Self::Null128 | Self::Null256 => Self::Null,
            Self::SharedBaseLo => Self::SharedBase,
            Self::SharedLimitLo => Self::SharedLimit,
            Self::PrivateBaseLo => Self::PrivateBase,
            Self::PrivateLimitLo => Self::PrivateLimit,
            Self::FlatScratchBase => Self::FlatScratchBaseLo,
            other => other,
        }
    }

    /// Whether this is a scalar that instructions can read, as opposed to state or a placeholder.
    #[inline]
    pub(crate) const fn is_scalar(self) -> bool {
        self as u8 <= Self::Scc as u8 && !matches!(self, Self::LdsDirect)
    }

    /// Whether MIR names the 16-bit halves of this.
    pub(crate) const fn has_halves(self) -> bool {
        self.facts().dwords == 1 && self.is_scalar() && !matches!(self, Self::Scc)
    }
}

impl From<Special> for Reg {
    #[inline]
    fn from(special: Special) -> Self {
        special.reg()
    }
}

impl Reg {
    /// The part of VCC that a wave uses: `vcc`, or `vcc_lo` in wave32.
    #[inline]
    pub const fn vcc(wave_size: WaveSize) -> Self {
        match wave_size {
            WaveSize::Wave32 => Special::VccLo.reg(),
            WaveSize::Wave64 => Special::Vcc.reg(),
        }
    }

    /// The part of EXEC that a wave uses: `exec`, or `exec_lo` in wave32.
    #[inline]
    pub const fn exec(wave_size: WaveSize) -> Self {
        match wave_size {
            WaveSize::Wave32 => Special::ExecLo.reg(),
            WaveSize::Wave64 => Special::Exec.reg(),
        }
    }

    /// Whether this is a read-only value that is encoded like an inline constant: an aperture, the
    /// scratch base, the POPS wave ID, `src_vccz`, `src_execz`, `src_scc` or `null`.
    #[doc(alias = "isInlineValue")]
    #[inline]
    pub const fn is_inline_value(self) -> bool {
        use Special::*;
        let Some(special) = self.special() else {
            return false;
        };
        let named = special.named_form();
        matches!(
            named,
            SharedBase
                | SharedLimit
                | PrivateBase
                | PrivateLimit
                | FlatScratchBaseLo
                | FlatScratchBaseHi
        ) || matches!(named, PopsExitingWaveId | Vccz | Execz | SrcScc | Null)
    }

    /// The register of `bit_width` bits that has this one's name in assembly.
    ///
    /// That is the register itself, or another width of `null`, an aperture or the scratch base.
    ///
    /// ```
    /// use amdgpu_regs::Special;
    ///
    /// assert_eq!(Special::Null.reg().at_bit_width(64), Some(Special::Null64.reg()));
    /// assert_eq!(Special::Vcc.reg().at_bit_width(32), None);
    /// ```
    #[inline]
    pub const fn at_bit_width(self, bit_width: u32) -> Option<Self> {
        if self.bit_width() == bit_width {
            return Some(self);
        }
        let Some(special) = self.special() else {
            return None;
        };
        let mut rest = ALL;
        while let [other, others @ ..] = rest {
            if other.named_form() as u8 == special.named_form() as u8
                && other.reg().bit_width() == bit_width
            {
                return Some(other.reg());
            }
            rest = others;
        }
        None
    }
}
