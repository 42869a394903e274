//! Giving each group of one file its registers.
//!
//! Groups are placed one after another, each at the lowest place that is free whenever its webs
//! are live. The order decides how tight that is, so several are tried, until one needs no more
//! registers than are live at once.

mod placer;

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec;
use alloc::vec::Vec;

use amdgpu_regs::RegSet;

use crate::groups::{Bonds, Groups, Misfit};
use crate::liveness::{Liveness, Span};
use crate::program::{File, Program};
use crate::taken::Taken;
use placer::Placer;

/// An order, a choice of groups, and how often they are placed. After each time, those that ended
/// too high move to the front. On shipped kernels, six times the work saves 0.5% more registers.
const ATTEMPTS: [(Order, usize, usize); 6] = [
    (Order::Width, 0, 2),
    (Order::Peak, 1, 2),
    (Order::Area, 0, 3),
    (Order::Peak, 0, 3),
    (Order::Area, 1, 3),
    (Order::Width, 1, 3),
];
const USUAL_ATTEMPTS: usize = 2;
/// Twice the largest file of registers. Packing takes time and room in proportion to what is live.
const MOST_PACKED: u32 = 2048;

/// The numbers of the registers of `file` in `set`.
pub fn numbers(set: &RegSet, file: File) -> impl Iterator<Item = u32> {
    let is_inside = move |reg: &amdgpu_regs::Reg| File::of(reg.bank()) == Some(file);
    set.iter().filter(is_inside).filter_map(|reg| reg.index())
}

/// One file, with all that is not for the allocator to choose.
pub struct Floor<'a> {
    program: &'a Program,
    liveness: &'a Liveness,
    bonds: &'a Bonds,
    file: File,
    webs: Vec<u32>,
    /// For each point, a moment. Only the points at which the most webs are live need their own.
    moments: Vec<u32>,
    fixed: Taken,
    named_count: u32,
    /// The most webs that are live at once, and where.
    pub peak: u32,
    pub peak_point: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Assignment {
    /// Each web of the file, and its register.
    pub places: Vec<(u32, u32)>,
    pub count: u32,
    /// The operands whose rules it breaks.
    pub misfits: Vec<Misfit>,
    copies: u32,
}

impl<'a> Floor<'a> {
    pub fn new(
        program: &'a Program,
        liveness: &'a Liveness,
        bonds: &'a Bonds,
        file: File,
    ) -> Option<Self> {
        let webs = Vec::from_iter(liveness.webs_in(file));
        if webs.is_empty() {
            return None;
        }
        let calls = program.clobbers.iter().map(|(instruction, set)| {
            let start = 2 * program.step_of[*instruction as usize] + 1;
            (
                Span {
                    start,
                    end: start + 1,
                },
                set,
            )
        });
        // Each point first counts the spans that start there, and in its high half those that end.
        let mut moments = vec![0_u64; 2 * program.steps.len() + 1];
        let spans = webs.iter().flat_map(|&web| liveness.spans(web)).copied();
        for span in spans.chain(calls.clone().map(|call| call.0)) {
            moments[span.start as usize] += 1;
            moments[span.end as usize] += 1 << 32;
        }
        let (mut moment, mut is_rising, mut live, mut peak) = (0, false, 0, (0, 0));
        let mut call_points = calls.clone().map(|call| call.0.start).peekable();
        let moments = Vec::from_iter((0..).zip(moments).map(|(point, changes)| {
            let (starts, ends) = (changes as u32, (changes >> 32) as u32);
            moment += u32::from(is_rising && ends != 0);
            is_rising = starts != 0 || is_rising && ends == 0;
            live = live + starts - ends;
            let webs = live - u32::from(call_points.next_if_eq(&point).is_some());
            peak = if webs > peak.0 { (webs, point) } else { peak };
            moment
        }));
        let mut floor = Self {
            program,
            liveness,
            bonds,
            file,
            webs: Vec::new(),
            moments,
            fixed: Taken::new(moment),
            named_count: 0,
            peak: peak.0,
            peak_point: peak.1,
        };
        for &web in webs
            .iter()
            .filter(|&&web| liveness.webs[web as usize].is_named())
        {
            let register = liveness.webs[web as usize].offset.into();
            floor.named_count = floor.named_count.max(register + 1);
            for &span in liveness.spans(web) {
                floor.fixed.add(register, floor.in_moments(span));
            }
        }
        for (span, set) in calls {
            let span = floor.in_moments(span);
            numbers(set, file).for_each(|register| floor.fixed.add(register, span));
        }
        Some(Self { webs, ..floor })
    }

    pub fn reserve(&mut self, register: u32) {
        self.fixed.reserve(register);
    }

    /// No assignment has fewer registers, unless it lets equal values share one.
    pub fn least(&self) -> u32 {
        self.peak.max(self.named_count)
    }

    #[inline]
    fn in_moments(&self, span: Span) -> Span {
        Span {
            start: self.moments[span.start as usize],
            end: self.moments[span.end as usize],
        }
    }

