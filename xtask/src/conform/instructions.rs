//! The tests on instructions, against LLVM's functions.
//!
//! The probe writes a line for every opcode that a processor has. The checker must take that line,
//! and the signature that it picks must answer each test as LLVM does for the opcode.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use amdgpu_operands::asm::LineChecker;
use amdgpu_operands::{GenericAtomic, Instruction, InstructionSignature, Verdict, VopdFamily};
use amdgpu_targets::{Processor, Target};
use anyhow::{Context, Result};
use rayon::prelude::*;
use xtask_tables::opcodes::reference::{self, Opcode, Sample};

use super::{Args, Report, checker};
use crate::{files, llvm};

type Predicate = fn(&InstructionSignature) -> bool;

/// By the probe's names. One that holds for either half holds for a dual-issue opcode.
const PREDICATES: [(&str, Predicate); 5] = [
    ("mac", InstructionSignature::is_mac),
    ("permlane16", InstructionSignature::is_permlane16),
    ("fp8-convert", InstructionSignature::is_fp8_convert),
    ("vopd", InstructionSignature::is_vopd),
    ("vgpr64", InstructionSignature::has_64_bit_vgpr_operands),
];

/// Of the lines that no predicate holds for, or only a common one, one in this many is recorded.
const RECORDED: usize = 250;

pub fn compare(args: &Args) -> Result<Report> {
    let (opcodes, families) = (reference::opcodes()?, checker::families());
    let parts = families
        .par_iter()
        .with_max_len(1)
        .map(|&processor| Comparison::run(processor, &opcodes));
    let parts = parts.collect::<Result<Vec<_>>>()?;

    let rows: String = parts.iter().map(|part| part.rows.as_str()).collect();
    args.record(
        "predicates.tsv",
        "processor\twave\tline\tLLVM's predicates that hold for its opcode",
        &rows,
    )?;
    let reached: BTreeSet<_> = parts
        .iter()
        .flat_map(|part| &part.reached)
        .copied()
        .collect();
    let mut report: Report = parts.into_iter().map(|part| part.report).collect();
    report.note(format!(
        "{} opcodes that some line assembles to, on {} families of processors",
        reached.len(),
        families.len()
    ));
    report.merge(vopd_families()?);
    report.merge(generic_atomics(&opcodes)?);
    Ok(report)
}

/// The comparison on one processor.
struct Comparison<'a> {
    opcodes: &'a [Opcode],
    predicates: BTreeMap<String, BTreeSet<usize>>,
    /// For each dual-issue opcode and half: it can be X, it can be Y, it has a mandatory literal.
    halves: BTreeMap<usize, [[bool; 3]; 2]>,
    reached: BTreeSet<usize>,
    report: Report,
    rows: String,
}

impl<'a> Comparison<'a> {
    fn run(processor: Processor, opcodes: &'a [Opcode]) -> Result<Self> {
        let mut comparison = Self {
            opcodes,
            predicates: predicates(processor)?,
            halves: vopd_halves(processor)?,
            reached: BTreeSet::new(),
            report: Report::default(),
            rows: String::new(),
        };
        for target in llvm::targets().filter(|it| it.processor() == processor) {
            for mode in llvm::modes(target) {
                // The `codec` area gives images the sizes that make them legal.
                let is_legal = |it: &Sample| it.assembles && opcodes[it.opcode].image.is_empty();
                for sample in mode.samples()?.into_iter().filter(is_legal) {
                    if comparison.reached.insert(sample.opcode) {
                        comparison.sample(&sample, target)?;
                    }
                }
            }
        }
        Ok(comparison)
    }

