//! Cutting the reachable instructions into blocks, and joining those by edges.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;

use amdgpu_targets::Target;

use super::walk::{Found, Roots, Transfer};
use crate::allocation::Named;
use crate::program::{Block, DeadEnd, Exit, Program, Reason};
use crate::segments::Segments;
use crate::step::Step;

pub(super) fn cut(mut found: Found, roots: &Roots<'_>, target: Target) -> Program {
    if !found.steps.is_sorted_by_key(Step::address) {
        found.steps.sort_by_key(Step::address);
        found.transfers.sort_by_key(|transfer| transfer.from);
    }
    let mut program = Program {
        target,
        descriptor: None,
        has_undefined_copies: false,
        segments: Segments::default(),
        is_function: roots.link.is_some(),
        named: Named::of(&found.touches, target),
        steps: found.steps,
        touches: found.touches,
        blocks: Vec::new(),
        entries: Vec::new(),
        order: Vec::new(),
        predecessors: Vec::new(),
        callees: Vec::new(),
        functions: BTreeMap::new(),
        returns: Vec::new(),
        dead_ends: found.dead_ends,
        unjudged_bytes: 0,
    };
    let targets = found.transfers.iter().filter_map(|transfer| transfer.to);
    let mut starts: Vec<u64> = targets.chain(roots.addresses()).collect();
    starts.sort_unstable();
    program.blocks = split(&program.steps, &starts, &found.transfers);

    let addresses: Vec<u64> = program
        .blocks
        .iter()
        .map(|it| program.steps[it.steps.start].address)
        .collect();
    let block_at = |address| addresses.binary_search(&address).ok();
    program.entries = roots
        .entries
        .iter()
        .filter_map(|&entry| block_at(entry))
        .collect();
    link(&mut program, &found.transfers, block_at);
    program.order = flow_order(&program);
    program
}

/// A block ends at a transfer, at a gap, and before an address that is jumped to.
fn split(steps: &[Step], starts: &[u64], transfers: &[Transfer]) -> Vec<Block> {
    let (mut starts, mut transfers) = (starts.iter().peekable(), transfers.iter().peekable());
    let (mut blocks, mut first) = (Vec::with_capacity(starts.len() + transfers.len()), 0);
    for (index, step) in steps.iter().enumerate() {
        let (transfer, end) = (transfers.next_if(|it| it.from == step.address), step.end());
        while starts.next_if(|&&start| start < end).is_some() {}
        let is_adjacent = steps.get(index + 1).is_some_and(|next| next.address == end);
        if transfer.is_some() || !is_adjacent || starts.peek() == Some(&&end) {
            blocks.push(Block {
                steps: first..index + 1,
                exit: transfer.map_or(Exit::Direct, |it| it.exit),
                successors: [blocks.len() + 1, 0],
                successor_count: (is_adjacent && transfer.is_none_or(|it| it.goes_on)).into(),
                callees: 0..0,
                predecessors: 0..0,
            });
            first = index + 1;
        }
    }
    blocks
}

/// Adds the edge of each branch and call.
fn link(program: &mut Program, transfers: &[Transfer], block_at: impl Fn(u64) -> Option<usize>) {
    let mut transfers = transfers.iter().peekable();
    for block in &mut program.blocks {
        let address = program.steps[block.steps.end - 1].address;
        let Some(target) = transfers
            .next_if(|it| it.from == address)
            .and_then(|it| it.to)
        else {
            continue;
        };
        if let Some(to) = block_at(target) {
            if block.exit == Exit::Call {
                block.callees = program.callees.len()..program.callees.len() + 1;
                program.callees.push(to);
            } else {
                block.successors[usize::from(block.successor_count)] = to;
                block.successor_count += 1;
            }
            continue;
        }
        let before = program.steps.partition_point(|step| step.address < target);
        if program.steps[..before]
            .last()
            .is_some_and(|step| step.end() > target)
        {
            program.dead_ends.push(DeadEnd {
                address,
                reason: Reason::Inside { target },
            });
        }
    }
}

pub(super) fn list_predecessors(program: &mut Program) {
    // A counting sort: each block's part starts out empty, and grows as it is filled.
    let mut counts = vec![0; program.blocks.len()];
    for from in 0..counts.len() {
        program
            .successors(from)
            .iter()
            .for_each(|&to| counts[to] += 1);
    }
    let mut total = 0;
    for (block, count) in program.blocks.iter_mut().zip(counts) {
        block.predecessors = total..total;
        total += count;
    }
    program.predecessors = vec![0; total];
    for from in 0..program.blocks.len() {
        let Block {
            successors,
            successor_count,
            ..
        } = program.blocks[from];
        for &to in &successors[..successor_count.into()] {
            program.predecessors[program.blocks[to].predecessors.end] = from;
            program.blocks[to].predecessors.end += 1;
        }
    }
}

pub(super) fn list_functions(program: &mut Program) {
    let mut returns = Vec::new();
    for call in 0..program.blocks.len() {
        for index in program.blocks[call].callees.clone() {
            let callee = program.callees[index];
            if !program.functions.contains_key(&callee) {
                program.functions.insert(callee, program.body(callee));
            }
            for &after in program.successors(call) {
                returns.extend(program.exits(callee).map(|exit| (exit, after)));
            }
        }
    }
    returns.sort_unstable();
    returns.dedup();
    program.returns = returns;
}

/// The reverse of the order in which a depth-first search finishes with the blocks.
pub(super) fn flow_order(program: &Program) -> Vec<usize> {
    let count = program.blocks.len();
    let (mut order, mut is_seen) = (Vec::with_capacity(count), vec![false; count]);
    let mut stack = Vec::new();
    for root in program.entries.iter().copied().chain(0..count) {
        if !core::mem::replace(&mut is_seen[root], true) {
            stack.push(root);
        }
        while let Some(&block) = stack.last() {
            let mut onward = program
                .successors(block)
                .iter()
                .rev()
                .chain(program.callees(block));
            if let Some(&next) = onward.find(|&&next| !is_seen[next]) {
                is_seen[next] = true;
                stack.push(next);
            } else {
                order.extend(stack.pop());
            }
        }
    }
    order.reverse();
    order
}
