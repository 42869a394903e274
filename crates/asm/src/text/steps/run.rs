//! Running steps.

use std::rc::Rc;

use amdgpu_operands::Verdict;

use super::formula::Formula;
use super::pattern::Pattern;
use super::script::Slot;
use super::{Call, Repeat, Step};
use crate::text::conditions::{Branch, Condition};
use crate::text::listing::Listing;
use crate::text::options::Goal;
use crate::text::place::Via;
use crate::text::reader::{Passage, Rounds};
use crate::text::session::Session;

/// What a step leaves to do.
enum Then {
    NextLine,
    /// It has passed its own lines, and may have entered an expansion.
    LookAgain,
}

impl Session<'_> {
    /// Runs lines of `passage`, the top one, for as long as they have steps that serve. The answer
    /// is whether the next line may be one of another passage.
    #[inline]
    pub(in crate::text) fn run_steps(&mut self, passage: &Passage) -> bool {
        let Some(script) = &passage.script else {
            return false;
        };
        if self.flow.block.is_some() || self.is_doubtful() || self.signs.listing == Listing::Table {
            return false;
        }
        while let Some(slot) =
            script.slot((self.flow.reader.next_line() - passage.source.first_line) as usize)
        {
            if slot.steers || !self.flow.conditions.is_skipping() {
                match self.run_line(slot, passage) {
                    Some(Then::NextLine) => {}
                    Some(Then::LookAgain) => return true,
                    None => break,
                }
            }
            self.flow.reader.pass(slot.len, 1);
        }
        false
    }

    #[inline]
    fn run_line(&mut self, slot: &Slot, passage: &Passage) -> Option<Then> {
        let mut kept = slot.step.borrow_mut();
        match &mut *kept {
            Some(kept) if kept.0 == self.flow.macros.edition => self.run(&mut kept.1, slot.len),
            _ if !slot.is_seen.replace(true) => None,
            _ => {
                let text = &passage.source.text[self.flow.reader.position()..][..slot.len];
                let step = self.compile(text);
                // Where a line is left out, its symbols may not exist yet.
                slot.is_seen.set(step.is_some());
                let step = step.or((!self.flow.conditions.is_skipping()).then_some(Step::Text))?;
                let kept = kept.insert(Box::new((self.flow.macros.edition, step)));
                self.run(&mut kept.1, slot.len)
            }
        }
    }

    #[inline]
    fn run(&mut self, step: &mut Step, len: usize) -> Option<Then> {
        let is_skipping = self.flow.conditions.is_skipping();
        match step {
            Step::Text => return None,
            Step::If(formula, holds, span) => {
                let branch = match is_skipping {
                    true => Branch::Passed,
                    false => self.choose(formula, *holds)?,
                };
                let site = self.flow.reader.next_site(span.clone());
                self.flow.conditions.push(Condition::new(site, branch));
            }
            Step::ElseIf(formula) => self.run_else(Some(formula))?,
            Step::Else => self.run_else(None)?,
            Step::EndIf => _ = self.flow.conditions.pop()?,
            _ if is_skipping => {}
            Step::Blank => {}
            Step::Assign(id, formula) => {
                let number = self.value_of(formula)?;
                self.unit.expressions.symbols.reset(*id, number)?;
                self.flow.spent.choices += 1;
            }
            Step::Call(call) => return self.run_call(call, len),
            Step::Repeat(repeat) => return self.run_repeat(repeat),
            Step::Instruction(pattern) => self.run_instruction(pattern)?,
        }
        Some(Then::NextLine)
    }

    #[inline]
    fn value_of(&self, formula: &Formula) -> Option<i64> {
        formula.evaluate(&self.unit.expressions.symbols, self.unit.target)
    }

    #[inline]
    fn choose(&mut self, formula: &Formula, holds: fn(i64) -> bool) -> Option<Branch> {
        let is_taken = holds(self.value_of(formula)?);
        self.flow.spent.choices += 1;
        Some(if is_taken {
            Branch::Taken
        } else {
            Branch::Waiting
        })
    }

    fn run_else(&mut self, formula: Option<&Formula>) -> Option<()> {
        let before = self
            .flow
            .conditions
            .innermost()
            .filter(|it| !it.has_else)?
            .branch;
        let branch = match (before, formula) {
            (Branch::Waiting, Some(formula)) => self.choose(formula, |number| number != 0)?,
            (Branch::Waiting, None) => Branch::Taken,
            _ => Branch::Passed,
        };
        let condition = self.flow.conditions.innermost()?;
        (condition.branch, condition.has_else) = (branch, formula.is_none());
        Some(())
    }

    fn run_call(&mut self, call: &mut Call, len: usize) -> Option<Then> {
        let template = call.template.upgrade()?;
        if call.is_alternate != self.flow.macros.is_alternate || self.flow.is_at_macro_depth() {
            return None;
        }
        let passage = call.expansion.upgrade().or_else(|| {
            let counters = self.flow.macros.counters_of_call(&template);
            let passage = template
                .expand(&call.arguments, counters, &mut self.flow.macros.expander)
                .ok()?;
            if template.is_repeatable(call.is_alternate) {
                call.expansion = Rc::downgrade(&passage);
            }
            Some(passage)
        })?;
        let lines = template.lines_to_call();
        self.make_room(lines, passage.source.text.len()).ok()?;
        let site = self.flow.reader.next_site(call.name.clone());
        self.flow.reader.pass(len, 1);
        self.flow.macros.count_call(&template);
        self.flow.enter(passage, (Via::Macro, site), lines);
        Some(Then::LookAgain)
    }

    fn run_repeat(&mut self, repeat: &Repeat) -> Option<Then> {
        let count = match &repeat.count {
            _ if repeat.is_alternate != self.flow.macros.is_alternate => return None,
            Some(count) => self.value_of(count)?.try_into().ok()?,
            None => repeat.values.len() as u64,
        };
        let calls = repeat.count.is_none().then_some(self.flow.macros.calls);
        let (template, values) = (repeat.template.clone(), repeat.values.clone());
        let rounds = Rounds::new(template, values, count, self.flow.macros.counters(calls));
        let site = self.flow.reader.next_site(repeat.opener.clone());
        self.flow.reader.pass(repeat.len, repeat.lines);
        self.begin_rounds(rounds, site);
        Some(Then::LookAgain)
    }

    #[inline]
    fn run_instruction(&mut self, pattern: &mut Pattern) -> Option<()> {
        if self.goal == Goal::FindTarget {
            return Some(());
        } else if self.needs_places() {
            return None;
        }
        let target = self.code.parser.target();
        let statement = pattern.fill(&self.unit.expressions.symbols, target)?;
        let report = statement.check(target);
        (report.verdict() == Verdict::Ok).then_some(())?;
        self.append(&report)?;
        (self.unit.expressions.symbols).count_registers(statement.operands());
        let line = (self.goal == Goal::Check).then(|| self.flow.reader.next_outermost_line());
        self.log.count_instruction(line);
        Some(())
    }
}
