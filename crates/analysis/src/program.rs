//! The reachable code as a graph of blocks.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::ops::Range;

use amdgpu_abi::KernelDescriptor;
use amdgpu_codec::DecodeError;
use amdgpu_operands::Operation;
use amdgpu_targets::Target;

use crate::allocation::Named;
use crate::segments::Segments;
use crate::step::{Step, Touch};

/// The instructions that a wave can reach from its entry point, and the ways between them.
///
/// Direct branches are followed, and so are jumps and calls to an address that the code works out
/// from `s_getpc_b64`. The functions that a kernel calls are part of its program.
///
/// | Code | Made by | Known at entry |
/// |---|---|---|
/// | a kernel in a code object | `Kernel::program` | what its descriptor and metadata say |
/// | any other kernel | `Program::of_kernel` | its descriptor; `with_dynamic_lds` and `with_kernarg_bytes` add the rest |
/// | a callable function | `Program::of_function` | that it returns through `s[30:31]` |
/// | a shader, or raw bytes | `Program::new` | nothing, and nothing is claimed about it |
#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) target: Target,
    pub(crate) descriptor: Option<KernelDescriptor>,
    /// The entry point is that of a function, which returns to a caller that is not known.
    pub(crate) is_function: bool,
    pub(crate) segments: Segments,
    pub(crate) has_undefined_copies: bool,
    pub(crate) steps: Vec<Step>,
    pub(crate) touches: Vec<Touch>,
    pub(crate) named: Named,
    /// In order of address.
    pub(crate) blocks: Vec<Block>,
    /// The blocks at which a wave can start.
    pub(crate) entries: Vec<usize>,
    /// Every block, each before its successors as far as loops allow.
    pub(crate) order: Vec<usize>,
    pub(crate) predecessors: Vec<usize>,
    /// The first blocks of the functions that each call may reach.
    pub(crate) callees: Vec<usize>,
    /// The blocks of each function that is called, by its first and without those of its own callees.
    pub(crate) functions: BTreeMap<usize, Vec<usize>>,
    /// Each block that returns, with a block that it may return to, in order.
    pub(crate) returns: Vec<(usize, usize)>,
    pub(crate) dead_ends: Vec<DeadEnd>,
    pub(crate) unjudged_bytes: u64,
}

/// Instructions that run one after another, and are entered only at the first.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub steps: Range<usize>,
    pub exit: Exit,
    /// The block that follows in memory if it can run next, then a branch's target.
    pub successors: [usize; 2],
    pub successor_count: u8,
    /// Its part of the program's list of callees, which is empty unless all of them are known.
    pub callees: Range<usize>,
    /// Its part of the program's list of predecessors.
    pub predecessors: Range<usize>,
}

/// How a block ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    /// It goes on to its successors, if it has any.
    Direct,
    /// It calls a function, which returns to its successor.
    Call,
    /// It returns from a function.
    Return,
    /// It may jump to a place that is not known.
    Unknown,
}

/// A place where a path could not be followed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DeadEnd {
    pub address: u64,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Reason {
    /// The bytes at the address are no instruction.
    Undecodable(DecodeError),
    /// The instruction at the address is the last, and a wave goes on after it.
    RunsOn,
    /// It leads to `target`, where there is no code.
    Outside { target: u64 },
    /// It leads to `target`, which lies inside an instruction.
    Inside { target: u64 },
    /// Its target is only known when it runs.
    UnknownTarget,
}

impl Program {
    /// The target that the code runs as.
    #[inline]
    pub fn target(&self) -> Target {
        self.target
    }

    /// The reachable instructions, in order of address.
    #[inline]
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The reachable instruction that starts at `address`.
    pub fn step_at(&self, address: u64) -> Option<&Step> {
        Some(&self.steps[self.index_at(address)?])
    }

    pub(crate) fn index_at(&self, address: u64) -> Option<usize> {
        self.steps
            .binary_search_by_key(&address, Step::address)
            .ok()
    }

    pub(crate) fn block_of(&self, step: usize) -> usize {
        self.blocks.partition_point(|block| block.steps.end <= step)
    }

    pub(crate) fn last_step(&self, block: usize) -> &Step {
        &self.steps[self.blocks[block].steps.end - 1]
    }

    #[inline]
    pub(crate) fn successors(&self, block: usize) -> &[usize] {
        let block = &self.blocks[block];
        &block.successors[..block.successor_count.into()]
    }

    #[inline]
    pub(crate) fn predecessors(&self, block: usize) -> &[usize] {
        &self.predecessors[self.blocks[block].predecessors.clone()]
    }

    /// Whether a wave goes from one block to the other only with no lane active.
    pub(crate) fn is_idle(&self, from: usize, to: usize) -> bool {
        match (
            self.last_step(from).inst.opcode().operation(),
            self.successors(from),
        ) {
            (Some(Operation::BranchIfNoLane), &[next, taken]) => to == taken && to != next,
            (Some(Operation::BranchIfAnyLane), &[next, taken]) => to == next && to != taken,
            _ => false,
        }
    }

    /// The first block of each function that `block` may call.
    #[inline]
    pub(crate) fn callees(&self, block: usize) -> &[usize] {
        &self.callees[self.blocks[block].callees.clone()]
    }

    /// The blocks to which `block` may return.
    #[inline]
    pub(crate) fn returns_from(&self, block: usize) -> impl Iterator<Item = usize> {
        let first = self.returns.partition_point(|&(from, _)| from < block);
        let edges = self.returns[first..].iter();
        edges.map_while(move |&(from, to)| (from == block).then_some(to))
    }

    /// The blocks at which the function that starts at `callee` returns.
    pub(crate) fn exits(&self, callee: usize) -> impl Iterator<Item = usize> {
        let blocks = self.functions[&callee].iter().copied();
        blocks.filter(|&block| self.blocks[block].exit == Exit::Return)
    }

    #[inline]
    pub(crate) fn reads(&self, step: usize) -> &[Touch] {
        &self.touches[self.steps[step].reads()]
    }

    #[inline]
    pub(crate) fn writes(&self, step: usize) -> &[Touch] {
        &self.touches[self.steps[step].writes()]
    }

    /// The step's reads and then its writes.
    #[inline]
    pub(crate) fn touches(&self, step: usize) -> &[Touch] {
        let step = &self.steps[step];
        &self.touches[step.reads().start..step.writes().end]
    }

    /// The blocks of the function that starts at `entry`, without those of its own callees.
    pub(crate) fn body(&self, entry: usize) -> Vec<usize> {
        let mut seen = alloc::collections::BTreeSet::from([entry]);
        let mut unvisited = Vec::from([entry]);
        while let Some(block) = unvisited.pop() {
            unvisited.extend(
                self.successors(block)
                    .iter()
                    .filter(|&&next| seen.insert(next)),
            );
        }
        seen.into_iter().collect()
    }
}
