//! The constant offsets of memory instructions.
//!
//! | | gfx6 | gfx7 | gfx8 | gfx9 | gfx10 | gfx11 | gfx12 |
//! |---|---|---|---|---|---|---|---|
//! | flat | | 0 | 0 | u12 | u11 | u12 | i24 |
//! | global, scratch | | | | i13 | i12 | i13 | i24 |
//! | SMEM | u8 dwords | u32 dwords | u20 | i21 | i21 | i21 | i24 |
//! | SMEM buffer | u8 dwords | u32 dwords | u20 | u20 | u20 | u20 | u23 |
//! | buffer | u12 | u12 | u12 | u12 | u12 | u12 | u23 |
//!
//! DS has 16 unsigned bits, or two offsets of 8, on every processor.

use core::ops::RangeInclusive;

use amdgpu_targets::{Features, Generation, Processor, Target};
use strum::VariantArray;

use crate::value::value_type::sign_extend;

/// The kinds of memory instruction whose offsets differ.
///
/// ```
/// use amdgpu_operands::{EncodedOffset, OffsetKind, Processor};
///
/// let target = Processor::Gfx1030.target();
/// assert_eq!(OffsetKind::Global.range(target), Some(-2048..=2047));
/// assert_eq!(OffsetKind::Global.encode(-1, target), Ok(EncodedOffset::Field(0xfff)));
/// assert!(OffsetKind::Flat.encode(-1, target).is_err());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum OffsetKind {
    /// `flat_*`.
    Flat,
    /// `global_*`.
    Global,
    /// `scratch_*`.
    Scratch,
    /// Scalar memory through a 64-bit address, as in `s_load_dword`.
    #[strum(serialize = "SMEM")]
    Smem,
    /// Scalar memory through a resource descriptor, as in `s_buffer_load_dword`.
    #[strum(serialize = "SMEM buffer")]
    SmemBuffer,
    /// `buffer_*` and `tbuffer_*`.
    Buffer,
    /// A DS instruction with one address.
    #[strum(serialize = "DS")]
    Ds,
    /// Either offset of a DS instruction with two addresses, in elements.
    #[strum(serialize = "two-address DS")]
    DsPair,
}

/// An offset as an instruction holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EncodedOffset {
    /// The bits of the offset field.
    Field(u32),
    /// A dword after the instruction, for a scalar offset over 255 on gfx7.
    Literal(u32),
}

#[derive(Clone, Copy)]
enum Sign {
    Signed,
    Unsigned,
    /// The field has a sign bit that must be clear.
    NonNegative,
}

impl OffsetKind {
    /// Every kind.
    pub fn iter() -> impl ExactSizeIterator<Item = Self> + Clone {
        Self::VARIANTS.iter().copied()
    }

    #[inline]
    const fn field(self, target: Target) -> Option<(u32, Sign)> {
        use Generation::*;
        use Sign::*;

        let generation = target.generation();
        let flat_bits = if matches!(generation, Gfx10) { 12 } else { 13 };
        Some(match (self, generation) {
            (Self::Flat, _) if !target.has(Features::FLAT_ADDRESS_SPACE) => return None,
            (Self::Global, _) if !target.has(Features::FLAT_GLOBAL_INSTS) => return None,
            (Self::Scratch, _) if !target.has(Features::FLAT_SCRATCH_INSTS) => return None,
            (Self::Flat, _) if !target.has(Features::FLAT_INST_OFFSETS) => (0, Unsigned),
            (Self::Ds, _) => (16, Unsigned),
            (Self::DsPair, _) => (8, Unsigned),
            (Self::Buffer | Self::SmemBuffer, _) if generation.is_at_least(Gfx12) => {
                (24, NonNegative)
            }
            (_, _) if generation.is_at_least(Gfx12) => (24, Signed),
            (Self::Flat, _) => (flat_bits, NonNegative),
            (Self::Global | Self::Scratch, _) => (flat_bits, Signed),
            (Self::Buffer, _) => (12, Unsigned),
            (Self::Smem | Self::SmemBuffer, Gfx6 | Gfx7) => (8, Unsigned),
            (Self::Smem | Self::SmemBuffer, Gfx8) => (20, Unsigned),
            (Self::Smem, _) => (21, Signed),
            (Self::SmemBuffer, _) => (21, NonNegative),
        })
    }

    #[inline]
    const fn is_smem(self) -> bool {
        matches!(self, Self::Smem | Self::SmemBuffer)
    }

    /// The width of the offset field, with any sign bit, or `None` if `target` has no such
    /// instructions.
    #[doc(alias = "getNumFlatOffsetBits")]
    #[inline]
    pub const fn bit_width(self, target: Target) -> Option<u32> {
        match self.field(target) {
            Some((bit_width, _)) => Some(bit_width),
            None => None,
        }
    }

