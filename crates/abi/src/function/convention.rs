//! What holds for every function of one convention on a processor, whatever its signature.
//!
//! Callee-saved and clobbered registers alternate in stripes of eight, so that a function has
//! about as many of each however few registers it is allowed.

use core::fmt;

use amdgpu_regs::{Bank, Reg, RegSet, reg};
use amdgpu_targets::{Features, Generation, Target};

use super::{Convention, ConventionError};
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

/// How code reaches its stack. A caller and its callees must agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScratchMode {
    /// `buffer_*` instructions, with a buffer resource. The stack's pointers count a whole wave's bytes.
    Buffer,
    /// `scratch_*` instructions. The stack's pointers count one lane's bytes.
    #[doc(alias = "enableFlatScratch")]
    Flat,
}

impl ScratchMode {
    /// What compilers use: flat where it is architected, and a buffer elsewhere.
    pub const fn default_on(target: Target) -> Self {
        if target.has(Features::ARCHITECTED_FLAT_SCRATCH) {
            Self::Flat
        } else {
            Self::Buffer
        }
    }
}

impl fmt::Display for ScratchMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Buffer => "a scratch buffer",
            Self::Flat => "flat scratch",
        })
    }
}

/// The registers with a fixed role in one [`Convention`] on one target.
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
#[doc(alias("CC_AMDGPU_Func", "CC_SI_Gfx", "CC_SI_SHADER", "CC_AMDGPU_CS_CHAIN"))]
pub struct CallingConvention {
    target: Target,
    kind: Convention,
    scratch: ScratchMode,
    is_for_mesa: bool,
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
    /// The stack pointer's value on entry, in a function that aligns its frame beyond 16 bytes.
    #[doc(alias = "getBaseRegister")]
    pub const BASE_POINTER: Reg = reg!(s[34]);
    /// What each lane's stack is aligned to at a call.
    pub const STACK_ALIGN_BYTES: u32 = 16;

    /// The C convention on `target`.
    #[inline]
    pub const fn new(target: Target) -> Self {
        Self {
            target,
            kind: Convention::C,
            scratch: ScratchMode::default_on(target),
            is_for_mesa: false,
        }
    }

    /// Another convention on the same target.
    #[must_use]
    pub const fn with_kind(self, kind: Convention) -> Self {
        Self { kind, ..self }
    }

    /// Reaches the stack in another way than [the default](ScratchMode::default_on).
    ///
    /// # Errors
    ///
    /// Flat scratch is asked for before gfx9, or a buffer where flat scratch is architected.
    pub const fn with_scratch(self, mode: ScratchMode) -> Result<Self, ConventionError> {
        let exists = match mode {
            ScratchMode::Buffer => !self.target.has(Features::ARCHITECTED_FLAT_SCRATCH),
            ScratchMode::Flat => self.target.generation().is_at_least(Generation::Gfx9),
        };
        if !exists {
            let processor = self.target.processor();
            return Err(ConventionError::ScratchMode { mode, processor });
        }
        Ok(Self {
            scratch: mode,
            ..self
        })
    }

    /// Follows the triple `amdgcn-mesa-mesa3d` and not PAL's: a shader's `s[0:1]` points at its scratch buffer.
    #[must_use]
    pub const fn with_mesa(self) -> Self {
        Self {
            is_for_mesa: true,
            ..self
        }
    }

    /// The target that it is for.
    #[inline]
    pub const fn target(self) -> Target {
        self.target
    }

    /// Which convention it is.
    #[inline]
    pub const fn kind(self) -> Convention {
        self.kind
    }

    /// How the stack is reached.
    #[inline]
    pub const fn scratch(self) -> ScratchMode {
        self.scratch
    }

    /// Whether it follows [Mesa's triple](Self::with_mesa).
    #[inline]
    pub const fn is_for_mesa(self) -> bool {
        self.is_for_mesa
    }

    /// Whether code of the two can call each other at all.
    pub fn shares_stack_with(self, other: Self) -> bool {
        let key = |it: Self| (it.target.processor(), it.target.wave_size(), it.scratch);
        key(self) == key(other)
    }

    /// The buffer resource of the stack. A shader stage has none until it makes one where it likes.
    ///
    /// LLVM keeps `s[48:51]` for it in a chain function even with flat scratch.
    #[doc(alias = "getScratchRSrcReg")]
    pub const fn scratch_buffer(self) -> Option<Reg> {
        match self.scratch {
            _ if self.kind.is_chain() => Some(reg!(s[48:51])),
            ScratchMode::Flat => None,
            _ if self.kind.is_shader() => None,
            _ => Some(reg!(s[0:3])),
        }
    }

