//! The codec beside LLVM's assembler and disassembler: every opcode of every family of processors
//! with random legal operands, those encodings with bits flipped, and every value of each control.

mod controls;
mod coverage;
mod descriptions;
pub mod exceptions;
pub mod random;
mod refusals;
pub mod shipped;

use std::fmt::Write;

use amdgpu_codec::{Decoder, Inst, Opcode};
use amdgpu_operands::asm::LineChecker;
use amdgpu_targets::Target;
use anyhow::Result;
use rayon::prelude::*;
use xtask_tables::opcodes::reference::{self, Answer, hex};

use super::{Args, Report, checker};
use crate::{files, llvm};

/// Random instructions for each opcode, and flipped ones for each of those. `--full` takes 16 times as many.
const INSTRUCTIONS: usize = 2;
const FLIPS: usize = 2;
/// One instruction in this many is recorded.
const RECORDED: usize = 90;

/// The comparison on one target.
struct Comparison<'a> {
    target: Target,
    opcodes: &'a [reference::Opcode],
    report: Report,
    recorded: String,
    /// Every case that differs, with its exception if it has one.
    differences: String,
}

pub fn compare(args: &Args) -> Result<Report> {
    let (opcodes, families) = (reference::opcodes()?, checker::families());
    let targets: Vec<_> = llvm::targets()
        .filter(|it| families.contains(&it.processor()))
        .collect();
    let count = INSTRUCTIONS * if args.full { 16 } else { 1 };
    let run = |&target: &Target| {
        let mut comparison = Comparison {
            target,
            opcodes: &opcodes,
            report: Report::default(),
            recorded: String::new(),
            differences: String::new(),
        };
        comparison.run(count).map(|()| comparison)
    };
    let parts = targets
        .par_iter()
        .with_max_len(1)
        .map(run)
        .collect::<Result<Vec<_>>>()?;

    let differences: String = parts.iter().map(|part| part.differences.as_str()).collect();
    files::write(
        &files::scratch("conform")?.join("codec-differences.tsv"),
        differences,
    )?;
    let rows: String = parts.iter().map(|part| part.recorded.as_str()).collect();
    args.record(
        "codec.tsv",
        "processor\twave\tbytes\tLLVM's text for them, which it assembles to them",
        &rows,
    )?;
    let mut report: Report = parts.into_iter().map(|part| part.report).collect();
    report.merge(controls::compare(&families)?);
    report.merge(coverage::compare(&families, &opcodes)?);
    Ok(report)
}

/// The instruction that our assembler makes of a line.
pub fn assemble(line: &str, target: Target) -> Result<Inst, String> {
    let mut checker = LineChecker::new(target);
    let checked = checker.check(line).ok_or("no instruction")?;
    let complaint = || {
        checked
            .findings()
            .next()
            .map(|it| it.to_string())
            .unwrap_or_default()
    };
    Inst::from_report(&checked.report().ok_or_else(complaint)?).map_err(|error| error.to_string())
}

