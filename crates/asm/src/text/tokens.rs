//! What labels and directives ask of the scanner, with the fault if it is not there.

use std::fmt::Display;

pub(super) use amdgpu_operands::asm::assembler::Scanner;
use amdgpu_targets::Excerpt;

use super::escapes::unescape;
use super::fault::{Fault, Outcome, Rule};

pub(super) const NOT_UTF8: &str = "this is not UTF-8; save the file as UTF-8";

pub(super) trait Tokens<'a> {
    /// Takes the string that starts right here, and gives what is inside, escapes and all.
    fn quoted(&mut self) -> Outcome<&'a str>;

    /// Takes the next token, which must be a string, and gives what is inside.
    fn string(&mut self) -> Outcome<&'a str>;

    /// Takes a string, and gives the bytes that it spells.
    fn string_bytes(&mut self) -> Outcome<Vec<u8>>;

    /// Takes the name of a symbol, which may be in quotes.
    fn name(&mut self) -> Outcome<&'a str>;

    /// Refuses the text from `start` to here if bytes of it were lost in reading it as UTF-8.
    fn require_utf8(&self, start: usize) -> Outcome;

    fn comma(&mut self) -> Outcome;

    /// Takes items that are set apart by commas, to the end of the statement. There may be none.
    fn list(&mut self, item: impl FnMut(&mut Self) -> Outcome) -> Outcome;

    fn end(&mut self) -> Outcome;

    /// A fault of syntax in the text from `start` to here.
    fn fault_from(&self, start: usize, message: impl Display) -> Fault;

    /// Takes the next token, and says that it is not `what`.
    fn expected(&mut self, what: &str) -> Fault;
}

impl<'a> Tokens<'a> for Scanner<'a> {
    fn quoted(&mut self) -> Outcome<&'a str> {
        let (start, inside) = (self.position, self.in_quotes());
        inside.map_err(|_| self.fault_from(start, "this string has no closing quote"))
    }

    fn string(&mut self) -> Outcome<&'a str> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a string in double quotes"));
        }
        self.quoted()
    }

    fn string_bytes(&mut self) -> Outcome<Vec<u8>> {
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

    fn name(&mut self) -> Outcome<&'a str> {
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

    fn require_utf8(&self, start: usize) -> Outcome {
        match self.text[start..self.position].contains(char::REPLACEMENT_CHARACTER) {
            true => Err(self.fault_from(start, NOT_UTF8)),
            false => Ok(()),
        }
    }

    fn comma(&mut self) -> Outcome {
        if self.eat(b',') {
            return Ok(());
        }
        Err(self.expected("`,`"))
    }

    fn list(&mut self, mut item: impl FnMut(&mut Self) -> Outcome) -> Outcome {
        if self.peek().is_some() {
            item(self)?;
            while self.eat(b',') {
                item(self)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn end(&mut self) -> Outcome {
        match self.peek() {
            None => Ok(()),
            Some(_) => Err(self.expected("the end of the line")),
        }
    }

    fn fault_from(&self, start: usize, message: impl Display) -> Fault {
        Fault::new(Rule::SYNTAX, self.span_from(start), message)
    }

    #[cold]
    fn expected(&mut self, what: &str) -> Fault {
        let end = self.text[..self.position].trim_ascii_end().len();
        if self.peek().is_none() {
            let message = format!("expected {what}, found the end of the line");
            return Fault::new(Rule::SYNTAX, end..end, message);
        }
        let (start, found) = (self.position, Excerpt::new(self.token()));
        self.fault_from(start, format_args!("expected {what}, found `{found}`"))
    }
}
