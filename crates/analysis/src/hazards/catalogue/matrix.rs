//! The matrix core of CDNA, and the AGPR moves of gfx908.
//!
//! Hold the counts against "Dependency Resolution" in a processor's manual. Only gfx942 and gfx950 set
//! their `f32` matrix instructions apart.

use super::words::*;

pub(super) const ENTRIES: &[&Entry] = &[
    &VALU_THEN_MATRIX,
    &DOT_THEN_MATRIX,
    &AGPR_MOVE,
    &AGPR_MOVE_THEN_MEMORY,
    &DGEMM_THEN_MEMORY,
    &DGEMM_THEN_FMA,
    &MATRIX_CHAIN,
    &MATRIX_ADDEND_OVERLAP,
    &MATRIX_MIXED_CHAIN,
    &SGEMM_THEN_XDL_ADDEND,
    &MATRIX_THEN_FACTOR,
    &MATRIX_RESULT_USE,
    &MATRIX_ADDEND_WRITE,
    &MATRIX_BEHIND_MATRIX,
];

static VALU_THEN_MATRIX: Entry = Entry {
    name: "valu-then-matrix",
    on: F::CDNA,
    trigger: "A vector instruction writes a register, then a matrix instruction reads it",
    ended_by: "2 wait states; on gfx908, 1 for an AGPR addend and 3 for an AGPR factor",
    example: example(
        Gfx942,
        "v_add_f32 v1, v0, v0; {}; v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[0:1], 0",
        "s_nop 0",
        "s_nop 1",
    ),
    search: Pairs(&[
        Pair::new((K::ALU_NOT_DOT, VgprResult), (K::MATRIX, VectorSource), 2),
        Pair::new((K::ALU_NOT_DOT, AgprResult), (K::MATRIX, VectorSource), 2).on(F::GFX908, 1),
        Pair::new((K::DOT, VgprResult), (K::MATRIX, VectorSource), 0).on(F::GFX908, 2),
        Pair::new((K::AGPR_WRITE, AgprResult), (K::MATRIX, Factor), 0).on(F::GFX908, 3),
    ]),
    ..Entry::USUAL
};

static DOT_THEN_MATRIX: Entry = Entry {
    name: "dot-then-matrix",
    on: F::GFX90A.to(F::GFX950),
    severity: Warning,
    trigger: "A dot product is read by a matrix instruction",
    ended_by: "3 wait states",
    evidence: "The manuals; LLVM 22 leaves none",
    example: example(
        Gfx942,
        "v_dot4_u32_u8 v1, v0, v0, 0; {}; v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[0:1], 0",
        "s_nop 1",
        "s_nop 2",
    ),
    search: Pairs(&[Pair::new(
        (K::DOT, VectorResult),
        (K::MATRIX, VectorSource),
        3,
    )]),
    ..Entry::USUAL
};

static AGPR_MOVE: Entry = Entry {
    name: "agpr-move",
    on: F::GFX908,
    trigger: "`v_accvgpr_write` reads a vector result, or another AGPR move uses its AGPR",
    ended_by: "2 wait states; 3",
    example: example(
        Gfx908,
        "v_add_f32 v1, v0, v0; {}; v_accvgpr_write_b32 a0, v1",
        "s_nop 0",
        "s_nop 1",
    ),
    search: Pairs(&[
        Pair::new((K::ALU, VgprResult), (K::AGPR_WRITE, VectorSource), 2),
        Pair::new((K::AGPR_WRITE, AgprResult), (K::AGPR_MOVE, Vector), 3),
    ]),
    ..Entry::USUAL
};

static AGPR_MOVE_THEN_MEMORY: Entry = Entry {
    name: "agpr-move-then-memory",
    on: F::GFX908,
    trigger: "A memory instruction reads the result of `v_accvgpr_read`, or a vector result from before an AGPR \
        move",
    ended_by: "2 wait states",
    example: example(
        Gfx908,
        "v_accvgpr_read_b32 v1, a0; {}; ds_write_b32 v0, v1",
        "s_nop 0",
        "s_nop 1",
    ),
    search: Pairs(&[
        Pair::new((K::AGPR_READ, VgprResult), (K::MEMORY, VectorSource), 2),
        Pair::new((K::ALU, VgprResult), (K::MEMORY, VectorSource), 2).when(Across(K::AGPR_MOVE)),
    ]),
    ..Entry::USUAL
};

