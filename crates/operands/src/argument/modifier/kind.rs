//! The names of the trailing modifiers, the values that each takes, and where each exists.

use amdgpu_targets::{Features, Generation, Target};
use strum::VariantArray;

/// The values that a modifier takes, and how assembly spells them.
#[derive(Clone, Copy)]
pub(crate) enum Values {
    /// Present (1), or absent by a `no` prefix (0).
    Flag,
    /// An integer from the first to the second.
    Range(u16, u16),
    /// One of a few integers.
    OneOf(&'static [u8]),
    /// An index into these names. An empty name is a value that does not exist.
    Named(&'static [&'static str]),
    /// At most `len` elements of `element_bits` each, the first in the lowest bits.
    List { len: u8, element_bits: u8 },
    /// An integer whose range is that of the instruction's offset field.
    Offset,
}

use Values::{Flag, List, Named, Offset, OneOf, Range};

const SOURCE_BITS: Values = List {
    len: 4,
    element_bits: 1,
};
const SELECTS: Values = Named(&[
    "BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD",
]);
const UNUSED: Values = Named(&["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"]);
const SCOPES: Values = Named(&["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"]);
const MATRIX_FORMATS: Values = Named(&[
    "MATRIX_FMT_FP8",
    "MATRIX_FMT_BF8",
    "MATRIX_FMT_FP6",
    "MATRIX_FMT_BF6",
    "MATRIX_FMT_FP4",
]);
const SCALE_ROWS: Values = Named(&["MATRIX_SCALE_ROW0", "MATRIX_SCALE_ROW1"]);
const SCALE_FORMATS: Values = Named(&[
    "MATRIX_SCALE_FMT_E8",
    "MATRIX_SCALE_FMT_E5M3",
    "MATRIX_SCALE_FMT_E4M3",
]);
#[rustfmt::skip]
const LOAD_HINTS: Values = Named(&[
    "TH_LOAD_RT", "TH_LOAD_NT", "TH_LOAD_HT", "TH_LOAD_LU", "TH_LOAD_NT_RT", "TH_LOAD_RT_NT",
    "TH_LOAD_NT_HT", "", "", "", "", "TH_LOAD_BYPASS",
]);
#[rustfmt::skip]
const STORE_HINTS: Values = Named(&[
    "TH_STORE_RT", "TH_STORE_NT", "TH_STORE_HT", "TH_STORE_WB", "TH_STORE_NT_RT", "TH_STORE_RT_NT",
    "TH_STORE_NT_HT", "TH_STORE_NT_WB", "", "", "", "TH_STORE_BYPASS",
]);
#[rustfmt::skip]
const ATOMIC_HINTS: Values = Named(&[
    "TH_ATOMIC_RT", "TH_ATOMIC_RETURN", "TH_ATOMIC_NT", "TH_ATOMIC_NT_RETURN", "TH_ATOMIC_CASCADE_RT",
    "", "TH_ATOMIC_CASCADE_NT",
]);

#[rustfmt::skip]
const DIMENSIONS: Values = Named(&[
    "SQ_RSRC_IMG_1D", "SQ_RSRC_IMG_2D", "SQ_RSRC_IMG_3D", "SQ_RSRC_IMG_CUBE", "SQ_RSRC_IMG_1D_ARRAY",
    "SQ_RSRC_IMG_2D_ARRAY", "SQ_RSRC_IMG_2D_MSAA", "SQ_RSRC_IMG_2D_MSAA_ARRAY",
]);

macro_rules! modifier_kinds {
    ($($(#[doc = $doc:literal])+ $kind:ident = $name:literal: $values:expr,)+) => {
        /// Which trailing modifier a [`Modifier`](crate::Modifier) is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::VariantArray)]
        #[non_exhaustive]
        pub enum ModifierKind {
            $(#[doc = concat!("`", $name, "`:")] $(#[doc = $doc])+ $kind,)+
        }

        impl ModifierKind {
            /// The name in assembly.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$kind => $name,)+ }
            }

            #[inline]
            pub(crate) const fn values(self) -> Values {
                match self { $(Self::$kind => $values,)+ }
            }

            /// The first kind that has this name.
            #[allow(unreachable_patterns, reason = "`offset` and `th` each spell several kinds")]
            #[cfg(feature = "instructions")]
            #[inline]
            pub(crate) fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$kind),)+
                    "inst_offset" => Some(Self::Offset),
                    _ => None,
                }
            }
        }
    };
}

