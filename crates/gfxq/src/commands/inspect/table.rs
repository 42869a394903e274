//! A table with a kernel a row.

use std::io::{self, Write};

use amdgpu_object::Kernel;

use super::resources::{Resources, or_dash};
use crate::output::{Output, Printable};
use crate::scan::{counted, demangled};

/// The name comes last, since it can be longer than the rest together.
const HEADING: [&str; 13] = [
    "File",
    "Target",
    "Wave",
    "VGPRs",
    "AGPRs",
    "SGPRs",
    "LDS",
    "Scratch",
    "Spills",
    "Kernarg",
    "Occupancy",
    "Limited by",
    "Kernel",
];

pub fn row(file: &str, kernel: &Kernel<'_>) -> Vec<String> {
    let (target, resources) = (kernel.target(), Resources::of(kernel));
    let limits = match resources.limited_by().as_slice() {
        [] => "does not fit".to_owned(),
        ["wave_slots"] => "-".to_owned(),
        limits => limits.join(","),
    };
    vec![
        Printable(file).to_string(),
        target.id().to_string(),
        target.wave_size().lanes().to_string(),
        resources.usage.vgprs().to_string(),
        resources.usage.agprs().to_string(),
        or_dash(resources.usage.sgprs()),
        resources.usage.lds_bytes().to_string(),
        resources.scratch_text(),
        resources.spills().to_string(),
        or_dash(kernel.kernarg_bytes()),
        format!(
            "{}/{}",
            or_dash(resources.waves_per_simd()),
            target.max_waves_per_simd()
        ),
        limits,
        Printable(&demangled(kernel.name())).to_string(),
    ]
}

/// Prints the rows, with their files only if there are several.
pub fn print(output: &mut Output, mut rows: Vec<Vec<String>>) -> io::Result<()> {
    let Some(first) = rows.first() else {
        return Ok(());
    };
    let hidden_columns = usize::from(rows.iter().all(|row| row[0] == first[0]));
    rows.iter_mut()
        .for_each(|row| drop(row.drain(..hidden_columns)));
    output.table(&HEADING[hidden_columns..], &rows)?;
    writeln!(
        output,
        "\n{}. Sizes are in bytes, and occupancy in waves per SIMD.",
        counted(rows.len(), "kernel")
    )
}
