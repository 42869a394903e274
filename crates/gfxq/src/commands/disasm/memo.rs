//! The lines of recent instructions. Most instructions of compiled code are repeats, and copying a
//! line is several times faster than decoding and printing it.

use amdgpu_codec::{Decoder, Operation, TextBuffer};

use super::line::{Format, Shape};

/// A map of all that was seen finds a tenth more, and loses more than that to page faults and cache misses.
const SLOTS: usize = 1 << 12;

/// A line that does not fit is not kept.
const LINE_BYTES: usize = 112;

/// The latest instruction of one or two dwords whose bytes have this slot's hash.
#[derive(Clone, Copy, Default)]
struct Slot {
    bytes: u64,
    shape: Shape,
}

impl Slot {
    #[inline]
    fn holds(&self, bytes: u64, size_bytes: u8) -> bool {
        self.bytes == bytes && self.shape.size_bytes == size_bytes
    }
}

pub struct Memo {
    decoder: Decoder,
    format: Format,
    slots: Vec<Slot>,
    /// Apart from the slots, so that those stay in the nearest caches.
    lines: Vec<[u8; LINE_BYTES]>,
    buffer: TextBuffer,
}

#[inline]
fn place(bytes: u64) -> usize {
    (bytes.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2())) as usize
}

impl Memo {
    pub fn new(decoder: Decoder, format: Format) -> Self {
        Self {
            decoder,
            format,
            slots: vec![Slot::default(); SLOTS],
            lines: vec![[0; LINE_BYTES]; SLOTS],
            buffer: TextBuffer::new(),
        }
    }

    /// Forgets all lines, unless they were made in this way.
    pub fn switch_to(&mut self, decoder: Decoder, format: Format) -> &mut Self {
        if (self.decoder, self.format) != (decoder, format) {
            (self.decoder, self.format) = (decoder, format);
            self.slots.fill(Slot::default());
        }
        self
    }

    /// Adds the line of the instruction, or else the word, that `code` starts with.
    #[inline]
    pub fn write(&mut self, code: &[u8], text: &mut Vec<u8>) -> Shape {
        let find = |bytes: u64, size_bytes| {
            Some(place(bytes)).filter(|&it| self.slots[it].holds(bytes, size_bytes))
        };
        let long = code.first_chunk().map(|&bytes| u64::from_le_bytes(bytes));
        let Some(found) =
            long.and_then(|long| find((long as u32).into(), 4).or_else(|| find(long, 8)))
        else {
            return self.learn(code, text);
        };
        let (shape, start) = (self.slots[found].shape, text.len());
        text.extend_from_slice(&self.lines[found]);
        text.truncate(start + usize::from(shape.len));
        shape
    }

    #[inline(never)]
    fn learn(&mut self, code: &[u8], text: &mut Vec<u8>) -> Shape {
        let decoded = self.decoder.decode(code);
        let inst = match &decoded {
            Ok(inst) => inst,
            Err(cause) => return self.format.data(code, Some(cause), text),
        };
        let start = text.len();
        let (shape, line) = (
            self.format.instruction(inst, &mut self.buffer, text),
            &text[start..],
        );
        let bytes = match *inst.bytes() {
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            // Only the bytes after these tell whether they start a longer instruction.
            _ if inst.opcode().operation() == Some(Operation::LoadScales) => return shape,
            [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
            _ => return shape,
        };
        if let Some(room) = self.lines[place(bytes)].get_mut(..line.len()) {
            room.copy_from_slice(line);
            self.slots[place(bytes)] = Slot { bytes, shape };
        }
        shape
    }
}
