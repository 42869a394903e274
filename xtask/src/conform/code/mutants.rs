//! Kernels with one wait weakened by 1 or removed. Each must be caught at the right instruction.
//!
//! In the small kernels `llc` is the judge: each of its waits is needed, by the instruction that it
//! stands before. In shipped and random kernels it also waits where it need not, so there
//! [`Listing::first_too_early`] picks the waits and names the instruction.

use std::collections::{BTreeMap, HashSet};

use amdgpu_analysis::{Code, Finding, Program};
use amdgpu_object::{CodeObject, Kernel};
use amdgpu_targets::{Features, Generation};
use anyhow::{Context, Result};
use fastrand::Rng;
use rayon::prelude::*;

use super::needed::Listing;
use super::wait::{self, Count};
use super::{programs, samples};
use crate::conform::{Args, Report};
use crate::corpus::Package;
use crate::llvm;

/// One in so many shipped kernels is spoiled, in a short run and in a full one.
const SHARES: [u32; 2] = [400, 20];
/// The most waits that are tried in one large kernel.
const WAITS_PER_KERNEL: usize = 6;
/// What may stand between a wait and the instruction that needs it.
const FILLERS: [&str; 5] = [
    "s_wait",
    "s_nop",
    "s_delay_alu",
    "s_clause",
    "s_set_vgpr_msb",
];

#[derive(Default)]
struct Tally {
    report: Report,
    caught: BTreeMap<Generation, BTreeMap<String, usize>>,
}

pub fn compare(args: &Args) -> Result<Report> {
    // A short run takes one processor for each set of features.
    let mut seen = HashSet::new();
    let targets = Vec::from_iter(
        llvm::targets().filter(|it| seen.insert(it.processor().features()) || args.full),
    );
    let small = targets.par_iter().map(|&target| {
        let file = programs::build(&programs::small_kernels(target), target, &[])?;
        spoil(&CodeObject::parse(&file)?, 1, Subject::spoil_every_wait)
    });
    let mut report = summed("small", small.collect::<Result<_>>()?);

    let objects = targets
        .par_iter()
        .map(|&target| samples::compiled(target, args.full));
    let objects = objects.collect::<Result<Vec<_>>>()?.concat();
    let random = objects
        .par_iter()
        .map(|file| spoil(&CodeObject::parse(file)?, 1, Subject::spoil_needed_waits));
    report.merge(summed("random", random.collect::<Result<_>>()?));

    let share = SHARES[usize::from(args.full)];
    let shipped = Package::compiled().map(|package| {
        samples::shipped(package, |object| {
            spoil(object, share, Subject::spoil_needed_waits)
        })
    });
    report.merge(summed(
        "shipped",
        shipped
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect(),
    ));
    Ok(report)
}

fn summed(origin: &str, tallies: Vec<Tally>) -> Report {
    let mut sum = Tally::default();
    for tally in tallies {
        sum.report.merge(tally.report);
        for (generation, counters) in tally.caught {
            for (counter, count) in counters {
                *sum.caught
                    .entry(generation)
                    .or_default()
                    .entry(counter)
                    .or_default() += count;
            }
        }
    }
    for (generation, counters) in sum.caught {
        sum.report.note(format!(
            "caught in {origin} kernels on {generation}: {counters:?}"
        ));
    }
    sum.report
}

fn spoil<'a>(
    object: &CodeObject<'a>,
    share: u32,
    how: fn(&Subject<'a>, &mut Tally) -> Result<()>,
) -> Result<Tally> {
    let mut tally = Tally::default();
    for kernel in object.kernels()? {
        if samples::is_sampled(kernel.name(), kernel.target(), share) {
            how(&Subject::new(kernel)?, &mut tally)?;
        }
    }
    Ok(tally)
}

/// A kernel without the functions that it calls.
struct Subject<'a> {
    kernel: Kernel<'a>,
    addresses: Vec<u64>,
    listing: Listing,
}

fn program(kernel: &Kernel<'_>, bytes: &[u8]) -> Result<Program> {
    let descriptor = kernel.descriptor().context("a kernel has no descriptor")?;
    Ok(Program::of_kernel(
        Code::new(bytes, 0),
        descriptor,
        kernel.target().id(),
    )?)
}

impl<'a> Subject<'a> {
    fn new(kernel: Kernel<'a>) -> Result<Self> {
        let program = program(&kernel, kernel.code()?.bytes())?;
        let steps = program.steps();
        let addresses = Vec::from_iter(steps.iter().map(|step| step.address()));
        let lines = Vec::from_iter(steps.iter().map(|step| step.inst().to_string()));
        let targets = steps
            .iter()
            .filter_map(|step| step.inst().branch_target(step.address()));
        let has_far_branches = lines.iter().any(|line| {
            ["s_setpc", "s_set_pc", "s_add_pc"]
                .iter()
                .any(|it| line.starts_with(it))
        });
        // The text does not say where a far branch leads.
        let labels = if has_far_branches {
            (0..lines.len()).collect()
        } else {
            targets
                .filter_map(|it| addresses.binary_search(&it).ok())
                .collect()
        };
        let listing = Listing {
            lines,
            labels,
            generation: kernel.target().generation(),
        };
        Ok(Self {
            kernel,
            addresses,
            listing,
        })
    }

