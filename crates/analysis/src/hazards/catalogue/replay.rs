//! With XNACK, an access that misses its page is issued again, from the same registers.

use alloc::vec::Vec;
use core::ops::Range;

use amdgpu_operands::Properties;
use amdgpu_regs::Reg;
use amdgpu_targets::{Setting, Severity};

use super::words::*;
use crate::hazards::scan::Purpose;

pub(super) const ENTRIES: &[&Entry] = &[&XNACK_SOFT_CLAUSE, &XCNT];

/// The rule `missing-wait` finds this one, since it is a matter of a counter.
pub(in crate::hazards) static XCNT: Entry = Entry {
    name: "xcnt",
    on: F::GFX125X,
    trigger: "Unless XNACK is off, a source of a memory instruction is overwritten",
    ended_by: "`s_wait_xcnt`, or the end of the access",
    remedy: "`s_wait_xcnt`",
    evidence: "LLVM 22",
    example: example(
        Gfx1250,
        "global_load_b32 v1, v0, s[0:1]; {}; v_mov_b32 v0, 0",
        "",
        "s_wait_xcnt 0",
    ),
    ..Entry::USUAL
};

static XNACK_SOFT_CLAUSE: Entry = Entry {
    name: "xnack-soft-clause",
    on: F::GFX8.to(F::GFX101X),
    severity: Warning,
    trigger: "Unless XNACK is off, a run of scalar loads, or before gfx10 of vector loads, overwrites one of its own sources",
    ended_by: "Any other instruction in the run",
    evidence: "LLVM 22 and CDNA3 section 8.2.1.1. It is a note over more than 6 loads, which LLVM does not see, \
        and before a store in the run, where only LLVM ends it",
    example: example(
        Gfx900,
        "s_load_dword s4, s[0:1], 0; {}; s_load_dwordx2 s[0:1], s[0:1], 8",
        "",
        "s_nop 0",
    ),
    search: By(soft_clauses),
    ..Entry::USUAL
};

/// How many instructions before a load LLVM looks at, and how many are looked at here.
const SEEN_BY_LLVM: usize = 5;
const LONGEST_RUN: usize = 64;

/// The kinds of which a whole run is replayed.
pub(super) fn replayed(scan: &Scan<'_>) -> K {
    let can_replay = scan.families.intersects(XNACK_SOFT_CLAUSE.on)
        && matches!(scan.target.id().xnack(), Setting::On | Setting::Any);
    (K::SMEM | K::VMEM.when(!scan.families.contains(F::GFX101X))).when(can_replay)
}

/// Memory instructions of one kind, with nothing between them.
#[derive(Default)]
struct Run {
    steps: Range<usize>,
    kind: K,
    /// As in a digest.
    vectors: [u64; 2],
    scalars: [Scalars; 2],
    has_note: bool,
}

fn soft_clauses(scan: &mut Scan<'_>) {
    let (replayed, mut faults, mut run) = (replayed(scan), Vec::new(), Run::default());
    for step in scan.steps_of(replayed) {
        let (digest, kind) = (&scan.digests[step], scan.digests[step].kinds & replayed);
        let goes_on = run.steps.end == step
            && run.kind == kind
            && scan.next(step - 1).is_some()
            && scan.plan.before(step).len() == 0;
        let has_results = run.vectors[1] != 0 || !run.scalars[1].is_empty();
        let fresh = || Run {
            steps: step..step,
            kind,
            ..Run::default()
        };
        let add = |run: &mut Run| {
            run.steps.end = step + 1;
            run.vectors = [
                run.vectors[0] | digest.vector_reads,
                run.vectors[1] | digest.vector_writes,
            ];
            run.scalars = [
                run.scalars[0] | digest.scalar_reads,
                run.scalars[1] | digest.scalar_writes,
            ];
        };
        if !goes_on {
            run = fresh();
        }
        add(&mut run);
        let Some((severity, reg)) = (goes_on && has_results).then(|| run.fault(scan)).flatten()
        else {
            continue;
        };
        if scan.purpose.wants(severity) && !(run.has_note && severity == Note) {
            let fault = Fault::new(&XNACK_SOFT_CLAUSE, step)
                .graded(severity)
                .caused_by(Some(step - 1));
            let fault = match reg {
                Some(_) => fault.saying_of(reg, "this run of loads both reads and writes {}, so it cannot be replayed after a page fault"),
                None => fault.saying("this writes memory, and would be replayed with the loads before it after a page fault"),
            };
            faults.push(fault.preceding_with(remedy::nops(1, scan.target)));
            run.has_note = true;
            if severity == Warning || scan.purpose != Purpose::Lint {
                run = fresh();
                add(&mut run);
            }
        }
    }
    faults.into_iter().for_each(|fault| scan.report(fault));
}

impl Run {
    /// What is wrong with having its last instruction in it.
    fn fault(&self, scan: &Scan<'_>) -> Option<(Severity, Option<Reg>)> {
        let last = self.steps.end - 1;
        let since = |count| self.steps.start.max(last.saturating_sub(count))..self.steps.end;
        if self.vectors[0] & self.vectors[1] != 0 || self.scalars[0].intersects(self.scalars[1]) {
            if let Some(reg) = overwritten_source(scan, since(SEEN_BY_LLVM), false) {
                return Some((Warning, Some(reg)));
            }
            if let Some(reg) = overwritten_source(scan, since(LONGEST_RUN), true) {
                return Some((Note, Some(reg)));
            }
        }
        scan.inst(last)
            .opcode()
            .properties()
            .contains(Properties::STORES)
            .then_some((Note, None))
    }
}

/// A register that `steps` both read and write, by way of their last or of their first alone: any
/// other two have been judged. `with_kept` counts the part of a result that a load keeps as read.
fn overwritten_source(scan: &Scan<'_>, steps: Range<usize>, with_kept: bool) -> Option<Reg> {
    let (program, first, last) = (scan.program, steps.start, steps.end - 1);
    let overwritten = |(reader, writer): (usize, usize)| {
        let (reads, writes) = (&scan.digests[reader], &scan.digests[writer]);
        if reads.vector_reads & writes.vector_writes == 0
            && !reads.scalar_reads.intersects(writes.scalar_writes)
        {
            return None;
        }
        let sources = program
            .reads(reader)
            .iter()
            .filter(|touch| with_kept || !touch.is_partial);
        sources.map(|touch| touch.reg).find(|reg| {
            program
                .writes(writer)
                .iter()
                .any(|it| it.reg.overlaps(*reg))
        })
    };
    let pairs = steps.flat_map(|step| [(step, last), (last, step)]);
    pairs.chain([(first, first)]).find_map(overwritten)
}
