//! Making every branch one that the hardware takes to its label.
//!
//! A branch reaches 128 KiB each way. One that must go further hops: it goes to an `s_branch` on
//! the way, which the code around it jumps over. That needs no register and leaves `scc` alone,
//! unlike a jump through `s_getpc_b64`, so it is right after registers have been chosen.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use amdgpu_codec::{Flow, Inst, Operation, instruction};
use amdgpu_targets::Processor;

use super::positions::Positions;
use crate::body::{Body, Pin};
use crate::error::BodyError;
use crate::frame::encode;
use crate::line::{Item, Line, Op};
use crate::reference::{Label, Reference};

/// The least bytes between two places for hops.
const ISLAND_SPACING: u64 = 32 << 10;
/// The longest hop, which leaves a quarter of the reach for what is inserted later.
const HOP_BYTES: u64 = 96 << 10;
/// Hops push other branches out of reach, so there can be several rounds.
const MOST_HOP_ROUNDS: u32 = 16;

/// Whether `processor` takes a branch of so many dwords to the wrong place, as gfx101x does at 63.
pub fn is_faulty_branch(dwords: i64, processor: Processor) -> bool {
    dwords == 0x3f && processor.is_gfx10_before_1030()
}

pub(super) fn dwords(bytes: i64) -> Option<i16> {
    i16::try_from(bytes / 4).ok().filter(|_| bytes % 4 == 0)
}

/// Adds hops and padding until no branch needs more, and gives the positions then.
pub(super) fn settle(body: &mut Body) -> Result<Positions, BodyError> {
    let mut hop_rounds = 0;
    loop {
        let positions = Positions::new(body)?;
        let (mut far, mut padding) = (Vec::new(), Vec::new());
        for (index, line) in body.lines.iter().enumerate() {
            let Some(label) = line.op().and_then(Op::branch_label) else {
                continue;
            };
            let bytes = positions.distance(index, label)?;
            if dwords(bytes).is_none() {
                if bytes % 4 == 0 {
                    far.push((index, label));
                }
            } else if is_faulty_branch(bytes / 4, body.target.processor()) {
                let nop = encode(instruction!(s_nop), &[0.into()], body.target)?;
                padding.push((index + 1, Line::new(nop, line.origin)));
            }
        }
        if !far.is_empty() && hop_rounds < MOST_HOP_ROUNDS {
            hop_rounds += 1;
            add_hops(body, &positions, &far)?;
        } else if padding.is_empty() {
            return Ok(positions);
        } else {
            body.insert_all(padding);
        }
    }
}

/// The lines before which hops may stand: after an instruction, on a dword, and outside any
/// clause and pinned distance.
fn islands(body: &Body, positions: &Positions) -> Result<Vec<usize>, BodyError> {
    let pinned = |pin: &Pin| Ok((positions.of(pin.from)?, positions.of(pin.to)?));
    let pins = body.pins.iter().map(pinned);
    let mut pins = pins.collect::<Result<Vec<_>, BodyError>>()?;
    pins.sort_unstable();
    let mut pins = pins.into_iter().peekable();

    let (mut islands, mut earliest, mut held) = (Vec::new(), ISLAND_SPACING / 2, 0);
    for (index, line) in body.lines.iter().enumerate() {
        let Some(op) = line.op() else { continue };
        let end = positions.start(index + 1);
        while let Some((_, to)) = pins.next_if(|&(from, _)| from <= end) {
            earliest = earliest.max(to + 1);
        }
        held = held_after(&op.inst).max(held.max(1) - 1);
        if held == 0 && end >= earliest && end.is_multiple_of(4) {
            islands.push(index + 1);
            earliest = end + ISLAND_SPACING;
        }
    }
    Ok(islands)
}

/// How many instructions must follow this one with nothing between.
fn held_after(inst: &Inst) -> u32 {
    /// The additions to a program counter, with the waits among them.
    const ADDRESS_ARITHMETIC: u32 = 6;
    if inst.opcode().instruction() == instruction!(s_clause) {
        let length = inst.operands().next().and_then(|it| it.integer());
        length.map_or(0, |length| (length as u32 & 0x3f) + 1)
    } else if inst.opcode().operation() == Some(Operation::GetPc) {
        ADDRESS_ARITHMETIC
    } else {
        (inst.opcode().flow() == Flow::Call).into()
    }
}

/// Sends each of the `far` branches along a chain of hops. Branches to one label share theirs.
fn add_hops(
    body: &mut Body,
    positions: &Positions,
    far: &[(usize, Label)],
) -> Result<(), BodyError> {
    let islands = islands(body, positions)?;
    let jump = encode(instruction!(s_branch), &[0.into()], body.target)?;
    // By island and final label: the hop's own label, and where it goes.
    let mut hops = BTreeMap::<(usize, Label), (Label, Label)>::new();
    for &(branch, label) in far {
        let (goal, mut here) = (positions.of(label)?, positions.start(branch));
        let mut previous: Option<usize> = None;
        while here.abs_diff(goal) > HOP_BYTES {
            let Some(island) = furthest(&islands, positions, here, goal) else {
                break;
            };
            let is_shared = hops.contains_key(&(island, label));
            let hop = hops.entry((island, label));
            let hop = hop.or_insert_with(|| (body.label(), label)).0;
            match (previous, &mut body.lines[branch].item) {
                (Some(from), _) => _ = hops.entry((from, label)).and_modify(|it| it.1 = hop),
                (None, Item::Op(op)) => op.reference = Some(Reference::Branch(hop.into())),
                _ => {}
            }
            if is_shared {
                break;
            }
            (here, previous) = (positions.start(island), Some(island));
        }
    }
    let (hops, mut lines) = (Vec::from_iter(hops), Vec::new());
    for group in hops.chunk_by(|a, b| a.0.0 == b.0.0) {
        let (island, past) = (group[0].0.0, body.label());
        let origin = body.lines[island - 1].origin;
        let mut add = |item: Item| lines.push((island, Line::new(item, origin)));
        add(Op::branch(jump, past).into());
        for &(_, (hop, next)) in group {
            add(hop.into());
            add(Op::branch(jump, next).into());
        }
        add(past.into());
    }
    body.insert_all(lines);
    Ok(())
}

/// The island that one hop from `here` can reach, and that is nearest to `goal`.
fn furthest(islands: &[usize], positions: &Positions, here: u64, goal: u64) -> Option<usize> {
    let before = |offset: u64| islands.partition_point(|&line| positions.start(line) < offset);
    let is_onward = |&island: &usize| positions.start(island).cmp(&here) == goal.cmp(&here);
    let index = if goal > here {
        before(here + HOP_BYTES).checked_sub(1)?
    } else {
        before(here.saturating_sub(HOP_BYTES))
    };
    islands.get(index).copied().filter(is_onward)
}
