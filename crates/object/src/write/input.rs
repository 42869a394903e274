//! What a code object is made from: sections, symbols and references.

use std::collections::HashSet;

use super::error::{ReferenceId, WriteError, within};
use crate::elf::{RelocationKind, SymbolKind};

/// The most bytes of a file or of its loaded image: what a 32-bit distance can span.
pub(super) const MAX_BYTES: u64 = i32::MAX as u64;

/// Names a section of an [`ObjectWriter`](super::ObjectWriter). It is a place in that writer's list,
/// so another writer takes it for its own if it has so many.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SectionId(pub(super) usize);

/// Names a symbol of an [`ObjectWriter`](super::ObjectWriter). It is a place in that writer's list,
/// so another writer takes it for its own if it has so many.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolId(pub(super) usize);

/// What a section holds, which decides where it is loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SectionKind {
    /// Instructions.
    Code,
    /// Constants and descriptors.
    ReadOnly,
    /// Variables.
    Data,
    /// ELF notes, with their headers.
    Note,
    /// What stays in the file, such as `.comment`.
    Unloaded,
}

/// A run of bytes that is placed as a whole.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Section {
    pub(super) name: String,
    pub(super) kind: SectionKind,
    /// `None` if the loader fills it with zeros.
    pub(super) bytes: Option<Vec<u8>>,
    pub(super) size_bytes: u64,
    pub(super) align_bytes: u64,
}

impl Section {
    /// A section with these contents, aligned to one byte.
    pub fn new(name: impl Into<String>, kind: SectionKind, bytes: Vec<u8>) -> Self {
        Self {
            name: name.into(),
            kind,
            size_bytes: bytes.len() as u64,
            bytes: Some(bytes),
            align_bytes: 1,
        }
    }

    /// Variables that start as zeros and take no room in the file, as in `.bss`.
    pub fn zeroed(name: impl Into<String>, size_bytes: u64) -> Self {
        Self {
            bytes: None,
            size_bytes,
            ..Self::new(name, SectionKind::Data, Vec::new())
        }
    }

    /// The power of two that its address is a multiple of.
    pub fn with_align_bytes(self, align_bytes: u64) -> Self {
        Self {
            align_bytes,
            ..self
        }
    }

    fn check(&self) -> Result<(), WriteError> {
        check_name("section", &self.name)?;
        if !self.align_bytes.is_power_of_two() {
            return Err(WriteError::Alignment {
                section: self.name.clone(),
                align_bytes: self.align_bytes,
            });
        }
        within("bytes of alignment", self.align_bytes, MAX_BYTES)?;
        within("bytes in a section", self.size_bytes, MAX_BYTES)
    }
}

/// Who may refer to a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Binding {
    /// Only this file.
    Local,
    /// Any file.
    Global,
    /// Any file, and it may be missing or replaced.
    Weak,
}

/// Whether the loader sees a symbol that is not local.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Visibility {
    /// It does, and it resolves pointers to the symbol by name.
    Default,
    /// It does, and references from this file stay in it.
    Protected,
    /// It does not.
    Hidden,
    /// It does not. This is `Hidden` by another name.
    Internal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    At(SectionId, u64),
    Absolute(u64),
    Undefined,
}

/// A name for a place or a number. It starts local, untyped and of size 0.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Symbol {
    pub(super) name: Option<String>,
    pub(super) place: Place,
    pub(super) binding: Binding,
    pub(super) visibility: Visibility,
    pub(super) kind: SymbolKind,
    pub(super) size_bytes: u64,
}

impl Symbol {
    fn new(name: Option<String>, place: Place) -> Self {
        Self {
            name,
            place,
            binding: Binding::Local,
            visibility: Visibility::Default,
            kind: SymbolKind::Untyped,
            size_bytes: 0,
        }
    }

    /// A place in a section.
    pub fn at(name: impl Into<String>, section: SectionId, offset_bytes: u64) -> Self {
        Self::new(Some(name.into()), Place::At(section, offset_bytes))
    }

