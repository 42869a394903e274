//! The short way through an instruction whose operands hold usual codes, as nearly all do.
//!
//! A plan is an opcode with its [`Shape`]. Following it takes no branch on the format or on an
//! operand's kind. It holds no rule of its own: [`derive`] makes it by asking
//! [`Fields`](crate::fields::Fields), which has the whole rule, when the opcode is first met. Equal
//! plans are kept once, in static memory.

mod coded;
mod codes;
mod derive;
mod plain;
mod pool;
mod runs;
mod shape;
#[cfg(test)]
mod tests;

use core::hash::{Hash, Hasher};
use core::ops::Deref;
use core::ptr;
use core::sync::atomic::{AtomicU16, Ordering};

use amdgpu_operands::layout::Bytes;
use amdgpu_operands::{Holds, Opcode};
use amdgpu_targets::Target;
use spin::Once;

use crate::index::Index;
use crate::print::Spelling;
use codes::IS_LITERAL;
pub use plain::PlainText;
use pool::Pool;
pub use shape::Number;
use shape::Shape;

/// All processors together have fewer; a test holds this.
static PLANS: Pool<Plan, { 1 << u16::BITS }> = Pool::new();

/// The first 16 bytes of an instruction, with the first lowest.
#[inline(always)]
pub fn bits(bytes: &Bytes) -> u128 {
    u128::from_le_bytes(bytes.as_chunks().0[0])
}

/// The bits that `write` sets.
fn footprint(write: impl FnOnce(&mut Bytes)) -> u128 {
    let mut bytes = Bytes::default();
    write(&mut bytes);
    bits(&bytes)
}

pub struct Plan {
    shape: &'static Shape,
    /// The opcode's fixed bits in the first dword.
    mask: u32,
    bits: u32,
    pub opcode: Opcode,
    pub id: PlanId,
    /// Without a literal.
    pub opcode_bytes: u8,
    /// Its first 16 bits are the distance of a branch.
    pub has_distance: bool,
    pub spelling: Spelling,
}

// One line of the cache has all of it.
const _: () = assert!(size_of::<Once<Plan>>() == 64);

impl Deref for Plan {
    type Target = Shape;

    #[inline(always)]
    fn deref(&self) -> &Shape {
        self.shape
    }
}

impl Plan {
    fn shared(opcode: Opcode, target: Target) -> Option<&'static Self> {
        let shape = Shape::shared(derive::steps(opcode, target)?)?;
        let new = |place| Self {
            shape,
            mask: opcode.fixed_mask() as u32,
            bits: opcode.fixed_bits() as u32,
            opcode,
            id: PlanId(place),
            opcode_bytes: opcode.size_bytes() as u8,
            has_distance: (opcode.signature().slots().iter()).any(|it| it.holds() == Holds::Branch),
            spelling: Spelling::new(opcode),
        };
        PLANS.share(
            opcode,
            |it| it.opcode == opcode && ptr::eq(it.shape, shape),
            new,
        )
    }

    /// The plan to try first for these bytes, if their opcode has been met.
    #[inline(always)]
    pub fn routed(bytes: &Bytes, target: Target) -> Option<&'static Self> {
        let word = bits(bytes) as u32;
        let plan = Index::route(word, target).known()?;
        (word & plan.mask == plan.bits).then_some(plan)
    }

    /// The size with any literal, if the bytes that it is routed for are a common instruction. The
    /// plan is then whole.
    #[inline(always)]
    pub fn common_size(&self, bytes: &Bytes) -> Option<usize> {
        // With a branch here, the next instruction need not wait for this one's operands.
        let size = match self.common_groups(bits(bytes) as u64)? {
            0 => self.opcode_bytes,
            groups => with_literal(self.opcode_bytes, groups)?,
        };
        // No common instruction is longer, which spares `Inst` a test.
        Some(usize::from(size) % 16)
    }

    /// The plan of an opcode, if it holds for these bytes.
    #[inline(never)]
    pub fn find(opcode: Opcode, bytes: &Bytes, target: Target) -> Option<&'static Self> {
        let (word, is_second_half) = (bits(bytes) as u32, opcode.signature().is_vopd_y());
        let index = Index::of(target.processor());
        let mut candidates = index.candidates(word, is_second_half)?.iter();
        let candidate = candidates.find_map(|it| it.get().filter(|it| it.opcode == opcode))?;
        let plan = candidate.plan(target)?;
        index.add_route(word, target);
        plan.size_bytes(bytes).map(|_| plan)
    }
}

#[cold]
#[inline]
fn with_literal(opcode_bytes: u8, groups: u32) -> Option<u8> {
    (groups == IS_LITERAL).then_some(opcode_bytes + 4)
}

/// The place of a plan, or of none. It only saves work, so any two are equal.
#[derive(Clone, Copy, Debug)]
pub struct PlanId(u16);

impl PlanId {
    pub const NONE: Self = Self(1);

    #[inline(always)]
    pub fn get(self) -> Option<&'static Plan> {
        PLANS.get(self.0)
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

/// A plan that is sought when it is first needed. Any that racing threads find will do.
pub struct PlanCell(AtomicU16);

const UNSOUGHT: u16 = 0;

impl PlanCell {
    pub const fn new() -> Self {
        Self(AtomicU16::new(UNSOUGHT))
    }

    #[inline(always)]
    fn known(&self) -> Option<&'static Plan> {
        PLANS.get(self.0.load(Ordering::Relaxed))
    }

    #[inline(always)]
    pub fn get(&self, opcode: Opcode, target: Target) -> Option<&'static Plan> {
        self.get_or_seek(|| Plan::shared(opcode, target))
    }

    #[inline(always)]
    pub fn get_or_seek(
        &self,
        seek: impl FnOnce() -> Option<&'static Plan>,
    ) -> Option<&'static Plan> {
        match self.0.load(Ordering::Acquire) {
            UNSOUGHT => self.fill(seek),
            place => PLANS.get(place),
        }
    }

    #[cold]
    #[inline(never)]
    fn fill(&self, seek: impl FnOnce() -> Option<&'static Plan>) -> Option<&'static Plan> {
        let plan = seek();
        let id = plan.map_or(PlanId::NONE, |plan| plan.id);
        self.0.store(id.0, Ordering::Release);
        plan
    }
}
