//! Holding a kernel's descriptor against its metadata and its processor: one function a rule.

mod agreement;
mod arguments;
mod finding;
mod loader;
mod registers;
mod rule;

use amdgpu_abi::{KernelDescriptor, Violation};
use amdgpu_targets::Target;

use crate::{Kernel, Metadata};
pub use finding::Finding;
pub use loader::ObjectFinding;
pub use rule::ObjectRule;

/// A kernel's two accounts of itself.
#[derive(Clone, Copy)]
struct Pair<'a> {
    descriptor: &'a KernelDescriptor,
    metadata: &'a Metadata<'a>,
    target: Target,
}

type PairRule = fn(Pair<'_>) -> Option<Finding>;

impl Kernel<'_> {
    /// Everything that is wrong or odd about the kernel's descriptor and metadata, the most severe
    /// first. [`CodeObject::lint`](crate::CodeObject::lint) judges the object as a whole. A
    /// [shader](Self::is_shader) has neither.
    pub fn lint(&self) -> Vec<Finding> {
        if self.is_shader() {
            return Vec::new();
        }
        let (mut findings, target) = (Vec::new(), self.target());
        match self.descriptor() {
            Some(descriptor) => {
                findings.extend(descriptor.violations(target).map(Finding::Descriptor));
                findings.extend(descriptor_alignment(self.symbol_value));
                findings.extend(entry_alignment(self, &findings));
                findings.extend(loader::entry_point(self));
                findings.extend((!self.is_exported).then_some(Finding::DescriptorNotExported));
            }
            None => findings.push(Finding::MissingDescriptor),
        }
        match self.metadata() {
            Some(metadata) => {
                findings.extend(
                    metadata
                        .missing_keys()
                        .map(|key| Finding::MissingKey { key }),
                );
                findings.extend(registers::workgroup_size(metadata, target));
                findings.extend(registers::required_workgroup_size(metadata, target));
                findings.extend(registers::unsupported_agprs(metadata, target));
                findings.extend(loader::metadata_target(self));
                arguments::check(self, metadata, &mut findings);
            }
            None => findings.push(Finding::MissingMetadata),
        }
        if let (Some(descriptor), Some(metadata)) = (self.descriptor(), self.metadata()) {
            let rules = agreement::RULES.iter().chain(registers::RULES);
            findings.extend(rules.filter_map(|rule| {
                rule(Pair {
                    descriptor,
                    metadata,
                    target,
                })
            }));
        }
        findings.extend(registers::workgroup_fit(self));
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity()));
        findings
    }
}

fn descriptor_alignment(address: u64) -> Option<Finding> {
    (!address.is_multiple_of(KernelDescriptor::SIZE_BYTES as u64))
        .then_some(Finding::DescriptorAlignment { address })
}

/// The descriptor's own rule knows only the offset. Where that has caught the fault, once is enough.
fn entry_alignment(kernel: &Kernel<'_>, found: &[Finding]) -> Option<Finding> {
    let address = kernel.entry_address()?;
    let is_reported = found.iter().any(|finding| {
        matches!(
            finding,
            Finding::Descriptor(Violation::EntryAlignment { .. })
        )
    });
    (!is_reported && !address.is_multiple_of(KernelDescriptor::ENTRY_ALIGN_BYTES.into()))
        .then_some(Finding::EntryAlignment { address })
}
