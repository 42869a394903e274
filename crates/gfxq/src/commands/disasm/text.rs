//! A listing for people. It is assembly too: addresses and bytes are comments, and branches go to labels.

use std::io::{self, Write};

use amdgpu_codec::{Decoder, Inst};
use anstyle::Style;

use super::line::{Format, Goal, INDENT};
use super::listing::{Listing, Piece};
use super::sheet::Sheet;
use crate::output::{HEADING, Output, Printable};
use crate::scan::demangled;

/// Writes listings. It decodes all of a piece first, since a label may be needed before its branch.
#[derive(Default)]
pub struct Writer {
    /// `None` is a dword that is no instruction.
    lines: Vec<Option<Inst>>,
    /// For each dword of the piece.
    marks: Vec<Mark>,
}

#[derive(Clone, Copy, Default)]
struct Mark {
    starts_line: bool,
    is_branched_to: bool,
    /// The distance in dwords from the next line, if it is a branch.
    branch: Option<i16>,
}

impl Writer {
    pub fn write(
        &mut self,
        listing: &Listing,
        decoders: &[Decoder],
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
            self.decode(piece, decoder);
            let mut offset = 0;
            for line in &self.lines {
                let (mark, address) = (
                    self.marks[offset / 4],
                    piece.address.wrapping_add(offset as u64),
                );
                if mark.is_branched_to {
                    format.label(address, sheet)?;
                }
                if let Some(inst) = line {
                    offset += inst.size_bytes();
                    let goal = mark
                        .branch
                        .and_then(|it| self.goal(listing, piece, offset, it));
                    format.instruction(inst, address, goal, sheet)?;
                } else {
                    let rest = &piece.bytes[offset..];
                    let cause = decoder.decode(rest).err().filter(|_| !piece.is_data);
                    format.data(&rest[..rest.len().min(4)], address, cause, sheet)?;
                    offset += 4;
                }
                sheet.print_if_full(output)?;
            }
            if offset < piece.bytes.len() {
                sheet.push(INDENT);
                writeln!(sheet, ".zero {}", piece.bytes.len() - offset)?;
            }
            sheet.print_if_full(output)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn decode(&mut self, piece: &Piece, decoder: Decoder) {
        let (end, Self { lines, marks }) = (piece.padding_start(), self);
        lines.clear();
        marks.clear();
        marks.resize(end.div_ceil(4), Mark::default());
        if piece.is_data {
            return lines.resize(marks.len(), None);
        }
        lines.reserve(marks.len());
        for (offset, decoded) in decoder.iter(&piece.bytes) {
            let Some(mark) = marks.get_mut(offset / 4) else {
                break;
            };
            mark.starts_line = true;
            lines.push(decoded.ok());
            if let Some(Some(inst)) = lines.last()
                && let Some(dwords) = inst.branch_offset()
            {
                mark.branch = Some(dwords);
                let goal = ((offset + inst.size_bytes()) / 4).checked_add_signed(dwords.into());
                if let Some(mark) = goal.and_then(|goal| marks.get_mut(goal)) {
                    mark.is_branched_to = true;
                }
            }
        }
    }

    /// Where a branch goes that ends at `offset`, if that has a name.
    fn goal<'a>(
        &self,
        listing: &'a Listing,
        piece: &Piece,
        offset: usize,
        dwords: i16,
    ) -> Option<Goal<'a>> {
        let goal = offset as i64 + 4 * i64::from(dwords);
        let mark = usize::try_from(goal)
            .ok()
            .and_then(|it| self.marks.get(it / 4));
        match mark.is_some_and(|mark| mark.starts_line) {
            true => Some(Goal::Label(piece.address.wrapping_add_signed(goal))),
            false => listing.symbol_at(piece, goal).map(Goal::Symbol),
        }
    }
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
