//! Gathering the findings of the object, kernel and code rules in one form.

use std::fmt::Display;

use amdgpu_object::{
    CodeObject, ErrorKind, Kernel, ObjectError, ObjectFinding, Severity, TargetId,
};

/// The note for a kernel whose instructions could not be read.
pub const CODE_NOT_READ: &str = "code-not-read";

/// The findings of one kernel that are to be shown.
pub struct Report {
    pub file: String,
    pub target: TargetId,
    pub kernel: String,
    pub items: Vec<Item>,
}

pub struct Item {
    pub severity: Severity,
    pub rule: &'static str,
    pub message: String,
    pub subject: Subject,
}

/// What in the code a finding is about.
pub enum Subject {
    None,
    Symbol(String),
    Code(Box<amdgpu_analysis::Finding>),
}

/// How many findings there are of each severity.
#[derive(Default)]
pub struct Counts([usize; 3]);

impl Counts {
    pub fn of(&self, severity: Severity) -> usize {
        self.0[severity as usize]
    }

    pub fn add(&mut self, other: &Self) {
        self.0
            .iter_mut()
            .zip(other.0)
            .for_each(|(count, more)| *count += more);
    }
}

/// Which rules to run, and which findings to show.
pub struct Policy<'a> {
    pub least: Severity,
    pub reads_code: bool,
    pub allowed: &'a [String],
    pub denied: &'a [String],
}

struct Gathered<'a> {
    policy: &'a Policy<'a>,
    items: Vec<Item>,
    counts: Counts,
}

fn lists(rules: &[String], rule: &str) -> bool {
    rules.iter().any(|it| it.eq_ignore_ascii_case(rule))
}

impl Policy<'_> {
    pub fn allows(&self, rule: &str) -> bool {
        lists(self.allowed, rule)
    }

    /// The findings about the object as a whole go with its first kernel.
    pub fn lint(
        &self,
        file: &str,
        object: &CodeObject<'_>,
        kernels: &[Kernel<'_>],
    ) -> Result<(Vec<Report>, Counts), ObjectError> {
        let mut gathered = Gathered {
            policy: self,
            items: Vec::new(),
            counts: Counts::default(),
        };
        for finding in object.lint()? {
            gathered.add(
                finding.severity(),
                finding.rule(),
                &finding,
                || match &finding {
                    ObjectFinding::UndefinedSymbol { name, .. } => Subject::Symbol(name.clone()),
                    _ => Subject::None,
                },
            );
        }
        let mut reports = Vec::new();
        let mut report = |kernel: &str, items: &mut Vec<Item>| {
            if !items.is_empty() {
                items.sort_by_key(|item| std::cmp::Reverse(item.severity));
                let (file, kernel, items) =
                    (file.to_owned(), kernel.to_owned(), std::mem::take(items));
                reports.push(Report {
                    file,
                    target: object.target_id(),
                    kernel,
                    items,
                });
            }
        };
        for kernel in kernels {
            for finding in kernel.lint() {
                gathered.add(finding.severity(), finding.rule(), &finding, || {
                    Subject::None
                });
            }
            if self.reads_code {
                gathered.add_code(kernel)?;
            }
            report(kernel.name(), &mut gathered.items);
        }
        report("", &mut gathered.items);
        Ok((reports, gathered.counts))
    }
}

impl Gathered<'_> {
    fn add(
        &mut self,
        severity: Severity,
        rule: &'static str,
        message: &dyn Display,
        subject: impl FnOnce() -> Subject,
    ) {
        if self.policy.allows(rule) {
            return;
        }
        let severity = if lists(self.policy.denied, rule) {
            Severity::Error
        } else {
            severity
        };
        self.counts.0[severity as usize] += 1;
        if severity >= self.policy.least {
            self.items.push(Item {
                severity,
                rule,
                message: message.to_string(),
                subject: subject(),
            });
        }
    }

    fn add_code(&mut self, kernel: &Kernel<'_>) -> Result<(), ObjectError> {
        let error = match kernel.program() {
            Ok(program) => {
                for finding in program.lint() {
                    let subject = || Subject::Code(Box::new(finding.clone()));
                    self.add(finding.severity(), finding.rule().name(), &finding, subject);
                }
                return Ok(());
            }
            Err(error) => error,
        };
        match error.kind() {
            // Another rule has said so, or the code is in an object that is yet to be linked in.
            ErrorKind::MissingDescriptor => {}
            ErrorKind::NoCode if kernel.descriptor_address().is_none() => {}
            ErrorKind::NoCode | ErrorKind::NotModelled(_) => {
                self.add(Severity::Note, CODE_NOT_READ, &error, || Subject::None);
            }
            _ => return Err(error),
        }
        Ok(())
    }
}
