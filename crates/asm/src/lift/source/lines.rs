//! Instructions, and values that depend on addresses.

use std::fmt::{self, Write};

use amdgpu_body::{Inst, Op, Part, Place, Reference, Value};
use amdgpu_codec::TextBuffer;
use amdgpu_operands::VopdFamily;

use super::Printer;
use super::data::write_dwords;

/// A literal that no constant is inline as, and that the text of an expression then replaces.
const MARK: u64 = 0x5eed_1e57_5eed_1e57;

impl Printer<'_> {
    fn name_of(&self, section: usize, place: Place) -> Result<(&str, i64, bool), fmt::Error> {
        let link = self
            .module
            .link_of(section, place)
            .map_err(|_| fmt::Error)?;
        let (name, addend) = self.names.of(self.module, self.layouts, link.to);
        Ok((name, addend, link.is_indirect))
    }

    /// The expression for `value`, in a field that lies `field_bytes` past `.`.
    pub(super) fn expression(
        &self,
        section: usize,
        value: &Value,
        field_bytes: usize,
    ) -> Result<String, fmt::Error> {
        let (name, past, is_indirect) = self.name_of(section, value.to)?;
        let relocation = match (value.from.is_some(), value.part, is_indirect) {
            (true, Part::Low, false) => "@rel32@lo",
            (true, Part::High, false) => "@rel32@hi",
            (true, Part::Whole, false) => "@rel64",
            (true, Part::Low, true) => "@gotpcrel32@lo",
            (true, Part::High, true) => "@gotpcrel32@hi",
            (true, Part::Whole, true) => "@gotpcrel",
            (false, Part::Low, _) => "@abs32@lo",
            (false, Part::High, _) => "@abs32@hi",
            (false, Part::Whole, _) if field_bytes == 0 => "",
            (false, Part::Whole, _) => "@abs64",
        };
        let (mut text, mut addend) = (
            format!("{name}{relocation}"),
            value.addend.wrapping_add(past),
        );
        // A relocation counts from its own field, wherever an edit has put that.
        if let Some(from) = value.from {
            write!(text, "+(.-{})", self.names.label(section, from))?;
            addend = addend.wrapping_add(field_bytes as i64);
        }
        if addend != 0 {
            write!(text, "{addend:+}")?;
        }
        Ok(text)
    }

    pub(super) fn write_value(
        &self,
        text: &mut String,
        section: usize,
        value: &Value,
    ) -> fmt::Result {
        let directive = if value.part == Part::Whole {
            "quad"
        } else {
            "long"
        };
        writeln!(
            text,
            "\t.{directive} {}",
            self.expression(section, value, 0)?
        )
    }

    pub(super) fn write_op(&self, text: &mut String, section: usize, op: &Op) -> fmt::Result {
        let inst = op.inst;
        // Other registers give other bytes anyway, so bits that mean nothing need not stay.
        let virtualised = self
            .virtualised
            .get(&section)
            .filter(|_| !op.virtuals.is_empty());
        let renamed = |spelled: String| match virtualised {
            Some(virtualised) => virtualised.rename(op, &spelled),
            None => Ok(spelled),
        };
        match &op.reference {
            None if virtualised.is_some() => writeln!(text, "\t{}", renamed(inst.to_string())?),
            None if inst.text_is_exact() && !is_refused_by_llvm(&inst) => {
                writeln!(text, "\t{}", spelled(&inst, &mut TextBuffer::new()))
            }
            None => write_as_data(text, inst.bytes(), &inst),
            Some(Reference::Branch(to)) => {
                let (spelled, (name, ..)) =
                    (renamed(inst.to_string())?, self.name_of(section, *to)?);
                let (head, _) = spelled.rsplit_once(' ').ok_or(fmt::Error)?;
                writeln!(text, "\t{head} {name}")
            }
            Some(Reference::Literal(value)) => {
                let start = inst.literal_offset_bytes().ok_or(fmt::Error)?;
                let mark = MARK >> (64 - 8 * value.part.size_bytes());
                let marked = inst.with_literal(mark).map_err(|_| fmt::Error)?;
                // An expression in a 64-bit operand may be given a 64-bit literal.
                let is_narrowed = value.part != Part::Whole
                    && (0..)
                        .map_while(|it| inst.slot(it))
                        .filter_map(|it| it.operand_type())
                        .any(|it| it.value_type().bit_width() == 64);
                if virtualised.is_none() && (is_narrowed || !marked.text_is_exact()) {
                    write_as_data(text, &inst.bytes()[..start], &inst)?;
                    return self.write_value(text, section, value);
                }
                let expression = self.expression(section, value, start)?;
                writeln!(
                    text,
                    "\t{}",
                    renamed(marked.to_string())?.replace(&format!("{mark:#x}"), &expression)
                )
            }
        }
    }
}

/// LLVM 22 refuses a gfx12 pair whose halves read one VGPR, which LLVM 23 emits.
fn is_refused_by_llvm(inst: &Inst) -> bool {
    if inst.dual_opcode().is_none() || VopdFamily::of(inst.target()) != Some(VopdFamily::Gfx12) {
        return false;
    }
    let second = inst.opcode().signature().slots().len();
    let effects = inst.effects();
    let vgprs = effects.reads().filter(|read| read.reg().is_vector());
    let reads = |is_first| {
        vgprs
            .clone()
            .filter(move |read| (read.operand() < Some(second)) == is_first)
    };
    reads(true).any(|x| reads(false).any(|y| x.reg() == y.reg()))
}

fn spelled<'a>(inst: &Inst, buffer: &'a mut TextBuffer) -> &'a str {
    str::from_utf8(inst.text(buffer)).unwrap_or_default()
}

fn write_as_data(text: &mut String, bytes: &[u8], inst: &Inst) -> fmt::Result {
    write_dwords(text, bytes.as_chunks().0)?;
    writeln!(text, "  // {inst}")
}