    /// Whether the offset may be negative.
    #[doc(alias("hasSMRDSignedImmOffset", "allowNegativeFlatOffset"))]
    #[inline]
    pub const fn is_signed(self, target: Target) -> bool {
        matches!(self.field(target), Some((_, Sign::Signed)))
    }

    /// The bytes in one step of the offset: 4 for scalar memory before gfx8, and otherwise 1.
    ///
    /// `None` for [`DsPair`](Self::DsPair), whose step is the instruction's element.
    #[doc(alias = "convertSMRDOffsetUnits")]
    #[inline]
    pub const fn unit_bytes(self, target: Target) -> Option<u32> {
        match self {
            Self::DsPair => None,
            _ if self.is_smem() && !target.generation().is_at_least(Generation::Gfx8) => Some(4),
            _ => Some(1),
        }
    }

    /// The legal offsets as assembly writes them, in [units](Self::unit_bytes), or `None` if
    /// `target` has no such instructions.
    #[doc(alias("isLegalSMRDEncodedSignedOffset", "isLegalSMRDEncodedUnsignedOffset"))]
    #[doc(alias("isLegalFLATOffset", "getMaxMUBUFImmOffset"))]
    #[inline]
    pub const fn range(self, target: Target) -> Option<RangeInclusive<i64>> {
        let Some((bit_width, sign)) = self.field(target) else {
            return None;
        };
        let span = 1_i64 << bit_width;
        Some(match sign {
            _ if self.is_smem() && matches!(target.generation(), Generation::Gfx7) => {
                0..=u32::MAX as i64
            }
            Sign::Signed => -span / 2..=span / 2 - 1,
            Sign::Unsigned => 0..=span - 1,
            Sign::NonNegative => 0..=span / 2 - 1,
        })
    }

    /// The encoding of an offset in [units](Self::unit_bytes).
    ///
    /// # Errors
    ///
    /// The offset is out of [range](Self::range), or `target` has no such instructions.
    #[doc(alias("getSMRDEncodedOffset", "getSMRDEncodedLiteralOffset32"))]
    #[inline]
    pub const fn encode(self, offset: i64, target: Target) -> Result<EncodedOffset, OffsetError> {
        let (kind, processor) = (self, target.processor());
        let (Some(range), Some(bit_width)) = (self.range(target), self.bit_width(target)) else {
            return Err(OffsetError::NotOnProcessor { kind, processor });
        };
        let (least, greatest, mask) = (*range.start(), *range.end(), (1 << bit_width) - 1);
        if offset < least || offset > greatest {
            Err(OffsetError::OutOfRange {
                kind,
                offset,
                least,
                greatest,
                processor,
            })
        } else if offset > mask {
            Ok(EncodedOffset::Literal(offset as u32))
        } else {
            Ok(EncodedOffset::Field((offset & mask) as u32))
        }
    }

    /// The offset that an encoding stands for, in [units](Self::unit_bytes), or `None` if no legal
    /// offset has that encoding.
    #[inline]
    pub const fn decode(self, encoded: EncodedOffset, target: Target) -> Option<i64> {
        let Some((bit_width, sign)) = self.field(target) else {
            return None;
        };
        let (offset, is_held) = match encoded {
            EncodedOffset::Literal(offset) => (
                offset as i64,
                self.is_smem() && matches!(target.generation(), Generation::Gfx7),
            ),
            EncodedOffset::Field(field) => match sign {
                Sign::Signed => (
                    sign_extend(field as u64, bit_width),
                    field >> bit_width == 0,
                ),
                _ => (field as i64, field >> bit_width == 0),
            },
        };
        if is_held && self.encode(offset, target).is_ok() {
            Some(offset)
        } else {
            None
        }
    }
}

/// An offset that an instruction cannot hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are what each message names")]
pub enum OffsetError {
    /// The processor has no instructions of this kind.
    #[error("{processor} has no {kind} instructions")]
    #[non_exhaustive]
    NotOnProcessor {
        kind: OffsetKind,
        processor: Processor,
    },
    /// The offset is outside `least..=greatest`.
    #[error(
        "offset {offset} is out of range: {kind} offsets on {processor} go from {least} to {greatest}{}",
        match kind.unit_bytes(processor.target()) { Some(1) => " bytes", Some(_) => " dwords", None => " elements" }
    )]
    #[non_exhaustive]
    OutOfRange {
        kind: OffsetKind,
        offset: i64,
        least: i64,
        greatest: i64,
        processor: Processor,
    },
}

impl OffsetError {
    /// The legal offset that is nearest to the one given.
    pub const fn nearest(self) -> Option<i64> {
        match self {
            Self::NotOnProcessor { .. } => None,
            Self::OutOfRange {
                offset,
                least,
                greatest,
                ..
            } => Some(if offset < least { least } else { greatest }),
        }
    }
}