static DGEMM_THEN_MEMORY: Entry = Entry {
    name: "dgemm-then-memory",
    on: F::GFX90A,
    trigger: "A memory instruction reads a vector result from before a matrix product on `f64`",
    ended_by: "2 wait states",
    evidence: "LLVM 22",
    example: example(
        Gfx90a,
        "v_add_f32 v1, v0, v0; v_mfma_f64_4x4x4f64 v[4:5], v[2:3], v[2:3], 0; {}; ds_write_b32 v0, v1",
        "",
        "s_nop 0",
    ),
    search: Pairs(&[
        Pair::new((K::ALU, VectorResult), (K::MEMORY, VectorSource), 2).when(Across(K::DGEMM)),
    ]),
    ..Entry::USUAL
};

static DGEMM_THEN_FMA: Entry = Entry {
    name: "dgemm-then-fma",
    on: F::GFX90A.to(F::GFX950),
    trigger: "A matrix product on `f64`, then `v_fma_f64`",
    ended_by: "2 wait states",
    evidence: "LLVM 22",
    example: example(
        Gfx90a,
        "v_mfma_f64_4x4x4f64 v[4:5], v[2:3], v[2:3], 0; {}; v_fma_f64 v[6:7], v[0:1], v[0:1], 0",
        "s_nop 0",
        "s_nop 1",
    ),
    search: Pairs(&[Pair::new((K::DGEMM, Anything), (K::FMA_F64, Anything), 2)]),
    ..Entry::USUAL
};

static MATRIX_CHAIN: Entry = Entry {
    name: "matrix-chain",
    on: F::GFX90A.to(F::GFX950),
    trigger: "A matrix result of 2 passes, or of `4x4x4_f64`, is the whole addend of the next product",
    ended_by: "2 wait states from gfx942; 4 for `f64`",
    example: example(
        Gfx90a,
        "v_mfma_f64_4x4x4f64 v[4:5], v[2:3], v[2:3], 0; {}; v_mfma_f64_4x4x4f64 v[4:5], v[2:3], v[2:3], v[4:5]",
        "s_nop 2",
        "s_nop 3",
    ),
    search: Pairs(&[
        Pair::by_passes((K::XDL, VectorResult), (K::XDL_OR_SGEMM, Addend))
            .passes(F::GFX94X, [2, 0, 0, 0])
            .when(Exactly),
        Pair::by_passes((K::SGEMM, VectorResult), (K::XDL_OR_SGEMM, Addend))
            .passes(F::GFX94X, [2, 0, 0, 0])
            .when(Exactly),
        Pair::by_passes((K::DGEMM, VectorResult), (K::DGEMM, Addend))
            .passes(F::GFX90A, [0, 4, 0, 0])
            .passes(F::GFX94X, [0, 4, 0, 0])
            .when(Exactly),
    ]),
    ..Entry::USUAL
};

static MATRIX_ADDEND_OVERLAP: Entry = Entry {
    name: "matrix-addend-overlap",
    on: F::CDNA,
    trigger: "A matrix result partly overlaps the addend of a later product",
    ended_by: "Up to 18 wait states, by passes",
    example: example(
        Gfx942,
        "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[0:1], 0; {}; v_mfma_f32_16x16x16_f16 v[12:15], v[0:1], v[0:1], v[6:9]",
        "s_nop 3",
        "s_nop 4",
    ),
    search: Pairs(&[
        Pair::by_passes((K::XDL, VectorResult), (K::XDL, Addend))
            .passes(F::GFX908, [2, 0, 2, 2])
            .passes(F::GFX90A, [2, 0, 8, 16])
            .passes(F::GFX942, [3, 5, 9, 17])
            .passes(F::GFX950, [4, 6, 10, 18])
            .when(Partly),
        Pair::by_passes((K::XDL, VectorResult), (K::GEMM, Addend))
            .passes(F::GFX90A, [3, 0, 9, 17])
            .passes(F::GFX942, [3, 5, 9, 17])
            .passes(F::GFX950, [3, 6, 10, 18])
            .when(Partly),
        Pair::by_passes((K::SGEMM, VectorResult), (K::GEMM, Addend))
            .passes(F::GFX94X, [2, 0, 8, 16])
            .when(Partly),
        Pair::by_passes((K::DGEMM, VectorResult), (K::GEMM, Addend))
            .passes(F::GFX90A, [0, 4, 9, 0])
            .passes(F::GFX942, [0, 4, 9, 0])
            .passes(F::GFX950, [0, 4, 0, 17])
            .when(Partly),
    ]),
    ..Entry::USUAL
};

