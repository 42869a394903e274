//! `gfxq asm` beside `llvm-mc`, on every distinct instruction that ships for one processor, and
//! on a file that is mostly macros.
//!
//! Both use one thread and write an ELF file, which ours also links.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use object::read::elf::ElfFile64;
use object::{LittleEndian as LE, Object, ObjectSection};

use super::check::{PROCESSOR, ROUNDS, legal_file};
use super::timing::{medians, on_one_core, run_silently};
use crate::{files, llvm};

pub fn run() -> Result<()> {
    let gfxq = super::gfxq()?;
    let (file, count) = legal_file(&gfxq)?;
    compare(
        &gfxq,
        &file,
        &format!("{count} distinct {PROCESSOR} instructions"),
    )?;
    compare(
        &gfxq,
        &files::workspace("xtask/data/macros.s"),
        "a file of macros",
    )
}

fn compare(gfxq: &Path, file: &Path, what: &str) -> Result<()> {
    let folder = files::scratch("bench")?;
    let [our_output, their_output] = ["ours.co", "theirs.o"].map(|name| folder.join(name));
    let mut ours = Command::new(gfxq);
    ours.args(["asm", "-t", PROCESSOR.name(), "-o"])
        .args([&our_output, file]);
    let mut theirs = Command::new(llvm::tool("llvm-mc"));
    theirs
        .args(["-triple=amdgcn-amd-amdhsa", "-filetype=obj"])
        .args([format!("-mcpu={PROCESSOR}"), "-o".to_owned()])
        .args([&their_output, file]);
    let [theirs, ours] = on_one_core(|| {
        medians(
            ROUNDS,
            [&mut || run_silently(&mut theirs), &mut || {
                run_silently(&mut ours)
            }],
        )
    })?;
    ensure!(
        code(&our_output)? == code(&their_output)?,
        "the code is not llvm-mc's"
    );

    println!("{what}, equal bytes, medians of {ROUNDS}");
    println!("llvm-mc -filetype=obj {:>7.1} ms", theirs * 1e3);
    println!(
        "gfxq asm              {:>7.1} ms {:>6.1}x",
        ours * 1e3,
        theirs / ours
    );
    Ok(())
}

fn code(path: &Path) -> Result<Vec<u8>> {
    let bytes = fs::read(path)?;
    let file = ElfFile64::<LE>::parse(&*bytes)?;
    let text = file.section_by_name(".text").context("there is no code")?;
    Ok(text.data()?.to_vec())
}
