//! What a memory instruction adds to the counters, on each generation.

use amdgpu_abi::DescriptorField;
use amdgpu_codec::Inst;
use amdgpu_operands::{
    Instruction, InstructionEncoding as Encoding, ModifierKind, OperandRole, Operation, Properties,
    instruction,
};
use amdgpu_targets::{Features, Generation, Processor, Setting};

use super::counter::Counter;
use crate::operands::{is_any_of, is_set};
use crate::program::Program;
use crate::step::Step;

/// The samples that gfx1150 may run as loads.
const POINT_SAMPLES: &[Instruction] = &[
    instruction!(image_sample),
    instruction!(image_sample_l),
    instruction!(image_sample_lz),
];

/// Operations of one counter and one queue end in the order of their issue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Queue {
    /// No order: only a count of 0 shows that such an operation has ended.
    None,
    Vector,
    /// Samples and ray intersections, where the descriptor's `memory_ordered` is 0.
    Sample,
    /// Asynchronous copies out of LDS.
    Drain,
    Lds,
    Gds,
    Message,
    Reply,
    ColorExport,
    PositionExport,
    ParameterExport,
    Parameter,
}

/// Two loads of one queue and one port write a register in the order of their issue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Port {
    /// No order.
    None,
    /// No order either, but each writes only the lanes that were active when it was issued.
    OwnLanes,
    Plain,
    Sampler,
    /// A sample that the hardware may turn into a load.
    SamplerOrPlain,
    Bvh,
}

/// The registers that an operation holds until its count is given back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Holds {
    /// Those that it writes, if any.
    Results(Port),
    /// The VGPRs that it stores.
    Data,
    /// All the VGPRs that it reads, and `exec`.
    VectorSources,
    /// All that it reads, since it may have to start again.
    Sources,
    /// No register, but the wave's scratch memory.
    Scratch,
    /// It only takes a count.
    Nothing,
}

/// One count that an instruction takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Event {
    pub counter: Counter,
    pub queue: Queue,
    pub holds: Holds,
}

/// The count that ends with the operation, and any second one that it takes.
pub(super) type Events = [Option<Event>; 3];

const fn event(counter: Counter, queue: Queue, holds: Holds) -> Option<Event> {
    Some(Event {
        counter,
        queue,
        holds,
    })
}

/// The facts about a processor and a kernel that decide what is counted where.
#[derive(Clone, Copy)]
pub(super) struct Machine {
    pub generation: Generation,
    /// A flat address may be in LDS, and the code cannot have said otherwise.
    pub flat_reaches_lds: bool,
    /// There may be LDS for a flat load's result to come from.
    has_lds: bool,
    /// Samples end in order with loads.
    is_ordered: bool,
    accelerates_point_samples: bool,
    /// An access that misses its page is issued again, from the same registers.
    pub replays: bool,
}

impl Machine {
    /// With `is_wary`, what the code leaves open is taken the way that needs more waits.
    pub fn new(program: &Program, is_wary: bool) -> Self {
        let target = program.target;
        let field = |field| program.descriptor.as_ref()?.get(field, target);
        // Before there were `global_*` instructions, flat ones did their work.
        let may_be_generic =
            target.has(Features::FLAT_GLOBAL_INSTS) || is_wary && program.may_have_lds();
        Self {
            generation: target.generation(),
            // A workgroup that is split over compute units has no LDS.
            flat_reaches_lds: may_be_generic && field(DescriptorField::TgSplit) != Some(1),
            has_lds: is_wary || program.may_have_lds(),
            is_ordered: field(DescriptorField::MemoryOrdered) != Some(0)
                || target.generation() < Generation::Gfx10,
            accelerates_point_samples: matches!(
                target.processor(),
                Processor::Gfx1150
                    | Processor::Gfx1151
                    | Processor::Gfx1152
                    | Processor::Gfx11Generic
            ),
            replays: target.has(Features::GFX1250_INSTS) && target.id().xnack() != Setting::Off,
        }
    }

    /// The counts that `step` takes, if it is a memory operation.
    #[inline]
    pub fn events(&self, program: &Program, step: usize) -> Option<Events> {
        let Step { inst, encoding, .. } = &program.steps[step];
        let may_count = || {
            use Operation::{AskBarrier, LoadParameter, SendMessage, SendMessageWithReply};
            matches!(
                inst.opcode().operation(),
                Some(AskBarrier | LoadParameter | SendMessage | SendMessageWithReply)
            )
        };
        (!encoding.is_alu() || may_count()).then(|| self.of_memory(program, step))?
    }

