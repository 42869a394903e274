//! Resolving references: by the writer where the value is the same at any load address, and
//! otherwise by the loader, through a dynamic relocation.
//!
//! `ld.lld` refuses three things that ROCm's loader can serve, and they are linked here: the halves
//! of an address, an address in a read-only section, and a distance to an exported symbol.

use std::collections::HashMap;

use super::error::{ReferenceId, WriteError};
use super::input::{Binding, Input, Place, Reference, SectionKind, SymbolId, Visibility};
use super::layout::{Layout, Role};
use crate::elf::{RelocationKind as Kind, SymbolKind};

pub(super) const GOT_ENTRY_BYTES: u64 = 8;

/// What the loader adds a relocation's addend to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Base {
    LoadAddress,
    /// Only a whole address can be relative to the load address, so halves use `_DYNAMIC`.
    DynamicSection,
    Symbol(SymbolId),
}

#[derive(Clone, Copy)]
enum Site {
    Field(Reference),
    GotEntry(usize),
}

pub(super) struct Relocation {
    site: Site,
    pub kind: Kind,
    pub base: Base,
}

#[derive(Default)]
pub(super) struct Plan {
    pub got: Vec<SymbolId>,
    got_index: HashMap<SymbolId, usize>,
    pub relocations: Vec<Relocation>,
    /// Whether the loader must write to a section that is read-only.
    pub patches_read_only: bool,
    patches: Vec<ReferenceId>,
}

impl Plan {
    pub fn new(input: &Input) -> Result<Self, WriteError> {
        let mut plan = Self::default();
        for (index, reference) in input.references.iter().enumerate() {
            let id = ReferenceId(index);
            plan.add(input, id, *reference)
                .map_err(|reason| WriteError::Unlinkable {
                    reference: id,
                    symbol: name(input, reference.symbol),
                    reason,
                })?;
        }
        plan.arrange_got(input);
        Ok(plan)
    }

