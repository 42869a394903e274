//! Findings as a log in SARIF 2.1.0. The results are written as they come, and the rest after them.

use std::collections::BTreeMap;
use std::io::{self, Write};

use amdgpu_object::{LintRule, Topic};
use amdgpu_survey::Summary;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::annotation::Annotation;
use crate::output::{Output, Status, write_json};

const OPENING: &str = r#"{"$schema":"https://json.schemastore.org/sarif-2.1.0.json","version":"2.1.0","runs":[{"results":["#;
const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

#[derive(Default)]
pub struct Log {
    /// Those that have a result, by name.
    rules: BTreeMap<&'static str, Value>,
}

impl Log {
    pub fn add(&mut self, annotation: &Annotation, output: &mut Output) -> io::Result<()> {
        let (rule, path) = (annotation.rule, &annotation.path);
        writeln!(
            output,
            "{}",
            if self.rules.is_empty() { OPENING } else { "," }
        )?;
        self.rules
            .entry(rule)
            .or_insert_with(|| describe(annotation));
        let scheme = if path.starts_with('/') { "file://" } else { "" };
        let uri = format!("{scheme}{}", utf8_percent_encode(path, ESCAPED_IN_PATHS));
        let mut location = json!({"physicalLocation": {"artifactLocation": {"uri": uri}}});
        if let Some(line) = annotation.line {
            location["physicalLocation"]["region"] = json!({"startLine": line});
        }
        if let Some(kernel) = &annotation.kernel {
            location["logicalLocations"] = json!([{"decoratedName": kernel, "kind": "function"}]);
        }
        let result = json!({
            "ruleId": rule,
            "level": annotation.severity.to_string(),
            "message": {"text": annotation.message},
            "locations": [location],
            "properties": {"hazard": annotation.hazard()},
        });
        write_json(output, &result)
    }

    pub fn finish(self, summary: &Summary, output: &mut Output) -> io::Result<()> {
        let opening = if self.rules.is_empty() { OPENING } else { "\n" };
        let rules = Vec::from_iter(self.rules.into_values());
        let rest = json!({
            "tool": {"driver": {"name": "gfxq", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": output.status() != Status::BadInput}],
            "properties": {
                "kernels": summary.kernels(),
                "judgedBytes": summary.judged_bytes(),
                "unjudgedBytes": summary.unjudged_bytes(),
            },
        });
        write!(output, "{opening}]")?;
        for (key, value) in rest.as_object().into_iter().flatten() {
            write!(output, r#","{key}":"#)?;
            write_json(output, value)?;
        }
        writeln!(output, "}}]}}")
    }
}

fn describe(annotation: &Annotation) -> Value {
    let id = annotation.rule;
    let rule = annotation
        .topic
        .and_then(|_| LintRule::iter().find(|it| it.name() == id));
    match rule.map(Topic::Rule) {
        Some(topic) => json!({
            "id": id,
            "shortDescription": {"text": format!("Found when {}.", topic.summary())},
            "help": {"text": format!("`gfxq explain {id}` gives the evidence and an example.")},
            "defaultConfiguration": {"level": topic.severity().to_string()},
        }),
        None => json!({"id": id}),
    }
}
