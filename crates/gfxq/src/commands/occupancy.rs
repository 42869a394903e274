//! `gfxq occupancy`.

use std::io::{self, Write};
use std::iter::successors;

use amdgpu_regs::WorkgroupMode;
use amdgpu_regs::budget::{Budget, BudgetError, Resource};
use amdgpu_regs::occupancy::{Occupancy, Usage};
use serde_json::{Map, Value, json};

use crate::options::TargetOptions;
use crate::output::{self, HEADING, Output, Status};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: TargetOptions,
    /// Architectural VGPRs of each wave
    #[arg(long, value_name = "N")]
    vgprs: Option<u32>,
    /// AGPRs of each wave
    #[arg(long, value_name = "N")]
    agprs: Option<u32>,
    /// SGPRs of each wave, with VCC and the like, as in `.sgpr_count`
    #[arg(long, value_name = "N")]
    sgprs: Option<u32>,
    /// LDS of each workgroup
    #[arg(long, value_name = "BYTES")]
    lds: Option<u32>,
    /// Work-items in a workgroup [default: the size that suits the LDS best]
    #[arg(long, value_name = "N")]
    workgroup: Option<u32>,
    /// Allocate VGPRs dynamically, in blocks of this size (gfx12)
    #[arg(long, value_name = "16|32")]
    dynamic_vgprs: Option<u32>,
}

impl Args {
    fn usage(&self) -> Usage {
        let usage = Usage::new()
            .with_vgprs(self.vgprs.unwrap_or(0))
            .with_agprs(self.agprs.unwrap_or(0))
            .with_lds_bytes(self.lds.unwrap_or(0));
        let usage = self.sgprs.map_or(usage, |total| usage.with_sgprs(total));
        self.workgroup
            .map_or(usage, |size| usage.with_workgroup_size(size))
    }
}

/// A resource's name in JSON, which is also its option's.
pub fn key(resource: Resource) -> &'static str {
    match resource {
        Resource::Vgprs => "vgprs",
        Resource::Agprs => "agprs",
        Resource::Sgprs => "sgprs",
        Resource::Lds => "lds",
        Resource::Workgroup => "workgroup",
        _ => "wave_slots",
    }
}

fn amounts(usage: Usage) -> [(Resource, u32); 5] {
    [
        (Resource::Vgprs, usage.vgprs()),
        (Resource::Agprs, usage.agprs()),
        (Resource::Sgprs, usage.sgprs().unwrap_or(0)),
        (Resource::Lds, usage.lds_bytes()),
        (Resource::Workgroup, usage.workgroup_size().unwrap_or(0)),
    ]
}

/// Each resource that `next` changes, with its amount now and then.
fn changes(now: &Occupancy, next: &Occupancy) -> impl Iterator<Item = (Resource, u32, u32)> {
    let pairs = amounts(now.usage()).into_iter().zip(amounts(next.usage()));
    pairs
        .filter(|(old, new)| old != new)
        .map(|((resource, old), (_, new))| (resource, old, new))
}

pub fn run(args: &Args, output: &mut Output) -> anyhow::Result<()> {
    let mut budget = Budget::new(args.target.target()?);
    if let Some(block_size) = args.dynamic_vgprs {
        budget = budget.with_dynamic_vgprs(block_size)?;
    }
    match budget.occupancy(args.usage()) {
        Ok(occupancy) if output.wants_json() => output.json_line(&to_json(budget, &occupancy))?,
        Ok(occupancy) => {
            print_summary(budget, &occupancy, output)?;
            print_steps(budget, &occupancy, output)?;
        }
        Err(error) => return refuse(error, output),
    }
    Ok(())
}

fn refuse(error: BudgetError, output: &mut Output) -> anyhow::Result<()> {
    output.raise_status(Status::Illegal);
    if output.wants_json() {
        output.json_line(&json!({"error": error.to_string()}))?;
    }
    output::complain(error);
    Ok(())
}

