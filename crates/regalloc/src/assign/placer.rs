//! Placing groups in one order.

use alloc::vec;
use alloc::vec::Vec;

use super::{Assignment, Floor};
use crate::Rule;
use crate::groups::{Groups, Misfit};
use crate::program::Link;
use crate::taken::Taken;

const UNPLACED: i32 = i32::MIN;

pub(super) struct Placer<'a> {
    floor: &'a Floor<'a>,
    groups: &'a Groups,
    taken: Taken,
    /// By root.
    origins: Vec<i32>,
    /// By root: what its origin can still be modulo 8, given the banks of the groups placed so far.
    /// Empty if nothing has a rule about banks.
    residues: Vec<u8>,
    undo: Vec<(u32, u8)>,
    /// A bit for each register at which the group being placed cannot start.
    blocked: Vec<u64>,
    links: Vec<&'a Link>,
    stuck: Vec<u32>,
}

impl<'a> Placer<'a> {
    pub(super) fn new(floor: &'a Floor<'a>, groups: &'a Groups) -> Self {
        Self {
            floor,
            groups,
            taken: Taken::new(0),
            origins: vec![UNPLACED; floor.liveness.webs.len()],
            residues: Vec::new(),
            undo: Vec::new(),
            blocked: Vec::new(),
            links: Vec::new(),
            stuck: Vec::new(),
        }
    }

    pub(super) fn end_of(&self, root: u32) -> u32 {
        (self.origins[root as usize] + self.groups.of(root).high + 1) as u32
    }

    pub(super) fn is_stuck(&self, root: u32) -> bool {
        self.stuck.binary_search(&root).is_ok()
    }

    #[inline]
    fn place_of(&self, web: u32) -> Option<i32> {
        let origin = self.origins[self.groups.root(web) as usize];
        (origin != UNPLACED).then(|| origin + self.groups.shift(web))
    }

    pub(super) fn run(&mut self, roots: &[u32], enough: u32) -> Assignment {
        let (floor, groups) = (self.floor, self.groups);
        self.taken = floor.fixed.clone();
        self.stuck.clear();
        if floor
            .program
            .links
            .iter()
            .any(|it| matches!(it.rule, Rule::OtherBank { .. }))
        {
            let webs = 0..floor.liveness.webs.len() as u32;
            self.residues = Vec::from_iter(webs.map(|web| groups.of(web).starts));
        }
        roots
            .iter()
            .for_each(|&root| self.origins[root as usize] = UNPLACED);
        for &web in &floor.webs {
            let named = &floor.liveness.webs[web as usize];
            if named.is_named() {
                self.origins[web as usize] = named.offset.into();
                self.settle(web, named.offset.into());
            }
        }
        let mut found = Assignment {
            count: floor.named_count,
            ..Assignment::default()
        };
        for &root in roots {
            self.block(root);
            let origin = match self.choose(root, enough.max(found.count)) {
                Some(origin) => origin,
                None => self.force(root, &mut found.misfits),
            };
            self.origins[root as usize] = origin;
            found.count = found.count.max(self.end_of(root));
            for web in groups.webs(root) {
                for &span in floor.liveness.spans(web) {
                    self.taken
                        .add((origin + groups.shift(web)) as u32, floor.in_moments(span));
                }
            }
        }
        self.stuck.sort_unstable();
        let place = |web| self.place_of(web).unwrap_or_default() as u32;
        found.places = Vec::from_iter(floor.webs.iter().map(|&web| (web, place(web))));
        let pairs = floor
            .bonds
            .pairs
            .iter()
            .filter(|it| floor.liveness.webs[it[0] as usize].file == floor.file);
        found.copies = pairs.filter(|&&[a, b]| place(a) != place(b)).count() as u32;
        found
    }

    /// Finds the starts that are taken, and the links of the group.
    fn block(&mut self, root: u32) {
        let (floor, low) = (self.floor, self.groups.of(root).low);
        self.blocked.clear();
        self.blocked.resize(self.taken.layer_count(), 0);
        self.links.clear();
        for web in self.groups.webs(root) {
            let shift = (self.groups.shift(web) - low) as usize;
            let (words, bits) = (shift / 64, shift % 64);
            for layer in words..self.blocked.len() {
                let mut taken = self.taken.reserved(layer);
                for &span in floor.liveness.spans(web) {
                    taken |= self.taken.during(layer, floor.in_moments(span));
                }
                self.blocked[layer - words] |= taken >> bits;
                if bits != 0 && layer > words {
                    self.blocked[layer - words - 1] |= taken << (64 - bits);
                }
            }
            let links = floor.bonds.links.of(web).iter();
            self.links
                .extend(links.map(|&link| &floor.program.links[link as usize]));
        }
    }

    /// The least origin from `origin` on that is free, and is one of `residues` modulo 8.
    #[inline]
    fn next_free(&self, root: u32, origin: i32, residues: u8) -> i32 {
        let low = self.groups.of(root).low;
        let allowed = u64::from_ne_bytes([residues.rotate_left(low.rem_euclid(8) as u32); 8]);
        let mut start = (origin + low).max(0) as usize;
        loop {
            let blocked = self.blocked.get(start / 64).unwrap_or(&0);
            let free = (allowed & !blocked) >> (start % 64);
            if free != 0 {
                return (start as u32 + free.trailing_zeros()) as i32 - low;
            }
            start = (start | 63) + 1;
        }
    }

