//! Which instructions access LDS, and at which addresses.

use alloc::vec::Vec;

use amdgpu_codec::Inst;
use amdgpu_operands::{
    Instruction, InstructionEncoding, ModifierKind, OperandRole, Operation, Properties, instruction,
};
use amdgpu_regs::{Reg, Special};

use super::arithmetic::{Term, Value};
use super::values;
use crate::operands::{is_any_of, is_set};
use crate::program::Program;
use crate::step::Touch;

/// Their two offsets count 64 elements each.
#[rustfmt::skip]
const STRIDED: &[Instruction] = &[
    instruction!(ds_read2st64_b32), instruction!(ds_read2st64_b64), instruction!(ds_write2st64_b32), instruction!(ds_write2st64_b64),
    instruction!(ds_load_2addr_stride64_b32), instruction!(ds_load_2addr_stride64_b64),
    instruction!(ds_store_2addr_stride64_b32), instruction!(ds_store_2addr_stride64_b64),
];

/// The bytes that each lane of a copy takes up in LDS, where that is not a dword.
#[rustfmt::skip]
const COPY_BYTES: &[(u32, &[Instruction])] = &[
    (8, &[instruction!(global_load_async_to_lds_b64), instruction!(global_store_async_from_lds_b64), instruction!(cluster_load_async_to_lds_b64)]),
    (16, &[
        instruction!(buffer_load_dwordx3), instruction!(buffer_load_dwordx4),
        instruction!(global_load_lds_dwordx3), instruction!(global_load_lds_dwordx4),
        instruction!(global_load_async_to_lds_b128), instruction!(global_store_async_from_lds_b128), instruction!(cluster_load_async_to_lds_b128),
    ]),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Read,
    Write,
    /// It reads and writes, as an atomic does.
    Update,
    /// A copy from memory.
    Fill,
    /// A copy to memory.
    Drain,
}

impl Kind {
    /// What `inst` is sure to do to LDS. A permutation uses only its wiring, and GDS is another memory.
    #[inline]
    fn of(inst: &Inst) -> Option<Self> {
        let opcode = inst.opcode();
        let properties = opcode.properties();
        if properties.contains(Properties::LDS_DMA) {
            let is_drain = opcode.operation() == Some(Operation::StoreFromLds);
            return Some(if is_drain { Self::Drain } else { Self::Fill });
        }
        let is_lds = opcode.encoding() == InstructionEncoding::Ds
            && !properties.intersects(Properties::GWS | Properties::ASYNC)
            && !is_set(inst, ModifierKind::Gds);
        Self::by_properties(properties).filter(|_| is_lds)
    }

    fn by_properties(properties: Properties) -> Option<Self> {
        match [Properties::LOADS, Properties::STORES].map(|it| properties.contains(it)) {
            [true, true] => Some(Self::Update),
            [true, false] => Some(Self::Read),
            [false, true] => Some(Self::Write),
            [false, false] => None,
        }
    }

    pub fn reads(self) -> bool {
        matches!(self, Self::Read | Self::Update | Self::Drain)
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Update | Self::Fill)
    }

    pub fn is_copy(self) -> bool {
        matches!(self, Self::Fill | Self::Drain)
    }
}

/// Whether `inst` is sure to need LDS.
#[inline]
pub(crate) fn is_lds_access(inst: &Inst) -> bool {
    Kind::of(inst).is_some()
}

/// Bytes of LDS from an address on.
#[derive(Clone, Copy, Debug)]
struct Span {
    start: Value,
    /// The part of that which the instruction holds.
    offset: u32,
    /// How many the first work-item, or for a copy through `m0` its wave, is sure to touch.
    least_bytes: u32,
    most_bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Overlap {
    Never,
    Maybe,
    Sure,
}

impl Span {
    const UNKNOWN: Self = Self {
        start: Value::UNKNOWN,
        offset: 0,
        least_bytes: 0,
        most_bytes: 1,
    };

