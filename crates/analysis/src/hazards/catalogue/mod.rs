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

use core::ops::Range;

use super::entry::Entry;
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

pub(super) fn entries() -> impl Iterator<Item = &'static Entry> + Clone {
    FILES.into_iter().flatten().copied()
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
