//! No shipped or compiled kernel may have an error, or name more registers than its compiler counted.

use std::collections::BTreeMap;

use amdgpu_analysis::{Bank, Severity};
use amdgpu_object::{CodeObject, Kernel};
use anyhow::Result;
use rayon::prelude::*;

use super::{faults, samples};
use crate::conform::{Args, Report};
use crate::corpus::Package;
use crate::llvm;

/// A short run reads one in so many shipped kernels.
const SHARE: u32 = 40;

#[derive(Default)]
struct Tally {
    report: Report,
    kernels: usize,
    instructions: usize,
    /// The kernels with a warning, by its rule.
    warned: BTreeMap<&'static str, usize>,
}

pub fn compare(args: &Args) -> Result<Report> {
    let mut report = faults::compare()?;
    for package in Package::compiled() {
        let share = if args.full { 1 } else { SHARE };
        report.merge(summed(
            &package.to_string(),
            samples::shipped(package, |object| judge(object, share))?,
        ));
    }
    let targets = Vec::from_iter(llvm::targets());
    let objects = targets
        .par_iter()
        .map(|&target| samples::compiled(target, args.full));
    let objects = objects.collect::<Result<Vec<_>>>()?.concat();
    let tallies = objects
        .par_iter()
        .map(|file| judge(&CodeObject::parse(file)?, 1));
    report.merge(summed("llc", tallies.collect::<Result<_>>()?));
    Ok(report)
}

fn summed(origin: &str, tallies: Vec<Tally>) -> Report {
    let mut sum = Tally::default();
    for tally in tallies {
        sum.report.merge(tally.report);
        sum.kernels += tally.kernels;
        sum.instructions += tally.instructions;
        for (rule, count) in tally.warned {
            *sum.warned.entry(rule).or_default() += count;
        }
    }
    let Tally {
        mut report,
        kernels,
        instructions,
        warned,
    } = sum;
    report.note(format!("{origin}: {kernels} kernels, {instructions} instructions; kernels with warnings: {warned:?}"));
    report
}

fn judge(object: &CodeObject<'_>, share: u32) -> Result<Tally> {
    let mut tally = Tally::default();
    tally.report.compare(object.lint()?, Vec::new(), || {
        format!("an object for {}", object.target_id())
    });
    for kernel in object.kernels()? {
        if samples::is_sampled(kernel.name(), kernel.target(), share) {
            judge_kernel(&kernel, &mut tally)?;
        }
    }
    Ok(tally)
}

fn judge_kernel(kernel: &Kernel<'_>, tally: &mut Tally) -> Result<()> {
    let program = kernel.program()?;
    let case = || format!("{}: {}", kernel.target(), kernel.name());
    let findings = program.lint();
    let mut errors = findings
        .iter()
        .filter(|it| it.severity() == Severity::Error);
    let error = errors.next().map(|it| format!("{:#x}: {it}", it.address()));
    tally.report.compare(error, None, case);

    let warnings = findings
        .iter()
        .filter(|it| it.severity() == Severity::Warning);
    for rule in std::collections::BTreeSet::from_iter(warnings.map(|it| it.rule().name())) {
        *tally.warned.entry(rule).or_default() += 1;
    }
    tally.kernels += 1;
    tally.instructions += program.steps().len();

    if samples::is_sampled(kernel.name(), kernel.target(), SHARE) {
        let (pressure, metadata) = (program.pressure(), kernel.metadata());
        let counted = [
            (Bank::Vgpr, metadata.and_then(|it| it.vgprs())),
            (Bank::Sgpr, metadata.and_then(|it| it.sgprs())),
        ];
        for (bank, count) in counted {
            let (peak, used) = (pressure.peak(bank), pressure.used(bank));
            let is_within = peak <= used && Some(used) <= count;
            tally.report.compare(is_within, true, || {
                format!(
                    "{}: {peak} live and {used} named of {count:?} {bank}s",
                    case()
                )
            });
        }
    }
    Ok(())
}
