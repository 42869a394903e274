//! Whole files, assembled by us and by `llvm-mc` and `ld.lld -shared`. Either both refuse a file,
//! or the two code objects are the same to a loader.

mod branches;
mod case;
mod folder;
mod kernels;

use std::fmt::Write;

use amdgpu_targets::{CodeObjectVersion, Features, Processor, Target};
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::{Args, Report};
use crate::{files, llvm};
use case::Case;

/// In CI, and with `--full`.
const KERNELS_A_TARGET: [u64; 2] = [2, 20];
const BRANCH_FILES: [u64; 2] = [24, 400];

const FIXTURES: [(&str, &str); 6] = [
    ("calls.s", "gfx942"),
    ("gemm.s", "gfx942"),
    ("lint-gfx802.s", "gfx802"),
    ("lint-gfx90a.s", "gfx90a"),
    ("lint-gfx1100.s", "gfx1100"),
    ("lint-gfx1200.s", "gfx1200"),
];

const EXCEPTIONS: [&str; 13] = [
    "branch-to-expression",
    "branch-to-odd-byte",
    "later-number-is-relative",
    "label-distance-in-field",
    "later-data-truncated",
    "entry-of-local-alias",
    "untyped-symbol-by-name",
    "typed-undefined-symbol",
    "thread-local-section",
    "address-in-lds",
    "relocation-of-nothing",
    "descriptor-exported-later",
    "older-version-symbols",
];

pub fn compare(args: &Args) -> Result<Report> {
    if let Some(folder) = &args.folder {
        return compare_all("files", folder::cases(folder)?);
    }
    let fixtures = FIXTURES.iter().map(|(name, target)| {
        folder::file(
            &files::workspace("tests/fixtures/src").join(name),
            target.parse()?,
        )
    });
    let macros = folder::file(&files::workspace("xtask/data/macros.s"), "gfx90a".parse()?);
    let fixtures = fixtures.chain([macros]);
    // LLVM takes the retired gfx940 and gfx941 only as gfx942.
    let known = llvm::targets().filter(|it| it.processor().llvm_name() == it.processor().name());
    let targets = Vec::from_iter(known.zip(0..));
    let compiled = targets
        .par_iter()
        .map(|&(target, index)| compiled(target, index));
    let kernels = targets.iter().flat_map(|&(target, index)| {
        (0..KERNELS_A_TARGET[usize::from(args.full)])
            .map(move |nth| kernels::random(target, index << 16 | nth))
    });
    let parts = [
        language(args)?,
        compare_all("fixtures", fixtures.collect::<Result<_>>()?)?,
        compare_all(
            "kernels with and without a fault",
            folder::cases(&files::workspace("tests/fixtures/faults"))?,
        )?,
        compare_all("files from clang -S", compiled.collect::<Result<_>>()?)?,
        compare_all("kernel blocks", kernels.collect())?,
        compare_all(
            "files of gfx101x branches near the faulty offset",
            (0..BRANCH_FILES[usize::from(args.full)])
                .map(branches::random)
                .collect(),
        )?,
    ];
    Ok(parts.into_iter().collect())
}

fn compare_each(what: &str, cases: &[Case]) -> Result<(Report, Vec<Option<Vec<u8>>>)> {
    let compared = cases.par_iter().map(Case::compare);
    let (reports, codes): (Vec<_>, Vec<_>) =
        compared.collect::<Result<Vec<_>>>()?.into_iter().unzip();
    let (mut report, taken) = (Report::from_iter(reports), codes.iter().flatten().count());
    report.note(format!(
        "{} {what}, of which LLVM takes {taken}",
        cases.len()
    ));
    Ok((report, codes))
}

fn compare_all(what: &str, cases: Vec<Case>) -> Result<Report> {
    Ok(compare_each(what, &cases)?.0)
}

/// The small files of `xtask/data/language.txt`. LLVM's answers are kept for `cargo test`.
fn language(args: &Args) -> Result<Report> {
    let text = files::read(&files::workspace("xtask/data/language.txt"))?;
    let mut cases = Vec::new();
    for source in text.split("\n\n").skip(1) {
        let first = source.lines().next().unwrap_or_default();
        let target =
            (first.strip_prefix("; on ")).map_or(Ok(Processor::Gfx900.target()), str::parse)?;
        let mut case = Case::new(
            format!("{:.80}", source.escape_debug().to_string()),
            format!("{source}\n"),
            target,
        );
        if let Some(name) = first.strip_prefix("; differs: ") {
            let known = EXCEPTIONS.into_iter().find(|&known| known == name);
            case.exception = Some(known.with_context(|| format!("{name} is no exception"))?);
        }
        cases.push(case);
    }
    let (report, codes) = compare_each("small files", &cases)?;
    let mut rows = String::new();
    // A long fill would say little and take much room.
    let is_kept = |(case, code): &(&Case, Option<Vec<u8>>)| {
        case.exception.is_none() && code.as_ref().is_none_or(|code| code.len() < 4096)
    };
    for (case, code) in cases.iter().zip(codes).filter(is_kept) {
        let hex = code.map(|code| String::from_iter(code.iter().map(|byte| format!("{byte:02x}"))));
        let text = serde_json::to_string(&String::from_utf8_lossy(&case.text))?;
        writeln!(
            rows,
            "{}\t{text}\t{}",
            case.target,
            hex.as_deref().unwrap_or("refused")
        )?;
    }
    args.record(
        "language.tsv",
        "target, text as JSON, and .text once linked",
        &rows,
    )?;
    Ok(report)
}

/// What `clang -S` gives for HIP or for OpenCL. Language, optimisation, debug information and
/// code object version take turns, so that each meets every generation.
fn compiled(target: Target, index: u64) -> Result<Case> {
    let processor = target.processor();
    let name = processor.llvm_name();
    // HIP's pointers are flat, and so are all those to the stack until the optimiser has run.
    let has_flat = processor.has(Features::FLAT_ADDRESS_SPACE);
    let is_hip = has_flat && index % 2 == index / 4 % 2;
    let (source, language) = match is_hip {
        true => (
            "demo.hip",
            format!("-x hip --offload-device-only -nogpuinc --offload-arch={name}"),
        ),
        false => (
            "globals.cl",
            format!("-x cl -cl-std=CL2.0 --target=amdgcn-amd-amdhsa -mcpu={name}"),
        ),
    };
    let mut version = CodeObjectVersion::ALL[index as usize % 3];
    if processor.is_generic() {
        version = CodeObjectVersion::V6;
    }
    let level = ["-O2", "-O3 -g", "-O0", "-O1", "-Os -gline-tables-only"]
        [index as usize % if has_flat { 5 } else { 2 }];
    let is_other_wave = target.wave_size() != processor.default_wave_size();
    let wave = if is_other_wave {
        "-mwavefrontsize64"
    } else {
        ""
    };
    let flags = format!(
        "{language} {level} {wave} -mcode-object-version={version} -nogpulib -fno-crash-diagnostics -S -o -"
    );
    let path = files::workspace("tests/fixtures/src").join(source);
    let path = path.to_string_lossy();
    let answer = llvm::run(
        "clang",
        &Vec::from_iter(flags.split_whitespace().chain([&*path])),
        "",
    )?;
    ensure!(answer.succeeded, "clang {flags}: {:.500}", answer.stderr);
    Ok(Case {
        states_target: true,
        ..Case::new(format!("{source} {flags}"), answer.stdout, target)
    })
}
