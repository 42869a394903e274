//! How many registers and how much LDS there are, and the units in which they are given out.
//!
//! The hardware gives a wave its registers in blocks of the *allocation* granule. A kernel
//! descriptor asks for them in blocks of the *encoding* granule, less one. The two differ on most
//! processors.
//!
//! ```
//! use amdgpu_regs::Processor;
//! use amdgpu_regs::budget::Budget;
//!
//! let budget = Budget::new(Processor::Gfx1100.target());
//! assert_eq!(budget.encoded_vgpr_blocks(41), Ok(5)); // six blocks of 8, less one
//! assert_eq!(budget.allocated_vgprs(41), Ok(48)); // two blocks of 24
//! ```

mod error;
mod lds;
mod sgprs;
mod vgpr_file;
mod vgprs;

use amdgpu_targets::Target;

pub use error::{BudgetError, Resource};
pub use sgprs::ExtraSgprs;
use vgpr_file::VgprFile;

/// The register files and LDS of a target.
///
/// [`Budget::occupancy`] says how many waves they hold at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "IsaInfo")]
pub struct Budget {
    target: Target,
    vgprs: &'static VgprFile,
}

impl Budget {
    /// The budget of `target`, in its wave size and workgroup mode.
    #[inline]
    pub const fn new(target: Target) -> Self {
        Self {
            target,
            vgprs: VgprFile::of(target),
        }
    }

    /// The target that this is the budget of.
    #[inline]
    pub const fn target(self) -> Target {
        self.target
    }

    /// `used`, if it is no more than `limit`.
    #[inline]
    pub(crate) const fn within(
        self,
        resource: Resource,
        used: u32,
        limit: u32,
    ) -> Result<u32, BudgetError> {
        if used <= limit {
            Ok(used)
        } else {
            Err(self.too_many(resource, used, limit))
        }
    }

    #[cold]
    #[inline]
    const fn too_many(self, resource: Resource, used: u32, limit: u32) -> BudgetError {
        BudgetError::TooMany {
            resource,
            used,
            limit,
            processor: self.target.processor(),
        }
    }
}

/// The blocks that hold `count` registers. A wave gets one even if it uses none.
#[inline]
const fn blocks(count: u32, granule: u32) -> u32 {
    count.saturating_sub(1) / granule + 1
}

#[inline]
pub(crate) const fn min(a: u32, b: u32) -> u32 {
    if a < b { a } else { b }
}

#[inline]
pub(crate) const fn max(a: u32, b: u32) -> u32 {
    if a > b { a } else { b }
}

/// `?`, which a `const fn` cannot use.
macro_rules! attempt {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(error) => return Err(error),
        }
    };
}
pub(crate) use attempt;
