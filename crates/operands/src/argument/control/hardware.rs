//! `hwreg(..)` and `sendmsg(..)`: the numbers and names of hardware registers and messages.

use core::fmt;

use amdgpu_targets::Generation::{Gfx8, Gfx9, Gfx10, Gfx11, Gfx12};
use amdgpu_targets::{Features, Processor, Target};

use super::{ControlError, Part, control, in_range};

/// Numbers and names without their prefix, and the processors that have them. Of two names for a
/// number, the first is printed.
pub(crate) type Names = [(&'static [(u16, &'static str)], fn(Processor) -> bool)];

#[rustfmt::skip]
pub(crate) const REGISTERS: &Names = &[
    (&[(1, "WAVE_MODE"), (2, "WAVE_STATUS"), (4, "WAVE_STATE_PRIV"), (5, "WAVE_GPR_ALLOC"), (6, "WAVE_LDS_ALLOC"),
        (10, "PERF_SNAPSHOT_DATA"), (11, "PERF_SNAPSHOT_PC_LO"), (12, "PERF_SNAPSHOT_PC_HI"),
        (15, "PERF_SNAPSHOT_DATA1"), (16, "PERF_SNAPSHOT_DATA2"), (17, "WAVE_EXCP_FLAG_PRIV"),
        (18, "WAVE_EXCP_FLAG_USER"), (19, "WAVE_TRAP_CTRL"), (20, "WAVE_SCRATCH_BASE_LO"),
        (21, "WAVE_SCRATCH_BASE_HI"), (23, "WAVE_HW_ID1"), (24, "WAVE_HW_ID2"), (26, "WAVE_SCHED_MODE"),
        (29, "SHADER_CYCLES_LO"), (30, "SHADER_CYCLES_HI"), (31, "WAVE_DVGPR_ALLOC_LO"), (32, "WAVE_DVGPR_ALLOC_HI"),
        (4, "STATE_PRIV"), (17, "EXCP_FLAG_PRIV"), (18, "EXCP_FLAG_USER"), (19, "TRAP_CTRL"), (20, "SCRATCH_BASE_LO"),
        (21, "SCRATCH_BASE_HI"), (31, "DVGPR_ALLOC_LO"), (32, "DVGPR_ALLOC_HI")], |it| it.generation() >= Gfx12),
    (&[(28, "IB_STS2"), (33, "XNACK_STATE_PRIV"), (34, "XNACK_MASK")], |it| it.has(Features::GFX1250_INSTS)),
    (&[(1, "MODE"), (2, "STATUS"), (5, "GPR_ALLOC"), (6, "LDS_ALLOC"), (7, "IB_STS")], |_| true),
    (&[(3, "TRAPSTS")], |it| it.generation() <= Gfx11),
    (&[(4, "HW_ID")], |it| it.generation() <= Gfx9),
    (&[(15, "SH_MEM_BASES")], |it| it.generation().is_between(Gfx9, Gfx11)),
    (&[(16, "TBA_LO"), (17, "TBA_HI"), (18, "TMA_LO"), (19, "TMA_HI")], |it| it.generation().is_between(Gfx9, Gfx10)),
    (&[(20, "XCC_ID"), (21, "SQ_PERF_SNAPSHOT_DATA"), (22, "SQ_PERF_SNAPSHOT_DATA1"), (23, "SQ_PERF_SNAPSHOT_PC_LO"),
        (24, "SQ_PERF_SNAPSHOT_PC_HI")], |it| it.has(Features::GFX940_INSTS)),
    (&[(20, "FLAT_SCR_LO"), (21, "FLAT_SCR_HI")], |it| it.generation().is_between(Gfx10, Gfx11)),
    (&[(22, "XNACK_MASK")], Processor::is_gfx10_before_1030),
    (&[(23, "HW_ID1"), (24, "HW_ID2")], |it| it.generation() >= Gfx10),
    (&[(23, "HW_ID"), (25, "POPS_PACKER")], |it| it.generation() == Gfx10),
    (&[(29, "SHADER_CYCLES")], |it| it.has(Features::GFX10_3_INSTS) && it.generation() <= Gfx11),
    (&[(27, "PERF_SNAPSHOT_DATA"), (18, "PERF_SNAPSHOT_PC_LO"), (19, "PERF_SNAPSHOT_PC_HI")], |it| it.generation() == Gfx11),
];