    /// The links to placed groups that `origin` would break.
    fn broken(&self, root: u32, origin: i32) -> impl Iterator<Item = &'a Link> {
        let place = move |web| match self.groups.root(web) == root {
            true => Some(origin + self.groups.shift(web)),
            false => self.place_of(web),
        };
        let (program, liveness) = (self.floor.program, self.floor.liveness);
        self.links.iter().copied().filter(move |link| {
            match link.webs(program, liveness).map(place) {
                [Some(a), Some(b)] => !link.holds(program, [a, b]),
                _ => false,
            }
        })
    }

    /// An origin that breaks no rule: one that spares a copy and ends within `room`, or else the lowest.
    fn choose(&mut self, root: u32, room: u32) -> Option<i32> {
        let (groups, floor) = (self.groups, self.floor);
        let group = groups.of(root);
        for web in groups.webs(root).filter(|_| !floor.bonds.pairs.is_empty()) {
            for &other in floor.bonds.hints.of(web) {
                let Some(origin) = self.place_of(other).map(|it| it - groups.shift(web)) else {
                    continue;
                };
                if (group.lowest..=group.highest).contains(&origin)
                    && origin + group.high < room as i32
                    && self.next_free(root, origin, group.starts) == origin
                    && self.broken(root, origin).next().is_none()
                    && self.settle(root, origin)
                {
                    return Some(origin);
                }
            }
        }
        if self.links.is_empty() {
            let origin = self.next_free(root, group.lowest, group.starts);
            return (origin <= group.highest).then_some(origin);
        }
        // Past all that is taken, one more page holds every kind of place.
        let last = group
            .highest
            .min(64 * self.blocked.len() as i32 + 256 - group.low);
        let open = self
            .residues
            .get(root as usize)
            .copied()
            .unwrap_or(group.starts);
        for (mut residues, looks_ahead) in [(open, true), (group.starts, false)] {
            let mut origin = group.lowest;
            while residues != 0 {
                origin = self.next_free(root, origin, residues);
                if origin > last {
                    break;
                }
                let worst = self
                    .broken(root, origin)
                    .map(|it| matches!(it.rule, Rule::OtherBank { .. }))
                    .max();
                match worst {
                    None if self.settle(root, origin) || !looks_ahead => return Some(origin),
                    None | Some(true) => residues &= !(1 << origin.rem_euclid(8)),
                    Some(false) => origin += 1,
                }
            }
        }
        None
    }

    /// A free origin that breaks few rules. The operands of those will have to be copied.
    fn force(&mut self, root: u32, misfits: &mut Vec<Misfit>) -> i32 {
        let (group, floor) = (self.groups.of(root), self.floor);
        let residues = (0..8)
            .map(|residue| group.starts & 1 << residue)
            .filter(|&it| it != 0);
        let origins = residues.map(|residue| self.next_free(root, group.lowest, residue));
        let origin = origins.min_by_key(|&origin| (self.broken(root, origin).count(), origin));
        let origin = origin.unwrap_or_default();
        misfits.extend(
            self.broken(root, origin)
                .filter_map(|link| link.misfit(floor.program)),
        );
        for web in self.groups.webs(root) {
            let offset = floor.liveness.webs[web as usize].offset;
            misfits.extend(floor.liveness.touches(web).iter().filter_map(|touch| {
                let op = &floor.program.ops[touch.op as usize];
                let is_too_high = origin + self.groups.shift(web) > op.highest.into();
                (op.offset == offset && is_too_high).then_some(Misfit {
                    step: touch.step,
                    op: touch.op,
                })
            }));
        }
        self.stuck.push(root);
        origin
    }

    /// Takes from the groups yet to be placed the banks that `origin` rules out for them, and for
    /// their own partners in turn. If that would leave one with none, it changes nothing, and says so.
    fn settle(&mut self, root: u32, origin: i32) -> bool {
        if self.residues.is_empty() {
            return true;
        }
        let (floor, groups) = (self.floor, self.groups);
        self.undo.clear();
        self.undo.push((root, self.residues[root as usize]));
        self.residues[root as usize] = 1 << origin.rem_euclid(8);
        let mut done = 0;
        while let Some(&(changed, _)) = self.undo.get(done) {
            done += 1;
            for &link in groups
                .webs(changed)
                .flat_map(|web| floor.bonds.links.of(web))
            {
                let link = &floor.program.links[link as usize];
                let webs = link.webs(floor.program, floor.liveness);
                let own = usize::from(groups.root(webs[1]) == changed);
                let other = groups.root(webs[1 - own]);
                let is_open =
                    other != changed && other != root && self.origins[other as usize] == UNPLACED;
                if !is_open || !matches!(link.rule, Rule::OtherBank { .. }) {
                    continue;
                }
                let mut allowed = 0;
                // The distance keeps the two from being the same registers.
                for gap in 0..8 {
                    let mut places = webs.map(|web| groups.shift(web));
                    places[1 - own] += gap + 4096;
                    if link.holds(floor.program, places) {
                        allowed |= self.residues[changed as usize].rotate_left(gap as u32);
                    }
                }
                let before = self.residues[other as usize];
                if before & !allowed != 0 {
                    self.undo.push((other, before));
                    self.residues[other as usize] &= allowed;
                }
                if before & allowed == 0 {
                    while let Some((root, residues)) = self.undo.pop() {
                        self.residues[root as usize] = residues;
                    }
                    return false;
                }
            }
        }
        true
    }
}
