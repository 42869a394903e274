//! The checker's verdicts beside `llvm-mc`'s, on a legal line for every signature of every mnemonic
//! of every family of processors, and on those lines with one thing changed.

mod changes;
mod exceptions;
mod line;

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use amdgpu_operands::{Instruction, Signature, Verdict};
use amdgpu_targets::{Features, Processor, Target};
use anyhow::{Result, ensure};
use fastrand::Rng;
use rayon::prelude::*;

use super::{Args, Report};
use crate::tables::instructions::reference::Mode;
use crate::{assembler, files, llvm};
use exceptions::Disagreement;
use line::{Half, Line};

/// Changed lines for each signature of each mnemonic, and for the first to use a signature.
const CHANGES: usize = 2;
const FIRST_CHANGES: usize = 30;
/// Mnemonics with rules of their own get as many as a first use.
const SPECIAL: [&str; 8] = [
    "lane",
    "rev_b64",
    "rev_i64",
    "subrev_f32",
    "movrel",
    "accvgpr",
    "gws",
    "div_",
];
/// One line in this many is recorded.
const RECORDED: usize = 450;

/// One processor for each distinct set of instructions.
pub fn families() -> Vec<Processor> {
    let mut seen = HashSet::new();
    let is_new = |processor: &Processor| {
        let signatures = |it: Instruction| {
            it.signatures(processor.target())
                .map(move |signature| (it, std::ptr::from_ref(signature)))
        };
        seen.insert(Instruction::iter().flat_map(signatures).collect::<Vec<_>>())
    };
    Processor::iter().filter(is_new).collect()
}

/// Lines, and whether each is meant to be legal.
struct Lines {
    target: Target,
    rng: Rng,
    lines: Vec<(Line, bool)>,
}

impl Lines {
    fn add(&mut self, legal: Line, signatures: &[&Signature], changes: usize) {
        for _ in 0..changes {
            let (mut line, half) = (legal.clone(), self.rng.usize(..signatures.len()));
            changes::change(&mut line.0[half], signatures[half], &mut self.rng);
            // Both halves share the constant bus and the literal.
            if signatures.len() == 2 && self.rng.bool() {
                changes::change(&mut line.0[1 - half], signatures[1 - half], &mut self.rng);
            }
            self.lines.push((line, false));
        }
        self.lines.push((legal, true));
    }

    fn singles(&mut self) {
        let (target, mut used) = (self.target, HashSet::new());
        for instruction in Instruction::iter().filter(|it| it.is_modelled()) {
            for signature in instruction.signatures(target).filter(|it| !it.is_vopd()) {
                let is_special = SPECIAL
                    .iter()
                    .any(|part| instruction.mnemonic().contains(part));
                let changes = if used.insert(std::ptr::from_ref(signature)) || is_special {
                    FIRST_CHANGES
                } else {
                    CHANGES
                };
                self.add(
                    Line(vec![Half::legal(instruction, signature, 0, target)]),
                    &[signature],
                    changes,
                );
            }
        }
    }

    /// Mnemonics that the target lacks, written as the first target that has them would write them.
    fn foreign(&mut self, examples: &[Half]) {
        let foreign = examples
            .iter()
            .filter(|half| half.instruction.signatures(self.target).next().is_none());
        // The assembler is slow to refuse an alias that it does not know.
        let foreign = foreign.filter(|half| {
            half.instruction
                .resolve(Processor::Gfx1250)
                .is_none_or(|own| own == half.instruction)
        });
        self.lines
            .extend(foreign.map(|half| (Line(vec![half.clone()]), false)));
    }

