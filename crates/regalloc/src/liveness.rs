//! Which dword holds a value that is needed, and when.
//!
//! Each dword of each variable is followed alone, half by half. It is live where a write can reach
//! a read, and it falls into *webs*: sets of writes and reads that must agree on a register. Step
//! `n` reads at point `2 * n` and writes at the next. A web occupies its register only where it is
//! live in lanes that something may write, so a value that waits in inactive lanes leaves the
//! active lanes of its register to others.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use amdgpu_regs::{Reg, Special};

use crate::graph::{self, Graph, Lanes, Lists};
use crate::program::{BOTH_HALVES, FIRST_VIRTUAL, File, Program, VCC_OFFSET};
use crate::{Access, lanes};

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
    pub halves: u8,
    pub reads: bool,
    pub writes: bool,
    pub all_lanes: bool,
    /// The halves that hold a needed value just before it, and just after it.
    pub live_before: u8,
    pub live_after: u8,
}

impl Touch {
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
        let mut first_dwords = Vec::with_capacity(program.variables.len());
        let dword_count = program.variables.iter().fold(0, |count, variable| {
            first_dwords.push(count);
            count + u32::from(variable.dwords)
        });
        let (touches, all_lanes) = list_touches(program, &first_dwords);
        let by_dword = Lists::new(dword_count as usize, touches.iter().copied());
        let mut liveness = Self {
            webs: Vec::with_capacity(touches.len() / 2),
            spans: Vec::with_capacity(touches.len()),
            touches: Vec::with_capacity(touches.len()),
            web_of: vec![NONE; program.touch_count as usize],
        };
        let solve = |liveness: &mut Self, graph: &Graph, has_lanes: bool| {
            let mut solver = Solver::new(program, graph, &paths.floors, &all_lanes.written);
            for (number, variable) in (0..).zip(&program.variables) {
                for offset in
                    (0..variable.dwords).filter(|_| variable.file.has_lanes() == has_lanes)
                {
                    let touches = by_dword.of(first_dwords[number as usize] + u32::from(offset));
                    if !touches.is_empty() {
                        solver.solve(number, offset, touches, liveness);
                    }
                }
            }
        };
        solve(&mut liveness, &paths.wave, false);
        let keeps_exec = !program.segments.iter().any(|segment| segment.sets_exec);
        if keeps_exec && !all_lanes.touched.contains(&true) {
            solve(&mut liveness, &paths.wave, true);
        } else {
            let lanes = (paths.lanes).get_or_insert_with(|| lanes::trace(program, &liveness));
            solve(&mut liveness, &lanes.shortened(&all_lanes.touched), true);
        }
        liveness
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

/// For each segment, whether anything in it touches or writes the inactive lanes.
struct AllLanes {
    touched: Vec<bool>,
    written: Vec<bool>,
}

fn list_touches(program: &Program, first_dwords: &[u32]) -> (Vec<(u32, Touch)>, AllLanes) {
    let mut touches = Vec::with_capacity(program.touch_count as usize);
    let mut all_lanes = AllLanes {
        touched: vec![false; program.segment_count()],
        written: vec![false; program.segment_count()],
    };
    for segment in 0..program.segment_count() {
        for step in program.steps_of(segment) {
            let ops = program.steps[step as usize].ops();
            for access in [Access::Read, Access::Modify, Access::Write] {
                for (index, op) in ops.clone().zip(&program.ops[ops.clone()]) {
                    if op.access != access {
                        continue;
                    }
                    let touch = Touch {
                        step,
                        segment: segment as u32,
                        op: index as u32,
                        halves: op.halves,
                        reads: access != Access::Write,
                        writes: access != Access::Read,
                        all_lanes: op.all_lanes,
                        ..Touch::default()
                    };
                    let first = first_dwords[op.variable as usize] + u32::from(op.offset);
                    touches.extend((first..first + u32::from(op.dwords)).map(|it| (it, touch)));
                    all_lanes.touched[segment] |= op.all_lanes;
                    all_lanes.written[segment] |= op.all_lanes && touch.writes;
                }
            }
        }
    }
    for (instruction, _) in &program.clobbers {
        let step = program.step_of[*instruction as usize];
        let segment = program.segments.partition_point(|it| it.first_step <= step) - 1;
        (all_lanes.touched[segment], all_lanes.written[segment]) = (true, true);
    }
    (touches, all_lanes)
}

/// What is known of the dword being solved. Between dwords, all is at its default.
#[derive(Clone, Copy, Default)]
struct NodeState {
    needed_in: u8,
    needed_out: u8,
    /// What is needed, and may have been set.
    live_in: u8,
    live_out: u8,
    /// For a node that takes no room, one more than its piece.
    piece: u32,
}

#[derive(Clone, Copy, Default)]
struct SegmentState {
    is_listed: bool,
    has_all_lanes: bool,
    written: Halves,
    touches: (u32, u32),
    piece_in: u32,
    piece_out: u32,
}

struct Solver<'a> {
    program: &'a Program,
    graph: &'a Graph,
    floors: &'a [u32],
    writes_all_lanes: &'a [bool],
    nodes: Vec<NodeState>,
    segments: Vec<SegmentState>,
    seen_nodes: Vec<u32>,
    seen_segments: Vec<u32>,
    pending: Vec<u32>,
    edges: Vec<(u32, u32)>,
    /// A forest over the pieces, each of which is a stretch of one web.
    parents: Vec<u32>,
    spans: Vec<(u32, Span)>,
}

