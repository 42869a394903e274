//! Gathering what a body asks of its frame.

use alloc::vec::Vec;

use amdgpu_regs::{Bank, Reg, RegSet, reg};

use super::{Frame, FrameError};
use crate::{CallingConvention, Convention, EntryLayout, FunctionLayout, ScratchMode};

pub(super) const DWORD_BYTES: u32 = 4;
/// The lowest SGPR that both C and `amdgpu_gfx` keep, and that has no other role.
const BASE_POINTER_AROUND_GFX: Reg = reg!(s[64]);

/// An object or a spill slot. [`Frame::offset_bytes`] says where it lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias = "FrameIndex")]
pub struct Slot(pub(super) usize);

#[derive(Clone, Copy, Debug)]
pub(super) struct Object {
    pub size_bytes: u32,
    pub align_bytes: u32,
}

/// Gathers what a body asks of its frame, and then lays it out.
///
/// Add the objects and calls, allocate registers from [`allocatable`](Self::allocatable), add the
/// allocator's spills, and [`finish`](Self::finish) with the registers that the body writes.
///
/// ```
/// use amdgpu_abi::{FrameBuilder, FunctionLayout, Needs, Processor};
///
/// let function = FunctionLayout::new(Processor::Gfx90a.target(), &"i32".parse()?, None, Needs::all())?;
/// let mut builder = FrameBuilder::function(&function)?;
/// let array = builder.object(40, 8)?;
/// builder.call(&function)?;
/// let frame = builder.finish(&"v[0:3], v40".parse()?)?;
///
/// // `v40` is saved first, and `v41` last: its lanes hold the return address and the frame pointer.
/// assert_eq!((frame.offset_bytes(array), frame.size_bytes()), (Some(8), 64));
/// assert_eq!(frame.stack_pointer_step(), 64 * 64);
/// assert_eq!(frame.prologue()[0].to_string(), "s16 = s33");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[doc(alias("MachineFrameInfo", "SIFrameLowering"))]
pub struct FrameBuilder {
    pub(super) convention: CallingConvention,
    pub(super) incoming_bytes: u32,
    pub(super) outgoing_bytes: u32,
    /// What holds a value on entry.
    pub(super) live_in: RegSet,
    /// What must outlive the epilogue: the result, and whatever a tail call hands over.
    pub(super) live_out: RegSet,
    pub(super) results: RegSet,
    /// What the calls' arguments, results and return addresses take.
    pub(super) passed: RegSet,
    /// What the callees may change besides.
    pub(super) clobbered: RegSet,
    pub(super) whole_wave: RegSet,
    pub(super) objects: Vec<Object>,
    pub(super) align_bytes: u32,
    pub(super) spilled_sgprs: u32,
    pub(super) has_calls: bool,
    pub(super) has_dynamic_objects: bool,
    pub(super) has_emergency_slot: bool,
}

impl FrameBuilder {
    /// The frame of a function or a shader stage.
    ///
    /// # Errors
    ///
    /// It is a chain function.
    pub fn function(layout: &FunctionLayout) -> Result<Self, FrameError> {
        let convention = layout.convention().kind();
        if convention.is_chain() {
            return Err(FrameError::NotModelled { convention });
        }
        Ok(Self {
            incoming_bytes: layout.stack_bytes(),
            live_out: layout.result_registers(),
            results: layout.result_registers(),
            ..Self::new(layout.convention(), layout.entry_registers())
        })
    }

    /// The frame of a kernel, which starts at offset 0 and saves nothing.
    ///
    /// # Errors
    ///
    /// The processor cannot reach scratch in that way.
    pub fn kernel(entry: &EntryLayout, scratch: ScratchMode) -> Result<Self, FrameError> {
        let convention = CallingConvention::new(entry.target()).with_kind(Convention::Kernel);
        let sgprs = (0..entry.sgpr_count()).flat_map(Reg::sgpr);
        let live_in = sgprs.chain((0..entry.vgpr_count()).flat_map(Reg::vgpr));
        Ok(Self::new(
            convention.with_scratch(scratch)?,
            live_in.collect(),
        ))
    }

    const fn new(convention: CallingConvention, live_in: RegSet) -> Self {
        Self {
            convention,
            incoming_bytes: 0,
            outgoing_bytes: 0,
            live_in,
            live_out: RegSet::new(),
            results: RegSet::new(),
            passed: RegSet::new(),
            clobbered: RegSet::new(),
            whole_wave: RegSet::new(),
            objects: Vec::new(),
            align_bytes: DWORD_BYTES,
            spilled_sgprs: 0,
            has_calls: false,
            has_dynamic_objects: false,
            has_emergency_slot: false,
        }
    }

    /// Adds an object with so many bytes for each lane.
    ///
    /// # Errors
    ///
    /// The alignment is no power of two, or either number is more than a lane's scratch.
    #[doc(alias = "CreateStackObject")]
    pub fn object(&mut self, size_bytes: u32, align_bytes: u32) -> Result<Slot, FrameError> {
        if !align_bytes.is_power_of_two() {
            return Err(FrameError::Alignment { align_bytes });
        }
        FrameError::check_size(size_bytes.max(align_bytes).into(), self.convention.target())?;
        self.align_bytes = self.align_bytes.max(align_bytes);
        // Even an empty object has an address of its own.
        self.objects.push(Object {
            size_bytes: size_bytes.max(1),
            align_bytes,
        });
        Ok(Slot(self.objects.len() - 1))
    }

