//! The wait states that we insert, against those that `llc` inserts.
//!
//! Each case is a few lines of assembly. A probe turns them into MIR, LLVM's hazard pass pads them,
//! and the padding before each line must be ours. Each count of the table must decide some case.

mod cases;
mod compiled;
mod exceptions;
mod line;
mod oracle;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use amdgpu_analysis::wait_state_audit::{self as audit, Cell};
use amdgpu_analysis::{Code, Program};
use amdgpu_targets::{Features, Generation, Processor};
use anyhow::{Context, Result};
use fastrand::Rng;
use rayon::prelude::*;

use super::{Args, Report};
use crate::llvm;
use cases::Case;
use line::Line;
use oracle::Oracle;

/// One for each family of processors. The other processors get only the cases that decide a count here.
const FAMILIES: [Processor; 8] = {
    use Processor::*;
    [
        Gfx600, Gfx700, Gfx801, Gfx900, Gfx908, Gfx90a, Gfx942, Gfx950,
    ]
};

/// With `--full` every opcode meets every partner. Otherwise one in this many meets one.
const SAMPLED_OPCODES: usize = 4;
const SEQUENCES: usize = 600;

pub fn compare(args: &Args) -> Result<Report> {
    let families = FAMILIES
        .par_iter()
        .with_max_len(1)
        .map(|&processor| Comparison::run(processor, all_cases(processor, args.full)?));
    let families = families.collect::<Result<Vec<_>>>()?;
    let deciding = BTreeSet::from_iter(
        families
            .iter()
            .flat_map(|family| family.deciding.values().map(|(case, _)| case)),
    );
    let others = llvm::processors()
        .filter(|it| it.generation() < Generation::Gfx10 && !FAMILIES.contains(it));
    let others = Vec::from_iter(others).into_par_iter();
    let others = others.map(|processor| {
        Comparison::run(
            processor,
            deciding.iter().map(|&case| case.clone()).collect(),
        )
    });
    let others = others.collect::<Result<Vec<_>>>()?;

    let rows: String = families
        .iter()
        .map(Comparison::rows)
        .collect::<Result<_>>()?;
    args.record(
        "wait-states.tsv",
        "processor\tlines\twait states that llc inserts before the last",
        &rows,
    )?;
    let cells: usize = families
        .iter()
        .chain(&others)
        .map(|it| it.deciding.len())
        .sum();
    let note = format!(
        "{cells} counts on {} processors each decide a case",
        families.len() + others.len()
    );
    let mut report: Report = families
        .into_iter()
        .chain(others)
        .map(|it| it.report)
        .collect();
    report.note(note);
    let matrix = FAMILIES.par_iter().filter(|it| it.has(Features::MAI_INSTS));
    report.merge(
        matrix
            .map(|&it| compiled::compare(it))
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .collect(),
    );
    Ok(report)
}

fn all_cases(processor: Processor, is_full: bool) -> Result<Vec<Case>> {
    let ([partners, consumers], opcodes) = (cases::partners(), cases::opcodes(processor)?);
    let oracle = Oracle::new(processor, partners.iter().chain(&opcodes))?;
    let [partners, consumers, opcodes] = [partners, consumers, opcodes].map(|mut lines| {
        lines.retain(|line| oracle.takes(std::slice::from_ref(line)));
        Vec::from_iter(lines.iter().map(|line| Line::new(line)))
    });

    let mut rng = Rng::with_seed(13);
    let mut all = Vec::from_iter(cases::triples());
    for first in &partners {
        all.extend(
            partners
                .iter()
                .flat_map(|second| cases::pairs(first, second)),
        );
    }
    for line in &opcodes {
        if line.is_matrix() {
            all.extend(
                consumers
                    .iter()
                    .chain([line])
                    .flat_map(|second| cases::pairs(line, second)),
            );
        }
        if is_full {
            all.extend(
                partners
                    .iter()
                    .flat_map(|partner| cases::both_ways(line, partner)),
            );
        } else if rng.usize(..SAMPLED_OPCODES) == 0 {
            all.extend(cases::both_ways(
                line,
                &partners[rng.usize(..partners.len())],
            ));
        }
    }
    all.extend(cases::far_apart());
    all.extend((0..SEQUENCES).map(|_| cases::sequence(&partners, &mut rng)));
    Ok(all)
}

