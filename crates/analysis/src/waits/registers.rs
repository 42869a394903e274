//! The pass that follows the registers which outstanding operations hold.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::cell::Cell;

use amdgpu_codec::Inst;
use amdgpu_operands::{InstructionEncoding, OperandRole, Operation, Properties};
use amdgpu_regs::{Reg, RegSet, Special};
use amdgpu_targets::{Generation, Severity};

use super::counter::{Counter, Wait};
use super::event::{Events, Holds, Queue};
use super::outstanding::{Blame, Held, Lanes, Outstanding, Place};
use super::search::Pass;
use super::shortfall::{Early, Made, Shortfall};
use super::{Setting, conflict, implied, lds};
use crate::program::{Exit, Program};
use crate::solver::{Edge, EdgeKind};
use crate::step::Touch;

/// The message that gives up a wave's VGPRs and scratch memory, from gfx11 on.
const DEALLOCATE: i64 = 3;

pub(super) struct Registers<'p> {
    setting: &'p Setting<'p>,
    /// The waits that are taken to be there.
    made: &'p [Shortfall],
    /// The code has something for the pass about LDS to look at.
    pub is_lds_at_risk: Cell<bool>,
}

impl<'p> Registers<'p> {
    pub fn new(setting: &'p Setting<'p>, made: &'p [Shortfall]) -> Self {
        Self {
            setting,
            made,
            is_lds_at_risk: Cell::new(false),
        }
    }

    /// As [`scan`](Pass::scan), and shows `visit` what is outstanding before each step.
    #[inline]
    pub fn scan_with(
        &self,
        block: usize,
        outstanding: &mut Outstanding,
        found: &mut Vec<Shortfall>,
        mut visit: impl FnMut(usize, &Outstanding),
    ) {
        let Setting {
            program, machine, ..
        } = self.setting;
        let steps = program.blocks[block].steps.clone();
        let mut made = Made::from(self.made, steps.start);
        // All that is held, and some that was: a quick test for most instructions.
        let mut suspects = RegSet::new();
        suspects.extend(outstanding.held.iter().map(|held| held.reg.whole()));
        for step in steps {
            if let Some(wait) = made.before(step) {
                outstanding.wait(wait);
            }
            visit(step, outstanding);
            let inst = &program.steps[step].inst;
            let is_arithmetic = program.steps[step].encoding.is_vector_alu();
            let events = if is_arithmetic {
                None
            } else {
                machine.events(program, step)
            };
            if !outstanding.held.is_empty() {
                implied::apply(program, machine, step, events.as_ref(), outstanding);
                let touches = program.touches(step);
                if touches
                    .iter()
                    .any(|it| suspects.overlaps(it.reg) | it.is_indexed)
                {
                    self.judge(step, events.as_ref(), outstanding, found);
                    for reg in touches.iter().map(|it| it.reg.whole()) {
                        if suspects.overlaps(reg)
                            && !outstanding.held.iter().any(|it| it.reg.overlaps(reg))
                        {
                            suspects.remove(reg);
                        }
                    }
                }
            }
            if let Some(events) = &events {
                if self.setting.deallocates && deallocates(inst) {
                    judge_deallocation(step, outstanding, found);
                }
                self.issue(step, events, outstanding, &mut suspects);
            }
            if is_arithmetic {
                continue;
            }
            if let Some(wait) = Wait::at(program, step) {
                outstanding.wait(&wait);
                outstanding.has_written_lds &= !wait.is_on(Counter::Lds);
                // A fault after this wait is this wait's, and not that of one that is missing before it.
                for held in outstanding
                    .held
                    .iter_mut()
                    .filter(|it| wait.is_on(it.place.counter))
                {
                    held.blame = None;
                }
            } else if (outstanding.has_written_lds || self.setting.least == Severity::Note)
                && lds::signals(inst)
            {
                self.is_lds_at_risk.set(true);
            }
        }
    }

    fn judge(
        &self,
        step: usize,
        events: Option<&Events>,
        outstanding: &mut Outstanding,
        found: &mut Vec<Shortfall>,
    ) {
        let Setting { program, least, .. } = *self.setting;
        let touches = program.touches(step);
        let mut shortfall: Option<Shortfall> = None;
        for held in &outstanding.held {
            let whole = held.reg.whole();
            if !touches
                .iter()
                .any(|it| it.reg.overlaps(whole) | it.is_indexed)
            {
                continue;
            }
            let Some(early) =
                conflict::of(program, step, events, held).filter(|it| it.severity() >= least)
            else {
                continue;
            };
            let earlier = held.blame.map(|it| {
                (
                    it.step as usize,
                    Wait::NONE.and(held.place.counter, it.count),
                )
            });
            let new = Shortfall {
                step,
                cause: held.cause as usize,
                early,
                wait: held.place.wait(),
                earlier,
            };
            let old = shortfall.unwrap_or(new);
            // The cause that is shown is the worst, and then one that needs the lowest count on its counter.
            let is_shown = (early.severity(), !held.place.is_ended_by(&old.wait))
                > (old.early.severity(), false);
            let blames = old.earlier.zip(earlier).filter(|(old, new)| old.0 == new.0);
            shortfall = Some(Shortfall {
                wait: old.wait.with(&new.wait),
                earlier: blames.map(|(old, new)| (old.0, old.1.with(&new.1))),
                ..if is_shown { new } else { old }
            });
        }
        if let Some(shortfall) = shortfall {
            self.make_up(&shortfall, outstanding);
            found.push(shortfall);
        }
    }

