//! Webs that must lie at fixed distances from each other: the dwords of a tuple, and the two ends
//! of a copy that is to go.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;
use core::iter;

use crate::graph::Lists;
use crate::liveness::Liveness;
use crate::program::{File, Insertion, Link, Op, Program, StepKind};
use crate::{Access, Rule};

/// Merging compares the webs of two groups pair by pair. Past this many webs, a hint must do.
const MOST_MERGED: u32 = 256;
const PAGE: i32 = 256;

/// A web's register is its group's *origin* plus its own shift.
#[derive(Clone, Copy, Debug)]
pub struct Group {
    size: u32,
    /// The least and greatest shift.
    pub low: i32,
    pub high: i32,
    /// The least and greatest origin that the operands allow, and what it may be modulo 8.
    pub lowest: i32,
    pub highest: i32,
    pub starts: u8,
}

impl Group {
    pub const fn width(&self) -> u32 {
        (self.high - self.low + 1) as u32
    }

    /// What both allow, if the origin of `other` is `shift` past this one's.
    fn with(&self, other: &Self, shift: i32) -> Self {
        Self {
            size: self.size + other.size,
            low: self.low.min(other.low + shift),
            high: self.high.max(other.high + shift),
            lowest: self.lowest.max(other.lowest - shift),
            highest: self.highest.min(other.highest - shift),
            starts: self.starts & other.starts.rotate_right(shift.rem_euclid(8) as u32),
        }
    }

    fn has_a_place(&self) -> bool {
        let first = self.lowest.max(-self.low);
        let wait = self
            .starts
            .rotate_right(first.rem_euclid(8) as u32)
            .trailing_zeros();
        self.starts != 0 && first + wait as i32 <= self.highest
    }
}

#[derive(Clone, Copy, Debug)]
struct Member {
    root: u32,
    shift: i32,
    /// The members of a group form a ring.
    next: u32,
}

/// An operand that cannot lie where the rest of its group needs it, and so needs a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Misfit {
    pub step: u32,
    pub op: u32,
}

/// A group is known by one of its webs, its root. A named web is alone in its group.
#[derive(Clone, Debug)]
pub struct Groups {
    members: Vec<Member>,
    groups: Vec<Group>,
}

impl Groups {
    /// Joins the dwords of each operand: of the named ones if `named`, and otherwise of the rest.
    pub fn of_tuples(program: &Program, liveness: &Liveness, named: bool) -> Self {
        let alone = Group {
            size: 1,
            low: 0,
            high: 0,
            lowest: 0,
            highest: i32::MAX / 2,
            starts: u8::MAX,
        };
        let member = |web| Member {
            root: web,
            shift: 0,
            next: web,
        };
        let mut groups = Self {
            members: Vec::from_iter((0..liveness.webs.len() as u32).map(member)),
            groups: alloc::vec![alone; liveness.webs.len()],
        };
        for op in program
            .steps
            .iter()
            .flat_map(|step| &program.ops[step.ops()])
        {
            if op.dwords > 1 && op.is_named() == named {
                for pair in liveness.web_of[op.touches()].windows(2) {
                    if groups.root(pair[0]) != groups.root(pair[1]) {
                        groups.join(pair[0], pair[1], 1);
                    }
                }
            }
        }
        groups
    }

    /// Narrows each group to the places that its operands allow, and gives those that allow none.
    pub fn constrain(&mut self, program: &Program, liveness: &Liveness) -> Vec<Misfit> {
        let mut misfits = Vec::new();
        for (step, ops) in (0..).zip(program.steps.iter().map(|step| step.ops())) {
            for (op, it) in (ops.start as u32..).zip(&program.ops[ops]) {
                let is_free = (it.starts, it.lowest, it.highest) == (u8::MAX, 0, u16::MAX);
                if is_free || it.is_named() {
                    continue;
                }
                let member = self.members[liveness.web_of[it.first_touch as usize] as usize];
                let asked = Group {
                    size: 0,
                    low: 0,
                    high: 0,
                    lowest: it.lowest.into(),
                    highest: it.highest.into(),
                    starts: it.starts,
                };
                let group = &mut self.groups[member.root as usize];
                match group.with(&asked, member.shift) {
                    narrowed if narrowed.has_a_place() => *group = narrowed,
                    _ => misfits.push(Misfit { step, op }),
                }
            }
        }
        for link in &program.links {
            let [a, b] = link.webs(program, liveness);
            let origins = (self.root(a) == self.root(b)).then_some([self.shift(a), self.shift(b)]);
            if origins.is_some_and(|it| !link.may_hold(program, it)) {
                misfits.extend(link.misfit(program));
            }
        }
        misfits
    }

