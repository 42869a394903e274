//! Writes the ELF file: finds room for every part, writes each once, and patches the references.

use amdgpu_targets::{CodeObjectVersion, TargetId};
use object::elf;

use super::dynamic;
use super::error::{WriteError, within};
use super::input::{Input, MAX_BYTES, SectionId};
use super::layout::{FINI_ARRAY, INIT_ARRAY, Layout, Load, Output, Placement, Role};
use super::records::{
    Dyn, FileHeader, ProgramHeader, Rela, SectionHeader, Strings, Sym, fill, half, long, word,
};
use super::references::Plan;
use super::symbols::{DynamicTable, Table};
use crate::code_object::ELFOSABI_AMDGPU_HSA;

/// A dynamic symbol cannot name a section past these, and three tables follow them.
const MAX_SECTIONS: u64 = elf::SHN_LORESERVE as u64 - 5;

struct Linked<'a> {
    input: &'a Input,
    plan: Plan,
    layout: Layout<'a>,
    symbols: Table<'a>,
    dynamic_symbols: DynamicTable<'a>,
}

pub(super) fn file(
    input: &Input,
    target_id: TargetId,
    version: CodeObjectVersion,
) -> Result<(Vec<u8>, Placement), WriteError> {
    let plan = Plan::new(input)?;
    let dynamic_symbols = DynamicTable::new(input, &plan);
    let layout = Layout::new(input, dynamic::sections(&plan, &dynamic_symbols));
    within("sections", layout.outputs.len() as u64, MAX_SECTIONS)?;
    let mut linked = Linked {
        input,
        plan,
        layout,
        symbols: Table::full(input),
        dynamic_symbols,
    };
    let headers_start = linked.place()?;

    let header_count = 1 + linked.layout.outputs.len();
    let mut file = vec![0; headers_start + header_count * size_of::<SectionHeader>()];
    let (header, segments) = file.split_at_mut(size_of::<FileHeader>());
    fill(
        header,
        [linked.file_header(target_id, version, headers_start)],
    );
    fill(segments, linked.layout.segments());
    for output in linked
        .layout
        .outputs
        .iter()
        .filter(|it| it.role.is_in_file())
    {
        let place = &mut file[output.offset as usize..][..output.size as usize];
        linked.write_own_section(output.role, place);
    }
    let headers = (linked.layout.outputs.iter()).zip(linked.section_names().offsets());
    fill(
        &mut file[headers_start + size_of::<SectionHeader>()..],
        headers.map(|(output, name)| linked.section_header(output, name)),
    );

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
    /// Places every section, and gives the offset of the section headers, which follow them.
    fn place(&mut self) -> Result<usize, WriteError> {
        let symbol_bytes = u64::from(self.symbols.len()) * size_of::<Sym>() as u64;
        self.layout.outputs.extend([
            Output::new(".symtab", Role::Symbols, 8, symbol_bytes),
            Output::new(".shstrtab", Role::SectionNames, 1, 0),
            Output::new(".strtab", Role::Strings, 1, self.symbols.names().size()),
        ]);
        let name_bytes = self.section_names().size();
        self.resize(Role::SectionNames, name_bytes);
        let entries = dynamic::entries(&self.plan, &self.layout).len();
        self.resize(Role::Dynamic, (entries * size_of::<Dyn>()) as u64);
        self.layout.place();

        for output in &self.layout.outputs {
            let end = output.address.max(output.offset) + output.size;
            within("bytes in a code object", end, MAX_BYTES)?;
        }
        let end = self.layout.outputs.last().map(|it| it.offset + it.size);
        Ok(end.unwrap_or(0).next_multiple_of(8) as usize)
    }

    fn resize(&mut self, role: Role, size: u64) {
        for output in self.layout.outputs.iter_mut().filter(|it| it.role == role) {
            output.size = size;
        }
    }

    fn section_names(&self) -> Strings<impl Iterator<Item = &[u8]> + Clone> {
        Strings(self.layout.outputs.iter().map(|it| it.name.as_bytes()))
    }

    /// Fills `place` if it is one of the linker's own sections.
    fn write_own_section(&self, role: Role, place: &mut [u8]) {
        let (input, layout, dynamic) = (self.input, &self.layout, &self.dynamic_symbols);
        match role {
            Role::DynamicSymbols => dynamic.table.write(input, layout, place),
            Role::GnuHash => dynamic.write_gnu_hash(place),
            Role::Hash => dynamic.write_hash(place),
            Role::DynamicStrings => dynamic.table.names().write(place),
            Role::Relocations => {
                fill(
                    place,
                    dynamic::relocations(input, &self.plan, layout, dynamic),
                );
            }
            Role::Dynamic => {
                let entry = |(tag, value): (u32, u64)| Dyn {
                    d_tag: long(tag.into()),
                    d_val: long(value),
                };
                fill(
                    place,
                    dynamic::entries(&self.plan, layout).into_iter().map(entry),
                );
            }
            Role::Symbols => self.symbols.write(input, layout, place),
            Role::SectionNames => self.section_names().write(place),
            Role::Strings => self.symbols.names().write(place),
            _ => {}
        }
    }

    /// The index among the section headers.
    fn index(&self, role: Role) -> u32 {
        let position = self.layout.outputs.iter().position(|it| it.role == role);
        position.map_or(0, |position| position as u32 + 1)
    }

    fn file_header(
        &self,
        target_id: TargetId,
        version: CodeObjectVersion,
        headers_start: usize,
    ) -> FileHeader {
        FileHeader {
            e_ident: elf::Ident {
                magic: elf::ELFMAG,
                class: elf::ELFCLASS64,
                data: elf::ELFDATA2LSB,
                version: elf::EV_CURRENT,
                os_abi: ELFOSABI_AMDGPU_HSA,
                abi_version: version.elf_abi_version(),
                padding: [0; 7],
            },
            e_type: half(elf::ET_DYN),
            e_machine: half(elf::EM_AMDGPU),
            e_version: word(elf::EV_CURRENT.into()),
            e_entry: long(0),
            e_phoff: long(size_of::<FileHeader>() as u64),
            e_shoff: long(headers_start as u64),
            e_flags: word(target_id.elf_flags()),
            e_ehsize: half(size_of::<FileHeader>() as u16),
            e_phentsize: half(size_of::<ProgramHeader>() as u16),
            e_phnum: half(self.layout.segment_count() as u16),
            e_shentsize: half(size_of::<SectionHeader>() as u16),
            e_shnum: half(1 + self.layout.outputs.len() as u16),
            e_shstrndx: half(self.index(Role::SectionNames) as u16),
        }
    }

    fn section_header(&self, output: &Output<'_>, name: u32) -> SectionHeader {
        let (symbols, strings) = (Some(Role::DynamicSymbols), Some(Role::DynamicStrings));
        let (sh_type, link, entry_size) = match (output.role, output.name) {
            (Role::Note, _) => (elf::SHT_NOTE, None, 0),
            (Role::DynamicSymbols, _) => (elf::SHT_DYNSYM, strings, size_of::<Sym>()),
            (Role::Symbols, _) => (elf::SHT_SYMTAB, Some(Role::Strings), size_of::<Sym>()),
            (Role::GnuHash, _) => (elf::SHT_GNU_HASH, symbols, 0),
            (Role::Hash, _) => (elf::SHT_HASH, symbols, size_of::<u32>()),
            (Role::DynamicStrings | Role::SectionNames | Role::Strings, _) => {
                (elf::SHT_STRTAB, None, 0)
            }
            (Role::Relocations, _) => (elf::SHT_RELA, symbols, size_of::<Rela>()),
            (Role::Dynamic, _) => (elf::SHT_DYNAMIC, strings, size_of::<Dyn>()),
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
            sh_name: word(name),
            sh_type: word(sh_type),
            sh_flags: long(flags.into()),
            sh_addr: long(output.address),
            sh_offset: long(output.offset),
            sh_size: long(output.size),
            sh_link: word(link.map_or(0, |role| self.index(role))),
            sh_info: word(match output.role {
                Role::DynamicSymbols => self.dynamic_symbols.table.first_global(),
                Role::Symbols => self.symbols.first_global(),
                _ => 0,
            }),
            sh_addralign: long(output.align),
            sh_entsize: long(entry_size as u64),
        }
    }
}
