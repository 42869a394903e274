//! The registers that memory operations may still hold at one point of the code.
//!
//! While an operation is outstanding, so is every later one of its queue. A wait for a count of `n`
//! therefore ends those that have at least `n` later ones, whatever else the counter holds. Where
//! paths meet, the fewest later ones count.

use alloc::vec::Vec;
use core::cmp::Ordering;

use amdgpu_regs::Reg;
use amdgpu_targets::Generation;

use super::counter::{Counter, Wait};
use super::event::{Event, Holds, Queue};

/// An operation's place on a counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub counter: Counter,
    pub queue: Queue,
    /// How many operations have joined its queue since.
    pub later: u8,
}

impl Place {
    pub fn new(event: Event) -> Self {
        Self {
            counter: event.counter,
            queue: event.queue,
            later: 0,
        }
    }

    /// The least wait that ends it.
    pub fn wait(self) -> Wait {
        Wait::NONE.and(self.counter, self.later)
    }

    #[inline]
    pub fn is_ended_by(self, wait: &Wait) -> bool {
        wait.count(self.counter) <= self.later
    }

    /// Counts `event` if it is of this queue, and says whether the counter has room for them all.
    #[inline]
    pub fn advance(&mut self, event: Event, generation: Generation) -> bool {
        let is_same = (self.counter, self.queue) == (event.counter, event.queue)
            && event.queue != Queue::None;
        self.later += u8::from(is_same);
        !is_same || self.later < event.counter.limit(generation)
    }
}

/// How the lanes that are active now stand to those for which a load was issued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lanes {
    /// They are those, or some of them.
    Within,
    /// They include some of those.
    Around,
    /// They may be others, as on the second side of a branch.
    Apart,
}

/// A step that lacks a wait, and the count there that would have ended an operation too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Blame {
    pub step: u32,
    pub count: u8,
    /// That wait is on the operation's counter anyway. If not, it is blamed only within its block.
    pub is_on_counter: bool,
}

/// A register that an operation may still write or read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Held {
    pub reg: Reg,
    pub holds: Holds,
    pub place: Place,
    /// The operation's place on the counter of its end, which frees its sources too.
    pub end: Option<Place>,
    /// The step that issued it.
    pub cause: u32,
    pub lanes: Lanes,
    /// It was issued before the present function was called.
    pub is_inherited: bool,
    pub blame: Option<Blame>,
}

impl Held {
    /// Operations that compare equal are alike, and one entry stands for them all.
    #[inline]
    fn order(&self, other: &Self) -> Ordering {
        let kind = |held: &Self| {
            let end = held.end.map(|end| (end.counter, end.queue));
            (held.holds, held.place.counter, held.place.queue, end)
        };
        self.reg
            .cmp(&other.reg)
            .then_with(|| kind(self).cmp(&kind(other)))
    }

    /// Makes every wait that ends this end `other` too, and says whether that changed anything.
    #[inline]
    fn merge(&mut self, other: &Self) -> bool {
        let before = *self;
        if other.place.later < self.place.later {
            (self.place, self.cause) = (other.place, other.cause);
        }
        if let (Some(end), Some(other)) = (&mut self.end, other.end) {
            end.later = end.later.min(other.later);
        }
        self.lanes = self.lanes.min(other.lanes);
        self.is_inherited &= other.is_inherited;
        let blames = self
            .blame
            .zip(other.blame)
            .filter(|(own, other)| own.step == other.step);
        self.blame = blames.map(|(own, other)| Blame {
            count: own.count.min(other.count),
            is_on_counter: own.is_on_counter && other.is_on_counter,
            ..own
        });
        *self != before
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Outstanding {
    /// In their [order](Held::order).
    pub held: Vec<Held>,
    /// A write to LDS has been issued since the last wait on its counter.
    pub has_written_lds: bool,
}

impl Outstanding {
    #[inline]
    pub fn wait(&mut self, wait: &Wait) {
        self.held.retain(|held| {
            !held.place.is_ended_by(wait) && !held.end.is_some_and(|end| end.is_ended_by(wait))
        });
    }

    /// Counts one more operation.
    #[inline]
    pub fn count(&mut self, event: Event, generation: Generation) {
        if event.queue != Queue::None {
            self.held.retain_mut(|held| {
                held.place.advance(event, generation)
                    && held
                        .end
                        .as_mut()
                        .is_none_or(|end| end.advance(event, generation))
            });
        }
    }

    #[inline]
    pub fn hold(&mut self, new: Held) {
        match self.held.binary_search_by(|held| held.order(&new)) {
            Ok(index) => self.held[index] = new,
            Err(index) => self.held.insert(index, new),
        }
    }

    /// Adds what is outstanding on another path, and says whether that changed anything.
    pub fn join(&mut self, other: &Self) -> bool {
        let mut has_changed = other.has_written_lds && !self.has_written_lds;
        self.has_written_lds |= other.has_written_lds;
        let (own, mut index) = (self.held.len(), 0);
        for new in &other.held {
            while index < own && self.held[index].order(new).is_lt() {
                index += 1;
            }
            if index < own && self.held[index].order(new).is_eq() {
                has_changed |= self.held[index].merge(new);
            } else {
                self.held.push(*new);
            }
        }
        if self.held.len() > own {
            self.held.sort_by(Held::order);
        }
        has_changed || self.held.len() > own
    }
}
