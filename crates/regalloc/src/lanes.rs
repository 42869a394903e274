//! Where lanes stop, and where they come back.
//!
//! Lanes are sorted into parties: the active ones, and one party for each write of `exec` that may
//! have turned lanes off. For each party we know some masks that hold all of its lanes, and some
//! that hold none. That says whether a later write of `exec` turns the party on, leaves it off, or
//! may do either. The result is the control flow of a single lane, on which the liveness of vector
//! registers is as plain as that of scalars.

use alloc::collections::BinaryHeap;
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;

use crate::Access;
use crate::graph::{Graph, Lanes, Lists, Node};
use crate::liveness::Liveness;
use crate::mask::Logic;
use crate::program::{BOTH_HALVES, File, Program};

const NONE: u32 = u32::MAX;
/// Beyond these, facts are forgotten and parties are merged, which only costs precision.
const MOST_FACTS: usize = 30;
const MOST_PARTIES: usize = 40;
const USUAL_PARTIES: usize = 4;

// The keys of parties. Those of parked ones follow, two for each segment.
const ACTIVE: u32 = 0;
/// The lanes that an `s_or_saveexec` has just turned on, until the `s_xor` that follows it.
const JOINED: u32 = 1;
const UNLAUNCHED: u32 = 2;
/// Lanes that no known mask holds.
const LOST: u32 = 3;
const PARKED: u32 = 4;

/// Twice the number of a mask, plus the bit that all lanes of a party have in it.
#[derive(Clone, Copy, Default)]
struct Facts {
    len: u32,
    items: [u32; MOST_FACTS],
}

impl Facts {
    fn as_slice(&self) -> &[u32] {
        &self.items[..self.len as usize]
    }

    /// The rows of a truth table that agree with what is known of `mask`, which is `input` there.
    fn rows(&self, mask: u32, input: Logic) -> u8 {
        match self.as_slice().iter().find(|&&fact| fact >> 1 == mask) {
            None => u8::MAX,
            Some(fact) if fact & 1 == 1 => input.0,
            Some(_) => !input.0,
        }
    }

    fn retain(&mut self, keep: impl Fn(u32) -> bool) {
        let mut len = 0;
        for place in 0..self.len as usize {
            self.items[len] = self.items[place];
            len += usize::from(keep(self.items[place]));
        }
        self.len = len as u32;
    }

    /// Records the bit that `logic` gives `mask`, if it is the same in all of `rows`.
    fn learn(&mut self, mask: u32, logic: Logic, rows: u8) {
        if mask == NONE {
            return;
        }
        self.retain(|fact| fact >> 1 != mask);
        let ones = logic.0 & rows;
        if (ones == 0 || ones == rows) && (self.len as usize) < MOST_FACTS {
            self.items[self.len as usize] = mask << 1 | u32::from(ones != 0);
            self.len += 1;
        }
    }

    /// Keeps what also holds for `other`, and says whether anything was lost.
    fn meet(&mut self, other: &Self) -> bool {
        let before = self.len;
        self.retain(|fact| other.as_slice().contains(&fact));
        self.len != before
    }
}

#[derive(Clone, Copy)]
struct Party {
    key: u32,
    facts: Facts,
}

/// A write of a mask that matters to `exec`, or of `exec`. A mask is known by the web of its first dword.
#[derive(Clone, Copy, Default)]
struct MaskStep {
    sources: [u32; 2],
    result: u32,
    logic: u8,
    exec: Option<Logic>,
    saves_exec: bool,
}

struct Tracer<'a> {
    program: &'a Program,
    liveness: &'a Liveness,
    steps: Lists<MaskStep>,
}

