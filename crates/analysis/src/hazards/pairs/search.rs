//! Finding the pairs that are too close, and what to insert between them.

use alloc::vec::Vec;

use amdgpu_regs::Reg;
use amdgpu_targets::Severity;

use super::pair::{Distance, Unit};
use super::paths::{Clock, Paths, Seen, Then};
use super::place::Place;
use super::table::{Group, Need};
use crate::hazards::catalogue;
use crate::hazards::entry::Entry;
use crate::hazards::kinds::Kinds;
use crate::hazards::scalars::Scalars;
use crate::hazards::scan::Scan;

/// Two instructions that are closer, on some path, than a row asks for.
#[derive(Clone, Copy)]
pub(super) struct Clash {
    /// The row's own, unless the pair is excused.
    pub entry: &'static Entry,
    pub severity: Severity,
    /// The block of the first instruction.
    block: usize,
    pub first: usize,
    pub second: usize,
    pub need: Need,
    pub present: u32,
    /// The distance is what the hardware sees, and not what LLVM counts.
    is_real: bool,
}

impl Clash {
    pub const fn missing(&self) -> u32 {
        self.need.count - self.present
    }

    pub const fn unit(&self) -> Unit {
        self.need.row.pair.unit
    }

    /// The note that it becomes if the hardware sees more distance than LLVM counts.
    fn excuse(&self) -> Option<&'static Entry> {
        let pair = self.need.row.pair;
        if matches!(pair.distance, Distance::ByPasses(_)) {
            Some(&catalogue::MATRIX_BEHIND_MATRIX)
        } else {
            (pair.first == (Kinds::TO_SCALAR, Place::ScalarResult))
                .then_some(&catalogue::VALU_SGPR_REWRITTEN)
        }
    }
}

pub(super) struct Search<'s> {
    pub groups: Vec<Group>,
    pub paths: Paths<'s>,
    /// The first step from which there were too many paths to follow.
    pub abandoned: Option<usize>,
}

impl<'s> Search<'s> {
    pub fn new(scan: &'s Scan<'s>, groups: Vec<Group>) -> Self {
        Self {
            groups,
            paths: Paths::new(scan),
            abandoned: None,
        }
    }

    /// Every clash by LLVM's count, in the order of its second instruction.
    pub fn clashes(&mut self) -> Vec<Clash> {
        const PLAIN: Unit = Unit::WaitStates {
            ended_by: Kinds::empty(),
        };
        let (scan, mut clashes) = (self.paths.scan, Vec::new());
        for group in 0..self.groups.len() {
            let Group { unit, firsts, .. } = self.groups[group];
            for (block, steps) in scan
                .program
                .blocks
                .iter()
                .map(|it| it.steps.clone())
                .enumerate()
            {
                for first in steps.filter(|&first| scan.digests[first].is(firsts)) {
                    // Nearly every walk is of the first sort, and is faster for knowing it.
                    match unit {
                        PLAIN => self.after(group, PLAIN, (block, first), &mut clashes),
                        _ => self.after(group, unit, (block, first), &mut clashes),
                    }
                }
            }
        }
        clashes.sort_by_key(|clash| clash.second);
        clashes
    }

    #[inline(always)]
    fn after(
        &mut self,
        group: usize,
        unit: Unit,
        (block, first): (usize, usize),
        clashes: &mut Vec<Clash>,
    ) {
        let (scan, group) = (self.paths.scan, &mut self.groups[group]);
        let start = group.start_of(scan, first);
        let (start, is_matrix_result) = (group.start(start), group.is_matrix_result);
        let seen = self.paths.after(
            (block, first),
            Clock::Counting(unit),
            start.reach,
            |second, present| {
                if start.may_need(scan, first, second) {
                    for need in start.needs(scan, first, second, present) {
                        let clash = Clash {
                            entry: need.row.entry,
                            severity: need.row.entry.severity,
                            block,
                            first,
                            second,
                            need,
                            present,
                            is_real: false,
                        };
                        if !is_matrix_result || !is_replaced_in_part(scan, &clash) {
                            clashes.push(clash);
                        }
                    }
                }
                if is_matrix_result && replaces_result(scan, first, second) {
                    Then::EndThisPath
                } else {
                    Then::GoOn
                }
            },
        );
        if seen == Seen::TooMuch {
            self.abandoned.get_or_insert(first);
        }
    }

    /// Makes a note of each clash that is less by what the hardware sees, beside any that is left of it.
    pub fn excuse(&mut self, clashes: Vec<Clash>) -> Vec<Clash> {
        let mut all = Vec::with_capacity(clashes.len());
        for clash in clashes {
            let excuse = clash
                .excuse()
                .filter(|it| it.severity < clash.entry.severity);
            let real = Clash {
                is_real: true,
                ..clash
            };
            match excuse.map(|entry| (entry, self.still_missing(&real))) {
                Some((entry, missing)) if missing < clash.missing() => {
                    all.extend((missing > 0).then_some(Clash {
                        present: clash.need.count - missing,
                        ..real
                    }));
                    all.push(Clash {
                        entry,
                        severity: entry.severity,
                        ..clash
                    });
                }
                Some(_) => all.push(real),
                None => all.push(clash),
            }
        }
        all
    }

