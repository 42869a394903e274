//! What a call passes for `...` lies in one buffer in the caller's frame, each value at a multiple of 4.

use alloc::vec::Vec;

use crate::Signature;

/// The buffer that holds one call's variable arguments.
///
/// The callee gets its flat address, at [`FunctionLayout::variadic_pointer`](super::FunctionLayout::variadic_pointer).
///
/// ```
/// let buffer = amdgpu_abi::VariadicArgs::new(&"i8, double, <3 x float>".parse()?);
/// assert_eq!(buffer.offsets_bytes(), [0, 4, 12]);
/// assert_eq!(buffer.size_bytes(), 28);
/// # Ok::<(), amdgpu_abi::ParseSignatureError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[doc(alias("ExpandVariadics", "va_list"))]
pub struct VariadicArgs {
    offsets_bytes: Vec<u32>,
    size_bytes: u32,
}

impl VariadicArgs {
    /// What the buffer and each value in it are aligned to, whatever their types.
    pub const ALIGN_BYTES: u32 = 4;

    /// Lays out `values`, after any promotion that the language makes. A `byval` or `byref` one is copied in.
    pub fn new(values: &Signature) -> Self {
        let mut size_bytes = 0_u32;
        let offsets = values.params().iter().map(|value| {
            let offset = size_bytes.next_multiple_of(Self::ALIGN_BYTES);
            size_bytes = offset + value.value_type().size_bytes();
            offset
        });
        Self {
            offsets_bytes: offsets.collect(),
            size_bytes,
        }
    }

    /// Where each value starts.
    pub fn offsets_bytes(&self) -> &[u32] {
        &self.offsets_bytes
    }

    /// Where the last value ends.
    pub const fn size_bytes(&self) -> u32 {
        self.size_bytes
    }
}
