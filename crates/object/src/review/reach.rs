//! The functions that a call to an unknown target may lead to, and that no rule has seen.

use std::collections::HashSet;
use std::ops::Range;

use amdgpu_analysis::Program;

use crate::{Code, CodeObject, Location, ObjectError};

/// What the kernels of one object have been followed into.
#[derive(Default)]
pub(super) struct Reach {
    /// Runs of instructions outside the kernels' own code.
    runs: Vec<Range<Location>>,
    /// Whether any kernel jumps or calls to a place that is not known.
    pub loses_track: bool,
}

impl Reach {
    pub fn add(&mut self, program: &Program, own: Code<'_>) {
        let (steps, at) = (program.steps(), |address| {
            own.location().with_address(address)
        });
        let [start, end] = [0, own.bytes().len() as u64]
            .map(|offset| steps.partition_point(|it| it.address() < own.address() + offset));
        for step in steps[..start].iter().chain(&steps[end..]) {
            let run = at(step.address())..at(step.address() + step.inst().bytes().len() as u64);
            match self.runs.last_mut() {
                Some(last) if last.end == run.start => last.end = run.end,
                _ => self.runs.push(run),
            }
        }
    }

    /// The size of the functions that are no kernel, and that were never entered.
    pub fn unreached_bytes(mut self, object: &CodeObject<'_>) -> Result<u64, ObjectError> {
        let kernels = object.kernels()?;
        let entries = kernels
            .iter()
            .filter_map(|it| Some(it.code().ok()?.location()));
        let mut counted = HashSet::<_>::from_iter(entries);
        self.runs.sort_unstable_by_key(|run| run.start);
        let mut runs = self.runs.iter().peekable();
        let unreached = object.functions()?.into_iter().filter(|(_, code)| {
            let start = code.location();
            while runs.next_if(|run| run.end <= start).is_some() {}
            runs.peek().is_none_or(|run| run.start > start) && counted.insert(start)
        });
        Ok(unreached.map(|(_, code)| code.bytes().len() as u64).sum())
    }
}
