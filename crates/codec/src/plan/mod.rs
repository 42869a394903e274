//! The short way through an instruction whose operands hold usual codes, as nearly all do.
//!
//! A plan says where an opcode's source codes lie, which of them it takes, and what it does with
//! each operand. Following it takes no branch on the format or on an operand's kind. It holds no
//! rule of its own: [`derive`] makes it by asking [`Fields`](crate::fields::Fields), which has the
//! whole rule, when the opcode is first met. Equal plans are kept once, in static memory.

mod codes;
mod derive;
#[cfg(test)]
mod tests;

use core::hash::{BuildHasher, Hash, Hasher};
use core::sync::atomic::{AtomicU16, AtomicUsize, Ordering};

use amdgpu_operands::layout::Bytes;
use amdgpu_operands::{Effects, Opcode, Reg, Uses};
use amdgpu_targets::Target;
use foldhash::fast::FixedState;
use spin::Once;

use crate::print::Name;
use codes::{CODES, GROUPS, IS_LITERAL, Names, Registers, Table};

/// An opcode with more has no plan.
pub const OPERANDS: usize = 5;

/// All processors together have fewer; a test holds this.
const MOST_PLANS: usize = 8192;
static PLANS: [Once<Plan>; MOST_PLANS] = [const { Once::new() }; MOST_PLANS];
static PLAN_COUNT: AtomicUsize = AtomicUsize::new(0);
/// A hash table of the plans, with open addressing. They lie apart from it, so that few pages are touched.
static PLAN_SET: [Once<PlanId>; 2 * MOST_PLANS] = [const { Once::new() }; 2 * MOST_PLANS];

/// The first 16 bytes of an instruction, with the first lowest.
#[inline(always)]
pub fn bits(bytes: &Bytes) -> u128 {
    u128::from_le_bytes(bytes.as_chunks().0[0])
}

/// Consecutive bits of a table's index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Run {
    mask: u16,
    /// The run lies in the two bytes from this one, which turn this far left to bring it to its place.
    byte: u8,
    rotation: u8,
}

impl Run {
    /// The bits of `mask`, of which the lowest is bit `position` of the instruction.
    fn new(position: u32, mask: u32) -> Self {
        Self {
            mask: mask as u16,
            byte: (position / 8) as u8,
            rotation: (mask.trailing_zeros().wrapping_sub(position % 8) % 16) as u8,
        }
    }

