//! Choosing the section that comes next.

use amdgpu_object::write::SectionKind;

use super::directive::{Directive, Tried};
use crate::text::fault::{Fault, Outcome, Rule, refusal};
use crate::text::sections::Nature;
use crate::text::session::Session;
use crate::text::tokens::{Scanner, Tokens};

/// The flags that a section has by its name, or by the name that it extends after a dot.
const NAMED_FLAGS: [(&str, &str); 11] = [
    (".text", "ax"),
    (".init", "ax"),
    (".fini", "ax"),
    (".rodata", "a"),
    (".rodata1", "a"),
    (".data", "aw"),
    (".data1", "aw"),
    (".bss", "aw"),
    (".preinit_array", "aw"),
    (".init_array", "aw"),
    (".fini_array", "aw"),
];

fn extends(name: &str, stem: &str) -> bool {
    (name.strip_prefix(stem)).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

impl Session<'_> {
    pub(super) fn section_directive(
        &mut self,
        it: &Directive<'_>,
        line: &mut Scanner<'_>,
    ) -> Tried {
        let unmatched = |what| Fault::new(Rule::Directive, it.span.clone(), what);
        Some(match it.name {
            ".text" | ".data" | ".rodata" | ".bss" | ".data.rel" | ".data.rel.ro" => {
                let nature = nature(it.name, "", "");
                let section = self.unit.sections.named(it.name, String::new(), nature);
                self.subsection(section, line)
            }
            ".subsection" => self.subsection(self.unit.sections.current_number(), line),
            ".section" => self.section(false, line),
            ".pushsection" => {
                self.unit.sections.push();
                self.section(true, line)
            }
            ".popsection" => {
                (self.unit.sections.pop()).ok_or_else(|| unmatched("no section was pushed"))
            }
            ".previous" => (self.unit.sections.switch_back())
                .ok_or_else(|| unmatched("no section came before")),
            _ => return None,
        })
    }

    /// Goes to the subsection of `section` whose number comes next, or else to the first.
    fn subsection(&mut self, section: usize, line: &mut Scanner<'_>) -> Outcome {
        let number = line.peek().map(|_| self.subsection_number(line));
        (self.unit.sections).switch(section, number.transpose()?.unwrap_or(0));
        Ok(())
    }

    fn subsection_number(&mut self, line: &mut Scanner<'_>) -> Outcome<u32> {
        Ok(self.number_up_to(line, "a subsection", i32::MAX as u64)? as u32)
    }

    /// Takes `name, "flags", @type` and whatever the flags call for after that.
    fn section(&mut self, takes_subsection: bool, line: &mut Scanner<'_>) -> Outcome {
        let (start, name) = (line.token_start(), section_name(line)?);
        let span = start..start + name.len();
        line.require_utf8(start)?;
        if extends(name, ".tdata") || extends(name, ".tbss") {
            line.remainder();
            return Err(Fault::not_modelled(
                span,
                "a code object has no thread-local storage",
            ));
        }
        let (mut flags, mut ty, mut group) = (String::new(), "", String::new());
        let mut has_more = line.eat(b',');
        let mut subsection = 0;
        if has_more && takes_subsection && !matches!(line.peek(), Some(b'"' | b'#')) {
            subsection = self.subsection_number(line)?;
            has_more = line.eat(b',');
        }
        let start = line.token_start();
        if has_more && line.peek() != Some(b'#') {
            flags = line.string()?.to_owned();
            has_more = line.eat(b',');
        }
        while has_more && line.eat(b'#') {
            flags.push(match line.word() {
                "alloc" => 'a',
                "write" => 'w',
                "execinstr" => 'x',
                _ => '#',
            });
            has_more = line.eat(b',');
        }
        if !flags.chars().all(|flag| "awxeoMSGR?".contains(flag)) {
            return refusal(
                line.span_from(start),
                "the flags are a, w, x, e, o, M, S, G, R and ?",
            );
        }
        if has_more {
            let start = line.token_start();
            let _ = line.eat(b'@') || line.eat(b'%');
            ty = if line.peek() == Some(b'"') {
                line.quoted()?
            } else {
                line.word()
            };
            let is_known = ["progbits", "nobits", "note", "init_array", "fini_array"].contains(&ty);
            if !is_known && !ty.starts_with("llvm_") {
                let message = "a type is @progbits, @nobits, @note, @init_array or @fini_array";
                return refusal(line.span_from(start), message);
            }
            // An entry size, a group and a unique number only tell sections of one name apart.
            group = line.remainder().split_ascii_whitespace().collect();
        }
        let (nature, sections) = (nature(name, &flags, ty), &mut self.unit.sections);
        let section = sections.named(name, group, nature);
        sections.switch(section, subsection);
        let has = |flag| has_flag(name, &flags, flag);
        if has('a') && has('w') && has('x') {
            let message = "a section that is both writable and executable is not modelled";
            return Err(Fault::not_modelled(span, message));
        } else if !flags.is_empty() && sections.current().nature.kind != nature.kind
            || !ty.is_empty() && sections.current().nature != nature
        {
            return refusal(span, "this section has had other flags or another type");
        }
        Ok(())
    }
}

fn has_flag(name: &str, flags: &str, flag: char) -> bool {
    let named = NAMED_FLAGS.iter().find(|(stem, _)| extends(name, stem));
    flags.contains(flag) || named.is_some_and(|it| it.1.contains(flag))
}

fn nature(name: &str, flags: &str, ty: &str) -> Nature {
    let has = |flag| has_flag(name, flags, flag);
    let kind = if !has('a') {
        SectionKind::Unloaded
    } else if ty == "note" || ty.is_empty() && name.starts_with(".note") {
        SectionKind::Note
    } else if has('x') {
        SectionKind::Code
    } else if has('w') {
        SectionKind::Data
    } else {
        SectionKind::ReadOnly
    };
    let is_zeroed = has('a') && (ty == "nobits" || ty.is_empty() && extends(name, ".bss"));
    Nature { kind, is_zeroed }
}

/// Unlike a symbol's, it may hold any character but a blank or a comma.
fn section_name<'a>(line: &mut Scanner<'a>) -> Outcome<&'a str> {
    if matches!(line.peek(), Some(b'"' | b',') | None) {
        return line.name();
    }
    let start = line.position;
    loop {
        line.token();
        let end = line.position;
        if matches!(line.peek(), Some(b',') | None) || line.position > end {
            return Ok(&line.text[start..end]);
        }
    }
}
