//! `gfxq target`.

use std::io::Write;

use amdgpu_regs::Bank;
use amdgpu_regs::budget::Budget;
use amdgpu_targets::{Processor, Target, TargetId, WaveSize};
use serde::Serialize;

use crate::options::ModeOptions;
use crate::output::{HEADING, Output};

#[derive(clap::Args)]
pub struct Args {
    /// Target ID, such as gfx1100, fiji or gfx90a:xnack- [default: list every processor]
    id: Option<TargetId>,
    /// The same, spelled as in the other subcommands
    #[arg(short, long, value_name = "ID", conflicts_with = "id")]
    target: Option<TargetId>,
    #[command(flatten)]
    modes: ModeOptions,
}

#[derive(Serialize)]
struct Description {
    name: &'static str,
    id: String,
    aliases: &'static [&'static str],
    generation: String,
    isa_version: String,
    generic: bool,
    instructions_modelled: bool,
    members: Vec<&'static str>,
    elf_machine: u8,
    elf_flags: u32,
    xnack: String,
    sramecc: String,
    wave_sizes: Vec<u32>,
    wave_size: u32,
    workgroup_mode: String,
    features: Vec<&'static str>,
    limits: Limits,
}

#[derive(Serialize)]
struct Limits {
    sgprs: u32,
    ttmps: u32,
    vgprs: u32,
    agprs: u32,
    user_sgprs: u32,
    sgprs_per_simd: Option<u32>,
    sgpr_allocation_granule: u32,
    sgpr_encoding_granule: u32,
    vgprs_per_simd: u32,
    vgpr_allocation_granule: u32,
    vgpr_encoding_granule: u32,
    lds_bytes: u32,
    lds_allocation_granule: u32,
    lds_encoding_granule: u32,
    waves_per_simd: u32,
    workgroup_size: u32,
}

/// The object of `gfxq target`.
pub fn json(target: Target) -> impl Serialize {
    Description::new(target)
}

impl Description {
    fn new(target: Target) -> Self {
        let (id, processor) = (target.id(), target.processor());
        Self {
            name: processor.name(),
            id: id.to_string(),
            aliases: processor.aliases(),
            generation: processor.generation().to_string(),
            isa_version: processor.isa_version().to_string(),
            generic: processor.is_generic(),
            instructions_modelled: processor.instructions_are_modelled(),
            members: processor
                .members()
                .iter()
                .copied()
                .map(Processor::name)
                .collect(),
            elf_machine: processor.elf_machine(),
            elf_flags: id.elf_flags(),
            xnack: id.xnack().to_string(),
            sramecc: id.sramecc().to_string(),
            wave_sizes: processor
                .wave_sizes()
                .iter()
                .copied()
                .map(WaveSize::lanes)
                .collect(),
            wave_size: target.wave_size().lanes(),
            workgroup_mode: target.workgroup_mode().to_string(),
            features: processor.features().names().collect(),
            limits: Limits::new(target),
        }
    }

