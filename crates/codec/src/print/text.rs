//! A line in a buffer. Writing numbers and registers here is several times faster than through `fmt`.

use core::fmt::{self, Write};

use amdgpu_operands::{InlineConstant, Number, Opcode, ValueType};
use amdgpu_regs::{Bank, Reg, Special};

/// More than the longest instruction, a scaled WMMA with every modifier.
const CAPACITY: usize = 512;

/// The digits of each number under 1,000, and in the last byte how many there are.
static DIGITS: [[u8; 4]; 1000] = {
    let (mut table, mut number) = ([[0; 4]; 1000], 0);
    while number < table.len() {
        let [hundreds, tens, ones] = [digit(number / 100), digit(number / 10), digit(number)];
        table[number] = match number {
            ..10 => [ones, 0, 0, 1],
            10..100 => [tens, ones, 0, 2],
            _ => [hundreds, tens, ones, 3],
        };
        number += 1;
    }
    table
};

const fn digit(number: usize) -> u8 {
    b'0' + (number % 10) as u8
}

/// The eight hex digits of a dword, the highest first, as `{:08x}` gives them.
#[inline(always)]
fn hex_digits(dword: u32) -> [u8; 8] {
    static PAIRS: [[u8; 2]; 256] = {
        let (digits, mut pairs, mut byte) = (b"0123456789abcdef", [[0; 2]; 256], 0);
        while byte < 256 {
            pairs[byte] = [digits[byte / 16], digits[byte % 16]];
            byte += 1;
        }
        pairs
    };
    let [[a, b], [c, d], [e, f], [g, h]] = dword.to_be_bytes().map(|byte| PAIRS[usize::from(byte)]);
    [a, b, c, d, e, f, g, h]
}

/// A short piece is written with its padding, which is faster than a copy of its own length. The
/// longest such piece is a mnemonic.
pub const BUFFER_BYTES: usize = CAPACITY + 72;

/// A blank, a short operand and a comma; and in the last byte, their length.
#[derive(Clone, Copy)]
#[repr(align(16))]
pub struct Name([u8; 16]);

impl Name {
    const LEN: usize = 15;
    /// Of an operand whose code alone does not give its text.
    pub const UNKNOWN: Self = Self([u8::MAX; 16]);

    pub fn new(write: impl FnOnce(&mut Text)) -> Self {
        let mut room = [0; BUFFER_BYTES];
        let mut text = Text::new(&mut room);
        text.operand(write);
        // One that is too long is unknown.
        room[Self::LEN] = text.finish() as u8;
        Self(room.as_chunks().0[0])
    }

    #[inline(always)]
    pub fn is_known(&self) -> bool {
        usize::from(self.0[Self::LEN]) <= Self::LEN
    }

    #[inline(always)]
    pub fn is_number(&self) -> bool {
        !self.0[1].is_ascii_alphabetic()
    }
}

/// A mnemonic with its suffix, unless it is longer than nearly all.
#[derive(Clone, Copy)]
pub struct Spelling {
    bytes: [u8; 32],
    len: u8,
}

impl Spelling {
    pub fn new(opcode: Opcode) -> Self {
        let mut room = [0; BUFFER_BYTES];
        let mut text = Text::new(&mut room);
        text.mnemonic(opcode);
        Self {
            len: text.finish() as u8,
            bytes: room.as_chunks().0[0],
        }
    }

    pub fn has_room_for(opcode: Opcode) -> bool {
        let spelling = Self::new(opcode);
        usize::from(spelling.len) <= spelling.bytes.len()
    }
}

pub struct Text<'a> {
    bytes: &'a mut [u8; BUFFER_BYTES],
    len: usize,
}

impl<'a> Text<'a> {
    #[inline]
    pub fn new(bytes: &'a mut [u8; BUFFER_BYTES]) -> Self {
        Self { bytes, len: 0 }
    }

    /// Its length, where it is known to have had room.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Its length.
    #[inline]
    pub fn finish(self) -> usize {
        self.len.min(CAPACITY)
    }

    /// Adds a known name without its blank and its comma.
    #[inline(always)]
    pub fn bare_name(&mut self, Name([_, bytes @ .., len]): &Name) {
        self.first_of(*bytes, len.saturating_sub(2).into());
    }

    /// Adds an operand whose name is known.
    #[inline(always)]
    pub fn known_name(&mut self, Name(bytes): &Name) {
        self.bytes[self.len % CAPACITY..][..bytes.len()].copy_from_slice(bytes);
        self.len += usize::from(bytes[Name::LEN]);
    }

