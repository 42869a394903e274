//! The directives, by what they act on.

mod conditions;
mod data;
mod directive;
mod files;
mod kernels;
mod macros;
mod padding;
mod sections;
mod symbols;

use std::ops::Range;

use amdgpu_targets::{Escaped, Excerpt};

use super::deferred::{Block, Contents};
use super::fault::{Fault, Outcome, Rule, Weight, refusal};
use super::session::Session;
use super::template::opens_repeat;
use super::tokens::{Scanner, Tokens};
pub(super) use conditions::{Test, test_of};
use directive::{Directive, Tried, lower_case};

/// Debug information, and hints for a linker of many files.
fn is_passed_over(name: &str) -> bool {
    name.starts_with(".cfi_")
        || matches!(
            name,
            ".file"
                | ".loc"
                | ".loc_label"
                | ".line"
                | ".ident"
                | ".addrsig"
                | ".addrsig_sym"
                | ".cg_profile"
                | ".no_dead_strip"
                | ".extern"
        )
}

/// What `llvm-mc` takes for any ELF target, and a code object has no use for.
const NOT_MODELLED: [&str; 6] = [
    ".symver",
    ".tdata",
    ".tbss",
    ".version",
    ".macros_on",
    ".macros_off",
];

impl Session<'_> {
    pub fn directive(&mut self, word: &str, span: Range<usize>, line: &mut Scanner<'_>) -> Outcome {
        let name = &*lower_case(word);
        let it = Directive { name, span };
        let tried = (self.symbol_directive(&it, line))
            .or_else(|| self.macro_directive(&it, line))
            .or_else(|| self.data_directive(&it, line))
            .or_else(|| self.padding_directive(&it, line))
            .or_else(|| self.section_directive(&it, line))
            .or_else(|| self.file_directive(&it, line))
            .or_else(|| self.kernel_directive(&it, line))
            .or_else(|| self.message_directive(&it, line));
        match tried {
            Some(outcome) => outcome.and_then(|()| line.end()),
            None if is_passed_over(name) => Ok(()),
            None if NOT_MODELLED.contains(&name) => Err(Fault::not_modelled(
                it.span,
                format_args!("`{name}` is not modelled"),
            )),
            None => {
                let message = format!("`{}` is no directive or macro", Excerpt::new(word));
                Err(Fault::new(Rule::UnknownDirective, it.span, message)
                    .weighing(Weight::Unresolved))
            }
        }
    }

    fn message_directive(&mut self, it: &Directive<'_>, line: &mut Scanner<'_>) -> Tried {
        let (rule, weight) = match it.name {
            ".error" | ".err" | ".abort" => (Rule::UserError, Weight::Error),
            ".warning" => (Rule::UserWarning, Weight::Warning),
            ".print" => (Rule::Print, Weight::Remark),
            ".end" => return Some(self.end(it)),
            _ => return None,
        };
        self.flow.has_stopped |= it.name == ".abort" && !self.is_doubtful();
        let message = match line.peek() {
            Some(b'"') => line.quoted().map(|text| Escaped(text).to_string()),
            _ => Ok(format!("the file asks for this with `{}`", it.name)),
        };
        Some(message.and_then(|text| Err(Fault::new(rule, it.span.clone(), text).weighing(weight))))
    }

    fn end(&mut self, it: &Directive<'_>) -> Outcome {
        self.flow.has_stopped |= !self.is_doubtful();
        // Files use this to stop after an `.error`, which has then said why.
        if self.flow.has_stopped
            && self.flow.conditions.len() > 0
            && !self.log.has(&[Weight::Error])
        {
            return refusal(it.span.clone(), "the file ends here, inside an `.if`");
        }
        Ok(())
    }

    /// Takes a line of the block that is open.
    pub fn gather(&mut self, line: &mut Scanner<'_>) -> Outcome {
        let Some(block) = &mut self.flow.block else {
            return Ok(());
        };
        let word = line.clone().next_word();
        let is_closer = word == block.closer || (word, block.closer) == (".endmacro", ".endm");
        match &mut block.contents {
            Contents::Body {
                template, depth, ..
            } if !is_closer || *depth > 0 => {
                let is_opener = match block.closer {
                    ".endm" => word == ".macro",
                    _ => opens_repeat(word),
                };
                *depth = *depth + usize::from(is_opener) - usize::from(is_closer);
                template.body.push_str(line.text);
                template.body.push('\n');
                Ok(())
            }
            _ if is_closer => {
                line.next_word();
                // A repeat starts when it is closed, and this line is then no longer the last read.
                if let Err(fault) = line.end() {
                    self.report(fault);
                }
                self.close_gathered();
                Ok(())
            }
            Contents::Kernel(_) => self.kernel_line(line),
            Contents::Metadata(yaml, places) => {
                places.push(self.flow.reader.place(0..0));
                kernels::push_without_comments(line, yaml)
            }
            _ => Ok(()),
        }
    }

    fn close_gathered(&mut self) {
        let Some(Block {
            place, contents, ..
        }) = self.flow.block.take()
        else {
            return;
        };
        match contents {
            Contents::Body {
                template, purpose, ..
            } => self.close_body(template.close(), purpose, place),
            Contents::Kernel(kernel) => self.unit.awaited.kernels.push(kernel),
            Contents::Metadata(yaml, places) => self.close_metadata(&yaml, &places, place),
            Contents::Ignored => {}
        }
    }
}
