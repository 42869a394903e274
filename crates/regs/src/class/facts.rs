//! What the generated table says about a class, in the form that makes membership arithmetic.

use crate::generated::classes::CLASSES;
use crate::reg::PAGES;
use crate::{Reg, RegClass};

/// The members that a class has in one bank: the well-formed registers of one width that lie a
/// whole number of steps after the first, up to the last.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    first_bits: u32,
    /// The steps from the first member to the last.
    steps: u16,
    /// A step adds `1 << shift` to a register's bits.
    shift: u8,
    /// The members' width in halves; 0 if they are halves themselves.
    pub tuple_halves: u8,
}

impl Span {
    /// No register has the bits 0.
    const EMPTY: Self = Self {
        first_bits: 0,
        steps: 0,
        shift: 0,
        tuple_halves: 0,
    };

    const fn new(first: Reg, last: Reg, step_halves: u32) -> Self {
        let shift = 16 + step_halves.ilog2();
        Self {
            first_bits: first.bits(),
            steps: ((last.bits() - first.bits()) >> shift) as u16,
            shift: shift as u8,
            tuple_halves: first.halves() as u8 & !1,
        }
    }

    /// The rotation brings a wrong width or a part of a step to the top, so that one comparison
    /// tests width, alignment and range.
    #[inline]
    pub const fn holds(&self, bits: u32) -> bool {
        bits.wrapping_sub(self.first_bits)
            .rotate_right(self.shift as u32)
            <= self.steps as u32
    }

    #[inline]
    pub const fn first(&self) -> Option<Reg> {
        Reg::from_bits_if(true, self.first_bits)
    }

    const fn last_bits(&self) -> u32 {
        self.first_bits + ((self.steps as u32) << self.shift)
    }

    /// The halves from one member to the next, if there are two.
    pub const fn step(&self) -> Option<u32> {
        if self.steps == 0 {
            None
        } else {
            Some(1 << (self.shift - 16))
        }
    }

    /// The first member that starts at `address` or later.
    #[inline]
    pub const fn first_from(&self, address: u32) -> Option<Reg> {
        let Some(first) = self.first() else {
            return None;
        };
        let shift = self.shift - 16;
        let mut step = (address.saturating_sub(first.start()) + (1 << shift) - 1) >> shift;
        while step <= self.steps as u32 {
            if let Some(member) = Reg::well_formed(first.start() + (step << shift), first.halves())
            {
                return Some(member);
            }
            step += 1;
        }
        None
    }

    pub const fn is_within(&self, other: &Self) -> bool {
        let aligned = self.steps == 0 || self.shift >= other.shift;
        self.first().is_none()
            || aligned && other.holds(self.first_bits) && other.holds(self.last_bits())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Facts {
    class: RegClass,
    name: &'static str,
    is_allocatable: bool,
    bit_width: u16,
    member_count: u16,
    spans: [Span; PAGES],
}

impl Facts {
    pub const fn new(class: RegClass, name: &'static str) -> Self {
        Self {
            class,
            name,
            is_allocatable: false,
            bit_width: 0,
            member_count: 0,
            spans: [Span::EMPTY; PAGES],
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
        self.spans[first.page()] = Span::new(first, last, step_bits / 16);
        self.member_count += self.spans[first.page()].steps + 1;
        self
    }

    /// Adds one register, and so any of its width between it and the bank's other members. A test
    /// holds the slots of `Special` to an order in which that adds no stranger.
    pub const fn member(mut self, reg: Reg) -> Self {
        let (span, step) = (
            &mut self.spans[reg.page()],
            if reg.dwords() > 1 { 4 } else { 2 },
        );
        *span = match (span.first(), Reg::from_bits_if(true, span.last_bits())) {
            (Some(first), Some(last)) if reg.bits() < first.bits() => Span::new(reg, last, step),
            (Some(first), Some(last)) if reg.bits() > last.bits() => Span::new(first, reg, step),
            (Some(_), _) => *span,
            (None, _) => Span::new(reg, reg, step),
        };
        self.member_count += 1;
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
pub(super) static MEMBER_COUNTS: [u16; CLASSES.len()] = column!(member_count);
pub(super) static SPANS: [[Span; PAGES]; CLASSES.len()] = column!(spans);
