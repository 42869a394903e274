//! Following the values of the registers from which LDS addresses are made.

use alloc::borrow::Cow;
use alloc::vec;
use alloc::vec::Vec;

use amdgpu_abi::DescriptorField;
use amdgpu_regs::{Bank, Reg, RegSet, Special};
use amdgpu_targets::Features;

use super::arithmetic::{self, Symbol, Term, Value};
use crate::operands::{constant, sets_all_lanes};
use crate::program::{Exit, Program};
use crate::solver::{self, Analysis, Edge, EdgeKind};

/// The greatest ID of a work-item in one dimension, and its bits where the three share a register.
const LAST_WORKITEM: u32 = 1023;
const WORKITEM_BITS: u32 = 10;
/// Bounds that have grown this often where paths meet are those of a counter, and are given up.
const MOST_GROWTHS: u8 = 3;

#[derive(Clone, Copy)]
enum Source {
    Reg(Reg),
    Value(Value),
}

/// An instruction whose result is followed.
struct Assignment {
    step: usize,
    result: Reg,
    formula: &'static [Term],
    sources: [Source; 3],
}

impl Assignment {
    fn at(program: &Program, step: usize) -> Option<Self> {
        let inst = &program.steps[step].inst;
        let formula = arithmetic::formula(inst).filter(|_| !program.steps[step].is_indexed)?;
        let named = |position: usize| {
            let mut touches = program.touches(step).iter();
            let reg = touches.find(|it| it.operand == Some(position as u8))?.reg;
            Some(reg).filter(|&reg| {
                reg.bit_width() == 32 && (reg.index().is_some() || reg == Special::M0.reg())
            })
        };
        let slots = inst.opcode().signature().operands().enumerate();
        let mut sources = slots
            .filter(|(_, slot)| !slot.is_output() || slot.is_tied())
            .map(|(position, _)| {
                let value =
                    || constant(inst, position, true).map_or(Value::UNKNOWN, Value::constant);
                named(position).map_or_else(|| Source::Value(value()), Source::Reg)
            });
        let sources = [(); 3].map(|()| sources.next().unwrap_or(Source::Value(Value::UNKNOWN)));
        Some(Self {
            step,
            result: named(0)?,
            formula,
            sources,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Slot {
    /// `None` until the register is first set.
    value: Option<Value>,
    growths: u8,
}

#[derive(Clone)]
struct State {
    slots: Vec<Slot>,
    has_all_lanes: bool,
}

struct Values<'p> {
    program: &'p Program,
    /// The registers that addresses depend on, in order and as a set.
    regs: Vec<Reg>,
    set: RegSet,
    /// Those that set them, in order.
    assignments: Vec<Assignment>,
    /// For each block, whether a wave runs it at most once.
    is_once: Vec<bool>,
}

/// Calls `visit` with each of `queries`, which are in order of their steps: the step, the value of the
/// register before it, and whether every lane is sure to be active.
pub(super) fn for_each(
    program: &Program,
    queries: &[(usize, Reg)],
    mut visit: impl FnMut(usize, Value, bool),
) {
    let values = Values::new(program, queries);
    let starts = solver::forward(program, &values, values.at_entry());
    for (block, start) in starts.into_iter().enumerate() {
        let steps = &program.blocks[block].steps;
        let first = queries.partition_point(|it| it.0 < steps.start);
        let mut queries = queries[first..]
            .iter()
            .take_while(|it| it.0 < steps.end)
            .peekable();
        if let Some(mut state) = start.filter(|_| queries.peek().is_some()) {
            values.scan(block, &mut state, |step, state| {
                if let Some(&(_, reg)) = queries.next_if(|it| it.0 == step) {
                    visit(step, values.get(state, reg), state.has_all_lanes);
                }
            });
        }
    }
}

impl<'p> Values<'p> {
    fn new(program: &'p Program, queries: &[(usize, Reg)]) -> Self {
        let mut assignments = Vec::from_iter(
            (0..program.steps.len()).filter_map(|step| Assignment::at(program, step)),
        );
        let (mut set, mut known) = (
            RegSet::from_iter(queries.iter().map(|it| it.1)),
            RegSet::new(),
        );
        while set != known {
            known = set;
            for assignment in assignments.iter().rev() {
                for source in assignment.sources {
                    match source {
                        Source::Reg(reg) if set.contains(assignment.result) => set.insert(reg),
                        _ => {}
                    }
                }
            }
        }
        assignments.retain(|it| set.contains(it.result));
        let mut regs = Vec::from_iter(set.iter());
        regs.sort_unstable();
        Self {
            program,
            regs,
            set,
            assignments,
            is_once: blocks_run_once(program),
        }
    }

    fn at_entry(&self) -> State {
        let (descriptor, target) = (self.program.descriptor, self.program.target);
        let more_ids = descriptor.and_then(|it| it.get(DescriptorField::WorkitemIds, target));
        let is_packed = target.has(Features::PACKED_TID);
        let value = |(index, reg): (usize, &Reg)| match (
            reg.index().filter(|_| reg.bank() == Bank::Vgpr),
            more_ids,
        ) {
            (Some(0), Some(more)) if is_packed => Some(Value::counting_to(
                u32::MAX >> (32 - WORKITEM_BITS * (more.min(2) + 1)),
            )),
            (Some(number), Some(more)) if number <= more && !is_packed => {
                Some(Value::counting_to(LAST_WORKITEM))
            }
            (Some(_), Some(_)) => None,
            _ => Some(Value::UNKNOWN.or_named(Some(Symbol::MAX - index as Symbol))),
        };
        let slots = self.regs.iter().enumerate().map(|it| Slot {
            value: value(it),
            growths: 0,
        });
        State {
            slots: slots.collect(),
            has_all_lanes: descriptor.is_some(),
        }
    }

    fn unknown(&self) -> State {
        let slot = Slot {
            value: Some(Value::UNKNOWN),
            growths: 0,
        };
        State {
            slots: vec![slot; self.regs.len()],
            has_all_lanes: false,
        }
    }

    fn get(&self, state: &State, reg: Reg) -> Value {
        let slot = self.regs.binary_search(&reg).ok();
        slot.and_then(|it| state.slots[it].value)
            .unwrap_or(Value::UNKNOWN)
    }

    /// Goes through a block, and shows `visit` the state before each step.
    fn scan(&self, block: usize, state: &mut State, mut visit: impl FnMut(usize, &State)) {
        let (program, steps) = (self.program, self.program.blocks[block].steps.clone());
        let first = self.assignments.partition_point(|it| it.step < steps.start);
        let mut assignments = self.assignments[first..].iter().peekable();
        for step in steps {
            visit(step, state);
            let assigned = assignments.next_if(|it| it.step == step).map(|it| {
                let sources = it.sources.map(|source| match source {
                    Source::Reg(reg) => self.get(state, reg),
                    Source::Value(value) => value,
                });
                (it.result, arithmetic::evaluate(it.formula, &sources))
            });
            for write in program.writes(step) {
                if write.is_indexed {
                    *state = self.unknown();
                } else if write.reg.overlaps(Special::Exec.reg()) {
                    state.has_all_lanes = sets_all_lanes(&program.steps[step].inst);
                } else if self.set.overlaps(write.reg) {
                    self.assign(block, step, write.reg.whole(), assigned, state);
                }
            }
        }
    }

    fn assign(
        &self,
        block: usize,
        step: usize,
        written: Reg,
        assigned: Option<(Reg, Value)>,
        state: &mut State,
    ) {
        for reg in (0..written.dwords()).filter_map(|lane| written.subreg(lane, 1)) {
            let Ok(index) = self.regs.binary_search(&reg) else {
                continue;
            };
            let symbol =
                self.is_once[block].then_some((step as Symbol + 1) << 16 | index as Symbol);
            let value = assigned
                .filter(|it| it.0 == reg)
                .map_or(Value::UNKNOWN, |it| it.1)
                .or_named(symbol);
            // The lanes that are not active keep what they had.
            let kept = state.slots[index]
                .value
                .filter(|_| reg.is_vector() && !state.has_all_lanes);
            state.slots[index] = Slot {
                value: Some(kept.map_or(value, |it| value.bounding(it))),
                growths: 0,
            };
        }
    }
}

impl Analysis for Values<'_> {
    type State = State;

    fn join(&self, state: &mut State, other: &State) -> bool {
        let mut has_changed = state.has_all_lanes && !other.has_all_lanes;
        state.has_all_lanes &= other.has_all_lanes;
        for (slot, other) in state.slots.iter_mut().zip(&other.slots) {
            let both = slot.value.into_iter().chain(other.value).reduce(Value::or);
            if both != slot.value {
                slot.growths = slot.growths.saturating_add(1);
                let is_given_up = slot.growths > MOST_GROWTHS;
                slot.value = both.map(|it| {
                    if is_given_up {
                        it.bounding(Value::UNKNOWN)
                    } else {
                        it
                    }
                });
                has_changed = true;
            }
        }
        has_changed
    }

    fn transfer(&self, block: usize, state: &mut State) {
        self.scan(block, state, |_, _| {});
    }

    /// Nothing is followed into a function or past it.
    fn along<'s>(&self, edge: Edge, state: &'s State) -> Option<Cow<'s, State>> {
        let is_direct =
            edge.kind == EdgeKind::Next && self.program.blocks[edge.from].exit != Exit::Call;
        Some(if is_direct {
            Cow::Borrowed(state)
        } else {
            Cow::Owned(self.unknown())
        })
    }
}

/// A block that is in a loop lies between the ends of a backward edge.
fn blocks_run_once(program: &Program) -> Vec<bool> {
    let mut is_once = vec![true; program.blocks.len()];
    let mut lowest_target = usize::MAX;
    for block in (0..program.blocks.len()).rev() {
        lowest_target = program
            .successors(block)
            .iter()
            .copied()
            .fold(lowest_target, usize::min);
        is_once[block] = lowest_target > block;
    }
    program
        .functions
        .values()
        .flatten()
        .for_each(|&block| is_once[block] = false);
    is_once
}
