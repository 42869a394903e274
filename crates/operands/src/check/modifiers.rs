//! A trailing modifier names a field of the instruction: the field must exist, be set once, and
//! agree with the rest.

use amdgpu_targets::Features;

use super::{Findings, Flow, Place, Problem, Reading, cache, memory, order};
use crate::ModifierKind::*;
use crate::control::SdwaSelect;
use crate::table::instruction::{Kinds, OperandRole};
use crate::table::opcode::Quirks;
use crate::{InstructionEncoding, Modifier, ModifierError};

/// More than there are fields. Past this, one violation stands for all, which bounds their number.
const MOST_MODIFIERS: usize = 64;

#[inline]
pub(super) fn check(reading: &Reading, findings: &mut Findings) -> Flow {
    let is_dpp = matches!(
        reading.signature.encoding(),
        InstructionEncoding::Dpp | InstructionEncoding::Vop3Dpp
    );
    if reading.statement.modifiers.is_empty()
        && reading.signature.modifier_facts().required == Kinds::default()
        && !is_dpp
    {
        return Ok(());
    }
    if reading.statement.modifiers.len() > MOST_MODIFIERS {
        let found = reading.statement.modifiers.len();
        return findings.add(
            Place::Modifier(MOST_MODIFIERS),
            Problem::ModifierCount {
                found,
                most: MOST_MODIFIERS,
            },
        );
    }
    check_each(reading, findings)?;
    required(reading, findings)?;
    if is_dpp {
        dpp_control(reading, findings)
    } else {
        Ok(())
    }
}

fn check_each(reading: &Reading, findings: &mut Findings) -> Flow {
    let (mut fields, mut previous) = (Kinds::default(), None);
    for (index, &modifier) in reading.statement.modifiers.iter().enumerate() {
        let (place, kind) = (Place::Modifier(index), modifier.kind());
        if let Some(error) = invalid(reading, modifier) {
            findings.add(place, Problem::BadModifier(error))?;
        } else if !is_taken(reading, modifier) {
            findings.add(place, not_taken(reading, modifier))?;
        } else if fields.contains(kind.field()) {
            repeated(reading, index, findings)?;
        } else {
            fields = fields.with(kind.field());
            order::check(
                reading,
                previous.replace(modifier),
                place,
                modifier,
                findings,
            )?;
            value(reading, place, modifier, findings)?;
        }
    }
    Ok(())
}

/// A few instructions have `gds`, `fi` or `noslc` on processors where the rest do not.
#[inline]
fn invalid(reading: &Reading, modifier: Modifier) -> Option<ModifierError> {
    let is_own = || {
        matches!(
            (modifier.kind(), modifier.value()),
            (Gds | Fi, 0 | 1) | (Slc, 0)
        ) && is_taken(reading, modifier)
    };
    modifier
        .validate(reading.target)
        .err()
        .filter(|_| !is_own())
}

#[inline]
fn is_taken(reading: &Reading, modifier: Modifier) -> bool {
    let taken = reading.signature.modifier_facts().taken;
    taken.contains(modifier.kind())
        || match modifier.kind() {
            Dfmt | Nfmt => taken.contains(Format),
            // Zero is every access's default, whatever it is called.
            ThLoad | ThStore | ThAtomic => modifier.value() == 0 && taken.contains(Scope),
            flag @ (Glc | Slc | Sc0 | Sc1 | Nt) => {
                modifier.value() == 0 && cache::may_clear(reading, flag)
            }
            _ => false,
        }
}

#[cold]
fn not_taken(reading: &Reading, modifier: Modifier) -> Problem {
    let taken = reading.signature.modifier_facts().taken;
    match modifier.kind() {
        ThLoad | ThStore | ThAtomic if taken.contains(Scope) => {
            Problem::CachePolicy(modifier, "is for another kind of access")
        }
        kind if Some(kind) == cache::return_flag(reading) => cache::returns_nothing(modifier),
        _ => Problem::ModifierNotTaken(modifier),
    }
}

#[cold]
fn repeated(reading: &Reading, index: usize, findings: &mut Findings) -> Flow {
    let (modifiers, second) = (
        reading.statement.modifiers,
        reading.statement.modifiers[index],
    );
    let first = modifiers
        .iter()
        .find(|first| first.kind().field() == second.kind().field());
    findings.add(
        Place::Modifier(index),
        Problem::ModifierRepeated {
            first: *first.unwrap_or(&second),
            second,
        },
    )
}

