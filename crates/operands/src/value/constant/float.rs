//! The four floating-point formats that operands read.

use crate::ValueType;

/// 1/(2π) as disassemblers print it for types of up to 32 bits.
pub(super) const PRINTED_INV_2PI: f64 = 0.159_154_94;

/// A binary format: a sign bit, an exponent and a fraction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Format {
    exponent_bits: u32,
    pub fraction_bits: u32,
    /// The hardware's 1/(2π), which for `bf16` and `f64` is not the nearest value.
    pub inv_2pi: u64,
}

pub(super) const F16: Format = Format {
    exponent_bits: 5,
    fraction_bits: 10,
    inv_2pi: 0x3118,
};
pub(super) const BF16: Format = Format {
    exponent_bits: 8,
    fraction_bits: 7,
    inv_2pi: 0x3e22,
};
pub(super) const F32: Format = Format {
    exponent_bits: 8,
    fraction_bits: 23,
    inv_2pi: 0x3e22_f983,
};
pub(super) const F64: Format = Format {
    exponent_bits: 11,
    fraction_bits: 52,
    inv_2pi: 0x3fc4_5f30_6dc9_c882,
};

impl Format {
    /// The format of the float constants that an operand of type `ty` sees.
    #[inline]
    pub const fn of(ty: ValueType) -> Self {
        use ValueType::*;
        match ty {
            F16 | V2F16 | V2F16Splat => self::F16,
            Bf16 | V2Bf16 => BF16,
            I16 | I32 | F32 | V2I16 | V2I32 | V2F32 => self::F32,
            I64 | U64 | F64 => self::F64,
        }
    }

    #[inline]
    pub const fn sign_position(self) -> u32 {
        self.exponent_bits + self.fraction_bits
    }

    #[inline]
    const fn bias(self) -> u64 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    /// The pattern of 0.5.
    #[inline]
    pub const fn half(self) -> u64 {
        (self.bias() - 1) << self.fraction_bits
    }

    const fn infinity(self) -> u64 {
        ((1 << self.exponent_bits) - 1) << self.fraction_bits
    }

    /// The nearest pattern to `value`, ties to even, unless that overflows or underflows.
    pub fn round(self, value: f64) -> Option<u64> {
        if self == F64 {
            return Some(value.to_bits());
        }
        let magnitude = value.abs().to_bits();
        let dropped = F64.fraction_bits - self.fraction_bits;
        let fraction = magnitude & ((1 << F64.fraction_bits) - 1);
        let rounded = if value.is_finite() {
            self.round_finite(magnitude >> F64.fraction_bits, fraction)?
        } else {
            let quiet = u64::from(value.is_nan()) << (self.fraction_bits - 1);
            self.infinity() | quiet | fraction >> dropped
        };
        Some(u64::from(value.is_sign_negative()) << self.sign_position() | rounded)
    }

    fn round_finite(self, f64_exponent: u64, fraction: u64) -> Option<u64> {
        if f64_exponent == 0 {
            return (fraction == 0).then_some(0);
        }
        let exponent = f64_exponent + self.bias();
        let least_normal = F64.bias() + 1;
        let subnormal_shift = least_normal.saturating_sub(exponent);
        let shift = (u64::from(F64.fraction_bits - self.fraction_bits) + subnormal_shift).min(63);
        let significand = 1 << F64.fraction_bits | fraction;
        let (kept, rest) = (significand >> shift, significand & ((1 << shift) - 1));
        let round_up = rest + (kept & 1) > 1 << (shift - 1);
        // The leading one adds one to the exponent field, as does a carry out of the fraction.
        let field = exponent.saturating_sub(least_normal) << self.fraction_bits;
        let rounded = field + kept + u64::from(round_up);
        let underflows = rest != 0 && rounded >> self.fraction_bits == 0;
        (rounded < self.infinity() && !underflows).then_some(rounded)
    }
}
