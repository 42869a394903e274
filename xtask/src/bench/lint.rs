//! `gfxq lint` with every code rule beside `llvm-objdump -d`, and how its time grows with a kernel.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use amdgpu_targets::Generation;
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
        beside_llvm(&gfxq, "rocRAND", rocrand, |_| true)?;
        beside_llvm(&gfxq, "bitsandbytes, CDNA", &bitsandbytes, |it| {
            it < Generation::Gfx10
        })?;
        beside_llvm(&gfxq, "bitsandbytes, RDNA", &bitsandbytes, |it| {
            it >= Generation::Gfx10
        })?;
        scaling(&gfxq)?;
        hard_cases(&gfxq)
    })
}

fn command(gfxq: &Path, args: &[&str], files: &[PathBuf]) -> Command {
    let mut command = Command::new(gfxq);
    command.args(args).args(files);
    command
}

fn beside_llvm(
    gfxq: &Path,
    name: &str,
    library: &Path,
    is_wanted: fn(Generation) -> bool,
) -> Result<()> {
    let (folder, file) = (tempfile::tempdir()?, fs::read(library)?);
    let (mut objects, mut instructions) = (Vec::new(), 0);
    for bundle in amdgpu_object::bundles(&file) {
        for object in bundle?.code_objects() {
            let (object, path) = (object?, folder.path().join(format!("{}.co", objects.len())));
            if !is_wanted(object.target_id().processor().generation()) {
                continue;
            }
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
        [folder.path().join("few.co")],
        [folder.path().join("many.co")],
    );
    fs::write(&few[0], assembled(&kernel("k", &LOOPS.repeat(FEW_LOOPS)))?)?;
    fs::write(
        &many[0],
        assembled(&kernel("k", &LOOPS.repeat(FEW_LOOPS * 10)))?,
    )?;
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

/// Shapes of code on which a plain analysis takes far longer than the code is long.
fn hard_cases(gfxq: &Path) -> Result<()> {
    let block = |index: usize| {
        let (result, earlier) = (2 + index % 200, index.saturating_sub(1));
        format!(".L{index}: global_load_dword v{result}, v0, s[0:1]\ns_cbranch_execz .L{earlier}\n")
    };
    let chain = kernel("k", &String::from_iter((0..2800).map(block)));
    let call = "s_getpc_b64 s[4:5]\ns_add_u32 s4, s4, f@rel32@lo+4\ns_addc_u32 s5, s5, f@rel32@hi+12\ns_swappc_b64 s[30:31], s[4:5]\n";
    let body = String::from_iter((0..7000).map(|index| {
        format!(
            "v_add_u32 v{}, v{}, v0\n",
            1 + (index + 1) % 30,
            1 + index % 30
        )
    }));
    let callers = String::from_iter((0..700).map(|index| kernel(&format!("k{index}"), call)));
    let callers = format!(
        ".type f,@function\nf: s_waitcnt 0\n{body}s_setpc_b64 s[30:31]\n.size f, .-f\n{callers}"
    );
    let folder = tempfile::tempdir()?;
    let file = [folder.path().join("hard.co")];
    for (name, source) in [
        ("2,800 blocks that each branch back", chain),
        (
            "700 kernels that call a function of 7,000 instructions",
            callers,
        ),
    ] {
        fs::write(&file[0], assembled(&source)?)?;
        let [lint, pressure] = medians(
            ROUNDS,
            [
                &mut || run_silently(&mut command(gfxq, &["lint"], &file)),
                &mut || run_silently(&mut command(gfxq, &["pressure"], &file)),
            ],
        )?;
        println!("{name}: lint {lint:.3} s, pressure {pressure:.3} s");
    }
    Ok(())
}

fn kernel(name: &str, code: &str) -> String {
    format!(
        ".text\n.globl {name}\n.p2align 8\n{name}:\n{code}s_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel {name}\n\
         .amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_group_segment_fixed_size 1024\n.amdhsa_next_free_vgpr 208\n\
         .amdhsa_next_free_sgpr 32\n.amdhsa_accum_offset 208\n.end_amdhsa_kernel\n"
    )
}

fn assembled(source: &str) -> Result<Vec<u8>> {
    let answer = llvm::run(
        "llvm-mc",
        &["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-filetype=obj"],
        source,
    )?;
    ensure!(answer.succeeded, "{}", answer.stderr);
    // Calls lead nowhere until they are linked.
    llvm::link(&answer.stdout)
}
