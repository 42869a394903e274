//! No shipped or compiled kernel may have an error, or a warning of anything but a hazard, or name more
//! registers than its compiler counted.

use std::collections::{BTreeMap, BTreeSet};

use amdgpu_analysis::{Bank, Finding, Rule, Severity};
use amdgpu_object::{CodeObject, Kernel};
use anyhow::Result;
use rayon::prelude::*;

use super::{faults, handwritten, samples};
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
    /// The kernels with a warning about a hazard, which their compiler did not guard against, by its name.
    warned: BTreeMap<&'static str, usize>,
}

pub fn compare(args: &Args) -> Result<Report> {
    let mut report = faults::compare()?;
    report.merge(handwritten::compare()?);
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
        for (hazard, count) in tally.warned {
            *sum.warned.entry(hazard).or_default() += count;
        }
    }
    let Tally {
        mut report,
        kernels,
        instructions,
        warned,
    } = sum;
    report.note(format!(
        "{origin}: {kernels} kernels, {instructions} instructions; kernels with a disputed hazard: {warned:?}"
    ));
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

/// Names a fault that a random kernel has before `llc` sees it.
fn fault_of_source(finding: &Finding) -> Option<&'static str> {
    let (at, cause) = (
        finding.inst()?.to_string(),
        finding.cause()?.inst().to_string(),
    );
    if finding.rule() == Rule::LdsRace && at.starts_with("s_barrier_signal_isfirst") {
        return Some("barrier-without-fence");
    }
    let is_inline = cause.starts_with("v_mov_b32") && cause.ends_with(", 1");
    (is_inline && finding.hazard()?.name() == "valu-partial-forwarding")
        .then_some("forwarded-from-inline-assembly")
}

fn judge_kernel(kernel: &Kernel<'_>, tally: &mut Tally) -> Result<()> {
    let program = kernel.program()?;
    let case = || format!("{}: {}", kernel.target(), kernel.name());
    let findings = program.lint();
    let disputed = |it: &Finding| it.hazard().filter(|_| it.severity() == Severity::Warning);
    for hazard in BTreeSet::from_iter(findings.iter().filter_map(|it| Some(disputed(it)?.name()))) {
        *tally.warned.entry(hazard).or_default() += 1;
    }
    let mut fault = None;
    for finding in &findings {
        if finding.severity() > Severity::Note && disputed(finding).is_none() {
            match fault_of_source(finding).filter(|_| kernel.name().starts_with("random")) {
                Some(name) => tally.report.exception(name),
                None => fault = fault.or(Some(finding)),
            }
        }
    }
    let fault = fault.map(|it| format!("{:#x}: {}: {it}", it.address(), it.rule()));
    tally.report.compare(fault, None, case);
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
