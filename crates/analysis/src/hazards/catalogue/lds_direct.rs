//! A direct or parameter load takes a path of its own, and can overwrite a VGPR that an earlier
//! instruction has yet to use.

use amdgpu_codec::Inst;
use amdgpu_operands::{Modifier, ModifierKind};
use amdgpu_regs::Reg;
use amdgpu_targets::Generation;

use super::words::*;
use crate::edit::Change;
use crate::hazards::queue::Queue;

pub(super) const ENTRIES: &[&Entry] = &[&AFTER_VALU, &AFTER_VMEM];

const EVIDENCE: &str = "LLVM 22 and RDNA3 section 12.2.1.2";

static AFTER_VALU: Entry = Entry {
    name: "lds-direct-after-valu",
    on: F::GFX110X.to(F::GFX120X),
    trigger: "A direct or parameter load overwrites an operand of a vector ALU instruction",
    ended_by: "A wait field of at most the vector instructions between, or of 0 if one is transcendental; 15 of \
        them; a memory instruction or export",
    remedy: "The field is lowered",
    evidence: EVIDENCE,
    example: example(
        Gfx1100,
        "s_mov_b32 m0, 0; v_add_f32 v1, v0, v0; lds_direct_load v0 {}",
        "wait_vdst:15",
        "wait_vdst:0",
    ),
    search: By(|scan| {
        if scan.has(K::LDS_DIRECT) {
            follow::<Users>(scan);
        }
    }),
    ..Entry::USUAL
};

static AFTER_VMEM: Entry = Entry {
    name: "lds-direct-after-vmem",
    on: F::GFX110X.to(F::GFX120X),
    trigger: "A direct or parameter load overwrites an operand of a vector memory or LDS instruction",
    ended_by: "A vector ALU instruction, an export, `vm_vsrc(0)` or `s_waitcnt 0`; on gfx12 `wait_vm_vsrc:0`",
    remedy: "`s_waitcnt_depctr`; on gfx12 the field is lowered",
    evidence: EVIDENCE,
    example: example(
        Gfx1100,
        "s_mov_b32 m0, 0; global_store_b32 v0, v0, s[0:1]; {}; lds_direct_load v0 wait_vdst:15",
        "",
        "s_waitcnt_depctr depctr_vm_vsrc(0)",
    ),
    ..Entry::USUAL
};

/// The wait field that waits for nothing, and the vector instructions that are enough without one.
const NO_WAIT: u32 = 15;

#[derive(Clone, Default)]
struct Users {
    valu: Queue,
    /// [`NO_WAIT`] less the vector instructions since the last transcendental, which ends out of turn.
    transcendental_nearness: u32,
    memory: Queue,
}

impl Tracker for Users {
    fn join(&mut self, other: &Self) -> bool {
        self.valu.join(&other.valu)
            | self.memory.join(&other.memory)
            | raise(
                &mut self.transcendental_nearness,
                other.transcendental_nearness,
            )
    }

    fn step(&mut self, at: &mut At<'_>) {
        if at.is(K::AFTER_VECTOR_RESULTS) {
            self.valu.wait(0);
            self.transcendental_nearness = 0;
        }
        if at.is(K::any(&[K::VALU, K::EXPORT, K::VM_VSRC, K::NO_MEMORY])) {
            self.memory.wait(0);
        }
        let touches = at.reads().iter().chain(at.writes());
        if at.is(K::VALU) {
            self.valu.issue(touches);
            self.valu.wait(NO_WAIT);
            let nearness = self.transcendental_nearness.saturating_sub(1);
            self.transcendental_nearness = if at.is(K::TRANSCENDENTAL) {
                NO_WAIT
            } else {
                nearness
            };
        } else if at.is(K::VMEM_OR_LDS) {
            self.memory.issue(touches);
        } else if let Some(result) = at.writes().first().filter(|_| at.is(K::LDS_DIRECT)) {
            let load = self.after_valu(result.reg, at);
            self.after_memory(result.reg, &load, at);
        }
    }
}

impl Users {
    /// Gives the load as it is once mended.
    fn after_valu(&mut self, reg: Reg, at: &mut At<'_>) -> Inst {
        let is_gfx12 = at.scan.target.generation() >= Generation::Gfx12;
        let (field, mut load) = (
            if is_gfx12 {
                ModifierKind::WaitVaVdst
            } else {
                ModifierKind::WaitVdst
            },
            *at.inst(),
        );
        let allowed = self.valu.age(reg).map(|age| {
            if NO_WAIT - self.transcendental_nearness <= age {
                0
            } else {
                age
            }
        });
        if let Some(allowed) =
            allowed.filter(|&allowed| load.modifier(field) > Some(allowed.into()))
        {
            load = load
                .with_modifier(Modifier::new(field, allowed.into()))
                .unwrap_or(load);
            at.report(&AFTER_VALU, |at, fault| {
                fault
                    .saying_of(
                        Some(reg),
                        "{} is loaded while a vector instruction may have yet to use it",
                    )
                    .caused_by(user(at, K::VALU, reg))
                    .changing([Change::Replace(load)])
            });
        }
        if load.modifier(field) == Some(0) {
            self.valu.wait(0);
        }
        load
    }

    fn after_memory(&mut self, reg: Reg, load: &Inst, at: &mut At<'_>) {
        if load.modifier(ModifierKind::WaitVmVsrc) != Some(0) {
            if self.memory.age(reg).is_none() {
                return;
            }
            at.report(&AFTER_VMEM, |at, fault| {
                let lowered = load
                    .with_modifier(Modifier::new(ModifierKind::WaitVmVsrc, 0))
                    .ok()
                    .map(Change::Replace);
                let wait =
                    || remedy::drain(AluCounter::VM_VSRC, at.scan.target).map(Change::InsertBefore);
                fault
                    .saying_of(
                        Some(reg),
                        "{} is loaded while a memory instruction may have yet to use it",
                    )
                    .caused_by(user(at, K::VMEM_OR_LDS, reg))
                    .changing(lowered.or_else(wait))
            });
        }
        self.memory.wait(0);
    }
}

fn user(at: &At<'_>, kinds: K, reg: Reg) -> Option<usize> {
    let uses = |step| {
        at.scan
            .program
            .touches(step)
            .iter()
            .any(|touch| touch.reg.overlaps(reg))
    };
    at.scan
        .cause(at.step, |step, it| it.is(kinds) && uses(step))
}
