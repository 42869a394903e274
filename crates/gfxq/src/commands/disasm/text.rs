//! A listing for people. It is assembly too: addresses and bytes are comments, and branches go to labels.

use std::io::{self, Write};

use amdgpu_codec::Decoder;
use anstyle::Style;

use super::draft::{Code, Draft};
use super::line::{Format, INDENT};
use super::listing::{Listing, Piece};
use super::sheet::Sheet;
use crate::output::{HEADING, Output, Printable};
use crate::scan::demangled;

pub fn write(
    listing: &Listing,
    decoders: &[Decoder],
    draft: &mut Draft,
    sheet: &mut Sheet,
    output: &mut Output,
) -> io::Result<()> {
    let style = output.style(HEADING);
    let (file, id) = (Printable(&listing.file), listing.id);
    writeln!(sheet, "{style}; {file}: {id}{style:#}")?;
    let ends = listing
        .pieces
        .iter()
        .map(|it| it.address.saturating_add(it.bytes.len() as u64));
    let address_bytes = ends.fold(1 << 23, u64::max).ilog2() / 8 + 1;
    let format = Format {
        is_coloured: output.is_coloured(),
        address_digits: 2 * address_bytes as usize,
    };
    for (piece, &decoder) in listing.pieces.iter().zip(decoders) {
        heading(piece, style, sheet)?;
        let code = Code {
            listing,
            piece,
            decoder,
            format,
        };
        let offset = draft.write(code, sheet, output)?;
        if offset < piece.bytes.len() {
            sheet.push(INDENT);
            writeln!(sheet, ".zero {}", piece.bytes.len() - offset)?;
        }
        sheet.print_if_full(output)?;
    }
    Ok(())
}

fn heading(piece: &Piece, style: Style, sheet: &mut Sheet) -> io::Result<()> {
    writeln!(sheet)?;
    if let Some(section) = &piece.new_section {
        writeln!(sheet, "{style}; section {}{style:#}", Printable(section))?;
    }
    if let Some(symbol) = &piece.symbol {
        let readable = demangled(symbol);
        if readable != *symbol {
            writeln!(sheet, "{style}; {}{style:#}", Printable(&readable))?;
        }
        writeln!(sheet, "{style}{}:{style:#}", Printable(symbol))?;
    }
    Ok(())
}
