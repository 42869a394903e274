//! A listing for people. It is assembly too: addresses and bytes are comments, and branches go to labels.

use std::io::{self, Write};

use amdgpu_codec::Decoder;

use super::hex;
use super::line::{BRANCH, Format, INDENT, Shape};
use super::listing::{Listing, Piece};
use super::memo::Memo;
use crate::output::{HEADING, Output, Printable};
use crate::scan::demangled;

/// Writes listings. It gathers the lines of one piece, and adds the labels as it prints them.
#[derive(Default)]
pub struct Writer {
    memo: Option<Memo>,
    text: Vec<u8>,
    /// For each dword at which an instruction starts, where its line does.
    lines: Vec<Option<usize>>,
    branches: Vec<Branch>,
}

struct Branch {
    /// From the start of the piece.
    target: i64,
    label_gap: usize,
    line_end: usize,
}

/// What goes between the gathered text.
enum Insert<'a> {
    Label(u64),
    /// In the comment of a branch to another function.
    Symbol(&'a str),
}

impl Writer {
    pub fn write(
        &mut self,
        listing: &Listing,
        decoders: &[Decoder],
        output: &mut Output,
    ) -> io::Result<()> {
        let style = output.style(HEADING);
        writeln!(
            output,
            "{style}; {}: {}{style:#}",
            Printable(&listing.file),
            listing.id
        )?;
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
            heading(piece, output)?;
            self.gather(piece, decoder, format)?;
            let mut printed = 0;
            for (place, insert) in self.name_targets(listing, piece)? {
                output.write_all(&self.text[printed..place])?;
                insert.write(output)?;
                printed = place;
            }
            output.write_all(&self.text[printed..])?;
        }
        Ok(())
    }

    fn gather(&mut self, piece: &Piece, decoder: Decoder, format: Format) -> io::Result<()> {
        let (end, mut offset) = (piece.padding_start(), 0);
        let Self {
            memo,
            text,
            lines,
            branches,
        } = self;
        let memo = memo
            .get_or_insert_with(|| Memo::new(decoder, format))
            .switch_to(decoder, format);
        text.clear();
        branches.clear();
        lines.clear();
        lines.resize(end.div_ceil(4), None);
        while offset < end {
            let (start, rest) = (text.len(), &piece.bytes[offset..]);
            let Shape {
                address_gap,
                distance_dwords,
                label_gap,
                size_bytes,
                ..
            } = match piece.is_data {
                true => format.data(rest, None, text),
                false => memo.write(rest, text),
            };
            format.write_address(
                piece.address.wrapping_add(offset as u64),
                &mut text[start + usize::from(address_gap)..],
            );
            lines[offset / 4] = Some(start);
            offset += usize::from(size_bytes);
            if label_gap != 0 {
                branches.push(Branch {
                    target: offset as i64 + 4 * i64::from(distance_dwords),
                    label_gap: start + usize::from(label_gap),
                    line_end: text.len() - 1,
                });
            }
        }
        if offset < piece.bytes.len() {
            text.extend_from_slice(INDENT);
            writeln!(text, ".zero {}", piece.bytes.len() - offset)?;
        }
        Ok(())
    }

    /// Puts a label in each branch to an instruction of the piece, and gives what is still to be added, in order.
    fn name_targets<'a>(
        &mut self,
        listing: &'a Listing,
        piece: &Piece,
    ) -> io::Result<Vec<(usize, Insert<'a>)>> {
        let mut inserts = Vec::new();
        for branch in &self.branches {
            let line = usize::try_from(branch.target)
                .ok()
                .and_then(|it| *self.lines.get(it / 4)?);
            if let Some(line) = line {
                let (address, mut gap) = (
                    piece.address.wrapping_add_signed(branch.target),
                    &mut self.text[branch.label_gap..],
                );
                // These blanks cover any distance.
                gap[..5].fill(b' ');
                write_label(address, &mut gap)?;
                inserts.push((line, Insert::Label(address)));
            } else if let Some(symbol) = listing.symbol_at(piece, branch.target) {
                inserts.push((branch.line_end, Insert::Symbol(symbol)));
            }
        }
        inserts.sort_unstable_by_key(|it| it.0);
        inserts.dedup_by_key(|it| it.0);
        Ok(inserts)
    }
}

impl Insert<'_> {
    fn write(&self, output: &mut Output) -> io::Result<()> {
        match *self {
            Self::Symbol(symbol) => write!(output, " <{}>", Printable(symbol)),
            Self::Label(address) if output.is_coloured() => {
                writeln!(output, "{BRANCH}.L{address:x}:{BRANCH:#}")
            }
            Self::Label(address) => {
                write_label(address, output).and_then(|()| output.write_all(b":\n"))
            }
        }
    }
}

fn heading(piece: &Piece, output: &mut Output) -> io::Result<()> {
    let style = output.style(HEADING);
    writeln!(output)?;
    if let Some(section) = &piece.new_section {
        writeln!(output, "{style}; section {}{style:#}", Printable(section))?;
    }
    if let Some(symbol) = &piece.symbol {
        let readable = demangled(symbol);
        if readable != *symbol {
            writeln!(output, "{style}; {}{style:#}", Printable(&readable))?;
        }
        writeln!(output, "{style}{}:{style:#}", Printable(symbol))?;
    }
    Ok(())
}

fn write_label(address: u64, text: &mut impl Write) -> io::Result<()> {
    let leading_zeros = (address | 1).leading_zeros() as usize / 4;
    text.write_all(b".L")?;
    text.write_all(&hex(address.to_be_bytes()).as_flattened()[leading_zeros..])
}
