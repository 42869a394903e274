//! The rule about waits.
//!
//! A memory instruction only starts its work, and adds one to a counter until that is done. The
//! hardware does not hold back an instruction that uses the result. The code must first wait for
//! the counter to fall far enough, on every path.

mod condition;
mod conflict;
mod counter;
mod event;
mod implied;
mod outstanding;

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;
use core::cell::Cell;

use amdgpu_abi::DescriptorField;
use amdgpu_codec::Inst;
use amdgpu_operands::{InstructionEncoding, OperandRole, Properties};
use amdgpu_regs::Special;
use amdgpu_targets::{Processor, Severity};

use crate::explanation::{Example, Explanation};
use crate::finding::Finding;
use crate::program::{Exit, Program};
use crate::solver::{self, Analysis, Edge, EdgeKind};
use crate::step::Touch;
use condition::Condition;
use conflict::Conflict;
use counter::Wait;
use event::{Events, Holds, Machine, fills_lds};
use outstanding::{Held, Lds, Outstanding, Place};

pub(crate) const MISSING_WAIT: Explanation = Explanation {
    summary: "a register or LDS is touched while a memory operation may still write or read it",
    details: "A memory instruction only starts its work, and adds one to a counter until that is done. \
        A wait for a count of n covers the operations that have at least n later ones of their kind, on \
        every path. Scalar loads end in any order, so only a count of 0 covers them.",
    evidence: "The manuals, \"Data dependency resolution\" (CDNA3 section 4.4, RDNA3 section 5.6): the \
        hardware does not hold back an instruction that uses a load's result.",
    example: Example::new(
        Processor::Gfx942,
        "global_load_dword v1, v0, s[0:1]; global_load_dword v2, v0, s[0:1] offset:4; {}; \
         v_add_u32 v3, v1, v2; s_endpgm",
    )
    .with_twins("s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(0)"),
};

pub(crate) fn check(program: &Program, findings: &mut Vec<Finding>) {
    let search = Search::new(program);
    // Without a descriptor, the code may be a function whose caller has filled LDS.
    let lds = if program.descriptor.is_some() {
        Lds::Empty
    } else {
        Lds::Filled
    };
    let states = solver::forward(
        program,
        &search,
        Outstanding {
            held: Vec::new(),
            lds,
        },
    );
    for (block, state) in states.into_iter().enumerate() {
        if let Some(mut state) = state.filter(|_| search.has_finding[block].get()) {
            search.scan(block, &mut state, |step, conflict| {
                let finding = Finding::new(&program.steps[step], conflict.problem.clone())
                    .caused_by(&program.steps[conflict.cause])
                    .fixed_by(conflict.wait.instructions(program.target));
                findings.push(finding);
            });
        }
    }
}

/// The waits that mend the findings of severity `least` and worse, each with the step that it goes
/// before, in order.
#[allow(dead_code)]
pub(crate) fn insertions(program: &Program, least: Severity) -> Vec<(usize, Inst)> {
    let mut findings = Vec::new();
    check(program, &mut findings);
    let mut waits = Vec::new();
    for finding in findings.iter().filter(|it| it.severity() >= least) {
        let step = program.index_at(finding.address());
        waits.extend(finding.fix().iter().filter_map(|&inst| Some((step?, inst))));
    }
    waits
}

struct Search<'p> {
    program: &'p Program,
    machine: Machine,
    /// For each function that is called, whether it leaves the counters alone.
    is_quiet: BTreeMap<usize, bool>,
    has_finding: Vec<Cell<bool>>,
}

impl<'p> Search<'p> {
    fn new(program: &'p Program) -> Self {
        let target = program.target;
        let is_split = program
            .descriptor
            .and_then(|it| it.get(DescriptorField::TgSplit, target))
            == Some(1);
        let machine = Machine::new(target, is_split);
        let is_quiet_block = |&block: &usize| {
            let block = &program.blocks[block];
            let mut insts = program.steps[block.steps.clone()]
                .iter()
                .map(|step| &step.inst);
            matches!(block.exit, Exit::Direct | Exit::Return)
                && insts.all(|inst| {
                    let wait = inst
                        .opcode()
                        .operation()
                        .and_then(|it| Wait::of(inst, it, target));
                    wait.is_none() && machine.events(inst, true).is_none()
                })
        };
        let mut is_quiet = BTreeMap::new();
        for &callee in &program.callees {
            is_quiet
                .entry(callee)
                .or_insert_with(|| program.body(callee).iter().all(is_quiet_block));
        }
        Self {
            program,
            machine,
            is_quiet,
            has_finding: vec![Cell::new(false); program.blocks.len()],
        }
    }

