//! Our hazards and their remedies against those of `llc`, on each processor in each wave size.
//!
//! Each case is a few instructions, alone or in a small graph. Both sides mend it, and then:
//!
//! - where LLVM has a remedy, we have a finding;
//! - LLVM's result has no error or warning of ours;
//! - LLVM finds nothing to add to our result;
//! - over a target's cases, we insert at most 1.1 times as many instructions.

mod cases;
mod exceptions;
mod listing;
mod oracle;

use std::collections::BTreeSet;

use amdgpu_analysis::{Finding, Program, Rule, Severity};
use amdgpu_body::Body;
use amdgpu_targets::{Generation, Processor, Target};
use anyhow::{Context, Result};
use fastrand::Rng;
use rayon::prelude::*;

use super::{Args, Report};
use crate::llvm;
use cases::Lines;
use listing::Listing;
use oracle::Oracle;

/// One for each family whose hazards are more than wait states. These get four times the cases.
const FAMILIES: [Processor; 8] = {
    use Processor::*;
    [
        Gfx700, Gfx908, Gfx1010, Gfx1030, Gfx1100, Gfx1150, Gfx1200, Gfx1250,
    ]
};

/// How many graphs each target gets. It gets four times as many sequences.
const GRAPHS: usize = 12;
const MOST_INSERTED: f64 = 1.1;

pub fn compare(args: &Args) -> Result<Report> {
    let modes = llvm::targets().flat_map(|target| {
        let has_expert_mode = target.generation() == Generation::Gfx12;
        [(target, false)]
            .into_iter()
            .chain(has_expert_mode.then_some((target, true)))
    });
    let comparisons =
        Vec::from_iter(modes)
            .into_par_iter()
            .with_max_len(1)
            .map(|(target, is_expert)| {
                let name = format!(
                    "{} in wave{}{}",
                    target.processor(),
                    target.wave_size().lanes(),
                    if is_expert { " and expert mode" } else { "" }
                );
                let comparison = Comparison::run(target, is_expert, args.full, &name);
                Ok((comparison.with_context(|| name.clone())?, name))
            });
    let comparisons = comparisons.collect::<Result<Vec<_>>>()?;

    let (mut report, mut seen, mut worst) =
        (Report::default(), BTreeSet::new(), (0.0, String::new()));
    let totals = [0, 1].map(|side| {
        comparisons
            .iter()
            .map(|(it, _)| it.inserted[side])
            .sum::<usize>()
    });
    let count = comparisons.len();
    for (comparison, name) in comparisons {
        let ratio = (comparison.inserted[0] - comparison.beyond_llvm) as f64
            / comparison.inserted[1] as f64;
        report.compare(ratio <= MOST_INSERTED, true, || {
            format!("we insert {ratio:.2} times as much on {name}")
        });
        if ratio > worst.0 {
            worst = (ratio, name);
        }
        seen.extend(comparison.seen);
        report.merge(comparison.report);
    }
    report.note(format!("{} hazards occur on {count} targets", seen.len()));
    report.note(format!(
        "we insert {} instructions and LLVM {}; at most {:.2} times as many, on {}",
        totals[0], totals[1], worst.0, worst.1
    ));
    Ok(report)
}

/// The comparison on one target.
#[derive(Default)]
struct Comparison {
    report: Report,
    /// By us, and by LLVM.
    inserted: [usize; 2],
    /// Those of ours that are for a hazard which LLVM does not mend.
    beyond_llvm: usize,
    /// The hazards that some case has.
    seen: BTreeSet<&'static str>,
}

/// One case, and what each side makes of it.
struct Case<'a> {
    target: &'a str,
    original: &'a Program,
    ours: &'a Program,
    theirs: &'a Program,
    /// Ours, after LLVM has had its turn.
    both: &'a Program,
}

