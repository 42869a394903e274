//! Bytes that LLVM prints as an instruction and we refuse. Each exception needs LLVM's own answer to
//! show the cause that our error names, since a flipped bit often breaks some other rule too.

use std::ops::Range;

use amdgpu_codec::{DecodeError, Decoder, ModifierKind, Opcode};
use amdgpu_operands::asm::LineChecker;
use amdgpu_operands::{InstructionEncoding, Verdict};
use amdgpu_regs::Reg;
use amdgpu_targets::{Features, Target};
use xtask_tables::opcodes::reference::Answer;

/// The source code of a 64-bit literal.
const LITERAL_64: u32 = 254;

pub struct Refusal<'a> {
    pub target: Target,
    /// What LLVM's disassembler makes of the bytes.
    pub printed: &'a Answer,
    /// What its assembler makes of that text.
    pub reassembled: &'a Result<Answer, String>,
}

/// Where each operand stands in a printed instruction, with any remark. The last has the modifiers too.
pub fn operand_spans(text: &str) -> Vec<Range<usize>> {
    let (mut spans, mut start) = (Vec::new(), text.find(' ').unwrap_or(text.len()));
    let mut is_in_remark = false;
    for (at, mark) in text.match_indices(['/', ',']) {
        match mark {
            "/" if text[at..].starts_with("/*") => is_in_remark = true,
            "/" if text[..at].ends_with('*') => is_in_remark = false,
            // An operand follows a comma and a blank; an element of `op_sel:[0,1]` has no blank.
            "," if !is_in_remark && text[at..].starts_with(", ") => {
                spans.push(start..at);
                start = at + 1;
            }
            _ => {}
        }
    }
    spans.push(start..text.len());
    // An export's target has no comma after it.
    if let ("exp" | "export", Some(len)) = (
        &text[..spans[0].start],
        text[spans[0].start..].trim_start().find(' '),
    ) {
        let end = spans[0].start + 1 + len;
        spans.insert(0, spans[0].start..end);
        spans[1].start = end;
    }
    spans
}

/// An operand without its modifiers, brackets and remark.
fn bare(operand: &str) -> &str {
    let word = operand
        .trim_start()
        .split([' ', '/'])
        .next()
        .unwrap_or_default();
    let word = word
        .trim_start_matches("sext(")
        .trim_start_matches("neg(")
        .trim_matches(['-', '|', '[', ')']);
    let is_last_of_list = word.matches(']').count() > word.matches('[').count();
    &word[..word.len() - usize::from(is_last_of_list)]
}

