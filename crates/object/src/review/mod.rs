//! Running every rule, and keeping the findings that a project cares about.

mod explanation;
mod finding;
mod reach;
mod topic;

use std::cmp::Reverse;

use amdgpu_analysis::Rule;
use amdgpu_targets::Severity;

use crate::kernel::Origin;
use crate::{CodeObject, ErrorKind, Kernel, ObjectError};
pub use explanation::Explanation;
pub use finding::{LintDetail, LintFinding};
use reach::Reach;
pub use topic::{LintRule, Topic, UnknownTopic, lint_rules};

/// Which rules run, and how much their findings matter.
///
/// ```
/// use amdgpu_object::{CodeObject, ObjectRule, Policy, Severity};
///
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/calls.co");
/// let file = std::fs::read(path)?;
/// let object = CodeObject::parse(&file)?;
/// let policy = Policy::new().allow(ObjectRule::UndefinedSymbol)?.deny(ObjectRule::MissingMetadata)?;
///
/// let reviews = policy.review(&object, &object.kernels()?)?;
/// let worst = &reviews[0].findings[0];
/// assert_eq!((worst.rule().name(), worst.severity()), ("missing-metadata", Severity::Error));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Policy {
    rulings: Vec<(Topic, Ruling)>,
    keeps_notes: bool,
    skips_code: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Ruling {
    Allow,
    Deny,
}

/// One name is both allowed and denied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0} is both allowed and denied")]
pub struct PolicyConflict(Topic);

/// All that lint has to say of one kernel.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Review {
    /// The findings, the most severe first, and then in order of address.
    pub findings: Vec<LintFinding>,
    /// How many notes were found and not kept.
    pub hidden_notes: usize,
    /// The bytes of the instructions that were judged, with those of the functions that it calls.
    pub judged_bytes: u64,
    /// The bytes of its code that were not, such as those after a word that cannot be decoded. The
    /// first kernel that calls an unknown target also counts the functions that no kernel was seen to call.
    pub unjudged_bytes: u64,
}

impl Policy {
    /// Every rule runs at its own severity, and notes are only counted.
    pub fn new() -> Self {
        Self::default()
    }

    /// Leaves out the findings of a rule or hazard. What is said of a hazard outranks what is said
    /// of its rule.
    ///
    /// # Errors
    ///
    /// It is denied.
    pub fn allow(self, topic: impl Into<Topic>) -> Result<Self, PolicyConflict> {
        self.rule(topic.into(), Ruling::Allow)
    }

    /// Makes errors of the findings of a rule or hazard.
    ///
    /// # Errors
    ///
    /// It is allowed.
    pub fn deny(self, topic: impl Into<Topic>) -> Result<Self, PolicyConflict> {
        self.rule(topic.into(), Ruling::Deny)
    }

    /// Whether notes are kept.
    pub fn with_notes(mut self, keeps_notes: bool) -> Self {
        self.keeps_notes = keeps_notes;
        self
    }

    /// Whether the instructions are read.
    pub fn with_code(mut self, reads_code: bool) -> Self {
        self.skips_code = !reads_code;
        self
    }

    /// A review for each of `kernels`, which are the object's. The findings about the object as a
    /// whole go with the first, or stand alone if there is no kernel.
    ///
    /// # Errors
    ///
    /// The object is damaged.
    pub fn review(
        &self,
        object: &CodeObject<'_>,
        kernels: &[Kernel<'_>],
    ) -> Result<Vec<Review>, ObjectError> {
        let mut first = Review::default();
        for finding in object.lint()? {
            self.add(&mut first, finding.severity(), LintDetail::Object(finding));
        }
        if kernels.is_empty() {
            return Ok(vec![first]);
        }
        let (mut reviews, mut reach, mut first_lost) = (Vec::new(), Reach::default(), None);
        for kernel in kernels {
            reviews.push(self.complete(std::mem::take(&mut first), kernel, &mut reach)?);
            first_lost = first_lost.or(reach.loses_track.then_some(reviews.len() - 1));
        }
        if let Some(index) = first_lost {
            reviews[index].unjudged_bytes += reach.unreached_bytes(object)?;
        }
        Ok(reviews)
    }

    /// The review of one kernel, without the findings about its object as a whole.
    ///
    /// # Errors
    ///
    /// Its object is damaged.
    pub fn review_kernel(&self, kernel: &Kernel<'_>) -> Result<Review, ObjectError> {
        self.complete(Review::default(), kernel, &mut Reach::default())
    }

    fn complete(
        &self,
        mut review: Review,
        kernel: &Kernel<'_>,
        reach: &mut Reach,
    ) -> Result<Review, ObjectError> {
        for finding in kernel.lint() {
            self.add(&mut review, finding.severity(), LintDetail::Kernel(finding));
        }
        if !self.skips_code {
            self.add_code(&mut review, kernel, reach)?;
        }
        review.findings.sort_by_key(|it| Reverse(it.severity));
        Ok(review)
    }

    fn add_code(
        &self,
        review: &mut Review,
        kernel: &Kernel<'_>,
        reach: &mut Reach,
    ) -> Result<(), ObjectError> {
        match kernel.program() {
            Ok(program) => {
                let coverage = program.coverage();
                review.judged_bytes = coverage.judged_bytes();
                review.unjudged_bytes = coverage.unjudged_bytes();
                reach.add(&program, kernel.code()?);
                for finding in program.lint() {
                    reach.loses_track |= finding.rule() == Rule::UnknownTarget;
                    // A driver puts an epilogue after the part of a shader that the compiler wrote.
                    let is_part = matches!(kernel.origin, Origin::Shader(_))
                        && finding.rule() == Rule::FallsOffEnd;
                    let severity = if is_part {
                        Severity::Note
                    } else {
                        finding.severity()
                    };
                    self.add(review, severity, LintDetail::Code(finding.into()));
                }
            }
            Err(error) => match error.kind() {
                // Another rule has said so, or the code is in an object that is yet to be linked in.
                ErrorKind::MissingDescriptor => {}
                ErrorKind::NoCode
                    if kernel.descriptor_address().is_none() && !kernel.is_shader() => {}
                ErrorKind::NoCode | ErrorKind::NotModelled(_) => {
                    review.unjudged_bytes = kernel.code().map_or(0, |it| it.bytes().len() as u64);
                    self.add(review, Severity::Note, LintDetail::CodeNotRead(error));
                }
                _ => return Err(error),
            },
        }
        Ok(())
    }

    fn add(&self, review: &mut Review, severity: Severity, detail: LintDetail) {
        let mut finding = LintFinding { severity, detail };
        if !self.rulings.is_empty() {
            let by_rule = || self.ruling(Topic::Rule(finding.rule()));
            match self.ruling(finding.topic()).or_else(by_rule) {
                Some(Ruling::Allow) => return,
                Some(Ruling::Deny) => finding.severity = Severity::Error,
                None => {}
            }
        }
        if finding.severity > Severity::Note || self.keeps_notes {
            review.findings.push(finding);
        } else {
            review.hidden_notes += 1;
        }
    }

    fn ruling(&self, topic: Topic) -> Option<Ruling> {
        let found = self.rulings.iter().find(|it| it.0 == topic);
        found.map(|it| it.1)
    }

    fn rule(mut self, topic: Topic, ruling: Ruling) -> Result<Self, PolicyConflict> {
        if self.ruling(topic).is_some_and(|it| it != ruling) {
            return Err(PolicyConflict(topic));
        }
        self.rulings.push((topic, ruling));
        Ok(self)
    }
}
