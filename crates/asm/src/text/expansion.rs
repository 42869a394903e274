//! Entering and leaving macros, repeats and included files, within the limits.

use std::rc::Rc;

use super::error::InputError;
use super::fault::{Fault, Outcome, Rule, over_limit};
use super::limits;
use super::options::Goal;
use super::place::{SourcePlace, Via};
use super::reader::{Passage, Rounds, Site};
use super::session::Session;

impl Session<'_> {
    /// Fails unless expansions may add so much more.
    #[inline]
    fn afford(&self, lines: u64, bytes: u64) -> Outcome {
        let (flow, unit) = (&self.flow, &self.unit);
        let kept = unit.expressions.len()
            + unit.awaited.len()
            + unit.sections.pieces.len()
            + self.log.len()
            + flow.conditions.len()
            + flow.macros.defined.len();
        let name_bytes = unit.expressions.symbols.name_bytes
            + unit.sections.name_bytes
            + flow.macros.name_bytes
            + self.log.extra_bytes;
        let (what, limit) = if flow.spent.lines.saturating_add(lines) > limits::EXPANDED_LINES {
            ("lines", limits::EXPANDED_LINES)
        } else if flow.spent.bytes.saturating_add(bytes) > limits::EXPANDED_BYTES {
            ("bytes", limits::EXPANDED_BYTES)
        } else if flow.spent.errors > limits::EXPANDED_ERRORS {
            ("errors", limits::EXPANDED_ERRORS as u64)
        } else if kept > limits::KEPT_ITEMS {
            ("symbols, fix-ups and findings", limits::KEPT_ITEMS as u64)
        } else if name_bytes > limits::NAME_BYTES {
            ("bytes of names and messages", limits::NAME_BYTES as u64)
        } else {
            return Ok(());
        };
        let message = format!("macros, repeats and includes may give at most {limit} {what}");
        Err(over_limit(0..0, message))
    }

    /// Once the allowance has gone, the run stops.
    #[inline]
    pub fn spend(&mut self, lines: u64, bytes: usize) -> Outcome {
        (self.afford(lines.max(1), bytes as u64)).inspect_err(|_| self.flow.has_stopped = true)?;
        self.flow.spent.add(lines, bytes);
        Ok(())
    }

    /// Fails unless one more passage of this size may be entered.
    #[inline]
    pub fn make_room(&self, lines: u64, bytes: usize) -> Outcome {
        if self.flow.reader.below.len() == limits::NESTING {
            let limit = limits::NESTING;
            let message = format!("macros, repeats and includes nest more than {limit} deep");
            return Err(over_limit(0..0, message));
        }
        self.afford(lines.max(1), bytes as u64)
    }

    /// Goes on reading in `passage`, which costs `lines` of the allowance.
    pub fn enter(&mut self, passage: Rc<Passage>, cause: (Via, Site), lines: u64) -> Outcome {
        let is_too_deep = self.flow.reader.below.len() == limits::NESTING;
        let room = self.make_room(lines, passage.source.text.len());
        room.inspect_err(|_| self.flow.has_stopped |= !is_too_deep)?;
        self.flow.enter(passage, cause, lines);
        Ok(())
    }

    /// Enters the first round of a repeat, if it has one. The answer is whether it did.
    pub fn begin_rounds(&mut self, mut rounds: Rounds, site: Site) -> bool {
        let (count, lines, bytes) = (
            rounds.count,
            rounds.template.lines,
            rounds.template.body.len(),
        );
        if count == 0 || bytes == 0 {
            return false;
        }
        rounds.began_at = (self.flow.spent.lines, self.flow.spent.choices);
        let entered = (self.afford(
            count.saturating_mul(lines),
            count.saturating_mul(bytes as u64),
        ))
        .and_then(|()| self.next_round(&mut rounds))
        .and_then(|passage| self.enter(passage, (Via::Repeat, site.clone()), lines));
        if let Err(fault) = entered {
            self.report_at(self.log.turn(), self.flow.reader.place_of(site), fault);
            self.flow.unwind();
            return false;
        }
        self.flow.reader.top.rounds = Some(Box::new(rounds));
        true
    }

    fn next_round(&mut self, rounds: &mut Rounds) -> Outcome<Rc<Passage>> {
        let (counters, index) = (rounds.counters, rounds.counters.own as usize);
        rounds.counters.own += 1;
        let value = rounds.values.get(index..=index).unwrap_or_default();
        (rounds.template).expand(value, counters, &mut self.flow.macros.expander)
    }

    /// Starts the next round of the repeat that has just ended.
    fn repeat(&mut self, mut rounds: Box<Rounds>) -> Outcome {
        let spent = (self.flow.spent.lines, self.flow.spent.choices);
        let (lines, choices) = std::mem::replace(&mut rounds.began_at, spent);
        if rounds.is_constant && choices == spent.1 {
            // The other rounds will cost as much as that one, with all that it expanded.
            let left = rounds.count - rounds.counters.own;
            (self.afford(left.saturating_mul(spent.0 - lines), 0))
                .inspect_err(|_| self.flow.has_stopped = true)?;
        }
        let passage = if rounds.is_constant {
            rounds.counters.own += 1;
            self.flow.reader.top.passage.clone()
        } else {
            self.next_round(&mut rounds)?
        };
        self.spend(rounds.template.lines, passage.source.text.len())?;
        self.flow.restart(passage);
        self.flow.reader.top.rounds = Some(rounds);
        Ok(())
    }

    /// Goes on after an expansion or an included file has been read to its end.
    #[inline]
    pub fn leave(&mut self) {
        self.close_block();
        let rounds = self.flow.reader.top.rounds.take();
        match rounds
            .filter(|it| it.counters.own < it.count)
            .map(|it| self.repeat(it))
        {
            Some(Ok(())) => return,
            Some(Err(fault)) => {
                if let Some((_, site)) = self.flow.reader.top.cause.clone() {
                    self.report_at(self.log.turn(), self.flow.reader.place_of(site), fault);
                }
            }
            None => {}
        }
        self.flow.pop();
    }

    /// Reports the block that is still open where its text ends, if one is.
    #[inline]
    pub fn close_block(&mut self) {
        if self.flow.block.is_some()
            && let Some(block) = self.flow.block.take()
        {
            self.report_unclosed(block.opener, block.closer, block.place);
        }
    }

    pub fn report_unclosed(&mut self, opener: &'static str, closer: &'static str, at: SourcePlace) {
        let is_in_outermost_file = at.trail().next().is_none();
        if is_in_outermost_file && self.goal == Goal::Check {
            self.signs.unclosed.get_or_insert(InputError::Unclosed {
                opener,
                closer,
                line: at.line(),
            });
        } else {
            let message = format!("this `{opener}` has no `{closer}`");
            (self.log).add(self.log.turn(), at, Fault::new(Rule::SYNTAX, 0..0, message));
        }
        // What it hid may have defined anything.
        self.signs.may_lack_symbols = true;
    }
}
