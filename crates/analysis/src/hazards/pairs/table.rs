//! The pairs that one program can have, and what each asks of two of its instructions.

use alloc::vec::Vec;

use amdgpu_codec::{Decoder, Inst};
use amdgpu_operands::{ModifierKind, Opcode};
use amdgpu_targets::Processor;

use super::pair::{Condition, Distance, Pair, Unit};
use super::place::{Place, Use};
use crate::hazards::controls::hardware_field;
use crate::hazards::entry::{Entry, Search};
use crate::hazards::family::Families;
use crate::hazards::kinds::Kinds;
use crate::hazards::scan::Scan;

/// Room for the rows of a group in most programs.
const USUAL_ROWS: usize = 16;

/// A pair of the catalogue.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub entry: &'static Entry,
    pub pair: &'static Pair,
}

impl Row {
    /// Those of `entry`.
    #[inline]
    pub fn of(entry: &'static Entry) -> impl Iterator<Item = Self> {
        let pairs = match entry.search {
            Search::Pairs(pairs) => pairs,
            _ => &[],
        };
        pairs.iter().map(move |pair| Self { entry, pair })
    }

    /// The distance that it asks for after `first`. Generic code must satisfy each member.
    fn count(self, first: &Inst) -> u8 {
        let processor = first.target().processor();
        let members = if processor.is_generic() {
            processor.members()
        } else {
            &[processor][..]
        };
        let on = |&member: &Processor| {
            let family = self.family_index(member)?;
            Some(match &self.pair.distance {
                Distance::Fixed(counts) => counts[family],
                Distance::ByPasses(counts) => {
                    counts[family][passes(first, member).ilog2() as usize - 1]
                }
                Distance::ByProduct(count) => count(first),
            })
        };
        members.iter().filter_map(on).max().unwrap_or(0)
    }

    /// Where the counts for `processor` are, if it has the hazard.
    pub fn family_index(self, processor: Processor) -> Option<usize> {
        let family = Families::of(processor) & self.entry.on;
        (!family.is_empty()).then(|| family.bits().trailing_zeros() as usize)
    }
}

/// How many passes a matrix instruction takes on `processor`, from 2 to 16.
fn passes(inst: &Inst, processor: Processor) -> u32 {
    // Where a generic processor's members differ in passes, the same bytes are another opcode.
    let as_member = || {
        let decoded = Decoder::new(processor.target())
            .ok()?
            .decode(inst.bytes())
            .ok()?;
        decoded.opcode().passes(processor)
    };
    inst.opcode()
        .passes(processor)
        .or_else(as_member)
        .unwrap_or(16)
        .clamp(2, 16)
}

/// What one row asks of two instructions.
#[derive(Clone, Copy)]
pub(super) struct Need {
    pub row: Row,
    pub count: u32,
    pub first: Option<Use>,
    pub second: Option<Use>,
}

/// The rows that one sort of instruction can start.
pub(super) struct Start {
    /// Each with its count, largest first.
    rows: Vec<(Row, u8)>,
    pub reach: u32,
    /// The kinds that can complete one.
    seconds: Kinds,
    /// Those that can without a register in common.
    seconds_at_all_events: Kinds,
}

/// All that decides which rows an instruction starts, and their counts.
type Sort = (Kinds, Option<(Opcode, [Option<i64>; 2])>);

/// Rows that one walk can serve.
pub(super) struct Group {
    pub unit: Unit,
    pub is_matrix_result: bool,
    pub firsts: Kinds,
    rows: Vec<Row>,
    /// For each sort of instruction that has been met.
    starts: Vec<(Sort, Start)>,
}

impl Group {
    /// The groups of the rows for which the program has both kinds of instruction.
    pub fn all(scan: &Scan<'_>) -> Vec<Self> {
        let mut groups: Vec<Self> = Vec::new();
        for entry in scan.paired_entries() {
            for row in Row::of(entry) {
                if scan.has(row.pair.first.0) && scan.has(row.pair.second.0) {
                    Self::add(row, &mut groups);
                }
            }
        }
        groups
    }

    fn add(row: Row, groups: &mut Vec<Self>) {
        let (unit, is_matrix_result) = (row.pair.unit, row.pair.is_matrix_result());
        let known = groups
            .iter()
            .position(|it| (it.unit, it.is_matrix_result) == (unit, is_matrix_result));
        let index = known.unwrap_or_else(|| {
            groups.push(Self {
                unit,
                is_matrix_result,
                firsts: Kinds::empty(),
                rows: Vec::with_capacity(USUAL_ROWS),
                starts: Vec::new(),
            });
            groups.len() - 1
        });
        groups[index].firsts |= row.pair.first.0;
        groups[index].rows.push(row);
    }