modifier_kinds! {
    /// bytes to add to an address.
    Offset = "offset": Offset,
    /// the first address of a two-address DS instruction, in elements.
    Offset0 = "offset0": Offset,
    /// the second address of a two-address DS instruction, in elements.
    Offset1 = "offset1": Offset,
    /// a pattern written as `swizzle(..)`, for `ds_swizzle_b32`.
    Swizzle = "offset": Range(0, 0xffff),
    /// use the global data share.
    Gds = "gds": Flag,
    /// the address VGPR holds an offset.
    Offen = "offen": Flag,
    /// the address VGPR holds an index.
    Idxen = "idxen": Flag,
    /// the address VGPRs hold a 64-bit address.
    Addr64 = "addr64": Flag,
    /// load into LDS.
    Lds = "lds": Flag,
    /// return a fault status in one more VGPR.
    Tfe = "tfe": Flag,
    /// the format field of a typed buffer access.
    Format = "format": Range(0, 127),
    /// the data format, in the syntax before gfx10.
    Dfmt = "dfmt": Range(0, 15),
    /// the number format, in the syntax before gfx10.
    Nfmt = "nfmt": Range(0, 7),
    /// globally coherent; on an atomic, return the old value.
    Glc = "glc": Flag,
    /// system-level coherent.
    Slc = "slc": Flag,
    /// device-level coherent.
    Dlc = "dlc": Flag,
    /// system cache coherent.
    Scc = "scc": Flag,
    /// the low bit of the scope; on an atomic, return the old value.
    Sc0 = "sc0": Flag,
    /// the high bit of the scope.
    Sc1 = "sc1": Flag,
    /// non-temporal.
    Nt = "nt": Flag,
    /// non-volatile.
    Nv = "nv": Flag,
    /// multiply the offset register by the size of the data.
    ScaleOffset = "scale_offset": Flag,
    /// the temporal hint of a load. `TH_LOAD_BYPASS`, which is encoded as 3, is 11 here.
    ThLoad = "th": LOAD_HINTS,
    /// the temporal hint of a store. `TH_STORE_BYPASS`, which is encoded as 3, is 11 here.
    ThStore = "th": STORE_HINTS,
    /// the temporal hint of an atomic, whose bit 0 asks for the old value.
    ThAtomic = "th": ATOMIC_HINTS,
    /// how far an access is coherent.
    Scope = "scope": SCOPES,
    /// clamp the result.
    Clamp = "clamp": Flag,
    /// multiply the result.
    Mul = "mul": OneOf(&[1, 2, 4]),
    /// divide the result.
    Div = "div": OneOf(&[1, 2]),
    /// a bit for each source, then the result, that picks its high half.
    OpSel = "op_sel": SOURCE_BITS,
    /// a bit for each source that picks the half that its high lane reads.
    OpSelHi = "op_sel_hi": SOURCE_BITS,
    /// a bit for each source that negates its low lane.
    NegLo = "neg_lo": SOURCE_BITS,
    /// a bit for each source that negates its high lane.
    NegHi = "neg_hi": SOURCE_BITS,
    /// the byte that an 8-bit conversion reads or writes.
    ByteSel = "byte_sel": Range(0, 3),
    /// the truth table of `v_bitop3`.
    Bitop3 = "bitop3": Range(0, 255),
    /// the part of the scale operand that a conversion uses.
    ScaleSel = "scale_sel": Range(0, 15),
    /// the part of the index operand that a sparse matrix instruction uses.
    IndexKey = "index_key": Range(0, 3),
    /// the broadcast size of matrix A, or its format.
    Cbsz = "cbsz": Range(0, 7),
    /// the block of matrix A to broadcast.
    Abid = "abid": Range(0, 15),
    /// the lane pattern of matrix B, or its format.
    Blgp = "blgp": Range(0, 7),
    /// a bit for each source of an `f64` matrix instruction that negates it.
    Neg = "neg": List { len: 3, element_bits: 1 },
    /// the element format of matrix A.
    MatrixAFmt = "matrix_a_fmt": MATRIX_FORMATS,
    /// the element format of matrix B.
    MatrixBFmt = "matrix_b_fmt": MATRIX_FORMATS,
    /// the lanes that hold the scales of matrix A.
    MatrixAScale = "matrix_a_scale": SCALE_ROWS,
    /// the lanes that hold the scales of matrix B.
    MatrixBScale = "matrix_b_scale": SCALE_ROWS,
    /// the format of the scales of matrix A.
    MatrixAScaleFmt = "matrix_a_scale_fmt": SCALE_FORMATS,
    /// the format of the scales of matrix B.
    MatrixBScaleFmt = "matrix_b_scale_fmt": SCALE_FORMATS,
    /// keep matrix A for the next instruction.
    MatrixAReuse = "matrix_a_reuse": Flag,
    /// keep matrix B for the next instruction.
    MatrixBReuse = "matrix_b_reuse": Flag,
    /// the bits of the result that SDWA writes.
    DstSel = "dst_sel": SELECTS,
    /// what SDWA does with the other bits of the result.
    DstUnused = "dst_unused": UNUSED,
    /// the bits of the first source that SDWA reads.
    Src0Sel = "src0_sel": SELECTS,
    /// the bits of the second source that SDWA reads.
    Src1Sel = "src1_sel": SELECTS,
    /// for each of eight lanes, three bits that name the lane to read.
    Dpp8 = "dpp8": List { len: 8, element_bits: 3 },
    /// for each of four lanes, two bits that name the lane to read.
    QuadPerm = "quad_perm": List { len: 4, element_bits: 2 },
    /// shift each row left.
    RowShl = "row_shl": Range(1, 15),
    /// shift each row right.
    RowShr = "row_shr": Range(1, 15),
    /// rotate each row right.
    RowRor = "row_ror": Range(1, 15),
    /// shift the wave left.
    WaveShl = "wave_shl": OneOf(&[1]),
    /// shift the wave right.
    WaveShr = "wave_shr": OneOf(&[1]),
    /// rotate the wave left.
    WaveRol = "wave_rol": OneOf(&[1]),
    /// rotate the wave right.
    WaveRor = "wave_ror": OneOf(&[1]),
    /// reverse each row.
    RowMirror = "row_mirror": Flag,
    /// reverse each half row.
    RowHalfMirror = "row_half_mirror": Flag,
    /// broadcast a lane to the rows after it.
    RowBcast = "row_bcast": OneOf(&[15, 31]),
    /// broadcast a lane within its row, on gfx90a to gfx950.
    RowNewbcast = "row_newbcast": Range(0, 15),
    /// broadcast a lane within its row, from gfx10 on.
    RowShare = "row_share": Range(0, 15),
    /// read the lane whose number differs by this mask.
    RowXmask = "row_xmask": Range(0, 15),
    /// the rows that DPP writes.
    RowMask = "row_mask": Range(0, 15),
    /// the banks that DPP writes.
    BankMask = "bank_mask": Range(0, 15),
    /// read zero from a lane that is out of range.
    BoundCtrl = "bound_ctrl": Range(0, 1),
    /// fetch from inactive lanes too.
    Fi = "fi": Range(0, 1),
    /// the channels of an image to access.
    Dmask = "dmask": Range(0, 15),
    /// the shape of an image, which decides how long its address is.
    Dim = "dim": DIMENSIONS,
    /// an image's coordinates are in texels.
    Unorm = "unorm": Flag,
    /// an image's resource has 128 bits.
    R128 = "r128": Flag,
    /// an image's address has 16-bit parts.
    A16 = "a16": Flag,
    /// warn of a level of detail that is out of range.
    Lwe = "lwe": Flag,
    /// an image is an array, before gfx10.
    Da = "da": Flag,
    /// an image's data has 16-bit channels.
    D16 = "d16": Flag,
    /// the last export of its kind.
    Done = "done": Flag,
    /// an export has two 16-bit values in each register.
    Compr = "compr": Flag,
    /// `exec` says which pixels of an export are valid.
    Vm = "vm": Flag,
    /// an export takes its row from `m0`.
    RowEn = "row_en": Flag,
    /// interpolate the high half of an attribute.
    High = "high": Flag,
    /// how many exports and parameter loads may be outstanding.
    WaitExp = "wait_exp": Range(0, 7),
    /// how many vector results may be outstanding, on gfx11.
    WaitVdst = "wait_vdst": Range(0, 15),
    /// the same from gfx12.
    WaitVaVdst = "wait_va_vdst": Range(0, 15),
    /// whether vector memory may have yet to read its sources.
    WaitVmVsrc = "wait_vm_vsrc": Range(0, 1),
}

