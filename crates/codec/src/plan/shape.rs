//! Where an opcode's source codes lie, which of them it takes, and what it does with each operand.
//! Many opcodes share one shape.

use amdgpu_operands::layout::Bytes;
use amdgpu_operands::{Effects, Reg, Uses};
use spin::Once;

use super::bits;
use super::codes::{CODES, GROUPS, IS_LITERAL, Registers, Table};
use super::plain::PlainText;
use super::pool::Pool;
use super::runs::{Near, NearPattern, Pattern, Run};
use crate::print::Name;

/// An opcode with more has no plan.
pub const OPERANDS: usize = 5;
/// How many operands of a common instruction can hold a code that is not usual. The field of a lone
/// VGPR cannot.
pub const CHECKED: usize = 3;

/// All processors together have fewer; a test holds this.
pub static SHAPES: Pool<Shape, 8192> = Pool::new();

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    /// In a whole plan, the second is only the bit of an AGPR or a high half.
    pub runs: [Run; 2],
    pub flipped: u16,
    /// The [`GROUPS`] that it does not take or whose members its table has wrong, and [`IS_LITERAL`].
    pub watched: u32,
    pub table: Table,
    pub number: Option<Number>,
}

/// How an operand is printed if its table has no text for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    /// The distance of a branch, in the first 16 bits.
    Distance,
    /// The counts of `s_waitcnt`, likewise.
    WaitCounts,
    /// A literal of which the operand reads all 32 bits, and no more.
    Dword,
    /// Any other integer or control.
    Field,
}

impl Operand {
    /// Its first run, if that is near.
    pub fn near(&self) -> Option<Near> {
        Near::new(self.runs[0], self.flipped)
    }

    /// Its index, but for what the second run adds.
    #[inline(always)]
    fn first_part(&self, bytes: &Bytes) -> usize {
        usize::from(self.runs[0].read(bytes) ^ self.flipped)
    }

    #[inline(always)]
    fn index(&self, bytes: &Bytes) -> usize {
        self.first_part(bytes) ^ usize::from(self.runs[1].read(bytes))
    }
}

/// In the order that decoding reads them, so that it touches few lines of the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Steps {
    /// `fixed`, and none of `unusual`. It never holds unless the plan is whole, the opcode has at
    /// most eight bytes, and `checks` has every operand that needs one.
    pub common: NearPattern,
    /// Those operands, each with what is watched.
    pub checks: [(Near, u32); CHECKED],
    pub size_bytes: u8,
    /// The opcode is a whole instruction, no modifier has a reserved value, and `uses` holds
    /// whatever they are. Otherwise the plan knows only the operands.
    pub is_whole: bool,
    pub has_second_runs: bool,
    pub operands: [Operand; OPERANDS],
    pub uses: Uses,
    pub operand_count: u8,
    /// As `common` with any number of checks, and the first runs give the text of the operands.
    pub plain: Pattern,
    /// The bits of `neg`, `abs` and `sext`.
    pub source_modifiers: u128,
    /// No trailing modifier is printed.
    pub unmodified: Pattern,
    /// The opcode's fixed bits after its first dword.
    pub fixed: Pattern,
    /// Bits with which the plan does not hold, such as `gds`.
    pub unusual: u128,
}

#[repr(C)]
pub struct Shape {
    pub steps: Steps,
    /// Made for the first text, which an analysis never asks for.
    text: Once<PlainText>,
    /// Likewise made for the first effects.
    registers: Once<[&'static Registers; OPERANDS]>,
}

impl Shape {
    /// Whether the opcode's fixed bits after the first dword are these.
    #[inline(always)]
    pub fn fits(&self, bytes: &Bytes) -> bool {
        self.steps.fixed.holds(bytes)
    }

    #[inline(always)]
    pub fn is_whole(&self) -> bool {
        self.steps.is_whole
    }

