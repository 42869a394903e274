//! The data-flow solver that every analysis uses.
//!
//! It sweeps over the blocks in flow order, and visits only those whose input has changed. A fact
//! crosses any number of forward edges in one sweep. Code that has not settled after a few has long
//! chains of backward edges, so from then on every other sweep runs against the flow.

use alloc::borrow::Cow;
use alloc::vec;
use alloc::vec::Vec;

use crate::program::Program;

/// Enough for loops that are nested twice.
const SWEEPS_WITH_THE_FLOW: usize = 4;

/// A way from the end of one block to the start of another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub from: usize,
    pub to: usize,
    pub kind: EdgeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EdgeKind {
    /// Within a function. The way past a call is one of these.
    Next,
    /// Into a function.
    Call,
    /// Out of a function, to the block after a call of it.
    Return,
}

pub(crate) trait Analysis {
    type State: Clone;

    /// Whether a forward analysis has edges out of functions. A backward one always has them.
    const FOLLOWS_RETURNS: bool = false;

    /// Adds what another path brings, and says whether that changed anything.
    fn join(&self, state: &mut Self::State, other: &Self::State) -> bool;

    /// Carries the state across a block.
    fn transfer(&self, block: usize, state: &mut Self::State);

    /// What arrives over `edge`, if anything does. By default, functions are not entered.
    fn along<'s>(&self, edge: Edge, state: &'s Self::State) -> Option<Cow<'s, Self::State>> {
        (edge.kind == EdgeKind::Next).then_some(Cow::Borrowed(state))
    }
}

/// The state at the start of each block that is reached from the entry.
pub(crate) fn forward<A: Analysis>(
    program: &Program,
    analysis: &A,
    entry: A::State,
) -> Vec<Option<A::State>> {
    let starts = program.entries.iter().map(|&block| (block, entry.clone()));
    forward_from(program, analysis, starts)
}

/// The state at the start of each block that is reached from `starts`.
pub(crate) fn forward_from<A: Analysis>(
    program: &Program,
    analysis: &A,
    starts: impl Iterator<Item = (usize, A::State)>,
) -> Vec<Option<A::State>> {
    let mut states = vec![None; program.blocks.len()];
    for (block, state) in starts {
        states[block] = Some(state);
    }
    solve(
        analysis,
        &mut states,
        &program.order,
        false,
        |from, edges| {
            let edge = |kind| move |to| Edge { from, to, kind };
            edges.extend(
                program
                    .successors(from)
                    .iter()
                    .copied()
                    .map(edge(EdgeKind::Next)),
            );
            if !program.callees.is_empty() {
                edges.extend(
                    program
                        .callees(from)
                        .iter()
                        .copied()
                        .map(edge(EdgeKind::Call)),
                );
                let returns = program.returns_from(from).filter(|_| A::FOLLOWS_RETURNS);
                edges.extend(returns.map(edge(EdgeKind::Return)));
            }
        },
    );
    states
}

/// The state at the end of each block, which is at least `least`.
pub(crate) fn backward<A: Analysis>(
    program: &Program,
    analysis: &A,
    least: A::State,
) -> Vec<Option<A::State>> {
    let mut states = vec![Some(least); program.blocks.len()];
    let mut returns = Vec::from_iter(program.returns.iter().map(|&(from, to)| (to, from)));
    returns.sort_unstable();
    solve(analysis, &mut states, &program.order, true, |to, edges| {
        let edge = |kind| move |from| Edge { from, to, kind };
        edges.extend(
            program
                .predecessors(to)
                .iter()
                .copied()
                .map(edge(EdgeKind::Next)),
        );
        let later = returns[returns.partition_point(|it| it.0 < to)..].iter();
        let exits = later.map_while(|&(after, exit)| (after == to).then_some(exit));
        edges.extend(exits.map(edge(EdgeKind::Return)));
    });
    states
}

/// `list_edges` gives those over which a block's result flows.
fn solve<A: Analysis>(
    analysis: &A,
    states: &mut [Option<A::State>],
    order: &[usize],
    is_backward: bool,
    list_edges: impl Fn(usize, &mut Vec<Edge>),
) {
    let mut is_stale: Vec<bool> = states.iter().map(Option::is_some).collect();
    let (mut edges, mut sweep) = (Vec::new(), 0);
    while is_stale.contains(&true) {
        let is_reversed = is_backward ^ (sweep >= SWEEPS_WITH_THE_FLOW && sweep % 2 == 0);
        for position in 0..order.len() {
            let block = order[if is_reversed {
                order.len() - 1 - position
            } else {
                position
            }];
            if !core::mem::take(&mut is_stale[block]) {
                continue;
            }
            edges.clear();
            list_edges(block, &mut edges);
            // Only a forward analysis looks for something on its way.
            if let Some(state) = states[block]
                .as_ref()
                .filter(|_| !is_backward || !edges.is_empty())
            {
                let mut state = state.clone();
                analysis.transfer(block, &mut state);
                for &edge in &edges {
                    let next = if is_backward { edge.from } else { edge.to };
                    is_stale[next] |= pass_on(analysis, edge, &state, &mut states[next]);
                }
            }
        }
        sweep += 1;
    }
}

/// Adds what flows over `edge` to what is `known` at its other end, and says whether that changed.
#[inline]
fn pass_on<A: Analysis>(
    analysis: &A,
    edge: Edge,
    state: &A::State,
    known: &mut Option<A::State>,
) -> bool {
    match (analysis.along(edge, state), known) {
        (None, _) => false,
        (Some(arriving), Some(known)) => analysis.join(known, &arriving),
        (Some(arriving), unreached) => {
            *unreached = Some(arriving.into_owned());
            true
        }
    }
}