impl Comparison<'_> {
    fn run(&mut self, count: usize) -> Result<()> {
        let target = self.target;
        let mut rng = crate::random::for_target(target);
        // The second wave size changes only the opcodes that have a lane mask, or that it alone has.
        let default = target.processor().target();
        let differs = |it: &Opcode| {
            !it.exists_on(default) || it.signature().operands().any(|slot| slot.is_lane_mask())
        };
        let opcodes = Opcode::iter_on(target.processor()).filter(|it| {
            it.exists_on(target)
                && random::is_assembled(*it, target)
                && (target == default || differs(it))
        });
        let mut legal = Vec::new();
        for opcode in opcodes {
            let found = random::instructions(opcode, count, target, &mut rng);
            if found.is_empty() {
                self.differ(
                    None,
                    format!("no legal instruction was found for {opcode:?}"),
                );
            }
            legal.extend(found);
        }
        self.assembled(&legal)?;

        let mut inputs: Vec<Vec<u8>> = Vec::new();
        for (_, inst) in &legal {
            // What follows may become a literal, or more addresses.
            let bytes = [inst.bytes(), &rng.u128(..).to_le_bytes()].concat();
            for flips in 0..=FLIPS {
                let mut flipped = bytes.clone();
                for bit in (0..flips).map(|_| rng.usize(..8 * inst.size_bytes())) {
                    flipped[bit / 8] ^= 1 << (bit % 8);
                }
                inputs.push(flipped);
            }
        }
        self.decoded(&inputs)
    }

    fn differ(&mut self, exception: Option<&'static str>, description: String) {
        let line = format!(
            "{} {}\t{description}",
            self.target.processor(),
            self.target.wave_size().lanes()
        );
        let _ = writeln!(self.differences, "{}\t{line}", exception.unwrap_or("-"));
        match exception {
            Some(name) => self.report.exception(name),
            None => self.report.disagree(line),
        }
    }

    /// LLVM's answer to each line, in the mode that suits how it names 16-bit registers.
    fn ask_assembler(&self, lines: &[String]) -> Result<Vec<Result<Answer, String>>> {
        let mut modes = llvm::modes(self.target).into_iter();
        let mut answers = modes
            .next()
            .map_or(Ok(Vec::new()), |mode| mode.assemble(lines))?;
        for mode in modes {
            let refused: Vec<_> = (0..lines.len())
                .filter(|&index| answers[index].is_err())
                .collect();
            let again = mode.assemble(&Vec::from_iter(
                refused.iter().map(|&index| lines[index].clone()),
            ))?;
            refused
                .into_iter()
                .zip(again)
                .filter(|(_, answer)| answer.is_ok())
                .for_each(|(index, answer)| answers[index] = answer);
        }
        Ok(answers)
    }

    /// Each line must have LLVM's bytes, implicit registers and ties.
    fn assembled(&mut self, legal: &[(String, Inst)]) -> Result<()> {
        let lines: Vec<_> = legal.iter().map(|(line, _)| line.clone()).collect();
        for ((line, inst), answer) in legal.iter().zip(self.ask_assembler(&lines)?) {
            // The same must come of the line's text as of its typed operands.
            self.report
                .compare(assemble(line, self.target), Ok(*inst), || {
                    format!("`{line}` from text")
                });
            match &answer {
                Ok(answer) if answer.bytes == inst.bytes() => {
                    descriptions::compare(inst, &self.opcodes[answer.opcode], &mut self.report);
                    // LLVM has no disassembler for gfx6 and gfx7, but its assembler prints too.
                    if !exceptions::has_decoder(self.target) && answer.text != inst.to_string() {
                        self.differ(
                            exceptions::printed(inst, &answer.text),
                            format!("print\t{inst}\t{}", answer.text),
                        );
                    }
                }
                _ => {
                    let theirs = answer
                        .as_ref()
                        .map_or_else(String::clone, |it| hex(&it.bytes));
                    self.differ(
                        exceptions::assembled(inst, &answer),
                        format!("assemble\t{line}\t{}\t{theirs}", hex(inst.bytes())),
                    );
                }
            }
        }
        Ok(())
    }

    /// Each string of bytes must have LLVM's text and size, or be no instruction for both.
    fn decoded(&mut self, inputs: &[Vec<u8>]) -> Result<()> {
        let decoder = Decoder::new(self.target)?;
        let ours: Vec<_> = inputs.iter().map(|bytes| decoder.decode(bytes)).collect();
        if !exceptions::has_decoder(self.target) {
            return self.reassembled(&Vec::from_iter(ours.into_iter().flatten()));
        }
        let mode = llvm::mode(self.target, true);
        let theirs = mode.decode(inputs)?;
        let texts: Vec<_> = theirs
            .iter()
            .map(|it| it.as_ref().map_or("-".to_owned(), |it| it.text.clone()))
            .collect();
        let is_same = |index: usize| match (&ours[index], &theirs[index]) {
            (Ok(inst), Some(answer)) => {
                inst.bytes() == answer.bytes && inst.to_string() == answer.text
            }
            (ours, theirs) => ours.is_err() && theirs.is_none(),
        };
        let (same, other): (Vec<_>, Vec<_>) = (0..inputs.len()).partition(|&index| is_same(index));
        same.iter().for_each(|_| self.report.agree());

        let sampled: Vec<_> = same.into_iter().step_by(RECORDED).collect();
        let again = |indices: &[usize]| {
            mode.assemble(&Vec::from_iter(
                indices.iter().map(|&index| texts[index].clone()),
            ))
        };
        for (&index, answer) in sampled.iter().zip(again(&sampled)?) {
            if let (Ok(answer), Ok(inst)) = (answer, &ours[index])
                && answer.bytes == inst.bytes()
                && assemble(&texts[index], self.target).is_ok()
            {
                let (processor, lanes) = (self.target.processor(), self.target.wave_size().lanes());
                writeln!(
                    self.recorded,
                    "{processor}\t{lanes}\t{}\t{}",
                    hex(&answer.bytes),
                    texts[index]
                )?;
            }
        }
        let our_texts: Vec<_> = other
            .iter()
            .map(|&index| {
                ours[index]
                    .as_ref()
                    .map_or_else(ToString::to_string, ToString::to_string)
            })
            .collect();
        let reassembled = again(&other)?
            .into_iter()
            .zip(self.ask_assembler(&our_texts)?);
        for ((&index, text), (from_theirs, from_ours)) in
            other.iter().zip(&our_texts).zip(reassembled)
        {
            let exception = exceptions::decoded(
                &ours[index],
                theirs[index].as_ref(),
                [from_ours, from_theirs],
                self.target,
            );
            self.differ(
                exception,
                format!(
                    "decode\t{}\t{text}\t{}",
                    hex(&inputs[index][..12]),
                    texts[index]
                ),
            );
        }
        Ok(())
    }

    /// Without a disassembler to ask, what we print must mean the same to LLVM's assembler.
    fn reassembled(&mut self, decoded: &[Inst]) -> Result<()> {
        let legal = decoded.iter().filter_map(|inst| {
            Some((
                inst.to_string(),
                assemble(&inst.to_string(), self.target).ok()?,
            ))
        });
        self.assembled(&Vec::from_iter(legal))
    }
}
