//! For each target: a histogram of occupancy, and the kernels that spill or use scratch.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use amdgpu_object::{Kernel, TargetId};
use serde::Serialize;

use super::resources::{Resources, or_dash, scratch_text};
use super::table::print_fitted;
use crate::output::{HEADING, Output, Printable};
use crate::scan::{counted, demangled};

const BAR_COLUMNS: usize = 40;

#[derive(Default)]
pub struct Summary {
    targets: BTreeMap<TargetId, TargetSummary>,
}

#[derive(Default)]
struct TargetSummary {
    /// Kernels by waves per SIMD.
    histogram: BTreeMap<Option<u32>, usize>,
    spilling: Vec<Spilling>,
}

/// A kernel that spills or uses scratch.
#[derive(Serialize)]
struct Spilling {
    file: String,
    name: String,
    scratch: u32,
    dynamic_stack: bool,
    vgpr_spills: u32,
    sgpr_spills: u32,
    #[serde(skip)]
    scratch_text: String,
}

/// What one kernel adds to the summary.
pub struct Item {
    target: TargetId,
    waves: Option<u32>,
    spilling: Option<Spilling>,
}

#[derive(Serialize)]
struct Json<'a> {
    target: String,
    kernels: usize,
    histogram: Vec<Bar>,
    spilling: &'a [Spilling],
}

#[derive(Serialize)]
struct Bar {
    occupancy: Option<u32>,
    kernels: usize,
}

impl Item {
    pub fn new(file: &str, kernel: &Kernel<'_>) -> Self {
        let resources = Resources::of(kernel);
        let is_listed =
            resources.scratch_bytes > 0 || resources.has_dynamic_stack || resources.spills() > 0;
        let spilling = is_listed.then(|| Spilling {
            file: file.to_owned(),
            name: kernel.name().to_owned(),
            scratch: resources.scratch_bytes,
            dynamic_stack: resources.has_dynamic_stack,
            vgpr_spills: resources.vgpr_spills,
            sgpr_spills: resources.sgpr_spills,
            scratch_text: scratch_text(&resources),
        });
        Self {
            target: kernel.target().id(),
            waves: resources.waves_per_simd(),
            spilling,
        }
    }
}

impl Summary {
    pub fn add(&mut self, item: Item) {
        let target = self.targets.entry(item.target).or_default();
        *target.histogram.entry(item.waves).or_default() += 1;
        target.spilling.extend(item.spilling);
    }

    pub fn print(self, output: &mut Output) -> io::Result<()> {
        for (index, (target, mut summary)) in self.targets.into_iter().enumerate() {
            summary.spilling.sort_by_key(|kernel| {
                Reverse((kernel.scratch, kernel.vgpr_spills, kernel.sgpr_spills))
            });
            if output.wants_json() {
                let (kernels, histogram) = (summary.kernels(), summary.bars().collect());
                output.json_line(&Json {
                    target: target.to_string(),
                    kernels,
                    histogram,
                    spilling: &summary.spilling,
                })?;
                continue;
            }
            let (gap, style) = (if index > 0 { "\n" } else { "" }, output.style(HEADING));
            writeln!(
                output,
                "{gap}{style}{target}{style:#}: {}\n",
                counted(summary.kernels(), "kernel")
            )?;
            summary.print_histogram(output)?;
            summary.print_spilling(output)?;
        }
        Ok(())
    }
}

impl TargetSummary {
    fn kernels(&self) -> usize {
        self.histogram.values().sum()
    }

    fn bars(&self) -> impl Iterator<Item = Bar> {
        self.histogram
            .iter()
            .rev()
            .map(|(&occupancy, &kernels)| Bar { occupancy, kernels })
    }

    fn print_histogram(&self, output: &mut Output) -> io::Result<()> {
        let most = self.bars().map(|bar| bar.kernels).max().unwrap_or(1);
        let row = |bar: Bar| {
            vec![
                or_dash(bar.occupancy),
                bar.kernels.to_string(),
                "#".repeat((bar.kernels * BAR_COLUMNS).div_ceil(most)),
            ]
        };
        output.table(
            &["occupancy", "kernels", ""],
            &self.bars().map(row).collect::<Vec<_>>(),
        )
    }

    fn print_spilling(&self, output: &mut Output) -> io::Result<()> {
        if self.spilling.is_empty() {
            return writeln!(output, "\nNo kernel spills or uses scratch.");
        }
        let has_files = self
            .spilling
            .iter()
            .any(|kernel| kernel.file != self.spilling[0].file);
        let first_column = usize::from(!has_files);
        let row = |kernel: &Spilling| {
            let cells = [
                Printable(&kernel.file).to_string(),
                kernel.scratch_text.clone(),
                kernel.vgpr_spills.to_string(),
                kernel.sgpr_spills.to_string(),
                Printable(&demangled(&kernel.name)).to_string(),
            ];
            Vec::from_iter(cells.into_iter().skip(first_column))
        };
        writeln!(output)?;
        let heading = ["file", "scratch", "vgpr spills", "sgpr spills", "kernel"];
        let mut rows = Vec::from_iter(self.spilling.iter().map(row));
        print_fitted(output, &heading[first_column..], &mut rows).map(drop)
    }
}
