//! The formats of typed buffer instructions.
//!
//! Before gfx10 the field is a 4-bit data format and a 3-bit number format. From gfx10 on it
//! numbers the combinations that exist, in the same order; gfx11 drops fourteen of them.

use core::fmt;

use amdgpu_targets::Generation::{self, Gfx8, Gfx10, Gfx11};
use amdgpu_targets::Target;

use super::control;
use crate::{Modifier, ModifierError, ModifierKind};

/// 8-bit data, read as `UNORM`.
pub(crate) const DEFAULT: (usize, usize) = (1, 0);

/// Each data format, with a bit for each number format that it has on gfx10 and from gfx11 on.
const DATA_FORMATS: [(&str, u8, u8); 16] = [
    ("INVALID", 0x01, 0x01),
    ("8", 0x3f, 0x3f),
    ("16", 0xbf, 0xbf),
    ("8_8", 0x3f, 0x3f),
    ("32", 0xb0, 0xb0),
    ("16_16", 0xbf, 0xbf),
    ("10_11_11", 0xbf, 0x80),
    ("11_11_10", 0xbf, 0x80),
    ("10_10_10_2", 0x3f, 0x33),
    ("2_10_10_10", 0x3f, 0x3f),
    ("8_8_8_8", 0x3f, 0x3f),
    ("32_32", 0xb0, 0xb0),
    ("16_16_16_16", 0xbf, 0xbf),
    ("32_32_32", 0xb0, 0xb0),
    ("32_32_32_32", 0xb0, 0xb0),
    ("RESERVED_15", 0, 0),
];

pub(crate) fn data_format(name: &str) -> Option<usize> {
    DATA_FORMATS.iter().position(|&(known, ..)| known == name)
}

fn number_formats(generation: Generation) -> [&'static str; 8] {
    let sixth = if generation < Gfx8 {
        "SNORM_OGL"
    } else {
        "RESERVED_6"
    };
    [
        "UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", sixth, "FLOAT",
    ]
}

pub(crate) fn number_format(name: &str, generation: Generation) -> Option<usize> {
    number_formats(generation)
        .iter()
        .position(|&known| known == name)
}

pub(crate) fn unified_format(name: &str, generation: Generation) -> Option<(usize, usize)> {
    if name == "INVALID" {
        return Some((0, 0));
    }
    let (data, number) = name.rsplit_once('_')?;
    Some((
        data_format(data).filter(|&data| data != 0)?,
        number_format(number, generation)?,
    ))
}

pub(crate) fn field(data: usize, number: usize, generation: Generation) -> Option<i64> {
    if generation < Gfx10 {
        return Some((data | number << 4) as i64);
    }
    let numbers = |data: usize| {
        if generation < Gfx11 {
            DATA_FORMATS[data].1
        } else {
            DATA_FORMATS[data].2
        }
    };
    let earlier: u32 = (0..data).map(|data| numbers(data).count_ones()).sum();
    let within = (numbers(data) & ((1 << number) - 1)).count_ones();
    (numbers(data) >> number & 1 == 1).then_some((earlier + within).into())
}

control! {
    /// How a typed buffer instruction converts its data.
    BufferFormat
}

impl BufferFormat {
    fn parts(self) -> Option<(usize, usize)> {
        let mut all =
            (0..DATA_FORMATS.len()).flat_map(|data| (0..8).map(move |number| (data, number)));
        all.find(|&(data, number)| {
            field(data, number, self.processor.generation()) == Some(self.bits.into())
        })
    }

    /// The widths of the channels, such as `16_16`, and how they are read, such as `FLOAT`.
    /// `None` if the processor has no such format.
    pub fn names(self) -> Option<(&'static str, &'static str)> {
        let (data, number) = self.parts()?;
        Some((
            DATA_FORMATS[data].0,
            number_formats(self.processor.generation())[number],
        ))
    }

    /// The modifier that asks `target` for this format, which it may number otherwise.
    ///
    /// # Errors
    ///
    /// `target` has no such format.
    pub fn to_modifier(self, target: Target) -> Result<Modifier, ModifierError> {
        let generation = target.generation();
        let value = match self.names() {
            _ if generation == self.processor.generation() => Some(self.bits.into()),
            Some((data, number)) => data_format(data)
                .zip(number_format(number, generation))
                .and_then(|(data, number)| field(data, number, generation)),
            None => None,
        };
        value
            .map(|value| Modifier::new(ModifierKind::Format, value))
            .ok_or(ModifierError::ForeignFormat {
                value: self.bits.into(),
                made_for: self.processor,
                processor: target.processor(),
            })
    }
}

/// What follows `format:`. Before gfx10, a part that is at its default is left out.
impl fmt::Display for BufferFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((parts, (data, number))) = self.parts().zip(self.names()) else {
            return write!(f, "{}", self.bits);
        };
        match (self.processor.generation() >= Gfx10, parts) {
            (true, (0, _)) => f.write_str("[BUF_FMT_INVALID]"),
            (true, _) => write!(f, "[BUF_FMT_{data}_{number}]"),
            _ if parts.1 == DEFAULT.1 => write!(f, "[BUF_DATA_FORMAT_{data}]"),
            _ if parts.0 == DEFAULT.0 => write!(f, "[BUF_NUM_FORMAT_{number}]"),
            _ => write!(f, "[BUF_DATA_FORMAT_{data},BUF_NUM_FORMAT_{number}]"),
        }
    }
}
