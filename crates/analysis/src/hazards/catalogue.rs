//! Every hazard.

use amdgpu_targets::{Processor, Severity};

use super::entry::{Entry, Example};
use super::family::Families;

pub(super) static VALU_THEN_DPP: Entry = Entry {
    name: "valu-then-dpp",
    on: Families::GFX8.to(Families::GFX950),
    wave_size: None,
    severity: Severity::Error,
    trigger: "A vector instruction writes a VGPR, and DPP takes it from another lane",
    ended_by: "2 wait states",
    remedy: "`s_nop`",
    evidence: "LLVM 22 and the manuals; ROCm/hcc issue 715 has wrong sums with 1",
    example: Example {
        processor: Processor::Gfx942,
        code: "v_add_f32 v1, v0, v0; {}; v_mov_b32_dpp v2, v1 row_shl:1 bound_ctrl:1",
        faulty: "s_nop 0",
        mended: "s_nop 1",
    },
};

pub(super) fn entries() -> impl Iterator<Item = &'static Entry> + Clone {
    [&VALU_THEN_DPP, &XCNT].into_iter()
}

pub(super) static XCNT: Entry = Entry {
    name: "xcnt",
    on: Families::GFX125X,
    wave_size: None,
    severity: Severity::Error,
    trigger: "A memory instruction's source is overwritten, while a page fault may still replay it",
    ended_by: "`s_wait_xcnt`, or the end of the access",
    remedy: "`s_wait_xcnt`",
    evidence: "LLVM 22",
    example: Example {
        processor: Processor::Gfx1250,
        code: "global_load_b32 v2, v0, s[0:1]; {}; v_mov_b32 v0, 0",
        faulty: "",
        mended: "s_wait_xcnt 0",
    },
};
