//! What a kernel takes of the processor.

use amdgpu_object::{Kernel, Metadata, Occupancy, Usage};

/// A kernel's figures, as they are listed and compared.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Resources {
    /// Its registers, LDS and workgroup size.
    pub usage: Usage,
    /// `None` if the usage does not fit the processor.
    pub occupancy: Option<Occupancy>,
    /// A work-item's scratch.
    pub scratch_bytes: u32,
    /// Whether the stack can outgrow that.
    pub has_dynamic_stack: bool,
    /// How many times an SGPR is spilled, or 0 if the compiler does not say.
    pub sgpr_spills: u32,
    /// The same for VGPRs.
    pub vgpr_spills: u32,
}

impl Resources {
    /// The figures of a kernel.
    pub fn of(kernel: &Kernel<'_>) -> Self {
        let (metadata, occupancy) = (kernel.metadata(), kernel.occupancy().ok());
        Self {
            usage: occupancy.map_or_else(|| kernel.usage(), |occupancy| occupancy.usage()),
            occupancy,
            scratch_bytes: kernel.scratch_bytes().unwrap_or(0),
            has_dynamic_stack: kernel
                .descriptor()
                .is_some_and(|it| it.uses_dynamic_stack())
                || metadata.and_then(Metadata::uses_dynamic_stack) == Some(true),
            sgpr_spills: metadata.and_then(Metadata::sgpr_spills).unwrap_or(0),
            vgpr_spills: metadata.and_then(Metadata::vgpr_spills).unwrap_or(0),
        }
    }

    /// Its occupancy, if it fits the processor.
    pub fn waves_per_simd(&self) -> Option<u32> {
        self.occupancy.as_ref().map(Occupancy::waves_per_simd)
    }

    /// The spills of both banks.
    pub fn spills(&self) -> u32 {
        self.sgpr_spills.saturating_add(self.vgpr_spills)
    }
}
