//! What holds for every function on a processor, whatever its signature.
//!
//! Callee-saved and clobbered registers alternate in stripes of eight, so that a function has
//! about as many of each however few registers it is allowed.

use amdgpu_regs::{Bank, Reg, RegSet, reg};
use amdgpu_targets::{Features, Target};

use crate::entry::{always_given, architected};
use crate::{ArgumentInfo, Input, Needs};

/// The inputs that a function has only if it needs them. A cluster's ID is where a workgroup's is.
const NEEDED_BY: [(Input, Needs); 11] = [
    (Input::DispatchPtr, Needs::DISPATCH_PTR),
    (Input::QueuePtr, Needs::QUEUE_PTR),
    (Input::ImplicitArgPtr, Needs::IMPLICITARG_PTR),
    (Input::DispatchId, Needs::DISPATCH_ID),
    (
        Input::WorkgroupIdX,
        Needs::WORKGROUP_ID_X.union(Needs::CLUSTER_ID_X),
    ),
    (
        Input::WorkgroupIdY,
        Needs::WORKGROUP_ID_Y.union(Needs::CLUSTER_ID_Y),
    ),
    (
        Input::WorkgroupIdZ,
        Needs::WORKGROUP_ID_Z.union(Needs::CLUSTER_ID_Z),
    ),
    (Input::LdsKernelId, Needs::LDS_KERNEL_ID),
    (Input::WorkitemIdX, Needs::WORKITEM_ID_X),
    (Input::WorkitemIdY, Needs::WORKITEM_ID_Y),
    (Input::WorkitemIdZ, Needs::WORKITEM_ID_Z),
];

const SCRATCH_BUFFER: Reg = reg!(s[0:3]);

/// The registers with a fixed role in calls on one target.
///
/// ```
/// use amdgpu_abi::{CallingConvention, Processor};
///
/// let convention = CallingConvention::new(Processor::Gfx90a.target());
/// assert!(convention.callee_saved().contains("v[40:47]".parse()?));
/// assert!(convention.clobbered().contains("a[0:31]".parse()?));
/// assert!(convention.reserved().contains(CallingConvention::STACK_POINTER));
/// # Ok::<(), amdgpu_abi::RegError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "CC_AMDGPU_Func")]
pub struct CallingConvention {
    target: Target,
}

impl CallingConvention {
    /// Where a function returns to.
    #[doc(alias = "getReturnAddressReg")]
    pub const RETURN_ADDRESS: Reg = reg!(s[30:31]);
    /// On entry, the first stack argument. The stack grows upward.
    #[doc(alias = "getStackPtrOffsetReg")]
    pub const STACK_POINTER: Reg = reg!(s[32]);
    /// The start of a function's own frame, if it keeps one.
    #[doc(alias = "getFrameOffsetReg")]
    pub const FRAME_POINTER: Reg = reg!(s[33]);
    /// What each lane's stack is aligned to at a call.
    pub const STACK_ALIGN_BYTES: u32 = 16;

    /// The convention on `target`.
    #[inline]
    pub const fn new(target: Target) -> Self {
        Self { target }
    }

    /// How far the stack pointer moves for one byte of each lane's stack.
    ///
    /// With a scratch buffer it counts the whole wave's bytes; with architected flat scratch, one lane's.
    #[doc(alias = "getScratchScaleFactor")]
    #[inline]
    pub const fn stack_pointer_scale(self) -> u32 {
        if self.has_scratch_buffer() {
            self.target.wave_size().lanes()
        } else {
            1
        }
    }

    /// The registers that a function may not allocate: [`RegSet::reserved`], the stack and frame
    /// pointers, and any scratch buffer. A call changes none of those three.
    #[doc(alias = "getReservedRegs")]
    pub const fn reserved(self) -> RegSet {
        let reserved = RegSet::reserved(self.target)
            .with(Self::STACK_POINTER)
            .with(Self::FRAME_POINTER);
        if self.has_scratch_buffer() {
            reserved.with(SCRATCH_BUFFER)
        } else {
            reserved
        }
    }

    /// The registers that a function may allocate.
    pub const fn allocatable(self) -> RegSet {
        RegSet::allocatable(self.target).difference(&self.reserved())
    }

    /// The SGPRs, VGPRs and AGPRs that a function must restore before it returns.
    ///
    /// They include the return address, which the call itself overwrites, and the stack and frame pointers.
    #[doc(alias("getCalleeSavedRegs", "getCallPreservedMask"))]
    pub fn callee_saved(self) -> RegSet {
        let sgprs = (30..Bank::Sgpr.register_count(self.target))
            .filter(|&index| matches!(index, ..32 | 96..) || index % 16 < 8);
        let vgprs = (40..256).filter(|index| index % 16 >= 8);
        let agprs = 32..if self.target.has(Features::GFX90A_INSTS) {
            256
        } else {
            0
        };
        sgprs
            .flat_map(Reg::sgpr)
            .chain(vgprs.flat_map(Reg::vgpr))
            .chain(agprs.flat_map(Reg::agpr))
            .collect()
    }

    /// The allocatable registers that a function may leave changed in its active lanes.
    pub fn clobbered(self) -> RegSet {
        self.allocatable().difference(&self.callee_saved())
    }

    /// Where a function with these needs finds its inputs.
    ///
    /// This is [`ArgumentInfo::FIXED_FUNCTION`] less what is not needed or not on this processor,
    /// and with what stays in trap temporaries throughout a wave.
    pub fn inputs(self, needs: Needs) -> ArgumentInfo {
        let mut inputs = ArgumentInfo::EMPTY;
        for (input, fixed) in self.fixed_slots(needs).iter() {
            inputs.place(input, architected(input, self.target).unwrap_or(fixed));
        }
        for (input, location) in always_given(self.target) {
            inputs.place(input, location);
        }
        inputs
    }

    /// The slots of the fixed ABI that `needs` takes. A workgroup ID in a trap temporary still takes its SGPR.
    pub(super) fn fixed_slots(self, needs: Needs) -> ArgumentInfo {
        let mut slots = ArgumentInfo::FIXED_FUNCTION;
        for (input, _) in NEEDED_BY
            .into_iter()
            .filter(|&(_, any_of)| !needs.intersects(any_of))
        {
            slots.remove(input);
        }
        if !self.has_scratch_buffer() {
            slots.remove(Input::PrivateSegmentBuffer);
        }
        slots
    }

    const fn has_scratch_buffer(self) -> bool {
        !self.target.has(Features::ARCHITECTED_FLAT_SCRATCH)
    }
}
