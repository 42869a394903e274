//! Shipped compiled kernels, made virtual and allocated afresh, beside what LLVM gave them.
//!
//! Each result must pass the allocator's checker, and after mending have no error or warning of a
//! rule that the original was free of.

use std::collections::{BTreeMap, BTreeSet};

use amdgpu_abi::{DescriptorField, KernelDescriptor};
use amdgpu_analysis::{Program, Severity};
use amdgpu_asm::lift::Module;
use amdgpu_body::{Bank, Body, Entry, Item, Limits, Line, Request};
use amdgpu_codec::{Flow, Operation};
use amdgpu_object::{CodeObject, Kernel};
use amdgpu_regs::budget::Budget;
use amdgpu_targets::Target;
use anyhow::{Context, Result};

use super::samples;
use crate::conform::{Args, Report};
use crate::corpus::Package;

/// A short run lifts one in so many code objects of a package, and takes one in so many of their kernels.
const fn shares(package: Package) -> [u32; 2] {
    match package {
        Package::Rocsparse => [30, 12],
        Package::Bitsandbytes => [8, 20],
        _ => [2, 12],
    }
}

#[derive(Default)]
struct Tally {
    kernels: u64,
    left_out: u64,
    /// Why a kernel failed, and the first that did so.
    failures: BTreeMap<String, (u64, String)>,
    /// VGPRs and AGPRs: LLVM's, and ours.
    registers: [u64; 2],
    losing: u64,
    gaining: u64,
    added_moves: u64,
    removed_moves: u64,
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.kernels += other.kernels;
        self.left_out += other.left_out;
        for (why, (count, first)) in other.failures {
            self.failures.entry(why).or_insert((0, first)).0 += count;
        }
        self.registers = [0, 1].map(|it| self.registers[it] + other.registers[it]);
        self.losing += other.losing;
        self.gaining += other.gaining;
        self.added_moves += other.added_moves;
        self.removed_moves += other.removed_moves;
    }

    fn summary(&self) -> String {
        let failed: u64 = self.failures.values().map(|it| it.0).sum();
        format!(
            "{} of {} kernels pass ({} more call or index), {} lose occupancy and {} gain; {:.3} of \
             LLVM's VGPRs and AGPRs; {} moves added and {} removed",
            self.kernels - failed,
            self.kernels,
            self.left_out,
            self.losing,
            self.gaining,
            self.registers[1] as f64 / self.registers[0] as f64,
            self.added_moves,
            self.removed_moves,
        )
    }
}

pub fn compare(args: &Args) -> Result<Report> {
    let (mut report, mut all) = (Report::default(), Tally::default());
    for package in Package::compiled() {
        let shares = if args.full { [1, 1] } else { shares(package) };
        let mut sum = Tally::default();
        samples::shipped(package, |object| judge(object, shares))?
            .into_iter()
            .for_each(|it| sum.add(it));
        report.note(format!("{package}: {}", sum.summary()));
        all.add(sum);
    }
    report.note(format!("all: {}", all.summary()));
    let failed: u64 = all.failures.values().map(|it| it.0).sum();
    (failed..all.kernels).for_each(|_| report.agree());
    for (why, (count, first)) in &all.failures {
        report.disagree(format!("{count} kernels, such as {first}: {why}"));
    }
    report.compare(all.losing * 100 < all.kernels, true, || {
        "under 1% lose occupancy".into()
    });
    report.compare(all.registers[1] <= all.registers[0], true, || {
        "no more registers in all".into()
    });
    Ok(report)
}

fn judge(object: &CodeObject<'_>, [object_share, kernel_share]: [u32; 2]) -> Result<Tally> {
    let (mut tally, mut kernels) = (Tally::default(), object.kernels()?);
    let is_sampled =
        |kernel: &Kernel, name: &str, share| samples::is_sampled(name, kernel.target(), share);
    let is_lifted = kernels
        .first()
        .is_some_and(|it| is_sampled(it, &format!("{} object", it.name()), object_share));
    kernels.retain(|it| is_lifted && is_sampled(it, it.name(), kernel_share));
    if kernels.is_empty() || !object.target_id().processor().instructions_are_modelled() {
        return Ok(tally);
    }
    let mut module = Module::lift(object)?;
    for kernel in kernels {
        let body = alone(&mut module, kernel.name()).context("a kernel was not lifted")?;
        let mut opcodes = body
            .lines()
            .iter()
            .filter_map(Line::op)
            .map(|op| op.inst.opcode());
        if opcodes.any(|it| {
            it.flow() == Flow::Call
                || it.indexes_registers()
                || it.operation() == Some(Operation::GprIndexOn)
        }) {
            tally.left_out += 1;
            continue;
        }
        tally.kernels += 1;
        if let Err(why) = allocate(&kernel, body, &mut tally) {
            let first = format!("{} on {}", kernel.name(), kernel.target());
            tally
                .failures
                .entry(why.to_string())
                .or_insert((0, first))
                .0 += 1;
        }
    }
    Ok(tally)
}

