//! The pieces that a section is made of.
//!
//! A label starts a piece, and so does whatever can change size. Everything else names a byte by
//! its piece, so moving code only has to give the pieces new starts.

use amdgpu_body::Op;
use amdgpu_operands::asm::assembler::Term;

use super::log::Turn;
use super::place::SourcePlace;

/// A byte of a piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Location {
    pub piece: usize,
    pub offset: u64,
}

impl Location {
    pub const fn start_of(piece: usize) -> Self {
        Self { piece, offset: 0 }
    }

    pub const fn plus(self, bytes: u64) -> Self {
        Self {
            offset: self.offset.wrapping_add(bytes),
            ..self
        }
    }
}

/// A byte of a section, as the pieces lie now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Position {
    pub section: usize,
    pub offset: u64,
}

pub(super) struct Piece {
    pub section: usize,
    pub start: u64,
    /// The last piece of a section is still growing, and has 0 here until the file ends.
    pub size_bytes: u64,
    /// Where its bytes start among those that the section stores.
    pub stored_at: usize,
    pub content: Content,
}

pub(super) enum Content {
    /// Data, and instructions that need no more thought.
    Bytes,
    /// One instruction that may have to change, or have others put around it.
    Instruction(Box<(Op, SourcePlace)>),
    /// Bytes that are stored only once their number is final.
    Stretch(Box<Stretch>),
}

/// What a directive adds whose size depends on where things lie.
pub(super) struct Stretch {
    pub extent: Extent,
    pub fill: Fill,
    pub place: SourcePlace,
    pub turn: Turn,
}

#[derive(Clone, Copy)]
pub(super) enum Extent {
    Alignment(amdgpu_body::Alignment),
    /// So many times the fill.
    Count(Term),
    /// Up to this offset of the section.
    Origin(Term),
    Leb128 {
        term: Term,
        is_signed: bool,
    },
}

#[derive(Clone, Copy)]
pub(super) enum Fill {
    /// `s_nop 0`, after zeros up to a whole dword.
    Nops,
    /// The low `width` bytes of `bits`, over and over.
    Pattern { bits: u64, width: usize },
}

impl Fill {
    pub const fn byte(value: i64) -> Self {
        Self::Pattern {
            bits: value as u64,
            width: 1,
        }
    }

    pub const fn width(self) -> u64 {
        match self {
            Self::Nops => 1,
            Self::Pattern { width, .. } => width as u64,
        }
    }

    pub fn is_zero(self) -> bool {
        matches!(self, Self::Pattern { bits, width } if bits.to_le_bytes()[..width].iter().all(|&it| it == 0))
    }

    pub fn write(self, size_bytes: usize, bytes: &mut Vec<u8>) {
        /// `s_nop 0` is the same on every processor.
        const NOP: u64 = 0xbf80_0000;
        let (bits, width) = match self {
            Self::Nops => (NOP, 4),
            Self::Pattern { bits, width } => (bits, width.max(1)),
        };
        bytes.resize(bytes.len() + size_bytes % width, 0);
        bytes.extend(bits.to_le_bytes()[..width].repeat(size_bytes / width));
    }
}

/// Seven bits a byte, with the top bit set in all but the last. It takes at least `least_bytes`.
pub(super) fn leb128(number: i64, is_signed: bool, least_bytes: u64) -> Vec<u8> {
    let (number, bits) = if is_signed {
        let copies_of_sign = number.leading_zeros().max(number.leading_ones());
        (i128::from(number), i64::BITS + 1 - copies_of_sign)
    } else {
        ((number as u64).into(), u64::BITS - number.leading_zeros())
    };
    let len = bits.max(1).div_ceil(7).max(least_bytes as u32);
    let byte = |index| (number >> (7 * index)) as u8 & 0x7f | u8::from(index + 1 < len) << 7;
    (0..len).map(byte).collect()
}
