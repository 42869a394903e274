//! A code object as bodies and data that can be edited, and written again as a file or as source.
//!
//! ```
//! use amdgpu_asm::lift::{Line, Module, Origin};
//! use amdgpu_codec::{Inst, Statement, instruction};
//! use amdgpu_object::CodeObject;
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/demo-gfx942.co");
//! let file = std::fs::read(path)?;
//! let mut module = Module::lift(&CodeObject::parse(&file)?)?;
//! assert!(module.source()?.contains("\nsaxpy:\n"));
//!
//! // Raise the wave's priority at the start of one kernel.
//! let (body, first) = module.kernel_mut("saxpy").unwrap();
//! let raise = Inst::new(Statement::new(instruction!(s_setprio), &[3.into()]), body.target())?;
//! body.lines_mut().insert(first, Line::new(raise, Origin::default()));
//!
//! let patched = module.code_object()?;
//! let code = CodeObject::parse(&patched)?.kernel("saxpy")?.code()?;
//! assert!(code.bytes().starts_with(raise.bytes()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Each branch, each distance from `s_getpc_b64` and each relocation becomes a reference to a label
//! or a symbol. Where an address cannot be followed, a [`Remark`] says so, and the distances that it
//! may depend on are [pinned](Body::pin). Debug information would go stale, and is dropped.

mod bodies;
mod distance;
mod error;
mod fix;
mod image;
mod link;
mod source;
mod sweep;
mod trim;

use amdgpu_body::Label;
pub use amdgpu_body::{Body, Item, Line, Op, Origin};
use amdgpu_object::write::{Binding, SectionKind, Visibility};
use amdgpu_object::{CodeObject, MetadataNote, SymbolKind};
use amdgpu_targets::{CodeObjectVersion, TargetId};
pub use error::{LiftError, Remark, Unfollowed};

/// A label of one section, and bytes past it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Spot {
    section: usize,
    label: Label,
    addend: i64,
}

/// What a section is, apart from its contents.
#[derive(Clone, Debug)]
struct Header {
    name: String,
    kind: SectionKind,
    /// Where it was. Sections that are yet to be linked get addresses far apart.
    address: u64,
    size_bytes: u64,
    log2_align_bytes: u8,
    /// It holds only zeros, which are not stored.
    is_zeroed: bool,
}

#[derive(Clone, Debug)]
struct Section {
    header: Header,
    /// The origin of a line is its offset in the section as it was.
    body: Body,
}

/// What a symbol stands for. `P` is a place in a section.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Meaning<P> {
    At(P),
    Number(u64),
    Undefined,
}

/// What a symbol says, apart from where it is.
#[derive(Clone, Debug)]
struct Attributes {
    name: String,
    kind: SymbolKind,
    binding: Binding,
    visibility: Visibility,
    size_bytes: u64,
}

#[derive(Clone, Debug)]
struct Symbol {
    attributes: Attributes,
    meaning: Meaning<Spot>,
    /// Where it ends, if its size follows its code.
    end: Option<Label>,
}

/// What an [`amdgpu_body::Symbol`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Link {
    to: Destination,
    /// It is the entry of the global offset table that points there.
    is_indirect: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Destination {
    Symbol(usize),
    Spot(Spot),
}

#[derive(Clone, Debug)]
struct Kernel {
    name: String,
    /// The label before the line that holds room for its descriptor.
    descriptor: Spot,
    /// The section of its code, and the index of its entry there, which has the descriptor.
    section: usize,
    entry: usize,
    /// Its descriptor asks for a prefetch of just its code, and so must follow the code's size.
    prefetches_code: bool,
}

/// The contents of a code object, with nothing that depends on where its code lies.
#[derive(Clone, Debug)]
pub struct Module {
    target_id: TargetId,
    version: CodeObjectVersion,
    is_linked: bool,
    sections: Vec<Section>,
    symbols: Vec<Symbol>,
    links: Vec<Link>,
    kernels: Vec<Kernel>,
    notes: Vec<MetadataNote<'static>>,
    remarks: Vec<Remark>,
}

impl Module {
    /// Lifts a code object, linked or not.
    ///
    /// # Errors
    ///
    /// It is damaged, its processor's instructions are not modelled, or it holds something that
    /// could not be written again.
    pub fn lift(object: &CodeObject<'_>) -> Result<Self, LiftError> {
        bodies::module(image::Image::read(object)?)
    }

    /// What was dropped, and each address that could not be followed.
    pub fn remarks(&self) -> &[Remark] {
        &self.remarks
    }

    /// The name and the body of each section of code.
    pub fn code_mut(&mut self) -> impl Iterator<Item = (&str, &mut Body)> {
        let code = self.sections.iter_mut();
        code.filter(|section| section.header.kind == SectionKind::Code)
            .map(|section| (&*section.header.name, &mut section.body))
    }

    /// The body that holds the kernel `name`, and the index of the kernel's first line after its
    /// label. The body's [entry](Body::entries_mut) for that label has the descriptor.
    pub fn kernel_mut(&mut self, name: &str) -> Option<(&mut Body, usize)> {
        let kernel = self.kernels.iter().find(|kernel| kernel.name == name)?;
        let body = &mut self.sections[kernel.section].body;
        let start = Item::Label(body.entries().get(kernel.entry)?.start);
        let line = body.lines().iter().position(|line| line.item == start)?;
        Some((body, line + 1))
    }

    /// The metadata notes. They do not follow the code, so change a register count here too.
    pub fn metadata_mut(&mut self) -> &mut Vec<MetadataNote<'static>> {
        &mut self.notes
    }

    /// The address, in the object that was lifted, of what came from `origin`.
    fn address_of(&self, section: usize, origin: Origin) -> u64 {
        let start = self.sections[section].header.address;
        u64::from(origin.0) + if self.is_linked { start } else { 0 }
    }
}