    /// The size with any literal, if the plan holds for these bytes. The rest is only for those.
    #[inline]
    pub fn size_bytes(&self, bytes: &Bytes) -> Option<usize> {
        let has_literal = self.has_literal_by(bytes, |operand| operand.index(bytes))?;
        Some(usize::from(self.steps.size_bytes) + 4 * usize::from(has_literal))
    }

    /// The watched groups that the operands are in, if it is a common instruction.
    #[inline(always)]
    pub fn common_groups(&self, first_bits: u64) -> Option<u32> {
        let seen = |(near, watched): &(Near, u32)| GROUPS[near.code(first_bits)] & watched;
        let holds = self.steps.common.holds(first_bits);
        holds.then(|| {
            self.steps
                .checks
                .iter()
                .map(seen)
                .fold(0, |all, it| all | it)
        })
    }

    /// Whether a literal follows, if the plan is whole and holds for these bytes.
    #[inline(always)]
    pub fn has_literal(&self, bytes: &Bytes) -> Option<bool> {
        let code = |operand: &Operand| operand.first_part(bytes);
        self.steps
            .is_whole
            .then(|| self.has_literal_by(bytes, code))?
    }

    #[inline(always)]
    fn has_literal_by(&self, bytes: &Bytes, code: impl Fn(&Operand) -> usize) -> Option<bool> {
        let mut seen = 0;
        for operand in &self.steps.operands {
            seen |= GROUPS[code(operand) % CODES] & operand.watched;
        }
        let is_usual = seen & !IS_LITERAL == 0 && bits(bytes) & self.steps.unusual == 0;
        is_usual.then_some(seen != 0)
    }

    /// `None` for `null` too.
    #[inline(always)]
    pub fn register(&self, place: usize, bytes: &Bytes) -> Option<Reg> {
        self.registers().get(place)?[self.steps.operands[place].index(bytes) % (2 * CODES)]
    }

    #[inline(always)]
    fn registers(&self) -> &[&'static Registers; OPERANDS] {
        let tables = || self.steps.operands.map(|operand| operand.table.registers());
        self.registers.call_once(tables)
    }

    /// Only of a [whole](Self::is_whole) plan.
    #[inline(always)]
    pub fn effects(&self, bytes: &Bytes) -> Effects {
        let ([a, b, c, d, e], tables) = (&self.steps.operands, self.registers());
        let part = |operand: &Operand| operand.first_part(bytes);
        let mut indices = [part(a), part(b), part(c), part(d), part(e)];
        if self.steps.has_second_runs {
            for (index, operand) in indices.iter_mut().zip(&self.steps.operands) {
                *index ^= usize::from(operand.runs[1].read(bytes));
            }
        }
        let reg = |place: usize| tables[place][indices[place] % (2 * CODES)];
        (self.steps.uses).of_registers([reg(0), reg(1), reg(2), reg(3), reg(4)])
    }

    /// There is none until [`prepare_text`](Self::prepare_text) has been called.
    #[inline(always)]
    pub fn plain_text(&self) -> Option<&PlainText> {
        self.text.get()
    }

    #[inline]
    pub fn prepare_text(&self) {
        self.text.call_once(|| PlainText::new(&self.steps));
    }

    /// The text of an operand, without its source modifiers.
    #[inline]
    pub fn name(&self, place: usize, bytes: &Bytes) -> &'static Name {
        let operand = &self.steps.operands[place];
        let index = operand.index(bytes);
        &operand.table.names(index >= CODES)[index % CODES]
    }

    #[inline(always)]
    pub fn has_source_modifiers(&self, bytes: &Bytes) -> bool {
        bits(bytes) & self.steps.source_modifiers != 0
    }

    #[inline(always)]
    pub fn may_print_modifiers(&self, bytes: &Bytes) -> bool {
        !self.steps.unmodified.holds(bytes)
    }

    /// The one shape with these steps. `None` if there is no room for it.
    pub fn shared(steps: Steps) -> Option<&'static Self> {
        let new = |_| Self {
            steps,
            text: Once::new(),
            registers: Once::new(),
        };
        SHAPES.share(steps, |it| it.steps == steps, new)
    }
}
