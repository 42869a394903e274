//! What the command processor and the dispatcher put in each wave's registers.
//!
//! User SGPRs are the same for every wave, so they are worked out once. The rest follow from the
//! wave's place in the grid. A launch without clusters is one of clusters of a single workgroup.

use amdgpu_regs::budget::Budget;
use amdgpu_regs::occupancy::Usage;
use amdgpu_regs::{Bank, reg};

use super::dispatch::volume;
use super::{Dispatch, DispatchMemory, LaunchError, RuntimeValues, WaveState, mode};
use crate::entry::architected;
use crate::{EntryLayout, Input, KernelDescriptor, Location};

/// The bit of the workgroup info that marks the first wave. The low bits count the waves.
const FIRST_WAVE: u32 = 1 << 31;
/// The bit of `ttmp8` that says that `ttmp7` is set.
const GRID_YZ_VALID: u128 = 1 << 30;

/// A kernel with all that its waves need in order to start.
///
/// ```
/// use amdgpu_abi::{Dispatch, Input, KernelDescriptor, Launch, Processor, Resources, RuntimeValues, UserSgprs};
///
/// let target = Processor::Gfx942.target();
/// let mut user = UserSgprs::new(target);
/// user.add(Input::KernargSegmentPtr)?;
/// let descriptor = KernelDescriptor::build(&user.finish([Input::WorkgroupIdX])?, 0, &Resources::new())?;
///
/// let dispatch = Dispatch::new(target, [200, 1, 1], [128, 1, 1])?;
/// let launch = Launch::new(&descriptor, &dispatch, &RuntimeValues::new().with_kernarg(0x7f00_1000, &[]))?;
/// let wave = launch.wave([1, 0, 0], 1, 0)?;
/// assert!(wave.scalars().map(|(_, value)| value).eq([0x7f00_1000, 0, 1]));
/// assert_eq!(wave.exec(), 0xff);
/// assert_eq!(wave.vector("v0".parse()?, 7), Some(71));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// It is an error to leave out a [`RuntimeValues`] entry that the descriptor enables, to give a
/// descriptor with a violation that is not harmless, or to ask for a workgroup whose waves do not
/// fit the register file together.
///
/// With preload before gfx1250, a wave starts 256 bytes past the kernel's entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    entry: EntryLayout,
    dispatch: Dispatch,
    memory: DispatchMemory,
    /// What all waves have in common.
    shared: WaveState,
}

impl Launch {
    /// Prepares a launch. The wave size is the descriptor's, whatever the dispatch's target says.
    ///
    /// Where the last preloaded SGPR reaches past the kernarg bytes, the rest of it is 0.
    ///
    /// # Errors
    ///
    /// The descriptor has a [violation](KernelDescriptor::violations) that is not harmless, enables an
    /// input that `values` lacks or preloads more than its kernarg bytes; the [memory](DispatchMemory::new)
    /// or a workgroup's registers do not fit; or a workgroup ID outgrows its field.
    pub fn new(
        descriptor: &KernelDescriptor,
        dispatch: &Dispatch,
        values: &RuntimeValues<'_>,
    ) -> Result<Self, LaunchError> {
        descriptor.check(dispatch.target)?;
        let entry = EntryLayout::from_descriptor(descriptor, dispatch.target)?;
        let memory = DispatchMemory::new(descriptor, dispatch)?;
        let shared = WaveState::new(
            |input| entry.inputs().get(input),
            entry.target().wave_size().lanes(),
            mode::initial(descriptor, entry.target()),
        );
        let mut launch = Self {
            entry,
            dispatch: *dispatch,
            memory,
            shared,
        };
        launch.check_workgroup_fits(descriptor)?;
        launch.check_id_fields()?;
        launch.load_user_inputs(values)?;
        launch.preload(values.kernarg)?;
        if architected(Input::WorkgroupIdY, entry.target()).is_some()
            && launch.locate(Input::WorkgroupIdY).is_some()
        {
            launch
                .shared
                .put(Location::reg(reg!(ttmp[8])), GRID_YZ_VALID);
        }
        Ok(launch)
    }

    /// Where each input is.
    #[inline]
    pub const fn entry(&self) -> &EntryLayout {
        &self.entry
    }

    /// The LDS and scratch that it needs.
    #[inline]
    pub const fn memory(&self) -> DispatchMemory {
        self.memory
    }

    /// How many waves the workgroup with this ID has.
    ///
    /// # Errors
    ///
    /// The grid has no such workgroup.
    pub fn wave_count(&self, workgroup: [u32; 3]) -> Result<u32, LaunchError> {
        Ok(volume(self.dispatch.size_of_workgroup(workgroup)?).div_ceil(self.shared.lanes))
    }

