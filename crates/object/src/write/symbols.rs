//! The two symbol tables: the loader's, with its hash tables, and the full one for tools.

use object::elf;

use super::input::{Binding, Input, Place, SymbolId, Visibility};
use super::layout::{Layout, Role};
use super::records::{Strings, Sym, fill, half, long, word};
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
}

/// The entries that follow the null symbol, local ones first.
pub(super) struct Table<'a> {
    entries: Vec<Entry<'a>>,
    locals: usize,
}

impl<'a> Table<'a> {
    pub fn names(&self) -> Strings<impl Iterator<Item = &[u8]> + Clone> {
        Strings(self.entries.iter().map(|it| it.name))
    }

    /// `.symtab`, where a hidden symbol has become local.
    pub fn full(input: &'a Input) -> Self {
        let is_local = |id: &SymbolId| !input.symbols[id.0].is_dynamic();
        let ids = (0..input.symbols.len()).map(SymbolId);
        let listed = ids.filter(|id| {
            let symbol = &input.symbols[id.0];
            symbol.name.is_some() && (symbol.place != Place::Undefined || symbol.is_dynamic())
        });
        let locals = listed.clone().filter(is_local).map(Some).chain([None]);
        let others = listed.filter(|id| !is_local(id)).map(Some);
        let entries = locals.clone().chain(others).map(|id| Entry::new(input, id));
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

    /// `place` holds zeros, as the null symbol does.
    pub fn write(&self, input: &Input, layout: &Layout<'_>, place: &mut [u8]) {
        let entries = self.entries.iter().zip(self.names().offsets());
        let symbols = entries.map(|(entry, name)| entry.symbol(input, layout, name));
        fill(&mut place[size_of::<Sym>()..], symbols);
    }
}

/// `.dynsym`: local and undefined symbols, then the defined ones in the order of their hash buckets.
pub(super) struct DynamicTable<'a> {
    pub table: Table<'a>,
    hashed: u32,
}

impl<'a> DynamicTable<'a> {
    pub fn new(input: &'a Input, plan: &Plan) -> Self {
        let needs_base = (plan.relocations.iter()).any(|it| it.base == Base::DynamicSection);
        let visible = (0..input.symbols.len()).filter(|&id| input.symbols[id].is_dynamic());
        let ids = (needs_base.then_some(None).into_iter()).chain(visible.map(SymbolId).map(Some));
        let mut entries = Vec::from_iter(ids.map(|id| Entry::new(input, id)));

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

    fn bloom_words(&self) -> u32 {
        (self.hashed * BLOOM_BITS_PER_SYMBOL / u64::BITS + 1).next_power_of_two()
    }

    pub fn gnu_hash_bytes(&self) -> usize {
        4 * (4 + 2 * self.bloom_words() + bucket_count(self.hashed) + self.hashed) as usize
    }

    /// Four counts, a Bloom filter, each bucket's first symbol, and each symbol's hash, which is
    /// odd only at the end of a bucket.
    pub fn write_gnu_hash(&self, place: &mut [u8]) {
        let (words, buckets) = (self.bloom_words(), bucket_count(self.hashed));
        let first = self.table.len() - self.hashed;
        let mut table = vec![0; place.len() / 4];
        table[..4].copy_from_slice(&[buckets, first, words, BLOOM_SHIFT]);
        let (bloom, rest) = table[4..].split_at_mut(2 * words as usize);
        let (starts, hashes) = rest.split_at_mut(buckets as usize);
        let entries = self.table.entries[first as usize - 1..].iter();
        for (index, entry) in entries.enumerate().rev() {
            let hash = elf::gnu_hash(entry.name);
            for bit in [hash, hash >> BLOOM_SHIFT].map(|it| it % u64::BITS) {
                bloom[(hash / u64::BITS % words * 2 + bit / 32) as usize] |= 1 << (bit % 32);
            }
            let start = &mut starts[(hash % buckets) as usize];
            hashes[index] = hash & !1 | u32::from(*start == 0);
            *start = first + index as u32;
        }
        fill(place, table.into_iter().map(word));
    }

    pub fn hash_bytes(&self) -> usize {
        4 * (2 + 2 * self.table.len() as usize)
    }

    /// Two counts, each bucket's last symbol, and for each symbol the one before it in its bucket.
    pub fn write_hash(&self, place: &mut [u8]) {
        let count = self.table.len();
        let mut table = vec![0; place.len() / 4];
        table[..2].fill(count);
        let (buckets, chain) = table[2..].split_at_mut(count as usize);
        for (entry, index) in self.table.entries.iter().zip(1..) {
            let bucket = &mut buckets[(elf::hash(entry.name) % count) as usize];
            chain[index as usize] = std::mem::replace(bucket, index);
        }
        fill(place, table.into_iter().map(word));
    }
}

fn bucket_count(symbols: u32) -> u32 {
    (symbols / SYMBOLS_PER_BUCKET).max(1)
}

impl<'a> Entry<'a> {
    fn new(input: &'a Input, id: Option<SymbolId>) -> Self {
        let name = id.and_then(|id| input.symbols[id.0].name.as_deref());
        let name = name.unwrap_or(DYNAMIC_SECTION_SYMBOL).as_bytes();
        Self { id, name }
    }

    fn symbol(&self, input: &Input, layout: &Layout<'_>, name: u32) -> Sym {
        let section = |output: usize| output as u16 + 1;
        let Some(id) = self.id else {
            let dynamic = (layout.outputs.iter()).position(|it| it.role == Role::Dynamic);
            // ROCm's loader takes an untyped symbol for an external one.
            return Sym {
                st_name: word(name),
                st_info: elf::STB_LOCAL << 4 | elf::STT_OBJECT,
                st_other: elf::STV_HIDDEN,
                st_shndx: half(dynamic.map_or(elf::SHN_UNDEF, section)),
                st_value: long(layout.address_of(Role::Dynamic)),
                st_size: long(0),
            };
        };
        let symbol = &input.symbols[id.0];
        let section = match symbol.place {
            Place::At(home, _) => section(layout.output_index(home)),
            Place::Absolute(_) => elf::SHN_ABS,
            Place::Undefined => elf::SHN_UNDEF,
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
            st_name: word(name),
            st_info: binding << 4 | kind,
            st_other: match symbol.visibility {
                Visibility::Default => elf::STV_DEFAULT,
                Visibility::Protected => elf::STV_PROTECTED,
                Visibility::Hidden => elf::STV_HIDDEN,
                Visibility::Internal => elf::STV_INTERNAL,
            },
            st_shndx: half(section),
            st_value: long(references::address(input, layout, id)),
            st_size: long(symbol.size_bytes),
        }
    }
}
