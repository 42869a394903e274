//! Registers whose numbers `finish` chooses.

use std::fmt;
use std::ops::{Neg, Range};

use amdgpu_body::{Half, Virtual};
use amdgpu_operands::SourceModifiers;
use amdgpu_regs::Bank;

use super::argument::Argument;
use super::error::BuildError;
use super::shared::Builder;

/// A tuple of SGPRs, VGPRs or AGPRs that is a register of its own, or a part of one. It stands
/// wherever a register does, may be set many times and in parts, and needs no release.
///
/// Asking for a part that it lacks gives one that every instruction refuses. It prints as `%v3[0:1]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VirtualReg {
    /// Tells the tuples of two builders apart.
    pub(super) stamp: u32,
    pub(super) part: Virtual,
    /// The first thing that was asked of `part` and that it lacks.
    pub(super) lacks: Option<Lack>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Lack {
    Dwords(u32, u32),
    Half,
}

impl fmt::Display for Lack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dwords(start, end) => write!(f, "dwords {start}..{end}"),
            Self::Half => f.write_str("16-bit half"),
        }
    }
}

impl VirtualReg {
    /// SGPRs, VGPRs or AGPRs.
    pub const fn bank(self) -> Bank {
        self.part.bank()
    }

    /// Its length. A half counts as 1.
    pub const fn dwords(self) -> u32 {
        self.part.dwords()
    }

    /// Its dword with this index, counted from 0.
    #[must_use]
    pub fn at(self, index: u32) -> Self {
        self.slice(index..index.saturating_add(1))
    }

    /// Its dwords in this range.
    #[must_use]
    pub fn slice(self, dwords: Range<u32>) -> Self {
        let part = (self.part).subreg(dwords.start, dwords.end.saturating_sub(dwords.start));
        self.narrowed(part, Lack::Dwords(dwords.start, dwords.end))
    }

    /// Bits 0 to 15 of a single register.
    #[must_use]
    pub fn lo16(self) -> Self {
        self.narrowed(self.part.with_half(Half::Low), Lack::Half)
    }

    /// Bits 16 to 31 of a single register.
    #[must_use]
    pub fn hi16(self) -> Self {
        self.narrowed(self.part.with_half(Half::High), Lack::Half)
    }

    /// Its absolute value, as a source.
    pub fn abs(self) -> Argument {
        Argument::from(self).with_modifiers(SourceModifiers::ABS)
    }

    fn narrowed(self, part: Option<Virtual>, lack: Lack) -> Self {
        match (self.lacks, part) {
            (Some(_), _) => self,
            (None, Some(part)) => Self { part, ..self },
            (None, None) => Self {
                lacks: Some(lack),
                ..self
            },
        }
    }

    /// What a [`Report`](super::Report) knows it by. `stamps` are those of the builder's tuples.
    #[inline]
    pub(super) fn checked(self, stamps: &[u32]) -> Result<Virtual, BuildError> {
        match self.lacks {
            _ if stamps.get(self.part.index()) != Some(&self.stamp) => {
                Err(BuildError::ForeignRegister { reg: self })
            }
            Some(lack) => Err(BuildError::NoSuchPart {
                reg: self,
                part: lack.to_string(),
            }),
            None => Ok(self.part),
        }
    }
}

impl Neg for VirtualReg {
    type Output = Argument;

    fn neg(self) -> Argument {
        -Argument::from(self)
    }
}

impl fmt::Display for VirtualReg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.part.fmt(f)
    }
}

impl<L> Builder<L> {
    /// A new virtual tuple of SGPRs.
    ///
    /// # Errors
    ///
    /// It is empty, or longer than 255 dwords or than the processor's file.
    pub fn virtual_sgprs(&mut self, dwords: u32) -> Result<VirtualReg, BuildError> {
        self.code.new_virtual(Bank::Sgpr, dwords)
    }

    /// A new virtual tuple of VGPRs.
    ///
    /// # Errors
    ///
    /// As for [`virtual_sgprs`](Self::virtual_sgprs).
    pub fn virtual_vgprs(&mut self, dwords: u32) -> Result<VirtualReg, BuildError> {
        self.code.new_virtual(Bank::Vgpr, dwords)
    }

    /// A new virtual tuple of AGPRs.
    ///
    /// # Errors
    ///
    /// As for [`virtual_sgprs`](Self::virtual_sgprs), or the processor has no AGPRs.
    pub fn virtual_agprs(&mut self, dwords: u32) -> Result<VirtualReg, BuildError> {
        self.code.new_virtual(Bank::Agpr, dwords)
    }

    /// New virtual SGPRs with a bit for each lane.
    ///
    /// # Errors
    ///
    /// None that a processor with instructions can give.
    pub fn virtual_mask(&mut self) -> Result<VirtualReg, BuildError> {
        self.virtual_sgprs(self.exec().dwords())
    }
}
