//! How many registers of one file are in use at each point, as values leave and come back.

use alloc::vec;
use alloc::vec::Vec;

use crate::liveness::Span;

/// A binary tree. Each node has what was added to all of its points, and its fullest point.
pub struct Pressure {
    leaves: usize,
    added: Vec<i32>,
    most: Vec<i32>,
}

impl Pressure {
    pub fn new(points: &[i32]) -> Self {
        let leaves = points.len().next_power_of_two();
        let mut most = vec![0; 2 * leaves];
        most[leaves..][..points.len()].copy_from_slice(points);
        for node in (1..leaves).rev() {
            most[node] = most[2 * node].max(most[2 * node + 1]);
        }
        Self {
            leaves,
            added: vec![0; 2 * leaves],
            most,
        }
    }

    /// Adds one to each of `spans`, unless that would take any point past `room`.
    pub fn claim(&mut self, spans: &[Span], room: i32) -> bool {
        let fits = spans.iter().all(|&span| self.peak(span) < room);
        for &span in spans.iter().filter(|_| fits) {
            self.add(1, 0, self.leaves as u32, span);
        }
        fits
    }

    pub fn peak(&self, span: Span) -> i32 {
        self.peak_under(1, 0, self.leaves as u32, span)
    }

    fn peak_under(&self, node: usize, start: u32, end: u32, span: Span) -> i32 {
        if span.end <= start || end <= span.start || span.start >= span.end {
            return i32::MIN / 2;
        }
        if span.start <= start && end <= span.end {
            return self.most[node];
        }
        let middle = start.midpoint(end);
        let left = self.peak_under(2 * node, start, middle, span);
        self.added[node] + left.max(self.peak_under(2 * node + 1, middle, end, span))
    }

    fn add(&mut self, node: usize, start: u32, end: u32, span: Span) {
        if span.start <= start && end <= span.end {
            self.added[node] += 1;
            self.most[node] += 1;
        } else if span.start < end && start < span.end {
            let middle = start.midpoint(end);
            self.add(2 * node, start, middle, span);
            self.add(2 * node + 1, middle, end, span);
            self.most[node] = self.added[node] + self.most[2 * node].max(self.most[2 * node + 1]);
        }
    }
}

/// Turns the change at each point into the count there.
pub fn accumulate(changes: &mut [i32]) {
    for point in 1..changes.len() {
        changes[point] += changes[point - 1];
    }
}

pub fn add_span(changes: &mut [i32], span: Span, amount: i32) {
    changes[span.start as usize] += amount;
    changes[span.end as usize] -= amount;
}
