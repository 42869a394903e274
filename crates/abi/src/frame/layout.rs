//! Choosing a frame's registers and offsets.

use alloc::vec::Vec;
use core::fmt;

use amdgpu_regs::{Bank, Reg, RegClass, RegSet};

use super::builder::DWORD_BYTES;
use super::{FrameBuilder, FrameError, Lanes, Slot};
use crate::{CallingConvention, Resources};

/// The furthest offset that every scratch and buffer instruction can hold.
const NEAR_BYTES: u32 = 2047;
/// The VGPRs that an instruction reaches with no change of mode.
const PLAIN_VGPRS: u32 = 256;

/// One lane of a VGPR, which holds an SGPR. Prints as `v40.lane2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "SpilledReg")]
pub struct Lane {
    /// The VGPR.
    pub vgpr: Reg,
    /// The lane's number.
    pub index: u32,
}

impl fmt::Display for Lane {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.lane{}", self.vgpr, self.index)
    }
}

/// Where the caller's frame or base pointer is while the body runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Keeper {
    Sgpr(Reg),
    Lane(Lane),
}

/// A stack frame, laid out by a [`FrameBuilder`].
///
/// Offsets are in one lane's bytes, and go in an instruction's offset field as they are. A base register
/// is in the stack pointer's units: with a scratch buffer it goes in `soffset`, and an object's address as a
/// value is the base divided by [`CallingConvention::stack_pointer_scale`], plus the offset.
///
/// The stack grows upward, and is aligned to 16 bytes a lane at a call. A frame holds its stack
/// arguments, saved VGPRs, objects and spill slots, and then the VGPRs that it writes in every
/// lane. SGPRs are saved in lanes of those. An object that is aligned beyond 16 moves the frame,
/// and `s34` then keeps the first stack pointer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub(super) convention: CallingConvention,
    offsets: Vec<u32>,
    emergency_offset: Option<u32>,
    size_bytes: u32,
    outgoing_bytes: u32,
    pub(super) align_bytes: u32,
    pub(super) moves_stack_pointer: bool,
    has_dynamic_objects: bool,
    pub(super) saved_vectors: Vec<(Reg, u32)>,
    pub(super) saved_whole_wave: Vec<(Reg, u32, Lanes)>,
    pub(super) saved_sgprs: Vec<(Reg, Lane)>,
    /// The SGPR that holds the caller's frame pointer while its lane is not yet free, and its keeper.
    pub(super) frame_pointer: Option<(Reg, Keeper)>,
    pub(super) base_pointer: Option<(Reg, Keeper)>,
    pub(super) exec_copy: Option<Reg>,
    spare_sgpr: Option<Reg>,
    spill_lanes: Vec<Lane>,
    registers: RegSet,
}

impl Frame {
    pub(super) fn new(asked: &FrameBuilder, written: &RegSet) -> Result<Self, FrameError> {
        let convention = asked.convention;
        let written = written.iter().map(Reg::whole).collect::<RegSet>() | asked.whole_wave;
        check_pointers(asked, &written)?;
        let changed = written | asked.passed | asked.clobbered;
        let to_save = (changed & convention.callee_saved() & asked.allocatable()) - asked.results;
        let mut frame = Self {
            convention,
            offsets: Vec::new(),
            emergency_offset: None,
            size_bytes: 0,
            outgoing_bytes: asked.outgoing_bytes,
            align_bytes: asked.align_bytes,
            // A function that calls saves its return address, so its frame is never empty.
            moves_stack_pointer: asked.has_calls
                || asked.has_dynamic_objects
                || asked.base_pointer().is_some(),
            has_dynamic_objects: asked.has_dynamic_objects,
            saved_vectors: Vec::new(),
            saved_whole_wave: Vec::new(),
            saved_sgprs: Vec::new(),
            frame_pointer: None,
            base_pointer: None,
            exec_copy: None,
            spare_sgpr: None,
            spill_lanes: Vec::new(),
            registers: written | asked.passed | asked.live_in | asked.live_out | to_save,
        };
        let mut free = Free::new(asked, &changed);
        frame.place_sgprs(asked, &to_save, &mut free)?;
        frame.place_slots(asked, &to_save, &(asked.whole_wave | free.lane_vgprs))?;
        frame.take_temporaries(&mut free)?;
        let pointers = [frame.base(), frame.incoming_base(), frame.outgoing_base()];
        frame.registers |= free.taken | pointers.into_iter().flatten().collect();
        Ok(frame)
    }

    fn place_sgprs(
        &mut self,
        asked: &FrameBuilder,
        to_save: &RegSet,
        free: &mut Free,
    ) -> Result<(), FrameError> {
        for sgpr in to_save.iter().filter(|reg| reg.is_scalar()) {
            self.saved_sgprs.push((sgpr, free.lane()?));
        }
        let frame_keeper = (self.moves_stack_pointer && self.convention.kind().is_callable())
            .then(|| free.keeper())
            .transpose()?;
        if let Some(pointer) = asked.base_pointer() {
            self.base_pointer = Some((pointer, free.keeper()?));
        }
        self.frame_pointer = match frame_keeper {
            Some(keeper @ Keeper::Sgpr(sgpr)) => Some((sgpr, keeper)),
            Some(keeper) => Some((free.temporary(RegClass::Sgpr32)?, keeper)),
            None => None,
        };
        let lanes = (0..asked.spilled_sgprs).map(|_| free.lane());
        self.spill_lanes = lanes.collect::<Result<_, _>>()?;
        Ok(())
    }

