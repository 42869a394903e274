//! Writing a module as a linked code object.

use amdgpu_abi::KernelDescriptor;
use amdgpu_body::{BodyError, Fixup, FixupField, Label, Layout, Part, Place};
use amdgpu_object::write::{self, ObjectWriter, SectionId, SymbolId};
use amdgpu_object::{CodeObject, RelocationKind};
use foldhash::HashMap;

use super::error::{LiftError, Remark};
use super::image::Image;
use super::{Destination, Kernel, Link, Meaning, Module, Spot};

/// The writer, and what has been given to it.
struct Linker<'a> {
    module: &'a Module,
    layouts: &'a [Layout],
    writer: ObjectWriter,
    sections: Vec<SectionId>,
    symbols: Vec<SymbolId>,
    spots: HashMap<Spot, SymbolId>,
}

pub(super) fn relocation(field: FixupField, is_indirect: bool) -> RelocationKind {
    use RelocationKind::*;
    match (field, is_indirect) {
        (FixupField::Branch, _) => Rel16,
        (FixupField::Distance(Part::Low), false) => Rel32Lo,
        (FixupField::Distance(Part::High), false) => Rel32Hi,
        (FixupField::Distance(Part::Whole), false) => Rel64,
        (FixupField::Distance(Part::Low), true) => Gotpcrel32Lo,
        (FixupField::Distance(Part::High), true) => Gotpcrel32Hi,
        (FixupField::Distance(Part::Whole), true) => Gotpcrel,
        (FixupField::Address(Part::Low), _) => Abs32Lo,
        (FixupField::Address(Part::High), _) => Abs32Hi,
        (FixupField::Address(Part::Whole), _) => Abs64,
    }
}

impl Module {
    /// Lays every body out, and links a code object.
    ///
    /// # Errors
    ///
    /// An edit has moved code that an unfollowed address depends on, or has left a body that cannot
    /// be laid out; or an object that was not linked needs a function of another.
    pub fn code_object(&mut self) -> Result<Vec<u8>, LiftError> {
        let layouts = self.lay_out()?;
        let mut linker = Linker {
            module: self,
            layouts: &layouts,
            writer: ObjectWriter::new(self.target_id, self.version)?,
            sections: Vec::new(),
            symbols: Vec::new(),
            spots: HashMap::default(),
        };
        linker.add_sections()?;
        linker.add_symbols()?;
        linker.add_references()?;
        let file = linker.writer.finish()?;
        self.check_sections_stay(&file)?;
        Ok(file)
    }

    pub(super) fn lay_out(&mut self) -> Result<Vec<Layout>, LiftError> {
        let count = self.sections.len();
        let lay_out = |index: usize| {
            let layout = self.sections[index].body.lay_out();
            layout.map_err(|error| self.explain(index, error))
        };
        (0..count).map(lay_out).collect()
    }

    pub(super) fn explain(&self, section: usize, error: BodyError) -> LiftError {
        let address = error
            .origin()
            .map(|origin| self.address_of(section, origin));
        let is_cause = |remark: &&Remark| matches!((remark, error), (Remark::Unfollowed { from, .. }, BodyError::Moved { .. }) if Some(*from) == address);
        match self.remarks.iter().find(is_cause) {
            Some(&remark) => LiftError::Moved { remark },
            None => LiftError::Body { error, address },
        }
    }

    /// The remark about an address that may depend on the distances between sections.
    pub(super) fn tie_between_sections(&self) -> Option<Remark> {
        let ties = |remark: &&Remark| {
            matches!(
                remark,
                Remark::Unfollowed {
                    ties_sections: true,
                    ..
                }
            )
        };
        self.remarks
            .iter()
            .find(ties)
            .copied()
            .filter(|_| self.is_linked)
    }

    /// If there is such an address, checks that each loaded section of `file` is as far from the
    /// others as it was.
    pub(super) fn check_sections_stay(&self, file: &[u8]) -> Result<(), LiftError> {
        let Some(remark) = self.tie_between_sections() else {
            return Ok(());
        };
        let image = Image::read(&CodeObject::parse(file)?)?;
        let now: HashMap<_, _> = image
            .sections
            .iter()
            .map(|it| (&it.header.name, it.header.address))
            .collect();
        let loaded = self.sections.iter().map(|it| &it.header).filter(|it| {
            it.size_bytes != 0
                && !matches!(
                    it.kind,
                    write::SectionKind::Unloaded | write::SectionKind::Note
                )
        });
        let shifts =
            Vec::from_iter(loaded.map(|it| Some(now.get(&it.name)?.wrapping_sub(it.address))));
        match shifts.windows(2).all(|pair| pair[0] == pair[1]) {
            true => Ok(()),
            false => Err(LiftError::Moved { remark }),
        }
    }

    /// The descriptor as it is to be written, less its entry offset.
    pub(super) fn descriptor(&self, kernel: &Kernel, layouts: &[Layout]) -> KernelDescriptor {
        let entry = self.sections[kernel.section]
            .body
            .entries()
            .get(kernel.entry);
        let descriptor = entry.and_then(|entry| entry.descriptor).unwrap_or_default();
        let offset = |label| layouts[kernel.section].offset_of(label);
        match entry.and_then(|entry| offset(entry.end?)?.checked_sub(offset(entry.start)?)) {
            Some(size) if kernel.prefetches_code => {
                descriptor.with_prefetch_for(size, descriptor.target(self.target_id))
            }
            _ => descriptor,
        }
    }

