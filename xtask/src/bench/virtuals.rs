//! `gfxq asm` on shipped kernels that were lifted to virtual registers, beside `llvm-mc` on the same
//! kernels with their own registers.
//!
//! Ours parses, allocates, mends and links. LLVM only assembles.

use std::fs;
use std::process::Command;

use amdgpu_asm::lift::Module;
use anyhow::Result;

use super::timing::{medians, on_one_core, run_silently};
use crate::corpus::Package;
use crate::{files, llvm};

const ROUNDS: usize = 5;

pub fn run() -> Result<()> {
    let (gfxq, folder) = (super::gfxq()?, files::scratch("bench")?);
    let [named, lifted, output] = ["named.s", "virtual.s", "virtual.co"].map(|it| folder.join(it));
    let library = fs::read(&Package::Rocrand.libraries()?[0])?;
    for bundle in amdgpu_object::bundles(&library) {
        for object in bundle?.code_objects() {
            let object = object?;
            if !["gfx90a", "gfx1030"].contains(&object.target_id().processor().name()) {
                continue;
            }
            let mut module = Module::lift(&object)?;
            files::write(&named, module.source()?)?;
            files::write(&lifted, module.virtual_source()?)?;
            let (mut ours, mut theirs) = (Command::new(&gfxq), Command::new(llvm::tool("llvm-mc")));
            ours.args(["asm", "-o"]).args([&output, &lifted]);
            theirs.args(llvm::target_flags(object.target_id().into()));
            theirs
                .args(["-triple=amdgcn-amd-amdhsa", "-filetype=obj", "-o"])
                .args([&output, &named]);
            let [ours, theirs] = on_one_core(|| {
                medians(
                    ROUNDS,
                    [&mut || run_silently(&mut ours), &mut || {
                        run_silently(&mut theirs)
                    }],
                )
            })?;
            println!(
                "rocRAND for {}: gfxq asm {:.0} ms, llvm-mc {:.0} ms, {:.1} times",
                object.target_id(),
                ours * 1e3,
                theirs * 1e3,
                theirs / ours
            );
        }
    }
    Ok(())
}