impl<'a> Solver<'a> {
    fn new(program: &'a Program, graph: &'a Graph, floors: &'a [u32], writes: &'a [bool]) -> Self {
        Self {
            program,
            graph,
            floors,
            writes_all_lanes: writes,
            nodes: vec![NodeState::default(); graph.nodes.len()],
            segments: vec![SegmentState::default(); program.segment_count()],
            seen_nodes: Vec::new(),
            seen_segments: Vec::new(),
            pending: Vec::new(),
            edges: Vec::new(),
            parents: Vec::new(),
            spans: Vec::new(),
        }
    }

    fn solve(&mut self, variable: u32, offset: u16, touches: &[Touch], out: &mut Liveness) {
        let file = self.program.variables[variable as usize].file;
        let is_set = variable < FIRST_VIRTUAL && {
            let named = Reg::new(file.bank(), offset.into(), 1).unwrap_or(Special::Vcc.reg());
            self.program.entry.overlaps(named)
        };
        if is_set {
            self.list(0).written = BOTH_HALVES;
        }
        self.summarise(touches);
        if !self.pending.is_empty() {
            self.spread_need(touches, is_set);
            self.spread_values();
        }
        let first_touch = out.touches.len();
        out.touches.extend(touches);
        for place in 0..self.seen_segments.len() {
            self.walk(self.seen_segments[place], &mut out.touches[first_touch..]);
        }
        while let Some((from, to)) = self.edges.pop() {
            let pieces = [self.piece_at(from, true), self.piece_at(to, false)];
            let [from, to] = pieces.map(|piece| self.root(piece));
            self.parents[from.max(to) as usize] = from.min(to);
        }
        let from_entry = Some(self.segments[0].piece_out).filter(|&piece| is_set && piece != NONE);
        let web = Web {
            variable,
            offset,
            file,
            is_from_entry: false,
            is_alone: false,
            spans: 0..0,
            touches: 0..0,
        };
        self.gather(&web, from_entry, first_touch, out);
        for node in self.seen_nodes.drain(..) {
            self.nodes[node as usize] = NodeState::default();
        }
        for segment in self.seen_segments.drain(..) {
            self.segments[segment as usize] = SegmentState::default();
        }
    }

    #[inline]
    fn list(&mut self, segment: u32) -> &mut SegmentState {
        let state = &mut self.segments[segment as usize];
        if !state.is_listed {
            state.is_listed = true;
            self.seen_segments.push(segment);
        }
        state
    }

    #[inline]
    fn shift(&self, node: usize) -> u8 {
        INACTIVE * u8::from(self.graph.nodes[node].lanes != Lanes::Active)
    }

    #[inline]
    fn written(&self, node: usize) -> u8 {
        let segment = self.graph.nodes[node].segment;
        self.segments[segment as usize].written >> self.shift(node) & BOTH_HALVES
    }

