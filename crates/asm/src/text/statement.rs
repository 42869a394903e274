//! Reading statements, and telling labels, assignments, macros, directives and instructions apart.

use std::rc::Rc;

use super::conditions::Conditions;
use super::error::InputError;
use super::fault::{Fault, Outcome, Rule, Weight};
use super::limits;
use super::listing::Listing;
use super::options::Goal;
use super::reader::Next;
use super::session::Session;
use super::tokens::{Scanner, Tokens};

impl Session<'_> {
    /// Reads as much of the file that was given as is in memory, with all that it expands to.
    /// The answer is where a comment opens that runs past the end of that.
    pub fn read_part(&mut self) -> Result<Option<usize>, InputError> {
        'buffers: while !self.flow.has_stopped {
            let passage = self.flow.reader.top.passage.clone();
            let text = &passage.source.text;
            let open_comment = loop {
                if self.run_steps(&passage) {
                    continue 'buffers;
                } else if self.flow.reader.position() >= text.len() {
                    break None;
                } else if self.plain_lines(text) && passage.script.is_some() {
                    continue;
                }
                match self.flow.reader.next(self.signs.listing != Listing::Table) {
                    Next::Statement(range) => self.statement(&text[range])?,
                    Next::OpenComment(start) => break Some(start),
                    Next::End => break None,
                }
                if self.flow.has_stopped || !Rc::ptr_eq(&passage, &self.flow.reader.top.passage) {
                    continue 'buffers;
                }
            };
            if self.flow.reader.below.is_empty() {
                return Ok(open_comment);
            }
            self.close_comment(open_comment);
            self.leave();
        }
        Ok(None)
    }

    /// Reports what is still open at the end of the file that was given.
    pub fn end_text(&mut self, open_comment: Option<usize>) {
        self.close_comment(open_comment);
        self.close_block();
        let outermost = self.flow.conditions.outermost().map(|it| it.site.clone());
        if let Some(site) = outermost.filter(|_| !self.flow.has_stopped) {
            self.report_unclosed(".if", ".endif", self.flow.reader.place_of(site));
        }
        self.flow.conditions = Conditions::default();
    }

    #[inline]
    fn close_comment(&mut self, start: Option<usize>) {
        if let Some(start) = start {
            self.report_unclosed("/*", "*/", self.flow.reader.place(start..start + 2));
        }
    }

    #[inline]
    fn statement(&mut self, text: &str) -> Result<(), InputError> {
        if text.len() > limits::LINE_BYTES {
            self.check_long_line(text)?;
        }
        let mut line = Scanner::new(text);
        let outcome = if self.flow.block.is_some() {
            self.gather(&mut line)
        } else if self.signs.listing == Listing::Table {
            self.signs.listing.read_row(text);
            Ok(())
        } else {
            self.read_line(&mut line)
        };
        if let Err(fault) = outcome {
            self.refuse(fault, text);
        }
        Ok(())
    }

    /// Only data makes a line so long, or a comment over many lines.
    #[cold]
    fn check_long_line(&self, text: &str) -> Result<(), InputError> {
        let mut line = Scanner::new(text);
        let mut word = line.next_word();
        if line.eat(b':') {
            word = line.next_word();
        }
        if word.starts_with('.') || text.contains('\n') || !self.flow.reader.below.is_empty() {
            return Ok(());
        }
        let line = self.flow.reader.outermost_line_at(0);
        Err(InputError::LongLine { line })
    }

    #[cold]
    fn refuse(&mut self, mut fault: Fault, text: &str) {
        if self.goal == Goal::Check && self.signs.listing.reads_heading(text) {
            return;
        }
        let is_limit = fault.rule == Rule::Limit;
        if is_limit {
            let mut line = Scanner::new(text);
            fault.span = line.token_start()..line.position + line.remainder().len();
        }
        self.report(fault);
        if is_limit {
            self.flow.unwind();
            self.signs.may_lack_symbols = true;
        }
    }

    #[inline]
    fn read_line(&mut self, line: &mut Scanner<'_>) -> Outcome {
        let is_skipping = self.flow.conditions.is_skipping();
        loop {
            let (Some(first), start) = (line.peek(), line.position) else {
                return Ok(());
            };
            let word = match first {
                b'"' if !is_skipping => line.name()?,
                b'#' => return self.hash_line(line),
                _ => line.word(),
            };
            let span = line.span_from(start);
            if first == b'.' && self.condition(word, span.clone(), line)? || is_skipping {
                return Ok(());
            }
            if !word.is_empty() {
                if line.eat_label_colon() {
                    self.label(word, first.is_ascii_digit(), span)?;
                    continue;
                } else if line.eat_equals() {
                    return self.assign(word, span, true, line);
                } else if !self.flow.macros.defined.is_empty()
                    && self.call(word, span.clone(), line)?
                {
                    return Ok(());
                }
            }
            if first == b'.' {
                return self.directive(word, span, line);
            } else if self.goal != Goal::FindTarget {
                self.instruction(line.text, span);
            }
            return Ok(());
        }
    }

    /// A comment, unless it is a line for the C preprocessor.
    #[cold]
    fn hash_line(&mut self, line: &mut Scanner<'_>) -> Outcome {
        let start = line.position;
        line.position += 1;
        let (is_close, word) = (line.token_start() == start + 1, line.word());
        let span = line.span_from(start);
        let is_close = is_close || is_for_preprocessor(word, line.clone().remainder());
        let is_include = word == "include" && matches!(line.peek(), Some(b'"' | b'<'));
        let is_condition = is_close && matches!(word, "if" | "ifdef" | "ifndef");
        let defines = is_include || is_close && word == "define";
        if self.goal == Goal::Check {
            let open = &mut self.flow.conditions.for_preprocessor;
            *open = (*open + usize::from(is_condition)).saturating_sub((word == "endif").into());
            self.signs.may_lack_macros |= defines;
            self.signs.may_lack_symbols |= defines;
        }
        if !(defines || is_condition) || std::mem::replace(&mut self.signs.needs_preprocessor, true)
        {
            return Ok(());
        }
        let message = "this line is for the C preprocessor, and is read as a comment; \
                       run the file through `clang -E` first";
        let weight = match self.goal {
            Goal::Check => Weight::Unchecked,
            _ => Weight::Warning,
        };
        Err(Fault::new(Rule::Preprocessor, span, message).weighing(weight))
    }
}

/// Tells `# if 0` and `# define ROWS 4` from a comment such as `# if the row is odd`.
fn is_for_preprocessor(word: &str, rest: &str) -> bool {
    let mut tokens = Scanner::new(rest);
    let first = tokens.token();
    let is_name = !first.is_empty() && tokens.peek().is_none();
    let is_capitals = first.len() > 1 && !first.contains(|it: char| it.is_ascii_lowercase());
    let mut words = rest.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    let is_prose = |word: &str| {
        word != "defined" && !word.is_empty() && word.bytes().all(|it| it.is_ascii_lowercase())
    };
    match word {
        "if" => !rest.is_empty() && !words.any(is_prose),
        "define" => is_capitals,
        _ => is_name,
    }
}
