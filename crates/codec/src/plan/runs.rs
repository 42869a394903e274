//! Reading and testing the bits of an instruction, with no branch on where they lie.

use amdgpu_operands::layout::Bytes;

use super::bits;
use super::codes::CODES;

/// Consecutive bits of a table's index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Run {
    pub mask: u16,
    /// The run lies in the two bytes from this one, which turn this far left to bring it to its place.
    byte: u8,
    rotation: u8,
}

impl Run {
    /// The bits of `mask`, of which the lowest is bit `position` of the instruction.
    pub fn new(position: u32, mask: u32) -> Self {
        Self {
            mask: mask as u16,
            byte: (position / 8) as u8,
            rotation: (mask.trailing_zeros().wrapping_sub(position % 8) % 16) as u8,
        }
    }

    /// Its bits in the instruction.
    pub fn footprint(self) -> u128 {
        u128::from(self.mask.rotate_right(self.rotation.into())) << (8 * (self.byte % 16))
    }

    #[inline(always)]
    pub fn read(&self, bytes: &Bytes) -> u16 {
        let first = usize::from(self.byte % 16);
        u16::from_le_bytes([bytes[first], bytes[first + 1]]).rotate_left(self.rotation.into())
            & self.mask
    }
}

/// A run that lies in the first eight bytes, which are read at once, and the bits that it flips.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Near {
    mask: u32,
    flipped: u32,
    rotation: u32,
}

impl Near {
    pub fn new(run: Run, flipped: u16) -> Option<Self> {
        let place = u64::try_from(run.footprint()).ok()?;
        let mask = u32::from(run.mask);
        Some(Self {
            mask,
            flipped: flipped.into(),
            rotation: mask.trailing_zeros().wrapping_sub(place.trailing_zeros()) % 64,
        })
    }

    #[inline(always)]
    pub fn code(&self, first_bits: u64) -> usize {
        (first_bits.rotate_left(self.rotation) as u32 & self.mask ^ self.flipped) as usize % CODES
    }
}

/// Some bits, and the values that they should have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pattern {
    pub mask: u128,
    pub bits: u128,
}

impl Pattern {
    pub const NEVER: Self = Self { mask: 0, bits: 1 };

    /// None of these bits is set.
    pub fn clear(mask: u128) -> Self {
        Self { mask, bits: 0 }
    }

    /// Both hold.
    pub fn and(self, other: Self) -> Self {
        let (mask, bits) = (self.mask | other.mask, self.bits | other.bits);
        match bits & self.mask == self.bits && bits & other.mask == other.bits {
            true => Self { mask, bits },
            false => Self::NEVER,
        }
    }

    #[inline(always)]
    pub fn holds(&self, bytes: &Bytes) -> bool {
        bits(bytes) & self.mask == self.bits
    }

    /// The same for the first eight bytes alone. It never holds if it asks about others.
    pub fn near(self) -> NearPattern {
        match (self.mask.try_into(), self.bits.try_into()) {
            (Ok(mask), Ok(bits)) => NearPattern { mask, bits },
            _ => NearPattern { mask: 0, bits: 1 },
        }
    }
}

/// A pattern in the first eight bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NearPattern {
    mask: u64,
    bits: u64,
}

impl NearPattern {
    #[inline(always)]
    pub fn holds(&self, first_bits: u64) -> bool {
        first_bits & self.mask == self.bits
    }
}
