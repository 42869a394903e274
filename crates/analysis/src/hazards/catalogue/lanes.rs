//! A permutation of lanes directly after `exec` has changed, from gfx10 on.

use amdgpu_codec::Inst;
use amdgpu_operands::OperandRole;
use amdgpu_regs::Special;

use super::words::*;
use crate::hazards::digest::register;

pub(super) const ENTRIES: &[&Entry] = &[&VCMPX_PERMLANE];

static VCMPX_PERMLANE: Entry = Entry {
    name: "vcmpx-permlane",
    on: F::GFX101X.to(F::GFX1251),
    trigger: "`v_cmpx`, then `v_permlane*`",
    ended_by: "A vector ALU instruction other than `v_nop`",
    remedy: "A `v_mov_b32` that changes nothing; on gfx125x a comparison into `null`",
    evidence: "LLVM 22 and the manuals; llvm-project issue 78856. It is a warning on gfx103x, where only the \
        manual asks for it, and with `v_nop` between from then on, which only the manuals allow",
    example: example(
        Gfx1100,
        "v_cmpx_eq_u32 0, v0; {}; v_permlane16_b32 v1, v0, s0, s1",
        "",
        "v_mov_b32 v0, v0",
    ),
    search: By(|scan| {
        if scan.has(K::TO_EXEC) && scan.has(K::PERMLANE) {
            follow::<LastValu>(scan);
        }
    }),
    ..Entry::USUAL
};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum LastValu {
    #[default]
    Other,
    NopAfterComparison,
    Comparison,
}

impl Tracker for LastValu {
    fn join(&mut self, other: &Self) -> bool {
        raise(self, *other)
    }

    #[inline]
    fn heeds(&self, kinds: K) -> bool {
        kinds.intersects(if *self == Self::Other {
            K::TO_EXEC
        } else {
            K::VALU
        })
    }

    fn step(&mut self, at: &mut At<'_>) {
        let is_on = |families| at.scan.families.contains(families);
        if at.is(K::PERMLANE) && *self != Self::Other {
            let is_settled = is_on(F::GFX101X) || *self == Self::Comparison && !is_on(F::GFX103X);
            at.report_as(
                &VCMPX_PERMLANE,
                if is_settled { Error } else { Warning },
                |at, fault| {
                    fault
                        .saying("this permutes lanes with no vector work since `v_cmpx` wrote exec")
                        .caused_by(at.scan.cause(at.step, |_, it| it.is(K::TO_EXEC)))
                        .preceding_with(idle_work(at))
                },
            );
        }
        if at.is(K::VECTOR_NOP) {
            *self = Self::NopAfterComparison.min(*self);
        } else if at.is(K::VALU) {
            *self = if at.is(K::TO_EXEC) {
                Self::Comparison
            } else {
                Self::Other
            };
        }
    }
}

/// A vector instruction that changes nothing. On gfx125x the same number in a source and in the
/// result can be two VGPRs.
fn idle_work(at: &At<'_>) -> Option<Inst> {
    let target = at.scan.target;
    let source = register(at.inst(), at.reads(), OperandRole::Src0);
    match source.filter(|_| !at.scan.families.intersects(F::GFX125X)) {
        Some(source) => remedy::inst(instruction!(v_mov_b32), &[source.into(); 2], target),
        None => remedy::inst(
            instruction!(v_cmp_eq_u32),
            &[Special::Null.reg().into(), 0u32.into(), 0u32.into()],
            target,
        ),
    }
}