    fn sample(&mut self, sample: &Sample, target: Target) -> Result<()> {
        let (line, opcode) = (&sample.line(), &self.opcodes[sample.opcode]);
        let case = |what: &str| format!("{what} of {}, `{line}`, on {target}", opcode.name);
        let mut checker = LineChecker::new(target);
        let checked = checker
            .check(line)
            .with_context(|| case("no instruction"))?;
        if let Some(name) = super::codec::exceptions::absent(line, target)
            && checked.verdict() == Verdict::Error
        {
            self.report.exception(name);
            return Ok(());
        }
        let Some(ours) = checked
            .report()
            .filter(|ours| ours.verdict() == Verdict::Ok)
        else {
            let findings: Vec<_> = checked.findings().map(|it| it.to_string()).collect();
            self.report
                .disagree(format!("{}: {findings:?}", case("the verdict")));
            return Ok(());
        };
        let signatures: Vec<_> = ours
            .signature()
            .into_iter()
            .chain(ours.dual_signature())
            .collect();

        let mut held = Vec::new();
        for (name, predicate) in PREDICATES {
            let llvm = self.predicates[name].contains(&sample.opcode);
            let ours = signatures.iter().any(|signature| predicate(signature));
            self.report.compare(ours, llvm, || case(name));
            held.extend(llvm.then_some(name));
        }
        let halves = self.halves.get(&sample.opcode).into_iter().flatten();
        for ((statement, signature), &llvm) in checked.statements().zip(signatures).zip(halves) {
            let ours = as_half(statement.instruction(), signature, target);
            let is_bf16_dot = statement.instruction().mnemonic() == "v_dual_dot2acc_f32_bf16";
            if is_bf16_dot && (ours, llvm) == ([true, true, false], [false, true, false]) {
                self.report.exception("dot2acc-bf16-as-x");
            } else {
                self.report
                    .compare(ours, llvm, || case("X, Y and the literal"));
            }
        }

        let is_rare = held.iter().any(|name| !matches!(*name, "vopd" | "vgpr64"));
        if is_rare || self.reached.len().is_multiple_of(RECORDED) {
            let (processor, lanes) = (target.processor(), target.wave_size().lanes());
            writeln!(
                self.rows,
                "{processor}\t{lanes}\t{line}\t[{}]",
                held.join(" ")
            )?;
        }
        Ok(())
    }
}

/// Whether the instruction can be X and Y in this signature's encoding, and has a mandatory literal.
fn as_half(
    instruction: Instruction,
    signature: &InstructionSignature,
    target: Target,
) -> [bool; 3] {
    let alike = instruction
        .signatures(target)
        .filter(|it| it.encoding() == signature.encoding());
    [
        alike.clone().any(InstructionSignature::is_vopd_x),
        alike.clone().any(InstructionSignature::is_vopd_y),
        signature.has_mandatory_literal(),
    ]
}

/// For each of LLVM's predicates, the opcodes that it holds for.
fn predicates(processor: Processor) -> Result<BTreeMap<String, BTreeSet<usize>>> {
    let mut holds: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for row in files::rows(&llvm::ask(
        "instructions",
        &["predicates", processor.llvm_name()],
        "",
    )?) {
        holds
            .entry(row[0].to_owned())
            .or_default()
            .insert(row[1].parse()?);
    }
    Ok(holds)
}

fn vopd_halves(processor: Processor) -> Result<BTreeMap<usize, [[bool; 3]; 2]>> {
    let half = |flags: &[&str]| [0, 1, 2].map(|index| flags[index] == "1");
    let text = llvm::ask("instructions", &["vopd-halves", processor.llvm_name()], "")?;
    files::rows(&text)
        .map(|row| Ok((row[0].parse()?, [half(&row[1..]), half(&row[4..])])))
        .collect()
}

fn vopd_families() -> Result<Report> {
    let mut report = Report::default();
    for processor in llvm::processors() {
        let number = llvm::ask("instructions", &["vopd-family", processor.llvm_name()], "")?;
        // LLVM's `SIEncodingFamily`.
        let ours = VopdFamily::of(processor.target()).map_or("none", |family| match family {
            VopdFamily::Gfx11 => "10",
            VopdFamily::Gfx12 => "11",
            VopdFamily::Gfx1250 => "12",
            _ => "a family with no number here",
        });
        report.compare(ours, number.trim(), || {
            format!("the VOPD family of {processor}")
        });
    }
    Ok(report)
}

fn generic_atomics(opcodes: &[Opcode]) -> Result<Report> {
    let atomics = &predicates(Processor::Gfx900)?["generic-atomic"];
    let mut report = Report::default();
    for (number, Opcode { name, .. }) in opcodes.iter().enumerate() {
        let ours = GenericAtomic::from_llvm_name(name).is_some();
        report.compare(ours, atomics.contains(&number), || {
            format!("{name} is a generic atomic")
        });
    }
    Ok(report)
}
