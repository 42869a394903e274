//! For each generation, a tree from an instruction's bits to the few rows that it may be.
//!
//! A node is one number. A branch has bit 31 set, the first bit to look at from bit 24, how many
//! from bit 20, and its first child below that. A leaf has a count from bit 20, and its first row.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Entry;
use super::pool::numbers;
use crate::opcodes::row::Form;

/// The families of each tree, by the start of their names.
const GENERATIONS: [&[&str]; 6] = [
    &["gfx6", "gfx7"],
    &["gfx8"],
    &["gfx9"],
    &["gfx10"],
    &["gfx11"],
    &["gfx12"],
];
/// Every format is told from the others by the top nine bits of its first dword.
const ROOT: Window = Window {
    shift: 23,
    width: 9,
};
const WIDEST: u32 = 8;
/// A list this short is searched faster than it is split.
const SHORT: usize = 1;
/// No lower source code marks DPP or SDWA. The decoder has the same number.
const FIRST_MARK: u8 = 232;

/// Each generation has a tree of each kind.
#[derive(Clone, Copy, PartialEq)]
enum Group {
    /// For a low byte under [`FIRST_MARK`], so that a plain VOP2 need not be tried as DPP and SDWA first.
    Unmarked,
    FirstHalves,
    SecondHalves,
}

impl Group {
    fn has(self, form: &Form) -> bool {
        let is_marked = (form.bits & form.mask) as u8 >= FIRST_MARK;
        form.has("dual-y") == (self == Self::SecondHalves) && !(is_marked && self == Self::Unmarked)
    }
}

#[derive(Clone, Copy)]
struct Window {
    shift: u32,
    width: u32,
}

impl Window {
    fn of(self, bits: u128) -> usize {
        (bits >> self.shift) as usize % (1 << self.width)
    }
}

struct Trees<'a> {
    entries: &'a [Entry],
    nodes: Vec<usize>,
    rows: Vec<usize>,
    known: BTreeMap<Vec<usize>, usize>,
}

impl Trees<'_> {
    /// Of the bits that all these rows fix, the ones that split them best for their room.
    fn best_window(&self, rows: &[usize]) -> Option<Window> {
        let fixed = rows
            .iter()
            .fold(u128::MAX, |mask, &row| mask & self.entries[row].form.mask);
        let all = (1..=WIDEST)
            .flat_map(|width| (0..=64 - width).map(move |shift| Window { shift, width }));
        let cost = |window: &Window| {
            let mut counts = vec![0_usize; 1 << window.width];
            rows.iter()
                .for_each(|&row| counts[window.of(self.entries[row].form.bits)] += 1);
            counts.iter().map(|count| count * count).sum::<usize>() + counts.len()
        };
        let usable = all.filter(|window| window.of(!fixed) == 0 && rows.len() > SHORT);
        usable
            .min_by_key(cost)
            .filter(|window| cost(window) < rows.len() * rows.len())
    }

    fn branch(&mut self, rows: &[usize], window: Window) -> usize {
        let first = self.nodes.len();
        self.nodes.resize(first + (1 << window.width), 0);
        for value in 0..1 << window.width {
            let fits = |&&row: &&usize| {
                let form = &self.entries[row].form;
                (window.of(form.bits) ^ value) & window.of(form.mask) == 0
            };
            self.nodes[first + value] = self.node(rows.iter().filter(fits).copied().collect());
        }
        1 << 31 | (window.shift as usize) << 24 | (window.width as usize) << 20 | first
    }

    fn node(&mut self, rows: Vec<usize>) -> usize {
        if let Some(&node) = self.known.get(&rows) {
            return node;
        }
        let node = match self.best_window(&rows) {
            Some(window) => self.branch(&rows, window),
            None => {
                self.rows.extend(&rows);
                rows.len() << 20 | (self.rows.len() - rows.len())
            }
        };
        self.known.insert(rows, node);
        node
    }
}

pub fn source(entries: &[Entry]) -> String {
    let mut trees = Trees {
        entries,
        nodes: Vec::new(),
        rows: Vec::new(),
        known: BTreeMap::from([(Vec::new(), 0)]),
    };
    let mut decoded: Vec<_> = (0..entries.len())
        .filter(|&row| !entries[row].is_short && !entries[row].form.has("not-decoded"))
        .collect();
    // Where two fit, the longer is meant, or else the one with more fixed bits: `saddr` of 127 is `off`, and `src0` of 250 is DPP.
    decoded
        .sort_by_key(|&row| Reverse((entries[row].form.size, entries[row].form.mask.count_ones())));
    let mut roots = Vec::new();
    for group in [Group::Unmarked, Group::FirstHalves, Group::SecondHalves] {
        for starts in GENERATIONS {
            let is_own = |entry: &Entry| {
                entry
                    .families
                    .iter()
                    .any(|it| starts.iter().any(|start| it.starts_with(start)))
            };
            let rows = decoded
                .iter()
                .filter(|&&row| is_own(&entries[row]) && group.has(&entries[row].form));
            let rows: Vec<_> = rows.copied().collect();
            roots.push(if group == Group::SecondHalves {
                trees.node(rows)
            } else {
                trees.branch(&rows, ROOT)
            });
        }
    }
    [
        numbers("ROOTS", "u32", &roots),
        numbers("NODES", "u32", &trees.nodes),
        numbers("CANDIDATES", "u16", &trees.rows),
    ]
    .concat()
}
