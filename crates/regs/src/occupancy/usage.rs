//! What a kernel uses.

/// The resources that a kernel uses. One that is left out does not limit occupancy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Usage {
    pub(super) vgprs: u32,
    pub(super) agprs: u32,
    pub(super) sgprs: Option<u32>,
    pub(super) lds_bytes: u32,
    pub(super) workgroup_size: Option<u32>,
}

impl Usage {
    /// A kernel that uses nothing.
    pub const fn new() -> Self {
        Self {
            vgprs: 0,
            agprs: 0,
            sgprs: None,
            lds_bytes: 0,
            workgroup_size: None,
        }
    }

    /// Sets the architectural VGPRs of each wave.
    #[must_use]
    pub const fn with_vgprs(self, vgprs: u32) -> Self {
        Self { vgprs, ..self }
    }

    /// Sets the AGPRs of each wave.
    #[must_use]
    pub const fn with_agprs(self, agprs: u32) -> Self {
        Self { agprs, ..self }
    }

    /// Sets the SGPRs of each wave, with VCC and the other extra ones, as in `.sgpr_count`.
    #[must_use]
    pub const fn with_sgprs(self, total: u32) -> Self {
        Self {
            sgprs: Some(total),
            ..self
        }
    }

    /// Sets the LDS of each workgroup, static and dynamic.
    #[must_use]
    pub const fn with_lds_bytes(self, lds_bytes: u32) -> Self {
        Self { lds_bytes, ..self }
    }

    /// Sets the work-items in a workgroup. Without it, LDS is shared as the best size would share it.
    #[must_use]
    pub const fn with_workgroup_size(self, work_items: u32) -> Self {
        Self {
            workgroup_size: Some(work_items),
            ..self
        }
    }

    /// The architectural VGPRs of each wave.
    pub const fn vgprs(self) -> u32 {
        self.vgprs
    }

    /// The AGPRs of each wave.
    pub const fn agprs(self) -> u32 {
        self.agprs
    }

    /// The SGPRs of each wave, if given.
    pub const fn sgprs(self) -> Option<u32> {
        self.sgprs
    }

    /// The LDS of each workgroup.
    pub const fn lds_bytes(self) -> u32 {
        self.lds_bytes
    }

    /// The work-items in a workgroup, if given.
    pub const fn workgroup_size(self) -> Option<u32> {
        self.workgroup_size
    }
}
