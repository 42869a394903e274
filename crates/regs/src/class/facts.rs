//! What the generated table says about a class, in the form that makes membership arithmetic.

use crate::generated::classes::CLASSES;
use crate::{Bank, Reg, RegClass};

/// The members that a class has in one bank. They all have one width.
///
/// A register's key is its count of halves above its address, so one subtraction and comparison
/// tests both width and range. `pattern` then says which of those keys are members. It repeats
/// every 64, so it expresses an alignment as well as a choice of special registers.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pattern: u64,
    first_key: u32,
    extent: u32,
}

#[inline]
const fn key(start: u32, halves: u32) -> u32 {
    (halves << 16).wrapping_add(start)
}

impl Span {
    const EMPTY: Self = Self {
        pattern: 0,
        first_key: 0,
        extent: 0,
    };

    #[inline]
    pub const fn holds(&self, start: u32, halves: u32) -> bool {
        let offset = key(start, halves).wrapping_sub(self.first_key);
        (offset <= self.extent) & (self.pattern.wrapping_shr(offset) & 1 == 1)
    }

    #[inline]
    pub const fn is_empty(&self) -> bool {
        self.pattern == 0
    }

    /// The width of each member.
    #[inline]
    pub const fn halves(&self) -> u32 {
        self.first_key >> 16
    }

    /// The first member that starts at `address` or later.
    #[inline]
    pub const fn first_from(&self, address: u32) -> Option<Reg> {
        let first = self.first_key & 0xffff;
        let from = address.saturating_sub(first);
        let offset = from + self.pattern.rotate_right(from).trailing_zeros();
        Reg::span_if(
            !self.is_empty() && offset <= self.extent,
            first + offset,
            self.halves(),
        )
    }

    /// The halves from the first member to the second; 64 if there is none.
    pub const fn step(&self) -> u32 {
        (self.pattern & !1).trailing_zeros()
    }

    pub const fn len(&self) -> u32 {
        let last_period = self.pattern << (63 - self.extent % 64);
        self.extent / 64 * self.pattern.count_ones() + last_period.count_ones()
    }

    pub const fn is_within(&self, other: &Self) -> bool {
        let shift = self.first_key.wrapping_sub(other.first_key);
        let in_range = shift <= other.extent && self.extent <= other.extent - shift;
        let used = if self.extent < 63 {
            u64::MAX >> (63 - self.extent)
        } else {
            u64::MAX
        };
        self.is_empty() || in_range && self.pattern & used & !other.pattern.rotate_right(shift) == 0
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Facts {
    class: RegClass,
    name: &'static str,
    is_allocatable: bool,
    bit_width: u16,
    spans: [Span; Bank::COUNT],
}

impl Facts {
    pub const fn new(class: RegClass, name: &'static str) -> Self {
        Self {
            class,
            name,
            is_allocatable: false,
            bit_width: 0,
            spans: [Span::EMPTY; Bank::COUNT],
        }
    }

    pub const fn bits(self, bit_width: u16) -> Self {
        Self { bit_width, ..self }
    }

    pub const fn allocatable(self) -> Self {
        Self {
            is_allocatable: true,
            ..self
        }
    }

    /// Adds `first`, `last` and the registers between them, each `step_bits` after the one before.
    pub const fn run(mut self, first: Reg, last: Reg, step_bits: u32) -> Self {
        self.spans[first.page()] = Span {
            pattern: u64::MAX / ((1 << (step_bits / 16)) - 1),
            first_key: key(first.start(), first.halves()),
            extent: last.start() - first.start(),
        };
        self
    }

    /// Adds one register, above those that its bank has so far.
    pub const fn member(mut self, reg: Reg) -> Self {
        let (span, key) = (&mut self.spans[reg.page()], key(reg.start(), reg.halves()));
        if span.is_empty() {
            span.first_key = key;
        }
        span.extent = key - span.first_key;
        assert!(
            span.extent < 64,
            "a class's special registers must lie within 32 slots"
        );
        span.pattern |= 1 << span.extent;
        self
    }
}

pub(crate) const fn lo16(reg: Reg) -> Reg {
    reg.lo16().expect("the register has halves")
}

pub(crate) const fn hi16(reg: Reg) -> Reg {
    reg.hi16().expect("the register has halves")
}

/// One field of every class, as a table of its own: a query then links and touches only what it reads.
macro_rules! column {
    ($field:ident) => {{
        let mut column = [CLASSES[0].$field; CLASSES.len()];
        let mut row = 0;
        while row < CLASSES.len() {
            column[CLASSES[row].class as usize] = CLASSES[row].$field;
            row += 1;
        }
        column
    }};
}

pub(super) static ALL: [RegClass; CLASSES.len()] = column!(class);
pub(super) static NAMES: [&str; CLASSES.len()] = column!(name);
pub(super) static ALLOCATABLE: [bool; CLASSES.len()] = column!(is_allocatable);
pub(super) static BIT_WIDTHS: [u16; CLASSES.len()] = column!(bit_width);
pub(super) static SPANS: [[Span; Bank::COUNT]; CLASSES.len()] = column!(spans);
