//! Which of a caller's operations are still outstanding when a call returns.
//!
//! By the calling convention a function first waits for everything but stores, and an unknown one is
//! taken to do so. A known one may leave some counters alone.

use alloc::collections::BTreeMap;

use strum::VariantArray;

use super::counter::{Counter, Wait};
use super::event::Machine;
use crate::program::{Exit, Program};

/// For each function that is called, the wait that a call of it amounts to.
pub(super) struct Calls(BTreeMap<usize, Wait>);

fn conventional() -> Wait {
    let counters = Counter::VARIANTS.iter().filter(|&&it| it != Counter::Store);
    counters.fold(Wait::NONE, |wait, &counter| wait.and(counter, 0))
}

impl Calls {
    pub fn new(program: &Program, machine: &Machine) -> Self {
        let of_step = |wait: Wait, step: usize| match Wait::at(program, step) {
            Some(own) => wait.with(&own),
            // The caller may count on these, which is not followed.
            None => (machine
                .events(program, step)
                .into_iter()
                .flatten()
                .flatten())
            .filter(|event| event.counter != Counter::Store)
            .fold(wait, |wait, event| wait.and(event.counter, 0)),
        };
        let of_block = |wait: Wait, &block: &usize| {
            let wait = program.blocks[block].steps.clone().fold(wait, of_step);
            match program.blocks[block].exit {
                Exit::Direct | Exit::Return => wait,
                Exit::Call | Exit::Unknown => wait.with(&conventional()),
            }
        };
        let functions = program.functions.iter();
        Self(
            functions
                .map(|(&entry, blocks)| (entry, blocks.iter().fold(Wait::NONE, of_block)))
                .collect(),
        )
    }

    /// What the call that ends `block` waits for, whichever function it reaches.
    pub fn wait(&self, program: &Program, block: usize) -> Wait {
        let waits = program.callees(block).iter().map(|callee| self.0[callee]);
        waits
            .reduce(|all, wait| all.or(&wait))
            .unwrap_or_else(conventional)
    }
}
