//! How much of the kernarg segment to preload.
//!
//! The hardware copies any run of dwords. A compiler chooses the run: from offset 0 through the
//! leading `inreg` arguments, and never ending within a *piece*, a part of a value that it keeps
//! in one register tuple. So a vector is usually preloaded whole or not at all, and an aggregate
//! up to the last member that fits.

use core::ops::ControlFlow::{self, Break, Continue};

use super::explicit::stored_type;
use super::{KernelArg, KernelError};
use crate::{AddressSpace, Param, Type, TypeKind};

/// The widest piece of an integer or pointer.
const SCALAR_PIECE_BYTES: u32 = 8;

/// How many dwords to preload into `free_sgprs`, with the hidden arguments up to `last_hidden`.
pub(super) fn dwords(
    params: &[Param],
    args: &[KernelArg],
    last_hidden: Option<&KernelArg>,
    free_sgprs: u32,
) -> Result<u32, KernelError> {
    let mut run = Run {
        end_bytes: 0,
        limit_bytes: free_sgprs * 4,
    };
    let mut reaches_hidden = true;
    for (param, arg) in params.iter().zip(args) {
        let ty = stored_type(param.ty())?;
        // A value without pieces ends the run, as one that is not `inreg` does.
        if !param.is_inreg()
            || ty.size_bytes() == 0
            || run.take_value(&ty, arg.offset_bytes()).is_break()
        {
            return Ok(run.dwords());
        }
        reaches_hidden &= !param.ty().is_aggregate();
    }
    if let Some(arg) = last_hidden.filter(|_| reaches_hidden) {
        let _ = run.take_pieces(arg.offset_bytes(), arg.size_bytes(), 1);
    }
    Ok(run.dwords())
}

/// The bytes from offset 0 that are preloaded so far. Each `take` breaks at a piece that does not fit.
struct Run {
    end_bytes: u32,
    limit_bytes: u32,
}

impl Run {
    fn dwords(&self) -> u32 {
        self.end_bytes.div_ceil(4)
    }

    fn take_value(&mut self, ty: &Type, offset: u32) -> ControlFlow<()> {
        match ty.kind() {
            _ if ty.size_bytes() == 0 => Continue(()),
            TypeKind::Array(len, element) => (0..*len).try_for_each(|index| {
                self.take_value(element, offset + index * element.size_bytes())
            }),
            TypeKind::Struct(_) | TypeKind::PackedStruct(_) => ty
                .fields()
                .try_for_each(|(start, field)| self.take_value(field, offset + start)),
            TypeKind::Vector(len, element) => {
                let (piece_bytes, count) = vector_pieces(ty, *len, element);
                self.take_pieces(offset, piece_bytes, count)
            }
            TypeKind::Pointer(AddressSpace::BufferStridedPointer) => {
                self.take_pieces(offset, ty.store_size_bytes(), 1)
            }
            _ => {
                let piece_bytes = ty.size_bytes().min(SCALAR_PIECE_BYTES);
                self.take_pieces(
                    offset,
                    piece_bytes,
                    ty.store_size_bytes().div_ceil(piece_bytes),
                )
            }
        }
    }

    fn take_pieces(&mut self, offset: u32, piece_bytes: u32, count: u32) -> ControlFlow<()> {
        let fitting = count.min(self.limit_bytes.saturating_sub(offset) / piece_bytes);
        if fitting != 0 {
            self.end_bytes = offset + fitting * piece_bytes;
        }
        if fitting == count {
            Continue(())
        } else {
            Break(())
        }
    }
}

/// The size and number of a vector's pieces.
///
/// A tuple holds a power of two of 16-, 32- or 64-bit elements, padding included. A longer vector
/// is cut into whole tuples if it divides into them, and otherwise into elements.
fn vector_pieces(vector: &Type, len: u32, element: &Type) -> (u32, u32) {
    let tuple_bytes = match element.scalar_bits() {
        Some(16) => 64,
        Some(32 | 64) => 128,
        Some(bits) if bits % 64 == 0 => {
            return (
                SCALAR_PIECE_BYTES,
                vector.store_size_bytes() / SCALAR_PIECE_BYTES,
            );
        }
        _ => return (1, vector.store_size_bytes()),
    };
    match vector.size_bytes() {
        bytes if bytes <= tuple_bytes => (bytes, 1),
        bytes if len.is_power_of_two() => (tuple_bytes, bytes / tuple_bytes),
        _ => (element.size_bytes(), len),
    }
}
