//! Where a spilled web may be in a register after all.

use alloc::vec::Vec;
use core::cmp::Reverse;

use super::pressure::Pressure;
use super::{Home, Spilled, Spiller, Stay, holds, outside};
use crate::liveness::Span;

impl Spiller<'_> {
    /// The stays that `web` could have around the innermost loops that touch it, or around the
    /// outermost. They are in order, and apart.
    pub(super) fn possible_stays(&self, web: u32, is_constant: bool, innermost: bool) -> Vec<Stay> {
        let (facts, touches) = (
            &self.liveness.webs[web as usize],
            self.liveness.touches(web),
        );
        let (mut stays, mut last) = (Vec::<Stay>::new(), None);
        for touch in touches {
            let number = self.loops.regions_of[touch.segment as usize][usize::from(innermost)];
            let Some(number) = number.filter(|&it| last.replace(it) != Some(it)) else {
                continue;
            };
            let region = &self.loops.regions[number as usize];
            let steps = region.steps.clone();
            let [first, end] =
                [steps.start, steps.end].map(|step| touches.partition_point(|it| it.step < step));
            let inside = &touches[first..end];
            // Where lanes come and go, the moves at the ends must carry all of them.
            let all_lanes = facts.file.has_lanes()
                && (region.sets_exec || inside.iter().any(|it| it.all_lanes));
            if (facts.is_alone || !all_lanes)
                && !(is_constant && inside.iter().any(|it| it.writes))
                && stays
                    .last()
                    .is_none_or(|stay| stay.steps.end <= steps.start)
            {
                stays.push(Stay { steps, all_lanes });
            }
        }
        stays
    }

    /// Keeps webs in registers through the loops that touch them and have room, inner loops first.
    pub(super) fn stay_through_loops(
        &self,
        spilled: &mut [Spilled],
        pressure: &mut Pressure,
        room: i32,
    ) {
        let mut gaps = Vec::new();
        for innermost in [true, false] {
            for Spilled {
                web, home, stays, ..
            } in &mut *spilled
            {
                for stay in self.possible_stays(*web, matches!(home, Home::Constant(_)), innermost)
                {
                    let whole = [stay.span()];
                    let [Span { start, end }] = whole;
                    let first = stays.partition_point(|it| it.span().end <= start);
                    let met = first..stays.partition_point(|it| it.span().start < end);
                    if stays[met.clone()]
                        .iter()
                        .any(|it| it.span().start < start || it.span().end > end)
                    {
                        continue;
                    }
                    let spans = if stay.all_lanes {
                        &whole
                    } else {
                        self.liveness.spans(*web)
                    };
                    let spans = &spans[spans.partition_point(|it| it.end <= start)..];
                    gaps.clear();
                    for span in spans.iter().take_while(|span| span.start < end) {
                        let (start, end) = (span.start.max(start), span.end.min(end));
                        self.gaps(*web, &[Span { start, end }], |gap| {
                            outside(gap, stays, |it| gaps.push(it))
                        });
                    }
                    if pressure.claim(&gaps, room) {
                        stays.splice(met, [stay]);
                    }
                }
            }
        }
    }

    /// Keeps webs in registers from one touch to the next of its segment, deep and short gaps first.
    pub(super) fn stay_between_uses(
        &self,
        spilled: &mut [Spilled],
        pressure: &mut Pressure,
        room: i32,
    ) {
        let (depths, mut gaps) = (self.loops.depths(|_| true), Vec::new());
        for (index, it) in spilled.iter().enumerate() {
            for (place, pair) in (1..).zip(self.liveness.touches(it.web).windows(2)) {
                let (start, end) = (self.points_of(&pair[0]).end, self.points_of(&pair[1]).start);
                if pair[0].segment == pair[1].segment
                    && pair[0].step != pair[1].step
                    && pair[1].live_before != 0
                    && !(pair[0].writes && matches!(it.home, Home::Constant(_)))
                    && !pair.iter().any(|touch| holds(&it.stays, touch.step))
                {
                    let depth = Reverse(depths[pair[0].segment as usize]);
                    gaps.push((depth, end - start, Span { start, end }, index, place));
                }
            }
        }
        gaps.sort_unstable();
        for (_, _, gap, index, place) in gaps {
            spilled[index].is_kept[place] = room > 0 && pressure.claim(&[gap], room);
        }
    }
}
