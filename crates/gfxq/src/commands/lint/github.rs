//! Findings as the workflow commands of GitHub Actions.

use std::io::{self, Write};

use amdgpu_object::Severity;

use super::annotation::Annotation;
use crate::output::{Output, Printable};

pub fn print(annotation: &Annotation, output: &mut Output) -> io::Result<()> {
    let command = match annotation.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    write!(output, "::{command} file={}", property(&annotation.path))?;
    if let Some(line) = annotation.line {
        write!(output, ",line={line}")?;
    }
    let title = match annotation.hazard() {
        Some(hazard) => format!("{} ({hazard})", annotation.rule),
        None => annotation.rule.to_owned(),
    };
    writeln!(
        output,
        ",title={}::{}",
        property(&title),
        data(&annotation.message)
    )
}

/// Line ends are spelled out with the other control codes, so no text can start a command of its own.
fn data(text: &str) -> String {
    Printable(text).to_string().replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
