//! Reading and writing `argumentInfo`: `llc`'s files, and random blocks that it reads and prints back.

use amdgpu_abi::{ArgumentInfo, CodeObjectVersion, Input, MirFunction, Processor, Reg, RegClass};
use anyhow::{Result, ensure};
use fastrand::Rng;

use super::listing::{self, Listing, llc};
use crate::conform::{Args, Report};

const BLOCKS: usize = 500;

const SAMPLE: &str = "define amdgpu_kernel void @kernel(i32 inreg %n) {
  ret void
}
define void @\"odd name\"() {
  ret void
}
";

/// Each function that we read from `file` must print as it stood there.
pub fn compare_file(listings: &[Listing<'_>], file: &str) -> Result<Report> {
    let functions: Vec<_> = MirFunction::read_all(file).collect::<Result<_, _>>()?;
    let mut report = Report::default();
    report.compare(functions.len(), listings.len(), || {
        "functions in a file".to_owned()
    });
    for (function, listing) in functions.iter().zip(listings) {
        let ours = (function.name(), function.argument_info().mir().to_string());
        report.compare(
            ours,
            (listing.value("name")?, listing.argument_info()),
            || "MIR read and written".to_owned(),
        );
    }
    Ok(report)
}

pub fn compare(args: &Args) -> Result<Report> {
    let sample = listing::select(
        &crate::conform::ir::module(SAMPLE, CodeObjectVersion::V6),
        Processor::Gfx942.target(),
    )?;
    args.record(
        "functions.mir",
        "A kernel and a function on gfx942.",
        &sample,
    )?;
    let mut report = overlays()?;
    report.merge(wrong_classes()?);
    Ok(report)
}

fn overlays() -> Result<Report> {
    let mut rng = Rng::with_seed(0);
    let blocks: Vec<_> = (0..BLOCKS).map(|_| partial_block(&mut rng)).collect();
    let file: String = blocks
        .iter()
        .enumerate()
        .map(|(index, block)| function(index, block))
        .collect();
    let answer = reprint(&file)?;
    ensure!(answer.succeeded, "llc failed: {}", answer.stderr);
    let (text, mut report) = (answer.text(), Report::default());
    let listings = Listing::all(&text)?;
    ensure!(listings.len() == BLOCKS, "llc left out a function");
    let functions = MirFunction::read_all(&file).collect::<Result<Vec<_>, _>>()?;
    ensure!(functions.len() == BLOCKS, "we left out a function");
    for ((block, listing), function) in blocks.iter().zip(listings).zip(functions) {
        let ours = ArgumentInfo::FIXED_FUNCTION.overlaid(function.argument_info());
        report.compare(ours.mir().to_string(), listing.argument_info(), || {
            block.clone()
        });
    }
    report.note(format!(
        "{BLOCKS} partial MIR blocks laid over the fixed ABI"
    ));
    Ok(report)
}

/// Both must refuse a register of another class than the key's.
fn wrong_classes() -> Result<Report> {
    let mut report = Report::default();
    for input in Input::ALL.iter().filter(|input| input.is_in_mir()) {
        let wrong = if input.class() == RegClass::Sgpr32 {
            "$vgpr4"
        } else {
            "$sgpr4"
        };
        let file = function(0, &format!("    {input}: {{ reg: '{wrong}' }}\n"));
        let is_read = MirFunction::read_all(&file).all(|function| function.is_ok());
        report.compare(is_read, reprint(&file)?.succeeded, || {
            format!("{input} in {wrong}")
        });
    }
    Ok(report)
}

fn reprint(file: &str) -> Result<crate::llvm::Answer> {
    llc(
        Processor::Gfx942.target(),
        &["-x", "mir", "-run-pass=none"],
        file,
    )
}

fn function(index: usize, block: &str) -> String {
    format!(
        "---\nname: f{index}\nmachineFunctionInfo:\n  argumentInfo:\n{block}body: |\n  bb.0:\n    S_ENDPGM 0\n...\n"
    )
}

/// A few keys in any order, in both of YAML's styles.
fn partial_block(rng: &mut Rng) -> String {
    let mut inputs: Vec<_> = Input::ALL
        .iter()
        .copied()
        .filter(|input| input.is_in_mir())
        .collect();
    rng.shuffle(&mut inputs);
    inputs.truncate(rng.usize(1..8));
    let entries = inputs.into_iter().map(|input| {
        let mut fields = fields(input, rng);
        rng.shuffle(&mut fields);
        match rng.u32(..3) {
            0 => format!(
                "    {input}:\n      {}\n",
                fields.join(" # A comment.\n\n      ")
            ),
            1 => format!("    {input}:   {{ {} }}\n", fields.join(" ,\n        ")),
            _ => format!("    {input}: {{{}}}\n", fields.join(", ")),
        }
    });
    entries.collect()
}

fn fields(input: Input, rng: &mut Rng) -> Vec<String> {
    let members: Vec<Reg> = input.class().members().collect();
    let (reg, quote) = (
        members[rng.usize(..members.len())].mir(),
        ["'", "\"", ""][rng.usize(..3)],
    );
    let may_differ = input != Input::FirstKernargPreloadReg;
    let mut fields = vec![match rng.u32(..5) {
        0 if may_differ => format!("offset: {}", number(rng.u32(..64) * 4, rng)),
        _ => format!("reg: {quote}{reg}{quote}"),
    }];
    if may_differ && input.dwords() == 1 && rng.bool() {
        fields.push(format!(
            "mask: {}",
            number(u32::MAX >> rng.u32(..32) << rng.u32(..32), rng)
        ));
    }
    fields
}

fn number(value: u32, rng: &mut Rng) -> String {
    match rng.u32(..6) {
        0 | 1 => format!("{value:#x}"),
        2 => format!("0{value:o}"),
        _ => value.to_string(),
    }
}