    fn wave_sizes(&self) -> String {
        self.wave_sizes
            .iter()
            .map(u32::to_string)
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl Limits {
    fn new(target: Target) -> Self {
        let budget = Budget::new(target);
        Self {
            sgprs: budget.addressable_sgprs(),
            ttmps: Bank::Ttmp.register_count(target),
            vgprs: Bank::Vgpr.register_count(target),
            agprs: Bank::Agpr.register_count(target),
            user_sgprs: target.max_user_sgprs(),
            sgprs_per_simd: budget.sgprs_per_simd(),
            sgpr_allocation_granule: budget.sgpr_allocation_granule(),
            sgpr_encoding_granule: budget.sgpr_encoding_granule(),
            vgprs_per_simd: budget.vgprs_per_simd(),
            vgpr_allocation_granule: budget.vgpr_allocation_granule(),
            vgpr_encoding_granule: budget.vgpr_encoding_granule(),
            lds_bytes: target.max_lds_bytes(),
            lds_allocation_granule: target.lds_allocation_granule_bytes(),
            lds_encoding_granule: target.lds_encoding_granule_bytes(),
            waves_per_simd: target.max_waves_per_simd(),
            workgroup_size: target.max_workgroup_size(),
        }
    }
}

pub fn run(args: &Args, output: &mut Output) -> anyhow::Result<()> {
    let id = args.id.or(args.target);
    let descriptions: Vec<Description> = match id {
        Some(id) => vec![Description::new(args.modes.apply(id)?)],
        // The list keeps to the processors that have the modes asked for.
        None => Processor::iter()
            .flat_map(|processor| args.modes.apply(processor.into()))
            .map(Description::new)
            .collect(),
    };
    if output.wants_json() {
        descriptions
            .iter()
            .try_for_each(|description| output.json_line(description))?;
    } else if id.is_some() {
        print_one(&descriptions[0], output)?;
    } else {
        let heading = [
            "processor",
            "waves",
            "sgprs",
            "vgprs",
            "agprs",
            "lds",
            "waves/simd",
            "also",
        ];
        output.table(&heading, &descriptions.iter().map(row).collect::<Vec<_>>())?;
    }
    Ok(())
}

fn row(description: &Description) -> Vec<String> {
    let limits = &description.limits;
    let numbers = [
        limits.sgprs,
        limits.vgprs,
        limits.agprs,
        limits.lds_bytes,
        limits.waves_per_simd,
    ];
    let mut row = vec![description.name.to_owned(), description.wave_sizes()];
    row.extend(numbers.map(|number| number.to_string()));
    row.push(
        [description.aliases, &description.members]
            .concat()
            .join(" "),
    );
    row
}

fn print_one(it: &Description, output: &mut Output) -> std::io::Result<()> {
    let limits = &it.limits;
    let granules =
        |allocation, encoding| format!("allocated in {allocation}s, encoded in {encoding}s");
    let sgpr_file = limits.sgprs_per_simd.map_or(String::new(), |file| {
        format!(
            "; {file} a SIMD, {}",
            granules(limits.sgpr_allocation_granule, limits.sgpr_encoding_granule)
        )
    });
    let vgpr_granules = granules(limits.vgpr_allocation_granule, limits.vgpr_encoding_granule);
    let lds_granules = granules(limits.lds_allocation_granule, limits.lds_encoding_granule);
    let mut lines = vec![
        ("aliases", it.aliases.join(" ")),
        ("runs on", it.members.join(" ")),
        ("ISA", format!("{} ({})", it.isa_version, it.generation)),
        (
            "instructions",
            if it.instructions_modelled {
                ""
            } else {
                "not modelled"
            }
            .to_owned(),
        ),
        (
            "ELF",
            format!("machine {:#04x}, flags {:#x}", it.elf_machine, it.elf_flags),
        ),
        (
            "settings",
            format!("sramecc {}, xnack {}", it.sramecc, it.xnack),
        ),
        ("wave sizes", it.wave_sizes()),
        (
            "shown for",
            format!("wave{}, {} mode", it.wave_size, it.workgroup_mode),
        ),
        (
            "SGPRs",
            format!(
                "{} a wave, {} of them user SGPRs{sgpr_file}",
                limits.sgprs, limits.user_sgprs
            ),
        ),
        ("TTMPs", limits.ttmps.to_string()),
        (
            "VGPRs",
            format!(
                "{} a wave; {} a SIMD, {vgpr_granules}",
                limits.vgprs, limits.vgprs_per_simd
            ),
        ),
        ("AGPRs", limits.agprs.to_string()),
        (
            "LDS",
            format!("{} bytes a workgroup, {lds_granules}", limits.lds_bytes),
        ),
        ("waves", format!("{} a SIMD", limits.waves_per_simd)),
        ("workgroup", format!("{} work-items", limits.workgroup_size)),
    ];
    let features = it.features.chunks(4).enumerate();
    lines.extend(
        features.map(|(index, names)| (if index == 0 { "features" } else { "" }, names.join(" "))),
    );
    let style = output.style(HEADING);
    writeln!(output, "{style}{}{style:#}", it.id)?;
    lines.retain(|(_, value)| !value.is_empty());
    lines
        .iter()
        .try_for_each(|(label, value)| writeln!(output, "  {label:<11} {value}"))
}
