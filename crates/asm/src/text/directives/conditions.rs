//! `.if` and its family.

use std::ops::Range;

use amdgpu_operands::asm::assembler::Term;

use super::directive::lower_case;
use crate::text::conditions::{Branch, Condition};
use crate::text::expressions::Failure;
use crate::text::fault::{Fault, Outcome, Rule, Weight, refusal};
use crate::text::session::Session;
use crate::text::symbols::Definition;
use crate::text::tokens::{Scanner, Tokens};

#[derive(Clone, Copy)]
pub(in crate::text) enum Test {
    Number(fn(i64) -> bool),
    Defined(bool),
    Blank(bool),
    SameText(bool),
    SameString(bool),
}

pub(in crate::text) fn test_of(name: &str) -> Option<Test> {
    Some(match name {
        ".if" | ".ifne" => Test::Number(|number| number != 0),
        ".ifeq" => Test::Number(|number| number == 0),
        ".ifge" => Test::Number(|number| number >= 0),
        ".ifgt" => Test::Number(|number| number > 0),
        ".ifle" => Test::Number(|number| number <= 0),
        ".iflt" => Test::Number(|number| number < 0),
        ".ifdef" => Test::Defined(true),
        ".ifndef" | ".ifnotdef" => Test::Defined(false),
        ".ifb" | ".ifnb" => Test::Blank(name == ".ifb"),
        ".ifc" | ".ifnc" => Test::SameText(name == ".ifc"),
        ".ifeqs" | ".ifnes" => Test::SameString(name == ".ifeqs"),
        _ => return None,
    })
}

impl Test {
    /// Whether it holds, if that depends on nothing but the rest of the line.
    pub fn holds_by_text(self, line: &mut Scanner<'_>) -> Option<Outcome<bool>> {
        let start = line.token_start();
        let (is_same, wanted) = match self {
            Self::Number(_) | Self::Defined(_) => return None,
            Self::Blank(wanted) => return Some(Ok(line.remainder().is_empty() == wanted)),
            Self::SameText(wanted) => (is_same_text(line), wanted),
            Self::SameString(wanted) => (is_same_string(line), wanted),
        };
        Some(is_same.and_then(|is_same| line.require_utf8(start).map(|()| is_same == wanted)))
    }
}

fn is_same_text(line: &mut Scanner<'_>) -> Outcome<bool> {
    let (start, mut end) = (line.position, line.position);
    while line.peek().is_some_and(|next| next != b',') {
        line.token();
        end = line.position;
    }
    line.comma()?;
    Ok(line.text[start..end] == *line.remainder())
}

fn is_same_string(line: &mut Scanner<'_>) -> Outcome<bool> {
    let first = line.string()?;
    line.comma()?;
    Ok(first == line.string()?)
}

impl Session<'_> {
    /// Obeys a conditional directive, even among lines that are left out. The answer is whether
    /// `word` is one.
    pub fn condition(
        &mut self,
        word: &str,
        span: Range<usize>,
        line: &mut Scanner<'_>,
    ) -> Outcome<bool> {
        if !matches!(word.as_bytes().get(1), Some(b'i' | b'I' | b'e' | b'E')) {
            return Ok(false);
        }
        let name = &*lower_case(word);
        if let Some(test) = test_of(name) {
            let branch = if self.flow.conditions.is_skipping() {
                Branch::Passed
            } else {
                self.branch(test, line)
            };
            let site = self.flow.reader.site(span);
            self.flow.conditions.push(Condition::new(site, branch));
        } else if matches!(name, ".else" | ".elseif" | ".endif") {
            self.next_branch(name, span, line)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn next_branch(&mut self, name: &str, span: Range<usize>, line: &mut Scanner<'_>) -> Outcome {
        let Some(mut condition) = self.flow.conditions.pop() else {
            return refusal(span, format_args!("this `{name}` has no `.if`"));
        };
        if name == ".endif" {
            return line.end();
        }
        let is_late = std::mem::replace(&mut condition.has_else, name == ".else");
        condition.branch = match condition.branch {
            Branch::Waiting if name == ".else" => Branch::Taken,
            Branch::Waiting => self.branch(Test::Number(|number| number != 0), line),
            Branch::Taken | Branch::Passed => Branch::Passed,
            Branch::Doubtful => Branch::Doubtful,
        };
        self.flow.conditions.push(condition);
        match name {
            _ if is_late => refusal(span, format_args!("this `{name}` comes after an `.else`")),
            ".else" => line.end(),
            _ => Ok(()),
        }
    }

    fn branch(&mut self, test: Test, line: &mut Scanner<'_>) -> Branch {
        self.flow.spent.choices += 1;
        match (self.holds(test, line)).and_then(|holds| line.end().map(|()| holds)) {
            Ok(true) => Branch::Taken,
            Ok(false) => Branch::Waiting,
            Err(fault) => {
                self.report(fault);
                Branch::Doubtful
            }
        }
    }

    fn holds(&mut self, test: Test, line: &mut Scanner<'_>) -> Outcome<bool> {
        match test {
            Test::Number(holds) => Ok(holds(self.number(line)?)),
            Test::Defined(wanted) => Ok(self.is_defined(line)? == wanted),
            _ => test.holds_by_text(line).unwrap_or(Ok(false)),
        }
    }

    /// A variable that stands for an undefined symbol is not defined either.
    fn is_defined(&mut self, line: &mut Scanner<'_>) -> Outcome<bool> {
        let (start, name) = (line.token_start(), line.name()?);
        Ok(match self.unit.expressions.symbols.definition(name) {
            Definition::None => false,
            Definition::Doubtful => {
                let message = "whether this is defined depends on something that is not known";
                let fault = Fault::new(Rule::SYMBOL, line.span_from(start), message);
                return Err(fault.weighing(Weight::Unchecked));
            }
            Definition::Variable(term @ Term::Pending(_)) | Definition::Constant(term) => {
                !matches!(self.unit.evaluate(term), Err(Failure::Undefined(_)))
            }
            _ => true,
        })
    }
}
