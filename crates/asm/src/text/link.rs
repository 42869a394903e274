//! Handing sections, symbols and references to the writer of code objects.

use std::mem::take;
use std::ops::Range;

use amdgpu_object::SymbolKind;
use amdgpu_object::write::{self, Binding, ObjectWriter, SectionId, SectionKind};
use amdgpu_operands::asm::assembler::Term;
use amdgpu_targets::Excerpt;

use super::assembly::Assembly;
use super::error::AssemblyError;
use super::fault::{Fault, Weight};
use super::place::SourcePlace;
use super::session::Session;
use super::symbols::{Definition, SymbolId};

impl Session<'_> {
    pub fn link(mut self) -> Result<Assembly, AssemblyError> {
        if self
            .log
            .has(&[Weight::Error, Weight::Unresolved, Weight::Unchecked])
        {
            return Err(AssemblyError::Refused(self.log.take_for_assembly()));
        }
        let mut writer = ObjectWriter::new(self.target.id(), self.version)?;
        let sections = self.add_sections(&mut writer);
        let symbols = self.add_symbols(&mut writer, &sections);

        let (links, mut references) = (take(&mut self.links), Vec::new());
        for link in &links {
            let Some((section, symbol)) =
                sections[link.location.section].zip(symbols[link.symbol.0])
            else {
                let fault = Fault::new("link", 0..0, "this refers to a section that is not kept");
                self.log.add(link.turn, link.place.clone(), fault);
                return Err(AssemblyError::Refused(self.log.take_for_assembly()));
            };
            let offset = link.location.offset;
            references.push(writer.add_reference(section, offset, link.kind, symbol, link.addend));
        }
        let (object, placement) =
            writer.finish_with_placement().map_err(|error| {
                match references
                    .iter()
                    .position(|&it| Some(it) == error.reference())
                {
                    Some(index) => {
                        let link = &links[index];
                        (self.log).add(
                            link.turn,
                            link.place.clone(),
                            Fault::new("link", 0..0, error),
                        );
                        AssemblyError::Refused(self.log.take_for_assembly())
                    }
                    None => error.into(),
                }
            })?;

        let mut is_seen = vec![false; symbols.len()];
        let mut undefined = Vec::new();
        for link in links {
            let symbol = &self.expressions.symbols[link.symbol];
            if symbol.definition != Definition::None
                || std::mem::replace(&mut is_seen[link.symbol.0], true)
            {
                continue;
            }
            if symbol.binding != Some(Binding::Weak) {
                let name = Excerpt::new(&symbol.name);
                let message = format!("`{name}` is not defined here, so the loader must find it");
                let fault = Fault::new("symbol", 0..0, message).weighing(Weight::External);
                self.log.add(link.turn, link.place.clone(), fault);
            }
            undefined.push((symbol.name.clone(), link.place));
        }
        let placed = |section: usize| placement.of(sections[section]?);
        let address = |section: usize| Some(placed(section)?.0);
        Ok(Assembly {
            code: placed(0).map_or(0..0, |(_, bytes)| bytes),
            object,
            target: self.target,
            warnings: self.log.take_for_assembly(),
            source_map: self.by_address(address),
            included: self.included,
            undefined,
        })
    }

    /// Debug information is left out, as are the empty sections that compilers use as marks.
    fn add_sections(&mut self, writer: &mut ObjectWriter) -> Vec<Option<SectionId>> {
        let sections = self.sections.all.iter_mut().map(|it| {
            let section = match it.kind {
                SectionKind::Unloaded if it.size_bytes == 0 || it.is_debug() => return None,
                _ if it.is_zeroed => write::Section::zeroed(&*it.name, it.size_bytes),
                kind => write::Section::new(&*it.name, kind, take(&mut it.bytes)),
            };
            Some(writer.add_section(section.with_align_bytes(it.align_bytes)))
        });
        sections.collect()
    }

    fn add_symbols(
        &mut self,
        writer: &mut ObjectWriter,
        sections: &[Option<SectionId>],
    ) -> Vec<Option<write::SymbolId>> {
        let mut is_needed = vec![false; self.expressions.symbols.all.len()];
        (self.links.iter()).for_each(|link| is_needed[link.symbol.0] = true);
        let symbols = is_needed.into_iter().enumerate().map(|(index, is_needed)| {
            Some(writer.add_symbol(self.symbol_to_write(SymbolId(index), is_needed, sections)?))
        });
        symbols.collect()
    }

    fn symbol_to_write(
        &mut self,
        id: SymbolId,
        is_needed: bool,
        sections: &[Option<SectionId>],
    ) -> Option<write::Symbol> {
        self.expressions.symbols.update(id);
        let value = match self.expressions.symbols[id].definition {
            _ if !is_needed && !self.expressions.symbols[id].is_listed => return None,
            Definition::Variable(term) | Definition::Constant(term) => {
                self.expressions.evaluate(term)
            }
            _ => {
                let node = self.expressions.node_of(id);
                self.expressions.evaluate(Term::Pending(node))
            }
        };
        let (value, symbols) = (value.ok()?, &self.expressions.symbols);
        let (symbol, name) = (&symbols[id], &*symbols[id].name);
        let written = match (value.as_number(), self.expressions.location(value)) {
            (Some(number), _) => write::Symbol::absolute(name, number as u64),
            (_, Some(at)) if symbol.is_listed => {
                write::Symbol::at(name, sections[at.section]?, at.offset)
            }
            (_, Some(at)) => write::Symbol::unnamed(sections[at.section]?, at.offset),
            _ if symbol.definition == Definition::None => write::Symbol::undefined(name),
            _ => return None,
        };
        // Another name for a function or a variable is of its type and size.
        let original = &symbols[value.plus.unwrap_or(id)];
        let kind = [symbol.kind, original.kind]
            .into_iter()
            .find(|&it| it != SymbolKind::Untyped);
        let size_bytes = if symbol.size_bytes == 0 {
            original.size_bytes
        } else {
            symbol.size_bytes
        };
        let written = (written.with_visibility(symbol.visibility))
            .with_kind(kind.unwrap_or(SymbolKind::Untyped))
            .with_size_bytes(size_bytes);
        Some(match symbol.binding {
            Some(binding) => written.with_binding(binding),
            None => written,
        })
    }

    /// The source map of the loaded sections. A run lasts until the next, or the end of its section.
    fn by_address(
        &mut self,
        address: impl Fn(usize) -> Option<u64>,
    ) -> Vec<(Range<u64>, SourcePlace)> {
        let loaded = take(&mut self.source_map)
            .into_iter()
            .filter_map(|(location, place)| {
                let section = &self.sections.all[location.section];
                let start =
                    address(location.section).filter(|_| section.kind != SectionKind::Unloaded)?;
                Some((start + location.offset..start + section.size_bytes, place))
            });
        let mut map = Vec::from_iter(loaded);
        map.sort_by_key(|(range, _)| range.start);
        map
    }
}