#[rustfmt::skip]
pub(crate) const MESSAGES: &Names = &[
    (&[(1, "INTERRUPT"), (SYSTEM, "SYSMSG")], |_| true),
    (&[(GS, "GS"), (GS_DONE, "GS_DONE")], |it| it.generation() <= Gfx10),
    (&[(4, "SAVEWAVE")], |it| it.generation().is_between(Gfx8, Gfx10)),
    (&[(5, "STALL_WAVE_GEN"), (6, "HALT_WAVES")], |it| it.generation().is_between(Gfx9, Gfx11)),
    (&[(7, "ORDERED_PS_DONE"), (8, "EARLY_PRIM_DEALLOC"), (10, "GET_DOORBELL")], |it| it.generation().is_between(Gfx9, Gfx10)),
    (&[(9, "GS_ALLOC_REQ")], |it| it.generation() >= Gfx9),
    (&[(11, "GET_DDID")], |it| it.generation() == Gfx10),
    (&[(2, "HS_TESSFACTOR"), (3, "DEALLOC_VGPRS"), (128, "RTN_GET_DOORBELL"), (129, "RTN_GET_DDID"), (130, "RTN_GET_TMA"),
        (131, "RTN_GET_REALTIME"), (132, "RTN_SAVE_WAVE"), (133, "RTN_GET_TBA"), (134, "RTN_GET_TBA_TO_PC")],
        |it| it.generation() >= Gfx11),
    (&[(135, "RTN_GET_SE_AID_ID")], |it| it.generation() >= Gfx12),
    (&[(10, "SAVEWAVE_HAS_TDM"), (136, "RTN_GET_CLUSTER_BARRIER_STATE")], |it| it.has(Features::GFX1250_INSTS)),
];

/// The messages that have operations.
pub(crate) const GS: u16 = 2;
pub(crate) const GS_DONE: u16 = 3;
pub(crate) const SYSTEM: u16 = 15;

pub(crate) const GS_OPERATIONS: &[&str] =
    &["GS_OP_NOP", "GS_OP_CUT", "GS_OP_EMIT", "GS_OP_EMIT_CUT"];

#[rustfmt::skip]
pub(crate) const SYSTEM_OPERATIONS: &[&str] = &[
    "", "SYSMSG_OP_ECC_ERR_INTERRUPT", "SYSMSG_OP_REG_RD", "SYSMSG_OP_HOST_TRAP_ACK", "SYSMSG_OP_TTRACE_PC",
];
/// Only up to gfx8.
pub(crate) const HOST_TRAP_ACK: u16 = 3;

pub(crate) fn names_on(
    table: &Names,
    processor: Processor,
) -> impl Iterator<Item = (u16, &'static str)> {
    table
        .iter()
        .filter(move |(_, exists)| exists(processor))
        .flat_map(|(names, _)| names.iter().copied())
}

fn name_of(table: &Names, id: u16, processor: Processor) -> Option<&'static str> {
    names_on(table, processor)
        .find(|it| it.0 == id)
        .map(|it| it.1)
}

control! {
    /// Some bits of a hardware register, as `s_getreg_b32` and `s_setreg_b32` name them.
    ///
    /// ```
    /// use amdgpu_operands::{Processor, control::HardwareRegister};
    ///
    /// let target = Processor::Gfx942.target();
    /// let rounding = HardwareRegister::parse("hwreg(HW_REG_MODE, 0, 4)", target)?;
    /// assert_eq!((rounding.id(), rounding.bit_count(), rounding.encode()), (1, 4, 0x1801));
    /// # Ok::<(), amdgpu_operands::asm::SyntaxError>(())
    /// ```
    HardwareRegister
}

impl HardwareRegister {
    pub(crate) const ID: Part = Part::new("a hardware register", 0, 6);
    pub(crate) const OFFSET: Part = Part::new("a bit offset", 6, 5);
    /// One less than the count.
    pub(crate) const SIZE: Part = Part::new("a bit count", 11, 5);

    /// `bit_count` bits of register `id`, from `first_bit`.
    ///
    /// # Errors
    ///
    /// A number does not fit its field.
    pub fn new(
        id: u32,
        first_bit: u32,
        bit_count: u32,
        target: Target,
    ) -> Result<Self, ControlError> {
        let processor = target.processor();
        let bits = Self::OFFSET.write(
            Self::ID.check(id, processor)?,
            Self::OFFSET.check(first_bit, processor)?,
        );
        let size = in_range(Self::SIZE.name, bit_count, 1, 32, processor)?;
        Ok(Self::decode(Self::SIZE.write(bits, size - 1), target))
    }

