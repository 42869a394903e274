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
const SPELLINGS: usize = 5 * 256 * 36;

/// Writes lists of registers. With a hash map, the whole listing takes a tenth longer.
pub struct RegisterLists {
    /// For each spelling, its place in `names`, or `u16::MAX` until it is first needed.
    places: Vec<u16>,
    names: Vec<Name>,
    lists: u64,
}

impl Default for RegisterLists {
    fn default() -> Self {
        Self {
            places: vec![u16::MAX; SPELLINGS],
            names: Vec::new(),
            lists: 0,
        }
    }
}

#[inline(always)]
fn spelling(reg: Reg) -> usize {
    let bank = match reg.bank() {
        Bank::Sgpr => 0,
        Bank::Ttmp => 1,
        Bank::Vgpr => 2,
        Bank::Agpr => 3,
        _ => 4,
    };
    let number = reg.index().map_or_else(
        || reg.special().map_or(0, |it| it as usize),
        |index| index as usize % 256,
    );
    let width = if reg.is_16_bit() {
        33 + usize::from(reg.is_hi16())
    } else {
        reg.dwords() as usize
    };
    (width * 5 + bank) * 256 + number
}

struct Name {
    /// A JSON string and a comma.
    text: [u8; 32],
    /// Its length where the register is implicit, which may be 0, and where an operand names it.
    lens: [u8; 2],
    /// The number of the last list that had it.
    last_list: u64,
}

impl Name {
    fn new(reg: Reg) -> Self {
        let spelled = match reg.special() {
            Some(Special::Scc) => "\"scc\",".to_owned(),
            _ => format!("\"{reg}\","),
        };
        let (mut text, len) = ([0; 32], spelled.len() as u8);
        text[..spelled.len()].copy_from_slice(spelled.as_bytes());
        let is_listed = IMPLICIT.iter().any(|it| it.reg() == reg);
        Self {
            text,
            lens: [len * u8::from(is_listed), len],
            last_list: 0,
        }
    }
}

impl RegisterLists {
    /// Each register once, however many operands name it.
    #[inline(always)]
    fn write(&mut self, accesses: impl Iterator<Item = Access>, line: &mut Pieces) {
        self.lists += 1;
        let (start, list) = (line.len, self.lists);
        accesses.for_each(|access| {
            let place = self.places[spelling(access.reg())];
            let name = match self.names.get_mut(usize::from(place)) {
                Some(name) => name,
                None => self.add(access.reg()),
            };
            let is_new = std::mem::replace(&mut name.last_list, list) != list;
            let len = name.lens[usize::from(access.operand().is_some())];
            line.first_of(&name.text, usize::from(len) * usize::from(is_new));
        });
        line.len -= usize::from(line.len > start);
    }

    #[cold]
    fn add(&mut self, reg: Reg) -> &mut Name {
        let place = self.names.len();
        self.places[spelling(reg)] = place as u16;
        self.names.push(Name::new(reg));
        &mut self.names[place]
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
        let (start, bytes) = (line_start(listing, piece)?, &piece.bytes[..]);
        let open = |offset: usize, sheet: &mut Sheet| {
            let address = piece.address.wrapping_add(offset as u64);
            sheet.push(&start);
            sheet.push(itoa::Buffer::new().format(address).as_bytes());
        };
        if piece.is_data {
            for offset in (0..bytes.len()).step_by(4) {
                open(offset, sheet);
                no_instruction(&bytes[offset..], "its symbol says that it is data", sheet)?;
                sheet.print_if_full(output)?;
            }
            continue;
        }
        // As in `llvm-objdump`, one dword of zeros may be an instruction. A raw file has no padding.
        let padding_start = piece.location.map_or(usize::MAX, |_| piece.padding_start());
        for (offset, decoded) in decoder.iter(bytes) {
            if offset >= padding_start && offset + 8 <= bytes.len() {
                break;
            }
            open(offset, sheet);
            match &decoded {
                Ok(inst) => instruction(inst, lists, sheet),
                Err(error) => no_instruction(&bytes[offset..], &error.to_string(), sheet)?,
            }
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

/// Ends the line of a dword that is data.
fn no_instruction(rest: &[u8], cause: &str, sheet: &mut Sheet) -> io::Result<()> {
    let (bytes, mut line) = (&rest[..rest.len().min(4)], b",\"bytes\":\"".to_vec());
    bytes
        .iter()
        .try_for_each(|byte| write!(line, "{byte:02x}"))?;
    line.extend(b"\",\"text\":null,\"reads\":[],\"writes\":[],\"error\":");
    append_json_text(&mut line, cause);
    line.extend(b"}\n");
    sheet.push(&line);
    Ok(())
}

/// Ends the line of an instruction.
#[inline(always)]
fn instruction(inst: &Inst, lists: &mut RegisterLists, sheet: &mut Sheet) {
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
}