    fn of_memory(&self, program: &Program, step: usize) -> Option<Events> {
        let inst = &program.steps[step].inst;
        let returns = || {
            program
                .writes(step)
                .iter()
                .any(|write| write.operand.is_some())
        };
        let opcode = inst.opcode();
        let unordered = Holds::Results(Port::None);
        Some(match opcode.encoding() {
            Encoding::Smem => [
                event(self.scalar_counter(), Queue::None, unordered),
                event(Counter::Translation, Queue::None, Holds::Sources).filter(|_| self.replays),
                None,
            ],
            Encoding::Ds => Self::data_share(inst),
            Encoding::Flat
            | Encoding::Global
            | Encoding::Scratch
            | Encoding::Buffer
            | Encoding::TypedBuffer
            | Encoding::Image => self.vector_memory(inst, returns())?,
            Encoding::Tensor => [event(Counter::Tensor, Queue::Vector, unordered), None, None],
            Encoding::Export => [
                event(Counter::Export, export_queue(inst), Holds::VectorSources),
                None,
                None,
            ],
            _ => {
                let (counter, queue) = match opcode.operation()? {
                    Operation::SendMessage => (self.scalar_counter(), Queue::Message),
                    Operation::SendMessageWithReply => (self.scalar_counter(), Queue::Reply),
                    Operation::AskBarrier => (self.scalar_counter(), Queue::None),
                    Operation::LoadParameter => (Counter::Export, Queue::Parameter),
                    _ => return None,
                };
                [event(counter, queue, unordered), None, None]
            }
        })
    }

    fn scalar_counter(&self) -> Counter {
        if self.generation >= Generation::Gfx12 {
            Counter::Scalar
        } else {
            Counter::Lds
        }
    }

    fn data_share(inst: &Inst) -> Events {
        let properties = inst.opcode().properties();
        let results = Holds::Results(Port::Plain);
        if properties.contains(Properties::ASYNC) {
            [event(Counter::Async, Queue::Vector, results), None, None]
        } else if properties.contains(Properties::GWS) || is_set(inst, ModifierKind::Gds) {
            [
                event(Counter::Lds, Queue::Gds, results),
                event(Counter::Export, Queue::Gds, Holds::VectorSources),
                None,
            ]
        } else {
            [event(Counter::Lds, Queue::Lds, results), None, None]
        }
    }

    fn vector_memory(&self, inst: &Inst, returns: bool) -> Option<Events> {
        let (opcode, generation) = (inst.opcode(), self.generation);
        let properties = opcode.properties();
        let is_store = properties.contains(Properties::STORES) && !returns && !fills_lds(inst);
        let is_access = properties.intersects(Properties::LOADS | Properties::STORES);
        let port = match () {
            () if properties.contains(Properties::BVH) => Port::Bvh,
            () if properties.contains(Properties::SAMPLER) => Port::Sampler,
            () => Port::Plain,
        };
        let queue = match port {
            Port::Sampler | Port::Bvh if !self.is_ordered => Queue::Sample,
            _ if properties.contains(Properties::ASYNC) && !fills_lds(inst) => Queue::Drain,
            _ => Queue::Vector,
        };
        let counter = match (opcode.operation(), port) {
            (Some(Operation::InvalidateCache | Operation::Prefetch), _) => return None,
            (Some(Operation::InvalidateGlobal), _) => Counter::Load,
            (Some(Operation::WriteBackGlobal), _) => Counter::Store,
            _ if properties.contains(Properties::ASYNC) => Counter::Async,
            _ if is_store && generation >= Generation::Gfx10 => Counter::Store,
            (_, Port::Sampler) if generation >= Generation::Gfx12 => Counter::Sample,
            (_, Port::Bvh) if generation >= Generation::Gfx12 => Counter::Bvh,
            _ => Counter::Load,
        };
        let may_be_lds = opcode.encoding() == Encoding::Flat && self.flat_reaches_lds;
        // Before gfx10, the counter that a flat access does not need is given back early.
        let ordered = |queue| {
            if may_be_lds && generation < Generation::Gfx10 {
                Queue::None
            } else {
                queue
            }
        };
        let results = Holds::Results(match generation {
            _ if may_be_lds => Port::None,
            _ if generation >= Generation::Gfx12 => Port::OwnLanes,
            _ if self.accelerates_point_samples && is_any_of(inst, POINT_SAMPLES) => {
                Port::SamplerOrPlain
            }
            _ => port,
        });
        let hold = if generation == Generation::Gfx6 && properties.contains(Properties::STORES) {
            event(Counter::Export, Queue::Vector, Holds::Data)
        } else {
            event(Counter::Translation, Queue::Vector, Holds::Sources)
                .filter(|_| self.replays && is_access)
        };
        let from_lds = if self.has_lds {
            results
        } else {
            Holds::Nothing
        };
        Some([
            event(counter, ordered(queue), results),
            event(Counter::Lds, ordered(Queue::Lds), from_lds).filter(|_| may_be_lds),
            hold,
        ])
    }
}

/// Exports keep their order only among those to one kind of target.
fn export_queue(inst: &Inst) -> Queue {
    match inst
        .operand_for(OperandRole::Tgt)
        .and_then(|it| it.integer())
    {
        Some(12..=20) => Queue::PositionExport,
        Some(32..) => Queue::ParameterExport,
        _ => Queue::ColorExport,
    }
}

/// Whether `inst` copies from memory straight into LDS.
#[inline]
pub(super) fn fills_lds(inst: &Inst) -> bool {
    let opcode = inst.opcode();
    opcode.properties().contains(Properties::LDS_DMA)
        && opcode.operation() != Some(Operation::StoreFromLds)
}
