//! The instruction encodings, and the mnemonic suffixes that ask for them.

/// The binary format of an instruction, which decides what its operands can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
#[doc(alias = "SIInstrFlags")]
#[non_exhaustive]
pub enum InstructionEncoding {
    /// Scalar ALU with one source.
    Sop1,
    /// Scalar ALU with two sources.
    Sop2,
    /// Scalar compare.
    Sopc,
    /// Scalar ALU with a 16-bit constant.
    Sopk,
    /// Scalar program control.
    Sopp,
    /// 32-bit vector ALU with one source.
    Vop1,
    /// 32-bit vector ALU with two sources.
    Vop2,
    /// 32-bit vector compare.
    Vopc,
    /// 64-bit vector ALU.
    Vop3,
    /// 64-bit vector ALU on packed values.
    Vop3p,
    /// VOP1, VOP2 or VOPC on chosen bytes and words.
    Sdwa,
    /// VOP1, VOP2 or VOPC whose first source comes from another lane.
    Dpp,
    /// The same with any permutation of eight lanes.
    Dpp8,
    /// VOP3 or VOP3P whose first source comes from another lane.
    #[strum(to_string = "VOP3 DPP")]
    Vop3Dpp,
    /// The same with any permutation of eight lanes.
    #[strum(to_string = "VOP3 DPP8")]
    Vop3Dpp8,
    /// Half of a dual-issue instruction.
    Vopd,
    /// Half of gfx1250's 96-bit dual-issue instruction.
    Vopd3,
    /// CDNA matrix multiplication, dense or sparse.
    Mfma,
    /// RDNA and gfx1250 matrix multiplication, dense or sparse.
    Wmma,
    /// Scalar memory.
    Smem,
    /// Local and global data share.
    Ds,
    /// Memory through a flat address.
    Flat,
    /// Global memory.
    Global,
    /// Private memory.
    Scratch,
    /// Memory through a buffer resource.
    #[strum(to_string = "MUBUF")]
    Buffer,
    /// The same with a format in the instruction.
    #[strum(to_string = "MTBUF")]
    TypedBuffer,
    /// A copy between a tensor and LDS.
    Tensor,
    /// Image access.
    #[strum(to_string = "image")]
    Image,
    /// Export.
    #[strum(to_string = "export")]
    Export,
    /// Interpolation and direct LDS loads.
    #[strum(to_string = "interpolation")]
    Interpolation,
}

impl InstructionEncoding {
    /// Whether it is of the scalar or the vector ALU, branches and waits included.
    #[inline]
    pub const fn is_alu(self) -> bool {
        self as u8 <= Self::Wmma as u8
    }

    /// Whether it is of the vector ALU, matrix products included.
    #[inline]
    pub const fn is_vector_alu(self) -> bool {
        Self::Vop1 as u8 <= self as u8 && self as u8 <= Self::Wmma as u8
    }
}

/// What follows a mnemonic to force an encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Suffix {
    None,
    E32,
    E64,
    Sdwa,
    Dpp,
    E64Dpp,
}

impl Suffix {
    /// Each comes before any that it ends with.
    pub const ALL: [Self; 6] = [
        Self::E64Dpp,
        Self::E32,
        Self::E64,
        Self::Sdwa,
        Self::Dpp,
        Self::None,
    ];

    pub const fn text(self) -> &'static str {
        match self {
            Self::None => "",
            Self::E32 => "_e32",
            Self::E64 => "_e64",
            Self::Sdwa => "_sdwa",
            Self::Dpp => "_dpp",
            Self::E64Dpp => "_e64_dpp",
        }
    }

    /// Its text and the zeros that make eight bytes of it, and its length.
    #[inline]
    pub fn padded(self) -> ([u8; 8], usize) {
        const PADDED: &[([u8; 8], usize); 6] = &{
            let (mut table, mut rest) = ([([0; 8], 0); 6], Suffix::ALL.as_slice());
            while let [suffix, others @ ..] = rest {
                let (text, entry) = (suffix.text().as_bytes(), &mut table[*suffix as usize]);
                entry.0.split_at_mut(text.len()).0.copy_from_slice(text);
                (entry.1, rest) = (text.len(), others);
            }
            table
        };
        PADDED[self as usize]
    }

    #[inline]
    pub fn split(mnemonic: &str) -> (&str, Self) {
        let split = |suffix: Self| Some((mnemonic.strip_suffix(suffix.text())?, suffix));
        let found = match mnemonic.as_bytes().last() {
            Some(b'2') => split(Self::E32),
            Some(b'4') => split(Self::E64),
            Some(b'a') => split(Self::Sdwa),
            Some(b'p') => split(Self::E64Dpp).or_else(|| split(Self::Dpp)),
            _ => None,
        };
        found.unwrap_or((mnemonic, Self::None))
    }

    pub const fn of(encoding: InstructionEncoding) -> Self {
        use InstructionEncoding::*;
        match encoding {
            Vop1 | Vop2 | Vopc => Self::E32,
            Vop3 => Self::E64,
            Sdwa => Self::Sdwa,
            Dpp | Dpp8 => Self::Dpp,
            Vop3Dpp | Vop3Dpp8 => Self::E64Dpp,
            _ => Self::None,
        }
    }

    /// `_e32` is taken to mean "not long, DPP or SDWA", as assemblers take it.
    #[inline]
    pub const fn allows(self, encoding: InstructionEncoding, is_long: bool) -> bool {
        use InstructionEncoding::*;
        match self {
            Self::None => true,
            Self::E32 => !is_long && !matches!(encoding, Sdwa | Dpp | Dpp8 | Vop3Dpp | Vop3Dpp8),
            Self::E64 => is_long,
            Self::Sdwa => matches!(encoding, Sdwa),
            Self::Dpp => matches!(encoding, Dpp | Dpp8),
            Self::E64Dpp => matches!(encoding, Vop3Dpp | Vop3Dpp8),
        }
    }
}
