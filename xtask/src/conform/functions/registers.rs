//! The callee-saved and reserved registers, and those with a fixed role.
//!
//! A call's register mask gives the first. For the second, a function reads every register without
//! writing any: the machine verifier complains of all but the reserved ones.

use amdgpu_abi::{CallingConvention, Convention, Reg, RegSet, ScratchMode, Target};
use amdgpu_regs::{Bank, Generation, Processor, reg};
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::listing::{Listing, llc, llc_for, number_after};
use crate::conform::{Args, Report};

/// A function that calls its own kind if it can. Its workgroup is the smallest, so that no
/// occupancy goal takes registers away.
fn caller(kind: Convention) -> String {
    let (callee, call) = match kind {
        _ if kind.is_callable() => (
            format!("declare {kind} void @g()"),
            format!("call {kind} void @g()"),
        ),
        _ => Default::default(),
    };
    format!(
        "{callee}\ndefine {kind} void @f() \"amdgpu-flat-work-group-size\"=\"1,1\" {{\n  {call}\n  ret void\n}}\n"
    )
}

const PRINT_MASK: [&str; 2] = ["-print-after=finalize-isel", "-print-regmask-num-regs=-1"];

const FLAT_SCRATCH_ROOM: &str = "no-room-for-flat-scratch";

pub fn compare(args: &Args) -> Result<Report> {
    let (report, rows) = super::on_each_target(compare_target)?;
    args.record(
        "function_registers.tsv",
        "target\tcallee-saved\treserved\tstack pointer's step for 16 bytes",
        &rows,
    )?;
    Ok(report)
}

fn compare_target(target: Target) -> Result<(Report, String)> {
    let options = [PRINT_MASK[0], PRINT_MASK[1], "-stop-after=prologepilog"];
    let answer = llc(target, &options, &caller(Convention::C))?;
    ensure!(answer.succeeded, "llc failed: {}", answer.stderr);
    let (text, ours, mut report) = (
        answer.text(),
        CallingConvention::new(target),
        Report::default(),
    );
    let listing = Listing::all(&text)?.pop().context("no function")?;

    let saved = kept_by_call(target, &answer.stderr)?;
    report.compare(ours.callee_saved(), saved, || {
        format!("callee-saved registers of {target}")
    });

    let reserved = reserved(ours, &listing)?;
    let our_reserved = ours.reserved().intersection(&numbered(target));
    match exception(our_reserved, reserved, target) {
        Some(name) => report.exception(name),
        None => report.compare(our_reserved, reserved, || {
            format!("reserved registers of {target}")
        }),
    }

    let call = listing
        .instructions()
        .find(|it| it.opcode == "SI_CALL")
        .context("no call")?;
    let roles = [
        call.results[0],
        listing.value("stackPtrOffsetReg")?,
        listing.value("frameOffsetReg")?,
    ];
    let our_roles = [
        CallingConvention::RETURN_ADDRESS,
        CallingConvention::STACK_POINTER,
        CallingConvention::FRAME_POINTER,
    ];
    report.compare(our_roles.map(Ok), roles.map(str::parse), || {
        format!("roles on {target}")
    });

    let step = number_after(&text, "$sgpr32 = frame-setup S_ADD_I32 $sgpr32, ")
        .context("the stack does not grow")?;
    let our_step = CallingConvention::STACK_ALIGN_BYTES * ours.stack_pointer_scale();
    report.compare(our_step, step, || format!("the smallest frame on {target}"));
    Ok((report, format!("{target}\t{saved}\t{reserved}\t{step}\n")))
}

/// The other conventions, and flat scratch as a choice, on a processor of each design.
pub fn compare_conventions() -> Result<Report> {
    use Processor::{Gfx90a, Gfx600, Gfx900, Gfx1030, Gfx1100, Gfx1250};
    let usual = [Gfx600, Gfx900, Gfx90a, Gfx1030, Gfx1100, Gfx1250]
        .map(|it| CallingConvention::new(it.target()));
    let flat = usual[3].with_scratch(ScratchMode::Flat)?;
    let kinds = [
        Convention::Fast,
        Convention::Gfx,
        Convention::Cs,
        Convention::CsChain,
    ];
    let all = usual
        .into_iter()
        .chain([flat])
        .flat_map(|it| kinds.map(|kind| it.with_kind(kind)));
    let reports = Vec::from_iter(all).into_par_iter().map(compare_convention);
    reports.collect::<Result<Vec<_>>>().map(Report::from_iter)
}

