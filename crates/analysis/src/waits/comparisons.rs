//! What branches on scalar comparisons show about the paths through them.
//!
//! Hand-written code often tests one SGPR twice: to skip a prefetch, and later to skip its wait. No
//! wave takes only one of those branches, so that path needs no wait.

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Ordering;

use amdgpu_codec::Inst;
use amdgpu_operands::{Instruction, Operation, instruction};
use amdgpu_regs::{Reg, Special};

use crate::operands::is_any_of;
use crate::program::{Exit, Program};
use crate::solver::{self, Analysis, Edge, EdgeKind};

/// A bit for each comparison.
type Set = u128;

#[rustfmt::skip]
const SIGNED: &[Instruction] = &[
    instruction!(s_cmp_lt_i32), instruction!(s_cmp_le_i32), instruction!(s_cmp_gt_i32), instruction!(s_cmp_ge_i32),
    instruction!(s_cmpk_lt_i32), instruction!(s_cmpk_le_i32), instruction!(s_cmpk_gt_i32), instruction!(s_cmpk_ge_i32),
    instruction!(s_cmpk_eq_i32), instruction!(s_cmpk_lg_i32),
];
const BIT_IS_SET: Instruction = instruction!(s_bitcmp1_b32);
const BIT_IS_CLEAR: Instruction = instruction!(s_bitcmp0_b32);

