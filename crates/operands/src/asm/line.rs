//! One line: any labels, then a directive, an assignment, or an instruction or a VOPD pair.

use amdgpu_targets::Target;

use super::assembler::StatementParser;
use super::checked::CheckedLine;
use super::cursor::{Cursor, Span};
use super::file::{FileState, UnclosedBlock, is_disassembler_heading};
use super::problem::Problem;
use super::scanner::Scanner;
use crate::Verdict;

/// Checks a file of assembly, a line at a time.
///
/// It remembers what earlier lines mean for later ones, such as an open comment or the name of a
/// macro, in a few kilobytes that do not grow.
///
/// It passes over labels, directives, assignments, metadata blocks, and a disassembler's headings
/// and relocations.
///
/// It allocates nothing, so it expands and resolves nothing. These lines are `unchecked`:
///
/// | Rule | Line |
/// |---|---|
/// | `symbol` | uses a symbol, other than as the whole target of a branch, whose distance is not checked |
/// | `macro` | is inside `.macro`, has a `\argument`, or calls a macro; after `.include`, any unknown mnemonic may be one |
/// | `conditional` | is illegal, but stands inside `.if` |
/// | `not-modelled` | has a float inside an expression, or goes on after a comment that spans lines; or is for a processor without instructions |
#[derive(Clone, Debug)]
pub struct LineChecker {
    file: FileState,
    parser: StatementParser,
    /// The open comment is in the middle of an instruction.
    is_split: bool,
}

impl LineChecker {
    /// A checker at the start of a file.
    pub fn new(target: Target) -> Self {
        Self {
            file: FileState::default(),
            parser: StatementParser::new(target),
            is_split: false,
        }
    }

    /// Checks the next line of the file. `None` if it holds no instruction.
    pub fn check<'a>(&'a mut self, text: &'a str) -> Option<CheckedLine<'a>> {
        let mut cursor = Cursor::new(text, self.parser.target());
        if !self.file.start_line(&mut cursor) {
            return None;
        }
        let mut whole = cursor.scanner.clone();
        if cursor.peek() == Some(b'#') {
            whole.position = text.len();
        }
        let word = (!self.is_split)
            .then(|| self.first_word(&mut cursor))
            .flatten();
        self.file.end_line(whole);
        self.is_split &= self.file.is_in_comment();

        self.read_instruction(word?, &mut cursor);
        if let Some((problem, span)) = self.parser.parsed.problem {
            let is_unknown = self.parser.parsed.components[0].instruction.is_none();
            if is_unknown && is_disassembler_heading(text) {
                return None;
            }
            self.parser.parsed.problem = Some((self.excused(problem, span, text), span));
        }
        let parsed = &mut self.parser.parsed;
        if self.file.is_in_comment() && is_split_by_comment(text) {
            let (start, end) = (text.len(), text.len());
            (self.is_split, parsed.problem) =
                (true, Some((Problem::SplitByComment, Span { start, end })));
        }
        Some(CheckedLine::new(text, parsed, self.file.is_conditional()))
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
                    return None;
                }
                b'"' => _ = cursor.string(),
                _ => _ = cursor.word(),
            }
            let (word, end) = (&cursor.text[start..cursor.position], cursor.position);
            match cursor.peek() {
                _ if !word.is_empty() && cursor.eat_label_colon() => {}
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
    fn read_instruction(&mut self, word: &str, cursor: &mut Cursor<'_>) {
        let message = if self.file.is_in_macro() {
            "this line is part of a macro, which is not expanded"
        } else if self.file.macro_names.contains(word) {
            "this is a macro, which is not expanded"
        } else {
            return self.parser.read(word, cursor);
        };
        let span = cursor.span_from(cursor.position - word.len());
        self.parser.parsed.clear();
        self.parser.parsed.problem = Some((Problem::Macro(message), span));
    }

    /// What looks like a mistake may be a macro or one of its arguments.
    #[cold]
    fn excused(&self, problem: Problem, span: Span, text: &str) -> Problem {
        let is_unknown = matches!(
            problem,
            Problem::UnknownMnemonic | Problem::UnknownName { .. }
        );
        if problem.verdict() != Verdict::Error {
            problem
        } else if Scanner::at(text, span.start).remainder().contains('\\') {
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
