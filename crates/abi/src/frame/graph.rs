//! A kernel is started with enough of everything for all that it can reach.
//!
//! Registers and LDS are the most that any one function names. Frames lie on top of each other, so
//! scratch is that of the deepest chain of calls. A cycle has no deepest chain: it counts each of its
//! frames once, and asks for a dynamic stack, whose size the launch must state.

use alloc::vec;
use alloc::vec::Vec;

use amdgpu_targets::Target;

use super::FrameError;
use crate::Resources;

/// A kernel or function in a [`CallGraph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(usize);

impl Node {
    /// How many were added before it, which is its place in [`CallGraph::totals`].
    pub const fn index(self) -> usize {
        self.0
    }
}

/// Who calls whom, and what each uses itself.
///
/// ```
/// use amdgpu_abi::{CallGraph, Processor, Resources};
///
/// let mut graph = CallGraph::new(Processor::Gfx942.target());
/// let kernel = graph.add(Resources::new().with_vgprs(8).with_scratch_bytes(16));
/// let function = graph.add(Resources::new().with_vgprs(41).with_scratch_bytes(32));
/// graph.call(kernel, function)?;
/// let total = graph.totals()?[kernel.index()];
/// assert_eq!((total.vgprs(), total.scratch_bytes(), total.has_dynamic_stack()), (41, 48, false));
///
/// graph.call(function, function)?;
/// assert!(graph.totals()?[kernel.index()].has_dynamic_stack());
/// # Ok::<(), amdgpu_abi::FrameError>(())
/// ```
#[derive(Clone, Debug)]
#[doc(alias("MCResourceInfo", "AMDGPUResourceUsageAnalysis"))]
pub struct CallGraph {
    target: Target,
    own: Vec<Resources>,
    callees: Vec<Vec<usize>>,
}

impl CallGraph {
    /// A graph with nothing in it.
    pub const fn new(target: Target) -> Self {
        Self {
            target,
            own: Vec::new(),
            callees: Vec::new(),
        }
    }

    /// Adds a kernel or function that itself uses `own`, as [`Frame::resources`](super::Frame::resources) gives it.
    pub fn add(&mut self, own: Resources) -> Node {
        self.own.push(own);
        self.callees.push(Vec::new());
        Node(self.own.len() - 1)
    }

    /// Adds a call or a tail call. A call through a pointer is one to each function that it may reach.
    ///
    /// # Errors
    ///
    /// A node is not of this graph.
    pub fn call(&mut self, caller: Node, callee: Node) -> Result<(), FrameError> {
        let index = caller.0.max(callee.0);
        if index >= self.own.len() {
            return Err(FrameError::UnknownNode { index });
        }
        self.callees[caller.0].push(callee.0);
        Ok(())
    }

    /// What each node uses together with all that it can reach, in the order that they were added.
    ///
    /// # Errors
    ///
    /// A chain of frames is more than a lane's scratch can hold.
    pub fn totals(&self) -> Result<Vec<Resources>, FrameError> {
        let mut callers = vec![Vec::new(); self.own.len()];
        for (caller, callees) in self.callees.iter().enumerate() {
            callees.iter().for_each(|&it| callers[it].push(caller));
        }
        // Kosaraju's order: each walk then finds one cycle, or one node, whose other callees are done.
        let (mut order, mut seen) = (Vec::new(), vec![false; self.own.len()]);
        (0..self.own.len()).for_each(|node| walk(&callers, node, &mut seen, &mut order));
        seen.fill(false);
        let (mut totals, mut group) = (vec![None; self.own.len()], Vec::new());
        for &node in order.iter().rev() {
            walk(&self.callees, node, &mut seen, &mut group);
            if !group.is_empty() {
                let total = self.total_of(&group, &totals)?;
                group.drain(..).for_each(|it| totals[it] = Some(total));
            }
        }
        Ok(totals.into_iter().flatten().collect())
    }

    /// The total of nodes that all reach each other. A callee with no total yet is one of them.
    fn total_of(
        &self,
        group: &[usize],
        done: &[Option<Resources>],
    ) -> Result<Resources, FrameError> {
        let (mut total, mut own_bytes, mut deepest_bytes) = (self.own[group[0]], 0, 0);
        for &node in group {
            total = total.union(self.own[node]);
            own_bytes += u64::from(self.own[node].scratch_bytes());
            for &callee in &self.callees[node] {
                total = done[callee].map_or(total.with_dynamic_stack(true), |callee| {
                    deepest_bytes = callee.scratch_bytes().max(deepest_bytes);
                    total.union(callee)
                });
            }
        }
        let bytes = FrameError::check_size(own_bytes + u64::from(deepest_bytes), self.target)?;
        Ok(total.with_scratch_bytes(bytes))
    }
}

/// Appends the unseen nodes that `start` reaches, each after those that it leads to.
fn walk(edges: &[Vec<usize>], start: usize, seen: &mut [bool], order: &mut Vec<usize>) {
    if core::mem::replace(&mut seen[start], true) {
        return;
    }
    let mut path = vec![(start, edges[start].iter())];
    while let Some((node, rest)) = path.last_mut() {
        if let Some(&next) = rest.find(|&&next| !seen[next]) {
            seen[next] = true;
            path.push((next, edges[next].iter()));
        } else {
            order.push(*node);
            path.pop();
        }
    }
}
