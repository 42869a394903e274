//! As much YAML as MIR's headers use, read in place: maps in block or flow style, and scalars.
//!
//! The YAML crates need `std` or an allocator, and would parse function bodies that are only skipped here.

use amdgpu_targets::Excerpt;

use super::{MirError, MirErrorKind};

pub(super) type Read<T> = Result<T, MirError>;

/// What ends a value.
#[derive(Clone, Copy)]
pub(super) enum Scope {
    /// The end of the document.
    Document,
    /// A line that is indented no further than the value's key, which is in this column.
    Block(usize),
    /// A comma or a closing brace.
    Flow,
}

/// A place in the text, which is never in white space or a comment.
#[derive(Clone, Debug)]
pub(super) struct Reader<'a> {
    text: &'a str,
    position: usize,
    /// The end of the last thing that was read.
    previous_end: usize,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut reader = Self {
            text: text.trim_start_matches('\u{feff}'),
            position: 0,
            previous_end: 0,
        };
        reader.advance(0);
        reader
    }

    pub fn is_at_end(&self) -> bool {
        self.rest().is_empty()
    }

    /// Takes the `---` or `...` that lies between documents.
    pub fn accept_marker(&mut self) -> bool {
        let is_marker = self.is_at_marker();
        if is_marker {
            self.advance(3);
        }
        is_marker
    }

    pub fn accept(&mut self, mark: char) -> bool {
        let is_next = self.rest().starts_with(mark);
        if is_next {
            self.advance(1);
        }
        is_next
    }

    /// Reads a map, calling `entry` with each key to read that key's value. No value is an empty map.
    pub fn map(
        &mut self,
        scope: Scope,
        mut entry: impl FnMut(&mut Self, &'a str, Scope) -> Read<()>,
    ) -> Read<()> {
        if self.accept('{') {
            while !self.accept('}') {
                let key = self.key()?;
                entry(self, key, Scope::Flow)?;
                if !self.accept(',') && !self.rest().starts_with('}') {
                    return Err(self.expected("`,` or `}`"));
                }
            }
            return Ok(());
        }
        let column = self.line_head().len();
        while self.is_within(scope) {
            if self.line_head().contains('\t') {
                return Err(self.error_ahead(MirErrorKind::Tab));
            } else if !self.starts_line() || self.line_head().len() != column {
                return Err(self.expected("a key that lines up with the others"));
            }
            let key = self.key()?;
            entry(self, key, Scope::Block(column))?;
        }
        Ok(())
    }

    /// Reads a plain or quoted scalar, without its quotes. Escapes are left as they are.
    pub fn scalar(&mut self, scope: Scope, expected: &'static str) -> Read<&'a str> {
        let line = self.line_tail();
        let is_present = matches!(scope, Scope::Flow) || self.is_within(scope);
        let (text, len) = scalar_prefix(line)
            .filter(|_| is_present)
            .ok_or_else(|| self.expected(expected))?;
        self.advance(len);
        Ok(text)
    }

    /// Passes over a value of any kind.
    pub fn skip(&mut self, scope: Scope) -> Read<()> {
        if matches!(scope, Scope::Flow) {
            return self.skip_flow();
        }
        // A list may stand in its key's own column.
        while self.is_within(scope) || self.rest().starts_with("- ") {
            if self.line_head().starts_with('\t') && matches!(scope, Scope::Block(_)) {
                return Err(self.error_ahead(MirErrorKind::Tab));
            }
            self.advance(self.line_tail().len().max(1));
        }
        Ok(())
    }

    /// An error on the line of what was just read.
    pub fn error(&self, kind: MirErrorKind) -> MirError {
        MirError {
            line: self.text[..self.previous_end].matches('\n').count() + 1,
            kind,
        }
    }

    /// An error that says what should come next.
    pub fn expected(&self, expected: &'static str) -> MirError {
        match self.line_tail() {
            "" => self.error(MirErrorKind::Truncated { expected }),
            found => self.error_ahead(MirErrorKind::Syntax {
                expected,
                found: Excerpt::new(found),
            }),
        }
    }

    fn error_ahead(&self, kind: MirErrorKind) -> MirError {
        Self {
            previous_end: self.position,
            ..*self
        }
        .error(kind)
    }

    fn key(&mut self) -> Read<&'a str> {
        let start = self.clone();
        let key = self.scalar(Scope::Flow, "a key")?;
        if self.accept(':') {
            Ok(key)
        } else {
            Err(start.expected("a key and `:`"))
        }
    }

    fn skip_flow(&mut self) -> Read<()> {
        let mut open = 0usize;
        while open > 0 || !self.rest().starts_with([',', '}']) {
            if self.accept('{') || self.accept('[') {
                open += 1;
            } else if open > 0 && (self.accept('}') || self.accept(']')) {
                open -= 1;
            } else if !self.accept(',') && !self.accept(':') {
                self.scalar(Scope::Flow, "`}`")?;
            }
        }
        Ok(())
    }

    fn is_within(&self, scope: Scope) -> bool {
        match scope {
            _ if self.is_at_end() || self.is_at_marker() => false,
            Scope::Document => true,
            Scope::Block(column) => !self.starts_line() || self.line_head().len() > column,
            Scope::Flow => false,
        }
    }

    fn is_at_marker(&self) -> bool {
        let after = self
            .rest()
            .strip_prefix("---")
            .or(self.rest().strip_prefix("..."));
        after.is_some_and(|after| {
            after.chars().next().is_none_or(char::is_whitespace) && self.line_head().is_empty()
        })
    }

    fn starts_line(&self) -> bool {
        self.line_head().trim_start().is_empty()
    }

    fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    /// This line, up to here.
    fn line_head(&self) -> &'a str {
        let before = &self.text[..self.position];
        before.rsplit_once('\n').map_or(before, |(_, head)| head)
    }

    /// This line, from here on.
    fn line_tail(&self) -> &'a str {
        self.rest().lines().next().unwrap_or_default()
    }

    fn advance(&mut self, len: usize) {
        self.previous_end = self.position + len;
        let mut rest = self.text[self.previous_end..].trim_start();
        while rest.starts_with('#') {
            rest = rest
                .split_once('\n')
                .map_or("", |(_, next)| next.trim_start());
        }
        self.position = self.text.len() - rest.len();
    }
}

/// The scalar that `line` starts with, and its length with any quotes.
fn scalar_prefix(line: &str) -> Option<(&str, usize)> {
    let bytes = line.as_bytes();
    if let Some(&quote @ (b'\'' | b'"')) = bytes.first() {
        let mut end = 1;
        loop {
            end += match (*bytes.get(end)?, quote) {
                (b'\\', b'"') => 2,
                (b'\'', b'\'') if bytes.get(end + 1) == Some(&quote) => 2,
                (byte, _) if byte == quote => return Some((&line[1..end], end + 1)),
                _ => 1,
            };
        }
    }
    let ends = |&index: &usize| match bytes[index] {
        b',' | b':' | b'{' | b'}' | b'[' | b']' => true,
        b'#' => index > 0 && bytes[index - 1].is_ascii_whitespace(),
        _ => false,
    };
    let plain = line[..(0..bytes.len()).find(ends).unwrap_or(bytes.len())].trim_end();
    (!plain.is_empty()).then_some((plain, plain.len()))
}
