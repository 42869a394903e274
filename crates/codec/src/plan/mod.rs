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
use codes::{CODES, GROUPS, LITERAL, Registers, Table};

/// An opcode with more has no plan.
pub const OPERANDS: usize = 5;

/// All processors together have fewer; a test holds this.
const MOST_PLANS: usize = 8192;
static PLANS: [Once<Plan>; MOST_PLANS] = [const { Once::new() }; MOST_PLANS];
static PLAN_COUNT: AtomicUsize = AtomicUsize::new(0);
/// A hash table of the plans, with open addressing. They lie apart from it, so that few pages are touched.
static PLAN_SET: [Once<PlanId>; 2 * MOST_PLANS] = [const { Once::new() }; 2 * MOST_PLANS];

/// The first 16 bytes of an instruction, which hold all that a plan reads.
pub type Head = [u8; 16];

#[inline(always)]
pub fn head(bytes: &Bytes) -> &Head {
    &bytes.as_chunks().0[0]
}

/// Consecutive bits of a table's index that lie in one dword.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Run {
    mask: u16,
    dword: u8,
    rotation: u8,
}

impl Run {
    #[inline(always)]
    fn read(&self, head: &Head) -> usize {
        let dword = u32::from_le_bytes(head.as_chunks().0[usize::from(self.dword % 4)]);
        (dword.rotate_left(self.rotation.into()) & u32::from(self.mask)) as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Operand {
    runs: [Run; 2],
    flipped: u16,
    /// The [`GROUPS`] that it does not take, or whose members its table has wrong.
    refused: u32,
    table: Table,
}

impl Operand {
    #[inline(always)]
    fn index(&self, head: &Head) -> usize {
        let [first, second] = &self.runs;
        ((first.read(head) | second.read(head)) ^ usize::from(self.flipped)) % (2 * CODES)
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
    fn holds(&self, head: &Head) -> bool {
        u128::from_le_bytes(*head) & self.mask == self.bits
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Steps {
    operands: [Operand; OPERANDS],
    size_bytes: u8,
    /// The opcode is a whole instruction, no modifier has a reserved value, and `uses` holds
    /// whatever they are. Otherwise the plan knows only the operands.
    is_whole: bool,
    /// The opcode's fixed bits after its first dword.
    fixed: Pattern,
    /// Bits with which the plan does not hold, such as `gds`.
    unusual: u128,
    uses: Uses,
    /// The bits of `neg`, `abs` and `sext`.
    source_modifiers: u128,
    /// No trailing modifier is printed.
    unmodified: Pattern,
}

pub struct Plan {
    steps: Steps,
    registers: [&'static Registers; OPERANDS],
    pub id: PlanId,
}

impl Plan {
    /// Whether the opcode's fixed bits after the first dword are these.
    #[inline(always)]
    pub fn fits(&self, head: &Head) -> bool {
        self.steps.fixed.holds(head)
    }

    #[inline(always)]
    pub fn is_whole(&self) -> bool {
        self.steps.is_whole
    }

    /// The size with any literal, if the plan holds for these bytes. The rest is only for those.
    #[inline(always)]
    pub fn size_bytes(&self, head: &Head) -> Option<usize> {
        let (mut refused, mut has_literal) = (0, false);
        for operand in &self.steps.operands {
            let code = operand.index(head) % CODES;
            refused |= GROUPS[code] & operand.refused;
            has_literal |= code == LITERAL as usize;
        }
        let is_usual = (refused == 0) & (u128::from_le_bytes(*head) & self.steps.unusual == 0);
        is_usual.then_some(usize::from(self.steps.size_bytes) + 4 * usize::from(has_literal))
    }

    /// `None` for `null` too.
    #[inline(always)]
    pub fn register(&self, place: usize, head: &Head) -> Option<Reg> {
        self.registers.get(place)?[self.steps.operands[place].index(head)]
    }

    /// Only of a [whole](Self::is_whole) plan.
    #[inline(always)]
    pub fn effects(&self, head: &Head) -> Effects {
        let at = |place| self.register(place, head);
        self.steps
            .uses
            .of_registers([at(0), at(1), at(2), at(3), at(4)])
    }

    /// The text of an operand, without its source modifiers.
    #[inline(always)]
    pub fn name(&self, place: usize, head: &Head) -> &'static Name {
        let operand = &self.steps.operands[place];
        &operand.table.names()[operand.index(head)]
    }

    #[inline(always)]
    pub fn has_source_modifiers(&self, head: &Head) -> bool {
        u128::from_le_bytes(*head) & self.steps.source_modifiers != 0
    }

    #[inline(always)]
    pub fn may_print_modifiers(&self, head: &Head) -> bool {
        !self.steps.unmodified.holds(head)
    }

    /// The one plan with these steps. `None` if there is no room for it.
    fn shared(steps: Steps) -> Option<&'static Self> {
        let add = || {
            let place = PLAN_COUNT.fetch_add(1, Ordering::Relaxed);
            let new = || Self {
                steps,
                registers: steps.operands.map(|operand| operand.table.registers()),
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
    pub fn find(opcode: Opcode, head: &Head, target: Target) -> Option<&'static Self> {
        let (word, is_second_half) = (
            u128::from_le_bytes(*head) as u32,
            opcode.signature().is_vopd_y(),
        );
        let candidates =
            crate::index::Index::of(target.processor())?.candidates(word, is_second_half);
        let plan = candidates
            .iter()
            .find(|it| it.opcode == opcode)?
            .plan(target)?;
        plan.size_bytes(head).map(|_| plan)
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
