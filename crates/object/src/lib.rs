//! Find and lint AMD GPU kernels in ELF files and offload bundles.
//!
//! ```
//! use amdgpu_object::{ArgKind, CodeObject, Severity};
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/demo-gfx942.co");
//! let file = std::fs::read(path)?;
//! let kernel = CodeObject::parse(&file)?.kernel("saxpy")?;
//!
//! assert_eq!(kernel.target().to_string(), "gfx942");
//! assert_eq!(kernel.args()[0].kind(), ArgKind::GlobalBuffer);
//! assert_eq!(kernel.entry_layout()?.user_sgpr_count(), 2);
//! assert_eq!(kernel.occupancy()?.waves_per_simd(), 8);
//! assert!(kernel.lint().iter().all(|finding| finding.severity() < Severity::Error));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A file holds [`bundles`], a [`Bundle`] holds one [`CodeObject`] for each target, and a code
//! object holds [`Kernel`]s. Each kernel pairs the descriptor that the hardware reads with the
//! [`Metadata`] that the runtime reads, and [`Kernel::lint`] holds one against the other.
//!
//! The crate reads from a slice and opens no file. To list kernels it touches only headers, notes,
//! symbols and descriptors, so a large library is best mapped. No input makes it panic, and what a file may
//! declare is bounded by [`limits`].
//!
//! | Feature | Adds |
//! |---|---|
//! | `analysis` (default) | reading instructions: `Kernel::program`, and `Policy`, which runs every rule |
//! | `dwarf` | `CodeObject::source_lines` |
//! | `write` | writing a code object, and metadata as YAML |

#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod bundle;
mod bytes;
mod code_object;
mod elf;
mod error;
mod kernel;
mod launch;
pub mod limits;
mod lint;
mod metadata;
mod pairing;
#[cfg(feature = "analysis")]
mod program;
#[cfg(feature = "analysis")]
mod review;
mod shader;
mod usage;
#[cfg(feature = "write")]
pub mod write;

pub use amdgpu_abi::{
    ArgKind, ArgValue, DescriptorField, Dispatch, EntryLayout, HiddenArg, Input, KernelArg,
    KernelDescriptor, RuntimeValues, Violation,
};
#[cfg(feature = "analysis")]
pub use amdgpu_analysis::Program;
pub use amdgpu_regs::Bank;
pub use amdgpu_regs::budget::{BudgetError, Resource};
pub use amdgpu_regs::occupancy::{Occupancy, Usage};
pub use amdgpu_targets::{
    CodeObjectVersion, Processor, Severity, Target, TargetError, TargetId, WorkgroupMode,
};
pub use bundle::{Bundle, KpackReference, ReadOptions, bundles};
pub use code_object::{CodeObject, Os};
#[cfg(feature = "dwarf")]
pub use elf::SourceLine;
pub use elf::{
    Code, CodeSection, Location, Relocation, RelocationKind, Segment, Symbol, SymbolKind,
};
pub use error::{ErrorKind, ObjectError};
pub use kernel::Kernel;
pub use launch::{KernelLaunch, KernelLaunchError};
pub use lint::{Finding, ObjectFinding, ObjectRule};
#[cfg(feature = "write")]
pub use metadata::YamlError;
pub use metadata::{Metadata, MetadataNote, MetadataValue};
#[cfg(feature = "analysis")]
pub use review::{
    Explanation, LintDetail, LintFinding, LintRule, Policy, PolicyConflict, Review, Topic,
    UnknownTopic, lint_rules,
};
