//! Functions, calls and MIR beside `llc`, on every processor, wave size and code object version.

mod arguments;
mod calls;
mod case;
mod constant;
pub mod conventions;
mod flow;
pub mod frames;
mod listing;
mod machine;
mod mir;
mod predicates;
mod registers;
mod scratch;
mod tail_calls;
mod variadics;

use amdgpu_abi::{CodeObjectVersion, Target};
use anyhow::{Context, Result};
use fastrand::Rng;
use rayon::prelude::*;

use super::{Args, Report};
use case::Case;
use listing::Listing;

const CASES_AT_LEAST: usize = 2000;

pub fn compare(args: &Args) -> Result<Report> {
    let modules: Vec<_> = crate::llvm::targets()
        .flat_map(|target| {
            CodeObjectVersion::ALL
                .iter()
                .map(move |&version| (target, version))
        })
        .collect();
    let cases_each = CASES_AT_LEAST.div_ceil(modules.len());
    let compared = modules
        .par_iter()
        .enumerate()
        .map(|(seed, &(target, version))| {
            // Generic processors came with version 6.
            let version = if target.processor().is_generic() {
                CodeObjectVersion::V6
            } else {
                version
            };
            let mut rng = Rng::with_seed(seed as u64);
            let cases: Vec<_> = (0..cases_each)
                .map(|index| Case::random(index, target, version, &mut rng))
                .collect::<Result<_>>()?;
            compare_module(&cases, target, version)
                .with_context(|| format!("on {target}, version {version}"))
        });
    let (reports, rows): (Vec<Report>, String) =
        compared.collect::<Result<Vec<_>>>()?.into_iter().unzip();
    args.record(
        "functions.tsv",
        "target\tneeds\treturns\tsignature\targuments\tresult\tstack bytes",
        &rows,
    )?;

    let mut report = Report::from_iter(reports);
    let (count, targets) = (modules.len() * cases_each, crate::llvm::targets().count());
    report.note(format!(
        "{count} random functions and a call to each, on {targets} targets"
    ));
    // These give `llc` MIR, which clang does not read.
    if !crate::llvm::is_llvm_23() {
        report.merge(registers::compare(args)?);
        report.merge(mir::compare(args)?);
    }
    report.merge(scratch::compare(args)?);
    Ok(report)
}

/// Joins the tallies, and the rows to record.
fn on_each_target(compare: fn(Target) -> Result<(Report, String)>) -> Result<(Report, String)> {
    let targets: Vec<_> = crate::llvm::targets().collect();
    let compared = targets
        .par_iter()
        .map(|&target| compare(target).with_context(|| format!("on {target}")));
    let (reports, rows): (Vec<Report>, String) =
        compared.collect::<Result<Vec<_>>>()?.into_iter().unzip();
    Ok((Report::from_iter(reports), rows))
}

/// Compares so many seeded modules on each target.
fn seeded_on_each_target(
    rounds: u64,
    compare: fn(Target, &mut Rng) -> Result<Report>,
) -> Result<Report> {
    let targets = (0..rounds).flat_map(|_| crate::llvm::targets());
    let modules = Vec::from_iter((0..).zip(targets));
    let compared = modules.par_iter().map(|&(seed, target)| {
        compare(target, &mut Rng::with_seed(seed)).with_context(|| format!("on {target}"))
    });
    compared.collect::<Result<Vec<_>>>().map(Report::from_iter)
}

/// Also gives the first function's row for the recorded answers.
fn compare_module(
    cases: &[Case],
    target: Target,
    version: CodeObjectVersion,
) -> Result<(Report, String)> {
    let functions: String = cases
        .iter()
        .map(|case| arguments::definition(case) + &calls::caller(case))
        .collect();
    let text = listing::select(&super::ir::module(&functions, version), target)?;
    let listings = Listing::all(&text)?;
    let (mut report, mut rows) = (mir::compare_file(&listings, &text)?, Vec::new());
    anyhow::ensure!(listings.len() == cases.len() * 2, "llc left out a function");
    for (case, pair) in cases.iter().zip(listings.chunks(2)) {
        rows.push(arguments::compare(case, &pair[0], &mut report)?);
        calls::compare(case, &pair[1], &mut report)?;
    }
    Ok((report, rows.swap_remove(0)))
}
