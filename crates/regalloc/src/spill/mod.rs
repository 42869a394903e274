//! Choosing what leaves the registers, where it lives instead, and where it may stay after all.
//!
//! A spilled web has a *home*: a dword of another file, which is written after each write of the
//! web and read before each read, in the same lanes. So the home holds, lane by lane, what the
//! register would. Where registers are to spare, the web stays in one across a whole loop, or from
//! one use to the next.

mod choose;
mod loops;
mod moves;
mod pressure;
mod stays;

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use amdgpu_regs::Reg;

use crate::assign::numbers;
use crate::liveness::{Liveness, Span, Touch};
use crate::program::{File, Program, StepKind};
use crate::{Options, Spilling};
pub use loops::Loops;
use pressure::{Pressure, accumulate, add_span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Home {
    Constant(u32),
    File(File),
}

/// Steps during which a spilled web is in a register.
struct Stay {
    steps: Range<u32>,
    all_lanes: bool,
}

impl Stay {
    const fn span(&self) -> Span {
        Span {
            start: 2 * self.steps.start,
            end: 2 * self.steps.end,
        }
    }
}

struct Spilled {
    web: u32,
    home: Home,
    stays: Vec<Stay>,
    /// For each touch, whether the register is kept from the one before.
    is_kept: Vec<bool>,
}

/// For each file of registers, how many there are, and how many of those spilling is to leave unused.
#[derive(Clone, Copy, Debug)]
pub struct Rooms {
    pub limits: [u32; 3],
    pub slack: [u32; 3],
}

pub struct Spiller<'a> {
    pub program: &'a Program,
    pub liveness: &'a Liveness,
    pub options: &'a Options,
    pub loops: Loops,
}