    /// Adds a slot for so many spilled VGPRs or AGPRs.
    ///
    /// # Errors
    ///
    /// That is more than a lane's scratch.
    #[doc(alias = "CreateSpillStackObject")]
    pub fn spill_slot(&mut self, dwords: u32) -> Result<Slot, FrameError> {
        self.object(dwords.saturating_mul(DWORD_BYTES), DWORD_BYTES)
    }

    /// Asks for lanes for `count` more spilled SGPRs, and gives the first one's index in [`Frame::spill_lanes`].
    #[doc(alias = "allocateSGPRSpillToVGPRLane")]
    pub const fn spill_sgprs(&mut self, count: u32) -> usize {
        let first = self.spilled_sgprs;
        self.spilled_sgprs = first.saturating_add(count);
        first as usize
    }

    /// Says that the body writes `reg` in lanes that `exec` has off, as `v_writelane` does.
    ///
    /// # Errors
    ///
    /// It is no VGPR or AGPR of the processor.
    #[doc(alias = "allocateWWMSpill")]
    pub fn whole_wave(&mut self, reg: Reg) -> Result<(), FrameError> {
        let target = self.convention.target();
        if !matches!(reg.bank(), Bank::Vgpr | Bank::Agpr) || !reg.whole().exists_on(target) {
            return Err(FrameError::NoLanes { reg, target });
        }
        self.whole_wave.insert(reg.whole());
        Ok(())
    }

    /// Says that the body moves the stack pointer itself, by multiples of 16 bytes a lane.
    #[doc(alias = "hasVarSizedObjects")]
    pub const fn dynamic_objects(&mut self) {
        self.has_dynamic_objects = true;
    }

    /// Keeps a dword in which a code generator can park a VGPR when it has none free.
    #[doc(alias = "getScavengeFI")]
    pub const fn emergency_slot(&mut self) {
        self.has_emergency_slot = true;
    }

    /// Adds a call. For a call through a pointer, give a layout with every need.
    ///
    /// # Errors
    ///
    /// The callee does not return, or is for another target or way to reach scratch.
    pub fn call(&mut self, callee: &FunctionLayout) -> Result<(), FrameError> {
        let convention = callee.convention().kind();
        if !convention.is_callable() {
            return Err(FrameError::NotCallable { convention });
        }
        self.pass_to(callee)?;
        self.has_calls = true;
        self.outgoing_bytes = self.outgoing_bytes.max(callee.stack_bytes());
        self.passed |= (callee.result_registers()).with(CallingConvention::RETURN_ADDRESS);
        self.clobbered |= callee.convention().clobbered();
        Ok(())
    }

    /// Adds a jump that [`FunctionLayout::check_tail_call`] allows, to the address in the SGPRs `address`.
    ///
    /// The epilogue runs before the jump, and leaves the address and the arguments alone.
    ///
    /// # Errors
    ///
    /// The callee is for another target or way to reach scratch, or the epilogue would restore `address`.
    pub fn tail_call(&mut self, callee: &FunctionLayout, address: Reg) -> Result<(), FrameError> {
        if self.convention.callee_saved().overlaps(address) {
            let role = "restored before a tail call's jump";
            return Err(FrameError::Taken { reg: address, role });
        }
        self.pass_to(callee)?;
        self.live_out |= callee.entry_registers().with(address);
        Ok(())
    }

    fn pass_to(&mut self, callee: &FunctionLayout) -> Result<(), FrameError> {
        if !self.convention.shares_stack_with(callee.convention()) {
            return Err(FrameError::Mismatch);
        }
        self.passed |= callee.entry_registers() & self.convention.allocatable();
        Ok(())
    }

    /// The registers that the body may use, given its objects and calls so far.
    pub fn allocatable(&self) -> RegSet {
        self.convention.allocatable() - self.base_pointer().into_iter().collect()
    }

    /// The allocatable registers that keep their values across each of the calls so far.
    pub fn kept_across_calls(&self) -> RegSet {
        self.allocatable() - self.clobbered - self.passed
    }

    /// The register that keeps the stack pointer's first value, if the frame must be realigned.
    ///
    /// An `amdgpu_gfx` callee may change the usual one.
    pub(super) fn base_pointer(&self) -> Option<Reg> {
        let is_realigned = self.convention.kind().is_callable()
            && self.align_bytes > CallingConvention::STACK_ALIGN_BYTES;
        is_realigned.then(|| match CallingConvention::BASE_POINTER {
            usual if self.clobbered.contains(usual) => BASE_POINTER_AROUND_GFX,
            usual => usual,
        })
    }

    /// Lays out the frame of a body that writes `written`.
    ///
    /// # Errors
    ///
    /// The frame is too large, the body writes one of its pointers, or too few registers are left
    /// for it: allocate again with one VGPR less of [`kept_across_calls`](Self::kept_across_calls).
    #[doc(alias("determineCalleeSaves", "calculateFrameObjectOffsets"))]
    pub fn finish(&self, written: &RegSet) -> Result<Frame, FrameError> {
        Frame::new(self, written)
    }
}
