//! What an instruction is, as far as the hazards ask.

/// Declares each flag once, and numbers the bits.
macro_rules! kinds {
    ($($(#[$($attribute:tt)+])* $flag:ident,)+) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($flag),+ }

        bitflags::bitflags! {
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            pub(super) struct Kinds: u128 {
                $($(#[$($attribute)+])* const $flag = 1 << Bit::$flag as u32;)+
            }
        }
    };
}

kinds! {
    // An instruction is at most one of these.
    SALU,
    SMEM,
    /// Buffer, image, flat, global and scratch.
    VMEM,
    LDS,
    EXPORT,
    /// A direct or parameter load, from gfx11 on.
    LDS_DIRECT,
    TRANSCENDENTAL,
    DOT,
    AGPR_READ,
    AGPR_WRITE,
    VECTOR_NOP,
    OTHER_ALU,
    /// A CDNA matrix instruction that is neither of the next two.
    XDL,
    /// One on `f32`, from gfx942 on.
    SGEMM,
    /// One on `f64`.
    DGEMM,
    /// A WMMA that runs beside other vector instructions, as most do on gfx1250.
    XDL_WMMA,
    OTHER_WMMA,

    // What else a vector instruction may be.
    /// It writes an SGPR, `vcc` or `exec`.
    TO_SCALAR,
    TO_EXEC,
    DPP,
    /// `op_sel` or SDWA moves the result away from the register's lowest bits.
    SHIFTS_RESULT,
    /// The first source of a packed instruction gives its high half to the high result.
    PACKED,
    READS_LANE,
    SELECTS_LANE,
    PERMLANE,
    PERMLANE_SWAP,
    DIV_FMAS,
    FMA_F64,
    SHIFT_64,
    MAD_64,
    READS_VCCZ,
    READS_EXECZ,
    /// As an operand, or by `s_getreg`.
    READS_SCRATCH_BASE,

    // What else a memory instruction may be.
    BUFFER_OR_IMAGE,
    /// More than two dwords of data, unless a buffer's offset is in an SGPR.
    WIDE_STORE,
    /// The same, where it is.
    WIDE_STORE_WITH_SGPR,
    SCALAR_BUFFER,
    SCALAR_INVALIDATE,
    LDS_DMA,
    BUFFER_TO_LDS,
    FLOAT_ATOMIC,
    /// An image instruction of gfx10 whose addresses are a list.
    NSA,
    /// One of 16 bytes or more.
    LONG_NSA,
    /// A buffer access with one of those bits set in its offset.
    OFFSET_BITS_1_OR_2,
    /// A store with `SCOPE_SYS`.
    SYSTEM_STORE,
    GWS,
    ASYNC_ARRIVE,
    MESSAGE_OR_GDS,
    /// `s_movrel`, interpolation, and LDS access whose address is in `m0`.
    INDEXED_BY_M0,

    // What else a scalar instruction may be.
    /// It is no wait, and has more operands than a constant.
    SCALAR_WORK,
    NOP,
    DELAY,
    CLAUSE,
    BRANCH,
    VCC_BRANCH,
    BARRIER,
    DEALLOC,
    PREFETCH_MODE,
    GET_REG,
    GET_MODE,
    GET_STATUS,
    GET_STATE_PRIV,
    GET_EXCEPTIONS,
    /// It reads or writes a hardware register of replay.
    XNACK_STATE,
    SET_REG,
    SET_MODE,
    SET_SCHEDULING,
    SET_TRAP_STATUS,
    SET_MODE_VSKIP,
    SET_VSKIP,
    SET_VGPR_MSB,
    SET_PRIORITY,
    SET_HALT,
    SET_DENORM,
    TRAP_RETURN,

    // Waits, and the counters that they bring to zero.
    COUNTER_WAIT,
    /// Before gfx12 these are all that `vmcnt` counts.
    NO_LOADS,
    NO_STORES,
    NO_SAMPLES,
    NO_BVH,
    NO_EXPORTS,
    NO_LDS,
    NO_SCALAR_LOADS,
    /// `s_waitcnt 0` or `s_wait_idle`.
    NO_MEMORY,
    ALU_WAIT,
    VA_VDST,
    VA_SDST,
    VA_VCC,
    SA_SDST,
    VM_VSRC,
    ALU_IDLE,
}

impl Kinds {
    pub const AGPR_MOVE: Self = Self::AGPR_READ.union(Self::AGPR_WRITE);
    pub const ALU_NOT_DOT: Self = Self::any(&[
        Self::OTHER_ALU,
        Self::VECTOR_NOP,
        Self::TRANSCENDENTAL,
        Self::AGPR_MOVE,
    ]);
    /// The vector ALU without the matrix core.
    pub const ALU: Self = Self::ALU_NOT_DOT.union(Self::DOT);
    pub const GEMM: Self = Self::SGEMM.union(Self::DGEMM);
    pub const XDL_OR_SGEMM: Self = Self::XDL.union(Self::SGEMM);
    pub const MATRIX: Self = Self::XDL.union(Self::GEMM);
    pub const WMMA: Self = Self::XDL_WMMA.union(Self::OTHER_WMMA);
    pub const VALU: Self = Self::any(&[Self::ALU, Self::MATRIX, Self::WMMA]);
    pub const VECTOR_WORK: Self = Self::VALU.difference(Self::VECTOR_NOP);
    pub const VALU_OR_DMA: Self = Self::VALU.union(Self::LDS_DMA);
    pub const NOT_TRANSCENDENTAL: Self = Self::VALU_OR_DMA.difference(Self::TRANSCENDENTAL);
    pub const ONE_LANE: Self = Self::READS_LANE.union(Self::SELECTS_LANE);
    pub const VMEM_OR_LDS: Self = Self::VMEM.union(Self::LDS);
    pub const MEMORY: Self = Self::VMEM_OR_LDS.union(Self::EXPORT);
    pub const ALU_OR_MEMORY: Self = Self::ALU.union(Self::MEMORY);
    pub const VECTOR: Self = Self::VALU.union(Self::MEMORY);
    pub const WAIT: Self = Self::COUNTER_WAIT.union(Self::ALU_WAIT);
    /// On gfx11, these are not issued until every vector result is written.
    pub const AFTER_VECTOR_RESULTS: Self = Self::MEMORY.union(Self::VA_VDST);

    pub const fn any(mut sets: &[Self]) -> Self {
        let mut all = Self::empty();
        while let [first, rest @ ..] = sets {
            (all, sets) = (all.union(*first), rest);
        }
        all
    }

    #[inline]
    pub const fn when(self, holds: bool) -> Self {
        if holds { self } else { Self::empty() }
    }
}
