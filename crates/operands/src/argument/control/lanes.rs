//! The controls of DPP, which reads another lane, and of SDWA, which reads part of a register.

use core::fmt;
use core::ops::Range;

use amdgpu_targets::Target;

use crate::ModifierKind::{self, *};
use crate::{Modifier, ModifierError};

/// Each control: its code for its least value, and that value.
const CODES: [(ModifierKind, u16, u16); 15] = [
    (QuadPerm, 0, 0),
    (RowShl, 0x101, 1),
    (RowShr, 0x111, 1),
    (RowRor, 0x121, 1),
    (WaveShl, 0x130, 1),
    (WaveRol, 0x134, 1),
    (WaveShr, 0x138, 1),
    (WaveRor, 0x13c, 1),
    (RowMirror, 0x140, 1),
    (RowHalfMirror, 0x141, 1),
    (RowBcast, 0x142, 15),
    (RowBcast, 0x143, 31),
    (RowNewbcast, 0x150, 0),
    (RowShare, 0x150, 0),
    (RowXmask, 0x160, 0),
];

/// Which lane each lane of a 16-lane DPP instruction reads: one of the
/// [modifiers that say so](ModifierKind::is_dpp_control), and its 9-bit code.
///
/// ```
/// use amdgpu_operands::{Processor, control::DppControl};
///
/// let on = |processor: Processor| DppControl::decode(0x153, processor.target()).map(|it| it.to_string());
/// assert_eq!(on(Processor::Gfx90a).unwrap(), "row_newbcast:3");
/// assert_eq!(on(Processor::Gfx1030).unwrap(), "row_share:3");
/// assert_eq!(on(Processor::Gfx900), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DppControl {
    modifier: Modifier,
    code: u16,
}

impl DppControl {
    /// The control that `modifier` is, or `None` if it is another modifier.
    ///
    /// # Errors
    ///
    /// The processor lacks the modifier, or it does not take the value.
    pub fn new(modifier: Modifier, target: Target) -> Result<Option<Self>, ModifierError> {
        modifier.validate(target)?;
        let value = modifier.value() as u16;
        let row = CODES
            .iter()
            .rfind(|&&(kind, _, least)| kind == modifier.kind() && least <= value);
        Ok(row.map(|&(_, first, least)| Self {
            modifier,
            code: first + value - least,
        }))
    }

    /// The control with this code. `None` if it is reserved on `target`.
    pub fn decode(code: u16, target: Target) -> Option<Self> {
        let mut earlier = CODES.iter().rev().filter(|&&(_, first, _)| first <= code);
        earlier.find_map(|&(kind, first, least)| {
            let modifier = Modifier::new(kind, i64::from(code - first) + i64::from(least));
            modifier.validate(target).ok()?;
            Self::new(modifier, target)
                .ok()
                .flatten()
                .filter(|found| found.code == code)
        })
    }

    /// The code that goes in the instruction.
    pub const fn encode(self) -> u16 {
        self.code
    }
}

impl From<DppControl> for Modifier {
    fn from(control: DppControl) -> Self {
        control.modifier
    }
}

impl fmt::Display for DppControl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.modifier.fmt(f)
    }
}

/// The part of a register that `dst_sel`, `src0_sel` or `src1_sel` names. Every processor with
/// SDWA encodes it alike.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString, strum::FromRepr,
)]
#[allow(missing_docs, reason = "`bit_range` says what each is")]
#[repr(u8)]
pub enum SdwaSelect {
    #[strum(serialize = "BYTE_0")]
    Byte0,
    #[strum(serialize = "BYTE_1")]
    Byte1,
    #[strum(serialize = "BYTE_2")]
    Byte2,
    #[strum(serialize = "BYTE_3")]
    Byte3,
    #[strum(serialize = "WORD_0")]
    Word0,
    #[strum(serialize = "WORD_1")]
    Word1,
    #[strum(serialize = "DWORD")]
    Dword,
}

impl SdwaSelect {
    /// The selection that a modifier's value means. `None` from 7 on.
    pub fn decode(value: i64) -> Option<Self> {
        Self::from_repr(value.try_into().ok()?)
    }

    /// The value of the modifier.
    pub const fn encode(self) -> i64 {
        self as i64
    }

    /// The bits of the register that it selects.
    pub const fn bit_range(self) -> Range<u32> {
        match self as u32 {
            byte @ ..4 => 8 * byte..8 * byte + 8,
            word @ ..6 => 16 * (word - 4)..16 * (word - 3),
            _ => 0..32,
        }
    }
}
