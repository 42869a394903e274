//! Objects for PAL, Mesa and no OS: what we read of each function, beside what `llc` says of it.

use std::collections::HashMap;
use std::fmt::Write;

use amdgpu_object::{CodeObject, Kernel, Policy};
use amdgpu_regs::budget::Budget;
use amdgpu_targets::{Features, Generation, Target};
use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use rayon::prelude::*;

use super::Args;
use super::report::Report;
use crate::llvm;

/// The triple, and whether it is version 3 of PAL's metadata.
const FORMATS: [(&str, bool); 4] = [
    ("amdgcn--amdpal", false),
    ("amdgcn--amdpal", true),
    ("amdgcn--mesa3d", false),
    ("amdgcn--", false),
];
const PAL_3: &str =
    "!amdgpu.pal.metadata.msgpack = !{!0}\n!0 = !{!\"\\81\\AEamdpal.version\\92\\03\\00\"}\n";

pub fn compare(args: &Args) -> Result<Report> {
    // Without `--full`, the formats take turns.
    let targets = llvm::targets().enumerate().flat_map(|(index, target)| {
        let formats = (0..FORMATS.len()).filter(move |it| args.full || (index + it) % 3 == 0);
        formats.map(move |format| (target, format, (index * FORMATS.len() + format) as u64))
    });
    let cases = Vec::from_iter(targets).into_par_iter();
    let reports = cases.map(|(target, format, seed)| compare_module(target, FORMATS[format], seed));
    let mut report = Report::default();
    for part in reports.collect::<Result<Vec<_>>>()? {
        report.merge(part);
    }
    Ok(report)
}

fn compare_module(target: Target, (triple, is_pal_3): (&str, bool), seed: u64) -> Result<Report> {
    let is_pal = triple.ends_with("pal");
    let source =
        module(target, is_pal, &mut Rng::with_seed(seed)) + if is_pal_3 { PAL_3 } else { "" };
    let ([cpu, features], triple_flag) = (llvm::target_flags(target), format!("-mtriple={triple}"));
    let compile = |kind| {
        let answer = llvm::run("llc", &[&triple_flag, &cpu, &features, kind], &source)?;
        ensure!(answer.succeeded, "{target} {triple}: {}", answer.stderr);
        Ok(answer)
    };
    let (said, file) = (
        figures(&compile("-filetype=asm")?.text()),
        compile("-filetype=obj")?.stdout,
    );
    let (object, mut report) = (CodeObject::parse(&file)?, Report::default());
    let kernels = object.kernels()?;
    report.compare(kernels.len(), said.len(), || {
        format!("{target} {triple}: functions")
    });
    for (kernel, review) in kernels.iter().zip(Policy::new().review(&object, &kernels)?) {
        let case = |what: &str| format!("{target} {triple} {is_pal_3} {}: {what}", kernel.name());
        let said = said
            .get(kernel.name())
            .with_context(|| case("llc has no such function"))?;
        let faults = Vec::from_iter(review.findings.iter().map(ToString::to_string));
        report.compare(faults, Vec::new(), || case("findings"));
        for (key, ours, block) in our_figures(kernel, is_pal)? {
            let theirs = *said.get(key).with_context(|| case(key))?;
            if key == "LDSByteSize" && block == 1280 && ours == theirs.div_ceil(2048) * block {
                report.exception("lds-blocks-of-2048");
                continue;
            }
            report.compare(ours, theirs.next_multiple_of(block), || case(key));
        }
        report.compare(kernel.target().wave_size(), target.wave_size(), || {
            case("wave size")
        });
    }
    Ok(report)
}

