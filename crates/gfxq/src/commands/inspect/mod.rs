//! `gfxq inspect`: the kernels in files and folders, as a table, maps, a summary or JSON.

mod detail;
pub mod json;
mod resources;
mod summary;
mod table;

use std::io::{self, Write};

use amdgpu_object::Kernel;
use anyhow::Result;

use crate::output::Output;
use crate::scan::Selection;
use detail::Detail;
use resources::SortBy;
use summary::{Item, Summary};
pub use table::print_fitted;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Put the most costly first: the largest figure, or the lowest occupancy
    #[arg(long, value_name = "BY", ignore_case = true)]
    sort: Option<SortBy>,
    /// With --kernel, print the table and not each kernel's map
    #[arg(long)]
    table: bool,
    /// For each target, a histogram of occupancy and the kernels that spill or use scratch
    #[arg(long, conflicts_with_all = ["sort", "table"])]
    summary: bool,
    /// The wave size of shaders whose object states none [default: what their code shows]
    #[arg(long, value_name = "32|64")]
    wave: Option<amdgpu_targets::WaveSize>,
}

pub fn run(args: &Args, output: &mut Output) -> Result<()> {
    if args.summary {
        args.print_summary(output)
    } else if output.wants_json() {
        args.print_json(output)
    } else if args.selection.names_kernel() && !args.table {
        args.print_details(output)
    } else {
        args.print_table(output)
    }
}

impl Args {
    fn print_summary(&self, output: &mut Output) -> Result<()> {
        let mut summary = Summary::default();
        self.each(output, Item::new, |_, item| {
            summary.add(item);
            Ok(())
        })?;
        Ok(summary.print(output)?)
    }

    fn print_json(&self, output: &mut Output) -> Result<()> {
        let print = |output: &mut Output, lines: Box<[u8]>| output.write_all(&lines);
        if self.sort.is_none() {
            return self.selection.scan(self.wave, output, json::lines, print);
        }
        let line =
            |file: &str, kernel: &Kernel<'_>| json::lines(file, std::slice::from_ref(kernel));
        self.each(output, line, print)
    }

    fn print_details(&self, output: &mut Output) -> Result<()> {
        let mut gap = "";
        self.each(output, Detail::new, |output, detail| {
            write!(output, "{}", std::mem::replace(&mut gap, "\n"))?;
            detail.print(output)
        })
    }

    fn print_table(&self, output: &mut Output) -> Result<()> {
        let mut rows = Vec::new();
        self.each(output, table::row, |_, row| {
            rows.push(row);
            Ok(())
        })?;
        Ok(table::print(output, rows, self.sort.is_some())?)
    }

    /// Gives `take` a `view` of each kernel: as it is read, or at the end if they are to be sorted.
    fn each<T: Send>(
        &self,
        output: &mut Output,
        view: impl Fn(&str, &Kernel<'_>) -> T + Sync,
        mut take: impl FnMut(&mut Output, T) -> io::Result<()>,
    ) -> Result<()> {
        let views = |file: &str, kernels: &[Kernel<'_>]| {
            Vec::from_iter(
                kernels
                    .iter()
                    .map(|kernel| (self.sort.map(|by| by.key(kernel)), view(file, kernel))),
            )
        };
        let mut held = Vec::new();
        self.selection
            .scan(self.wave, output, views, |output, views| {
                if self.sort.is_none() {
                    return views
                        .into_iter()
                        .try_for_each(|(_, view)| take(output, view));
                }
                held.extend(views);
                Ok(())
            })?;
        held.sort_by(|(first, _), (second, _)| first.cmp(second));
        held.into_iter()
            .try_for_each(|(_, view)| take(output, view))?;
        Ok(())
    }
}