static MATRIX_MIXED_CHAIN: Entry = Entry {
    name: "matrix-mixed-chain",
    on: F::GFX94X,
    severity: Warning,
    trigger: "Two different matrix instructions use one accumulator",
    ended_by: "The wait states of a partial overlap",
    evidence: "llvm-project pull request 218363; LLVM 22 leaves none",
    example: example(
        Gfx942,
        "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[0:1], 0; {}; v_mfma_f32_16x16x16_bf16 v[4:7], v[0:1], v[0:1], v[4:7]",
        "s_nop 3",
        "s_nop 4",
    ),
    search: Pairs(&[
        Pair::by_passes((K::XDL, VectorResult), (K::XDL, Addend))
            .passes(F::GFX942, [3, 5, 9, 17])
            .passes(F::GFX950, [4, 6, 10, 18])
            .when(ExactlyButAnotherInstruction),
        Pair::by_passes((K::XDL, VectorResult), (K::SGEMM, Addend))
            .passes(F::GFX942, [3, 5, 9, 17])
            .passes(F::GFX950, [3, 6, 10, 18])
            .when(Exactly),
        Pair::by_passes((K::SGEMM, VectorResult), (K::SGEMM, Addend))
            .passes(F::GFX94X, [0, 0, 8, 16])
            .when(ExactlyButAnotherInstruction),
    ]),
    ..Entry::USUAL
};

static SGEMM_THEN_XDL_ADDEND: Entry = Entry {
    name: "sgemm-then-xdl-addend",
    on: F::GFX94X,
    severity: Warning,
    trigger: "An `f32` matrix result partly overlaps the addend of a product of another type",
    ended_by: "Up to 16 wait states, by passes",
    evidence: "The manuals; LLVM 22 leaves none",
    example: example(
        Gfx942,
        "v_mfma_f32_16x16x4_f32 v[4:7], v0, v0, 0; {}; v_mfma_f32_16x16x16_f16 v[12:15], v[0:1], v[0:1], v[6:9]",
        "s_nop 6",
        "s_nop 7",
    ),
    search: Pairs(
        &[Pair::by_passes((K::SGEMM, VectorResult), (K::XDL, Addend))
            .passes(F::GFX94X, [2, 0, 8, 16])
            .when(Partly)],
    ),
    ..Entry::USUAL
};

static MATRIX_THEN_FACTOR: Entry = Entry {
    name: "matrix-then-factor",
    on: F::CDNA,
    trigger: "A matrix result is a factor of a later product",
    ended_by: "Up to 20 wait states, by passes",
    example: example(
        Gfx942,
        "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[0:1], 0; {}; v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[0:1], 0",
        "s_nop 5",
        "s_nop 6",
    ),
    search: Pairs(&[
        Pair::by_passes((K::XDL, VectorResult), (K::MATRIX, Factor))
            .passes(F::GFX908, [4, 0, 4, 4])
            .passes(F::GFX90A, [5, 0, 11, 19])
            .passes(F::GFX942, [5, 7, 11, 19])
            .passes(F::GFX950, [5, 8, 12, 20]),
        Pair::by_passes((K::SGEMM, VectorResult), (K::MATRIX, Factor))
            .passes(F::GFX94X, [4, 0, 10, 18]),
        Pair::by_passes((K::DGEMM, VectorResult), (K::MATRIX, Factor))
            .passes(F::GFX90A, [0, 6, 11, 0])
            .passes(F::GFX942, [0, 6, 11, 0])
            .passes(F::GFX950, [0, 6, 0, 19]),
    ]),
    ..Entry::USUAL
};

