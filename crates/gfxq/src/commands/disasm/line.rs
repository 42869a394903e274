//! One line of the listing for people.

use std::fmt::Display;
use std::io::{self, Write};

use amdgpu_codec::{DecodeError, Flow, Inst, Properties};
use anstyle::{AnsiColor, Reset, Style};

use super::sheet::{Pieces, Sheet, hex};
use crate::output::{ERROR, Printable};

const BRANCH: Style = AnsiColor::Yellow.on_default();
const MEMORY: Style = AnsiColor::Cyan.on_default();
const COMMENT: Style = Style::new().dimmed();
pub const INDENT: &[u8; 4] = b"    ";
/// Where the comment starts, unless the instruction is longer.
const COMMENT_COLUMN: usize = 60;

/// How the lines of one code object look.
#[derive(Clone, Copy)]
pub struct Format {
    pub is_coloured: bool,
    pub address_digits: usize,
}

/// Where a branch goes.
#[derive(Clone, Copy)]
pub enum Goal<'a> {
    /// To the instruction at this address, in the same function.
    Label(u64),
    Symbol(&'a str),
}

impl Format {
    #[inline(never)]
    pub fn instruction(
        self,
        inst: &Inst,
        address: u64,
        goal: Option<Goal>,
        sheet: &mut Sheet,
    ) -> io::Result<()> {
        if self.is_coloured {
            write!(sheet, "{}", style_of(inst))?;
        }
        sheet.add(|line| {
            line.put(INDENT);
            line.instruction(inst);
            if let Some(Goal::Label(address)) = goal {
                relabel(address, line);
            }
            pad(line);
        });
        self.paint(format_args!("{Reset}{COMMENT}"), sheet)?;
        sheet.add(|line| self.comment(address, inst.bytes(), line));
        self.paint(Reset, sheet)?;
        if let Some(Goal::Symbol(symbol)) = goal {
            write!(sheet, " <{}>", Printable(symbol))?;
        }
        sheet.push(b"\n");
        Ok(())
    }

    /// Up to a dword of data, or of code that is no instruction for this `cause`.
    #[cold]
    pub fn data(
        self,
        bytes: &[u8],
        address: u64,
        cause: Option<DecodeError>,
        sheet: &mut Sheet,
    ) -> io::Result<()> {
        let directive = match bytes.first_chunk() {
            Some(&word) => format!(".long {:#010x}", u32::from_le_bytes(word)),
            None => {
                let bytes = Vec::from_iter(bytes.iter().map(|byte| format!("{byte:#04x}")));
                format!(".byte {}", bytes.join(", "))
            }
        };
        self.paint(cause.map_or(Style::new(), |_| ERROR), sheet)?;
        sheet.push(INDENT);
        write!(sheet, "{directive:<0$}", COMMENT_COLUMN - INDENT.len())?;
        self.paint(format_args!("{Reset}{COMMENT}"), sheet)?;
        sheet.add(|line| self.comment(address, bytes, line));
        if bytes.len() < 4 {
            sheet.push(b" ");
            bytes
                .iter()
                .rev()
                .try_for_each(|byte| write!(sheet, "{byte:02x}"))?;
        }
        cause.map_or(Ok(()), |cause| write!(sheet, " {cause}"))?;
        self.paint(Reset, sheet)?;
        sheet.write_all(b"\n")
    }

    pub fn label(self, address: u64, sheet: &mut Sheet) -> io::Result<()> {
        self.paint(BRANCH, sheet)?;
        sheet.add(|line| {
            put_label(address, line);
            line.put(b":");
        });
        self.paint(Reset, sheet)?;
        sheet.push(b"\n");
        Ok(())
    }

    #[inline]
    fn paint(self, code: impl Display, sheet: &mut Sheet) -> io::Result<()> {
        match self.is_coloured {
            true => write!(sheet, "{code}"),
            false => Ok(()),
        }
    }

    #[inline(always)]
    fn comment(self, address: u64, bytes: &[u8], line: &mut Pieces) {
        line.put(b"; ");
        line.hex(address, self.address_digits);
        line.put(b":");
        line.dwords(bytes, spell_dword);
    }
}

/// The comments of lines without colour whose addresses differ only in their last byte.
#[derive(Default)]
pub struct Comments {
    /// Up to the colon after the address.
    start: [u8; 16],
    address_digits: u8,
}

impl Comments {
    /// Whether the format has no colour, and no long addresses.
    pub fn suit(format: Format) -> bool {
        !format.is_coloured && format.address_digits <= 8
    }

    #[inline(never)]
    pub fn around(address: u64, format: Format) -> Self {
        let (digits, mut start) = (format.address_digits, *b";               ");
        start[2..][..digits].copy_from_slice(&hex(address as u32)[8 - digits..]);
        start[2 + digits] = b':';
        Self {
            start,
            address_digits: digits as u8,
        }
    }

    /// Ends a line that has an instruction of these bytes.
    #[inline(always)]
    pub fn end(&self, address: u8, bytes: &[u8], line: &mut Pieces) {
        const BLANKS: usize = 48;
        line.first_of(&[b' '; BLANKS], 0);
        // Where the comment has its usual place, it need not wait for the instruction's length.
        if (COMMENT_COLUMN - BLANKS..COMMENT_COLUMN).contains(&line.len) && bytes.len() <= 8 {
            line.len = COMMENT_COLUMN;
            self.put(address, bytes, line);
        } else {
            pad(line);
            self.put(address, bytes, line);
        }
    }

    #[inline(always)]
    fn put(&self, address: u8, bytes: &[u8], line: &mut Pieces) {
        line.first_of(&self.start, self.address_digits.into());
        let digit = |value: u8| b"0123456789abcdef"[usize::from(value % 16)];
        line.first_of(&[digit(address / 16), digit(address)], 3);
        line.dwords(bytes, spell_dword);
        line.put(b"\n");
    }
}

#[inline(always)]
fn spell_dword(dword: [u8; 4]) -> [u8; 9] {
    let mut text = [b' '; 9];
    text[1..].copy_from_slice(&hex(u32::from_le_bytes(dword)));
    text
}

#[inline(always)]
fn pad(line: &mut Pieces) {
    line.first_of(&[b' '; 64], COMMENT_COLUMN.saturating_sub(line.len).max(1));
}

/// Puts the label of `goal` in place of a branch's distance, which is its last operand.
#[inline]
pub fn relabel(goal: u64, line: &mut Pieces) {
    let blank = line.text().iter().rposition(|&it| it == b' ');
    line.len = blank.map_or(0, |blank| blank + 1);
    put_label(goal, line);
}

/// A label without colour.
#[inline(never)]
pub fn label_line(address: u64, line: &mut Pieces) {
    put_label(address, line);
    line.put(b":\n");
}

fn put_label(address: u64, line: &mut Pieces) {
    line.put(b".L");
    line.hex(address, (address | 1).ilog2() as usize / 4 + 1);
}

fn style_of(inst: &Inst) -> Style {
    let (opcode, accesses) = (inst.opcode(), Properties::LOADS | Properties::STORES);
    match opcode.flow() {
        Flow::Next if opcode.properties().intersects(accesses) => MEMORY,
        Flow::Next => Style::new(),
        _ => BRANCH,
    }
}
