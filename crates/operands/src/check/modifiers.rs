//! A trailing modifier names a field of the instruction: the field must exist, be set once, and
//! agree with the rest.

use amdgpu_targets::Features;

use super::{Findings, Flow, Place, Problem, Reading, memory};
use crate::ModifierKind::{self, *};
use crate::instruction::{Kinds, Role};
use crate::{InstructionEncoding, Modifier, ModifierError};

/// The value of `th` that skips the caches; see [`ModifierKind::ThLoad`].
const BYPASS: i64 = 11;
/// The `th` value that `BYPASS` shares its encoding with.
const LAST_USE: i64 = 3;
const SYSTEM_SCOPE: i64 = 3;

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
        } else if fields.contains(field(kind)) {
            repeated(reading, index, findings)?;
        } else {
            fields = fields.with(field(kind));
            order(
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

/// A few instructions have `gds` or `fi` on processors where the rest do not.
#[inline]
fn invalid(reading: &Reading, modifier: Modifier) -> Option<ModifierError> {
    let is_own = || {
        matches!((modifier.kind(), modifier.value()), (Gds | Fi, 0 | 1))
            && is_taken(reading, modifier)
    };
    modifier
        .validate(reading.target)
        .err()
        .filter(|_| !is_own())
}

/// The first of the kinds that set the same field as this one.
#[inline]
fn field(kind: ModifierKind) -> ModifierKind {
    match kind {
        _ if kind.is_dpp_control() => Dpp8,
        Swizzle => Offset,
        ThStore | ThAtomic => ThLoad,
        Div => Mul,
        _ => kind,
    }
}

/// Where a modifier stands among the others. Those of equal rank stand in any order.
#[inline]
fn rank(kind: ModifierKind) -> u8 {
    const ORDER: &[&[ModifierKind]] = &[
        &[Format, Dfmt, Nfmt],
        &[Idxen],
        &[Offen, Addr64],
        &[Offset, Swizzle, Offset0],
        &[Offset1],
        &[
            Glc,
            Slc,
            Dlc,
            Scc,
            Sc0,
            Sc1,
            Nt,
            Nv,
            ScaleOffset,
            ThLoad,
            ThStore,
            ThAtomic,
            Scope,
        ],
        &[Lds, Tfe, Gds],
        &[Bitop3],
        &[OpSel],
        &[OpSelHi],
        &[IndexKey],
        &[Cbsz],
        &[Abid],
        &[Blgp, Neg],
        &[MatrixAFmt],
        &[MatrixBFmt],
        &[MatrixAScale],
        &[MatrixBScale],
        &[MatrixAScaleFmt],
        &[MatrixBScaleFmt],
        &[MatrixAReuse],
        &[MatrixBReuse],
        &[NegLo],
        &[NegHi],
        &[ByteSel, ScaleSel],
        &[Clamp],
        &[Mul, Div],
        &[DstSel],
        &[DstUnused],
        &[Src0Sel],
        &[Src1Sel],
        &[Dpp8],
        &[RowMask],
        &[BankMask],
        &[BoundCtrl],
        &[Fi],
    ];
    static RANKS: [u8; 128] = {
        let (mut ranks, mut rank) = ([0; 128], 0);
        while rank < ORDER.len() {
            let mut kinds = ORDER[rank];
            while let [kind, rest @ ..] = kinds {
                (ranks[*kind as usize], kinds) = (rank as u8, rest);
            }
            rank += 1;
        }
        ranks
    };
    RANKS[field(kind) as usize]
}

#[inline]
fn order(
    reading: &Reading,
    previous: Option<Modifier>,
    place: Place,
    second: Modifier,
    findings: &mut Findings,
) -> Flow {
    // One instruction has `lds` before its cache policy.
    let rank = |kind| {
        if kind == Lds && reading.mnemonic() == "buffer_store_lds_dword" {
            rank(Offset1)
        } else {
            rank(kind)
        }
    };
    match previous {
        Some(first) if rank(first.kind()) > rank(second.kind()) => {
            findings.add(place, Problem::ModifierOrder { first, second })
        }
        _ => Ok(()),
    }
}

#[inline]
fn is_taken(reading: &Reading, modifier: Modifier) -> bool {
    let taken = reading.signature.modifier_facts().taken;
    taken.contains(modifier.kind())
        || match modifier.kind() {
            Dfmt | Nfmt => taken.contains(Format),
            // Zero is every access's default, whatever it is called.
            ThLoad | ThStore | ThAtomic => modifier.value() == 0 && taken.contains(Scope),
            kind => modifier.value() == 0 && Some(kind) == return_flag(reading),
        }
}

/// The flag that makes this instruction return the old value, if it is an atomic that has one.
fn return_flag(reading: &Reading) -> Option<ModifierKind> {
    let is_scalar = reading.signature.encoding() == InstructionEncoding::Smem;
    let flag = if reading.target.has(Features::GFX940_INSTS) && !is_scalar {
        Sc0
    } else {
        Glc
    };
    (reading.mnemonic().contains("atomic")
        && reading.signature.encoding() != InstructionEncoding::Ds)
        .then_some(flag)
}

#[cold]
fn not_taken(reading: &Reading, modifier: Modifier) -> Problem {
    let taken = reading.signature.modifier_facts().taken;
    match modifier.kind() {
        ThLoad | ThStore | ThAtomic if taken.contains(Scope) => {
            Problem::CachePolicy(modifier, "is for another kind of access")
        }
        kind if Some(kind) == return_flag(reading) => returns_nothing(modifier),
        _ => Problem::ModifierNotTaken(modifier),
    }
}

fn returns_nothing(modifier: Modifier) -> Problem {
    Problem::CachePolicy(
        modifier,
        "asks for the old value, and there is no destination for it",
    )
}

#[cold]
fn repeated(reading: &Reading, index: usize, findings: &mut Findings) -> Flow {
    let (modifiers, second) = (
        reading.statement.modifiers,
        reading.statement.modifiers[index],
    );
    let first = modifiers
        .iter()
        .find(|first| field(first.kind()) == field(second.kind()));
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
        OpSel => list_elements(reading, modifier, 0).or_else(|| selected_halves(reading, modifier)),
        NegLo => list_elements(reading, modifier, 1),
        NegHi => list_elements(reading, modifier, 2),
        ThLoad | ThStore => bypass_scope(reading, modifier),
        ThAtomic => atomic_return(reading, modifier).or_else(|| bypass_scope(reading, modifier)),
        IndexKey => list_elements(reading, modifier, 3)
            .map(|_| Problem::ModifierValue(modifier, "is past the last part of the index")),
        _ => None,
    };
    problem.map_or(Ok(()), |problem| findings.add(place, problem))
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
        .filter(|placed| matches!(placed.slot.role, Role::Src0 | Role::Src1 | Role::Src2));
    let halves = sources.chain(reading.operand(Role::Vdst)).enumerate();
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

/// One encoding means "bypass" at system scope, and something else at the others.
fn bypass_scope(reading: &Reading, hint: Modifier) -> Option<Problem> {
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

fn atomic_return(reading: &Reading, hint: Modifier) -> Option<Problem> {
    let has_destination = reading
        .signature
        .modifier_facts()
        .required
        .contains(ThAtomic);
    match (hint.value() & 1 == 1, has_destination) {
        (true, false) => Some(returns_nothing(hint)),
        (false, true) => Some(Problem::ReturnMissing(Modifier::new(ThAtomic, 1))),
        _ => None,
    }
}

#[inline]
fn required(reading: &Reading, findings: &mut Findings) -> Flow {
    let required = reading.signature.modifier_facts().required;
    let is_set = |modifier: &&Modifier| {
        modifier.value() != 0 || matches!(modifier.kind(), Offset | Dpp8 | ThAtomic)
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