static MATRIX_RESULT_USE: Entry = Entry {
    name: "matrix-result-use",
    on: F::CDNA,
    trigger: "A vector or memory instruction reads or writes a matrix result",
    ended_by: "Up to 20 wait states, by passes",
    example: example(
        Gfx942,
        "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[0:1], 0; {}; v_add_f32 v2, v4, v5",
        "s_nop 5",
        "s_nop 6",
    ),
    search: Pairs(&[
        Pair::by_passes((K::XDL, VectorResult), (K::ALU_OR_MEMORY, VectorSource))
            .passes(F::GFX908, [4, 0, 10, 18])
            .passes(F::GFX90A, [5, 0, 11, 19])
            .passes(F::GFX942, [5, 7, 11, 19])
            .passes(F::GFX950, [5, 8, 12, 20]),
        Pair::by_passes((K::XDL, VectorResult), (K::ALU_OR_MEMORY, VectorResult))
            .passes(F::GFX908, [1, 0, 7, 15])
            .passes(F::GFX90A, [5, 0, 11, 19])
            .passes(F::GFX942, [5, 7, 11, 19])
            .passes(F::GFX950, [5, 8, 12, 20]),
        Pair::by_passes((K::SGEMM, VectorResult), (K::ALU_OR_MEMORY, Vector))
            .passes(F::GFX94X, [4, 0, 10, 18]),
        Pair::by_passes((K::DGEMM, VectorResult), (K::ALU, VectorSource))
            .passes(F::GFX90A, [0, 6, 11, 0])
            .passes(F::GFX942, [0, 6, 11, 0])
            .passes(F::GFX950, [0, 6, 0, 19]),
        Pair::by_passes((K::DGEMM, VectorResult), (K::MEMORY, VectorSource))
            .passes(F::GFX90A, [0, 9, 18, 0])
            .passes(F::GFX942, [0, 9, 18, 0])
            .passes(F::GFX950, [0, 9, 0, 18]),
        Pair::by_passes((K::DGEMM, VectorResult), (K::ALU_OR_MEMORY, VectorResult))
            .passes(F::GFX90A, [0, 6, 11, 0])
            .passes(F::GFX942, [0, 6, 11, 0])
            .passes(F::GFX950, [0, 6, 0, 11]),
    ]),
    ..Entry::USUAL
};

static MATRIX_ADDEND_WRITE: Entry = Entry {
    name: "matrix-addend-write",
    on: F::CDNA,
    trigger: "A vector or memory instruction overwrites the addend of a matrix product",
    ended_by: "Up to 15 wait states, by passes",
    evidence: "LLVM 22 and the manuals from MI300 on. MI200's asks for 11 and 19, which all compiled code would \
        break",
    example: example(
        Gfx942,
        "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[0:1], v[8:11]; {}; v_mov_b32 v8, 0",
        "s_nop 1",
        "s_nop 2",
    ),
    search: Pairs(&[
        Pair::by_passes((K::XDL, Addend), (K::ALU_OR_MEMORY, VectorResult))
            .passes(F::GFX908, [0, 0, 5, 13])
            .passes(F::GFX90A, [1, 0, 7, 15])
            .passes(F::GFX94X, [1, 3, 7, 15]),
    ]),
    ..Entry::USUAL
};

pub(in crate::hazards) static MATRIX_BEHIND_MATRIX: Entry = Entry {
    name: "matrix-behind-matrix",
    on: F::CDNA,
    severity: Note,
    trigger: "A matrix product is followed by others, and then its registers are used",
    ended_by: "The wait states of that use, with each product between as one",
    evidence: "LLVM 22 pads it. The count is met if each product holds the matrix unit for its passes, as AMD's \
        kernels take it to",
    example: example(
        Gfx942,
        "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[0:1], 0; v_mfma_f32_16x16x16_f16 v[8:11], v[0:1], v[0:1], 0; v_mfma_f32_16x16x16_f16 v[12:15], v[0:1], v[0:1], 0; {}; v_add_f32 v2, v4, v5",
        "s_nop 3",
        "s_nop 4",
    ),
    search: ExcusedPairs,
    ..Entry::USUAL
};
