//! From YAML to a note, holding each known key to its shape on the way.

use std::borrow::Cow;
use std::fmt::Display;

use amdgpu_abi::ArgKind;
use amdgpu_targets::Excerpt;
use saphyr_parser::{Event, Marker, Parser, ScalarStyle, StrInput};

use super::{indent, scalar};
use crate::limits;
use crate::metadata::keys::{self, Key, Shape, root};
use crate::metadata::note::MetadataNote;
use crate::metadata::value::MetadataValue as Value;

/// Why YAML is not a metadata note. It prints the cause, without the place.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct YamlError {
    line: usize,
    column: usize,
    cause: String,
}

impl YamlError {
    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column in characters, from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    fn new(at: Marker, cause: impl Display) -> Self {
        Self {
            line: at.line().max(1),
            column: at.col() + 1,
            cause: cause.to_string(),
        }
    }
}

type Read<T> = Result<T, YamlError>;

/// The shape that a value must have, and what messages call the value.
#[derive(Clone, Copy)]
struct Slot {
    shape: Shape,
    name: &'static str,
}

const FREE: Slot = Slot {
    shape: Shape::Any,
    name: "a value",
};

pub(super) fn note(text: &str, excused: &'static [&'static str]) -> Read<MetadataNote<'static>> {
    let (text, shifts) = indent::standardise(text);
    document(&text, excused).map_err(|mut error| {
        let shift = shifts.get(error.line - 1).copied().unwrap_or(0);
        error.column = error.column.saturating_sub(shift).max(1);
        error
    })
}

fn document(text: &str, excused: &'static [&'static str]) -> Read<MetadataNote<'static>> {
    let mut reader = Reader {
        events: Parser::new_from_str(text),
        at: Marker::new(0, 1, 0),
        depth: 0,
        excused,
    };
    let name = "the metadata";
    let shape = Shape::Map(root::KEYS, name);
    // Like LLVM, this reads only the first document.
    let value = loop {
        match reader.next()? {
            Event::StreamStart | Event::DocumentStart(_) => {}
            Event::StreamEnd => return Err(reader.error("the metadata is empty")),
            start => break reader.value(start, Slot { shape, name })?,
        }
    };
    Ok(MetadataNote::from_value(&value))
}