fn compare_convention(ours: CallingConvention) -> Result<Report> {
    let (kind, target, mut report) = (ours.kind(), ours.target(), Report::default());
    let options = [PRINT_MASK[0], PRINT_MASK[1], "-stop-after=finalize-isel"];
    let answer = llc_for(ours, &options, &caller(kind))?;
    ensure!(answer.succeeded, "llc failed: {}", answer.stderr);
    let text = answer.text();
    let listing = Listing::all(&text)?.pop().context("no function")?;
    let about = |what: &str| {
        format!(
            "{what} registers of {kind} on {target} with {}",
            ours.scratch()
        )
    };
    if kind.is_callable() {
        let saved = kept_by_call(target, &answer.stderr)?;
        report.compare(ours.callee_saved(), saved, || about("callee-saved"));
    }
    // Where LLVM builds a shader's scratch buffer is its own affair.
    let own_buffer = listing
        .value("scratchRSrcReg")?
        .parse::<Reg>()
        .ok()
        .filter(|_| kind.is_entry());
    let theirs = reserved(ours, &listing)? - own_buffer.into_iter().collect();
    report.compare(ours.reserved() & numbered(target), theirs, || {
        about("reserved")
    });
    Ok(report)
}

/// The registers in the first register mask of what `llc` printed.
fn kept_by_call(target: Target, printed: &str) -> Result<RegSet> {
    let (_, mask) = printed.split_once("<regmask").context("no register mask")?;
    let names = mask
        .split('>')
        .next()
        .unwrap_or_default()
        .split_whitespace();
    Ok(numbered(target) & regs_named(names.filter(|name| !name.contains('_'))))
}

fn exception(ours: RegSet, llvm: RegSet, target: Target) -> Option<&'static str> {
    match target.processor() {
        Processor::Gfx908 => (ours.with(reg!(v[255])) == llvm).then_some("agpr-copy-register"),
        Processor::Gfx802 | Processor::Gfx805 => {
            (ours == llvm.with(reg!(s[90:91])).with(reg!(s[92:93]))).then_some(FLAT_SCRATCH_ROOM)
        }
        _ if target.generation() == Generation::Gfx7 => {
            (ours == llvm.with(reg!(s[100:101]))).then_some(FLAT_SCRATCH_ROOM)
        }
        _ => None,
    }
}

fn reserved(convention: CallingConvention, listing: &Listing<'_>) -> Result<RegSet> {
    let target = convention.target();
    let mut text = format!(
        "--- |\n  {}\n...\n---\nname: f\ntracksRegLiveness: true\n",
        caller(convention.kind()).replace('\n', "\n  ")
    );
    text += "machineFunctionInfo:\n";
    for key in ["scratchRSrcReg", "frameOffsetReg", "stackPtrOffsetReg"] {
        text += &format!("  {key}: '{}'\n", listing.value(key)?);
    }
    text += "body: |\n  bb.0:\n";
    text.extend(
        numbered(target)
            .iter()
            .map(|reg| format!("    S_NOP 0, implicit {}\n", reg.mir())),
    );
    let complaints = llc_for(convention, &["-x", "mir", "-run-pass=none"], &text)?.stderr;
    let free = regs_named(
        complaints
            .lines()
            .filter_map(|line| line.strip_prefix("- operand 1:")?.split_whitespace().last()),
    );
    ensure!(
        !free.is_empty(),
        "the verifier found no free register: {complaints}"
    );
    Ok(numbered(target).difference(&free))
}

/// Each SGPR, trap temporary, VGPR and AGPR that `target` has.
fn numbered(target: Target) -> RegSet {
    let banks = [Bank::Sgpr, Bank::Ttmp, Bank::Vgpr, Bank::Agpr].into_iter();
    banks
        .flat_map(|bank| {
            (0..bank.register_count(target)).flat_map(move |index| Reg::new(bank, index, 1))
        })
        .collect()
}

fn regs_named<'a>(names: impl Iterator<Item = &'a str>) -> RegSet {
    names.flat_map(str::parse::<Reg>).collect()
}
