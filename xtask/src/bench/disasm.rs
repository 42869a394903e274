//! `gfxq disasm` beside `llvm-objdump -d` on one core.

use std::path::{Path, PathBuf};
use std::process::Command;

use amdgpu_targets::Processor;
use anyhow::{Result, ensure};
use serde_json::Value;

use super::timing::{medians, on_one_core, run_silently};
use crate::corpus::Package;
use crate::{files, llvm};

const PROCESSOR: Processor = Processor::Gfx90a;
const ROUNDS: usize = 15;

/// The code objects for one processor in one of bitsandbytes' libraries, each in a file.
fn objects() -> Result<Vec<PathBuf>> {
    let is_rocm = |it: &PathBuf| {
        it.file_name()
            .is_some_and(|name| name.to_string_lossy().contains("rocm"))
    };
    let (folder, mut paths) = (files::scratch("bench")?, Vec::new());
    for library in Package::Bitsandbytes
        .libraries()?
        .into_iter()
        .filter(is_rocm)
        .take(1)
    {
        for bundle in amdgpu_object::bundles(&std::fs::read(library)?) {
            for object in bundle?.code_objects() {
                let (object, path) = (object?, folder.join(format!("disasm-{}.co", paths.len())));
                if object.target_id().processor() == PROCESSOR {
                    files::write(&path, object.bytes())?;
                    paths.push(path);
                }
            }
        }
    }
    Ok(paths)
}

fn command(program: impl AsRef<Path>, args: &[&str], paths: &[PathBuf]) -> Command {
    let mut command = Command::new(program.as_ref());
    command.args(args).args(paths);
    command
}

/// Fails unless both print the same instructions, and gives their number.
fn equal_listings(mut ours: Command, mut theirs: Command) -> Result<usize> {
    let (json, listing) = (
        ours.output()?.stdout,
        String::from_utf8(theirs.output()?.stdout)?,
    );
    let ours = serde_json::Deserializer::from_slice(&json).into_iter::<Value>();
    let ours: Vec<_> = ours
        .map(|line| Ok(line?["text"].as_str().unwrap_or_default().to_owned()))
        .collect::<Result<_>>()?;
    let theirs = listing
        .lines()
        .filter_map(|line| Some(line.strip_prefix('\t')?.split_once("//")?.0.trim()));
    ensure!(
        ours.iter().map(String::as_str).eq(theirs),
        "the listings differ"
    );
    Ok(ours.len())
}

pub fn run() -> Result<()> {
    let (gfxq, paths) = (super::gfxq()?, objects()?);
    let objdump = || command(llvm::tool("llvm-objdump"), &["-d"], &paths);
    let json = || command(&gfxq, &["disasm", "--json"], &paths);
    let count = equal_listings(json(), objdump())?;
    let [theirs, text, as_json] = on_one_core(|| {
        medians(
            ROUNDS,
            [
                &mut || run_silently(&mut objdump()),
                &mut || run_silently(&mut command(&gfxq, &["disasm"], &paths)),
                &mut || run_silently(&mut json()),
            ],
        )
    })?;
    println!("{count} {PROCESSOR} instructions, equal text, one core, medians of {ROUNDS}");
    println!("llvm-objdump -d        {:>7.1} ms", theirs * 1e3);
    for (name, ours) in [("gfxq disasm", text), ("gfxq disasm --json", as_json)] {
        println!("{name:<22} {:>7.1} ms {:>6.1}x", ours * 1e3, theirs / ours);
    }
    #[cfg(feature = "peers")]
    super::decoder::run(PROCESSOR, &paths)?;
    Ok(())
}
