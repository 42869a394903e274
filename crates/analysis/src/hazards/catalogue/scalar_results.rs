//! A scalar register is written, and read too soon, from gfx6 to gfx950.
//!
//! Hold the counts against "Manually Inserted Wait States" in a processor's manual.

use super::words::*;

pub(super) const ENTRIES: &[&Entry] = &[
    &M0_THEN_MESSAGE,
    &M0_THEN_INDEX,
    &M0_THEN_BUFFER_LDS,
    &SALU_THEN_SCALAR_BUFFER,
    &SALU_THEN_SCALAR_OFFSET,
    &VALU_SGPR_THEN_SMEM,
    &VALU_SGPR_THEN_VMEM,
    &VALU_SGPR_THEN_LANE_SELECT,
    &VALU_SGPR_THEN_VALU,
    &VALU_SGPR_THEN_CARRY,
    &VALU_SGPR_THEN_SELECT,
    &VALU_SGPR_REWRITTEN,
    &VALU_VCC_THEN_DIV_FMAS,
    &VALU_THEN_ZERO_FLAG,
    &VALU_EXEC_THEN_VMEM,
    &VALU_EXEC_THEN_DPP,
    &VALU_EXEC_THEN_LANE,
    &VALU_EXEC_THEN_MATRIX,
];

static M0_THEN_MESSAGE: Entry = Entry {
    name: "m0-then-message",
    on: F::GFX8.to(F::GFX950),
    trigger: "A scalar instruction writes `m0`, then a message or GDS uses it",
    ended_by: "1 wait state",
    example: example(
        Gfx900,
        "s_mov_b32 m0, 0; {}; s_sendmsg sendmsg(MSG_INTERRUPT)",
        "",
        "s_nop 0",
    ),
    search: Pairs(&[Pair::new(
        (K::SALU, M0Result),
        (K::MESSAGE_OR_GDS, Anything),
        1,
    )]),
    ..Entry::USUAL
};

static M0_THEN_INDEX: Entry = Entry {
    name: "m0-then-index",
    on: F::GFX900.to(F::GFX950),
    trigger: "A scalar instruction writes `m0`, then `s_movrel`, interpolation or an LDS access uses it",
    ended_by: "1 wait state",
    example: example(
        Gfx942,
        "s_mov_b32 m0, 0; {}; global_load_lds_dword v0, s[0:1]",
        "",
        "s_nop 0",
    ),
    search: Pairs(&[Pair::new(
        (K::SALU, M0Result),
        (K::INDEXED_BY_M0, Anything),
        1,
    )]),
    ..Entry::USUAL
};

static M0_THEN_BUFFER_LDS: Entry = Entry {
    name: "m0-then-buffer-lds",
    on: F::GFX900.to(F::GFX950),
    severity: Note,
    trigger: "A scalar instruction writes `m0`, then a buffer load into LDS uses it",
    ended_by: "1 wait state",
    evidence: "LLVM 22 pads it. CDNA3 table 11 lists the other loads into LDS and not this one, and Mesa's ACO \
        and AMD's kernels leave none",
    example: example(
        Gfx942,
        "s_mov_b32 m0, 0; {}; buffer_load_dword v0, s[0:3], 0 offen lds",
        "",
        "s_nop 0",
    ),
    search: Pairs(&[Pair::new(
        (K::SALU, M0Result),
        (K::BUFFER_TO_LDS, Anything),
        1,
    )]),
    ..Entry::USUAL
};

static SALU_THEN_SCALAR_BUFFER: Entry = Entry {
    name: "salu-then-scalar-buffer",
    on: F::GFX6,
    trigger: "A scalar instruction writes the resource of `s_buffer_load`",
    ended_by: "4 wait states",
    evidence: "LLVM 22 and Mesa's ACO",
    example: example(
        Gfx600,
        "s_mov_b32 s3, 0; {}; s_buffer_load_dword s4, s[0:3], 0",
        "s_nop 2",
        "s_nop 3",
    ),
    search: Pairs(&[Pair::new(
        (K::SALU, ScalarResult),
        (K::SCALAR_BUFFER, Base),
        4,
    )]),
    ..Entry::USUAL
};

static SALU_THEN_SCALAR_OFFSET: Entry = Entry {
    name: "salu-then-scalar-offset",
    on: F::GFX6,
    severity: Note,
    trigger: "A scalar instruction writes the offset of `s_buffer_load`",
    ended_by: "4 wait states",
    evidence: "LLVM 22 pads it, but its reason concerns the resource, and Mesa's ACO pads only that",
    example: example(
        Gfx600,
        "s_mov_b32 s5, 0; {}; s_buffer_load_dword s4, s[0:3], s5",
        "s_nop 2",
        "s_nop 3",
    ),
    search: Pairs(&[Pair::new(
        (K::SALU, ScalarResult),
        (K::SCALAR_BUFFER, Offset),
        4,
    )]),
    ..Entry::USUAL
};