    /// Ends what the missing wait would have ended.
    fn make_up(&self, shortfall: &Shortfall, outstanding: &mut Outstanding) {
        if let Some((step, wait)) = shortfall.earlier {
            // The wait may end up at either place.
            return outstanding.held.retain(|held| {
                let is_served = |it: Blame| {
                    it.step as usize == step && wait.count(held.place.counter) <= it.count
                };
                !(held.place.is_ended_by(&shortfall.wait) && held.blame.is_some_and(is_served))
            });
        }
        outstanding.wait(&shortfall.wait);
        let is_blamed = self.setting.merges
            && shortfall.early.severity() == Severity::Error
            && !shortfall.wait.is_on(Counter::Translation);
        let results = outstanding
            .held
            .iter_mut()
            .filter(|it| is_blamed && matches!(it.holds, Holds::Results(_)));
        for held in results {
            held.blame = held.blame.filter(|it| it.is_on_counter).or(Some(Blame {
                step: shortfall.step as u32,
                count: held.place.later,
                is_on_counter: shortfall.wait.is_on(held.place.counter),
            }));
        }
    }

    fn issue(
        &self,
        step: usize,
        events: &Events,
        outstanding: &mut Outstanding,
        suspects: &mut RegSet,
    ) {
        let Setting {
            program, machine, ..
        } = self.setting;
        let opcode = program.steps[step].inst.opcode();
        let events = events.iter().flatten().copied();
        for event in events.clone() {
            outstanding.count(event, machine.generation);
        }
        let end = events.clone().next().map(Place::new);
        let held = |reg: Reg, holds, place, end| Held {
            reg,
            holds,
            place,
            end,
            cause: step as u32,
            lanes: Lanes::Within,
            is_inherited: false,
            blame: None,
        };
        for event in events {
            let (touches, end) = match event.holds {
                Holds::Results(_) => (program.writes(step), None),
                _ => (program.reads(step), end),
            };
            for touch in touches
                .iter()
                .filter(|it| is_held(program, step, it, event.holds))
            {
                outstanding.hold(held(touch.reg, event.holds, Place::new(event), end));
                suspects.insert(touch.reg.whole());
            }
            let is_store = opcode.properties().contains(Properties::STORES);
            outstanding.has_written_lds |= is_store && event.queue == Queue::Lds;
            if event.counter == Counter::Store
                && opcode.encoding() == InstructionEncoding::Scratch
                && self.setting.deallocates
            {
                outstanding.hold(held(
                    Special::FlatScratch.reg(),
                    Holds::Scratch,
                    Place::new(event),
                    None,
                ));
            }
        }
        if opcode.properties().contains(Properties::LDS_DMA) {
            self.is_lds_at_risk.set(true);
        }
    }
}

fn judge_deallocation(step: usize, outstanding: &mut Outstanding, found: &mut Vec<Shortfall>) {
    if let Some(&store) = outstanding
        .held
        .iter()
        .find(|it| it.holds == Holds::Scratch)
    {
        let (cause, wait) = (store.cause as usize, store.place.wait());
        found.push(Shortfall {
            step,
            cause,
            early: Early::Deallocation,
            wait,
            earlier: None,
        });
        outstanding.wait(&wait);
    }
}

#[inline]
pub(super) fn deallocates(inst: &Inst) -> bool {
    inst.opcode().operation() == Some(Operation::SendMessage)
        && inst.target().generation() >= Generation::Gfx11
        && inst.operands().next().and_then(|it| it.integer()) == Some(DEALLOCATE)
}

#[inline]
fn is_held(program: &Program, step: usize, touch: &Touch, holds: Holds) -> bool {
    match holds {
        _ if touch.is_indexed => false,
        Holds::Results(_) => touch.operand.is_some() || touch.reg == Special::Scc.reg(),
        Holds::Data => touch.role(&program.steps[step].inst) == Some(OperandRole::Vdata),
        Holds::VectorSources => touch.reg.is_vector() || touch.reg.overlaps(Special::Exec.reg()),
        Holds::Sources => !touch.is_partial && touch.reg != Special::AsyncCount.reg(),
        Holds::Scratch | Holds::Nothing => false,
    }
}

impl Pass for Registers<'_> {
    type State = Outstanding;

    fn join(&self, outstanding: &mut Outstanding, other: &Outstanding) -> bool {
        outstanding.join(other)
    }

    fn scan(&self, block: usize, outstanding: &mut Outstanding, found: &mut Vec<Shortfall>) {
        self.scan_with(block, outstanding, found, |_, _| {});
        if !found.is_empty() {
            for held in &mut outstanding.held {
                held.blame = held.blame.filter(|it| it.is_on_counter);
            }
        }
    }

    /// What a caller has issued goes past the call, and what the function has issued returns from it.
    fn along<'s>(&self, edge: Edge, outstanding: &'s Outstanding) -> Cow<'s, Outstanding> {
        let Setting { program, calls, .. } = self.setting;
        let mut onward = Cow::Borrowed(outstanding);
        match edge.kind {
            EdgeKind::Call => onward
                .to_mut()
                .held
                .iter_mut()
                .for_each(|it| it.is_inherited = true),
            EdgeKind::Return => onward.to_mut().held.retain(|it| !it.is_inherited),
            EdgeKind::Next if program.blocks[edge.from].exit == Exit::Call => {
                onward.to_mut().wait(&calls.wait(program, edge.from));
            }
            EdgeKind::Next if outstanding.has_written_lds && lds::excuses_writes(program, edge) => {
                onward.to_mut().has_written_lds = false;
            }
            EdgeKind::Next => {}
        }
        onward
    }
}
