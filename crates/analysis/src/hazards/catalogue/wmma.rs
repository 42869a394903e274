//! The matrix instructions of gfx11 and gfx12. On gfx125x most of them, and transcendentals, run on
//! while later vector instructions start, and nothing checks that those are independent.

use amdgpu_codec::Inst;
use amdgpu_operands::{ModifierKind, Properties};

use super::words::*;

pub(super) const ENTRIES: &[&Entry] = &[
    &WMMA_TO_WMMA,
    &WMMA_OVERLAP,
    &TRANS_COEXECUTION,
    &COEXECUTION_VALU,
    &COEXECUTION_TRANS,
    &COEXECUTION_WMMA,
    &COEXECUTION_ADDEND,
    &COEXECUTION_GFX1251,
];

const IN_VECTOR_INSTRUCTIONS: Entry = Entry {
    remedy: "`v_nop`",
    ..Entry::USUAL
};

const RESULT_AS_FACTOR: &[Pair] =
    &[Pair::new((K::WMMA, VectorResult), (K::WMMA, WmmaFactor), 1).in_vector_instructions()];

static WMMA_TO_WMMA: Entry = Entry {
    name: "wmma-to-wmma",
    on: F::GFX11,
    trigger: "The result of a WMMA overlaps A or B of the next",
    ended_by: "1 vector ALU instruction",
    evidence: "LLVM 22 and RDNA3.5 section 7.9.1",
    example: example(
        Gfx1100,
        "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]; {}; v_wmma_f32_16x16x16_f16 v[24:31], v[0:7], v[16:23], v[24:31]",
        "",
        "v_nop",
    ),
    search: Pairs(RESULT_AS_FACTOR),
    ..IN_VECTOR_INSTRUCTIONS
};

static WMMA_OVERLAP: Entry = Entry {
    name: "wmma-overlap",
    on: F::GFX12,
    trigger: "The result of a WMMA overlaps A, B or the sparse index of the next",
    ended_by: "1 vector ALU instruction",
    evidence: "LLVM 22 and RDNA4 section 7.12.1",
    example: example(
        Gfx1200,
        "v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7]; {}; v_swmmac_f32_16x16x32_f16 v[16:23], v[8:11], v[24:31], v7",
        "",
        "v_nop",
    ),
    search: Pairs(RESULT_AS_FACTOR),
    ..IN_VECTOR_INSTRUCTIONS
};

const NOT_TRANSCENDENTAL: K = K::VALU.difference(K::TRANSCENDENTAL);

static TRANS_COEXECUTION: Entry = Entry {
    name: "trans-coexecution",
    on: F::GFX125X,
    trigger: "Another sort of vector instruction reads the result of a transcendental, or writes its source",
    ended_by: "1 vector ALU instruction",
    evidence: "LLVM 22 and CDNA5 section 5.7.2",
    example: example(
        Gfx1250,
        "v_exp_f32 v1, v0; {}; v_add_f32 v2, v1, v1",
        "",
        "v_nop",
    ),
    search: Pairs(&[
        Pair::new((K::TRANSCENDENTAL, Result), (NOT_TRANSCENDENTAL, Source), 1)
            .in_vector_instructions(),
        Pair::new(
            (K::TRANSCENDENTAL, Source),
            (NOT_TRANSCENDENTAL, MainResult),
            1,
        )
        .in_vector_instructions(),
    ]),
    ..IN_VECTOR_INSTRUCTIONS
};

/// What every source agrees runs beside a WMMA.
const BESIDE: K = K::ALU.difference(K::TRANSCENDENTAL);

static COEXECUTION_VALU: Entry = Entry {
    name: "wmma-coexecution-valu",
    on: F::GFX125X,
    trigger: "A vector instruction that is no transcendental reads or writes the result of a WMMA, or writes its A, B or index",
    ended_by: "4 vector ALU instructions; 8 for `iu8` or an 8-bit `f8f6f4`; half as many if it is sparse",
    evidence: "LLVM 22 and CDNA5 section 7.12.1; llvm-project pull request 183573",
    example: example(
        Gfx1250,
        "v_wmma_f32_16x16x32_bf16 v[0:7], v[8:15], v[16:23], v[0:7]; v_nop; v_nop; v_nop; {}; v_add_f32 v30, v0, v1",
        "",
        "v_nop",
    ),
    search: Pairs(&[
        Pair::by_product((K::XDL_WMMA, VectorResult), (BESIDE, Vector), slots),
        Pair::by_product((K::XDL_WMMA, WmmaFactor), (BESIDE, VectorResult), slots),
    ]),
    ..IN_VECTOR_INSTRUCTIONS
};

