//! A value is passed in parts of at most 32 bits, each in a register or stack slot of its own.
//!
//! An aggregate is passed as its fields, without padding, and a vector as its elements. Only 16-bit
//! elements share a part, and only on processors with 16-bit instructions.

use alloc::vec::Vec;

use amdgpu_targets::{Features, Target};

use super::FunctionError;
use crate::{AddressSpace, Extension, Location, Type, TypeKind};

/// A piece of an argument or result, in the low bits of one register or stack slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "CCValAssign")]
pub struct Part {
    pub(super) location: Location,
    pub(super) piece: Piece,
}

impl Part {
    /// The register or slot.
    #[inline]
    pub const fn location(self) -> Location {
        self.location
    }

    /// Where the piece starts in the value as it lies in memory.
    #[inline]
    pub const fn offset_bits(self) -> u32 {
        self.piece.offset_bits
    }

    /// How many of the value's bits it holds: 1 to 32.
    #[inline]
    pub const fn bit_width(self) -> u32 {
        self.piece.bits as u32
    }

    /// Whether it is a `half` or `bfloat` converted to a `float`, as where there are no 16-bit instructions.
    #[inline]
    pub const fn is_widened_float(self) -> bool {
        matches!(self.piece.kind, PieceKind::WidenedFloat)
    }

    /// How the giver must fill the bits from [`bit_width`](Self::bit_width) up to
    /// [`extended_bit_width`](Self::extended_bit_width). The taker may rely on it.
    #[inline]
    pub const fn extension(self) -> Option<Extension> {
        self.piece.extension
    }

    /// How many low bits of the register or slot are defined.
    #[inline]
    pub const fn extended_bit_width(self) -> u32 {
        self.piece.extended_bits as u32
    }

    /// Whether whoever expects `promised` can take this in its place.
    pub(super) fn serves_as(self, promised: Self) -> bool {
        let shape = |part: Self| (part.location, part.bit_width(), part.is_widened_float());
        shape(self) == shape(promised)
            && (promised.extension()).is_none_or(|it| self.extension() == Some(it))
    }
}

/// A [`Part`] that has no location yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Piece {
    offset_bits: u32,
    bits: u8,
    extended_bits: u8,
    pub extension: Option<Extension>,
    pub kind: PieceKind,
    /// Whether it is the first of a scalar or a vector.
    pub starts_value: bool,
}

/// What LLVM takes a piece for, which chooses its bank in some conventions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum PieceKind {
    /// A lone `i1`.
    Bool,
    /// Also each half of a `double`, and a pair of `bfloat`s.
    Integer,
    Float,
    WidenedFloat,
}

impl Piece {
    /// The piece extended to `bits`, if it is narrower.
    pub fn extended(self, extension: Option<Extension>, bits: u8) -> Self {
        if extension.is_none() || self.bits >= bits {
            return self;
        }
        Self {
            extension,
            extended_bits: bits,
            ..self
        }
    }
}

/// Cuts `bits` from `offset_bits` on into dwords, the lowest first.
pub(super) fn dwords(offset_bits: u32, bits: u32) -> impl Iterator<Item = Piece> {
    (0..bits).step_by(32).map(move |done| {
        let bits = (bits - done).min(32) as u8;
        Piece {
            offset_bits: offset_bits + done,
            bits,
            extended_bits: bits,
            extension: None,
            kind: PieceKind::Integer,
            starts_value: false,
        }
    })
}

/// The pieces of a value, in the order in which they are assigned.
pub(super) fn split(ty: &Type, target: Target) -> Result<Vec<Piece>, FunctionError> {
    let mut splitter = Splitter {
        target,
        pieces: Vec::new(),
    };
    splitter.split(ty, 0)?;
    Ok(splitter.pieces)
}

struct Splitter {
    target: Target,
    pieces: Vec<Piece>,
}

impl Splitter {
    fn split(&mut self, ty: &Type, offset_bits: u32) -> Result<(), FunctionError> {
        match ty.kind() {
            _ if ty.size_bytes() == 0 => Ok(()),
            TypeKind::Array(len, element) => self.array(*len, element, offset_bits),
            TypeKind::Struct(_) | TypeKind::PackedStruct(_) => ty
                .fields()
                .try_for_each(|(start, field)| self.split(field, offset_bits + start * 8)),
            _ => self.value(ty, offset_bits),
        }
    }

    fn value(&mut self, ty: &Type, offset_bits: u32) -> Result<(), FunctionError> {
        let start = self.pieces.len();
        match ty.kind() {
            TypeKind::Vector(len, element) => self.vector(*len, element, offset_bits)?,
            TypeKind::Int(1) => self.push(offset_bits, 1, PieceKind::Bool),
            _ => self.scalar(ty, offset_bits)?,
        }
        self.pieces[start].starts_value = true;
        Ok(())
    }

    fn push(&mut self, offset_bits: u32, bits: u32, kind: PieceKind) {
        let pieces = dwords(offset_bits, bits).map(|piece| Piece { kind, ..piece });
        self.pieces.extend(pieces);
    }

    /// The element is split once, since it may have any number of empty fields to walk through.
    fn array(&mut self, len: u32, element: &Type, offset_bits: u32) -> Result<(), FunctionError> {
        let pieces = split(element, self.target)?;
        for index in 0..len {
            let start_bits = offset_bits + index * element.size_bytes() * 8;
            self.pieces.extend(pieces.iter().map(|&piece| Piece {
                offset_bits: start_bits + piece.offset_bits,
                ..piece
            }));
        }
        Ok(())
    }

    fn vector(&mut self, len: u32, element: &Type, offset_bits: u32) -> Result<(), FunctionError> {
        let bits = scalar_bits(element);
        if element.address_space() == Some(AddressSpace::BufferFatPointer) {
            Err(FunctionError::BufferPointer)
        } else if bits > 32 && !bits.is_power_of_two() {
            Err(FunctionError::OddVector { element_bits: bits })
        } else if bits == 16 && self.target.has(Features::INSTS_16_BIT) {
            let kind = match element.kind() {
                TypeKind::Half => PieceKind::Float,
                _ => PieceKind::Integer,
            };
            self.push(offset_bits, len * bits, kind);
            Ok(())
        } else {
            (0..len).try_for_each(|index| self.scalar(element, offset_bits + index * bits))
        }
    }

    fn scalar(&mut self, ty: &Type, offset_bits: u32) -> Result<(), FunctionError> {
        match ty.kind() {
            TypeKind::Half | TypeKind::BFloat if !self.target.has(Features::INSTS_16_BIT) => {
                self.pieces
                    .extend(dwords(offset_bits, 16).map(|piece| Piece {
                        kind: PieceKind::WidenedFloat,
                        extended_bits: 32,
                        ..piece
                    }));
            }
            TypeKind::Half | TypeKind::BFloat | TypeKind::Float => {
                self.push(offset_bits, scalar_bits(ty), PieceKind::Float);
            }
            // The resource goes first, though the offset is the pointer's low dword.
            TypeKind::Pointer(AddressSpace::BufferFatPointer) => self
                .pieces
                .extend(dwords(offset_bits + 32, 128).chain(dwords(offset_bits, 32))),
            TypeKind::Pointer(AddressSpace::BufferStridedPointer) => {
                return Err(FunctionError::BufferPointer);
            }
            _ => self.pieces.extend(dwords(offset_bits, scalar_bits(ty))),
        }
        Ok(())
    }
}

fn scalar_bits(scalar: &Type) -> u32 {
    scalar
        .scalar_bits()
        .expect("a vector's element, and what is no vector or aggregate, is a scalar")
}