    fn place_slots(
        &mut self,
        asked: &FrameBuilder,
        to_save: &RegSet,
        whole_wave: &RegSet,
    ) -> Result<(), FrameError> {
        let (target, mut end) = (self.convention.target(), u64::from(asked.incoming_bytes));
        let mut place = |size_bytes: u32, align_bytes: u32| {
            let start = end.next_multiple_of(align_bytes.into());
            end = start + u64::from(size_bytes);
            FrameError::check_size(end, target).map(|end| end - size_bytes)
        };
        let vectors = (*to_save - *whole_wave).iter().filter(|it| !it.is_scalar());
        for reg in Vec::from_iter(vectors).into_iter().rev() {
            (self.saved_vectors).push((reg, place(DWORD_BYTES, DWORD_BYTES)?));
        }
        self.saved_vectors.reverse();
        for object in &asked.objects {
            (self.offsets).push(place(object.size_bytes, object.align_bytes)?);
        }
        let kept = self.convention.callee_saved() - asked.results;
        for reg in whole_wave.iter() {
            let lanes = match kept.contains(reg) {
                _ if !self.convention.kind().is_callable() => continue,
                true => Lanes::All,
                false => Lanes::Inactive,
            };
            (self.saved_whole_wave).push((reg, place(DWORD_BYTES, DWORD_BYTES)?, lanes));
        }
        if asked.has_emergency_slot {
            self.emergency_offset = Some(place(DWORD_BYTES, DWORD_BYTES)?);
        }
        if self.moves_stack_pointer {
            self.align_bytes = self.align_bytes.max(CallingConvention::STACK_ALIGN_BYTES);
        }
        self.size_bytes = place(0, self.align_bytes)?;
        let reach = u64::from(self.scratch_bytes()) + u64::from(self.outgoing_bytes);
        FrameError::check_size(reach, target).map(drop)
    }

    fn take_temporaries(&mut self, free: &mut Free) -> Result<(), FrameError> {
        if !self.saved_whole_wave.is_empty() {
            let is_pair = Reg::exec(self.convention.target().wave_size()).dwords() == 2;
            let class = if is_pair {
                RegClass::Sgpr64
            } else {
                RegClass::Sgpr32
            };
            self.exec_copy = Some(free.temporary(class)?);
        }
        let offsets = self.saved_vectors.iter().map(|saved| saved.1);
        let mut offsets = offsets.chain(self.saved_whole_wave.iter().map(|saved| saved.1));
        if offsets.any(|offset| offset > NEAR_BYTES) {
            self.spare_sgpr = Some(free.temporary(RegClass::Sgpr32)?);
        }
        Ok(())
    }

    /// The convention of the code whose frame it is.
    pub const fn convention(&self) -> CallingConvention {
        self.convention
    }

    /// The register that the body's offsets count from. `None` in a kernel or shader, where they count from 0.
    #[doc(alias("getFrameRegister", "hasFP"))]
    pub const fn base(&self) -> Option<Reg> {
        match self.frame_pointer {
            Some(_) => Some(CallingConvention::FRAME_POINTER),
            None if self.convention.kind().is_callable() => Some(CallingConvention::STACK_POINTER),
            None => None,
        }
    }

    /// The register that the offsets of its own stack arguments count from.
    #[doc(alias = "hasBasePointer")]
    pub const fn incoming_base(&self) -> Option<Reg> {
        match self.base_pointer {
            Some((pointer, _)) => Some(pointer),
            None => self.base(),
        }
    }

    /// The register that the offsets of a callee's stack arguments count from, if the stack pointer is past the frame.
    ///
    /// A tail call's count from [`incoming_base`](Self::incoming_base).
    pub fn outgoing_base(&self) -> Option<Reg> {
        (self.moves_stack_pointer).then_some(CallingConvention::STACK_POINTER)
    }

    /// The most stack arguments that a call passes. They count in the callee's frame.
    pub const fn outgoing_bytes(&self) -> u32 {
        self.outgoing_bytes
    }

    /// Where `slot` lies from [`base`](Self::base). `None` if it was added later, or to another frame that has more.
    #[doc(alias = "getObjectOffset")]
    pub fn offset_bytes(&self, slot: Slot) -> Option<u32> {
        self.offsets.get(slot.0).copied()
    }

    /// Where the [emergency slot](FrameBuilder::emergency_slot) lies.
    pub const fn emergency_offset_bytes(&self) -> Option<u32> {
        self.emergency_offset
    }

    /// The lane of each [spilled SGPR](FrameBuilder::spill_sgprs). Calls keep them.
    pub fn spill_lanes(&self) -> &[Lane] {
        &self.spill_lanes
    }

