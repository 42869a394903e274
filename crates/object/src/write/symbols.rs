//! The two symbol tables: the loader's, with its hash tables, and the full one for tools.

use object::elf;
use object::write::StringId;
use object::write::elf::{SectionIndex, Sym, Writer};

use super::input::{Binding, Input, Place, SymbolId, Visibility};
use super::layout::{Layout, Role};
use super::references::{self, Base, Plan};
use crate::elf::SymbolKind;

const DYNAMIC_SECTION_SYMBOL: &str = "_DYNAMIC";
/// The sizes of `.gnu.hash` are those that `ld.lld` picks.
const SYMBOLS_PER_BUCKET: u32 = 4;
const BLOOM_BITS_PER_SYMBOL: u32 = 12;
const BLOOM_SHIFT: u32 = 26;

/// A symbol of the input or, without an ID, `_DYNAMIC`.
#[derive(Clone, Copy)]
struct Entry<'a> {
    id: Option<SymbolId>,
    name: &'a [u8],
    string: StringId,
}

/// The entries that follow the null symbol, local ones first.
pub(super) struct Table<'a> {
    entries: Vec<Entry<'a>>,
    locals: usize,
}

impl<'a> Table<'a> {
    /// The bytes of a string table that holds each name in full.
    pub fn names_len(&self) -> usize {
        1 + self
            .entries
            .iter()
            .map(|it| it.name.len() + 1)
            .sum::<usize>()
    }

    /// `.symtab`, where a hidden symbol has become local.
    pub fn full<'w>(input: &'a Input, writer: &mut Writer<'w>) -> Self
    where
        'a: 'w,
    {
        let is_local = |id: &SymbolId| !input.symbols[id.0].is_dynamic();
        let ids = (0..input.symbols.len()).map(SymbolId);
        let listed = ids.filter(|id| {
            let symbol = &input.symbols[id.0];
            symbol.name.is_some() && (symbol.place != Place::Undefined || symbol.is_dynamic())
        });
        let locals = listed.clone().filter(is_local).map(Some).chain([None]);
        let others = listed.filter(|id| !is_local(id)).map(Some);
        let entries = locals.clone().chain(others).map(|id| {
            writer.reserve_symbol_index(None);
            Entry::new(input, id, |name| writer.add_string(name))
        });
        Self {
            entries: entries.collect(),
            locals: locals.count(),
        }
    }

    /// The index of the first symbol that is not local.
    pub fn first_global(&self) -> u32 {
        self.locals as u32 + 1
    }

    /// With the null symbol.
    pub fn len(&self) -> u32 {
        self.entries.len() as u32 + 1
    }

    pub fn symbols(&self, input: &Input, layout: &Layout<'_>) -> impl Iterator<Item = Sym> {
        self.entries.iter().map(|entry| entry.symbol(input, layout))
    }
}

/// `.dynsym`: local and undefined symbols, then the defined ones in the order of their hash buckets.
pub(super) struct DynamicTable<'a> {
    pub table: Table<'a>,
    hashed: u32,
}

