//! `gfxq pressure`: the registers that each kernel is given, names and needs.

mod detail;
mod svg;

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use amdgpu_object::{Kernel, ObjectError};
use amdgpu_survey::{Found, Measure, Peak};
use anyhow::ensure;
use serde::Serialize;

use crate::destination::{ReadFiles, is_standard_stream};
use crate::inputs::Inputs;
use crate::output::{self, Output, Printable, Status};
use crate::scan::{counted, demangled};
use crate::source::Source;

const HEADING: [&str; 7] = [
    "target",
    "vgprs",
    "agprs",
    "sgprs",
    "peak at",
    "occupancy",
    "kernel",
];

#[derive(clap::Args)]
pub struct Args {
    /// Draw the live ranges of one kernel against its code; choose it with --kernel and -t
    #[arg(long, value_name = "FILE")]
    pub svg: Option<PathBuf>,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    measure: Measure,
    #[serde(flatten)]
    peak: Option<Peak>,
    #[serde(skip)]
    listing: String,
    #[serde(skip)]
    picture: Option<String>,
}

/// What is wanted beside the figures.
struct Wants {
    peak: bool,
    listing: bool,
    /// Only one kernel can be drawn, so the first to be measured takes this.
    picture: AtomicBool,
}

pub fn run(args: &Args, output: &mut Output) -> anyhow::Result<()> {
    let is_chosen = args.inputs.selection.names_kernel() || args.inputs.raw;
    let wants = Wants {
        peak: is_chosen,
        listing: is_chosen && !output.wants_json() && args.svg.is_none(),
        picture: args.svg.is_some().into(),
    };
    let is_quiet = args.svg.as_deref().is_some_and(is_standard_stream);
    let measure = |file: &str, kernel: &Kernel<'_>| {
        Row::of(file, kernel, &wants)
            .map_err(|error| format!("{file}: {}: {error}", demangled(kernel.name())))
    };
    let work = |found: Found<'_>| {
        let included = found
            .assembly()
            .into_iter()
            .flat_map(|it| it.included_files());
        let rows = found.map_kernels(|it| measure(found.file(), it));
        Ok((rows, Vec::from_iter(included.map(PathBuf::from))))
    };
    let (mut rows, mut has_estimate, mut picture, mut read) =
        (0, false, None, ReadFiles::default());
    let raw_work = |file: &str, kernel: &Kernel<'_>| Ok((vec![measure(file, kernel)], Vec::new()));
    let silence = args
        .inputs
        .scan(output, work, raw_work, |output, results| {
            let (results, included) = match results {
                Ok(results) => results,
                Err((file, faults)) => return Source::new(file.as_ref()).print(&faults, output),
            };
            read.extend(included);
            let mut measured = Vec::new();
            for result in results {
                match result {
                    Ok(row) => measured.push(row),
                    Err(message) => {
                        output.raise_status(Status::BadInput);
                        output::complain(message);
                    }
                }
            }
            rows += measured.len();
            has_estimate |= measured.iter().any(|row| !row.measure.exact);
            picture =
                (picture.take()).or_else(|| measured.iter_mut().find_map(|row| row.picture.take()));
            if is_quiet {
                Ok(())
            } else {
                print(&measured, output)
            }
        })?;
    silence.into_iter().for_each(output::note);
    if let Some(path) = &args.svg {
        ensure!(
            rows == 1,
            "--svg draws one kernel, and there are {rows}; choose it with --kernel and -t"
        );
        read.extend(args.inputs.survey().files());
        read.write(path, picture.unwrap_or_default().as_bytes(), output)?;
    }
    if !output.wants_json() && !is_quiet && rows > 0 {
        print_legend(rows, has_estimate, output)?;
    }
    Ok(())
}

fn print_legend(rows: usize, has_estimate: bool, output: &mut Output) -> io::Result<()> {
    writeln!(
        output,
        "{}. Registers are allocated/named/live at the peak.",
        counted(rows, "kernel")
    )?;
    writeln!(
        output,
        "Occupancy is waves per SIMD, now and with only the live registers allocated."
    )?;
    if has_estimate {
        writeln!(
            output,
            "A peak with ~ is an estimate: the code calls, jumps, indexes registers or cannot all be decoded."
        )?;
    }
    Ok(())
}

fn print(rows: &[Row], output: &mut Output) -> io::Result<()> {
    if output.wants_json() {
        return rows.iter().try_for_each(|row| output.json_line(row));
    }
    for rows in rows.chunk_by(|row, _| row.listing.is_empty()) {
        writeln!(output, "{}", Printable(&rows[0].measure.file))?;
        output.table(&HEADING, &Vec::from_iter(rows.iter().map(Row::cells)))?;
        writeln!(output, "{}", rows[0].listing)?;
    }
    Ok(())
}

impl Row {
    fn of(file: &str, kernel: &Kernel<'_>, wants: &Wants) -> Result<Self, ObjectError> {
        let program = kernel.program()?;
        let pressure = program.pressure();
        let measure = Measure::new(file, kernel, &pressure);
        let is_drawn = wants.picture.swap(false, Ordering::Relaxed);
        let peak = (wants.peak || is_drawn).then(|| Peak::new(kernel, &program, &pressure));
        let for_listing = peak.as_ref().filter(|_| wants.listing);
        let for_picture = peak.as_ref().filter(|_| is_drawn);
        Ok(Self {
            listing: for_listing.map_or(String::new(), |it| detail::text(&program, &pressure, it)),
            picture: for_picture.map(|it| svg::draw(&measure, &program, &pressure, it)),
            measure,
            peak,
        })
    }

    fn cells(&self) -> Vec<String> {
        let row = &self.measure;
        let or_dash = |count: Option<u32>| count.map_or("-".to_owned(), |it| it.to_string());
        let about = if row.exact { "" } else { "~" };
        let counts = |allocated, used, peak| match (allocated, used) {
            (Some(0), 0) => "-".to_owned(),
            _ => format!("{}/{used}/{about}{peak}", or_dash(allocated)),
        };
        vec![
            row.target.clone(),
            counts(row.allocated_vgprs, row.used_vgprs, row.peak_vgprs),
            counts(row.allocated_agprs, row.used_agprs, row.peak_agprs),
            counts(row.allocated_sgprs, row.used_sgprs, row.peak_sgprs),
            row.peak_address
                .map_or("-".to_owned(), |it| format!("{it:#x}")),
            format!(
                "{} -> {}",
                or_dash(row.occupancy),
                or_dash(row.occupancy_at_peak)
            ),
            Printable(&demangled(&row.name)).to_string(),
        ]
    }
}
