//! The lines of one piece of code, each decoded once.
//!
//! The label of a backward branch is needed before that is met, and a forward branch may turn out
//! to go where no label can stand. So lines are a *draft* until no other branch can reach them.

use std::io::{self, Write};
use std::mem::replace;
use std::ops::Range;

use amdgpu_codec::Decoder;

use super::line::{Comments, Format, Goal, INDENT, label_line, relabel};
use super::listing::{Listing, Piece};
use super::sheet::Sheet;

/// Further than any branch reaches, in bytes.
const REACH: usize = 4 * (1 << 15) + 16;
/// How much code is drafted at a time.
const STRETCH: usize = 2 * REACH;

#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub listing: &'a Listing,
    pub piece: &'a Piece,
    pub decoder: Decoder,
    pub format: Format,
}

#[derive(Default)]
pub struct Draft {
    /// For each dword before the padding, where on the sheet its line starts, or else [`NO_LINE`].
    /// Only those of the lines that are still a draft are kept up.
    starts: Vec<u32>,
    /// For each of those dwords, whether a branch goes there.
    is_goal: Vec<bool>,
    /// Each forward branch that has been given a label: its offset, and its goal's.
    branches: Vec<(usize, usize)>,
    /// The offsets of the lines that were drafted without their label.
    unlabelled: Vec<usize>,
    /// Text that is to be put in.
    spare: Sheet,
}

const NO_LINE: u32 = u32::MAX;
/// No line either, but an earlier branch goes there.
const AWAITED: u32 = NO_LINE - 1;

impl Draft {
    /// Writes the lines, and gives the offset of the padding that follows them.
    pub fn write(
        &mut self,
        code: Code<'_>,
        sheet: &mut Sheet,
        output: &mut impl Write,
    ) -> io::Result<usize> {
        let (end, mut offset) = (code.piece.padding_start(), 0);
        self.starts.clear();
        self.starts.resize(end.div_ceil(4), NO_LINE);
        self.is_goal.clear();
        self.is_goal.resize(end.div_ceil(4), false);
        // A heading may be of any length, and places on the sheet are small numbers.
        sheet.print_if_full(output)?;
        loop {
            offset = self.add(code, offset, end.min(offset + STRETCH), sheet)?;
            if offset >= end {
                return self.settle(code, end, sheet).map(|_| offset);
            }
            let (settled, old_start) = (offset - REACH, self.start_from(offset - REACH, sheet));
            let added = self.settle(code, settled, sheet)?;
            sheet.print_first(old_start + added, output)?;
            let later = &mut self.starts[settled / 4..offset / 4];
            for start in later.iter_mut().filter(|it| **it < AWAITED) {
                *start -= old_start as u32;
            }
        }
    }

    /// Drafts the lines that start from `offset` up to `end`, and gives the offset of the next.
    fn add(
        &mut self,
        code: Code<'_>,
        mut offset: usize,
        end: usize,
        sheet: &mut Sheet,
    ) -> io::Result<usize> {
        while offset < end {
            if !code.piece.is_data && Comments::suit(code.format) {
                offset = self.add_plain(code, offset..end, sheet);
            }
            if offset < end {
                offset = self.add_any(code, offset, sheet)?;
            }
        }
        Ok(offset)
    }

    /// Goes on up to a line that takes more than an instruction's text.
    #[inline(never)]
    fn add_plain(&mut self, code: Code<'_>, offsets: Range<usize>, sheet: &mut Sheet) -> usize {
        let (mut dword, first_address) = (offsets.start / 4, code.piece.address as u8);
        let mut lister = code.decoder.lister(&code.piece.bytes[offsets.start..]);
        let (mut comments, mut comments_end) = (Comments::default(), dword);
        sheet.add_lines(
            #[inline(always)]
            |start, line| {
                if dword >= comments_end {
                    let address = (4 * dword < offsets.end).then(|| code.address(4 * dword))?;
                    let span_end = 4 * dword + usize::from(!(address as u8)) + 1;
                    comments = Comments::around(address, code.format);
                    comments_end = offsets.end.min(span_end).div_ceil(4);
                }
                if replace(self.starts.get_mut(dword)?, start as u32) == AWAITED {
                    line.apart(|line| label_line(code.address(4 * dword), line));
                    return Some(());
                }
                line.put(INDENT);
                let listed = lister.write_next(line.free())?.ok()?;
                line.len += listed.text_len;
                let next = dword + listed.bytes.len() / 4;
                if let Some(distance) = listed.branch_offset {
                    let goal = self.label(4 * dword, 4 * next, distance)?;
                    line.apart(|line| relabel(code.address(goal), line));
                }
                comments.end(
                    first_address.wrapping_add((4 * dword) as u8),
                    listed.bytes,
                    line,
                );
                dword = next;
                Some(())
            },
        );
        4 * dword
    }

