//! The `.if` directives that are open.

use super::reader::Site;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Branch {
    Taken,
    /// This branch is left out, and a later one may be taken.
    Waiting,
    /// This branch and all later ones are left out.
    Passed,
    /// The condition is not known, so every branch is read, and none is held against the file.
    Doubtful,
}

pub(super) struct Condition {
    pub site: Site,
    pub branch: Branch,
    pub has_else: bool,
}

impl Condition {
    #[inline]
    pub const fn new(site: Site, branch: Branch) -> Self {
        Self {
            site,
            branch,
            has_else: false,
        }
    }
}

#[derive(Default)]
pub(super) struct Conditions {
    open: Vec<Condition>,
    doubtful: usize,
    /// The `#if` lines that are open, which only the C preprocessor could settle.
    pub for_preprocessor: usize,
}

impl Conditions {
    #[inline]
    pub fn push(&mut self, condition: Condition) {
        self.doubtful += usize::from(condition.branch == Branch::Doubtful);
        self.open.push(condition);
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Condition> {
        let condition = self.open.pop()?;
        self.doubtful -= usize::from(condition.branch == Branch::Doubtful);
        Some(condition)
    }

    pub fn truncate(&mut self, len: usize) {
        while self.open.len() > len {
            self.pop();
        }
    }

    pub fn len(&self) -> usize {
        self.open.len()
    }

    /// It is the one that is reported if the file ends inside it, so only its site must last.
    #[inline]
    pub fn outermost(&mut self) -> Option<&mut Condition> {
        self.open.first_mut()
    }

    /// Its branch must not be made doubtful through this.
    #[inline]
    pub fn innermost(&mut self) -> Option<&mut Condition> {
        self.open.last_mut()
    }

    #[inline]
    pub fn is_skipping(&self) -> bool {
        (self.open.last()).is_some_and(|it| matches!(it.branch, Branch::Waiting | Branch::Passed))
    }

    pub fn is_doubtful(&self) -> bool {
        self.doubtful + self.for_preprocessor > 0
    }
}
