//! A descriptor as the `.amdhsa_kernel` block that assembles to it.

use core::fmt::{self, Display};

use amdgpu_regs::budget::{Budget, ExtraSgprs};
use amdgpu_targets::{Excerpt, Features, Target};

use super::field::Source;
use super::{DescriptorError, DescriptorField as Field, KernelDescriptor};

impl KernelDescriptor {
    /// The `.amdhsa_kernel` block that assembles to this descriptor, for the kernel at label `name`.
    ///
    /// A descriptor holds only whole granules of registers, so the block states the most registers
    /// that they hold. The linker supplies the entry offset, and a
    /// [harmless](crate::Violation::is_harmless) violation is left out.
    ///
    /// # Errors
    ///
    /// The descriptor breaks a rule or sets a field that has no directive, or `name` cannot be a label.
    #[doc(alias = "EmitAmdhsaKernelDescriptor")]
    pub fn directives<'a>(
        &self,
        name: &'a str,
        target: Target,
    ) -> Result<impl Display + use<'a>, DescriptorError> {
        if name.is_empty() || name.contains(|c: char| c.is_control() || matches!(c, '"' | '\\')) {
            return Err(DescriptorError::BadName {
                name: Excerpt::new(name),
            });
        }
        self.check(target)?;
        let lacks_directive =
            |field: &Field| field.source() == Source::Bytes && self.is_set(*field, target);
        match Field::ALL.iter().copied().find(lacks_directive) {
            Some(field) => Err(DescriptorError::NoDirective { field }),
            None => Ok(Block {
                descriptor: *self,
                name,
                target,
            }),
        }
    }
}

struct Block<'a> {
    descriptor: KernelDescriptor,
    name: &'a str,
    target: Target,
}

impl Block<'_> {
    /// The directive that sets `field`, without its prefix, and its value.
    fn directive(&self, field: Field) -> Option<(&'static str, u32)> {
        let (descriptor, target) = (&self.descriptor, self.target);
        let stored = descriptor.get(field, target);
        Some(match (field, field.source()) {
            (Field::VgprBlocks, _) => ("next_free_vgpr", descriptor.vgprs(target)),
            (Field::SgprBlocks, _) => ("next_free_sgpr", self.next_free_sgpr()),
            (Field::AccumOffset, _) => ("accum_offset", descriptor.accum_offset(target)?),
            (Field::PrivateSegment, _) if !target.has(Features::ARCHITECTED_FLAT_SCRATCH) => {
                ("system_sgpr_private_segment_wavefront_offset", stored?)
            }
            (_, Source::Directive(name)) => (name, stored?),
            _ => return None,
        })
    }

    /// Unless told otherwise the assembler adds every extra SGPR to this count.
    fn next_free_sgpr(&self) -> u32 {
        let budget = Budget::new(self.target);
        let (extra, most) = (
            budget.extra_sgprs(ExtraSgprs::all()),
            budget.addressable_sgprs(),
        );
        self.descriptor
            .sgprs(self.target)
            .map_or(most, |total| most.min(total - extra))
    }
}

impl Display for Block<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quote = if is_plain_symbol(self.name) { "" } else { "\"" };
        writeln!(f, ".amdhsa_kernel {quote}{}{quote}", self.name)?;
        for (name, value) in Field::ALL.iter().filter_map(|&field| self.directive(field)) {
            writeln!(f, "  .amdhsa_{name} {value}")?;
        }
        writeln!(f, ".end_amdhsa_kernel")
    }
}

fn is_plain_symbol(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$'))
}