    /// The registers of wave `index` of the workgroup with this ID.
    ///
    /// `scratch_slot` says which wave-sized piece of the queue's scratch it gets. Waves that run at
    /// the same time need different ones, unless the kernel has no scratch.
    ///
    /// # Errors
    ///
    /// There is no such workgroup or wave, or the slot's offset does not fit 32 bits.
    pub fn wave(
        &self,
        workgroup: [u32; 3],
        index: u32,
        scratch_slot: u32,
    ) -> Result<WaveState, LaunchError> {
        let (waves, wave_bytes) = (
            self.wave_count(workgroup)?,
            self.memory.scratch_bytes_per_wave(),
        );
        if index >= waves {
            return Err(LaunchError::NoSuchWave {
                workgroup,
                index,
                waves,
            });
        }
        let mut wave = self.shared;
        wave.workgroup_size = self.dispatch.size_of_workgroup(workgroup)?;
        wave.first_workitem = index * wave.lanes;
        let too_far = LaunchError::ScratchSlot {
            slot: scratch_slot,
            wave_bytes,
        };
        wave.scratch_offset_bytes = scratch_slot.checked_mul(wave_bytes).ok_or(too_far)?;
        let own = [
            (
                Input::WorkgroupInfo,
                if index == 0 {
                    FIRST_WAVE | waves
                } else {
                    waves
                },
            ),
            (
                Input::PrivateSegmentWaveByteOffset,
                wave.scratch_offset_bytes,
            ),
            (Input::WaveId, index),
        ];
        for (input, value) in self.ids(workgroup).into_iter().chain(own) {
            if let Some(location) = self.locate(input) {
                wave.put(location, value.into());
            }
        }
        wave.place_in_cluster = self.place_in_cluster(workgroup);
        Ok(wave)
    }

    /// Where the hardware puts `input`. Trap temporaries get more than the descriptor asks for: X
    /// always, and Y along with Z.
    fn locate(&self, input: Input) -> Option<Location> {
        let inputs = self.entry.inputs();
        let is_given_anyway = match input {
            Input::WorkgroupIdX => true,
            Input::WorkgroupIdY => inputs.get(Input::WorkgroupIdZ).is_some(),
            _ => false,
        };
        let unasked = architected(input, self.entry.target()).filter(|_| is_given_anyway);
        inputs.get(input).or(unasked)
    }

    fn place_in_cluster(&self, [x, y, z]: [u32; 3]) -> Option<u32> {
        let [xs, ys, zs] = self.dispatch.cluster_size;
        self.dispatch
            .has_clusters()
            .then(|| x % xs + xs * (y % ys + ys * (z % zs)))
    }

    /// The inputs that place a workgroup in the grid.
    fn ids(&self, [x, y, z]: [u32; 3]) -> [(Input, u32); 10] {
        let [xs, ys, zs] = self.dispatch.cluster_size;
        [
            (Input::WorkgroupIdX, x / xs),
            (Input::WorkgroupIdY, y / ys),
            (Input::WorkgroupIdZ, z / zs),
            (Input::ClusterWorkgroupIdX, x % xs),
            (Input::ClusterWorkgroupIdY, y % ys),
            (Input::ClusterWorkgroupIdZ, z % zs),
            (Input::ClusterWorkgroupMaxIdX, xs - 1),
            (Input::ClusterWorkgroupMaxIdY, ys - 1),
            (Input::ClusterWorkgroupMaxIdZ, zs - 1),
            (Input::ClusterWorkgroupMaxFlatId, xs * ys * zs - 1),
        ]
    }

    /// All the waves of a workgroup must be resident at once.
    fn check_workgroup_fits(&self, descriptor: &KernelDescriptor) -> Result<(), LaunchError> {
        let target = self.entry.target();
        let combined = descriptor.vgprs(target);
        let vgprs = combined.min(Bank::Vgpr.register_count(target));
        let usage = Usage::new()
            .with_vgprs(vgprs)
            .with_agprs(combined - vgprs)
            .with_workgroup_size(volume(self.dispatch.size_of_workgroup([0; 3])?));
        Budget::new(target).occupancy(usage)?;
        Ok(())
    }

    fn check_id_fields(&self) -> Result<(), LaunchError> {
        let processor = self.entry.target().processor();
        for (input, last) in self.ids(self.dispatch.workgroup_counts().map(|count| count - 1)) {
            let limit = self
                .locate(input)
                .map_or(u32::MAX, |location| location.extract(u32::MAX));
            if last > limit {
                return Err(LaunchError::IdTooLarge {
                    input,
                    last,
                    limit,
                    processor,
                });
            }
        }
        Ok(())
    }

    fn load_user_inputs(&mut self, values: &RuntimeValues<'_>) -> Result<(), LaunchError> {
        let user = self
            .entry
            .inputs()
            .iter()
            .take_while(|&(input, _)| input <= Input::PrivateSegmentSize);
        for (input, location) in user {
            let value = match input {
                Input::PrivateSegmentSize => self.memory.scratch_bytes_per_lane().into(),
                _ => values
                    .get(input)
                    .ok_or(LaunchError::MissingInput { input })?,
            };
            self.shared.put(location, value);
        }
        Ok(())
    }

    fn preload(&mut self, kernarg: &[u8]) -> Result<(), LaunchError> {
        let Some(preload) = self.entry.preload() else {
            return Ok(());
        };
        for (reg, offset_bytes) in preload.sgprs() {
            let too_small = LaunchError::BufferTooSmall {
                given_bytes: kernarg.len(),
                needed_bytes: preload.end_bytes(),
            };
            let bytes = kernarg
                .get(offset_bytes as usize..)
                .and_then(|rest| rest.chunks(4).next())
                .ok_or(too_small)?;
            self.shared.put(
                Location::reg(reg),
                bytes
                    .iter()
                    .rfold(0, |high, &byte| high << 8 | u128::from(byte)),
            );
        }
        Ok(())
    }
}
