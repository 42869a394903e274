//! Which webs to spill.

use alloc::collections::BinaryHeap;
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::pressure::{accumulate, add_span};
use super::{Spiller, holds, outside};
use crate::Spilling;
use crate::liveness::Span;
use crate::program::File;

/// The cheapest is the least: a constant, then what the deepest crowded loops would not have to
/// move, and then what frees the most for the fewest moves.
type Price = (bool, i32, u64);

impl Spiller<'_> {
    /// Webs to spill, the cheapest first, so that no more than `room` are live anywhere if that can be.
    ///
    /// A first pass leaves each web in its register through the loops that touch it, and so finds
    /// what can be done with moves outside them. A second does the rest.
    pub(super) fn choose(&self, file: File, points: &[i32], room: i32) -> Vec<u32> {
        let mut chosen = Vec::new();
        self.relieve(file, points, room, true, &mut chosen);
        if !self.loops.regions.is_empty() {
            let points = self.without(points, chosen.iter().map(|it| it.1));
            self.relieve(file, &points, room, false, &mut chosen);
        }
        chosen.sort_unstable();
        Vec::from_iter(chosen.into_iter().map(|it| it.1))
    }

    /// The pressure that is left if `webs` are in registers only where they are touched.
    pub(super) fn without(&self, points: &[i32], webs: impl Iterator<Item = u32>) -> Vec<i32> {
        let mut left = vec![0; points.len()];
        for web in webs {
            self.gaps(web, self.liveness.spans(web), |gap| {
                add_span(&mut left, gap, -1)
            });
        }
        accumulate(&mut left);
        left.iter_mut()
            .zip(points)
            .for_each(|(left, live)| *left += live);
        left
    }

    /// Goes through the points, and at each crowded one takes the cheapest webs that would leave it.
    fn relieve(
        &self,
        file: File,
        points: &[i32],
        room: i32,
        spares_loops: bool,
        chosen: &mut Vec<(Price, u32)>,
    ) {
        let mut is_chosen = vec![false; self.liveness.webs.len()];
        chosen.iter().for_each(|it| is_chosen[it.1 as usize] = true);
        let (by_web, prices) = self.offers(file, points, room, spares_loops);
        let mut gaps = by_web.clone();
        gaps.sort_unstable_by_key(|gap| gap.1.start);
        let (mut gaps, mut open) = (gaps.into_iter().peekable(), BinaryHeap::new());
        let (mut changes, mut gone) = (vec![0; points.len()], 0);
        for (point, &live) in (0..).zip(points) {
            gone += changes[point as usize];
            while let Some((web, gap)) = gaps.next_if(|gap| gap.1.start <= point) {
                open.push(Reverse((prices[web as usize], web, gap.end)));
            }
            while live - gone > room
                && let Some(Reverse((price, web, end))) = open.pop()
            {
                if end > point && !core::mem::replace(&mut is_chosen[web as usize], true) {
                    chosen.push((price, web));
                    gone += 1;
                    let own = by_web[by_web.partition_point(|it| it.0 < web)..].iter();
                    own.take_while(|it| it.0 == web)
                        .for_each(|it| add_span(&mut changes, it.1, 1));
                }
            }
        }
    }

    /// The crowded spans that each web would leave if it were spilled, in order of web, and each web's price.
    fn offers(
        &self,
        file: File,
        points: &[i32],
        room: i32,
        spares_loops: bool,
    ) -> (Vec<(u32, Span)>, Vec<Price>) {
        let mut crowded_before = vec![0_u32; points.len() + 1];
        for (point, &live) in points.iter().enumerate() {
            crowded_before[point + 1] = crowded_before[point] + u32::from(live > room);
        }
        let crowded =
            |span: Span| crowded_before[span.end as usize] - crowded_before[span.start as usize];
        if crowded_before[points.len()] == 0 {
            return Default::default();
        }
        let depths = self.loops.depths(|range| {
            let [start, end] = [range.start, range.end]
                .map(|it| 2 * self.program.segments[it as usize].first_step);
            crowded(Span { start, end }) != 0
        });
        let may_move = match file {
            File::Agpr => self.options.spilling == Spilling::ToScratch,
            _ => self.options.spilling != Spilling::Forbidden,
        };
        let (mut gaps, mut prices) = (Vec::new(), vec![Price::default(); self.liveness.webs.len()]);
        for web in self.liveness.webs_in(file) {
            let is_constant = self.constant(web).is_some();
            if self.liveness.webs[web as usize].is_named() || !is_constant && !may_move {
                continue;
            }
            let stays = match spares_loops && !is_constant {
                true => self.possible_stays(web, false, true),
                false => Vec::new(),
            };
            let mut gain = 0;
            self.gaps(web, self.liveness.spans(web), |gap| {
                outside(gap, &stays, |gap| {
                    gaps.extend((crowded(gap) != 0).then_some((web, gap)));
                    gain += u64::from(crowded(gap));
                });
            });
            let depths = self.liveness.touches(web).iter().map(|touch| {
                (depths[touch.segment as usize] - i32::from(holds(&stays, touch.step))).max(0)
            });
            let moves: u64 = depths.clone().map(|depth| 1 << (3 * depth.min(4))).sum();
            prices[web as usize] = (
                !is_constant,
                depths.max().unwrap_or(0),
                (moves << 24) / gain.max(1),
            );
        }
        (gaps, prices)
    }
}