    /// Adds an operand that `write` spells.
    #[inline(always)]
    pub fn operand(&mut self, write: impl FnOnce(&mut Text)) {
        self.byte(b' ');
        write(self);
        self.byte(b',');
    }

    #[inline(always)]
    pub fn spelling(&mut self, spelling: &Spelling) {
        self.first_of(spelling.bytes, spelling.len.into());
    }

    /// Takes the last comma back, if there is one.
    #[inline(always)]
    pub fn end_operands(&mut self) {
        self.len -= usize::from(self.bytes[self.len.wrapping_sub(1) % CAPACITY] == b',');
    }

    #[inline(always)]
    pub fn mnemonic(&mut self, opcode: Opcode) {
        if let Some(free) = self.bytes[self.len % CAPACITY..].first_chunk_mut() {
            self.len += opcode.spell(free);
        }
    }

    /// Adds the first `len` of these bytes.
    #[inline(always)]
    pub fn first_of<const N: usize>(&mut self, bytes: [u8; N], len: usize) {
        self.bytes[self.len % CAPACITY..][..N].copy_from_slice(&bytes);
        self.len += len;
    }

    #[inline(always)]
    pub fn byte(&mut self, byte: u8) {
        self.first_of([byte], 1);
    }

    #[inline(always)]
    pub fn push(&mut self, text: &str) {
        if let Some(free) = self.bytes.get_mut(self.len..self.len + text.len()) {
            free.copy_from_slice(text.as_bytes());
            self.len += text.len();
        }
    }

    pub fn display(&mut self, value: impl fmt::Display) {
        // Writing here cannot fail.
        let _ = write!(self, "{value}");
    }

    #[inline(always)]
    pub fn decimal(&mut self, number: i64) {
        match usize::try_from(number).ok().and_then(|it| DIGITS.get(it)) {
            Some(&digits) => self.first_of(digits, digits[3].into()),
            None => self.long_decimal(number),
        }
    }

    fn long_decimal(&mut self, number: i64) {
        let magnitude = number.unsigned_abs();
        self.first_of([b'-'], usize::from(number < 0));
        if magnitude >= 10 {
            self.decimal((magnitude / 10) as i64);
        }
        self.byte(digit((magnitude % 10) as usize));
    }

    #[inline]
    pub fn hex(&mut self, number: u64) {
        self.push("0x");
        let (high, low) = ((number >> 32) as u32, number as u32);
        let first = if high == 0 { low } else { high };
        let len = (first | 1).ilog2() / 4 + 1;
        self.first_of(hex_digits(first << (32 - 4 * len)), len as usize);
        self.first_of(hex_digits(low), 8 * usize::from(high != 0));
    }

    pub fn signed_hex(&mut self, number: i64) {
        self.first_of([b'-'], usize::from(number < 0));
        self.hex(number.unsigned_abs());
    }

    #[inline(always)]
    pub fn register(&mut self, reg: Reg) {
        let letter = match reg.bank() {
            Bank::Sgpr => b's',
            Bank::Vgpr => b'v',
            Bank::Agpr => b'a',
            _ => 0,
        };
        let Some(index) = reg.index().filter(|_| letter != 0 && !reg.is_16_bit()) else {
            return self.named_register(reg);
        };
        self.byte(letter);
        if reg.dwords() == 1 {
            return self.decimal(index.into());
        }
        self.byte(b'[');
        self.decimal(index.into());
        self.byte(b':');
        self.decimal((index + reg.dwords() - 1).into());
        self.byte(b']');
    }

    pub fn inline(&mut self, inline: InlineConstant, ty: ValueType) {
        const FLOATS: [&str; 8] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0"];
        match (
            inline.number(ty),
            FLOATS.get(usize::from(inline.code()).wrapping_sub(240)),
        ) {
            (Number::Int(integer), _) => self.decimal(integer),
            (_, Some(float)) => self.push(float),
            _ if ty.constant_bit_width() == 64 => self.push("0.15915494309189532"),
            _ => self.push("0.15915494"),
        }
    }

    fn named_register(&mut self, reg: Reg) {
        match reg.special().and_then(Special::name) {
            Some(name) => self.push(name),
            None => self.display(reg),
        }
    }
}

impl Write for Text<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text);
        Ok(())
    }
}
