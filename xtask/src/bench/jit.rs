//! From nothing to a loadable code object: the `jit` example's kernel, beside `llvm-mc` and `ld.lld`.
//!
//! Our time includes parsing the signature, the layout, allocating registers and inserting the waits. LLVM is given the
//! finished source, with the waits in it.

use std::hint::black_box;
use std::process::Command;

use amdgpu_targets::Processor;
use anyhow::Result;

use super::timing::{medians, run_silently};
use crate::{files, jit, llvm};

const BUILDS: u32 = 1000;

pub fn run() -> Result<()> {
    let folder = files::scratch("bench")?;
    let [source, object, linked] = ["jit.s", "jit.o", "jit.co"].map(|name| folder.join(name));
    for target in [Processor::Gfx942, Processor::Gfx1100].map(Processor::target) {
        files::write(&source, jit::source(&jit::code_object(target)?)?)?;
        let mut assemble = Command::new(llvm::tool("llvm-mc"));
        assemble
            .args(["-triple=amdgcn-amd-amdhsa", "-filetype=obj"])
            .args(llvm::target_flags(target));
        assemble.arg(&source).arg("-o").arg(&object);
        let mut link = Command::new(llvm::tool("ld.lld"));
        link.arg("-shared").arg(&object).arg("-o").arg(&linked);

        let [ours, theirs] = medians(
            21,
            [
                &mut || {
                    (0..BUILDS).try_for_each(|_| {
                        jit::code_object(black_box(target)).map(|file| _ = black_box(file))
                    })
                },
                &mut || run_silently(&mut assemble).and_then(|()| run_silently(&mut link)),
            ],
        )?;
        let ours = ours / f64::from(BUILDS);
        println!(
            "{target}: builder {:.1} µs, llvm-mc and ld.lld {:.1} ms, {:.0} times faster",
            ours * 1e6,
            theirs * 1e3,
            theirs / ours
        );
    }
    Ok(())
}
