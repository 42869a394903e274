//! Choosing what leaves the registers, where it lives instead, and where it may stay after all.
//!
//! A spilled web has a *home*: a dword of another file, which is written after each write of the
//! web and read before each read, in the same lanes. So the home holds, lane by lane, what the
//! register would. Where registers are to spare, the web stays in one across a whole loop, or from
//! one use to the next.

mod loops;
mod moves;
mod pressure;

use alloc::collections::BinaryHeap;
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;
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
            let mut points = self.pressure(file, limit);
            let mut chosen = self.choose(file, &points, room);
            let mut changes = vec![0; points.len()];
            for &web in &chosen {
                self.gaps(web, self.liveness.spans(web), |gap| {
                    add_span(&mut changes, gap, 1)
                });
            }
            accumulate(&mut changes);
            points
                .iter_mut()
                .zip(changes)
                .for_each(|(point, gone)| *point -= gone);
            let mut pressure = Pressure::new(&points);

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

    /// Webs to spill, so that no more than `room` are live anywhere if that can be. Constants go
    /// first, then what crowded loops do not touch, and what frees the most for the fewest moves.
    fn choose(&self, file: File, points: &[i32], room: i32) -> Vec<u32> {
        let mut crowded_before = vec![0_u32; points.len() + 1];
        for (point, &live) in points.iter().enumerate() {
            crowded_before[point + 1] = crowded_before[point] + u32::from(live > room);
        }
        let crowded =
            |span: Span| crowded_before[span.end as usize] - crowded_before[span.start as usize];
        if crowded_before[points.len()] == 0 {
            return Vec::new();
        }
        let depths = self.loops.depths(|range| {
            let [start, end] = [range.start, range.end]
                .map(|it| 2 * self.program.segments[it as usize].first_step);
            crowded(Span { start, end }) != 0
        });
        let may_move = match file {
            File::Agpr => self.options.spilling == Spilling::ToScratch,
            _ => self.options.spilling != Spilling::Forbidden,
        };
        let mut gaps = Vec::new();
        for web in self
            .liveness
            .webs_in(file)
            .filter(|&it| !self.liveness.webs[it as usize].is_named())
        {
            let (first, mut gain, is_constant) = (gaps.len(), 0, self.constant(web).is_some());
            self.gaps(web, self.liveness.spans(web), |gap| {
                if crowded(gap) != 0 && (is_constant || may_move) {
                    gaps.push((gap, (false, 0, 0), web));
                    gain += u64::from(crowded(gap));
                }
            });
            let depths = self
                .liveness
                .touches(web)
                .iter()
                .map(|it| depths[it.segment as usize]);
            let moves: u64 = depths.clone().map(|depth| 1 << (3 * depth.min(4))).sum();
            let price = (
                !is_constant,
                depths.max().unwrap_or(0),
                (moves << 24) / gain.max(1),
            );
            gaps[first..].iter_mut().for_each(|gap| gap.1 = price);
        }
        gaps.sort_unstable_by_key(|gap| gap.0.start);

        let (mut gaps, mut open) = (gaps.into_iter().peekable(), BinaryHeap::new());
        let (mut is_chosen, mut chosen) = (vec![false; self.liveness.webs.len()], Vec::new());
        let (mut changes, mut gone) = (vec![0; points.len() + 1], 0);
        for (point, &live) in (0..).zip(points) {
            gone += changes[point as usize];
            while let Some((gap, price, web)) = gaps.next_if(|gap| gap.0.start <= point) {
                open.push(Reverse((price, web, gap.end)));
            }
            while live - gone > room {
                let Some(Reverse((price, web, end))) = open.pop() else {
                    break;
                };
                if end > point && !core::mem::replace(&mut is_chosen[web as usize], true) {
                    chosen.push((price, web));
                    gone += 1;
                    self.gaps(web, self.liveness.spans(web), |gap| {
                        add_span(&mut changes, gap, 1)
                    });
                }
            }
        }
        chosen.sort_unstable();
        Vec::from_iter(chosen.into_iter().map(|it| it.1))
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

    /// Keeps webs in registers through the loops that touch them and have room, outer loops first.
    fn stay_through_loops(&self, spilled: &mut [Spilled], pressure: &mut Pressure, room: i32) {
        let mut gaps = Vec::new();
        for Spilled {
            web, home, stays, ..
        } in spilled
        {
            let (facts, touches) = (
                &self.liveness.webs[*web as usize],
                self.liveness.touches(*web),
            );
            let mut regions = Vec::from_iter(touches.iter().flat_map(|touch| {
                let regions = self.loops.regions_of[touch.segment as usize];
                (0..2).filter_map(move |nesting| Some((nesting, regions[nesting]?)))
            }));
            regions.sort_unstable();
            regions.dedup();
            for region in regions
                .into_iter()
                .map(|it| &self.loops.regions[it.1 as usize])
            {
                let steps = region.steps.clone();
                let [first, end] = [steps.start, steps.end]
                    .map(|step| touches.partition_point(|it| it.step < step));
                let inside = &touches[first..end];
                // Where lanes come and go, the moves at the ends must carry all of them.
                let all_lanes = facts.file.has_lanes()
                    && (region.sets_exec || inside.iter().any(|it| it.all_lanes));
                let next = stays.partition_point(|stay| stay.steps.end <= steps.start);
                if all_lanes && !facts.is_alone
                    || matches!(home, Home::Constant(_)) && inside.iter().any(|it| it.writes)
                    || stays
                        .get(next)
                        .is_some_and(|stay| stay.steps.start < steps.end)
                {
                    continue;
                }
                let (start, end) = (2 * steps.start, 2 * steps.end);
                let whole = [Span { start, end }];
                let spans = if all_lanes {
                    &whole
                } else {
                    self.liveness.spans(*web)
                };
                let spans = &spans[spans.partition_point(|it| it.end <= start)..];
                gaps.clear();
                for span in spans.iter().take_while(|span| span.start < end) {
                    let (start, end) = (span.start.max(start), span.end.min(end));
                    self.gaps(*web, &[Span { start, end }], |gap| gaps.push(gap));
                }
                if pressure.claim(&gaps, room) {
                    stays.insert(next, Stay { steps, all_lanes });
                }
            }
        }
    }

    /// Keeps webs in registers from one touch to the next of its segment, deep and short gaps first.
    fn stay_between_uses(&self, spilled: &mut [Spilled], pressure: &mut Pressure, room: i32) {
        let (depths, mut gaps) = (self.loops.depths(|_| true), Vec::new());
        for (index, it) in spilled.iter().enumerate() {
            for (place, pair) in (1..).zip(self.liveness.touches(it.web).windows(2)) {
                let (start, end) = (self.points_of(&pair[0]).end, self.points_of(&pair[1]).start);
                if pair[0].segment == pair[1].segment
                    && pair[0].step != pair[1].step
                    && pair[1].live_before != 0
                    && !(pair[0].writes && matches!(it.home, Home::Constant(_)))
                    && !pair.iter().any(|touch| it.stays_at(touch.step))
                {
                    let depth = Reverse(depths[pair[0].segment as usize]);
                    gaps.push((depth, end - start, Span { start, end }, index, place));
                }
            }
        }
        gaps.sort_unstable();
        for (_, _, gap, index, place) in gaps {
            spilled[index].is_kept[place] = room > 0 && pressure.claim(&[gap], room);
        }
    }
}

impl Spilled {
    fn stays_at(&self, step: u32) -> bool {
        let next = self.stays.partition_point(|stay| stay.steps.end <= step);
        self.stays
            .get(next)
            .is_some_and(|stay| stay.steps.start <= step)
    }
}
