//! The spellings of a number in assembly.

use core::str::FromStr;

use amdgpu_targets::Excerpt;

use crate::{ConstantError, Number};

impl Number {
    /// The length of the number that `text` starts with, valid or not. There is no sign.
    #[cfg(feature = "instructions")]
    #[inline]
    pub(crate) fn token_len(text: &[u8]) -> usize {
        let exponent = if matches!(text, [b'0', b'x' | b'X', ..]) {
            b'p'
        } else {
            b'e'
        };
        let mut len = 0;
        while let Some(&byte) = text.get(len) {
            let is_exponent_sign =
                matches!(byte, b'+' | b'-') && len > 0 && text[len - 1] | 0x20 == exponent;
            if !(byte.is_ascii_alphanumeric() || byte == b'.' || is_exponent_sign) {
                break;
            }
            len += 1;
        }
        len
    }

    /// The value of one token.
    #[inline]
    pub(crate) fn from_token(token: &[u8]) -> Option<Self> {
        let integer = match token {
            [b'0', b'x' | b'X', rest @ ..] => match digits(rest, 16) {
                None => return hex_float(rest).map(Self::Float),
                integer => integer,
            },
            [b'0', b'b' | b'B', rest @ ..] => digits(rest, 2),
            [b'0', _, ..] => digits(token, 8),
            _ => digits(token, 10),
        };
        integer
            .map(Self::from)
            .or_else(|| decimal_float(token).map(Self::Float))
    }
}

#[inline]
fn digits(text: &[u8], radix: u32) -> Option<u64> {
    text.first()?;
    text.iter().try_fold(0_u64, |value, &byte| {
        value
            .checked_mul(radix.into())?
            .checked_add(char::from(byte).to_digit(radix)?.into())
    })
}

fn decimal_float(token: &[u8]) -> Option<f64> {
    let text = core::str::from_utf8(token).ok()?;
    let is_float = matches!(token, [b'0'..=b'9' | b'.', ..]) && text.contains(['.', 'e', 'E']);
    text.parse()
        .ok()
        .filter(|value: &f64| is_float && value.is_finite())
}

/// What follows `0x` in `0x1.8p3`.
fn hex_float(token: &[u8]) -> Option<f64> {
    let (mantissa, exponent) = core::str::from_utf8(token).ok()?.split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut exponent = i64::from(exponent.parse::<i16>().ok()?) - 4 * fraction.len() as i64;
    let mut significand = 0_u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if significand >> 60 == 0 {
            significand = significand << 4 | digit;
        } else {
            // A digit beyond the precision only breaks a tie.
            significand |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    // Two steps reach the whole range, and only the second can round.
    let power = |exponent: i64| f64::from_bits(((exponent.clamp(-1022, 1023) + 1023) as u64) << 52);
    let value = significand as f64 * power(exponent / 2) * power(exponent - exponent / 2);
    value.is_finite().then_some(value)
}

impl FromStr for Number {
    type Err = ConstantError;

    fn from_str(text: &str) -> Result<Self, ConstantError> {
        let number = match text.trim().as_bytes() {
            [b'-', rest @ ..] => Self::from_token(rest)
                .filter(|number| !matches!(number, Self::Int(-0x7fff_ffff_ffff_ffff..0)))
                .map(Self::negated),
            [b'+', rest @ ..] | rest => Self::from_token(rest),
        };
        number.ok_or(ConstantError::NotANumber {
            text: Excerpt::new(text),
        })
    }
}
