//! What an `s_clause` covers, and what it may.

use core::ops::Range;

use amdgpu_codec::Inst;
use amdgpu_operands::{InstructionEncoding, Operation, Properties};

use super::controls::simm16;
use super::family::Families;
use super::kinds::Kinds;
use super::remedy;
use super::scan::Scan;

const LENGTH_FIELD: u16 = 0x3f;
pub(super) const SHORTEST: usize = 2;

pub(super) struct Clause {
    pub step: usize,
    /// The length that it states.
    pub length: usize,
    /// The steps that it covers, as far as the code goes on.
    pub members: Range<usize>,
}

impl Clause {
    pub fn at(scan: &Scan<'_>, step: usize) -> Self {
        let length = usize::from(simm16(scan.inst(step)) & LENGTH_FIELD) + 1;
        let later = core::iter::successors(scan.next(step), |&step| scan.next(step));
        Self {
            step,
            length,
            members: step + 1..step + 1 + later.take(length).count(),
        }
    }
}

/// Every clause, in order.
pub(super) fn all(scan: &Scan<'_>) -> impl Iterator<Item = Clause> {
    scan.steps_of(Kinds::CLAUSE)
        .map(|step| Clause::at(scan, step))
}

/// Whether `step` is a member of one of `clauses`, which are in order.
pub(super) fn covers(clauses: &[Clause], step: usize) -> bool {
    let earlier = &clauses[..clauses.partition_point(|clause| clause.step < step)];
    earlier
        .last()
        .is_some_and(|clause| clause.members.contains(&step))
}

pub(super) fn longest(families: Families) -> usize {
    if families.intersects(Families::GFX11 | Families::GFX120X) {
        32
    } else {
        63
    }
}

/// `original` with another length, if a clause can be so short.
pub(super) fn with_length(original: &Inst, length: usize) -> Option<Inst> {
    let field = (length >= SHORTEST).then(|| length as u16 - 1)?;
    remedy::with_constant(original, simm16(original) & !LENGTH_FIELD | field)
}

/// Instructions can share a clause if they are of one type.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Type {
    Valu,
    Smem,
    Lds,
    /// The path that an access takes and what it does, each as far as the processor tells them apart.
    Vmem(Option<InstructionEncoding>, Properties),
}

/// What an instruction is to a clause.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Member(Type),
    /// It may stand among the members of any type, though not first.
    Filler,
    Foreign,
}

fn part(scan: &Scan<'_>, step: usize) -> Part {
    let (digest, opcode) = (&scan.digests[step], scan.inst(step).opcode());
    let is_on = |families| scan.families.intersects(families);
    let is_filler = digest.is(Kinds::NOP | Kinds::DELAY | Kinds::SET_VGPR_MSB)
        || matches!(opcode.operation(), Some(Operation::Sleep | Operation::Trap))
        || digest.is(Kinds::COUNTER_WAIT) && digest.scalar_reads.is_empty()
        || digest.is(Kinds::ALU_WAIT) && !is_on(Families::GFX11);
    Part::Member(match () {
        () if is_filler => return Part::Filler,
        () if digest.is(Kinds::MESSAGE_OR_GDS | Kinds::SCALAR_INVALIDATE) => return Part::Foreign,
        () if digest.is(Kinds::VALU) => Type::Valu,
        () if digest.is(Kinds::SMEM) => Type::Smem,
        () if digest.is(Kinds::ASYNC_ARRIVE) => Type::Vmem(None, Properties::empty()),
        () if digest.is(Kinds::LDS) => Type::Lds,
        () if digest.is(Kinds::VMEM) => {
            let path = match opcode.encoding() {
                InstructionEncoding::Image if !is_on(Families::GFX11) => None,
                path @ (InstructionEncoding::Flat | InstructionEncoding::Image) => Some(path),
                _ => None,
            };
            let access = match opcode.properties() {
                _ if is_on(Families::GFX101X | Families::GFX125X) => Properties::empty(),
                all if all.contains(Properties::ATOMIC) => Properties::ATOMIC,
                all if all.contains(Properties::STORES) && !digest.is(Kinds::LDS_DMA) => {
                    Properties::STORES
                }
                all if is_on(Families::GFX11) => all & (Properties::SAMPLER | Properties::BVH),
                _ => Properties::empty(),
            };
            Type::Vmem(path, access)
        }
        () => return Part::Foreign,
    })
}

/// The first of `steps` that cannot be in a clause that starts with the first of them.
pub(super) fn first_stranger(scan: &Scan<'_>, mut steps: Range<usize>) -> Option<usize> {
    let first = steps.next()?;
    let own @ Part::Member(of_type) = part(scan, first) else {
        return Some(first);
    };
    steps.find(|&step| match part(scan, step) {
        Part::Filler => of_type == Type::Valu && scan.digests[step].is(Kinds::DELAY),
        other => other != own,
    })
}

/// How many of the first of `steps` make the longest legal clause that ends with a member.
pub(super) fn longest_legal(scan: &Scan<'_>, steps: Range<usize>) -> usize {
    let start = steps.start;
    let end = steps.end.min(start + longest(scan.families));
    let end = first_stranger(scan, start..end).unwrap_or(end);
    let is_barred = |&step: &usize| {
        scan.families.contains(Families::GFX101X) && scan.digests[step].is(Kinds::NSA)
    };
    let end = (start..end).find(is_barred).unwrap_or(end);
    let last = (start..end).rfind(|&step| part(scan, step) != Part::Filler);
    last.map_or(0, |last| last + 1 - start)
}
