//! What the ELF file holds, by address: the sections worth keeping, symbols and relocations.

use std::collections::BTreeMap;

use amdgpu_abi::KernelDescriptor;
use amdgpu_object::write::{Binding, SectionKind, Visibility};
use amdgpu_object::{CodeObject, Location, MetadataNote, Os, RelocationKind, SymbolKind};
use amdgpu_targets::{CodeObjectVersion, Excerpt, TargetId};
use foldhash::HashMap;
use object::elf::{self, FileHeader64, SectionHeader64, Sym64};
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as LE, SymbolIndex};

use super::error::LiftError;
use super::{Attributes, Header, Meaning};

/// Takes the place of call frame information, so that the code stays as far from its data.
pub(super) const ROOM: &str = ".room";
/// More than any section's size, so that the sections of an unlinked object lie apart.
const UNLINKED_SPACING: u64 = 1 << 33;

pub(super) struct RawSection<'a> {
    pub header: Header,
    pub bytes: &'a [u8],
}

impl RawSection<'_> {
    pub fn end(&self) -> u64 {
        self.header.address + self.header.size_bytes
    }

    pub fn is_code(&self) -> bool {
        self.header.kind == SectionKind::Code
    }

    pub fn holds(&self, address: u64) -> bool {
        self.header.kind != SectionKind::Unloaded
            && (self.header.address..self.end()).contains(&address)
    }

    /// Its bytes from `address` on.
    pub fn bytes_from(&self, address: u64) -> &[u8] {
        let offset = usize::try_from(address.wrapping_sub(self.header.address));
        (offset.ok().and_then(|offset| self.bytes.get(offset..))).unwrap_or_default()
    }
}

pub(super) struct RawSymbol {
    pub attributes: Attributes,
    /// A section and an address.
    pub meaning: Meaning<(usize, u64)>,
}

/// What a relocation points at: a symbol, whose identity matters to a loader, or just an address.
#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub symbol: Option<usize>,
    /// Without a symbol, the address that the addend adds to.
    pub base: u64,
    pub addend: i64,
    pub kind: RelocationKind,
}

pub(super) struct RawKernel {
    pub name: String,
    pub descriptor: KernelDescriptor,
    pub descriptor_address: u64,
    pub entry: u64,
}

pub(super) struct Image<'a> {
    pub target_id: TargetId,
    pub version: CodeObjectVersion,
    pub is_linked: bool,
    pub sections: Vec<RawSection<'a>>,
    pub symbols: Vec<RawSymbol>,
    /// By the address of the field, those of the global offset table included.
    pub pointers: BTreeMap<u64, Pointer>,
    pub kernels: Vec<RawKernel>,
    pub notes: Vec<MetadataNote<'static>>,
    pub has_debug: bool,
    /// The start of each loaded section that has bytes or zeros, and its index, in order.
    starts: Vec<(u64, usize)>,
}

type Table<'a> = SectionTable<'a, FileHeader64<LE>>;

impl<'a> Image<'a> {
    pub fn read(object: &CodeObject<'a>) -> Result<Self, LiftError> {
        let file = object.bytes();
        let header = FileHeader64::<LE>::parse(file)?;
        if object.os() != Os::Hsa {
            return Err(LiftError::NotHsa);
        }
        let table = header.sections(LE, file)?;
        if table.is_empty() {
            return Err(LiftError::NoSections);
        }
        let mut image = Self {
            target_id: object.target_id(),
            version: object.version(),
            is_linked: object.is_linked(),
            sections: Vec::new(),
            symbols: Vec::new(),
            pointers: BTreeMap::new(),
            kernels: Vec::new(),
            notes: Vec::new(),
            has_debug: false,
            starts: Vec::new(),
        };
        let kept = image.read_sections(&table, file)?;
        image.read_symbols(&table, file, &kept)?;
        image.read_pointers(object)?;
        image.find_kernels();
        Ok(image)
    }

    /// The section that holds `address`.
    pub fn section_at(&self, address: u64) -> Option<usize> {
        let after = self.starts.partition_point(|&(start, _)| start <= address);
        let &(_, index) = self.starts[..after].last()?;
        self.sections[index].holds(address).then_some(index)
    }

