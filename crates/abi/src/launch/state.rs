//! The registers of one wave before its first instruction.
//!
//! A workgroup's work-items are numbered with X changing fastest, by its own size if it is partial,
//! and dealt to its waves in that order. The last wave's spare lanes are off in EXEC.

use amdgpu_regs::{Bank, Reg, Special};

use super::dispatch::volume;
use crate::{Input, Location};

/// At most 32 user SGPRs and 5 system SGPRs.
const SGPRS: usize = 37;
const TTMPS: usize = 16;

/// The registers that are set when a wave starts. All others are undefined.
///
/// - **The SGPRs** are the user SGPRs, with preloaded arguments copied from the kernarg bytes,
///   and then the system SGPRs. The workgroup info has the number of waves in bits 5:0, and bit
///   31 is set in the first wave. The wave's scratch offset is its slot times the scratch for a
///   wave. `scalar` reads one register, and `scalar_pair` and `scalar_tuple` read several.
/// - **The trap temporaries** hold the workgroup's ID and the wave's index from gfx12 on. `ttmp9`
///   has X even if the descriptor does not enable it. `ttmp7` is set if the descriptor enables Y
///   or Z, and bit 30 of `ttmp8` then says so. It always has Y, and its Z is 0 unless Z is
///   enabled.
/// - **In a cluster,** that ID is the cluster's, and `ttmp6` places the workgroup within it. Code
///   learns that it is in a cluster from `IB_STS2[9:6]`, which is otherwise 0; `place_in_cluster`
///   gives that fact and `IB_STS2[24:21]`. Without clusters the hardware leaves `ttmp6`
///   undefined. Here it is 0, which describes a cluster of one workgroup.
/// - **The VGPRs** have each active lane's work-item ID, in `v0` to `v2` or packed in `v0`.
///   Work-items are dealt to waves with X changing fastest, by the workgroup's own size if it is
///   partial.
/// - **EXEC** has a bit for each lane that has a work-item.
/// - **MODE** has the descriptor's rounding, denormal, clamp, IEEE and overflow modes. Before
///   gfx12 it has the enabled exceptions too.
///
/// A register that the hardware does not set, such as a padding SGPR, has no value. These are not
/// modelled, and read as 0: the packet's index in `ttmp8[24:0]`, the other bits of MODE and of
/// the workgroup info, and the trap handler's own values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WaveState {
    /// The SGPRs, and then the trap temporaries.
    scalars: [Option<u32>; SGPRS + TTMPS],
    pub(super) id_locations: [Option<Location>; 3],
    pub(super) workgroup_size: [u32; 3],
    /// The number of lane 0's work-item in the workgroup.
    pub(super) first_workitem: u32,
    pub(super) lanes: u32,
    pub(super) scratch_offset_bytes: u32,
    mode: u32,
    pub(super) place_in_cluster: Option<u32>,
}

impl WaveState {
    pub(super) fn new(locate: impl Fn(Input) -> Option<Location>, lanes: u32, mode: u32) -> Self {
        Self {
            scalars: [None; SGPRS + TTMPS],
            id_locations: Input::WORKITEM_IDS.map(locate),
            workgroup_size: [1; 3],
            first_workitem: 0,
            lanes,
            scratch_offset_bytes: 0,
            mode,
            place_in_cluster: None,
        }
    }

    /// The value of one SGPR or trap temporary, if it is set.
    pub fn scalar(&self, reg: Reg) -> Option<u32> {
        self.scalars[slot(reg)?]
    }

    /// The dwords of a tuple of SGPRs or trap temporaries, or of `exec`, lowest first, if all are set.
    pub fn scalar_tuple(&self, reg: Reg) -> Option<impl Iterator<Item = u32> + Clone> {
        let dwords = (0..reg.dwords()).map(move |lane| {
            let dword = reg.subreg(lane, 1).filter(|_| !reg.is_16_bit())?;
            match dword.special() {
                Some(Special::ExecLo) => Some(self.exec() as u32),
                Some(Special::ExecHi) => Some((self.exec() >> 32) as u32),
                _ => self.scalar(dword),
            }
        });
        dwords
            .clone()
            .all(|dword| dword.is_some())
            .then(|| dwords.flatten())
    }