    /// What a reference in `section` leads to.
    pub(super) fn link_of(&self, section: usize, place: Place) -> Result<Link, LiftError> {
        match place {
            Place::Symbol(symbol) => self
                .links
                .get(symbol.0 as usize)
                .copied()
                .ok_or(LiftError::ForeignReference),
            Place::Label(label) => Ok(Link {
                to: Destination::Spot(Spot {
                    section,
                    label,
                    addend: 0,
                }),
                is_indirect: false,
            }),
        }
    }

    pub(super) fn entry_spot(&self, kernel: &Kernel) -> Result<Spot, LiftError> {
        let entry = self.sections[kernel.section]
            .body
            .entries()
            .get(kernel.entry);
        Ok(Spot {
            section: kernel.section,
            label: entry.ok_or(LiftError::ForeignReference)?.start,
            addend: 0,
        })
    }
}

impl Linker<'_> {
    fn offset_of(&self, section: usize, label: Label) -> Result<u64, LiftError> {
        self.layouts[section]
            .offset_of(label)
            .ok_or(LiftError::ForeignReference)
    }

    fn offset(&self, spot: Spot) -> Result<u64, LiftError> {
        Ok(self
            .offset_of(spot.section, spot.label)?
            .wrapping_add_signed(spot.addend))
    }

    fn add_sections(&mut self) -> Result<(), LiftError> {
        let module = self.module;
        module
            .notes
            .iter()
            .for_each(|note| self.writer.add_metadata(note));
        let mut contents = Vec::from_iter(self.layouts.iter().map(|it| it.bytes().to_vec()));
        for kernel in &module.kernels {
            let start = self.offset(kernel.descriptor)? as usize;
            let room = contents[kernel.descriptor.section]
                .get_mut(start..)
                .and_then(|it| it.first_chunk_mut());
            *room.ok_or(LiftError::ForeignReference)? =
                module.descriptor(kernel, self.layouts).to_bytes();
        }
        for (section, bytes) in module.sections.iter().zip(contents) {
            let header = &section.header;
            let section = match header.is_zeroed {
                true => write::Section::zeroed(&header.name, header.size_bytes),
                false => write::Section::new(&header.name, header.kind, bytes),
            };
            let section = section.with_align_bytes(1 << header.log2_align_bytes);
            self.sections.push(self.writer.add_section(section));
        }
        Ok(())
    }

    fn add_symbols(&mut self) -> Result<(), LiftError> {
        for symbol in &self.module.symbols {
            let (it, mut size_bytes) = (&symbol.attributes, symbol.attributes.size_bytes);
            let written = match symbol.meaning {
                Meaning::At(spot) => {
                    let offset = self.offset(spot)?;
                    if let Some(end) = symbol.end {
                        size_bytes = self.offset_of(spot.section, end)?.saturating_sub(offset);
                    }
                    write::Symbol::at(&it.name, self.sections[spot.section], offset)
                }
                Meaning::Number(number) => write::Symbol::absolute(&it.name, number),
                Meaning::Undefined => write::Symbol::undefined(&it.name),
            };
            let written = written.with_kind(it.kind).with_size_bytes(size_bytes);
            let written = written
                .with_binding(it.binding)
                .with_visibility(it.visibility);
            self.symbols.push(self.writer.add_symbol(written));
        }
        Ok(())
    }

    fn symbol_for(&mut self, to: Destination) -> Result<SymbolId, LiftError> {
        let spot = match to {
            Destination::Symbol(index) => return Ok(self.symbols[index]),
            Destination::Spot(spot) => spot,
        };
        let unnamed = write::Symbol::unnamed(self.sections[spot.section], self.offset(spot)?);
        Ok(*self
            .spots
            .entry(spot)
            .or_insert_with(|| self.writer.add_symbol(unnamed)))
    }

    fn add_references(&mut self) -> Result<(), LiftError> {
        let module = self.module;
        for (section, layout) in self.layouts.iter().enumerate() {
            for &Fixup {
                offset,
                field,
                to,
                addend,
                ..
            } in layout.fixups()
            {
                let link = module.link_of(section, to)?;
                let (kind, symbol) = (
                    relocation(field, link.is_indirect),
                    self.symbol_for(link.to)?,
                );
                self.writer
                    .add_reference(self.sections[section], offset, kind, symbol, addend);
            }
        }
        let field = KernelDescriptor::ENTRY_FIELD_OFFSET_BYTES;
        for kernel in &module.kernels {
            let entry = self.symbol_for(Destination::Spot(module.entry_spot(kernel)?))?;
            let (section, offset) = (
                self.sections[kernel.descriptor.section],
                self.offset(kernel.descriptor)?,
            );
            self.writer.add_reference(
                section,
                offset + u64::from(field),
                RelocationKind::Rel64,
                entry,
                field.into(),
            );
        }
        Ok(())
    }
}
