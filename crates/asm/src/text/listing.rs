//! What disassemblers print around instructions, which `check` passes over.

use std::sync::Arc;

use amdgpu_operands::asm::assembler::is_disassembler_heading;

use super::place::{Buffer, SourcePlace};

/// How the tables of `-t`, `-T`, `-h`, `-p`, `-r`, `-R`, `-s` and `-x` start. A blank line ends each.
const TABLES: [&str; 12] = [
    "SYMBOL TABLE:",
    "DYNAMIC SYMBOL TABLE:",
    "Sections:",
    "Idx Name ",
    "Program Header:",
    "Dynamic Section:",
    "RELOCATION RECORDS FOR [",
    "DYNAMIC RELOCATION RECORDS",
    "Contents of section ",
    "architecture: ",
    "start address: ",
    "In archive ",
];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Listing {
    /// No heading has been seen.
    #[default]
    No,
    Instructions,
    Table,
}

impl Listing {
    /// Takes note of a line that is not assembly, and says whether it is a heading.
    pub fn reads_heading(&mut self, line: &str) -> bool {
        if TABLES.iter().any(|start| line.starts_with(start)) {
            *self = Self::Table;
        } else if is_disassembler_heading(line) || line.trim_ascii() == "..." {
            *self = Self::Instructions;
        } else {
            return *self == Self::Instructions && is_row_of_bytes(line);
        }
        true
    }

    pub fn read_row(&mut self, line: &str) {
        if line.trim_ascii().is_empty() || line.starts_with("Disassembly of section ") {
            *self = Self::Instructions;
        }
    }
}

/// An instruction near the top that has its address and bytes in a comment, as `gfxq disasm` and
/// `llvm-objdump -d` print them.
pub(super) fn listed_instruction(buffer: &Arc<Buffer>) -> Option<SourcePlace> {
    const LINES: usize = 12;
    let is_hex = |text: &str| text.len() >= 6 && text.bytes().all(|it| it.is_ascii_hexdigit());
    let mut start = 0;
    (buffer.source.text.split('\n').take(LINES).zip(1..)).find_map(|(text, line)| {
        let bytes = start..start + text.len();
        start = bytes.end + 1;
        let (code, comment) = text.split_once("; ").or(text.split_once("// "))?;
        let (address, dwords) = comment.split_once(": ")?;
        let is_listed = is_hex(address) && is_hex(dwords.split(' ').next()?);
        (is_listed && !code.trim_ascii().is_empty()).then(|| SourcePlace {
            buffer: buffer.clone(),
            line,
            bytes: bytes.start + code.len()..bytes.end,
        })
    })
}

/// `-d` prints a variable that lies among the code as addresses and bytes.
fn is_row_of_bytes(line: &str) -> bool {
    let is_hex = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut words = line.split_ascii_whitespace();
    let address = words.next().and_then(|word| word.strip_suffix(':'));
    address.is_some_and(is_hex) && (words.next()).is_some_and(|it| it.len() == 2 && is_hex(it))
}