static COEXECUTION_TRANS: Entry = Entry {
    name: "wmma-coexecution-trans",
    on: F::GFX125X,
    severity: Warning,
    trigger: "As `wmma-coexecution-valu`, by a transcendental",
    ended_by: "As many vector ALU instructions",
    evidence: "LLVM 23; LLVM 22 leaves none",
    example: example(
        Gfx1250,
        "v_wmma_f32_16x16x32_bf16 v[0:7], v[8:15], v[16:23], v[0:7]; v_nop; v_nop; v_nop; {}; v_exp_f32 v30, v0",
        "",
        "v_nop",
    ),
    search: Pairs(&[
        Pair::by_product(
            (K::XDL_WMMA, VectorResult),
            (K::TRANSCENDENTAL, Vector),
            slots,
        ),
        Pair::by_product(
            (K::XDL_WMMA, WmmaFactor),
            (K::TRANSCENDENTAL, VectorResult),
            slots,
        ),
    ]),
    ..IN_VECTOR_INSTRUCTIONS
};

static COEXECUTION_WMMA: Entry = Entry {
    name: "wmma-coexecution-wmma",
    on: F::GFX125X,
    trigger: "The result of a WMMA is A, B or the index of a later one",
    ended_by: "One more vector ALU instruction than `wmma-coexecution-valu`",
    evidence: "LLVM 22 and CDNA5 section 7.12.1",
    example: example(
        Gfx1250,
        "v_wmma_f32_16x16x32_bf16 v[0:7], v[8:15], v[16:23], v[0:7]; v_nop; v_nop; v_nop; v_nop; {}; \
         v_wmma_f32_16x16x32_bf16 v[24:31], v[0:7], v[16:23], v[24:31]",
        "",
        "v_nop",
    ),
    search: Pairs(&[Pair::by_product(
        (K::XDL_WMMA, VectorResult),
        (K::XDL_WMMA, WmmaFactor),
        |first| slots(first) + 1,
    )]),
    ..IN_VECTOR_INSTRUCTIONS
};

static COEXECUTION_ADDEND: Entry = Entry {
    name: "wmma-coexecution-addend",
    on: F::GFX125X,
    trigger: "A vector instruction writes the C of a WMMA",
    ended_by: "4 vector ALU instructions",
    evidence: "llvm-project issue 222932; LLVM 22 leaves none. The count is inferred from that of A and B",
    example: example(
        Gfx1250,
        "v_wmma_f32_16x16x32_bf16 v[0:7], v[8:15], v[16:23], v[24:31]; v_nop; v_nop; v_nop; {}; v_mov_b32 v30, 0",
        "",
        "v_nop",
    ),
    search: Pairs(&[
        Pair::new((K::XDL_WMMA, WmmaAddend), (K::ALU, VectorResult), 4).in_vector_instructions(),
    ]),
    ..IN_VECTOR_INSTRUCTIONS
};

static COEXECUTION_GFX1251: Entry = Entry {
    name: "wmma-coexecution-slow",
    on: F::GFX1251,
    severity: Warning,
    trigger: "As `wmma-coexecution-valu` and `wmma-coexecution-wmma`, where a WMMA takes longer",
    ended_by: "8 vector ALU instructions; 16 for `iu8`, and if it is dense and K is 128, but for `f8f6f4` on two \
        `fp4`; one more before a WMMA",
    evidence: "LLVM 23; LLVM 22 leaves those of gfx1250",
    example: example(
        Gfx1251,
        "v_wmma_f32_16x16x32_bf16 v[0:7], v[8:15], v[16:23], v[0:7]; .rept 7; v_nop; .endr; {}; v_add_f32 v30, v0, v1",
        "",
        "v_nop",
    ),
    search: Pairs(&[
        Pair::by_product((K::XDL_WMMA, VectorResult), (K::ALU, Vector), slow_slots),
        Pair::by_product(
            (K::XDL_WMMA, WmmaFactor),
            (K::ALU, VectorResult),
            slow_slots,
        ),
        Pair::by_product(
            (K::XDL_WMMA, VectorResult),
            (K::XDL_WMMA, WmmaFactor),
            |first| slow_slots(first) + 1,
        ),
    ]),
    ..IN_VECTOR_INSTRUCTIONS
};

/// The values of `matrix_a_fmt`: the 8-bit formats come first, and `fp4` last.
const FIRST_NARROW_FORMAT: i64 = 2;
const FP4: i64 = 4;

/// The format of the wider factor, if the instruction can choose.
fn widest_format(product: &Inst) -> Option<i64> {
    let formats = [ModifierKind::MatrixAFmt, ModifierKind::MatrixBFmt].into_iter();
    formats
        .filter_map(|kind| product.modifier(kind))
        .min()
        .filter(|_| product.opcode().mnemonic().ends_with("f8f6f4"))
}

fn is_sparse(product: &Inst) -> bool {
    product.opcode().properties().contains(Properties::SPARSE)
}

/// How many vector instructions can start while `product` runs.
fn slots(product: &Inst) -> u8 {
    let is_long = product.opcode().mnemonic().ends_with("iu8")
        || widest_format(product).is_some_and(|format| format < FIRST_NARROW_FORMAT);
    (if is_long { 8 } else { 4 }) >> u8::from(is_sparse(product))
}

/// The same on gfx1251.
fn slow_slots(product: &Inst) -> u8 {
    let name = product.opcode().mnemonic();
    let is_deep =
        name.contains("x128") && !is_sparse(product) && widest_format(product) != Some(FP4);
    if name.ends_with("iu8") || is_deep {
        16
    } else {
        8
    }
}
