//! IR text as words and single marks, with white space and `;` comments between them.

use core::fmt::Display;
use core::ops::Range;

use amdgpu_targets::Excerpt;

use super::ParseSignatureError;

pub(super) type Parsed<T> = Result<T, ParseSignatureError>;

/// A place in the text.
pub(super) struct Tokens<'a> {
    text: &'a str,
    /// The next token, which is empty at the end of the text.
    next: Range<usize>,
    /// The end of the token before it.
    previous_end: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut tokens = Self {
            text,
            next: 0..0,
            previous_end: 0,
        };
        tokens.take();
        tokens
    }

    pub fn peek(&self) -> &'a str {
        &self.text[self.next.clone()]
    }

    /// Where the next token starts.
    pub fn position(&self) -> usize {
        self.next.start
    }

    pub fn take(&mut self) -> &'a str {
        let token = self.peek();
        self.previous_end = self.next.end;
        let rest = skip_blanks(&self.text[self.next.end..]);
        let start = self.text.len() - rest.len();
        self.next = start..start + token_len(rest);
        token
    }

    /// Takes the next token if it is `token`.
    pub fn accept(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        if is_next {
            self.take();
        }
        is_next
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.accept(token) {
            Ok(())
        } else {
            Err(self.expected(format_args!("`{token}`")))
        }
    }

    pub fn number(&mut self) -> Parsed<u32> {
        let number = self
            .peek()
            .parse()
            .map_err(|_| self.expected("a number below 2^32"))?;
        self.take();
        Ok(number)
    }

    /// An error that says what should have stood where the next token does.
    pub fn expected(&self, what: impl Display) -> ParseSignatureError {
        match self.peek() {
            "" => self.error(format_args!("expected {what}, but the text ends")),
            found => self.error(format_args!(
                "expected {what}, found `{}`",
                Excerpt::new(found)
            )),
        }
    }

    /// An error at the next token.
    pub fn error(&self, message: impl Display) -> ParseSignatureError {
        ParseSignatureError::new(self.next.clone(), message)
    }

    /// An error at all that was taken from `start` on.
    pub fn error_from(&self, start: usize, message: impl Display) -> ParseSignatureError {
        ParseSignatureError::new(start..self.previous_end, message)
    }
}

fn skip_blanks(mut text: &str) -> &str {
    while let Some(comment) = text.trim_start().strip_prefix(';') {
        text = comment.split_once('\n').map_or("", |(_, rest)| rest);
    }
    text.trim_start()
}

fn token_len(text: &str) -> usize {
    if let Some(end) = text.strip_prefix("%\"").and_then(|name| name.find('"')) {
        return end + r#"%"""#.len();
    }
    let is_in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | '%' | '$' | '-');
    match text.chars().next() {
        Some(first) if !is_in_word(first) => first.len_utf8(),
        _ => text.find(|c| !is_in_word(c)).unwrap_or(text.len()),
    }
}
