//! What an assembler tells the parser about its symbols.
//!
//! The parser folds what is known. The rest it hands over one operation at a time, so the
//! assembler can keep a tree for later while the parser allocates nothing.

use amdgpu_regs::budget::{Budget, ExtraSgprs};
use amdgpu_regs::{Bank, Reg};
use amdgpu_targets::{Features, Generation, Target};

/// The symbols that the assembler defines, for `s_version`.
pub const PREDEFINED: [(&str, i64); 7] = [
    ("UC_VERSION_GFX7", 0),
    ("UC_VERSION_GFX10", 4),
    ("UC_VERSION_GFX11", 6),
    ("UC_VERSION_GFX12", 9),
    ("UC_VERSION_W64_BIT", 0x2000),
    ("UC_VERSION_W32_BIT", 0x4000),
    ("UC_VERSION_MDP_BIT", 0x8000),
];

/// An expression that has no value yet, by the number that [`Symbols`] gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pending(pub u32);

/// What an expression comes to where it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    /// A number.
    Known(i64),
    /// It depends on a label, a relocation, or a symbol that is not yet defined.
    Pending(Pending),
}

/// A virtual tuple that the file has declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuple {
    /// What [`Symbols`] knows it by.
    pub number: u32,
    /// SGPRs, VGPRs or AGPRs.
    pub bank: Bank,
    /// Its length, which is at least 1.
    pub dwords: u32,
}

/// The symbols of a file that is being assembled.
pub trait Symbols {
    /// What `name` stands for here. It may be `.`, or a local label such as `1b`.
    fn symbol(&mut self, name: &str) -> Term;

    /// Whether `name` has been defined.
    fn defines(&self, name: &str) -> bool;

    /// Keeps an operation of which at least one side is pending.
    fn combine(&mut self, operator: Operator, left: Term, right: Term) -> Pending;

    /// Keeps `term@specifier`. `None` if there is no such specifier.
    fn relocate(&mut self, term: Term, specifier: &str) -> Option<Pending>;

    /// The value, if it can be worked out by now, as the distance between two earlier labels can.
    fn value(&mut self, pending: Pending) -> Option<i64>;

    /// Whether any name is that of a virtual tuple here.
    fn has_tuples(&self) -> bool {
        false
    }

    /// The virtual tuple with this name. It hides a register that is spelled alike, as `acc[1]` is.
    fn tuple(&self, _name: &str) -> Option<Tuple> {
        None
    }

    /// Notes that the operand at the byte `start` is the part of `tuple` from its dword `first`.
    /// `reg` has the same shape, and stands there for now.
    fn use_part(&mut self, _start: usize, _tuple: Tuple, _first: u32, _reg: Reg) {}
}

/// An operation on two 64-bit integers. Unary operators and functions are written with these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "most are the operators of C")]
pub enum Operator {
    LogicalOr,
    LogicalAnd,
    ShiftLeft,
    ShiftRight,
    Equal,
    NotEqual,
    LessOrEqual,
    GreaterOrEqual,
    Less,
    Greater,
    Add,
    Subtract,
    Or,
    OrNot,
    Xor,
    And,
    Multiply,
    Divide,
    Remainder,
    Max,
    AlignTo,
    /// `totalnumvgprs(agprs, vgprs)`.
    TotalVgprs,
    /// `extrasgprs(vcc, flat_scratch, xnack)`, with the first two as bits 0 and 1 of the left side.
    ExtraSgprs,
    /// `instprefsize(code_bytes)`, with nothing on the right side.
    PrefetchBlocks,
}

impl Operator {
    /// The result, or `None` for a division by zero. A true comparison is -1.
    #[inline]
    pub fn apply(self, a: i64, b: i64, target: Target) -> Option<i64> {
        Some(match self {
            Self::LogicalOr => (a != 0 || b != 0).into(),
            Self::LogicalAnd => (a != 0 && b != 0).into(),
            Self::ShiftLeft => a.wrapping_shl(b as u32),
            Self::ShiftRight => (a as u64).wrapping_shr(b as u32) as i64,
            Self::Equal => -i64::from(a == b),
            Self::NotEqual => -i64::from(a != b),
            Self::LessOrEqual => -i64::from(a <= b),
            Self::GreaterOrEqual => -i64::from(a >= b),
            Self::Less => -i64::from(a < b),
            Self::Greater => -i64::from(a > b),
            Self::Add => a.wrapping_add(b),
            Self::Subtract => a.wrapping_sub(b),
            Self::Or => a | b,
            Self::OrNot => a | !b,
            Self::Xor => a ^ b,
            Self::And => a & b,
            Self::Multiply => a.wrapping_mul(b),
            Self::Divide => (b != 0).then(|| a.wrapping_div(b))?,
            Self::Remainder => (b != 0).then(|| a.wrapping_rem(b))?,
            Self::Max => a.max(b),
            Self::AlignTo => align(a, b)?,
            Self::TotalVgprs if a != 0 && target.has(Features::GFX90A_INSTS) => {
                align(b, 4)?.wrapping_add(a)
            }
            Self::TotalVgprs => (a as u64).max(b as u64) as i64,
            Self::PrefetchBlocks => {
                // Blocks of 128 bytes, as many as the descriptor's field holds.
                let most = if target.generation() >= Generation::Gfx12 {
                    255
                } else {
                    63
                };
                (a as u64).div_ceil(128).min(most) as i64
            }
            Self::ExtraSgprs => {
                let mut used = ExtraSgprs::empty();
                used.set(ExtraSgprs::VCC, a & 1 != 0);
                used.set(ExtraSgprs::FLAT_SCRATCH, a & 2 != 0);
                used.set(ExtraSgprs::XNACK_MASK, b != 0);
                Budget::new(target).extra_sgprs(used).into()
            }
        })
    }
}

fn align(value: i64, alignment: i64) -> Option<i64> {
    let (value, alignment) = (value as u64, alignment as u64);
    (alignment != 0).then(|| value.div_ceil(alignment).wrapping_mul(alignment) as i64)
}
