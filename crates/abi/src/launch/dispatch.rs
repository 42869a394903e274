//! A grid is counted in work-items, as in an AQL packet, and cut into workgroups.
//!
//! Where a dimension does not divide evenly, its last workgroup is partial. On gfx1250 whole
//! workgroups can be gathered into clusters.

use core::array;

use amdgpu_targets::{Features, Target};

use super::LaunchError;
use crate::HiddenArg;

/// A cluster's highest flat ID has four bits.
const MAX_CLUSTER_WORKGROUPS: u32 = 16;

/// The shape of one launch of a kernel. Sizes are `[x, y, z]`.
///
/// ```
/// use amdgpu_abi::{Dispatch, Processor};
///
/// let dispatch = Dispatch::new(Processor::Gfx942.target(), [1000, 1, 1], [256, 1, 1])?;
/// assert_eq!(dispatch.workgroup_counts(), [4, 1, 1]);
/// assert_eq!(dispatch.size_of_workgroup([3, 0, 0])?, [232, 1, 1]);
/// # Ok::<(), amdgpu_abi::LaunchError>(())
/// ```
///
/// Where a dimension does not divide evenly, its last workgroup is partial. On gfx125x and gfx13,
/// workgroups may form clusters of up to 16.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dispatch {
    pub(super) target: Target,
    grid_size: [u32; 3],
    workgroup_size: [u32; 3],
    pub(super) cluster_size: [u32; 3],
    global_offset: [u64; 3],
    dimensions: u32,
    pub(super) dynamic_lds_bytes: u32,
    pub(super) dynamic_stack_bytes: Option<u32>,
}

impl Dispatch {
    /// A grid of `grid_size` work-items in all, as HSA and `OpenCL` count.
    ///
    /// # Errors
    ///
    /// A size is 0, or the workgroup is larger than the processor allows.
    pub fn new(
        target: Target,
        grid_size: [u32; 3],
        workgroup_size: [u32; 3],
    ) -> Result<Self, LaunchError> {
        Self::checked(target, grid_size.map(u64::from), workgroup_size)
    }

    /// A grid of `workgroup_counts` whole workgroups, as HIP counts.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new), or a dimension has 2³² work-items or more.
    pub fn from_workgroups(
        target: Target,
        workgroup_counts: [u32; 3],
        workgroup_size: [u32; 3],
    ) -> Result<Self, LaunchError> {
        let grid_size = array::from_fn(|axis| {
            u64::from(workgroup_counts[axis]) * u64::from(workgroup_size[axis])
        });
        Self::checked(target, grid_size, workgroup_size)
    }

    fn checked(
        target: Target,
        grid_size: [u64; 3],
        workgroup_size: [u32; 3],
    ) -> Result<Self, LaunchError> {
        let (limit, processor) = (target.max_workgroup_size(), target.processor());
        if !(1..=limit).contains(&volume(workgroup_size)) {
            return Err(LaunchError::WorkgroupSize {
                size: workgroup_size,
                limit,
                processor,
            });
        }
        if grid_size
            .iter()
            .any(|size| !(1..=u32::MAX.into()).contains(size))
        {
            return Err(LaunchError::GridSize { size: grid_size });
        }
        let mut dispatch = Self {
            target,
            grid_size: grid_size.map(|size| size as u32),
            workgroup_size,
            cluster_size: [1; 3],
            global_offset: [0; 3],
            dimensions: 3,
            dynamic_lds_bytes: 0,
            dynamic_stack_bytes: None,
        };
        dispatch.dimensions = dispatch.least_dimensions();
        Ok(dispatch)
    }

    /// States how many dimensions the grid has. Otherwise it has as few as its sizes allow.
    ///
    /// # Errors
    ///
    /// That is over 3, or leaves out a dimension whose size is not 1.
    pub fn with_dimensions(self, dimensions: u32) -> Result<Self, LaunchError> {
        let least = self.least_dimensions();
        if (least..=3).contains(&dimensions) {
            Ok(Self { dimensions, ..self })
        } else {
            Err(LaunchError::Dimensions { dimensions, least })
        }
    }

    /// Gathers the workgroups into clusters of `size` workgroups.
    ///
    /// # Errors
    ///
    /// The processor has no clusters, they are empty or too large, or they do not divide the grid.
    pub fn with_cluster_size(self, size: [u32; 3]) -> Result<Self, LaunchError> {
        let (workgroups, processor) = (self.workgroup_counts(), self.target.processor());
        if !self.target.has(Features::CLUSTERS) {
            Err(LaunchError::NoClusters { processor })
        } else if !(1..=MAX_CLUSTER_WORKGROUPS).contains(&volume(size)) {
            Err(LaunchError::ClusterSize {
                size,
                limit: MAX_CLUSTER_WORKGROUPS,
                processor,
            })
        } else if (0..3).any(|axis| workgroups[axis] % size[axis] != 0) {
            Err(LaunchError::PartialCluster { workgroups, size })
        } else {
            Ok(Self {
                cluster_size: size,
                ..self
            })
        }
    }