    #[inline(never)]
    fn add_any(&mut self, code: Code<'_>, offset: usize, sheet: &mut Sheet) -> io::Result<usize> {
        let Code {
            listing,
            piece,
            decoder,
            format,
        } = code;
        let (rest, address) = (&piece.bytes[offset..], code.address(offset));
        if self.starts[offset / 4] == AWAITED {
            format.label(address, sheet)?;
        }
        self.starts[offset / 4] = sheet.bytes().len() as u32;
        let inst = match (!piece.is_data).then(|| decoder.decode(rest)) {
            Some(Ok(inst)) => inst,
            other => {
                let cause = other.and_then(Result::err);
                format.data(&rest[..rest.len().min(4)], address, cause, sheet)?;
                return Ok(offset + 4);
            }
        };
        let next = offset + inst.size_bytes();
        let goal =
            inst.branch_offset()
                .and_then(|distance| match self.label(offset, next, distance) {
                    Some(goal) => Some(Goal::Label(code.address(goal))),
                    None => (listing.symbol_at(piece, next as i64 + 4 * i64::from(distance)))
                        .map(Goal::Symbol),
                });
        format.instruction(&inst, address, goal, sheet)?;
        Ok(next)
    }

    /// Sees that the goal of the branch from `offset` to `next` gets a label, if it may, and gives it.
    #[inline(never)]
    fn label(&mut self, offset: usize, next: usize, distance: i16) -> Option<usize> {
        let dword = (next / 4).checked_add_signed(distance.into())?;
        let (goal, start) = (4 * dword, *self.starts.get(dword)?);
        if goal >= next {
            self.branches.push((offset, goal));
            self.starts[dword] = AWAITED;
        } else if start >= AWAITED {
            return None;
        } else if !self.is_goal[dword] {
            self.unlabelled.push(goal);
        }
        self.is_goal[dword] = true;
        Some(goal)
    }

    /// Where the first line from `offset` on starts, after any label that it was drafted with.
    fn start_from(&self, offset: usize, sheet: &Sheet) -> usize {
        let later = self.starts[offset / 4..].iter().find(|&&it| it < AWAITED);
        later.map_or(sheet.bytes().len(), |&start| start as usize)
    }

    /// Finishes the lines that start before `end`, and gives by how much the text has grown.
    fn settle(&mut self, code: Code<'_>, end: usize, sheet: &mut Sheet) -> io::Result<usize> {
        let (starts, spare, format) = (&self.starts, &mut self.spare, code.format);
        let count = self.branches.partition_point(|&(from, _)| from < end);
        for (from, goal) in self.branches.drain(..count) {
            // No label stands inside an instruction. The line is as long with its distance, as both
            // end before the comment's column.
            if starts[goal / 4] >= AWAITED
                && let Ok(inst) = code.decoder.decode(&code.piece.bytes[from..])
            {
                format.instruction(&inst, code.address(from), None, spare)?;
                sheet.overwrite(starts[from / 4] as usize, spare.take());
            }
        }
        self.unlabelled.sort_unstable();
        let count = self.unlabelled.partition_point(|&it| it < end);
        let mut places = Vec::with_capacity(count);
        for offset in self.unlabelled.drain(..count) {
            places.push((starts[offset / 4] as usize, spare.bytes().len()));
            format.label(code.address(offset), spare)?;
        }
        let labels = spare.take();
        sheet.insert(labels, &places);
        Ok(labels.len())
    }
}

impl Code<'_> {
    #[inline(always)]
    fn address(&self, offset: usize) -> u64 {
        self.piece.address.wrapping_add(offset as u64)
    }
}
