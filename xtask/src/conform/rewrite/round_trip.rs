//! A lifted object comes back the same, and still leads to the same places once its code has moved.

use amdgpu_analysis::Program;
use amdgpu_asm::Assembler;
use amdgpu_asm::lift::{LiftError, Module, Remark};
use amdgpu_codec::{Inst, Operation};
use amdgpu_object::CodeObject;
use anyhow::{Context, Result, ensure};
use strum::IntoEnumIterator;

use super::for_each;
use super::loaded::Loaded;
use crate::conform::{Args, Report, linker};
use crate::corpus::Package;
use crate::llvm;

/// `llvm-mc` takes most of the time, so it gets one object in so many.
const LLVM_STRIDE: usize = 4;
/// What is inserted, which no shipped kernel has.
const MARKER: &str = "s_incperflevel 7";

#[derive(Default)]
struct Outcome {
    report: Report,
    refusal: Option<String>,
    is_pinned: bool,
}

pub fn compare(args: &Args) -> Result<Report> {
    let mut report = Report::default();
    for package in Package::iter() {
        let outcomes = for_each(package, args, |index, name, object| {
            round_trip(name, object, index % LLVM_STRIDE == 0)
        })?;
        let refusals = Vec::from_iter(outcomes.iter().filter_map(|it| it.refusal.clone()));
        let (count, pinned) = (
            outcomes.len(),
            outcomes.iter().filter(|it| it.is_pinned).count(),
        );
        report.note(format!(
            "{package}: {count} code objects, {} refused, {pinned} with code that cannot move",
            refusals.len()
        ));
        report.compare(refusals.len() * 100 <= count, true, || {
            format!("at most 1% of {package} is refused: {:?}", refusals[0])
        });
        outcomes.into_iter().for_each(|it| report.merge(it.report));
    }
    Ok(report)
}

fn round_trip(name: &str, object: &CodeObject<'_>, asks_llvm: bool) -> Result<Outcome> {
    let lifted = Module::lift(object)
        .and_then(|mut it| Ok::<_, LiftError>((it.source()?, it.code_object()?, it)));
    let (source, written, module) = match lifted {
        Ok(lifted) => lifted,
        Err(error) => {
            return Ok(Outcome {
                refusal: Some(format!("{name}: {error}")),
                ..Outcome::default()
            });
        }
    };
    let assemble = |text: &str| Assembler::new().assemble("lifted.s", text.as_bytes());
    let mut copies = vec![
        ("written again", written),
        ("assembled", assemble(&source)?.into_object()),
    ];
    if asks_llvm {
        copies.push(("assembled by LLVM", with_llvm(&source)?));
    }
    let (original, mut report) = (Loaded::read(object.bytes())?, Report::default());
    for (how, copy) in copies {
        report.compare(Loaded::read(&copy)?.difference(&original), None, || {
            format!("{name}, {how}")
        });
    }
    let is_pinned = module
        .remarks()
        .iter()
        .any(|it| matches!(it, Remark::Unfollowed { .. }));
    if !is_pinned {
        let moved = assemble(&with_markers(&source, object)?)?.into_object();
        report.compare(
            first_astray(&CodeObject::parse(&moved)?, object)?,
            None,
            || format!("{name}, moved"),
        );
    }
    Ok(Outcome {
        report,
        refusal: None,
        is_pinned,
    })
}

/// Assembles and links with the flags that the source's first line gives.
fn with_llvm(source: &str) -> Result<Vec<u8>> {
    let flags = source
        .lines()
        .next()
        .and_then(|it| it.strip_prefix("// For llvm-mc: "));
    let flags = flags.context("the source names no flags")?.split(' ');
    let answer = llvm::run(
        "llvm-mc",
        &Vec::from_iter(flags.chain(["-filetype=obj"])),
        source,
    )?;
    ensure!(answer.succeeded, "llvm-mc: {:.600}", answer.stderr);
    linker::lld(&answer.stdout)
}

/// The source with an instruction more after each `s_getpc_b64` and each hundredth other one.
fn with_markers(source: &str, object: &CodeObject<'_>) -> Result<String> {
    let preloads = |kernel: &amdgpu_object::Kernel<'_>| {
        kernel.entry_layout().is_ok_and(|it| it.preload().is_some())
    };
    // The first 256 bytes of a kernel with preloaded arguments cannot grow.
    let spared = if object.kernels()?.iter().any(preloads) {
        64
    } else {
        0
    };
    let (mut text, mut count) = (String::new(), 0);
    for line in source.lines() {
        let is_instruction = line.starts_with('\t') && !line.starts_with("\t.");
        count = if line.starts_with(".type") {
            0
        } else {
            count + usize::from(is_instruction)
        };
        if is_instruction && count > spared && (count % 100 == 1 || line.contains("@rel")) {
            text.extend(["\t", MARKER, "\n"]);
        }
        text.extend([line, "\n"]);
    }
    Ok(text)
}

/// The first kernel that does not run the same instructions, with the same branches and callees.
fn first_astray(moved: &CodeObject<'_>, original: &CodeObject<'_>) -> Result<Option<String>> {
    for (ours, theirs) in moved.kernels()?.iter().zip(original.kernels()?) {
        if outline(&ours.program()?) != outline(&theirs.program()?) {
            return Ok(Some(theirs.name().to_owned()));
        }
    }
    Ok(None)
}

/// Each reachable instruction less its distances, and for a branch the number of its target.
fn outline(program: &Program) -> Vec<(Inst, Option<usize>)> {
    let is_added = |inst: &Inst| {
        inst.opcode().operation() == Some(Operation::Nop)
            || MARKER.starts_with(inst.opcode().mnemonic())
    };
    let steps = Vec::from_iter(program.steps().iter().filter(|it| !is_added(it.inst())));
    let mut since_pc = usize::MAX;
    let outline = steps.iter().map(|step| {
        let inst = *step.inst();
        since_pc = if inst.opcode().operation() == Some(Operation::GetPc) {
            0
        } else {
            since_pc.saturating_add(1)
        };
        let target = inst.branch_target(step.address());
        let plain = match since_pc {
            1..=6 => inst.with_literal(0).ok(),
            _ => None,
        };
        (
            inst.with_branch_offset(0).or(plain).unwrap_or(inst),
            target.map(|target| steps.partition_point(|it| it.address() < target)),
        )
    });
    outline.collect()
}