    /// The best assignment found. The search stops at one of `enough` registers, and goes on longer
    /// while it has none within `limit`. The first of `choices` has its copies merged, and the second not.
    pub fn assign(&self, choices: [&Groups; 2], enough: u32, limit: u32) -> Assignment {
        if self.peak > MOST_PACKED {
            return self.in_one_pass(choices[1]);
        }
        let enough = enough.max(self.least());
        let rank = |it: &Assignment| {
            (
                it.count > limit,
                it.misfits.len(),
                it.count.max(enough),
                it.copies,
            )
        };
        let mut best: Option<Assignment> = None;
        for (number, (order, choice, runs)) in ATTEMPTS.into_iter().enumerate() {
            let is_usable = best
                .as_ref()
                .is_some_and(|it| it.count <= limit && it.misfits.is_empty());
            if number >= USUAL_ATTEMPTS && is_usable {
                break;
            }
            let goal = if number >= USUAL_ATTEMPTS {
                enough.max(limit)
            } else {
                enough
            };
            let mut roots = self.sorted(choices[choice], order, limit);
            let mut placer = Placer::new(self, choices[choice]);
            for _ in 0..runs {
                let found = placer.run(&roots, enough);
                let is_done = found.count <= goal && found.misfits.is_empty();
                if best.as_ref().is_none_or(|best| rank(&found) < rank(best)) {
                    best = Some(found);
                }
                if is_done {
                    return best.unwrap_or_default();
                }
                roots.sort_by_key(|&root| placer.end_of(root) <= goal && !placer.is_stuck(root));
            }
        }
        best.unwrap_or_default()
    }

    /// Gives each group a place from its first point to its last, and then to the next of its width.
    /// That knows no rule, so it is only for spill slots, and for a count that is far past any limit.
    fn in_one_pass(&self, groups: &Groups) -> Assignment {
        let roots = self.webs.iter().filter(|&&web| groups.root(web) == web);
        let mut lives = Vec::from_iter(roots.map(|&root| {
            let hulls = groups.webs(root).map(|web| self.liveness.hull(web));
            let (start, end) = hulls.fold((u32::MAX, 0), |all, it| {
                (all.0.min(it.start), all.1.max(it.end))
            });
            (start, end, root)
        }));
        lives.sort_unstable();
        let (mut found, mut by_width) = (
            Assignment::default(),
            BTreeMap::<_, BTreeSet<(u32, u32)>>::new(),
        );
        for (start, end, root) in lives {
            let group = groups.of(root);
            let places = by_width.entry(group.width()).or_default();
            let free = places
                .first()
                .copied()
                .filter(|&(free_from, _)| free_from <= start);
            let first = free
                .and_then(|it| places.take(&it))
                .map_or(found.count, |it| it.1);
            places.insert((end.max(start), first));
            found.count = found.count.max(first + group.width());
            let place = |web| (web, first + (groups.shift(web) - group.low) as u32);
            found.places.extend(groups.webs(root).map(place));
        }
        found
    }

    /// Those whose operands allow only low registers always come first.
    fn sorted(&self, groups: &Groups, order: Order, limit: u32) -> Vec<u32> {
        let is_named = |web: u32| self.liveness.webs[web as usize].is_named();
        let roots = self
            .webs
            .iter()
            .filter(|&&web| groups.root(web) == web && !is_named(web));
        let mut keyed = Vec::with_capacity(self.webs.len());
        keyed.extend(roots.map(|&root| {
            let (mut start, mut end, mut area, mut follows_named) = (u32::MAX, 0, 1_u64, false);
            for web in groups.webs(root) {
                let spans = self.liveness.spans(web);
                start = start.min(spans.first().map_or(u32::MAX, |span| span.start));
                end = end.max(spans.last().map_or(0, |span| span.end));
                if order == Order::Area {
                    area += spans
                        .iter()
                        .map(|it| u64::from(it.end - it.start))
                        .sum::<u64>();
                }
                follows_named |= self
                    .bonds
                    .hints
                    .of(web)
                    .iter()
                    .any(|&other| is_named(other));
            }
            let (group, peak) = (groups.of(root), self.peak_point);
            let (size, time) = match order {
                Order::Width if follows_named => (u32::MAX, start),
                Order::Width => (group.width(), start),
                Order::Peak => (
                    group.width(),
                    start
                        .saturating_sub(peak)
                        .max((peak + 1).saturating_sub(end)),
                ),
                Order::Area => (area.ilog2() / 2, start),
            };
            let is_free = i64::from(group.highest + group.high) + 1 >= i64::from(limit);
            u128::from(is_free) << 96
                | u128::from(!size) << 64
                | u128::from(time) << 32
                | u128::from(root)
        }));
        keyed.sort_unstable();
        Vec::from_iter(keyed.into_iter().map(|key| key as u32))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    /// Those that are copied to or from a named register, then the widest, and then the earliest.
    Width,
    /// The widest, and then the nearest to the point where the most is live.
    Peak,
    /// Those that take far more room and time than others, and then the earliest.
    Area,
}
