//! Scalar state and asynchronous barriers on gfx1250 and gfx1251.

use amdgpu_regs::{Reg, Special, reg};

use super::words::*;
use crate::hazards::controls::{SCRATCH_BASE_LO, hardware_field};

pub(super) const ENTRIES: &[&Entry] = &[
    &GETREG_WAIT_IDLE,
    &XNACK_STATE_WAIT_IDLE,
    &SCRATCH_BASE_FORWARDING,
    &ASYNC_BARRIER_ARRIVE,
    &SETREG_MODE,
];

/// These give the ALUs nothing to do.
const IDLE: K = K::any(&[K::WAIT, K::DELAY, K::NOP]);

/// Whether one of `wanted` comes before `step`, with only what `may_pass` allows between.
fn follows(scan: &Scan<'_>, step: usize, wanted: K, may_pass: impl Fn(K) -> bool) -> bool {
    let mut earlier = scan.kinds_before(step);
    earlier
        .find(|&kinds| kinds.intersects(wanted) || !may_pass(kinds))
        .is_some_and(|it| it.intersects(wanted))
}

static GETREG_WAIT_IDLE: Entry = Entry {
    name: "getreg-wait-idle",
    on: F::GFX125X,
    trigger: "`s_getreg` of `STATUS`, `STATE_PRIV`, `EXCP_FLAG_*` or `SCRATCH_BASE_*`",
    ended_by: "`s_wait_alu 0` or `s_wait_idle` just before",
    remedy: "`s_wait_alu 0`",
    evidence: "LLVM 22 and CDNA5 section 5.7.2; llvm-project pull request 153848. Only the manual names \
        `SCRATCH_BASE_*`, so that is a warning",
    example: example(
        Gfx1250,
        "v_cmp_eq_u32 vcc_lo, 0, v0; {}; s_getreg_b32 s4, hwreg(HW_REG_WAVE_STATUS)",
        "",
        "s_wait_alu 0",
    ),
    search: By(|scan| scan.judge_each(K::GET_REG, getreg_wait_idle)),
    ..Entry::USUAL
};

fn getreg_wait_idle(scan: &Scan<'_>, step: usize) -> Option<Fault> {
    let digest = &scan.digests[step];
    let is_settled = digest.is(K::GET_STATUS | K::GET_STATE_PRIV | K::GET_EXCEPTIONS);
    let is_idle = || {
        follows(scan, step, K::ALU_IDLE, |kinds| {
            kinds.intersects(IDLE | K::GET_REG)
        })
    };
    ((is_settled || digest.is(K::READS_SCRATCH_BASE)) && !is_idle()).then(|| {
        Fault::new(&GETREG_WAIT_IDLE, step)
            .graded(if is_settled { Error } else { Warning })
            .saying("this reads a hardware register that earlier instructions may still change")
            .preceding_with(remedy::control(instruction!(s_wait_alu), 0, scan.target))
    })
}

static XNACK_STATE_WAIT_IDLE: Entry = Entry {
    name: "xnack-state-wait-idle",
    on: F::GFX125X,
    severity: Warning,
    trigger: "`s_getreg` or `s_setreg` of `XNACK_STATE_PRIV` or `XNACK_MASK`",
    ended_by: "`s_wait_idle`, with no memory instruction since",
    remedy: "`s_wait_idle`",
    evidence: "CDNA5 section 5.7.2; LLVM 22 leaves none",
    example: example(
        Gfx1250,
        "global_load_b32 v1, v0, s[0:1]; {}; s_getreg_b32 s4, hwreg(HW_REG_XNACK_MASK)",
        "",
        "s_wait_idle",
    ),
    search: By(|scan| scan.judge_each(K::XNACK_STATE, xnack_state_wait_idle)),
    ..Entry::USUAL
};

fn xnack_state_wait_idle(scan: &Scan<'_>, step: usize) -> Option<Fault> {
    (!follows(scan, step, K::NO_MEMORY, |kinds| {
        !kinds.intersects(K::MEMORY | K::SMEM)
    }))
    .then(|| {
        Fault::new(&XNACK_STATE_WAIT_IDLE, step)
            .saying("the state of replay is touched while memory operations may be outstanding")
            .preceding_with(remedy::inst(instruction!(s_wait_idle), &[], scan.target))
    })
}

static SCRATCH_BASE_FORWARDING: Entry = Entry {
    name: "scratch-base-forwarding",
    on: F::GFX125X,
    trigger: "`s102` is written and then the low half of the scratch base is read, or `s103` and the high half",
    ended_by: "`sa_sdst(0)` with `va_sdst(0)`, or 10 instructions that write scalar registers",
    remedy: "`s_wait_alu`",
    evidence: "LLVM 22",
    example: example(
        Gfx1250,
        "s_mov_b32 s102, 0; {}; v_add_nc_u32 v1, src_flat_scratch_base_lo, v0",
        "",
        "s_wait_alu depctr_sa_sdst(0) depctr_va_sdst(0)",
    ),
    search: By(|scan| {
        if scan.has(K::READS_SCRATCH_BASE) {
            follow::<Aliases>(scan);
        }
    }),
    ..Entry::USUAL
};

/// Each SGPR, and the half of the base in whose place its value may be handed on.
const ALIASES: [(Reg, Special); 2] = [
    (reg!(s[102]), Special::FlatScratchBaseLo),
    (reg!(s[103]), Special::FlatScratchBaseHi),
];

/// For each of [`ALIASES`], how many more scalar writes must pass.
#[derive(Clone, Default)]
struct Aliases([u8; 2]);