    /// Goes through a block. After a conflict it goes on as if the wait had been there.
    fn scan(
        &self,
        block: usize,
        outstanding: &mut Outstanding,
        mut report: impl FnMut(usize, &Conflict),
    ) {
        let program = self.program;
        for step in program.blocks[block].steps.clone() {
            let inst = &program.steps[step].inst;
            if let Some(wait) = inst
                .opcode()
                .operation()
                .and_then(|it| Wait::of(inst, it, program.target))
            {
                outstanding.wait(&wait);
                continue;
            }
            let returns = program
                .writes(step)
                .iter()
                .any(|write| write.operand.is_some());
            let events = self.machine.events(inst, returns);
            if !outstanding.held.is_empty() {
                implied::apply(program, &self.machine, step, events.as_ref(), outstanding);
            }
            if let Some(conflict) = conflict::find(program, step, events.as_ref(), outstanding) {
                report(step, &conflict);
                outstanding.wait(&conflict.wait);
            }
            if let Some(events) = events {
                self.issue(step, events, outstanding);
            }
        }
    }

    fn issue(&self, step: usize, events: Events, outstanding: &mut Outstanding) {
        let (program, cause) = (self.program, step as u32);
        let inst = &program.steps[step].inst;
        let events = events.iter().flatten().copied();
        events
            .clone()
            .for_each(|event| outstanding.count(event, self.machine.generation));
        let end = events.clone().next().map(Place::new);
        for event in events {
            let (touches, end) = match event.holds {
                Holds::Results(_) => (program.writes(step), None),
                _ => (program.reads(step), end),
            };
            let known = touches
                .iter()
                .filter(|touch| !(program.steps[step].is_indexed && touch.reg.is_vector()));
            for touch in known.filter(|touch| is_held(program, step, touch, event.holds)) {
                outstanding.hold(Held {
                    reg: touch.reg,
                    holds: event.holds,
                    place: Place::new(event),
                    end,
                    cause,
                    given: None,
                });
            }
        }
        let opcode = inst.opcode();
        let may_store_to_lds = opcode.properties().contains(Properties::STORES)
            && matches!(
                opcode.encoding(),
                InstructionEncoding::Ds | InstructionEncoding::Flat
            );
        outstanding.lds = match (outstanding.lds, end.filter(|_| fills_lds(inst))) {
            (Lds::Empty, Some(place)) => Lds::Filling { place, cause },
            (Lds::Filling { place, .. }, Some(other)) if place.counter != other.counter => {
                Lds::Filled
            }
            (_, None) if may_store_to_lds => Lds::Filled,
            (lds, _) => lds,
        };
    }
}

fn is_held(program: &Program, step: usize, touch: &Touch, holds: Holds) -> bool {
    match holds {
        Holds::Results(_) => touch.operand.is_some() || touch.reg == Special::Scc.reg(),
        Holds::Data => touch.role(&program.steps[step].inst) == Some(OperandRole::Vdata),
        Holds::VectorSources => touch.reg.is_vector() || touch.reg.overlaps(Special::Exec.reg()),
        Holds::Sources => !touch.is_partial && touch.reg != Special::AsyncCount.reg(),
    }
}

impl Analysis for Search<'_> {
    type State = Outstanding;

    fn join(&self, outstanding: &mut Outstanding, other: &Outstanding) -> bool {
        outstanding.join(other)
    }

    fn transfer(&self, block: usize, outstanding: &mut Outstanding) {
        self.has_finding[block].set(false);
        self.scan(block, outstanding, |_, _| self.has_finding[block].set(true));
        let (program, steps) = (self.program, &self.program.blocks[block].steps);
        let changes = |step: usize, reg| {
            program.steps[step].is_indexed
                || program.writes(step).iter().any(|it| it.reg.overlaps(reg))
        };
        let is_call = program.blocks[block].exit == Exit::Call;
        if outstanding.held.iter().any(|held| held.given.is_some()) {
            outstanding.revise(|given| {
                Some(
                    given.filter(|it| !is_call && !steps.clone().any(|step| changes(step, it.reg))),
                )
            });
        }
    }

    /// By the calling convention, a function waits for all that is outstanding before it returns.
    fn along<'s>(&self, edge: Edge, outstanding: &'s Outstanding) -> Option<Cow<'s, Outstanding>> {
        let from = &self.program.blocks[edge.from];
        let is_return = from.exit == Exit::Call && edge.kind == EdgeKind::Next;
        let callees = self.program.callees(edge.from);
        if is_return && !callees.iter().any(|callee| self.is_quiet[callee]) {
            return Some(Cow::Owned(Outstanding {
                held: Vec::new(),
                lds: Lds::Filled,
            }));
        }
        let mut onward = Cow::Borrowed(outstanding);
        if !outstanding.held.is_empty()
            && let Some(condition) = Condition::on(edge, self.program)
        {
            let is_possible =
                |given: &Option<_>| !given.is_some_and(|it| condition.contradicts(it));
            if condition.given().is_some()
                || !outstanding.held.iter().all(|held| is_possible(&held.given))
            {
                onward
                    .to_mut()
                    .revise(|given| is_possible(&given).then(|| condition.given().or(given)));
            }
        }
        Some(onward)
    }
}
