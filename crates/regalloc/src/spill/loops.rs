//! Loops, as stretches of the code from the target of a backward jump to that jump.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use crate::program::Program;

/// Steps that a wave enters only at the first, and leaves only to the one after the last.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub steps: Range<u32>,
    pub sets_exec: bool,
}

pub struct Loops {
    /// The segments of each, in order of the first.
    pub ranges: Vec<Range<u32>>,
    /// For each segment, the regions around its outermost and its innermost loop.
    pub regions_of: Vec<[Option<u32>; 2]>,
    pub regions: Vec<Region>,
}

impl Loops {
    pub fn new(program: &Program) -> Self {
        let count = program.segment_count();
        let mut ends = vec![0; count];
        // For each segment, the least and greatest that lead to it, and then that it leads to.
        let mut reach = vec![[u32::MAX, 0, u32::MAX, 0]; count + 1];
        for jump in &program.jumps {
            if jump.to <= jump.from {
                ends[jump.to as usize] = jump.from + 1;
            }
            for (at, first, other) in [(jump.to, 0, jump.from), (jump.from, 2, jump.to)] {
                let reach = &mut reach[at as usize];
                (reach[first], reach[first + 1]) =
                    (reach[first].min(other), reach[first + 1].max(other));
            }
        }
        let mut loops = Self {
            ranges: Vec::from_iter(
                (0..)
                    .zip(ends)
                    .filter(|it| it.1 != 0)
                    .map(|(start, end)| start..end),
            ),
            regions_of: vec![[None; 2]; count],
            regions: Vec::new(),
        };
        let mut outer_end = 0;
        for (index, range) in loops.ranges.iter().enumerate() {
            let is_outermost = range.start >= outer_end;
            let is_innermost = loops
                .ranges
                .get(index + 1)
                .is_none_or(|next| next.start >= range.end);
            outer_end = outer_end.max(range.end);
            let region = (is_outermost || is_innermost).then(|| around(program, range, &reach));
            if let Some(region) = region.flatten() {
                let number = Some(loops.regions.len() as u32);
                for [outer, inner] in
                    &mut loops.regions_of[range.start as usize..range.end as usize]
                {
                    *outer = if is_outermost { number } else { *outer };
                    *inner = if is_innermost { number } else { *inner };
                }
                loops.regions.push(region);
            }
        }
        loops
    }

    /// For each segment, how many of the loops that `counts` accepts it is in.
    pub fn depths(&self, counts: impl Fn(&Range<u32>) -> bool) -> Vec<i32> {
        let mut depths = vec![0; self.regions_of.len() + 1];
        for range in self.ranges.iter().filter(|range| counts(range)) {
            depths[range.start as usize] += 1;
            depths[range.end as usize] -= 1;
        }
        for segment in 1..depths.len() {
            depths[segment] += depths[segment - 1];
        }
        depths
    }
}

/// The least region that holds a loop, unless it is far longer. It starts at the last step of one
/// segment, so that code can stand before it, and ends before the first step of another.
fn around(program: &Program, range: &Range<u32>, reach: &[[u32; 4]]) -> Option<Region> {
    const ROUNDS: usize = 8;
    let count = program.segment_count() as u32;
    let is_empty = |segment: u32| segment < count && program.steps_of(segment as usize).is_empty();
    let (mut first, mut end) = (range.start.checked_sub(1)?, range.end);
    for _ in 0..ROUNDS {
        let before = (first, end);
        for segment in before.0..before.1 {
            let ([least_in, most_in, ..], [.., least_out, most_out]) =
                (reach[segment as usize + 1], reach[segment as usize]);
            first = first.min(least_in).min(least_out.checked_sub(1)?);
            end = end.max(most_in + 1).max(most_out);
        }
        first = first.checked_sub(is_empty(first).into())?;
        end += u32::from(is_empty(end));
        if end - first > 2 * range.len() as u32 + 16 {
            break;
        }
        if (first, end) == before {
            let segments = &program.segments[first as usize..end as usize];
            return Some(Region {
                steps: program.steps_of(first as usize).end - 1
                    ..program.segments[end as usize].first_step,
                sets_exec: segments.iter().any(|segment| segment.sets_exec),
            });
        }
    }
    None
}
