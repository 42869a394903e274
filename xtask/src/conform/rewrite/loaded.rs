//! What a loader takes from a code object, read without the lifter.

use std::collections::BTreeMap;

use anyhow::Result;
use object::read::elf::{ElfFile64, SectionHeader, Sym};
use object::{
    LittleEndian as LE, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget,
    elf,
};

/// The contents of each section, and each exported symbol and relocation, by a name.
pub struct Loaded(BTreeMap<String, Vec<u8>>);

impl Loaded {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let (file, mut parts) = (ElfFile64::<LE>::parse(bytes)?, BTreeMap::new());
        for section in file.sections() {
            let (header, name) = (section.elf_section_header(), section.name()?);
            let is_own = matches!(
                header.sh_type(LE),
                elf::SHT_PROGBITS | elf::SHT_NOBITS | elf::SHT_NOTE
            );
            let is_loaded = header.sh_flags(LE) & u64::from(elf::SHF_ALLOC) != 0;
            // Call frame information is dropped, and `.room` stands for it.
            let is_compared = !matches!(name, ".relro_padding" | ".eh_frame" | ".room");
            if is_own && is_loaded && is_compared && section.size() != 0 {
                parts.insert(
                    format!("section {name} of {} bytes", section.size()),
                    section.data()?.to_vec(),
                );
            }
        }
        for symbol in file.dynamic_symbols() {
            let raw = symbol.elf_symbol();
            let section = symbol
                .section_index()
                .map(|it| file.section_by_index(it))
                .transpose()?;
            let (home, start) =
                section.map_or(Ok(("", 0)), |it| it.name().map(|name| (name, it.address())))?;
            let facts = (
                home,
                symbol.address() - start,
                symbol.size(),
                raw.st_info(),
                raw.st_visibility(),
            );
            parts.insert(format!("symbol {} {facts:?}", symbol.name()?), Vec::new());
        }
        for (address, relocation) in file.dynamic_relocations().into_iter().flatten() {
            let name = match (relocation.target(), file.dynamic_symbol_table()) {
                (RelocationTarget::Symbol(index), Some(table)) => {
                    table.symbol_by_index(index)?.name()?
                }
                _ => "",
            };
            let facts = (address, relocation.flags(), name, relocation.addend());
            parts.insert(format!("relocation {facts:?}"), Vec::new());
        }
        parts.insert("header".into(), [&bytes[..16], &bytes[48..52]].concat());
        Ok(Self(parts))
    }

    /// The first difference from `original`.
    pub fn difference(&self, original: &Self) -> Option<String> {
        for (name, bytes) in &original.0 {
            let Some(own) = self.0.get(name) else {
                return Some(format!("{name} is lost"));
            };
            if let Some(offset) = own.iter().zip(bytes).position(|(a, b)| a != b) {
                return Some(format!("{name} differs at {offset:#x}"));
            }
        }
        let added = self.0.keys().find(|&name| !original.0.contains_key(name));
        added.map(|name| format!("{name} is new"))
    }
}
