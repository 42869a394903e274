//! A VGPR is written, and used too soon by what is no matrix instruction, from gfx7 to gfx950.
//!
//! Hold the counts against "Manually Inserted Wait States" in a processor's manual.

use super::words::*;

pub(super) const ENTRIES: &[&Entry] = &[
    &VALU_THEN_DPP,
    &VALU_THEN_DPP_OWN_LANE,
    &VALU_THEN_DPP_RESULT,
    &LOAD_THEN_DPP,
    &VALU_THEN_READLANE,
    &VALU_THEN_PERMLANE_SWAP,
    &TRANS_FORWARDING,
    &SHIFTED_RESULT,
    &PACKED_RESULT,
    &DOT_RESULT,
    &WIDE_STORE_DATA,
    &WIDE_STORE_SGPR_OFFSET,
];

static VALU_THEN_DPP: Entry = Entry {
    name: "valu-then-dpp",
    on: F::GFX8.to(F::GFX950),
    trigger: "A vector instruction writes a VGPR, then DPP takes it from another lane",
    ended_by: "2 wait states",
    evidence: "LLVM 22 and the manuals; ROCm/hcc issue 715 has wrong sums with 1",
    example: example(
        Gfx942,
        "v_add_f32 v1, v0, v0; {}; v_mov_b32_dpp v2, v1 row_shl:1 bound_ctrl:1",
        "s_nop 0",
        "s_nop 1",
    ),
    search: Pairs(&[Pair::new((K::VALU, VectorResult), (K::DPP, FirstSource), 2)]),
    ..Entry::USUAL
};

static VALU_THEN_DPP_OWN_LANE: Entry = Entry {
    name: "valu-then-dpp-own-lane",
    on: F::GFX8.to(F::GFX950),
    severity: Warning,
    trigger: "A vector instruction writes a VGPR, then it is the second source of DPP",
    ended_by: "2 wait states",
    evidence: "LLVM 22 and the manuals; MIOpen's Winograd kernels pad only the source that comes from another \
        lane",
    example: example(
        Gfx942,
        "v_add_f32 v1, v0, v0; {}; v_add_f32_dpp v2, v0, v1 row_shl:1 bound_ctrl:1",
        "s_nop 0",
        "s_nop 1",
    ),
    search: Pairs(&[Pair::new(
        (K::VALU, VectorResult),
        (K::DPP, SecondSource),
        2,
    )]),
    ..Entry::USUAL
};

static VALU_THEN_DPP_RESULT: Entry = Entry {
    name: "valu-then-dpp-result",
    on: F::GFX8.to(F::GFX950),
    severity: Note,
    trigger: "A vector instruction writes a VGPR, then DPP overwrites it or adds to it",
    ended_by: "2 wait states",
    evidence: "LLVM 22 pads it, and MIOpen's Winograd kernels leave none",
    example: example(
        Gfx942,
        "v_add_f32 v1, v0, v0; {}; v_mov_b32_dpp v1, v0 row_shl:1 bound_ctrl:1",
        "s_nop 0",
        "s_nop 1",
    ),
    search: Pairs(&[Pair::new(
        (K::VALU, VectorResult),
        (K::DPP, VectorResult),
        2,
    )]),
    ..Entry::USUAL
};

static LOAD_THEN_DPP: Entry = Entry {
    name: "load-then-dpp",
    on: F::GFX8.to(F::GFX950),
    severity: Note,
    trigger: "A load writes a VGPR, then DPP uses it",
    ended_by: "2 wait states",
    evidence: "LLVM 22 pads it, and the manuals ask for none",
    example: example(
        Gfx942,
        "global_load_dword v1, v0, s[0:1]; s_waitcnt vmcnt(0); {}; v_mov_b32_dpp v2, v1 row_shl:1 bound_ctrl:1",
        "",
        "s_nop 0",
    ),
    search: Pairs(&[Pair::new((K::MEMORY, VectorResult), (K::DPP, Vector), 2)]),
    ..Entry::USUAL
};

static VALU_THEN_READLANE: Entry = Entry {
    name: "valu-then-readlane",
    on: F::GFX94X,
    trigger: "A vector instruction writes a VGPR, then `v_readlane` or `v_readfirstlane` reads it",
    ended_by: "1 wait state",
    example: example(
        Gfx942,
        "v_add_f32 v1, v0, v0; {}; v_readfirstlane_b32 s4, v1",
        "",
        "s_nop 0",
    ),
    search: Pairs(&[Pair::new(
        (K::VALU, VectorResult),
        (K::READS_LANE, VectorSource),
        1,
    )]),
    ..Entry::USUAL
};

