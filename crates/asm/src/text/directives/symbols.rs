//! Labels, assignments, and the directives that describe symbols.

use std::ops::Range;

use amdgpu_object::write::{Binding, SectionKind, Visibility};
use amdgpu_object::{RelocationKind, SymbolKind};
use amdgpu_operands::Number;
use amdgpu_operands::asm::assembler::Term;
use amdgpu_targets::Excerpt;

use super::directive::{Directive, Tried};
use crate::text::deferred::Relocation;
use crate::text::expressions::Node;
use crate::text::fault::{Fault, Outcome, Rule, refusal};
use crate::text::limits;
use crate::text::sections::Nature;
use crate::text::session::Session;
use crate::text::symbols::{Definition, SymbolId};
use crate::text::tokens::{Scanner, Tokens};

fn redefinition(name: &str, span: Range<usize>) -> Fault {
    let message = format!("`{}` is already defined", Excerpt::new(name));
    Fault::new(Rule::Redefinition, span, message)
}

impl Session<'_> {
    pub fn label(&mut self, name: &str, is_numbered: bool, span: Range<usize>) -> Outcome {
        let here = self.unit.sections.mark();
        if !is_numbered {
            let id = self.define(name, span, Definition::Label(here))?;
            let symbol = &self.unit.expressions.symbols[id];
            let is_function = symbol.kind == SymbolKind::Function || symbol.binding.is_some();
            if is_function && self.unit.sections.current().nature.kind == SectionKind::Code {
                self.unit.virtuals.end_kernel();
            }
            self.code.pass_label(name, is_function);
            return Ok(());
        }
        let Ok(Number::Int(number)) = name.parse() else {
            return Err(Fault::new(
                Rule::SYNTAX,
                span,
                "a label is a name or an integer",
            ));
        };
        (self.unit.expressions.symbols).define_numbered_label(number as u64, here);
        Ok(())
    }

    pub(super) fn define(
        &mut self,
        name: &str,
        span: Range<usize>,
        new: Definition,
    ) -> Outcome<SymbolId> {
        let id = self.unit.expressions.symbols.id(name);
        match (self.unit.expressions.symbols[id].definition, new) {
            _ if name == "." => return Err(redefinition(name, span)),
            (Definition::None | Definition::Doubtful, _)
            | (Definition::Variable(_), Definition::Variable(_) | Definition::Label(_)) => {}
            _ => return Err(redefinition(name, span)),
        }
        // This makes a difference only to the symbols that the assembler itself defines.
        self.unit.expressions.symbols[id].is_listed |= !name.starts_with(".L");
        let is_doubtful = self.is_doubtful() && !matches!(new, Definition::Label(_));
        (self.unit.expressions).define(
            id,
            if is_doubtful {
                Definition::Doubtful
            } else {
                new
            },
        );
        Ok(id)
    }

    /// Takes the expression that `name` is set to.
    pub fn assign(
        &mut self,
        name: &str,
        span: Range<usize>,
        may_change: bool,
        line: &mut Scanner<'_>,
    ) -> Outcome {
        if name == "." {
            return self.origin(line).and_then(|()| line.end());
        }
        let (start, term) = (line.token_start(), self.term(line)?);
        self.flow.spent.choices += 1;
        let value_span = line.span_from(start);
        line.end()?;
        let definition = if may_change {
            Definition::Variable(term)
        } else {
            Definition::Constant(term)
        };
        let id = self.define(name, span, definition)?;
        if let Term::Pending(_) = term {
            self.unit
                .awaited
                .assignments
                .insert(id, self.defer(term, value_span));
        }
        Ok(())
    }

    pub(super) fn symbol_directive(&mut self, it: &Directive<'_>, line: &mut Scanner<'_>) -> Tried {
        Some(match it.name {
            ".set" | ".equ" => self.set(true, line),
            ".equiv" => self.set(false, line),
            ".globl" | ".global" => self.bind(Binding::Global, line),
            ".weak" => self.bind(Binding::Weak, line),
            ".local" => self.bind(Binding::Local, line),
            ".protected" => self.show(Visibility::Protected, line),
            ".hidden" => self.show(Visibility::Hidden, line),
            ".internal" => self.show(Visibility::Internal, line),
            ".weakref" => self.weak_reference(line),
            ".reloc" => self.relocation(line),
            ".type" => self.symbol_type(line),
            ".size" => self.symbol_size(line),
            ".comm" | ".common" => self.common(Binding::Global, line),
            ".lcomm" => self.common(Binding::Local, line),
            _ => return None,
        })
    }

    fn set(&mut self, may_change: bool, line: &mut Scanner<'_>) -> Outcome {
        let (start, name) = (line.token_start(), line.name()?);
        let span = line.span_from(start);
        line.comma()?;
        self.assign(name, span, may_change, line)
    }

    fn named_symbol(&mut self, line: &mut Scanner<'_>) -> Outcome<SymbolId> {
        Ok(self.unit.expressions.symbols.id(line.name()?))
    }

    fn bind(&mut self, binding: Binding, line: &mut Scanner<'_>) -> Outcome {
        self.signs.is_whole = true;
        line.list(|line| {
            let (start, id) = (line.token_start(), self.named_symbol(line)?);
            let symbol = &mut self.unit.expressions.symbols[id];
            let old = symbol.binding.replace(binding);
            symbol.is_listed |= binding != Binding::Local;
            if binding != Binding::Weak && old.is_some_and(|old| old != binding) {
                return refusal(
                    line.span_from(start),
                    "this symbol already has another binding",
                );
            }
            Ok(())
        })
    }

    fn show(&mut self, visibility: Visibility, line: &mut Scanner<'_>) -> Outcome {
        line.list(|line| {
            let id = self.named_symbol(line)?;
            self.unit.expressions.symbols[id].visibility = visibility;
            Ok(())
        })
    }

    /// `.weakref name, other`: `name` stands for `other`, which is weak if nothing else uses it.
    fn weak_reference(&mut self, line: &mut Scanner<'_>) -> Outcome {
        let (start, name) = (line.token_start(), line.name()?);
        let span = line.span_from(start);
        line.comma()?;
        let other = self.named_symbol(line)?;
        // A node of its own leaves the symbol's as the sign of a direct use.
        let term = Term::Pending(self.unit.expressions.add(Node::Symbol(other)));
        let id = self.define(name, span, Definition::Constant(term))?;
        let symbols = &mut self.unit.expressions.symbols;
        (symbols[id].is_listed, symbols[id].is_weak_reference) = (false, true);
        symbols[other].has_weak_reference = true;
        Ok(())
    }

    /// `.reloc offset, name, value`.
    fn relocation(&mut self, line: &mut Scanner<'_>) -> Outcome {
        let offset = self.term(line)?;
        line.comma()?;
        let (start, name) = (line.token_start(), line.name()?);
        let span = line.span_from(start);
        let mut kinds = (0..=RelocationKind::Rel16 as u32).filter_map(RelocationKind::from_repr);
        let kind = match name {
            "BFD_RELOC_NONE" => Some(RelocationKind::None),
            "BFD_RELOC_32" => Some(RelocationKind::Abs32),
            "BFD_RELOC_64" => Some(RelocationKind::Abs64),
            _ => kinds.find(|kind| kind.to_string() == name),
        };
        let Some(kind) = kind else {
            return refusal(span, "this is no relocation, such as R_AMDGPU_REL32_LO");
        };
        // It only keeps a symbol from a linker that drops what is unused.
        if kind == RelocationKind::None {
            line.remainder();
            return Ok(());
        }
        let value = match line.eat(b',') {
            true => self.deferred(line)?,
            false => self.defer(Term::Known(0), span),
        };
        if !self.unit.sections.current().is_debug() {
            self.unit.awaited.relocations.push(Relocation {
                offset,
                section: self.unit.sections.current_number(),
                kind,
                value,
            });
        }
        Ok(())
    }

    fn symbol_type(&mut self, line: &mut Scanner<'_>) -> Outcome {
        let id = self.named_symbol(line)?;
        line.eat(b',');
        let start = line.token_start();
        let _ = line.eat(b'@') || line.eat(b'%') || line.eat(b'#');
        self.unit.expressions.symbols[id].kind = match line.name()? {
            "function" | "STT_FUNC" => SymbolKind::Function,
            "object" | "STT_OBJECT" | "common" | "STT_COMMON" => SymbolKind::Data,
            "notype" | "STT_NOTYPE" => SymbolKind::Untyped,
            _ => {
                return refusal(
                    line.span_from(start),
                    "a type is @function, @object or @notype",
                );
            }
        };
        Ok(())
    }

    fn symbol_size(&mut self, line: &mut Scanner<'_>) -> Outcome {
        let id = self.named_symbol(line)?;
        line.comma()?;
        let size = self.deferred(line)?;
        self.unit.awaited.sizes.push((id, size));
        Ok(())
    }

    /// A variable of zeros, which a linker would place in `.bss`.
    fn common(&mut self, binding: Binding, line: &mut Scanner<'_>) -> Outcome {
        let (start, name) = (line.token_start(), line.name()?);
        let span = line.span_from(start);
        line.comma()?;
        let size_bytes = self.number_up_to(line, "a size", limits::ZEROED_BYTES)?;
        let align_bytes = match line.eat(b',') {
            true => {
                1 << self.number_up_to(
                    line,
                    "a power of alignment",
                    limits::OUTPUT_BYTES.ilog2().into(),
                )?
            }
            false => 1,
        };
        let (kind, is_zeroed) = (SectionKind::Data, true);
        let bss = (".bss", Nature { kind, is_zeroed });
        let here = self.put_aside(bss, align_bytes, (&[0], size_bytes), span.clone())?;

        let id = self.define(name, span, Definition::Label(here))?;
        let symbol = &mut self.unit.expressions.symbols[id];
        (symbol.kind, symbol.size_bytes) = (SymbolKind::Data, size_bytes);
        symbol.binding.get_or_insert(binding);
        Ok(())
    }
}
