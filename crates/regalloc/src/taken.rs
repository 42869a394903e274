//! Which registers are taken during a span of time.
//!
//! Two spans overlap if one starts inside the other. So each moment has two sets of registers:
//! those whose spans cover it, and those whose spans start at it. Each coarser level has the same
//! for eight times as long, which makes both adding and asking logarithmic.

use alloc::vec;
use alloc::vec::Vec;

use crate::liveness::Span;

const FAN_OUT_BITS: u32 = 3;
const FAN_OUT: u32 = 1 << FAN_OUT_BITS;

#[derive(Clone, Copy, Default)]
struct Cell {
    covering: u64,
    starting: u64,
}

/// 64 registers.
#[derive(Clone)]
struct Layer {
    always: u64,
    cells: Vec<Cell>,
}

#[derive(Clone)]
pub struct Taken {
    /// Where each level starts among a layer's cells, and then how many there are.
    levels: [u32; 13],
    level_count: usize,
    layers: Vec<Layer>,
}

impl Taken {
    pub fn new(moments: u32) -> Self {
        let (mut levels, mut level_count, mut len) = ([0; 13], 0, moments + 1);
        loop {
            levels[level_count + 1] = levels[level_count] + len;
            level_count += 1;
            if len <= FAN_OUT {
                break;
            }
            len = len.div_ceil(FAN_OUT);
        }
        Self {
            levels,
            level_count,
            layers: Vec::new(),
        }
    }

    /// Every register from 64 times this on is free.
    pub fn layer_count(&self) -> usize {
        self.layers.len()
    }

    #[inline]
    fn grow_to(&mut self, layer: usize) {
        while self.layers.len() <= layer {
            self.layers.push(Layer {
                always: 0,
                cells: vec![Cell::default(); self.levels[self.level_count] as usize],
            });
        }
    }

    pub fn reserve(&mut self, register: u32) {
        self.grow_to(register as usize / 64);
        self.layers[register as usize / 64].always |= 1 << (register % 64);
    }

    /// The registers of a layer that are never free.
    #[inline]
    pub fn reserved(&self, layer: usize) -> u64 {
        self.layers.get(layer).map_or(0, |layer| layer.always)
    }

    #[inline]
    pub fn add(&mut self, register: u32, span: Span) {
        let (layer, bit) = (register as usize / 64, 1 << (register % 64));
        self.grow_to(layer);
        let (levels, cells) = (
            &self.levels[..self.level_count],
            &mut self.layers[layer].cells,
        );
        around(levels, span.start, |cell| cells[cell].starting |= bit);
        inside(levels, span, |cell| cells[cell].covering |= bit);
    }

    /// The registers of a layer that are taken at any moment of `span`.
    #[inline]
    pub fn during(&self, layer: usize, span: Span) -> u64 {
        let (levels, cells) = (&self.levels[..self.level_count], &self.layers[layer].cells);
        let mut taken = 0;
        around(levels, span.start, |cell| taken |= cells[cell].covering);
        inside(levels, span, |cell| taken |= cells[cell].starting);
        taken
    }
}

/// Visits the cell of each level that holds `moment`.
#[inline]
fn around(levels: &[u32], mut moment: u32, mut visit: impl FnMut(usize)) {
    for level in levels {
        visit((level + moment) as usize);
        moment >>= FAN_OUT_BITS;
    }
}

/// Visits the fewest cells that make up `span`.
#[inline]
fn inside(levels: &[u32], Span { mut start, mut end }: Span, mut visit: impl FnMut(usize)) {
    for level in levels {
        let (first, last) = (start.div_ceil(FAN_OUT), end / FAN_OUT);
        if first >= last {
            return (start..end).for_each(|cell| visit((level + cell) as usize));
        }
        (start..first * FAN_OUT).for_each(|cell| visit((level + cell) as usize));
        (last * FAN_OUT..end).for_each(|cell| visit((level + cell) as usize));
        (start, end) = (first, last);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_register_is_taken_exactly_where_spans_overlap() {
        for moments in [1, 7, 8, 63, 64, 75] {
            let spans = || {
                (0..moments)
                    .flat_map(|start| (start + 1..=moments).map(move |end| Span { start, end }))
            };
            for held in spans().step_by(7) {
                let mut taken = Taken::new(moments);
                taken.add(70, held);
                for asked in spans() {
                    let overlaps = held.start < asked.end && asked.start < held.end;
                    assert_eq!(taken.during(1, asked), u64::from(overlaps) << 6);
                }
            }
        }
    }
}
