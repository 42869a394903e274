//! A line's findings, underlined as rustc does.

use std::io::{self, Write};
use std::ops::Range;

use amdgpu_operands::Verdict;
use amdgpu_operands::asm::Finding;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::output::{Output, Printable};

/// How much of a line is shown on either side of a finding, and of the finding itself.
const CONTEXT_BYTES: usize = 200;

pub struct Place<'a> {
    pub path: &'a str,
    pub line: u64,
    pub text: &'a str,
}

pub fn finding(finding: &Finding<'_>, place: &Place<'_>, output: &mut Output) -> io::Result<()> {
    let level = match finding.verdict() {
        Verdict::Error => Level::ERROR,
        Verdict::Warning => Level::WARNING,
        _ => Level::NOTE.with_name("unchecked"),
    };
    let (source, span) = shown(place.text, finding.span());
    let snippet = Snippet::source(source)
        .path(place.path)
        .line_start(place.line as usize)
        .annotation(AnnotationKind::Primary.span(span));
    let report = [level
        .primary_title(finding.to_string())
        .id(finding.rule())
        .element(snippet)];
    let renderer = if output.is_coloured() {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    writeln!(output, "{}\n", renderer.render(&report))
}

/// The line as it is safe and useful to print, and where `span` is in that.
fn shown(text: &str, span: Range<usize>) -> (String, Range<usize>) {
    let printable = |part: &str| {
        let pieces = part.split('\t').map(|piece| Printable(piece).to_string());
        pieces.collect::<Vec<_>>().join("\t")
    };
    let head = |part: &str| {
        let end = (0..=CONTEXT_BYTES)
            .rev()
            .find(|&end| part.is_char_boundary(end))
            .unwrap_or(0);
        printable(&part[..end]) + if end < part.len() { "..." } else { "" }
    };
    // What comes before is kept whole, so that the column is right.
    let (before, inside) = (printable(&text[..span.start]), head(&text[span.clone()]));
    let underlined = before.len()..before.len() + inside.len();
    (before + &inside + &head(&text[span.end..]), underlined)
}
