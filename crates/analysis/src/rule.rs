//! The rules about code, and how much each matters.

pub use amdgpu_targets::Severity;
use strum::VariantArray;

use crate::explanation::Explanation;
use crate::{allocation, convention, flow, hazard_rules, segments, unset, waits};

/// What a [`Finding`](crate::Finding) is about. Prints as its name.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Rule {
    /// A wave reaches bytes that are no instruction of its processor.
    Undecodable,
    /// A wave runs past the end of its code, or branches out of it.
    FallsOffEnd,
    /// The code names a register that the descriptor does not ask for.
    RegisterUnallocated,
    /// The code names a VGPR past `accum_offset`, where it is one of the AGPRs.
    RegisterAliased,
    /// A register is read that is set neither at entry nor on any path to the read.
    RegisterUnset,
    /// A register is touched while a memory operation may still write or read it.
    MissingWait,
    /// A wait is missing that LLVM makes, though the manuals ask for none.
    DisputedWait,
    /// LDS is probably used before a write or a load into it has landed.
    LdsRace,
    /// LDS is accessed in a kernel that has none.
    LdsUnallocated,
    /// Scratch memory is accessed in a kernel that has none.
    ScratchUnallocated,
    /// A `scratch_*` instruction runs before `flat_scratch` is set.
    FlatScratchUnset,
    /// A load lies wholly past the kernel's arguments.
    KernargOverrun,
    /// A function returns through a register in which it has put something else.
    ReturnAddressLost,
    /// A register is relied on across a call of a function that changes it.
    RegisterClobbered,
    /// Two instructions have fewer wait states between them than the processor needs.
    MissingWaitStates,
    /// They have fewer than one source asks for, while another source does without.
    DisputedWaitStates,
    /// They have fewer than LLVM leaves, though the processor seems to need none.
    CustomaryWaitStates,
    /// The code meets a [`Hazard`](crate::Hazard) that wait states do not mend.
    Hazard,
    /// The same, where the sources disagree or working kernels have it too.
    DisputedHazard,
    /// The same, where LLVM takes care though the processor seems not to need it.
    CustomaryHazard,
    /// An `s_nop` is longer than any rule needs.
    NeedlessNop,
    /// A tree of branches has too many paths to look for hazards on them all.
    WaitStatesUnchecked,
    /// The target of a jump or call is only known when it runs.
    UnknownTarget,
    /// A register's number is only known when the instruction runs.
    UnknownRegister,
}

impl Rule {
    /// Every rule.
    pub fn iter() -> impl ExactSizeIterator<Item = Self> + Clone {
        Self::VARIANTS.iter().copied()
    }

    /// The name, in kebab case: `missing-wait`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// What the rule finds, why that is a fault, and an example.
    pub fn explanation(self) -> &'static Explanation {
        match self {
            Self::Undecodable => &flow::UNDECODABLE,
            Self::FallsOffEnd => &flow::FALLS_OFF_END,
            Self::UnknownTarget => &flow::UNKNOWN_TARGET,
            Self::UnknownRegister => &flow::UNKNOWN_REGISTER,
            Self::RegisterUnallocated => &allocation::REGISTER_UNALLOCATED,
            Self::RegisterAliased => &allocation::REGISTER_ALIASED,
            Self::RegisterUnset => &unset::REGISTER_UNSET,
            Self::MissingWait => &waits::MISSING_WAIT,
            Self::DisputedWait => &waits::DISPUTED_WAIT,
            Self::LdsRace => &waits::LDS_RACE,
            Self::LdsUnallocated => &segments::LDS_UNALLOCATED,
            Self::ScratchUnallocated => &segments::SCRATCH_UNALLOCATED,
            Self::FlatScratchUnset => &segments::FLAT_SCRATCH_UNSET,
            Self::KernargOverrun => &segments::KERNARG_OVERRUN,
            Self::ReturnAddressLost => &convention::RETURN_ADDRESS_LOST,
            Self::RegisterClobbered => &convention::REGISTER_CLOBBERED,
            Self::MissingWaitStates => &hazard_rules::MISSING_WAIT_STATES,
            Self::DisputedWaitStates => &hazard_rules::DISPUTED_WAIT_STATES,
            Self::CustomaryWaitStates => &hazard_rules::CUSTOMARY_WAIT_STATES,
            Self::NeedlessNop => &hazard_rules::NEEDLESS_NOP,
            Self::Hazard => &hazard_rules::HAZARD,
            Self::DisputedHazard => &hazard_rules::DISPUTED_HAZARD,
            Self::CustomaryHazard => &hazard_rules::CUSTOMARY_HAZARD,
            Self::WaitStatesUnchecked => &hazard_rules::WAIT_STATES_UNCHECKED,
        }
    }

    /// How much a finding of this rule matters.
    pub fn severity(self) -> Severity {
        match self {
            Self::UnknownTarget
            | Self::UnknownRegister
            | Self::CustomaryWaitStates
            | Self::CustomaryHazard
            | Self::NeedlessNop
            | Self::WaitStatesUnchecked => Severity::Note,
            Self::RegisterAliased
            | Self::RegisterUnset
            | Self::RegisterClobbered
            | Self::DisputedWait
            | Self::LdsRace
            | Self::DisputedWaitStates
            | Self::DisputedHazard => Severity::Warning,
            _ => Severity::Error,
        }
    }
}
