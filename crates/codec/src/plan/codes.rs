//! The usual source codes, and the register and text that each gives an operand of some width.
//!
//! The tables here know no opcode and no class. A plan says which [groups](GROUPS) of codes an
//! operand takes, and which table is its own.

use amdgpu_operands::{Effects, InlineConstant, ValueType};
use amdgpu_regs::{Bank, Encoding, Reg};
use amdgpu_targets::{Generation, Processor, Target};
use spin::Once;

use crate::fields::VECTOR;
use crate::print::Name;

pub const CODES: usize = 512;
/// A table's index is a source code, with this added for an AGPR or a high half.
pub const UPPER: u32 = CODES as u32;

/// The text of this constant depends on the operand's type.
pub const ONE_OVER_TWO_PI: u32 = 248;
pub const LITERAL: u32 = 255;
/// No processor has these three codes, which stand for an operand that the opcode lacks, for
/// `off`, and for an integer or a control.
pub const ABSENT: u32 = 209;
pub const OFF: u32 = 210;
pub const INTEGER: u32 = 211;

/// The highest code of each group. An operand that takes it takes the whole group: the SGPRs that
/// are no better aligned, or the VGPRs of that parity that leave as much room for a tuple.
#[rustfmt::skip]
pub const HIGHEST: [u16; 28] = [
    84, 96, 98, 100, 101, 106, 107, 124, 125, 126, 127, 208, 247, 248, LITERAL as u16,
    382, 383, 480, 479, 496, 495, 504, 503, 508, 507, 510, 509, 511,
];

/// In [`GROUPS`], beside the bit of the literal's group.
pub const IS_LITERAL: u32 = 1 << 31;

/// A bit for the group of each code, in the order of [`HIGHEST`]. The unusual codes have the next bit.
pub static GROUPS: [u32; CODES] = {
    let (mut groups, mut code) = ([0; CODES], 0);
    while code < CODES {
        let mut group = 0;
        while group < HIGHEST.len() && !may_join(code, HIGHEST[group] as usize) {
            group += 1;
        }
        groups[code] = 1 << group;
        code += 1;
    }
    groups[LITERAL as usize] |= IS_LITERAL;
    groups
};

/// For each group, its own bit and those of the groups that an operand which takes it takes too: the
/// registers of its bank that are lower and no worse aligned.
pub const IMPLIED: [u32; HIGHEST.len()] = {
    let (mut implied, mut pair) = ([0; HIGHEST.len()], 0);
    while pair < HIGHEST.len() * HIGHEST.len() {
        let (group, other) = (pair / HIGHEST.len(), pair % HIGHEST.len());
        let (code, lower) = (HIGHEST[group] as u32, HIGHEST[other] as u32);
        let follows = match code {
            ..=101 => lower % 4 == 0 || code % 2 == 1,
            _ => lower >= VECTOR && lower % 2 == code % 2,
        };
        implied[group] |= ((lower == code || lower < code && follows) as u32) << other;
        pair += 1;
    }
    implied
};

/// The bits of the groups that hold the VGPRs.
pub const VECTOR_GROUPS: u32 = {
    let (mut all, mut code) = (0, VECTOR as usize);
    while code < CODES {
        all |= GROUPS[code];
        code += 1;
    }
    all
};

const fn may_join(code: usize, highest: usize) -> bool {
    code <= highest
        && match highest {
            84 | 96 => code.is_multiple_of(4),
            98 | 101 => code % 2 == highest % 2,
            208 => code >= 128,
            247 => code >= 240,
            256.. => code >= 256 && code % 2 == highest % 2,
            _ => code == highest,
        }
}

/// The registers that an operand holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    Dwords(u8),
    Half,
    /// The top bit of the VGPR's number picks the half.
    HalfInNumber,
}

/// From 1 to 12 dwords, 16, 32, and the two kinds of half.
const WIDTHS: usize = 16;

