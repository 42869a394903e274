//! The stack of passages that statements are read from.
//!
//! A statement is a line, or several if a block comment runs over their ends.

use std::cell::{Cell, OnceCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use super::error::InputError;
use super::input::{Input, count_lines};
use super::place::{Buffer, Source, SourcePlace, Via};
use super::steps::Script;
use super::template::{Counters, Template};
use super::tokens::Scanner;

/// Text to read: a file, a part of one, or an expansion.
pub(super) struct Passage {
    pub source: Arc<Source>,
    pub script: Option<Script>,
    first_comment: usize,
}

impl Passage {
    pub fn new(text: String, path: Arc<str>, first_line: u64) -> Self {
        Self {
            first_comment: next_comment(&text, 0),
            source: Arc::new(Source {
                text,
                path,
                first_line,
            }),
            script: None,
        }
    }

    pub fn with_script(self, script: Option<Script>) -> Self {
        Self { script, ..self }
    }
}

/// A place that is seldom asked for. While its frame is open, it needs no [`SourcePlace`].
#[derive(Clone)]
pub(super) enum Site {
    Open {
        depth: usize,
        line: u64,
        bytes: Range<usize>,
    },
    Placed(SourcePlace),
}

/// The rounds of a `.rept`, `.irp` or `.irpc`.
pub(super) struct Rounds {
    pub template: Rc<Template>,
    /// One for each round, or none for a `.rept`.
    pub values: Rc<[String]>,
    pub count: u64,
    /// Every round is the same text.
    pub is_constant: bool,
    /// The lines that had been spent when the last round began, and the choices that had been made.
    pub began_at: (u64, u64),
    /// Those of the next round.
    pub counters: Counters,
}

impl Rounds {
    pub fn new(
        template: Rc<Template>,
        values: Rc<[String]>,
        count: u64,
        counters: Counters,
    ) -> Self {
        Self {
            is_constant: values.is_empty() && template.is_repeatable(counters.is_alternate),
            template,
            values,
            count,
            began_at: (0, 0),
            counters,
        }
    }
}

pub(super) struct Frame {
    pub passage: Rc<Passage>,
    pub cause: Option<(Via, Site)>,
    pub rounds: Option<Box<Rounds>>,
    /// How many conditions were open when it began.
    pub conditions: usize,
    /// It is a repeat whose count is not known.
    pub is_doubtful: bool,
    /// How many of the frames up to this one are macros or repeats.
    pub expansions: usize,
    /// The passage with what led to it, once a place in it has been needed.
    buffer: OnceCell<Arc<Buffer>>,
    position: usize,
    line: u64,
    /// Where the next `/*` is. A place before `position` only costs a closer look at one line.
    next_comment: usize,
    outermost_line: Option<u64>,
}

impl Frame {
    #[inline]
    fn new(passage: Rc<Passage>) -> Self {
        Self {
            cause: None,
            rounds: None,
            conditions: 0,
            is_doubtful: false,
            expansions: 0,
            buffer: OnceCell::new(),
            position: 0,
            line: passage.source.first_line,
            next_comment: passage.first_comment,
            outermost_line: None,
            passage,
        }
    }

    /// Goes on with another passage, or with the same one again.
    #[inline]
    pub fn restart(&mut self, passage: Rc<Passage>) {
        (self.position, self.line) = (0, passage.source.first_line);
        self.next_comment = passage.first_comment;
        if !Rc::ptr_eq(&passage, &self.passage) {
            (self.passage, self.buffer) = (passage, OnceCell::new());
        }
    }

    pub fn is_expansion(&self) -> bool {
        matches!(self.cause, Some((Via::Macro | Via::Repeat, _)))
    }
}

fn next_comment(text: &str, from: usize) -> usize {
    let mut stars = memchr::memchr_iter(b'*', &text.as_bytes()[from..]).map(|at| from + at);
    let star = stars.find(|&star| star > from && text.as_bytes()[star - 1] == b'/');
    star.map_or(usize::MAX, |star| star - 1)
}

pub(super) struct Reader<'a> {
    input: Input<'a>,
    pub top: Frame,
    pub below: Vec<Frame>,
    /// Where the statement that was last read starts in the top passage, and on which line.
    start: usize,
    line: u64,
    /// A byte of that statement and its line, from which later ones are counted.
    counted: Cell<(usize, u64)>,
}

/// What stands next in the top passage.
pub(super) enum Next {
    Statement(Range<usize>),
    /// A comment that opens at this byte of the statement runs past the end of the passage.
    OpenComment(usize),
    End,
}

impl<'a> Reader<'a> {
    pub fn new(first: Rc<Passage>, input: Input<'a>) -> Self {
        Self {
            input,
            top: Frame::new(first),
            below: Vec::new(),
            start: 0,
            line: 1,
            counted: Cell::new((0, 1)),
        }
    }

    /// Takes a statement, or just a line if there are to be no comments.
    #[inline]
    pub fn next(&mut self, minds_comments: bool) -> Next {
        let frame = &mut self.top;
        let (text, start) = (&frame.passage.source.text, frame.position);
        if start >= text.len() {
            return Next::End;
        }
        (self.start, self.line) = (start, frame.line);
        self.counted.set((0, frame.line));
        let mut end = line_end(text, start);
        if frame.next_comment < end {
            if minds_comments {
                match statement_end(text, start, end) {
                    Ok(later) => end = later,
                    Err(opener) => return Next::OpenComment(opener - start),
                }
                frame.line += count_lines(&text[start..end]);
            }
            frame.next_comment = next_comment(text, end);
        }
        (frame.position, frame.line) = (end + 1, frame.line + 1);
        Next::Statement(start..end)
    }

