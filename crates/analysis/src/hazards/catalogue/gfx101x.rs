//! The faults of RDNA 1, which RDNA 2 no longer has.

use amdgpu_operands::OperandRole;
use amdgpu_regs::Special;

use super::words::*;
use crate::edit::Change;

pub(super) const ENTRIES: &[&Entry] = &[
    &VMEM_TO_SCALAR_WRITE,
    &SMEM_TO_VECTOR_WRITE,
    &VCMPX_EXEC_WAR,
    &LDS_BRANCH_VMEM_WAR,
    &NSA_TO_VMEM,
    &BRANCH_OFFSET_3F,
    &INST_PREFETCH,
];

static VMEM_TO_SCALAR_WRITE: Entry = Entry {
    name: "vmem-to-scalar-write",
    on: F::GFX101X,
    trigger: "A vector memory or LDS instruction reads an SGPR, `m0` or `exec`, then a scalar instruction writes it",
    ended_by: "`vm_vsrc(0)`, a vector ALU instruction or `s_waitcnt 0`",
    remedy: "`s_waitcnt_depctr`",
    evidence: "LLVM 22. It leaves out a write that no operand names, as of `exec` by `s_and_saveexec`, so that is a note",
    example: example(
        Gfx1010,
        "global_load_dword v1, v0, s[0:1]; {}; s_mov_b32 s0, 0",
        "",
        "s_waitcnt_depctr depctr_vm_vsrc(0)",
    ),
    search: By(follow::<Reads>),
    ..Entry::USUAL
};

static SMEM_TO_VECTOR_WRITE: Entry = Entry {
    name: "smem-to-vector-write",
    on: F::GFX101X,
    trigger: "A scalar load reads an SGPR, then a vector instruction writes it",
    ended_by: "A scalar ALU instruction that is no SOPP, or `lgkmcnt(0)`",
    remedy: "`s_mov_b32 null, 0`",
    evidence: "LLVM 22",
    example: example(
        Gfx1010,
        "s_load_dword s4, s[0:1], 0; {}; v_readfirstlane_b32 s0, v0",
        "",
        "s_mov_b32 null, 0",
    ),
    ..Entry::USUAL
};

static VCMPX_EXEC_WAR: Entry = Entry {
    name: "vcmpx-exec-war",
    on: F::GFX101X,
    trigger: "A scalar or memory instruction reads `exec`, then a vector ALU instruction writes it",
    ended_by: "`sa_sdst(0)`, or a vector instruction that writes a lane mask",
    remedy: "`s_waitcnt_depctr`",
    evidence: "LLVM 22",
    example: example(
        Gfx1010,
        "s_mov_b32 s4, exec_lo; {}; v_cmpx_eq_u32 0, v0",
        "",
        "s_waitcnt_depctr depctr_sa_sdst(0)",
    ),
    ..Entry::USUAL
};

/// The scalar registers that one unit may have yet to read when another writes them. This finds the
/// three hazards above.
#[derive(Clone, Default)]
struct Reads {
    by_vector_memory: Scalars,
    by_scalar_memory: Scalars,
    outside_valu: Scalars,
}

impl Tracker for Reads {
    #[inline]
    fn join(&mut self, other: &Self) -> bool {
        self.by_vector_memory.grow(other.by_vector_memory)
            | self.by_scalar_memory.grow(other.by_scalar_memory)
            | self.outside_valu.grow(other.outside_valu)
    }

    #[inline]
    fn step(&mut self, at: &mut At<'_>) {
        let (read, written) = (at.digest.scalar_reads, at.digest.scalar_writes);
        if at.is(K::VALU) {
            self.by_vector_memory = Scalars::empty();
            if written.intersects(self.by_scalar_memory | self.outside_valu) {
                self.vector_write(at);
            }
            let has_mask = || {
                at.inst()
                    .opcode()
                    .signature()
                    .position_of(OperandRole::Sdst)
                    .is_some()
            };
            if !self.outside_valu.is_empty()
                && (at.is(K::TO_SCALAR) && !at.is(K::READS_LANE) || has_mask())
            {
                self.outside_valu = Scalars::empty();
            }
            return;
        }
        if written.intersects(self.by_vector_memory) {
            self.scalar_write(at);
        }
        for (reads, ended_by) in [
            (&mut self.by_vector_memory, K::VM_VSRC | K::NO_MEMORY),
            (
                &mut self.by_scalar_memory,
                K::SCALAR_WORK | K::NO_SCALAR_LOADS,
            ),
            (&mut self.outside_valu, K::SA_SDST),
        ] {
            if at.is(ended_by) {
                *reads = Scalars::empty();
            }
        }
        self.outside_valu |= read & Scalars::EXEC;
        if at.is(K::VMEM_OR_LDS) {
            // Only `flat_scratch` is among the others here, and these processors have no such operand.
            self.by_vector_memory |= read - Scalars::OTHERS;
        } else if at.is(K::SMEM) {
            self.by_scalar_memory |= read;
        }
    }
}

