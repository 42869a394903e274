//! The webs of one dword: backward from its reads, forward from its writes, and then through each
//! segment that it lives in. The work is that of the paths it lives along, not of the whole code.

use alloc::vec;
use alloc::vec::Vec;
use core::mem;
use core::ops::Range;

use amdgpu_regs::{Reg, Special};

use super::{Halves, INACTIVE, Liveness, NONE, Span, Touch, Web, in_any_lane};
use crate::graph::{Graph, Lanes};
use crate::program::{BOTH_HALVES, FIRST_VIRTUAL, Program};

/// What is known of the dword being solved, in halves. Between dwords, nothing is.
#[derive(Clone, Copy)]
struct NodeState {
    needed_in: u8,
    needed_out: u8,
    /// What is needed, and may have been set.
    live_in: u8,
    live_out: u8,
    written: u8,
    piece_in: u32,
    piece_out: u32,
}

const UNSEEN: NodeState = NodeState {
    needed_in: 0,
    needed_out: 0,
    live_in: 0,
    live_out: 0,
    written: 0,
    piece_in: NONE,
    piece_out: NONE,
};

/// A forest over *pieces*, each a stretch of one web. A parent is older than its children.
#[derive(Default)]
struct Pieces(Vec<u32>);

impl Pieces {
    #[inline]
    fn add(&mut self) -> u32 {
        self.0.push(self.0.len() as u32);
        self.0.len() as u32 - 1
    }

    #[inline]
    fn root(&mut self, mut piece: u32) -> u32 {
        while self.0[piece as usize] != piece {
            let parent = self.0[piece as usize];
            self.0[piece as usize] = self.0[parent as usize];
            piece = parent;
        }
        piece
    }

    /// A piece of the web that holds both. Either may be none.
    #[inline]
    fn join(&mut self, a: u32, b: u32) -> u32 {
        if a == b || a.max(b) == NONE {
            return a.min(b);
        }
        let [a, b] = [self.root(a), self.root(b)];
        self.0[a.max(b) as usize] = a.min(b);
        a.min(b)
    }
}

pub(super) struct Solver<'a> {
    program: &'a Program,
    graph: &'a Graph,
    floors: &'a [u32],
    writes_all_lanes: &'a [bool],
    nodes: Vec<NodeState>,
    seen_nodes: Vec<u32>,
    /// A bit for each segment that the dword is touched or live in, and the words that have any.
    segments: Vec<u64>,
    words: Range<usize>,
    pending: Vec<u32>,
    pieces: Pieces,
    spans: Vec<(u32, Span)>,
}

impl<'a> Solver<'a> {
    pub fn new(
        program: &'a Program,
        graph: &'a Graph,
        floors: &'a [u32],
        writes_all_lanes: &'a [bool],
    ) -> Self {
        Self {
            program,
            graph,
            floors,
            writes_all_lanes,
            nodes: vec![UNSEEN; graph.nodes.len()],
            seen_nodes: Vec::new(),
            segments: vec![0; program.segment_count().div_ceil(64)],
            words: 0..0,
            pending: Vec::new(),
            pieces: Pieces::default(),
            spans: Vec::new(),
        }
    }

    /// `range` is that of the dword's touches in `out`.
    pub fn solve(&mut self, variable: u32, offset: u16, range: Range<usize>, out: &mut Liveness) {
        let file = self.program.variables[variable as usize].file;
        let is_set = variable < FIRST_VIRTUAL && {
            let named = Reg::new(file.bank(), offset.into(), 1).unwrap_or(Special::Vcc.reg());
            self.program.entry.overlaps(named)
        };
        let touches = &mut out.touches[range.clone()];
        let mut from_entry = NONE;
        self.find_needs(touches);
        if self.pending.is_empty() {
            for chunk in touches.chunk_by_mut(|a, b| a.segment == b.segment) {
                self.walk(chunk[0].segment, chunk, [(0, NONE); 2]);
            }
        } else {
            self.note_writes(touches, is_set);
            self.spread_needs(touches, is_set);
            self.spread_values();
            from_entry = self.nodes[0].piece_out;
            self.walk_all(touches);
            for node in self.seen_nodes.drain(..) {
                self.nodes[node as usize] = UNSEEN;
            }
        }
        let web = Web {
            variable,
            offset,
            file,
            is_from_entry: false,
            is_alone: false,
            spans: 0..0,
            touches: 0..0,
        };
        self.gather(&web, from_entry, range, out);
    }

    #[inline]
    fn shift(&self, node: usize) -> u8 {
        INACTIVE * u8::from(self.graph.nodes[node].lanes != Lanes::Active)
    }

