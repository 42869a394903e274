//! A finished kernel.

use std::slice;

use amdgpu_abi::{EntryLayout, KernelDescriptor, KernelLayout, Resources};
use amdgpu_analysis::{Finding, Program};
use amdgpu_body::{Location, Report};
use amdgpu_object::Metadata;
use amdgpu_regs::budget::Budget;
use amdgpu_regs::{Bank, Reg};
use amdgpu_targets::Target;

use super::error::BuildError;
use super::library::code_object;
use super::registers::Counts;
use super::routine::Routine;
use super::settings::Settings;
use super::virtuals::VirtualReg;

/// A kernel's code, with the descriptor and the metadata that were worked out from it. If it calls,
/// those take in its callees only in a [`Library`](super::Library).
#[derive(Clone, Debug)]
pub struct BuiltKernel {
    pub(super) routine: Routine,
    pub(super) layout: KernelLayout,
    /// The layout's, with any inputs that spills have added.
    entry: EntryLayout,
    settings: Settings,
    descriptor: KernelDescriptor,
    counts: Counts,
    combined_vgprs: u32,
    max_workgroup_size: u32,
}

impl BuiltKernel {
    /// `descriptor` gives the kernel `resources`, and has no prefetch yet.
    pub(super) fn new(
        routine: Routine,
        (layout, entry): (KernelLayout, EntryLayout),
        settings: Settings,
        (descriptor, resources): (KernelDescriptor, Resources),
    ) -> Result<Self, BuildError> {
        let (target, counts) = (entry.target(), Counts::of(&resources));
        Ok(Self {
            descriptor: settings.with_prefetch(descriptor, routine.code().len(), target),
            combined_vgprs: Budget::new(target).combined_vgprs(counts.vgprs, counts.agprs)?,
            max_workgroup_size: settings.workgroup_limit(target, counts)?,
            routine,
            layout,
            entry,
            settings,
            counts,
        })
    }

    /// The same kernel with enough for all that it calls.
    pub(super) fn with_callees(&self, total: Resources) -> Result<Self, BuildError> {
        let descriptor =
            (self.settings).descriptor(&self.entry, self.layout.kernarg_bytes(), &total)?;
        Self::new(
            self.routine.clone(),
            (self.layout.clone(), self.entry),
            self.settings.clone(),
            (descriptor, total),
        )
    }

    pub(super) fn target(&self) -> Target {
        self.entry.target()
    }

    /// The machine code, from the kernel's entry. Its distance from a function or from data is 0 here.
    pub fn code(&self) -> &[u8] {
        self.routine.code()
    }

    /// The descriptor. Its entry offset is set when a code object is written.
    pub fn descriptor(&self) -> &KernelDescriptor {
        &self.descriptor
    }

    /// Its entry in the metadata note.
    pub fn metadata(&self) -> Metadata<'_> {
        let mut metadata = Metadata::new(&self.routine.name, &self.layout, &self.descriptor)
            .with_sgprs(self.counts.total_sgprs(self.target()))
            .with_vgprs(self.combined_vgprs)
            .with_max_workgroup_size(self.max_workgroup_size);
        if Bank::Agpr.register_count(self.target()) != 0 {
            metadata = metadata.with_agprs(self.counts.agprs);
        }
        if let Some(report) = self.report() {
            metadata = (metadata.with_sgpr_spills(report.spilled_sgprs))
                .with_vgpr_spills(report.spilled_vgprs);
        }
        match self.settings.required_workgroup_size {
            Some(size) => metadata.with_required_workgroup_size(size),
            None => metadata,
        }
    }

    /// The counts, occupancy and spills of its allocation. `None` if it named all its registers.
    pub fn report(&self) -> Option<&Report> {
        self.routine.report.as_ref()
    }

    /// The register of `reg`, if it is always in that one.
    pub fn register(&self, reg: VirtualReg) -> Option<Reg> {
        self.routine.register(reg)
    }

    /// Every place that the first dword of `reg` is ever in.
    pub fn places(&self, reg: VirtualReg) -> impl Iterator<Item = Location> {
        self.routine.places(reg)
    }

    /// The code's control flow, for its register pressure and its instructions. Addresses count
    /// from the entry.
    ///
    /// # Errors
    ///
    /// The processor's instructions cannot be decoded.
    pub fn program(&self) -> Result<Program, BuildError> {
        let entry = self.routine.entry.with_descriptor(self.descriptor);
        Ok(Self::informed(
            self.routine.layout.program(&entry)?,
            &self.layout,
        ))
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
