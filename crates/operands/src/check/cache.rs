//! The modifiers that steer the caches. One of them also makes an atomic return the old value.

use amdgpu_targets::{Features, Generation};

use super::{Problem, Reading};
use crate::ModifierKind::{self, *};
use crate::table::instruction::OperandRole;
use crate::{InstructionEncoding, Modifier, Properties};

/// The value of `th` that skips the caches; see [`ModifierKind::ThLoad`].
const BYPASS: i64 = 11;
/// The `th` value that `BYPASS` shares its encoding with.
const LAST_USE: i64 = 3;
const SYSTEM_SCOPE: i64 = 3;

/// Whether a flag such as `noglc`, which sets nothing, may follow where `glc` itself may not.
pub(super) fn may_clear(reading: &Reading, flag: ModifierKind) -> bool {
    let taken = reading.signature.modifier_facts().taken;
    let is_old_scalar_load = reading.target.generation() < Generation::Gfx8
        && reading.operand(OperandRole::Sbase).is_some();
    let has_flags = [Glc, Slc, Sc0, Sc1]
        .into_iter()
        .any(|flag| taken.contains(flag))
        || return_flag(reading).is_some()
        || is_old_scalar_load;
    has_flags
        && reading.target.generation() < Generation::Gfx12
        && renames_flags(reading) == matches!(flag, Sc0 | Sc1 | Nt)
}

/// gfx940 has `sc0`, `sc1` and `nt` for `glc`, `scc` and `slc`, except in scalar memory.
fn renames_flags(reading: &Reading) -> bool {
    reading.target.has(Features::GFX940_INSTS)
        && reading.signature.encoding() != InstructionEncoding::Smem
}

/// The flag that makes this instruction return the old value, if it is an atomic that has one.
pub(super) fn return_flag(reading: &Reading) -> Option<ModifierKind> {
    let flag = if renames_flags(reading) { Sc0 } else { Glc };
    (reading.opcode.properties().contains(Properties::ATOMIC)
        && reading.signature.encoding() != InstructionEncoding::Ds)
        .then_some(flag)
}

pub(super) fn returns_nothing(modifier: Modifier) -> Problem {
    Problem::CachePolicy(
        modifier,
        "asks for the old value, and there is no destination for it",
    )
}

/// One encoding means "bypass" at system scope, and something else at the others.
pub(super) fn bypass_scope(reading: &Reading, hint: Modifier) -> Option<Problem> {
    let is_system = reading
        .modifier(Scope)
        .is_some_and(|(_, scope)| scope == SYSTEM_SCOPE);
    match hint.value() {
        4.. if hint.value() != BYPASS
            && reading.signature.encoding() == InstructionEncoding::Smem =>
        {
            Some(Problem::CachePolicy(
                hint,
                "is not for scalar memory, which has two bits for the hint",
            ))
        }
        BYPASS if !is_system => Some(Problem::CachePolicy(hint, "needs scope:SCOPE_SYS")),
        LAST_USE if is_system => Some(Problem::CachePolicy(
            hint,
            "would mean a bypass with scope:SCOPE_SYS",
        )),
        _ => None,
    }
}

pub(super) fn atomic_return(reading: &Reading, hint: Modifier) -> Option<Problem> {
    let has_destination = reading
        .signature
        .modifier_facts()
        .required
        .contains(ThAtomic);
    match (hint.value() & 1 == 1, has_destination) {
        // An image's data is its destination too.
        _ if reading.signature.encoding() == InstructionEncoding::Image => None,
        (true, false) => Some(returns_nothing(hint)),
        (false, true) => Some(Problem::ReturnMissing(Modifier::new(ThAtomic, 1))),
        _ => None,
    }
}