impl Tracker for Aliases {
    fn join(&mut self, other: &Self) -> bool {
        raise(&mut self.0[0], other.0[0]) | raise(&mut self.0[1], other.0[1])
    }

    fn step(&mut self, at: &mut At<'_>) {
        let is_read = |half: usize| {
            at.reads()
                .iter()
                .any(|touch| touch.reg.overlaps(ALIASES[half].1.reg()))
                || at.is(K::GET_REG)
                    && hardware_field(at.inst()).id() == SCRATCH_BASE_LO + half as u32
        };
        let early =
            (0..2).find(|&half| self.0[half] > 0 && at.is(K::READS_SCRATCH_BASE) && is_read(half));
        if let Some((sgpr, _)) = early.map(|half| ALIASES[half]) {
            at.report(&SCRATCH_BASE_FORWARDING, |at, fault| {
                let counts = [(AluCounter::SA_SDST, 0), (AluCounter::VA_SDST, 0)];
                fault
                    .saying_of(
                        Some(sgpr),
                        "this may get the value just written to {} in place of the scratch base",
                    )
                    .caused_by(at.scan.cause(at.step, |_, it| {
                        it.scalar_writes.intersects(Scalars::of(sgpr))
                    }))
                    .preceding_with(remedy::alu_wait(counts, at.scan.target))
            });
        }
        if early.is_some() || at.digest.kinds.contains(K::SA_SDST | K::VA_SDST) {
            *self = Self::default();
        }
        let counts =
            at.is(K::SALU | K::VALU) && at.writes().iter().any(|touch| touch.reg.is_scalar());
        for (left, (sgpr, _)) in self.0.iter_mut().zip(ALIASES) {
            let is_written = at.digest.scalar_writes.intersects(Scalars::of(sgpr));
            *left = if is_written {
                10
            } else {
                left.saturating_sub(counts.into())
            };
        }
    }
}

static ASYNC_BARRIER_ARRIVE: Entry = Entry {
    name: "async-barrier-arrive",
    on: F::GFX125X,
    trigger: "`ds_atomic_async_barrier_arrive_b64`",
    ended_by: "`vm_vsrc(0)` on both sides of it, with no memory instruction between",
    remedy: "`s_wait_alu`",
    evidence: "LLVM 22",
    example: example(
        Gfx1250,
        "ds_store_b32 v0, v0; {}; ds_atomic_async_barrier_arrive_b64 v0; s_wait_alu depctr_vm_vsrc(0)",
        "",
        "s_wait_alu depctr_vm_vsrc(0)",
    ),
    search: By(|scan| scan.judge_each(K::ASYNC_ARRIVE, async_barrier_arrive)),
    ..Entry::USUAL
};

fn async_barrier_arrive(scan: &Scan<'_>, step: usize) -> Option<Fault> {
    let lacks_before = !follows(scan, step, K::VM_VSRC, |kinds| !kinds.intersects(K::MEMORY));
    let goes_on = |inst: &amdgpu_codec::Inst| inst.opcode().flow() == amdgpu_operands::Flow::Next;
    let mut later = scan
        .insts_after(step)
        .take_while(|(inst, kinds)| goes_on(inst) && !kinds.intersects(K::MEMORY));
    let lacks_after = !later.any(|(_, kinds)| kinds.contains(K::VM_VSRC));
    let wait =
        |is_lacking: bool| is_lacking.then(|| remedy::drain(AluCounter::VM_VSRC, scan.target))?;
    (lacks_before || lacks_after).then(|| {
        Fault::new(&ASYNC_BARRIER_ARRIVE, step)
            .saying("no other memory instruction may be reading its sources while this one does")
            .preceding_with(wait(lacks_before))
            .following_with(wait(lacks_after))
    })
}

static SETREG_MODE: Entry = Entry {
    name: "setreg-mode",
    on: F::GFX125X,
    severity: Warning,
    trigger: "Vector work, then `s_setreg` of `MODE`",
    ended_by: "Two `v_nop` just before it",
    remedy: "`v_nop`",
    evidence: "ROCm/rocm-systems pull request 10208; LLVM 22 pads only a write of bit 0 alone",
    example: example(
        Gfx1250,
        "v_add_f32 v1, v0, v0; {}; s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 0, 1), 1",
        "v_nop",
        "v_nop; v_nop",
    ),
    search: By(|scan| {
        if scan.has(K::SET_MODE) {
            follow::<HasWorked>(scan);
        }
    }),
    ..Entry::USUAL
};

#[derive(Clone, Default)]
struct HasWorked(bool);

impl Tracker for HasWorked {
    fn join(&mut self, other: &Self) -> bool {
        raise(&mut self.0, other.0)
    }

    #[inline]
    fn heeds(&self, kinds: K) -> bool {
        kinds.intersects(if self.0 { K::SET_MODE } else { K::VECTOR_WORK })
    }

    fn step(&mut self, at: &mut At<'_>) {
        self.0 |= at.is(K::VECTOR_WORK);
        if self.0 && at.is(K::SET_MODE) {
            let earlier = at
                .scan
                .kinds_before(at.step)
                .filter(|kinds| !kinds.intersects(IDLE));
            let nops = earlier
                .take(2)
                .take_while(|kinds| kinds.contains(K::VECTOR_NOP))
                .count() as u32;
            if nops < 2 {
                at.report(&SETREG_MODE, |at, fault| {
                    fault
                        .saying("the mode changes while vector instructions may still depend on it")
                        .preceding_with(remedy::vector_nops(2 - nops, at.scan.target))
                });
            }
        }
    }

    fn assume_unknown_code(&mut self) {
        self.0 = true;
    }
}
