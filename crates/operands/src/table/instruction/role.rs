//! What an operand is for.

/// What an operand is for. The names are LLVM's.
///
/// ```
/// use amdgpu_operands::{OperandRole, Processor, instruction};
///
/// let signature = instruction!(v_add_f32).signatures(Processor::Gfx942.target()).next().unwrap();
/// assert_eq!(signature.position_of(OperandRole::Src1), Some(2));
/// assert_eq!(OperandRole::named("src1"), Some(OperandRole::Src1));
/// ```
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
#[doc(alias = "OpName")]
pub enum OperandRole {
    /// The first source.
    Src0,
    /// The second source.
    Src1,
    /// The third source.
    Src2,
    /// A result in vector registers, or the scalar result of a lane read.
    Vdst,
    /// A scalar result or lane mask.
    Sdst,
    /// A constant that is no source, such as the literal of `v_fmaak_f32`.
    Imm,
    /// The 16-bit field of a scalar instruction: a branch, a count or a control.
    Simm16,
    /// The index of a sparse matrix.
    Idx,
    /// The scale of the first matrix.
    ScaleSrc0,
    /// The scale of the second matrix.
    ScaleSrc1,
    /// What a scalar store or atomic writes to memory.
    Sdata,
    /// The address or resource of a scalar memory instruction.
    Sbase,
    /// An offset in a scalar register.
    Soffset,
    /// The constant offset of a scalar memory instruction.
    Offset,
    /// What a vector store writes to memory, or the data of a buffer or image instruction.
    Vdata,
    /// The address of each lane.
    Vaddr,
    /// The scalar base of a global or scratch address.
    Saddr,
    /// The resource of a buffer or image instruction.
    Srsrc,
    /// An address in LDS or GDS.
    Addr,
    /// The first data of a DS instruction.
    Data0,
    /// The second data of a DS instruction.
    Data1,
    /// The fourth source of an export.
    Src3,
    /// The target of an export.
    Tgt,
    /// The attribute that is interpolated.
    Attr,
    /// The sampler of an image instruction.
    Ssamp,
    /// Address 0 of a list.
    Vaddr0,
    /// Address 1 of a list.
    Vaddr1,
    /// Address 2 of a list.
    Vaddr2,
    /// Address 3 of a list.
    Vaddr3,
    /// Address 4 of a list.
    Vaddr4,
    /// Address 5 of a list.
    Vaddr5,
    /// Address 6 of a list.
    Vaddr6,
    /// Address 7 of a list.
    Vaddr7,
    /// Address 8 of a list.
    Vaddr8,
    /// Address 9 of a list.
    Vaddr9,
    /// Address 10 of a list.
    Vaddr10,
    /// Address 11 of a list.
    Vaddr11,
}

impl OperandRole {
    /// The role with this [name](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok()
    }

    /// LLVM's name for it, such as `vdst`, `src0` or `saddr`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether it is one of the three sources of an ALU instruction.
    #[inline]
    pub const fn is_source(self) -> bool {
        matches!(self, Self::Src0 | Self::Src1 | Self::Src2)
    }

    /// Whether it is an address of a vector memory instruction, alone or in a list.
    #[inline]
    pub const fn is_vector_address(self) -> bool {
        matches!(self, Self::Vaddr) || self as u8 >= Self::Vaddr0 as u8
    }
}

impl core::fmt::Display for OperandRole {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.pad(self.name())
    }
}
