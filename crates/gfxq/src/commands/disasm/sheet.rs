//! Text on its way to standard output, for listings of millions of lines.
//!
//! A short piece is written with its padding, and the next piece then covers that. A copy of a
//! fixed length is several times faster than one of the piece's own.

use std::io::{self, Write};

use amdgpu_codec::{Inst, TextBuffer};

/// How much text is gathered before it is written. `Output` passes this much on without a copy.
const CHUNK_BYTES: usize = 1 << 16;
/// Room is cleared this much at a time, so that a short text touches few pages.
const GROWTH_BYTES: usize = 1 << 13;
/// More than an instruction's text with all its registers, or with its bytes.
const LINE_BYTES: usize = 1 << 11;
const ROOM_BYTES: usize = LINE_BYTES + TextBuffer::BYTES;

#[derive(Default)]
pub struct Sheet {
    /// Only the first `len` are text.
    bytes: Vec<u8>,
    len: usize,
}

impl Sheet {
    #[cold]
    fn grow(&mut self, bytes: usize) {
        // Room that is not touched costs nothing, and moving the text would.
        (self.bytes).reserve((4 * CHUNK_BYTES).saturating_sub(self.bytes.len()));
        (self.bytes).resize(self.len + bytes + GROWTH_BYTES, 0);
    }

    #[inline(always)]
    fn room(&mut self, bytes: usize) -> &mut [u8] {
        if self.bytes.len() < self.len + bytes {
            self.grow(bytes);
        }
        &mut self.bytes[self.len..][..bytes]
    }

    #[inline(always)]
    pub fn push(&mut self, text: &[u8]) {
        self.room(text.len()).copy_from_slice(text);
        self.len += text.len();
    }

    /// Adds short pieces, of less than [`LINE_BYTES`] in all.
    #[inline(always)]
    pub fn add(&mut self, write: impl FnOnce(&mut Pieces)) {
        let start = self.len;
        let room = &mut self.room(ROOM_BYTES).as_chunks_mut().0[0];
        let mut pieces = Pieces { room, len: 0 };
        write(&mut pieces);
        self.len = start + pieces.len;
    }

    /// As [`add`](Self::add), again and again until `write` gives `None` or the room is used up.
    /// It is told where on the sheet it starts.
    #[inline(always)]
    pub fn add_lines(&mut self, mut write: impl FnMut(usize, &mut Pieces) -> Option<()>) {
        self.room(ROOM_BYTES);
        let (bytes, mut len) = (&mut self.bytes[..], self.len);
        while let Some(room) = bytes.get_mut(len..).and_then(<[u8]>::first_chunk_mut) {
            let mut pieces = Pieces { room, len: 0 };
            if write(len, &mut pieces).is_none() {
                break;
            }
            len += pieces.len;
        }
        self.len = len;
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    /// Gives all its text, and is then empty.
    pub fn take(&mut self) -> &[u8] {
        &self.bytes[..std::mem::take(&mut self.len)]
    }

    pub fn overwrite(&mut self, start: usize, text: &[u8]) {
        self.bytes[start..][..text.len()].copy_from_slice(text);
    }

    /// Cuts `texts` up and puts the parts in. `places` has, in order, where each goes and where in
    /// `texts` it starts. No text moves twice.
    pub fn insert(&mut self, mut texts: &[u8], places: &[(usize, usize)]) {
        let mut end = self.len;
        self.push(texts);
        for &(place, start) in places.iter().rev() {
            self.bytes.copy_within(place..end, place + texts.len());
            self.overwrite(place + start, &texts[start..]);
            (texts, end) = (&texts[..start], place);
        }
    }

    pub fn print_first(&mut self, count: usize, output: &mut impl Write) -> io::Result<()> {
        output.write_all(&self.bytes()[..count])?;
        self.bytes.copy_within(count..self.len, 0);
        self.len -= count;
        Ok(())
    }

    #[inline(always)]
    pub fn print_if_full(&mut self, output: &mut impl Write) -> io::Result<()> {
        if self.len < CHUNK_BYTES {
            return Ok(());
        }
        self.print(output)
    }

    pub fn print(&mut self, output: &mut impl Write) -> io::Result<()> {
        output.write_all(self.take())
    }
}

impl Write for Sheet {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.push(text);
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Pieces<'a> {
    room: &'a mut [u8; ROOM_BYTES],
    pub len: usize,
}

impl Pieces<'_> {
    #[inline(always)]
    pub fn free<const N: usize>(&mut self) -> &mut [u8; N] {
        &mut self.room[self.len % LINE_BYTES..].as_chunks_mut().0[0]
    }