    /// An SGPR that is free in the prologue and the epilogue, if one of their offsets may not fit its instruction.
    pub const fn spare_sgpr(&self) -> Option<Reg> {
        self.spare_sgpr
    }

    /// The frame's bytes for each lane, its stack arguments included.
    #[doc(alias = "getStackSize")]
    pub const fn size_bytes(&self) -> u32 {
        self.size_bytes
    }

    /// The scratch that it takes from each lane: its size, and room to realign it.
    #[doc(alias = "PrivateSegmentSize")]
    pub const fn scratch_bytes(&self) -> u32 {
        match self.base_pointer {
            Some(_) => self.size_bytes + self.align_bytes,
            None => self.size_bytes,
        }
    }

    /// What the prologue adds to the stack pointer, in that register's units. 0 if it leaves it alone.
    pub const fn stack_pointer_step(&self) -> u32 {
        if self.moves_stack_pointer {
            self.scratch_bytes() * self.convention.stack_pointer_scale()
        } else {
            0
        }
    }

    /// The registers that the body, its calls' values and the frame itself use, without the callees' own.
    pub const fn registers(&self) -> RegSet {
        self.registers
    }

    /// Its registers and scratch, for a [`CallGraph`](super::CallGraph) or a descriptor.
    pub fn resources(&self) -> Resources {
        Resources::new()
            .with_registers(&self.registers)
            .with_scratch_bytes(self.scratch_bytes())
            .with_dynamic_stack(self.has_dynamic_objects)
    }
}

/// Refuses a body that would lose its own stack.
fn check_pointers(asked: &FrameBuilder, written: &RegSet) -> Result<(), FrameError> {
    let (convention, stack_pointer) = (asked.convention, CallingConvention::STACK_POINTER);
    let is_callable = convention.kind().is_callable();
    let has_stack = is_callable || asked.has_calls || asked.has_dynamic_objects;
    if has_stack && asked.live_in.overlaps(stack_pointer) {
        let (reg, role) = (stack_pointer, "both an argument and the stack pointer");
        return Err(FrameError::Taken { reg, role });
    }
    let pointers = [
        (
            (has_stack && !asked.has_dynamic_objects).then_some(stack_pointer),
            "the stack pointer",
        ),
        (
            is_callable.then_some(CallingConvention::FRAME_POINTER),
            "the frame pointer",
        ),
        (asked.base_pointer(), "the base pointer"),
        (
            convention.scratch_buffer().filter(|_| is_callable),
            "the scratch buffer",
        ),
    ];
    let taken = pointers.into_iter().find_map(|(reg, role)| {
        let reg = reg.filter(|&reg| written.overlaps(reg))?;
        Some(FrameError::Taken { reg, role })
    });
    taken.map_or(Ok(()), Err)
}

/// The registers that a frame may take for itself.
struct Free {
    convention: CallingConvention,
    /// Those that hold nothing from entry to exit, and that calls keep.
    idle: RegSet,
    /// Those that hold nothing on entry or at exit, and that need no saving.
    passing: RegSet,
    latest_lane: Option<Lane>,
    lane_vgprs: RegSet,
    taken: RegSet,
}

impl Free {
    fn new(asked: &FrameBuilder, changed: &RegSet) -> Self {
        let unused_at_ends = asked.allocatable() - asked.live_in - asked.live_out;
        Self {
            convention: asked.convention,
            idle: unused_at_ends - *changed,
            passing: unused_at_ends - asked.convention.callee_saved(),
            latest_lane: None,
            lane_vgprs: RegSet::new(),
            taken: RegSet::new(),
        }
    }

    fn take(&mut self, reg: Option<Reg>, purpose: &'static str) -> Result<Reg, FrameError> {
        let target = self.convention.target();
        let reg = reg.ok_or(FrameError::NoRegister { purpose, target })?;
        self.idle.remove(reg);
        self.passing.remove(reg);
        self.taken.insert(reg);
        Ok(reg)
    }

    fn temporary(&mut self, class: RegClass) -> Result<Reg, FrameError> {
        self.take(self.passing.first_fit(class), "the prologue's own use")
    }

    fn keeper(&mut self) -> Result<Keeper, FrameError> {
        match (self.idle & self.passing).first_fit(RegClass::Sgpr32) {
            None => self.lane().map(Keeper::Lane),
            sgpr => self.take(sgpr, "a pointer").map(Keeper::Sgpr),
        }
    }

    fn lane(&mut self) -> Result<Lane, FrameError> {
        let lanes = self.convention.target().wave_size().lanes();
        let lane = match self.latest_lane {
            Some(Lane { vgpr, index }) if index + 1 < lanes => Lane {
                vgpr,
                index: index + 1,
            },
            _ => {
                let lowest = self.idle.iter().find(|reg| reg.bank() == Bank::Vgpr);
                let plain = lowest.filter(|reg| reg.index() < Some(PLAIN_VGPRS));
                let vgpr = self.take(plain, "the lanes that hold SGPRs")?;
                self.lane_vgprs.insert(vgpr);
                Lane { vgpr, index: 0 }
            }
        };
        self.latest_lane = Some(lane);
        Ok(lane)
    }
}