/// The paths of single lanes. `liveness` has the scalars.
pub fn trace(program: &Program, liveness: &Liveness) -> Graph {
    let tracer = Tracer {
        program,
        liveness,
        steps: mask_steps(program, liveness),
    };
    let count = program.segment_count();
    let jumps = (0..)
        .zip(&program.jumps)
        .map(|(index, jump)| (jump.from, index));
    let jumps = Lists::<u32>::new(count, jumps);
    let mut states = vec![Vec::new(); count];
    let facts = Facts::default();
    states[0] = Vec::from([ACTIVE, UNLAUNCHED].map(|key| Party { key, facts }));

    let (mut queue, mut is_queued) = (BinaryHeap::from([Reverse(0)]), vec![false; count]);
    // The last visit of a segment starts from its final state, so only that visit's edges are kept.
    let mut passages = Vec::with_capacity(USUAL_PARTIES * program.jumps.len());
    let (mut leaving, mut last_visits) = (Vec::with_capacity(USUAL_PARTIES), vec![0..0; count]);
    while let Some(Reverse(segment)) = queue.pop() {
        is_queued[segment as usize] = false;
        tracer.run(segment, &states[segment as usize], &mut leaving);
        let start = passages.len();
        for &jump in jumps.of(segment) {
            let jump = program.jumps[jump as usize];
            for &(from, party) in &leaving {
                if jump.is_idle && party.key <= JOINED {
                    continue;
                }
                let state = &mut states[jump.to as usize];
                let (key, has_changed) = tracer.enter(jump.to, party, state);
                passages.push((from, jump.to, key));
                if has_changed && !core::mem::replace(&mut is_queued[jump.to as usize], true) {
                    queue.push(Reverse(jump.to));
                }
            }
        }
        last_visits[segment as usize] = start..passages.len();
    }

    let mut nodes = Vec::with_capacity(states.iter().map(Vec::len).sum());
    let mut first_nodes = Vec::with_capacity(count);
    for (segment, state) in (0..).zip(&states) {
        first_nodes.push(nodes.len() as u32);
        nodes.extend(state.iter().map(|party| Node {
            segment,
            lanes: match party.key {
                ACTIVE | JOINED => Lanes::Active,
                UNLAUNCHED => Lanes::Unlaunched,
                _ => Lanes::Parked,
            },
        }));
    }
    let mut edges = Vec::with_capacity(2 * nodes.len());
    for (segment, visit) in last_visits.into_iter().enumerate() {
        edges.extend(passages[visit].iter().map(|&(from, to, place)| {
            (
                first_nodes[segment] + from,
                first_nodes[to as usize] + place,
            )
        }));
    }
    Graph::new(count, nodes, &edges)
}

impl Tracer<'_> {
    /// The parties at the end of a segment, each with the place of the party that it came from.
    fn run(&self, segment: u32, state: &[Party], leaving: &mut Vec<(u32, Party)>) {
        leaving.clear();
        leaving.extend((0..).zip(state.iter().copied()));
        for step in self.steps.of(segment) {
            for place in 0..leaving.len() {
                let (from, mut party) = leaving[place];
                let is_active = party.key <= JOINED;
                let mut rows = party.facts.rows(step.sources[0], Logic::A)
                    & party.facts.rows(step.sources[1], Logic::B)
                    & if is_active {
                        Logic::EXEC.0
                    } else {
                        !Logic::EXEC.0
                    };
                if step.sources[0] == step.sources[1] && step.sources[0] != NONE {
                    rows &= !(Logic::A ^ Logic::B).0;
                }
                let Some(exec) = step.exec else {
                    leaving[place]
                        .1
                        .facts
                        .learn(step.result, Logic(step.logic), rows);
                    continue;
                };
                let stays_apart =
                    step.saves_exec && self.program.segments[segment as usize + 1].sets_exec;
                let (on, off) = match is_active {
                    true => (ACTIVE, PARKED + 2 * segment + party.key),
                    false if stays_apart => (JOINED, party.key),
                    false => (ACTIVE, party.key),
                };
                let (before, mut is_first) = (party.facts, true);
                for (key, rows) in [(on, rows & exec.0), (off, rows & !exec.0)] {
                    if rows == 0 {
                        continue;
                    }
                    party = Party { key, facts: before };
                    party.facts.learn(step.sources[0], Logic::A, rows);
                    party.facts.learn(step.sources[1], Logic::B, rows);
                    party.facts.learn(step.result, Logic(step.logic), rows);
                    match core::mem::take(&mut is_first) {
                        true => leaving[place].1 = party,
                        false => leaving.push((from, party)),
                    }
                }
            }
        }
    }

    /// Adds a party to the state at the start of `segment`. Gives its place there, and whether the
    /// state changed.
    fn enter(&self, segment: u32, mut party: Party, state: &mut Vec<Party>) -> (u32, bool) {
        let point = 2 * self.program.segments[segment as usize].first_step;
        party.facts.retain(|fact| {
            let hull = self.liveness.hull(fact >> 1);
            hull.start <= point && point <= hull.end
        });
        let find = |key| state.iter().position(|it: &Party| it.key == key);
        let is_held = party.facts.as_slice().iter().any(|fact| fact & 1 == 1);
        let has_room = || state.len() < MOST_PARTIES || find(party.key).is_some();
        if party.key >= PARKED && !(is_held && has_room()) {
            party.key = LOST;
        }
        match find(party.key) {
            Some(place) => (place as u32, state[place].facts.meet(&party.facts)),
            None => {
                state.push(party);
                (state.len() as u32 - 1, true)
            }
        }
    }
}