impl Spiller<'_> {
    /// The program with spill code, and how many webs of each file of registers were given a home in
    /// another file.
    pub fn spill(&self, rooms: Rooms, has_far_scratch: bool) -> (Program, [u32; 3]) {
        let (mut spilled, mut counts) = (Vec::new(), [0; 3]);
        let (mut lane_vgprs, mut spare) = (0, None);
        for file in [File::Sgpr, File::Agpr, File::Vgpr] {
            let limit = rooms.limits[file as usize];
            let reserved = numbers(&self.options.reserved, file)
                .filter(|&it| it < limit)
                .count() as i32;
            let mut room = limit as i32 - rooms.slack[file as usize] as i32 - reserved;
            room -= if file == File::Vgpr { lane_vgprs } else { 0 };
            let points = self.pressure(file, limit);
            let mut chosen = self.choose(file, &points, room);
            let mut pressure = Pressure::new(&self.without(&points, chosen.iter().copied()));

            // The last to be chosen are the dearest, and have the first pick of the spare AGPRs.
            chosen.reverse();
            let first = spilled.len();
            spilled.extend(chosen.into_iter().filter_map(|web| {
                Some(Spilled {
                    web,
                    home: self.home(web, file, spare.as_mut())?,
                    stays: Vec::new(),
                    is_kept: vec![false; self.liveness.touches(web).len()],
                })
            }));
            let own = &mut spilled[first..];
            self.stay_through_loops(own, &mut pressure, room);
            self.stay_between_uses(own, &mut pressure, room);
            let moved = own.iter().filter(|it| matches!(it.home, Home::File(_)));
            counts[file as usize] = moved.clone().count() as u32;
            match file {
                File::Sgpr => lane_vgprs = self.lane_vgprs(moved.map(|it| it.web)),
                _ => spare = Some((pressure, room)),
            }
        }
        let mut program = self.program.clone();
        program.has_far_scratch = has_far_scratch;
        moves::insert(&mut program, self.liveness, &spilled);
        (program, counts)
    }

    /// How many of the first `limit` registers are taken at each point.
    fn pressure(&self, file: File, limit: u32) -> Vec<i32> {
        let mut points = vec![0; 2 * self.program.steps.len() + 1];
        let is_open = |number| {
            Reg::new(file.bank(), number, 1).is_ok_and(|it| !self.options.reserved.overlaps(it))
        };
        for web in self.liveness.webs_in(file) {
            let facts = &self.liveness.webs[web as usize];
            if !facts.is_named() || is_open(facts.offset.into()) {
                self.liveness
                    .spans(web)
                    .iter()
                    .for_each(|&span| add_span(&mut points, span, 1));
            }
        }
        accumulate(&mut points);
        for (instruction, set) in &self.program.clobbers {
            let clobbered = numbers(set, file).filter(|&it| it < limit && is_open(it));
            points[2 * self.program.step_of[*instruction as usize] as usize + 1] +=
                clobbered.count() as i32;
        }
        points
    }

    /// The points at which a touch needs its register even if its web is spilled.
    fn points_of(&self, touch: &Touch) -> Span {
        let is_early =
            touch.reads || touch.live_before != 0 || self.program.ops[touch.op as usize].is_early;
        Span {
            start: 2 * touch.step + u32::from(!is_early),
            end: 2 * touch.step + 1 + u32::from(touch.writes),
        }
    }

    /// Visits what is left of `spans` without the touches of `web`.
    fn gaps(&self, web: u32, spans: &[Span], mut visit: impl FnMut(Span)) {
        let touches = self.liveness.touches(web);
        for &Span { mut start, end } in spans {
            let first = touches.partition_point(|touch| touch.step < start / 2);
            for touch in touches[first..]
                .iter()
                .take_while(|touch| 2 * touch.step < end)
            {
                let own = self.points_of(touch);
                if start < own.start {
                    visit(Span {
                        start,
                        end: own.start,
                    });
                }
                start = start.max(own.end);
            }
            if start < end {
                visit(Span { start, end });
            }
        }
    }

    /// The bits that every write gives a web, if there are such.
    fn constant(&self, web: u32) -> Option<u32> {
        let offset = self.liveness.webs[web as usize].offset;
        let mut writes = self
            .liveness
            .touches(web)
            .iter()
            .filter(|it| it.writes)
            .map(|touch| {
                let dword = offset - self.program.ops[touch.op as usize].offset;
                match self.program.steps[touch.step as usize].kind {
                    StepKind::Constant(bits) => Some((bits >> (32 * dword)) as u32),
                    _ => None,
                }
            });
        let bits = writes.next()??;
        writes.all(|other| other == Some(bits)).then_some(bits)
    }

    fn home(&self, web: u32, file: File, spare: Option<&mut (Pressure, i32)>) -> Option<Home> {
        if let Some(bits) = self.constant(web) {
            return Some(Home::Constant(bits));
        }
        let spans = self.liveness.spans(web);
        match file {
            File::Sgpr => Some(File::Lane),
            File::Vgpr if spare.is_some_and(|(agprs, room)| agprs.claim(spans, *room)) => {
                Some(File::Agpr)
            }
            _ => (self.options.spilling == Spilling::ToScratch).then_some(File::Scratch),
        }
        .map(Home::File)
    }

    fn lane_vgprs(&self, webs: impl Iterator<Item = u32>) -> i32 {
        let mut points = vec![0; 2 * self.program.steps.len() + 1];
        webs.flat_map(|web| self.liveness.spans(web))
            .for_each(|&it| add_span(&mut points, it, 1));
        accumulate(&mut points);
        let lanes = points.into_iter().max().unwrap_or(0) as u32;
        lanes.div_ceil(self.program.target.wave_size().lanes()) as i32
    }
}

/// Visits what is left of `span` without `stays`, which are in order.
fn outside(Span { mut start, end }: Span, stays: &[Stay], mut visit: impl FnMut(Span)) {
    let first = stays.partition_point(|stay| stay.span().end <= start);
    for stay in stays[first..]
        .iter()
        .map(Stay::span)
        .take_while(|it| it.start < end)
    {
        if start < stay.start {
            visit(Span {
                start,
                end: stay.start,
            });
        }
        start = start.max(stay.end);
    }
    if start < end {
        visit(Span { start, end });
    }
}

/// Whether one of `stays`, which are in order, holds `step`.
fn holds(stays: &[Stay], step: u32) -> bool {
    let next = stays.partition_point(|stay| stay.steps.end <= step);
    stays.get(next).is_some_and(|stay| stay.steps.start <= step)
}
