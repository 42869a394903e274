//! Findings that are known from an earlier run.
//!
//! Code moves, files are renamed and messages are reworded, so a finding is known by its target,
//! kernel, rule and subject. The subject is its instruction without any distance, or else the values
//! and names in its message. Each entry excuses one finding, so a second copy of a fault is new.

use std::collections::{HashMap, HashSet};

use amdgpu_object::{LintDetail, ObjectRule};
use serde::Deserialize;
use serde_json::Value;

use super::{Linted, Record};

/// The rules whose findings are listed under whichever kernel comes first.
const OF_WHOLE_OBJECTS: [ObjectRule; 3] = [
    ObjectRule::UndefinedSymbol,
    ObjectRule::NoProgramHeaders,
    ObjectRule::GenericVersion,
];

/// The findings of an earlier run, as `gfxq lint --json` printed them in this release or an older one.
#[derive(Clone, Debug, Default)]
pub struct Baseline {
    /// By how closely they must match: the entries that have each key.
    tiers: [HashMap<String, Vec<usize>>; TIERS],
    spent: HashSet<usize>,
}

const TIERS: usize = 3;

/// The text is not what `gfxq lint --json` prints.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BaselineError {
    /// It is not JSON.
    #[error("{0}; a baseline is the output of `lint --json`")]
    NotJson(#[from] serde_json::Error),
    /// One of its values, counted from 1, is no finding.
    #[error("its value {0} is no finding: {1}; a baseline is the output of `lint --json`")]
    NotFinding(usize, serde_json::Error),
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    file: String,
    target: String,
    kernel: String,
    rule: String,
    hazard: Option<String>,
    message: String,
    address: Option<u64>,
    instruction: Option<String>,
}

impl Baseline {
    /// Reads JSON objects, one after another or in an array.
    ///
    /// # Errors
    ///
    /// The text holds anything but findings.
    pub fn parse(text: &str) -> Result<Self, BaselineError> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let (mut baseline, mut count) = (Self::default(), 0);
        for value in serde_json::Deserializer::from_str(text).into_iter() {
            let values = match value? {
                Value::Array(values) => values,
                value => vec![value],
            };
            for value in values {
                count += 1;
                // Source that does not assemble is never excused.
                if value.get("verdict").is_some() {
                    continue;
                }
                let entry = Entry::deserialize(value);
                let entry = entry.map_err(|error| BaselineError::NotFinding(count, error))?;
                for (tier, key) in baseline.tiers.iter_mut().zip(entry.keys()) {
                    tier.entry(key).or_default().push(count);
                }
            }
        }
        Ok(baseline)
    }

    /// Takes the findings that are known out of `linted`. An entry that excuses one is used up.
    pub fn excuse(&mut self, linted: &mut Linted) {
        let keys = Vec::from_iter(linted.findings.iter().map(|it| Entry::of(it).keys()));
        let mut is_known = vec![false; keys.len()];
        // The closest matches go first, so that of two alike it is the new one that is left.
        for tier in 0..TIERS {
            for (keys, is_known) in keys.iter().zip(&mut is_known).filter(|it| !*it.1) {
                *is_known = self.spend(tier, &keys[tier]);
            }
        }
        // A release that named no hazards left them out of its entries.
        for (record, is_known) in linted
            .findings
            .iter()
            .zip(&mut is_known)
            .filter(|it| !*it.1)
        {
            let mut entry = Entry::of(record);
            if entry.hazard.take().is_some() {
                *is_known = self.spend(TIERS - 1, &entry.keys()[TIERS - 1]);
            }
        }
        linted.tally.known += is_known.iter().filter(|&&it| it).count();
        let mut is_known = is_known.into_iter();
        linted.findings.retain(|_| is_known.next() != Some(true));
    }

    fn spend(&mut self, tier: usize, key: &str) -> bool {
        let Some(entries) = self.tiers[tier].get_mut(key) else {
            return false;
        };
        std::iter::from_fn(|| entries.pop()).any(|entry| self.spent.insert(entry))
    }
}

impl Entry {
    fn of(record: &Record) -> Self {
        let (finding, code) = (&record.finding, record.finding.code());
        debug_assert_eq!(
            matches!(finding.detail(), LintDetail::Object(_)),
            is_of_whole_object(finding.rule().name())
        );
        Self {
            file: record.file.to_string(),
            target: record.target.to_string(),
            kernel: record.kernel.to_string(),
            rule: finding.rule().to_string(),
            hazard: finding.hazard().map(|it| it.to_string()),
            message: finding.to_string(),
            address: code.map(|it| it.address()),
            instruction: code.and_then(|it| Some(it.inst()?.to_string())),
        }
    }

    /// The closest first: at the same place, with the same words, and about the same thing.
    fn keys(&self) -> [String; TIERS] {
        let Self {
            file,
            target,
            rule,
            hazard,
            message,
            address,
            ..
        } = self;
        let kernel = if is_of_whole_object(rule) {
            ""
        } else {
            &self.kernel
        };
        let subject = match &self.instruction {
            Some(instruction) => without_distances(instruction),
            None => values_in(message),
        };
        let same_thing = format!("{target} {kernel:?} {rule} {hazard:?} {subject:?}");
        let same_words = format!("{same_thing} {message:?}");
        [
            format!("{same_words} {file:?} {address:?}"),
            same_words,
            same_thing,
        ]
    }
}

fn is_of_whole_object(rule: &str) -> bool {
    rule.parse().is_ok_and(|it| OF_WHOLE_OBJECTS.contains(&it))
}

/// A branch holds a distance, and so may a constant that is added to what `s_getpc_b64` gave.
fn without_distances(instruction: &str) -> String {
    let may_hold_one = ["s_branch", "s_cbranch", "s_call", "s_add", "s_sub"];
    if !may_hold_one.iter().any(|it| instruction.starts_with(it)) {
        return instruction.to_owned();
    }
    let words = instruction.split([' ', ',']);
    let kept = words.filter(|it| !it.starts_with(|it: char| it == '-' || it.is_ascii_digit()));
    Vec::from_iter(kept).join(" ")
}

/// The numbers, keys and quoted names of a message. Its numbers in hex are addresses.
fn values_in(message: &str) -> String {
    let words = message
        .split(' ')
        .map(|it| it.trim_end_matches([',', ';', ':']));
    let is_value = |word: &&str| {
        let has_digit = word.contains(|it: char| it.is_ascii_digit());
        word.starts_with(['`', '.']) || has_digit && !word.starts_with("0x")
    };
    Vec::from_iter(words.filter(is_value)).join(" ")
}
