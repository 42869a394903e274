//! A hazard as a user sees it: its name, its explanation and its example.

use alloc::string::String;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::str::FromStr;

use amdgpu_targets::{Excerpt, Processor, ProcessorSet, Severity, Target, WaveSize};

use super::catalogue;
use super::entry::Entry;
use super::family::Families;

/// A way in which legal instructions go wrong together, because the hardware does not hold one back
/// for another. Prints as its name.
///
/// Its texts are Markdown, and have no final full stop.
///
/// ```
/// use amdgpu_analysis::{Hazard, Processor, Severity};
///
/// let hazard: Hazard = "valu-then-dpp".parse()?;
/// assert_eq!(hazard.severity(), Severity::Error);
/// assert!(hazard.processors().contains(Processor::Gfx942));
/// assert!(hazard.example().mended().contains("s_nop 1"));
/// # Ok::<(), amdgpu_analysis::UnknownHazard>(())
/// ```
#[derive(Clone, Copy)]
pub struct Hazard(pub(super) &'static Entry);

impl Hazard {
    /// Every hazard, with those that are alike together.
    pub fn iter() -> impl Iterator<Item = Self> + Clone {
        catalogue::entries().map(Self)
    }

    /// The name, in kebab case: `valu-trans-use`.
    pub const fn name(self) -> &'static str {
        self.0.name
    }

    /// The processors that have it. A generic processor has the hazards of each member.
    pub fn processors(self) -> ProcessorSet {
        let has = |&processor: &Processor| self.0.on.intersects(Families::of(processor));
        Processor::iter().filter(has).collect()
    }

    /// The wave size that it is confined to, if any.
    pub const fn wave_size(self) -> Option<WaveSize> {
        self.0.wave_size
    }

    /// How much it matters at worst. Its [evidence](Self::evidence) says where a finding is milder.
    pub const fn severity(self) -> Severity {
        self.0.severity
    }

    /// What the code does to meet it.
    pub const fn trigger(self) -> &'static str {
        self.0.trigger
    }

    /// What makes such code safe.
    pub const fn ended_by(self) -> &'static str {
        self.0.ended_by
    }

    /// What [`Program::edits`](crate::Program::edits) does about it.
    pub const fn remedy(self) -> &'static str {
        self.0.remedy
    }

    /// The sources that say so, and any that disagree.
    pub const fn evidence(self) -> &'static str {
        self.0.evidence
    }

    /// A few instructions that have it, and the same without it.
    pub const fn example(self) -> HazardExample {
        HazardExample(self)
    }
}

impl FromStr for Hazard {
    type Err = UnknownHazard;

    /// Letter case does not count.
    fn from_str(name: &str) -> Result<Self, UnknownHazard> {
        Self::iter()
            .find(|hazard| hazard.name().eq_ignore_ascii_case(name))
            .ok_or_else(|| UnknownHazard(Excerpt::new(name)))
    }
}

impl PartialEq for Hazard {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Hazard {}

impl Hash for Hazard {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The text is not the name of a [`Hazard`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no hazard is named `{0}`")]
pub struct UnknownHazard(Excerpt);

/// Assembly with a [`Hazard`], and its mended twin. Each has one statement a line, and ends the wave.
#[derive(Clone, Copy, Debug)]
pub struct HazardExample(Hazard);

impl HazardExample {
    /// What the assembly is for.
    pub fn target(self) -> Target {
        let Hazard(entry) = self.0;
        let target = entry.example.processor.target();
        let sized = entry.wave_size.map(|size| target.with_wave_size(size));
        sized.and_then(Result::ok).unwrap_or(target)
    }

    /// The code that has the hazard.
    pub fn faulty(self) -> String {
        self.with(self.0.0.example.faulty)
    }

    /// The code without it.
    pub fn mended(self) -> String {
        self.with(self.0.0.example.mended)
    }

    fn with(self, part: &str) -> String {
        let code = self.0.0.example.code.replace("{}", part);
        let statements = code.split(';').map(str::trim).filter(|it| !it.is_empty());
        statements
            .chain(["s_endpgm"])
            .flat_map(|statement| [statement, "\n"])
            .collect()
    }
}
