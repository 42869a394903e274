//! From a line to its step.

use std::rc::Rc;

use super::formula::Formula;
use super::pattern::Pattern;
use super::script::{has_block_comment, may_be_conditional};
use super::{Call, Repeat, Step};
use crate::text::arguments;
use crate::text::directives::{Test, test_of};
use crate::text::place::SourcePlace;
use crate::text::reader::Rounds;
use crate::text::session::Session;
use crate::text::template::opens_repeat;
use crate::text::tokens::{Scanner, Tokens};

const MOST_DEFAULT_BYTES: usize = 256;

impl Session<'_> {
    /// The step of a line, or `None` if it has none now. It tells statements apart as
    /// `read_line` does, and changes nothing.
    pub(super) fn compile(&mut self, text: &str) -> Option<Step> {
        let line = &mut Scanner::new(text);
        if has_block_comment(text) {
            return None;
        } else if line.peek().is_none() {
            return Some(Step::Blank);
        }
        let (start, word) = (line.position, line.word());
        let span = line.span_from(start);
        match (word, test_of(word)) {
            (".else", _) => return line.peek().is_none().then_some(Step::Else),
            (".endif", _) => return line.peek().is_none().then_some(Step::EndIf),
            (".elseif", _) => return self.formula(line).map(Step::ElseIf),
            (_, Some(Test::Number(holds))) => {
                return Some(Step::If(self.formula(line)?, holds, span));
            }
            (_, Some(test)) => {
                let holds = test
                    .holds_by_text(line)?
                    .ok()
                    .filter(|_| line.peek().is_none())?;
                return Some(Step::If(Formula::number(holds.into()), |it| it != 0, span));
            }
            _ => {}
        }
        // A directive in capitals may be a condition too.
        let is_odd = word.is_empty() || may_be_conditional(word);
        if is_odd || self.flow.conditions.is_skipping() || line.peek() == Some(b':') {
            None
        } else if line.eat_equals() {
            self.assignment(word, line)
        } else if let Some(template) = self.flow.macros.defined.get(word) {
            let is_alternate = self.flow.macros.is_alternate;
            if is_alternate && text.contains(['%', '<']) {
                return None;
            }
            let arguments = arguments::call(line, span.clone(), &template.parameters, None).ok()?;
            // A long default would be copied for each line that calls the macro.
            if arguments.iter().map(|it| it.len() + 1).sum::<usize>()
                > text.len() + MOST_DEFAULT_BYTES
            {
                return None;
            }
            Some(Step::Call(Call {
                template: Rc::downgrade(template),
                expansion: Default::default(),
                arguments: arguments.into_iter().map(Into::into).collect(),
                is_alternate,
                name: span,
            }))
        } else if matches!(word, ".set" | ".equ") {
            let name = line.name().ok().filter(|_| line.eat(b','))?;
            self.assignment(name, line)
        } else {
            let symbols = &self.unit.expressions.symbols;
            Pattern::parse(text, span, &mut self.code.parser, symbols).map(Step::Instruction)
        }
    }

    fn formula(&self, line: &mut Scanner<'_>) -> Option<Formula> {
        Formula::parse_rest(line, &self.unit.expressions.symbols, self.unit.target)
    }

    fn assignment(&self, name: &str, line: &mut Scanner<'_>) -> Option<Step> {
        let id = self.unit.expressions.symbols.find_ordinary(name)?;
        Some(Step::Assign(id, self.formula(line)?))
    }

    /// Keeps the repeat that has just been gathered as the step of the line that opened it.
    pub(in crate::text) fn keep_repeat(&self, rounds: &Rounds, opener: &SourcePlace) -> Option<()> {
        let reader = &self.flow.reader;
        let passage = &reader.top.passage;
        let index = opener.line().checked_sub(passage.source.first_line)?;
        let slot = passage.script.as_ref()?.slot(index as usize)?;
        let (text, span) = (opener.text(), opener.span());
        let (line, is_alternate) = (&mut Scanner::new(text), rounds.counters.is_alternate);
        // A label before it, or a value that is computed, needs the line to be read.
        let is_plain = line.token_start() == span.start && !(is_alternate && text.contains('%'));
        let is_read_whole = !has_block_comment(text) && text.len() == slot.len;
        // Other spellings are not known to be repeats where a template is split.
        if !is_plain || !is_read_whole || !opens_repeat(line.word()) {
            return None;
        }
        let count = match rounds.counters.calls {
            Some(_) => None,
            None => Some(self.formula(line)?),
        };
        let repeat = Repeat {
            template: rounds.template.clone(),
            count,
            values: rounds.values.clone(),
            is_alternate,
            len: reader.position() - 1 - (opener.bytes.start - span.start),
            lines: reader.next_line() - opener.line(),
            opener: span,
        };
        let step = (self.flow.macros.edition, Step::Repeat(repeat));
        *slot.step.try_borrow_mut().ok()? = Some(Box::new(step));
        Some(())
    }
}