#[inline]
fn value(reading: &Reading, place: Place, modifier: Modifier, findings: &mut Findings) -> Flow {
    let problem = match modifier.kind() {
        kind @ (Offset | Offset0 | Offset1) => {
            return memory::offset(reading, place, kind, modifier.value(), findings);
        }
        DstSel
            if modifier.value() != SdwaSelect::Dword.encode()
                && reading.operands().any(|it| it.slot.is_tied()) =>
        {
            Some(Problem::ModifierValue(
                modifier,
                "must be DWORD where the result is added to",
            ))
        }
        NegLo | NegHi if negates_float_factors(reading, modifier) => Some(Problem::ModifierValue(
            modifier,
            "negates matrix A or B, whose bits are reserved in a floating product here",
        )),
        OpSel => list_elements(reading, modifier, 0).or_else(|| selected_halves(reading, modifier)),
        NegLo => list_elements(reading, modifier, 1),
        NegHi => list_elements(reading, modifier, 2),
        ThLoad | ThStore => cache::bypass_scope(reading, modifier),
        ThAtomic => cache::atomic_return(reading, modifier)
            .or_else(|| cache::bypass_scope(reading, modifier)),
        IndexKey => list_elements(reading, modifier, 3)
            .map(|_| Problem::ModifierValue(modifier, "is past the last part of the index")),
        _ => None,
    };
    problem.map_or(Ok(()), |problem| findings.add(place, problem))
}

/// On gfx1250 only the addend of a floating WMMA can be negated. On integers the bits mean "signed".
fn negates_float_factors(reading: &Reading, list: Modifier) -> bool {
    reading.signature.encoding() == InstructionEncoding::Wmma
        && reading.target.has(Features::GFX1250_INSTS)
        && list.value() & 0b11 != 0
        && !reading.opcode.has(Quirks::INTEGER_PRODUCT)
}

fn list_elements(reading: &Reading, list: Modifier, column: u32) -> Option<Problem> {
    let refused =
        list.value() & !i64::from(reading.signature.modifier_facts().list_bits >> (4 * column));
    (refused != 0).then(|| Problem::ListElement {
        list,
        element: refused.trailing_zeros(),
    })
}

/// A register that is named by its half needs no `op_sel`, and must not contradict one.
/// All zeros is the default, which says nothing.
fn selected_halves(reading: &Reading, list: Modifier) -> Option<Problem> {
    let sources = reading
        .operands()
        .filter(|placed| placed.slot.role.is_source());
    let halves = sources
        .chain(reading.operand(OperandRole::Vdst))
        .enumerate();
    let mut halves =
        halves.filter_map(|(bit, placed)| Some((bit, placed.reg().filter(|reg| reg.is_16_bit())?)));
    let conflicts = list.value() != 0
        && reading.target.has(Features::TRUE16)
        && halves.any(|(bit, reg)| reg.is_hi16() != (list.value() >> bit & 1 == 1));
    conflicts.then_some(Problem::ModifierValue(
        list,
        "contradicts the .l or .h of an operand",
    ))
}

#[inline]
fn required(reading: &Reading, findings: &mut Findings) -> Flow {
    let required = reading.signature.modifier_facts().required;
    let is_set = |modifier: &&Modifier| {
        modifier.value() != 0 || matches!(modifier.kind(), Offset | Dpp8 | ThAtomic | Dim)
    };
    let given = reading
        .statement
        .modifiers
        .iter()
        .filter(is_set)
        .fold(Kinds::default(), |all, it| all.with(it.kind()));
    if required.is_within(given) {
        return Ok(());
    }
    required
        .iter()
        .filter(|&kind| !given.contains(kind))
        .try_for_each(|kind| {
            let problem = match kind {
                Glc | Sc0 | ThAtomic => Problem::ReturnMissing(Modifier::flag(kind)),
                _ => Problem::ModifierMissing(kind),
            };
            findings.add(Place::Mnemonic, problem)
        })
}

fn dpp_control(reading: &Reading, findings: &mut Findings) -> Flow {
    if reading
        .statement
        .modifiers
        .iter()
        .any(|modifier| modifier.kind().is_dpp_control())
    {
        return Ok(());
    }
    findings.add(Place::Mnemonic, Problem::DppControlMissing)
}
