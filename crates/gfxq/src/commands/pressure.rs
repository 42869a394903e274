//! `gfxq pressure`: the registers that each kernel is given, names and needs.

use std::fmt::Write as _;
use std::io::{self, Write};

use amdgpu_analysis::{Bank, Pressure, Program};
use amdgpu_object::{Kernel, ObjectError};
use amdgpu_survey::Measure;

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
/// The bar of a listing is scaled down to at most so many columns.
const BAR_COLUMNS: u32 = 32;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,
}

struct Row {
    measure: Measure,
    listing: String,
}

pub fn run(args: &Args, output: &mut Output) -> anyhow::Result<()> {
    let wants_listing = args.inputs.selection.names_kernel() && !output.wants_json();
    let measure = |file: &str, kernel: &Kernel<'_>| {
        Row::of(file, kernel, wants_listing)
            .map_err(|error| format!("{file}: {}: {error}", demangled(kernel.name())))
    };
    let (mut rows, mut has_estimate) = (0, false);
    let silence = args.inputs.scan(
        output,
        |found| {
            Ok(Vec::from_iter(
                found.kernels().iter().map(|it| measure(found.file(), it)),
            ))
        },
        |file, kernel| Ok(vec![measure(file, kernel)]),
        |output, results| {
            let results = match results {
                Ok(results) => results,
                Err((file, faults)) => return Source::new(file.as_ref()).print(&faults, output),
            };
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
            print(&measured, output)
        },
    )?;
    silence.into_iter().for_each(output::note);
    if !output.wants_json() && rows > 0 {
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
    }
    Ok(())
}

fn print(rows: &[Row], output: &mut Output) -> io::Result<()> {
    if output.wants_json() {
        return rows
            .iter()
            .try_for_each(|row| output.json_line(&row.measure));
    }
    for rows in rows.chunk_by(|row, _| row.listing.is_empty()) {
        writeln!(output, "{}", Printable(&rows[0].measure.file))?;
        output.table(&HEADING, &Vec::from_iter(rows.iter().map(Row::cells)))?;
        writeln!(output, "{}", rows[0].listing)?;
    }
    Ok(())
}

impl Row {
    fn of(file: &str, kernel: &Kernel<'_>, wants_listing: bool) -> Result<Self, ObjectError> {
        let program = kernel.program()?;
        let pressure = program.pressure();
        Ok(Self {
            measure: Measure::new(file, kernel, &pressure),
            listing: if wants_listing {
                listing(&program, &pressure)
            } else {
                String::new()
            },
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

/// Each instruction, beside the registers that are live before it. VGPRs are `#`, and AGPRs `=`.
fn listing(program: &Program, pressure: &Pressure) -> String {
    let most = pressure.peak(Bank::Vgpr) + pressure.peak(Bank::Agpr);
    let per_column = most.div_ceil(BAR_COLUMNS).max(1);
    let columns = |count: u32| count.div_ceil(per_column) as usize;
    let width = columns(pressure.peak(Bank::Vgpr)) + columns(pressure.peak(Bank::Agpr));
    let mut text = "\n address  sgprs  vgprs  agprs\n".to_owned();
    for (step, live) in program.steps().iter().zip(pressure.live()) {
        let [sgprs, vgprs, agprs] =
            [Bank::Sgpr, Bank::Vgpr, Bank::Agpr].map(|bank| live.count(bank));
        let bar = "#".repeat(columns(vgprs)) + &"=".repeat(columns(agprs));
        let mark = if pressure.peak_address() == Some(step.address()) {
            '>'
        } else {
            ' '
        };
        let (address, inst) = (step.address(), step.inst());
        // Writing to a string cannot fail.
        let _ = writeln!(
            text,
            "{address:#8x}  {sgprs:5}  {vgprs:5}  {agprs:5}  {bar:width$} {mark} {inst}"
        );
    }
    text
}
