//! Assemblers take trailing modifiers in one order, and one for each field.

use super::{Findings, Flow, Place, Problem, Reading};
use crate::Modifier;
use crate::ModifierKind::{self, *};

/// The first of the kinds that set the same field as this one.
#[inline]
pub(super) fn field(kind: ModifierKind) -> ModifierKind {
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
pub(super) fn check(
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
