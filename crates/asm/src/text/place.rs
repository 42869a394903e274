//! Where text came from: a file, or an expansion that something in a file asked for.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// Whole lines of text, each ended by a line feed or by the end of the file.
pub(super) struct Source {
    pub text: String,
    /// The file that the text, or the body that it was expanded from, was written in.
    pub path: Arc<str>,
    pub first_line: u64,
}

/// Text, and what led to its being read this time.
pub(super) struct Buffer {
    pub source: Arc<Source>,
    pub parent: Option<(Via, SourcePlace)>,
}

impl Buffer {
    fn outermost_cause(&self) -> Option<&SourcePlace> {
        let (via, parent) = self.parent.as_ref()?;
        let own = (*via != Via::Repeat).then_some(parent);
        parent.buffer.outermost_cause().or(own)
    }
}

/// How one place led to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Via {
    /// It calls a macro.
    Macro,
    /// It is a `.rept`, `.irp` or `.irpc`.
    Repeat,
    /// It is an `.include`.
    Include,
}

/// A part of a line of assembly, with the macro calls and includes that led there.
#[derive(Clone)]
pub struct SourcePlace {
    pub(super) buffer: Arc<Buffer>,
    pub(super) line: u64,
    /// In the buffer.
    pub(super) bytes: Range<usize>,
}

impl SourcePlace {
    /// The file that the line was written in.
    pub fn path(&self) -> &str {
        &self.buffer.source.path
    }

    /// The number of the line in that file, from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The line without its ending. In an expansion, the arguments have been put in.
    pub fn text(&self) -> &str {
        &self.buffer.source.text[self.line_bytes()]
    }

    /// The bytes of [`text`](Self::text) that are meant. They are empty where something is missing.
    pub fn span(&self) -> Range<usize> {
        let line = self.line_bytes();
        self.bytes.start - line.start..self.bytes.end.min(line.end) - line.start
    }

    /// The macro calls, repeats and includes that led here, the nearest first.
    pub fn trail(&self) -> impl Iterator<Item = (Via, &Self)> {
        let steps = std::iter::successors(self.buffer.parent.as_ref(), |(_, place)| {
            place.buffer.parent.as_ref()
        });
        steps.map(|(via, place)| (*via, place))
    }

    /// The place in the file that was given: this one, or the call or include that led here.
    pub fn outermost(&self) -> &Self {
        self.buffer.outermost_cause().unwrap_or(self)
    }

    /// Whether `other` is a later part of the same line, in the same expansion.
    pub(super) fn is_before_on_line(&self, other: &Self) -> bool {
        let is_same_line = Arc::ptr_eq(&self.buffer, &other.buffer) && self.line == other.line;
        is_same_line && self.bytes.start < other.bytes.start
    }

    fn line_bytes(&self) -> Range<usize> {
        let (before, after) = self
            .buffer
            .source
            .text
            .as_bytes()
            .split_at(self.bytes.start);
        let start = memchr::memrchr(b'\n', before).map_or(0, |end| end + 1);
        start..before.len() + memchr::memchr(b'\n', after).unwrap_or(after.len())
    }
}

/// As `path:line:column`, with the column in characters from 1.
impl fmt::Display for SourcePlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let column = self.text()[..self.span().start].chars().count() + 1;
        let path = amdgpu_targets::Escaped(self.path());
        write!(f, "{path}:{}:{column}", self.line)
    }
}

impl fmt::Debug for SourcePlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
