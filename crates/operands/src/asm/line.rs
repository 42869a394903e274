//! One line: any labels, then a directive, an assignment, or an instruction or a VOPD pair.

use amdgpu_targets::Target;

use super::checked::CheckedLine;
use super::cursor::{Cursor, Parsed, Span};
use super::file::{FileState, UnclosedBlock, is_disassembler_heading};
use super::parsed::ParsedLine;
use super::problem::Problem;
use crate::Verdict;

/// Checks a file of assembly, a line at a time.
///
/// It remembers what earlier lines mean for later ones, such as an open comment or the name of a
/// macro, in a few kilobytes that do not grow.
#[derive(Clone, Debug)]
pub struct LineChecker {
    file: FileState,
    parsed: ParsedLine,
    /// The open comment is in the middle of an instruction.
    is_split: bool,
}

impl LineChecker {
    /// A checker at the start of a file.
    pub fn new(target: Target) -> Self {
        Self {
            file: FileState::default(),
            parsed: ParsedLine::new(target),
            is_split: false,
        }
    }

    /// Checks the next line of the file. `None` if it holds no instruction.
    pub fn check<'a>(&'a mut self, text: &'a str) -> Option<CheckedLine<'a>> {
        let mut cursor = Cursor::new(text, self.parsed.target);
        if !self.file.start_line(&mut cursor) {
            return None;
        }
        let word = if self.is_split {
            None
        } else {
            self.first_word(&mut cursor)
        };
        let is_well_formed = word.map(|word| self.read_instruction(word, &mut cursor).is_ok());
        self.file.end_line(&mut cursor);
        self.is_split &= self.file.is_in_comment();

        if !is_well_formed? {
            if self.parsed.components[0].instruction.is_none() && is_disassembler_heading(text) {
                return None;
            }
            self.parsed.problem = cursor
                .problem
                .map(|(problem, span)| (self.excused(problem, span, text), span));
        }
        if cursor.in_comment && is_split_by_comment(text) {
            self.is_split = true;
            self.parsed.problem = Some((Problem::SplitByComment, cursor.span_from(text.len())));
        }
        Some(CheckedLine::new(
            text,
            &self.parsed,
            self.file.is_conditional(),
        ))
    }

    /// Says that the file has ended.
    ///
    /// # Errors
    ///
    /// A comment, a metadata block, a macro or a condition is still open.
    pub fn finish(self) -> Result<(), UnclosedBlock> {
        self.file.unclosed().map_or(Ok(()), Err)
    }

    /// Passes labels, and takes the word that should be a mnemonic, if the line has one.
    #[inline]
    fn first_word<'a>(&mut self, cursor: &mut Cursor<'a>) -> Option<&'a str> {
        loop {
            let (first, start) = (cursor.peek()?, cursor.position);
            match first {
                b'#' => {
                    cursor.position += 1;
                    cursor.word();
                    self.file
                        .directive(&cursor.text[start..cursor.position], cursor);
                    cursor.position = cursor.text.len();
                    return None;
                }
                b'"' => _ = cursor.string(),
                _ => _ = cursor.word(),
            }
            let (word, end) = (&cursor.text[start..cursor.position], cursor.position);
            match cursor.peek() {
                Some(b':') if !word.is_empty() && !cursor.bytes().starts_with(b"::") => {
                    cursor.position += 1
                }
                Some(b'=') if !word.is_empty() => return None,
                _ if first == b'.' => {
                    self.file.directive(word, cursor);
                    return None;
                }
                _ => {
                    cursor.position = end;
                    return Some(word);
                }
            }
        }
    }

    #[inline]
    fn read_instruction(&mut self, word: &str, cursor: &mut Cursor<'_>) -> Parsed<()> {
        self.parsed.clear();
        let start = cursor.position - word.len();
        if self.file.is_in_macro() {
            return cursor.fail(
                start,
                Problem::Macro("this line is part of a macro, which is not expanded"),
            );
        } else if self.file.macro_names.contains(word) {
            return cursor.fail(
                start,
                Problem::Macro("this is a macro, which is not expanded"),
            );
        }
        self.parsed.read(word, cursor)
    }

    /// What looks like a mistake may be a macro or one of its arguments.
    #[cold]
    fn excused(&self, problem: Problem, span: Span, text: &str) -> Problem {
        let is_unknown = matches!(
            problem,
            Problem::UnknownMnemonic | Problem::UnknownName { .. }
        );
        let mut cursor = Cursor::new(text, self.parsed.target);
        cursor.position = span.start;
        if problem.verdict() != Verdict::Error {
            problem
        } else if cursor.finds_backslash() {
            Problem::Macro("this line has a macro argument, which is not expanded")
        } else if is_unknown
            && self
                .file
                .macro_names
                .may_contain(&text[span.start..span.end])
        {
            Problem::Macro("this may be a macro, which is not expanded")
        } else {
            problem
        }
    }
}

/// Whether the comment that a line leaves open comes between two operands.
fn is_split_by_comment(text: &str) -> bool {
    text.rsplit_once("/*")
        .is_some_and(|(code, _)| code.trim_ascii_end().ends_with(','))
}