    #[inline]
    pub fn root(&self, web: u32) -> u32 {
        self.members[web as usize].root
    }

    #[inline]
    pub fn shift(&self, web: u32) -> i32 {
        self.members[web as usize].shift
    }

    #[inline]
    pub fn of(&self, web: u32) -> &Group {
        &self.groups[self.root(web) as usize]
    }

    /// The webs of the group of `web`.
    #[inline]
    pub fn webs(&self, web: u32) -> impl Iterator<Item = u32> + Clone {
        let next = move |&it: &u32| Some(self.members[it as usize].next).filter(|&it| it != web);
        iter::successors(Some(web), next)
    }

    /// How far the origin of `b`'s group would be past that of `a`'s, with `b` `distance` past `a`.
    fn offset(&self, a: u32, b: u32, distance: i32) -> i32 {
        self.shift(a) + distance - self.shift(b)
    }

    fn join(&mut self, a: u32, b: u32, distance: i32) {
        if self.of(a).size < self.of(b).size {
            return self.join(b, a, -distance);
        }
        let (root, offset) = (self.root(a), self.offset(a, b, distance));
        self.groups[root as usize] = self.of(a).with(self.of(b), offset);
        let mut web = b;
        loop {
            let member = &mut self.members[web as usize];
            (member.root, member.shift, web) = (root, member.shift + offset, member.next);
            if web == b {
                break;
            }
        }
        let (after_a, after_b) = (self.members[a as usize].next, self.members[b as usize].next);
        (self.members[a as usize].next, self.members[b as usize].next) = (after_b, after_a);
    }

    /// Joins the ends of every copy that it can. `None` if there is none.
    pub fn merged(&self, program: &Program, liveness: &Liveness, bonds: &Bonds) -> Option<Self> {
        let mut merged: Option<Self> = None;
        for &[a, b] in &bonds.mergeable {
            let groups = merged.as_ref().unwrap_or(self);
            if groups.can_merge(a, b, program, liveness, bonds) {
                merged.get_or_insert_with(|| self.clone()).join(a, b, 0);
            }
        }
        merged
    }

    fn can_merge(
        &self,
        a: u32,
        b: u32,
        program: &Program,
        liveness: &Liveness,
        bonds: &Bonds,
    ) -> bool {
        let (x, y, offset) = (self.of(a), self.of(b), self.offset(a, b, 0));
        let both = x.with(y, offset);
        // Tuples that only overlap would need a wider run of registers than either.
        if self.root(a) == self.root(b)
            || x.size + y.size > MOST_MERGED
            || both.width() > x.width().max(y.width())
            || !both.has_a_place()
        {
            return false;
        }
        let place = |web: u32| match self.root(web) {
            root if root == self.root(a) => Some(self.shift(web)),
            root if root == self.root(b) => Some(self.shift(web) + offset),
            _ => None,
        };
        // A web may be live where another is written only if that write copies their one register to itself.
        let spoils = |writer: u32, other: u32| {
            let hull = liveness.hull(other);
            let touches = liveness.touches(writer);
            let first = touches.partition_point(|touch| 2 * touch.step + 1 < hull.start);
            let touches = touches[first..]
                .iter()
                .take_while(|it| 2 * it.step < hull.end);
            touches.filter(|touch| touch.writes).any(|touch| {
                let (step, op) = (
                    &program.steps[touch.step as usize],
                    &program.ops[touch.op as usize],
                );
                let is_identity = || {
                    let ends = [0, 1].map(|it| &program.ops[step.first_op as usize + it]);
                    let [to, from] = ends.map(|op| place(liveness.web_of[op.first_touch as usize]));
                    touch.op == step.first_op && to == from
                };
                (liveness.is_live(other, 2 * touch.step + 1)
                    || op.is_early && liveness.is_live(other, 2 * touch.step))
                    && !(step.kind == StepKind::Copy && is_identity())
            })
        };
        self.webs(b).all(|web| {
            let mut rivals = self.webs(a).filter(|&it| place(it) == place(web));
            let mut links = bonds
                .links
                .of(web)
                .iter()
                .map(|&it| &program.links[it as usize]);
            rivals.all(|rival| !spoils(web, rival) && !spoils(rival, web))
                && links.all(|link| match link.webs(program, liveness).map(place) {
                    [Some(first), Some(second)] => link.may_hold(program, [first, second]),
                    _ => true,
                })
        })
    }
}

/// What ties a web to those of other groups.
pub struct Bonds {
    /// For the first web of an operand, the links of that operand.
    pub links: Lists<u32>,
    /// For the first web of an operand, the webs that it would best share a register with.
    pub hints: Lists<u32>,
    pub pairs: Vec<[u32; 2]>,
    mergeable: Vec<[u32; 2]>,
}

