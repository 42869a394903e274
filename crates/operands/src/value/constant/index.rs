//! From a bit pattern to its inline code, in one probe of a perfect hash table.
//!
//! Each table is the inverse of [`InlineConstant::bits`], filled in while compiling.

use amdgpu_targets::Processor;

use crate::value::value_type::sign_extend;
use crate::{InlineConstant, ValueType};

const SLOTS: usize = 256;

/// Any number serves that gives each pattern of each table its own slot; compiling checks that.
/// This one came from a random search among those whose top byte is 1, which keep integers apart.
const MULTIPLIER: u64 = 0x0185_ba0b_c5f7_9a8f;

/// The inline constants of one type, on a processor that has them all.
pub(super) struct Index {
    patterns: [u64; SLOTS],
    codes: [u8; SLOTS],
}

static I16: Index = Index::new(ValueType::I16);
static F16: Index = Index::new(ValueType::F16);
static BF16: Index = Index::new(ValueType::Bf16);
static F32: Index = Index::new(ValueType::F32);
static F64: Index = Index::new(ValueType::F64);
static V2F16: Index = Index::new(ValueType::V2F16);
static V2BF16: Index = Index::new(ValueType::V2Bf16);
static SPLAT: Index = Index::new(ValueType::V2F16Splat);

#[inline(always)]
const fn slot(bits: u64) -> usize {
    (bits.wrapping_mul(MULTIPLIER) >> (64 - SLOTS.ilog2())) as usize
}

impl Index {
    #[inline(always)]
    pub const fn of(ty: ValueType, is_splat: bool) -> &'static Self {
        use ValueType as T;
        match ty {
            T::I16 => &I16,
            T::F16 => &F16,
            T::Bf16 => &BF16,
            T::I32 | T::F32 | T::V2I16 | T::V2I32 | T::V2F32 => &F32,
            T::I64 | T::U64 | T::F64 => &F64,
            T::V2F16Splat if is_splat => &SPLAT,
            T::V2F16 | T::V2F16Splat => &V2F16,
            T::V2Bf16 => &V2BF16,
        }
    }

    /// Whether the table has `bits`, zero- or sign-extended, and the code if it does.
    #[inline(always)]
    pub const fn find(&self, bits: u64) -> (bool, u8) {
        (self.patterns[slot(bits)] == bits, self.codes[slot(bits)])
    }

    const fn new(ty: ValueType) -> Self {
        let target = Processor::Gfx1100.target();
        // An empty slot holds 0, which matches nothing there because 0 has a slot of its own.
        let mut index = Self {
            patterns: [0; SLOTS],
            codes: [0; SLOTS],
        };
        let mut code = 0;
        while code < u8::MAX {
            code += 1;
            let Some(constant) = InlineConstant::from_code(code as u16, target) else {
                continue;
            };
            // What a 16-bit integer operand keeps of a float code's `f32` pattern is not that float.
            if constant.integer().is_some() || !matches!(ty, ValueType::I16) {
                let bits = constant.bits(ty, target);
                index.insert(bits, code);
                index.insert(sign_extend(bits, ty.constant_bit_width()) as u64, code);
            }
        }
        index
    }

    const fn insert(&mut self, bits: u64, code: u8) {
        let slot = slot(bits);
        assert!(
            self.codes[slot] == 0 || self.patterns[slot] == bits,
            "choose another multiplier"
        );
        (self.patterns[slot], self.codes[slot]) = (bits, code);
    }
}
