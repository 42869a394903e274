//! Once a vector instruction has read an SGPR, the hardware may fail to wait for a later write of it.

use amdgpu_operands::{Flow, Operation};
use amdgpu_targets::{Severity, WaveSize};

use super::words::*;
use crate::hazards::digest::is_lane_mask;

pub(super) const ENTRIES: &[&Entry] = &[&VALU_MASK_WRITE, &VALU_READ_SGPR];

/// The writes that nothing has waited for, by the unit that makes them.
#[derive(Clone, Copy, Default)]
struct Writes {
    by_salu: Scalars,
    by_valu: Scalars,
}

impl Writes {
    #[inline]
    fn join(&mut self, other: Self) -> bool {
        self.by_salu.grow(other.by_salu) | self.by_valu.grow(other.by_valu)
    }

    #[inline]
    fn all(self) -> Scalars {
        self.by_salu | self.by_valu
    }

    #[inline]
    fn of(self, registers: Scalars) -> Self {
        Self {
            by_salu: self.by_salu & registers,
            by_valu: self.by_valu & registers,
        }
    }

    /// Forgets what a wait of these kinds covers.
    #[inline]
    fn wait(&mut self, kinds: K) {
        let covered = |kind, registers| {
            if kinds.contains(kind) {
                registers
            } else {
                Scalars::empty()
            }
        };
        self.by_salu -= covered(K::SA_SDST, Scalars::all());
        self.by_valu -=
            covered(K::VA_SDST, Scalars::all() - Scalars::VCC) | covered(K::VA_VCC, Scalars::VCC);
    }

    /// Reports that the instruction needs the `early` writes, and waits for them if that counts as mended.
    #[cold]
    fn report(
        &mut self,
        early: Self,
        at: &mut At<'_>,
        entry: &'static Entry,
        severity: Severity,
        text: &'static str,
    ) {
        let counters = [
            (AluCounter::SA_SDST, K::SA_SDST, early.by_salu),
            (
                AluCounter::VA_SDST,
                K::VA_SDST,
                early.by_valu - Scalars::VCC,
            ),
            (AluCounter::VA_VCC, K::VA_VCC, early.by_valu & Scalars::VCC),
        ];
        let needed = counters
            .into_iter()
            .filter(|(_, _, registers)| !registers.is_empty());
        let is_mended = at.report_as(entry, severity, |at, fault| {
            fault
                .saying_of(register_among(at.reads(), early.all()), text)
                .caused_by(
                    at.scan
                        .cause(at.step, |_, it| it.scalar_writes.intersects(early.all())),
                )
                .preceding_with(remedy::alu_wait(
                    needed.clone().map(|it| (it.0, 0)),
                    at.scan.target,
                ))
        });
        if is_mended {
            self.wait(needed.map(|it| it.1).collect());
        }
    }

    #[inline]
    fn add(&mut self, written: Scalars, at: &At<'_>) {
        if at.is(K::VALU) {
            self.by_valu |= written;
        } else if at.is(K::SALU) && !written.is_empty() && at.inst().opcode().flow() != Flow::Call {
            self.by_salu |= written;
        }
    }
}

static VALU_MASK_WRITE: Entry = Entry {
    name: "valu-mask-write",
    on: F::GFX11,
    wave_size: Some(WaveSize::Wave64),
    trigger: "An SGPR or `vcc` is read as a lane mask, then written, then read again",
    ended_by: "After a scalar write `sa_sdst(0)`; after a vector write `va_sdst(0)` or `va_vcc(0)`",
    remedy: "`s_waitcnt_depctr`",
    evidence: "LLVM 22. A vector read of a vector write is a warning: llvm-project pull request 138663 added \
        that wait, and MIOpen's Winograd kernels ship without it. LLVM names no fault for a memory instruction \
        or for a scalar read of a vector write, so those are notes",
    example: example(
        Gfx1100,
        "v_cndmask_b32 v1, 0, v0, s[0:1]; s_mov_b64 s[0:1], 0; {}; s_and_b64 s[4:5], s[0:1], exec",
        "",
        "s_waitcnt_depctr depctr_sa_sdst(0)",
    ),
    search: By(follow::<Masks>),
    ..Entry::USUAL
};

#[derive(Clone, Default)]
struct Masks {
    /// Read as a lane mask since their last write.
    read: Scalars,
    writes: Writes,
}

impl Tracker for Masks {
    #[inline]
    fn join(&mut self, other: &Self) -> bool {
        self.read.grow(other.read) | self.writes.join(other.writes)
    }

