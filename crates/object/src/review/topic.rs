//! The names that findings go by.

use std::fmt;
use std::str::FromStr;

use amdgpu_analysis::{Hazard, Rule};
use amdgpu_targets::{Excerpt, Severity, edit_distance};

use crate::ObjectRule;

/// Any rule of lint's. Prints as its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LintRule {
    /// One about headers, descriptors or metadata.
    Object(ObjectRule),
    /// One about instructions.
    Code(Rule),
}

impl LintRule {
    /// Every rule.
    pub fn iter() -> impl Iterator<Item = Self> + Clone {
        (ObjectRule::iter().map(Self::Object)).chain(Rule::iter().map(Self::Code))
    }

    /// The name, in kebab case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Object(rule) => rule.name(),
            Self::Code(rule) => rule.name(),
        }
    }

    /// How much a finding of this rule matters.
    pub fn severity(self) -> Severity {
        match self {
            Self::Object(rule) => rule.severity(),
            Self::Code(rule) => rule.severity(),
        }
    }

    /// When it is found, as a clause of Markdown.
    pub fn summary(self) -> &'static str {
        match self {
            Self::Object(rule) => rule.summary(),
            Self::Code(rule) => rule.explanation().summary(),
        }
    }
}

/// The name of every lint rule, in alphabetical order.
pub fn lint_rules() -> Vec<&'static str> {
    let mut rules = Vec::from_iter(LintRule::iter().map(LintRule::name));
    rules.sort_unstable();
    rules
}

/// A rule or a hazard: what can be allowed, denied or explained. Prints and parses as its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    /// All the findings of a rule.
    Rule(LintRule),
    /// Those that name a hazard, whatever their rule.
    Hazard(Hazard),
}

impl Topic {
    /// Every rule, and then every hazard.
    pub fn iter() -> impl Iterator<Item = Self> + Clone {
        (LintRule::iter().map(Self::Rule)).chain(Hazard::iter().map(Self::Hazard))
    }

    /// The name, in kebab case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rule(rule) => rule.name(),
            Self::Hazard(hazard) => hazard.name(),
        }
    }

    /// How much it matters at worst.
    pub fn severity(self) -> Severity {
        match self {
            Self::Rule(rule) => rule.severity(),
            Self::Hazard(hazard) => hazard.severity(),
        }
    }

    /// When it is found, as a clause of Markdown.
    pub fn summary(self) -> &'static str {
        match self {
            Self::Rule(rule) => rule.summary(),
            Self::Hazard(hazard) => hazard.trigger(),
        }
    }
}

impl FromStr for Topic {
    type Err = UnknownTopic;

    /// Letter case and blanks around the name do not count, and `_` is taken for `-`.
    fn from_str(text: &str) -> Result<Self, UnknownTopic> {
        const MOST_TYPOS: usize = 2;
        let name = text.trim().to_ascii_lowercase().replace('_', "-");
        Self::iter().find(|it| it.name() == name).ok_or_else(|| {
            let distances = Self::iter()
                .filter_map(|it| Some((edit_distance(&name, it.name(), MOST_TYPOS)?, it.name())));
            UnknownTopic {
                name: Excerpt::new(text),
                nearest: distances.min().map(|it| it.1),
            }
        })
    }
}

/// The text is not the name of a rule or of a hazard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "no rule or hazard is named `{name}`{}",
    nearest.map_or(String::new(), |it| format!("; did you mean `{it}`?"))
)]
pub struct UnknownTopic {
    name: Excerpt,
    nearest: Option<&'static str>,
}

impl From<ObjectRule> for Topic {
    fn from(rule: ObjectRule) -> Self {
        Self::Rule(LintRule::Object(rule))
    }
}

impl From<Rule> for Topic {
    fn from(rule: Rule) -> Self {
        Self::Rule(LintRule::Code(rule))
    }
}

impl From<Hazard> for Topic {
    fn from(hazard: Hazard) -> Self {
        Self::Hazard(hazard)
    }
}

impl fmt::Display for LintRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
