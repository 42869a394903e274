//! AMD's hand-written kernels: lint must keep to the errors that are judged true, and miss none.

use std::collections::BTreeMap;

use amdgpu_analysis::{Finding, Rule, Severity};
use amdgpu_object::CodeObject;
use anyhow::Result;

use super::samples;
use crate::conform::Report;
use crate::corpus::Package;

const KERNELS: usize = 2_613;
const MOST_FAULTY_KERNELS: usize = 760;
const MOST_ERRORS: usize = 15_000;
/// The kernels that read a register with a load in flight, and those that overwrite one.
const EARLY_READERS: usize = 415;
const EARLY_WRITERS: usize = 169;

/// The kind of each of a kernel's errors and warnings.
type Kinds = Vec<(Severity, &'static str)>;

const READ: &str = "missing-wait, read";
const WRITE: &str = "missing-wait, write";

pub fn compare() -> Result<Report> {
    let kernels = samples::shipped(Package::Aiter, kinds_in)?.concat();
    let mut counts = BTreeMap::<_, (usize, usize)>::new();
    for kinds in &kernels {
        for same in kinds.chunk_by(PartialEq::eq) {
            let (findings, kernels) = counts.entry(same[0]).or_default();
            (*findings, *kernels) = (*findings + same.len(), *kernels + 1);
        }
    }
    let errors = kernels
        .iter()
        .map(|kinds| kinds.iter().filter(|it| it.0 == Severity::Error).count());
    let (faulty, errors) = (
        errors.clone().filter(|&it| it > 0).count(),
        errors.sum::<usize>(),
    );
    let with = |kind| counts.get(&(Severity::Error, kind)).map_or(0, |it| it.1);

    let mut report = Report::default();
    for (what, count, allowed) in [
        ("kernels", kernels.len(), KERNELS..=KERNELS),
        ("kernels with an error", faulty, 0..=MOST_FAULTY_KERNELS),
        ("errors", errors, 0..=MOST_ERRORS),
        (
            "kernels that read too early",
            with(READ),
            EARLY_READERS..=KERNELS,
        ),
        (
            "kernels that write too early",
            with(WRITE),
            EARLY_WRITERS..=KERNELS,
        ),
    ] {
        report.compare(allowed.contains(&count), true, || {
            format!("aiter has {count} {what}, outside {allowed:?}")
        });
    }
    report.note(format!(
        "aiter: {errors} errors in {faulty} of {} kernels",
        kernels.len()
    ));
    for ((severity, kind), (findings, kernels)) in counts {
        report.note(format!(
            "aiter: {severity} {kind}: {findings} in {kernels} kernels"
        ));
    }
    Ok(report)
}

fn kinds_in(object: &CodeObject<'_>) -> Result<Vec<Kinds>> {
    let mut all = Vec::new();
    for kernel in object.kernels()? {
        let own = kernel
            .lint()
            .into_iter()
            .map(|it| (it.severity(), it.rule()));
        let code = kernel
            .program()?
            .lint()
            .into_iter()
            .map(|it| (it.severity(), kind(&it)));
        let mut kinds = Vec::from_iter(own.chain(code).filter(|it| it.0 > Severity::Note));
        kinds.sort_unstable();
        all.push(kinds);
    }
    Ok(all)
}

fn kind(finding: &Finding) -> &'static str {
    let results = || {
        finding
            .cause()
            .into_iter()
            .flat_map(|it| Vec::from_iter(it.inst().effects().writes()))
    };
    let reads_result = |inst: &amdgpu_analysis::Inst| {
        let effects = inst.effects();
        effects
            .reads()
            .any(|read| results().any(|it| it.reg().overlaps(read.reg())))
    };
    match (finding.hazard(), finding.rule()) {
        (Some(hazard), _) => hazard.name(),
        (None, Rule::MissingWait) if results().next().is_none() => "missing-wait, LDS",
        (None, Rule::MissingWait) if finding.inst().is_some_and(reads_result) => READ,
        (None, Rule::MissingWait) => WRITE,
        (None, rule) => rule.name(),
    }
}