    /// The section that an address belongs with. A compiler may fold an offset into a distance, so
    /// one can lie a little outside its data.
    pub fn section_near(&self, address: u64) -> Option<usize> {
        let after = self.starts.partition_point(|&(start, _)| start <= address);
        let around = &self.starts[after.saturating_sub(2)..(after + 2).min(self.starts.len())];
        let candidates = around
            .iter()
            .map(|&(_, index)| (index, &self.sections[index]));
        let candidates = candidates
            .filter(|(_, it)| it.header.kind != SectionKind::Note && it.header.name != ROOM);
        let distance = |it: &RawSection<'_>| {
            let outside = address.abs_diff(address.clamp(it.header.address, it.end()));
            (outside, !it.holds(address))
        };
        Some(candidates.min_by_key(|(_, it)| distance(it))?.0)
    }

    /// Gives the index among ours of each section of the file.
    fn read_sections(
        &mut self,
        table: &Table<'a>,
        file: &'a [u8],
    ) -> Result<Vec<Option<usize>>, LiftError> {
        let (mut kept, mut total_bytes) = (Vec::new(), 0);
        for (index, section) in table.iter().enumerate() {
            let name = String::from_utf8_lossy(table.section_name(LE, section)?);
            let refusal = |reason| LiftError::Section {
                name: Excerpt::new(&name),
                reason,
            };
            let is_debug = name.starts_with(".debug") || name.starts_with(".eh_frame");
            self.has_debug |= is_debug;
            let Some(kind) = kind_of(section, &name).map_err(refusal)? else {
                kept.push(None);
                continue;
            };
            let address = match self.is_linked {
                true => section.sh_addr(LE),
                false => index as u64 * UNLINKED_SPACING,
            };
            let (size_bytes, bytes) = (section.sh_size(LE), section.data(LE, file)?);
            total_bytes += bytes.len();
            if size_bytes > i32::MAX as u64 || address > u64::MAX / 2 || total_bytes > file.len() {
                return Err(refusal(
                    "it is over 2 GiB, or shares its bytes with another",
                ));
            }
            let is_room = is_debug && self.is_linked && kind == SectionKind::ReadOnly;
            if is_debug && !is_room
                || kind == SectionKind::Note && self.takes_metadata(section, file)?
            {
                kept.push(None);
                continue;
            }
            kept.push((!is_room).then_some(self.sections.len()));
            let header = Header {
                name: if is_room {
                    ROOM.into()
                } else {
                    name.into_owned()
                },
                kind,
                address,
                size_bytes,
                log2_align_bytes: section.sh_addralign(LE).max(1).ilog2() as u8,
                is_zeroed: section.sh_type(LE) == elf::SHT_NOBITS,
            };
            self.sections.push(RawSection { header, bytes });
        }
        let loaded = self
            .sections
            .iter()
            .enumerate()
            .filter(|(_, it)| it.holds(it.header.address));
        self.starts = loaded
            .map(|(index, it)| (it.header.address, index))
            .collect();
        self.starts.sort_unstable();
        match self
            .starts
            .windows(2)
            .find(|it| self.sections[it[0].1].end() > it[1].0)
        {
            None => Ok(kept),
            Some(pair) => Err(LiftError::Section {
                name: Excerpt::new(&self.sections[pair[0].1].header.name),
                reason: "it overlaps another",
            }),
        }
    }

    /// Takes the notes of a section that has only metadata.
    fn takes_metadata(
        &mut self,
        section: &SectionHeader64<LE>,
        file: &[u8],
    ) -> Result<bool, LiftError> {
        let (mut notes, mut found) = (section.notes(LE, file)?, Vec::new());
        while let Some(note) = notes.as_mut().map(|it| it.next()).transpose()?.flatten() {
            const NT_AMDGPU_METADATA: u32 = 32;
            if (note.name(), note.n_type(LE)) != (b"AMDGPU", NT_AMDGPU_METADATA) {
                return Ok(false);
            }
            found.push(MetadataNote::from_bytes(note.desc()).into_owned());
        }
        self.notes.append(&mut found);
        Ok(true)
    }

    fn read_symbols(
        &mut self,
        table: &Table<'a>,
        file: &'a [u8],
        kept: &[Option<usize>],
    ) -> Result<(), LiftError> {
        let mut symbols = table.symbols(LE, file, elf::SHT_SYMTAB)?;
        if symbols.is_empty() {
            symbols = table.symbols(LE, file, elf::SHT_DYNSYM)?;
        }
        let mut name_bytes = 0;
        for (index, symbol) in symbols.iter().enumerate().skip(1) {
            let name = symbols.symbol_name(LE, symbol)?;
            let refusal = |reason| LiftError::Symbol {
                name: Excerpt::new(&String::from_utf8_lossy(name)),
                reason,
            };
            name_bytes += name.len() as u64;
            if name_bytes > file.len() as u64 * amdgpu_object::limits::SYMBOL_NAME_RATIO {
                return Err(refusal(
                    "the names up to it are many times the size of the file",
                ));
            }
            let text = str::from_utf8(name).map_err(|_| refusal("its name is not UTF-8"))?;
            let Some(attributes) = attributes(symbol, text) else {
                continue;
            };
            let (is_local, value) = (attributes.binding == Binding::Local, symbol.st_value(LE));
            let home = symbols.symbol_section(LE, symbol, SymbolIndex(index))?;
            let meaning = match (symbol.st_shndx(LE), home.and_then(|it| *kept.get(it.0)?)) {
                (_, Some(section)) => {
                    let start = if self.is_linked {
                        0
                    } else {
                        self.sections[section].header.address
                    };
                    Meaning::At((section, start.wrapping_add(value)))
                }
                // Those are the compiler's counts of registers, and the linker's own.
                _ if is_local => continue,
                (elf::SHN_UNDEF, _) => Meaning::Undefined,
                (elf::SHN_ABS, _) => Meaning::Number(value),
                _ => {
                    return Err(refusal(
                        "it is in no section that is kept; link the object first",
                    ));
                }
            };
            self.symbols.push(RawSymbol {
                attributes,
                meaning,
            });
        }
        Ok(())
    }

    fn address_of(&self, location: Location) -> u64 {
        let start = location
            .section()
            .map_or(0, |index| u64::from(index) * UNLINKED_SPACING);
        start.wrapping_add(location.address())
    }

    fn read_pointers(&mut self, object: &CodeObject<'_>) -> Result<(), LiftError> {
        let shared = self
            .symbols
            .iter()
            .enumerate()
            .filter(|(_, it)| it.attributes.binding != Binding::Local);
        let shared: HashMap<&str, usize> = shared
            .map(|(index, it)| (&*it.attributes.name, index))
            .collect();
        for relocation in object.relocations()? {
            let refusal = |reason| LiftError::Relocation {
                address: relocation.location().address(),
                reason,
            };
            let kind = relocation.kind().ok_or(refusal("its type is not known"))?;
            let (symbol, base) = match relocation.symbol() {
                _ if kind == RelocationKind::None => continue,
                None if kind == RelocationKind::Relative64 => (None, 0),
                Some(symbol) if !symbol.is_local() && shared.contains_key(symbol.name()) => {
                    (shared.get(symbol.name()).copied(), 0)
                }
                Some(symbol) if symbol.location().is_some() => {
                    (None, symbol.location().map_or(0, |it| self.address_of(it)))
                }
                _ => return Err(refusal("its symbol is nowhere")),
            };
            let pointer = Pointer {
                symbol,
                base,
                addend: relocation.addend(),
                kind,
            };
            self.pointers
                .insert(self.address_of(relocation.location()), pointer);
        }
        Ok(())
    }

    /// Where `pointer` leads, unless its symbol is not defined here.
    pub fn target_of(&self, pointer: &Pointer) -> Option<u64> {
        let base = match pointer.symbol.map(|index| self.symbols[index].meaning) {
            None => pointer.base,
            Some(Meaning::At((_, address))) => address,
            Some(_) => return None,
        };
        Some(base.wrapping_add_signed(pointer.addend))
    }

    /// A descriptor that leads to no code stays as data.
    fn find_kernels(&mut self) {
        let kernel = |symbol: &RawSymbol| {
            let name = symbol.attributes.name.strip_suffix(".kd")?;
            let Meaning::At((section, address)) = symbol.meaning else {
                return None;
            };
            let bytes = self.sections[section].bytes_from(address).first_chunk()?;
            let descriptor = KernelDescriptor::from_bytes(*bytes);
            let field = u64::from(KernelDescriptor::ENTRY_FIELD_OFFSET_BYTES);
            let entry = match self.pointers.get(&(address + field)) {
                Some(pointer) => self.target_of(pointer)?.wrapping_sub(field),
                None => address.wrapping_add_signed(descriptor.entry_offset_bytes()),
            };
            let home = &self.sections[self.section_at(entry)?];
            let is_entry = home.is_code() && (entry - home.header.address).is_multiple_of(4);
            (is_entry && entry != address).then(|| RawKernel {
                name: name.to_owned(),
                descriptor: descriptor.with_entry_offset_bytes(0),
                descriptor_address: address,
                entry,
            })
        };
        self.kernels = self.symbols.iter().filter_map(kernel).collect();
        self.kernels.sort_by_key(|kernel| kernel.descriptor_address);
        self.kernels
            .dedup_by_key(|kernel| kernel.descriptor_address);
    }
}

