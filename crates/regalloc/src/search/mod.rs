//! The order in which things are tried: plain assignment, then copies, then spills.

mod misses;
mod shares;

use alloc::borrow::Cow;
use alloc::vec;
use alloc::vec::Vec;

use amdgpu_regs::Reg;
use amdgpu_regs::budget::Budget;

use crate::allocation::{Allocation, Placement};
use crate::assign::{Assignment, Floor, numbers};
use crate::groups::{Bonds, Groups};
use crate::import::import;
use crate::liveness::{Liveness, Paths};
use crate::program::{File, Op, Program};
use crate::spill::{Loops, Rooms, Spiller};
use crate::split::Splits;
use crate::{AllocationError, Function, Limits, Options};
use misses::misses;
use shares::{ACCUM_GRANULE, enough_sgprs, shares, vgprs_beside};

/// How often lives are split further: before anything is spilled, and after.
const SPLITS: u32 = 4;
const SPLITS_WITH_SPILLS: u32 = 1;
/// How often operands are given copies because their rules could not be met otherwise.
const REPAIRS: u32 = 6;
/// A wave more is worth so many copies, and one more for each 32 instructions.
const CHEAP_COPIES: usize = 4;

/// Chooses registers for `function`, as few as it can, and the edits that make them do.
///
/// Waits and hazard remedies depend on the registers, so insert them afterwards.
///
/// # Errors
///
/// The description of the code is flawed, or the limits cannot be met with the spills allowed.
pub fn allocate(
    function: &impl Function,
    options: &Options,
) -> Result<Allocation, AllocationError> {
    let mut program = import(function)?;
    let options = &options.with_limits(options.limits.min(Limits::of(program.target)));
    check_named(&program, options.limits)?;
    let mut search = Search {
        options,
        paths: Paths::new(&program),
        peaks: [Peak::default(); 3],
    };
    let mut misses = match search.fit(Cow::Borrowed(&program), options.limits, SPLITS) {
        Ok(allocation) => return Ok(search.raise_occupancy(program, allocation)),
        Err(misses) => misses,
    };
    let keeps_holds = program.ops.iter().all(|op| op.held_until == 0);
    if !keeps_holds {
        program.ops.iter_mut().for_each(|op| op.held_until = 0);
        match search.fit(Cow::Borrowed(&program), options.limits, SPLITS) {
            Ok(allocation) => return Ok(allocation.without_holds()),
            Err(again) => misses = again,
        }
    }
    let allocation = search.spill(&program, &misses)?;
    Ok(if keeps_holds {
        allocation
    } else {
        allocation.without_holds()
    })
}

fn check_named(program: &Program, limits: Limits) -> Result<(), AllocationError> {
    let limits = [limits.sgprs, limits.vgprs, limits.agprs];
    if (0..3).all(|file| u32::from(program.variables[file].dwords) <= limits[file]) {
        return Ok(());
    }
    for step in &program.steps {
        for op in program.ops[step.ops()].iter().filter(|op| op.is_named()) {
            let limit = limits[op.variable as usize];
            if let Ok(reg) = Reg::new(
                program.file_of(op).bank(),
                op.offset.into(),
                op.dwords.into(),
            ) && u32::from(op.offset + op.dwords) > limit
            {
                return Err(AllocationError::NamedPastLimit {
                    instruction: step.instruction as usize,
                    reg,
                    limit,
                    processor: program.target.processor(),
                });
            }
        }
    }
    Ok(())
}

/// Why an attempt failed.
struct Misses {
    /// For each file of registers: how many it took, and how many too many. A broken rule counts as one.
    counts: [u32; 3],
    excess: [u32; 3],
    error: AllocationError,
}

struct Search<'a> {
    options: &'a Options,
    paths: Paths,
    /// For each file of registers, in the last attempt that fitted.
    peaks: [Peak; 3],
}

/// The most registers that are live at once, and the caller's instruction at which they are.
#[derive(Clone, Copy, Default)]
struct Peak {
    live: u32,
    instruction: u32,
}

/// One file's part of an attempt.
#[derive(Default)]
struct Outcome {
    found: Assignment,
    limit: u32,
    peak: u32,
    peak_point: u32,
    /// Which of the registers below the limit may be used, if the limit was passed.
    is_open: Vec<bool>,
}

