//! A signature is a list of parameters, small enough that no offset in a layout can overflow.

use alloc::vec::Vec;
use core::fmt;

use super::ty::Commas;
use super::{Param, Type, TypeError};

/// The parameters of a kernel or function. Prints and parses as they stand in an IR `define`.
///
/// ```
/// use amdgpu_abi::{AddressSpace, Param, Signature, Type};
///
/// let buffer = Param::new(Type::pointer(AddressSpace::Global)).with_inreg();
/// let signature = Signature::new([buffer, Type::I32.into()])?;
/// assert_eq!(signature, "ptr addrspace(1) inreg %out, i32 noundef %n".parse()?);
///
/// let error = "i32, flaot".parse::<Signature>().unwrap_err();
/// assert_eq!(error.span(), 5..10);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    params: Vec<Param>,
    /// The end of the values, were they laid out one after another.
    size_bytes: u64,
    is_variadic: bool,
}

impl Signature {
    /// The most parameters.
    pub const MAX_PARAMS: usize = 4096;

    /// A signature of these parameters, or of these types.
    ///
    /// # Errors
    ///
    /// There are over [`MAX_PARAMS`](Self::MAX_PARAMS), their values take over
    /// [`Type::MAX_SIZE_BYTES`] in all, or a `byref` or `byval` parameter is `inreg`.
    pub fn new(params: impl IntoIterator<Item: Into<Param>>) -> Result<Self, TypeError> {
        let mut signature = Self::default();
        params
            .into_iter()
            .try_for_each(|param| signature.push(param.into()))?;
        Ok(signature)
    }

    /// The parameters, in order.
    #[inline]
    pub fn params(&self) -> &[Param] {
        &self.params
    }

    /// The same parameters, and then `...`.
    #[must_use]
    pub fn with_variadic(self) -> Self {
        Self {
            is_variadic: true,
            ..self
        }
    }

    /// Whether it ends in `...`.
    #[doc(alias = "isVarArg")]
    #[inline]
    pub const fn is_variadic(&self) -> bool {
        self.is_variadic
    }

    pub(super) fn push(&mut self, param: Param) -> Result<(), TypeError> {
        param.check()?;
        let start = self
            .size_bytes
            .next_multiple_of(param.value_align_bytes().into());
        let size_bytes = start + u64::from(param.value_type().size_bytes());
        if self.params.len() == Self::MAX_PARAMS {
            return Err(TypeError::TooManyParams);
        }
        if size_bytes > Type::MAX_SIZE_BYTES.into() {
            return Err(TypeError::TooLarge { size_bytes });
        }
        self.size_bytes = size_bytes;
        self.params.push(param);
        Ok(())
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Commas(&self.params).fmt(f)?;
        match (self.is_variadic, self.params.is_empty()) {
            (false, _) => Ok(()),
            (true, true) => f.write_str("..."),
            (true, false) => f.write_str(", ..."),
        }
    }
}