    #[inline(always)]
    fn read(&self, bytes: &Bytes) -> u16 {
        let first = usize::from(self.byte % 16);
        u16::from_le_bytes([bytes[first], bytes[first + 1]]).rotate_left(self.rotation.into())
            & self.mask
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Operand {
    /// In a whole plan, the second is only the bit of an AGPR or a high half.
    runs: [Run; 2],
    flipped: u16,
    /// The [`GROUPS`] that it does not take or whose members its table has wrong, and [`IS_LITERAL`].
    watched: u32,
    table: Table,
}

impl Operand {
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

/// Some bits, and the values that they should have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Pattern {
    mask: u128,
    bits: u128,
}

impl Pattern {
    const NEVER: Self = Self { mask: 0, bits: 1 };

    #[inline(always)]
    fn holds(&self, bytes: &Bytes) -> bool {
        bits(bytes) & self.mask == self.bits
    }
}

/// In the order that decoding reads them, so that it touches few lines of the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
struct Steps {
    /// The opcode's fixed bits after its first dword.
    fixed: Pattern,
    /// Bits with which the plan does not hold, such as `gds`.
    unusual: u128,
    size_bytes: u8,
    /// The opcode is a whole instruction, no modifier has a reserved value, and `uses` holds
    /// whatever they are. Otherwise the plan knows only the operands.
    is_whole: bool,
    has_second_runs: bool,
    has_distance: bool,
    operands: [Operand; OPERANDS],
    uses: Uses,
    /// The bits of `neg`, `abs` and `sext`.
    source_modifiers: u128,
    /// No trailing modifier is printed.
    unmodified: Pattern,
}

#[repr(C)]
pub struct Plan {
    steps: Steps,
    registers: [&'static Registers; OPERANDS],
    /// Made for the first text, which an analysis never asks for.
    names: Once<[&'static Names; OPERANDS]>,
    pub id: PlanId,
}

impl Plan {
    /// Whether the opcode's fixed bits after the first dword are these.
    #[inline(always)]
    pub fn fits(&self, bytes: &Bytes) -> bool {
        self.steps.fixed.holds(bytes)
    }

    #[inline(always)]
    pub fn is_whole(&self) -> bool {
        self.steps.is_whole
    }

    #[inline(always)]
    pub fn has_distance(&self) -> bool {
        self.steps.has_distance
    }

    /// The size with any literal, if the plan holds for these bytes. The rest is only for those.
    #[inline]
    pub fn size_bytes(&self, bytes: &Bytes) -> Option<usize> {
        let has_literal = self.has_literal_by(bytes, |operand| operand.index(bytes))?;
        Some(usize::from(self.steps.size_bytes) + 4 * usize::from(has_literal))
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
        self.registers.get(place)?[self.steps.operands[place].index(bytes) % (2 * CODES)]
    }

    /// Each operand's entry in its table.
    #[inline(always)]
    fn entries<T>(
        &self,
        tables: &[&'static [T; 2 * CODES]; OPERANDS],
        bytes: &Bytes,
    ) -> [&'static T; OPERANDS] {
        let [a, b, c, d, e] = &self.steps.operands;
        let part = |operand: &Operand| operand.first_part(bytes);
        let mut indices = [part(a), part(b), part(c), part(d), part(e)];
        if self.steps.has_second_runs {
            for (index, operand) in indices.iter_mut().zip(&self.steps.operands) {
                *index ^= usize::from(operand.runs[1].read(bytes));
            }
        }
        let entry = |place: usize| &tables[place][indices[place] % (2 * CODES)];
        [entry(0), entry(1), entry(2), entry(3), entry(4)]
    }

    /// Only of a [whole](Self::is_whole) plan.
    #[inline(always)]
    pub fn effects(&self, bytes: &Bytes) -> Effects {
        let [&a, &b, &c, &d, &e] = self.entries(&self.registers, bytes);
        self.steps.uses.of_registers([a, b, c, d, e])
    }

    /// The text of each operand, without its source modifiers.
    #[inline(always)]
    pub fn names(&self, bytes: &Bytes) -> [&'static Name; OPERANDS] {
        let tables = || self.steps.operands.map(|operand| operand.table.names());
        self.entries(self.names.call_once(tables), bytes)
    }

    #[inline(always)]
    pub fn has_source_modifiers(&self, bytes: &Bytes) -> bool {
        bits(bytes) & self.steps.source_modifiers != 0
    }

    #[inline(always)]
    pub fn may_print_modifiers(&self, bytes: &Bytes) -> bool {
        !self.steps.unmodified.holds(bytes)
    }

    /// The one plan with these steps. `None` if there is no room for it.
    fn shared(steps: Steps) -> Option<&'static Self> {
        let add = || {
            let place = PLAN_COUNT.fetch_add(1, Ordering::Relaxed);
            let new = || Self {
                steps,
                registers: steps.operands.map(|operand| operand.table.registers()),
                names: Once::new(),
                id: PlanId(place as u16),
            };
            PLANS
                .get(place)
                .map_or(PlanId::NONE, |free| free.call_once(new).id)
        };
        let first = FixedState::default().hash_one(steps) as usize % PLAN_SET.len();
        let slots = PLAN_SET[first..].iter().chain(&PLAN_SET[..first]);
        let mut plans = slots.map_while(|slot| slot.call_once(add).get());
        plans.find(|plan| plan.steps == steps)
    }

    /// The plan of an opcode, if it holds for these bytes.
    pub fn find(opcode: Opcode, bytes: &Bytes, target: Target) -> Option<&'static Self> {
        let (word, is_second_half) = (bits(bytes) as u32, opcode.signature().is_vopd_y());
        let candidates =
            crate::index::Index::of(target.processor()).candidates(word, is_second_half)?;
        let plan = candidates
            .iter()
            .filter_map(Once::get)
            .find(|it| it.opcode == opcode)?
            .plan(target)?;
        plan.size_bytes(bytes).map(|_| plan)
    }
}

/// The place of a plan, or of none. It only saves work, so any two are equal.
#[derive(Clone, Copy, Debug)]
pub struct PlanId(u16);

impl PlanId {
    pub const NONE: Self = Self(u16::MAX);

    #[inline(always)]
    pub fn get(self) -> Option<&'static Plan> {
        PLANS.get(usize::from(self.0))?.get()
    }
}

impl PartialEq for PlanId {
    #[inline]
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for PlanId {}

impl Hash for PlanId {
    #[inline]
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// The plan of one opcode on one processor, in one wave size. Threads that race find the same one.
pub struct PlanCell(AtomicU16);

const UNSOUGHT: u16 = u16::MAX - 1;

impl Default for PlanCell {
    fn default() -> Self {
        Self(AtomicU16::new(UNSOUGHT))
    }
}

impl PlanCell {
    #[inline(always)]
    pub fn get(&self, opcode: Opcode, target: Target) -> Option<&'static Plan> {
        let id = PlanId(self.0.load(Ordering::Relaxed));
        id.get()
            .or_else(|| (id.0 == UNSOUGHT).then(|| self.fill(opcode, target))?)
    }

    #[cold]
    fn fill(&self, opcode: Opcode, target: Target) -> Option<&'static Plan> {
        let plan = derive::steps(opcode, target).and_then(Plan::shared);
        let id = plan.map_or(PlanId::NONE, |plan| plan.id);
        self.0.store(id.0, Ordering::Relaxed);
        plan
    }
}