impl Reads {
    #[cold]
    fn scalar_write(&mut self, at: &mut At<'_>) {
        let shared = at.digest.scalar_writes & self.by_vector_memory;
        let mut named = at.writes().iter().filter(|touch| touch.operand.is_some());
        let is_named = named.any(|touch| Scalars::of(touch.reg).intersects(shared));
        let is_mended = at.report_as(
            &VMEM_TO_SCALAR_WRITE,
            if is_named { Error } else { Note },
            |at, fault| {
                fault
                    .saying_of(
                        register_among(at.writes(), shared),
                        "{} is written while a vector memory instruction may have yet to read it",
                    )
                    .caused_by(at.scan.cause(at.step, |_, it| {
                        it.is(K::VMEM_OR_LDS) && it.scalar_reads.intersects(shared)
                    }))
                    .preceding_with(remedy::drain(AluCounter::VM_VSRC, at.scan.target))
            },
        );
        if is_mended {
            self.by_vector_memory = Scalars::empty();
        }
    }

    #[cold]
    fn vector_write(&mut self, at: &mut At<'_>) {
        let (written, target) = (at.digest.scalar_writes, at.scan.target);
        let shared = written & self.by_scalar_memory;
        if !shared.is_empty() {
            at.report(&SMEM_TO_VECTOR_WRITE, |at, fault| {
                let operands = [Special::Null.reg().into(), 0u32.into()];
                fault
                    .saying_of(
                        register_among(at.writes(), shared),
                        "{} is written while a scalar load may have yet to read it",
                    )
                    .caused_by(at.scan.cause(at.step, |_, it| {
                        it.is(K::SMEM) && it.scalar_reads.intersects(shared)
                    }))
                    .preceding_with(remedy::inst(instruction!(s_mov_b32), &operands, target))
            });
            self.by_scalar_memory = Scalars::empty();
        }
        if written.intersects(self.outside_valu) {
            at.report(&VCMPX_EXEC_WAR, |at, fault| {
                fault
                    .saying("exec is written while an earlier instruction may have yet to read it")
                    .caused_by(at.scan.cause(at.step, |_, it| {
                        !it.is(K::VALU) && it.scalar_reads.intersects(Scalars::EXEC)
                    }))
                    .preceding_with(remedy::drain(AluCounter::SA_SDST, target))
            });
            self.outside_valu = Scalars::empty();
        }
    }
}

static LDS_BRANCH_VMEM_WAR: Entry = Entry {
    name: "lds-branch-vmem-war",
    on: F::GFX101X,
    trigger: "An LDS instruction, a branch and a vector memory instruction, or the reverse",
    ended_by: "`s_waitcnt_vscnt null, 0`",
    remedy: "That wait",
    evidence: "LLVM 22; llvm-project pull request 137170",
    example: example(
        Gfx1010,
        "ds_read_b32 v1, v0; s_cbranch_execz .Lend; {}; global_load_dword v2, v0, s[0:1]; .Lend:",
        "",
        "s_waitcnt_vscnt null, 0",
    ),
    search: By(|scan| {
        if scan.has(K::LDS | K::LDS_DMA) && scan.has(K::VMEM) && scan.has(K::BRANCH) {
            follow::<LastAccess>(scan);
        }
    }),
    ..Entry::USUAL
};

#[derive(Clone, Default)]
struct LastAccess {
    /// Whether it may have been to LDS, or to vector memory.
    is: [bool; 2],
    /// The same, with a branch since.
    was_before_branch: [bool; 2],
}

