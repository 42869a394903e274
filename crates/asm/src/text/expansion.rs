//! Entering and leaving macros, repeats and included files, within the limits.

use std::sync::Arc;

use super::error::InputError;
use super::fault::{Fault, Outcome, over_limit};
use super::limits;
use super::options::Goal;
use super::place::{Buffer, SourcePlace, Via};
use super::reader::{Frame, Rounds};
use super::session::Session;
use super::template::{Counters, Template};

/// The expansion of `template`, as a buffer that `cause` led to.
pub(super) fn expand(
    template: &Template,
    arguments: &[String],
    counters: Counters,
    cause: (Via, SourcePlace),
) -> Outcome<Buffer> {
    let text = template.expand(arguments, counters).ok_or_else(|| {
        let limit = limits::SUBSTITUTED_BYTES >> 20;
        over_limit(
            0..0,
            format_args!("the arguments add more than the limit of {limit} MiB"),
        )
    })?;
    Ok(Buffer {
        text,
        path: template.path.clone(),
        first_line: template.first_line,
        parent: Some(cause),
    })
}

impl Session<'_> {
    /// Fails unless expansions may add so much more.
    pub fn afford(&self, lines: u64, bytes: u64) -> Outcome {
        let kept = self.unit.expressions.len()
            + self.unit.awaited.len()
            + self.log.len()
            + self.flow.conditions.len()
            + self.unit.sections.pieces.len()
            + self.flow.macros.defined.len();
        let name_bytes = self.unit.expressions.symbols.name_bytes + self.unit.sections.name_bytes;
        let (what, limit) = if self.flow.spent.lines.saturating_add(lines) > limits::EXPANDED_LINES
        {
            ("lines", limits::EXPANDED_LINES)
        } else if self.flow.spent.bytes.saturating_add(bytes) > limits::EXPANDED_BYTES {
            ("bytes", limits::EXPANDED_BYTES)
        } else if self.flow.spent.errors > limits::EXPANDED_ERRORS {
            ("errors", limits::EXPANDED_ERRORS as u64)
        } else if kept > limits::KEPT_ITEMS {
            ("symbols, fix-ups and findings", limits::KEPT_ITEMS as u64)
        } else if name_bytes > limits::NAME_BYTES {
            ("bytes of names", limits::NAME_BYTES as u64)
        } else {
            return Ok(());
        };
        let message = format!("macros, repeats and includes may give at most {limit} {what}");
        Err(over_limit(0..0, message))
    }

    /// Once the allowance has gone, the run stops.
    pub fn spend(&mut self, lines: u64, bytes: usize) -> Outcome {
        let (lines, bytes) = (lines.max(1), bytes as u64);
        (self.afford(lines, bytes)).inspect_err(|_| self.flow.has_stopped = true)?;
        self.flow.spent.lines += lines;
        self.flow.spent.bytes += bytes;
        Ok(())
    }

    /// Goes on reading in `buffer`, which costs `lines` of the allowance.
    pub fn enter(&mut self, buffer: Buffer, lines: u64) -> Outcome {
        if self.flow.reader.below.len() == limits::NESTING {
            let limit = limits::NESTING;
            let message = format!("macros, repeats and includes nest more than {limit} deep");
            return Err(over_limit(0..0, message));
        }
        self.spend(lines, buffer.text.len())?;
        (self.flow.reader).push(Frame::new(Arc::new(buffer), self.flow.conditions.len()));
        Ok(())
    }

    pub fn begin_rounds(&mut self, mut rounds: Rounds, cause: SourcePlace) -> Outcome {
        let (count, template) = (rounds.count, &rounds.template);
        if count == 0 || template.body.is_empty() {
            return Ok(());
        }
        let bytes = count.saturating_mul(template.body.len() as u64);
        self.afford(count.saturating_mul(template.lines), bytes)?;
        let lines = template.lines;
        self.enter(next_round(&mut rounds, cause)?, lines)?;
        self.flow.reader.top.rounds = Some(Box::new(rounds));
        Ok(())
    }

    /// Starts the next round of the repeat that has just ended, if it has one.
    fn repeat(&mut self, mut rounds: Box<Rounds>, cause: &SourcePlace) -> Outcome<bool> {
        if rounds.counters.own == rounds.count {
            return Ok(false);
        }
        let (lines, choices) = std::mem::replace(
            &mut rounds.began_at,
            (self.flow.spent.lines, self.flow.spent.choices),
        );
        if rounds.is_constant && choices == self.flow.spent.choices {
            // The other rounds will cost as much as that one, with all that it expanded.
            let left = rounds.count - rounds.counters.own;
            (self.afford(left.saturating_mul(self.flow.spent.lines - lines), 0))
                .inspect_err(|_| self.flow.has_stopped = true)?;
        }
        let buffer = if rounds.is_constant {
            rounds.counters.own += 1;
            self.flow.reader.top.buffer.clone()
        } else {
            Arc::new(next_round(&mut rounds, cause.clone())?)
        };
        self.spend(rounds.template.lines, buffer.text.len())?;
        self.flow.reader.top.restart(buffer);
        self.flow.reader.top.rounds = Some(rounds);
        Ok(true)
    }

    /// Goes on after `ended`, an expansion or an included file, has been read to its end.
    pub fn leave(&mut self, ended: &Buffer) {
        self.close_block();
        let again = match (self.flow.reader.top.rounds.take(), &ended.parent) {
            (Some(rounds), Some((_, cause))) => {
                self.repeat(rounds, cause).unwrap_or_else(|fault| {
                    self.report_at(self.log.turn(), cause.clone(), fault);
                    false
                })
            }
            _ => false,
        };
        if !again {
            self.flow.reader.pop();
        }
    }

    /// Leaves every expansion, so that a limit is reported once and not at each level.
    pub fn unwind(&mut self) {
        while let Some(frame) = self.flow.reader.pop() {
            self.flow.conditions.truncate(frame.conditions);
        }
    }

    /// Reports the block that is still open where its text ends, if one is.
    pub fn close_block(&mut self) {
        if let Some(block) = self.flow.block.take() {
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
            (self.log).add(self.log.turn(), at, Fault::new("syntax", 0..0, message));
        }
        // What it hid may have defined anything.
        self.signs.may_lack_symbols = true;
    }
}

fn next_round(rounds: &mut Rounds, cause: SourcePlace) -> Outcome<Buffer> {
    let (counters, index) = (rounds.counters, rounds.counters.own as usize);
    rounds.counters.own += 1;
    let value = rounds.values.get(index..=index).unwrap_or_default();
    expand(&rounds.template, value, counters, (Via::Repeat, cause))
}
