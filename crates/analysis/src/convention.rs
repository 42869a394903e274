//! The rules about calls: a function must find its way back, and keep what its caller relies on.
//!
//! A register counts as put back by any copy or load, if the function has also copied or stored it.
//! Whether that brings the right value is not followed.

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use amdgpu_abi::CallingConvention;
use amdgpu_operands::{Instruction, InstructionEncoding, Operation, Properties, instruction};
use amdgpu_regs::{Reg, RegSet, Special};
use amdgpu_targets::Processor;

use crate::explanation::{Example, Explanation};
use crate::finding::{Finding, Problem};
use crate::operands::is_any_of;
use crate::program::{Exit, Program};
use crate::solver::{self, Analysis, Edge, EdgeKind};
use crate::unset;

pub(crate) const RETURN_ADDRESS_LOST: Explanation = Explanation {
    summary: "a function returns through a register in which it has put something else",
    details: "A nested call and a far branch both need a pair of SGPRs. Use another pair, or save the return \
        address first and put it back.",
    evidence: "llvm-project issue 224205, where a far branch took `s[30:31]` and the function never returned.",
    example: Example::new(
        Processor::Gfx942,
        "s_call_b64 s[30:31], outer; s_endpgm; outer: {}; s_setpc_b64 s[30:31]; inner: s_setpc_b64 s[30:31]",
    )
    .with_twins(
        "s_call_b64 s[30:31], inner",
        "s_mov_b64 s[4:5], s[30:31]; s_call_b64 s[30:31], inner; s_mov_b64 s[30:31], s[4:5]",
    ),
};

pub(crate) const REGISTER_CLOBBERED: Explanation = Explanation {
    summary: "a register is set before a call and read after it, and the function changes it",
    details: "This is reported for `m0`, which a function need not keep, and for the registers that it must \
        restore by LLVM's convention. A call that leaves its return address anywhere but in `s[30:31]` is taken \
        to have a convention of its own.",
    evidence: "LLVM's AMDGPU user guide, \"Non-kernel functions\"; llvm-project issue 221212, for `m0`.",
    example: Example::new(
        Processor::Gfx942,
        "v_mov_b32 v40, v0; s_call_b64 s[30:31], f; v_add_u32 v0, v40, v0; s_endpgm; \
         f: v_mov_b32 v1, v40; v_mul_u32_u24 v40, v0, v0; v_add_u32 v0, 1, v40; {}; s_setpc_b64 s[30:31]",
    )
    .with_twins("", "v_mov_b32 v40, v1"),
};

#[rustfmt::skip]
const COPIES: &[Instruction] = &[
    instruction!(v_mov_b32), instruction!(v_mov_b64), instruction!(v_pk_mov_b32), instruction!(v_swap_b32),
    instruction!(v_accvgpr_mov_b32), instruction!(v_mov_b16),
];

pub(crate) fn check(program: &Program, findings: &mut Vec<Finding>) {
    if program.functions.is_empty() && !program.is_function {
        return;
    }
    let own = program
        .entries
        .first()
        .filter(|_| program.is_function)
        .map(|&entry| (entry, program.body(entry)));
    let functions = program
        .functions
        .iter()
        .chain(own.iter().map(|(entry, blocks)| (entry, blocks)));
    let changes = Changes::new(program, functions.clone().flat_map(|it| it.1));
    let entries = functions.clone().map(|(&entry, _)| (entry, RegSet::new()));
    let mut changed = solver::forward_from(program, &changes, entries);
    for (block, regs) in changed.iter_mut().enumerate() {
        let Some(regs) = regs else { continue };
        let is_return = program.blocks[block].exit == Exit::Return;
        // A jump to an address that is known is no return, unless it is all that a function has.
        let spins = program
            .successors(block)
            .iter()
            .any(|&it| program.blocks[it].steps.len() == 1 && it == block);
        if is_return || spins {
            changes.transfer(block, regs);
            let last = program.blocks[block].steps.end - 1;
            let link = program
                .reads(last)
                .iter()
                .find(|it| it.operand.is_some() && regs.overlaps(it.reg));
            findings.extend(link.map(|it| {
                Finding::new(
                    &program.steps[last],
                    Problem::ReturnAddressLost { reg: it.reg },
                )
            }));
        }
    }

    let stack = [
        CallingConvention::RETURN_ADDRESS,
        CallingConvention::STACK_POINTER,
        CallingConvention::FRAME_POINTER,
    ];
    let relied_on = (CallingConvention::new(program.target).callee_saved() - RegSet::from(stack))
        .with(Special::M0.reg());
    let of_function = |&callee: &usize| {
        let regs = program.exits(callee).filter_map(|exit| changed[exit]);
        (
            callee,
            regs.fold(RegSet::new(), |all, regs| all | regs) & relied_on,
        )
    };
    let clobbers = BTreeMap::from_iter(program.functions.keys().map(of_function));
    if clobbers.values().any(|regs| !regs.is_empty()) {
        Stale { program, clobbers }.report(findings);
    }
}

/// What a step does with the value that it reads.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Work {
    /// It moves it among registers and memory.
    Copies,
    /// It adds to it or takes from it, as for a stack pointer.
    Adjusts,
    Computes,
}

