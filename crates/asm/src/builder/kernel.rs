//! The builder of one kernel.

use amdgpu_abi::{DescriptorField, KernelLayout};
use amdgpu_regs::{Bank, Reg};

use super::error::BuildError;
use super::registers::Registers;
use super::shared::Builder;

/// Takes one kernel's instructions in order.
pub type KernelBuilder = Builder<KernelLayout>;

impl KernelBuilder {
    /// An empty kernel with the target, arguments and entry registers of `layout`.
    pub fn new(name: impl Into<String>, layout: KernelLayout) -> Self {
        let entry = *layout.entry();
        let registers = Registers::new(entry.target(), entry.sgpr_count(), entry.vgpr_count());
        Self::empty(name.into(), layout, *entry.inputs(), registers)
    }

    /// A workgroup's LDS, before any that the dispatch adds.
    #[must_use]
    pub fn with_lds_bytes(mut self, bytes: u32) -> Self {
        self.settings.lds_bytes = bytes;
        self
    }

    /// A work-item's scratch, to which spills and the frames of calls are added.
    #[must_use]
    pub fn with_scratch_bytes(mut self, bytes: u32) -> Self {
        self.settings.scratch_bytes = bytes;
        self
    }

    /// The most work-items that a workgroup may have. Virtual registers leave room for
    /// them. The default is the most that the registers allow.
    #[must_use]
    pub fn with_max_workgroup_size(mut self, work_items: u32) -> Self {
        self.settings.required_workgroup_size = None;
        self.settings.max_workgroup_size = Some(work_items);
        self
    }

    /// The only workgroup size that the kernel may be launched with. It is then also the largest.
    #[must_use]
    pub fn with_required_workgroup_size(mut self, size: [u32; 3]) -> Self {
        self.settings.required_workgroup_size = Some(size);
        self
    }

    /// Sets a field of the descriptor that the code does not decide, such as a float mode.
    #[must_use]
    pub fn with_descriptor_field(mut self, field: DescriptorField, value: u32) -> Self {
        self.settings.modes.push((field, value));
        self
    }

    /// The lowest free and aligned run of SGPRs. Those that hold an input, or that the code has
    /// named, are not free.
    ///
    /// # Errors
    ///
    /// There is none of that length.
    pub fn sgprs(&mut self, dwords: u32) -> Result<Reg, BuildError> {
        self.registers.take(Bank::Sgpr, dwords)
    }

    /// As [`sgprs`](Self::sgprs), for VGPRs.
    ///
    /// # Errors
    ///
    /// There is no free run of that length.
    pub fn vgprs(&mut self, dwords: u32) -> Result<Reg, BuildError> {
        self.registers.take(Bank::Vgpr, dwords)
    }

    /// As [`sgprs`](Self::sgprs), for AGPRs.
    ///
    /// # Errors
    ///
    /// There is no free run of that length.
    pub fn agprs(&mut self, dwords: u32) -> Result<Reg, BuildError> {
        self.registers.take(Bank::Agpr, dwords)
    }

    /// Lets `reg` be handed out again. A special register never is. Its value may still be read
    /// until it is, so the result of an instruction can take the place of a source.
    pub fn release(&mut self, reg: Reg) {
        self.registers.release(reg);
    }
}
