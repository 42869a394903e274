//! Defining and calling macros, and `.rept`, `.irp` and `.irpc`.

use std::ops::Range;
use std::rc::Rc;

use amdgpu_targets::Excerpt;

use super::directive::{Directive, Tried};
use crate::text::arguments::{self, Evaluate};
use crate::text::deferred::{Contents, Purpose};
use crate::text::fault::{Fault, Outcome, Rule, Weight, over_limit, refusal};
use crate::text::limits;
use crate::text::place::{SourcePlace, Via};
use crate::text::reader::{Rounds, Site};
use crate::text::session::Session;
use crate::text::template::{Parameter, Parameters, Template};
use crate::text::tokens::{Scanner, Tokens};

/// The first line of a block: what its body takes, and what it is for.
type Header = (Parameters, Purpose);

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
            Err(fault) => ((Parameters::default(), Purpose::None), Err(fault)),
        };
        let reader = &self.flow.reader;
        let path = reader.top.passage.source.path.clone();
        let contents = Contents::Body {
            template: Box::new(Template::new(parameters, path, reader.next_line())),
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
            return Err(Fault::new(Rule::MACRO, line.span_from(start), message));
        }
        Ok((
            arguments::parameters(line)?,
            Purpose::Macro(name.to_owned()),
        ))
    }

    fn rept_header(&mut self, line: &mut Scanner<'_>) -> Outcome<Header> {
        let count = match self.number_up_to(line, "a count", i64::MAX as u64) {
            // One round shows what the body holds.
            Err(fault) if fault.rule == Rule::SYMBOL => {
                self.report(fault);
                self.signs.may_lack_symbols = true;
                return Ok((Parameters::default(), Purpose::Doubtful));
            }
            count => count?,
        };
        let purpose = Purpose::Repeat {
            count,
            values: Rc::default(),
            counters: self.flow.macros.counters(None),
        };
        Ok((Parameters::default(), purpose))
    }

    fn irp_header(&mut self, line: &mut Scanner<'_>, by_character: bool) -> Outcome<Header> {
        let mut parameters = Parameters::default();
        parameters.push(Parameter {
            name: line.name()?.to_owned(),
            ..Parameter::default()
        });
        line.comma()?;
        let values: Vec<_> = match line.peek() {
            Some(b'"') if by_character => line.quoted()?.chars().map(String::from).collect(),
            _ if by_character => line.token().chars().map(String::from).collect(),
            _ => self.with_evaluator(|evaluate| arguments::values(line, evaluate))?,
        };
        let purpose = Purpose::Repeat {
            count: values.len() as u64,
            values: values.into(),
            counters: self.flow.macros.counters(Some(self.flow.macros.calls)),
        };
        Ok((parameters, purpose))
    }

    fn with_evaluator<T>(&mut self, read: impl FnOnce(Evaluate<'_>) -> T) -> T {
        if self.flow.macros.is_alternate {
            read(Some(&mut |line| self.number(line)))
        } else {
            read(None)
        }
    }

    pub(super) fn close_body(&mut self, template: Rc<Template>, purpose: Purpose, at: SourcePlace) {
        match purpose {
            Purpose::Macro(name) => self.flow.macros.define(name, template),
            Purpose::Repeat {
                count,
                values,
                counters,
            } => {
                let rounds = Rounds::new(template, values, count, counters);
                self.keep_repeat(&rounds, &at);
                self.begin_rounds(rounds, Site::Placed(at));
            }
            Purpose::Doubtful => {
                let rounds =
                    Rounds::new(template, Rc::default(), 1, self.flow.macros.counters(None));
                if self.begin_rounds(rounds, Site::Placed(at)) {
                    self.flow.reader.top.is_doubtful = true;
                }
            }
            Purpose::None => {}
        }
    }

    /// Expands the macro `name`, if there is one.
    pub fn call(
        &mut self,
        name: &str,
        span: Range<usize>,
        line: &mut Scanner<'_>,
    ) -> Outcome<bool> {
        let Some(template) = self.flow.macros.defined.get(name).cloned() else {
            return Ok(false);
        };
        // A macro that calls itself would not know when to stop.
        if self.is_doubtful() {
            self.signs.may_lack_symbols = true;
            let message = "this macro is not expanded, as a condition around it is not known";
            return Err(Fault::new(Rule::MACRO, span, message).weighing(Weight::Unchecked));
        }
        if self.flow.is_at_macro_depth() {
            let message = format!("macros nest more than {} deep", limits::MACRO_DEPTH);
            return Err(over_limit(span, message));
        }
        let cause = (Via::Macro, self.flow.reader.site(span.clone()));
        let parameters = &template.parameters;
        let mut line = line.clone();
        let arguments = self.with_evaluator(|it| arguments::call(&mut line, span, parameters, it));
        let arguments = arguments.inspect_err(|_| self.signs.may_lack_symbols = true)?;
        let macros = &mut self.flow.macros;
        let counters = macros.counters_of_call(&template);
        macros.count_call(&template);
        let passage = template.expand(&arguments, counters, &mut macros.expander)?;
        self.enter(passage, cause, template.lines_to_call())?;
        Ok(true)
    }

    fn purge(&mut self, line: &mut Scanner<'_>) -> Outcome {
        let (start, name) = (line.token_start(), line.name()?);
        self.flow.macros.purge(name).ok_or_else(|| {
            let message = format!("there is no macro `{}`", Excerpt::new(name));
            Fault::new(Rule::MACRO, line.span_from(start), message).weighing(Weight::Unresolved)
        })
    }

    /// Leaves the innermost macro, or all rounds of the innermost repeat.
    fn exit(&mut self, it: &Directive<'_>) -> Outcome {
        if self.flow.reader.top.expansions == 0 {
            return refusal(it.span.clone(), "this `.exitm` is outside any macro");
        }
        while !self.is_doubtful()
            && let Some(frame) = self.flow.pop()
        {
            self.flow.conditions.truncate(frame.conditions);
            if frame.is_expansion() {
                break;
            }
        }
        Ok(())
    }
}
