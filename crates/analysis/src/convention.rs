//! The rules about calls: a function must find its way back, and keep what its caller relies on.
//!
//! A register counts as put back by any copy or load, if the function has also copied or stored it.
//! Whether that brings the right value is not followed.

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::cell::RefCell;

use amdgpu_abi::CallingConvention;
use amdgpu_operands::{
    Instruction, InstructionEncoding, Opcode, Operation, Properties, instruction,
};
use amdgpu_regs::{Reg, RegSet, Special};
use amdgpu_targets::Processor;

use crate::explanation::{Example, Explanation};
use crate::finding::{Finding, Problem};
use crate::operands::is_any_of;
use crate::program::{Exit, Program};
use crate::solver::{self, Analysis, Edge, EdgeKind};
use crate::step::Step;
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
const OTHER_COPIES: &[Instruction] = &[
    instruction!(v_pk_mov_b32), instruction!(v_swap_b32), instruction!(v_mov_b16),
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
    solver::forward_from(program, &changes, entries);
    let changed = changes.ends.take();
    for (&block, regs) in &changed {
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

    let stack = [
        CallingConvention::RETURN_ADDRESS,
        CallingConvention::STACK_POINTER,
        CallingConvention::FRAME_POINTER,
    ];
    let relied_on = (CallingConvention::new(program.target).callee_saved() - RegSet::from(stack))
        .with(Special::M0.reg());
    let of_function = |&callee: &usize| {
        let regs = program
            .exits(callee)
            .filter_map(|exit| changed.get(&exit).copied());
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

/// Whether `step` moves a value among registers and memory.
#[inline]
pub(crate) fn copies(program: &Program, step: usize) -> bool {
    use Operation::{
        AccRead, AccWrite, DualMove, ReadFirstLane, ReadLane, ScalarMove, VectorMove, WriteLane,
    };
    let Step { inst, encoding, .. } = &program.steps[step];
    let is_move = |opcode: Opcode| {
        matches!(
            opcode.operation(),
            Some(
                ScalarMove
                    | VectorMove
                    | ReadLane
                    | ReadFirstLane
                    | WriteLane
                    | AccRead
                    | AccWrite
                    | DualMove
            )
        )
    };
    match encoding {
        _ if !encoding.is_alu() => inst
            .opcode()
            .properties()
            .intersects(Properties::LOADS | Properties::STORES),
        _ if is_move(inst.opcode()) || inst.dual_opcode().is_some_and(is_move) => program
            .reads(step)
            .iter()
            .any(|it| it.operand.is_some() && !it.is_partial),
        InstructionEncoding::Vop1 | InstructionEncoding::Vop3p => is_any_of(inst, OTHER_COPIES),
        _ => false,
    }
}

/// Whether `step` adds to `reg` or takes from it, as is done to a pointer.
#[inline]
fn adjusts(program: &Program, step: usize, reg: Reg) -> bool {
    let operation = program.steps[step].inst.opcode().operation();
    operation.is_some_and(Operation::is_scalar_sum)
        && program.reads(step).iter().any(|it| it.reg == reg)
}

/// Follows the registers that a function has changed and not put back.
struct Changes<'p> {
    program: &'p Program,
    /// Those that some function copies or stores.
    saved: RegSet,
    /// What is changed at the end of each block that is meant to return.
    ends: RefCell<BTreeMap<usize, RegSet>>,
}

impl<'p> Changes<'p> {
    fn new<'b>(program: &'p Program, blocks: impl Iterator<Item = &'b usize>) -> Self {
        let steps = blocks.flat_map(|&block| program.blocks[block].steps.clone());
        let mut saved = RegSet::new();
        for step in steps.filter(|&step| copies(program, step)) {
            saved.extend(
                program
                    .reads(step)
                    .iter()
                    .filter(|it| it.operand.is_some())
                    .map(|it| it.reg),
            );
        }
        // A return address may come back in `s[30:31]` from wherever the call has left it.
        saved.insert(CallingConvention::RETURN_ADDRESS);
        Self {
            program,
            saved,
            ends: RefCell::default(),
        }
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
                if self.saved.overlaps(write.reg) && copies(program, step) {
                    changed.remove(write.reg);
                } else if !changed.contains(write.reg) && !adjusts(program, step, write.reg) {
                    changed.insert(write.reg);
                }
            }
        }
        // A return that only a far branch leads to is seen as a jump to itself.
        let spins = program.successors(block) == [block] && program.blocks[block].steps.len() == 1;
        if program.blocks[block].exit == Exit::Return || spins {
            self.ends.borrow_mut().insert(block, *changed);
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
