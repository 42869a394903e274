//! What a processor can do. Many rules skip generations, so they ask for a feature instead.

/// Declares each flag once, with its name in LLVM, and numbers the bits.
macro_rules! features {
    ($($(#[$($attribute:tt)+])+ $flag:ident = $name:literal,)+) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($flag),+ }

        bitflags::bitflags! {
            /// A set of processor features.
            ///
            /// The flags are stable; their bit positions are not, so store [`names`](Self::names).
            ///
            /// They carry LLVM's names. Four are answers of LLVM's that it has no feature for: `wave32`,
            /// `wave64`, `wgp-mode` and `packed-d16`.
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            pub struct Features: u128 {
                $(
                    $(#[$($attribute)+])+
                    const $flag = 1 << Bit::$flag as u32;
                )+
            }
        }

        const NAMES: &[(Features, &str)] = &[$((Features::$flag, $name)),+];
    };
}

features! {
    /// Waves of 32 lanes.
    WAVE32 = "wave32",
    /// Waves of 64 lanes.
    WAVE64 = "wave64",
    /// A workgroup may span the two compute units of a workgroup processor.
    #[doc(alias = "supportsWGP")]
    WGP_MODE = "wgp-mode",
    /// Memory accesses can be replayed after a page fault.
    #[doc(alias = "hasXNACK")]
    XNACK = "xnack-support",
    /// On-chip memory can be protected by ECC.
    #[doc(alias = "hasSRAMECC")]
    SRAMECC = "sramecc-support",

    /// The instruction encodings of gfx8 and gfx9.
    #[doc(alias = "isGCN3Encoding")]
    GCN3_ENCODING = "gcn3-encoding",
    /// The image encodings that gfx1013 introduced.
    #[doc(alias = "isGFX10_AEncoding")]
    GFX10_A_ENCODING = "gfx10_a-encoding",
    /// The encodings that gfx1030 introduced.
    #[doc(alias = "isGFX10_BEncoding")]
    GFX10_B_ENCODING = "gfx10_b-encoding",
    /// The instructions that gfx1030 introduced.
    #[doc(alias = "hasGFX10_3Insts")]
    GFX10_3_INSTS = "gfx10-3-insts",
    /// The instructions that gfx90a introduced, and one file for VGPRs and AGPRs.
    #[doc(alias = "isGFX90A")]
    GFX90A_INSTS = "gfx90a-insts",
    /// The instructions that gfx940 introduced.
    #[doc(alias = "isGFX940")]
    GFX940_INSTS = "gfx940-insts",
    /// The instructions that gfx950 introduced.
    GFX950_INSTS = "gfx950-insts",
    /// The instructions that gfx1250 introduced.
    #[doc(alias = "isGFX1250")]
    GFX1250_INSTS = "gfx1250-insts",
    /// Matrix instructions, and the AGPRs that they use.
    #[doc(alias = "hasMAIInsts")]
    MAI_INSTS = "mai-insts",
    /// Instructions on 16-bit values.
    INSTS_16_BIT = "16-bit-insts",
    /// Instructions that name either half of a VGPR.
    TRUE16 = "true16",
    /// LLVM spells and allocates VGPR halves by default.
    REAL_TRUE16 = "real-true16",
    /// Packed 16-bit instructions.
    VOP3P = "vop3p",
    /// Packed 32-bit float instructions.
    PACKED_FP32_OPS = "packed-fp32-ops",
    /// Two vector operations in one instruction.
    #[doc(alias = "hasVOPD")]
    VOPD = "vopd",
    /// Scalar float instructions.
    SALU_FLOAT = "salu-float",
    /// Operands can come from another lane.
    DPP = "dpp",
    /// Any permutation within eight lanes.
    DPP8 = "dpp8",
    /// DPP on 64-bit operations.
    DPP_64BIT = "dpp-64bit",
    /// The second source of a DPP instruction may be an SGPR.
    #[doc(alias = "hasDPPSrc1SGPR")]
    DPP_SRC1_SGPR = "dpp-src1-sgpr",
    /// Operands can be bytes or words of a register.
    SDWA = "sdwa",
    /// An SDWA source may be an SGPR or an inline constant.
    SDWA_SCALAR = "sdwa-scalar",
    /// An SDWA comparison may write any SGPR pair.
    SDWA_SDST = "sdwa-sdst",
    /// An SDWA instruction may scale its result.
    SDWA_OMOD = "sdwa-omod",
    /// `v_cmpx` writes only EXEC.
    NO_SDST_CMPX = "no-sdst-cmpx",
    /// The global data share.
    #[doc(alias = "hasGDS")]
    GDS = "gds",
    /// Image instructions with 128-bit resource descriptors.
    #[doc(alias = "hasMIMG_R128")]
    MIMG_R128 = "mimg-r128",
    /// Image instructions with 16-bit addresses.
    #[doc(alias = "hasA16")]
    A16 = "a16",
    /// Image instructions with 16-bit gradients.
    #[doc(alias = "hasG16")]
    G16 = "g16",
    /// 16-bit memory data is packed two to a VGPR.
    #[doc(alias = "hasPackedD16")]
    PACKED_D16 = "packed-d16",

    /// 1/(2π) is an inline constant.
    INV_2PI_INLINE_IMM = "inv-2pi-inline-imm",
    /// A VOP3 instruction may carry a literal.
    VOP3_LITERAL = "vop3-literal",
    /// A literal may have 64 bits.
    LITERALS_64_BIT = "64-bit-literals",
    /// The accumulator source of a matrix instruction cannot be an inline constant.
    MFMA_INLINE_LITERAL_BUG = "mfma-inline-literal-bug",

    /// VGPR and AGPR tuples start at an even register.
    VGPR_ALIGN2 = "vgpr-align2",
    /// A wave can address 1,024 VGPRs.
    ADDRESSABLE_VGPRS_1024 = "1024-addressable-vgprs",
    /// The VGPR file is half as large again.
    ALLOCATE_1_5X_VGPRS = "allocate1_5xvgprs",
    /// The bases and limits of the shared and private apertures are source operands.
    APERTURE_REGS = "aperture-regs",
    /// Every wave must be allocated the same, fixed number of SGPRs.
    SGPR_INIT_BUG = "sgpr-init-bug",

    /// Flat addressing.
    FLAT_ADDRESS_SPACE = "flat-address-space",
    /// Flat instructions have an offset field.
    FLAT_INST_OFFSETS = "flat-inst-offsets",
    /// `global_*` instructions.
    FLAT_GLOBAL_INSTS = "flat-global-insts",
    /// `scratch_*` instructions.
    FLAT_SCRATCH_INSTS = "flat-scratch-insts",
    /// Flat instructions may take an SGPR base.
    FLAT_GVS_MODE = "flat-gvs-mode",
    /// The offset of a flat instruction is ignored when it reaches global memory.
    FLAT_SEGMENT_OFFSET_BUG = "flat-segment-offset-bug",
    /// A negative offset faults in a scratch instruction with an SGPR address.
    NEGATIVE_SCRATCH_OFFSET_BUG = "negative-scratch-offset-bug",
    /// A negative, unaligned offset misreads in a scratch instruction with a VGPR address.
    NEGATIVE_UNALIGNED_SCRATCH_OFFSET_BUG = "negative-unaligned-scratch-offset-bug",
    /// The scalar offset of a buffer instruction cannot be a constant.
    RESTRICTED_SOFFSET = "restricted-soffset",
    /// Scratch has addresses that every wave can use.
    GLOBALLY_ADDRESSABLE_SCRATCH = "globally-addressable-scratch",

    /// The hardware sets up `flat_scratch`, so a kernel gets no scratch inputs.
    #[doc(alias = "hasArchitectedFlatScratch")]
    ARCHITECTED_FLAT_SCRATCH = "architected-flat-scratch",
    /// Workgroup IDs arrive in trap temporaries.
    ARCHITECTED_SGPRS = "architected-sgprs",
    /// The three work-item IDs arrive packed in `v0`.
    PACKED_TID = "packed-tid",
    /// Kernel arguments can arrive in user SGPRs.
    #[doc(alias = "hasKernargPreload")]
    KERNARG_PRELOAD = "kernarg-preload",
    /// In wave32, user and system SGPRs must number at least 16.
    USER_SGPR_INIT16_BUG = "user-sgpr-init16-bug",
    /// Workgroups can be launched in clusters.
    CLUSTERS = "clusters",

    /// The instructions that gfx1170 introduced.
    GFX11_7_INSTS = "gfx11-7-insts",
}

impl Features {
    /// The name of each feature in the set: LLVM's subtarget feature, where it has one.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        NAMES
            .iter()
            .filter(move |(flag, _)| self.contains(*flag))
            .map(|(_, name)| *name)
    }

    /// The union of `flags`, so that a table can list one a line.
    pub(crate) const fn of(mut flags: &[Self]) -> Self {
        let mut all = Self::empty();
        while let [first, rest @ ..] = flags {
            all = all.union(*first);
            flags = rest;
        }
        all
    }
}