static REGISTERS: [Once<Registers>; 2 * WIDTHS] = [const { Once::new() }; 2 * WIDTHS];
static NAMES: [Once<Names>; 4 * WIDTHS] = [const { Once::new() }; 4 * WIDTHS];

/// As effects have them, so `null` is none.
pub type Registers = [Option<Reg>; 2 * CODES];
/// Of the lower half of a table, or of its upper one, which most code never needs.
pub type Names = [Name; CODES];

/// The codes in operands of one width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Table {
    /// Stands for its [`Width`].
    row: u8,
    /// gfx11 swapped the codes of `m0` and `null`.
    is_swapped: bool,
}

impl Table {
    pub fn new(width: Width, target: Target) -> Self {
        let row = match width {
            Width::Dwords(dwords @ ..=12) => dwords,
            Width::Dwords(dwords) => 12 + dwords / 16,
            Width::Half => 0,
            Width::HalfInNumber => 15,
        };
        let is_swapped = target.generation() >= Generation::Gfx11;
        Self { row, is_swapped }
    }

    fn number(self) -> usize {
        2 * usize::from(self.row) + usize::from(self.is_swapped)
    }

    fn width(self) -> Width {
        match self.row {
            0 => Width::Half,
            15 => Width::HalfInNumber,
            13 | 14 => Width::Dwords(16 * (self.row - 12)),
            dwords => Width::Dwords(dwords),
        }
    }

    /// A processor on which every usual code means something.
    fn target(self) -> Target {
        [Processor::Gfx1030, Processor::Gfx1100][usize::from(self.is_swapped)].target()
    }

    pub fn register(self, index: u32) -> Option<Reg> {
        let (code, is_upper) = (index % UPPER, index >= UPPER);
        let half = |number, is_high| {
            let whole = Reg::vgpr(number).ok()?;
            if is_high { whole.hi16() } else { whole.lo16() }
        };
        match (code.checked_sub(VECTOR), self.width()) {
            (Some(number), Width::Dwords(dwords)) => {
                let bank = if is_upper { Bank::Agpr } else { Bank::Vgpr };
                Reg::new(bank, number, dwords.into()).ok()
            }
            (Some(number), Width::Half) => half(number, is_upper),
            (Some(number), Width::HalfInNumber) => half(number % 128, number >= 128),
            (None, Width::Dwords(dwords)) => self.scalar(code, dwords),
            (None, _) => self.scalar(code, 1),
        }
    }

    fn scalar(self, code: u32, dwords: u8) -> Option<Reg> {
        match code {
            ..102 => Reg::new(Bank::Sgpr, code, dwords.into()).ok(),
            // Looking for a special register is slow, so only the usual ones are sought.
            106 | 107 | 124..128 => {
                let encoding = Encoding::scalar(code as u8);
                encoding.decode(32 * u32::from(dwords), self.target()).ok()
            }
            _ => None,
        }
    }

    pub fn registers(self) -> &'static Registers {
        let behind = |index| Effects::register_behind(self.register(index as u32)?, self.target());
        REGISTERS[self.number()].call_once(|| core::array::from_fn(behind))
    }

    #[inline]
    pub fn names(self, is_upper: bool) -> &'static Names {
        NAMES[self.number() + 2 * WIDTHS * usize::from(is_upper)]
            .call_once(move || self.make_names(is_upper))
    }

    fn make_names(self, is_upper: bool) -> Names {
        core::array::from_fn(|code| match code as u32 {
            OFF => Name::new(|text| text.push("off")),
            code @ 128..ONE_OVER_TWO_PI => InlineConstant::from_code(code as u16, self.target())
                .map_or(Name::UNKNOWN, |it| {
                    Name::new(|text| text.inline(it, ValueType::F32))
                }),
            code => self
                .register(code + UPPER * u32::from(is_upper))
                .map_or(Name::UNKNOWN, |reg| Name::new(|text| text.register(reg))),
        })
    }
}
