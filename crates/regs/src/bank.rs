//! A wave has four files of numbered 32-bit registers, and some registers that have only a name.

/// The file that a register belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[non_exhaustive]
pub enum Bank {
    /// Scalar registers, `s0` onward: one value for the whole wave.
    #[strum(to_string = "SGPR")]
    Sgpr,
    /// Trap temporaries, `ttmp0` onward: scalar registers that only a trap handler may write.
    #[strum(to_string = "TTMP")]
    Ttmp,
    /// Vector registers, `v0` onward: one value for each lane.
    #[strum(to_string = "VGPR")]
    Vgpr,
    /// Accumulation registers, `a0` onward: vector registers for matrix instructions.
    #[strum(to_string = "AGPR")]
    Agpr,
    /// The registers that have a name and no number: see [`Special`](crate::Special).
    #[strum(to_string = "special register")]
    Special,
}

impl Bank {
    pub(crate) const COUNT: usize = 5;
    pub(crate) const ALL: [Self; Self::COUNT] = [
        Self::Sgpr,
        Self::Ttmp,
        Self::Vgpr,
        Self::Agpr,
        Self::Special,
    ];
    pub(crate) const NUMBERED: [Self; 4] = [Self::Sgpr, Self::Ttmp, Self::Vgpr, Self::Agpr];

    /// Whether this is the VGPRs or the AGPRs.
    #[inline]
    pub const fn is_vector(self) -> bool {
        matches!(self, Self::Vgpr | Self::Agpr)
    }

    /// The most dwords that any processor has in this bank.
    #[inline]
    pub(crate) const fn capacity(self) -> u32 {
        match self {
            Self::Sgpr => 106,
            Self::Ttmp => 16,
            Self::Vgpr => 1024,
            Self::Agpr => 256,
            Self::Special => 64,
        }
    }

    /// What every processor requires a tuple's first number to be a multiple of.
    #[inline]
    pub(crate) const fn tuple_alignment(self, dwords: u32) -> u32 {
        match dwords {
            _ if self.is_vector() => 1,
            0 | 1 => 1,
            2 => 2,
            _ => 4,
        }
    }

    /// What a register's number follows in assembly.
    pub(crate) const fn prefix(self) -> &'static str {
        ["s", "ttmp", "v", "a", ""][self as usize]
    }

    /// What a register's number follows in MIR.
    pub(crate) const fn mir_prefix(self) -> &'static str {
        ["sgpr", "ttmp", "vgpr", "agpr", ""][self as usize]
    }
}
