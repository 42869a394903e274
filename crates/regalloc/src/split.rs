//! Splitting lives, where there are registers enough but no run of them is free for long enough.
//!
//! A cut is a copy of a dword to itself. That is right anywhere, and the next liveness finds two
//! webs wherever the cut really parts them.

use alloc::vec::Vec;

use crate::Access;
use crate::assign::Assignment;
use crate::graph::Lists;
use crate::groups::{Groups, Misfit};
use crate::liveness::{Liveness, Span};
use crate::program::{Insertion, Op, Program};

/// A named register cannot move, so whatever meets it must.
const NAMED_COST: usize = 4;

/// What would let the groups past a limit lie below it.
#[derive(Default)]
pub struct Splits {
    /// A step, and the web to cut before it.
    cuts: Vec<(u32, u32)>,
    pub misfits: Vec<Misfit>,
}

impl Splits {
    pub fn is_empty(&self) -> bool {
        self.cuts.is_empty() && self.misfits.is_empty()
    }

    /// For each group that ends past `limit`, finds the place below it with the fewest rivals, and
    /// cuts where they meet.
    pub fn add(
        &mut self,
        program: &Program,
        liveness: &Liveness,
        groups: &Groups,
        found: &Assignment,
        is_open: &[bool],
    ) {
        let limit = is_open.len() as u32;
        let inside = found.places.iter().filter(|it| it.1 < limit);
        let mut held = Vec::from_iter(inside.flat_map(|&(web, register)| {
            liveness
                .spans(web)
                .iter()
                .map(move |&span| (register, (span, web)))
        }));
        held.sort_unstable();
        let held = Lists::new(limit as usize, held.iter().copied());
        let outside = found.places.iter().filter(|it| it.1 >= limit);
        let mut roots = Vec::from_iter(outside.map(|it| groups.root(it.0)));
        roots.sort_unstable();
        roots.dedup();

        for root in roots {
            let (group, held) = (groups.of(root), &held);
            let register = move |origin: i32, web| (origin + groups.shift(web)) as u32;
            let meetings = |origin: i32| {
                let spans = groups
                    .webs(root)
                    .flat_map(|web| liveness.spans(web).iter().map(move |&it| (web, it)));
                spans.flat_map(move |(web, span)| {
                    let held = held.of(register(origin, web));
                    let later = &held[held.partition_point(|it| it.0.end <= span.start)..];
                    let rivals = later.iter().take_while(move |it| it.0.start < span.end);
                    rivals.filter(move |it| groups.root(it.1) != root).map(
                        move |&(other, rival)| {
                            let (start, end) =
                                (span.start.max(other.start), span.end.min(other.end));
                            ([web, rival], Span { start, end })
                        },
                    )
                })
            };
            let origins =
                group.lowest.max(-group.low)..=group.highest.min(limit as i32 - 1 - group.high);
            let origins = origins.filter(|&origin| {
                group.starts >> origin.rem_euclid(8) & 1 == 1
                    && groups
                        .webs(root)
                        .all(|web| is_open[register(origin, web) as usize])
            });
            let cost = |([_, rival], _): ([u32; 2], Span)| match liveness.webs[rival as usize]
                .is_named()
            {
                true => NAMED_COST,
                false => groups.of(rival).width().ilog2() as usize + 1,
            };
            let Some(origin) =
                origins.min_by_key(|&origin| meetings(origin).map(cost).sum::<usize>())
            else {
                self.shatter(program, liveness, groups, root);
                continue;
            };
            for (webs, span) in meetings(origin) {
                for step in [span.start / 2, span.end.div_ceil(2)] {
                    let webs = webs.into_iter().filter(|&web| {
                        !liveness.webs[web as usize].is_named()
                            && liveness.is_live_before(web, step)
                    });
                    self.cuts.extend(webs.map(|web| (step, web)));
                }
            }
        }
    }

    /// Frees the webs of a group that is wider than the file from each other.
    fn shatter(&mut self, program: &Program, liveness: &Liveness, groups: &Groups, root: u32) {
        let touches = groups.webs(root).flat_map(|web| liveness.touches(web));
        self.misfits.extend(touches.filter_map(|touch| {
            let dwords = u32::from(program.ops[touch.op as usize].dwords);
            (dwords > 1 && dwords < groups.of(root).width()).then_some(Misfit {
                step: touch.step,
                op: touch.op,
            })
        }));
    }

    pub fn apply(mut self, program: &mut Program, liveness: &Liveness) {
        self.cuts.sort_unstable();
        self.cuts.dedup();
        let mut insertions = Vec::from_iter(self.cuts.into_iter().map(|(step, web)| {
            let web = &liveness.webs[web as usize];
            let op = Op::new(web.variable, web.offset, 1, Access::Read);
            Insertion {
                position: 2 * step,
                step: program.copy(op, op),
            }
        }));
        crate::groups::isolate(program, self.misfits, &mut insertions);
        program.insert(insertions);
    }
}