    /// The register's number.
    pub const fn id(self) -> u32 {
        Self::ID.read(self.bits) as u32
    }

    /// The register's name without `HW_REG_`, if it has one on this processor.
    pub fn name(self) -> Option<&'static str> {
        name_of(REGISTERS, Self::ID.read(self.bits), self.processor)
    }

    /// The first of the bits.
    pub const fn first_bit(self) -> u32 {
        Self::OFFSET.read(self.bits) as u32
    }

    /// How many bits, from 1 to 32.
    pub const fn bit_count(self) -> u32 {
        Self::SIZE.read(self.bits) as u32 + 1
    }
}

impl fmt::Display for HardwareRegister {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => write!(f, "hwreg(HW_REG_{name}"),
            None => write!(f, "hwreg({}", self.id()),
        }?;
        match (self.first_bit(), self.bit_count()) {
            (0, 32) => f.write_str(")"),
            (first, count) => write!(f, ", {first}, {count})"),
        }
    }
}

control! {
    /// What `s_sendmsg` sends: a message and, before gfx11, an operation and a stream.
    Message
}

impl Message {
    pub(crate) const OPERATION: Part = Part::new("the operation", 4, 3);
    pub(crate) const STREAM: Part = Part::new("a stream", 8, 2);

    pub(crate) fn id_part(processor: Processor) -> Part {
        Part::new(
            "a message",
            0,
            if processor.generation() >= Gfx11 {
                8
            } else {
                4
            },
        )
    }

    fn older(self, part: Part) -> u16 {
        if self.processor.generation() >= Gfx11 {
            0
        } else {
            part.read(self.bits)
        }
    }

    /// The message's number.
    pub fn id(self) -> u32 {
        Self::id_part(self.processor).read(self.bits).into()
    }

    /// The message's name without `MSG_`, if it has one on this processor.
    pub fn name(self) -> Option<&'static str> {
        // From gfx11 the system message has no room for the operation that it needs.
        let is_usable = self.id() != SYSTEM.into() || self.processor.generation() < Gfx11;
        name_of(MESSAGES, self.id() as u16, self.processor).filter(|_| is_usable)
    }

    /// The operation, which only geometry and system messages have.
    pub fn operation(self) -> u32 {
        self.older(Self::OPERATION).into()
    }

    /// The stream of a geometry message.
    pub fn stream(self) -> u32 {
        self.older(Self::STREAM).into()
    }

    /// The operation's name, which is empty if the message has none, and whether a stream follows.
    /// `None` if the message does not take this operation and stream.
    fn arguments(self) -> Option<(&'static str, bool)> {
        let (generation, operation) = (self.processor.generation(), self.older(Self::OPERATION));
        let named = |names: &[&'static str]| {
            names
                .get(usize::from(operation))
                .copied()
                .filter(|it| !it.is_empty())
        };
        let (name, has_stream) = match self.id() as u16 {
            _ if generation >= Gfx11 => ("", false),
            GS if operation == 0 => return None,
            GS | GS_DONE => (named(GS_OPERATIONS)?, operation != 0),
            SYSTEM if operation == HOST_TRAP_ACK && generation > Gfx8 => return None,
            SYSTEM => (named(SYSTEM_OPERATIONS)?, false),
            _ => (Some("").filter(|_| operation == 0)?, false),
        };
        (has_stream || self.stream() == 0).then_some((name, has_stream))
    }
}

/// By name where the fields make sense, else by number.
impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (id, operation, stream) = (self.id(), self.operation(), self.stream());
        match self.name().zip(self.arguments()) {
            Some((name, ("", _))) => write!(f, "sendmsg(MSG_{name})"),
            Some((name, (operation, false))) => write!(f, "sendmsg(MSG_{name}, {operation})"),
            Some((name, (operation, true))) => {
                write!(f, "sendmsg(MSG_{name}, {operation}, {stream})")
            }
            None if id | operation << Self::OPERATION.shift | stream << Self::STREAM.shift
                == self.bits.into() =>
            {
                write!(f, "sendmsg({id}, {operation}, {stream})")
            }
            None => write!(f, "{}", self.bits),
        }
    }
}