impl Refusal<'_> {
    pub fn exception(&self, error: &DecodeError) -> Option<&'static str> {
        let text = self.printed.text.as_str();
        if text.contains("_ld_scale") && is_scaled_product(error) {
            return Some("scale-prefix-alone");
        }
        let is_same = self
            .reassembled
            .as_ref()
            .is_ok_and(|it| it.bytes == self.printed.bytes);
        match *error {
            DecodeError::Operand {
                opcode, name, code, ..
            } if is_same && !text.contains("/*") => {
                let is_value = |span: &Range<usize>| bare(&text[span.clone()]).starts_with("src_");
                ((128..256).contains(&code) && self.blamed(opcode, name).iter().any(is_value))
                    .then_some("read-only-value-as-register")
            }
            _ if is_same && !text.contains("/*") => None,
            DecodeError::Operand { name, .. }
                if name.starts_with("vaddr")
                    && text.starts_with("image_")
                    && self.reassembles_alike() =>
            {
                Some("decodes-spare-addresses")
            }
            DecodeError::Operand {
                opcode, name, code, ..
            } => {
                let mut spans = self.blamed(opcode, name).into_iter();
                spans.find_map(|span| self.operand(opcode, span, code))
            }
            DecodeError::Misaligned { reg, .. } => self.misaligned(reg),
            DecodeError::Modifier { kind, value, .. } => self.modifier(kind, value),
            DecodeError::ImageSize { .. } if self.reassembles_alike() => {
                Some("decodes-spare-addresses")
            }
            DecodeError::ImageSize { .. } if self.has_other_size() => {
                Some("decodes-image-of-other-size")
            }
            DecodeError::UnknownOpcode { .. } if self.reassembles_alike() => {
                Some("decodes-stray-bits")
            }
            // These errors name no operand.
            DecodeError::ImageSize { .. } | DecodeError::UnknownOpcode { .. } => {
                (self.is_refused() && !self.faults().is_empty())
                    .then_some("decodes-illegal-instruction")
            }
            _ => None,
        }
    }

    /// Where the operand with this name may stand: either half of a pair may have `opcode`.
    fn blamed(&self, opcode: Opcode, name: &str) -> Vec<Range<usize>> {
        let (text, signature) = (self.printed.text.as_str(), opcode.signature());
        let second = text.find(" :: ").map(|at| at + " :: ".len()..text.len());
        let halves = [Some(0..text.find(" :: ").unwrap_or(text.len())), second];
        let in_half = |half: Range<usize>| {
            let spans = operand_spans(&text[half.clone()]);
            // LLVM prints fewer addresses than we read where `dim` has no opcode of its own.
            let from_end = signature.operands().len() - signature.position(name)?;
            let place = match name {
                "srsrc" | "ssamp" => spans
                    .len()
                    .checked_sub(from_end)
                    .filter(|_| opcode.encoding() == InstructionEncoding::Image),
                _ => None,
            };
            let span = spans.get(place.or(signature.position(name))?)?;
            Some(half.start + span.start..half.start + span.end)
        };
        let own = halves
            .into_iter()
            .flatten()
            .filter(|half| text[half.clone()].starts_with(opcode.mnemonic()));
        own.filter_map(in_half).collect()
    }

    fn operand(&self, opcode: Opcode, span: Range<usize>, code: u32) -> Option<&'static str> {
        let written = &self.printed.text[span.clone()];
        let name = bare(written);
        let is_number = name.starts_with(|it: char| it.is_ascii_digit()) || name.starts_with("lit");
        let reg = name.parse::<Reg>().ok();
        let is_absent =
            reg.is_some_and(|it| it.encoding(self.target).is_none() || is_past_the_field(it));
        let is_blamed = |(_, fault): &(_, Range<usize>)| span.contains(&fault.start);
        Some(match self.reassembled {
            _ if written
                .trim_start()
                .split(' ')
                .next()?
                .contains("/*Invalid") =>
            {
                "decodes-with-complaint"
            }
            _ if [
                format!("invalid_target_{code}"),
                format!("invalid_param_{code}"),
            ]
            .contains(&name.to_owned()) =>
            {
                "decodes-reserved-value"
            }
            _ if written.contains("/* the printer crashed") && name.is_empty() => {
                "decodes-with-complaint"
            }
            // The field's top bit, which says that it is a VGPR, is clear.
            _ if reg.is_some_and(|it| it.is_vector() && it.index() == Some(code))
                && opcode.encoding() == InstructionEncoding::Interpolation =>
            {
                "decodes-stray-bits"
            }
            _ if is_absent => "decodes-absent-register",
            _ if code == LITERAL_64 && is_number && self.target.has(Features::LITERALS_64_BIT) => {
                "decodes-needless-lit64"
            }
            _ if opcode.encoding() == InstructionEncoding::Image
                && name.starts_with(['v', 'a'])
                && self.has_other_size() =>
            {
                "decodes-image-of-other-size"
            }
            _ if self.faults().iter().any(is_blamed) => "decodes-illegal-instruction",
            // We read the mark of DPP as a source, since the processor has no such opcode.
            Err(_)
                if self.printed.text.contains("_dpp")
                    && self.faults().iter().any(|it| it.0 == "availability") =>
            {
                "decodes-absent-opcode"
            }
            Ok(answer)
                if is_number && code < 255 && answer.bytes.len() > self.printed.bytes.len() =>
            {
                "decodes-illegal-instruction"
            }
            _ => return None,
        })
    }

    fn misaligned(&self, reg: Reg) -> Option<&'static str> {
        let text = self.printed.text.as_str();
        let starts_there = |span: Range<usize>| {
            let named = bare(&text[span]).parse::<Reg>();
            named.is_ok_and(|it| (it.bank(), it.index()) == (reg.bank(), reg.index()))
        };
        let is_odd = reg.index().is_some_and(|index| index % 2 == 1);
        let is_named = text.split(" :: ").count() > 1 && text.contains(&reg.to_string())
            || operand_spans(text).into_iter().any(starts_there);
        (is_odd && is_named && self.is_refused()).then_some("decodes-odd-tuple")
    }

    fn modifier(&self, kind: ModifierKind, value: u32) -> Option<&'static str> {
        let text = self.printed.text.as_str();
        let mut remarks = text.split("/* ").skip(1);
        match kind {
            ModifierKind::DstUnused if value == 3 && text.contains("UNUSED_PAD") => {
                Some("decodes-reserved-value")
            }
            _ if text.contains(&format!("{kind}:/* the printer crashed")) => {
                Some("decodes-reserved-value")
            }
            _ if kind.is_dpp_control()
                && remarks.any(|it| it.contains("dpp") || it.contains("not supported")) =>
            {
                Some("decodes-with-complaint")
            }
            _ => None,
        }
    }

    /// LLVM prints an image's registers in a width that its modifiers do not ask for.
    fn has_other_size(&self) -> bool {
        let says_so = self
            .reassembled
            .as_ref()
            .is_err_and(|it| it.contains("size does not match"));
        says_so || self.is_refused() && self.faults().iter().any(|it| it.0 == "operand-width")
    }

    fn is_refused(&self) -> bool {
        self.reassembled.is_err() || self.printed.text.contains("/*")
    }

    /// LLVM's assembler writes the same instruction in other bytes, which we do decode.
    fn reassembles_alike(&self) -> bool {
        let decoder = Decoder::new(self.target).ok();
        let inst = decoder
            .zip(self.reassembled.as_ref().ok())
            .and_then(|(decoder, it)| decoder.decode(&it.bytes).ok());
        inst.is_some_and(|inst| self.printed.text.starts_with(inst.opcode().mnemonic()))
    }

    /// The rule and the place of each error that the checker finds in LLVM's text. The area `checker`
    /// holds those against LLVM's assembler.
    fn faults(&self) -> Vec<(&'static str, Range<usize>)> {
        let mut checker = LineChecker::new(self.target);
        let checked = checker.check(&self.printed.text);
        let findings = checked.iter().flat_map(|it| it.findings());
        let errors = findings.filter(|it| it.verdict() == Verdict::Error);
        errors.map(|it| (it.rule(), it.span())).collect()
    }
}

/// gfx1250 has more VGPRs than an operand can name.
fn is_past_the_field(reg: Reg) -> bool {
    reg.index().is_some_and(|index| index + reg.dwords() > 256)
}

fn is_scaled_product(error: &DecodeError) -> bool {
    match error {
        DecodeError::Operand { opcode, .. }
        | DecodeError::Misaligned { opcode, .. }
        | DecodeError::Modifier { opcode, .. } => opcode.size_bytes() == 16,
        _ => false,
    }
}
