//! Writes the ELF file: reserves room for every part, writes each once, and patches the references.

use amdgpu_targets::{CodeObjectVersion, TargetId};
use object::write::elf::{FileHeader, SectionHeader, Writer};
use object::{Endianness, elf};

use super::dynamic;
use super::error::{WriteError, within};
use super::input::{Input, MAX_BYTES, SectionId};
use super::layout::{CLASS, FINI_ARRAY, INIT_ARRAY, Layout, Load, Output, Placement, Role};
use super::references::Plan;
use super::symbols::{DynamicTable, Table};
use crate::code_object::ELFOSABI_AMDGPU_HSA;

/// A dynamic symbol cannot name a section past these, and three tables follow them.
const MAX_SECTIONS: u64 = elf::SHN_LORESERVE as u64 - 5;

struct Linked<'a> {
    input: &'a Input,
    plan: Plan,
    layout: Layout<'a>,
    dynamic_symbols: DynamicTable<'a>,
}

pub(super) fn file(
    input: &Input,
    target_id: TargetId,
    version: CodeObjectVersion,
) -> Result<(Vec<u8>, Placement), WriteError> {
    let mut file = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut file);
    let plan = Plan::new(input)?;
    let dynamic_symbols = DynamicTable::new(input, &plan, &mut writer);
    let layout = Layout::new(input, dynamic::sections(&plan, &dynamic_symbols));
    within("sections", layout.outputs.len() as u64, MAX_SECTIONS)?;
    let mut linked = Linked {
        input,
        plan,
        layout,
        dynamic_symbols,
    };
    linked.reserve(&mut writer)?;

    let names = linked.layout.outputs.iter().map(|output| {
        writer.reserve_section_index();
        writer.add_section_name(output.name.as_bytes())
    });
    let names: Vec<_> = names.collect();
    let symbols = Table::full(input, &mut writer);
    writer.reserve_symtab_section_index();
    writer.reserve_shstrtab_section_index();
    writer.reserve_strtab_section_index();
    writer.reserve_symtab();
    writer.reserve_shstrtab();
    writer.reserve_strtab();
    writer.reserve_section_headers();

    let header = FileHeader {
        os_abi: ELFOSABI_AMDGPU_HSA,
        abi_version: version.elf_abi_version(),
        e_type: elf::ET_DYN,
        e_machine: elf::EM_AMDGPU,
        e_entry: 0,
        e_flags: target_id.elf_flags(),
    };
    (writer.write_file_header(&header)).expect("nothing is reserved before the header");
    for segment in linked.layout.segments() {
        writer.write_program_header(&segment);
    }
    linked.write_sections(&mut writer);
    writer.write_null_symbol();
    for symbol in symbols.symbols(input, &linked.layout) {
        writer.write_symbol(&symbol);
    }
    writer.write_shstrtab();
    writer.write_strtab();
    writer.write_null_section_header();
    for (output, name) in linked.layout.outputs.iter().zip(names) {
        let name = Some(name);
        writer.write_section_header(&SectionHeader {
            name,
            ..linked.header(output)
        });
    }
    writer.write_symtab_section_header(symbols.first_global());
    writer.write_shstrtab_section_header();
    writer.write_strtab_section_header();

    for (index, section) in input.sections.iter().enumerate() {
        if let Some(bytes) = &section.bytes {
            let start = linked.layout.file_offset(SectionId(index)) as usize;
            file[start..start + bytes.len()].copy_from_slice(bytes);
        }
    }
    linked.plan.patch(input, &linked.layout, &mut file)?;
    Ok((file, linked.layout.placement(input)))
}

