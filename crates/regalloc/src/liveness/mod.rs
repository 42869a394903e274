//! Which dword holds a value that is needed, and when.
//!
//! Each dword of each variable is followed alone, half by half. It is live where a write can reach
//! a read, and it falls into *webs*: sets of writes and reads that must agree on a register. Step
//! `n` reads at point `2 * n` and writes at the next. A web occupies its register only where it is
//! live in lanes that something may write, so a value that waits in inactive lanes leaves the
//! active lanes of its register to others.

mod solver;

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use crate::graph::{self, Graph};
use crate::program::{BOTH_HALVES, FIRST_VIRTUAL, File, Op, Program, VCC_OFFSET};
use crate::{Access, lanes};
use solver::Solver;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Debug)]
pub struct Web {
    pub variable: u32,
    pub offset: u16,
    pub file: File,
    /// Whether it holds a value from the entry.
    pub is_from_entry: bool,
    /// Whether it is the only web of its dword.
    pub is_alone: bool,
    spans: Range<u32>,
    touches: Range<u32>,
}

impl Web {
    pub const fn is_named(&self) -> bool {
        self.variable < FIRST_VIRTUAL
    }

    /// Whether it is in `vcc`, which takes no numbered register.
    pub const fn is_vcc(&self) -> bool {
        self.variable == File::Sgpr as u32 && self.offset >= VCC_OFFSET
    }
}

/// One dword of one operand.
#[derive(Clone, Copy, Debug, Default)]
pub struct Touch {
    pub step: u32,
    pub segment: u32,
    pub op: u32,
    /// While its dword is being solved, the piece of a web that it is in.
    piece: u32,
    /// Whether its operand is early or held, and so takes its register for longer.
    lingers: bool,
    /// Its number among the dwords of all operands.
    number: u32,
    pub halves: u8,
    pub reads: bool,
    pub writes: bool,
    pub all_lanes: bool,
    /// The halves that hold a needed value just before it, and just after it.
    pub live_before: u8,
    pub live_after: u8,
}

impl Touch {
    #[inline]
    fn new(step: u32, segment: u32, index: u32, op: &Op) -> Self {
        Self {
            step,
            segment,
            op: index,
            lingers: op.is_early || op.held_until != 0,
            halves: op.halves,
            reads: op.access != Access::Write,
            writes: op.access != Access::Read,
            all_lanes: op.all_lanes,
            ..Self::default()
        }
    }

    /// The halves that it reads or writes, in the active lanes and in the others.
    #[inline]
    fn in_lanes(&self, does: bool) -> Halves {
        match (does, self.all_lanes) {
            (false, _) => 0,
            (true, false) => self.halves,
            (true, true) => self.halves | self.halves << INACTIVE,
        }
    }
}

/// Two bits for the halves of the active lanes, and then two for those of the others.
type Halves = u8;
const INACTIVE: u8 = 2;

const fn in_any_lane(halves: Halves) -> u8 {
    (halves | halves >> INACTIVE) & BOTH_HALVES
}

#[derive(Clone, Debug, Default)]
pub struct Liveness {
    pub webs: Vec<Web>,
    spans: Vec<Span>,
    touches: Vec<Touch>,
    /// By the number that [`Op::touches`](crate::program::Op::touches) gives.
    pub web_of: Vec<u32>,
}

/// The paths of values, which no inserted move changes.
pub struct Paths {
    wave: Graph,
    lanes: Option<Graph>,
    floors: Vec<u32>,
}

impl Paths {
    pub fn new(program: &Program) -> Self {
        Self {
            wave: Graph::of_wave(program),
            lanes: None,
            floors: graph::floors(program),
        }
    }
}

impl Liveness {
    pub fn new(program: &Program, paths: &mut Paths) -> Self {
        let (touches, index) = Index::new(program);
        let mut liveness = Self {
            webs: Vec::with_capacity(touches.len() / 2),
            spans: Vec::with_capacity(touches.len()),
            web_of: vec![NONE; program.touch_count as usize],
            touches,
        };
        let solve = |liveness: &mut Self, graph: &Graph, has_lanes: bool| {
            let mut solver = Solver::new(program, graph, &paths.floors, &index.writes_all_lanes);
            for (number, variable) in (0..).zip(&program.variables) {
                if variable.file.has_lanes() != has_lanes {
                    continue;
                }
                let starts = &index.starts[index.first_dwords[number as usize] as usize..];
                let range = |offset: u16| {
                    starts[usize::from(offset)] as usize..starts[usize::from(offset) + 1] as usize
                };
                let mut offset = 0;
                while offset < variable.dwords {
                    // The dwords of a tuple that is only ever used whole live alike.
                    let ops = |offset| liveness.touches[range(offset)].iter().map(|touch| touch.op);
                    let is_alike =
                        |&other: &u16| number >= FIRST_VIRTUAL && ops(other).eq(ops(offset));
                    let alike = (offset + 1..variable.dwords).take_while(is_alike).count() as u16;
                    if !range(offset).is_empty() {
                        let first_web = liveness.webs.len();
                        solver.solve(number, offset, range(offset), liveness);
                        liveness.repeat(first_web, range(offset).len() as u32, alike);
                    }
                    offset += 1 + alike;
                }
            }
        };
        solve(&mut liveness, &paths.wave, false);
        let keeps_exec = !program.segments.iter().any(|segment| segment.sets_exec);
        if keeps_exec && !index.touches_all_lanes.contains(&true) {
            solve(&mut liveness, &paths.wave, true);
        } else {
            let lanes = (paths.lanes).get_or_insert_with(|| lanes::trace(program, &liveness));
            solve(
                &mut liveness,
                &lanes.shortened(&index.touches_all_lanes),
                true,
            );
        }
        liveness
    }

