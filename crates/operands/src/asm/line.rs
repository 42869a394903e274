//! One line: any labels, then a directive, an assignment, or an instruction or a VOPD pair.

use amdgpu_targets::Target;

use super::arguments::Arguments;
use super::checked::CheckedLine;
use super::cursor::{Cursor, Parsed, Span};
use super::file::{FileState, UnclosedBlock, is_disassembler_heading};
use super::problem::{LONGEST_NAME, Problem};
use crate::instruction::unknown::lower_case;
use crate::{Instruction, Statement, Verdict};

/// An instruction, or one half of a VOPD pair, and where its parts were written.
#[derive(Clone, Debug)]
pub(super) struct Component {
    pub instruction: Option<Instruction>,
    pub mnemonic: Span,
    pub arguments: Arguments,
}

impl Component {
    const EMPTY: Self = Self {
        instruction: None,
        mnemonic: Span { start: 0, end: 0 },
        arguments: Arguments::new(),
    };

    #[inline]
    pub fn statement(&self) -> Option<Statement<'_>> {
        let Arguments {
            operands,
            modifiers,
        } = &self.arguments;
        Some(Statement::new(self.instruction?, operands.items()).with_modifiers(modifiers.items()))
    }

    /// Reads the instruction whose mnemonic, `word`, the cursor has just passed.
    #[inline]
    fn read(&mut self, word: &str, cursor: &mut Cursor<'_>) -> Parsed<()> {
        let start = cursor.position - word.len();
        self.mnemonic = cursor.span_from(start);
        self.arguments.clear();
        self.instruction = Instruction::named(word).or_else(|| named_in_any_case(word));
        match self.instruction {
            Some(instruction) if !instruction.is_modelled() => Ok(()),
            Some(instruction) => self.arguments.read(cursor, instruction),
            None if word.is_empty() => cursor.fail_at_token(|found| Problem::Expected {
                what: "an instruction",
                found,
            }),
            None => cursor.fail(start, Problem::UnknownMnemonic),
        }
    }
}

#[cold]
fn named_in_any_case(word: &str) -> Option<Instruction> {
    Instruction::named(lower_case(word, &mut [0; LONGEST_NAME])?)
}

/// Checks a file of assembly, a line at a time.
///
/// It remembers what earlier lines mean for later ones, such as an open comment or the name of a
/// macro, in a few kilobytes that do not grow.
#[derive(Clone, Debug)]
pub struct LineChecker {
    target: Target,
    file: FileState,
    components: [Component; 2],
    /// The open comment is in the middle of an instruction.
    is_split: bool,
}

impl LineChecker {
    /// A checker at the start of a file.
    pub fn new(target: Target) -> Self {
        Self {
            target,
            file: FileState::default(),
            components: [Component::EMPTY; 2],
            is_split: false,
        }
    }

    /// Checks the next line of the file. `None` if it holds no instruction.
    pub fn check<'a>(&'a mut self, text: &'a str) -> Option<CheckedLine<'a>> {
        let mut cursor = Cursor::new(text, self.target);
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

        let is_well_formed = is_well_formed?;
        if cursor.in_comment
            && text
                .rsplit_once("/*")
                .is_some_and(|(code, _)| code.trim_ascii_end().ends_with(','))
        {
            self.is_split = true;
            cursor.problem = Some((Problem::SplitByComment, self.components[0].mnemonic));
        } else if !is_well_formed {
            if self.components[0].instruction.is_none() && is_disassembler_heading(text) {
                return None;
            }
            cursor.problem = cursor
                .problem
                .map(|(problem, span)| (self.excused(problem, span, text), span));
        }
        Some(CheckedLine::new(
            &cursor,
            &self.components,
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
        let [first, second] = &mut self.components;
        (first.instruction, second.instruction) = (None, None);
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
        first.read(word, cursor)?;
        if !cursor.bytes().starts_with(b"::") {
            return Ok(());
        }
        cursor.position += 2;
        cursor.peek();
        second.read(cursor.word(), cursor)?;
        if cursor.bytes().starts_with(b"::") {
            return cursor
                .fail_at_token(|_| Problem::Malformed("`::` joins two instructions, not three"));
        }
        Ok(())
    }

    /// What looks like a mistake may be a macro or one of its arguments.
    #[cold]
    fn excused(&self, problem: Problem, span: Span, text: &str) -> Problem {
        let is_unknown = matches!(
            problem,
            Problem::UnknownMnemonic | Problem::UnknownName { .. }
        );
        let mut cursor = Cursor::new(text, self.target);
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
