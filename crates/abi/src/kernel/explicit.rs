//! Explicit arguments lie in order from offset 0, each at its type's alignment, as a C struct's fields do.
//!
//! A by-reference argument is stored like any other: the pointer is only how the body sees it.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use super::{ArgKind, HiddenArg, KernelArg, KernelError};
use crate::{AddressSpace, Param, Passing, Type, TypeError, TypeKind};

pub(super) struct Explicit {
    pub args: Vec<KernelArg>,
    pub end_bytes: u32,
    pub align_bytes: u32,
}

impl Explicit {
    pub fn place(params: &[Param]) -> Result<Self, KernelError> {
        let args = Vec::with_capacity(params.len() + HiddenArg::ALL.len());
        let mut explicit = Self {
            args,
            end_bytes: 0,
            align_bytes: 1,
        };
        for (index, param) in params.iter().enumerate() {
            match param.passing() {
                Passing::Direct => {
                    let ty = stored_type(param.ty())?;
                    explicit.push(&ty, ty.align_bytes());
                }
                Passing::ByRef => explicit.push(param.value_type(), param.value_align_bytes()),
                Passing::ByVal => return Err(KernelError::ByVal { index }),
            }
        }
        Ok(explicit)
    }

    /// A signature is at most a mebibyte, padding included, so nothing here can overflow.
    fn push(&mut self, ty: &Type, align_bytes: u32) {
        let kind = match ty.address_space() {
            Some(AddressSpace::Local) => ArgKind::DynamicSharedPointer,
            Some(_) => ArgKind::GlobalBuffer,
            None => ArgKind::ByValue,
        };
        let offset = self.end_bytes.next_multiple_of(align_bytes);
        self.end_bytes = offset + ty.size_bytes();
        self.align_bytes = self.align_bytes.max(align_bytes);
        self.args
            .push(KernelArg::new(kind, offset, ty.size_bytes()));
    }
}

/// The type in which a value is passed: `ty`, with each buffer fat pointer as a resource and an offset.
pub(super) fn stored_type(ty: &Type) -> Result<Cow<'_, Type>, TypeError> {
    if has_fat_pointer(ty) {
        split_fat_pointers(ty).map(Cow::Owned)
    } else {
        Ok(Cow::Borrowed(ty))
    }
}

fn has_fat_pointer(ty: &Type) -> bool {
    match ty.kind() {
        TypeKind::Vector(_, element) | TypeKind::Array(_, element) => has_fat_pointer(element),
        TypeKind::Struct(fields) | TypeKind::PackedStruct(fields) => {
            fields.iter().any(has_fat_pointer)
        }
        _ => ty.address_space() == Some(AddressSpace::BufferFatPointer),
    }
}

fn split_fat_pointers(ty: &Type) -> Result<Type, TypeError> {
    let resource = Type::pointer(AddressSpace::BufferResource);
    let split_all = |fields: &[Type]| {
        fields
            .iter()
            .map(split_fat_pointers)
            .collect::<Result<Vec<_>, _>>()
    };
    match ty.kind() {
        _ if !has_fat_pointer(ty) => Ok(ty.clone()),
        TypeKind::Vector(len, _) => Type::structure([
            Type::vector(*len, resource)?,
            Type::vector(*len, Type::I32)?,
        ]),
        TypeKind::Array(len, element) => Type::array(*len, split_fat_pointers(element)?),
        TypeKind::Struct(fields) => Type::structure(split_all(fields)?),
        TypeKind::PackedStruct(fields) => Type::packed_structure(split_all(fields)?),
        _ => Type::structure([resource, Type::I32]),
    }
}
