//! Two tables: what each entry register holds, and what lies at each kernarg offset.

use std::io::{self, Write};

use amdgpu_abi::{ArgumentInfo, EntryLayout, Input, KernelArg, Location, Preload};
use amdgpu_regs::{Bank, Reg};

use crate::output::{Output, Printable};

/// A row of the register table, after the key that sorts it.
type RegisterRow = ((u8, u32, u32), Vec<String>);

/// Prints a kernel's entry registers, if they are known, and then its arguments.
///
/// `label` gives the name or type of the argument at an index.
pub fn print_kernel(
    output: &mut Output,
    entry: Option<&EntryLayout>,
    args: &[KernelArg],
    kernarg_bytes: u32,
    label: impl Fn(usize) -> Option<String>,
) -> io::Result<()> {
    if let Some(entry) = entry {
        let mut rows = input_rows(entry.inputs());
        rows.extend(entry.preload().into_iter().flat_map(preload_rows));
        rows.extend(padding_row(entry));
        print_registers(output, rows)?;
        writeln!(output)?;
    }
    if args.is_empty() && kernarg_bytes == 0 {
        return writeln!(output, "No kernel arguments.");
    }
    let preload = entry.and_then(EntryLayout::preload);
    let rows = arg_rows(args, kernarg_bytes, |index, arg| {
        let label = label(index).map(|label| Printable(&label).to_string());
        [label.unwrap_or_default(), preloaded_in(preload, arg)]
    });
    let heading = |name, column: usize| {
        if rows.iter().all(|row| row[column].is_empty()) {
            ""
        } else {
            name
        }
    };
    output.table(
        &[
            "offset",
            "size",
            "kind",
            heading("argument", 3),
            heading("preloaded", 4),
        ],
        &rows,
    )
}

/// Prints where each input is, in the order of the registers.
pub fn print_inputs(output: &mut Output, inputs: &ArgumentInfo) -> io::Result<()> {
    print_registers(output, input_rows(inputs))
}

fn print_registers(output: &mut Output, mut rows: Vec<RegisterRow>) -> io::Result<()> {
    rows.sort();
    let rows: Vec<_> = rows.into_iter().map(|(_, row)| row).collect();
    output.table(&["register", "holds"], &rows)
}

fn register_row(location: Location, holds: String) -> RegisterRow {
    let bank = match location.as_reg().map(Reg::bank) {
        Some(Bank::Sgpr) => 0,
        Some(Bank::Ttmp) => 1,
        Some(_) => 2,
        None => 3,
    };
    let position = location
        .as_reg()
        .and_then(Reg::index)
        .or(location.stack_offset_bytes());
    (
        (bank, position.unwrap_or(0), location.mask().unwrap_or(0)),
        vec![location.to_string(), holds],
    )
}

/// The first preloaded register is left to [`preload_rows`].
fn input_rows(inputs: &ArgumentInfo) -> Vec<RegisterRow> {
    let own = inputs
        .iter()
        .filter(|&(input, _)| input != Input::FirstKernargPreloadReg);
    own.map(|(input, location)| register_row(location, input.to_string()))
        .collect()
}

fn preload_rows(preload: Preload) -> impl Iterator<Item = RegisterRow> {
    preload.sgprs().map(|(reg, offset)| {
        register_row(
            Location::reg(reg),
            format!("kernarg bytes {offset}-{}", offset + 3),
        )
    })
}

fn padding_row(entry: &EntryLayout) -> Option<RegisterRow> {
    let padding = entry.padding_sgprs();
    let (first, last) = (padding.clone().next()?, padding.last()?);
    let name = if first == last {
        format!("s{first}")
    } else {
        format!("s{first}-s{last}")
    };
    Some(((0, first, 0), vec![name, "(padding)".to_owned()]))
}

/// A row for each argument, with `details` of it, and one for each gap.
fn arg_rows(
    args: &[KernelArg],
    kernarg_bytes: u32,
    details: impl Fn(usize, &KernelArg) -> [String; 2],
) -> Vec<Vec<String>> {
    let row = |offset: u64, size: u64, kind: String, [label, preloaded]: [String; 2]| {
        vec![offset.to_string(), size.to_string(), kind, label, preloaded]
    };
    let gap = |start: u64, end: u64| {
        (start < end).then(|| {
            row(
                start,
                end - start,
                "(unused)".to_owned(),
                Default::default(),
            )
        })
    };
    let (mut rows, mut end) = (Vec::new(), 0);
    for (index, arg) in args.iter().enumerate() {
        let offset = arg.offset_bytes().into();
        rows.extend(gap(end, offset));
        rows.push(row(
            offset,
            arg.size_bytes().into(),
            arg.kind().to_string(),
            details(index, arg),
        ));
        end = arg.end_bytes().max(end);
    }
    rows.extend(gap(end, kernarg_bytes.into()));
    rows
}

fn preloaded_in(preload: Option<Preload>, arg: &KernelArg) -> String {
    let Some(preload) = preload else {
        return String::new();
    };
    let parts: Vec<Location> = preload.parts(arg).collect();
    let registers = match parts.as_slice() {
        [] => return String::new(),
        [only] => only.to_string(),
        [first, .., last] => format!("{first}-{last}"),
    };
    if preload.holds(arg) {
        registers
    } else {
        format!("{registers} (in part)")
    }
}
