//! `gfxq inspect --json` on rocSPARSE beside LLVM's tools, and how its time and memory grow.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::timing::{medians, run_silently};
use crate::corpus::Package;
use crate::llvm;

const DATA_LIMIT_MIB: u32 = 256;
const ROUNDS: usize = 3;
/// The kernels in the smaller of two generated objects. The larger has ten times as many.
const FEW_KERNELS: usize = 5_000;
const DENSE_FILES: usize = 100;
/// How often a library's compressed bundles are repeated, so that together they far pass the limit.
const REPEATS: usize = 50;

pub fn run() -> Result<()> {
    let gfxq = super::gfxq()?;
    beside_llvm(&gfxq)?;
    scaling(&gfxq)?;
    dense(&gfxq)?;
    compressed(&gfxq)
}

/// `gfxq inspect --json`, always under the limit on its data segment.
fn inspect(gfxq: &Path, file: &Path) -> Command {
    let mut command = Command::new("sh");
    let script = format!(
        r#"ulimit -d {} && exec "$0" inspect --json "$1""#,
        DATA_LIMIT_MIB << 10
    );
    command.arg("-c").arg(script).arg(gfxq).arg(file);
    command
}

/// How many lines that a command prints contain `text`.
fn count_lines(command: &mut Command, text: &str) -> Result<usize> {
    let output = command.output()?;
    ensure!(
        output.status.success(),
        "{:?} ended with {}",
        command.get_program(),
        output.status
    );
    Ok(String::from_utf8(output.stdout)?
        .lines()
        .filter(|line| line.contains(text))
        .count())
}

fn count_kernels(gfxq: &Path, file: &Path) -> Result<usize> {
    count_lines(&mut inspect(gfxq, file), "\"args\"")
}

fn beside_llvm(gfxq: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    // LLVM writes the code objects beside its input.
    let library = folder.path().join("library");
    std::os::unix::fs::symlink(&Package::Rocsparse.libraries()?[0], &library)?;
    let extract_for_readelf = || -> Result<Command> {
        run_silently(
            Command::new(llvm::tool("llvm-objdump"))
                .arg("--offloading")
                .arg(&library),
        )?;
        let mut readelf = Command::new(llvm::tool("llvm-readelf"));
        readelf
            .arg("--notes")
            .args(files_named(folder.path(), "amdgcn")?);
        Ok(readelf)
    };

    let (kernels, in_notes) = (
        count_kernels(gfxq, &library)?,
        count_lines(&mut extract_for_readelf()?, " .symbol: ")?,
    );
    ensure!(
        kernels == in_notes,
        "we list {kernels} kernels, and LLVM {in_notes}"
    );
    let [ours, theirs] = medians(
        ROUNDS,
        [
            &mut || run_silently(&mut inspect(gfxq, &library)),
            &mut || run_silently(&mut extract_for_readelf()?),
        ],
    )?;
    println!(
        "rocSPARSE, {kernels} kernels: gfxq {ours:.3} s under ulimit -d of {DATA_LIMIT_MIB} MiB, LLVM {theirs:.2} s, {:.1} times",
        theirs / ours
    );
    Ok(())
}

fn files_named(folder: &Path, part: &str) -> Result<Vec<PathBuf>> {
    let paths = xshell::Shell::new()?.read_dir(folder)?.into_iter();
    Ok(paths
        .filter(|path| {
            path.file_name()
                .is_some_and(|name| name.to_string_lossy().contains(part))
        })
        .collect())
}

/// All the kernels are in one object, where pairing them could be worse than linear.
fn scaling(gfxq: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (few, many) = (folder.path().join("few.o"), folder.path().join("many.o"));
    for (path, kernels) in [(&few, FEW_KERNELS), (&many, FEW_KERNELS * 10)] {
        fs::write(path, object_with(kernels)?)?;
        ensure!(
            count_kernels(gfxq, path)? == kernels,
            "not all of {kernels} kernels are listed"
        );
    }
    let [few, many] = medians(
        ROUNDS * 3,
        [&mut || run_silently(&mut inspect(gfxq, &few)), &mut || {
            run_silently(&mut inspect(gfxq, &many))
        }],
    )?;
    println!(
        "one object of {FEW_KERNELS} kernels: {few:.3} s; of ten times as many: {many:.3} s, {:.1} times as long",
        many / few
    );
    Ok(())
}

/// Kernels with no code print more than they take in their files, which is the worst case for memory.
fn dense(gfxq: &Path) -> Result<()> {
    let (folder, object) = (tempfile::tempdir()?, object_with(FEW_KERNELS)?);
    for index in 0..DENSE_FILES {
        fs::write(folder.path().join(index.to_string()), &object)?;
    }
    let kernels = count_kernels(gfxq, folder.path())?;
    ensure!(
        kernels == DENSE_FILES * FEW_KERNELS,
        "only {kernels} kernels are listed"
    );
    let [seconds] = medians(
        ROUNDS,
        [&mut || run_silently(&mut inspect(gfxq, folder.path()))],
    )?;
    println!("{DENSE_FILES} objects of {FEW_KERNELS} kernels: {seconds:.2} s under the same limit");
    Ok(())
}

fn object_with(kernels: usize) -> Result<Vec<u8>> {
    let mut source = format!(
        ".include \"{}\"\n",
        crate::files::workspace("tests/fixtures/src/kernel.inc").display()
    );
    for index in 0..kernels {
        writeln!(source, "descriptor kernel_{index}\nmetadata kernel_{index}")?;
    }
    let answer = llvm::run(
        "llvm-mc",
        &["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-filetype=obj"],
        source,
    )?;
    ensure!(answer.succeeded, "{}", answer.stderr);
    Ok(answer.stdout)
}

fn compressed(gfxq: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let library = Package::Bitsandbytes
        .folder()?
        .join("bitsandbytes/libbitsandbytes_rocm715.so");
    let path = folder.path().join("bundles");
    let dump = format!("--dump-section=.hip_fatbin={}", path.display());
    run_silently(
        Command::new(llvm::tool("llvm-objcopy"))
            .arg(dump)
            .arg(&library)
            .arg(folder.path().join("copy")),
    )?;
    let file = fs::read(&path)?.repeat(REPEATS);
    fs::write(&path, &file)?;

    let sizes: Result<Vec<u64>, _> = amdgpu_object::bundles(&file)
        .map(|bundle| bundle.map(|bundle| bundle.unpacked_bytes()))
        .collect();
    let kernels = count_kernels(gfxq, &path)?;
    ensure!(
        kernels == REPEATS * count_kernels(gfxq, &library)?,
        "only {kernels} kernels are listed"
    );
    let [seconds] = medians(ROUNDS, [&mut || run_silently(&mut inspect(gfxq, &path))])?;
    println!(
        "compressed bundles that unpack to {} MiB, {kernels} kernels: {seconds:.2} s under the same limit",
        sizes?.iter().sum::<u64>() >> 20
    );
    Ok(())
}