    /// Lends `write` a copy, so that a call that is not inlined does not keep the length in memory.
    #[inline(always)]
    pub fn apart(&mut self, write: impl FnOnce(&mut Pieces)) {
        let mut copy = Pieces {
            room: self.room,
            len: self.len,
        };
        write(&mut copy);
        self.len = copy.len;
    }

    pub fn text(&self) -> &[u8] {
        &self.room[..self.len]
    }

    #[inline(always)]
    pub fn put<const N: usize>(&mut self, text: &[u8; N]) {
        self.first_of(text, N);
    }

    /// Adds the first `len` of these bytes.
    #[inline(always)]
    pub fn first_of<const N: usize>(&mut self, text: &[u8; N], len: usize) {
        *self.free() = *text;
        self.len += len;
    }

    #[inline(always)]
    pub fn instruction(&mut self, inst: &Inst) {
        self.len += inst.write_text(self.free());
    }

    /// Adds the last `digits` hex digits of a number, from 1 to 16 of them.
    #[inline(always)]
    pub fn hex(&mut self, number: u64, digits: usize) {
        let (leading, end) = (number << (64 - 4 * digits), self.len + digits);
        self.put(&hex((leading >> 32) as u32));
        if digits > 8 {
            self.put(&hex(leading as u32));
        }
        self.len = end;
    }

    /// Adds each whole dword of `code`. Most instructions have one or two, which need no loop.
    #[inline(always)]
    pub fn dwords<const N: usize>(&mut self, code: &[u8], spell: impl Fn([u8; 4]) -> [u8; N]) {
        let (dwords, room) = (code.as_chunks().0, self.free::<64>().as_chunks_mut().0);
        match *dwords {
            [first] => room[0] = spell(first),
            [first, second] => (room[0], room[1]) = (spell(first), spell(second)),
            _ => (room.iter_mut().zip(dwords)).for_each(|(text, &dword)| *text = spell(dword)),
        }
        self.len += N * dwords.len();
    }
}

/// The eight hex digits of a dword, the highest first.
#[inline(always)]
pub fn hex(dword: u32) -> [u8; 8] {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    // Spreads the digits over the bytes, and adds to each what makes it a figure or a letter.
    let halves = (u64::from(dword) << 16 | u64::from(dword)) & 0x0000_ffff_0000_ffff;
    let bytes = (halves << 8 | halves) & 0x00ff_00ff_00ff_00ff;
    let digits = (bytes << 4 | bytes) & (15 * ONES);
    let letters = (digits + 6 * ONES) >> 4 & ONES;
    (digits + u64::from(b'0') * ONES + letters * u64::from(b'a' - b'0' - 10)).to_be_bytes()
}

#[cfg(test)]
mod tests {
    #[test]
    fn hex_is_as_formatted() {
        for number in (0..5_000_u64).map(|it| it.wrapping_mul(0x9e37_79b9_7f4a_7c15)) {
            let (digits, mut sheet, mut text) =
                (1 + number as usize % 16, super::Sheet::default(), vec![]);
            sheet.add(|line| line.hex(number, digits));
            sheet.print(&mut text).unwrap();
            assert_eq!(text, format!("{number:016x}").as_bytes()[16 - digits..]);
        }
    }
}
