//! What kernels need of ELF: headers, a host's device code, notes, symbols and code.

mod code;
mod header;
mod host;
mod image;
#[cfg(feature = "dwarf")]
mod lines;
mod location;
#[cfg(feature = "analysis")]
mod outline;
mod relocation;
mod segments;
mod symbol;

pub(crate) use code::CodeMap;
pub use code::{Code, CodeSection};
pub(crate) use header::{after_tables, header, is_amdgpu, processor};
pub(crate) use host::{DeviceCode, DeviceSection, device_code};
pub(crate) use image::{DESCRIPTOR_SUFFIX, DescriptorSymbol, Image, SymbolTable};
#[cfg(feature = "write")]
pub(crate) use image::{NOTE_OWNER, NT_AMDGPU_METADATA};
#[cfg(feature = "dwarf")]
pub use lines::SourceLine;
pub use location::Location;
#[cfg(feature = "analysis")]
pub(crate) use outline::Outlines;
pub(crate) use relocation::relocations;
pub use relocation::{Relocation, RelocationKind};
pub use segments::Segment;
pub(crate) use segments::loaded_segments;
pub use symbol::{Symbol, SymbolKind};