    #[inline]
    fn step(&mut self, at: &mut At<'_>) {
        const TEXT: &str = "{} was a lane mask, and is read with no wait since it was written";
        let (read, written) = (
            at.digest.scalar_reads & Scalars::GENERAL,
            at.digest.scalar_writes,
        );
        if at.is(K::WAIT) {
            self.writes.wait(at.digest.kinds);
        }
        let early = if at.must_settle {
            self.writes
        } else {
            self.writes.of(read)
        };
        if !early.all().is_empty() {
            let severity = if at.is(K::VALU | K::SALU) && !early.by_salu.is_empty() {
                Error
            } else if at.is(K::VALU) {
                Warning
            } else {
                Note
            };
            self.writes
                .report(early, at, &VALU_MASK_WRITE, severity, TEXT);
        }
        self.writes.add(written & self.read, at);
        self.read -= written;
        if at.is(K::VALU) && !read.is_empty() {
            let masks = at
                .reads()
                .iter()
                .filter(|touch| touch.operand.is_none() || is_lane_mask(at.inst(), touch));
            self.read |= masks
                .map(|touch| Scalars::of(touch.reg))
                .collect::<Scalars>()
                & read;
        }
    }
}

static VALU_READ_SGPR: Entry = Entry {
    name: "valu-read-sgpr",
    on: F::GFX120X,
    trigger: "A vector instruction has at any time read a pair of SGPRs or `vcc`, and one of them is written and then read",
    ended_by: "After a scalar write `sa_sdst(0)`; after a vector write `va_sdst(0)`, `va_vcc(0)` or a scalar \
        read; after either, a scalar load or a buffer or image access",
    remedy: "`s_wait_alu`",
    evidence: "RDNA4 section 5.7 and LLVM 22; llvm-project pull request 100067",
    example: example(
        Gfx1201,
        "v_add_nc_u32 v1, s0, v0; s_add_co_u32 s0, s0, 1; {}; v_add_nc_u32 v2, s0, v0",
        "",
        "s_wait_alu depctr_sa_sdst(0)",
    ),
    search: By(follow::<ReadPairs>),
    ..Entry::USUAL
};

#[derive(Clone, Default)]
struct ReadPairs {
    /// Those that a vector instruction has read.
    read: Scalars,
    writes: Writes,
}

impl Tracker for ReadPairs {
    #[inline]
    fn join(&mut self, other: &Self) -> bool {
        self.read.grow(other.read) | self.writes.join(other.writes)
    }

    #[inline]
    fn step(&mut self, at: &mut At<'_>) {
        if !at.is(K::VALU | K::SALU) {
            return self.memory(at);
        }
        if at.is(K::WAIT) {
            return self.writes.wait(at.digest.kinds);
        }
        // One counter serves both halves of `vcc`.
        let with_vcc = |set: Scalars| (set | (set & Scalars::VCC).whole_pairs()) & Scalars::GENERAL;
        let (read, written) = (
            with_vcc(at.digest.scalar_reads),
            with_vcc(at.digest.scalar_writes),
        );
        if !self.writes.all().is_empty() {
            self.judge(read, at);
        }
        if at.is(K::VALU) {
            self.read |= read.whole_pairs();
        }
        if written.intersects(self.read) {
            self.writes = self.writes.of(!(written & Scalars::VCC));
            self.writes.add(written & self.read, at);
        }
    }

    fn assume_unknown_code(&mut self) {
        self.read = Scalars::GENERAL;
    }
}

impl ReadPairs {
    fn judge(&mut self, read: Scalars, at: &mut At<'_>) {
        const TEXT: &str = "{} is read with no wait since it was written, and a vector instruction has read its pair before";
        // The scalar unit does wait for vector writes. LLVM counts on that only for a pair that was read.
        if at.is(K::SALU) && !at.must_settle {
            let waiting = if at.scan.purpose.is_cautious() {
                self.read
            } else {
                Scalars::GENERAL
            };
            self.writes
                .wait(K::VA_SDST.when(read.intersects(waiting - Scalars::VCC)));
            if (read & self.writes.by_valu).intersects(Scalars::VCC) {
                self.writes = self.writes.of(!Scalars::VCC);
            }
        }
        let early = if at.must_settle {
            self.writes
        } else {
            self.writes.of(read)
        };
        if !early.all().is_empty() {
            self.writes.report(early, at, &VALU_READ_SGPR, Error, TEXT);
        }
    }

    /// A run of `ds_nop`s, 4 for each 32 lanes, makes the hardware forget what was read.
    fn memory(&mut self, at: &At<'_>) {
        let is_nop = |step| at.scan.inst(step).opcode().operation() == Some(Operation::LdsNop);
        if at.is(K::SMEM | K::BUFFER_OR_IMAGE) {
            self.writes = Writes::default();
        } else if at.is(K::LDS) && is_nop(at.step) {
            let start = (at.step + 1).checked_sub(at.scan.target.wave_size().lanes() as usize / 8);
            let block = at.scan.program.block_of(at.step);
            if start.is_some_and(|start| {
                (start..at.step).all(is_nop) && at.scan.program.block_of(start) == block
            }) {
                self.read = Scalars::empty();
            }
        }
    }
}