/// The object of `gfxq occupancy`.
pub fn to_json(budget: Budget, occupancy: &Occupancy) -> Value {
    let next_step = occupancy.next_step().map(|next| {
        let changed =
            changes(occupancy, &next).map(|(resource, _, amount)| (key(resource), amount));
        let entries = changed.chain([("waves_per_simd", next.waves_per_simd())]);
        entries
            .map(|(key, amount)| (key.to_owned(), amount.into()))
            .collect::<Map<_, _>>()
    });
    json!({
        "target": budget.target().id().to_string(),
        "wave_size": budget.target().wave_size().lanes(),
        "waves_per_simd": occupancy.waves_per_simd(),
        "max_waves_per_simd": budget.target().max_waves_per_simd(),
        "workgroups": occupancy.workgroups(),
        "limited_by": occupancy.limited_by().map(key).collect::<Vec<_>>(),
        "next_step": next_step,
    })
}

/// The waves per SIMD that a launch really has.
fn resident_waves(occupancy: &Occupancy) -> u32 {
    occupancy
        .waves_in_whole_workgroups()
        .unwrap_or(occupancy.waves_per_simd())
}

fn print_summary(budget: Budget, occupancy: &Occupancy, output: &mut Output) -> io::Result<()> {
    let (target, style) = (budget.target(), output.style(HEADING));
    let (waves, most) = (occupancy.waves_per_simd(), target.max_waves_per_simd());
    write!(
        output,
        "{style}{waves} of {most} waves per SIMD{style:#} on {target}"
    )?;
    if waves == most {
        return writeln!(output);
    }
    writeln!(
        output,
        ", limited by {}",
        occupancy
            .limited_by()
            .map(key)
            .collect::<Vec<_>>()
            .join(" and ")
    )?;
    if let Some(count) = occupancy
        .workgroups()
        .filter(|_| resident_waves(occupancy) < waves)
    {
        let unit = match target.workgroup_mode() {
            WorkgroupMode::Wgp => "WGP",
            _ => "compute unit",
        };
        let (plural, resident) = (if count == 1 { "" } else { "s" }, resident_waves(occupancy));
        writeln!(
            output,
            "a {unit} holds only {count} whole workgroup{plural}, which is {resident} waves per SIMD"
        )?;
    }
    // A step that makes room for only part of another workgroup gains nothing.
    let mut steps = successors(occupancy.next_step(), Occupancy::next_step);
    let Some(next) = steps.find(|step| resident_waves(step) > resident_waves(occupancy)) else {
        return writeln!(output, "no smaller use gains a wave on this processor");
    };
    let changes = changes(occupancy, &next)
        .map(|(resource, old, new)| format!("from {old} to {new} {resource}"));
    writeln!(
        output,
        "for {} waves, go {}",
        resident_waves(&next),
        changes.collect::<Vec<_>>().join(" and ")
    )
}

/// The most that a kernel like this may use at `waves`, under the heading of each resource.
fn budgets_at(waves: u32, budget: Budget, usage: Usage) -> (Vec<&'static str>, Vec<String>) {
    let vgprs = if budget.has_unified_vgpr_file() {
        "vgprs+agprs"
    } else {
        "vgprs"
    };
    let size = usage.workgroup_size().filter(|_| usage.lds_bytes() > 0);
    let columns = [
        Some((vgprs, budget.max_vgprs(waves))),
        usage.sgprs().map(|_| ("sgprs", budget.max_sgprs(waves))),
        size.map(|size| ("lds", budget.max_lds_bytes(waves, size))),
    ];
    let cell = |most: Result<u32, _>| most.map_or("-".to_owned(), |most| format!("<= {most}"));
    columns
        .into_iter()
        .flatten()
        .map(|(heading, most)| (heading, cell(most)))
        .unzip()
}

/// Draws each wave count that whole workgroups reach and at which a budget changes, and the kernel's own.
fn print_steps(budget: Budget, occupancy: &Occupancy, output: &mut Output) -> io::Result<()> {
    let (mut rows, mut above) = (Vec::new(), Default::default());
    let counts = (1..=budget.target().max_waves_per_simd()).rev();
    for waves in counts.filter(|&waves| occupancy.workgroups_can_reach(waves)) {
        let step = budgets_at(waves, budget, occupancy.usage());
        let here = waves == resident_waves(occupancy);
        if here || step != above {
            let bar = "█".repeat(waves as usize) + if here { "  <- this kernel" } else { "" };
            rows.push([vec![format!("{waves:>5}")], step.1.clone(), vec![bar]].concat());
        }
        above = step;
    }
    writeln!(output)?;
    output.table(&[&["waves"], &above.0[..], &[""]].concat(), &rows)
}
