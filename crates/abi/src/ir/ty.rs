//! Types and their place in memory.
//!
//! A scalar or vector is aligned to its size rounded up to a power of two, except that no integer
//! is aligned to more than 8. So `<3 x float>` takes 16 bytes. An aggregate is laid out as in C.

use alloc::boxed::Box;
use core::fmt;

use super::{AddressSpace, TypeError};

/// A first-class type of LLVM IR. Prints and parses as in IR.
///
/// ```
/// use amdgpu_abi::Type;
///
/// let pair = Type::structure([Type::I8, Type::vector(3, Type::FLOAT)?])?;
/// assert_eq!((pair.size_bytes(), pair.align_bytes()), (32, 16));
/// assert_eq!(pair, "{i8, <3 x float>}".parse()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// | Type | Size and alignment |
/// |---|---|
/// | `iN`, `half`, `bfloat`, `float`, `double` | the width rounded up to a power of two; an integer is aligned to 8 at most |
/// | `ptr`, `ptr addrspace(N)` | 8 bytes in spaces 0, 1 and 4; 4 in 2, 3, 5 and 6; 16 in 8; 32 in 7 and 9 |
/// | `<N x T>` | all elements' bits, rounded up to a power of two: `<3 x float>` takes 16 bytes |
/// | `[N x T]`, `{T, U}` | as in C |
/// | `<{T, U}>` | no padding between fields, aligned to 1 |
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Type {
    kind: TypeKind,
    store_bytes: u32,
    align_bytes: u32,
    depth: u32,
}

/// What a [`Type`] is made of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TypeKind {
    /// An integer of this many bits.
    Int(u32),
    /// An IEEE 16-bit float.
    Half,
    /// The high half of a `float`.
    BFloat,
    /// An IEEE 32-bit float.
    Float,
    /// An IEEE 64-bit float.
    Double,
    /// A pointer into this memory.
    Pointer(AddressSpace),
    /// This many scalars, with no bits between them.
    Vector(u32, Box<Type>),
    /// This many values, each aligned.
    Array(u32, Box<Type>),
    /// Fields, each aligned.
    Struct(Box<[Type]>),
    /// Fields, with no padding between them.
    PackedStruct(Box<[Type]>),
}

impl Type {
    /// The widest integer.
    pub const MAX_INT_BITS: u32 = 1024;
    /// The largest type, and the most that a signature's values may take together: 1 MiB.
    pub const MAX_SIZE_BYTES: u32 = 1 << 20;
    /// How many vectors, arrays and structs may lie within one another.
    pub const MAX_DEPTH: u32 = 32;

    /// `i1`.
    pub const I1: Self = Self::integer(1);
    /// `i8`.
    pub const I8: Self = Self::integer(8);
    /// `i16`.
    pub const I16: Self = Self::integer(16);
    /// `i32`.
    pub const I32: Self = Self::integer(32);
    /// `i64`.
    pub const I64: Self = Self::integer(64);
    /// `half`.
    pub const HALF: Self = Self::scalar(TypeKind::Half, 16);
    /// `bfloat`.
    pub const BFLOAT: Self = Self::scalar(TypeKind::BFloat, 16);
    /// `float`.
    pub const FLOAT: Self = Self::scalar(TypeKind::Float, 32);
    /// `double`.
    pub const DOUBLE: Self = Self::scalar(TypeKind::Double, 64);

    /// An integer of any width.
    ///
    /// # Errors
    ///
    /// `bits` is 0 or over [`MAX_INT_BITS`](Self::MAX_INT_BITS).
    pub const fn int(bits: u32) -> Result<Self, TypeError> {
        match bits {
            1..=Self::MAX_INT_BITS => Ok(Self::integer(bits)),
            _ => Err(TypeError::IntWidth { bits }),
        }
    }

    /// `ptr addrspace(N)`.
    pub const fn pointer(space: AddressSpace) -> Self {
        Self::scalar(TypeKind::Pointer(space), space.pointer_bits())
    }

    /// `<len x element>`.
    ///
    /// # Errors
    ///
    /// `len` is 0, the element is not a scalar, or the vector is too large.
    pub fn vector(len: u32, element: Self) -> Result<Self, TypeError> {
        let bits = element.scalar_bits().ok_or(TypeError::VectorElement)?;
        let bytes = (u64::from(len) * u64::from(bits)).div_ceil(8);
        match len {
            0 => Err(TypeError::EmptyVector),
            _ => Self::composite(
                TypeKind::Vector(len, element.into()),
                bytes,
                bytes.next_power_of_two(),
                0,
            ),
        }
    }

    /// `[len x element]`.
    ///
    /// # Errors
    ///
    /// The array is too large or too deep.
    pub fn array(len: u32, element: Self) -> Result<Self, TypeError> {
        let bytes = u64::from(len) * u64::from(element.size_bytes());
        let (align, depth) = (element.align_bytes, element.depth);
        Self::composite(
            TypeKind::Array(len, element.into()),
            bytes,
            align.into(),
            depth,
        )
    }

    /// `{fields}`.
    ///
    /// # Errors
    ///
    /// The struct is too large or too deep.
    pub fn structure(fields: impl IntoIterator<Item = Self>) -> Result<Self, TypeError> {
        let fields: Box<[Self]> = fields.into_iter().collect();
        let align = fields
            .iter()
            .map(Self::align_bytes)
            .max()
            .unwrap_or(1)
            .into();
        let place = |end: u64, field: &Self| {
            end.next_multiple_of(field.align_bytes.into()) + u64::from(field.size_bytes())
        };
        let (bytes, depth) = (
            fields.iter().fold(0, place).next_multiple_of(align),
            deepest(&fields),
        );
        Self::composite(TypeKind::Struct(fields), bytes, align, depth)
    }

