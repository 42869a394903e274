//! A scanner with what the parser of operands needs besides: the target, symbols, and why it stopped.

use core::ops::{Deref, DerefMut};

use amdgpu_targets::{Excerpt, Target};

use super::problem::Problem;
use super::scanner::Scanner;
use super::symbols::{Pending, Symbols};

/// A range of bytes in a line.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    pub start: usize,
    pub end: usize,
}

/// Parsing has stopped, and the cursor holds the reason. Keeping it there keeps results small.
pub(super) struct Stop;

pub(super) type Parsed<T> = Result<T, Stop>;

pub(super) struct Cursor<'a> {
    pub scanner: Scanner<'a>,
    pub target: Target,
    pub problem: Option<(Problem, Span)>,
    /// Without them, every symbol stops the parser.
    pub symbols: Option<&'a mut dyn Symbols>,
    /// Whether a name may be that of a virtual tuple.
    pub has_tuples: bool,
    /// The operand that has no value yet. An instruction has room for one.
    pub reference: Option<(Pending, Span)>,
}

impl<'a> Deref for Cursor<'a> {
    type Target = Scanner<'a>;

    #[inline]
    fn deref(&self) -> &Scanner<'a> {
        &self.scanner
    }
}

impl DerefMut for Cursor<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.scanner
    }
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(text: &'a str, target: Target) -> Self {
        Self {
            scanner: Scanner::new(text),
            target,
            problem: None,
            symbols: None,
            has_tuples: false,
            reference: None,
        }
    }

    /// Whether the file has given `name` a meaning of its own.
    pub fn defines(&self, name: &str) -> bool {
        (self.symbols.as_ref()).is_some_and(|symbols| symbols.defines(name))
    }

    /// Takes a string from its opening quote, and gives what is inside.
    pub fn string(&mut self) -> &'a str {
        self.in_quotes().unwrap_or_else(|unclosed| unclosed)
    }

    /// Takes one of `( ) [ ] { } : , |`.
    #[inline]
    pub fn expect(&mut self, wanted: u8) -> Parsed<()> {
        if self.eat(wanted) {
            Ok(())
        } else {
            self.fail_at_token(|found| Problem::Missing { wanted, found })
        }
    }

    /// The next word, without taking it.
    #[inline]
    pub fn peek_word(&mut self) -> &'a str {
        let start = self.token_start();
        let word = self.word();
        self.position = start;
        word
    }

    /// Takes `name(` if that comes next.
    #[inline]
    pub fn eat_call(&mut self, name: &str) -> bool {
        let start = self.token_start();
        let found = self.rest().starts_with(name) && self.word() == name && self.eat(b'(');
        if !found {
            self.position = start;
        }
        found
    }

    /// Takes one of `names`, and gives its index.
    pub fn choice(&mut self, what: &'static str, names: &'static [&'static str]) -> Parsed<usize> {
        let word = self.peek_word();
        match names
            .iter()
            .position(|&name| name == word && !name.is_empty())
        {
            Some(index) => {
                self.position += word.len();
                Ok(index)
            }
            None => self.fail_at_token(|found| Problem::NotAChoice { what, names, found }),
        }
    }

    #[inline]
    pub fn span_from(&self, start: usize) -> Span {
        Span {
            start,
            end: self.position,
        }
    }

    /// The text from `start` to here, for a message.
    pub fn excerpt_from(&self, start: usize) -> Excerpt {
        Excerpt::new(&self.text[start..self.position])
    }

    /// Stops with a problem in the text from `start` to here.
    #[cold]
    pub fn fail<T>(&mut self, start: usize, problem: Problem) -> Parsed<T> {
        self.problem = Some((problem, self.span_from(start)));
        Err(Stop)
    }

    /// Stops with a problem in the next token, which is empty at the end of the line.
    #[cold]
    pub fn fail_at_token<T>(&mut self, problem: impl FnOnce(Excerpt) -> Problem) -> Parsed<T> {
        let before = self.position;
        let mut start = self.token_start();
        if self.peek().is_none() {
            start = self.text[..before].trim_ascii_end().len();
            self.position = start;
        } else if self.word().is_empty() {
            self.pass_character();
        }
        self.fail(start, problem(self.excerpt_from(start)))
    }

    /// Stops unless the processor has what the text from `start` names.
    pub fn require(&mut self, start: usize, exists: bool) -> Parsed<()> {
        if exists {
            return Ok(());
        }
        let processor = self.target.processor();
        self.fail(
            start,
            Problem::NotOnProcessor {
                name: self.excerpt_from(start),
                processor,
            },
        )
    }
}