    fn pairs(&mut self) {
        let target = self.target;
        let signatures = |it: Instruction| {
            it.signatures(target)
                .filter(|signature| signature.is_vopd())
                .map(move |signature| (it, signature))
        };
        let halves: Vec<_> = Instruction::iter().flat_map(signatures).collect();
        for &(x, first) in &halves {
            self.lines
                .push((Line(vec![Half::legal(x, first, 0, target)]), false));
            for &(y, second) in halves
                .iter()
                .filter(|(_, second)| second.is_vopd_y() != first.is_vopd_y())
            {
                let pair = |shift| {
                    Line(vec![
                        Half::legal(x, first, 0, target),
                        Half::legal(y, second, shift, target),
                    ])
                };
                let is_wide = first.has_64_bit_vgpr_operands();
                if first.is_vopd_x() && first.encoding() == second.encoding() {
                    self.add(pair(if is_wide { 10 } else { 9 }), &[first, second], 12);
                    self.lines
                        .extend([0, 1, 4, 6].map(|shift| (pair(shift), false)));
                } else {
                    self.lines.push((pair(11), false));
                }
            }
        }
    }
}

/// Why `llvm-mc` refuses each line, if it does.
fn refusals(lines: &[&str], mode: Mode) -> Result<Vec<Option<String>>> {
    let (processor, features) = (
        format!("-mcpu={}", mode.processor.llvm_name()),
        format!("-mattr={}", mode.features()),
    );
    // A last line that is surely refused shows that the assembler got to the end.
    let source: String = lines
        .iter()
        .chain(&[".error"])
        .flat_map(|line| [line, "\n"])
        .collect();
    let answer = llvm::run(
        "llvm-mc",
        &[
            "-triple=amdgcn-amd-amdhsa",
            "-filetype=null",
            &processor,
            &features,
        ],
        source,
    )?;
    let mut refusals = vec![None; lines.len() + 1];
    for (line, message) in answer.stderr.lines().filter_map(assembler::refusal) {
        refusals[line - 1].get_or_insert_with(|| message.to_owned());
    }
    ensure!(
        refusals.pop().flatten().is_some(),
        "llvm-mc stopped early on {}: {}",
        mode.processor,
        answer.stderr.lines().last().unwrap_or_default()
    );
    Ok(refusals)
}

/// The assembler takes half registers in one mode and whole ones in another. Either will do.
fn verdicts(
    lines: &[(Line, bool)],
    texts: &[String],
    ours: &[bool],
    target: Target,
) -> Result<Vec<Option<String>>> {
    let has_modes = target.has(Features::TRUE16);
    let mut answers = vec![None; lines.len()];
    for (halves, is_retry) in [(false, false), (true, false), (false, true), (true, true)] {
        let is_asked = |&index: &usize| {
            let is_own_mode = halves == (has_modes && lines[index].0.has_half_register());
            if is_retry {
                has_modes && !is_own_mode && ours[index] && answers[index].is_some()
            } else {
                is_own_mode
            }
        };
        let asked: Vec<_> = (0..lines.len()).filter(is_asked).collect();
        let mode = Mode {
            processor: target.processor(),
            wave_size: target.wave_size(),
            halves,
        };
        let refusals = refusals(
            &asked
                .iter()
                .map(|&index| texts[index].as_str())
                .collect::<Vec<_>>(),
            mode,
        )?;
        for (index, refusal) in asked.into_iter().zip(refusals) {
            if !is_retry || refusal.is_none() {
                answers[index] = refusal;
            }
        }
    }
    Ok(answers)
}

fn exception(line: &Line, ours: &amdgpu_operands::Report, refusal: Option<&str>, target: Target) -> Result<Option<&'static str>> {
    let case = Disagreement { line, ours, target };
    if let Some(message) = refusal {
        return Ok(case.wrongly_refused(message).filter(|_| ours.verdict() != Verdict::Error));
    }
    if let Some(name) = case.wrongly_taken("") {
        return Ok(Some(name));
    }
    let processor = format!("-mcpu={}", target.processor().llvm_name());
    let features = format!("-mattr={}", Mode { processor: target.processor(), wave_size: target.wave_size(), halves: line.has_half_register() }.features());
    let listing = llvm::run("llvm-mc", &["-triple=amdgcn-amd-amdhsa", &processor, &features], line.to_string())?;
    Ok(case.wrongly_taken(&listing.text()))
}

