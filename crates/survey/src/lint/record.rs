//! A finding with the kernel that it is in, and its form in JSON.

use std::sync::Arc;

use amdgpu_asm::SourcePlace;
use amdgpu_object::{LintFinding, SourceLine, TargetId};
use serde::{Serialize, Serializer};

/// A finding, and where it is. It serializes as an object of `gfxq lint --json`.
#[derive(Clone, Debug)]
pub struct Record {
    pub(super) file: Arc<str>,
    pub(super) target: TargetId,
    pub(super) kernel: Arc<str>,
    pub(super) finding: LintFinding,
    pub(super) place: Option<Place>,
    pub(super) cause_place: Option<SourcePlace>,
}

/// Where the subject of a finding was written.
#[derive(Clone, Debug)]
pub enum Place {
    /// In the assembly that was linted.
    Assembled(SourcePlace),
    /// In the source that the object's DWARF names.
    Compiled(SourceLine),
}

impl Place {
    /// The source file. For assembly, that is the file that was linted, not one that it includes.
    pub fn path(&self) -> &str {
        match self {
            Self::Assembled(place) => place.outermost().path(),
            Self::Compiled(line) => &line.path,
        }
    }

    /// The line in that file, from 1.
    pub fn line(&self) -> u64 {
        match self {
            Self::Assembled(place) => place.outermost().line(),
            Self::Compiled(line) => line.line,
        }
    }
}

impl Record {
    /// The path of the file that was linted.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The code object's target.
    pub fn target(&self) -> TargetId {
        self.target
    }

    /// The kernel's mangled name. It is empty for a finding about an object without kernels.
    pub fn kernel(&self) -> &str {
        &self.kernel
    }

    /// Whether `other` is in the very same kernel, and not just in one of its name.
    pub fn shares_kernel_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.kernel, &other.kernel)
    }

    /// What was found.
    pub fn finding(&self) -> &LintFinding {
        &self.finding
    }

    /// Where it was written, if that is known.
    pub fn place(&self) -> Option<&Place> {
        self.place.as_ref()
    }

    /// Where the earlier instruction that makes it a fault was written, in assembly.
    pub fn cause_place(&self) -> Option<&SourcePlace> {
        self.cause_place.as_ref()
    }
}

#[derive(Serialize)]
struct Json<'a> {
    file: &'a str,
    target: String,
    kernel: &'a str,
    severity: &'static str,
    rule: &'static str,
    hazard: Option<&'static str>,
    message: String,
    address: Option<u64>,
    source_file: Option<&'a str>,
    line: Option<u64>,
    instruction: Option<String>,
    cause_address: Option<u64>,
    fix: Vec<String>,
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (finding, code) = (&self.finding, self.finding.code());
        let json = Json {
            file: &self.file,
            target: self.target.to_string(),
            kernel: &self.kernel,
            severity: finding.severity().into(),
            rule: finding.rule().name(),
            hazard: finding.hazard().map(|it| it.name()),
            message: finding.to_string(),
            address: code.map(|it| it.address()),
            source_file: self.place().map(Place::path),
            line: self.place().map(Place::line),
            instruction: code.and_then(|it| Some(it.inst()?.to_string())),
            cause_address: code.and_then(|it| Some(it.cause()?.address())),
            fix: Vec::from_iter(code.iter().flat_map(|it| it.fix()).map(ToString::to_string)),
        };
        json.serialize(serializer)
    }
}
