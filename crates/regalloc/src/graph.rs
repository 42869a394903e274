//! The paths along which a value can travel.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use crate::program::Program;

/// Lists of items by a key from 0 on, in one allocation.
#[derive(Clone, Debug, Default)]
pub struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy + Default> Lists<T> {
    /// Those with one key keep their order.
    pub fn new(keys: usize, pairs: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut starts = vec![0; keys + 2];
        pairs
            .clone()
            .for_each(|(key, _)| starts[key as usize + 2] += 1);
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        let mut items = vec![T::default(); starts[keys + 1] as usize];
        pairs.for_each(|(key, item)| {
            let next = &mut starts[key as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        });
        Self { starts, items }
    }

    /// Empty for a key past the last.
    #[inline]
    pub fn of(&self, key: u32) -> &[T] {
        match self.starts.get(key as usize..key as usize + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}

/// The lanes that a node stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    Active,
    /// They were active, and may come back.
    Parked,
    /// They have been off since the start.
    Unlaunched,
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub segment: u32,
    pub lanes: Lanes,
}

/// Each node is some of the lanes during one segment, and an edge says where those lanes go next.
/// For scalars there is one node for each segment.
#[derive(Clone, Debug)]
pub struct Graph {
    /// In order of segment.
    pub nodes: Vec<Node>,
    first_nodes: Vec<u32>,
    pub predecessors: Lists<u32>,
    pub successors: Lists<u32>,
}

impl Graph {
    pub fn new(segments: usize, nodes: Vec<Node>, edges: &[(u32, u32)]) -> Self {
        let mut first_nodes = vec![0; segments + 1];
        for node in &nodes {
            first_nodes[node.segment as usize + 1] += 1;
        }
        for segment in 0..segments {
            first_nodes[segment + 1] += first_nodes[segment];
        }
        Self {
            predecessors: Lists::new(nodes.len(), edges.iter().map(|&(from, to)| (to, from))),
            successors: Lists::new(nodes.len(), edges.iter().copied()),
            nodes,
            first_nodes,
        }
    }

    /// The paths of the whole wave.
    pub fn of_wave(program: &Program) -> Self {
        let count = program.segment_count();
        let nodes = (0..count as u32).map(|segment| Node {
            segment,
            lanes: Lanes::Active,
        });
        let edges = Vec::from_iter(program.jumps.iter().map(|jump| (jump.from, jump.to)));
        Self::new(count, Vec::from_iter(nodes), &edges)
    }

    #[inline]
    pub fn nodes_of(&self, segment: u32) -> Range<usize> {
        self.first_nodes[segment as usize] as usize..self.first_nodes[segment as usize + 1] as usize
    }

    /// The same paths without the nodes in which inactive lanes only pass through, which is all
    /// that they do in a segment where nothing ignores `exec`.
    pub fn shortened(&self, ignores_exec: &[bool]) -> Self {
        const DROPPED: u32 = u32::MAX;
        let wants_unlaunched = ignores_exec.contains(&true);
        let mut nodes = Vec::with_capacity(ignores_exec.len());
        let (mut stand_ins, mut kept) = (Vec::with_capacity(self.nodes.len()), Vec::new());
        for (index, node) in (0..).zip(&self.nodes) {
            let mut sources = self.predecessors.of(index).iter();
            let only_source = sources.next().and_then(|&first| {
                let source = *stand_ins.get(first as usize)?;
                sources
                    .all(|&other| stand_ins.get(other as usize) == Some(&source))
                    .then_some(source)
            });
            let passes = node.lanes != Lanes::Active && !ignores_exec[node.segment as usize];
            stand_ins.push(match only_source {
                _ if node.lanes == Lanes::Unlaunched && !wants_unlaunched => DROPPED,
                Some(source) if passes => source,
                _ => {
                    kept.push(index);
                    nodes.push(*node);
                    nodes.len() as u32 - 1
                }
            });
        }
        let mut edges = Vec::with_capacity(2 * nodes.len());
        for (to, &old) in (0..).zip(&kept) {
            let sources = self.predecessors.of(old).iter();
            let sources = sources.map(|&from| stand_ins[from as usize]);
            edges.extend(
                sources
                    .filter(|&from| from != DROPPED)
                    .map(|from| (from, to)),
            );
        }
        Self::new(ignores_exec.len(), nodes, &edges)
    }
}

/// For each segment, one that is no later than any that can run after it.
pub fn floors(program: &Program) -> Vec<u32> {
    let mut floors = Vec::from_iter(0..program.segment_count() as u32);
    for jump in &program.jumps {
        let floor = &mut floors[jump.from as usize];
        *floor = jump.to.min(*floor);
    }
    for segment in (1..floors.len()).rev() {
        floors[segment - 1] = floors[segment - 1].min(floors[segment]);
    }
    for segment in 0..floors.len() {
        floors[segment] = floors[floors[segment] as usize];
    }
    floors
}
