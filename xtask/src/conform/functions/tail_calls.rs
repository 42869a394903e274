//! Whether a call that IR marks `tail` becomes a jump.

use amdgpu_abi::{
    CallFacts, CallingConvention, Convention, FunctionLayout, FunctionOptions, TailCallError, Type,
};
use anyhow::{Result, ensure};
use fastrand::Rng;

use super::listing::{Listing, mir_after};
use crate::conform::Report;

const CASES: usize = 8;
const CALLEES: [Convention; 7] = {
    use Convention::{C, Cold, Fast, Gfx};
    [C, C, C, Fast, Cold, Gfx, Gfx]
};

pub fn compare(base: CallingConvention, rng: &mut Rng) -> Result<Report> {
    let cases: Result<Vec<_>> = (0..CASES).map(|name| case(name, base, rng)).collect();
    let (functions, verdicts): (Vec<_>, Vec<_>) = cases?.into_iter().unzip();
    let text = mir_after("finalize-isel", base, &functions.concat())?;
    let (listings, mut report) = (Listing::all(&text)?, Report::default());
    ensure!(listings.len() == CASES, "llc left out a function");
    for ((listing, ours), ir) in listings.iter().zip(verdicts).zip(functions) {
        let jumps = (listing.instructions()).any(|it| it.opcode.starts_with("SI_TCRETURN"));
        match ours {
            Err(TailCallError::Stack {
                needed_bytes,
                room_bytes,
                ..
            }) if jumps && needed_bytes == room_bytes + 4 => {
                report.exception("tail-call-past-arguments");
            }
            _ => report.compare(ours.is_ok(), jumps, || {
                format!("{ours:?} on {} for\n{ir}", base.target())
            }),
        }
    }
    Ok(report)
}

/// A caller that hands on its callee's result, and our verdict.
fn case(
    name: usize,
    base: CallingConvention,
    rng: &mut Rng,
) -> Result<(String, Result<(), TailCallError>)> {
    let callee = CALLEES[rng.usize(..CALLEES.len())];
    let caller = match rng.u32(..8) {
        0 => Convention::Cs,
        1 | 2 => CALLEES[rng.usize(..CALLEES.len())],
        _ => callee,
    };
    let results = ["void", "float", "<2 x float>", "[33 x float]"];
    let ty = results[rng.usize(..results.len())];
    let by_val = if !caller.is_graphics() && rng.u32(..8) == 0 {
        ", ptr addrspace(5) byval(i32)"
    } else {
        ""
    };
    let [own, passed] = [(); 2].map(|()| [1, rng.u32(27..36)][rng.usize(..2)]);
    let own = format!("i32 inreg %uniform, ptr %callee, i32 %varying, [{own} x i32]{by_val}");
    let (inreg, mut facts) = match rng.u32(..6) {
        0 => ("i32 inreg %uniform, ", CallFacts::FORWARDS_SAVED_ARGUMENTS),
        1 => ("i32 inreg %varying, ", CallFacts::DIVERGENT_INREG),
        2 => ("i32 inreg 7, ", CallFacts::empty()),
        _ => ("", CallFacts::empty()),
    };
    facts.set(CallFacts::DIVERGENT_CALLEE, rng.u32(..8) == 0);
    let address = if facts.contains(CallFacts::DIVERGENT_CALLEE) {
        "%callee".to_owned()
    } else {
        format!("@g{name}")
    };
    let params = format!(
        "{}[{passed} x i32]",
        if inreg.is_empty() { "" } else { "i32 inreg, " }
    );
    let (assign, value) = if ty == "void" {
        ("", "")
    } else {
        ("%r = ", "%r")
    };
    let ir = format!(
        "declare {callee} {ty} @g{name}({params})
define {caller} {ty} @f{name}({own}) {{
  {assign}tail call {callee} {ty} {address}({inreg}[{passed} x i32] zeroinitializer)
  ret {ty} {value}\n}}\n"
    );
    let returns: Option<Type> = ty.parse().ok();
    let layout = |kind, params: &str| -> Result<_> {
        let (convention, options) = (base.with_kind(kind), FunctionOptions::new());
        Ok(FunctionLayout::in_convention(
            convention,
            &params.parse()?,
            returns.as_ref(),
            options,
        )?)
    };
    let verdict = layout(caller, &own)?.check_tail_call(&layout(callee, &params)?, facts);
    Ok((ir, verdict))
}
