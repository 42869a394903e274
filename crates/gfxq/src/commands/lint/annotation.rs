//! A finding as a service shows it on a pull request: a file, a line and one piece of text.

use std::fmt::Write;
use std::path::Path;

use amdgpu_asm::{Diagnostic, Verdict};
use amdgpu_object::{Severity, Topic};
use amdgpu_survey::{Record, demangled};
use once_cell::sync::Lazy;

pub struct Annotation {
    pub severity: Severity,
    pub rule: &'static str,
    /// The assembler's findings have none.
    pub topic: Option<Topic>,
    pub message: String,
    pub path: String,
    pub line: Option<u64>,
    pub kernel: Option<String>,
}

impl Annotation {
    pub fn of(record: &Record) -> Self {
        let (finding, kernel) = (record.finding(), record.kernel());
        let mut message = format!("{finding} ({}", record.target());
        // Writing to a string cannot fail.
        if !kernel.is_empty() {
            let _ = write!(message, ", in {}", demangled(kernel));
        }
        if let Some(code) = finding.code() {
            let _ = write!(message, ", at {:#x}", code.address());
            let _ = code.inst().map(|inst| write!(message, ": {inst}"));
        }
        Self {
            severity: finding.severity(),
            rule: finding.rule().name(),
            topic: Some(finding.topic()),
            message: message + ")",
            path: from_checkout(record.place().map_or(record.file(), |it| it.path())),
            line: record.place().map(|it| it.line()),
            kernel: (!kernel.is_empty()).then(|| kernel.to_owned()),
        }
    }

    pub fn of_diagnostic(diagnostic: &Diagnostic) -> Self {
        let place = diagnostic.place().outermost();
        Self {
            severity: match diagnostic.verdict() {
                Verdict::Error => Severity::Error,
                Verdict::Warning => Severity::Warning,
                Verdict::Ok | Verdict::Unchecked => Severity::Note,
            },
            rule: diagnostic.rule(),
            topic: None,
            message: diagnostic.to_string(),
            path: from_checkout(place.path()),
            line: Some(place.line()),
            kernel: None,
        }
    }

    /// The hazard, if it names one.
    pub fn hazard(&self) -> Option<&'static str> {
        self.topic
            .filter(|it| matches!(it, Topic::Hazard(_)))
            .map(Topic::name)
    }
}

/// A service knows files by their paths in the checkout, which is taken to be the current folder.
fn from_checkout(path: &str) -> String {
    static CHECKOUT: Lazy<std::path::PathBuf> =
        Lazy::new(|| std::env::current_dir().unwrap_or_default());
    let path = Path::new(path);
    let within = path.strip_prefix(&*CHECKOUT).or(path.strip_prefix("."));
    (within.unwrap_or(path).to_string_lossy()).replace(std::path::MAIN_SEPARATOR, "/")
}
