//! Where rules put what they find.

use super::{Place, Problem, Verdict};

/// The rules need not go on.
pub(super) struct Stop;

pub(super) type Flow = Result<(), Stop>;

/// When to stop.
#[derive(Clone, Copy)]
pub(super) enum Until {
    FirstError,
    /// The problem that has this many before it.
    Nth(usize),
    End,
}

pub(super) struct Findings {
    until: Until,
    count: usize,
    pub verdict: Verdict,
    /// How far the statement is from the signature.
    pub distance: u32,
    /// The half of a dual-issue instruction that the rules are looking at.
    pub component: usize,
    pub nth: Option<(Place, Problem)>,
}

impl Findings {
    #[inline]
    pub fn new(until: Until) -> Self {
        Self {
            until,
            count: 0,
            verdict: Verdict::Ok,
            distance: 0,
            component: 0,
            nth: None,
        }
    }

    #[cold]
    pub fn add(&mut self, place: Place, problem: Problem) -> Flow {
        let before = self.count;
        self.count += 1;
        self.distance = self.distance.saturating_add(problem.distance());
        if self.verdict != Verdict::Error {
            self.verdict = problem.verdict();
        }
        match self.until {
            Until::FirstError if self.verdict == Verdict::Error => Err(Stop),
            Until::Nth(nth) if nth == before => {
                self.nth = Some((place, problem));
                Err(Stop)
            }
            _ => Ok(()),
        }
    }
}