/// `None` for what a linker makes anew.
fn kind_of(section: &SectionHeader64<LE>, name: &str) -> Result<Option<SectionKind>, &'static str> {
    use elf::{SHT_FINI_ARRAY, SHT_INIT_ARRAY, SHT_NOBITS, SHT_NOTE, SHT_PROGBITS};
    let has = |flag: u32| section.sh_flags(LE) & u64::from(flag) != 0;
    if !is_printable(name) {
        return Err("its name has a control code, a quote or a backslash");
    }
    Ok(Some(match section.sh_type(LE) {
        _ if matches!(name, ".got" | ".relro_padding") => return Ok(None),
        _ if has(elf::SHF_TLS) => return Err("it is thread-local"),
        SHT_NOTE if has(elf::SHF_ALLOC) => SectionKind::Note,
        SHT_PROGBITS if !has(elf::SHF_ALLOC) && section.sh_size(LE) != 0 => SectionKind::Unloaded,
        _ if !has(elf::SHF_ALLOC) => return Ok(None),
        SHT_PROGBITS if has(elf::SHF_EXECINSTR) => SectionKind::Code,
        SHT_PROGBITS if !has(elf::SHF_WRITE) => SectionKind::ReadOnly,
        SHT_PROGBITS | SHT_NOBITS | SHT_INIT_ARRAY | SHT_FINI_ARRAY => SectionKind::Data,
        elf::SHT_DYNSYM
        | elf::SHT_STRTAB
        | elf::SHT_HASH
        | elf::SHT_GNU_HASH
        | elf::SHT_DYNAMIC
        | elf::SHT_RELA => return Ok(None),
        _ => return Err("it is loaded, and of a type that is not known"),
    }))
}

/// Whether assembly can have it between double quotes as it is.
pub(super) fn is_printable(name: &str) -> bool {
    !name
        .contains(|c: char| c.is_control() || matches!(c, '"' | '\\' | char::REPLACEMENT_CHARACTER))
}

fn attributes(symbol: &Sym64<LE>, name: &str) -> Option<Attributes> {
    let kind = match symbol.st_type() {
        elf::STT_SECTION | elf::STT_FILE => return None,
        elf::STT_FUNC => SymbolKind::Function,
        elf::STT_NOTYPE => SymbolKind::Untyped,
        _ => SymbolKind::Data,
    };
    (!name.is_empty()).then(|| Attributes {
        name: name.to_owned(),
        kind,
        binding: match symbol.st_bind() {
            elf::STB_LOCAL => Binding::Local,
            elf::STB_WEAK => Binding::Weak,
            _ => Binding::Global,
        },
        visibility: match symbol.st_visibility() {
            elf::STV_PROTECTED => Visibility::Protected,
            elf::STV_HIDDEN => Visibility::Hidden,
            elf::STV_INTERNAL => Visibility::Internal,
            _ => Visibility::Default,
        },
        size_bytes: symbol.st_size(LE),
    })
}