    /// `<{fields}>`.
    ///
    /// # Errors
    ///
    /// The struct is too large or too deep.
    pub fn packed_structure(fields: impl IntoIterator<Item = Self>) -> Result<Self, TypeError> {
        let fields: Box<[Self]> = fields.into_iter().collect();
        let (bytes, depth) = (
            fields
                .iter()
                .map(|field| u64::from(field.size_bytes()))
                .sum(),
            deepest(&fields),
        );
        Self::composite(TypeKind::PackedStruct(fields), bytes, 1, depth)
    }

    /// What it is made of.
    #[inline]
    pub const fn kind(&self) -> &TypeKind {
        &self.kind
    }

    /// The distance between two of them in an array: C's `sizeof`.
    #[doc(alias = "getTypeAllocSize")]
    #[inline]
    pub const fn size_bytes(&self) -> u32 {
        (self.store_bytes + self.align_bytes - 1) & !(self.align_bytes - 1)
    }

    /// The bytes that a store writes: 12 for `<3 x float>`.
    #[doc(alias = "getTypeStoreSize")]
    #[inline]
    pub const fn store_size_bytes(&self) -> u32 {
        self.store_bytes
    }

    /// What its address is a multiple of.
    #[doc(alias = "getABITypeAlign")]
    #[inline]
    pub const fn align_bytes(&self) -> u32 {
        self.align_bytes
    }

    /// The memory that it points into, if it is a pointer.
    #[inline]
    pub const fn address_space(&self) -> Option<AddressSpace> {
        match self.kind {
            TypeKind::Pointer(space) => Some(space),
            _ => None,
        }
    }

    /// Whether it is an array or a struct.
    #[doc(alias = "isAggregateType")]
    #[inline]
    pub const fn is_aggregate(&self) -> bool {
        matches!(
            self.kind,
            TypeKind::Array(..) | TypeKind::Struct(_) | TypeKind::PackedStruct(_)
        )
    }

    /// Each field of a struct, with its offset in bytes. Other types have none.
    pub(crate) fn fields(&self) -> impl Iterator<Item = (u32, &Self)> {
        let (fields, is_packed): (&[Self], _) = match &self.kind {
            TypeKind::Struct(fields) => (fields, false),
            TypeKind::PackedStruct(fields) => (fields, true),
            _ => (&[], false),
        };
        let mut end_bytes = 0_u32;
        fields.iter().map(move |field| {
            let align_bytes = if is_packed { 1 } else { field.align_bytes };
            let start_bytes = end_bytes.next_multiple_of(align_bytes);
            end_bytes = start_bytes + field.size_bytes();
            (start_bytes, field)
        })
    }

    /// The width of an integer, float or pointer.
    pub(crate) const fn scalar_bits(&self) -> Option<u32> {
        match self.kind {
            TypeKind::Int(bits) => Some(bits),
            _ if self.depth == 0 => Some(self.store_bytes * 8),
            _ => None,
        }
    }

    const fn integer(bits: u32) -> Self {
        let mut integer = Self::scalar(TypeKind::Int(bits), bits);
        if integer.align_bytes > 8 {
            integer.align_bytes = 8;
        }
        integer
    }

    const fn scalar(kind: TypeKind, bits: u32) -> Self {
        let store_bytes = bits.div_ceil(8);
        Self {
            kind,
            store_bytes,
            align_bytes: store_bytes.next_power_of_two(),
            depth: 0,
        }
    }

    fn composite(
        kind: TypeKind,
        store_bytes: u64,
        align_bytes: u64,
        inner_depth: u32,
    ) -> Result<Self, TypeError> {
        let size_bytes = store_bytes.next_multiple_of(align_bytes);
        if size_bytes > Self::MAX_SIZE_BYTES.into() {
            Err(TypeError::TooLarge { size_bytes })
        } else if inner_depth >= Self::MAX_DEPTH {
            Err(TypeError::TooDeep)
        } else {
            Ok(Self {
                kind,
                store_bytes: store_bytes as u32,
                align_bytes: align_bytes as u32,
                depth: inner_depth + 1,
            })
        }
    }
}

fn deepest(fields: &[Type]) -> u32 {
    fields.iter().map(|field| field.depth).max().unwrap_or(0)
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            TypeKind::Int(bits) => write!(f, "i{bits}"),
            TypeKind::Half => f.write_str("half"),
            TypeKind::BFloat => f.write_str("bfloat"),
            TypeKind::Float => f.write_str("float"),
            TypeKind::Double => f.write_str("double"),
            TypeKind::Pointer(AddressSpace::Flat) => f.write_str("ptr"),
            TypeKind::Pointer(space) => write!(f, "ptr addrspace({})", space.number()),
            TypeKind::Vector(len, element) => write!(f, "<{len} x {element}>"),
            TypeKind::Array(len, element) => write!(f, "[{len} x {element}]"),
            TypeKind::Struct(fields) => write!(f, "{{{}}}", Commas(fields)),
            TypeKind::PackedStruct(fields) => write!(f, "<{{{}}}>", Commas(fields)),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Prints items with commas between them.
pub(super) struct Commas<'a, T>(pub &'a [T]);

impl<T: fmt::Display> fmt::Display for Commas<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, item) in self.0.iter().enumerate() {
            write!(f, "{}{item}", if index == 0 { "" } else { ", " })?;
        }
        Ok(())
    }
}
