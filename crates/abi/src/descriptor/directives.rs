//! A descriptor as the `.amdhsa_kernel` block that assembles to it.

use core::fmt::{self, Display};

use amdgpu_regs::budget::{Budget, ExtraSgprs};
use amdgpu_targets::{Excerpt, Features, Target};

use super::build::{ASSUMED_SGPRS, extra_sgprs};
use super::field::Source;
use super::{DescriptorError, DescriptorField as Field, KernelDescriptor};

impl Field {
    /// The field that `.amdhsa_NAME` sets, unless that directive counts registers.
    pub fn from_directive(name: &str) -> Option<Self> {
        let is_named = |field: &Self| matches!(field.source(), Source::Directive(it) if it == name);
        Self::ALL.iter().copied().find(is_named)
    }
}

impl KernelDescriptor {
    /// The `.amdhsa_kernel` block that assembles to this descriptor, for the kernel at label `name`.
    ///
    /// A descriptor holds only whole granules of registers, so the block states the most registers
    /// that they hold. The linker supplies the entry offset, and a
    /// [harmless](crate::Violation::is_harmless) violation is left out.
    ///
    /// # Errors
    ///
    /// The descriptor breaks a rule or has a value that no directive gives, or `name` cannot be a label.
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
        let no_directive = |field| DescriptorError::NoDirective {
            field,
            value: self.value(field, target),
        };
        let is_unstated =
            |field: &Field| field.source() == Source::Bytes && self.is_set(*field, target);
        if let Some(field) = Field::ALL.iter().copied().find(is_unstated) {
            return Err(no_directive(field));
        }
        let sgprs = StatedSgprs::of(self, target).ok_or_else(|| no_directive(Field::SgprBlocks))?;
        Ok(Block {
            descriptor: *self,
            name,
            target,
            sgprs,
        })
    }
}

/// The directives from which the assembler works out a descriptor's SGPR blocks.
struct StatedSgprs {
    next_free: u32,
    /// Whether `vcc` and `flat_scratch` are added to that, as they are unless given up.
    reserves_extras: bool,
}

impl StatedSgprs {
    fn of(descriptor: &KernelDescriptor, target: Target) -> Option<Self> {
        let budget = Budget::new(target);
        let most = budget.addressable_sgprs();
        // With a preload, the assembler counts every user SGPR as used.
        let has_preload = descriptor.is_set(Field::PreloadDwords, target);
        let least = if has_preload {
            descriptor.user_sgpr_count(target)
        } else {
            0
        };
        [ASSUMED_SGPRS, ExtraSgprs::empty()]
            .into_iter()
            .find_map(|reserved| {
                let total = descriptor.sgprs(target);
                let next_free = total.map_or(most, |total| {
                    most.min(total - extra_sgprs(reserved, target))
                });
                (next_free >= least).then_some(Self {
                    next_free,
                    reserves_extras: !reserved.is_empty(),
                })
            })
    }
}

struct Block<'a> {
    descriptor: KernelDescriptor,
    name: &'a str,
    target: Target,
    sgprs: StatedSgprs,
}

impl Block<'_> {
    /// The directive that sets `field`, without its prefix, and its value.
    fn directive(&self, field: Field) -> Option<(&'static str, u32)> {
        let (descriptor, target) = (&self.descriptor, self.target);
        let stored = descriptor.get(field, target);
        Some(match (field, field.source()) {
            (Field::VgprBlocks, _) => ("next_free_vgpr", descriptor.vgprs(target)),
            (Field::SgprBlocks, _) => ("next_free_sgpr", self.sgprs.next_free),
            (Field::AccumOffset, _) => ("accum_offset", descriptor.accum_offset(target)?),
            (Field::PrivateSegment, _) if !target.has(Features::ARCHITECTED_FLAT_SCRATCH) => {
                ("system_sgpr_private_segment_wavefront_offset", stored?)
            }
            (_, Source::Directive(name)) => (name, stored?),
            _ => return None,
        })
    }
}

impl Display for Block<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quote = if is_plain_symbol(self.name) { "" } else { "\"" };
        writeln!(f, ".amdhsa_kernel {quote}{}{quote}", self.name)?;
        for (name, value) in Field::ALL.iter().filter_map(|&field| self.directive(field)) {
            writeln!(f, "  .amdhsa_{name} {value}")?;
        }
        if !self.sgprs.reserves_extras {
            writeln!(f, "  .amdhsa_reserve_vcc 0")?;
            if Field::FlatScratchInit.exists_on(self.target) {
                writeln!(f, "  .amdhsa_reserve_flat_scratch 0")?;
            }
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