/// One kernel in a body of its own.
fn alone(module: &mut Module, name: &str) -> Option<Body> {
    let (whole, first) = module.kernel_mut(name)?;
    let lines = &whole.lines()[first - 1..];
    let entry = *whole
        .entries()
        .iter()
        .find(|it| lines[0].item == Item::Label(it.start))?;
    let end = lines
        .iter()
        .position(|line| Some(&line.item) == entry.end.map(Item::Label).as_ref())?;
    let mut body = Body::new(whole.target());
    (0..whole.label_count()).for_each(|_| _ = body.label());
    body.lines_mut().extend_from_slice(&lines[..=end]);
    body.add_entry(entry);
    Some(body)
}

fn allocate(kernel: &Kernel<'_>, mut body: Body, tally: &mut Tally) -> Result<()> {
    let (target, original) = (kernel.target(), kernel.program()?);
    let descriptor = *kernel.descriptor().context("it has no descriptor")?;
    body.make_virtual().remove(0)?;
    let work_items = kernel
        .usage()
        .workgroup_size()
        .unwrap_or(target.max_workgroup_size());
    let mut request = Request::new(target)
        .with_limits(Limits::for_workgroup(target, work_items)?)
        .checked();
    request.own_scratch_bytes = descriptor.scratch_bytes();
    let report = body.allocate(&request)?;

    // Both sides count the registers that the code names, and the same extra SGPRs.
    let pressure = original.pressure();
    let theirs = kernel
        .usage()
        .with_vgprs(pressure.used(Bank::Vgpr))
        .with_agprs(pressure.used(Bank::Agpr));
    let their_sgprs = theirs.sgprs().unwrap_or_default();
    let sgprs = (their_sgprs + report.sgprs).saturating_sub(pressure.used(Bank::Sgpr));
    let ours = theirs
        .with_vgprs(report.vgprs)
        .with_agprs(report.agprs)
        .with_sgprs(sgprs);

    let descriptor = with_counts(descriptor, &report, sgprs, target)?;
    body.entries_mut()[0] = body.entries()[0].with_descriptor(descriptor);
    let (layout, _) = body.mend()?;
    let entry: &Entry = &body.entries()[0];
    let new_faults = &faults(&layout.program(entry)?) - &faults(&original);
    anyhow::ensure!(new_faults.is_empty(), "lint finds {new_faults:?}");

    let waves = |usage| {
        Budget::new(target)
            .occupancy(usage)
            .map(|it| it.waves_per_simd())
    };
    let spills = report.spill_bytes != 0;
    tally.losing += u64::from(waves(ours)? < waves(theirs)? || spills);
    tally.gaining += u64::from(waves(ours)? > waves(theirs)? && !spills);
    for (sum, usage) in tally.registers.iter_mut().zip([theirs, ours]) {
        *sum += u64::from(usage.vgprs() + usage.agprs());
    }
    tally.added_moves += u64::from(report.added_moves);
    tally.removed_moves += u64::from(report.removed_moves);
    Ok(())
}

fn with_counts(
    descriptor: KernelDescriptor,
    report: &amdgpu_body::Report,
    sgprs: u32,
    target: Target,
) -> Result<KernelDescriptor> {
    let budget = Budget::new(target);
    let combined = budget.combined_vgprs(report.vgprs, report.agprs)?;
    let counts = [
        (
            DescriptorField::VgprBlocks,
            budget.encoded_vgpr_blocks(combined)?,
        ),
        (
            DescriptorField::SgprBlocks,
            budget.encoded_sgpr_blocks(sgprs)?,
        ),
        (
            DescriptorField::AccumOffset,
            budget
                .accum_offset(report.vgprs)?
                .map_or(0, |it| it / 4 - 1),
        ),
    ];
    let mut counts = counts.into_iter().filter(|it| it.0.exists_on(target));
    Ok(counts.try_fold(descriptor, |it, (field, value)| {
        it.with(field, value, target)
    })?)
}

fn faults(program: &Program) -> BTreeSet<&'static str> {
    let findings = program.lint().into_iter();
    let faults = findings.filter(|it| matches!(it.severity(), Severity::Error | Severity::Warning));
    faults.map(|it| it.rule().name()).collect()
}
