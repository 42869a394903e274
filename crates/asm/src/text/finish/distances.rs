//! Keeping distances from `s_getpc_b64` right while code moves.
//!
//! `name@rel32@lo+4` is counted from the literal itself, and the 4 says how far that lies past the
//! end of the `s_getpc_b64`. Once instructions come between the two, that number is stale.

use amdgpu_body::{Op, Virtual};
use amdgpu_codec::{Inst, Operation, instruction};
use amdgpu_object::RelocationKind::{Abs32Hi, Abs32Lo, Abs64};
use amdgpu_operands::asm::assembler::{Operator, Symbols, Term};
use amdgpu_regs::Reg;
use foldhash::HashMap;

use crate::text::pieces::{Content, Location};
use crate::text::unit::Unit;

/// How many instructions after an `s_getpc_b64` an addition to its result is looked for.
const NEARBY: usize = 16;

/// A place just after an `s_getpc_b64`, and the registers that now hold its address.
struct Counter {
    after: usize,
    reg: Option<Reg>,
    /// The virtual tuple that they stand in for.
    tuple: Option<usize>,
    /// How many instructions came before it.
    turn: usize,
    /// A label or symbol says where its distance leads.
    is_followed: bool,
    /// The first instruction that adds to it.
    addition: Option<usize>,
}

/// What depends on the program counter in one section, by the numbers of pieces.
#[derive(Default)]
pub(super) struct Distances {
    /// For each instruction whose literal is counted from itself, the place that is really meant.
    pub anchors: HashMap<usize, usize>,
    /// An addition of a plain number to a program counter, which no move can keep right.
    pub unfollowed: Option<usize>,
}

impl Counter {
    fn is_read_by(&self, op: &Op) -> bool {
        let mut sources = op.inst.operands().enumerate().skip(1);
        sources.any(
            |(position, source)| match (self.tuple, op.virtual_at(position)) {
                (None, None) => self
                    .reg
                    .zip(source.reg())
                    .is_some_and(|(it, source)| it.overlaps(source)),
                (tuple, part) => tuple == part.map(Virtual::index),
            },
        )
    }
}

fn adds(inst: &Inst) -> bool {
    let additions = [
        instruction!(s_add_u32),
        instruction!(s_add_i32),
        instruction!(s_sub_u32),
        instruction!(s_sub_i32),
        instruction!(s_add_co_u32),
        instruction!(s_add_co_i32),
        instruction!(s_sub_co_u32),
        instruction!(s_sub_co_i32),
        instruction!(s_add_nc_u64),
        instruction!(s_sub_nc_u64),
    ];
    additions.contains(&inst.opcode().instruction())
}

impl Unit {
    /// Ties each distance in a section to its `s_getpc_b64`. `fixups` has the fix-up of each
    /// instruction that has one.
    pub(super) fn anchor_distances(
        &mut self,
        section: usize,
        fixups: &HashMap<usize, usize>,
    ) -> Distances {
        let (mut counters, mut distances) = (Vec::<Counter>::new(), Distances::default());
        let mut turn = 0;
        for index in 0..self.sections.all[section].pieces.len() {
            let piece = self.sections.all[section].pieces[index];
            let Content::Instruction(gathered) = &self.sections.pieces[piece].content else {
                continue;
            };
            let inst = gathered.0.inst;
            turn += 1;
            if inst.opcode().operation() == Some(Operation::GetPc) {
                counters.push(Counter {
                    after: self.sections.all[section].pieces[index + 1],
                    reg: inst.operands().next().and_then(|it| it.reg()),
                    tuple: gathered.0.virtual_at(0).map(Virtual::index),
                    turn,
                    is_followed: false,
                    addition: None,
                });
                continue;
            }
            let recent = counters.len().saturating_sub(NEARBY);
            let read = (counters[recent..].iter()).rposition(|it| it.is_read_by(&gathered.0));
            let Some(counter) = read.map(|it| recent + it).or(counters.len().checked_sub(1)) else {
                continue;
            };
            let counter = &mut counters[counter];
            if read.is_some() && turn - counter.turn <= NEARBY && adds(&inst) {
                counter.addition.get_or_insert(piece);
            }
            let Some(&fixup) = fixups
                .get(&piece)
                .filter(|_| inst.branch_offset().is_none())
            else {
                continue;
            };
            counter.is_followed = true;
            if self.anchor(fixup, counter.after) {
                distances.anchors.insert(piece, counter.after);
            }
        }
        let mut unfollowed = counters.iter().filter(|it| !it.is_followed);
        distances.unfollowed = unfollowed.find_map(|it| it.addition);
        distances
    }

    /// If a literal is counted from itself, adds to it whatever comes to stand after `after`.
    fn anchor(&mut self, fixup: usize, after: usize) -> bool {
        let it = &self.awaited.fixups[fixup];
        let (term, literal, after) = (it.value.term, it.location, Location::start_of(after));
        let is_relative = self.evaluate(term).is_ok_and(|value| {
            let is_address = matches!(value.relocation, Some(Abs32Lo | Abs32Hi | Abs64));
            value.plus.is_some() && value.minus.is_none() && !is_address
        });
        if is_relative {
            let offset = |location| self.sections.position(location).offset;
            let written = Term::Known((offset(literal) - offset(after)) as i64);
            let (literal, after) = (self.term_at(literal), self.term_at(after));
            let mut combine = |operator, a, b| Term::Pending(self.combine(operator, a, b));
            let gap = combine(Operator::Subtract, literal, after);
            let growth = combine(Operator::Subtract, gap, written);
            self.awaited.fixups[fixup].value.term = combine(Operator::Add, term, growth);
        }
        is_relative
    }
}
