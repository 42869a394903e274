//! The explanations of the rules about hazards.

use amdgpu_targets::Processor;

use crate::explanation::{Example, Explanation};

pub(crate) const MISSING_WAIT_STATES: Explanation = Explanation {
    summary: "two instructions have fewer wait states between them than the processor needs",
    details: "The hardware does not hold an instruction back for every dependency. For some pairs, the \
        code itself must put other instructions or `s_nop` between the two.",
    evidence: "The manuals, \"Manually inserted wait states\", and LLVM's hazard recognizer.",
    example: Example::new(
        Processor::Gfx942,
        "v_add_u32 v1, 1, v0; {}; v_mov_b32_dpp v2, v1 quad_perm:[1,0,3,2]; s_endpgm",
    )
    .with_twins("s_nop 0", "s_nop 1"),
};

pub(crate) const DISPUTED_WAIT_STATES: Explanation = Explanation {
    summary: "they have fewer than one source asks for, while another source does without",
    details: "The wait states cost little, so put them in unless the kernel is known to run without.",
    evidence: "The manuals and LLVM disagree about the pair.",
    example: Example::new(
        Processor::Gfx942,
        "v_add_u32 v1, 1, v0; {}; v_add_u32_dpp v2, v0, v1 quad_perm:[1,0,3,2]; s_endpgm",
    )
    .with_twins("", "s_nop 1"),
};

pub(crate) const CUSTOMARY_WAIT_STATES: Explanation = Explanation {
    summary: "they have fewer than LLVM leaves, though the processor seems to need none",
    details: "Generated code gets these wait states, and hand-written code may do without.",
    evidence: "LLVM pads the pair, and no manual asks for that.",
    example: Example::new(
        Processor::Gfx942,
        "v_cmp_eq_u32 vcc, 0, v0; {}; v_addc_co_u32 v1, vcc, 0, v0, vcc; s_endpgm",
    )
    .with_twins("", "s_nop 1"),
};

pub(crate) const NEEDLESS_NOP: Explanation = Explanation {
    summary: "an `s_nop` is longer than any rule needs",
    details: "It does no harm but the time that it takes.",
    evidence: "No manual and no compiler asks for these wait states.",
    example: Example::new(
        Processor::Gfx942,
        "v_add_u32 v1, 1, v0; {}; v_add_u32 v2, 1, v1; s_endpgm",
    )
    .with_twins("s_nop 7", ""),
};

pub(crate) const WAIT_STATES_UNCHECKED: Explanation = Explanation {
    summary: "a tree of branches has too many paths to look for hazards on them all",
    details: "Over 1,024 blocks lie within a few wait states of one instruction. Mending has no such limit.",
    evidence: "This is a limit of the analysis, and no fault of the code.",
    example: Example::new(
        Processor::Gfx942,
        "{}; .set node, 1; .rept 1023; s_cbranch_execz 2*node-1; s_branch 2*node; .set node, node+1; .endr; \
         .rept 1024; v_mov_b32 v1, v0; s_endpgm; .endr",
    )
    .with_twins("v_mfma_f32_32x32x2_f32 v[16:31], v0, v0, 0", ""),
};

pub(crate) const HAZARD: Explanation = Explanation {
    summary: "the code meets a hazard that is no matter of wait states",
    details: "The finding names the hazard, whose own explanation has its trigger and its remedy.",
    evidence: "Each hazard gives its own.",
    example: Example::new(
        Processor::Gfx1100,
        "v_exp_f32 v1, v0; {}; v_add_f32 v2, v1, v1; s_endpgm",
    )
    .with_twins("", "s_waitcnt_depctr depctr_va_vdst(0)"),
};

pub(crate) const DISPUTED_HAZARD: Explanation = Explanation {
    summary: "the code meets such a hazard, where the sources disagree or working kernels have it too",
    example: Example::new(
        Processor::Gfx1030,
        "v_cmpx_eq_u32 0, v0; {}; v_permlane16_b32 v0, v0, 0, 0; s_endpgm",
    )
    .with_twins("", "v_mov_b32 v0, v0"),
    ..HAZARD
};

pub(crate) const CUSTOMARY_HAZARD: Explanation = Explanation {
    summary: "the code meets such a hazard, where only some source takes care and the processor seems not to need it",
    example: Example::new(
        Processor::Gfx900,
        "global_load_dword v1, v0, s[0:1]; {}; global_store_dword v0, v0, s[0:1]; s_endpgm",
    )
    .with_twins("", "s_nop 0"),
    ..HAZARD
};