/// The tally, the rows to record, and every disagreement.
fn compare_target(target: Target, examples: &[Half]) -> Result<(Report, String, String)> {
    let seed = target.processor() as u64 * 100
        + u64::from(target.wave_size().lanes())
        + std::env::var("SEED").map_or(0, |s| s.parse::<u64>().unwrap()) * 10000; // TEMP
    let mut lines = Lines {
        target,
        rng: Rng::with_seed(seed),
        lines: Vec::new(),
    };
    lines.singles();
    lines.pairs();
    lines.foreign(examples);
    let mut lines = lines.lines;
    // The second wave size changes little but the lane masks.
    if target != target.processor().target() {
        lines.retain(|(line, _)| line.0[0].instruction.mnemonic().starts_with("v_"));
        lines = lines.into_iter().step_by(4).collect();
    }
    let texts: Vec<_> = lines.iter().map(|(line, _)| line.to_string()).collect();
    let reports: Vec<_> = lines.iter().map(|(line, _)| line.check(target)).collect();
    let ours: Vec<_> = reports
        .iter()
        .map(|report| matches!(report.verdict(), Verdict::Ok | Verdict::Warning))
        .collect();
    let refusals = verdicts(&lines, &texts, &ours, target)?;

    let (mut report, mut rows, mut disagreements) =
        (Report::default(), String::new(), String::new());
    let name = format!("{}\t{}", target.processor(), target.wave_size().lanes());
    for (index, ((line, is_meant_legal), refusal)) in lines.iter().zip(refusals).enumerate() {
        let text = &texts[index];
        if ours[index] == refusal.is_none() && (ours[index] || !is_meant_legal) {
            report.agree();
            if index % RECORDED == 0 {
                writeln!(
                    rows,
                    "{name}\t{text}\t{}",
                    if ours[index] { "legal" } else { "error" }
                )?;
            }
        } else if let Some(exception) = exception(line, &reports[index], refusal.as_deref(), target)? {
            report.exception(exception);
        } else {
            let violation = reports[index]
                .violations()
                .find(|it| it.verdict() != Verdict::Warning);
            let ours = violation.map_or("ok\t".to_owned(), |it| format!("{}\t{it}", it.rule()));
            let description = format!(
                "{name}\t{text}\t{ours}\t{}",
                refusal.as_deref().unwrap_or("ok")
            );
            writeln!(disagreements, "{description}")?;
            report.disagree(description);
        }
    }
    Ok((report, rows, disagreements))
}

pub fn compare(args: &Args) -> Result<Report> {
    let families = families();
    let targets: Vec<_> = Target::all()
        .filter(|target| families.contains(&target.processor()))
        .collect();
    let mut examples = BTreeMap::new();
    for &target in &targets {
        for instruction in Instruction::iter().filter(|it| it.is_modelled()) {
            if let Some(signature) = instruction.signatures(target).find(|it| !it.is_vopd()) {
                examples
                    .entry(instruction.mnemonic())
                    .or_insert_with(|| Half::legal(instruction, signature, 0, target));
            }
        }
    }
    let examples: Vec<_> = examples.into_values().collect();
    let parts = targets
        .par_iter()
        .map(|&target| compare_target(target, &examples))
        .collect::<Result<Vec<_>>>()?;

    let (mut report, mut rows, mut disagreements) =
        (Report::default(), String::new(), String::new());
    for (part, part_rows, part_disagreements) in parts {
        report.merge(part);
        rows += &part_rows;
        disagreements += &part_disagreements;
    }
    report.note(format!(
        "{} mnemonics, {} families of processors",
        examples.len(),
        families.len()
    ));
    files::write(
        &files::scratch("conform")?.join("checker-disagreements.tsv"),
        disagreements,
    )?;
    args.record("checker.tsv", "processor\twave\tline\tllvm-mc", &rows)?;
    Ok(report)
}