impl Bonds {
    pub fn new(program: &Program, liveness: &Liveness) -> Self {
        let links = (0..).zip(&program.links);
        let links =
            links.flat_map(|(index, it)| it.webs(program, liveness).map(|web| (web, index)));
        let in_place = program
            .links
            .iter()
            .filter(|link| link.rule == Rule::SameOrApart);
        let copies = program
            .steps
            .iter()
            .filter(|step| step.kind == StepKind::Copy);
        let ends = copies.map(|step| [step.first_op, step.first_op + 1]);
        let (mut pairs, mut mergeable) = (Vec::new(), Vec::new());
        for ops in in_place.map(|link| link.ops).chain(ends) {
            let [a, b] = ops.map(|op| &program.ops[op as usize]);
            if program.file_of(a) == program.file_of(b) {
                let pair = [a, b].map(|op| liveness.web_of[op.first_touch as usize]);
                let is_original = |op: &Op| op.variable < program.mergeable_variables;
                let may_merge = ops[0] < program.mergeable_ops && is_original(a) && is_original(b);
                pairs.push(pair);
                mergeable.extend((may_merge && !a.is_named() && !b.is_named()).then_some(pair));
            }
        }
        // A pair that cannot be merged is looked at once, however often it is copied.
        let mut seen = BTreeSet::new();
        mergeable.retain(|&pair| seen.insert(pair));
        let keys = |is_empty: bool| if is_empty { 0 } else { liveness.webs.len() };
        let hints = pairs.iter().flat_map(|&[a, b]| [(a, b), (b, a)]);
        Self {
            links: Lists::new(keys(program.links.is_empty()), links),
            hints: Lists::new(keys(pairs.is_empty()), hints),
            pairs,
            mergeable,
        }
    }
}

impl Link {
    /// The first web of each operand.
    pub fn webs(&self, program: &Program, liveness: &Liveness) -> [u32; 2] {
        (self.ops).map(|op| liveness.web_of[program.ops[op as usize].first_touch as usize])
    }

    /// Whether the rule holds for operands that start at these registers.
    pub fn holds(&self, program: &Program, [a, b]: [i32; 2]) -> bool {
        let [a_dwords, b_dwords] = self
            .ops
            .map(|op| i32::from(program.ops[op as usize].dwords));
        let is_same = (a, a_dwords) == (b, b_dwords);
        let is_apart = a + a_dwords <= b || b + b_dwords <= a;
        match self.rule {
            Rule::Tied => is_same,
            Rule::Apart => is_apart,
            Rule::SameOrApart => is_same || is_apart,
            Rule::OtherBank { banks, may_be_same } => {
                let gap = (b - a).rem_euclid(banks.into());
                gap >= a_dwords && gap + b_dwords <= banks.into() || is_same && may_be_same
            }
            Rule::SamePage => a / PAGE == b / PAGE,
        }
    }

    /// Whether it holds for some origin, if the operands have these shifts from it.
    fn may_hold(&self, program: &Program, shifts: [i32; 2]) -> bool {
        self.rule == Rule::SamePage || self.holds(program, shifts)
    }

    /// The operand to move if the rule is broken: a virtual one, and a source if there is a choice.
    pub fn misfit(&self, program: &Program) -> Option<Misfit> {
        let virtuals = self
            .ops
            .into_iter()
            .filter(|&op| !program.ops[op as usize].is_named());
        // One that has not been moved before comes first.
        let op = virtuals.min_by_key(|&op| {
            let op = &program.ops[op as usize];
            (
                op.variable >= program.mergeable_variables,
                op.access != Access::Read,
            )
        })?;
        let step = program.step_of[self.instruction as usize];
        Some(Misfit { step, op })
    }
}

/// Gives each misfit a register of its own.
pub fn isolate(program: &mut Program, mut misfits: Vec<Misfit>, insertions: &mut Vec<Insertion>) {
    misfits.sort_unstable();
    misfits.dedup();
    let first_new = program.variables.len() as u32;
    for Misfit { step, op } in misfits {
        let old = program.ops[op as usize];
        if old.variable >= first_new {
            continue;
        }
        // A scalar that is read twice crosses the constant bus once, and so must stay one register.
        let is_shared = program.file_of(&old) == File::Sgpr && old.access == Access::Read;
        let twins = program.steps[step as usize].ops().filter(|&other| {
            let it = &program.ops[other];
            let is_same =
                (it.variable, it.offset, it.dwords) == (old.variable, old.offset, old.dwords);
            other == op as usize || is_shared && is_same && it.access == Access::Read
        });
        let ops = Vec::from_iter(twins.map(|op| op as u32));
        let place = program.stand_in(op);
        program.redirect(step, &ops, place, insertions);
    }
}
