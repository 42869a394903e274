//! What LLVM asks of a convention. Its predicates are inlined, so each is read from something that it decides.

use amdgpu_abi::{
    CallFacts, CallingConvention, Convention, FunctionLayout, FunctionOptions, Processor, Reg,
    RegSet, Signature,
};
use anyhow::{Context, Result};
use rayon::prelude::*;

use super::listing::{Listing, llc, mir_after};
use crate::conform::Report;

const PAL: &str = "-mtriple=amdgcn-amd-amdpal";
/// The address of `COMPUTE_PGM_RSRC2`, which only compute code sets.
const COMPUTE_RSRC2: &str = ".long\t47180";
const CHAIN: &str = "call void (ptr, i32, <3 x i32>, i32, i32, ...) @llvm.amdgcn.cs.chain(ptr @next, i32 -1, <3 x i32> inreg poison, i32 poison, i32 0)
  unreachable
}
declare amdgpu_cs_chain void @next(<3 x i32> inreg, i32)
";

fn convention(kind: Convention) -> CallingConvention {
    CallingConvention::new(Processor::Gfx1030.target()).with_kind(kind)
}

pub fn compare() -> Result<Report> {
    let kinds = Vec::from_iter(Convention::iter());
    let reports: Result<Vec<_>> = kinds.par_iter().map(|&it| compare_kind(it)).collect();
    let mut report = Report::from_iter(reports?);
    compare_chain_saves(&mut report)?;
    Ok(report)
}

fn compare_kind(kind: Convention) -> Result<Report> {
    let (target, mut report) = (convention(kind).target(), Report::default());
    let ir = format!(
        "@lds = addrspace(3) global i32 poison
define cc {number} void @f(i32 %a) {{\n  ret void\n}}
define cc {number} void @g(i32 %a) {{\n  store volatile i32 %a, ptr addrspace(3) @lds\n  ret void\n}}\n",
        number = kind.number()
    );
    let kept_lds = "-amdgpu-enable-lower-module-lds=false";
    let selected = llc(target, &[PAL, kept_lds, "-stop-after=finalize-isel"], &ir)?;
    let text = selected.text();
    let listing = Listing::all(&text)?
        .into_iter()
        .next()
        .context("no function")?;
    let is_entry = listing.value("isEntryFunction")? == "true";
    let ends = !text.contains("SI_RETURN");
    let keyword = if kind == Convention::C {
        String::new()
    } else {
        format!("{kind} ")
    };
    let for_hsa = llc(target, &[kept_lds], &ir)?.stderr;
    let bare = llc(target, &["-mtriple=amdgcn--", kept_lds], &ir)?.text();
    let answers = [
        (
            "name",
            true,
            text.contains(&format!("define {keyword}void @f")),
        ),
        ("is_entry", kind.is_entry(), is_entry),
        (
            "is_kernel",
            kind.is_kernel(),
            text.contains("kernargSegmentPtr"),
        ),
        (
            "is_shader",
            kind.is_shader(),
            listing.value("ieee")? == "false",
        ),
        ("is_chain", kind.is_chain(), ends && !is_entry),
        ("is_callable", kind.is_callable(), !ends),
        (
            "is_graphics",
            kind.is_graphics(),
            for_hsa.contains("non-compute shaders"),
        ),
        (
            "is_compute",
            kind.is_compute(),
            bare.contains(COMPUTE_RSRC2),
        ),
        (
            "is_module_entry",
            kind.is_module_entry(),
            !selected.stderr.contains("non-kernel function"),
        ),
        ("may start a chain", may_chain(kind), starts_chain(kind)?),
    ];
    for (question, ours, theirs) in answers {
        report.compare(ours, theirs, || format!("{question} of {kind}"));
    }
    Ok(report)
}

fn may_chain(kind: Convention) -> bool {
    let [caller, callee] = [kind, Convention::CsChain].map(|kind| {
        let options = FunctionOptions::new();
        FunctionLayout::in_convention(convention(kind), &Signature::default(), None, options).ok()
    });
    (caller.zip(callee))
        .is_some_and(|(it, next)| it.check_tail_call(&next, CallFacts::empty()).is_ok())
}

fn starts_chain(kind: Convention) -> Result<bool> {
    let ir = format!("define {kind} void @f() {{\n  {CHAIN}");
    let options = [PAL, "-stop-after=finalize-isel"];
    Ok(llc(convention(kind).target(), &options, &ir)?.succeeded)
}

/// A function that writes every VGPR and then jumps shows which it must keep.
fn compare_chain_saves(report: &mut Report) -> Result<()> {
    let clobbers = Vec::from_iter((0..256).map(|index| format!("~{{v{index}}}"))).join(",");
    for kind in [Convention::CsChain, Convention::CsChainPreserve] {
        let ir = format!(
            "define {kind} void @f() \"amdgpu-flat-work-group-size\"=\"1,1\" {{\n  call void asm sideeffect \"\", \"{clobbers}\"()\n  {}",
            CHAIN
                .replace(", i32, i32, ...", ", {}, i32, ...")
                .replace("i32 poison", "{} poison")
        );
        let text = mir_after("prologepilog", convention(kind), &ir)?;
        let names = text.split("callee-saved-register: '").skip(1);
        let saved = names.filter_map(|rest| rest.split('\'').next()?.parse::<Reg>().ok());
        report.compare(
            convention(kind).callee_saved(),
            RegSet::from_iter(saved),
            || format!("callee-saved registers of {kind}"),
        );
    }
    Ok(())
}
