//! What the caller of an allocation decides.

use alloc::vec::Vec;

use amdgpu_operands::OffsetKind;
use amdgpu_regalloc::{Limits, Options, Spilling};
use amdgpu_regs::{Reg, RegSet};
use amdgpu_targets::{Features, Generation, Target};

/// How spill code reaches scratch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpillBase {
    /// By `scratch_*` instructions from the start of the wave's scratch, as in a kernel from gfx9 on.
    Wave,
    /// By `scratch_*` instructions from this SGPR, such as a stack pointer.
    Pointer(Reg),
    /// By `buffer_*` instructions.
    Buffer {
        /// The four SGPRs of the private segment buffer.
        resource: Reg,
        /// An SGPR that counts the bytes of all lanes: the wave's offset, or a stack pointer.
        offset: Reg,
    },
}

/// What a call or a return does to named registers, beyond its own operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Contract {
    /// What it reads: a call's arguments, or a function's results.
    pub reads: RegSet,
    /// What a call gives back.
    pub writes: RegSet,
    /// What a call leaves with any value.
    pub clobbers: RegSet,
}

/// What the allocation of one kernel or function may use.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    /// How many registers.
    pub limits: Limits,
    /// Where it may spill to.
    pub spilling: Spilling,
    /// Registers that no virtual one may get. Those of the spill base are reserved too.
    pub reserved: RegSet,
    /// The named registers that hold a value at the start. `None` takes the inputs of the entry's
    /// descriptor, or every register if it has none.
    pub entry: Option<RegSet>,
    /// How scratch is reached. With `None`, nothing is spilled there.
    pub spill_base: Option<SpillBase>,
    /// The bytes of each lane's scratch past that base which the code uses itself. Spills follow
    /// them, at the next multiple of 4.
    pub own_scratch_bytes: u32,
    /// The contract of each call and return, by the index of its line. A call must have one. A
    /// return without one reads every register that the code names.
    pub contracts: Vec<(usize, Contract)>,
    /// Whether to prove the result with [`amdgpu_regalloc::check`], which takes several times as long.
    pub is_checked: bool,
}

impl Request {
    /// For a kernel that may have all that a wave can. From gfx9 on, it may spill to scratch.
    pub fn new(target: Target) -> Self {
        Self {
            limits: Limits::of(target),
            spilling: Spilling::default(),
            reserved: RegSet::new(),
            entry: None,
            spill_base: target
                .generation()
                .is_at_least(Generation::Gfx9)
                .then_some(SpillBase::Wave),
            own_scratch_bytes: 0,
            contracts: Vec::new(),
            is_checked: false,
        }
    }

    /// The same, with these limits.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The same, with this kind of spilling.
    #[must_use]
    pub fn with_spilling(self, spilling: Spilling) -> Self {
        Self { spilling, ..self }
    }

    /// The same, [proving](Self::is_checked) the result.
    #[must_use]
    pub fn checked(mut self) -> Self {
        self.is_checked = true;
        self
    }

    pub(super) const fn first_spill_byte(&self) -> u64 {
        (self.own_scratch_bytes as u64).next_multiple_of(4)
    }

    /// The bytes from the base that an instruction reaches with no register for its address.
    pub(super) fn reach_bytes(&self, target: Target) -> u64 {
        let needs_address =
            !target.has(Features::GFX10_3_INSTS) && !target.has(Features::ARCHITECTED_FLAT_SCRATCH);
        let kind = match self.spill_base {
            Some(SpillBase::Wave) if needs_address => return 0,
            Some(SpillBase::Buffer { .. }) => OffsetKind::Buffer,
            _ => OffsetKind::Scratch,
        };
        kind.range(target)
            .map_or(0, |range| *range.end() as u64 + 1)
    }

    pub(super) fn options(&self, target: Target) -> Options {
        let mut options = Options::new(target)
            .with_limits(self.limits)
            .with_spilling(self.spilling);
        // Mending waits for a register that is still busy.
        (options.reserved, options.holds_yield_to_waves) = (self.reserved, true);
        match self.spill_base {
            None => options.spilling = self.spilling.min(Spilling::ToRegisters),
            Some(SpillBase::Wave) => {}
            Some(SpillBase::Pointer(pointer)) => options.reserved.insert(pointer),
            Some(SpillBase::Buffer { resource, offset }) => {
                options.reserved.extend([resource, offset])
            }
        }
        options.near_scratch_dwords = (self
            .reach_bytes(target)
            .saturating_sub(self.first_spill_byte())
            / 4) as u32;
        options
    }
}
