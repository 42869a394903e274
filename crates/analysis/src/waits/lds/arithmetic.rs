//! What is known of a 32-bit value, and how the instructions that work out addresses carry that on.

use amdgpu_codec::Inst;
use amdgpu_operands::{Instruction, InstructionEncoding, ModifierKind, instruction};

use crate::operands::{is_set, plain};

/// A value that is not known, but is the same wherever it is met.
pub(super) type Symbol = u64;

/// The symbol that stands for 0.
const ZERO: Symbol = 0;

/// Bounds show that two addresses differ. The first work-item's value shows that they meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Value {
    /// The bounds, in every lane of every wave.
    pub low: u32,
    pub high: u32,
    /// What the first work-item has: a symbol, and a constant that is added to it.
    first: Option<(Symbol, u32)>,
}

impl Value {
    pub const UNKNOWN: Self = Self {
        low: 0,
        high: u32::MAX,
        first: None,
    };

    pub const fn constant(value: u32) -> Self {
        Self {
            low: value,
            high: value,
            first: Some((ZERO, value)),
        }
    }

    /// One that is 0 for the first work-item, and at most `high`.
    pub const fn counting_to(high: u32) -> Self {
        Self {
            high,
            ..Self::constant(0)
        }
    }

    /// The same, with `symbol` for the first work-item's value unless that is known.
    pub fn or_named(self, symbol: Option<Symbol>) -> Self {
        Self {
            first: self.first.or(symbol.map(|it| (it, 0))),
            ..self
        }
    }

    /// The same, with bounds that hold `other` too.
    pub fn bounding(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            ..self
        }
    }

    /// One that may be this or `other`.
    pub fn or(self, other: Self) -> Self {
        Self {
            first: self.first.filter(|_| self.first == other.first),
            ..self.bounding(other)
        }
    }

    /// By how much the first work-item's value is greater here than in `other`, if that is known.
    pub fn first_past(self, other: Self) -> Option<u32> {
        let (own, other) = self
            .first
            .zip(other.first)
            .filter(|(own, other)| own.0 == other.0)?;
        Some(own.1.wrapping_sub(other.1))
    }
}

/// A step of a formula in postfix order: a value, or an operation on the two before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Term {
    Source(usize),
    Constant(u32),
    /// A count of lower lanes.
    Lanes,
    Add,
    Subtract,
    Multiply,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
}

impl Term {
    pub fn apply(self, a: Value, b: Value) -> Value {
        let first = a.first.zip(b.first).and_then(|(a, b)| self.of_firsts(a, b));
        let is_exact = a.low == a.high && b.low == b.high;
        let bounds = match first {
            Some((ZERO, value)) if is_exact => Some((value, value)),
            _ => self.of_bounds(a, b),
        };
        let (low, high) = bounds.unwrap_or((0, u32::MAX));
        Value { low, high, first }
    }

    fn of_firsts(
        self,
        (symbol, a): (Symbol, u32),
        (other, b): (Symbol, u32),
    ) -> Option<(Symbol, u32)> {
        Some(match (self, symbol, other) {
            (Self::Add, ZERO, sum) | (Self::Add, sum, ZERO) => (sum, a.wrapping_add(b)),
            (Self::Subtract, _, ZERO) => (symbol, a.wrapping_sub(b)),
            (Self::Multiply, ZERO, ZERO) => (ZERO, a.wrapping_mul(b)),
            (Self::ShiftLeft, ZERO, ZERO) => (ZERO, a.wrapping_shl(b)),
            (Self::ShiftRight, ZERO, ZERO) => (ZERO, a.wrapping_shr(b)),
            (Self::And, ZERO, ZERO) => (ZERO, a & b),
            (Self::Or, ZERO, ZERO) => (ZERO, a | b),
            (Self::Xor, ZERO, ZERO) => (ZERO, a ^ b),
            (Self::Multiply | Self::And, ..) if [(symbol, a), (other, b)].contains(&(ZERO, 0)) => {
                (ZERO, 0)
            }
            _ => return None,
        })
    }

