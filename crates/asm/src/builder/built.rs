//! A finished kernel, and the code object that holds some.

use std::slice;

use amdgpu_abi::{KernelDescriptor, KernelLayout};
use amdgpu_analysis::{Code, Finding, Program};
use amdgpu_object::write::{ObjectWriter, Section, SectionKind};
use amdgpu_object::{Metadata, MetadataNote};
use amdgpu_regs::Bank;
use amdgpu_regs::budget::Budget;
use amdgpu_targets::Target;

use super::error::BuildError;
use super::registers::Counts;
use super::settings::Settings;

/// A kernel's code, with the descriptor and the metadata that were worked out from it.
#[derive(Clone, Debug)]
pub struct BuiltKernel {
    name: String,
    layout: KernelLayout,
    code: Vec<u8>,
    descriptor: KernelDescriptor,
    counts: Counts,
    combined_vgprs: u32,
    max_workgroup_size: u32,
    required_workgroup_size: Option<[u32; 3]>,
}

impl BuiltKernel {
    pub(super) fn new(
        name: String,
        layout: KernelLayout,
        code: Vec<u8>,
        descriptor: KernelDescriptor,
        counts: Counts,
        settings: &Settings,
    ) -> Result<Self, BuildError> {
        let target = layout.entry().target();
        Ok(Self {
            descriptor,
            combined_vgprs: Budget::new(target).combined_vgprs(counts.vgprs, counts.agprs)?,
            max_workgroup_size: settings.workgroup_limit(target, counts)?,
            required_workgroup_size: settings.required_workgroup_size,
            name,
            layout,
            code,
            counts,
        })
    }

    fn target(&self) -> Target {
        self.layout.entry().target()
    }

    /// The machine code, from the kernel's entry.
    pub fn code(&self) -> &[u8] {
        &self.code
    }

    /// The descriptor. Its entry offset is set when a code object is written.
    pub fn descriptor(&self) -> &KernelDescriptor {
        &self.descriptor
    }

    /// Its entry in the metadata note.
    pub fn metadata(&self) -> Metadata<'_> {
        let mut metadata = Metadata::new(&self.name, &self.layout, &self.descriptor)
            .with_sgprs(self.counts.total_sgprs(self.target()))
            .with_vgprs(self.combined_vgprs)
            .with_max_workgroup_size(self.max_workgroup_size);
        if Bank::Agpr.register_count(self.target()) != 0 {
            metadata = metadata.with_agprs(self.counts.agprs);
        }
        match self.required_workgroup_size {
            Some(size) => metadata.with_required_workgroup_size(size),
            None => metadata,
        }
    }

    /// The code's control flow, for its register pressure and its instructions. Addresses count
    /// from the entry.
    ///
    /// # Errors
    ///
    /// The processor's instructions cannot be decoded.
    pub fn program(&self) -> Result<Program, BuildError> {
        let code = Code::new(&self.code, 0);
        let program = Program::of_kernel(code, &self.descriptor, self.target().id())?;
        Ok(Self::informed(program, &self.layout))
    }

    /// `program` with what the layout knows and the descriptor does not.
    pub(super) fn informed(program: Program, layout: &KernelLayout) -> Program {
        program
            .with_dynamic_lds(layout.uses_dynamic_lds())
            .with_kernarg_bytes(layout.kernarg_bytes())
    }

    /// What the rules of `gfxq lint` find in the code, such as a missing wait or a register never set.
    ///
    /// # Errors
    ///
    /// As for [`program`](Self::program).
    pub fn lint(&self) -> Result<Vec<Finding>, BuildError> {
        Ok(self.program()?.lint())
    }

    /// A loadable code object with just this kernel.
    ///
    /// # Errors
    ///
    /// As for [`code_object`].
    pub fn code_object(&self) -> Result<Vec<u8>, BuildError> {
        code_object(slice::from_ref(self))
    }
}

/// A loadable code object with these kernels.
///
/// # Errors
///
/// There are none, they differ in target ID or code object version, two have one name, or a name is
/// empty or has a zero byte.
pub fn code_object(kernels: &[BuiltKernel]) -> Result<Vec<u8>, BuildError> {
    let last = kernels.last().ok_or(BuildError::NoKernels)?;
    let (id, version) = (last.target().id(), last.layout.version());
    let mut writer = ObjectWriter::new(id, version)?;
    for kernel in kernels {
        if (kernel.target().id(), kernel.layout.version()) != (id, version) {
            return Err(BuildError::MixedKernels {
                ids: [kernel.target().id(), id],
                versions: [kernel.layout.version(), version],
            });
        }
        writer.add_kernel(&kernel.name, &kernel.code, kernel.descriptor);
    }
    let padding = amdgpu_body::end_padding(last.code.len(), last.target())?;
    writer.add_section(Section::new(".text", SectionKind::Code, padding));
    let metadata: Vec<_> = kernels.iter().map(BuiltKernel::metadata).collect();
    writer.add_metadata(&MetadataNote::new(id, version, &metadata).map_err(BuildError::Metadata)?);
    Ok(writer.finish()?)
}
