//! Handing sections, symbols and references to the writer of code objects.

use std::fmt::Display;
use std::mem::take;
use std::ops::Range;

use amdgpu_body::is_faulty_branch;
use amdgpu_object::RelocationKind::{Abs32Hi, Abs32Lo, Abs64, Rel16};
use amdgpu_object::SymbolKind;
use amdgpu_object::write::{self, Binding, ObjectWriter, Placement, SectionId, SectionKind};
use amdgpu_operands::asm::assembler::Term;
use amdgpu_targets::Excerpt;
use foldhash::HashMap;

use super::{Finish, Link};
use crate::text::assembly::Assembly;
use crate::text::diagnostic::Diagnostic;
use crate::text::error::AssemblyError;
use crate::text::fault::{Fault, Rule, Weight};
use crate::text::log::Turn;
use crate::text::pieces::Position;
use crate::text::place::SourcePlace;
use crate::text::sections::{Nature, Section};
use crate::text::symbols::{Definition, SymbolId};

impl Finish<'_> {
    pub fn link(mut self) -> Result<Assembly, AssemblyError> {
        self.warn_of_listing();
        if self.has_errors() {
            return Err(AssemblyError::Refused(self.log.take_for_assembly()));
        }
        let mut writer = ObjectWriter::new(self.unit.target.id(), self.unit.version)?;
        let sections = self.add_sections(&mut writer);
        self.notes.iter().for_each(|it| writer.add_metadata(it));
        let symbols = self.add_symbols(&mut writer, &sections);

        let (links, mut references) = (take(&mut self.links), Vec::new());
        for link in &links {
            let at = self.unit.sections.position(link.location);
            let Some((section, symbol)) = sections[at.section].zip(symbols[link.symbol.0]) else {
                return Err(self.refuse(link, "this refers to a section that is not kept"));
            };
            references.push(writer.add_reference(
                section,
                at.offset,
                link.kind,
                symbol,
                link.addend,
            ));
        }
        let (object, placement) =
            writer.finish_with_placement().map_err(|error| {
                match references
                    .iter()
                    .position(|&it| Some(it) == error.reference())
                {
                    Some(index) => self.refuse(&links[index], error),
                    None => error.into(),
                }
            })?;

        let placed = |section: usize| placement.of(sections[section]?);
        let address = |at: Position| Some(placed(at.section)?.0.wrapping_add(at.offset));
        self.check_branches(&links, address)?;
        let code = placed(0).map_or(0..0, |(_, bytes)| bytes);
        let is_in_code = |link: &&Link| {
            let section = self.unit.sections.position(link.location).section;
            placed(section).is_some_and(|(_, bytes)| bytes == code)
        };
        let mut in_code = links.iter().filter(is_in_code);
        let unfilled = in_code
            .find(|it| matches!(it.kind, Abs32Lo | Abs32Hi | Abs64))
            .map(|link| {
                let message = "only a loader can fill in this address, and bare code has none";
                Diagnostic::error(link.place.clone(), Fault::new(Rule::Link, 0..0, message))
            });
        let undefined = self.undefined(links, &symbols, &placement);
        let mut fixes = take(&mut self.fixes);
        fixes.sort_by_key(|&(location, _)| {
            let at = self.unit.sections.position(location);
            (at.section, at.offset)
        });
        Ok(Assembly {
            code,
            object,
            target: self.unit.target_of_code(),
            warnings: self.log.take_for_assembly(),
            fixes: fixes.into_iter().map(|(_, fix)| fix).collect(),
            allocations: take(&mut self.allocations),
            unfilled,
            source_map: self.by_address(|section| Some(placed(section)?.0)),
            included: self.signs.included,
            undefined,
        })
    }

    /// Refuses a branch to another section that the processor would take wrongly.
    fn check_branches(
        &mut self,
        links: &[Link],
        address: impl Fn(Position) -> Option<u64>,
    ) -> Result<(), AssemblyError> {
        for link in links.iter().filter(|it| it.kind == Rel16) {
            let value = self.unit.value_of(link.symbol).ok();
            let to = value.and_then(|it| address(self.unit.position(it)?));
            let ends = to.zip(address(self.unit.sections.position(link.location)));
            let distance = ends.map_or(0, |(to, from)| {
                (to.wrapping_sub(from + 4) as i64).wrapping_add(link.addend)
            });
            if distance % 4 != 0 || is_faulty_branch(distance / 4, self.unit.target.processor()) {
                let message =
                    format!("the processor cannot branch {distance} bytes to another section");
                return Err(self.refuse(link, message));
            }
        }
        Ok(())
    }

    fn refuse(&mut self, link: &Link, message: impl Display) -> AssemblyError {
        (self.log).add(
            link.turn,
            link.place.clone(),
            Fault::new(Rule::Link, 0..0, message),
        );
        AssemblyError::Refused(self.log.take_for_assembly())
    }

    fn warn_of_listing(&mut self) {
        let message = "this is a listing, which has no kernel: its descriptors, metadata and data \
                       are missing; `gfxq disasm --source` prints assembly that has them";
        if let Some(place) = self
            .signs
            .listed_instruction
            .take()
            .filter(|_| !self.signs.is_whole)
        {
            let fault = Fault::new(Rule::Listing, 0..0, message).weighing(Weight::Warning);
            self.log.add(Turn::default(), place, fault);
        }
    }

    /// The first use of each symbol that is left for the loader to find, with a warning.
    fn undefined(
        &mut self,
        links: Vec<Link>,
        symbols: &[Option<write::SymbolId>],
        placement: &Placement,
    ) -> Vec<(Box<str>, SourcePlace)> {
        let (mut is_seen, mut undefined) = (vec![false; symbols.len()], Vec::new());
        for link in links {
            let symbol = &self.unit.expressions.symbols[link.symbol];
            if symbols[link.symbol.0].is_some_and(|it| placement.defines(it))
                || std::mem::replace(&mut is_seen[link.symbol.0], true)
            {
                continue;
            }
            if symbol.binding != Some(Binding::Weak) {
                let name = Excerpt::new(&symbol.name);
                let message = format!("`{name}` is not defined here, so the loader must find it");
                let fault = Fault::new(Rule::SYMBOL, 0..0, message).weighing(Weight::External);
                self.log.add(link.turn, link.place.clone(), fault);
            }
            undefined.push((symbol.name.clone(), link.place));
        }
        undefined
    }

    /// Debug information is left out, as are the empty sections that compilers use as marks.
    fn add_sections(&mut self, writer: &mut ObjectWriter) -> Vec<Option<SectionId>> {
        share_natures(&mut self.unit.sections.all);
        let sections = self.unit.sections.all.iter_mut().map(|it| {
            let section = match it.nature.kind {
                _ if it.within.is_some() => return None,
                SectionKind::Unloaded if it.size_bytes == 0 || it.is_debug() => return None,
                _ if it.nature.is_zeroed => write::Section::zeroed(&*it.name, it.size_bytes),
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
        let mut is_needed = vec![false; self.unit.expressions.symbols.all.len()];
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
        self.unit.expressions.symbols.update(id);
        let symbol = &mut self.unit.expressions.symbols[id];
        let is_only_weak = symbol.has_weak_reference
            && (symbol.definition, symbol.binding, symbol.node) == (Definition::None, None, None);
        if is_only_weak {
            (symbol.binding, symbol.is_listed) = (Some(Binding::Weak), is_needed);
        }
        let value = match symbol.definition {
            _ if !is_needed && !symbol.is_listed => return None,
            // ELF gives such a symbol its alignment for a value.
            Definition::Lds { align_bytes } => {
                symbol.binding?;
                self.unit.evaluate(Term::Known(align_bytes.into()))
            }
            _ => self.unit.value_of(id),
        };
        let (value, symbols) = (value.ok()?, &self.unit.expressions.symbols);
        let (symbol, name) = (&symbols[id], &*symbols[id].name);
        let written = match (value.as_number(), self.unit.position(value)) {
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
        let loaded = take(&mut self.unit.source_map)
            .into_iter()
            .filter_map(|(location, place)| {
                let location = self.unit.sections.position(location);
                let section = &self.unit.sections.all[location.section];
                let start = address(location.section)
                    .filter(|_| section.nature.kind != SectionKind::Unloaded)?;
                Some((start + location.offset..start + section.size_bytes, place))
            });
        let mut map = Vec::from_iter(loaded);
        map.sort_by_key(|(range, _)| range.start);
        map
    }
}

/// A linker joins the sections of one name, so one that has no flags is loaded with its namesakes.
fn share_natures(sections: &mut [Section]) {
    let mut loaded = HashMap::<String, Nature>::default();
    for section in sections
        .iter()
        .filter(|it| it.nature.kind != SectionKind::Unloaded)
    {
        let nature = loaded.entry(section.name.clone());
        nature.or_insert(Nature::stored(section.nature.kind));
    }
    for section in sections
        .iter_mut()
        .filter(|it| it.nature.kind == SectionKind::Unloaded)
    {
        section.nature = *loaded.get(&section.name).unwrap_or(&section.nature);
    }
}
