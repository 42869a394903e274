//! The atomic operations that an instruction selector sees before it picks an instruction.

/// An atomic operation of the AMDGPU back end that is not yet a real instruction.
///
/// ```
/// use amdgpu_operands::GenericAtomic;
///
/// assert_eq!(GenericAtomic::from_llvm_name("G_AMDGPU_BUFFER_ATOMIC_ADD"), Some(GenericAtomic::BufferAdd));
/// assert_eq!(GenericAtomic::from_llvm_name("G_AMDGPU_BUFFER_LOAD"), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::VariantArray)]
#[non_exhaustive]
pub enum GenericAtomic {
    /// Exchange, in a buffer.
    BufferSwap,
    /// Integer addition, in a buffer.
    BufferAdd,
    /// Integer subtraction, in a buffer.
    BufferSub,
    /// Signed minimum, in a buffer.
    BufferSmin,
    /// Unsigned minimum, in a buffer.
    BufferUmin,
    /// Signed maximum, in a buffer.
    BufferSmax,
    /// Unsigned maximum, in a buffer.
    BufferUmax,
    /// Bitwise and, in a buffer.
    BufferAnd,
    /// Bitwise or, in a buffer.
    BufferOr,
    /// Bitwise exclusive or, in a buffer.
    BufferXor,
    /// Wrapping increment, in a buffer.
    BufferInc,
    /// Wrapping decrement, in a buffer.
    BufferDec,
    /// Float addition, in a buffer.
    BufferFadd,
    /// Float minimum, in a buffer.
    BufferFmin,
    /// Float maximum, in a buffer.
    BufferFmax,
    /// Compare and exchange, in a buffer.
    BufferCmpswap,
    /// Subtraction that stops at zero, in a buffer.
    BufferSubClamp,
    /// Subtraction unless it would wrap, in a buffer.
    BufferCondSub,
    /// Float minimum, through a pointer. LLVM 22 uses its portable `G_ATOMICRMW_FMIN` instead.
    Fmin,
    /// Float maximum, through a pointer. LLVM 22 uses its portable `G_ATOMICRMW_FMAX` instead.
    Fmax,
    /// Compare and exchange, through a pointer.
    Cmpxchg,
}

impl GenericAtomic {
    /// Every operation.
    pub fn iter() -> impl ExactSizeIterator<Item = Self> + Clone {
        <Self as strum::VariantArray>::VARIANTS.iter().copied()
    }

    /// The operation that has this name in MIR. `None` for any other opcode.
    #[doc(alias = "isGenericAtomic")]
    pub fn from_llvm_name(name: &str) -> Option<Self> {
        Self::iter().find(|operation| operation.llvm_name() == name)
    }

    /// The opcode's name in MIR.
    pub const fn llvm_name(self) -> &'static str {
        match self {
            Self::BufferSwap => "G_AMDGPU_BUFFER_ATOMIC_SWAP",
            Self::BufferAdd => "G_AMDGPU_BUFFER_ATOMIC_ADD",
            Self::BufferSub => "G_AMDGPU_BUFFER_ATOMIC_SUB",
            Self::BufferSmin => "G_AMDGPU_BUFFER_ATOMIC_SMIN",
            Self::BufferUmin => "G_AMDGPU_BUFFER_ATOMIC_UMIN",
            Self::BufferSmax => "G_AMDGPU_BUFFER_ATOMIC_SMAX",
            Self::BufferUmax => "G_AMDGPU_BUFFER_ATOMIC_UMAX",
            Self::BufferAnd => "G_AMDGPU_BUFFER_ATOMIC_AND",
            Self::BufferOr => "G_AMDGPU_BUFFER_ATOMIC_OR",
            Self::BufferXor => "G_AMDGPU_BUFFER_ATOMIC_XOR",
            Self::BufferInc => "G_AMDGPU_BUFFER_ATOMIC_INC",
            Self::BufferDec => "G_AMDGPU_BUFFER_ATOMIC_DEC",
            Self::BufferFadd => "G_AMDGPU_BUFFER_ATOMIC_FADD",
            Self::BufferFmin => "G_AMDGPU_BUFFER_ATOMIC_FMIN",
            Self::BufferFmax => "G_AMDGPU_BUFFER_ATOMIC_FMAX",
            Self::BufferCmpswap => "G_AMDGPU_BUFFER_ATOMIC_CMPSWAP",
            Self::BufferSubClamp => "G_AMDGPU_BUFFER_ATOMIC_SUB_CLAMP_U32",
            Self::BufferCondSub => "G_AMDGPU_BUFFER_ATOMIC_COND_SUB_U32",
            Self::Fmin => "G_AMDGPU_ATOMIC_FMIN",
            Self::Fmax => "G_AMDGPU_ATOMIC_FMAX",
            Self::Cmpxchg => "G_AMDGPU_ATOMIC_CMPXCHG",
        }
    }
}
