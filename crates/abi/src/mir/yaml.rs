//! Takes a YAML parser's events as the maps and scalars that MIR's headers are made of.

use alloc::borrow::Cow;
use alloc::string::ToString;

use amdgpu_targets::Excerpt;
use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};

use super::{MirError, MirErrorKind};

pub(super) type Read<T> = Result<T, MirError>;

pub(super) struct Reader<'a> {
    text: &'a str,
    events: Parser<'a, StrInput<'a>>,
    /// The line of the last key or scalar.
    line: usize,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            events: Parser::new_from_str(text),
            line: 1,
        }
    }

    /// The start of the next document's value.
    pub fn next_document(&mut self) -> Read<Option<Event<'a>>> {
        loop {
            match self.next()? {
                Event::StreamEnd => return Ok(None),
                Event::DocumentStart(_) => return self.next().map(Some),
                _ => {}
            }
        }
    }

    /// Reads a map, calling `entry` with each key to read that key's value.
    pub fn map(&mut self, entry: impl FnMut(&mut Self, &str) -> Read<()>) -> Read<()> {
        let start = self.next()?;
        self.map_from(start, entry)
    }

    /// Reads the map that began with `start`. No value is an empty map.
    pub fn map_from(
        &mut self,
        start: Event<'a>,
        mut entry: impl FnMut(&mut Self, &str) -> Read<()>,
    ) -> Read<()> {
        match start {
            Event::MappingStart(..) => {}
            Event::Scalar(text, ScalarStyle::Plain, ..) if matches!(&*text, "" | "~") => {
                return Ok(());
            }
            other => return Err(self.unexpected(&other, "a key and `:`")),
        }
        loop {
            match self.next()? {
                Event::MappingEnd => return Ok(()),
                Event::Scalar(key, ..) => entry(self, &key)?,
                other => return Err(self.unexpected(&other, "a key")),
            }
        }
    }

    pub fn scalar(&mut self, expected: &'static str) -> Read<Cow<'a, str>> {
        match self.next()? {
            Event::Scalar(text, ..) => Ok(text),
            other => Err(self.unexpected(&other, expected)),
        }
    }

    /// Passes over a value of any kind.
    pub fn skip(&mut self) -> Read<()> {
        let mut open = 0usize;
        loop {
            match self.next()? {
                Event::MappingStart(..) | Event::SequenceStart(..) => open += 1,
                Event::MappingEnd | Event::SequenceEnd | Event::StreamEnd => {
                    open = open.saturating_sub(1);
                }
                _ => {}
            }
            if open == 0 {
                return Ok(());
            }
        }
    }

    /// An error on the line of what was just read.
    pub fn error(&self, kind: MirErrorKind) -> MirError {
        MirError {
            line: self.line,
            kind,
        }
    }

    pub fn expected(&self, expected: &'static str, found: &str) -> MirError {
        self.error(MirErrorKind::Unexpected {
            expected,
            found: Excerpt::new(found),
        })
    }

    fn unexpected(&self, event: &Event<'_>, expected: &'static str) -> MirError {
        let found = match event {
            Event::Scalar(text, ..) => text,
            Event::MappingStart(..) => "{...}",
            Event::SequenceStart(..) => "[...]",
            _ => "*alias",
        };
        self.expected(expected, found)
    }

    fn next(&mut self) -> Read<Event<'a>> {
        let next = self.events.next().transpose().map_err(|error| MirError {
            // What is left open is found after the last line.
            line: error.marker().line().min(self.text.lines().count()),
            kind: MirErrorKind::Yaml {
                reason: error.info().escape_debug().to_string(),
            },
        })?;
        let Some((event, span)) = next else {
            return Ok(Event::StreamEnd);
        };
        if matches!(event, Event::Scalar(..)) {
            self.line = span.start.line();
        }
        Ok(event)
    }
}