impl Comparison {
    fn run(target: Target, is_expert: bool, is_full: bool, name: &str) -> Result<Self> {
        let (mut lines, mut oracle) = (
            Lines::new(target, is_expert)?,
            Oracle::new(target, is_expert),
        );
        lines.plain = oracle.taken(&lines.plain)?;
        let (mut comparison, mut programs) = (Self::default(), Vec::new());
        for mut body in bodies(&lines, target, is_full) {
            let entry = body.entries()[0];
            let (original, (layout, mends)) = (body.lay_out()?.program(&entry)?, body.mend()?);
            let hazards = mends.iter().filter_map(|mend| mend.edit.hazard());
            comparison.beyond_llvm += hazards
                .filter(|&it| exceptions::is_unknown_to_llvm(it, target))
                .count();
            programs.push([original, layout.program(&entry)?]);
        }
        let mended = oracle.mended(&Vec::from_iter(programs.as_flattened()))?;
        for ([original, ours], mended) in programs.iter().zip(mended.chunks(2)) {
            comparison.case(&Case {
                target: name,
                original,
                ours,
                theirs: &mended[0],
                both: &mended[1],
            });
        }
        Ok(comparison)
    }

    fn case(&mut self, case: &Case<'_>) {
        let [original, ours, theirs, both] =
            [case.original, case.ours, case.theirs, case.both].map(Listing::new);
        let (target, findings) = (case.target, case.original.lint());
        self.seen
            .extend(findings.iter().filter_map(|it| Some(it.hazard()?.name())));
        self.inserted[0] += ours.size - original.size;
        self.inserted[1] += theirs.size.saturating_sub(original.size);

        let is_found = findings
            .iter()
            .any(|it| it.hazard().is_some() || it.rule() == Rule::MissingWait);
        let unasked = if is_found {
            Vec::new()
        } else {
            theirs.remedies(&original)
        };
        self.settle(
            &unasked,
            |it| exceptions::of_remedy(&theirs, it),
            |it| format!("on {target} we find nothing, and LLVM adds {it} of `{theirs}`"),
        );

        let is_alarm = |it: &Finding| it.severity() > Severity::Note && it.hazard().is_some();
        let alarms = Vec::from_iter(case.theirs.lint().into_iter().filter(is_alarm));
        self.settle(
            &alarms,
            |it| exceptions::of_finding(&theirs, it),
            |it| {
                format!(
                    "on {target} we find {:?} in LLVM's `{theirs}`: {it}",
                    it.hazard()
                )
            },
        );

        self.settle(
            &both.remedies(&ours),
            |it| exceptions::of_remedy(&both, it),
            |it| format!("on {target} LLVM adds {it} of `{both}` to our `{ours}`"),
        );
    }

    /// Counts one case, which disagrees if one of its differences has no exception.
    fn settle<T>(
        &mut self,
        differences: &[T],
        exception: impl Fn(&T) -> Option<&'static str>,
        describe: impl FnOnce(&T) -> String,
    ) {
        match (
            differences.iter().find(|it| exception(it).is_none()),
            differences.first().and_then(&exception),
        ) {
            (Some(unexplained), _) => self.report.disagree(describe(unexplained)),
            (None, Some(name)) => self.report.exception(name),
            (None, None) => self.report.agree(),
        }
    }
}

/// With `--full` every line meets every other as well.
fn bodies(lines: &Lines, target: Target, is_full: bool) -> Vec<Body> {
    let is_family = FAMILIES.contains(&target.processor());
    let graphs = GRAPHS * if is_family { 4 } else { 1 } * if is_full { 10 } else { 1 };
    let mut rng = Rng::with_seed(21 + target.processor() as u64);
    let mut bodies = Vec::from_iter((0..graphs).map(|_| lines.graph(&mut rng)));
    bodies.extend((0..4 * graphs).map(|_| lines.sequence(lines.random(rng.usize(2..6), &mut rng))));
    for &first in lines.plain.iter().filter(|_| is_full && is_family) {
        bodies.extend(
            lines
                .plain
                .iter()
                .map(|&second| lines.sequence([first, second])),
        );
    }
    bodies
}
