//! The rules of `file` as a table, so that encoding a register takes two loads and no branch.
//!
//! The address space is cut into zones, within which no processor differs: SGPRs up to `s101`, then
//! `s102` and `s103`, and so on. A register belongs to the zone of its last half. For each processor
//! and zone, the table has what turns a dword's address into its code, and the largest valid code.

use amdgpu_targets::Processor;
use strum::VariantArray;

use crate::file::{HI16, Presence, first_code, has_halves, presence, register_count};
use crate::layout::ADDRESSES;
use crate::{Bank, Reg, special};

const PROCESSORS: &[Processor] = Processor::VARIANTS;
const MAX_ZONES: usize = 64;

struct Zones {
    /// Zone 0 has what no processor can encode.
    by_address: [u8; ADDRESSES],
    /// The first register of each zone.
    firsts: [Option<Reg>; MAX_ZONES],
    count: usize,
}

impl Zones {
    const fn open(&mut self, first: Reg) -> u8 {
        self.firsts[self.count] = Some(first);
        self.count += 1;
        self.count as u8 - 1
    }

    /// A whole register ends in a high half, so the low halves get zones of their own.
    const fn add_bank(&mut self, bank: Bank) {
        let (mut is_boundary, mut processor) = ([false; ADDRESSES / 2], 0);
        while processor < PROCESSORS.len() {
            is_boundary[register_count(bank, PROCESSORS[processor]) as usize] = true;
            processor += 1;
        }
        let (mut low, mut high, mut slot) = (0, 0, 0);
        while slot < bank.capacity() {
            let address = bank.address(slot);
            if slot == 0 || is_boundary[slot as usize] {
                (low, high) = (
                    self.open(Reg::span(address, 1)),
                    self.open(Reg::span(address, 2)),
                );
            }
            (
                self.by_address[address as usize],
                self.by_address[address as usize + 1],
            ) = (low, high);
            slot += 1;
        }
    }
}

const ZONES: &Zones = &{
    let mut zones = Zones {
        by_address: [0; ADDRESSES],
        firsts: [None; MAX_ZONES],
        count: 1,
    };
    let mut banks = Bank::NUMBERED.as_slice();
    while let [bank, rest @ ..] = banks {
        zones.add_bank(*bank);
        banks = rest;
    }
    // A pair comes before its high dword, and shares a zone with it.
    let mut specials = special::ALL;
    while let [special, rest @ ..] = specials {
        if zones.by_address[special.reg().last() as usize] == 0 {
            zones.by_address[special.reg().last() as usize] = zones.open(special.reg());
        }
        specials = rest;
    }
    zones
};

#[derive(Clone, Copy)]
struct Entry {
    offset: u16,
    largest: u16,
}

impl Entry {
    /// Makes every code larger than 0.
    const NONE: Self = Self {
        offset: 1,
        largest: 0,
    };

    const fn new(first: Reg, processor: Processor) -> Self {
        let (bank, slot) = (first.bank(), first.slot());
        let (code, largest) = match first.special() {
            Some(special) => match presence(special, processor) {
                Presence::Operand(code) => {
                    (code, code + has_encoded_high_dword(first, processor) as u16)
                }
                _ => return Self::NONE,
            },
            None if slot >= register_count(bank, processor) => return Self::NONE,
            None if has_halves(bank, processor) => {
                (first_code(bank, processor) + slot as u16, u16::MAX)
            }
            None if first.is_16_bit() => return Self::NONE,
            None => (first_code(bank, processor) + slot as u16, HI16 - 1),
        };
        Self {
            offset: code.wrapping_sub(first.start() as u16 / 2),
            largest,
        }
    }
}

const fn has_encoded_high_dword(reg: Reg, processor: Processor) -> bool {
    let Some(high) = reg.subreg(1, 1) else {
        return false;
    };
    matches!(high.special(), Some(special) if matches!(presence(special, processor), Presence::Operand(_)))
}

/// Long enough for any `u8` as the last processor's zone, so that no bounds check is needed.
const ENTRY_COUNT: usize = (PROCESSORS.len() - 1) * MAX_ZONES + 256;

static ZONE_BY_ADDRESS: [u8; ADDRESSES] = ZONES.by_address;
static ENTRIES: [Entry; ENTRY_COUNT] = {
    let (mut entries, mut row) = ([Entry::NONE; ENTRY_COUNT], 0);
    while row < PROCESSORS.len() * MAX_ZONES {
        let (processor, zone) = (PROCESSORS[row / MAX_ZONES], row % MAX_ZONES);
        if let Some(first) = ZONES.firsts[zone] {
            entries[processor as usize * MAX_ZONES + zone] = Entry::new(first, processor);
        }
        row += 1;
    }
    entries
};

/// The bits of `reg`'s [`Encoding`](crate::Encoding), if an operand can name it.
#[inline]
pub(crate) const fn code(reg: Reg, processor: Processor) -> Option<u16> {
    let entry =
        ENTRIES[processor as usize * MAX_ZONES + ZONE_BY_ADDRESS[reg.last() as usize] as usize];
    // This halves the address, and moves its odd bit to `HI16`.
    let code = (reg.start() as u16)
        .rotate_right(1)
        .wrapping_add(entry.offset);
    if code <= entry.largest {
        Some(code)
    } else {
        None
    }
}

/// For each scalar code, a bit for each special register of one dword that has it on some processor.
static SPECIALS_BY_CODE: [u64; 256] = {
    let (mut table, mut row) = ([0; 256], 0);
    while row < PROCESSORS.len() * special::ALL.len() {
        let place = row % special::ALL.len();
        let reg = special::ALL[place].reg();
        if let (1, Some(code)) = (
            reg.dwords(),
            code(reg, PROCESSORS[row / special::ALL.len()]),
        ) {
            table[code as usize] |= 1 << place;
        }
        row += 1;
    }
    table
};

/// The first special register of one dword that has this code.
#[inline]
pub(crate) const fn special_with(wanted: u16, processor: Processor) -> Option<Reg> {
    let mut places = SPECIALS_BY_CODE[wanted as usize % SPECIALS_BY_CODE.len()];
    while places != 0 {
        let reg = special::ALL[places.trailing_zeros() as usize].reg();
        if matches!(code(reg, processor), Some(own) if own == wanted) {
            return Some(reg);
        }
        places &= places - 1;
    }
    None
}
