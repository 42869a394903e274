//! Holding a kernel's descriptor against its metadata and its processor: one function a rule.

mod agreement;
mod arguments;
mod finding;
mod loader;
mod registers;

use amdgpu_abi::{KernelDescriptor, Violation};
use amdgpu_targets::Target;
use strum::VariantNames;

use crate::{Kernel, Metadata};
pub use finding::Finding;
pub use loader::ObjectFinding;

/// A kernel's two accounts of itself.
#[derive(Clone, Copy)]
struct Pair<'a> {
    descriptor: &'a KernelDescriptor,
    metadata: &'a Metadata<'a>,
    target: Target,
}

type PairRule = fn(Pair<'_>) -> Option<Finding>;

/// The name of every lint rule, in alphabetical order.
pub fn lint_rules() -> Vec<&'static str> {
    let lists = [
        Finding::VARIANTS,
        Violation::VARIANTS,
        ObjectFinding::VARIANTS,
    ];
    // A descriptor's findings go by the name of the violation.
    let mut rules = Vec::from_iter(lists.concat().into_iter().filter(|&it| it != "descriptor"));
    rules.extend(amdgpu_analysis::Rule::iter().map(amdgpu_analysis::Rule::name));
    rules.sort_unstable();
    rules.dedup();
    rules
}

impl Kernel<'_> {
    /// Everything that is wrong or odd about the kernel's descriptor and metadata, the most severe
    /// first. [`CodeObject::lint`](crate::CodeObject::lint) judges the object as a whole.
    pub fn lint(&self) -> Vec<Finding> {
        let (mut findings, target) = (Vec::new(), self.target());
        match self.descriptor() {
            Some(descriptor) => {
                findings.extend(descriptor.violations(target).map(Finding::Descriptor));
                findings.extend(descriptor_alignment(self.symbol_value));
                findings.extend(entry_alignment(self, &findings));
                findings.extend(loader::entry_point(self));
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
