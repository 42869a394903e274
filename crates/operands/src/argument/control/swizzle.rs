//! The lane patterns of `ds_swizzle_b32`.
//!
//! With bit 15 clear, the offset holds three 5-bit masks, and a lane reads lane
//! `(id & and | or) ^ xor`. The top bits of the other modes are `1000`, `1100` and `1110`.

use core::fmt::{self, Write};

use amdgpu_targets::Generation;

use super::control;
use crate::{Modifier, ModifierKind};

pub(crate) const QUAD_PERM: u16 = 0x8000;
/// These two are from gfx9 on.
pub(crate) const ROTATE: u16 = 0xc000;
pub(crate) const FFT: u16 = 0xe000;

control! {
    /// Which lane each lane of `ds_swizzle_b32` reads, as its `offset` says.
    Swizzle
}

impl From<Swizzle> for Modifier {
    fn from(swizzle: Swizzle) -> Self {
        Self::new(ModifierKind::Swizzle, swizzle.bits.into())
    }
}

fn write_masks(bits: u16, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let [and, or, xor] = [0, 5, 10].map(|shift| bits >> shift & 31);
    let group = 32 - and;
    match (and, or, xor) {
        (31, 0, _) if xor.is_power_of_two() => write!(f, "swizzle(SWAP,{xor})"),
        (31, 0, 1..) if (xor + 1).is_power_of_two() => write!(f, "swizzle(REVERSE,{})", xor + 1),
        (..31, _, 0) if group.is_power_of_two() && or < group => {
            write!(f, "swizzle(BROADCAST,{group},{or})")
        }
        _ => {
            f.write_str("swizzle(BITMASK_PERM,\"")?;
            let (from_zeros, from_ones) = (or ^ xor, (and | or) ^ xor);
            for bit in (0..5).rev() {
                f.write_char(
                    ['0', 'p', 'i', '1']
                        [usize::from((from_zeros >> bit & 1) << 1 | from_ones >> bit & 1)],
                )?;
            }
            f.write_str("\")")
        }
    }
}

/// What follows `offset:`.
impl fmt::Display for Swizzle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (bits, has_new_modes) = (self.bits, self.processor.generation() >= Generation::Gfx9);
        match bits {
            FFT.. if has_new_modes => write!(f, "swizzle(FFT,{})", bits & 31),
            ROTATE.. if has_new_modes => {
                write!(f, "swizzle(ROTATE,{},{})", bits >> 10 & 1, bits >> 5 & 31)
            }
            ..QUAD_PERM => write_masks(bits, f),
            _ if bits & 0xff00 == QUAD_PERM => {
                let [a, b, c, d] = [0, 2, 4, 6].map(|shift| bits >> shift & 3);
                write!(f, "swizzle(QUAD_PERM,{a},{b},{c},{d})")
            }
            _ => write!(f, "{bits}"),
        }
    }
}
