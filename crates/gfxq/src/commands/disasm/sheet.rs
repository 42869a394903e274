//! Text on its way to standard output, for listings of millions of lines.
//!
//! A short piece is written with its padding, and the next piece then covers that. A copy of a
//! fixed length is several times faster than one of the piece's own.

use std::io::{self, Write};

use amdgpu_codec::{Inst, TextBuffer};

/// How much text is gathered before it is written. `Output` passes this much on without a copy.
const CHUNK_BYTES: usize = 1 << 16;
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
    #[inline(always)]
    fn room(&mut self, bytes: usize) -> &mut [u8] {
        if self.bytes.len() < self.len + bytes {
            self.bytes
                .resize((self.len + bytes).max(CHUNK_BYTES + ROOM_BYTES), 0);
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
        let room = &mut self.room(ROOM_BYTES).as_chunks_mut().0[0];
        let mut pieces = Pieces { room, len: 0 };
        write(&mut pieces);
        self.len += pieces.len;
    }

    #[inline(always)]
    pub fn print_if_full(&mut self, output: &mut impl Write) -> io::Result<()> {
        if self.len < CHUNK_BYTES {
            return Ok(());
        }
        self.print(output)
    }

    pub fn print(&mut self, output: &mut impl Write) -> io::Result<()> {
        output.write_all(&self.bytes[..std::mem::take(&mut self.len)])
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
    fn free<const N: usize>(&mut self) -> &mut [u8; N] {
        &mut self.room[self.len % LINE_BYTES..].as_chunks_mut().0[0]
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
        let leading = number << (64 - 4 * digits);
        let end = self.len + digits;
        self.put(&hex((leading >> 32) as u32));
        if digits > 8 {
            self.put(&hex(leading as u32));
        }
        self.len = end;
    }

    /// Adds each dword of an instruction. Most have one or two, which takes no branch.
    #[inline(always)]
    pub fn dwords<const N: usize>(&mut self, code: &[u8], spell: impl Fn([u8; 4]) -> [u8; N]) {
        let dwords = code.as_chunks().0;
        let (Some(&first), Some(&last)) = (dwords.first(), dwords.last()) else {
            return;
        };
        self.put(&spell(first));
        if dwords.len() > 2 {
            let middle = &dwords[1..dwords.len() - 1];
            middle.iter().for_each(|&dword| self.put(&spell(dword)));
        }
        self.first_of(&spell(last), N * usize::from(dwords.len() > 1));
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
        for dword in (0..=u32::MAX).step_by(65_521).chain([u32::MAX]) {
            assert_eq!(super::hex(dword), format!("{dword:08x}").as_bytes());
        }
    }
}
