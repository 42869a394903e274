//! Writing a linked code object that a runtime can load.
//!
//! ```
//! use amdgpu_abi::{KernelLayout, KernelOptions, Resources};
//! use amdgpu_object::write::ObjectWriter;
//! use amdgpu_object::{CodeObject, Metadata, MetadataNote, Target};
//!
//! let target: Target = "gfx942".parse()?;
//! let layout = KernelLayout::new(target, &"i32".parse()?, KernelOptions::new())?;
//! let descriptor = layout.descriptor(&Resources::new())?;
//! let metadata = Metadata::new("idle", &layout, &descriptor);
//! let s_endpgm = 0xbf81_0000_u32.to_le_bytes();
//!
//! let mut writer = ObjectWriter::new(target.id(), layout.version())?;
//! writer.add_kernel("idle", &s_endpgm, descriptor);
//! writer.add_metadata(&MetadataNote::new(target.id(), layout.version(), &[metadata])?);
//! let file = writer.finish()?;
//!
//! assert!(CodeObject::parse(&file)?.kernel("idle")?.entry_address().is_some());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The writer is a small linker. It takes sections, symbols and references to symbols, lays them
//! out as `ld.lld -shared` does, and patches each reference or leaves it to the loader.

mod bounds;
mod dynamic;
mod emit;
mod error;
mod input;
mod layout;
mod records;
mod references;
mod symbols;

use amdgpu_abi::KernelDescriptor;
use amdgpu_targets::{CodeObjectVersion, TargetId};
use object::elf::NoteHeader64;
use object::{LittleEndian as LE, U32};

use crate::elf::{DESCRIPTOR_SUFFIX, NOTE_OWNER, NT_AMDGPU_METADATA, RelocationKind, SymbolKind};
use crate::metadata::MetadataNote;
pub use error::{ReferenceId, WriteError};
pub use input::{Binding, Section, SectionId, SectionKind, Symbol, SymbolId, Visibility};
use input::{Input, Reference};
pub use layout::Placement;

const NOTE_ALIGN_BYTES: usize = 4;

/// Gathers the parts of a code object, and links them. Faults are reported by [`finish`](Self::finish).
///
/// # Layout
///
/// The segments, sections, dynamic entries, symbols, both hash tables and the global offset table
/// are where `ld.lld -shared` puts them, at the same addresses. Only the order of the names in
/// `.dynstr` differs, and the writer adds no `.comment`. Equal strings are not merged, and there
/// is no thread-local storage. A file, and its image in memory, must be smaller than 2 GiB.
///
/// # References
///
/// | Reference | To a symbol in the file | To an undefined symbol |
/// |---|---|---|
/// | a distance: `Rel16`, `Rel32`, `Rel64` and the halves | filled in | refused |
/// | through the offset table: `Gotpcrel` and its halves | filled in; the loader fills the table | the same |
/// | an address: `Abs64`, `Abs32Lo`, `Abs32Hi` | left to the loader | left to the loader |
/// | `Abs32` | refused, unless the symbol is a number | refused |
///
/// `ld.lld` refuses three of these: the halves of an address, an address in a read-only section,
/// and a distance to a global symbol of default visibility. The writer leaves the first two to
/// the loader as dynamic relocations, which ROCm's loader applies to any segment. It binds the
/// third to the definition in the file.
///
/// That loader tells a symbol of this file from one of another by its type. So a pointer to an
/// untyped symbol is bound to the file's own definition, and an undefined symbol is written
/// without a type. As `ld.lld` does, the writer defines `__init_array_start`, `__init_array_end`,
/// the same for `fini`, and `__start_NAME` and `__stop_NAME` for a section `NAME`.
#[derive(Clone, Debug)]
pub struct ObjectWriter {
    target_id: TargetId,
    version: CodeObjectVersion,
    input: Input,
}

impl ObjectWriter {
    /// An empty code object.
    ///
    /// # Errors
    ///
    /// The processor is generic, and the version is older than 6.
    pub fn new(target_id: TargetId, version: CodeObjectVersion) -> Result<Self, WriteError> {
        let processor = target_id.processor();
        if processor.is_generic() && version < CodeObjectVersion::V6 {
            return Err(WriteError::GenericProcessor { processor, version });
        }
        Ok(Self {
            target_id,
            version,
            input: Input::default(),
        })
    }

