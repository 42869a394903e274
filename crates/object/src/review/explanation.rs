//! What a rule or a hazard says of itself, in one form.

use amdgpu_targets::{ProcessorSet, Target, WaveSize};

use super::topic::{LintRule, Topic};

/// Why a [`Topic`] is a fault, and what to do about it. The texts are Markdown.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// What goes wrong, where its [summary](Topic::summary) does not say all.
    pub details: Option<&'static str>,
    /// The processors that have a hazard.
    pub processors: Option<ProcessorSet>,
    /// The wave size that a hazard is confined to.
    pub wave_size: Option<WaveSize>,
    /// What makes code with a hazard safe.
    pub ended_by: Option<&'static str>,
    /// How a hazard is mended.
    pub remedy: Option<&'static str>,
    /// The sources that it rests on.
    pub evidence: &'static str,
    /// What the example is for, if it is code.
    pub target: Option<Target>,
    /// The descriptor's directives that matter to the example, without `.amdhsa_`.
    pub directives: &'static [&'static str],
    /// Code or values that have the fault.
    pub faulty: String,
    /// The same without it.
    pub mended: String,
}

impl Topic {
    /// The evidence for it, and an example.
    pub fn explanation(self) -> Explanation {
        let plain = |evidence, [faulty, mended]: [String; 2]| Explanation {
            details: None,
            processors: None,
            wave_size: None,
            ended_by: None,
            remedy: None,
            evidence,
            target: None,
            directives: &[],
            faulty,
            mended,
        };
        match self {
            Self::Rule(LintRule::Object(rule)) => {
                plain(rule.evidence(), rule.example().map(str::to_owned))
            }
            Self::Rule(LintRule::Code(rule)) => {
                let (told, example) = (rule.explanation(), rule.explanation().example());
                Explanation {
                    details: Some(told.details()),
                    target: Some(example.processor().target()),
                    directives: example.directives(),
                    ..plain(told.evidence(), [example.faulty(), example.mended()])
                }
            }
            Self::Hazard(hazard) => {
                let example = hazard.example();
                Explanation {
                    processors: Some(hazard.processors()),
                    wave_size: hazard.wave_size(),
                    ended_by: Some(hazard.ended_by()),
                    remedy: Some(hazard.remedy()),
                    target: Some(example.target()),
                    ..plain(hazard.evidence(), [example.faulty(), example.mended()])
                }
            }
        }
    }
}
