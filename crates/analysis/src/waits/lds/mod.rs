//! The pass that follows outstanding operations on LDS.
//!
//! One wave's DS instructions run in order, but a copy between memory and LDS does not keep its place
//! among them, and a barrier waits for neither. Whether two accesses meet depends on their addresses,
//! of which [`values`] knows some. Lint speaks up where they are sure to meet, or where the code has
//! no wait that could be meant for them. Inserted waits are left out only where they are sure not to.

mod access;
mod arithmetic;
mod values;

use alloc::borrow::Cow;
use alloc::vec::Vec;

use amdgpu_codec::Inst;
use amdgpu_operands::{Operation, instruction};
use amdgpu_targets::{Generation, Processor, Severity};

use super::Setting;
use super::counter::{Counter, Wait};
use super::outstanding::Place;
use super::search::{self, Pass};
use super::shortfall::{Early, Made, Shortfall, merged};
use crate::explanation::{Example, Explanation};
use crate::program::{Exit, Program};
use crate::solver::{self, Analysis, Edge, EdgeKind};
pub(crate) use access::is_lds_access;
use access::{Access, Accesses, Kind, Overlap};

pub(crate) const LDS_RACE: Explanation = Explanation {
    summary: "LDS is probably used before a write or a load into it has landed",
    details: "A barrier waits for no counter, so other waves may read what this one has yet to write. That is \
        reported if no wait stands between the write and the barrier, and a read after the barrier is near \
        it. So is a write to bytes that a copy still fills or reads, and a read while a load into LDS is under \
        way that the code never waits for, or issues again first. A read of the very bytes that a load still \
        fills is a `missing-wait`.",
    evidence: "CDNA3, S_BARRIER, and RDNA4 section 5.6; GPUOpen-Drivers/llpc pull request 1886 and llvm-project \
        90595 mended such code. CDNA5 section 10.11.1 and ROCm/rocm-libraries pull request 7839, for `tensorcnt`.",
    example: Example::new(
        Processor::Gfx942,
        "v_lshlrev_b32 v1, 2, v0; v_xor_b32 v2, 0x100, v1; ds_write_b32 v1, v0; {}; s_barrier; ds_read_b32 v3, v2; s_endpgm",
    )
    .with_twins("", "s_waitcnt lgkmcnt(0)"),
};

/// Whether `inst` lets the other waves of the workgroup go on.
#[inline]
pub(super) fn signals(inst: &Inst) -> bool {
    match inst.opcode().operation() {
        Some(Operation::BarrierSignal) => true,
        Some(Operation::BarrierWait) => inst.target().generation() < Generation::Gfx12,
        Some(Operation::AskBarrier) => {
            inst.opcode().instruction() == instruction!(s_barrier_signal_isfirst)
        }
        _ => false,
    }
}

/// Whether lint lets go of the writes that are under way on `edge`. One is no fault for having skipped,
/// with no lane active, the code that waits for it.
pub(super) fn excuses_writes(program: &Program, edge: Edge) -> bool {
    program.is_idle(edge.from, edge.to)
}

/// The waits that are missing for LDS, once those of `made` are there.
pub(super) fn shortfalls(setting: &Setting<'_>, made: &[Shortfall]) -> Vec<Shortfall> {
    let program = setting.program;
    let accesses = Accesses::of(program, setting.machine.flat_reaches_lds);
    let awaited = solver::backward(program, &Awaited(program), Wait::NONE);
    // Code without a descriptor may be a function whose caller has filled LDS.
    let entry = State {
        is_filled: program.descriptor.is_none(),
        ..State::default()
    };
    let run = |made: &[Shortfall]| {
        let pass = Lds {
            setting,
            accesses: &accesses,
            awaited: &awaited,
            made,
        };
        merged(search::shortfalls(program, &pass, entry.clone()))
    };
    let mut found = run(made);
    let is_at_barrier = |it: &Shortfall| signals(&program.steps[it.step].inst);
    if setting.merges || !found.iter().any(is_at_barrier) {
        return found;
    }
    // The need for a wait at a barrier shows only after it, too late for that pass to count on it.
    found.retain(is_at_barrier);
    let others = run(&merged(made.iter().chain(&found).map(|&it| Shortfall {
        earlier: None,
        ..it
    })));
    // Those of `made` may go, now that these serve some of their uses.
    let all = merged(found.into_iter().chain(others));
    merged(run(&all).into_iter().chain(all))
}

/// An access that may still be under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Flight {
    cause: u32,
    place: Place,
    /// On some path there has been no wait on its counter since.
    is_fresh: bool,
    /// On some path its instruction was issued again while it was fresh.
    is_lapped: bool,
}

#[derive(Clone, Debug, Default)]
struct State {
    /// Each with the barrier at which it was under way, or `None` if it is so now. In order of both.
    flights: Vec<(Option<u32>, Flight)>,
    /// Something may have been written to LDS and have landed.
    is_filled: bool,
}

impl State {
    fn present(&mut self) -> impl Iterator<Item = &mut Flight> {
        self.flights
            .iter_mut()
            .map_while(|(barrier, it)| barrier.is_none().then_some(it))
    }

