//! What the linker adds for the loader: its own sections, the dynamic entries and the relocations.

use object::{I64, LittleEndian, elf};

use super::input::Input;
use super::layout::{FINI_ARRAY, INIT_ARRAY, Layout, Output, Role};
use super::records::{Rela, Sym, long};
use super::references::{Base, GOT_ENTRY_BYTES, Plan};
use super::symbols::DynamicTable;
use crate::elf::RelocationKind;

/// The linker's own sections, in order. The size of `.dynamic` is still to be set.
pub(super) fn sections<'a>(
    plan: &Plan,
    symbols: &DynamicTable<'_>,
) -> impl Iterator<Item = Output<'a>> + use<'a> {
    let relocations = plan.relocations.len() * size_of::<Rela>();
    let got = plan.got.len() * GOT_ENTRY_BYTES as usize;
    let (table, names) = (
        symbols.table.len() as usize,
        symbols.table.names().size() as usize,
    );
    [
        (".dynsym", Role::DynamicSymbols, 8, table * size_of::<Sym>()),
        (".gnu.hash", Role::GnuHash, 8, symbols.gnu_hash_bytes()),
        (".hash", Role::Hash, 4, symbols.hash_bytes()),
        (".dynstr", Role::DynamicStrings, 1, names),
        (".rela.dyn", Role::Relocations, 8, relocations),
        (".dynamic", Role::Dynamic, 8, 0),
        (".got", Role::Got, 8, got),
        (".relro_padding", Role::RelocatedPadding, 1, 0),
    ]
    .into_iter()
    .filter(|&(_, role, _, size)| size != 0 || !matches!(role, Role::Relocations | Role::Got))
    .map(|(name, role, align, size)| Output::new(name, role, align, size as u64))
}

/// The tags and values of `.dynamic`. Their number does not depend on the addresses.
pub(super) fn entries(plan: &Plan, layout: &Layout<'_>) -> Vec<(u32, u64)> {
    let mut entries = Vec::with_capacity(8);
    if plan.patches_read_only {
        entries.push((elf::DT_FLAGS, elf::DF_TEXTREL.into()));
    }
    if let Some(relocations) = layout.find(Role::Relocations) {
        entries.extend([
            (elf::DT_RELA, relocations.address),
            (elf::DT_RELASZ, relocations.size),
            (elf::DT_RELAENT, size_of::<Rela>() as u64),
        ]);
        let relative = (plan.relocations.iter()).filter(|it| it.kind == RelocationKind::Relative64);
        let relative = relative.count() as u64;
        entries.extend((relative != 0).then_some((elf::DT_RELACOUNT, relative)));
    }
    let strings = layout.find(Role::DynamicStrings);
    entries.extend([
        (elf::DT_SYMTAB, layout.address_of(Role::DynamicSymbols)),
        (elf::DT_SYMENT, size_of::<Sym>() as u64),
        (elf::DT_STRTAB, layout.address_of(Role::DynamicStrings)),
        (elf::DT_STRSZ, strings.map_or(0, |strings| strings.size)),
    ]);
    entries.extend(plan.patches_read_only.then_some((elf::DT_TEXTREL, 0)));
    entries.extend([
        (elf::DT_GNU_HASH, layout.address_of(Role::GnuHash)),
        (elf::DT_HASH, layout.address_of(Role::Hash)),
    ]);
    for (name, start, size) in [
        (INIT_ARRAY, elf::DT_INIT_ARRAY, elf::DT_INIT_ARRAYSZ),
        (FINI_ARRAY, elf::DT_FINI_ARRAY, elf::DT_FINI_ARRAYSZ),
    ] {
        let is_array = |it: &&Output<'_>| it.role == Role::Relocated && it.name == name;
        if let Some(array) = layout.outputs.iter().find(is_array) {
            entries.extend([(start, array.address), (size, array.size)]);
        }
    }
    entries.push((elf::DT_NULL, 0));
    entries
}

/// The entries of `.rela.dyn`. Those without a symbol come first, as `DT_RELACOUNT` promises.
pub(super) fn relocations(
    input: &Input,
    plan: &Plan,
    layout: &Layout<'_>,
    symbols: &DynamicTable<'_>,
) -> impl Iterator<Item = Rela> {
    let indices = symbols.indices(input);
    let entries = plan.relocations.iter().map(|relocation| {
        let (offset, addend) = plan.locate(relocation, input, layout);
        let symbol = match relocation.base {
            Base::LoadAddress => 0,
            Base::DynamicSection => 1,
            Base::Symbol(id) => indices[id.0],
        };
        (symbol, offset, relocation.kind, addend)
    });
    let mut entries = Vec::from_iter(entries);
    entries.sort_by_key(|&(symbol, offset, ..)| (symbol, offset));
    entries
        .into_iter()
        .map(|(symbol, offset, kind, addend)| Rela {
            r_offset: long(offset),
            r_info: Rela::r_info(LittleEndian, false, symbol, kind as u32),
            r_addend: I64::new(LittleEndian, addend),
        })
}