    fn add(&mut self, input: &Input, id: ReferenceId, it: Reference) -> Result<(), &'static str> {
        let (symbol, section) = (&input.symbols[it.symbol.0], &input.sections[it.section.0]);
        if matches!(it.kind, Kind::None | Kind::Relative64) {
            return Err("its kind is one that takes no symbol");
        }
        if section.kind == SectionKind::Unloaded {
            self.patches.push(id);
            return Ok(());
        }
        match symbol.place {
            Place::Undefined if !symbol.is_dynamic() => {
                return Err("it is not defined here, and is local, hidden or protected");
            }
            Place::At(home, _) if input.sections[home.0].kind == SectionKind::Unloaded => {
                return Err("its section is not loaded");
            }
            _ => {}
        }
        match (it.kind, symbol.place) {
            (Kind::Gotpcrel | Kind::Gotpcrel32Lo | Kind::Gotpcrel32Hi, _) => {
                self.got.push(it.symbol);
            }
            (Kind::Abs32 | Kind::Abs32Lo | Kind::Abs32Hi | Kind::Abs64, Place::Absolute(_)) => {}
            (Kind::Abs32, _) => {
                return Err("an address needs 64 bits; use @abs32@lo and @abs32@hi");
            }
            (Kind::Abs32Lo | Kind::Abs32Hi | Kind::Abs64, _) => {
                self.patches_read_only |= section.kind != SectionKind::Data;
                self.relocate(input, Site::Field(it), it.kind, it.symbol);
                return Ok(());
            }
            (_, Place::At(..)) => {}
            (_, Place::Undefined) => {
                return Err("it is not defined here, so the distance to it is not known");
            }
            (_, Place::Absolute(_)) => {
                return Err("it is a number, so the distance to it depends on the load address");
            }
        }
        self.patches.push(id);
        Ok(())
    }

    /// Gives each symbol one entry, in `ld.lld`'s order: local symbols last.
    fn arrange_got(&mut self, input: &Input) {
        self.got
            .sort_by_key(|id| (input.symbols[id.0].binding == Binding::Local, id.0));
        self.got.dedup();
        for (index, symbol) in self.got.clone().into_iter().enumerate() {
            self.got_index.insert(symbol, index);
            if !matches!(input.symbols[symbol.0].place, Place::Absolute(_)) {
                self.relocate(input, Site::GotEntry(index), Kind::Abs64, symbol);
            }
        }
    }

    fn relocate(&mut self, input: &Input, site: Site, kind: Kind, id: SymbolId) {
        let symbol = &input.symbols[id.0];
        // ROCm's loader takes an untyped symbol for one of another file, and would not find it.
        let is_untyped_here =
            symbol.kind == SymbolKind::Untyped && symbol.place != Place::Undefined;
        let is_by_name =
            symbol.is_dynamic() && symbol.visibility == Visibility::Default && !is_untyped_here;
        let half_base = match symbol.place {
            Place::Undefined => Base::Symbol(id),
            _ => Base::DynamicSection,
        };
        let (kind, base) = match kind {
            Kind::Abs32Lo | Kind::Abs32Hi => (kind, half_base),
            _ if is_by_name => (Kind::Abs64, Base::Symbol(id)),
            _ => (Kind::Relative64, Base::LoadAddress),
        };
        self.relocations.push(Relocation { site, kind, base });
    }

    /// Writes each value that is known into `file`.
    pub fn patch(
        &self,
        input: &Input,
        layout: &Layout<'_>,
        file: &mut [u8],
    ) -> Result<(), WriteError> {
        let mut put = |offset: u64, value: u64, size: u64| {
            let (offset, size) = (offset as usize, size as usize);
            file[offset..offset + size].copy_from_slice(&value.to_le_bytes()[..size]);
        };
        for &id in &self.patches {
            let it = input.references[id.0];
            let offset = layout.file_offset(it.section) + it.offset_bytes;
            put(
                offset,
                self.value(input, layout, id)? as u64,
                it.size_bytes(),
            );
        }
        let got = layout.find(Role::Got).map_or(0, |got| got.offset);
        for (symbol, index) in self.got.iter().zip(0..) {
            if let Place::Absolute(value) = input.symbols[symbol.0].place {
                put(got + index * GOT_ENTRY_BYTES, value, GOT_ENTRY_BYTES);
            }
        }
        Ok(())
    }

    fn value(
        &self,
        input: &Input,
        layout: &Layout<'_>,
        id: ReferenceId,
    ) -> Result<i64, WriteError> {
        let it = input.references[id.0];
        let target = match (it.kind, self.got_index.get(&it.symbol)) {
            (Kind::Gotpcrel | Kind::Gotpcrel32Lo | Kind::Gotpcrel32Hi, Some(&index)) => {
                Site::GotEntry(index).address(layout)
            }
            _ => address(input, layout, it.symbol),
        };
        let absolute = (target as i64).wrapping_add(it.addend);
        let relative = absolute.wrapping_sub(Site::Field(it).address(layout) as i64);
        let fit = |value: i64, bits: u32, most: i64| {
            if (-(1 << (bits - 1))..=most).contains(&value) {
                return Ok(value);
            }
            Err(WriteError::OutOfRange {
                reference: id,
                symbol: name(input, it.symbol),
                value,
                bits,
            })
        };
        match it.kind {
            Kind::Abs32 => fit(absolute, 32, u32::MAX.into()),
            Kind::Abs32Lo | Kind::Abs64 => Ok(absolute),
            Kind::Abs32Hi => Ok(absolute >> 32),
            Kind::Rel16 => fit(relative.wrapping_sub(4) / 4, 16, i16::MAX.into()),
            Kind::Rel32 | Kind::Gotpcrel => fit(relative, 32, i32::MAX.into()),
            Kind::Rel32Hi | Kind::Gotpcrel32Hi => Ok(relative >> 32),
            _ => Ok(relative),
        }
    }

    /// The address that `relocation` patches, and its addend.
    pub fn locate(
        &self,
        relocation: &Relocation,
        input: &Input,
        layout: &Layout<'_>,
    ) -> (u64, i64) {
        let (symbol, addend) = match relocation.site {
            Site::Field(reference) => (reference.symbol, reference.addend),
            Site::GotEntry(index) => (self.got[index], 0),
        };
        let target = address(input, layout, symbol);
        let past_base = match relocation.base {
            Base::LoadAddress => target,
            Base::DynamicSection => target.wrapping_sub(layout.address_of(Role::Dynamic)),
            Base::Symbol(_) => 0,
        };
        let site = relocation.site.address(layout);
        (site, addend.wrapping_add(past_base as i64))
    }
}

impl Site {
    fn address(self, layout: &Layout<'_>) -> u64 {
        match self {
            Self::Field(reference) => layout.address(reference.section) + reference.offset_bytes,
            Self::GotEntry(index) => layout.address_of(Role::Got) + index as u64 * GOT_ENTRY_BYTES,
        }
    }
}

pub(super) fn address(input: &Input, layout: &Layout<'_>, symbol: SymbolId) -> u64 {
    match input.symbols[symbol.0].place {
        Place::At(section, offset) => layout.address(section).wrapping_add(offset),
        Place::Absolute(value) => value,
        Place::Undefined => 0,
    }
}

fn name(input: &Input, symbol: SymbolId) -> String {
    input.symbols[symbol.0].name.clone().unwrap_or_default()
}