    /// The value of such a tuple of two dwords, as an address is.
    pub fn scalar_pair(&self, reg: Reg) -> Option<u64> {
        let mut dwords = self
            .scalar_tuple(reg)
            .filter(|_| reg.dwords() == 2)?
            .map(u64::from);
        Some(dwords.next()? | dwords.next()? << 32)
    }

    /// Each SGPR and trap temporary that is set, with its value. Bits that no input has are 0.
    pub fn scalars(&self) -> impl Iterator<Item = (Reg, u32)> + Clone {
        let regs = (0..SGPRS as u32)
            .flat_map(Reg::sgpr)
            .chain((0..TTMPS as u32).flat_map(Reg::ttmp));
        regs.zip(&self.scalars)
            .filter_map(|(reg, value)| Some((reg, (*value)?)))
    }

    /// The value of one VGPR in `lane`, if the lane is active and the VGPR holds work-item IDs.
    pub fn vector(&self, reg: Reg, lane: u32) -> Option<u32> {
        let ids = self.id_locations.into_iter().zip(self.workitem_id(lane)?);
        let fields = ids.filter_map(|(location, id)| {
            location
                .filter(|it| it.as_reg() == Some(reg))
                .map(|it| id << it.shift())
        });
        fields.reduce(|packed, field| packed | field)
    }

    /// Each VGPR that is set in `lane`, with its value. An inactive lane has none.
    pub fn vectors(&self, lane: u32) -> impl Iterator<Item = (Reg, u32)> + Clone {
        (0..3)
            .flat_map(Reg::vgpr)
            .filter_map(move |reg| Some((reg, self.vector(reg, lane)?)))
    }

    /// The place of `lane`'s work-item in the workgroup, if the lane is active.
    pub fn workitem_id(&self, lane: u32) -> Option<[u32; 3]> {
        let [xs, ys, _] = self.workgroup_size;
        let number = (lane < self.active_lanes()).then(|| self.first_workitem + lane)?;
        Some([number % xs, number / xs % ys, number / xs / ys])
    }

    /// How many lanes, from lane 0, have a work-item.
    pub fn active_lanes(&self) -> u32 {
        self.lanes
            .min(volume(self.workgroup_size) - self.first_workitem)
    }

    /// The EXEC mask: a bit for each active lane.
    pub fn exec(&self) -> u64 {
        u64::MAX >> (64 - self.active_lanes())
    }

    /// The MODE register: the descriptor's float modes and, before gfx12, its enabled exceptions.
    #[inline]
    pub const fn mode(&self) -> u32 {
        self.mode
    }

    /// The number of the wave's workgroup within its cluster, with X changing fastest, or `None` in a
    /// launch without clusters.
    ///
    /// Code reads this from `IB_STS2[24:21]`. It tests `IB_STS2[9:6]`, which is 0 only without clusters.
    #[inline]
    pub const fn place_in_cluster(&self) -> Option<u32> {
        self.place_in_cluster
    }

    /// Where the wave's scratch starts within the queue's. Architected flat scratch points there.
    #[inline]
    pub const fn scratch_offset_bytes(&self) -> u32 {
        self.scratch_offset_bytes
    }

    /// Adds `value` to the scalar registers at `location`.
    pub(super) fn put(&mut self, location: Location, value: u128) {
        let dwords = location
            .as_reg()
            .into_iter()
            .flat_map(|reg| (0..).map_while(move |lane| reg.subreg(lane, 1)));
        for (lane, slot) in dwords.filter_map(slot).enumerate() {
            *self.scalars[slot].get_or_insert(0) |=
                ((value >> (32 * lane)) as u32) << location.shift();
        }
    }
}

fn slot(reg: Reg) -> Option<usize> {
    let index = reg.index().filter(|_| reg.bit_width() == 32)? as usize;
    match reg.bank() {
        Bank::Sgpr if index < SGPRS => Some(index),
        Bank::Ttmp => Some(SGPRS + index),
        _ => None,
    }
}
