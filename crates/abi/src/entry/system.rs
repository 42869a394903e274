//! What the hardware gives each wave: system SGPRs, trap temporaries and work-item IDs.
//!
//! gfx12 moved the workgroup IDs from system SGPRs to trap temporaries. When gfx1250 launches
//! clusters, those hold the cluster's ID and `ttmp6` places the workgroup within it.

use amdgpu_regs::{Reg, reg};
use amdgpu_targets::{Features, Target, WaveSize};

use super::EntryLayout;
use crate::{DescriptorField as Field, Input, KernelDescriptor, KernelError, Location};

/// The inputs in hardware order, each with the field that enables it.
pub(super) const SYSTEM_SGPRS: [(Input, Field); 5] = [
    (Input::WorkgroupIdX, Field::WorkgroupIdX),
    (Input::WorkgroupIdY, Field::WorkgroupIdY),
    (Input::WorkgroupIdZ, Field::WorkgroupIdZ),
    (Input::WorkgroupInfo, Field::WorkgroupInfo),
    (Input::PrivateSegmentWaveByteOffset, Field::PrivateSegment),
];

const WORKITEM_IDS: [(Input, Reg); 3] = [
    (Input::WorkitemIdX, reg!(v[0])),
    (Input::WorkitemIdY, reg!(v[1])),
    (Input::WorkitemIdZ, reg!(v[2])),
];
const WORKITEM_ID_BITS: u32 = 10;

/// The four-bit fields of `ttmp6`, from its lowest.
const CLUSTER_VALUES: [Input; 7] = [
    Input::ClusterWorkgroupIdX,
    Input::ClusterWorkgroupIdY,
    Input::ClusterWorkgroupIdZ,
    Input::ClusterWorkgroupMaxIdX,
    Input::ClusterWorkgroupMaxIdY,
    Input::ClusterWorkgroupMaxIdZ,
    Input::ClusterWorkgroupMaxFlatId,
];

/// The fewest user and system SGPRs that `target` initialises correctly, if it has such a fault.
pub(crate) fn min_entry_sgprs(target: Target) -> Option<u32> {
    (target.has(Features::USER_SGPR_INIT16_BUG) && target.wave_size() == WaveSize::Wave32)
        .then_some(16)
}

/// Which of a wave's own inputs are enabled.
#[derive(Clone, Copy)]
pub(super) struct SystemInputs {
    /// For each of [`SYSTEM_SGPRS`].
    enabled: [bool; SYSTEM_SGPRS.len()],
    /// From 1 to 3.
    workitem_ids: usize,
}

impl SystemInputs {
    pub fn of(descriptor: &KernelDescriptor, target: Target) -> Self {
        Self {
            enabled: SYSTEM_SGPRS
                .map(|(input, field)| descriptor.is_set(field, target) && exists(input, target)),
            workitem_ids: descriptor.value(Field::WorkitemIds, target) as usize + 1,
        }
    }

    pub fn asked(
        inputs: impl IntoIterator<Item = Input>,
        target: Target,
    ) -> Result<Self, KernelError> {
        let mut system = Self {
            enabled: [false; SYSTEM_SGPRS.len()],
            workitem_ids: 1,
        };
        for input in inputs {
            let sgpr = SYSTEM_SGPRS
                .iter()
                .position(|&(it, _)| it == input && exists(input, target));
            if let Some(index) = sgpr {
                system.enabled[index] = true;
            } else if let Some(index) = WORKITEM_IDS.iter().position(|&(it, _)| it == input) {
                system.workitem_ids = system.workitem_ids.max(index + 1);
            } else if !always_given(target).any(|(it, _)| it == input) {
                return Err(KernelError::NotSystemInput {
                    input,
                    processor: target.processor(),
                });
            }
        }
        Ok(system)
    }

    /// How many SGPRs they take where none is in a trap temporary.
    pub fn sgpr_count(self) -> u32 {
        self.inputs().count() as u32
    }

    fn inputs(self) -> impl Iterator<Item = Input> {
        SYSTEM_SGPRS
            .into_iter()
            .zip(self.enabled)
            .filter_map(|((input, _), enabled)| enabled.then_some(input))
    }
}

impl EntryLayout {
    /// Completes a layout whose user SGPRs are placed, and declared to number `user_sgpr_count`.
    pub(super) fn add_system(&mut self, user_sgpr_count: u32, system: SystemInputs) {
        self.filled_sgpr_count = self.sgpr_count;
        (self.user_sgpr_count, self.sgpr_count) = (user_sgpr_count, user_sgpr_count);
        for input in system.inputs() {
            match architected(input, self.target) {
                Some(location) => self.inputs.place(input, location),
                None => _ = self.push_sgprs(input, 1),
            }
        }
        for (input, location) in always_given(self.target) {
            self.inputs.place(input, location);
        }
        self.add_workitem_ids(system.workitem_ids);
    }

    /// Packed IDs share `v0`. Those not enabled read as zero, so a lone X needs no mask.
    fn add_workitem_ids(&mut self, count: usize) {
        let is_packed = self.target.has(Features::PACKED_TID) && count > 1;
        for (index, (input, own_reg)) in (0..).zip(WORKITEM_IDS).take(count) {
            let packed = || bits(reg!(v[0]), index * WORKITEM_ID_BITS, WORKITEM_ID_BITS);
            self.inputs.place(
                input,
                if is_packed {
                    packed()
                } else {
                    Location::reg(own_reg)
                },
            );
        }
        self.vgpr_count = if is_packed { 1 } else { count as u32 };
    }
}

/// Architected flat scratch is set up for the wave, so there is no offset to hand over.
fn exists(input: Input, target: Target) -> bool {
    input != Input::PrivateSegmentWaveByteOffset || !target.has(Features::ARCHITECTED_FLAT_SCRATCH)
}

/// The trap temporary that takes the place of `input`'s system SGPR.
pub(crate) fn architected(input: Input, target: Target) -> Option<Location> {
    match input {
        _ if !target.has(Features::ARCHITECTED_SGPRS) => None,
        Input::WorkgroupIdX => Some(Location::reg(reg!(ttmp[9]))),
        Input::WorkgroupIdY => Some(bits(reg!(ttmp[7]), 0, 16)),
        Input::WorkgroupIdZ => Some(bits(reg!(ttmp[7]), 16, 16)),
        _ => None,
    }
}

/// The inputs in trap temporaries that no field enables.
pub(crate) fn always_given(target: Target) -> impl Iterator<Item = (Input, Location)> {
    let wave_id = target
        .has(Features::ARCHITECTED_SGPRS)
        .then(|| (Input::WaveId, bits(reg!(ttmp[8]), 25, 5)));
    let cluster: &[Input] = if target.has(Features::CLUSTERS) {
        &CLUSTER_VALUES
    } else {
        &[]
    };
    wave_id.into_iter().chain(
        (0..)
            .zip(cluster)
            .map(|(index, &input)| (input, bits(reg!(ttmp[6]), index * 4, 4))),
    )
}

fn bits(reg: Reg, shift: u32, width: u32) -> Location {
    Location::reg(reg).field(shift, width)
}
