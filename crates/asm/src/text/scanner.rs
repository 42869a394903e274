//! A place in one statement, and the tokens of labels and directives.

use std::fmt::Display;
use std::ops::Range;

use amdgpu_targets::Excerpt;

use super::escapes::unescape;
use super::fault::{Fault, NOT_UTF8, Outcome};

const IS_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0_u8;
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'@' | b'?');
        byte += 1;
    }
    table
};

#[derive(Clone)]
pub(super) struct Scanner<'a> {
    pub text: &'a str,
    /// Always at a character boundary.
    pub position: usize,
}

impl<'a> Scanner<'a> {
    #[inline]
    pub fn new(text: &'a str) -> Self {
        Self { text, position: 0 }
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.position..]
    }

    /// Passes blanks and block comments, and gives the next byte unless the statement ends there.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.position)? {
                b' ' | b'\t'..=b'\r' => self.position += 1,
                b';' => return None,
                b'/' => match self.rest().get(1) {
                    Some(b'/') => return None,
                    Some(b'*') => self.pass_comment(),
                    _ => return Some(b'/'),
                },
                byte => return Some(byte),
            }
        }
    }

    fn pass_comment(&mut self) {
        let end = self.text[self.position + 2..].find("*/");
        self.position = end.map_or(self.text.len(), |end| self.position + end + 4);
    }

    /// Passes blanks, and gives the place of the next token.
    #[inline]
    pub fn token_start(&mut self) -> usize {
        self.peek();
        self.position
    }

    /// Takes the name or number that starts right here, which may be empty.
    #[inline]
    pub fn word(&mut self) -> &'a str {
        let start = self.position;
        let word = self.rest().iter();
        self.position += word.take_while(|&&it| IS_WORD[usize::from(it)]).count();
        &self.text[start..self.position]
    }

    /// Takes the next word.
    pub fn next_word(&mut self) -> &'a str {
        self.peek();
        self.word()
    }

    /// Takes the string, character constant, word or other character that starts right here.
    pub fn token(&mut self) -> &'a str {
        let start = self.position;
        match self.rest() {
            [b'"', ..] => _ = self.quoted(),
            [b'\'', b'\\', ..0x80, b'\'', ..] => self.position += 4,
            [b'\'', ..0x80, b'\'', ..] => self.position += 3,
            _ if self.word().is_empty() => {
                self.position += self.text[start..].chars().next().map_or(0, char::len_utf8);
            }
            _ => {}
        }
        &self.text[start..self.position]
    }

    /// Takes the string that starts right here, and gives what is inside, escapes and all.
    pub fn quoted(&mut self) -> Outcome<&'a str> {
        let (start, mut is_escaped) = (self.position, false);
        let len = self.rest()[1..].iter().position(|&byte| {
            let is_end = byte == b'"' && !is_escaped || byte == b'\n';
            is_escaped = byte == b'\\' && !is_escaped;
            is_end
        });
        self.position = len.map_or(self.text.len(), |len| start + len + 2);
        match len {
            Some(len) if self.text.as_bytes()[start + 1 + len] == b'"' => {
                Ok(&self.text[start + 1..start + 1 + len])
            }
            _ => Err(self.fault_from(start, "this string has no closing quote")),
        }
    }

    /// Takes the next token, which must be a string, and gives what is inside.
    pub fn string(&mut self) -> Outcome<&'a str> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a string in double quotes"));
        }
        self.quoted()
    }

    /// Takes a string, and gives the bytes that it spells.
    pub fn string_bytes(&mut self) -> Outcome<Vec<u8>> {
        let (start, inside) = (self.token_start(), self.string()?);
        if inside.contains(char::REPLACEMENT_CHARACTER) {
            let message = "this string is not UTF-8; write its bytes as escapes, such as \\351";
            return Err(self.fault_from(start, message));
        }
        unescape(inside.as_bytes()).ok_or_else(|| {
            let message =
                "the escapes are \\b, \\f, \\n, \\r, \\t, \\\", \\\\, \\0 to \\377 and \\x41";
            self.fault_from(start, message)
        })
    }

    /// Takes the name of a symbol, which may be in quotes.
    pub fn name(&mut self) -> Outcome<&'a str> {
        let name = match self.peek() {
            Some(b'"') => {
                let (start, name) = (self.position, self.quoted()?);
                self.require_utf8(start).map(|()| name)?
            }
            Some(b'0'..=b'9') => "",
            _ => self.word(),
        };
        if name.is_empty() {
            return Err(self.expected("a name"));
        }
        Ok(name)
    }

    /// Refuses the text from `start` to here if bytes of it were lost in reading it as UTF-8.
    pub fn require_utf8(&self, start: usize) -> Outcome {
        match self.text[start..self.position].contains(char::REPLACEMENT_CHARACTER) {
            true => Err(self.fault_from(start, NOT_UTF8)),
            false => Ok(()),
        }
    }

    /// Takes all that is left before any comment.
    pub fn remainder(&mut self) -> &'a str {
        let (start, mut end) = (self.token_start(), self.position);
        while self.peek().is_some() {
            self.token();
            end = self.position;
        }
        self.position = end;
        &self.text[start..end]
    }

    /// Takes the next token if it is this ASCII character. Otherwise nothing is passed.
    #[inline]
    pub fn eat(&mut self, wanted: u8) -> bool {
        let before = self.position;
        let found = self.peek() == Some(wanted);
        self.position = if found { self.position + 1 } else { before };
        found
    }

    pub fn comma(&mut self) -> Outcome {
        if self.eat(b',') {
            return Ok(());
        }
        Err(self.expected("`,`"))
    }

    /// Takes the `=` of an assignment, which `==` is not.
    #[inline]
    pub fn eat_equals(&mut self) -> bool {
        let found = self.peek() == Some(b'=') && !self.rest().starts_with(b"==");
        self.position += usize::from(found);
        found
    }

    /// Takes items that are set apart by commas, to the end of the statement. There may be none.
    pub fn list(&mut self, mut item: impl FnMut(&mut Self) -> Outcome) -> Outcome {
        if self.peek().is_some() {
            item(self)?;
            while self.eat(b',') {
                item(self)?;
            }
        }
        Ok(())
    }

    pub fn end(&mut self) -> Outcome {
        match self.peek() {
            None => Ok(()),
            Some(_) => Err(self.expected("the end of the line")),
        }
    }

    pub fn span_from(&self, start: usize) -> Range<usize> {
        start..self.position
    }

    /// A fault of syntax in the text from `start` to here.
    pub fn fault_from(&self, start: usize, message: impl Display) -> Fault {
        Fault::new("syntax", self.span_from(start), message)
    }

    /// Takes the next token, and says that it is not `what`.
    #[cold]
    pub fn expected(&mut self, what: &str) -> Fault {
        let end = self.text[..self.position].trim_ascii_end().len();
        if self.peek().is_none() {
            let message = format!("expected {what}, found the end of the line");
            return Fault::new("syntax", end..end, message);
        }
        let (start, found) = (self.position, Excerpt::new(self.token()));
        self.fault_from(start, format_args!("expected {what}, found `{found}`"))
    }
}
