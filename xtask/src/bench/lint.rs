//! `gfxq lint` with every code rule beside `llvm-objdump -d`, and how its time grows with a kernel.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::timing::{medians, on_one_core, run_silently};
use crate::corpus::Package;
use crate::llvm;

const ROUNDS: usize = 3;
/// The loops in the smaller of two generated kernels. The larger has ten times as many.
const FEW_LOOPS: usize = 5_000;

/// Two nested loops with a branch, and loads that are outstanding over their back edges.
const LOOPS: &str = "\
1: global_load_dword v1, v0, s[0:1]
2: ds_read_b32 v2, v0
   s_cbranch_execz 3f
   global_load_dword v3, v0, s[0:1]
3: s_waitcnt lgkmcnt(0)
   v_add_u32 v4, v2, v0
   v_cmp_eq_u32 vcc, v4, v0
   s_cbranch_vccnz 2b
   s_waitcnt vmcnt(0)
   v_add_u32 v0, v1, v3
   global_load_dword v5, v0, s[0:1]
   s_cbranch_vccz 1b
";

pub fn run() -> Result<()> {
    let gfxq = super::gfxq()?;
    let bitsandbytes = Package::Bitsandbytes
        .folder()?
        .join("bitsandbytes/libbitsandbytes_rocm72.so");
    let rocrand = &Package::Rocrand.libraries()?[0];
    on_one_core(|| {
        beside_llvm(&gfxq, "rocRAND", rocrand)?;
        beside_llvm(&gfxq, "bitsandbytes", &bitsandbytes)?;
        scaling(&gfxq)
    })
}

fn command(gfxq: &Path, args: &[&str], files: &[PathBuf]) -> Command {
    let mut command = Command::new(gfxq);
    command.args(args).args(files);
    command
}

fn beside_llvm(gfxq: &Path, name: &str, library: &Path) -> Result<()> {
    let (folder, file) = (tempfile::tempdir()?, fs::read(library)?);
    let (mut objects, mut instructions) = (Vec::new(), 0);
    for bundle in amdgpu_object::bundles(&file) {
        for object in bundle?.code_objects() {
            let (object, path) = (object?, folder.path().join(format!("{}.co", objects.len())));
            for kernel in object.kernels()? {
                instructions += kernel.program()?.steps().len();
            }
            fs::write(&path, object.bytes())?;
            objects.push(path);
        }
    }
    let [ours, without_code, theirs] = medians(
        ROUNDS,
        [
            &mut || run_silently(&mut command(gfxq, &["lint"], &objects)),
            &mut || run_silently(&mut command(gfxq, &["lint", "--no-code"], &objects)),
            &mut || {
                run_silently(
                    Command::new(llvm::tool("llvm-objdump"))
                        .arg("-d")
                        .args(&objects),
                )
            },
        ],
    )?;
    println!(
        "{name}, {instructions} instructions: lint {ours:.3} s on one core ({without_code:.3} s with --no-code), llvm-objdump -d {theirs:.2} s, {:.1} times",
        theirs / ours
    );
    Ok(())
}

fn scaling(gfxq: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (few, many) = (
        [folder.path().join("few.o")],
        [folder.path().join("many.o")],
    );
    fs::write(&few[0], kernel_with(FEW_LOOPS)?)?;
    fs::write(&many[0], kernel_with(FEW_LOOPS * 10)?)?;
    for subcommand in ["lint", "pressure"] {
        let [few, many] = medians(
            ROUNDS,
            [
                &mut || run_silently(&mut command(gfxq, &[subcommand], &few)),
                &mut || run_silently(&mut command(gfxq, &[subcommand], &many)),
            ],
        )?;
        println!(
            "{subcommand}, one kernel of {FEW_LOOPS} nested loops: {few:.3} s; of ten times as many: {many:.3} s, {:.1} times as long",
            many / few
        );
    }
    Ok(())
}

fn kernel_with(loops: usize) -> Result<Vec<u8>> {
    let source = format!(
        ".globl k\n.p2align 8\nk:\n{}s_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k\n.amdhsa_user_sgpr_kernarg_segment_ptr 1\n\
         .amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8\n.amdhsa_accum_offset 8\n.end_amdhsa_kernel\n",
        LOOPS.repeat(loops)
    );
    let answer = llvm::run(
        "llvm-mc",
        &["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-filetype=obj"],
        source,
    )?;
    ensure!(answer.succeeded, "{}", answer.stderr);
    Ok(answer.stdout)
}
