//! Whether an instruction touches a register that an outstanding operation still holds.

use amdgpu_regs::Reg;
use amdgpu_targets::Generation;

use super::event::{Event, Events, Holds, Port};
use super::outstanding::{Held, Lanes};
use super::shortfall::Early;
use crate::program::Program;
use crate::step::Touch;

/// Why `step`, which issues `events`, must wait for `held`, if it must.
pub(super) fn of(
    program: &Program,
    step: usize,
    events: Option<&Events>,
    held: &Held,
) -> Option<Early> {
    let overlaps = |touch: &&Touch| !touch.is_indexed && touch.reg.overlaps(held.reg);
    let shared = |reg: Reg| {
        if reg.contains(held.reg) {
            held.reg
        } else {
            reg
        }
    };
    let read = program
        .reads(step)
        .iter()
        .filter(overlaps)
        .find(|it| !it.is_partial);
    let written = program
        .writes(step)
        .iter()
        .find(overlaps)
        .map(|it| shared(it.reg));
    match (held.holds, read, written) {
        (Holds::Scratch | Holds::Nothing, ..) => None,
        (Holds::Results(_), Some(read), _) => Some(Early::Read(shared(read.reg))),
        (Holds::Results(port), None, Some(reg)) => overwrite(reg, port, events, held),
        (Holds::Results(_), None, None) => {
            other_half(program, step, held).or_else(|| indexed(program.touches(step), held))
        }
        (_, _, Some(reg)) => Some(Early::Source(reg)),
        (_, _, None) => indexed(program.writes(step), held),
    }
}

/// Only a load that the hardware keeps in order may write what an earlier one has yet to fill.
fn overwrite(reg: Reg, port: Port, events: Option<&Events>, held: &Held) -> Option<Early> {
    let alike = Event {
        counter: held.place.counter,
        queue: held.place.queue,
        holds: held.holds,
    };
    match port {
        _ if !events.is_some_and(|events| events.contains(&Some(alike))) => {
            Some(Early::Written(reg))
        }
        Port::OwnLanes if held.lanes == Lanes::Apart => Some(Early::Unproven),
        Port::None | Port::OwnLanes => Some(Early::Written(reg)),
        Port::SamplerOrPlain => Some(Early::Sample(reg)),
        Port::Plain | Port::Sampler | Port::Bvh => None,
    }
}

/// From gfx11 on, arithmetic on one half of a VGPR can disturb a load into the other.
fn other_half(program: &Program, step: usize, held: &Held) -> Option<Early> {
    let is_affected = held.reg.is_16_bit()
        && program.target.generation() >= Generation::Gfx11
        && program.steps[step].inst.opcode().encoding().is_vector_alu();
    let mut touches = program
        .touches(step)
        .iter()
        .filter(|it| is_affected && !it.is_indexed);
    touches
        .find(|it| it.reg.overlaps(held.reg.whole()))
        .map(|it| Early::OtherHalf(it.reg))
}

/// A register whose number is not known may be any of its bank.
fn indexed(touches: &[Touch], held: &Held) -> Option<Early> {
    let may_meet = |touch: &Touch| touch.is_indexed && touch.reg.bank() == held.reg.bank();
    touches.iter().any(may_meet).then_some(Early::Unproven)
}