    /// LLVM does not look past a function's return, so a clash that only a return brings about is a
    /// warning at most.
    pub fn soften_across_returns(&mut self, clashes: &mut [Clash]) {
        self.paths.follows_returns = false;
        for clash in clashes
            .iter_mut()
            .filter(|it| it.severity == Severity::Error)
        {
            if self.still_missing(clash) == 0 {
                clash.severity = Severity::Warning;
            }
        }
        self.paths.follows_returns = true;
    }

    /// Widens the gaps for the wanted ones of `clashes`, from the first instruction to the last. Gives
    /// the worst clash of each instruction that earlier gaps have not mended, and what was inserted.
    ///
    /// `inserted` says how much to insert for it, given how much it still misses.
    pub fn mend(
        &mut self,
        clashes: &[Clash],
        is_wanted: impl Fn(&Clash) -> bool,
        inserted: impl Fn(&Clash, u32) -> u32,
    ) -> Vec<(Clash, u32)> {
        let mut mended = Vec::new();
        for group in clashes.chunk_by(|a, b| a.second == b.second) {
            // A `v_nop` is a wait state too.
            for in_vectors in [true, false] {
                let wanted = group.iter().filter(|it| {
                    (it.unit() == Unit::VectorInstructions) == in_vectors && is_wanted(it)
                });
                let left = wanted.map(|clash| (clash, self.still_missing(clash)));
                let worst =
                    left.max_by_key(|(clash, missing)| (*missing, clash.severity, clash.missing()));
                if let Some((clash, missing @ 1..)) = worst {
                    let count = inserted(clash, missing);
                    let gap = &mut self.paths.gaps[clash.second];
                    gap.states = gap.states.saturating_add(count as u8);
                    if in_vectors {
                        gap.vector_instructions =
                            gap.vector_instructions.saturating_add(count as u8);
                    }
                    mended.push((*clash, count));
                }
            }
        }
        mended
    }

    /// How much `clash` lacks with the gaps as they are now.
    pub fn still_missing(&mut self, clash: &Clash) -> u32 {
        let (first, plain) = (
            &self.paths.scan.digests[clash.first],
            Clock::Counting(clash.unit()),
        );
        if !clash.is_real {
            return self.missing_by(clash, plain, Scalars::empty());
        }
        if first.is(Kinds::MATRIX) {
            return self.missing_by(
                clash,
                Clock::WithMatrixUnit(first.kinds & Kinds::MATRIX),
                Scalars::empty(),
            );
        }
        let shared = first.scalar_writes & self.paths.scan.digests[clash.second].scalar_reads;
        shared
            .dwords()
            .map(|dword| self.missing_by(clash, plain, dword))
            .max()
            .unwrap_or(0)
    }

    /// The same by one clock, on the paths where no scalar instruction rewrites `value`.
    fn missing_by(&mut self, clash: &Clash, clock: Clock, value: Scalars) -> u32 {
        let (scan, count, mut missing) = (self.paths.scan, clash.need.count, 0);
        self.paths
            .after((clash.block, clash.first), clock, count, |step, present| {
                if step == clash.second {
                    missing = missing.max(count - present);
                }
                let digest = &scan.digests[step];
                if digest.is(Kinds::SALU) && digest.scalar_writes.intersects(value) {
                    Then::EndThisPath
                } else {
                    Then::GoOn
                }
            });
        missing
    }
}

/// Matrix instructions finish in order. Once a later one writes the whole result again, it is that
/// one which the rest of the code waits for.
#[inline]
fn replaces_result(scan: &Scan<'_>, first: usize, second: usize) -> bool {
    let earlier = || matrix_result(scan, first);
    scan.digests[first].vector_writes & scan.digests[second].vector_writes != 0
        && matrix_result(scan, second)
            .is_some_and(|later| earlier().is_some_and(|it| later.contains(it)))
}

/// The same for the part that the clash's second instruction uses. This looks only at the two's own
/// blocks, through which every path goes.
fn is_replaced_in_part(scan: &Scan<'_>, clash: &Clash) -> bool {
    let (program, Clash { first, second, .. }) = (scan.program, *clash);
    let end = program.blocks[clash.block].steps.end;
    let between = if (first + 1..end).contains(&second) {
        [first + 1..second, 0..0]
    } else {
        [
            first + 1..end,
            program.blocks[program.block_of(second)].steps.start..second,
        ]
    };
    let mut later = between
        .into_iter()
        .flatten()
        .filter_map(|step| matrix_result(scan, step));
    clash
        .need
        .second
        .is_some_and(|used| later.any(|result| result.contains(used.reg)))
}

#[inline]
fn matrix_result(scan: &Scan<'_>, step: usize) -> Option<Reg> {
    let result = scan.digests[step]
        .is(Kinds::MATRIX)
        .then(|| scan.program.writes(step).first())?;
    result.map(|touch| touch.reg)
}
