//! What `s_clause` may cover. Each remedy shortens the clause, and the rest of its members get
//! clauses of their own.

use super::words::*;
use crate::edit::Change;
use crate::hazards::clause::{self, Clause};

pub(super) const ENTRIES: &[&Entry] = &[
    &CLAUSE_CONTENTS,
    &CLAUSE_LENGTH,
    &NSA_IN_CLAUSE,
    &SCALAR_INVALIDATE_IN_GROUP,
];

const SHORTENING: Entry = Entry {
    ended_by: "A shorter clause",
    remedy: "The clause is cut",
    ..Entry::USUAL
};

static CLAUSE_CONTENTS: Entry = Entry {
    name: "clause-contents",
    on: F::GFX101X.to(F::GFX1251),
    trigger: "A clause holds a scalar ALU instruction, a branch or instructions of two types, such as loads and \
        stores from gfx103x to gfx120x",
    evidence: "RDNA3 section 5.2 calls it illegal. It is a warning on gfx103x, whose manual names no outcome, and \
        a note on gfx101x, where the clause just ends",
    example: example(
        Gfx1100,
        "s_clause 1; global_load_b32 v1, v0, s[0:1]; {}",
        "s_mov_b32 s4, 0; global_load_b32 v2, v0, s[0:1] offset:4",
        "global_load_b32 v2, v0, s[0:1] offset:4; s_mov_b32 s4, 0",
    ),
    search: By(|scan| scan.judge_each(K::CLAUSE, judge)),
    ..SHORTENING
};

static CLAUSE_LENGTH: Entry = Entry {
    name: "clause-length",
    on: F::GFX101X.to(F::GFX1251),
    severity: Warning,
    trigger: "A clause of 1 instruction, or of over 32 on gfx11 and gfx120x and over 63 elsewhere",
    evidence: "llvm-project pull request 81287 for 32; the manuals allow 2 to 63",
    example: example(
        Gfx1100,
        "{}; .rept 33; global_store_b32 v0, v0, s[0:1]; .endr",
        "s_clause 32",
        "s_clause 31",
    ),
    ..SHORTENING
};

static NSA_IN_CLAUSE: Entry = Entry {
    name: "nsa-in-clause",
    on: F::GFX101X,
    severity: Warning,
    trigger: "A clause holds an image instruction whose addresses are a list",
    evidence: "LLVM 22",
    example: example(
        Gfx1010,
        "{}; image_sample v1, [v8, v10], s[8:15], s[16:19] dmask:1 dim:SQ_RSRC_IMG_2D; \
         image_sample v2, [v9, v12], s[8:15], s[16:19] dmask:1 dim:SQ_RSRC_IMG_2D",
        "s_clause 1",
        "",
    ),
    ..SHORTENING
};

/// The worst of the three hazards above that the clause has.
fn judge(scan: &Scan<'_>, step: usize) -> Option<Fault> {
    let Clause {
        length, members, ..
    } = Clause::at(scan, step);
    let is_on = |families| scan.families.contains(families);
    let stranger = clause::first_stranger(scan, members.clone()).map(|stranger| {
        let severity = if is_on(F::GFX101X) {
            Note
        } else if is_on(F::GFX103X) {
            Warning
        } else {
            Error
        };
        Fault::new(&CLAUSE_CONTENTS, step)
            .graded(severity)
            .saying("this clause holds an instruction that cannot be in it")
            .caused_by(Some(stranger))
    });
    let list = members
        .clone()
        .find(|&member| is_on(F::GFX101X) && scan.digests[member].is(K::NSA))
        .map(|member| {
            Fault::new(&NSA_IN_CLAUSE, step)
                .saying("this clause holds an image instruction with a list of addresses")
                .caused_by(Some(member))
        });
    let size =
        (!(clause::SHORTEST..=clause::longest(scan.families)).contains(&length)).then(|| {
            Fault::new(&CLAUSE_LENGTH, step)
                .saying("a clause cannot have this length on this processor")
        });
    let worst = [size, list, stranger]
        .into_iter()
        .flatten()
        .max_by_key(|fault| fault.severity)?;
    let shorter = clause::with_length(scan.inst(step), clause::longest_legal(scan, members));
    Some(worst.changing([shorter.map_or(Change::Remove, Change::Replace)]))
}

static SCALAR_INVALIDATE_IN_GROUP: Entry = Entry {
    name: "scalar-invalidate-in-group",
    on: F::GFX101X.to(F::GFX1251),
    severity: Warning,
    trigger: "`s_dcache_inv` or `s_gl1_inv` stands next to another scalar memory instruction",
    ended_by: "1 wait state",
    evidence: "The manuals, \"Scalar Memory Clauses and Groups\"; LLVM 22 leaves none",
    example: example(
        Gfx1100,
        "s_dcache_inv; {}; s_load_b32 s4, s[0:1], 0",
        "",
        "s_nop 0",
    ),
    search: Pairs(&[
        Pair::new((K::SCALAR_INVALIDATE, Anything), (K::SMEM, Anything), 1),
        Pair::new((K::SMEM, Anything), (K::SCALAR_INVALIDATE, Anything), 1),
    ]),
    ..Entry::USUAL
};