struct Reader<'a> {
    events: Parser<'a, StrInput<'a>>,
    /// Where the last event starts.
    at: Marker,
    depth: u64,
    /// Required keys that may be missing.
    excused: &'static [&'static str],
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Read<Event<'a>> {
        let next = self.events.next().transpose().map_err(|error| {
            let cause = format!("the metadata is not YAML: {}", error.info());
            YamlError::new(
                *error.marker(),
                cause.replace(amdgpu_targets::Escaped::applies_to, " "),
            )
        })?;
        let (event, span) = next.ok_or_else(|| self.error("the metadata ends too soon"))?;
        self.at = span.start;
        Ok(event)
    }

    fn error(&self, cause: impl Display) -> YamlError {
        YamlError::new(self.at, cause)
    }

    fn value(&mut self, start: Event<'a>, slot: Slot) -> Read<Value<'a>> {
        let at = self.at;
        self.depth += 1;
        if self.depth > limits::METADATA_DEPTH {
            let limit = limits::METADATA_DEPTH;
            return Err(self.error(format_args!(
                "the metadata is nested more than {limit} deep"
            )));
        }
        let value = match start {
            Event::MappingStart(..) => self.map(slot.shape)?,
            Event::SequenceStart(..) => self.array(slot)?,
            // LLVM takes a missing value for an empty array.
            Event::Scalar(text, ScalarStyle::Plain, ..) if text.is_empty() => {
                Value::Array(Vec::new())
            }
            Event::Scalar(text, _, _, Some(tag)) if !tag.is_yaml_core_schema() => {
                self.tagged(text, &tag.suffix, slot.shape)?
            }
            Event::Scalar(text, ..) => scalar::untagged(text),
            _ => return Err(self.error("the metadata cannot have an alias")),
        };
        self.depth -= 1;
        match expectation(slot.shape, &value) {
            None => Ok(value),
            Some(expected) => {
                let cause = format!("{} is {}, not {expected}", slot.name, describe(&value));
                Err(YamlError::new(at, cause))
            }
        }
    }

    /// A string is read again where a number or a boolean must stand.
    fn tagged(&self, text: Cow<'a, str>, tag: &str, shape: Shape) -> Read<Value<'a>> {
        let shown = Excerpt::new(&text);
        match scalar::tagged(text, tag) {
            Some(Value::Text(text)) if matches!(shape, Shape::Integer | Shape::Bool) => {
                Ok(scalar::untagged(text))
            }
            Some(value) => Ok(value),
            None => Err(self.error(format_args!("`{shown}` does not suit the tag !{tag}"))),
        }
    }

    fn array(&mut self, slot: Slot) -> Read<Value<'a>> {
        let name = "an element";
        let inner = match slot.shape {
            Shape::Integers(_) => Slot {
                shape: Shape::Integer,
                name,
            },
            Shape::ArrayOf(&shape @ Shape::Map(_, name)) => Slot { shape, name },
            Shape::ArrayOf(&shape) => Slot { shape, name },
            _ => FREE,
        };
        let mut elements = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(Value::Array(elements)),
                start => elements.push(self.value(start, inner)?),
            }
        }
    }

    fn map(&mut self, shape: Shape) -> Read<Value<'a>> {
        let (known, name): (&[Key], _) = match shape {
            Shape::Map(keys, name) => (keys, name),
            _ => (&[], ""),
        };
        let (start, mut entries) = (self.at, Vec::new());
        loop {
            let key = match self.next()? {
                Event::MappingEnd => break,
                Event::Scalar(key, ..) => key,
                _ => return Err(self.error("a key must be a string")),
            };
            let found = known.iter().find(|it| it.name == key.as_bytes());
            let slot = found.map_or(FREE, |key| Slot {
                shape: key.shape,
                name: keys::text(key.name),
            });
            let (at, start) = (self.at, self.next()?);
            entries.push((scalar::untagged(key), self.value(start, slot)?, at));
        }

        entries.sort_by(|a, b| scalar::key_order(&a.0, &b.0));
        if let Some([_, (key, _, at)]) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(YamlError::new(
                *at,
                format_args!("the key {} is given twice", describe(key)),
            ));
        }
        let map = Value::Map(
            entries
                .into_iter()
                .map(|(key, value, _)| (key, value))
                .collect(),
        );
        let required = known
            .iter()
            .filter(|key| key.is_required)
            .map(|key| keys::text(key.name));
        let missing: Vec<_> = required
            .filter(|key| map.get(key).is_none() && !self.excused.contains(key))
            .collect();
        if !missing.is_empty() {
            return Err(YamlError::new(
                start,
                format_args!("{name} lacks {}", missing.join(", ")),
            ));
        }
        Ok(map)
    }
}

/// What `value` should have been, if it does not have `shape`.
fn expectation(shape: Shape, value: &Value<'_>) -> Option<Cow<'static, str>> {
    Some(match (shape, value) {
        (Shape::Any, _)
        | (Shape::Integer, Value::Unsigned(_) | Value::Negative(_))
        | (Shape::Bool, Value::Bool(_))
        | (Shape::Text, Value::Text(_))
        | (Shape::ArrayOf(_), Value::Array(_))
        | (Shape::Map(..), Value::Map(_)) => return None,
        (Shape::Choice(choices), Value::Text(text)) if choices.contains(&&**text) => return None,
        (Shape::ArgKind, Value::Text(text))
            if !matches!(ArgKind::from_name(text), ArgKind::Unknown(_)) =>
        {
            return None;
        }
        (Shape::Integers(count), Value::Array(elements)) if elements.len() == count => return None,
        (Shape::Integer, _) => "an integer".into(),
        (Shape::Bool, _) => "`true` or `false`".into(),
        (Shape::Text, Value::Array(_) | Value::Map(_)) => "a string".into(),
        (Shape::Text, _) => "a string; put `!str` before it".into(),
        (Shape::Choice(choices), _) => format!("one of {}", choices.join(", ")).into(),
        (Shape::ArgKind, _) => "a kind of argument, such as by_value or global_buffer".into(),
        (Shape::Integers(count), _) => format!("an array of {count}").into(),
        (Shape::ArrayOf(_), _) => "an array".into(),
        (Shape::Map(..), _) => "a map".into(),
    })
}

fn describe(value: &Value<'_>) -> String {
    match value {
        Value::Bool(value) => value.to_string(),
        Value::Unsigned(value) => value.to_string(),
        Value::Negative(value) => value.to_string(),
        Value::Float(value) => format!("the float {value:?}"),
        Value::Text(text) => format!("`{}`", Excerpt::new(text)),
        Value::Array(elements) if !elements.is_empty() => format!("an array of {}", elements.len()),
        Value::Map(_) => "a map".to_owned(),
        _ => "empty".to_owned(),
    }
}
