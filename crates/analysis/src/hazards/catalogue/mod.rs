//! Every hazard: one entry each, beside the code that finds it.
//!
//! `cargo xtask conform wait-states hazards` puts the entries to LLVM, and `cargo xtask tables` makes
//! the manual's table of them.

mod clauses;
mod expert_mode;
mod forwarding;
mod gfx101x;
mod gfx125x;
mod hardware_registers;
mod lanes;
mod lds_direct;
mod matrix;
mod outstanding;
mod replay;
mod scalar_results;
mod sgpr_reads;
mod vccz;
mod vector_results;
mod wave_end;
mod wide_integers;
mod wmma;

use core::num::NonZero;
use core::ops::Range;

use super::entry::{Entry, Search};
use super::family::Families;
use super::kinds::Kinds;
use super::scan::Scan;
pub(super) use matrix::MATRIX_BEHIND_MATRIX;
pub(super) use replay::XCNT;
pub(super) use scalar_results::VALU_SGPR_REWRITTEN;

/// What every file of the catalogue writes its entries with.
mod words {
    pub(super) use amdgpu_operands::instruction;
    pub(super) use amdgpu_targets::Processor::*;
    pub(super) use amdgpu_targets::Severity::{Error, Note, Warning};

    pub(super) use crate::hazards::controls::AluCounter;
    pub(super) use crate::hazards::entry::Search::{By, ExcusedPairs, Pairs};
    pub(super) use crate::hazards::entry::{Entry, example};
    pub(super) use crate::hazards::family::Families as F;
    pub(super) use crate::hazards::fault::Fault;
    pub(super) use crate::hazards::kinds::Kinds as K;
    pub(super) use crate::hazards::pairs::Condition::*;
    pub(super) use crate::hazards::pairs::Pair;
    pub(super) use crate::hazards::pairs::Place::*;
    pub(super) use crate::hazards::remedy;
    pub(super) use crate::hazards::scalars::Scalars;
    pub(super) use crate::hazards::scan::{Scan, register_among};
    pub(super) use crate::hazards::tracker::{At, Tracker, follow, raise};
}

/// The searches run in this order, and each counts on the remedies of those before it. So waits come
/// first, and what any instruction can mend comes last.
const FILES: [&[&Entry]; 18] = [
    hardware_registers::ENTRIES,
    scalar_results::ENTRIES,
    vector_results::ENTRIES,
    matrix::ENTRIES,
    outstanding::ENTRIES,
    vccz::ENTRIES,
    gfx101x::ENTRIES,
    forwarding::ENTRIES,
    sgpr_reads::ENTRIES,
    expert_mode::ENTRIES,
    lds_direct::ENTRIES,
    lanes::ENTRIES,
    wide_integers::ENTRIES,
    wmma::ENTRIES,
    gfx125x::ENTRIES,
    clauses::ENTRIES,
    replay::ENTRIES,
    wave_end::ENTRIES,
];

const COUNT: usize = {
    let (mut count, mut file) = (0, 0);
    while file < FILES.len() {
        (count, file) = (count + FILES[file].len(), file + 1);
    }
    count
};

/// Those of all the files in one row.
const ALL: &[&Entry; COUNT] = &{
    let (mut all, mut len, mut file) = ([FILES[0][0]; COUNT], 0, 0);
    while file < FILES.len() {
        let room = all.split_at_mut(len).1.split_at_mut(FILES[file].len()).0;
        room.copy_from_slice(FILES[file]);
        (len, file) = (len + FILES[file].len(), file + 1);
    }
    all
};

pub(super) fn entries() -> impl Iterator<Item = &'static Entry> + Clone {
    ALL.iter().copied()
}

/// For each family, a bit for each entry that it has. For a small kernel, a look at each entry would
/// be much of the search.
static BY_FAMILY: [u128; Families::COUNT] = {
    let (mut rows, mut pair) = ([0; Families::COUNT], 0);
    while pair < COUNT * Families::COUNT {
        let (place, family) = (pair / Families::COUNT, pair % Families::COUNT);
        rows[family] |= ((ALL[place].on.bits() >> family & 1) as u128) << place;
        pair += 1;
    }
    rows
};

/// For each entry, the kinds that can start one of its pairs, and those that can complete one.
static PAIRED: [[Kinds; 2]; COUNT] = {
    let (mut all, mut place) = ([[Kinds::empty(); 2]; COUNT], 0);
    while place < COUNT {
        if let Search::Pairs(mut pairs) = ALL[place].search {
            while let [pair, rest @ ..] = pairs {
                let ([firsts, seconds], [first, second]) = (all[place], pair.kinds());
                (all[place], pairs) = ([firsts.union(first), seconds.union(second)], rest);
            }
        }
        place += 1;
    }
    all
};

fn places_on(families: Families) -> impl Iterator<Item = usize> {
    let rows = (0..Families::COUNT).filter(|family| families.bits() >> family & 1 != 0);
    let mut places = rows.fold(0, |all, family| all | BY_FAMILY[family]);
    core::iter::from_fn(move || {
        let place = NonZero::new(places)?.trailing_zeros();
        places &= places - 1;
        Some(place as usize)
    })
}

/// Those that some of `families` have, in order.
pub(super) fn entries_on(families: Families) -> impl Iterator<Item = &'static Entry> {
    places_on(families).map(|place| ALL[place])
}

/// Those of them that may have a pair among instructions of these kinds.
pub(super) fn paired_entries_on(
    families: Families,
    kinds: Kinds,
) -> impl Iterator<Item = &'static Entry> {
    let may_occur = move |&place: &usize| PAIRED[place].iter().all(|it| it.intersects(kinds));
    places_on(families)
        .filter(may_occur)
        .map(|place| ALL[place])
}

/// The wait states of a run of `s_nop`s that may be the remedy of a hazard which is no pair.
pub(super) fn states_kept(scan: &Scan<'_>, run: Range<usize>) -> u32 {
    let kinds = |step: Option<usize>| Some(scan.digests.get(step?)?.kinds);
    let [before, after] =
        [run.start.checked_sub(1), Some(run.end)].map(|step| kinds(step).unwrap_or_default());
    if scan.families.contains(Families::GFX115X) && scan.has(Kinds::EXPORT) {
        return u32::MAX;
    }
    let is_kept = (before & after).intersects(replay::replayed(scan))
        || scan
            .insts_after(run.end - 1)
            .take(4)
            .any(|(_, kinds)| kinds.contains(Kinds::DEALLOC))
        || before.contains(Kinds::BRANCH) && scan.families.contains(Families::GFX101X)
        || before.contains(Kinds::COUNTER_WAIT) && scan.has(Kinds::GWS);
    is_kept.into()
}
