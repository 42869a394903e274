//! The catalogue's counts of wait states, for `cargo xtask conform`. This is no part of the stable
//! interface.

use alloc::vec::Vec;

use amdgpu_targets::Processor;

use super::pair::Distance;
use super::search::{Clash, Search};
use super::table::{Group, Row};
use crate::hazards::catalogue;
use crate::hazards::entry;
use crate::hazards::scan::{Purpose, Scan};
use crate::program::Program;

/// One count of the catalogue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    /// The hazard's name.
    pub hazard: &'static str,
    /// The position of the pair among the hazard's.
    pub pair: usize,
    /// The wait states that it asks for.
    pub states: u32,
}

impl Cell {
    fn new(row: Row, states: u32) -> Self {
        let pairs = if let entry::Search::Pairs(pairs) = row.entry.search {
            pairs
        } else {
            &[]
        };
        let pair = pairs
            .iter()
            .take_while(|&pair| !core::ptr::eq(pair, row.pair))
            .count();
        Self {
            hazard: row.entry.name,
            pair,
            states,
        }
    }
}

/// Every count for `processor` that is above zero.
pub fn cells(processor: Processor) -> Vec<Cell> {
    let members = if processor.is_generic() {
        processor.members()
    } else {
        &[processor][..]
    };
    let of_row = |row: Row| {
        let mut most = Vec::new();
        for family in members
            .iter()
            .filter_map(|&member| row.family_index(member))
        {
            let states = match &row.pair.distance {
                Distance::Fixed(counts) => &counts[family..=family],
                Distance::ByPasses(counts) => &counts[family],
                Distance::ByProduct(_) => &[][..],
            };
            let states = states.iter().filter(|&&states| states > 0);
            most.resize(most.len().max(states.clone().count()), 0);
            most.iter_mut()
                .zip(states)
                .for_each(|(most, &states)| *most = states.max(*most));
        }
        most.into_iter()
            .map(move |states| Cell::new(row, states.into()))
    };
    catalogue::entries()
        .flat_map(Row::of)
        .flat_map(of_row)
        .collect()
}

/// The wait states that go before one instruction.
#[derive(Clone, Debug)]
pub struct Padding {
    /// The instruction's address.
    pub address: u64,
    /// How many.
    pub states: u32,
    /// Each count that asks for some, and how many of them earlier padding has not given.
    pub missing: Vec<(Cell, u32)>,
}

/// The wait states that the program lacks, as LLVM counts them.
pub fn padding(program: &Program) -> Vec<Padding> {
    let scan = Scan::new(program, Purpose::Lint);
    let mut search = Search::new(&scan, Group::all(&scan));
    let mut paddings = Vec::new();
    for clashes in search.clashes().chunk_by(|a, b| a.second == b.second) {
        let left = |clash: &Clash| {
            (
                Cell::new(clash.need.row, clash.need.count),
                search.still_missing(clash),
            )
        };
        let missing = clashes.iter().map(left).collect();
        if let Some((clash, states)) = search.mend(clashes, |_| true, |_, missing| missing).pop() {
            paddings.push(Padding {
                address: program.steps[clash.second].address(),
                states,
                missing,
            });
        }
    }
    paddings
}
