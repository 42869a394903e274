//! What a line means because of the lines before it: blocks that hold no instructions, block
//! comments, macro definitions and conditional assembly.

use core::fmt;

use super::cursor::Cursor;
use super::macros::MacroNames;
use super::scanner::Scanner;

/// Directives whose blocks hold something other than assembly, each with the one that ends it.
const DATA_BLOCKS: [(&str, &str); 4] = [
    (".amdgpu_metadata", ".end_amdgpu_metadata"),
    (".amdgpu_pal_metadata", ".end_amdgpu_pal_metadata"),
    (".amd_amdgpu_hsa_metadata", ".end_amd_amdgpu_hsa_metadata"),
    (".amd_kernel_code_t", ".end_amd_kernel_code_t"),
];

/// A construct that was still open at the end of a file, and so hid the lines after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnclosedBlock {
    line: u64,
    opener: &'static str,
    closer: &'static str,
}

impl UnclosedBlock {
    /// The line that opened it, counted from 1.
    pub const fn line(self) -> u64 {
        self.line
    }
}

impl fmt::Display for UnclosedBlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the `{}` on line {} has no `{}`",
            self.opener, self.line, self.closer
        )
    }
}

impl core::error::Error for UnclosedBlock {}

/// Constructs of one kind that nest. Only the outermost is remembered.
#[derive(Clone, Copy, Debug, Default)]
struct Nest {
    depth: u64,
    line: u64,
}

impl Nest {
    fn open(&mut self, line: u64) {
        if self.depth == 0 {
            self.line = line;
        }
        self.depth += 1;
    }

    fn close(&mut self) {
        self.depth = self.depth.saturating_sub(1);
    }

    fn unclosed(self, opener: &'static str, closer: &'static str) -> Option<UnclosedBlock> {
        (self.depth > 0).then_some(UnclosedBlock {
            line: self.line,
            opener,
            closer,
        })
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct FileState {
    pub line: u64,
    pub macro_names: MacroNames,
    data_block: Option<UnclosedBlock>,
    comment: Option<UnclosedBlock>,
    macros: Nest,
    conditions: Nest,
}

impl FileState {
    /// Moves to the next line, and passes what earlier lines make of its start. The answer is
    /// whether any of it is left to read.
    #[inline]
    pub fn start_line(&mut self, cursor: &mut Cursor<'_>) -> bool {
        self.line += 1;
        if self.line == 1 && cursor.text.starts_with('\u{feff}') {
            cursor.position = '\u{feff}'.len_utf8();
        }
        if let Some(block) = self.data_block {
            if cursor.peek_word() == block.closer {
                self.data_block = None;
            }
            return false;
        }
        self.comment = self.comment.filter(|_| !cursor.pass_comment_end());
        true
    }

    /// Takes note of a comment that `rest`, the end of a line, leaves open.
    #[inline]
    pub fn end_line(&mut self, mut rest: Scanner<'_>) {
        if rest.rest().contains("/*") && rest.open_comment().is_some() {
            self.comment = Some(UnclosedBlock {
                line: self.line,
                opener: "/*",
                closer: "*/",
            });
        }
    }

    #[inline]
    pub fn is_in_comment(&self) -> bool {
        self.comment.is_some()
    }

    #[inline]
    pub fn is_in_macro(&self) -> bool {
        self.macros.depth > 0
    }

    #[inline]
    pub fn is_conditional(&self) -> bool {
        self.conditions.depth > 0
    }

    /// Takes note of a directive, or of a line for the C preprocessor. `name` has its `.` or `#`.
    pub fn directive(&mut self, name: &str, cursor: &mut Cursor<'_>) {
        let is = |known: &str| name.eq_ignore_ascii_case(known);
        if is(".macro") || is("#define") {
            self.macro_names.insert(cursor.peek_word());
        }
        if is(".macro") {
            self.macros.open(self.line);
        } else if is(".endm") || is(".endmacro") {
            self.macros.close();
        } else if is(".include") || is("#include") {
            self.macro_names.admit_any();
        } else if name
            .get(..3)
            .is_some_and(|start| start.eq_ignore_ascii_case(".if"))
            || matches!(name, "#if" | "#ifdef" | "#ifndef")
        {
            self.conditions.open(self.line);
        } else if is(".endif") || is("#endif") {
            self.conditions.close();
        } else if let Some(&(opener, closer)) =
            DATA_BLOCKS.iter().find(|(opener, _)| name == *opener)
        {
            self.data_block = Some(UnclosedBlock {
                line: self.line,
                opener,
                closer,
            });
        }
    }

    pub fn unclosed(&self) -> Option<UnclosedBlock> {
        let nests = self
            .macros
            .unclosed(".macro", ".endm")
            .or(self.conditions.unclosed(".if", ".endif"));
        self.comment.or(self.data_block).or(nests)
    }
}

/// Whether a line is one that `llvm-objdump` prints around instructions.
pub fn is_disassembler_heading(line: &str) -> bool {
    let line = line.trim_ascii();
    let after_address = line
        .trim_start_matches(|digit: char| digit.is_ascii_hexdigit())
        .trim_ascii_start();
    let is_symbol = after_address.starts_with('<')
        && after_address.rsplit_once(">:").is_some_and(|(_, rest)| {
            matches!(
                rest.trim_ascii_start().as_bytes(),
                [] | [b';', ..] | [b'/', b'/' | b'*', ..]
            )
        });
    is_symbol
        || line.starts_with("Disassembly of section ")
        || line
            .split_once("file format elf")
            .is_some_and(|(path, _)| path.trim_ascii_end().ends_with(':'))
        || after_address
            .strip_prefix(':')
            .is_some_and(|rest| rest.trim_ascii_start().starts_with("R_AMDGPU_"))
}