    /// Queues the nodes that read what their own segment has not written.
    #[inline]
    fn find_needs(&mut self, touches: &[Touch]) {
        for chunk in touches.chunk_by(|a, b| a.segment == b.segment) {
            let (mut needed, mut written) = (0, 0);
            for touch in chunk {
                needed |= touch.in_lanes(touch.reads) & !written;
                written |= touch.in_lanes(touch.writes);
            }
            if needed == 0 {
                continue;
            }
            for node in self.graph.nodes_of(chunk[0].segment) {
                let needed = needed >> self.shift(node) & BOTH_HALVES;
                if needed != 0 {
                    self.nodes[node].needed_in = needed;
                    self.seen_nodes.push(node as u32);
                    self.pending.push(node as u32);
                }
            }
        }
    }

    /// Node 0 is the active lanes at the entry.
    fn note_writes(&mut self, touches: &[Touch], is_set: bool) {
        self.words = self.segments.len()..0;
        if is_set {
            self.nodes[0].written = BOTH_HALVES;
            self.seen_nodes.push(0);
        }
        for chunk in touches.chunk_by(|a, b| a.segment == b.segment) {
            let written = chunk
                .iter()
                .fold(0, |all, touch| all | touch.in_lanes(touch.writes));
            self.list(chunk[0].segment);
            for node in self
                .graph
                .nodes_of(chunk[0].segment)
                .filter(|_| written != 0)
            {
                self.nodes[node].written = written >> self.shift(node) & BOTH_HALVES;
                self.seen_nodes.push(node as u32);
            }
        }
    }

    #[inline]
    fn list(&mut self, segment: u32) {
        let word = segment as usize / 64;
        self.segments[word] |= 1 << (segment % 64);
        self.words = self.words.start.min(word)..self.words.end.max(word + 1);
    }

    /// Goes backward from the reads to the writes, but not to where no write can have run.
    fn spread_needs(&mut self, touches: &[Touch], is_set: bool) {
        let first_node = match touches.iter().find(|touch| touch.writes) {
            _ if is_set => 0,
            Some(touch) => {
                self.graph
                    .nodes_of(self.floors[touch.segment as usize])
                    .start as u32
            }
            None => NONE,
        };
        let has_inactive = touches.iter().any(|touch| touch.all_lanes);
        let skips_unlaunched =
            has_inactive && !touches.iter().any(|touch| touch.writes && touch.all_lanes);
        while let Some(node) = self.pending.pop() {
            let needed = self.nodes[node as usize].needed_in;
            for &source in self.graph.predecessors.of(node) {
                let state = &mut self.nodes[source as usize];
                let new = needed & !state.needed_out;
                let is_unset = || {
                    skips_unlaunched && self.graph.nodes[source as usize].lanes == Lanes::Unlaunched
                };
                if new == 0 || source < first_node || is_unset() {
                    continue;
                }
                state.needed_out |= new;
                if new & !state.written & !state.needed_in != 0 {
                    state.needed_in |= new & !state.written;
                    self.seen_nodes.push(source);
                    self.pending.push(source);
                }
            }
        }
    }

    /// Goes forward from the writes, as far as they are needed. Those that meet are in one web.
    fn spread_values(&mut self) {
        for &node in &self.seen_nodes {
            let state = &mut self.nodes[node as usize];
            if state.written & state.needed_out & !state.live_out != 0 {
                (state.live_out, state.piece_out) =
                    (state.written & state.needed_out, self.pieces.add());
                self.pending.push(node);
            }
        }
        let graph = self.graph;
        while let Some(node) = self.pending.pop() {
            let NodeState {
                live_out,
                piece_out,
                ..
            } = self.nodes[node as usize];
            for &next in graph.successors.of(node) {
                let state = &mut self.nodes[next as usize];
                let arriving = live_out & state.needed_in;
                if arriving == 0 {
                    continue;
                }
                state.live_in |= arriving;
                state.piece_in = self.pieces.join(state.piece_in, piece_out);
                let passing = arriving & state.needed_out & !state.written;
                if passing != 0 {
                    state.piece_out = self.pieces.join(state.piece_out, piece_out);
                }
                if passing & !state.live_out != 0 {
                    state.live_out |= passing;
                    self.pending.push(next);
                }
                self.list(graph.nodes[next as usize].segment);
            }
        }
    }

