//! The changes that are to be made at each instruction.

use alloc::vec::Vec;

use amdgpu_codec::Inst;

use super::{Hazard, remedy};
use crate::edit::{Change, Edit};
use crate::program::Program;
use crate::rule::Rule;

/// Why a change is made.
pub(super) type Reason = (Rule, Option<Hazard>);

#[derive(Clone, Default)]
pub(super) struct Site {
    pub before: Vec<(Inst, Reason)>,
    /// What takes the instruction's place: another, or nothing.
    pub instead: Option<(Option<Inst>, Reason)>,
    /// Only at the end of a block. Elsewhere this goes before the next instruction.
    pub after: Vec<(Inst, Reason)>,
}

impl Site {
    /// Puts `inst` last before the instruction, or merges it with a wait that is there.
    pub fn precede(&mut self, inst: Inst, reason: Reason) {
        for (earlier, _) in &mut self.before {
            if let Some(merged) = remedy::merged(earlier, &inst) {
                *earlier = merged;
                return;
            }
        }
        self.before.push((inst, reason));
    }
}

pub(super) struct Plan {
    step_count: usize,
    /// For each step, one more than the index of its site, or 0. Empty while there is none.
    index: Vec<u32>,
    sites: Vec<(usize, Site)>,
    /// The step that was last given something to follow it, and how many such there are.
    followers: (usize, usize),
}

impl Plan {
    pub const fn new(step_count: usize) -> Self {
        Self {
            step_count,
            index: Vec::new(),
            sites: Vec::new(),
            followers: (0, 0),
        }
    }

    #[inline]
    pub const fn is_empty(&self) -> bool {
        self.sites.is_empty()
    }

    #[inline]
    pub fn site(&self, step: usize) -> Option<&Site> {
        let number = self.index.get(step)?.checked_sub(1)?;
        Some(&self.sites[number as usize].1)
    }

    pub fn site_mut(&mut self, step: usize) -> &mut Site {
        self.index.resize(self.step_count, 0);
        if self.index[step] == 0 {
            self.sites.push((step, Site::default()));
            self.index[step] = self.sites.len() as u32;
        }
        &mut self.sites[self.index[step] as usize - 1].1
    }

    /// The steps at which something may change, in no order.
    pub fn steps(&self) -> impl Iterator<Item = usize> {
        self.sites.iter().map(|&(step, _)| step)
    }

    /// All that is to be inserted before a step, with that step.
    pub fn insertions(&self) -> impl Iterator<Item = (usize, Inst, Reason)> {
        let sites = self.sites.iter();
        sites.flat_map(|(step, site)| {
            site.before
                .iter()
                .map(|&(inst, reason)| (*step, inst, reason))
        })
    }

    /// What is to be inserted before `step`.
    #[inline]
    pub fn before(
        &self,
        step: usize,
    ) -> impl DoubleEndedIterator<Item = &Inst> + ExactSizeIterator {
        let before = self.site(step).map_or(&[][..], |site| &site.before);
        before.iter().map(|(inst, _)| inst)
    }

    pub fn add(&mut self, program: &Program, step: usize, change: Change, reason: Reason) {
        match change {
            Change::InsertBefore(inst) => self.site_mut(step).precede(inst, reason),
            Change::Replace(inst) => self.site_mut(step).instead = Some((Some(inst), reason)),
            Change::Remove => self.site_mut(step).instead = Some((None, reason)),
            Change::InsertAfter(inst)
                if program.blocks[program.block_of(step)].steps.end == step + 1 =>
            {
                self.site_mut(step).after.push((inst, reason));
            }
            Change::InsertAfter(inst) => {
                let position = if self.followers.0 == step {
                    self.followers.1
                } else {
                    0
                };
                let next = self.site_mut(step + 1);
                let later = next.before.split_off(position);
                next.before.push((inst, reason));
                later
                    .into_iter()
                    .for_each(|(inst, reason)| next.precede(inst, reason));
                self.followers = (step, position + 1);
            }
        }
    }

    /// The edits, in order of address.
    pub fn into_edits(mut self, program: &Program) -> Vec<Edit> {
        self.sites.sort_unstable_by_key(|&(step, _)| step);
        let mut edits = Vec::with_capacity(self.sites.len());
        for (step, site) in self.sites {
            let before = site
                .before
                .into_iter()
                .map(|(inst, why)| (Change::InsertBefore(inst), why));
            let instead = site
                .instead
                .map(|(inst, why)| (inst.map_or(Change::Remove, Change::Replace), why));
            let after = site
                .after
                .into_iter()
                .map(|(inst, why)| (Change::InsertAfter(inst), why));
            edits.extend(
                before
                    .chain(instead)
                    .chain(after)
                    .map(|(change, (rule, hazard))| {
                        Edit::new(program.steps[step].address(), change, rule).for_hazard(hazard)
                    }),
            );
        }
        edits
    }
}
