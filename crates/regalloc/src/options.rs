//! How many registers the code may have, and what may be done when they are too few.

use amdgpu_regs::budget::{Budget, BudgetError, ExtraSgprs};
use amdgpu_regs::{Bank, RegSet, Target};

/// The most registers of each kind that the code may use, counted from register 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Numbered SGPRs, without `vcc` and the other extra ones.
    pub sgprs: u32,
    /// Architectural VGPRs.
    pub vgprs: u32,
    /// AGPRs.
    pub agprs: u32,
    /// VGPRs and AGPRs [as they count together](Budget::combined_vgprs).
    pub combined_vgprs: u32,
}

impl Limits {
    /// All that one wave can have.
    pub fn of(target: Target) -> Self {
        let budget = Budget::new(target);
        Self {
            sgprs: numbered_sgprs(budget, budget.sgprs_per_wave()),
            vgprs: Bank::Vgpr.register_count(target),
            agprs: Bank::Agpr.register_count(target),
            combined_vgprs: budget.addressable_vgprs(),
        }
    }

    /// All that leaves room for `waves` on each SIMD.
    ///
    /// # Errors
    ///
    /// A SIMD never holds so many.
    pub fn for_waves(target: Target, waves: u32) -> Result<Self, BudgetError> {
        let budget = Budget::new(target);
        Ok(Self::of(target)
            .with_sgprs(numbered_sgprs(budget, budget.max_sgprs(waves)?))
            .with_combined_vgprs(budget.max_vgprs(waves)?))
    }

    /// All that leaves room for one workgroup of `work_items`.
    ///
    /// # Errors
    ///
    /// The workgroup is empty or too large.
    pub fn for_workgroup(target: Target, work_items: u32) -> Result<Self, BudgetError> {
        let waves = Budget::new(target).waves_per_workgroup(work_items)?;
        Self::for_waves(target, waves.div_ceil(Budget::new(target).simds_per_unit()))
    }

    /// The same, with no more than so many numbered SGPRs.
    #[must_use]
    pub fn with_sgprs(mut self, most: u32) -> Self {
        self.sgprs = self.sgprs.min(most);
        self
    }

    /// The same, with no more than so many architectural VGPRs.
    #[must_use]
    pub fn with_vgprs(mut self, most: u32) -> Self {
        self.vgprs = self.vgprs.min(most);
        self
    }

    /// The same, with no more than so many AGPRs.
    #[must_use]
    pub fn with_agprs(mut self, most: u32) -> Self {
        self.agprs = self.agprs.min(most);
        self
    }

    /// The same, with no more than so many VGPRs and AGPRs together, as `.amdhsa_next_free_vgpr`
    /// counts them.
    #[must_use]
    pub fn with_combined_vgprs(mut self, most: u32) -> Self {
        self.combined_vgprs = self.combined_vgprs.min(most);
        self.with_vgprs(most).with_agprs(most)
    }

    /// The tighter of each limit.
    #[must_use]
    pub fn min(self, other: Self) -> Self {
        self.with_sgprs(other.sgprs)
            .with_vgprs(other.vgprs)
            .with_agprs(other.agprs)
            .with_combined_vgprs(other.combined_vgprs)
    }
}

/// The SGPRs that are left of `total` whichever extra ones the kernel turns out to use.
fn numbered_sgprs(budget: Budget, total: u32) -> u32 {
    let has_flat = budget
        .target()
        .has(amdgpu_regs::Features::FLAT_ADDRESS_SPACE);
    let extra = match has_flat {
        true => ExtraSgprs::all(),
        false => ExtraSgprs::VCC,
    };
    let numbered = total.saturating_sub(budget.extra_sgprs(extra));
    numbered.min(budget.addressable_sgprs())
}

/// Where values may go when registers are too few. Copies between registers are always allowed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spilling {
    /// Nowhere. Constants may still be set again.
    Forbidden,
    /// SGPRs to the lanes of VGPRs, and VGPRs to spare AGPRs.
    ToRegisters,
    /// There, and then to scratch.
    #[default]
    ToScratch,
}

/// What an allocation may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// How many registers.
    pub limits: Limits,
    /// Registers that it must leave alone, such as a stack pointer. The code may name them.
    pub reserved: RegSet,
    /// Where it may spill to.
    pub spilling: Spilling,
    /// How many dwords of scratch an instruction's offset reaches. If more are used, each edit that
    /// touches scratch gets [SGPRs for its address](crate::Edit::address_sgprs).
    pub near_scratch_dwords: u32,
    /// Whether [holds](crate::Operand::held_for) give way where they cost a wave. They always do where
    /// the limits cannot be met with them.
    pub holds_yield_to_waves: bool,
}

impl Options {
    /// All the registers that a wave can have, and any kind of spill.
    pub fn new(target: Target) -> Self {
        Self {
            limits: Limits::of(target),
            reserved: RegSet::new(),
            spilling: Spilling::default(),
            near_scratch_dwords: u32::MAX,
            holds_yield_to_waves: false,
        }
    }

    /// The same, with these limits.
    #[must_use]
    pub const fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The same, with these registers reserved.
    #[must_use]
    pub const fn with_reserved(self, reserved: RegSet) -> Self {
        Self { reserved, ..self }
    }

    /// The same, with this kind of spilling.
    #[must_use]
    pub const fn with_spilling(self, spilling: Spilling) -> Self {
        Self { spilling, ..self }
    }
}
