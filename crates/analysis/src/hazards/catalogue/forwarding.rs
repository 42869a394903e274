//! gfx11 hands a vector result straight on to a later instruction, and in two cases hands on a wrong one.

use alloc::vec::Vec;

use amdgpu_regs::Reg;
use amdgpu_targets::WaveSize;

use super::words::*;
use crate::hazards::tracker::unite;
use crate::step::Touch;

pub(super) const ENTRIES: &[&Entry] = &[&VALU_TRANS_USE, &VALU_PARTIAL_FORWARDING];

static VALU_TRANS_USE: Entry = Entry {
    name: "valu-trans-use",
    on: F::GFX110X,
    trigger: "A transcendental result is read by a vector ALU instruction",
    ended_by: "`va_vdst(0)`, 6 vector ALU instructions, 2 transcendentals, or a memory instruction or export",
    remedy: "`s_waitcnt_depctr`",
    evidence: "LLVM 22",
    example: example(
        Gfx1100,
        "v_exp_f32 v1, v0; {}; v_add_f32 v2, v1, v1",
        "",
        "s_waitcnt_depctr depctr_va_vdst(0)",
    ),
    search: By(|scan| {
        if scan.has(K::TRANSCENDENTAL) {
            follow::<Transcendentals>(scan);
        }
    }),
    ..Entry::USUAL
};

/// Each recent result, with the vector instructions and the transcendentals since.
#[derive(Clone, Default)]
struct Transcendentals(Vec<(Reg, u8, u8)>);

impl Tracker for Transcendentals {
    #[inline]
    fn join(&mut self, other: &Self) -> bool {
        unite(&mut self.0, &other.0)
    }

    #[inline]
    fn heeds(&self, kinds: K) -> bool {
        !self.0.is_empty() || kinds.contains(K::TRANSCENDENTAL)
    }

    fn step(&mut self, at: &mut At<'_>) {
        if at.is(K::AFTER_VECTOR_RESULTS) {
            self.0.clear();
        }
        if !at.is(K::VALU) {
            return;
        }
        let mut read = at.reads().iter().map(|touch| touch.reg);
        if let Some(reg) = read.find(|reg| self.0.iter().any(|recent| recent.0.overlaps(*reg))) {
            at.report(&VALU_TRANS_USE, |at, fault| {
                let writes = |step| overlaps(at.scan.program.writes(step), reg);
                fault
                    .saying_of(
                        Some(reg),
                        "{} is read too soon after a transcendental instruction writes it",
                    )
                    .caused_by(
                        at.scan
                            .cause(at.step, |step, it| it.is(K::TRANSCENDENTAL) && writes(step)),
                    )
                    .preceding_with(remedy::drain(AluCounter::VA_VDST, at.scan.target))
            });
            self.0.clear();
        }
        let is_transcendental = at.is(K::TRANSCENDENTAL);
        self.0.retain_mut(|(_, valus, transcendentals)| {
            (*valus, *transcendentals) =
                (*valus + 1, *transcendentals + u8::from(is_transcendental));
            *valus < 6 && *transcendentals < 2
        });
        self.0.extend(
            vector_result(at)
                .filter(|_| is_transcendental)
                .map(|reg| (reg, 0, 0)),
        );
    }
}

fn overlaps(touches: &[Touch], reg: Reg) -> bool {
    touches.iter().any(|touch| touch.reg.overlaps(reg))
}

fn vector_result(at: &At<'_>) -> Option<Reg> {
    at.writes()
        .iter()
        .map(|touch| touch.reg)
        .find(|reg| reg.is_vector())
}

static VALU_PARTIAL_FORWARDING: Entry = Entry {
    name: "valu-partial-forwarding",
    on: F::GFX11,
    wave_size: Some(WaveSize::Wave64),
    trigger: "Two sources of a vector instruction are written on either side of a scalar write of `exec`, with \
        at most 2 vector instructions between them and 4 after",
    ended_by: "`va_vdst(0)`, or a memory instruction or export",
    remedy: "`s_waitcnt_depctr`",
    evidence: "LLVM 22",
    example: example(
        Gfx1100,
        "v_mov_b32 v1, 0; s_mov_b64 exec, -1; v_mov_b32 v2, 1; {}; v_add_f32 v3, v1, v2",
        "",
        "s_waitcnt_depctr depctr_va_vdst(0)",
    ),
    search: By(|scan| {
        if scan
            .digests
            .iter()
            .any(|it| it.scalar_writes.intersects(Scalars::EXEC))
        {
            follow::<Results>(scan);
        }
    }),
    ..Entry::USUAL
};

/// The most vector instructions between the two writes, and between the second and the read.
const BETWEEN: usize = 2;
const AFTER: usize = 4;

/// A vector result, and what one path has done since.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct History {
    reg: Reg,
    /// The result of each later vector instruction.
    later: [Option<Reg>; BETWEEN + 1 + AFTER],
    count: u8,
    /// How many of those came before `exec` was written, if it was.
    exec_at: Option<u8>,
}

impl History {
    fn is_forwarded_wrongly_to(&self, reads: &[Touch]) -> bool {
        let (Some(exec_at), later) = (self.exec_at, &self.later[..self.count.into()]) else {
            return false;
        };
        let is_old = |source: Reg| {
            source.overlaps(self.reg) && !later.iter().flatten().any(|it| it.overlaps(source))
        };
        let newest = later
            .iter()
            .rposition(|it| it.is_some_and(|reg| overlaps(reads, reg)));
        newest.is_some_and(|at| {
            (exec_at.into()..=BETWEEN).contains(&at) && later.len() - at - 1 <= AFTER
        }) && reads.iter().any(|touch| is_old(touch.reg))
    }

    /// Adds a vector instruction, and says whether the history can still matter.
    fn push(&mut self, result: Option<Reg>) -> bool {
        let room = if self.exec_at.is_some() {
            self.later.len()
        } else {
            BETWEEN
        };
        let free = self.later[..room].get_mut(usize::from(self.count));
        self.count += 1;
        free.map(|free| *free = result).is_some()
    }
}

#[derive(Clone, Default)]
struct Results(Vec<History>);

impl Tracker for Results {
    fn join(&mut self, other: &Self) -> bool {
        unite(&mut self.0, &other.0)
    }

    fn step(&mut self, at: &mut At<'_>) {
        if at.is(K::AFTER_VECTOR_RESULTS) {
            self.0.clear();
        } else if at.is(K::SALU) && at.digest.scalar_writes.intersects(Scalars::EXEC) {
            self.0
                .iter_mut()
                .for_each(|it| it.exec_at = it.exec_at.or(Some(it.count)));
        } else if at.is(K::VALU) {
            if let Some(old) = self
                .0
                .iter()
                .find(|it| it.is_forwarded_wrongly_to(at.reads()))
            {
                at.report(&VALU_PARTIAL_FORWARDING, |at, fault| {
                    fault
                        .saying_of(Some(old.reg), "{} was written just before exec changed, and another source just after")
                        .caused_by(at.scan.cause(at.step, |step, _| overlaps(at.scan.program.writes(step), old.reg)))
                        .preceding_with(remedy::drain(AluCounter::VA_VDST, at.scan.target))
                });
                self.0.clear();
            }
            let result = vector_result(at);
            self.0.retain_mut(|it| it.push(result));
            self.0.extend(result.map(|reg| History {
                reg,
                later: Default::default(),
                count: 0,
                exec_at: None,
            }));
        }
    }
}