/// The webs of the masks that each of `program.masks` reads and writes, and for each web the mask
/// that it is part of.
fn masks(program: &Program, liveness: &Liveness) -> (Vec<[u32; 3]>, Vec<u32>) {
    const MIXED: u32 = NONE - 1;
    let (dwords, mut partners) = (program.mask_dwords(), vec![NONE; liveness.webs.len()]);
    let mut used = Vec::from_iter(program.masks.iter().map(|(instruction, effect)| {
        let step = program.steps[program.step_of[*instruction as usize] as usize];
        let [a, b] = effect.sources;
        [a, b, effect.result.map(|(place, _)| place)].map(|place| {
            let op = place.map(|place| &program.ops[step.first_op as usize + usize::from(place)]);
            let Some(op) = op.filter(|op| {
                (program.file_of(op), op.dwords, op.halves) == (File::Sgpr, dwords, BOTH_HALVES)
                    && op.offset % dwords == 0
            }) else {
                return NONE;
            };
            let webs = &liveness.web_of[op.touches()];
            let (low, high) = (webs[0], webs[webs.len() - 1]);
            for (web, partner) in [(low, high), (high, low)] {
                let known = &mut partners[web as usize];
                *known = if *known == NONE || *known == partner {
                    partner
                } else {
                    MIXED
                };
            }
            low
        })
    }));
    // A dword that is paired with two others could change one mask through the other.
    let mut owners = vec![NONE; liveness.webs.len()];
    for low in used
        .as_flattened_mut()
        .iter_mut()
        .filter(|low| **low != NONE)
    {
        let high = partners[*low as usize];
        if partners.get(high as usize) == Some(low) {
            (owners[*low as usize], owners[high as usize]) = (*low, *low);
        } else {
            *low = NONE;
        }
    }
    (used, owners)
}

/// Which masks can bring lanes back. One that only ever turns lanes off need not be followed.
fn relevant(program: &Program, used: &[[u32; 3]], webs: usize) -> Vec<bool> {
    // Whether a table changes with each source, in the rows where `exec` is off.
    let depends = |Logic(table)| {
        [
            (table ^ table >> 1) & 0b0101 != 0,
            (table ^ table >> 2) & 0b0011 != 0,
        ]
    };
    let (mut needs, mut pending) = (Vec::new(), Vec::new());
    for ((_, effect), &[a, b, result]) in program.masks.iter().zip(used) {
        let sources = |logic| {
            [a, b]
                .into_iter()
                .zip(depends(logic))
                .filter(|it| it.1 && it.0 != NONE)
        };
        pending.extend(effect.exec.into_iter().flat_map(sources).map(|it| it.0));
        if let Some((_, logic)) = effect.result.filter(|_| result != NONE) {
            needs.extend(sources(logic).map(|it| (result, it.0)));
        }
    }
    let (needs, mut is_relevant) = (Lists::new(webs, needs.into_iter()), vec![false; webs]);
    while let Some(mask) = pending.pop() {
        if !core::mem::replace(&mut is_relevant[mask as usize], true) {
            pending.extend(needs.of(mask));
        }
    }
    is_relevant
}

fn mask_steps(program: &Program, liveness: &Liveness) -> Lists<MaskStep> {
    let (used, owners) = masks(program, liveness);
    let is_relevant = relevant(program, &used, owners.len());
    let followed = |mask: u32| match is_relevant.get(mask as usize) {
        Some(true) => mask,
        _ => NONE,
    };
    let mut effects = program.masks.iter().zip(used).peekable();
    let mut steps = Vec::new();
    for segment in 0..program.segment_count() {
        for step in program.steps_of(segment) {
            let step = &program.steps[step as usize];
            let is_here = |((index, _), _): &(&(u32, _), _)| {
                *index == step.instruction && step.side.is_none()
            };
            let said = effects.next_if(is_here).map(|((_, effect), masks)| {
                let [a, b, result] = masks.map(followed);
                let step = MaskStep {
                    sources: [a, b],
                    result,
                    logic: effect.result.map_or(0, |(_, logic)| logic.0),
                    exec: effect.exec,
                    saves_exec: effect.result.is_some(),
                };
                (
                    step,
                    effect
                        .result
                        .filter(|_| result != NONE)
                        .map(|it| usize::from(it.0)),
                )
            });
            let (mut said, described) = said.unzip();
            for (place, op) in program.ops[step.ops()].iter().enumerate() {
                let is_unsaid = op.access != Access::Read && Some(Some(place)) != described;
                if !is_unsaid || program.file_of(op) != File::Sgpr {
                    continue;
                }
                for &web in &liveness.web_of[op.touches()] {
                    let mask = followed(owners[web as usize]);
                    if mask == NONE {
                        continue;
                    }
                    let forget = MaskStep {
                        sources: [NONE; 2],
                        result: mask,
                        logic: Logic::A.0,
                        ..MaskStep::default()
                    };
                    steps.push((segment as u32, forget));
                    // Nothing may be learnt of it from this step either.
                    if let Some(said) = &mut said {
                        for other in said.sources.iter_mut().chain([&mut said.result]) {
                            *other = if *other == mask { NONE } else { *other };
                        }
                    }
                }
            }
            let said = said.filter(|it| it.result != NONE || it.exec.is_some());
            steps.extend(said.map(|it| (segment as u32, it)));
        }
    }
    Lists::new(program.segment_count(), steps.iter().copied())
}
