//! Running a pass over every path that a wave can take.

use alloc::borrow::Cow;
use alloc::vec;
use alloc::vec::Vec;
use core::cell::RefCell;

use super::comparisons::{Comparisons, Facts};
use super::shortfall::Shortfall;
use crate::program::Program;
use crate::solver::{self, Analysis, Edge};

/// The most kinds of path that are kept apart at one block.
const MOST_CASES: usize = 16;

/// A walk through the code that follows some of the outstanding operations.
pub(super) trait Pass {
    type State: Clone;

    /// Adds what is outstanding on another path, and says whether that changed anything.
    fn join(&self, state: &mut Self::State, other: &Self::State) -> bool;

    /// Goes through a block. After a shortfall it goes on as if the wait had been there.
    fn scan(&self, block: usize, state: &mut Self::State, found: &mut Vec<Shortfall>);

    /// What is still outstanding past `edge`.
    fn along<'s>(&self, edge: Edge, state: &'s Self::State) -> Cow<'s, Self::State>;
}

/// The waits that are missing. Most code lacks none on any path; only if it does are the paths that
/// comparisons rule out worth finding.
pub(super) fn shortfalls<P: Pass>(program: &Program, pass: &P, entry: P::State) -> Vec<Shortfall> {
    let search = AllPaths::new(program, pass);
    solver::forward(program, &search, entry.clone());
    let found = search.found.take().concat();
    let Some(comparisons) = (!found.is_empty())
        .then(|| Comparisons::of(program))
        .flatten()
    else {
        return found;
    };
    let search = RealPaths {
        program,
        comparisons,
        all: AllPaths::new(program, pass),
    };
    let entry = Cases {
        list: vec![(Facts::default(), entry)],
        is_merged: false,
    };
    solver::forward(program, &search, entry);
    search.all.found.take().concat()
}

pub(super) struct AllPaths<'p, P> {
    pass: &'p P,
    /// What the last visit of each block found.
    found: RefCell<Vec<Vec<Shortfall>>>,
}

impl<'p, P> AllPaths<'p, P> {
    pub fn new(program: &Program, pass: &'p P) -> Self {
        let found = RefCell::new(vec![Vec::new(); program.blocks.len()]);
        Self { pass, found }
    }
}

impl<P: Pass> Analysis for AllPaths<'_, P> {
    type State = P::State;
    const FOLLOWS_RETURNS: bool = true;

    fn join(&self, state: &mut P::State, other: &P::State) -> bool {
        self.pass.join(state, other)
    }

    fn transfer(&self, block: usize, state: &mut P::State) {
        let found = &mut self.found.borrow_mut()[block];
        found.clear();
        self.pass.scan(block, state, found);
    }

    fn along<'s>(&self, edge: Edge, state: &'s P::State) -> Option<Cow<'s, P::State>> {
        Some(self.pass.along(edge, state))
    }
}

/// What is outstanding on the paths to a block, by what those know of the comparisons.
#[derive(Clone)]
struct Cases<S> {
    list: Vec<(Facts, S)>,
    /// There were too many, so one stands for all from now on.
    is_merged: bool,
}

struct RealPaths<'p, P> {
    program: &'p Program,
    comparisons: Comparisons,
    all: AllPaths<'p, P>,
}

impl<P: Pass> RealPaths<'_, P> {
    fn add(&self, cases: &mut Cases<P::State>, facts: Facts, state: &P::State) -> bool {
        let is_merged = cases.is_merged;
        if let Some((known, own)) = cases.list.iter_mut().find(|it| is_merged || it.0 == facts) {
            let before = core::mem::replace(known, known.shared_with(facts));
            return self.all.join(own, state) || before != *known;
        }
        cases.list.push((facts, state.clone()));
        if cases.list.len() > MOST_CASES {
            cases.is_merged = true;
            for (facts, state) in cases.list.split_off(1) {
                self.add(cases, facts, &state);
            }
        }
        true
    }
}

impl<P: Pass> Analysis for RealPaths<'_, P> {
    type State = Cases<P::State>;
    const FOLLOWS_RETURNS: bool = true;

    fn join(&self, cases: &mut Self::State, other: &Self::State) -> bool {
        let others = other.list.iter();
        others.fold(false, |has_changed, (facts, state)| {
            self.add(cases, *facts, state) | has_changed
        })
    }

    fn transfer(&self, block: usize, cases: &mut Self::State) {
        let found = &mut self.all.found.borrow_mut()[block];
        found.clear();
        for (_, state) in &mut cases.list {
            self.all.pass.scan(block, state, found);
        }
    }

    fn along<'s>(&self, edge: Edge, cases: &'s Self::State) -> Option<Cow<'s, Self::State>> {
        let mut onward = Cases {
            list: Vec::new(),
            is_merged: false,
        };
        for (facts, state) in &cases.list {
            if let Some(facts) = self.comparisons.along(self.program, edge, *facts) {
                self.add(&mut onward, facts, &self.all.pass.along(edge, state));
            }
        }
        (!onward.list.is_empty()).then_some(Cow::Owned(onward))
    }
}