static VALU_THEN_PERMLANE_SWAP: Entry = Entry {
    name: "valu-then-permlane-swap",
    on: F::GFX950,
    trigger: "A vector instruction writes a VGPR, then `v_permlane*_swap` reads it",
    ended_by: "2 wait states",
    example: example(
        Gfx950,
        "v_add_f32 v1, v0, v0; {}; v_permlane16_swap_b32 v0, v1",
        "s_nop 0",
        "s_nop 1",
    ),
    search: Pairs(&[Pair::new(
        (K::VALU, VectorResult),
        (K::PERMLANE_SWAP, VectorSource),
        2,
    )]),
    ..Entry::USUAL
};

static TRANS_FORWARDING: Entry = Entry {
    name: "trans-forwarding",
    on: F::GFX94X,
    trigger: "A transcendental result is read by another sort of vector instruction",
    ended_by: "1 wait state",
    example: example(
        Gfx942,
        "v_exp_f32 v1, v0; {}; v_add_f32 v2, v1, v1",
        "",
        "s_nop 0",
    ),
    search: Pairs(&[Pair::new(
        (K::TRANSCENDENTAL, VectorResult),
        (K::NOT_TRANSCENDENTAL, VectorSource),
        1,
    )]),
    ..Entry::USUAL
};

static SHIFTED_RESULT: Entry = Entry {
    name: "shifted-result",
    on: F::GFX94X,
    trigger: "`op_sel` or SDWA moves a result away from the lowest bits, then a vector instruction uses its \
        VGPR",
    ended_by: "1 wait state",
    evidence: "LLVM 22 and the manuals; llvm-project pull request 100276 for a write of the other half",
    example: example(
        Gfx942,
        "v_mov_b32_sdwa v1, v0 dst_sel:WORD_1 dst_unused:UNUSED_PAD; {}; v_add_f32 v2, v1, v1",
        "",
        "s_nop 0",
    ),
    search: Pairs(&[Pair::new(
        (K::SHIFTS_RESULT, VectorResult),
        (K::VALU_OR_DMA, Vector),
        1,
    )]),
    ..Entry::USUAL
};

static PACKED_RESULT: Entry = Entry {
    name: "packed-result",
    on: F::GFX94X,
    severity: Note,
    trigger: "A packed result is used by the next vector instruction",
    ended_by: "1 wait state",
    evidence: "LLVM 22 pads it only if `op_sel_hi` is set for the first source, which does not move the result",
    example: example(
        Gfx942,
        "v_pk_add_f16 v1, v0, v0; {}; v_add_f32 v2, v1, v1",
        "",
        "s_nop 0",
    ),
    search: Pairs(&[Pair::new(
        (K::PACKED, VectorResult),
        (K::VALU_OR_DMA, Vector),
        1,
    )]),
    ..Entry::USUAL
};

static DOT_RESULT: Entry = Entry {
    name: "dot-result",
    on: F::GFX90A.to(F::GFX950),
    trigger: "A dot product is used, other than as the addend of the same opcode",
    ended_by: "3 wait states",
    example: example(
        Gfx942,
        "v_dot4_u32_u8 v1, v0, v0, 0; {}; v_add_f32 v2, v1, v1",
        "s_nop 1",
        "s_nop 2",
    ),
    search: Pairs(&[
        Pair::new((K::DOT, VectorResult), (K::DOT, Factor), 3),
        Pair::new((K::DOT, VectorResult), (K::ALU_OR_MEMORY, Vector), 3).when(AnotherOpcode),
    ]),
    ..Entry::USUAL
};

static WIDE_STORE_DATA: Entry = Entry {
    name: "wide-store-data",
    on: F::GFX7.to(F::GFX950),
    trigger: "A store of over 64 bits, then a vector instruction writes its data",
    ended_by: "1 wait state; 2 from gfx942",
    example: example(
        Gfx942,
        "buffer_store_dwordx4 v[4:7], v0, s[0:3], 0 offen; {}; v_mov_b32 v4, 0",
        "s_nop 0",
        "s_nop 1",
    ),
    search: Pairs(&[
        Pair::new((K::WIDE_STORE, StoreData), (K::VALU, VectorResult), 1).on(F::GFX94X, 2),
    ]),
    ..Entry::USUAL
};

static WIDE_STORE_SGPR_OFFSET: Entry = Entry {
    name: "wide-store-sgpr-offset",
    on: F::GFX94X,
    trigger: "A buffer store of over 64 bits whose offset is in an SGPR, then a vector instruction writes its \
        data",
    ended_by: "1 wait state",
    evidence: "LLVM 23; llvm-project pull request 197267 has wrong data on gfx950. The manuals and LLVM 22 \
        leave none",
    example: example(
        Gfx942,
        "buffer_store_dwordx4 v[4:7], v0, s[0:3], s4 offen; {}; v_mov_b32 v4, 0",
        "",
        "s_nop 0",
    ),
    search: Pairs(&[Pair::new(
        (K::WIDE_STORE_WITH_SGPR, StoreData),
        (K::VALU, VectorResult),
        1,
    )]),
    ..Entry::USUAL
};
