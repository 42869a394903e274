//! The callee-saved and reserved registers, and those with a fixed role.
//!
//! A call's register mask gives the first. For the second, a function reads every register without
//! writing any: the machine verifier complains of all but the reserved ones.

use amdgpu_abi::{CallingConvention, Reg, RegSet, Target};
use amdgpu_regs::{Bank, Generation, Processor, reg};
use anyhow::{Context, Result, ensure};

use super::listing::{Listing, llc, number_after};
use crate::conform::{Args, Report};

/// The smallest workgroup, so that no occupancy goal takes registers away.
const CALLER: &str = "declare void @g()
define void @f() \"amdgpu-flat-work-group-size\"=\"1,1\" {
  call void @g()
  ret void
}
";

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
    let options = [
        "-print-after=finalize-isel",
        "-print-regmask-num-regs=-1",
        "-stop-after=prologepilog",
    ];
    let answer = llc(target, &options, CALLER)?;
    ensure!(answer.succeeded, "llc failed: {}", answer.stderr);
    let (text, ours, mut report) = (
        answer.text(),
        CallingConvention::new(target),
        Report::default(),
    );
    let listing = Listing::all(&text)?.pop().context("no function")?;

    let (_, mask) = answer
        .stderr
        .split_once("<regmask")
        .context("no register mask")?;
    let mask = mask.split('>').next().unwrap_or_default();
    let saved = numbered(target).intersection(&regs_named(
        mask.split_whitespace().filter(|name| !name.contains('_')),
    ));
    report.compare(ours.callee_saved(), saved, || {
        format!("callee-saved registers of {target}")
    });

    let reserved = reserved(target, &listing)?;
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

fn reserved(target: Target, listing: &Listing<'_>) -> Result<RegSet> {
    let mut text = format!(
        "--- |\n  {}\n...\n---\nname: f\ntracksRegLiveness: true\n",
        CALLER.replace('\n', "\n  ")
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
    let complaints = llc(target, &["-x", "mir", "-run-pass=none"], &text)?.stderr;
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