static VALU_SGPR_THEN_SMEM: Entry = Entry {
    name: "valu-sgpr-then-smem",
    on: F::GFX6,
    trigger: "A vector instruction writes an SGPR, then a scalar load reads it",
    ended_by: "4 wait states",
    evidence: "LLVM 22",
    example: example(
        Gfx600,
        "v_readfirstlane_b32 s4, v0; {}; s_load_dword s5, s[0:1], s4",
        "s_nop 2",
        "s_nop 3",
    ),
    search: Pairs(&[Pair::new(
        (K::TO_SCALAR, ScalarResult),
        (K::SMEM, ScalarSource),
        4,
    )]),
    ..Entry::USUAL
};

static VALU_SGPR_THEN_VMEM: Entry = Entry {
    name: "valu-sgpr-then-vmem",
    on: F::GFX8.to(F::GFX950),
    trigger: "A vector instruction writes an SGPR, then a vector memory instruction reads it",
    ended_by: "5 wait states",
    example: example(
        Gfx942,
        "v_readfirstlane_b32 s4, v0; {}; buffer_load_dword v1, off, s[0:3], s4",
        "s_nop 3",
        "s_nop 4",
    ),
    search: Pairs(&[Pair::new(
        (K::TO_SCALAR, ScalarResult),
        (K::VMEM, ScalarSource),
        5,
    )]),
    ..Entry::USUAL
};

static VALU_SGPR_THEN_LANE_SELECT: Entry = Entry {
    name: "valu-sgpr-then-lane-select",
    on: F::GFX6.to(F::GFX950),
    trigger: "A vector instruction writes an SGPR, then `v_readlane` or `v_writelane` takes its lane from it",
    ended_by: "4 wait states",
    example: example(
        Gfx942,
        "v_readfirstlane_b32 s4, v0; {}; v_readlane_b32 s5, v0, s4",
        "s_nop 2",
        "s_nop 3",
    ),
    search: Pairs(&[Pair::new(
        (K::TO_SCALAR, ScalarResult),
        (K::SELECTS_LANE, SecondSource),
        4,
    )]),
    ..Entry::USUAL
};

static VALU_SGPR_THEN_VALU: Entry = Entry {
    name: "valu-sgpr-then-valu",
    on: F::GFX94X,
    trigger: "A vector instruction writes an SGPR or `vcc`, then another reads it as a constant",
    ended_by: "2 wait states",
    example: example(
        Gfx942,
        "v_readfirstlane_b32 s4, v0; {}; v_add_u32 v1, s4, v0",
        "s_nop 0",
        "s_nop 1",
    ),
    search: Pairs(&[Pair::new(
        (K::TO_SCALAR, ScalarResult),
        (K::VALU, Constant),
        2,
    )]),
    ..Entry::USUAL
};

static VALU_SGPR_THEN_CARRY: Entry = Entry {
    name: "valu-sgpr-then-carry",
    on: F::GFX94X,
    severity: Note,
    trigger: "A vector instruction writes a lane mask, then another takes it as its carry",
    ended_by: "2 wait states",
    evidence: "LLVM 22 pads it. CDNA3 table 11 asks for none, and ROCR's copy kernels leave none",
    example: example(
        Gfx942,
        "v_add_co_u32 v1, vcc, 1, v0; {}; v_addc_co_u32 v2, vcc, 0, v0, vcc",
        "s_nop 0",
        "s_nop 1",
    ),
    search: Pairs(&[Pair::new(
        (K::TO_SCALAR, ScalarResult),
        (K::TO_SCALAR, CarryIn),
        2,
    )]),
    ..Entry::USUAL
};

static VALU_SGPR_THEN_SELECT: Entry = Entry {
    name: "valu-sgpr-then-select",
    on: F::GFX94X,
    severity: Note,
    trigger: "A vector instruction writes a lane mask, then `v_cndmask` selects by it",
    ended_by: "2 wait states",
    evidence: "LLVM 22 pads it. CDNA3 table 11 asks for none before a carry, and AMD's kernels treat this mask \
        as one",
    example: example(
        Gfx942,
        "v_cmp_eq_u32 vcc, 0, v0; {}; v_cndmask_b32 v1, 0, v0, vcc",
        "s_nop 0",
        "s_nop 1",
    ),
    search: Pairs(&[Pair::new(
        (K::TO_SCALAR, ScalarResult),
        (K::ALU, Selector),
        2,
    )]),
    ..Entry::USUAL
};

pub(in crate::hazards) static VALU_SGPR_REWRITTEN: Entry = Entry {
    name: "valu-sgpr-rewritten",
    on: F::GFX6.to(F::GFX950),
    severity: Note,
    trigger: "A vector instruction writes an SGPR, a scalar one writes it again, and then it is read",
    ended_by: "The wait states that the vector result would need",
    evidence: "LLVM 22 pads it. The value is the scalar instruction's, for which the manuals ask nothing, and \
        AMD's kernels leave none",
    example: example(
        Gfx942,
        "v_readfirstlane_b32 s4, v0; s_add_u32 s4, s4, 16; {}; buffer_load_dword v1, off, s[0:3], s4",
        "s_nop 2",
        "s_nop 3",
    ),
    search: ExcusedPairs,
    ..Entry::USUAL
};

