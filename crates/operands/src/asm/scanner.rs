//! The tokens of one statement. Instructions, labels and directives are all read with this.

use core::ops::Range;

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

#[inline]
pub(super) fn is_word(byte: u8) -> bool {
    IS_WORD[usize::from(byte)]
}

/// A place in one statement. It passes blanks and block comments, and ends at any other comment.
///
/// ```
/// use amdgpu_operands::asm::assembler::Scanner;
///
/// let mut line = Scanner::new(".globl /* both */ a, b ; exported");
/// assert_eq!([line.next_word(), line.next_word()], [".globl", "a"]);
/// assert!(line.eat(b','));
/// assert_eq!(line.remainder(), "b");
/// ```
#[derive(Clone, Debug)]
pub struct Scanner<'a> {
    /// The statement.
    pub text: &'a str,
    /// The byte that is read next. At a place that is no character's start, there is nothing to read.
    pub position: usize,
}

impl<'a> Scanner<'a> {
    /// At the start of `text`.
    #[inline]
    pub const fn new(text: &'a str) -> Self {
        Self::at(text, 0)
    }

    /// At the byte `position` of `text`.
    #[inline]
    pub const fn at(text: &'a str, position: usize) -> Self {
        Self { text, position }
    }

    /// All that is left, with its comments.
    #[inline]
    pub fn rest(&self) -> &'a str {
        self.text.get(self.position..).unwrap_or_default()
    }

    /// The same, as bytes.
    #[inline]
    pub fn bytes(&self) -> &'a [u8] {
        self.text
            .as_bytes()
            .get(self.position..)
            .unwrap_or_default()
    }

    /// The bytes from `start` to here.
    #[inline]
    pub const fn span_from(&self, start: usize) -> Range<usize> {
        start..self.position
    }

    #[inline]
    fn text_from(&self, start: usize) -> &'a str {
        self.text.get(start..self.position).unwrap_or_default()
    }

    /// Passes blanks and block comments, and gives the next byte unless the statement ends there.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.position)? {
                b' ' | b'\t'..=b'\r' => self.position += 1,
                b';' => return None,
                b'/' => match self.text.as_bytes().get(self.position + 1) {
                    Some(b'/') => return None,
                    Some(b'*') => {
                        self.position += 2;
                        self.pass_comment_end();
                    }
                    _ => return Some(b'/'),
                },
                byte => return Some(byte),
            }
        }
    }

    /// Passes the rest of a block comment, and says whether it ends in this text.
    pub fn pass_comment_end(&mut self) -> bool {
        let end = self.rest().find("*/");
        self.position = end.map_or(self.text.len(), |end| self.position + end + 2);
        end.is_some()
    }

    /// Passes the rest of the statement, and gives the start of a block comment that it leaves open.
    pub fn open_comment(&mut self) -> Option<usize> {
        loop {
            let start = self.position;
            match self.bytes() {
                [] | [b';', ..] | [b'/', b'/', ..] => return None,
                [b'/', b'*', ..] => {
                    self.position += 2;
                    if !self.pass_comment_end() {
                        return Some(start);
                    }
                }
                _ => _ = self.token(),
            }
        }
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
        self.position += self.bytes().iter().take_while(|&&it| is_word(it)).count();
        self.text_from(start)
    }

    /// Takes the next word.
    #[inline]
    pub fn next_word(&mut self) -> &'a str {
        self.peek();
        self.word()
    }

    /// Takes the string, character constant, word or other character that starts right here.
    pub fn token(&mut self) -> &'a str {
        let start = self.position;
        match self.bytes() {
            [] => {}
            [b'"', ..] => _ = self.in_quotes(),
            [b'\'', b'\\', ..0x80, b'\'', ..] => self.position += 4,
            [b'\'', ..0x80, b'\'', ..] => self.position += 3,
            _ if self.word().is_empty() => self.pass_character(),
            _ => {}
        }
        self.text_from(start)
    }

    pub(super) fn pass_character(&mut self) {
        self.position += self.rest().chars().next().map_or(1, char::len_utf8);
    }

    /// Takes the string that opens right here, and gives what is inside, escapes and all.
    ///
    /// # Errors
    ///
    /// It has no closing quote. The error is the rest of its line.
    pub fn in_quotes(&mut self) -> Result<&'a str, &'a str> {
        let (inside, mut is_escaped) = (self.rest().get(1..).unwrap_or_default(), false);
        let len = inside.bytes().position(|byte| {
            let is_end = byte == b'"' && !is_escaped || byte == b'\n';
            is_escaped = byte == b'\\' && !is_escaped;
            is_end
        });
        self.position = len.map_or(self.text.len(), |len| self.position + len + 2);
        match inside.split_at(len.unwrap_or(inside.len())) {
            (inside, after) if after.starts_with('"') => Ok(inside),
            (inside, _) => Err(inside),
        }
    }

    /// Takes all that is left before any comment that ends the statement.
    pub fn remainder(&mut self) -> &'a str {
        let (start, mut end) = (self.token_start(), self.position);
        while self.peek().is_some() {
            self.token();
            end = self.position;
        }
        self.position = end;
        self.text_from(start)
    }

    /// Takes the next token if it is this ASCII character. Otherwise nothing is passed.
    #[inline]
    pub fn eat(&mut self, wanted: u8) -> bool {
        let before = self.position;
        let found = self.peek() == Some(wanted);
        self.position = if found { self.position + 1 } else { before };
        found
    }

    /// Takes the `=` of an assignment, which `==` is not.
    #[inline]
    pub fn eat_equals(&mut self) -> bool {
        let found = self.peek() == Some(b'=') && !self.bytes().starts_with(b"==");
        self.position += usize::from(found);
        found
    }

    /// Takes the `:` of a label, which the `::` of a VOPD pair is not.
    #[inline]
    pub fn eat_label_colon(&mut self) -> bool {
        let found = self.peek() == Some(b':') && !self.bytes().starts_with(b"::");
        self.position += usize::from(found);
        found
    }
}