impl Search<'_> {
    /// Looks for an allocation that lets one more wave run, at the price of a few copies, or of the
    /// holds if they may go.
    fn raise_occupancy(&mut self, mut program: Program, found: Allocation) -> Allocation {
        let (target, budget) = (program.target, Budget::new(program.target));
        let combined = budget.combined_vgprs(found.vgprs, found.agprs);
        let next =
            combined.and_then(|it| Limits::for_waves(target, budget.waves_with_vgprs(it)? + 1));
        let Some(limits) = next
            .ok()
            .map(|it| it.min(self.options.limits))
            .filter(|it| found.sgprs <= it.sgprs)
        else {
            return found;
        };
        let [_, vgprs, agprs] = self.peaks;
        let has_room = budget
            .combined_vgprs(vgprs.live, agprs.live)
            .is_ok_and(|it| it <= limits.combined_vgprs);
        let most_edits = found.edits.len() + CHEAP_COPIES + program.step_of.len() / 32;
        let mut near = program
            .steps
            .iter()
            .take_while(|step| step.instruction <= vgprs.instruction);
        let is_held = |op: &Op| {
            op.held_until >= vgprs.instruction.max(1) && program.file_of(op) == File::Vgpr
        };
        let may_yield = self.options.holds_yield_to_waves
            && near.any(|step| program.ops[step.ops()].iter().any(is_held));
        for drops_holds in [false, true] {
            if !(if drops_holds { may_yield } else { has_room }) {
                continue;
            }
            if drops_holds {
                program.ops.iter_mut().for_each(|op| op.held_until = 0);
            }
            let better = self.fit(Cow::Borrowed(&program), limits, SPLITS);
            if let Some(mut better) = better.ok().filter(|it| it.edits.len() <= most_edits) {
                better.ignores_holds = drops_holds;
                return better;
            }
        }
        found
    }

    /// Finds registers without spilling any more.
    fn fit(
        &mut self,
        mut program: Cow<Program>,
        limits: Limits,
        mut splits: u32,
    ) -> Result<Allocation, Misses> {
        let mut repairs = REPAIRS;
        loop {
            let liveness = Liveness::new(&program, &mut self.paths);
            let mut groups = Groups::of_tuples(&program, &liveness, false);
            let mut changes = Splits::default();
            changes.misfits = groups.constrain(&program, &liveness);
            let mut outcomes = <[Outcome; File::COUNT]>::default();
            if changes.misfits.is_empty() {
                let lane_vgprs = self.assign(&program, &liveness, &groups, limits, &mut outcomes);
                changes
                    .misfits
                    .extend(outcomes.iter().flat_map(|it| &it.found.misfits));
                if changes.is_empty() && outcomes.iter().all(|it| it.found.count <= it.limit) {
                    let mut places = vec![0; liveness.webs.len()];
                    for &(web, place) in outcomes.iter().flat_map(|it| &it.found.places) {
                        places[web as usize] = place;
                    }
                    self.peaks = [0, 1, 2].map(|file| Peak {
                        live: outcomes[file].peak,
                        instruction: program
                            .steps
                            .get(outcomes[file].peak_point as usize / 2)
                            .map_or(0, |it| it.instruction),
                    });
                    let counts = outcomes.map(|it| it.found.count);
                    return Ok(Placement {
                        program: &program,
                        liveness: &liveness,
                        places,
                        lane_vgprs,
                    }
                    .finish(counts));
                }
            }
            let is_crowded = outcomes
                .iter()
                .any(|it| it.found.count > it.limit && it.peak > it.limit);
            let tries = if changes.is_empty() {
                &mut splits
            } else {
                &mut repairs
            };
            if changes.is_empty() && !is_crowded && *tries > 0 {
                for it in outcomes.iter().filter(|it| it.found.count > it.limit) {
                    changes.add(&program, &liveness, &groups, &it.found, &it.is_open);
                }
            }
            if is_crowded || *tries == 0 || changes.is_empty() {
                return Err(misses(
                    &program,
                    &liveness,
                    &outcomes,
                    changes.misfits.first(),
                ));
            }
            *tries -= 1;
            changes.apply(program.to_mut(), &liveness);
        }
    }

    /// Assigns every file, and gives the VGPRs whose lanes hold SGPRs.
    fn assign(
        &self,
        program: &Program,
        liveness: &Liveness,
        groups: &Groups,
        limits: Limits,
        outcomes: &mut [Outcome; File::COUNT],
    ) -> Vec<u32> {
        let bonds = Bonds::new(program, liveness);
        let merged = groups.merged(program, liveness, &bonds);
        let choices = [merged.as_ref().unwrap_or(groups), groups];
        let (target, mut lane_vgprs) = (program.target, Vec::new());
        let is_unified = Budget::new(target).has_unified_vgpr_file();
        for file in [
            File::Lane,
            File::Scratch,
            File::Sgpr,
            File::Agpr,
            File::Vgpr,
        ] {
            let agprs = outcomes[File::Agpr as usize].found.count;
            let limit = match file {
                File::Sgpr => limits.sgprs,
                File::Agpr if is_unified => limits
                    .agprs
                    .min(limits.combined_vgprs.saturating_sub(ACCUM_GRANULE)),
                File::Agpr => limits.agprs,
                File::Vgpr if is_unified && agprs > 0 => {
                    limits.vgprs.min(vgprs_beside(agprs, limits))
                }
                File::Vgpr => limits.vgprs,
                File::Lane | File::Scratch => u32::MAX,
            };
            if file == File::Vgpr {
                lane_vgprs =
                    self.lane_vgprs(program, liveness, outcomes[File::Lane as usize].found.count);
            }
            let own = if file == File::Vgpr {
                &lane_vgprs[..]
            } else {
                &[]
            };
            let outcome = &mut outcomes[file as usize];
            let closed = || {
                numbers(&self.options.reserved, file)
                    .chain(own.iter().copied())
                    .filter(|&it| it < limit)
            };
            if let Some(mut floor) = Floor::new(program, liveness, &bonds, file) {
                closed().for_each(|register| floor.reserve(register));
                let enough = match file {
                    // Nothing fits, or little is gained by packing.
                    _ if floor.least() > limit || limit == u32::MAX => u32::MAX / 4,
                    File::Sgpr => enough_sgprs(floor.least(), target).min(limit),
                    _ => floor.least(),
                };
                outcome.found = floor.assign(choices, enough, limit);
                (outcome.peak, outcome.peak_point) = (floor.peak, floor.peak_point);
            }
            outcome.limit = limit;
            outcome.found.count = outcome
                .found
                .count
                .max(own.last().map_or(0, |last| last + 1));
            if outcome.found.count > limit {
                outcome.is_open = vec![true; limit as usize];
                closed().for_each(|register| outcome.is_open[register as usize] = false);
            }
        }
        lane_vgprs
    }

    /// The lowest VGPRs that nothing else has a claim on, with so many lanes in all.
    fn lane_vgprs(&self, program: &Program, liveness: &Liveness, lanes: u32) -> Vec<u32> {
        if lanes == 0 {
            return Vec::new();
        }
        let mut closed = program
            .clobbers
            .iter()
            .fold(self.options.reserved, |all, it| all | it.1);
        for web in liveness
            .webs
            .iter()
            .filter(|web| web.variable == File::Vgpr as u32)
        {
            closed.extend(Reg::vgpr(web.offset.into()));
        }
        let open = (0..).filter(|&number| !Reg::vgpr(number).is_ok_and(|reg| closed.overlaps(reg)));
        Vec::from_iter(open.take(lanes.div_ceil(program.target.wave_size().lanes()) as usize))
    }

    /// Spills more and more until the rest fits.
    fn spill(&mut self, program: &Program, first: &Misses) -> Result<Allocation, AllocationError> {
        let liveness = Liveness::new(program, &mut self.paths);
        let spiller = Spiller {
            program,
            liveness: &liveness,
            options: self.options,
            loops: Loops::new(program),
        };
        let mut error = None;
        for limits in shares(program, self.options.limits, first.counts) {
            let mut rooms = Rooms {
                limits: [limits.sgprs, limits.vgprs, limits.agprs],
                slack: [0; 3],
            };
            let mut has_far_scratch = false;
            loop {
                let (spilled, counts) = spiller.spill(rooms, has_far_scratch);
                let is_last = |file: usize| rooms.slack[file] >= rooms.limits[file];
                let misses = match self.fit(Cow::Owned(spilled), limits, SPLITS_WITH_SPILLS) {
                    Ok(it)
                        if it.scratch_dwords > self.options.near_scratch_dwords
                            && !has_far_scratch =>
                    {
                        has_far_scratch = true;
                        continue;
                    }
                    Ok(allocation) => return Ok(allocation.with_spills(counts)),
                    Err(misses) => misses,
                };
                if (0..3).all(|file| misses.excess[file] == 0 || is_last(file)) {
                    error.get_or_insert(misses.error);
                    break;
                }
                for (slack, excess) in rooms
                    .slack
                    .iter_mut()
                    .zip(misses.excess)
                    .filter(|it| it.1 != 0)
                {
                    *slack += excess.min(2 + *slack).max(*slack / 2);
                }
            }
        }
        Err(error.unwrap_or_else(|| first.error.clone()))
    }
}