fn work(program: &Program, step: usize) -> Work {
    use Operation::*;
    let inst = &program.steps[step].inst;
    let opcode = inst.opcode();
    let has_source = || {
        program
            .reads(step)
            .iter()
            .any(|it| it.operand.is_some() && !it.is_partial)
    };
    match opcode.operation() {
        Some(ScalarMove | ReadLane | ReadFirstLane | WriteLane | AccRead | AccWrite | DualMove)
            if has_source() =>
        {
            Work::Copies
        }
        Some(
            ScalarAdd
            | ScalarAddWithCarry
            | ScalarAddWithoutCarry
            | ScalarSubtract
            | ScalarSubtractWithBorrow,
        ) => Work::Adjusts,
        _ if !opcode.encoding().is_alu()
            && opcode
                .properties()
                .intersects(Properties::LOADS | Properties::STORES) =>
        {
            Work::Copies
        }
        _ if opcode.encoding() == InstructionEncoding::Vopd
            && inst.dual_opcode().and_then(|it| it.operation()) == Some(DualMove) =>
        {
            Work::Copies
        }
        _ if is_any_of(inst, COPIES) && has_source() => Work::Copies,
        _ => Work::Computes,
    }
}

/// Follows the registers that a function has changed and not put back.
struct Changes<'p> {
    program: &'p Program,
    /// Those that some function copies or stores.
    saved: RegSet,
}

impl<'p> Changes<'p> {
    fn new<'b>(program: &'p Program, blocks: impl Iterator<Item = &'b usize>) -> Self {
        let steps = blocks.flat_map(|&block| program.blocks[block].steps.clone());
        let copied = steps
            .filter(|&step| work(program, step) == Work::Copies)
            .flat_map(|step| program.reads(step));
        let mut saved =
            RegSet::from_iter(copied.filter(|it| it.operand.is_some()).map(|it| it.reg));
        // A return address may come back in `s[30:31]` from wherever the call has left it.
        saved.insert(CallingConvention::RETURN_ADDRESS);
        Self { program, saved }
    }
}

impl Analysis for Changes<'_> {
    type State = RegSet;

    fn join(&self, changed: &mut RegSet, other: &RegSet) -> bool {
        core::mem::replace(changed, *changed | *other) != *changed
    }

    fn transfer(&self, block: usize, changed: &mut RegSet) {
        let program = self.program;
        for step in program.blocks[block].steps.clone() {
            for write in program.writes(step).iter().filter(|it| !it.is_indexed) {
                let is_source = || program.reads(step).iter().any(|it| it.reg == write.reg);
                match self.saved.overlaps(write.reg).then(|| work(program, step)) {
                    Some(Work::Copies) => changed.remove(write.reg),
                    _ if write.reg.is_scalar()
                        && is_source()
                        && work(program, step) == Work::Adjusts => {}
                    _ => changed.insert(write.reg),
                }
            }
        }
    }
}

/// Follows the registers that a call has changed behind its caller's back.
struct Stale<'p> {
    program: &'p Program,
    /// Those that each function changes, though its caller may rely on them.
    clobbers: BTreeMap<usize, RegSet>,
}

#[derive(Clone, Default)]
struct Values {
    /// What the present function has set.
    set: RegSet,
    stale: RegSet,
}

impl Stale<'_> {
    fn scan(&self, block: usize, values: &mut Values, mut report: impl FnMut(usize, Reg)) {
        let program = self.program;
        let steps = program.blocks[block].steps.clone();
        for step in steps.clone() {
            for read in program.reads(step) {
                if values.stale.overlaps(read.reg) && unset::value_matters(program, step, read) {
                    report(step, read.reg);
                    values.stale.remove(read.reg);
                }
            }
            for write in program.writes(step) {
                values.set.insert(write.reg);
                values.stale.remove(write.reg.whole());
            }
        }
        let links = program.writes(steps.end - 1).iter();
        if links
            .map(|it| it.reg)
            .any(|reg| reg == CallingConvention::RETURN_ADDRESS)
        {
            for callee in program.callees(block) {
                values.stale |= self.clobbers[callee] & values.set;
            }
        }
    }

    fn report(&self, findings: &mut Vec<Finding>) {
        let starts = solver::forward(self.program, self, Values::default());
        for (block, values) in starts.into_iter().enumerate() {
            self.scan(block, &mut values.unwrap_or_default(), |step, reg| {
                findings.push(Finding::new(
                    &self.program.steps[step],
                    Problem::Clobbered { reg },
                ));
            });
        }
    }
}

impl Analysis for Stale<'_> {
    type State = Values;

    fn join(&self, values: &mut Values, other: &Values) -> bool {
        let grow = |own: &mut RegSet, other: RegSet| core::mem::replace(own, *own | other) != *own;
        grow(&mut values.set, other.set) | grow(&mut values.stale, other.stale)
    }

    fn transfer(&self, block: usize, values: &mut Values) {
        self.scan(block, values, |_, _| {});
    }

    fn along<'s>(&self, edge: Edge, values: &'s Values) -> Option<Cow<'s, Values>> {
        Some(match edge.kind {
            EdgeKind::Next => Cow::Borrowed(values),
            _ => Cow::Owned(Values::default()),
        })
    }
}