    /// What `step` starts, as an index for [`start`](Self::start).
    #[inline(always)]
    pub fn start_of(&mut self, scan: &Scan<'_>, step: usize) -> usize {
        let (kinds, inst) = (scan.digests[step].kinds & self.firsts, scan.inst(step));
        let product = kinds.intersects(Kinds::MATRIX | Kinds::XDL_WMMA).then(|| {
            let format = |kind| {
                kinds
                    .contains(Kinds::XDL_WMMA)
                    .then(|| inst.modifier(kind))?
            };
            (
                inst.opcode(),
                [ModifierKind::MatrixAFmt, ModifierKind::MatrixBFmt].map(format),
            )
        });
        let sort = (kinds, product);
        let known = self.starts.iter().position(|(known, _)| *known == sort);
        known.unwrap_or_else(|| self.add_start(sort, inst))
    }

    #[inline]
    pub fn start(&self, index: usize) -> &Start {
        &self.starts[index].1
    }

    #[cold]
    fn add_start(&mut self, sort: Sort, first: &Inst) -> usize {
        let started = self
            .rows
            .iter()
            .filter(|row| row.pair.first.0.intersects(sort.0));
        let mut rows = Vec::from_iter(
            started
                .map(|&row| (row, row.count(first)))
                .filter(|it| it.1 > 0),
        );
        rows.sort_by_key(|&(_, count)| core::cmp::Reverse(count));
        let seconds = rows.iter().map(|(row, _)| row.pair.second);
        let start = Start {
            reach: rows.first().map_or(0, |&(_, count)| count.into()),
            seconds: seconds.clone().map(|it| it.0).collect(),
            seconds_at_all_events: seconds
                .filter(|it| it.1 == Place::Anything)
                .map(|it| it.0)
                .collect(),
            rows,
        };
        self.starts.push((sort, start));
        self.starts.len() - 1
    }
}

impl Start {
    /// A quick test that spares most pairs a look at each row.
    #[inline]
    pub fn may_need(&self, scan: &Scan<'_>, first: usize, second: usize) -> bool {
        let later = &scan.digests[second];
        later.is(self.seconds)
            && (later.is(self.seconds_at_all_events) || scan.digests[first].may_meet(later))
    }

    /// What each row asks before `second`, if that is more than `present`.
    pub fn needs(
        &self,
        scan: &Scan<'_>,
        first: usize,
        second: usize,
        present: u32,
    ) -> impl Iterator<Item = Need> {
        let longer = self
            .rows
            .iter()
            .take_while(move |&&(_, count)| u32::from(count) > present);
        let kinds = scan.digests[second].kinds;
        longer
            .filter(move |(row, _)| row.pair.second.0.intersects(kinds))
            .filter_map(move |&(row, count)| need(scan, row, count.into(), first, second))
    }
}

fn need(scan: &Scan<'_>, row: Row, count: u32, first: usize, second: usize) -> Option<Need> {
    let (program, first_place, second_place) = (scan.program, row.pair.first.1, row.pair.second.1);
    let (ours, theirs) = match (first_place, second_place) {
        (Place::Anything, _) => (None, None),
        (_, Place::Anything) => (Some(first_place.find(program, first, |_| true)?), None),
        _ => {
            let meeting = |reg| second_place.find(program, second, |it| it.overlaps(reg));
            let ours = first_place.find(program, first, |reg| meeting(reg).is_some())?;
            (Some(ours), meeting(ours.reg))
        }
    };
    let [one, other] = [first, second].map(|step| scan.inst(step));
    let is_exact = || ours.map(|it| it.reg) == theirs.map(|it| it.reg);
    let holds = match row.pair.condition {
        Condition::Always => true,
        Condition::Exactly => is_exact(),
        Condition::Partly => !is_exact(),
        Condition::ExactlyButAnotherInstruction => {
            is_exact() && one.opcode().instruction() != other.opcode().instruction()
        }
        Condition::AnotherOpcode => one.opcode() != other.opcode(),
        // Those rows ask for two wait states, so no branch can stand between the pair as well.
        Condition::Across(kinds) => {
            let between = scan
                .digests
                .get(first + 1..second)
                .filter(|between| between.len() <= 3);
            between.is_some_and(|between| between.iter().any(|it| it.is(kinds)))
        }
        Condition::SameHardwareRegister => hardware_field(one).id() == hardware_field(other).id(),
    };
    holds.then_some(Need {
        row,
        count,
        first: ours,
        second: theirs,
    })
}
