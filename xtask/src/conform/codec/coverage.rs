//! Which of LLVM's real opcodes the table has, and why it lacks the others.

use std::collections::{BTreeMap, BTreeSet};

use amdgpu_codec::Decoder;
use amdgpu_targets::Processor;
use anyhow::Result;
use rayon::prelude::*;
use xtask_tables::opcodes::reference::{Opcode, Sample};

use super::{assemble, exceptions};
use crate::conform::Report;
use crate::llvm;

/// The opcodes that a processor assembles or decodes, and whether we do the same.
fn on(processor: Processor, opcodes: &[Opcode]) -> Result<(BTreeMap<usize, bool>, Report)> {
    let (mut covered, mut report) = (BTreeMap::new(), Report::default());
    for target in llvm::targets().filter(|it| it.processor() == processor) {
        let decoder = Decoder::new(target)?;
        for mode in llvm::modes(target) {
            for sample in mode
                .samples()?
                .into_iter()
                .filter(|it| !covered.contains_key(&it.opcode))
                .collect::<Vec<_>>()
            {
                let is_covered = is_covered(&sample, &opcodes[sample.opcode], decoder);
                match (is_covered, exceptions::uncovered(&sample, target)) {
                    (false, Some(name)) => report.exception(name),
                    _ => report.compare(is_covered, true, || {
                        format!("`{}` on {target}", sample.text)
                    }),
                }
                covered.insert(sample.opcode, is_covered);
            }
        }
    }
    Ok((covered, report))
}

fn is_covered(sample: &Sample, opcode: &Opcode, decoder: Decoder) -> bool {
    let target = decoder.target();
    if opcode.image.is_empty() {
        return match sample.assembles {
            true => assemble(&sample.line(), target).is_ok_and(|inst| inst.bytes() == sample.bytes),
            false => decoder
                .decode(&sample.bytes)
                .is_ok_and(|inst| inst.bytes() == sample.bytes),
        };
    }
    let a16 = if opcode.image.iter().any(|it| it == "a16") {
        " a16"
    } else {
        ""
    };
    let text = sample.text.clone() + a16;
    // A sample of an image has sizes that its modifiers do not ask for, so that alone may be wrong.
    let mut checker = amdgpu_operands::asm::LineChecker::new(target);
    let is_about_sizes = |text: String| {
        ["ask for", "dmask:", "dim:", "a16"]
            .iter()
            .any(|it| text.contains(it))
    };
    checker
        .check(&text)
        .is_some_and(|line| line.findings().all(|it| is_about_sizes(it.to_string())))
}

pub fn compare(families: &[Processor], opcodes: &[Opcode]) -> Result<Report> {
    let parts = families
        .par_iter()
        .with_max_len(1)
        .map(|&processor| on(processor, opcodes))
        .collect::<Result<Vec<_>>>()?;
    let all = parts.iter().flat_map(|(covered, _)| covered);
    let covered: BTreeSet<_> = all
        .filter(|(_, is_covered)| **is_covered)
        .map(|(opcode, _)| *opcode)
        .collect();
    let real: Vec<_> = (0..opcodes.len())
        .filter(|&it| opcodes[it].size != 0)
        .collect();
    let mut rest: BTreeMap<&str, usize> = BTreeMap::new();
    for &opcode in real.iter().filter(|it| !covered.contains(it)) {
        *rest.entry(reason(&opcodes[opcode])).or_default() += 1;
    }
    let mut report: Report = parts.into_iter().map(|(_, report)| report).collect();
    report.note(format!(
        "{} of LLVM's {} real opcodes are covered; the others are {rest:?}",
        covered.len(),
        real.len()
    ));
    Ok(report)
}

fn reason(opcode: &Opcode) -> &'static str {
    if opcode.name.contains("_pad_s_nop") {
        "a branch and an s_nop in one"
    } else if opcode.name.contains("_DOT2C_") && opcode.name.ends_with("gfx1250") {
        "a v_dual_dot2acc that gfx125x lacks"
    } else {
        "neither assembled nor decoded on any processor"
    }
}
