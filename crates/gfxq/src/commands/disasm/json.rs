//! One JSON object for each instruction, written by hand since there are millions.

use std::io::{self, Write};

use amdgpu_codec::{Access, Decoder, Inst, ModifierKind, TextBuffer};
use amdgpu_regs::{Bank, Reg, Special};

use super::listing::{Listing, Piece};
use super::sheet::{Pieces, Sheet, hex};
use crate::output::append_json_text;

/// The implicit registers that are listed. The others, such as the rounding mode, have no name in assembly
/// on every processor.
const IMPLICIT: [Special; 5] = [
    Special::Scc,
    Special::Vcc,
    Special::VccLo,
    Special::Exec,
    Special::M0,
];

/// A register is spelled by its bank, its first of 256 numbers, and its width in halves or dwords.
const SHAPES: usize = 36;

const REGISTERS: usize = 5 * 256 * SHAPES;

/// Writes lists of registers.
pub struct RegisterLists {
    /// Each register's name as a JSON string with a comma, made when it is first needed. The last
    /// two bytes are its length where it is implicit, and where an operand names it.
    names: Vec<[u8; 32]>,
    /// The number of the last list that had each register.
    last_lists: Vec<u64>,
    lists: u64,
}

impl Default for RegisterLists {
    fn default() -> Self {
        Self {
            names: vec![[0; 32]; REGISTERS],
            last_lists: vec![0; REGISTERS],
            lists: 0,
        }
    }
}

impl RegisterLists {
    /// Each register once, however many operands name it.
    #[inline(always)]
    fn write(&mut self, accesses: impl Iterator<Item = Access>, line: &mut Pieces) {
        let start = line.len;
        self.lists += 1;
        for access in accesses {
            let place = Self::place(access.reg());
            let name = &mut self.names[place];
            if name[0] == 0 {
                *name = Self::name(access.reg());
            }
            let is_new = std::mem::replace(&mut self.last_lists[place], self.lists) != self.lists;
            let len = name[30 + usize::from(access.operand().is_some())];
            line.first_of(name, usize::from(len) * usize::from(is_new));
        }
        line.len -= usize::from(line.len > start);
    }

    #[cold]
    fn name(reg: Reg) -> [u8; 32] {
        let text = match reg.special() {
            Some(Special::Scc) => "\"scc\",".to_owned(),
            _ => format!("\"{reg}\","),
        };
        let (mut name, len) = ([0; 32], text.len() as u8);
        name[..text.len()].copy_from_slice(text.as_bytes());
        let is_listed = IMPLICIT.iter().any(|it| it.reg() == reg);
        name[30..].copy_from_slice(&[len * u8::from(is_listed), len]);
        name
    }

    #[inline(always)]
    fn place(reg: Reg) -> usize {
        let bank = match reg.bank() {
            Bank::Vgpr => 0,
            Bank::Sgpr => 1,
            Bank::Agpr => 2,
            Bank::Ttmp => 3,
            _ => 4,
        };
        let number = reg.index().map_or_else(
            || reg.special().map_or(0, |it| it as usize),
            |index| index as usize % 256,
        );
        let shape = if reg.is_16_bit() {
            33 + usize::from(reg.is_hi16())
        } else {
            reg.dwords() as usize
        };
        (shape * 5 + bank) * 256 + number
    }
}

pub fn write(
    listing: &Listing,
    decoders: &[Decoder],
    lists: &mut RegisterLists,
    sheet: &mut Sheet,
    output: &mut impl Write,
) -> io::Result<()> {
    for (piece, decoder) in listing.pieces.iter().zip(decoders) {
        let (start, padding_start, mut offset) =
            (line_start(listing, piece)?, piece.padding_start(), 0);
        // As in `llvm-objdump`, one dword of zeros may be an instruction. A raw file has no padding.
        let is_padding = |offset| {
            offset >= padding_start
                && offset + 8 <= piece.bytes.len()
                && piece.location.is_some()
                && !piece.is_data
        };
        while offset < piece.bytes.len() && !is_padding(offset) {
            let rest = &piece.bytes[offset..];
            let inst = (!piece.is_data).then(|| decoder.decode(rest));
            let address = piece.address.wrapping_add(offset as u64);
            sheet.push(&start);
            sheet.push(itoa::Buffer::new().format(address).as_bytes());
            offset += match &inst {
                Some(Ok(inst)) => instruction(inst, lists, sheet),
                Some(Err(error)) => no_instruction(rest, &error.to_string(), sheet)?,
                None => no_instruction(rest, "its symbol says that it is data", sheet)?,
            };
            sheet.print_if_full(output)?;
        }
    }
    Ok(())
}

fn line_start(listing: &Listing, piece: &Piece) -> io::Result<Vec<u8>> {
    let mut start = b"{\"file\":".to_vec();
    append_json_text(&mut start, &listing.file);
    write!(start, ",\"target\":\"{}\",\"symbol\":", listing.id)?;
    match &piece.symbol {
        Some(symbol) => append_json_text(&mut start, symbol),
        None => start.extend(b"null"),
    }
    start.extend(b",\"address\":");
    Ok(start)
}

/// Ends the line of a dword that is data, and gives its size.
fn no_instruction(rest: &[u8], cause: &str, sheet: &mut Sheet) -> io::Result<usize> {
    let (bytes, mut line) = (&rest[..rest.len().min(4)], b",\"bytes\":\"".to_vec());
    bytes
        .iter()
        .try_for_each(|byte| write!(line, "{byte:02x}"))?;
    line.extend(b"\",\"text\":null,\"reads\":[],\"writes\":[],\"error\":");
    append_json_text(&mut line, cause);
    line.extend(b"}\n");
    sheet.push(&line);
    Ok(bytes.len())
}

/// Ends the line of an instruction, and gives its size.
#[inline(always)]
fn instruction(inst: &Inst, lists: &mut RegisterLists, sheet: &mut Sheet) -> usize {
    // Only a swizzle's mask is in quotes, and the rest needs no escape.
    let may_have_quotes = inst.opcode().signature().takes(ModifierKind::Swizzle);
    sheet.add(|line| {
        line.put(b",\"bytes\":\"");
        line.dwords(inst.bytes(), |dword| hex(u32::from_be_bytes(dword)));
        line.put(b"\",\"text\":\"");
        if may_have_quotes {
            for &byte in inst.text(&mut TextBuffer::new()) {
                line.first_of(b"\\", usize::from(byte == b'"'));
                line.put(&[byte]);
            }
        } else {
            line.instruction(inst);
        }
        let effects = inst.effects();
        line.put(b"\",\"reads\":[");
        lists.write(effects.reads(), line);
        line.put(b"],\"writes\":[");
        let mut has_partial = false;
        lists.write(
            effects
                .writes()
                .inspect(|it| has_partial |= it.is_partial()),
            line,
        );
        if has_partial {
            line.put(b"],\"partial\":[");
            lists.write(effects.writes().filter(|it| it.is_partial()), line);
        }
        match effects.is_indexed() {
            true => line.put(b"],\"indexed\":true}\n"),
            false => line.put(b"]}\n"),
        }
    });
    inst.size_bytes()
}
