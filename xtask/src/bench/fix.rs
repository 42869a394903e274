//! A whole run of `gfxq fix` beside `llvm-objdump -d` on the same file.

use std::fs;
use std::process::Command;

use amdgpu_asm::{FixOptions, Fixed};
use amdgpu_object::CodeObject;
use anyhow::{Context, Result};

use super::timing::{medians, on_one_core, run_silently};
use crate::conform::without_waits;
use crate::corpus::Package;
use crate::llvm;

const ROUNDS: usize = 7;

pub fn run() -> Result<()> {
    let gfxq = super::gfxq()?;
    let mut inputs = Vec::new();
    let library = fs::read(&Package::Rocrand.libraries()?[0])?;
    for bundle in amdgpu_object::bundles(&library) {
        for object in bundle?.code_objects() {
            let object = object?;
            if ["gfx90a", "gfx1030"].contains(&object.target_id().processor().name()) {
                let name = format!("rocRAND for {}", object.target_id());
                inputs.push((format!("{name}, as shipped"), object.bytes().to_vec()));
                inputs.push((
                    format!("{name}, without its waits"),
                    without_waits(&object)?.context("its code cannot move")?.0,
                ));
            }
        }
    }
    inputs.push((
        "the first of aiter's objects that needs mending".into(),
        faulty_by_hand()?,
    ));
    let folder = tempfile::tempdir()?;
    let (input, output) = (folder.path().join("in.co"), folder.path().join("out.co"));
    on_one_core(|| {
        for (name, bytes) in &inputs {
            fs::write(&input, bytes)?;
            let [ours, theirs] = medians(
                ROUNDS,
                [
                    &mut || {
                        run_silently(
                            Command::new(&gfxq)
                                .arg("fix")
                                .arg(&input)
                                .arg("-o")
                                .arg(&output),
                        )
                    },
                    &mut || {
                        run_silently(
                            Command::new(llvm::tool("llvm-objdump"))
                                .arg("-d")
                                .arg(&input),
                        )
                    },
                ],
            )?;
            println!(
                "{name}: fix {ours:.4} s, llvm-objdump -d {theirs:.3} s, {:.1} times",
                theirs / ours
            );
        }
        Ok(())
    })
}

fn faulty_by_hand() -> Result<Vec<u8>> {
    for path in Package::Aiter.code_objects()? {
        let bytes = fs::read(path)?;
        if !Fixed::of_object(&CodeObject::parse(&bytes)?, FixOptions::new())?
            .fixes()
            .is_empty()
        {
            return Ok(bytes);
        }
    }
    anyhow::bail!("none of aiter's objects needs mending")
}
