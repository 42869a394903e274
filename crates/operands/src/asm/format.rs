//! `format:[..]`: the formats of typed buffer instructions.
//!
//! Before gfx10 the field is a 4-bit data format and a 3-bit number format. From gfx10 on it
//! numbers the combinations that exist, in the same order; gfx11 drops fourteen of them.

use amdgpu_targets::Generation::{self, Gfx8, Gfx10, Gfx11};

use super::cursor::{Cursor, Parsed};
use super::problem::Problem;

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

fn data_format(name: &str) -> Option<usize> {
    DATA_FORMATS.iter().position(|&(known, ..)| known == name)
}

fn number_format(name: &str, generation: Generation) -> Option<usize> {
    let sixth = if generation < Gfx8 {
        "SNORM_OGL"
    } else {
        "RESERVED_6"
    };
    let names = [
        "UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", sixth, "FLOAT",
    ];
    names.iter().position(|&known| known == name)
}

fn unified_format(name: &str, generation: Generation) -> Option<(usize, usize)> {
    if name == "INVALID" {
        return Some((0, 0));
    }
    let (data, number) = name.rsplit_once('_')?;
    Some((
        data_format(data).filter(|&data| data != 0)?,
        number_format(number, generation)?,
    ))
}

fn field(data: usize, number: usize, generation: Generation) -> Option<i64> {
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

impl Cursor<'_> {
    /// Takes what follows `format:[`, and gives the format field.
    pub(super) fn buffer_format(&mut self) -> Parsed<i64> {
        let (start, generation) = (self.token_start(), self.target.generation());
        let (mut data, mut number, mut is_unified) = (None, None, false);
        loop {
            let word = self.peek_word();
            let named = |prefix| word.strip_prefix(prefix);
            let unified = named("BUF_FMT_").and_then(|name| unified_format(name, generation));
            let new_data = named("BUF_DATA_FORMAT_")
                .and_then(data_format)
                .or(unified.map(|both| both.0));
            let new_number =
                named("BUF_NUM_FORMAT_").and_then(|name| number_format(name, generation));
            let new_number = new_number.or(unified.map(|both| both.1));
            if new_data.or(new_number).is_none() {
                return self.fail_at_token(|name| Problem::UnknownName {
                    what: "buffer format",
                    name,
                });
            }
            if data.and(new_data).or(number.and(new_number)).is_some() {
                return self.fail_at_token(|name| Problem::Repeated { name });
            }
            (data, number, is_unified) = (
                data.or(new_data),
                number.or(new_number),
                is_unified || unified.is_some(),
            );
            self.word();
            if !self.eat(b',') {
                break;
            }
        }
        let field = field(data.unwrap_or(1), number.unwrap_or(0), generation);
        self.require(
            start,
            field.is_some() && (generation >= Gfx10 || !is_unified),
        )?;
        self.expect(b']')?;
        Ok(field.unwrap_or_default())
    }
}