    /// Ends the present flights that `goes_on` refuses.
    fn keep(&mut self, mut goes_on: impl FnMut(&mut Flight) -> bool, accesses: &Accesses) {
        self.flights.retain_mut(|(barrier, flight)| {
            let is_kept = barrier.is_some() || goes_on(flight);
            self.is_filled |= !is_kept && accesses.of_flight(flight.cause).kind == Kind::Fill;
            is_kept
        });
    }

    fn add(&mut self, barrier: Option<u32>, new: Flight) -> bool {
        match self
            .flights
            .binary_search_by_key(&(barrier, new.cause), |(barrier, it)| (*barrier, it.cause))
        {
            Ok(index) => {
                let own = &mut self.flights[index].1;
                let before = *own;
                own.place.later = own.place.later.min(new.place.later);
                own.is_fresh |= new.is_fresh;
                own.is_lapped |= new.is_lapped;
                *own != before
            }
            Err(index) => {
                self.flights.insert(index, (barrier, new));
                true
            }
        }
    }
}

struct Lds<'p> {
    setting: &'p Setting<'p>,
    accesses: &'p Accesses,
    /// For each block, all that some path waits for after it.
    awaited: &'p [Option<Wait>],
    made: &'p [Shortfall],
}

impl Lds<'_> {
    fn wait(&self, wait: &Wait, state: &mut State) {
        state.keep(|flight| !flight.place.is_ended_by(wait), self.accesses);
        for flight in state.present().filter(|it| wait.is_on(it.place.counter)) {
            (flight.is_fresh, flight.is_lapped) = (false, false);
        }
    }

    fn is_awaited_after(&self, step: usize, counter: Counter) -> bool {
        let program = self.setting.program;
        let block = program.block_of(step);
        let own = (step..program.blocks[block].steps.end).filter_map(|it| Wait::at(program, it));
        self.awaited[block]
            .into_iter()
            .chain(own)
            .any(|wait| wait.is_on(counter))
    }

    /// Why `access` must wait for `flight`, which is under way now or was so at a barrier.
    fn conflict(
        &self,
        step: usize,
        access: &Access,
        (barrier, flight): &(Option<u32>, Flight),
        is_filled: bool,
    ) -> Option<Early> {
        let other = self.accesses.of_flight(flight.cause);
        let is_in_order = match barrier {
            None => !other.kind.is_copy() || access.kind == other.kind,
            Some(_) => false,
        };
        if is_in_order || !access.kind.writes() && !other.kind.writes() {
            return None;
        }
        let is_read = access.kind.reads() && !access.is_flat;
        Some(match (access.overlap(other), barrier, other.kind) {
            (Overlap::Never, ..) => return None,
            (_, Some(_), Kind::Write | Kind::Update)
                if is_read && flight.is_fresh && access.is_near(other) =>
            {
                Early::Barrier
            }
            (_, Some(_), _) => Early::Unproven,
            (Overlap::Sure, None, Kind::Fill) if is_read => Early::LdsRead,
            (Overlap::Sure, None, _) => Early::LdsWritten,
            (_, None, Kind::Fill) if is_read && !is_filled => Early::FirstLdsRead,
            (_, None, Kind::Fill)
                if is_read
                    && (flight.is_lapped
                        || flight.is_fresh
                            && !self.is_awaited_after(step, flight.place.counter)) =>
            {
                Early::LdsUnawaited
            }
            _ => Early::Unproven,
        })
    }

    fn judge(&self, step: usize, access: &Access, state: &mut State, found: &mut Vec<Shortfall>) {
        let (mut wait, is_filled) = (Wait::NONE, state.is_filled);
        state.flights.retain(|entry| {
            let Some(early) = self.conflict(step, access, entry, is_filled) else {
                return true;
            };
            let (
                barrier,
                Flight {
                    cause, mut place, ..
                },
            ) = *entry;
            let is_reported = early.severity() >= self.setting.least;
            // The buffer is put to another use, so one wait is missing for all the copies, and what is
            // read next is no fault of its own.
            let is_reused =
                matches!(early, Early::LdsWritten) && (self.setting.merges || !is_reported);
            if is_reused {
                place.later = 0;
            }
            if is_reported {
                let step = barrier.map_or(step, |it| it as usize);
                found.push(Shortfall {
                    step,
                    cause: cause as usize,
                    early,
                    wait: place.wait(),
                    earlier: None,
                });
            }
            if barrier.is_none() && (is_reported || is_reused) {
                wait = wait.with(&place.wait());
            }
            barrier.is_none() || !is_reported
        });
        if wait != Wait::NONE {
            self.wait(&wait, state);
        }
    }

    /// Blames `later` on the wait that `first` lacks, if one there could serve both.
    fn blame(&self, first: &Shortfall, later: &mut Shortfall) {
        let Setting {
            program, machine, ..
        } = self.setting;
        let between = first.step..later.step;
        let Some(own) = machine
            .events(program, later.cause)
            .and_then(|events| events[0])
        else {
            return;
        };
        let waits = between.clone().filter_map(|step| Wait::at(program, step));
        if between.contains(&later.cause)
            || waits
                .fold(Wait::NONE, |all, it| all.with(&it))
                .is_on(own.counter)
        {
            return;
        }
        let events = between
            .filter_map(|step| machine.events(program, step))
            .flatten()
            .flatten();
        let issued = events
            .filter(|it| (it.counter, it.queue) == (own.counter, own.queue))
            .count();
        let count = usize::from(later.wait.count(own.counter)).checked_sub(issued);
        later.earlier = count.map(|count| (first.step, Wait::NONE.and(own.counter, count as u8)));
    }
}

