//! One line of the listing for people, with a gap for its address.

use std::fmt;
use std::io::Write;

use amdgpu_codec::{DecodeError, Flow, Inst, Properties, TextBuffer};
use anstyle::{AnsiColor, Style};

use super::hex;
use crate::output::ERROR;

pub const BRANCH: Style = AnsiColor::Yellow.on_default();
const MEMORY: Style = AnsiColor::Cyan.on_default();
const COMMENT: Style = Style::new().dimmed();
pub const INDENT: &[u8] = b"    ";
/// Where the comment starts, unless the instruction is longer.
const COMMENT_COLUMN: usize = 60;
/// `.L` and an address.
const LONGEST_LABEL: usize = 18;

/// How the lines of one code object look.
#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    pub is_coloured: bool,
    pub address_digits: usize,
}

/// What a line stands for, and where the parts that depend on its address go, from its start.
#[derive(Clone, Copy, Default)]
#[repr(C, align(8))]
pub struct Shape {
    pub address_gap: u16,
    /// Of a branch: from the next instruction to its target.
    pub distance_dwords: i16,
    /// That distance, after which there is room for a label. It is 0 in any other line.
    pub label_gap: u8,
    pub size_bytes: u8,
    pub len: u16,
}

impl Format {
    #[inline]
    pub fn instruction(self, inst: &Inst, buffer: &mut TextBuffer, text: &mut Vec<u8>) -> Shape {
        let (start, distance) = (text.len(), inst.branch_offset());
        let column = self.open(|| style_of(inst), text);
        text.extend_from_slice(inst.text(buffer));
        let mut label_gap = 0;
        if distance.is_some() {
            // The distance is the last operand.
            label_gap = memchr::memrchr(b' ', &text[start..]).map_or(0, |blank| blank + 1);
            text.resize(start + label_gap + LONGEST_LABEL, b' ');
        }
        let address_gap = self.comment(column, inst.bytes(), text) - start;
        self.close(text);
        Shape {
            address_gap: address_gap as u16,
            distance_dwords: distance.unwrap_or_default(),
            label_gap: label_gap as u8,
            size_bytes: inst.size_bytes() as u8,
            len: (text.len() - start) as u16,
        }
    }

    /// The first dword of data, or of code that is no instruction for this `cause`.
    #[cold]
    pub fn data(self, data: &[u8], cause: Option<&DecodeError>, text: &mut Vec<u8>) -> Shape {
        let (start, bytes) = (text.len(), &data[..data.len().min(4)]);
        let column = self.open(|| cause.map_or(Style::new(), |_| ERROR), text);
        if let Some(&word) = bytes.first_chunk() {
            append(
                text,
                format_args!(".long {:#010x}", u32::from_le_bytes(word)),
            );
        } else {
            let bytes = Vec::from_iter(bytes.iter().map(|byte| format!("{byte:#04x}")));
            append(text, format_args!(".byte {}", bytes.join(", ")));
        }
        let address_gap = self.comment(column, bytes, text) - start;
        if let Some(cause) = cause {
            append(text, format_args!(" {cause}"));
        }
        self.close(text);
        Shape {
            address_gap: address_gap as u16,
            size_bytes: bytes.len() as u8,
            len: (text.len() - start) as u16,
            ..Shape::default()
        }
    }

    /// Gives the place of the first column.
    #[inline]
    fn open(self, style: impl Fn() -> Style, text: &mut Vec<u8>) -> usize {
        if self.is_coloured {
            append(text, format_args!("{}", style()));
        }
        text.extend_from_slice(INDENT);
        text.len() - INDENT.len()
    }

    /// Gives the place of the gap for the address, which each dword follows.
    #[inline(always)]
    fn comment(self, column: usize, bytes: &[u8], text: &mut Vec<u8>) -> usize {
        let end = (column + COMMENT_COLUMN).max(text.len() + 1);
        text.extend_from_slice(&[b' '; COMMENT_COLUMN]);
        text.truncate(end);
        if self.is_coloured {
            append(text, format_args!("{}{COMMENT}", anstyle::Reset));
        }
        text.extend_from_slice(b"; 0000000000000000");
        let address = text.len() - 16;
        text.truncate(address + self.address_digits);
        text.push(b':');
        let (words, rest) = bytes.as_chunks::<4>();
        for &word in words {
            let [[g, h], [e, f], [c, d], [a, b]] = hex(word);
            text.extend_from_slice(&[b' ', a, b, c, d, e, f, g, h]);
        }
        if !rest.is_empty() {
            text.push(b' ');
            rest.iter()
                .rev()
                .for_each(|&byte| text.extend(hex([byte])[0]));
        }
        address
    }

    #[inline]
    fn close(self, text: &mut Vec<u8>) {
        if self.is_coloured {
            append(text, format_args!("{COMMENT:#}"));
        }
        text.push(b'\n');
    }

    /// Fills the gap at the start of `gap`.
    #[inline]
    pub fn write_address(self, address: u64, gap: &mut [u8]) {
        let pairs = gap[..self.address_digits]
            .as_chunks_mut()
            .0
            .iter_mut()
            .rev();
        for (pair, byte) in pairs.zip(address.to_le_bytes()) {
            *pair = hex([byte])[0];
        }
    }
}

#[cold]
fn append(text: &mut Vec<u8>, arguments: fmt::Arguments<'_>) {
    text.write_fmt(arguments).expect("memory takes every write");
}

fn style_of(inst: &Inst) -> Style {
    let (opcode, accesses) = (inst.opcode(), Properties::LOADS | Properties::STORES);
    match opcode.flow() {
        Flow::Next if opcode.properties().intersects(accesses) => MEMORY,
        Flow::Next => Style::new(),
        _ => BRANCH,
    }
}
