//! A table with a kernel a row.

use std::io::{self, Write};

use amdgpu_object::Kernel;

use super::resources::{Resources, limited_by, or_dash, scratch_text};
use crate::output::{Output, Printable};
use crate::scan::{counted, demangled};

/// The name comes last, since it can be longer than the rest together.
const HEADING: [&str; 12] = [
    "file",
    "target",
    "wave",
    "vgprs",
    "agprs",
    "sgprs",
    "lds",
    "scratch",
    "spills",
    "kernarg",
    "occupancy",
    "kernel",
];
const FILE: usize = 0;
const AGPRS: usize = 4;
/// A name is not cut shorter than this, however narrow the terminal.
const LEAST_NAME_COLUMNS: usize = 20;

/// A cell for each heading.
pub type Row = Vec<String>;

pub fn row(file: &str, kernel: &Kernel<'_>) -> Row {
    let (target, resources) = (kernel.target(), Resources::of(kernel));
    let slots = target.max_waves_per_simd();
    let occupancy = match resources.waves_per_simd() {
        None => "does not fit".to_owned(),
        Some(waves) if waves == slots => format!("{waves}/{slots}"),
        Some(waves) => format!("{waves}/{slots} {}", limited_by(&resources).join(",")),
    };
    vec![
        Printable(file).to_string(),
        target.id().to_string(),
        target.wave_size().lanes().to_string(),
        resources.usage.vgprs().to_string(),
        resources.usage.agprs().to_string(),
        or_dash(resources.usage.sgprs()),
        resources.usage.lds_bytes().to_string(),
        scratch_text(&resources),
        resources.spills().to_string(),
        or_dash(kernel.kernarg_bytes()),
        occupancy,
        Printable(&demangled(kernel.name())).to_string(),
    ]
}

/// Prints a table for each file or, where sorting has mixed the files, one that names them.
pub fn print(output: &mut Output, mut rows: Vec<Row>, is_sorted: bool) -> io::Result<()> {
    let (kernels, mut has_cut) = (rows.len(), false);
    if kernels == 0 {
        return Ok(());
    }
    let has_files = rows.iter().any(|row| row[FILE] != rows[0][FILE]);
    for rows in rows.chunk_by_mut(|one, next| is_sorted || one[FILE] == next[FILE]) {
        if has_files && !is_sorted {
            writeln!(output, "{}", rows[0][FILE])?;
        }
        let mut heading = HEADING.to_vec();
        let has_agprs = rows.iter().any(|row| row[AGPRS] != "0");
        for (column, is_shown) in [(AGPRS, has_agprs), (FILE, has_files && is_sorted)] {
            if !is_shown {
                heading.remove(column);
                rows.iter_mut().for_each(|row| drop(row.remove(column)));
            }
        }
        has_cut |= print_fitted(output, &heading, rows)?;
        writeln!(output)?;
    }
    writeln!(
        output,
        "{}. Sizes are in bytes. Occupancy is waves per SIMD, and what limits them.",
        counted(kernels, "kernel")
    )?;
    if has_cut {
        writeln!(output, "Names are cut to fit. A pipe gets them whole.")?;
    }
    Ok(())
}

/// Prints a table whose last column holds names, and says whether a terminal's width cut any.
pub fn print_fitted(output: &mut Output, heading: &[&str], rows: &mut [Row]) -> io::Result<bool> {
    let size = console::Term::stdout().size_checked();
    let has_cut = size.is_some_and(|(_, columns)| fit(heading, rows, columns.into()));
    output.table(heading, rows)?;
    Ok(has_cut)
}

/// Cuts the names to what the other columns leave of a line, and says whether any needed it.
fn fit(heading: &[&str], rows: &mut [Row], columns: usize) -> bool {
    let width = |column: usize| {
        let cells = rows.iter().map(|row| row[column].chars().count());
        cells.fold(heading[column].len(), usize::max) + 2
    };
    let used: usize = (0..heading.len() - 1).map(width).sum();
    let (room, mut has_cut) = (columns.saturating_sub(used).max(LEAST_NAME_COLUMNS), false);
    for name in rows.iter_mut().filter_map(|row| row.last_mut()) {
        if name.chars().count() > room {
            (*name, has_cut) = (shortened(name, room), true);
        }
    }
    has_cut
}

/// Namespaces are the same for most kernels of a library, so they go before the end does.
fn shortened(name: &str, room: usize) -> String {
    let name = name.replace("(anonymous namespace)::", "");
    let path = &name[..name.find(['<', '(']).unwrap_or(name.len())];
    let name = &name[path.rfind("::").map_or(0, |at| at + 2)..];
    if name.chars().count() <= room {
        return name.to_owned();
    }
    name.chars().take(room - 1).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_names_lose_their_namespaces_and_then_their_ends() {
        let names = [
            "a::short(int)",
            "library::(anonymous namespace)::scale(x::y)",
            "library::generate<library::engine, float>(float*)",
        ];
        let mut rows = names.map(|name| vec!["gfx90a".to_owned(), name.to_owned()]);
        assert!(!fit(&["target", "kernel"], &mut rows, 57));
        assert!(fit(&["target", "kernel"], &mut rows, 30));
        assert_eq!(
            rows.map(|row| row[1].clone()),
            ["a::short(int)", "scale(x::y)", "generate<library::eng…"]
        );
    }
}