impl Linked<'_> {
    fn reserve(&mut self, writer: &mut Writer<'_>) -> Result<(), WriteError> {
        let entries = dynamic::entries(&self.plan, &self.layout).len();
        self.resize(Role::Dynamic, entries * CLASS.dyn_size());
        writer.reserve_file_header();
        writer.reserve_program_headers(self.layout.segments().len() as u32);
        let start = writer.reserved_len() as u64 + self.layout.spare_header_bytes();

        // The size of `.dynstr` is known only once it is reserved, so what follows is placed twice.
        self.layout.place(start);
        let tables = self.layout.find(Role::DynamicSymbols);
        writer.reserve_until(tables.map_or(start, |tables| tables.offset) as usize);
        let (words, buckets, hashed) = self.dynamic_symbols.gnu_hash_counts();
        let count = self.dynamic_symbols.table.len();
        writer.reserve_dynsym();
        writer.reserve_gnu_hash(words, buckets, hashed);
        writer.reserve_hash(count, count);
        writer.reserve_dynstr();
        // `ld.lld` does not share the ends of names. With room for that, all addresses are as there.
        let unshared = self.dynamic_symbols.table.names_len();
        self.resize(Role::DynamicStrings, writer.dynstr_len().max(unshared));
        self.resize(Role::RelocatedPadding, 0);
        self.layout.place(start);

        for output in &self.layout.outputs {
            let end = output.address.max(output.offset) + output.size;
            within("bytes in a code object", end, MAX_BYTES)?;
        }
        writer.reserve_until(self.contents_end());
        Ok(())
    }

    fn resize(&mut self, role: Role, size: usize) {
        for output in self.layout.outputs.iter_mut().filter(|it| it.role == role) {
            output.size = size as u64;
        }
    }

    fn contents_end(&self) -> usize {
        let end = |it: &Output<'_>| it.offset + if it.role.is_in_file() { it.size } else { 0 };
        self.layout.outputs.last().map_or(0, end) as usize
    }

    /// Writes the linker's own sections, and zeros where the input's will be.
    fn write_sections(&self, writer: &mut Writer<'_>) {
        let (input, layout, symbols) = (self.input, &self.layout, &self.dynamic_symbols);
        for output in &layout.outputs {
            writer.pad_until(output.offset as usize);
            match output.role {
                Role::DynamicSymbols => {
                    writer.write_null_dynamic_symbol();
                    for symbol in symbols.table.symbols(input, layout) {
                        writer.write_dynamic_symbol(&symbol);
                    }
                }
                Role::GnuHash => symbols.write_gnu_hash(writer),
                Role::Hash => symbols.write_hash(writer),
                Role::DynamicStrings => writer.write_dynstr(),
                Role::Relocations => {
                    for relocation in dynamic::relocations(input, &self.plan, layout, symbols) {
                        writer.write_relocation(true, &relocation);
                    }
                }
                Role::Dynamic => {
                    for (tag, value) in dynamic::entries(&self.plan, layout) {
                        writer.write_dynamic(tag, value);
                    }
                }
                _ => {}
            }
        }
        writer.pad_until(self.contents_end());
    }

    fn header(&self, output: &Output<'_>) -> SectionHeader {
        let index = |role| {
            let position = self.layout.outputs.iter().position(|it| it.role == role);
            position.map_or(0, |position| position as u32 + 1)
        };
        let (symbols, strings) = (Some(Role::DynamicSymbols), Some(Role::DynamicStrings));
        let (sh_type, link, entry_size) = match (output.role, output.name) {
            (Role::Note, _) => (elf::SHT_NOTE, None, 0),
            (Role::DynamicSymbols, _) => (elf::SHT_DYNSYM, strings, CLASS.sym_size()),
            (Role::GnuHash, _) => (elf::SHT_GNU_HASH, symbols, 0),
            (Role::Hash, _) => (elf::SHT_HASH, symbols, size_of::<u32>()),
            (Role::DynamicStrings, _) => (elf::SHT_STRTAB, None, 0),
            (Role::Relocations, _) => (elf::SHT_RELA, symbols, CLASS.rel_size(true)),
            (Role::Dynamic, _) => (elf::SHT_DYNAMIC, strings, CLASS.dyn_size()),
            (Role::Relocated, INIT_ARRAY) => (elf::SHT_INIT_ARRAY, None, 0),
            (Role::Relocated, FINI_ARRAY) => (elf::SHT_FINI_ARRAY, None, 0),
            (Role::RelocatedPadding | Role::Zeroed, _) => (elf::SHT_NOBITS, None, 0),
            _ => (elf::SHT_PROGBITS, None, 0),
        };
        let flags = match output.role.load() {
            None => 0,
            Some(Load::ReadOnly) => elf::SHF_ALLOC,
            Some(Load::Code) => elf::SHF_ALLOC | elf::SHF_EXECINSTR,
            Some(Load::Relocated | Load::Data) => elf::SHF_ALLOC | elf::SHF_WRITE,
        };
        SectionHeader {
            name: None,
            sh_type,
            sh_flags: flags.into(),
            sh_addr: output.address,
            sh_offset: output.offset,
            sh_size: output.size,
            sh_link: link.map_or(0, index),
            sh_info: match output.role {
                Role::DynamicSymbols => self.dynamic_symbols.table.first_global(),
                _ => 0,
            },
            sh_addralign: output.align,
            sh_entsize: entry_size as u64,
        }
    }
}
