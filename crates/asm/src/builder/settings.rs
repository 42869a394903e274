//! What a kernel's author decides, and the descriptor that follows from it and from the code.

use amdgpu_abi::{DescriptorField as Field, EntryLayout, KernelDescriptor, Resources};
use amdgpu_analysis::{Finding, Hazard, Rule};
use amdgpu_body::{Limits, Request, Spilling};
use amdgpu_regs::budget::{Budget, BudgetError};
use amdgpu_regs::occupancy::Usage;
use amdgpu_targets::Target;

use super::error::BuildError;
use super::registers::Counts;

/// Errors of lint that `finish` accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Allowed {
    /// All of a rule's.
    Rule(Rule),
    /// Those of one hazard.
    Hazard(Hazard),
}

impl From<Rule> for Allowed {
    fn from(rule: Rule) -> Self {
        Self::Rule(rule)
    }
}

impl From<Hazard> for Allowed {
    fn from(hazard: Hazard) -> Self {
        Self::Hazard(hazard)
    }
}

/// The limits that the caller has stated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct RegisterBudget {
    pub sgprs: Option<u32>,
    pub vgprs: Option<u32>,
    pub agprs: Option<u32>,
    pub waves: Option<u32>,
}

#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub lds_bytes: u32,
    pub scratch_bytes: u32,
    pub max_workgroup_size: Option<u32>,
    pub required_workgroup_size: Option<[u32; 3]>,
    pub modes: Vec<(Field, u32)>,
    pub inserts_waits: bool,
    pub allowed: Vec<Allowed>,
    pub legalizes: bool,
    pub budget: RegisterBudget,
    pub spilling: Spilling,
    pub is_checked: bool,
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
            legalizes: false,
            budget: RegisterBudget::default(),
            spilling: Spilling::default(),
            is_checked: false,
        }
    }
}

impl Settings {
    pub fn allows(&self, finding: &Finding) -> bool {
        self.allowed.iter().any(|&it| match it {
            Allowed::Rule(rule) => finding.rule() == rule,
            Allowed::Hazard(hazard) => finding.hazard() == Some(hazard),
        })
    }

    pub fn request(&self, target: Target) -> Result<Request, BudgetError> {
        let mut limits = Limits::of(target);
        if let Some(size) = self.stated_workgroup_size() {
            limits = Limits::for_workgroup(target, size)?;
        }
        if let Some(waves) = self.budget.waves {
            limits = limits.min(Limits::for_waves(target, waves)?);
        }
        let most = |stated: Option<u32>| stated.unwrap_or(u32::MAX);
        limits = limits
            .with_sgprs(most(self.budget.sgprs))
            .with_agprs(most(self.budget.agprs));
        let mut request =
            Request::new(target).with_limits(limits.with_combined_vgprs(most(self.budget.vgprs)));
        (request.spilling, request.is_checked) = (self.spilling, self.is_checked);
        Ok(request)
    }

    fn stated_workgroup_size(&self) -> Option<u32> {
        let required = self.required_workgroup_size;
        (required.map(|size| size.into_iter().fold(1, u32::saturating_mul)))
            .or(self.max_workgroup_size)
    }

    pub fn descriptor(
        &self,
        entry: &EntryLayout,
        kernarg_bytes: u32,
        resources: &Resources,
    ) -> Result<KernelDescriptor, BuildError> {
        let mut descriptor = KernelDescriptor::build(entry, kernarg_bytes, resources)?;
        for &(field, value) in &self.modes {
            if !is_mode(field) {
                return Err(BuildError::DerivedField { field });
            }
            descriptor = descriptor.with(field, value, entry.target())?;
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
        if let Some(size) = self.stated_workgroup_size() {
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
