//! The kernels of `tests/fixtures/faults`, as LLVM assembles and links them.
//!
//! `RULE.bad.s` breaks that rule on the line marked `FAULT`, and `RULE.good.s` is its mended twin.

use amdgpu_analysis::Severity;
use amdgpu_object::CodeObject;
use anyhow::{Context, Result, ensure};

use crate::conform::Report;
use crate::{files, llvm};

pub fn compare() -> Result<Report> {
    let mut report = Report::default();
    for path in xshell::Shell::new()?.read_dir(files::workspace("tests/fixtures/faults"))? {
        let name = path
            .file_name()
            .context("a fixture has no name")?
            .to_string_lossy();
        let file = build(&files::read(&path)?)?;
        let object = CodeObject::parse(&file)?;
        let kernel = object.kernel("k")?;
        let own = kernel
            .lint()
            .into_iter()
            .filter(|it| it.severity() > Severity::Note);
        let code = kernel
            .program()?
            .lint()
            .into_iter()
            .filter(|it| it.severity() > Severity::Note);
        let mut found = Vec::from_iter(
            object
                .lint()?
                .iter()
                .map(|it| it.rule())
                .chain(own.map(|it| it.rule()))
                .map(|rule| (rule, None)),
        );
        found.extend(code.map(|it| (it.rule().name(), Some(it.address()))));

        let fault = object
            .symbols()?
            .iter()
            .find(|it| it.name() == "fault")
            .map(|it| it.value());
        // A wait that is too weak is found at the instruction after it.
        let fault = fault.map(|address| {
            address
                + if name.starts_with("missing-wait.") {
                    4
                } else {
                    0
                }
        });
        let expected = name
            .strip_suffix(".bad.s")
            .map(|rule| (rule, fault.filter(|_| rule != "undefined-symbol")));
        // One fault can show again further on.
        found.dedup_by_key(|(rule, _)| *rule);
        report.compare(found, Vec::from_iter(expected), || name.to_string());
    }
    Ok(report)
}

/// The linked object, with the symbol `fault` at the marked line.
fn build(source: &str) -> Result<Vec<u8>> {
    let processor = source
        .split("amdhsa--")
        .nth(1)
        .and_then(|rest| rest.split('"').next());
    let processor = format!("-mcpu={}", processor.context("a fixture names no target")?);
    let label = |line: &str| {
        if line.contains("FAULT") {
            format!("fault: {line}\n")
        } else {
            format!("{line}\n")
        }
    };
    let flags = ["-triple=amdgcn-amd-amdhsa", "-filetype=obj", &processor];
    let assembled = llvm::run(
        "llvm-mc",
        &flags,
        String::from_iter(source.lines().map(label)),
    )?;
    ensure!(assembled.succeeded, "{}", assembled.stderr);
    llvm::link(&assembled.stdout)
}
