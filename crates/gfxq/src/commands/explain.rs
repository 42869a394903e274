//! `gfxq explain`: what a rule or a hazard is, and the evidence for it.

use std::ffi::OsStr;
use std::io::{self, Write};

use amdgpu_object::{Explanation, Topic};
use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};
use serde_json::{Value, json};

use crate::output::{HEADING, Output};

const COLUMNS: usize = 100;
const INDENT: usize = 12;

#[derive(clap::Args)]
pub struct Args {
    /// A rule or a hazard, as lint names it [default: a list of all]
    #[arg(value_name = "NAME", value_parser = TopicParser, hide_possible_values = true)]
    topics: Vec<Topic>,
}

/// Parses the name of a rule or a hazard, and lists them all for a shell to complete.
#[derive(Clone)]
pub struct TopicParser;

impl TypedValueParser for TopicParser {
    type Value = Topic;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<Topic, clap::Error> {
        (StringValueParser::new().try_map(|name| name.parse())).parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(Topic::iter().map(|it| it.name().into())))
    }
}

pub fn run(args: &Args, output: &mut Output) -> anyhow::Result<()> {
    if output.wants_json() {
        let all = Topic::iter().filter(|_| args.topics.is_empty());
        (args.topics.iter().copied().chain(all))
            .try_for_each(|it| output.json_line(&to_json(it)))?;
    } else if args.topics.is_empty() {
        let row = |it: Topic| {
            Vec::from([it.name(), kind(it), it.severity().into(), it.summary()].map(str::to_owned))
        };
        let rows = Vec::from_iter(Topic::iter().map(row));
        output.table(&["name", "kind", "severity", "found when"], &rows)?;
    } else {
        for (index, &topic) in args.topics.iter().enumerate() {
            write!(output, "{}", if index > 0 { "\n" } else { "" })?;
            print(topic, output)?;
        }
    }
    Ok(())
}

fn kind(topic: Topic) -> &'static str {
    match topic {
        Topic::Rule(_) => "rule",
        Topic::Hazard(_) => "hazard",
    }
}

fn processors(told: &Explanation) -> Option<Vec<&'static str>> {
    Some(told.processors?.iter().map(|it| it.name()).collect())
}

/// The object of `gfxq explain`.
pub fn to_json(topic: Topic) -> Value {
    let told = topic.explanation();
    json!({
        "name": topic.name(),
        "kind": kind(topic),
        "severity": topic.severity().to_string(),
        "summary": topic.summary(),
        "details": told.details,
        "processors": processors(&told),
        "wave_size": told.wave_size.map(|it| it.lanes()),
        "ended_by": told.ended_by,
        "remedy": told.remedy,
        "evidence": told.evidence,
        "example": {
            "target": told.target.map(|it| it.id().to_string()),
            "wave_size": told.target.map(|it| it.wave_size().lanes()),
            "directives": told.directives,
            "faulty": told.faulty,
            "mended": told.mended,
        },
    })
}

fn print(topic: Topic, output: &mut Output) -> io::Result<()> {
    let (told, style) = (topic.explanation(), output.style(HEADING));
    writeln!(
        output,
        "{style}{topic}{style:#}: {}, {}",
        kind(topic),
        topic.severity()
    )?;
    let only = told
        .wave_size
        .map_or(String::new(), |it| format!(", in {it}"));
    let on = processors(&told).map(|it| it.join(" ") + &only);
    for (label, text) in [
        ("found when", Some(topic.summary())),
        ("why", told.details),
        ("on", on.as_deref()),
        ("ended by", told.ended_by),
        ("remedy", told.remedy),
        ("evidence", Some(told.evidence)),
    ] {
        text.map_or(Ok(()), |text| print_wrapped(label, text, output))?;
    }
    let mut setting = told.target.map_or(String::new(), |it| {
        format!(", on {} in {}", it.id(), it.wave_size())
    });
    for directive in told.directives {
        setting += &format!(", with .amdhsa_{directive}");
    }
    for (label, code) in [("Faulty", &told.faulty), ("Mended", &told.mended)] {
        writeln!(
            output,
            "\n{style}{label}{style:#}{}:",
            std::mem::take(&mut setting)
        )?;
        (code.lines()).try_for_each(|line| writeln!(output, "    {}", line.trim()))?;
    }
    Ok(())
}

fn print_wrapped(label: &str, text: &str, output: &mut Output) -> io::Result<()> {
    let mut line = format!("  {label:INDENT$}");
    for word in text.split_whitespace() {
        if line.len() + word.len() > COLUMNS {
            writeln!(output, "{}", line.trim_end())?;
            line = " ".repeat(INDENT + 2);
        }
        line.extend([word, " "]);
    }
    writeln!(output, "{}", line.trim_end())
}