/// Each figure by the name in `llc`'s comments, with the block that the format counts it in.
fn our_figures(kernel: &Kernel<'_>, is_pal: bool) -> Result<Vec<(&'static str, u32, u32)>> {
    let (target, usage) = (kernel.target(), kernel.usage());
    let (budget, is_at_least) = (Budget::new(target), |it| {
        target.generation().is_at_least(it)
    });
    let mut ours = vec![(INSTRUCTIONS, kernel.program()?.steps().len() as u32, 1)];
    if kernel.name() == "function" {
        let block = if is_pal {
            1
        } else {
            budget.vgpr_encoding_granule()
        };
        ours.push(("NumVgprs", usage.vgprs(), block));
        return Ok(ours);
    }
    let scratch_block = if is_at_least(Generation::Gfx11) {
        256
    } else {
        1024
    } / target.wave_size().lanes();
    let [vgpr_block, sgpr_block, scratch_block] = match is_pal {
        true => [1, 1, 16],
        false => [
            budget.vgpr_encoding_granule(),
            budget.sgpr_encoding_granule(),
            scratch_block,
        ],
    };
    ours.push(("NumVGPRsForWavesPerEU", usage.vgprs(), vgpr_block));
    ours.push((
        "ScratchSize",
        kernel.scratch_bytes().unwrap_or(0),
        scratch_block,
    ));
    if is_pal || !is_at_least(Generation::Gfx10) {
        ours.push((
            "NumSGPRsForWavesPerEU",
            usage.sgprs().unwrap_or(0),
            sgpr_block,
        ));
    }
    if matches!(kernel.name(), "cs" | "kernel") {
        ours.push((
            "LDSByteSize",
            usage.lds_bytes(),
            target.lds_encoding_granule_bytes(),
        ));
    }
    Ok(ours)
}

const INSTRUCTIONS: &str = "instructions";

type Figures = HashMap<String, u32>;

/// The comments `; Name: number` after each function, and the count of its instructions.
fn figures(assembly: &str) -> HashMap<String, Figures> {
    let functions = assembly.split("-- Begin function ").skip(1).map(|text| {
        let statements = text.lines().filter_map(|line| line.strip_prefix('\t'));
        let count = statements
            .filter(|it| it.starts_with(|it: char| it.is_ascii_lowercase()))
            .count();
        let pairs = text.lines().filter_map(|line| {
            let (key, rest) = line.strip_prefix("; ")?.split_once([':', '='])?;
            Some((
                key.trim().to_owned(),
                rest.split_whitespace().next()?.parse().ok()?,
            ))
        });
        (
            text.lines().next().unwrap_or_default().to_owned(),
            pairs
                .chain([(INSTRUCTIONS.to_owned(), count as u32)])
                .collect(),
        )
    });
    functions.collect()
}

/// A function for each stage, each with its own registers and scratch, and a divergent branch.
fn module(target: Target, is_pal: bool, rng: &mut Rng) -> String {
    let mut functions = vec![("cs", "amdgpu_cs"), ("function", "amdgpu_gfx")];
    if !target.has(Features::GFX90A_INSTS) && !target.has(Features::GFX1250_INSTS) {
        functions.extend([
            ("ps", "amdgpu_ps"),
            ("gs", "amdgpu_gs"),
            ("hs", "amdgpu_hs"),
            ("vs", "amdgpu_vs"),
        ]);
    }
    // PAL has one compute stage, so a kernel would take the place of the shader.
    if !is_pal {
        functions.push(("kernel", "amdgpu_kernel"));
    }
    rng.shuffle(&mut functions);
    let mut text = String::new();
    for (name, convention) in functions {
        let (vgpr, sgpr, words) = (rng.u32(10..39), rng.u32(8..29), rng.u32(2..200));
        let (argument, index) = match name {
            "kernel" => ("", "call i32 @llvm.amdgcn.workitem.id.x()"),
            _ => ("i32 %x", "add i32 %x, 1"),
        };
        let lds = match name {
            "cs" | "kernel" => format!(
                "%l = getelementptr i32, ptr addrspace(3) @{name}.lds, i32 %i\nstore volatile i32 %v, ptr addrspace(3) %l"
            ),
            _ => String::new(),
        };
        // Writing to a string cannot fail.
        let _ = writeln!(
            text,
            "@{name}.lds = internal addrspace(3) global [{} x i32] poison
             define {convention} void @{name}({argument}) {{
               %a = alloca [{words} x i32], addrspace(5)
               %i = {index}
               %c = icmp ult i32 %i, 9
               br i1 %c, label %some, label %all
             some:
               %p = getelementptr i32, ptr addrspace(5) %a, i32 %i
               %v = load volatile i32, ptr addrspace(5) %p
               store volatile i32 %v, ptr addrspace(5) %a
               {lds}
               br label %all
             all:
               call void asm sideeffect \"v_mov_b32 v{vgpr}, 0\", \"~{{v{vgpr}}},~{{s{sgpr}}}\"()
               ret void
             }}",
            rng.u32(1..4000)
        );
    }
    text
}
