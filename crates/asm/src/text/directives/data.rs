//! Integers, floats and strings.

use amdgpu_codec::Decoder;
use amdgpu_object::write::SectionKind;
use amdgpu_operands::Number;
use amdgpu_operands::asm::assembler::Term;

use super::directive::{Directive, Tried};
use crate::text::deferred::{Fixup, Slot, fitted};
use crate::text::fault::{Outcome, refusal};
use crate::text::pieces::{Content, Extent, Fill, leb128};
use crate::text::session::Session;
use crate::text::tokens::{Scanner, Tokens};

type Item<'s> = fn(&mut Session<'s>, &mut Scanner<'_>, usize) -> Outcome;

impl<'s> Session<'s> {
    pub(super) fn data_directive(&mut self, it: &Directive<'_>, line: &mut Scanner<'_>) -> Tried {
        let (item, size): (Item<'s>, _) = match it.name {
            ".byte" | ".dc.b" => (Self::integer, 1),
            ".short" | ".value" | ".2byte" | ".dc" | ".dc.w" => (Self::integer, 2),
            ".long" | ".int" | ".4byte" | ".dc.l" => (Self::integer, 4),
            ".quad" | ".8byte" | ".dc.a" => (Self::integer, 8),
            ".octa" => (Self::long_integer, 16),
            ".float" | ".single" | ".dc.s" => (Self::float, 4),
            ".double" | ".dc.d" => (Self::float, 8),
            ".ascii" => (Self::string, 0),
            ".asciz" | ".string" => (Self::string, 1),
            ".uleb128" => (Self::leb128, 0),
            ".sleb128" => (Self::leb128, 1),
            _ => return None,
        };
        if self.unit.sections.current().is_debug() {
            line.position = line.text.len();
            return Some(Ok(()));
        }
        let is_code = self.unit.sections.current().nature.kind == SectionKind::Code;
        if it.name == ".long" && self.code.gathers && is_code {
            return Some(self.dwords_in_code(it, line));
        }
        Some(line.list(|line| item(self, line, size)))
    }

    /// A `.long` that spells one instruction is gathered as that, so that it can be mended. A branch
    /// stays data, since what only looks like one must not be changed.
    fn dwords_in_code(&mut self, it: &Directive<'_>, line: &mut Scanner<'_>) -> Outcome {
        let (opened, fixups) = (
            self.unit.sections.open_piece(),
            self.unit.awaited.fixups.len(),
        );
        line.list(|line| self.integer(line, 4))?;
        if self.unit.awaited.fixups.len() == fixups
            && let Some(bytes) = self.unit.sections.bytes_since(opened)
            && let Ok(decoder) = Decoder::new(self.code.parser.target())
            && let Ok(inst) = decoder.decode(bytes)
            && inst.bytes() == bytes
            && inst.branch_offset().is_none()
        {
            let place = self.flow.reader.place(line.span_from(it.span.start));
            (self.unit.sections).close_piece(Content::Instruction(Box::new((inst.into(), place))));
        }
        Ok(())
    }

    fn integer(&mut self, line: &mut Scanner<'_>, bytes: usize) -> Outcome {
        let (start, term) = (line.token_start(), self.term(line)?);
        let (span, location) = (line.span_from(start), self.unit.sections.here());
        if let Term::Known(number) = term {
            return self.put(&fitted(number, bytes, span.clone())?[..bytes], span);
        }
        if self.unit.sections.current().nature.is_zeroed {
            return refusal(span, "this section holds only zeros");
        }
        self.put(&[0; 8][..bytes], span.clone())?;
        self.unit.awaited.fixups.push(Fixup {
            value: self.defer(term, span),
            location,
            slot: Slot::Data { bytes },
        });
        Ok(())
    }

    fn long_integer(&mut self, line: &mut Scanner<'_>, _: usize) -> Outcome {
        let (start, word) = (line.token_start(), line.word().to_ascii_lowercase());
        let (digits, radix) = match word.as_bytes() {
            [b'0', b'x', ..] => (&word[2..], 16),
            [b'0', b'b', ..] => (&word[2..], 2),
            [b'0', ..] => (&*word, 8),
            _ => (&*word, 10),
        };
        let number = u128::from_str_radix(digits, radix)
            .map_err(|_| line.fault_from(start, "`.octa` takes integers of up to 128 bits"))?;
        self.put(&number.to_le_bytes(), line.span_from(start))
    }

    fn float(&mut self, line: &mut Scanner<'_>, bytes: usize) -> Outcome {
        let start = line.token_start();
        let is_negative = !line.eat(b'+') && line.eat(b'-');
        let digits = line.token_start();
        if line.word().ends_with(['e', 'E', 'p', 'P']) && (line.eat(b'-') || line.eat(b'+')) {
            line.word();
        }
        let text = &line.text[digits..line.position];
        let hexadecimal = |text: &str| match text.parse() {
            Ok(Number::Float(value)) => Some(value),
            _ => None,
        };
        // Reading the text as each format avoids rounding twice.
        let single = || Some(hexadecimal(&shortened(text))? as f32);
        let single = text.parse::<f32>().ok().or_else(single);
        let (Some(single), Some(double)) = (
            single,
            text.parse::<f64>().ok().or_else(|| hexadecimal(text)),
        ) else {
            return Err(line.fault_from(start, "this is no float, `inf` or `nan`"));
        };
        let sign = 1 << (8 * bytes - 1);
        let magnitude = match bytes {
            _ if double.is_nan() => sign - 1,
            4 => single.to_bits().into(),
            _ => double.to_bits(),
        };
        let bits = magnitude | if is_negative { sign } else { 0 };
        self.put(&bits.to_le_bytes()[..bytes], line.span_from(start))
    }

    /// Without a zero to end each, strings may follow one another with no comma.
    fn string(&mut self, line: &mut Scanner<'_>, zeros: usize) -> Outcome {
        let (start, mut bytes) = (line.token_start(), line.string_bytes()?);
        while zeros == 0 && line.peek() == Some(b'"') {
            bytes.extend(line.string_bytes()?);
        }
        bytes.resize(bytes.len() + zeros, 0);
        self.put(&bytes, line.span_from(start))
    }

    fn leb128(&mut self, line: &mut Scanner<'_>, sign_bits: usize) -> Outcome {
        let (start, term, is_signed) = (line.token_start(), self.term(line)?, sign_bits == 1);
        let span = line.span_from(start);
        match term {
            Term::Known(number) => self.put(&leb128(number, is_signed, 0), span),
            _ => self.stretch(Extent::Leb128 { term, is_signed }, Fill::byte(-1), span),
        }
    }
}

/// A hexadecimal float cut to digits that an `f64` holds exactly. The last is 1 if any that were cut
/// is not 0, so that it rounds to an `f32` as the whole would.
fn shortened(text: &str) -> String {
    const KEPT_DIGITS: usize = 11;
    let end = text.find(['p', 'P']).unwrap_or(text.len());
    let digits = text[..end]
        .char_indices()
        .filter(|it| it.1.is_ascii_hexdigit());
    let cut = Vec::from_iter(digits.skip_while(|it| it.1 == '0').skip(KEPT_DIGITS));
    let (mut bytes, is_inexact) = (Vec::from(text), cut.iter().any(|it| it.1 != '0'));
    for (nth, &(index, _)) in cut.iter().enumerate() {
        bytes[index] = b'0' + u8::from(nth == 0 && is_inexact);
    }
    bytes.into_iter().map(char::from).collect()
}
