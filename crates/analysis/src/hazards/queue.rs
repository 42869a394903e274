//! The VGPRs that a run of instructions, which end in order, have yet to read or write.

use alloc::vec::Vec;
use core::ops::Range;

use amdgpu_regs::{Bank, Reg};

use crate::step::Touch;

/// No counter that is waited on tells greater ages apart.
const OLDEST: u32 = 63;

#[derive(Clone, Default)]
pub(super) struct Queue {
    /// For each VGPR, the number of the last instruction that holds it, counted from 1.
    holders: Vec<u32>,
    issued: u32,
    /// The instructions up to this number have ended.
    ended: u32,
}

fn numbers(reg: Reg) -> Range<usize> {
    match (reg.bank(), reg.index()) {
        (Bank::Vgpr, Some(index)) => index as usize..(index + reg.dwords()) as usize,
        _ => 0..0,
    }
}

impl Queue {
    /// Adds an instruction that holds the VGPRs among `touches`.
    pub fn issue<'t>(&mut self, touches: impl IntoIterator<Item = &'t Touch>) {
        self.issued += 1;
        for numbers in touches.into_iter().map(|touch| numbers(touch.reg)) {
            if self.holders.len() < numbers.end {
                self.holders.resize(numbers.end, 0);
            }
            self.holders[numbers].fill(self.issued);
        }
    }

    /// Takes it that all but the last `count` instructions have ended.
    pub fn wait(&mut self, count: u32) {
        self.ended = self.ended.max(self.issued.saturating_sub(count));
    }

    pub const fn is_empty(&self) -> bool {
        self.ended == self.issued
    }

    /// How many instructions have followed the last that holds a part of `reg`, if one still does.
    pub fn age(&self, reg: Reg) -> Option<u32> {
        numbers(reg).filter_map(|number| self.age_of(number)).min()
    }

    fn age_of(&self, number: usize) -> Option<u32> {
        let holder = self
            .holders
            .get(number)
            .filter(|&&holder| holder > self.ended)?;
        Some((self.issued - holder).min(OLDEST))
    }

    /// Keeps the lower age of each VGPR, and says whether that changed any.
    pub fn join(&mut self, other: &Self) -> bool {
        let is_younger = |number| {
            other
                .age_of(number)
                .is_some_and(|age| self.age_of(number).is_none_or(|own| age < own))
        };
        if other.is_empty() || !self.is_empty() && !(0..other.holders.len()).any(is_younger) {
            return false;
        }
        let issued = OLDEST + 1;
        let holder = |number| {
            let ages = [&*self, other]
                .into_iter()
                .filter_map(|it| it.age_of(number));
            ages.min().map_or(0, |age| issued - age)
        };
        let holders = (0..self.holders.len().max(other.holders.len()))
            .map(holder)
            .collect();
        *self = Self {
            holders,
            issued,
            ended: 0,
        };
        true
    }
}
