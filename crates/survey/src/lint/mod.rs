//! Lint's findings for whole files, with where each was written.

mod baseline;
mod record;
mod summary;

use std::sync::Arc;

use amdgpu_object::{Kernel, LintDetail, ObjectError, Policy, Review, TargetId};

use crate::{Found, Survey, SurveyError};
pub use baseline::{Baseline, BaselineError};
pub use record::{Place, Record};
pub use summary::{Kind, Summary};

/// What lint found in one code object.
#[derive(Clone, Debug, Default)]
pub struct Linted {
    findings: Vec<Record>,
    tally: Tally,
}

/// What is counted beside the findings.
#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    kernels: usize,
    hidden_notes: usize,
    known: usize,
    partly_judged: usize,
    judged_bytes: u64,
    unjudged_bytes: u64,
}

impl Survey {
    /// The findings of all the kernels, in the order of the files.
    ///
    /// ```
    /// use amdgpu_object::Policy;
    ///
    /// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/faults/missing-wait.bad.s");
    /// let findings = amdgpu_survey::Survey::new([path]).lint(&Policy::new())?;
    /// assert_eq!(findings[0].finding().rule().name(), "missing-wait");
    /// assert!(findings[0].place().is_some());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Something cannot be read, or there is no kernel to judge.
    pub fn lint(&self, policy: &Policy) -> Result<Vec<Record>, SurveyError> {
        let all = self.collect(|found| Linted::new(found, policy))?;
        Ok(all.into_iter().flat_map(Linted::into_findings).collect())
    }
}

impl Linted {
    /// Lints a code object and its chosen kernels.
    ///
    /// # Errors
    ///
    /// The object is damaged.
    pub fn new(found: Found<'_>, policy: &Policy) -> Result<Self, ObjectError> {
        let (object, file) = (found.object(), Arc::from(found.file()));
        let (mut linted, mut in_code) = (Self::default(), Vec::new());
        let mut kernels = found.kernels().iter();
        for review in policy.review(object, found.kernels())? {
            let (kernel, first) = (kernels.next(), linted.findings.len());
            linted.add(&file, object.target_id(), kernel, review);
            in_code.extend((linted.findings.iter().zip(0..).skip(first)).filter_map(
                |(it, index)| {
                    let address = it.finding.code()?.address();
                    Some((index, kernel?.code().ok()?.location().with_address(address)))
                },
            ));
        }
        if let Some(assembly) = found.assembly() {
            for record in &mut linted.findings {
                record.place_in(assembly);
            }
        } else {
            let (indices, locations): (Vec<usize>, Vec<_>) = in_code.into_iter().unzip();
            for (index, line) in indices.into_iter().zip(object.source_lines(&locations)) {
                linted.findings[index].place = line.map(Place::Compiled);
            }
        }
        Ok(linted)
    }

    /// Lints one kernel apart from any object, such as [raw](Kernel::of_raw) code.
    ///
    /// # Errors
    ///
    /// Its object is damaged.
    pub fn of_kernel(
        file: &str,
        kernel: &Kernel<'_>,
        policy: &Policy,
    ) -> Result<Self, ObjectError> {
        let (mut linted, review) = (Self::default(), policy.review_kernel(kernel)?);
        linted.add(&file.into(), kernel.target().id(), Some(kernel), review);
        Ok(linted)
    }

    /// The findings, kernel by kernel, and in each the most severe first.
    pub fn findings(&self) -> &[Record] {
        &self.findings
    }

    /// The same, to keep.
    pub fn into_findings(self) -> Vec<Record> {
        self.findings
    }

    fn add(
        &mut self,
        file: &Arc<str>,
        target: TargetId,
        kernel: Option<&Kernel<'_>>,
        review: Review,
    ) {
        let tally = &mut self.tally;
        tally.kernels += usize::from(kernel.is_some());
        tally.hidden_notes += review.hidden_notes;
        tally.partly_judged += usize::from(review.unjudged_bytes > 0);
        tally.judged_bytes += review.judged_bytes;
        tally.unjudged_bytes += review.unjudged_bytes;
        if review.findings.is_empty() {
            return;
        }
        let kernel = Arc::<str>::from(kernel.map_or("", Kernel::name));
        self.findings
            .extend(review.findings.into_iter().map(|finding| Record {
                file: file.clone(),
                target,
                kernel: kernel.clone(),
                finding,
                place: None,
                cause_place: None,
            }));
    }
}

impl Record {
    fn place_in(&mut self, assembly: &amdgpu_asm::Assembly) {
        let place = match self.finding.detail() {
            LintDetail::Object(amdgpu_object::ObjectFinding::UndefinedSymbol { name, .. }) => {
                assembly.first_use(name)
            }
            LintDetail::Code(finding) => {
                self.cause_place = finding
                    .cause()
                    .and_then(|it| assembly.place_of(it.address()));
                assembly.place_of(finding.address())
            }
            _ => None,
        };
        self.place = place.map(Place::Assembled);
    }
}
