//! A wait that is missing, and why.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use amdgpu_regs::Reg;
use amdgpu_targets::Severity;

use super::counter::Wait;
use crate::rule::Rule;

/// What comes too early.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum Early {
    #[error("{0} is read while a load may still be filling it")]
    Read(Reg),
    #[error("{0} is written while a load may still be filling it")]
    Written(Reg),
    #[error("{0} is written while a memory operation may still have to read it")]
    Source(Reg),
    #[error(
        "the VGPRs and scratch memory are given up while a store to scratch may still be under way"
    )]
    Deallocation,
    #[error("LDS is read while the first load into it may still be outstanding")]
    FirstLdsRead,
    #[error("these bytes of LDS are read while a load may still be filling them")]
    LdsRead,
    #[error("these bytes of LDS are written while a copy may still be filling or reading them")]
    LdsWritten,
    #[error("LDS is read while a load into it is under way that the code does not wait for")]
    LdsUnawaited,
    #[error("other waves go on to read LDS while a write to it may still be under way")]
    Barrier,
    #[error("{0} is used while a load may still be filling the other half of its register")]
    OtherHalf(Reg),
    #[error(
        "{0} is written while an earlier sample may still be filling it, and samples can end in any order here"
    )]
    Sample(Reg),
    /// Nothing shows a fault, but nothing rules one out.
    #[error("this may touch what a memory operation still holds")]
    Unproven,
}

impl Early {
    pub fn rule(self) -> Rule {
        match self {
            Self::LdsWritten | Self::LdsUnawaited | Self::Barrier => Rule::LdsRace,
            Self::OtherHalf(_) | Self::Sample(_) => Rule::DisputedWait,
            _ => Rule::MissingWait,
        }
    }

    pub fn severity(self) -> Severity {
        match self {
            Self::Unproven => Severity::Note,
            _ => self.rule().severity(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Shortfall {
    /// The step that the wait must stand before.
    pub step: usize,
    /// The step that issued what is outstanding.
    pub cause: usize,
    pub early: Early,
    pub wait: Wait,
    /// An earlier step that lacks a wait too, and the wait there that would serve this one as well.
    pub earlier: Option<(usize, Wait)>,
}

/// One shortfall for each place where a wait must go, in order.
pub(super) fn merged(found: impl IntoIterator<Item = Shortfall>) -> Vec<Shortfall> {
    let (firsts, echoes): (Vec<_>, Vec<_>) = found.into_iter().partition(|it| it.earlier.is_none());
    let mut places = BTreeMap::<usize, Shortfall>::new();
    for mut new in firsts.into_iter().chain(echoes) {
        if let Some((step, wait)) = new.earlier.filter(|(step, _)| places.contains_key(step)) {
            (new.step, new.wait) = (step, wait);
        }
        let place = places.entry(new.step).or_insert(new);
        let wait = place.wait.with(&new.wait);
        if new.earlier.is_none() && new.early.severity() > place.early.severity() {
            *place = new;
        }
        place.wait = wait;
    }
    places.into_values().collect()
}

/// The waits of some shortfalls, for a pass that takes them as made.
pub(super) struct Made<'s>(&'s [Shortfall]);

impl<'s> Made<'s> {
    /// Those of `merged` that stand before `step` or later.
    pub fn from(merged: &'s [Shortfall], step: usize) -> Self {
        Self(&merged[merged.partition_point(|it| it.step < step)..])
    }

    /// The wait before `step`. Ask for each step in order.
    #[inline]
    pub fn before(&mut self, step: usize) -> Option<&'s Wait> {
        let (first, rest) = self.0.split_first().filter(|(it, _)| it.step == step)?;
        self.0 = rest;
        Some(&first.wait)
    }
}