impl Pass for Lds<'_> {
    type State = State;

    fn join(&self, state: &mut State, other: &State) -> bool {
        let is_newly_filled = other.is_filled && !state.is_filled;
        state.is_filled |= other.is_filled;
        let flights = other.flights.iter();
        flights.fold(is_newly_filled, |has_changed, &(barrier, new)| {
            state.add(barrier, new) | has_changed
        })
    }

    fn scan(&self, block: usize, state: &mut State, found: &mut Vec<Shortfall>) {
        let Setting {
            program,
            machine,
            least,
            ..
        } = self.setting;
        let steps = program.blocks[block].steps.clone();
        let mut made = Made::from(self.made, steps.start);
        // Lint has nothing to say of reads, nor of copies at a barrier.
        let is_wary = *least == Severity::Note;
        // The last error in the block that no earlier one is blamed for.
        let mut first = None;
        for step in steps {
            for wait in made
                .before(step)
                .into_iter()
                .chain(&Wait::at(program, step))
            {
                self.wait(wait, state);
            }
            if signals(&program.steps[step].inst) {
                state.flights.retain(|(barrier, _)| barrier.is_none());
                let matters = |it: &Flight| {
                    is_wary || it.is_fresh && !self.accesses.of_flight(it.cause).kind.is_copy()
                };
                let exposed = Vec::from_iter(state.present().map(|it| *it).filter(matters));
                state
                    .flights
                    .extend(exposed.into_iter().map(|it| (Some(step as u32), it)));
            }
            let Some(events) = machine.events(program, step) else {
                continue;
            };
            let access = self.accesses.at(step);
            if let Some(access) = access {
                let known = found.len();
                self.judge(step, access, state, found);
                for new in found[known..]
                    .iter_mut()
                    .filter(|it| self.setting.merges && it.early.severity() == Severity::Error)
                {
                    if let Some(first) = &first {
                        self.blame(first, new);
                    }
                    first = Some(*new).filter(|it| it.earlier.is_none()).or(first);
                }
            }
            for &event in events.iter().flatten() {
                state.keep(
                    |flight| flight.place.advance(event, machine.generation),
                    self.accesses,
                );
            }
            let Some((access, event)) = access.zip(events[0]) else {
                continue;
            };
            state.is_filled |= access.kind.writes() && access.kind != Kind::Fill;
            if !access.is_flat && (is_wary || access.kind != Kind::Read) {
                let cause = step as u32;
                let is_lapped = state.present().any(|it| it.cause == cause && it.is_fresh);
                state.add(
                    None,
                    Flight {
                        cause,
                        place: Place::new(event),
                        is_fresh: true,
                        is_lapped,
                    },
                );
            }
        }
    }

    /// A function's own flights are not followed out of it.
    fn along<'s>(&self, edge: Edge, state: &'s State) -> Cow<'s, State> {
        let Setting { program, calls, .. } = self.setting;
        let mut onward = Cow::Borrowed(state);
        match edge.kind {
            EdgeKind::Return => *onward.to_mut() = State::default(),
            EdgeKind::Next if program.blocks[edge.from].exit == Exit::Call => {
                self.wait(&calls.wait(program, edge.from), onward.to_mut());
                onward.to_mut().is_filled = true;
            }
            EdgeKind::Next if excuses_writes(program, edge) => {
                let writes = onward
                    .to_mut()
                    .present()
                    .filter(|it| it.place.counter == Counter::Lds);
                writes.for_each(|it| it.is_fresh = false);
            }
            EdgeKind::Next | EdgeKind::Call => {}
        }
        onward
    }
}

/// All that some path waits for from a point on.
struct Awaited<'p>(&'p Program);

impl Analysis for Awaited<'_> {
    type State = Wait;

    fn join(&self, wait: &mut Wait, other: &Wait) -> bool {
        core::mem::replace(wait, wait.with(other)) != *wait
    }

    fn transfer(&self, block: usize, wait: &mut Wait) {
        let block = &self.0.blocks[block];
        let own = block
            .steps
            .clone()
            .filter_map(|step| Wait::at(self.0, step));
        *wait = own.fold(*wait, |all, own| all.with(&own));
    }

    /// Code that is not seen from here may wait for anything.
    fn along<'s>(&self, edge: Edge, wait: &'s Wait) -> Option<Cow<'s, Wait>> {
        let is_direct = [edge.from, edge.to]
            .iter()
            .all(|&it| self.0.blocks[it].exit == Exit::Direct);
        Some(if is_direct {
            Cow::Borrowed(wait)
        } else {
            Cow::Owned(Wait::ALL)
        })
    }
}
