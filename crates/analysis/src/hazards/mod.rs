//! Hazards: legal instructions that go wrong together.

mod catalogue;
mod entry;
mod family;
mod hazard;

pub use hazard::{Hazard, HazardExample, UnknownHazard};

/// The hazard that a row of the table of wait states belongs to.
pub(crate) fn of_row(name: &str) -> Option<Hazard> {
    (name == "vgpr-dpp").then_some(Hazard(&catalogue::VALU_THEN_DPP))
}

/// What a finding about a hazard says.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Report {
    pub rule: crate::Rule,
    pub hazard: Option<Hazard>,
    pub message: alloc::string::String,
}

/// The hazard that a missing wait is a case of, given the waits that mend it.
pub(crate) fn behind_wait(fix: &[crate::Inst]) -> Option<Hazard> {
    let translations = Some(amdgpu_operands::Operation::WaitTranslations);
    let is_xcnt = matches!(fix, [wait] if wait.opcode().operation() == translations);
    is_xcnt.then_some(Hazard(&catalogue::XCNT))
}
