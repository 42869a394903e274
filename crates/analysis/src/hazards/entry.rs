//! The form of an entry of the catalogue.

use amdgpu_targets::{Processor, Severity, WaveSize};

use super::family::Families;

/// All that is known of one hazard. [`Hazard`](super::Hazard) explains the fields.
pub(super) struct Entry {
    pub name: &'static str,
    pub on: Families,
    pub wave_size: Option<WaveSize>,
    pub severity: Severity,
    pub trigger: &'static str,
    pub ended_by: &'static str,
    pub remedy: &'static str,
    pub evidence: &'static str,
    pub example: Example,
}

/// `;` separates statements, and `faulty` or `mended` takes the place of `{}` in `code`.
pub(super) struct Example {
    pub processor: Processor,
    pub code: &'static str,
    pub faulty: &'static str,
    pub mended: &'static str,
}
