//! A statement's verdict and findings as a JSON object.

use std::io::{self, Write};

use amdgpu_asm::{Diagnostic, SourcePlace, Verdict};
use serde::Serialize;

use crate::output::{Output, Printable, append_json_text, write_json};

#[derive(Serialize)]
struct LineJson<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    line: u64,
    verdict: &'static str,
    findings: Vec<FindingJson<'a>>,
}

#[derive(Serialize)]
struct FindingJson<'a> {
    rule: &'static str,
    verdict: &'static str,
    message: String,
    #[serde(flatten)]
    part: PartJson,
    neighbour: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    trail: Vec<PlaceJson<'a>>,
}

#[derive(Serialize)]
struct PartJson {
    /// In characters, from 1.
    column: usize,
    text: String,
}

#[derive(Serialize)]
struct PlaceJson<'a> {
    file: &'a str,
    line: u64,
    #[serde(flatten)]
    part: PartJson,
}

fn part(line: &str, span: std::ops::Range<usize>) -> PartJson {
    PartJson {
        column: line[..span.start].chars().count() + 1,
        text: Printable(&line[span]).to_string(),
    }
}

/// The cause in the line of the file that was given: itself, the argument that it came from, or
/// else the call or the include.
fn outermost_part(place: &SourcePlace) -> PartJson {
    let (outer, cause) = (place.outermost(), &place.text()[place.span()]);
    let (line, after_name) = (outer.text(), outer.span().end);
    let is_inner = !std::ptr::eq(outer, place) && !cause.is_empty();
    let argument = (line[after_name..].find(cause).filter(|_| is_inner))
        .map(|start| after_name + start..after_name + start + cause.len());
    part(line, argument.unwrap_or(outer.span()))
}

fn finding(diagnostic: &Diagnostic) -> FindingJson<'_> {
    let place = diagnostic.place();
    let own = place.trail().next().map(|_| place);
    let trail = own.into_iter().chain(place.trail().map(|(_, it)| it));
    let trail = trail.map(|it| PlaceJson {
        file: it.path(),
        line: it.line(),
        part: part(it.text(), it.span()),
    });
    FindingJson {
        rule: diagnostic.rule(),
        verdict: diagnostic.verdict().name(),
        message: diagnostic.to_string(),
        part: outermost_part(place),
        neighbour: diagnostic.neighbour().map(|operand| operand.to_string()),
        trail: trail.collect(),
    }
}

/// The object of `gfxq check` for the statement on `line`.
pub fn statement<'a>(
    file: Option<&'a str>,
    line: u64,
    verdict: Verdict,
    diagnostics: &'a [Diagnostic],
) -> impl Serialize {
    LineJson {
        file,
        line,
        verdict: verdict.name(),
        findings: diagnostics.iter().map(finding).collect(),
    }
}

/// Prints the objects of one file.
pub struct JsonLines {
    /// Standard input has none.
    file: Option<String>,
    /// Each object up to the number of its line.
    opening: Vec<u8>,
}

impl JsonLines {
    pub fn new(file: Option<String>) -> Self {
        let mut opening = b"{".to_vec();
        if let Some(file) = &file {
            opening.extend(br#""file":"#);
            append_json_text(&mut opening, file);
            opening.push(b',');
        }
        opening.extend(br#""line":"#);
        Self { file, opening }
    }

    #[inline]
    pub fn print(
        &self,
        line: u64,
        verdict: Verdict,
        diagnostics: &[Diagnostic],
        output: &mut Output,
    ) -> io::Result<()> {
        if !diagnostics.is_empty() {
            return output.json_line(&statement(self.file.as_deref(), line, verdict, diagnostics));
        }
        // Nearly every line comes this way, and a serializer would take as long as the check.
        output.write_all(&self.opening)?;
        write_json(output, &line)?;
        output.write_all(b",\"verdict\":\"ok\",\"findings\":[]}\n")
    }
}