/// The comparison on one processor.
struct Comparison {
    processor: Processor,
    report: Report,
    /// For each count, the first case that it decides, and LLVM's padding if that is ours.
    deciding: BTreeMap<Cell, (Case, Option<u32>)>,
}

impl Comparison {
    fn run(processor: Processor, mut cases: Vec<Case>) -> Result<Self> {
        let oracle = Oracle::new(processor, cases.iter().flatten())?;
        cases.retain(|case| oracle.takes(case));
        let mut comparison = Self {
            processor,
            report: Report::default(),
            deciding: BTreeMap::new(),
        };
        let answers = oracle.padding(processor, &cases)?;
        // Generic code must run on each member.
        let members = processor
            .members()
            .iter()
            .filter(|it| it.has(Features::MAI_INSTS));
        let members = members
            .map(|&member| oracle.padding(member, &cases))
            .collect::<Result<Vec<_>>>()?;
        for (index, (case, own)) in cases.iter().zip(&answers).enumerate() {
            let strictest = members
                .iter()
                .map(|member| &member[index])
                .chain([own])
                .max()
                .unwrap_or(own);
            if strictest != own {
                comparison.report.exception("generic-wait-states");
            }
            comparison
                .case(&oracle, case, strictest)
                .with_context(|| format!("{case:?} on {processor}"))?;
        }
        for cell in audit::cells(processor) {
            // A generic processor lacks the instructions that only one member has.
            let cannot_occur = processor.is_generic()
                && matches!(
                    (cell.hazard, cell.pair),
                    ("valu-then-permlane-swap", _) | ("valu-exec-then-lane", 1)
                );
            if !cannot_occur && !comparison.deciding.contains_key(&cell) {
                comparison
                    .report
                    .disagree(format!("{cell:?} decides no case on {processor}"));
            }
        }
        Ok(comparison)
    }

    fn case(&mut self, oracle: &Oracle, case: &Case, llvm: &[u32]) -> Result<()> {
        let (mut bytes, mut addresses) = (Vec::new(), Vec::new());
        for line in case {
            addresses.push(bytes.len() as u64);
            bytes.extend(oracle.bytes(line));
        }
        let program = Program::new(Code::new(&bytes, 0), self.processor.target())?;
        let padding = audit::padding(&program);
        let before = |&address: &u64| padding.iter().find(|it| it.address == address);
        let ours = Vec::from_iter(
            addresses
                .iter()
                .map(|it| before(it).map_or(0, |it| it.states)),
        );

        // After a difference the two are padding different code.
        let difference = ours.iter().zip(llvm).position(|(ours, llvm)| ours != llvm);
        let exception = difference
            .and_then(|at| exceptions::name(&case[..=at], before(&addresses[at])?, llvm[at]));
        match exception {
            Some(name) => self.report.exception(name),
            None => self.report.compare(&ours[..], llvm, || {
                format!("{case:?} on {}", self.processor)
            }),
        }
        if let [only] = &padding[..]
            && addresses.last() == Some(&only.address)
            && (difference.is_none() || exception.is_some())
        {
            for &(cell, _) in only
                .missing
                .iter()
                .filter(|(_, missing)| *missing == only.states)
            {
                let agreed = difference.is_none().then_some(only.states);
                self.deciding
                    .entry(cell)
                    .or_insert_with(|| (case.clone(), agreed));
            }
        }
        Ok(())
    }

    fn rows(&self) -> Result<String> {
        let mut rows = String::new();
        for (case, states) in BTreeSet::from_iter(self.deciding.values()) {
            if let Some(states) = states {
                writeln!(rows, "{}\t{}\t{states}", self.processor, case.join("; "))?;
            }
        }
        Ok(rows)
    }
}