    /// Sets the offset that `OpenCL` adds to each global ID.
    #[must_use]
    pub const fn with_global_offset(self, global_offset: [u64; 3]) -> Self {
        Self {
            global_offset,
            ..self
        }
    }

    /// Gives each workgroup this much LDS after the kernel's own.
    #[must_use]
    pub const fn with_dynamic_lds_bytes(self, dynamic_lds_bytes: u32) -> Self {
        Self {
            dynamic_lds_bytes,
            ..self
        }
    }

    /// Gives each lane this much scratch after the kernel's own, for recursion and indirect calls.
    #[must_use]
    pub const fn with_dynamic_stack_bytes(self, bytes: u32) -> Self {
        Self {
            dynamic_stack_bytes: Some(bytes),
            ..self
        }
    }

    /// The target that it was made for.
    #[inline]
    pub const fn target(&self) -> Target {
        self.target
    }

    /// The LDS that it adds to the kernel's own.
    #[inline]
    pub const fn dynamic_lds_bytes(&self) -> u32 {
        self.dynamic_lds_bytes
    }

    /// The scratch that it adds to the kernel's own, if it states any.
    #[inline]
    pub const fn dynamic_stack_bytes(&self) -> Option<u32> {
        self.dynamic_stack_bytes
    }

    pub(super) fn has_clusters(&self) -> bool {
        self.cluster_size != [1; 3]
    }

    /// The work-items in the grid.
    #[inline]
    pub const fn grid_size(&self) -> [u32; 3] {
        self.grid_size
    }

    /// The work-items in a whole workgroup.
    #[inline]
    pub const fn workgroup_size(&self) -> [u32; 3] {
        self.workgroup_size
    }

    /// How many dimensions the grid has.
    #[inline]
    pub const fn dimensions(&self) -> u32 {
        self.dimensions
    }

    /// The workgroups in the grid, partial ones included.
    pub fn workgroup_counts(&self) -> [u32; 3] {
        array::from_fn(|axis| self.grid_size[axis].div_ceil(self.workgroup_size[axis]))
    }

    /// The ID of each workgroup, with X changing fastest.
    pub fn workgroups(&self) -> impl Iterator<Item = [u32; 3]> + Clone + use<> {
        let [xs, ys, zs] = self.workgroup_counts();
        (0..zs).flat_map(move |z| (0..ys).flat_map(move |y| (0..xs).map(move |x| [x, y, z])))
    }

    /// The work-items in the workgroup with this ID, which may be partial.
    ///
    /// # Errors
    ///
    /// The grid has no such workgroup.
    pub fn size_of_workgroup(&self, workgroup: [u32; 3]) -> Result<[u32; 3], LaunchError> {
        let workgroups = self.workgroup_counts();
        if (0..3).any(|axis| workgroup[axis] >= workgroups[axis]) {
            return Err(LaunchError::NoSuchWorkgroup {
                workgroup,
                workgroups,
            });
        }
        Ok(array::from_fn(|axis| {
            let whole = self.workgroup_size[axis];
            whole.min(self.grid_size[axis] - workgroup[axis] * whole)
        }))
    }

    /// The value of a hidden argument that follows from the dispatch. The others are runtime services.
    pub(super) fn hidden_value(&self, arg: HiddenArg) -> Option<u64> {
        let blocks = |axis: usize| self.grid_size[axis] / self.workgroup_size[axis];
        let remainder = |axis: usize| self.grid_size[axis] % self.workgroup_size[axis];
        Some(match arg {
            HiddenArg::BlockCountX => blocks(0).into(),
            HiddenArg::BlockCountY => blocks(1).into(),
            HiddenArg::BlockCountZ => blocks(2).into(),
            HiddenArg::GroupSizeX => self.workgroup_size[0].into(),
            HiddenArg::GroupSizeY => self.workgroup_size[1].into(),
            HiddenArg::GroupSizeZ => self.workgroup_size[2].into(),
            HiddenArg::RemainderX => remainder(0).into(),
            HiddenArg::RemainderY => remainder(1).into(),
            HiddenArg::RemainderZ => remainder(2).into(),
            HiddenArg::GlobalOffsetX => self.global_offset[0],
            HiddenArg::GlobalOffsetY => self.global_offset[1],
            HiddenArg::GlobalOffsetZ => self.global_offset[2],
            HiddenArg::GridDims => self.dimensions.into(),
            HiddenArg::DynamicLdsSize => self.dynamic_lds_bytes.into(),
            _ => return None,
        })
    }

    fn least_dimensions(&self) -> u32 {
        let last_used =
            (1..3).rfind(|&axis| self.grid_size[axis] > 1 || self.workgroup_size[axis] > 1);
        last_used.unwrap_or(0) as u32 + 1
    }
}

/// The product of the sizes, or `u32::MAX` if it is more.
pub(super) fn volume(size: [u32; 3]) -> u32 {
    size.into_iter().fold(1, u32::saturating_mul)
}
