//! Variable arguments, beside the IR into which `llc` rewrites them.

use amdgpu_abi::{
    FunctionLayout, Needs, Param, Part, Processor, Signature, Type, TypeKind, VariadicArgs,
};
use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use super::listing::{llc, number_after};
use crate::conform::{Report, signatures};

const CASES: usize = 200;

/// The rewriting is the same on every processor.
pub fn compare() -> Result<Report> {
    let (target, mut rng) = (Processor::Gfx90a.target(), Rng::with_seed(0));
    let mut cases = Vec::new();
    while cases.len() < CASES {
        let named = signatures::function(&mut rng).with_variadic();
        let values = signatures::function(&mut rng);
        if let Ok(layout) = FunctionLayout::new(target, &named, None, Needs::all()) {
            cases.push((named, values, layout));
        }
    }
    let functions = cases.iter().enumerate();
    let ir: String = functions
        .map(|(name, it)| caller(name, &it.0, &it.1))
        .collect();
    let answer = llc(target, &["-stop-after=amdgpu-always-inline"], &ir)?;
    ensure!(answer.succeeded, "llc failed: {}", answer.stderr);
    let (text, mut report) = (answer.text(), Report::default());
    for (name, (named, values, layout)) in cases.iter().enumerate() {
        let rewritten = line_after(&text, &format!("declare void @g{name}("))?;
        let (rewritten, _) = rewritten.rsplit_once(')').context("no parameters")?;
        let theirs = FunctionLayout::new(target, &rewritten.parse()?, None, Needs::all())?;
        let ours: Vec<&[Part]> = layout.args().chain(layout.variadic_pointer()).collect();
        report.compare(ours, theirs.args().collect(), || {
            format!("arguments of ({named})")
        });

        let ours = VariadicArgs::new(values);
        // LLVM gives an empty buffer one byte.
        let size_bytes = ours.size_bytes().max(values.params().is_empty().into());
        let ours = (ours.offsets_bytes().to_vec(), size_bytes);
        report.compare(ours, buffer(&text, name)?, || {
            format!("the buffer of ({values})")
        });
    }
    Ok(report)
}

fn caller(name: usize, named: &Signature, values: &Signature) -> String {
    let all = named.params().iter().chain(values.params());
    let all = Vec::from_iter(all.map(|param| format!("{param} poison"))).join(", ");
    let ty = |param: &Param| param.ty().to_string();
    let types = Vec::from_iter(named.params().iter().map(ty).chain(["...".to_owned()])).join(", ");
    format!(
        "declare void @g{name}({named})\ndefine void @c{name}() {{\n  call void ({types}) @g{name}({all})\n  ret void\n}}\n"
    )
}

/// The offset of each field that a call stores to, and the size of all.
fn buffer(text: &str, name: usize) -> Result<(Vec<u32>, u32)> {
    let ty: Type = line_after(text, &format!("%c{name}.vararg = type "))?.parse()?;
    let TypeKind::PackedStruct(fields) = ty.kind() else {
        anyhow::bail!("the buffer {ty} is not packed");
    };
    let marker = format!("%c{name}.vararg, ptr addrspace(5) %vararg_buffer, i32 0, i32 ");
    let indices = (text.split(&marker).skip(1)).filter_map(|rest| number_after(rest, ""));
    let offset = |index: u32| fields[..index as usize].iter().map(Type::size_bytes).sum();
    Ok((indices.map(offset).collect(), ty.size_bytes()))
}

fn line_after<'a>(text: &'a str, marker: &str) -> Result<&'a str> {
    let rest = text
        .split_once(marker)
        .and_then(|(_, it)| it.lines().next());
    rest.with_context(|| format!("no `{marker}`"))
}
