//! What must stand round the last things that a wave does: its exports, and giving up its VGPRs.

use amdgpu_operands::Flow;

use super::words::*;
use crate::hazards::controls::{simm16, wait_states};

pub(super) const ENTRIES: &[&Entry] = &[&EXPORT_PRIORITY, &NOP_BEFORE_DEALLOC_VGPRS];

static EXPORT_PRIORITY: Entry = Entry {
    name: "export-priority",
    on: F::GFX115X,
    severity: Warning,
    trigger: "A run of exports ends",
    ended_by: "`s_setprio 0` and 2 wait states. If code follows, a wait for the exports before those and \
        `s_setprio 2` after them",
    remedy: "Those, and `s_setprio 2` at the entry",
    evidence: "LLVM 22, for graphics shaders. The priority at the entry is a note",
    example: example(
        Gfx1150,
        "s_setprio 2; exp mrt0 v0, v0, v0, v0 done; {}",
        "",
        "s_setprio 0; s_nop 0; s_nop 0",
    ),
    search: By(exports),
    ..Entry::USUAL
};

/// The priority of a shader that exports.
const NORMAL_PRIORITY: u16 = 2;

fn exports(scan: &mut Scan<'_>) {
    if !scan.has(K::EXPORT) {
        return;
    }
    scan.judge_each(K::EXPORT, end_of_exports);
    let program = scan.program;
    let raises = |step| simm16(scan.inst(step)) >= NORMAL_PRIORITY;
    let first_export = scan.steps_of(K::EXPORT).next();
    if !program.is_function
        && !scan
            .steps_of(K::SET_PRIORITY)
            .any(|step| raises(step) && Some(step) < first_export)
    {
        for entry in program
            .entries
            .iter()
            .map(|&block| program.blocks[block].steps.start)
        {
            let fault = Fault::new(&EXPORT_PRIORITY, entry)
                .graded(Note)
                .saying("a shader that exports runs at a raised priority");
            let is_raised = scan.digests[entry].is(K::SET_PRIORITY)
                && simm16(scan.inst(entry)) >= NORMAL_PRIORITY;
            if !is_raised {
                scan.report(fault.preceding_with(remedy::control(
                    instruction!(s_setprio),
                    NORMAL_PRIORITY,
                    scan.target,
                )));
            }
        }
    }
}

fn end_of_exports(scan: &Scan<'_>, step: usize) -> Option<Fault> {
    let (target, mut later) = (scan.target, scan.insts_after(step));
    let (next, kinds) = later.next()?;
    let is_lowered = kinds.contains(K::SET_PRIORITY) && simm16(next) == 0;
    let idle = later.take_while(|(_, kinds)| kinds.intersects(K::NOP | K::WAIT));
    let states = idle
        .filter(|(_, kinds)| kinds.contains(K::NOP))
        .map(|(nop, kinds)| u32::from(wait_states(nop, kinds)));
    if kinds.contains(K::EXPORT) || is_lowered && states.sum::<u32>() >= 2 {
        return None;
    }
    let nops = remedy::nops(1, target).chain(remedy::nops(1, target));
    if is_lowered {
        let fault = Fault::new(&EXPORT_PRIORITY, step + 1)
            .saying("the lower priority after exports needs 2 wait states");
        return Some(fault.following_with(nops));
    }
    let goes_on = next.opcode().flow() != Flow::End;
    let priority = |value| remedy::control(instruction!(s_setprio), value, target);
    let fault = Fault::new(&EXPORT_PRIORITY, step)
        .saying("the priority must fall after the last of a run of exports")
        .following_with(priority(0))
        .following_with(
            remedy::named_wait(instruction!(s_waitcnt_expcnt), target).filter(|_| goes_on),
        )
        .following_with(nops)
        .following_with(priority(NORMAL_PRIORITY).filter(|_| goes_on));
    Some(fault)
}

static NOP_BEFORE_DEALLOC_VGPRS: Entry = Entry {
    name: "nop-before-dealloc-vgprs",
    on: F::GFX110X.to(F::GFX120X),
    severity: Warning,
    trigger: "`s_sendmsg` with `MSG_DEALLOC_VGPRS`",
    ended_by: "`s_nop` just before it",
    evidence: "LLVM 22 emits the two together; llvm-project pull request 153844",
    example: example(
        Gfx1100,
        "global_store_b32 v0, v0, s[0:1]; {}; s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)",
        "",
        "s_nop 0",
    ),
    search: By(|scan| scan.judge_each(K::DEALLOC, nop_before_dealloc)),
    ..Entry::USUAL
};

fn nop_before_dealloc(scan: &Scan<'_>, step: usize) -> Option<Fault> {
    let previous = scan
        .kinds_before(step)
        .find(|kinds| !kinds.contains(K::DELAY));
    (!previous.is_some_and(|kinds| kinds.contains(K::NOP))).then(|| {
        Fault::new(&NOP_BEFORE_DEALLOC_VGPRS, step)
            .saying("VGPRs are given up with no `s_nop` just before")
            .preceding_with(remedy::nops(1, scan.target))
    })
}