    /// Notes what each segment writes, and what it needs from before.
    fn summarise(&mut self, touches: &[Touch]) {
        let mut first = 0;
        for chunk in touches.chunk_by(|a, b| a.segment == b.segment) {
            let (mut needed, mut written, mut has_all_lanes) = (0, 0, false);
            for touch in chunk {
                needed |= touch.in_lanes(touch.reads) & !written;
                written |= touch.in_lanes(touch.writes);
                has_all_lanes |= touch.all_lanes;
            }
            let (segment, end) = (chunk[0].segment, first + chunk.len() as u32);
            let state = self.list(segment);
            (state.written, state.has_all_lanes) = (written, has_all_lanes);
            (state.touches, first) = ((first, end), end);
            for node in self.graph.nodes_of(segment).filter(|_| needed != 0) {
                let needed = needed >> self.shift(node) & BOTH_HALVES;
                if needed != 0 {
                    self.nodes[node].needed_in = needed;
                    self.seen_nodes.push(node as u32);
                    self.pending.push(node as u32);
                }
            }
        }
    }

    /// Goes backward from the reads to the writes, but not to where no write can have run.
    fn spread_need(&mut self, touches: &[Touch], is_set: bool) {
        let first_write = touches.iter().find(|touch| touch.writes);
        let floor = match first_write {
            _ if is_set => 0,
            Some(touch) => self.floors[touch.segment as usize],
            None => NONE,
        };
        let sets_unlaunched = touches.iter().any(|touch| touch.writes && touch.all_lanes);
        while let Some(node) = self.pending.pop() {
            let needed = self.nodes[node as usize].needed_in;
            for &source in self.graph.predecessors.of(node) {
                let (facts, written) = (
                    self.graph.nodes[source as usize],
                    self.written(source as usize),
                );
                let state = &mut self.nodes[source as usize];
                let new = needed & !state.needed_out;
                let is_unset = facts.lanes == Lanes::Unlaunched && !sets_unlaunched;
                if new == 0 || facts.segment < floor || is_unset {
                    continue;
                }
                if state.needed_in | state.needed_out == 0 {
                    self.seen_nodes.push(source);
                }
                state.needed_out |= new;
                if new & !written & !state.needed_in != 0 {
                    state.needed_in |= new & !written;
                    self.pending.push(source);
                }
            }
        }
    }

    /// Goes forward from the writes, as far as they are needed.
    fn spread_values(&mut self) {
        for &node in &self.seen_nodes {
            let written = self.written(node as usize);
            let state = &mut self.nodes[node as usize];
            state.live_out = written & state.needed_out;
            self.pending.extend((state.live_out != 0).then_some(node));
        }
        let (listed, graph) = (self.seen_segments.len(), self.graph);
        while let Some(node) = self.pending.pop() {
            let live = self.nodes[node as usize].live_out;
            for &next in graph.successors.of(node) {
                let state = &mut self.nodes[next as usize];
                let arriving = live & state.needed_in;
                if arriving == 0 {
                    continue;
                }
                self.edges.push((node, next));
                state.live_in |= arriving;
                if arriving & state.needed_out & !state.live_out != 0 {
                    state.live_out |= arriving & state.needed_out;
                    self.pending.push(next);
                }
                self.list(graph.nodes[next as usize].segment);
            }
        }
        if self.seen_segments.len() > listed {
            self.seen_segments.sort_unstable();
        }
    }

    /// Whether the lanes of a node can be disturbed in its segment, or share a register with an operand there.
    #[inline]
    fn takes_room(&self, node: usize) -> bool {
        let node = self.graph.nodes[node];
        node.lanes == Lanes::Active
            || self.writes_all_lanes[node.segment as usize]
            || self.segments[node.segment as usize].has_all_lanes
    }

    #[inline]
    fn new_piece(&mut self) -> u32 {
        self.parents.push(self.parents.len() as u32);
        self.parents.len() as u32 - 1
    }

    fn piece_at(&mut self, node: u32, is_end: bool) -> u32 {
        let node = node as usize;
        if self.takes_room(node) {
            let state = &self.segments[self.graph.nodes[node].segment as usize];
            return if is_end {
                state.piece_out
            } else {
                state.piece_in
            };
        }
        if self.nodes[node].piece == 0 {
            self.nodes[node].piece = self.new_piece() + 1;
        }
        self.nodes[node].piece - 1
    }

    #[inline]
    fn root(&mut self, mut piece: u32) -> u32 {
        while self.parents[piece as usize] != piece {
            let parent = self.parents[piece as usize];
            self.parents[piece as usize] = self.parents[parent as usize];
            piece = parent;
        }
        piece
    }