    /// A place that references can name, and that no symbol table lists.
    pub fn unnamed(section: SectionId, offset_bytes: u64) -> Self {
        Self::new(None, Place::At(section, offset_bytes))
    }

    /// A number that does not move with the load address.
    pub fn absolute(name: impl Into<String>, value: u64) -> Self {
        Self::new(Some(name.into()), Place::Absolute(value))
    }

    /// A symbol that the loader must find elsewhere. It is global unless made weak.
    pub fn undefined(name: impl Into<String>) -> Self {
        Self::new(Some(name.into()), Place::Undefined).with_binding(Binding::Global)
    }

    /// Who may refer to it.
    pub fn with_binding(self, binding: Binding) -> Self {
        Self { binding, ..self }
    }

    /// Whether the loader sees it.
    pub fn with_visibility(self, visibility: Visibility) -> Self {
        Self { visibility, ..self }
    }

    /// What it names.
    pub fn with_kind(self, kind: SymbolKind) -> Self {
        Self { kind, ..self }
    }

    /// The size of what it names.
    pub fn with_size_bytes(self, size_bytes: u64) -> Self {
        Self { size_bytes, ..self }
    }

    /// Whether the loader sees it.
    pub(super) fn is_dynamic(&self) -> bool {
        let is_visible = match self.visibility {
            Visibility::Default => true,
            Visibility::Protected => self.place != Place::Undefined,
            Visibility::Hidden | Visibility::Internal => false,
        };
        is_visible && self.binding != Binding::Local && self.name.is_some()
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Reference {
    pub section: SectionId,
    pub offset_bytes: u64,
    pub kind: RelocationKind,
    pub symbol: SymbolId,
    pub addend: i64,
}

impl Reference {
    pub fn size_bytes(&self) -> u64 {
        match self.kind {
            RelocationKind::Rel16 => 2,
            RelocationKind::Abs64 | RelocationKind::Rel64 => 8,
            _ => 4,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Input {
    pub sections: Vec<Section>,
    pub symbols: Vec<Symbol>,
    pub references: Vec<Reference>,
}

impl Input {
    /// After this, every ID is in range and every reference lies within its section.
    pub fn check(&self) -> Result<(), WriteError> {
        self.sections.iter().try_for_each(Section::check)?;
        let section = |id: SectionId| self.sections.get(id.0).ok_or(WriteError::ForeignId);
        let mut shared_names = HashSet::new();
        for symbol in &self.symbols {
            if let Place::At(id, _) = symbol.place {
                section(id)?;
            }
            let Some(name) = &symbol.name else { continue };
            check_name("symbol", name)?;
            if matches!(symbol.kind, SymbolKind::Section | SymbolKind::Other) {
                return Err(WriteError::SymbolKind { name: name.clone() });
            }
            if symbol.binding != Binding::Local && !shared_names.insert(name) {
                return Err(WriteError::DuplicateSymbol { name: name.clone() });
            }
        }
        for (index, reference) in self.references.iter().enumerate() {
            (self.symbols.get(reference.symbol.0)).ok_or(WriteError::ForeignId)?;
            let (section, size_bytes) = (section(reference.section)?, reference.size_bytes());
            let room = section.bytes.as_ref().map_or(0, Vec::len) as u64;
            if reference.offset_bytes.saturating_add(size_bytes) > room {
                return Err(WriteError::OutsideSection {
                    reference: ReferenceId(index),
                    section: section.name.clone(),
                    offset_bytes: reference.offset_bytes,
                    size_bytes,
                });
            }
        }
        Ok(())
    }
}

fn check_name(what: &'static str, name: &str) -> Result<(), WriteError> {
    if name.is_empty() || name.contains('\0') {
        let name = name.to_owned();
        return Err(WriteError::Name { what, name });
    }
    Ok(())
}