    fn of_bounds(self, a: Value, b: Value) -> Option<(u32, u32)> {
        let shift = (b.low == b.high).then_some(b.low % 32);
        let any_bits = u32::MAX
            .checked_shr((a.high | b.high).leading_zeros())
            .unwrap_or(0);
        let bits_or_sum = any_bits.min(a.high.saturating_add(b.high));
        Some(match self {
            Self::Add => {
                // A negative constant makes both bounds wrap.
                let ((low, wraps), (high, also_wraps)) =
                    (a.low.overflowing_add(b.low), a.high.overflowing_add(b.high));
                (wraps == also_wraps).then_some((low, high))?
            }
            Self::Subtract => (a.low.checked_sub(b.high)?, a.high.checked_sub(b.low)?),
            Self::Multiply => (a.low.checked_mul(b.low)?, a.high.checked_mul(b.high)?),
            Self::ShiftLeft => (
                a.low.checked_mul(1 << shift?)?,
                a.high.checked_mul(1 << shift?)?,
            ),
            Self::ShiftRight => (a.low >> shift?, a.high >> shift?),
            Self::And
                if b.low == b.high && a.high <= b.low && (b.low & b.low.wrapping_add(1)) == 0 =>
            {
                (a.low, a.high)
            }
            Self::And => (0, a.high.min(b.high)),
            Self::Or => (a.low.max(b.low), bits_or_sum),
            Self::Xor => (0, bits_or_sum),
            Self::Source(_) | Self::Constant(_) | Self::Lanes => return None,
        })
    }
}

use Term::{Add, And, Constant, Lanes, Multiply, Or, ShiftLeft, ShiftRight, Subtract, Xor};
const A: Term = Term::Source(0);
const B: Term = Term::Source(1);
const C: Term = Term::Source(2);
const LOW_24: Term = Constant(0xff_ffff);

macro_rules! formulas {
    ($([$($term:expr),+]: $($name:ident)+;)+) => {
        &[$((&[$($term),+], &[$(instruction!($name)),+])),+]
    };
}

const FORMULAS: &[(&[Term], &[Instruction])] = formulas! {
    [A]: s_mov_b32 s_movk_i32 v_mov_b32 v_readfirstlane_b32;
    [A, B, Add]: s_add_u32 s_add_i32 s_addk_i32 s_add_co_u32 s_add_co_i32 s_addk_co_i32
        v_add_u32 v_add_i32 v_add_co_u32 v_add_nc_u32;
    [A, B, Subtract]: s_sub_u32 s_sub_i32 s_sub_co_u32 s_sub_co_i32 v_sub_u32 v_sub_i32 v_sub_co_u32 v_sub_nc_u32;
    [B, A, Subtract]: v_subrev_u32 v_subrev_co_u32 v_subrev_nc_u32;
    [A, B, Multiply]: s_mul_i32 s_mulk_i32 v_mul_lo_u32;
    [A, LOW_24, And, B, LOW_24, And, Multiply]: v_mul_u32_u24;
    [A, LOW_24, And, B, LOW_24, And, Multiply, C, Add]: v_mad_u32_u24;
    [A, B, ShiftLeft]: s_lshl_b32;
    [B, A, ShiftLeft]: v_lshlrev_b32;
    [A, B, ShiftRight]: s_lshr_b32;
    [B, A, ShiftRight]: v_lshrrev_b32;
    [A, B, And]: s_and_b32 v_and_b32;
    [A, B, Or]: s_or_b32 v_or_b32;
    [A, B, Xor]: s_xor_b32 v_xor_b32;
    [A, B, Add, C, Add]: v_add3_u32;
    [A, B, ShiftLeft, C, Add]: v_lshl_add_u32;
    [A, B, Add, C, ShiftLeft]: v_add_lshl_u32;
    [A, B, ShiftLeft, C, Or]: v_lshl_or_b32;
    [A, B, And, C, Or]: v_and_or_b32;
    [A, B, ShiftRight, Constant(1), C, ShiftLeft, Constant(1), Subtract, And]: v_bfe_u32;
    [Lanes, B, Add]: v_mbcnt_lo_u32_b32 v_mbcnt_hi_u32_b32;
};

/// How `inst` works out its first result, if that is followed.
pub(super) fn formula(inst: &Inst) -> Option<&'static [Term]> {
    use InstructionEncoding::{Sop1, Sop2, Sopk, Vop1, Vop2, Vop3};
    if !matches!(
        inst.opcode().encoding(),
        Sop1 | Sop2 | Sopk | Vop1 | Vop2 | Vop3
    ) {
        return None;
    }
    let instruction = plain(inst);
    let (formula, _) = FORMULAS
        .iter()
        .find(|(_, instructions)| instructions.contains(&instruction))?;
    let is_plain =
        !is_set(inst, ModifierKind::Clamp) && inst.operands().all(|it| it.modifiers().is_empty());
    is_plain.then_some(formula)
}

pub(super) fn evaluate(formula: &[Term], sources: &[Value; 3]) -> Value {
    let (mut stack, mut depth) = ([Value::UNKNOWN; 3], 0);
    for &term in formula {
        let value = match term {
            Term::Source(index) => sources[index],
            Constant(value) => Value::constant(value),
            Lanes => Value::counting_to(32),
            operation => {
                depth -= 2;
                operation.apply(stack[depth], stack[depth + 1])
            }
        };
        stack[depth] = value;
        depth += 1;
    }
    stack[0]
}