    /// Cuts a segment into pieces, and notes their spans.
    fn walk(&mut self, segment: u32, touches: &mut [Touch]) {
        let (mut set, mut live_out) = (0, 0);
        for node in self
            .graph
            .nodes_of(segment)
            .filter(|&node| self.takes_room(node))
        {
            set |= self.nodes[node].live_in << self.shift(node);
            live_out |= self.nodes[node].live_out << self.shift(node);
        }
        let (first, end) = self.segments[segment as usize].touches;
        let touches = &mut touches[first as usize..end as usize];
        let mut needed = live_out;
        for touch in touches.iter_mut().rev() {
            touch.live_after = needed;
            needed = needed & !touch.in_lanes(touch.writes) | touch.in_lanes(touch.reads);
            touch.live_before = needed;
        }
        let steps = self.program.steps_of(segment as usize);
        let mut piece = if set != 0 { self.new_piece() } else { NONE };
        self.segments[segment as usize].piece_in = piece;
        let (mut point, mut last_step) = (2 * steps.start, NONE);
        for touch in touches {
            touch.live_before = in_any_lane(touch.live_before & set);
            set |= touch.in_lanes(touch.writes);
            touch.live_after = in_any_lane(touch.live_after & set);
            let op = &self.program.ops[touch.op as usize];
            let mut span = Span {
                start: 2 * touch.step + u32::from(!touch.reads && !op.is_early),
                end: 2 * touch.step + 1 + u32::from(touch.writes),
            };
            if touch.live_before != 0 {
                span.start = span.start.min(point);
            } else if !(touch.reads && touch.step == last_step) {
                piece = self.new_piece();
            }
            (touch.piece, point, last_step) = (piece, span.end, touch.step);
            if op.held_until != 0 {
                let last = (op.held_until as usize).min(self.program.step_of.len() - 1);
                span.end = span.end.max(2 * self.program.step_of[last] + 2);
            }
            // What was never set may be read from any register.
            if touch.writes || touch.live_before != 0 || op.held_until != 0 {
                self.add_span(piece, span);
            }
        }
        if live_out != 0 {
            if piece == NONE {
                piece = self.new_piece();
            }
            let (start, end) = (point, 2 * steps.end);
            self.add_span(piece, Span { start, end });
        }
        self.segments[segment as usize].piece_out = if live_out != 0 { piece } else { NONE };
    }

    #[inline]
    fn add_span(&mut self, piece: u32, span: Span) {
        match self.spans.last_mut() {
            Some((last, known)) if *last == piece && span.start <= known.end => {
                (known.start, known.end) = (known.start.min(span.start), known.end.max(span.end));
            }
            _ if span.start < span.end => self.spans.push((piece, span)),
            _ => {}
        }
    }

    /// Makes a web of each tree of pieces.
    fn gather(
        &mut self,
        like: &Web,
        from_entry: Option<u32>,
        first_touch: usize,
        out: &mut Liveness,
    ) {
        // A parent is older than its child, so one pass takes every piece to its root.
        for piece in 0..self.parents.len() {
            self.parents[piece] = self.parents[self.parents[piece] as usize];
        }
        let roots = &self.parents;
        let touches = &mut out.touches[first_touch..];
        touches
            .iter_mut()
            .for_each(|it| it.piece = roots[it.piece as usize]);
        self.spans
            .iter_mut()
            .for_each(|it| it.0 = roots[it.0 as usize]);
        if !touches.is_sorted_by_key(|touch| touch.piece) {
            touches.sort_by_key(|touch| touch.piece);
        }
        self.spans.sort_unstable();
        let (mut spans, mut next_touch) = (self.spans.drain(..).peekable(), first_touch as u32);
        for chunk in touches.chunk_by(|a, b| a.piece == b.piece) {
            let (root, first_span) = (chunk[0].piece, out.spans.len());
            while let Some((_, span)) = spans.next_if(|it| it.0 <= root) {
                match out.spans[first_span..].last_mut() {
                    Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
                    _ => out.spans.push(span),
                }
            }
            for touch in chunk {
                let op = &self.program.ops[touch.op as usize];
                let number = op.first_touch as usize + usize::from(like.offset - op.offset);
                out.web_of[number] = out.webs.len() as u32;
            }
            out.webs.push(Web {
                is_from_entry: from_entry.is_some_and(|piece| roots[piece as usize] == root),
                is_alone: chunk.len() == touches.len(),
                spans: first_span as u32..out.spans.len() as u32,
                touches: next_touch..next_touch + chunk.len() as u32,
                ..like.clone()
            });
            next_touch += chunk.len() as u32;
        }
        self.parents.clear();
    }
}
