//! The flag that a branch on `vcc` tests is kept apart from `vcc`, and can fall out of step with it.

use amdgpu_codec::Inst;
use amdgpu_regs::Special;
use amdgpu_targets::Target;

use super::words::*;

pub(super) const ENTRIES: &[&Entry] = &[&VCCZ_AFTER_HALF_WRITE, &VCCZ_WITH_SMEM];

static VCCZ_WITH_SMEM: Entry = Entry {
    name: "vccz-with-smem",
    on: F::GFX6.to(F::GFX7),
    trigger: "A scalar load is in flight when `vcc` is written or at any time since, then a branch on `vccz`",
    ended_by: "`lgkmcnt(0)`, and then a write of `vcc`",
    remedy: "`s_waitcnt` and `s_mov_b64 vcc, vcc`",
    evidence: "LLVM 22",
    example: example(
        Gfx700,
        "s_load_dword s4, s[0:1], 0; v_cmp_eq_u32 vcc, 0, v0; {}; s_cbranch_vccz .Lend; v_mov_b32 v1, 0; .Lend:",
        "",
        "s_waitcnt lgkmcnt(0); s_mov_b64 vcc, vcc",
    ),
    ..Entry::USUAL
};

static VCCZ_AFTER_HALF_WRITE: Entry = Entry {
    name: "vccz-after-half-write",
    on: F::GFX6.to(F::GFX950),
    trigger: "Half of `vcc` is written, then a branch on `vccz`",
    ended_by: "A write of all of `vcc`",
    remedy: "`s_mov_b64 vcc, vcc`",
    evidence: "LLVM 22",
    example: example(
        Gfx900,
        "s_mov_b32 vcc_lo, s0; s_mov_b32 vcc_hi, s1; {}; s_cbranch_vccz .Lend; v_mov_b32 v1, 0; .Lend:",
        "",
        "s_mov_b64 vcc, vcc",
    ),
    search: By(|scan| {
        let is_half = |digest: &crate::hazards::digest::Digest| is_half(digest.scalar_writes);
        if scan.has(K::VCC_BRANCH)
            && (scan.families.intersects(VCCZ_WITH_SMEM.on) || scan.digests.iter().any(is_half))
        {
            follow::<Flag>(scan);
        }
    }),
    ..Entry::USUAL
};

fn is_half(written: Scalars) -> bool {
    written.intersects(Scalars::VCC) && !written.contains(Scalars::VCC)
}

#[derive(Clone, Default)]
struct Flag {
    follows_half_write: bool,
    met_load: bool,
    is_loading: bool,
}

impl Tracker for Flag {
    fn join(&mut self, other: &Self) -> bool {
        raise(&mut self.follows_half_write, other.follows_half_write)
            | raise(&mut self.met_load, other.met_load)
            | raise(&mut self.is_loading, other.is_loading)
    }

    fn step(&mut self, at: &mut At<'_>) {
        let (target, written) = (at.scan.target, at.digest.scalar_writes);
        if at.is(K::VCC_BRANCH) && self.met_load {
            at.report(&VCCZ_WITH_SMEM, |at, fault| {
                let wait = remedy::counter_waits(K::NO_SCALAR_LOADS, target);
                fault
                    .saying("a scalar load may have spoiled the flag that this branch tests")
                    .caused_by(at.scan.cause(at.step, |_, it| it.is(K::SMEM)))
                    .preceding_with(
                        wait.into_iter()
                            .filter(|_| self.is_loading)
                            .chain(refresh(target)),
                    )
            });
            *self = Self::default();
        } else if at.is(K::VCC_BRANCH) && self.follows_half_write {
            at.report(&VCCZ_AFTER_HALF_WRITE, |at, fault| {
                fault
                    .saying(
                        "the flag that this branch tests does not follow a write of half of vcc",
                    )
                    .caused_by(at.scan.cause(at.step, |_, it| is_half(it.scalar_writes)))
                    .preceding_with(refresh(target))
            });
            self.follows_half_write = false;
        }
        self.is_loading &= !at.is(K::NO_SCALAR_LOADS);
        self.is_loading |= at.is(K::SMEM) && at.scan.families.intersects(VCCZ_WITH_SMEM.on);
        if written.contains(Scalars::VCC) {
            (self.follows_half_write, self.met_load) = (false, false);
        }
        self.follows_half_write |= is_half(written);
        self.met_load |= self.is_loading;
    }
}

fn refresh(target: Target) -> Option<Inst> {
    remedy::inst(
        instruction!(s_mov_b64),
        &[Special::Vcc.reg().into(); 2],
        target,
    )
}