impl<'a> DynamicTable<'a> {
    pub fn new<'w>(input: &'a Input, plan: &Plan, writer: &mut Writer<'w>) -> Self
    where
        'a: 'w,
    {
        let needs_base = (plan.relocations.iter()).any(|it| it.base == Base::DynamicSection);
        let visible = (0..input.symbols.len()).filter(|&id| input.symbols[id].is_dynamic());
        let ids = (needs_base.then_some(None).into_iter()).chain(visible.map(SymbolId).map(Some));
        writer.require_dynstr();
        writer.reserve_null_dynamic_symbol_index();
        let entries = ids.map(|id| {
            writer.reserve_dynamic_symbol_index();
            Entry::new(input, id, |name| writer.add_dynamic_string(name))
        });
        let mut entries: Vec<_> = entries.collect();

        let is_hashed = |entry: &Entry<'_>| {
            (entry.id).is_some_and(|id| input.symbols[id.0].place != Place::Undefined)
        };
        let hashed = entries.iter().filter(|entry| is_hashed(entry)).count() as u32;
        let bucket = |entry: &Entry<'_>| elf::gnu_hash(entry.name) % bucket_count(hashed);
        entries.sort_by_cached_key(|entry| is_hashed(entry).then(|| bucket(entry)));
        let locals = needs_base.into();
        Self {
            table: Table { entries, locals },
            hashed,
        }
    }

    /// The index in this table of each symbol of the input.
    pub fn indices(&self, input: &Input) -> Vec<u32> {
        let mut indices = vec![0; input.symbols.len()];
        for (entry, index) in self.table.entries.iter().zip(1..) {
            if let Some(id) = entry.id {
                indices[id.0] = index;
            }
        }
        indices
    }

    /// The words of the Bloom filter, the buckets and the symbols of `.gnu.hash`.
    pub fn gnu_hash_counts(&self) -> (u32, u32, u32) {
        let words = (self.hashed * BLOOM_BITS_PER_SYMBOL / u64::BITS + 1).next_power_of_two();
        (words, bucket_count(self.hashed), self.hashed)
    }

    pub fn write_gnu_hash(&self, writer: &mut Writer<'_>) {
        let (words, buckets, symbols) = self.gnu_hash_counts();
        let first = self.table.len() - symbols;
        writer.write_gnu_hash(first, BLOOM_SHIFT, words, buckets, symbols, |index| {
            elf::gnu_hash(self.table.entries[(first - 1 + index) as usize].name)
        });
    }

    pub fn write_hash(&self, writer: &mut Writer<'_>) {
        writer.write_hash(self.table.len(), self.table.len(), |index| {
            Some(elf::hash(
                self.table.entries[index.checked_sub(1)? as usize].name,
            ))
        });
    }
}

fn bucket_count(symbols: u32) -> u32 {
    (symbols / SYMBOLS_PER_BUCKET).max(1)
}

impl<'a> Entry<'a> {
    fn new(input: &'a Input, id: Option<SymbolId>, add: impl FnOnce(&'a [u8]) -> StringId) -> Self {
        let name = id.and_then(|id| input.symbols[id.0].name.as_deref());
        let name = name.unwrap_or(DYNAMIC_SECTION_SYMBOL).as_bytes();
        let string = add(name);
        Self { id, name, string }
    }

    fn symbol(&self, input: &Input, layout: &Layout<'_>) -> Sym {
        let section = |output: usize| Some(SectionIndex(output as u32 + 1));
        let Some(id) = self.id else {
            let dynamic = (layout.outputs.iter()).position(|it| it.role == Role::Dynamic);
            // ROCm's loader takes an untyped symbol for an external one.
            return Sym {
                name: Some(self.string),
                section: dynamic.and_then(section),
                st_info: elf::STB_LOCAL << 4 | elf::STT_OBJECT,
                st_other: elf::STV_HIDDEN,
                st_shndx: 0,
                st_value: layout.address_of(Role::Dynamic),
                st_size: 0,
            };
        };
        let symbol = &input.symbols[id.0];
        let (section, st_shndx) = match symbol.place {
            Place::At(home, _) => (section(layout.output_index(home)), 0),
            Place::Absolute(_) => (None, elf::SHN_ABS),
            Place::Undefined => (None, elf::SHN_UNDEF),
        };
        let binding = match symbol.binding {
            _ if !symbol.is_dynamic() => elf::STB_LOCAL,
            Binding::Weak => elf::STB_WEAK,
            _ => elf::STB_GLOBAL,
        };
        let kind = match symbol.kind {
            // ROCm's loader takes a typed symbol for one of this file, and would give it address 0.
            _ if symbol.place == Place::Undefined => elf::STT_NOTYPE,
            SymbolKind::Function => elf::STT_FUNC,
            SymbolKind::Data => elf::STT_OBJECT,
            _ => elf::STT_NOTYPE,
        };
        Sym {
            name: Some(self.string),
            section,
            st_info: binding << 4 | kind,
            st_other: match symbol.visibility {
                Visibility::Default => elf::STV_DEFAULT,
                Visibility::Protected => elf::STV_PROTECTED,
                Visibility::Hidden => elf::STV_HIDDEN,
                Visibility::Internal => elf::STV_INTERNAL,
            },
            st_shndx,
            st_value: references::address(input, layout, id),
            st_size: symbol.size_bytes,
        }
    }
}
