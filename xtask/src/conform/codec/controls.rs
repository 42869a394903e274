//! Every value of each control, printed as LLVM prints it and read back as LLVM reads it.

use std::collections::HashSet;

use amdgpu_codec::control::HardwareRegister;
use amdgpu_targets::{Features, Processor};
use anyhow::Result;
use rayon::prelude::*;

use super::{assemble, exceptions};
use crate::conform::Report;
use crate::llvm;

/// A line with a place for a number, and the step between the numbers to try. The steps are odd,
/// so that every field takes every value.
const LINES: [(&str, u32, usize); 9] = [
    ("s_waitcnt #", 0xffff, 7),
    ("s_waitcnt_depctr #", 0xffff, 7),
    ("s_delay_alu #", 0x7ff, 1),
    ("s_getreg_b32 s0, #", 0xffff, 13),
    ("s_sendmsg #", 0x7ff, 1),
    ("s_set_gpr_idx_mode #", 15, 1),
    ("ds_swizzle_b32 v0, v1 offset:#", 0xffff, 5),
    ("tbuffer_load_format_x v0, off, s[0:3], s4 format:#", 127, 1),
    ("s_getreg_b32 s0, hwreg(#)", 63, 1),
];

pub fn compare(families: &[Processor]) -> Result<Report> {
    let mut seen = HashSet::new();
    let names = |it: Processor| {
        Vec::from_iter((0..64).map(|id| HardwareRegister::decode(id, it.target()).name()))
    };
    let distinct = families.iter().filter(|it| {
        seen.insert((
            it.generation(),
            it.has(Features::GFX10_B_ENCODING),
            names(**it),
        ))
    });
    Vec::from_iter(distinct)
        .into_par_iter()
        .map(|&processor| compare_on(processor))
        .collect::<Result<Vec<_>>>()
        .map(Report::from_iter)
}

fn compare_on(processor: Processor) -> Result<Report> {
    let (target, mut report) = (processor.target(), Report::default());
    let mode = llvm::mode(target, true);
    let known = LINES
        .iter()
        .filter(|(line, ..)| assemble(&line.replace('#', "1"), target).is_ok());
    let lines: Vec<_> = known
        .flat_map(|&(line, last, step)| {
            (0..=last)
                .step_by(step)
                .map(move |it| line.replace('#', &it.to_string()))
        })
        .collect();
    let mut texts = Vec::new();
    for (line, answer) in lines.iter().zip(mode.assemble(&lines)?) {
        let (ours, answer) = (assemble(line, target), answer.map(|it| (it.bytes, it.text)));
        match (&ours, &answer) {
            (Ok(inst), Ok((bytes, text)))
                if inst.bytes() == bytes && exceptions::printed(inst, text).is_some() =>
            {
                exceptions::printed(inst, text)
                    .into_iter()
                    .for_each(|name| report.exception(name))
            }
            _ => report.compare(
                ours.map(|it| (it.bytes().to_vec(), it.to_string())),
                answer.clone(),
                || format!("`{line}` on {processor}"),
            ),
        }
        texts.extend(
            answer
                .ok()
                .map(|(_, text)| text)
                .filter(|text| !text.contains("/*")),
        );
    }
    for (text, answer) in texts.iter().zip(mode.assemble(&texts)?) {
        let ours = assemble(text, target).ok().map(|it| it.bytes().to_vec());
        report.compare(ours, answer.ok().map(|it| it.bytes), || {
            format!("`{text}` on {processor}")
        });
    }
    Ok(report)
}
