//! One JSON object for each instruction, written by hand since there are millions.

use std::io::{self, Write};

use amdgpu_codec::{Access, Decoder, Inst, TextBuffer};
use amdgpu_regs::{Bank, Reg, Special};
use once_cell::unsync::OnceCell;

use super::hex;
use super::listing::{Listing, Piece};
use crate::output::{Output, append_json_text};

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

/// Each register's name as a JSON string, made when it is first needed.
pub struct RegisterNames(Vec<OnceCell<Box<[u8]>>>);

impl Default for RegisterNames {
    fn default() -> Self {
        Self(vec![OnceCell::new(); 5 * 256 * SHAPES])
    }
}

impl RegisterNames {
    #[inline]
    fn of(&self, reg: Reg) -> &[u8] {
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
        let name = || {
            if reg == Special::Scc.reg() {
                "\"scc\"".to_owned()
            } else {
                format!("\"{reg}\"")
            }
        };
        self.0[(shape * 5 + bank) * 256 + number].get_or_init(|| name().into_bytes().into())
    }
}

/// How much text is gathered before it is written.
const CHUNK_BYTES: usize = 1 << 16;

/// Text on its way to standard output.
struct Chunk<'a> {
    text: Vec<u8>,
    output: &'a mut Output,
}

impl Chunk<'_> {
    #[inline]
    fn push(&mut self, text: &[u8]) {
        self.text.extend_from_slice(text);
    }

    #[inline]
    fn end_line(&mut self) -> io::Result<()> {
        self.text.push(b'\n');
        if self.text.len() < CHUNK_BYTES {
            Ok(())
        } else {
            self.flush()
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.write_all(&self.text)?;
        self.text.clear();
        Ok(())
    }
}

pub fn write(
    listing: &Listing,
    decoders: &[Decoder],
    names: &RegisterNames,
    output: &mut Output,
) -> io::Result<()> {
    let buffer = &mut TextBuffer::new();
    let chunk = &mut Chunk {
        text: Vec::with_capacity(2 * CHUNK_BYTES),
        output,
    };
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
            let size_bytes = match &inst {
                Some(Ok(inst)) => inst.size_bytes(),
                _ => rest.len().min(4),
            };
            chunk.push(&start);
            serde_json::to_writer(&mut chunk.text, &piece.address.wrapping_add(offset as u64))?;
            chunk.push(b",\"bytes\":\"");
            let (words, bytes) = rest[..size_bytes].as_chunks::<4>();
            words
                .iter()
                .for_each(|&word| chunk.push(hex(word).as_flattened()));
            bytes
                .iter()
                .for_each(|&byte| chunk.push(hex([byte]).as_flattened()));
            match &inst {
                Some(Ok(inst)) => instruction(inst, buffer, names, chunk),
                Some(Err(error)) => no_instruction(&error.to_string(), chunk),
                None => no_instruction("its symbol says that it is data", chunk),
            }
            chunk.end_line()?;
            offset += size_bytes;
        }
    }
    chunk.flush()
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

fn no_instruction(cause: &str, chunk: &mut Chunk) {
    chunk.push(b"\",\"text\":null,\"reads\":[],\"writes\":[],\"error\":");
    append_json_text(&mut chunk.text, cause);
    chunk.push(b"}");
}

fn instruction(inst: &Inst, buffer: &mut TextBuffer, names: &RegisterNames, chunk: &mut Chunk) {
    chunk.push(b"\",\"text\":");
    let text = inst.text(buffer);
    // Only a swizzle's mask is in quotes, and the rest needs no escape.
    if memchr::memchr(b'"', text).is_some() {
        append_json_text(&mut chunk.text, &String::from_utf8_lossy(text));
    } else {
        [b"\"", text, b"\""]
            .into_iter()
            .for_each(|part| chunk.push(part));
    }
    let effects = inst.effects();
    chunk.push(b",\"reads\":[");
    registers(effects.reads(), names, chunk);
    chunk.push(b"],\"writes\":[");
    registers(effects.writes(), names, chunk);
    if effects.writes().any(Access::is_partial) {
        chunk.push(b"],\"partial\":[");
        registers(effects.writes().filter(|it| it.is_partial()), names, chunk);
    }
    chunk.push(if effects.is_indexed() {
        b"],\"indexed\":true}"
    } else {
        b"]}"
    });
}

/// Each register once, however many operands name it.
#[inline]
fn registers(accesses: impl Iterator<Item = Access>, names: &RegisterNames, chunk: &mut Chunk) {
    let (mut seen, mut count) = ([Special::Null.reg(); 24], 0);
    for access in accesses {
        let reg = access.reg();
        let is_listed = access.operand().is_some() || IMPLICIT.iter().any(|it| it.reg() == reg);
        if is_listed && !seen[..count].contains(&reg) {
            chunk.push(if count == 0 { b"" } else { b"," });
            chunk.push(names.of(reg));
            seen[count] = reg;
            count += 1;
        }
    }
}
