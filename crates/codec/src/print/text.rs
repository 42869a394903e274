//! A line in a buffer. Writing numbers and registers here is several times faster than through `fmt`.

use core::fmt::{self, Write};

use amdgpu_operands::Opcode;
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

/// A short piece is written with its padding, which is faster than a copy of its own length. The
/// longest such piece is a mnemonic.
pub const BUFFER_BYTES: usize = CAPACITY + 72;

pub struct Text<'a> {
    bytes: &'a mut [u8; BUFFER_BYTES],
    len: usize,
}

impl<'a> Text<'a> {
    #[inline]
    pub fn new(bytes: &'a mut [u8; BUFFER_BYTES]) -> Self {
        Self { bytes, len: 0 }
    }

    #[inline]
    pub fn finish(self) -> &'a [u8] {
        &self.bytes[..self.len.min(CAPACITY)]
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
        for digit in (0..=(number | 1).ilog2() / 4).rev() {
            self.byte(b"0123456789abcdef"[(number >> (4 * digit) & 15) as usize]);
        }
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
