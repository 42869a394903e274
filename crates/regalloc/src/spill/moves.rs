//! The moves between spilled webs and their homes.
//!
//! The operands keep their variables. Each read now has a write just before it, so the next
//! liveness finds many short webs in place of the long one.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::{Home, Spilled, holds};
use crate::Access;
use crate::liveness::{Liveness, Touch};
use crate::program::{BOTH_HALVES, File, Insertion, Op, Program, StepKind};

const NO_OP: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    NoLane,
    Active,
    AllLanes,
}

impl Reach {
    const fn of(all_lanes: bool) -> Self {
        if all_lanes {
            Self::AllLanes
        } else {
            Self::Active
        }
    }
}

/// They sort into the order in which they run, with the dwords of one operand together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Move {
    position: u32,
    is_load: bool,
    op: u32,
    variable: u32,
    home: Home,
    reach: Reach,
    halves: u8,
    offset: u16,
}

pub(super) fn insert(program: &mut Program, liveness: &Liveness, spilled: &[Spilled]) {
    let (mut moves, mut constants) = (Vec::new(), BTreeMap::new());
    for it in spilled {
        add_around_stays(it, liveness, program.steps.len() as u32, &mut moves);
        add_around_touches(it, liveness, &mut moves);
        if let Home::Constant(_) = it.home {
            for touch in liveness.touches(it.web).iter().filter(|touch| touch.writes) {
                *constants.entry(touch.step).or_insert(0) += 1;
            }
        }
    }
    for (step, dwords) in constants {
        let step = &mut program.steps[step as usize];
        if program.ops[step.first_op as usize].dwords == dwords {
            (step.op_count, step.kind) = (0, StepKind::Other);
        }
    }
    moves.sort_unstable();
    // One instruction moves several dwords of scratch, which costs nothing where they are a tuple anyway.
    let continues = |a: &Move, b: &Move| {
        let offset = a.offset + 1;
        a.op != NO_OP && a.home == Home::File(File::Scratch) && *b == Move { offset, ..*a }
    };
    let mut homes = BTreeMap::new();
    let insertions = Vec::from_iter(moves.chunk_by(continues).map(|run| {
        let first = run[0];
        let register = Op {
            all_lanes: first.reach == Reach::AllLanes,
            halves: first.halves,
            ..Op::new(first.variable, first.offset, run.len() as u16, Access::Read)
        };
        let step = match first.home {
            Home::Constant(bits) => program.constant(register, bits),
            Home::File(file) => {
                let dwords = program.variables[first.variable as usize].dwords;
                let new = || program.add_variable(file, dwords, Some((first.variable, 0)));
                let variable = *homes.entry((first.variable, file)).or_insert_with(new);
                let home = Op {
                    variable,
                    ..register
                };
                match first.is_load {
                    true => program.copy(register, home),
                    false => program.copy(home, register),
                }
            }
        };
        Insertion {
            position: first.position,
            step,
        }
    }));
    program.insert(insertions);
}

fn load(spilled: &Spilled, liveness: &Liveness, step: u32, op: u32, reach: Reach) -> Move {
    let web = &liveness.webs[spilled.web as usize];
    Move {
        position: 2 * step,
        is_load: true,
        op,
        variable: web.variable,
        home: spilled.home,
        reach,
        halves: BOTH_HALVES,
        offset: web.offset,
    }
}

fn add_around_stays(
    spilled: &Spilled,
    liveness: &Liveness,
    step_count: u32,
    moves: &mut Vec<Move>,
) {
    let touches = liveness.touches(spilled.web);
    let load = |step, op, reach| load(spilled, liveness, step, op, reach);
    for stay in &spilled.stays {
        let is_live = |step| stay.all_lanes || liveness.is_live_before(spilled.web, step);
        let [first, end] = [stay.steps.start, stay.steps.end]
            .map(|step| touches.partition_point(|it| it.step < step));
        let load = |step| load(step, NO_OP, Reach::of(stay.all_lanes));
        moves.extend(is_live(stay.steps.start).then(|| load(stay.steps.start)));
        let is_written = touches[first..end].iter().any(|touch| touch.writes);
        if is_written && stay.steps.end < step_count && is_live(stay.steps.end) {
            let is_load = false;
            moves.push(Move {
                is_load,
                ..load(stay.steps.end)
            });
        }
    }
}

fn add_around_touches(spilled: &Spilled, liveness: &Liveness, moves: &mut Vec<Move>) {
    let touches = liveness.touches(spilled.web);
    let load = |step, op, reach| load(spilled, liveness, step, op, reach);
    // The lanes in which the register is right, and the store that the home still lacks.
    let (mut held, mut owed, mut live, mut place) = (Reach::NoLane, None::<Move>, 0, 0);
    let settle = |owed: &mut Option<Move>, halves: u8, moves: &mut Vec<Move>| {
        moves.extend(
            owed.take()
                .filter(|_| halves != 0)
                .map(|store| Move { halves, ..store }),
        );
    };
    for step in touches.chunk_by(|a, b| a.step == b.step) {
        if !spilled.is_kept[place] {
            settle(&mut owed, live, moves);
            held = Reach::NoLane;
        }
        place += step.len();
        if holds(&spilled.stays, step[0].step) {
            continue;
        }
        let widest = |counts: fn(&&Touch) -> bool| {
            step.iter()
                .filter(counts)
                .map(|it| (Reach::of(it.all_lanes), it.op))
                .max()
        };
        let needs_old =
            |it: &&Touch| it.live_before != 0 && (it.reads || it.live_before & !it.halves != 0);
        if let Some((reach, op)) = widest(needs_old).filter(|it| it.0 > held) {
            settle(&mut owed, live, moves);
            moves.push(load(step[0].step, op, reach));
            held = reach;
        }
        live = step[step.len() - 1].live_after;
        match (widest(|it| it.writes), spilled.home) {
            (None, _) => {}
            (Some(_), Home::Constant(_)) => held = Reach::NoLane,
            (Some((reach, op)), Home::File(_)) => {
                held = held.max(reach);
                owed = Some(Move {
                    position: 2 * step[0].step + 1,
                    is_load: false,
                    ..load(0, op, owed.map_or(reach, |it| it.reach.max(reach)))
                });
            }
        }
    }
    settle(&mut owed, live, moves);
}
