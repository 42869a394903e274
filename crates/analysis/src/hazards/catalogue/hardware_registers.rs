//! A scalar instruction changes a hardware register, and the next ones see the old value.

use super::words::*;

pub(super) const ENTRIES: &[&Entry] = &[
    &SETREG_THEN_GETREG,
    &SETREG_THEN_SETREG,
    &SETREG_THEN_RFE,
    &VSKIP,
    &SETPRIO_THEN_GETREG,
    &SETHALT_THEN_GETREG,
    &SETREG_THEN_VGPR_MSB,
    &FP_ATOMIC_DENORM_MODE,
];

static SETREG_THEN_GETREG: Entry = Entry {
    name: "setreg-then-getreg",
    on: F::GFX6.to(F::GFX950),
    trigger: "`s_setreg`, then `s_getreg` of that hardware register",
    ended_by: "2 wait states",
    example: example(
        Gfx900,
        "s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s0; {}; s_getreg_b32 s4, hwreg(HW_REG_MODE)",
        "s_nop 0",
        "s_nop 1",
    ),
    search: Pairs(&[
        Pair::new((K::SET_REG, Anything), (K::GET_REG, Anything), 2).when(SameHardwareRegister)
    ]),
    ..Entry::USUAL
};

static SETREG_THEN_SETREG: Entry = Entry {
    name: "setreg-then-setreg",
    on: F::GFX6.to(F::GFX950),
    trigger: "`s_setreg` twice, of one hardware register",
    ended_by: "2 wait states; 1 before gfx8",
    example: example(
        Gfx900,
        "s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s0; {}; s_setreg_b32 hwreg(HW_REG_MODE, 2, 2), s1",
        "s_nop 0",
        "s_nop 1",
    ),
    search: Pairs(
        &[Pair::new((K::SET_REG, Anything), (K::SET_REG, Anything), 2)
            .on(F::GFX6.to(F::GFX7), 1)
            .when(SameHardwareRegister)],
    ),
    ..Entry::USUAL
};

static SETREG_THEN_RFE: Entry = Entry {
    name: "setreg-then-rfe",
    on: F::GFX8.to(F::GFX950),
    trigger: "`s_setreg` of `TRAPSTS`, then `s_rfe`",
    ended_by: "1 wait state",
    example: example(
        Gfx900,
        "s_setreg_b32 hwreg(HW_REG_TRAPSTS, 0, 4), s0; {}; s_rfe_b64 s[0:1]",
        "",
        "s_nop 0",
    ),
    search: Pairs(&[Pair::new(
        (K::SET_TRAP_STATUS, Anything),
        (K::TRAP_RETURN, Anything),
        1,
    )]),
    ..Entry::USUAL
};

static VSKIP: Entry = Entry {
    name: "vskip",
    on: F::GFX6.to(F::GFX950),
    trigger: "`s_setvskip`, then `s_getreg` of `MODE`; `s_setreg` of its `vskip` bit, then a vector instruction",
    ended_by: "2 wait states",
    evidence: "The manuals; LLVM 22 leaves none",
    example: example(
        Gfx900,
        "s_setreg_b32 hwreg(HW_REG_MODE, 28, 1), s0; {}; v_mov_b32 v1, 0",
        "s_nop 0",
        "s_nop 1",
    ),
    search: Pairs(&[
        Pair::new((K::SET_VSKIP, Anything), (K::GET_MODE, Anything), 2),
        Pair::new((K::SET_MODE_VSKIP, Anything), (K::VECTOR, Anything), 2),
    ]),
    ..Entry::USUAL
};

static SETPRIO_THEN_GETREG: Entry = Entry {
    name: "setprio-then-getreg",
    on: F::GFX12,
    trigger: "`s_setprio`, then `s_getreg` of `STATE_PRIV`",
    ended_by: "1 wait state",
    evidence: "RDNA4 and CDNA5 section 5.7.2; LLVM 22 leaves none",
    example: example(
        Gfx1200,
        "s_setprio 1; {}; s_getreg_b32 s4, hwreg(HW_REG_WAVE_STATE_PRIV)",
        "",
        "s_nop 0",
    ),
    search: Pairs(&[Pair::new(
        (K::SET_PRIORITY, Anything),
        (K::GET_STATE_PRIV, Anything),
        1,
    )]),
    ..Entry::USUAL
};

static SETHALT_THEN_GETREG: Entry = Entry {
    name: "sethalt-then-getreg",
    on: F::GFX12,
    trigger: "`s_sethalt`, then `s_getreg` of `STATE_PRIV` or `STATUS`",
    ended_by: "1 wait state",
    evidence: "RDNA4 and CDNA5 section 5.7.2; LLVM 22 leaves none",
    example: example(
        Gfx1200,
        "s_sethalt 0; {}; s_getreg_b32 s4, hwreg(HW_REG_WAVE_STATUS)",
        "",
        "s_nop 0",
    ),
    search: Pairs(&[
        Pair::new((K::SET_HALT, Anything), (K::GET_STATE_PRIV, Anything), 1),
        Pair::new((K::SET_HALT, Anything), (K::GET_STATUS, Anything), 1),
    ]),
    ..Entry::USUAL
};

static SETREG_THEN_VGPR_MSB: Entry = Entry {
    name: "setreg-then-vgpr-msb",
    on: F::GFX125X,
    trigger: "`s_setreg` of `MODE`, then `s_set_vgpr_msb`",
    ended_by: "1 wait state",
    evidence: "CDNA5 section 5.7.2 and llvm-project pull request 184904; LLVM 22 leaves none",
    example: example(
        Gfx1250,
        "s_setreg_b32 hwreg(HW_REG_WAVE_MODE, 0, 4), s0; {}; s_set_vgpr_msb 0",
        "",
        "s_nop 0",
    ),
    search: Pairs(&[Pair::new(
        (K::SET_MODE, Anything),
        (K::SET_VGPR_MSB, Anything),
        1,
    )]),
    ..Entry::USUAL
};

static FP_ATOMIC_DENORM_MODE: Entry = Entry {
    name: "fp-atomic-denorm-mode",
    on: F::GFX10,
    trigger: "A float atomic on vector memory, then `s_denorm_mode`",
    ended_by: "3 wait states, a vector ALU instruction or a wait",
    evidence: "LLVM 22",
    example: example(
        Gfx1010,
        "global_atomic_fmax v0, v0, s[0:1]; {}; s_denorm_mode 0",
        "s_nop 1",
        "s_nop 2",
    ),
    search: Pairs(&[
        Pair::new((K::FLOAT_ATOMIC, Anything), (K::SET_DENORM, Anything), 3)
            .or_any_of(K::VALU.union(K::COUNTER_WAIT)),
    ]),
    ..Entry::USUAL
};
