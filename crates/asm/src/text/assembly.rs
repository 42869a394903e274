//! What a file assembles to.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use amdgpu_operands::Verdict;
use amdgpu_targets::Target;

use super::allocation::Allocation;
use super::diagnostic::Diagnostic;
use super::error::AssemblyError;
use super::fault::Rule;
use super::place::SourcePlace;
use crate::fix::Fix;

/// A linked code object, and where its parts were written.
#[derive(Clone, Debug)]
pub struct Assembly {
    pub(super) object: Vec<u8>,
    /// In `object`.
    pub(super) code: Range<usize>,
    pub(super) target: Target,
    pub(super) warnings: Vec<Diagnostic>,
    pub(super) fixes: Vec<Fix>,
    pub(super) allocations: Vec<Allocation>,
    /// The first field of `.text` that is left to the loader.
    pub(super) unfilled: Option<Diagnostic>,
    pub(super) included: BTreeSet<PathBuf>,
    /// By address.
    pub(super) source_map: Vec<(Range<u64>, SourcePlace)>,
    pub(super) undefined: Vec<(Box<str>, SourcePlace)>,
}

impl Assembly {
    /// The ELF file, which a runtime can load.
    pub fn object(&self) -> &[u8] {
        &self.object
    }

    /// The same, to keep.
    pub fn into_object(self) -> Vec<u8> {
        self.object
    }

    /// The bytes of its `.text` section. An address that the loader fills in is 0 there.
    pub fn code(&self) -> &[u8] {
        &self.object[self.code.clone()]
    }

    /// The same, for use without the rest of the object.
    ///
    /// # Errors
    ///
    /// The code holds an address that only a loader can fill in.
    pub fn standalone_code(&self) -> Result<&[u8], AssemblyError> {
        let refusal = |it: &Diagnostic| Err(AssemblyError::Refused(vec![it.clone()]));
        self.unfilled.as_ref().map_or(Ok(self.code()), refusal)
    }

    /// The [`object`](Self::object), for a caller that is to keep it in place of what it was made from.
    ///
    /// # Errors
    ///
    /// The text is a plain listing, so the object has lost the kernels, the metadata and the data.
    pub fn whole_object(&self) -> Result<&[u8], AssemblyError> {
        let listing = self
            .warnings
            .iter()
            .find(|it| it.rule == Rule::Listing.name());
        listing.map_or(Ok(self.object()), |it| {
            let verdict = Verdict::Error;
            Err(AssemblyError::Refused(vec![Diagnostic {
                verdict,
                ..it.clone()
            }]))
        })
    }

    /// What [`with_fixes`](crate::Assembler::with_fixes) changed, in the order of the code.
    pub fn fixes(&self) -> &[Fix] {
        &self.fixes
    }

    /// The registers that were chosen for each kernel that has virtual ones.
    pub fn allocations(&self) -> &[Allocation] {
        &self.allocations
    }

    /// The target that it was assembled for, with the wave size of its first kernel.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The warnings, and what `.print` says, in the order of the text.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The files that `.include` and `.incbin` read, each once.
    pub fn included_files(&self) -> impl Iterator<Item = &Path> {
        self.included.iter().map(PathBuf::as_path)
    }

    /// The instruction or data that the byte at `address` comes from. This needs
    /// [`with_source_map`](crate::Assembler::with_source_map).
    pub fn place_of(&self, address: u64) -> Option<SourcePlace> {
        let after = (self.source_map).partition_point(|(range, _)| range.start <= address);
        let (range, place) = self.source_map[..after].last()?;
        range.contains(&address).then(|| place.clone())
    }

    /// Where a symbol that is left for the loader to find is first used.
    pub fn first_use(&self, symbol: &str) -> Option<SourcePlace> {
        let found = self.undefined.iter().find(|(name, _)| **name == *symbol);
        found.map(|(_, place)| place.clone())
    }
}