/// What a register is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Other {
    Constant(u32),
    Reg(Reg),
    /// This one of its own bits is compared with 0.
    Bit(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Comparison {
    reg: Reg,
    other: Other,
    is_signed: bool,
    /// Its result if the register is less, equal and greater.
    results: [bool; 3],
}

impl Comparison {
    fn of(inst: &Inst) -> Option<Self> {
        let opcode = inst.opcode();
        let is_bit = is_any_of(inst, &[BIT_IS_SET, BIT_IS_CLEAR]);
        let results = match opcode.operation() {
            _ if is_bit => [
                false,
                opcode.instruction() == BIT_IS_CLEAR,
                opcode.instruction() == BIT_IS_SET,
            ],
            Some(Operation::CompareLess) => [true, false, false],
            Some(Operation::CompareAtMost) => [true, true, false],
            Some(Operation::CompareEqual) => [false, true, false],
            Some(Operation::CompareUnequal) => [true, false, true],
            Some(Operation::CompareAtLeast) => [false, true, true],
            Some(Operation::CompareGreater) => [false, false, true],
            _ => return None,
        };
        let is_signed = is_any_of(inst, SIGNED);
        let is_stored = |reg: &Reg| reg.index().is_some();
        let other = match inst.operands().nth(1)?.reg() {
            Some(reg) => Other::Reg(Some(reg).filter(|reg| is_stored(reg) && !is_bit)?),
            None if is_bit => Other::Bit(inst.constant_bits(1)? as u32 % 32),
            None => Other::Constant(crate::operands::constant(inst, 1, is_signed)?),
        };
        let reg = inst.operands().next()?.reg().filter(is_stored)?;
        Some(Self {
            reg,
            other,
            is_signed,
            results,
        })
    }

    fn reads(&self, reg: Reg) -> bool {
        reg.overlaps(self.reg) || matches!(self.other, Other::Reg(other) if reg.overlaps(other))
    }

    /// Its result if its register holds `value`, and any other register holds 0.
    fn result(&self, value: u32) -> bool {
        let (value, other) = match self.other {
            Other::Constant(constant) => (value, constant),
            Other::Reg(_) => (value, 0),
            Other::Bit(bit) => (value >> bit & 1, 0),
        };
        let order = if self.is_signed {
            (value as i32).cmp(&(other as i32))
        } else {
            value.cmp(&other)
        };
        self.results[(order as i8 - Ordering::Less as i8) as usize]
    }

    /// Whether this can have `result` while `other` has `other_result`.
    fn allows(&self, result: bool, other: &Self, other_result: bool) -> bool {
        let is_example =
            |value| self.result(value) == result && other.result(value) == other_result;
        match (self.other, other.other) {
            _ if self.reg != other.reg => true,
            // Both results are the same throughout each stretch between these values.
            (Other::Constant(a), Other::Constant(b)) => [a, b, 0, 1 << 31]
                .into_iter()
                .flat_map(|edge| [edge.wrapping_sub(1), edge, edge.wrapping_add(1)])
                .any(is_example),
            (Other::Bit(a), Other::Bit(b)) if a == b => is_example(0) || is_example(1 << a),
            (Other::Reg(a), Other::Reg(b)) if a == b => {
                let is_ordered = |it: &Self| it.results[0] != it.results[2];
                let is_mixed =
                    self.is_signed != other.is_signed && is_ordered(self) && is_ordered(other);
                is_mixed
                    || (0..3)
                        .any(|at| (self.results[at], other.results[at]) == (result, other_result))
            }
            _ => true,
        }
    }
}

/// The comparisons that are known to be false, and those that are known to be true.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Facts([Set; 2]);

impl Facts {
    pub fn shared_with(self, other: Self) -> Self {
        Self([self.0[0] & other.0[0], self.0[1] & other.0[1]])
    }

    fn within(self, kept: Set) -> Self {
        Self(self.0.map(|known| known & kept))
    }
}

/// A block that ends by branching on a comparison.
#[derive(Clone, Copy)]
struct Branch {
    comparison: usize,
    /// The block that follows if it is true.
    if_true: usize,
}

/// The branches on registers that more than one branch tests.
pub(super) struct Comparisons {
    /// For each comparison and each of its results, what follows from that.
    consequences: Vec<[Facts; 2]>,
    branches: Vec<Option<Branch>>,
    /// For each block, the comparisons of the registers that it writes.
    spoiled: Vec<Set>,
    /// For each block, those that a later branch may make with the registers as they are at its end.
    awaited: Vec<Set>,
}

impl Comparisons {
    pub fn of(program: &Program) -> Option<Self> {
        let blocks = 0..program.blocks.len();
        let found = Vec::from_iter(
            blocks
                .clone()
                .filter_map(|it| Some((it, branch(program, it)?))),
        );
        let mut uses = BTreeMap::<Reg, usize>::new();
        found
            .iter()
            .for_each(|(_, (it, _))| *uses.entry(it.reg).or_default() += 1);
        let (mut all, mut branches) = (Vec::new(), vec![None; blocks.len()]);
        for (block, (new, if_true)) in found.into_iter().filter(|(_, (it, _))| uses[&it.reg] > 1) {
            if !all.contains(&new) && all.len() < Set::BITS as usize {
                all.push(new);
            }
            let comparison = all.iter().position(|&it| it == new);
            branches[block] = comparison.map(|comparison| Branch {
                comparison,
                if_true,
            });
        }
        if all.is_empty() {
            return None;
        }
        let those = |test: &dyn Fn(&Comparison) -> bool| {
            let bits = all.iter().enumerate().filter(|(_, it)| test(it));
            bits.fold(0, |set: Set, (index, _)| set | 1 << index)
        };
        let following = |it: &Comparison, result| {
            Facts([true, false].map(|excluded| those(&|other| !it.allows(result, other, excluded))))
        };
        let spoiled_by = |step: usize| {
            let scalars = program.writes(step).iter().filter(|it| it.reg.is_scalar());
            scalars.fold(0, |set, write| {
                set | those(&|it| program.steps[step].is_indexed || it.reads(write.reg))
            })
        };
        let spoiled = program.blocks.iter().map(|block| {
            block
                .steps
                .clone()
                .fold(0, |set, step| set | spoiled_by(step))
        });
        let mut comparisons = Self {
            consequences: Vec::from_iter(
                all.iter()
                    .map(|it| [false, true].map(|result| following(it, result))),
            ),
            spoiled: spoiled.collect(),
            branches,
            awaited: Vec::new(),
        };
        let awaited = solver::backward(program, &comparisons, 0).into_iter();
        comparisons.awaited = awaited.map(Option::unwrap_or_default).collect();
        Some(comparisons)
    }

    /// What is known past `edge`, given `facts` at the start of its block. `None` if no wave that
    /// has them goes that way.
    pub fn along(&self, program: &Program, edge: Edge, facts: Facts) -> Option<Facts> {
        if edge.kind != EdgeKind::Next || program.blocks[edge.from].exit == Exit::Call {
            return Some(Facts::default());
        }
        let Facts([mut falses, mut trues]) = facts.within(!self.spoiled[edge.from]);
        if let Some(branch) = self.branches[edge.from] {
            let Facts(new) =
                self.consequences[branch.comparison][usize::from(edge.to == branch.if_true)];
            (falses, trues) = (falses | new[0], trues | new[1]);
        }
        let mut wanted = self.awaited[edge.to];
        self.transfer(edge.to, &mut wanted);
        (falses & trues == 0).then(|| Facts([falses, trues]).within(wanted))
    }
}

/// Which comparisons are still to come, so that paths are kept apart no longer than that helps.
impl Analysis for Comparisons {
    type State = Set;

    fn join(&self, awaited: &mut Set, other: &Set) -> bool {
        core::mem::replace(awaited, *awaited | other) != *awaited
    }

    fn transfer(&self, block: usize, awaited: &mut Set) {
        let own = self.branches[block].map_or(0, |it| 1 << it.comparison);
        *awaited = (*awaited | own) & !self.spoiled[block];
    }

    fn along<'s>(&self, edge: Edge, awaited: &'s Set) -> Option<Cow<'s, Set>> {
        (edge.kind == EdgeKind::Next).then_some(Cow::Borrowed(awaited))
    }
}

/// The comparison on which `block` branches, and the block that follows if it is true.
fn branch(program: &Program, block: usize) -> Option<(Comparison, usize)> {
    let &[next, taken] = program.successors(block) else {
        return None;
    };
    let if_true = match program.last_step(block).inst.opcode().operation()? {
        _ if next == taken => return None,
        Operation::BranchIfScc => taken,
        Operation::BranchUnlessScc => next,
        _ => return None,
    };
    let steps = program.blocks[block].steps.clone();
    let sets_scc = |&step: &usize| {
        program
            .writes(step)
            .iter()
            .any(|it| it.reg == Special::Scc.reg())
    };
    let step = steps.clone().rfind(sets_scc)?;
    let comparison = Comparison::of(&program.steps[step].inst)?;
    let is_kept = |step: usize| {
        !program.steps[step].is_indexed
            && !program
                .writes(step)
                .iter()
                .any(|it| comparison.reads(it.reg))
    };
    (step..steps.end)
        .all(is_kept)
        .then_some((comparison, if_true))
}
