//! Instructions that must not start while memory operations are outstanding, or end with one that is.

use amdgpu_codec::Inst;
use amdgpu_operands::{InstructionEncoding, Operation, Properties};
use amdgpu_targets::Generation;

use super::words::*;
use crate::hazards::controls::EMPTY_COUNTERS;
use crate::hazards::digest::Digest;

pub(super) const ENTRIES: &[&Entry] = &[&BARRIER, &SYSTEM_SCOPE_STORE, &GWS_THEN_WAIT];

static BARRIER: Entry = Entry {
    name: "barrier-with-memory-outstanding",
    on: F::GFX7.to(F::GFX908),
    severity: Warning,
    trigger: "`s_barrier` before every memory operation has ended",
    ended_by: "A wait for them",
    remedy: "`s_waitcnt`",
    evidence: "LLVM 22: these processors cannot back out of a barrier to handle an exception",
    example: example(
        Gfx900,
        "global_load_dword v1, v0, s[0:1]; {}; s_barrier",
        "",
        "s_waitcnt vmcnt(0)",
    ),
    search: By(|scan| {
        if scan.has(K::BARRIER) {
            follow::<Counters>(scan);
        }
    }),
    ..Entry::USUAL
};

static SYSTEM_SCOPE_STORE: Entry = Entry {
    name: "system-scope-store",
    on: F::GFX120X,
    severity: Warning,
    trigger: "A store with `SCOPE_SYS` before every vector and scalar memory operation has ended",
    ended_by: "A wait for them",
    remedy: "`s_wait_*cnt 0`",
    evidence: "LLVM 22, for a store that is not atomic; llvm-project pull request 82996",
    example: example(
        Gfx1200,
        "global_load_b32 v1, v0, s[0:1]; {}; global_store_b32 v0, v0, s[0:1] scope:SCOPE_SYS",
        "",
        "s_wait_loadcnt 0",
    ),
    search: By(|scan| {
        if scan.has(K::SYSTEM_STORE) {
            follow::<Counters>(scan);
        }
    }),
    ..Entry::USUAL
};

/// The counters that may not be zero, each as the kind of the wait that empties it.
#[derive(Clone, Default)]
struct Counters(K);

impl Tracker for Counters {
    fn join(&mut self, other: &Self) -> bool {
        let grows = !self.0.contains(other.0);
        self.0 |= other.0;
        grows
    }

    #[inline]
    fn heeds(&self, kinds: K) -> bool {
        kinds.intersects(K::any(&[
            K::MEMORY,
            K::SMEM,
            K::MESSAGE_OR_GDS,
            K::COUNTER_WAIT,
            K::BARRIER,
        ]))
    }

    fn step(&mut self, at: &mut At<'_>) {
        let is_gfx12 = at.scan.target.generation() >= Generation::Gfx12;
        let (entry, text, needed) = if is_gfx12 {
            let needed = (EMPTY_COUNTERS - K::NO_LDS - K::NO_EXPORTS).when(at.is(K::SYSTEM_STORE));
            (
                &SYSTEM_SCOPE_STORE,
                "this store has system scope, and memory operations may be outstanding",
                needed,
            )
        } else {
            (
                &BARRIER,
                "memory operations may be outstanding at this barrier",
                (EMPTY_COUNTERS - K::NO_STORES).when(at.is(K::BARRIER)),
            )
        };
        let open = self.0 & needed;
        if !open.is_empty() {
            at.report(entry, |at, fault| {
                let is_cause =
                    |step, digest: &Digest| counted_on(at.scan.inst(step), digest).intersects(open);
                fault
                    .saying(text)
                    .caused_by(at.scan.cause(at.step, is_cause))
                    .preceding_with(remedy::counter_waits(open, at.scan.target))
            });
        }
        self.0 = (self.0 - open - at.digest.kinds) | counted_on(at.inst(), at.digest);
    }

    /// A function waits for all but the stores that have a counter of their own.
    fn assume_unknown_code(&mut self) {
        self.0 = K::NO_STORES;
    }
}

/// The counters that an instruction surely adds to, each as the kind of the wait that empties it.
pub(super) fn counted_on(inst: &Inst, digest: &Digest) -> K {
    let (opcode, generation) = (inst.opcode(), inst.target().generation());
    let (properties, is_gfx12) = (opcode.properties(), generation >= Generation::Gfx12);
    let is_store = properties.contains(Properties::STORES) && digest.vector_writes == 0;
    match opcode.operation() {
        Some(Operation::InvalidateCache | Operation::Prefetch) => K::empty(),
        Some(Operation::SendMessage) => K::NO_SCALAR_LOADS,
        Some(Operation::InvalidateGlobal) => K::NO_LOADS,
        Some(Operation::WriteBackGlobal) => K::NO_STORES,
        _ if properties.contains(Properties::ASYNC)
            || opcode.encoding() == InstructionEncoding::Tensor =>
        {
            K::empty()
        }
        _ if digest.is(K::SMEM) => K::NO_SCALAR_LOADS,
        _ if digest.is(K::LDS) => K::NO_LDS,
        _ if digest.is(K::EXPORT) => K::NO_EXPORTS,
        _ if !digest.is(K::VMEM) => K::empty(),
        _ if is_store && generation >= Generation::Gfx10 => K::NO_STORES,
        _ if is_gfx12 && properties.contains(Properties::BVH) => K::NO_BVH,
        _ if is_gfx12 && properties.contains(Properties::SAMPLER) => K::NO_SAMPLES,
        _ => K::NO_LOADS,
    }
}

static GWS_THEN_WAIT: Entry = Entry {
    name: "gws-then-wait",
    on: F::GFX6.to(F::GFX115X),
    severity: Warning,
    trigger: "A `ds_gws_*` instruction",
    ended_by: "`lgkmcnt(0)` directly after it",
    remedy: "`s_waitcnt`",
    evidence: "RDNA3 section 13.4.1; LLVM 22 emits the two together",
    example: example(
        Gfx1100,
        "s_mov_b32 m0, 0; ds_gws_barrier v0 gds; {}; v_mov_b32 v1, 0",
        "",
        "s_waitcnt lgkmcnt(0)",
    ),
    search: By(|scan| scan.judge_each(K::GWS, gws_then_wait)),
    ..Entry::USUAL
};

fn gws_then_wait(scan: &Scan<'_>, step: usize) -> Option<Fault> {
    let mut waits = scan
        .insts_after(step)
        .take_while(|(_, kinds)| kinds.intersects(K::WAIT));
    (!waits.any(|(_, kinds)| kinds.contains(K::NO_LDS))).then(|| {
        Fault::new(&GWS_THEN_WAIT, step)
            .saying("a global wave sync must be waited for at once")
            .following_with(remedy::counter_waits(K::NO_LDS, scan.target))
    })
}
