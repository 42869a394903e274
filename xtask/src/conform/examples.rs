//! The examples run, and the JIT's code object is what `llvm-mc` and `ld.lld` make of its kernel.

use amdgpu_targets::{Generation, Target};
use anyhow::{Result, ensure};
use rayon::prelude::*;
use xshell::{Shell, cmd};

use super::{Args, Report, linker};
use crate::{files, jit, llvm};

pub fn compare(_: &Args) -> Result<Report> {
    let shell = Shell::new()?;
    shell.change_dir(files::workspace(""));
    let built = super::build_programs()?;

    let mut report = Report::default();
    // `jit` and `emulator` check their own results. Then 1,000 in workgroups of 256, and
    // 1,536 VGPRs for ten waves, in blocks of 24.
    for (name, line) in [
        ("jit", "0 AGPRs, no faults"),
        ("matmul", "8 waves per SIMD, no spills"),
        ("emulator", "built for gfx1200: 1500 right results"),
        ("runtime", "hidden_block_count_x    [04, 00, 00, 00]"),
        ("tuner", "gfx1100   144 VGPRs"),
    ] {
        let example = built.join("examples").join(name);
        let printed = cmd!(shell, "{example}").read()? + "\n";
        report.compare(printed.contains(line), true, || {
            format!("the {name} example prints {line:?}")
        });
    }
    // LLVM 22 has no ELF flags for the retired gfx940 and gfx941.
    let targets: Vec<_> = llvm::targets()
        .filter(|it| it.processor().llvm_name() == it.processor().name())
        .filter(|it| it.generation().is_at_least(Generation::Gfx9))
        .collect();
    let parts: Result<Vec<_>> = targets.into_par_iter().map(compare_jit).collect();
    parts?.into_iter().for_each(|part| report.merge(part));
    Ok(report)
}

fn compare_jit(target: Target) -> Result<Report> {
    let ours = jit::code_object(target)?;
    let [cpu, features] = llvm::target_flags(target);
    let flags = [
        "-triple=amdgcn-amd-amdhsa",
        "-filetype=obj",
        &cpu,
        &features,
    ];
    let answer = llvm::run("llvm-mc", &flags, jit::source(&ours)?)?;
    ensure!(answer.succeeded, "{target}: {}", answer.stderr);
    linker::compare_with_lld(
        &format!("the JIT's kernel for {target}"),
        &ours,
        &answer.stdout,
    )
}