    fn waits(&self) -> impl Iterator<Item = (usize, Count<'_>)> {
        let lines = self.listing.lines.iter().enumerate();
        lines.flat_map(|(position, line)| {
            wait::counts(line, self.listing.generation)
                .into_iter()
                .map(move |count| (position, count))
        })
    }

    fn case(&self, position: usize, count: Count<'_>, value: u16) -> String {
        let (target, name, address) = (
            self.kernel.target(),
            self.kernel.name(),
            self.addresses[position],
        );
        format!(
            "{target}: {name}+{address:#x}: {} {} made {value}",
            count.counter, count.value
        )
    }

    /// The missing waits with another value in one wait.
    fn findings(&self, position: usize, count: Count<'_>, value: u16) -> Result<Vec<Finding>> {
        let mut bytes = self.kernel.code()?.bytes().to_vec();
        let immediate = bytes[self.addresses[position] as usize..]
            .first_chunk_mut()
            .context("a wait is cut short")?;
        *immediate = count
            .replaced(u16::from_le_bytes(*immediate), value)
            .to_le_bytes();
        Ok(program(&self.kernel, &bytes)?.missing_waits())
    }

    /// The first finding after the wait that asks for its counter: its address, and the count.
    fn first_finding(
        &self,
        position: usize,
        count: Count<'_>,
        value: u16,
    ) -> Result<Option<(u64, u16)>> {
        let findings = self.findings(position, count, value)?;
        let mut later = findings
            .iter()
            .filter(|it| it.address() > self.addresses[position]);
        Ok(later.find_map(|finding| {
            let lines = Vec::from_iter(finding.fix().iter().map(ToString::to_string));
            let mut asked = lines
                .iter()
                .flat_map(|line| wait::counts(line, self.listing.generation));
            Some((
                finding.address(),
                asked.find(|it| it.counter == count.counter)?.value,
            ))
        }))
    }

    fn tally(&self, counter: &str, tally: &mut Tally) {
        *tally
            .caught
            .entry(self.listing.generation)
            .or_default()
            .entry(counter.to_owned())
            .or_default() += 1;
    }

    fn spoil_every_wait(&self, tally: &mut Tally) -> Result<()> {
        let unspoiled = program(&self.kernel, self.kernel.code()?.bytes())?.missing_waits();
        tally
            .report
            .compare(unspoiled.first().map(ToString::to_string), None, || {
                format!("{}: {}", self.kernel.target(), self.kernel.name())
            });
        for (position, count) in self.waits() {
            let mut following = self
                .listing
                .lines
                .iter()
                .zip(&self.addresses)
                .skip(position);
            let user = following.find(|(line, _)| !FILLERS.iter().any(|it| line.starts_with(it)));
            let expected = user.map(|(_, &address)| (address, count.value));
            for value in [count.value + 1, count.most()] {
                let found = self.first_finding(position, count, value)?;
                match self.exception(count).filter(|_| found != expected) {
                    Some(name) => tally.report.exception(name),
                    None => {
                        tally
                            .report
                            .compare(found, expected, || self.case(position, count, value));
                        self.tally(count.counter, tally);
                    }
                }
            }
        }
        Ok(())
    }

    /// Why a wait of `llc`'s may not be one that we ask for.
    fn exception(&self, count: Count<'_>) -> Option<&'static str> {
        let (name, target) = (self.kernel.name(), self.kernel.target());
        if name.starts_with("flat.") && !target.has(Features::FLAT_GLOBAL_INSTS) {
            return Some("flat-may-be-global");
        }
        match (name, count.counter) {
            ("atomic.loop", "expcnt") => Some("ended-before-expcnt"),
            ("scalar.join", "xcnt") => Some("xcnt-after-branch"),
            _ => None,
        }
    }

    fn spoil_needed_waits(&self, tally: &mut Tally) -> Result<()> {
        let mut waits = Vec::from_iter(self.waits());
        Rng::with_seed(waits.len() as u64).shuffle(&mut waits);
        let mutants = waits.into_iter().flat_map(|(position, count)| {
            [count.value + 1, count.most()].map(|value| (position, count, value))
        });
        let needed = mutants.filter_map(|(position, count, value)| {
            Some((
                position,
                count,
                value,
                self.listing
                    .first_too_early(position, count.counter, value)?,
            ))
        });
        for (position, count, value, user) in needed.take(2 * WAITS_PER_KERNEL) {
            let found = self
                .first_finding(position, count, value)?
                .map(|(address, _)| address);
            tally.report.compare(found, Some(self.addresses[user]), || {
                self.case(position, count, value)
            });
            self.tally(count.counter, tally);
        }
        Ok(())
    }
}
