//! What a loader would refuse, or load and then run wrongly.
//!
//! A loader copies the segments that the program headers list, and fills in the relocations. It
//! trusts each descriptor's entry offset.

use std::collections::BTreeSet;

use amdgpu_targets::{Escaped, Excerpt, Processor, Severity};
use object::LittleEndian as LE;
use object::read::elf::FileHeader;

use super::finding::Finding;
use crate::elf::{self, Segment};
use crate::error::ObjectError;
use crate::{CodeObject, Kernel, ObjectRule, Os};

/// Where `e_flags` holds the version of a generic processor.
const GENERIC_VERSION_SHIFT: u32 = 24;

/// A fault for which a loader refuses a whole code object.
#[derive(
    Clone, Debug, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr, strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
#[allow(
    missing_docs,
    reason = "each message shows what the variant and its fields mean"
)]
pub enum ObjectFinding {
    #[error("the object is linked, but no program header gives a segment to load")]
    NoProgramHeaders,
    #[error(
        "the ELF header gives {processor} the version 0, but a generic processor's versions start at 1"
    )]
    #[non_exhaustive]
    GenericVersion { processor: Processor },
    #[error(
        "`{}` is used but not defined, so the loader refuses the object",
        Escaped(name)
    )]
    #[non_exhaustive]
    UndefinedSymbol { name: String },
}

impl ObjectFinding {
    /// The rule's name, in kebab case: `undefined-symbol`.
    pub fn rule(&self) -> &'static str {
        self.into()
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        ObjectRule::from(self).severity()
    }
}

impl From<&ObjectFinding> for ObjectRule {
    fn from(finding: &ObjectFinding) -> Self {
        Self::named(finding.rule())
    }
}

impl CodeObject<'_> {
    /// What keeps the object as a whole from loading. [`Kernel::lint`] judges each kernel.
    ///
    /// # Errors
    ///
    /// The program headers or the relocations are damaged.
    pub fn lint(&self) -> Result<Vec<ObjectFinding>, ObjectError> {
        let (header, processor) = (elf::header(self.bytes())?, self.target_id().processor());
        let mut findings = Vec::new();
        // A graphics driver is its own linker, and supplies symbols.
        if self.os() != Os::Hsa {
            return Ok(findings);
        }
        if processor.is_generic() && header.e_flags(LE) >> GENERIC_VERSION_SHIFT == 0 {
            findings.push(ObjectFinding::GenericVersion { processor });
        }
        if !self.is_linked() {
            return Ok(findings);
        }
        if header.e_phnum(LE) == 0 || header.e_phoff(LE) == 0 || self.segments()?.is_empty() {
            findings.push(ObjectFinding::NoProgramHeaders);
        }
        // A loader looks up only the symbols that a relocation needs.
        let relocations = self.relocations()?;
        let needed = relocations
            .iter()
            .filter_map(|relocation| relocation.symbol());
        let undefined: BTreeSet<_> = needed
            .filter(|it| it.is_undefined())
            .map(|it| it.name())
            .collect();
        findings.extend(
            undefined
                .into_iter()
                .map(|name| ObjectFinding::UndefinedSymbol {
                    name: name.to_owned(),
                }),
        );
        Ok(findings)
    }
}

pub(super) fn metadata_target(kernel: &Kernel<'_>) -> Option<Finding> {
    let target = kernel.home.foreign_target?;
    let (_, id) = target.split_once("--").unwrap_or(("", target));
    Some(Finding::MetadataTarget {
        stated: Excerpt::new(id),
        processor: kernel.target().processor(),
    })
}

pub(super) fn entry_point(kernel: &Kernel<'_>) -> Option<Finding> {
    let Some(descriptor_address) = kernel.descriptor_address() else {
        return unlinked_entry_point(kernel);
    };
    let address = descriptor_address.wrapping_add_signed(kernel.descriptor()?.entry_offset_bytes());
    // Without segments, the object as a whole is at fault.
    let segments = elf::loaded_segments(kernel.home.bytes)
        .ok()
        .filter(|it| !it.is_empty())?;
    let holds_entry = |segment: &&Segment<'_>| {
        address
            .checked_sub(segment.address())
            .is_some_and(|offset| offset < segment.bytes().len() as u64)
    };
    match segments.iter().find(holds_entry) {
        Some(segment) => {
            (!segment.is_executable()).then_some(Finding::CodeNotExecutable { address })
        }
        None => Some(Finding::EntryOutsideCode { address }),
    }
}

/// Before linking, only a relocation to another section says where the code will be.
fn unlinked_entry_point(kernel: &Kernel<'_>) -> Option<Finding> {
    let descriptor = kernel.descriptor_location?;
    let entry = kernel.home.code_map().ok()?.entry(descriptor)?;
    let has_no_code = kernel
        .code()
        .is_err_and(|error| matches!(error.kind(), crate::ErrorKind::NoCode));
    (has_no_code && entry.section() != descriptor.section()).then_some(Finding::CodeNotExecutable {
        address: entry.address(),
    })
}