    fn walk_all(&mut self, mut touches: &mut [Touch]) {
        for word in self.words.clone() {
            let mut bits = mem::take(&mut self.segments[word]);
            while bits != 0 {
                let segment = 64 * word as u32 + bits.trailing_zeros();
                bits &= bits - 1;
                let count = touches
                    .iter()
                    .take_while(|touch| touch.segment == segment)
                    .count();
                let own = touches.split_off_mut(..count).unwrap_or_default();
                // Inactive lanes take room where they can be disturbed, or must be in an operand's register.
                let counts_inactive =
                    self.writes_all_lanes[segment as usize] || own.iter().any(|it| it.all_lanes);
                let mut ends = [(0, NONE); 2];
                for node in self.graph.nodes_of(segment) {
                    let (shift, it) = (self.shift(node), &self.nodes[node]);
                    if shift == 0 || counts_inactive {
                        ends[0] = (
                            ends[0].0 | it.live_in << shift,
                            self.pieces.join(ends[0].1, it.piece_in),
                        );
                        ends[1] = (
                            ends[1].0 | it.live_out << shift,
                            self.pieces.join(ends[1].1, it.piece_out),
                        );
                    }
                }
                if !own.is_empty() {
                    self.walk(segment, own, ends);
                } else if ends[0].0 != 0 {
                    let (steps, piece) = (
                        self.program.steps_of(segment as usize),
                        self.pieces.join(ends[0].1, ends[1].1),
                    );
                    self.add_span(piece, 2 * steps.start, 2 * steps.end);
                }
            }
        }
    }

    /// Cuts a segment into pieces, and notes their spans. `ends` has what is live at its start and at
    /// its end, and in which piece.
    #[inline]
    fn walk(&mut self, segment: u32, touches: &mut [Touch], ends: [(Halves, u32); 2]) {
        let [(mut set, mut piece), (live_out, piece_out)] = ends;
        let mut needed = live_out;
        for touch in touches.iter_mut().rev() {
            touch.live_after = needed;
            needed = needed & !touch.in_lanes(touch.writes) | touch.in_lanes(touch.reads);
            touch.live_before = needed;
        }
        let steps = self.program.steps_of(segment as usize);
        let (mut point, mut last_step) = (2 * steps.start, NONE);
        for touch in touches {
            touch.live_before = in_any_lane(touch.live_before & set);
            set |= touch.in_lanes(touch.writes);
            touch.live_after = in_any_lane(touch.live_after & set);
            let mut start = 2 * touch.step + u32::from(!touch.reads);
            let mut end = 2 * touch.step + 1 + u32::from(touch.writes);
            if touch.live_before != 0 {
                start = start.min(point);
            } else if !(touch.reads && touch.step == last_step) {
                piece = self.pieces.add();
            }
            (touch.piece, point, last_step) = (piece, end, touch.step);
            if touch.lingers {
                let (op, step_of) = (&self.program.ops[touch.op as usize], &self.program.step_of);
                start = start.min(2 * touch.step + u32::from(!op.is_early));
                if op.held_until != 0 {
                    end = end.max(2 * step_of[(op.held_until as usize).min(step_of.len() - 1)] + 2);
                }
            }
            // What was never set may be read from any register.
            if touch.writes || touch.live_before != 0 || touch.lingers {
                self.add_span(piece, start, end);
            }
        }
        if live_out != 0 {
            self.add_span(piece, point, 2 * steps.end);
            self.pieces.join(piece, piece_out);
        }
    }

    #[inline]
    fn add_span(&mut self, piece: u32, start: u32, end: u32) {
        match self.spans.last_mut() {
            Some((last, known)) if *last == piece && start <= known.end => {
                (known.start, known.end) = (known.start.min(start), known.end.max(end));
            }
            _ if start < end => self.spans.push((piece, Span { start, end })),
            _ => {}
        }
    }

    /// Makes a web of each tree of pieces.
    #[inline]
    fn gather(&mut self, like: &Web, from_entry: u32, range: Range<usize>, out: &mut Liveness) {
        let roots = &mut self.pieces.0;
        for piece in 0..roots.len() {
            roots[piece] = roots[roots[piece] as usize];
        }
        let touches = &mut out.touches[range.clone()];
        touches
            .iter_mut()
            .for_each(|it| it.piece = roots[it.piece as usize]);
        self.spans
            .iter_mut()
            .for_each(|it| it.0 = roots[it.0 as usize]);
        if !touches.is_sorted_by_key(|touch| touch.piece) {
            touches.sort_by_key(|touch| touch.piece);
        }
        if !self.spans.is_sorted() {
            self.spans.sort_unstable();
        }
        let (mut spans, mut next_touch) = (&self.spans[..], range.start as u32);
        for chunk in touches.chunk_by(|a, b| a.piece == b.piece) {
            let (root, first_span) = (chunk[0].piece, out.spans.len());
            while let [(piece, span), rest @ ..] = spans
                && *piece <= root
            {
                match out.spans[first_span..].last_mut() {
                    Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
                    _ => out.spans.push(*span),
                }
                spans = rest;
            }
            for touch in chunk {
                out.web_of[touch.number as usize] = out.webs.len() as u32;
            }
            out.webs.push(Web {
                is_from_entry: roots.get(from_entry as usize) == Some(&root),
                is_alone: chunk.len() == touches.len(),
                spans: first_span as u32..out.spans.len() as u32,
                touches: next_touch..next_touch + chunk.len() as u32,
                ..*like
            });
            next_touch += chunk.len() as u32;
        }
        roots.clear();
        self.spans.clear();
    }
}