    /// How far the stack pointer moves for one byte of each lane's stack.
    ///
    /// With a scratch buffer it counts the whole wave's bytes; with flat scratch, one lane's.
    #[doc(alias = "getScratchScaleFactor")]
    #[inline]
    pub const fn stack_pointer_scale(self) -> u32 {
        match self.scratch {
            ScratchMode::Buffer => self.target.wave_size().lanes(),
            ScratchMode::Flat => 1,
        }
    }

    /// The registers that code may not allocate: [`RegSet::reserved`], the stack pointer, any
    /// scratch buffer, and the frame pointer of a callable function. A call changes none of those three.
    ///
    /// A shader or a chain function with enough `inreg` arguments gets some in these, and then has no stack.
    /// An occupancy goal reserves more registers, and LLVM keeps a few more for its own spills.
    #[doc(alias = "getReservedRegs")]
    pub const fn reserved(self) -> RegSet {
        let mut reserved = RegSet::reserved(self.target).with(Self::STACK_POINTER);
        if self.kind.is_callable() {
            reserved.insert(Self::FRAME_POINTER);
        }
        match self.scratch_buffer() {
            Some(buffer) => reserved.with(buffer),
            None => reserved,
        }
    }

    /// The registers that code may allocate.
    pub const fn allocatable(self) -> RegSet {
        RegSet::allocatable(self.target).difference(&self.reserved())
    }

    /// The SGPRs, VGPRs and AGPRs that a function must restore before it leaves, unless they hold its result.
    ///
    /// They include the return address, which the call itself overwrites, and in C the stack and frame pointers.
    #[doc(alias("getCalleeSavedRegs", "getCallPreservedMask"))]
    pub fn callee_saved(self) -> RegSet {
        let is_saved_sgpr: fn(&u32) -> bool = match self.kind {
            Convention::CsChainPreserve => return (8..256).flat_map(Reg::vgpr).collect(),
            Convention::Gfx => |index| matches!(index, 4..32 | 64..),
            kind if kind.is_c_like() => |index| match index {
                ..30 => false,
                30..32 | 96.. => true,
                _ => index % 16 < 8,
            },
            _ => return RegSet::new(),
        };
        let sgprs = (0..Bank::Sgpr.register_count(self.target)).filter(is_saved_sgpr);
        let vgprs = (40..256).filter(|index| index % 16 >= 8);
        let agprs = (32..256).filter(|_| self.target.has(Features::GFX90A_INSTS));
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

    /// Where a function with these needs finds its inputs. A kernel's are in its [`EntryLayout`](crate::EntryLayout).
    ///
    /// For C this is [`ArgumentInfo::FIXED_FUNCTION`] less what is not needed or not on this processor,
    /// and with what stays in trap temporaries throughout a wave. Graphics code has only its scratch
    /// buffer, and in `amdgpu_cs` and `amdgpu_gfx` those trap temporaries.
    pub fn inputs(self, needs: Needs) -> ArgumentInfo {
        let mut inputs = self.fixed_slots(needs);
        if self.kind.is_chain()
            && let Some(buffer) = self.scratch_buffer()
        {
            inputs.place(Input::PrivateSegmentBuffer, buffer.into());
        }
        if self.kind.is_callable() || self.kind == Convention::Cs {
            let needed = NEEDED_BY.into_iter().filter(|it| needs.intersects(it.1));
            let ids = needed.filter_map(|(id, _)| Some((id, architected(id, self.target)?)));
            for (input, location) in ids.chain(always_given(self.target)) {
                inputs.place(input, location);
            }
        }
        inputs
    }

    /// The inputs that arguments make way for. A C function's workgroup ID in a trap temporary still takes its SGPR.
    pub(super) fn fixed_slots(self, needs: Needs) -> ArgumentInfo {
        let mut slots = ArgumentInfo::EMPTY;
        if let Some(buffer) = self.scratch_buffer().filter(|_| self.kind.is_callable()) {
            slots.place(Input::PrivateSegmentBuffer, buffer.into());
        }
        if self.is_for_mesa && self.kind.is_shader() && self.kind.is_entry() {
            slots.place(Input::ImplicitBufferPtr, reg!(s[0:1]).into());
        }
        for (input, any_of) in NEEDED_BY {
            if let Some(fixed) = ArgumentInfo::FIXED_FUNCTION.get(input)
                && self.kind.is_c_like()
                && needs.intersects(any_of)
            {
                slots.place(input, fixed);
            }
        }
        slots
    }
}
