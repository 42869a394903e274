//! Choosing the section that comes next.

use amdgpu_object::write::SectionKind;

use super::directive::{Directive, Tried};
use crate::text::fault::{Fault, Outcome};
use crate::text::scanner::Scanner;
use crate::text::session::{Session, refusal};

/// The flags that a section has by its name, or by the name that it extends after a dot.
const NAMED_FLAGS: [(&str, &str); 10] = [
    (".text", "ax"),
    (".init", "ax"),
    (".fini", "ax"),
    (".rodata", "a"),
    (".rodata1", "a"),
    (".data", "aw"),
    (".data1", "aw"),
    (".bss", "aw"),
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
        let unmatched = |what| Fault::new("directive", it.span.clone(), what);
        Some(match it.name {
            ".text" | ".data" | ".rodata" | ".bss" | ".data.rel" | ".data.rel.ro" => {
                self.switch_section(it.name, String::new(), "", "");
                self.subsection(line)
            }
            ".subsection" => self.subsection(line),
            ".section" => self.section(line),
            ".pushsection" => {
                self.sections.push();
                self.section(line)
            }
            ".popsection" => {
                (self.sections.pop()).ok_or_else(|| unmatched("no section was pushed"))
            }
            ".previous" => {
                (self.sections.switch_back()).ok_or_else(|| unmatched("no section came before"))
            }
            _ => return None,
        })
    }

    fn subsection(&mut self, line: &mut Scanner<'_>) -> Outcome {
        let start = line.token_start();
        if line.peek().is_some() && self.number(line)? != 0 {
            return Err(Fault::not_modelled(
                line.span_from(start),
                "subsections are not modelled",
            ));
        }
        Ok(())
    }

    /// Takes `name, "flags", @type` and whatever the flags call for after that.
    fn section(&mut self, line: &mut Scanner<'_>) -> Outcome {
        let name = section_name(line)?;
        let (mut flags, mut ty, mut group) = (String::new(), "", String::new());
        let mut has_more = line.eat(b',');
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
        self.switch_section(name, group, &flags, ty);
        Ok(())
    }

    fn switch_section(&mut self, name: &str, group: String, flags: &str, ty: &str) {
        let named = NAMED_FLAGS.iter().find(|(stem, _)| extends(name, stem));
        let has = |flag| flags.contains(flag) || named.is_some_and(|it| it.1.contains(flag));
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
        self.sections.switch(name, group, kind, is_zeroed);
    }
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