static VALU_VCC_THEN_DIV_FMAS: Entry = Entry {
    name: "valu-vcc-then-div-fmas",
    on: F::GFX6.to(F::GFX950),
    trigger: "A vector instruction writes `vcc`, then `v_div_fmas`",
    ended_by: "4 wait states",
    example: example(
        Gfx900,
        "v_cmp_eq_u32 vcc, 0, v0; {}; v_div_fmas_f32 v1, v0, v0, v0",
        "s_nop 2",
        "s_nop 3",
    ),
    search: Pairs(&[Pair::new(
        (K::TO_SCALAR, VccResult),
        (K::DIV_FMAS, Anything),
        4,
    )]),
    ..Entry::USUAL
};

static VALU_THEN_ZERO_FLAG: Entry = Entry {
    name: "valu-then-zero-flag",
    on: F::GFX6.to(F::GFX950),
    trigger: "A vector instruction writes `vcc` or `exec`, then another reads `src_vccz` or `src_execz`",
    ended_by: "5 wait states",
    evidence: "The manuals; LLVM 22 leaves none",
    example: example(
        Gfx900,
        "v_cmp_eq_u32 vcc, 0, v0; {}; v_mov_b32 v1, src_vccz",
        "s_nop 3",
        "s_nop 4",
    ),
    search: Pairs(&[
        Pair::new((K::TO_SCALAR, VccResult), (K::READS_VCCZ, Anything), 5),
        Pair::new((K::TO_EXEC, ExecResult), (K::READS_EXECZ, Anything), 5),
    ]),
    ..Entry::USUAL
};

static VALU_EXEC_THEN_VMEM: Entry = Entry {
    name: "valu-exec-then-vmem",
    on: F::GFX8.to(F::GFX950),
    severity: Warning,
    trigger: "A vector instruction writes `exec`, then a vector memory instruction",
    ended_by: "5 wait states",
    evidence: "LLVM 22 pads it. The manuals list no such pair, and MIOpen's implicit GEMM kernels leave none",
    example: example(
        Gfx942,
        "v_cmpx_eq_u32 vcc, 0, v0; {}; global_load_dword v1, v0, s[0:1]",
        "s_nop 3",
        "s_nop 4",
    ),
    search: Pairs(&[Pair::new((K::TO_EXEC, ExecResult), (K::VMEM, Anything), 5)]),
    ..Entry::USUAL
};

static VALU_EXEC_THEN_DPP: Entry = Entry {
    name: "valu-exec-then-dpp",
    on: F::GFX8.to(F::GFX950),
    trigger: "A vector instruction writes `exec`, then DPP",
    ended_by: "5 wait states",
    example: example(
        Gfx942,
        "v_cmpx_eq_u32 vcc, 0, v0; {}; v_mov_b32_dpp v1, v0 row_shl:1 bound_ctrl:1",
        "s_nop 3",
        "s_nop 4",
    ),
    search: Pairs(&[Pair::new((K::TO_EXEC, ExecResult), (K::DPP, Anything), 5)]),
    ..Entry::USUAL
};

static VALU_EXEC_THEN_LANE: Entry = Entry {
    name: "valu-exec-then-lane",
    on: F::GFX94X,
    trigger: "A vector instruction writes `exec`, then a lane is read, written or swapped",
    ended_by: "4 wait states",
    example: example(
        Gfx942,
        "v_cmpx_eq_u32 vcc, 0, v0; {}; v_readfirstlane_b32 s4, v0",
        "s_nop 2",
        "s_nop 3",
    ),
    search: Pairs(&[
        Pair::new((K::TO_EXEC, ExecResult), (K::ONE_LANE, Anything), 4),
        Pair::new((K::TO_EXEC, ExecResult), (K::PERMLANE_SWAP, Anything), 4).on(F::GFX942, 0),
    ]),
    ..Entry::USUAL
};

static VALU_EXEC_THEN_MATRIX: Entry = Entry {
    name: "valu-exec-then-matrix",
    on: F::CDNA,
    trigger: "A vector instruction writes `exec`, then a matrix instruction, or on gfx908 `v_accvgpr_write`",
    ended_by: "4 wait states",
    example: example(
        Gfx942,
        "v_cmpx_eq_u32 vcc, 0, v0; {}; v_mfma_f32_16x16x4_f32 v[4:7], v0, v0, 0",
        "s_nop 2",
        "s_nop 3",
    ),
    search: Pairs(&[
        Pair::new((K::TO_EXEC, ExecResult), (K::MATRIX, Anything), 4),
        Pair::new((K::TO_EXEC, ExecResult), (K::AGPR_WRITE, Anything), 0).on(F::GFX908, 4),
    ]),
    ..Entry::USUAL
};
