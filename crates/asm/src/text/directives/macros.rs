//! Defining and calling macros, and `.rept`, `.irp` and `.irpc`.

use std::ops::Range;
use std::sync::Arc;

use amdgpu_operands::asm::assembler::is_mnemonic;
use amdgpu_targets::Excerpt;

use super::directive::{Directive, Tried};
use crate::text::arguments::{self, Evaluate};
use crate::text::deferred::{Contents, Purpose};
use crate::text::expansion::expand;
use crate::text::fault::{Fault, Outcome, Weight, over_limit, refusal};
use crate::text::input::count_lines;
use crate::text::limits;
use crate::text::place::{SourcePlace, Via};
use crate::text::reader::Rounds;
use crate::text::scanner::Scanner;
use crate::text::session::Session;
use crate::text::template::{Counters, Parameter, Template};

/// The first line of a block: what its body takes, and what it is for.
type Header = (Vec<Parameter>, Purpose);

impl Session<'_> {
    pub(super) fn macro_directive(&mut self, it: &Directive<'_>, line: &mut Scanner<'_>) -> Tried {
        let (ends, header) = match it.name {
            ".macro" => ((".macro", ".endm"), self.macro_header(line)),
            ".rept" | ".rep" => ((".rept", ".endr"), self.rept_header(line)),
            ".irp" => ((".irp", ".endr"), self.irp_header(line, false)),
            ".irpc" => ((".irpc", ".endr"), self.irp_header(line, true)),
            ".altmacro" | ".noaltmacro" => {
                self.flow.macros.is_alternate = it.name == ".altmacro";
                return Some(Ok(()));
            }
            ".purgem" => return Some(self.purge(line)),
            ".exitm" => return Some(line.end().and_then(|()| self.exit(it))),
            ".endm" | ".endmacro" | ".endr" => {
                let message = format!("this `{}` has nothing to close", it.name);
                return Some(refusal(it.span.clone(), message));
            }
            _ => return None,
        };
        // The body is gathered even after a fault, so that its lines are not taken for others.
        let ((parameters, purpose), outcome) = match header {
            Ok(header) => (header, Ok(())),
            Err(fault) => ((Vec::new(), Purpose::None), Err(fault)),
        };
        let template = Template {
            parameters,
            body: String::new(),
            lines: 0,
            path: self.flow.reader.top.buffer.path.clone(),
            first_line: self.flow.reader.next_line(),
        };
        let contents = Contents::Body {
            template,
            depth: 0,
            purpose,
        };
        self.open(it, ends, contents);
        Some(outcome)
    }

    fn macro_header(&mut self, line: &mut Scanner<'_>) -> Outcome<Header> {
        let (start, name) = (line.token_start(), line.name()?);
        if self.flow.macros.defined.contains_key(name) {
            let message = format!("the macro `{}` is already defined", Excerpt::new(name));
            return Err(Fault::new("macro", line.span_from(start), message));
        }
        Ok((
            arguments::parameters(line)?,
            Purpose::Macro(name.to_owned()),
        ))
    }

    fn rept_header(&mut self, line: &mut Scanner<'_>) -> Outcome<Header> {
        let count = match self.number_up_to(line, "a count", i64::MAX as u64) {
            // One round shows what the body holds.
            Err(fault) if fault.rule == "symbol" => {
                self.report(fault);
                self.signs.may_lack_symbols = true;
                return Ok((Vec::new(), Purpose::Doubtful));
            }
            count => count?,
        };
        let purpose = Purpose::Repeat {
            count,
            values: Vec::new(),
            counters: self.counters(None, 0),
        };
        Ok((Vec::new(), purpose))
    }

    fn irp_header(&mut self, line: &mut Scanner<'_>, by_character: bool) -> Outcome<Header> {
        let parameter = Parameter {
            name: line.name()?.to_owned(),
            ..Parameter::default()
        };
        line.comma()?;
        let values: Vec<_> = match line.peek() {
            Some(b'"') if by_character => line.quoted()?.chars().map(String::from).collect(),
            _ if by_character => line.token().chars().map(String::from).collect(),
            _ => self.with_evaluator(|evaluate| arguments::values(line, evaluate))?,
        };
        let purpose = Purpose::Repeat {
            count: values.len() as u64,
            values,
            counters: self.counters(Some(self.flow.macros.calls), 0),
        };
        Ok((vec![parameter], purpose))
    }

    fn counters(&self, calls: Option<u64>, own: u64) -> Counters {
        Counters {
            calls,
            own,
            is_alternate: self.flow.macros.is_alternate,
        }
    }

    fn with_evaluator<T>(&mut self, read: impl FnOnce(Evaluate<'_>) -> T) -> T {
        if self.flow.macros.is_alternate {
            read(Some(&mut |line| self.number(line)))
        } else {
            read(None)
        }
    }

    pub(super) fn close_body(&mut self, mut template: Template, purpose: Purpose, at: SourcePlace) {
        template.lines = count_lines(&template.body);
        let is_doubtful = matches!(purpose, Purpose::Doubtful);
        let (count, values, counters) = match purpose {
            Purpose::Macro(name) => {
                self.flow.macros.hide_instructions |= is_mnemonic(&name);
                self.flow
                    .macros
                    .defined
                    .insert(name, (Arc::new(template), 0));
                return;
            }
            Purpose::Repeat {
                count,
                values,
                counters,
            } => (count, values, counters),
            Purpose::Doubtful => (1, Vec::new(), self.counters(None, 0)),
            Purpose::None => return,
        };
        let rounds = Rounds {
            is_constant: template.is_constant(),
            began_at: (self.flow.spent.lines, self.flow.spent.choices),
            template,
            values,
            count,
            counters,
        };
        let depth = self.flow.reader.below.len();
        if let Err(fault) = self.begin_rounds(rounds, at.clone()) {
            self.report_at(self.log.turn(), at, fault);
            self.unwind();
        } else if is_doubtful && self.flow.reader.below.len() > depth {
            self.flow.reader.top.is_doubtful = true;
        }
    }

    /// Expands the macro `name`, if there is one.
    pub fn call(
        &mut self,
        name: &str,
        span: Range<usize>,
        line: &mut Scanner<'_>,
    ) -> Outcome<bool> {
        let Some((template, calls)) = self.flow.macros.defined.get_mut(name) else {
            return Ok(false);
        };
        let (template, own) = (template.clone(), *calls);
        *calls += 1;
        // A macro that calls itself would not know when to stop.
        if self.is_doubtful() {
            self.signs.may_lack_symbols = true;
            let message = "this macro is not expanded, as a condition around it is not known";
            return Err(Fault::new("macro", span, message).weighing(Weight::Unchecked));
        }
        let frames = self.flow.reader.frames();
        let expansions = frames.filter(|it| matches!(it.via(), Some(Via::Macro | Via::Repeat)));
        if expansions.count() == limits::MACRO_DEPTH {
            let message = format!("macros nest more than {} deep", limits::MACRO_DEPTH);
            return Err(over_limit(span, message));
        }
        let cause = (Via::Macro, self.flow.reader.place(span.clone()));
        let parameters = &template.parameters;
        let arguments = self.with_evaluator(|it| arguments::call(line, span, parameters, it));
        let arguments = arguments.inspect_err(|_| self.signs.may_lack_symbols = true)?;
        let counters = self.counters(Some(self.flow.macros.calls), own);
        self.flow.macros.calls += 1;
        self.enter(
            expand(&template, &arguments, counters, cause)?,
            template.lines,
        )?;
        Ok(true)
    }

    fn purge(&mut self, line: &mut Scanner<'_>) -> Outcome {
        let (start, name) = (line.token_start(), line.name()?);
        self.flow
            .macros
            .defined
            .remove(name)
            .map(drop)
            .ok_or_else(|| {
                let message = format!("there is no macro `{}`", Excerpt::new(name));
                Fault::new("macro", line.span_from(start), message).weighing(Weight::Unresolved)
            })
    }

    /// Leaves the innermost macro, or all rounds of the innermost repeat.
    fn exit(&mut self, it: &Directive<'_>) -> Outcome {
        let is_expansion = |via| matches!(via, Some(Via::Macro | Via::Repeat));
        if !self
            .flow
            .reader
            .frames()
            .any(|frame| is_expansion(frame.via()))
        {
            return refusal(it.span.clone(), "this `.exitm` is outside any macro");
        }
        while !self.is_doubtful()
            && let Some(frame) = self.flow.reader.pop()
        {
            self.flow.conditions.truncate(frame.conditions);
            if is_expansion(frame.via()) {
                break;
            }
        }
        Ok(())
    }
}
