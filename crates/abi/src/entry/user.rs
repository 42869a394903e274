//! User SGPRs: what the command processor loads for every wave, in the one order that it knows.

use amdgpu_regs::Reg;
use amdgpu_targets::{Features, Target};

use super::system::SystemInputs;
use super::{EntryLayout, Preload, min_entry_sgprs};
use crate::{DescriptorField as Field, Input, KernelError};

/// The inputs in hardware order, each with the field that enables it and its SGPRs.
pub(super) const USER_SGPRS: [(Input, Field, u32); 7] = [
    (Input::PrivateSegmentBuffer, Field::PrivateSegmentBuffer, 4),
    (Input::DispatchPtr, Field::DispatchPtr, 2),
    (Input::QueuePtr, Field::QueuePtr, 2),
    (Input::KernargSegmentPtr, Field::KernargSegmentPtr, 2),
    (Input::DispatchId, Field::DispatchId, 2),
    (Input::FlatScratchInit, Field::FlatScratchInit, 2),
    (Input::PrivateSegmentSize, Field::PrivateSegmentSize, 1),
];

/// The furthest dword at which a descriptor can start a preload.
const MAX_PRELOAD_OFFSET_DWORDS: u32 = 511;

/// Hands out user SGPRs one input at a time, and then completes the [`EntryLayout`].
///
/// ```
/// use amdgpu_abi::{Input, Processor, UserSgprs};
///
/// let mut user = UserSgprs::new(Processor::Gfx942.target());
/// assert_eq!(user.add(Input::KernargSegmentPtr)?.to_string(), "s[0:1]");
/// user.preload(0, 3)?;
/// let entry = user.finish([Input::WorkgroupIdX])?;
/// assert_eq!((entry.user_sgpr_count(), entry.sgpr_count()), (5, 6));
/// # Ok::<(), amdgpu_abi::KernelError>(())
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "GCNUserSGPRUsageInfo")]
pub struct UserSgprs {
    layout: EntryLayout,
    /// The latest input, and its place in the hardware's order.
    last: Option<(Input, usize)>,
}

impl UserSgprs {
    /// No user SGPRs yet.
    pub const fn new(target: Target) -> Self {
        Self {
            layout: EntryLayout::empty(target),
            last: None,
        }
    }

    /// How many more the processor loads.
    #[doc(alias = "getNumFreeUserSGPRs")]
    pub const fn free(&self) -> u32 {
        self.layout.target.max_user_sgprs() - self.layout.sgpr_count
    }

    /// The SGPR at which the next input would start, unless none is free.
    #[doc(alias = "getNextUserSGPR")]
    pub fn next_sgpr(&self) -> Option<Reg> {
        (Reg::sgpr(self.layout.sgpr_count).ok()).filter(|_| self.free() > 0)
    }

    /// Gives `input` the next user SGPRs.
    ///
    /// The order is: private segment buffer, dispatch pointer, queue pointer, kernarg segment
    /// pointer, dispatch ID, flat scratch init, private segment size. A Mesa shader has the
    /// implicit buffer pointer in place of the private segment buffer.
    ///
    /// # Errors
    ///
    /// The input is not a user SGPR on this processor, or comes out of order.
    #[doc(alias = "allocateHSAUserSGPRs")]
    #[doc(alias("addPrivateSegmentBuffer", "addDispatchPtr", "addQueuePtr"))]
    #[doc(alias("addKernargSegmentPtr", "addDispatchID", "addFlatScratchInit"))]
    #[doc(alias("addPrivateSegmentSize", "addImplicitBufferPtr"))]
    pub fn add(&mut self, input: Input) -> Result<Reg, KernelError> {
        let target = self.layout.target;
        let (rank, dwords) = match USER_SGPRS.iter().position(|&(user, ..)| user == input) {
            Some(rank) if USER_SGPRS[rank].1.exists_on(target) => (rank, USER_SGPRS[rank].2),
            None if input == Input::ImplicitBufferPtr => (0, 2),
            _ => {
                return Err(KernelError::NotUserSgpr {
                    input,
                    processor: target.processor(),
                });
            }
        };
        self.admit(input, rank, dwords)?;
        Ok(self.layout.push_sgprs(input, dwords))
    }

    /// Preloads `dwords` of the kernarg segment into the next user SGPRs, which are the last.
    ///
    /// # Errors
    ///
    /// The processor cannot preload, has too few user SGPRs left or cannot reach the offset; or
    /// there are no dwords, or this is the second preload.
    #[doc(alias("allocKernargPreloadSGPRs", "addPreloadedKernArg"))]
    pub fn preload(&mut self, offset_dwords: u32, dwords: u32) -> Result<Preload, KernelError> {
        let target = self.layout.target;
        if !target.has(Features::KERNARG_PRELOAD) {
            return Err(KernelError::NoPreload {
                processor: target.processor(),
            });
        }
        if dwords == 0 || offset_dwords > MAX_PRELOAD_OFFSET_DWORDS {
            return Err(KernelError::PreloadRange {
                offset_dwords,
                dwords,
                max_offset: MAX_PRELOAD_OFFSET_DWORDS,
            });
        }
        self.admit(Input::FirstKernargPreloadReg, USER_SGPRS.len(), dwords)?;
        let preload = Preload {
            first_sgpr: self.layout.sgpr_count,
            offset_dwords,
            dwords,
        };
        self.layout.push_preload(preload);
        Ok(preload)
    }

    /// Adds the system SGPRs and work-item IDs in `system`, in any order, and any padding.
    ///
    /// Work-item ID X always arrives, and Z brings Y. So do the wave's ID and the cluster values,
    /// on processors that have them.
    ///
    /// # Errors
    ///
    /// An input is not one that the hardware gives each wave on this processor.
    #[doc(alias("allocateSystemSGPRs", "addWorkGroupIDX", "addWorkGroupIDY"))]
    #[doc(alias(
        "addWorkGroupIDZ",
        "addWorkGroupInfo",
        "addPrivateSegmentWaveByteOffset"
    ))]
    pub fn finish(
        self,
        system: impl IntoIterator<Item = Input>,
    ) -> Result<EntryLayout, KernelError> {
        let mut layout = self.layout;
        let system = SystemInputs::asked(system, layout.target)?;
        let padded = min_entry_sgprs(layout.target).map_or(0, |min| min - system.sgpr_count());
        layout.add_system(layout.sgpr_count.max(padded), system);
        Ok(layout)
    }

    fn admit(&mut self, input: Input, rank: usize, dwords: u32) -> Result<(), KernelError> {
        if let Some((after, _)) = self.last.filter(|&(_, last)| last >= rank) {
            return Err(KernelError::OutOfOrder { input, after });
        }
        if dwords > self.free() {
            let (used, target) = (self.layout.sgpr_count, self.layout.target);
            let (limit, processor) = (target.max_user_sgprs(), target.processor());
            return Err(KernelError::UserSgprLimit {
                used,
                wanted: dwords,
                limit,
                processor,
            });
        }
        self.last = Some((input, rank));
        Ok(())
    }
}
