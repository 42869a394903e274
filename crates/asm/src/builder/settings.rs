//! What a kernel's author decides, and the descriptor that follows from it and from the code.

use amdgpu_abi::{DescriptorField as Field, KernelDescriptor, KernelLayout};
use amdgpu_analysis::Rule;
use amdgpu_regs::budget::{Budget, BudgetError};
use amdgpu_regs::occupancy::Usage;
use amdgpu_targets::Target;

use super::error::BuildError;
use super::registers::Counts;

/// The mode in which denormals are kept, in sources and in results, as HIP has it.
const KEEPS_DENORMALS: (Field, u32) = (Field::DenormMode32, 3);

#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub lds_bytes: u32,
    pub scratch_bytes: u32,
    pub max_workgroup_size: Option<u32>,
    pub required_workgroup_size: Option<[u32; 3]>,
    pub modes: Vec<(Field, u32)>,
    pub inserts_waits: bool,
    pub allowed: Vec<Rule>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            lds_bytes: 0,
            scratch_bytes: 0,
            max_workgroup_size: None,
            required_workgroup_size: None,
            modes: Vec::new(),
            inserts_waits: true,
            allowed: Vec::new(),
        }
    }
}

impl Settings {
    pub fn descriptor(
        &self,
        layout: &KernelLayout,
        counts: Counts,
    ) -> Result<KernelDescriptor, BuildError> {
        let resources = counts.resources().with_lds_bytes(self.lds_bytes);
        let mut descriptor =
            layout.descriptor(&resources.with_scratch_bytes(self.scratch_bytes))?;
        for &(field, value) in [KEEPS_DENORMALS].iter().chain(&self.modes) {
            if !is_mode(field) {
                return Err(BuildError::DerivedField { field });
            }
            descriptor = descriptor.with(field, value, layout.entry().target())?;
        }
        Ok(descriptor)
    }

    /// `descriptor` with the prefetch that suits the code, unless one is set.
    pub fn with_prefetch(
        &self,
        descriptor: KernelDescriptor,
        code_bytes: usize,
        target: Target,
    ) -> KernelDescriptor {
        if self
            .modes
            .iter()
            .any(|&(field, _)| field == Field::InstPrefetchBlocks)
        {
            return descriptor;
        }
        descriptor.with_prefetch_for(code_bytes as u64, target)
    }

    /// The largest workgroup: the one that is asked for, or else the largest that the registers allow.
    pub fn workgroup_limit(&self, target: Target, counts: Counts) -> Result<u32, BudgetError> {
        let usage = Usage::new()
            .with_vgprs(counts.vgprs)
            .with_agprs(counts.agprs);
        let fit = |size| {
            Budget::new(target)
                .occupancy(usage.with_workgroup_size(size))
                .map(|_| size)
        };
        let required = self.required_workgroup_size;
        let required = required.map(|size| size.into_iter().fold(1, u32::saturating_mul));
        if let Some(size) = required.or(self.max_workgroup_size) {
            return fit(size);
        }
        let lanes = target.wave_size().lanes();
        let sizes = (2..=target.max_workgroup_size() / lanes)
            .rev()
            .map(|waves| waves * lanes);
        sizes
            .map(fit)
            .find(Result::is_ok)
            .unwrap_or_else(|| fit(lanes))
    }
}

fn is_mode(field: Field) -> bool {
    use Field::*;
    matches!(
        field,
        RoundMode32
            | RoundMode16And64
            | DenormMode32
            | DenormMode16And64
            | Dx10Clamp
            | IeeeMode
            | Fp16Overflow
            | TgSplit
            | MemoryOrdered
            | ForwardProgress
            | RoundRobin
            | InstPrefetchBlocks
            | NamedBarrierBlocks
            | ExceptionInvalidOp
            | ExceptionDenormalSource
            | ExceptionFloatDivZero
            | ExceptionOverflow
            | ExceptionUnderflow
            | ExceptionInexact
            | ExceptionIntDivZero
    )
}