impl Tracker for LastAccess {
    #[inline]
    fn join(&mut self, other: &Self) -> bool {
        (0..2).fold(false, |grows, unit| {
            grows
                | raise(&mut self.is[unit], other.is[unit])
                | raise(
                    &mut self.was_before_branch[unit],
                    other.was_before_branch[unit],
                )
        })
    }

    #[inline]
    fn heeds(&self, kinds: K) -> bool {
        kinds.intersects(K::VMEM_OR_LDS | K::BRANCH | K::NO_STORES)
    }

    fn step(&mut self, at: &mut At<'_>) {
        if at.is(K::BRANCH) {
            self.was_before_branch = self.is;
        } else if at.is(K::NO_STORES) {
            *self = Self::default();
        } else if at.is(K::VMEM_OR_LDS) {
            // LLVM takes a load into LDS for an LDS access.
            let lds = K::LDS | K::LDS_DMA;
            let (unit, other, text) = if at.is(lds) {
                (
                    0,
                    K::VMEM,
                    "this LDS access follows a vector memory access and a branch",
                )
            } else {
                (
                    1,
                    lds,
                    "this vector memory access follows an LDS access and a branch",
                )
            };
            if self.was_before_branch[1 - unit] {
                at.report(&LDS_BRANCH_VMEM_WAR, |at, fault| {
                    fault
                        .saying(text)
                        .caused_by(at.scan.cause(at.step, |_, it| it.is(other)))
                        .preceding_with(remedy::named_wait(
                            instruction!(s_waitcnt_vscnt),
                            at.scan.target,
                        ))
                });
            }
            *self = Self::default();
            self.is[unit] = true;
        }
    }
}

static NSA_TO_VMEM: Entry = Entry {
    name: "nsa-to-vmem",
    on: F::GFX101X,
    trigger: "An image instruction of 16 bytes or more, then a buffer access with bit 1 or 2 set in its offset",
    ended_by: "1 wait state",
    evidence: "LLVM 22",
    example: example(
        Gfx1010,
        "image_sample_d v[4:7], [v8, v10, v12, v14, v16, v18], s[8:15], s[16:19] dmask:0xf dim:SQ_RSRC_IMG_2D; {}; \
         buffer_load_dword v1, off, s[0:3], 0 offset:4",
        "",
        "s_nop 0",
    ),
    search: Pairs(&[Pair::new(
        (K::LONG_NSA, Anything),
        (K::OFFSET_BITS_1_OR_2, Anything),
        1,
    )]),
    ..Entry::USUAL
};

static BRANCH_OFFSET_3F: Entry = Entry {
    name: "branch-offset-3f",
    on: F::GFX101X,
    trigger: "A branch whose offset is 63 dwords",
    ended_by: "Another offset",
    remedy: "`s_nop 0` after the branch",
    evidence: "LLVM 22's assembler pads such a branch to a label",
    example: example(
        Gfx1010,
        "{}; .rept 63; v_nop; .endr",
        "s_cbranch_execz 63",
        "s_cbranch_execz 64; s_nop 0",
    ),
    search: By(|scan| scan.judge_each(K::BRANCH, branch_offset_3f)),
    ..Entry::USUAL
};

fn branch_offset_3f(scan: &Scan<'_>, step: usize) -> Option<Fault> {
    (scan.inst(step).branch_offset() == Some(0x3f)).then(|| {
        Fault::new(&BRANCH_OFFSET_3F, step)
            .saying("a branch by 0x3f dwords goes wrong on this processor")
            .following_with(remedy::nops(1, scan.target))
    })
}

static INST_PREFETCH: Entry = Entry {
    name: "inst-prefetch",
    on: F::GFX101X,
    severity: Warning,
    trigger: "`s_inst_prefetch`",
    ended_by: "Doing without it",
    remedy: "It is removed",
    evidence: "LLVM 22 never emits it there, because it can hang the wave. The manual lists it",
    example: example(Gfx1010, "{}; v_mov_b32 v1, 0", "s_inst_prefetch 1", ""),
    search: By(|scan| {
        scan.judge_each(K::PREFETCH_MODE, |_, step| {
            Some(
                Fault::new(&INST_PREFETCH, step)
                    .saying("this can hang the wave")
                    .changing([Change::Remove]),
            )
        });
    }),
    ..Entry::USUAL
};
