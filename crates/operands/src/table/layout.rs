//! Where in an instruction's bytes each operand and modifier lies.
//!
//! An encoder starts from [`Opcode::template`](crate::Opcode::template) and writes each of the
//! opcode's fields, and a decoder reads them. `amdgpu-codec` is both.

use crate::ModifierKind;

/// Room for the longest instruction.
pub type Bytes = [u8; 20];

/// Consecutive bits of a value that lie in one dword of the instruction.
#[derive(Clone, Copy, Debug)]
struct Run {
    /// Which bits of the value these are.
    mask: u32,
    dword: u8,
    /// How far left the dword turns to bring them there.
    rotation: u8,
}

impl Run {
    /// `len` bits, from bit `shift` of the value and bit `position` of the instruction.
    const fn new([shift, position, len]: [u8; 3]) -> Self {
        assert!(position % 32 + len <= 32, "a run must lie in one dword");
        Self {
            mask: (((1_u64 << len) - 1) << shift) as u32,
            dword: position / 32,
            rotation: shift.wrapping_sub(position) % 32,
        }
    }

    #[inline(always)]
    fn turned(self, bytes: &Bytes) -> u32 {
        u32::from_le_bytes(bytes.as_chunks().0[usize::from(self.dword)])
            .rotate_left(self.rotation.into())
    }

    #[inline(always)]
    fn read(self, bytes: &Bytes) -> u32 {
        self.turned(bytes) & self.mask
    }

    #[inline]
    fn write(self, bytes: &mut Bytes, value: u32) {
        let turned = self.turned(bytes) & !self.mask | value & self.mask;
        bytes.as_chunks_mut().0[usize::from(self.dword)] =
            turned.rotate_right(self.rotation.into()).to_le_bytes();
    }
}

/// The bits that hold one value. Most are one run; a few are scattered.
#[derive(Clone, Copy, Debug)]
struct Bits([Run; 3]);

impl Bits {
    const fn new(given: &[[u8; 3]]) -> Self {
        let (mut runs, mut next) = ([Run::new([0; 3]); 3], 0);
        while next < given.len() {
            runs[next] = Run::new(given[next]);
            next += 1;
        }
        Self(runs)
    }

    /// The value. A bit that has no place is zero.
    #[inline(always)]
    fn read(&self, bytes: &Bytes) -> u32 {
        let [first, second, third] = &self.0;
        if second.mask == 0 {
            first.read(bytes)
        } else {
            first.read(bytes) | second.read(bytes) | third.read(bytes)
        }
    }

    /// Replaces the value. A bit that has no place is dropped.
    #[inline]
    fn write(&self, bytes: &mut Bytes, value: u32) {
        for run in self.0.iter().take_while(|run| run.mask != 0) {
            run.write(bytes, value);
        }
    }

    /// The bits of the value that have a place.
    #[inline]
    fn mask(&self) -> u32 {
        self.0.iter().fold(0, |mask, run| mask | run.mask)
    }
}

/// Where a [`Flag`] lies. The mask is zero if the encoding has no bit for it.
#[derive(Clone, Copy, Debug)]
struct FlagBit {
    byte: u8,
    mask: u8,
}

/// A single bit that says something about an operand.
#[derive(Clone, Copy, Debug)]
pub enum Flag {
    /// `-v0`.
    Neg,
    /// `|v0|`.
    Abs,
    /// `sext(v0)`.
    Sext,
    /// A vector register is an AGPR.
    Agpr,
    /// The high half of a VGPR is meant.
    High,
    /// The field is in use. Without it, the operand is `off` or `vcc`.
    Given,
}

/// How LLVM prints an integer field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// In decimal.
    Decimal,
    /// In hex.
    Hex,
    /// In decimal if it could be an inline constant, and otherwise in hex.
    Short,
    /// In decimal, and not at all if it is zero.
    UnlessZero,
    /// It is no integer, and an extra blank comes before it.
    Spaced,
}

/// Where an operand lies. The field of a register or a constant is a 9-bit source code.
#[derive(Clone, Copy, Debug)]
pub struct OperandField {
    bits: Bits,
    /// The bits of the code that are the opposite of the field's, which are zero where it has none.
    flipped: u16,
    has_flags: bool,
    has_half_in_number: bool,
    flags: [FlagBit; 6],
    style: Style,
}

impl OperandField {
    pub(crate) const fn new(runs: &[[u8; 3]]) -> Self {
        Self {
            bits: Bits::new(runs),
            flipped: 0,
            has_flags: false,
            has_half_in_number: false,
            flags: [FlagBit { byte: 0, mask: 0 }; 6],
            style: Style::Decimal,
        }
    }

    pub(crate) const fn flipped(self) -> Self {
        Self {
            flipped: 1 << 8,
            ..self
        }
    }

