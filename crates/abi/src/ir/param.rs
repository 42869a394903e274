//! A parameter is a type, and the attributes that change where its value goes.

use core::fmt;

use super::{AddressSpace, Type, TypeError, TypeKind};

/// One parameter of a [`Signature`](super::Signature). Prints as in IR.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Param {
    ty: Type,
    pointee: Option<Type>,
    passing: Passing,
    align_bytes: Option<u32>,
    is_inreg: bool,
    extension: Option<Extension>,
}

/// How the bits above a narrow integer are filled. Prints as in IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
pub enum Extension {
    /// `zeroext`: with zeros.
    #[strum(to_string = "zeroext")]
    Zero,
    /// `signext`: with copies of its top bit.
    #[strum(to_string = "signext")]
    Sign,
}

/// How a parameter's value is handed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Passing {
    /// The parameter is the value.
    Direct,
    /// `byref`: a kernel's value lies in the kernarg segment, and a function is given its address.
    ByRef,
    /// `byval`: the caller copies the value to the stack. Only functions have these.
    ByVal,
}

impl Param {
    /// A value of type `ty`.
    pub const fn new(ty: Type) -> Self {
        Self {
            ty,
            pointee: None,
            passing: Passing::Direct,
            align_bytes: None,
            is_inreg: false,
            extension: None,
        }
    }

    /// `ptr addrspace(4) byref(value)`: how Clang passes a struct to a kernel.
    pub fn by_ref(value: Type) -> Self {
        Self::new(Type::pointer(AddressSpace::Constant)).pointing_at(value, Passing::ByRef)
    }

    /// `ptr addrspace(5) byval(value)`.
    pub fn by_val(value: Type) -> Self {
        Self::new(Type::pointer(AddressSpace::Private)).pointing_at(value, Passing::ByVal)
    }

    pub(super) fn pointing_at(self, value: Type, passing: Passing) -> Self {
        Self {
            pointee: Some(value),
            passing,
            ..self
        }
    }

    /// Marks it `inreg`: a kernel preloads it, and a function takes it in SGPRs.
    ///
    /// A `byref` or `byval` parameter cannot be `inreg`, and a signature refuses one that is.
    #[must_use]
    pub fn with_inreg(self) -> Self {
        Self {
            is_inreg: true,
            ..self
        }
    }

    /// Marks an integer `zeroext` or `signext`. Other types have nothing to extend.
    #[must_use]
    pub fn with_extension(self, extension: Extension) -> Self {
        Self {
            extension: matches!(self.ty.kind(), TypeKind::Int(_)).then_some(extension),
            ..self
        }
    }

    /// Its `zeroext` or `signext`.
    #[inline]
    pub const fn extension(&self) -> Option<Extension> {
        self.extension
    }

    /// States the alignment of what the pointer points at.
    ///
    /// # Errors
    ///
    /// It is not a pointer, or the alignment is not a power of two within the size limit.
    pub fn with_align_bytes(self, align_bytes: u32) -> Result<Self, TypeError> {
        if self.ty.address_space().is_none() {
            Err(TypeError::AlignedValue)
        } else if !align_bytes.is_power_of_two() || align_bytes > Type::MAX_SIZE_BYTES {
            Err(TypeError::Alignment { align_bytes })
        } else {
            Ok(Self {
                align_bytes: Some(align_bytes),
                ..self
            })
        }
    }

    /// Its type in IR, which is a pointer for `byref` and `byval`.
    #[inline]
    pub const fn ty(&self) -> &Type {
        &self.ty
    }

    /// How its value is handed over.
    #[inline]
    pub const fn passing(&self) -> Passing {
        self.passing
    }

    /// Whether it is marked `inreg`.
    #[inline]
    pub const fn is_inreg(&self) -> bool {
        self.is_inreg
    }

    /// The type in its `byref` or `byval`.
    #[inline]
    pub const fn pointee(&self) -> Option<&Type> {
        self.pointee.as_ref()
    }

    /// The number in its `align`.
    #[inline]
    pub const fn stated_align_bytes(&self) -> Option<u32> {
        self.align_bytes
    }

    /// The type of its value: the [`pointee`](Self::pointee) if it has one.
    #[inline]
    pub fn value_type(&self) -> &Type {
        self.pointee().unwrap_or(&self.ty)
    }

    /// The alignment of its value in memory, which `align` sets for `byref` and `byval` only.
    #[inline]
    pub fn value_align_bytes(&self) -> u32 {
        let stated = self.align_bytes.filter(|_| self.pointee.is_some());
        stated.unwrap_or(self.value_type().align_bytes())
    }

    pub(super) fn check(&self) -> Result<(), TypeError> {
        if self.is_inreg && self.pointee.is_some() {
            Err(TypeError::InregInMemory)
        } else {
            Ok(())
        }
    }
}

impl From<Type> for Param {
    fn from(ty: Type) -> Self {
        Self::new(ty)
    }
}

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}",
            self.ty,
            if self.is_inreg { " inreg" } else { "" }
        )?;
        if let Some(extension) = self.extension {
            write!(f, " {extension}")?;
        }
        match self.passing {
            Passing::Direct => {}
            Passing::ByRef => write!(f, " byref({})", self.value_type())?,
            Passing::ByVal => write!(f, " byval({})", self.value_type())?,
        }
        self.align_bytes
            .map_or(Ok(()), |bytes| write!(f, " align {bytes}"))
    }
}

impl fmt::Debug for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