    /// Where the next statement starts in the top passage.
    #[inline]
    pub fn position(&self) -> usize {
        self.top.position
    }

    /// Passes so many lines, which take `len` bytes without their last ending.
    #[inline]
    pub fn pass(&mut self, len: usize, lines: u64) {
        self.top.position += len + 1;
        self.top.line += lines;
    }

    /// Reads more of the file that was given, if that is the top passage and it has more.
    pub fn refill(&mut self) -> Result<bool, InputError> {
        if !self.below.is_empty() || self.input.has_ended() {
            return Ok(false);
        }
        let (source, first_line) = (&self.top.passage.source, self.top.line);
        let unread = source.text.get(self.top.position..).unwrap_or_default();
        let text = self.input.next_part(unread, first_line)?;
        let passage = Passage::new(text, source.path.clone(), first_line);
        self.top.restart(Rc::new(passage));
        Ok(true)
    }

    /// Goes on in `passage`, to which `cause` in the top one has led.
    #[inline]
    pub fn push(&mut self, passage: Rc<Passage>, cause: (Via, Site), conditions: usize) {
        let line = match &cause {
            (Via::Repeat, _) => None,
            (_, Site::Open { line, .. }) => Some(*line),
            (_, Site::Placed(place)) => Some(place.line()),
        };
        let frame = Frame {
            conditions,
            expansions: self.top.expansions + usize::from(cause.0 != Via::Include),
            outermost_line: self.top.outermost_line.or(line),
            cause: Some(cause),
            ..Frame::new(passage)
        };
        self.below.push(std::mem::replace(&mut self.top, frame));
    }

    /// Leaves the top passage, unless it is that of the file that was given.
    #[inline]
    pub fn pop(&mut self) -> Option<Frame> {
        Some(std::mem::replace(&mut self.top, self.below.pop()?))
    }

    pub fn frames(&self) -> impl Iterator<Item = &Frame> {
        self.below.iter().chain([&self.top])
    }

    /// The line that the next statement starts on.
    #[inline]
    pub fn next_line(&self) -> u64 {
        self.top.line
    }

    /// The line of the file that was given which led to that line.
    #[inline]
    pub fn next_outermost_line(&self) -> u64 {
        self.top.outermost_line.unwrap_or(self.top.line)
    }

    /// Some bytes of that line.
    #[inline]
    pub fn next_site(&self, span: Range<usize>) -> Site {
        Site::Open {
            depth: self.below.len(),
            line: self.top.line,
            bytes: self.top.position + span.start..self.top.position + span.end,
        }
    }

    /// The line of the byte `offset` of the statement that was last read.
    #[inline]
    fn line_at(&self, offset: usize) -> u64 {
        if self.top.line == self.line + 1 {
            return self.line;
        }
        let (from, line) = Some(self.counted.get())
            .filter(|it| it.0 <= offset)
            .unwrap_or((0, self.line));
        let line = line + count_lines(&self.top.passage.source.text[self.start..][from..offset]);
        self.counted.set((offset, line));
        line
    }

    /// The line of the file that was given which led to that byte.
    #[inline]
    pub fn outermost_line_at(&self, offset: usize) -> u64 {
        (self.top.outermost_line).unwrap_or_else(|| self.line_at(offset))
    }

    /// Some bytes of the statement that was last read.
    #[inline]
    pub fn site(&self, span: Range<usize>) -> Site {
        Site::Open {
            depth: self.below.len(),
            line: self.line_at(span.start),
            bytes: self.start + span.start..self.start + span.end,
        }
    }

    /// The same, to keep.
    pub fn place(&self, span: Range<usize>) -> SourcePlace {
        self.place_of(self.site(span))
    }

    pub fn place_of(&self, site: Site) -> SourcePlace {
        match site {
            Site::Placed(place) => place,
            Site::Open { depth, line, bytes } => SourcePlace {
                buffer: self.buffer(depth).clone(),
                line,
                bytes,
            },
        }
    }

    pub fn buffer(&self, depth: usize) -> &Arc<Buffer> {
        let frame = self.below.get(depth).unwrap_or(&self.top);
        frame.buffer.get_or_init(|| {
            Arc::new(Buffer {
                source: frame.passage.source.clone(),
                parent: (frame.cause.clone()).map(|(via, site)| (via, self.place_of(site))),
            })
        })
    }
}

#[inline]
pub(super) fn line_end(text: &str, from: usize) -> usize {
    memchr::memchr(b'\n', &text.as_bytes()[from..]).map_or(text.len(), |len| from + len)
}

/// Where the statement ends whose first line is `start..end`, or where an unclosed comment opens.
fn statement_end(text: &str, start: usize, mut end: usize) -> Result<usize, usize> {
    let mut line = Scanner::at(&text[..end], start);
    if line.rest().trim_ascii_start().starts_with('#') {
        return Ok(end);
    }
    while let Some(opener) = line.open_comment() {
        let closed = opener + text[opener + 2..].find("*/").ok_or(opener)? + 4;
        end = line_end(text, closed);
        line = Scanner::at(&text[..end], closed);
    }
    Ok(end)
}