impl ModifierKind {
    /// Every kind.
    pub fn iter() -> impl ExactSizeIterator<Item = Self> + Clone {
        Self::VARIANTS.iter().copied()
    }

    /// Whether this says which lane a 16-lane DPP instruction reads. It needs exactly one such.
    #[inline]
    pub const fn is_dpp_control(self) -> bool {
        Self::QuadPerm as u8 <= self as u8 && self as u8 <= Self::RowXmask as u8
    }

    /// The name that assembly has for one of its values, such as `WORD_1`.
    #[inline]
    pub fn value_name(self, value: i64) -> Option<&'static str> {
        let Named(names) = self.values() else {
            return None;
        };
        names
            .get(usize::try_from(value).ok()?)
            .copied()
            .filter(|name| !name.is_empty())
    }

    /// Whether assembly writes it as a name alone.
    #[inline]
    pub const fn is_flag(self) -> bool {
        matches!(self.values(), Flag)
    }

    /// Whether this steers the caches: `glc`, `scope`, `th` and the like.
    #[inline]
    pub const fn is_cache_policy(self) -> bool {
        Self::Glc as u8 <= self as u8 && self as u8 <= Self::Scope as u8
    }

    /// The first of the kinds that set the same field as this one. An instruction takes at most one
    /// of them: `mul` or `div`, or one DPP control.
    #[inline]
    pub const fn field(self) -> Self {
        match self {
            _ if self.is_dpp_control() => Self::Dpp8,
            Self::Swizzle => Self::Offset,
            Self::ThStore | Self::ThAtomic => Self::ThLoad,
            Self::Div => Self::Mul,
            _ => self,
        }
    }

    /// Whether `target` has the modifier, where that is not simply a matter of which instructions
    /// it has.
    #[inline]
    pub(crate) fn exists_on(self, target: Target) -> bool {
        use Generation::{Gfx8, Gfx9, Gfx10, Gfx11, Gfx12};

        let generation = target.generation();
        let is_gfx940 = target.has(Features::GFX940_INSTS);
        match self {
            Self::Gds => target.has(Features::GDS),
            Self::Addr64 => generation < Gfx8,
            Self::Dfmt | Self::Nfmt => generation < Gfx10,
            Self::Glc => generation < Gfx12,
            Self::Slc => generation < Gfx12 && !is_gfx940,
            Self::Dlc => generation.is_between(Gfx10, Gfx11),
            Self::Scc => target.has(Features::GFX90A_INSTS) && !is_gfx940,
            Self::Sc0 | Self::Sc1 | Self::Nt | Self::Neg => is_gfx940,
            Self::Nv | Self::ScaleOffset => target.has(Features::GFX1250_INSTS),
            Self::ThLoad | Self::ThStore | Self::ThAtomic | Self::Scope => generation >= Gfx12,
            Self::WaveShl | Self::WaveShr | Self::WaveRol | Self::WaveRor | Self::RowBcast => {
                generation.is_between(Gfx8, Gfx9)
            }
            Self::RowNewbcast => target.has(Features::GFX90A_INSTS),
            Self::RowShare | Self::RowXmask | Self::Fi => generation >= Gfx10,
            Self::Dpp8 => target.has(Features::DPP8),
            _ => true,
        }
    }
}

impl core::fmt::Display for ModifierKind {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.pad(self.name())
    }
}
