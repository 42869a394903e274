//! A pointer's width depends on the memory that it points into.

/// The memory that a pointer points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias = "AMDGPUAS")]
#[non_exhaustive]
pub enum AddressSpace {
    /// Global, local or private memory, told apart by the address.
    Flat = 0,
    /// Device memory.
    Global = 1,
    /// The global data share.
    Region = 2,
    /// LDS.
    Local = 3,
    /// Device memory that does not change during a dispatch.
    Constant = 4,
    /// Scratch.
    Private = 5,
    /// Constant memory, by the low half of its address.
    Constant32Bit = 6,
    /// A buffer resource and an offset.
    BufferFatPointer = 7,
    /// A buffer resource.
    BufferResource = 8,
    /// A buffer resource, an index and an offset.
    BufferStridedPointer = 9,
}

impl AddressSpace {
    /// Every address space, by number.
    pub const ALL: &[Self] = &[
        Self::Flat,
        Self::Global,
        Self::Region,
        Self::Local,
        Self::Constant,
        Self::Private,
        Self::Constant32Bit,
        Self::BufferFatPointer,
        Self::BufferResource,
        Self::BufferStridedPointer,
    ];

    /// The space that IR calls `addrspace(number)`.
    pub fn from_number(number: u32) -> Option<Self> {
        Self::ALL.get(usize::try_from(number).ok()?).copied()
    }

    /// Its number in IR.
    #[inline]
    pub const fn number(self) -> u32 {
        self as u32
    }

    /// The width of a pointer into it.
    #[doc(alias = "getPointerSizeInBits")]
    #[inline]
    pub const fn pointer_bits(self) -> u32 {
        match self {
            Self::Flat | Self::Global | Self::Constant => 64,
            Self::Region | Self::Local | Self::Private | Self::Constant32Bit => 32,
            Self::BufferFatPointer => 160,
            Self::BufferResource => 128,
            Self::BufferStridedPointer => 192,
        }
    }
}
