//! Runs `llc` as far as instruction selection, and takes its MIR apart.

use amdgpu_abi::{CallingConvention, ScratchMode, Target};
use anyhow::{Context, Result, ensure};

use crate::llvm;

/// What `llc` says for `target`, given these options and this input.
pub fn llc(target: Target, options: &[&str], input: &str) -> Result<llvm::Answer> {
    let [cpu, features] = llvm::target_flags(target);
    let triple = (!options.iter().any(|option| option.starts_with("-mtriple")))
        .then_some("-mtriple=amdgcn-amd-amdhsa");
    let args: Vec<&str> = [&cpu, &features, "-o", "-"]
        .into_iter()
        .chain(triple)
        .chain(options.iter().copied())
        .collect();
    llvm::run("llc", &args, input)
}

/// The MIR of `ir` once its instructions are selected.
pub fn select(ir: &str, target: Target) -> Result<String> {
    // A merged store no longer says which stack slots it writes.
    let answer = llc(
        target,
        &["-stop-after=finalize-isel", "-combiner-store-merging=false"],
        ir,
    )?;
    ensure!(answer.succeeded, "llc failed: {}\n{ir}", answer.stderr);
    Ok(answer.text())
}

/// What `llc` says for code of `convention`: for amdhsa if that is a kernel, and else for PAL or Mesa.
pub fn llc_for(convention: CallingConvention, options: &[&str], ir: &str) -> Result<llvm::Answer> {
    let triple = match convention.kind() {
        kind if kind.is_kernel() => "-mtriple=amdgcn-amd-amdhsa",
        _ if convention.is_for_mesa() => "-mtriple=amdgcn-mesa-mesa3d",
        _ => "-mtriple=amdgcn-amd-amdpal",
    };
    // These keep a callee's body, and spare AGPRs, from changing what its caller saves.
    let plain = ["-enable-ipra=false", "-amdgpu-spill-vgpr-to-agpr=false"];
    // A store that is merged, or split for its alignment, no longer says what it writes.
    let stores = [
        "-combiner-store-merging=false",
        "-mattr=+unaligned-access-mode",
    ];
    let mut all = [&[triple][..], &plain, &stores, options].concat();
    all.extend(
        (convention.scratch() == ScratchMode::Flat).then_some("-mattr=+enable-flat-scratch"),
    );
    llc(convention.target(), &all, ir)
}

/// The MIR of `ir` after `pass`.
pub fn mir_after(pass: &str, convention: CallingConvention, ir: &str) -> Result<String> {
    let answer = llc_for(convention, &[&format!("-stop-after={pass}")], ir)?;
    ensure!(answer.succeeded, "llc failed: {}\n{ir}", answer.stderr);
    Ok(answer.text())
}

/// One function's MIR.
pub struct Listing<'a> {
    pub header: &'a str,
    body: &'a str,
}

/// `results = OPCODE operands :: memory`, without the operands' flags.
pub struct Instruction<'a> {
    pub results: Vec<&'a str>,
    pub opcode: &'a str,
    pub operands: Vec<&'a str>,
    /// The registers that it reads besides its operands.
    pub implicit: Vec<&'a str>,
    pub memory: &'a str,
}

impl<'a> Listing<'a> {
    pub fn all(file: &'a str) -> Result<Vec<Self>> {
        let parts = file
            .split("\n---\n")
            .skip(1)
            .map(|document| document.split_once("\nbody:").context("no body"));
        parts
            .map(|parts| parts.map(|(header, body)| Self { header, body }))
            .collect()
    }

    /// The value of a key that has a line to itself.
    pub fn value(&self, key: &str) -> Result<&'a str> {
        let value = self
            .header
            .lines()
            .find_map(|line| line.trim().strip_prefix(key)?.strip_prefix(':'));
        Ok(value
            .with_context(|| format!("no {key}"))?
            .trim()
            .trim_matches('\''))
    }

    /// The `argumentInfo` block, with its key at the margin.
    pub fn argument_info(&self) -> String {
        let mut lines = self
            .header
            .lines()
            .skip_while(|&line| line != "  argumentInfo:");
        let block = lines
            .next()
            .into_iter()
            .chain(lines.take_while(|line| line.starts_with("    ")));
        block.map(|line| format!("{}\n", &line[2..])).collect()
    }

    /// The offset and size of `%fixed-stack.ID`.
    pub fn fixed_stack(&self, id: &str) -> Option<(u32, u32)> {
        let (_, objects) = self.header.split_once("\nfixedStack:")?;
        let (_, object) = objects.split_once(&format!("{{ id: {id},"))?;
        Some((
            number_after(object, "offset: ")?,
            number_after(object, "size: ")?,
        ))
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'a>> {
        self.body
            .lines()
            .filter_map(|line| Instruction::parse(line.strip_prefix("    ")?))
    }
}

impl<'a> Instruction<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (line, memory) = line.split_once(" :: ").unwrap_or((line, ""));
        let (results, line) = line.split_once(" = ").unwrap_or(("", line));
        let line = &line[line.find(|c: char| c.is_ascii_uppercase())?..];
        let (opcode, operands) = line.split_once(' ').unwrap_or((line, ""));
        let (implicit, operands) = operands
            .split(", ")
            .partition::<Vec<_>, _>(|it| it.starts_with("implicit"));
        let implicit: Vec<_> = implicit
            .into_iter()
            .filter(|it| it.starts_with("implicit "))
            .collect();
        let names = |list: Vec<&'a str>| list.into_iter().filter_map(name).collect();
        let (results, operands, implicit) = (
            names(results.split(", ").collect()),
            names(operands),
            names(implicit),
        );
        Some(Self {
            results,
            opcode,
            operands,
            implicit,
            memory,
        })
    }
}

/// `%4.sub0` from `killed %4.sub0:sreg_64(p4)`.
fn name(operand: &str) -> Option<&str> {
    operand.split_whitespace().last()?.split([':', '(']).next()
}

/// The decimal number that follows the first `marker`.
pub fn number_after(text: &str, marker: &str) -> Option<u32> {
    text.split_once(marker)?
        .1
        .split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}