    /// Adds a section. Those of one name and kind are joined, and `.text.x` joins `.text`, as do
    /// the like of `.rodata`, `.data`, `.data.rel.ro`, `.bss`, `.init_array` and `.fini_array`.
    pub fn add_section(&mut self, section: Section) -> SectionId {
        self.input.sections.push(section);
        SectionId(self.input.sections.len() - 1)
    }

    /// Adds a symbol.
    pub fn add_symbol(&mut self, symbol: Symbol) -> SymbolId {
        self.input.symbols.push(symbol);
        SymbolId(self.input.symbols.len() - 1)
    }

    /// Has the field at `offset_bytes` of `section` filled in from the address of `symbol` plus `addend`.
    #[doc(alias = "relocation")]
    pub fn add_reference(
        &mut self,
        section: SectionId,
        offset_bytes: u64,
        kind: RelocationKind,
        symbol: SymbolId,
        addend: i64,
    ) -> ReferenceId {
        self.input.references.push(Reference {
            section,
            offset_bytes,
            kind,
            symbol,
            addend,
        });
        ReferenceId(self.input.references.len() - 1)
    }

    /// Adds a metadata note.
    pub fn add_metadata(&mut self, note: &MetadataNote<'_>) {
        let section = Section::new(".note", SectionKind::Note, elf_note(note));
        self.add_section(section.with_align_bytes(NOTE_ALIGN_BYTES as u64));
    }

    /// Adds a kernel's code and its descriptor, as the symbols `name` and `name.kd`, and points the
    /// descriptor at the code. Gives the section that holds just this code.
    pub fn add_kernel(
        &mut self,
        name: &str,
        code: &[u8],
        descriptor: KernelDescriptor,
    ) -> SectionId {
        let text = Section::new(".text", SectionKind::Code, code.to_vec());
        let text =
            self.add_section(text.with_align_bytes(KernelDescriptor::ENTRY_ALIGN_BYTES.into()));
        let descriptor_bytes = KernelDescriptor::SIZE_BYTES as u64;
        let rodata = Section::new(
            ".rodata",
            SectionKind::ReadOnly,
            descriptor.to_bytes().into(),
        );
        let rodata = self.add_section(rodata.with_align_bytes(descriptor_bytes));

        let mut export = |symbol: Symbol, kind, size_bytes| {
            let symbol = symbol.with_kind(kind).with_size_bytes(size_bytes);
            let symbol = symbol.with_binding(Binding::Global);
            self.add_symbol(symbol.with_visibility(Visibility::Protected))
        };
        let entry = Symbol::at(name, text, 0);
        let entry = export(entry, SymbolKind::Function, code.len() as u64);
        let symbol = Symbol::at([name, DESCRIPTOR_SUFFIX].concat(), rodata, 0);
        export(symbol, SymbolKind::Data, descriptor_bytes);
        let field = u64::from(KernelDescriptor::ENTRY_FIELD_OFFSET_BYTES);
        self.add_reference(rodata, field, RelocationKind::Rel64, entry, field as i64);
        text
    }

    /// Links the parts, and gives the ELF file.
    ///
    /// # Errors
    ///
    /// A name is defined twice, a reference cannot be resolved, or the file would be too large.
    pub fn finish(self) -> Result<Vec<u8>, WriteError> {
        self.finish_with_placement().map(|(file, _)| file)
    }

    /// The same, and where each section went.
    ///
    /// # Errors
    ///
    /// As for [`finish`](Self::finish).
    pub fn finish_with_placement(mut self) -> Result<(Vec<u8>, Placement), WriteError> {
        self.input.check()?;
        bounds::define(&mut self.input);
        emit::file(&self.input, self.target_id, self.version)
    }
}

/// The note with its ELF header and padding, as it stands in `.note`.
pub fn elf_note(note: &MetadataNote<'_>) -> Vec<u8> {
    let header = NoteHeader64 {
        n_namesz: U32::new(LE, NOTE_OWNER.len() as u32 + 1),
        n_descsz: U32::new(LE, note.bytes().len() as u32),
        n_type: U32::new(LE, NT_AMDGPU_METADATA),
    };
    let start = [object::bytes_of(&header), NOTE_OWNER, b"\0"];
    let mut bytes =
        Vec::with_capacity(size_of_val(&header) + 4 * NOTE_ALIGN_BYTES + note.bytes().len());
    start.iter().for_each(|part| bytes.extend_from_slice(part));
    for part in [note.bytes(), &[]] {
        bytes.resize(bytes.len().next_multiple_of(NOTE_ALIGN_BYTES), 0);
        bytes.extend_from_slice(part);
    }
    bytes
}
