//! Symbols, and the reading of names.

use std::borrow::Cow;

use object::LittleEndian as LE;
use object::elf::{self, Sym64};
use object::read::elf::Sym;

use super::location::Location;
use crate::error::{ObjectError, Result, within};
use crate::limits;
use crate::shader::CODE_HEADER_BYTES;

const STT_AMDGPU_HSA_KERNEL: u8 = 10;

/// A name for a place or a value in a code object, or for one that it expects from elsewhere.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol<'a> {
    name: Cow<'a, str>,
    kind: SymbolKind,
    binding: u8,
    is_undefined: bool,
    location: Option<Location>,
    value: u64,
    size_bytes: u64,
    /// It names the header before the code of one of Mesa's kernels.
    pub(crate) is_code_header: bool,
}

/// What a [`Symbol`] names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SymbolKind {
    /// A kernel or a device function.
    Function,
    /// A variable, a constant or a kernel descriptor.
    Data,
    /// A label or a number that was given no type.
    Untyped,
    /// The start of a section. Such a symbol has no name.
    Section,
    /// Anything else, such as the name of a source file.
    Other,
}

impl<'a> Symbol<'a> {
    /// The name, unless it is not UTF-8.
    pub(crate) fn borrowed_name(&self) -> Option<&'a str> {
        match self.name {
            Cow::Borrowed(name) => Some(name),
            Cow::Owned(_) => None,
        }
    }

    /// The name, mangled if it is C++. Bytes that are not UTF-8 are given as U+FFFD.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it names.
    pub fn kind(&self) -> SymbolKind {
        self.kind
    }

    /// Where it is. An undefined symbol, a plain number and a variable in LDS are nowhere.
    pub fn location(&self) -> Option<Location> {
        self.location
    }

    /// Its address, or the number that it stands for.
    pub fn value(&self) -> u64 {
        self.value
    }

    /// Its size. Assembly often leaves this 0.
    pub fn size_bytes(&self) -> u64 {
        self.size_bytes
    }

    /// Whether a linker or loader must find it elsewhere.
    pub fn is_undefined(&self) -> bool {
        self.is_undefined
    }

    /// Whether other objects cannot refer to it.
    pub fn is_local(&self) -> bool {
        self.binding == elf::STB_LOCAL
    }

    /// Whether another definition may replace it, and it may stay undefined.
    pub fn is_weak(&self) -> bool {
        self.binding == elf::STB_WEAK
    }
}

/// A symbol table and its strings.
#[derive(Default)]
pub(super) struct Symbols<'a> {
    pub entries: &'a [Sym64<LE>],
    pub names: &'a [u8],
}

impl<'a> Symbols<'a> {
    pub fn symbol(
        &self,
        index: usize,
        is_linked: bool,
        budget: &mut NameBudget,
    ) -> Result<Symbol<'a>> {
        let entry = self.entries.get(index).ok_or_else(|| {
            ObjectError::damaged("ELF file", format_args!("it has no symbol {index}"))
        })?;
        let location = location_of(entry, is_linked)?;
        let is_code_header = entry.st_type() == STT_AMDGPU_HSA_KERNEL;
        Ok(Symbol {
            name: String::from_utf8_lossy(budget.read(self.names, entry.st_name(LE))?),
            kind: kind_of(entry),
            binding: entry.st_bind(),
            is_undefined: entry.st_shndx(LE) == elf::SHN_UNDEF,
            location,
            value: entry.st_value(LE),
            size_bytes: if is_code_header {
                CODE_HEADER_BYTES
            } else {
                entry.st_size(LE)
            },
            is_code_header,
        })
    }
}

pub(super) fn kind_of(entry: &Sym64<LE>) -> SymbolKind {
    match entry.st_type() {
        elf::STT_FUNC => SymbolKind::Function,
        elf::STT_OBJECT | elf::STT_COMMON | STT_AMDGPU_HSA_KERNEL => SymbolKind::Data,
        elf::STT_NOTYPE => SymbolKind::Untyped,
        elf::STT_SECTION => SymbolKind::Section,
        _ => SymbolKind::Other,
    }
}

pub(super) fn location_of(entry: &Sym64<LE>, is_linked: bool) -> Result<Option<Location>> {
    let section = entry.st_shndx(LE);
    if section == elf::SHN_XINDEX && !is_linked {
        return Err(ObjectError::unsupported(
            "section index",
            section.into(),
            "an object with so many sections must be linked first",
        ));
    }
    let is_placed = matches!(section, 1..elf::SHN_LORESERVE | elf::SHN_XINDEX);
    Ok(is_placed.then(|| Location::new(is_linked, section.into(), entry.st_value(LE))))
}

/// Reads names, and stops when they add up to more than the file can account for.
pub(super) struct NameBudget {
    spent: u64,
    limit: u64,
}

impl NameBudget {
    pub fn of(file: &[u8]) -> Self {
        Self {
            spent: 0,
            limit: file.len() as u64 * limits::SYMBOL_NAME_RATIO,
        }
    }

    pub fn read<'a>(&mut self, names: &'a [u8], offset: u32) -> Result<&'a [u8]> {
        let rest = names.get(offset as usize..).unwrap_or_default();
        let end = memchr::memchr(0, rest).ok_or_else(|| {
            ObjectError::damaged("ELF file", "a symbol's name is outside the string table")
        })?;
        self.spent += end as u64;
        within("bytes of symbol names", self.spent, self.limit)?;
        Ok(&rest[..end])
    }
}
