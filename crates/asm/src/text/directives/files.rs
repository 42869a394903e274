//! `.include` and `.incbin`.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use amdgpu_targets::Escaped;
use bstr::ByteVec;

use super::directive::{Directive, Tried};
use crate::text::fault::{Fault, Outcome, Rule, Weight, over_limit};
use crate::text::input::{count_lines, to_text, without_byte_order_mark};
use crate::text::limits;
use crate::text::place::Via;
use crate::text::reader::Passage;
use crate::text::session::Session;
use crate::text::tokens::{Scanner, Tokens};

/// What opening a file costs of the allowance of lines, so that empty files have a limit too.
const LINES_TO_OPEN: u64 = 100;

impl Session<'_> {
    pub(super) fn file_directive(&mut self, it: &Directive<'_>, line: &mut Scanner<'_>) -> Tried {
        Some(match it.name {
            ".include" => self.include(line),
            ".incbin" => self.include_bytes(line),
            _ => return None,
        })
    }

    fn include(&mut self, line: &mut Scanner<'_>) -> Outcome {
        let outcome = self.enter_file(line);
        if let Err(fault) = outcome {
            let is_limit = fault.rule == Rule::Limit;
            // This is reported first, or it would be excused as its own echo.
            self.report(fault);
            (self.signs.may_lack_macros, self.signs.may_lack_symbols) = (true, true);
            line.position = line.text.len();
            if is_limit {
                self.flow.unwind();
            }
        }
        Ok(())
    }

    fn enter_file(&mut self, line: &mut Scanner<'_>) -> Outcome {
        let (name, span) = file_name(line)?;
        line.end()?;
        if self.is_doubtful() {
            let message = "this file is not read, as a condition around it is not known";
            return Err(Fault::new(Rule::Include, span, message).weighing(Weight::Unchecked));
        }
        let (path, bytes) = self.read_file(&name, span.clone())?;
        let text =
            to_text(bytes, 1).map_err(|error| Fault::new(Rule::Include, span.clone(), error))?;
        let lines = count_lines(&text) + LINES_TO_OPEN;
        let passage = Passage::new(
            without_byte_order_mark(text),
            path.to_string_lossy().into(),
            1,
        );
        let cause = (Via::Include, self.flow.reader.site(span.clone()));
        (self.enter(passage.into(), cause, lines)).map_err(|fault| fault.at(span))
    }

    /// `.incbin "file", skip, count`.
    fn include_bytes(&mut self, line: &mut Scanner<'_>) -> Outcome {
        let (name, span) = file_name(line)?;
        let mut bounds = [0, usize::MAX];
        for bound in &mut bounds {
            if line.eat(b',') && line.peek() != Some(b',') {
                *bound = self.number_up_to(line, "a count of bytes", u32::MAX.into())? as usize;
            }
        }
        let (_, bytes) = self.read_file(&name, span.clone())?;
        self.spend(LINES_TO_OPEN, bytes.len())?;
        let rest = bytes.get(bounds[0]..).unwrap_or_default();
        self.put(&rest[..rest.len().min(bounds[1])], span)
    }

    /// Looks in the working folder, the folders that were given, and the including file's own.
    fn read_file(&mut self, name: &Path, span: Range<usize>) -> Outcome<(PathBuf, Vec<u8>)> {
        let shown = name.to_string_lossy();
        let fault = |problem: &dyn std::fmt::Display| {
            let message = format!("cannot read `{}`: {problem}", Escaped(&shown));
            Fault::new(Rule::Include, span.clone(), message).weighing(Weight::Unresolved)
        };
        if self.options.forbids_files {
            return Err(fault(&"this assembler reads no files"));
        }
        let own = Path::new(&*self.flow.reader.top.passage.source.path).parent();
        let given = self.options.folders.iter().map(PathBuf::as_path);
        let folders = [Path::new("")].into_iter().chain(given).chain(own);
        // A device or a pipe might never end.
        let mut paths = folders.map(|folder| folder.join(name));
        let path = paths.find(|path| path.is_file()).ok_or_else(|| {
            fault(&"there is no such file here, beside this one or in an include folder")
        })?;
        if fs::metadata(&path).map_err(|error| fault(&error))?.len() > limits::OUTPUT_BYTES {
            let limit = limits::OUTPUT_BYTES >> 20;
            return Err(over_limit(
                span,
                format_args!("the file is over the limit of {limit} MiB"),
            ));
        }
        let bytes = fs::read(&path).map_err(|error| fault(&error))?;
        self.signs.included.insert(path.clone());
        Ok((path, bytes))
    }
}

fn file_name(line: &mut Scanner<'_>) -> Outcome<(PathBuf, Range<usize>)> {
    let (start, name) = (line.token_start(), line.string_bytes()?);
    Ok((name.into_path_buf_lossy(), line.span_from(start)))
}
