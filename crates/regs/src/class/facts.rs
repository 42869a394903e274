//! What the generated table says about a class, in the form that makes membership arithmetic.

use super::span::Span;
use crate::generated::classes::CLASSES;
use crate::layout::{PAGE_BANKS, PAGES};
use crate::{Bank, Reg, RegClass};

#[derive(Clone, Copy)]
pub(crate) struct Facts {
    class: RegClass,
    name: &'static str,
    is_allocatable: bool,
    bit_width: u16,
    member_count: u16,
    spans: [Span; Bank::COUNT],
}

impl Facts {
    pub const fn new(class: RegClass, name: &'static str) -> Self {
        Self {
            class,
            name,
            is_allocatable: false,
            bit_width: 0,
            member_count: 0,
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
        self.spans[first.bank() as usize] = Span::new(first, last, step_bits / 16);
        self.member_count += self.spans[first.bank() as usize].steps() as u16 + 1;
        self
    }

    /// Adds one register, and so any of its width between it and the bank's other members. A test
    /// holds the slots of `Special` to an order in which that adds no stranger.
    pub const fn member(mut self, reg: Reg) -> Self {
        let (span, step) = (
            &mut self.spans[reg.bank() as usize],
            if reg.dwords() > 1 { 4 } else { 2 },
        );
        *span = match (span.first(), span.last()) {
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
            column[row] = CLASSES[row].$field;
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

/// One more than the pages, as a multiple of 9 compiles to less than a multiple of 8 does here.
const ROW: usize = PAGES + 1;
const CELLS: usize = CLASSES.len() * ROW;

/// Each class's span in each page, field by field, so that one index reaches any of them.
struct Spans {
    firsts: [u32; CELLS],
    extents: [u32; CELLS],
    factors: [u32; CELLS],
    shifts: [u8; CELLS],
    reaches: [u16; CELLS],
}

static SPANS: Spans = {
    let mut spans = Spans {
        firsts: [0; CELLS],
        extents: [0; CELLS],
        factors: [0; CELLS],
        shifts: [0; CELLS],
        reaches: [0; CELLS],
    };
    let mut pair = 0;
    while pair < CLASSES.len() * PAGES {
        let (class, page) = (pair / PAGES, pair % PAGES);
        let (span, cell) = (
            &CLASSES[class].spans[PAGE_BANKS[page] as usize],
            class * ROW + page,
        );
        (spans.firsts[cell], spans.extents[cell]) = (span.first, span.extent);
        spans.factors[cell] = span.factor;
        (spans.shifts[cell], spans.reaches[cell]) = (span.shift, span.reach);
        pair += 1;
    }
    spans
};

impl RegClass {
    /// The members in the bank that `page` is part of.
    #[inline]
    pub(crate) const fn span(self, page: usize) -> Span {
        let cell = self as usize * ROW + page;
        Span {
            first: SPANS.firsts[cell],
            extent: SPANS.extents[cell],
            factor: SPANS.factors[cell],
            shift: SPANS.shifts[cell],
            reach: SPANS.reaches[cell],
        }
    }
}
