//! A value arrives in a register or on the stack, and may share a dword with others.

use core::fmt;
use core::str::FromStr;

use amdgpu_regs::Reg;
use amdgpu_targets::Excerpt;

use super::InputError;

const WHOLE: u32 = u32::MAX;

/// A register or a stack offset, and perhaps a mask that selects some of its bits.
///
/// Prints and parses as `s[4:5]` or `stack+8`, and with a mask as `v31[19:10]`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[doc(alias = "ArgDescriptor")]
pub struct Location {
    place: Place,
    mask: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Reg(Reg),
    Stack(u32),
}

impl Location {
    /// The whole of `reg`.
    #[doc(alias = "createRegister")]
    #[inline]
    pub const fn reg(reg: Reg) -> Self {
        Self {
            place: Place::Reg(reg),
            mask: WHOLE,
        }
    }

    /// `offset_bytes` into each lane's stack arguments, which start at the stack pointer.
    #[doc(alias = "createStack")]
    #[inline]
    pub const fn stack(offset_bytes: u32) -> Self {
        Self {
            place: Place::Stack(offset_bytes),
            mask: WHOLE,
        }
    }

    /// Only the bits in `mask` of the same register or slot. All ones removes any mask.
    ///
    /// # Errors
    ///
    /// The mask is not one run of bits, or the register is not 32 bits wide.
    #[doc(alias = "createArg")]
    #[inline]
    pub const fn with_mask(self, mask: u32) -> Result<Self, InputError> {
        if mask == 0 || mask.leading_zeros() + mask.count_ones() + mask.trailing_zeros() != 32 {
            return Err(InputError::BrokenMask { mask });
        }
        match self.place {
            Place::Reg(reg) if mask != WHOLE && reg.bit_width() != 32 => {
                Err(InputError::MaskedWidth {
                    mask,
                    bits: reg.bit_width(),
                })
            }
            place => Ok(Self { place, mask }),
        }
    }

    /// The `width` bits from bit `shift` of the same dword.
    pub(crate) const fn field(self, shift: u32, width: u32) -> Self {
        Self {
            place: self.place,
            mask: WHOLE >> (32 - width) << shift,
        }
    }

    /// The register, unless this is on the stack.
    #[doc(alias = "getRegister")]
    #[inline]
    pub const fn as_reg(self) -> Option<Reg> {
        match self.place {
            Place::Reg(reg) => Some(reg),
            Place::Stack(_) => None,
        }
    }

    /// The stack offset, unless this is in a register.
    #[doc(alias = "getStackOffset")]
    #[inline]
    pub const fn stack_offset_bytes(self) -> Option<u32> {
        match self.place {
            Place::Reg(_) => None,
            Place::Stack(offset) => Some(offset),
        }
    }

    /// The bits that hold the value, unless all do.
    #[doc(alias("getMask", "isMasked"))]
    #[inline]
    pub const fn mask(self) -> Option<u32> {
        if self.mask == WHOLE {
            None
        } else {
            Some(self.mask)
        }
    }

    /// The value that is here, when the register or slot holds `dword`.
    #[inline]
    pub const fn extract(self, dword: u32) -> u32 {
        (dword & self.mask) >> self.shift()
    }

    /// The same register or slot, with no mask.
    #[inline]
    pub(crate) const fn whole(self) -> Self {
        self.field(0, 32)
    }

    /// The lowest bit of the value.
    #[inline]
    pub(crate) const fn shift(self) -> u32 {
        self.mask.trailing_zeros()
    }

    /// Whether the two share a bit. A stack location counts as one dword.
    pub const fn overlaps(self, other: Self) -> bool {
        let shares_bits = self.mask & other.mask != 0;
        match (self.place, other.place) {
            (Place::Reg(one), Place::Reg(other)) => one.overlaps(other) && shares_bits,
            (Place::Stack(one), Place::Stack(other)) if one == other => shares_bits,
            (Place::Stack(one), Place::Stack(other)) => one.abs_diff(other) < 4,
            _ => false,
        }
    }
}

impl From<Reg> for Location {
    fn from(reg: Reg) -> Self {
        Self::reg(reg)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place {
            // `Debug` keeps the width of a register such as `null`, so that it parses back.
            Place::Reg(reg) => write!(f, "{reg:?}")?,
            Place::Stack(offset) => write!(f, "stack+{offset}")?,
        }
        match self.mask() {
            Some(mask) => write!(f, "[{}:{}]", mask.ilog2(), self.shift()),
            None => Ok(()),
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Location {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let text = text.trim();
        let found = parse_whole(text)
            .map(|whole| (whole, WHOLE))
            .or_else(|| parse_masked(text));
        let (whole, mask) = found.ok_or(InputError::MalformedLocation {
            text: Excerpt::new(text),
        })?;
        whole.with_mask(mask)
    }
}

fn parse_whole(text: &str) -> Option<Location> {
    match text.strip_prefix("stack+") {
        Some(offset) => offset.parse().ok().map(Location::stack),
        None => text.parse().ok().map(Location::reg),
    }
}

fn parse_masked(text: &str) -> Option<(Location, u32)> {
    let (whole, bits) = text.strip_suffix(']')?.rsplit_once('[')?;
    let (high, low) = bits.split_once(':')?;
    let up_to_high = WHOLE >> 31u32.checked_sub(high.parse().ok()?)?;
    Some((
        parse_whole(whole)?,
        up_to_high & WHOLE.checked_shl(low.parse().ok()?)?,
    ))
}
