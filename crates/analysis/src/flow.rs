//! The rules about where a wave goes: every path must end at an instruction that ends it.

use alloc::vec::Vec;

use amdgpu_targets::Processor;

use crate::explanation::{Example, Explanation};
use crate::finding::{Finding, Problem};
use crate::program::{DeadEnd, Exit, Program, Reason};

pub(crate) const UNDECODABLE: Explanation = Explanation {
    summary: "a wave reaches bytes that are no instruction, or branches into the middle of one",
    details: "Data among the instructions is fine as long as no path leads into it. Code for another \
        processor, and a distance that was counted by hand, often end here. What lies past such bytes \
        is not judged.",
    evidence: "The manuals' chapters on exceptions: an illegal instruction halts the wave or enters the trap handler.",
    example: Example::new(Processor::Gfx942, "{}; .long -1; done: s_endpgm")
        .with_twins("s_cbranch_execz done", "s_branch done"),
};

pub(crate) const FALLS_OFF_END: Explanation = Explanation {
    summary: "a path runs past the end of its kernel or function, or branches out of the code",
    details: "Every path must end the wave or return. A call of a function that never returns, and a \
        trap, may stand last.",
    evidence: "Only `s_endpgm` ends a wave. The hardware knows no symbol's size, and runs whatever follows.",
    example: Example::new(
        Processor::Gfx942,
        "s_cbranch_execz done; s_endpgm; done: s_mov_b32 s4, 0; {}",
    )
    .with_twins("", "s_endpgm"),
};

pub(crate) const UNKNOWN_TARGET: Explanation = Explanation {
    summary: "the target of a jump or call is only known when it runs",
    details: "Distances from `s_getpc_b64` are followed, and so is a choice among them in a call. An \
        address from memory is not, nor one that a linker has yet to fill in. An unknown function is \
        taken to keep the calling convention.",
    evidence: "This is a limit of the analysis, and no fault of the code.",
    example: Example::new(
        Processor::Gfx942,
        "s_load_dwordx2 s[4:5], s[0:1], 0; s_waitcnt lgkmcnt(0); {}; done: s_endpgm",
    )
    .with_twins("s_setpc_b64 s[4:5]", "s_branch done"),
};

pub(crate) const UNKNOWN_REGISTER: Explanation = Explanation {
    summary: "a register's number is only known when the instruction runs",
    details: "`m0` is added to the number, or on gfx1250 the paths disagree about its high bits. Nothing \
        is claimed about that operand. Only the first such instruction is reported.",
    evidence: "This is a limit of the analysis, and no fault of the code.",
    example: Example::new(Processor::Gfx1030, "s_mov_b32 m0, 2; {}; s_endpgm")
        .with_twins("v_movreld_b32 v1, v0", "v_mov_b32 v3, v0"),
};

pub(crate) fn check(program: &Program, findings: &mut Vec<Finding>) {
    for &DeadEnd { address, reason } in &program.dead_ends {
        let problem = match reason {
            Reason::RunsOn if may_never_return(program, address) => continue,
            Reason::RunsOn => Problem::RunsOn,
            Reason::Undecodable(error) => Problem::Undecodable(error),
            Reason::Outside { target } => Problem::Outside { target },
            Reason::Inside { target } => Problem::InsideInstruction { target },
            Reason::UnknownTarget => Problem::UnknownTarget,
        };
        findings.push(match program.step_at(address) {
            Some(step) => Finding::new(step, problem),
            None => Finding::at(address, problem),
        });
    }
    let indexed = program.steps.iter().find(|step| step.is_indexed);
    findings.extend(indexed.map(|step| Finding::new(step, Problem::UnknownRegister)));
}

/// A compiler puts nothing after a call to a function that does not return.
fn may_never_return(program: &Program, address: u64) -> bool {
    let block = program.index_at(address).map(|step| program.block_of(step));
    let call = block.filter(|&block| program.blocks[block].exit == Exit::Call);
    call.is_some_and(|call| {
        let mut callees = program.callees(call).iter();
        callees.all(|&callee| program.exits(callee).next().is_none())
    })
}