    /// Gives each of the next `count` dwords the webs from `first_web` on, which have so many touches.
    #[inline]
    fn repeat(&mut self, first_web: usize, touches: u32, count: u16) {
        let webs = first_web..self.webs.len();
        for (dword, web) in (1..=count).flat_map(|dword| webs.clone().map(move |web| (dword, web)))
        {
            let (mut web, distance) = (self.webs[web].clone(), u32::from(dword) * touches);
            for place in web.touches.clone() {
                let mut touch = self.touches[place as usize];
                touch.number += u32::from(dword);
                self.web_of[touch.number as usize] = self.webs.len() as u32;
                self.touches[(place + distance) as usize] = touch;
            }
            web.offset += dword;
            web.touches = web.touches.start + distance..web.touches.end + distance;
            self.webs.push(web);
        }
    }

    /// In order, and apart from each other.
    #[inline]
    pub fn spans(&self, web: u32) -> &[Span] {
        let range = &self.webs[web as usize].spans;
        &self.spans[range.start as usize..range.end as usize]
    }

    /// In order, with a step's reads before its writes.
    #[inline]
    pub fn touches(&self, web: u32) -> &[Touch] {
        let range = &self.webs[web as usize].touches;
        &self.touches[range.start as usize..range.end as usize]
    }

    /// From its first point to its last.
    #[inline]
    pub fn hull(&self, web: u32) -> Span {
        match self.spans(web) {
            [] => Span::default(),
            [only] => *only,
            [first, .., last] => Span {
                start: first.start,
                end: last.end,
            },
        }
    }

    pub fn is_live(&self, web: u32, point: u32) -> bool {
        let spans = self.spans(web);
        let next = spans.partition_point(|span| span.end <= point);
        spans.get(next).is_some_and(|span| span.start <= point)
    }

    /// Whether it holds a needed value as `step` begins.
    pub fn is_live_before(&self, web: u32, step: u32) -> bool {
        let touches = self.touches(web);
        match touches.get(touches.partition_point(|touch| touch.step < step)) {
            Some(touch) if touch.step == step => touch.live_before != 0,
            _ => self.is_live(web, 2 * step),
        }
    }

    /// The numbers of the webs that take a place in `file`.
    pub fn webs_in(&self, file: File) -> impl Iterator<Item = u32> + Clone {
        let is_inside = move |web: &Web| web.file == file && !web.is_vcc();
        (0..)
            .zip(&self.webs)
            .filter(move |it| is_inside(it.1))
            .map(|it| it.0)
    }
}

/// Where the touches of each dword lie, and for each segment, what is done to inactive lanes there.
struct Index {
    /// By variable.
    first_dwords: Vec<u32>,
    /// By dword, with one more at the end.
    starts: Vec<u32>,
    touches_all_lanes: Vec<bool>,
    writes_all_lanes: Vec<bool>,
}

impl Index {
    /// All touches, dword by dword.
    fn new(program: &Program) -> (Vec<Touch>, Self) {
        let mut first_dwords = Vec::with_capacity(program.variables.len());
        let dword_count = program.variables.iter().fold(0, |count, variable| {
            first_dwords.push(count);
            count + u32::from(variable.dwords)
        });
        let dwords = |op: &Op| {
            let first = first_dwords[op.variable as usize] as usize + usize::from(op.offset);
            first..first + usize::from(op.dwords)
        };
        // The counts stand two places on. Filling then moves each start to its own place.
        let mut starts = vec![0; dword_count as usize + 2];
        for step in &program.steps {
            for op in &program.ops[step.ops()] {
                starts[2..][dwords(op)]
                    .iter_mut()
                    .for_each(|count| *count += 1);
            }
        }
        let total = starts.iter_mut().fold(0, |sum, count| {
            *count += sum;
            *count
        });
        let mut touches = vec![Touch::default(); total as usize];
        let mut touches_all_lanes = vec![false; program.segment_count()];
        let mut writes_all_lanes = touches_all_lanes.clone();
        for segment in 0..program.segment_count() {
            for step in program.steps_of(segment) {
                let range = program.steps[step as usize].ops();
                let ops = (range.start as u32..).zip(&program.ops[range]);
                for access in [Access::Read, Access::Modify, Access::Write] {
                    for (index, op) in ops.clone().filter(|it| it.1.access == access) {
                        let touch = Touch::new(step, segment as u32, index, op);
                        for (number, next) in (op.first_touch..).zip(&mut starts[1..][dwords(op)]) {
                            touches[*next as usize] = Touch { number, ..touch };
                            *next += 1;
                        }
                        if op.all_lanes {
                            touches_all_lanes[segment] = true;
                            writes_all_lanes[segment] |= touch.writes;
                        }
                    }
                }
            }
        }
        for (instruction, _) in &program.clobbers {
            let step = program.step_of[*instruction as usize];
            let segment = program.segments.partition_point(|it| it.first_step <= step) - 1;
            (touches_all_lanes[segment], writes_all_lanes[segment]) = (true, true);
        }
        (
            touches,
            Self {
                first_dwords,
                starts,
                touches_all_lanes,
                writes_all_lanes,
            },
        )
    }
}