    fn overlap(&self, other: &Self) -> Overlap {
        let is_below = |a: &Self, b: &Self| {
            u64::from(a.start.high) + u64::from(a.most_bytes) <= b.start.low.into()
        };
        let starts_in = |a: &Self, b: &Self| {
            a.start
                .first_past(b.start)
                .is_some_and(|it| it < b.least_bytes)
        };
        if is_below(self, other) || is_below(other, self) {
            Overlap::Never
        } else if starts_in(self, other) || starts_in(other, self) {
            Overlap::Sure
        } else {
            Overlap::Maybe
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub kind: Kind,
    /// Its address may as well be in another memory.
    pub is_flat: bool,
    /// The same twice, unless it has two addresses.
    spans: [Span; 2],
}

impl Access {
    /// Whether the two seem to be of one buffer: they start no further apart than a dword for each
    /// work-item of the largest workgroup. Where that is not known, their offsets stand for them.
    pub fn is_near(&self, other: &Self) -> bool {
        const NEAR_BYTES: u32 = 4 * 1024;
        let (own, other) = (&self.spans[0], &other.spans[0]);
        let distance = own
            .start
            .first_past(other.start)
            .unwrap_or(own.offset.wrapping_sub(other.offset));
        (distance as i32).unsigned_abs() < NEAR_BYTES
    }

    pub fn overlap(&self, other: &Self) -> Overlap {
        let pairs = self
            .spans
            .iter()
            .flat_map(|own| other.spans.iter().map(|it| own.overlap(it)));
        pairs.max().unwrap_or(Overlap::Maybe)
    }
}

/// A program's accesses, in order of their steps.
pub(super) struct Accesses {
    steps: Vec<usize>,
    list: Vec<Access>,
}

impl Accesses {
    pub fn of(program: &Program, flat_reaches_lds: bool) -> Self {
        let (mut steps, mut list, mut queries) = (Vec::new(), Vec::new(), Vec::new());
        for (index, step) in program.steps.iter().enumerate() {
            let opcode = step.inst.opcode();
            let is_flat = opcode.encoding() == InstructionEncoding::Flat && flat_reaches_lds;
            let kind = if is_flat {
                Kind::by_properties(opcode.properties())
            } else {
                Kind::of(&step.inst)
            };
            if let Some(kind) = kind {
                steps.push(index);
                list.push(Access {
                    kind,
                    is_flat,
                    spans: [Span::UNKNOWN; 2],
                });
                queries.extend(
                    address(program, index, kind)
                        .filter(|_| !is_flat)
                        .map(|reg| (index, reg)),
                );
            }
        }
        let mut accesses = Self { steps, list };
        values::for_each(program, &queries, |step, base, has_all_lanes| {
            if let Ok(index) = accesses.steps.binary_search(&step) {
                let access = &mut accesses.list[index];
                access.spans = spans(program, step, access.kind, base, has_all_lanes);
            }
        });
        accesses
    }

    pub fn at(&self, step: usize) -> Option<&Access> {
        Some(&self.list[self.steps.binary_search(&step).ok()?])
    }

    /// The access of `cause`, which has one.
    pub fn of_flight(&self, cause: u32) -> &Access {
        &self.list[self.steps.partition_point(|&step| step < cause as usize)]
    }
}

/// The register that holds the address. A tensor's is in its descriptor, which is not followed.
fn address(program: &Program, step: usize, kind: Kind) -> Option<Reg> {
    let inst = &program.steps[step].inst;
    let role = match kind {
        _ if inst.opcode().encoding() == InstructionEncoding::Tensor => return None,
        Kind::Fill | Kind::Drain if !inst.opcode().properties().contains(Properties::ASYNC) => {
            return Some(Special::M0.reg());
        }
        Kind::Fill => OperandRole::Vdst,
        Kind::Drain => OperandRole::Vdata,
        _ => OperandRole::Addr,
    };
    let read = program
        .reads(step)
        .iter()
        .find(|it| it.role(inst) == Some(role))?;
    Some(read.reg).filter(|reg| !read.is_indexed && reg.bit_width() == 32)
}

fn spans(
    program: &Program,
    step: usize,
    kind: Kind,
    base: Value,
    has_all_lanes: bool,
) -> [Span; 2] {
    let inst = &program.steps[step].inst;
    let span = |offset: i64, least_bytes, most_bytes| Span {
        start: Term::Add.apply(base, Value::constant(offset as u32)),
        offset: offset as u32,
        least_bytes,
        most_bytes,
    };
    // An access of one register may be of a single byte.
    let of_lane = |offset, bytes| span(offset, if bytes > 4 { bytes } else { 1 }, bytes);
    let offset = inst.modifier(ModifierKind::Offset).unwrap_or(0);
    if kind.is_copy() {
        let bytes = COPY_BYTES
            .iter()
            .find(|it| is_any_of(inst, it.1))
            .map_or(4, |it| it.0);
        let all = bytes * program.target.wave_size().lanes();
        return [match inst.opcode().properties().contains(Properties::ASYNC) {
            true => of_lane(offset, bytes),
            false => span(offset, if has_all_lanes { all } else { bytes }, all),
        }; 2];
    }
    let is_data =
        |touch: &&Touch| touch.reg.is_vector() && touch.role(inst) != Some(OperandRole::Addr);
    let bytes = 4 * program
        .touches(step)
        .iter()
        .filter(is_data)
        .map(|it| it.reg.dwords())
        .max()
        .unwrap_or(1);
    let offsets = [ModifierKind::Offset0, ModifierKind::Offset1].map(|it| inst.modifier(it));
    let bytes = match (offsets, kind) {
        ([None, None], _) => return [of_lane(offset, bytes); 2],
        (_, Kind::Read) => bytes / 2,
        (_, Kind::Write) => bytes,
        _ => return [Span::UNKNOWN; 2],
    };
    let stride = if is_any_of(inst, STRIDED) {
        64 * bytes
    } else {
        bytes
    };
    offsets.map(|offset| span(offset.unwrap_or(0) * i64::from(stride), bytes, bytes))
}