    pub(crate) const fn with(mut self, flag: Flag, position: u8) -> Self {
        assert!(position < 128, "a flag must lie in the first 16 bytes");
        self.flags[flag as usize] = FlagBit {
            byte: position / 8,
            mask: 1 << (position % 8),
        };
        let Run {
            dword, rotation, ..
        } = self.bits.0[0];
        self.has_half_in_number |=
            matches!(flag, Flag::High) && position / 32 == dword && (position + rotation) % 32 == 7;
        self.has_flags = true;
        self
    }

    pub(crate) const fn printed(self, style: Style) -> Self {
        Self { style, ..self }
    }

    /// The source code, or the integer.
    #[inline(always)]
    pub fn read(&self, bytes: &Bytes) -> u32 {
        self.bits.read(bytes) ^ u32::from(self.flipped)
    }

    /// Replaces the source code, or the integer.
    #[inline]
    pub fn write(&self, bytes: &mut Bytes, value: u32) {
        self.bits.write(bytes, value ^ u32::from(self.flipped));
    }

    /// The bits of the value that have a place.
    #[inline]
    pub fn mask(&self) -> u32 {
        self.bits.mask()
    }

    /// Each run of its bits: where in the instruction it starts, and which bits of the value it holds.
    pub fn runs(&self) -> impl Iterator<Item = (u32, u32)> {
        let runs = self.bits.0.into_iter().filter(|run| run.mask != 0);
        runs.map(|run| {
            let start = run.mask.trailing_zeros().wrapping_sub(run.rotation.into()) % 32;
            (32 * u32::from(run.dword) + start, run.mask)
        })
    }

    /// Whether the encoding has any flag for this operand.
    #[inline]
    pub fn has_flags(&self) -> bool {
        self.has_flags
    }

    /// Whether the encoding has a bit for this flag.
    #[inline]
    pub fn has(&self, flag: Flag) -> bool {
        self.flags[flag as usize].mask != 0
    }

    /// Whether it has, and that bit is set.
    #[inline]
    pub fn is_set(&self, flag: Flag, bytes: &Bytes) -> bool {
        let FlagBit { byte, mask } = self.flags[flag as usize];
        bytes[usize::from(byte % 16)] & mask != 0
    }

    /// Sets or clears the flag, if the encoding has a bit for it.
    #[inline]
    pub fn put(&self, flag: Flag, is_set: bool, bytes: &mut Bytes) {
        let FlagBit { byte, mask } = self.flags[flag as usize];
        let byte = &mut bytes[usize::from(byte % 16)];
        *byte = *byte & !mask | if is_set { mask } else { 0 };
    }

    /// Whether the bit that picks a half is the top bit of the register's number.
    #[inline]
    pub fn has_half_in_number(&self) -> bool {
        self.has_half_in_number
    }

    /// How it is printed, if it is an integer.
    #[inline]
    pub fn style(&self) -> Style {
        self.style
    }
}

/// Where a trailing modifier lies. Kinds that share a field, such as the DPP controls, have one.
#[derive(Clone, Copy, Debug)]
pub struct ModifierField {
    /// The first of the kinds that share the field.
    pub kind: ModifierKind,
    bits: Bits,
    /// What the field holds when the modifier is left out.
    pub default: u8,
    /// How many elements of a list LLVM prints.
    pub len: u8,
    /// The opcode itself sets the lowest bit of the value.
    sets_lowest: bool,
    /// LLVM prints it even at its default.
    pub is_always_printed: bool,
}

impl ModifierField {
    pub(crate) const fn new(kind: ModifierKind, runs: &[[u8; 3]]) -> Self {
        Self {
            kind,
            bits: Bits::new(runs),
            default: 0,
            len: 0,
            sets_lowest: false,
            is_always_printed: false,
        }
    }

    pub(crate) const fn by_default(self, default: u8) -> Self {
        Self { default, ..self }
    }

    pub(crate) const fn listing(self, len: u8) -> Self {
        Self { len, ..self }
    }

    pub(crate) const fn setting_lowest(self) -> Self {
        Self {
            sets_lowest: true,
            ..self
        }
    }

    pub(crate) const fn always_printed(self) -> Self {
        Self {
            is_always_printed: true,
            ..self
        }
    }

    /// The field's value.
    #[inline(always)]
    pub fn read(&self, bytes: &Bytes) -> u32 {
        self.bits.read(bytes) | u32::from(self.sets_lowest)
    }

    /// Replaces the field's value.
    #[inline]
    pub fn write(&self, bytes: &mut Bytes, value: u32) {
        self.bits.write(bytes, value);
    }

    /// The bits of the value that have a place.
    #[inline]
    pub fn mask(&self) -> u32 {
        self.bits.mask()
    }
}
