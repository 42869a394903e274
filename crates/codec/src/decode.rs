//! From bytes to an instruction: the opcode that has their fixed bits, if all its fields mean
//! something.

use amdgpu_operands::layout::Bytes;
use amdgpu_operands::{InstructionEncoding, LiteralWidth, ModifierKind, Opcode};
use amdgpu_targets::{Generation, Target};

use crate::fields::{Fields, Value};
use crate::usual::Known;
use crate::{DecodeError, Inst, NotModelled};

/// Reads the machine code of one target. It is free to make and to copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "MCDisassembler")]
pub struct Decoder {
    target: Target,
}

impl Decoder {
    /// A decoder for `target`, whose wave size decides how wide lane masks are.
    ///
    /// # Errors
    ///
    /// The processor's instructions are not modelled.
    #[inline]
    pub const fn new(target: Target) -> Result<Self, NotModelled> {
        if target.processor().instructions_are_modelled() {
            Ok(Self { target })
        } else {
            Err(NotModelled(target.processor()))
        }
    }

    /// The target.
    #[inline]
    pub const fn target(self) -> Target {
        self.target
    }

    /// The instruction that `code` starts with.
    ///
    /// # Errors
    ///
    /// No opcode has these bits, a field has a reserved value, or `code` ends too soon.
    #[doc(alias = "getInstruction")]
    pub fn decode(&self, code: &[u8]) -> Result<Inst, DecodeError> {
        let bytes = code.first_chunk().copied().unwrap_or_else(|| padded(code));
        let bits = bytes
            .first_chunk()
            .map_or(0, |&low| u128::from_le_bytes(low));
        let mut first_error = None;
        for opcode in Opcode::matching(bits, false, self.target) {
            let mut known = Known::default();
            match self.read_as(opcode, &bytes, bits, &mut known) {
                Ok((_, needed_bytes)) if needed_bytes > code.len() => {
                    return Err(truncated(needed_bytes, code));
                }
                Ok((dual, size)) => {
                    return Ok(Inst::from_parts(
                        opcode,
                        dual,
                        &bytes,
                        size,
                        known,
                        self.target,
                    ));
                }
                // Two of the four source codes that DPP8's fixed bits allow are plain sources.
                Err(DecodeError::Modifier {
                    kind: ModifierKind::Fi,
                    ..
                }) => {}
                Err(_) if opcode.size_bytes() > code.len() => {
                    return Err(truncated(opcode.size_bytes(), code));
                }
                // A row with another number of addresses may fit.
                Err(error) if opcode.encoding() == InstructionEncoding::Image => {
                    first_error = first_error.or(Some(error))
                }
                Err(error) => return Err(error),
            }
        }
        Err(match first_error {
            _ if code.len() < 4 => truncated(4, code),
            Some(error) => error,
            None => self.unknown(bits),
        })
    }

    /// Each instruction of `code` with its offset in bytes. After an error it goes on a dword later.
    pub fn iter(
        self,
        code: &[u8],
    ) -> impl Iterator<Item = (usize, Result<Inst, DecodeError>)> + Clone {
        let mut next = 0;
        core::iter::from_fn(move || {
            let (offset, rest) = (next, code.get(next..).filter(|rest| !rest.is_empty())?);
            let decoded = self.decode(rest);
            next += decoded.as_ref().map_or(4, Inst::size_bytes);
            Some((offset, decoded))
        })
    }

    fn unknown(&self, bits: u128) -> DecodeError {
        DecodeError::UnknownOpcode {
            word: bits as u32,
            processor: self.target.processor(),
        }
    }

    /// The second half, if there is one, and the size with any literal.
    #[inline]
    fn read_as(
        &self,
        opcode: Opcode,
        bytes: &Bytes,
        bits: u128,
        known: &mut Known,
    ) -> Result<(Option<Opcode>, usize), DecodeError> {
        use InstructionEncoding::*;

        let first = Fields::new(opcode, bytes, self.target);
        match opcode.encoding() {
            Sdwa | Dpp | Dpp8 | Vop3Dpp | Vop3Dpp8 => modifiers(&first)?,
            Buffer | TypedBuffer | Smem if self.target.generation() >= Generation::Gfx12 => {
                modifiers(&first)?
            }
            Image => image_sizes(&first)?,
            _ => {}
        }
        let (mut dual, mut literal) = (None, operands(&first, known)?);
        if matches!(opcode.encoding(), Vopd | Vopd3) {
            let mut seconds = Opcode::matching(bits, true, self.target);
            let second = seconds
                .find(|it| it.encoding() == opcode.encoding())
                .ok_or_else(|| self.unknown(bits))?;
            (dual, literal) = (
                Some(second),
                literal.max(operands(&first.second(second), &mut Known::default())?),
            );
        }
        let literal_bytes =
            literal.map_or(0, |width| if width == LiteralWidth::Bits64 { 8 } else { 4 });
        Ok((dual, opcode.size_bytes() + literal_bytes))
    }
}

#[cold]
fn padded(code: &[u8]) -> Bytes {
    core::array::from_fn(|place| code.get(place).copied().unwrap_or_default())
}

fn truncated(needed_bytes: usize, code: &[u8]) -> DecodeError {
    DecodeError::Truncated {
        needed_bytes,
        found_bytes: code.len(),
    }
}

/// Sees that each operand is something, and gives the width of the literal that they read.
#[inline(always)]
fn operands(fields: &Fields, known: &mut Known) -> Result<Option<LiteralWidth>, DecodeError> {
    let mut literal = None;
    for (place, (slot, field)) in fields.slots().enumerate() {
        if let Some(reg) = fields
            .usual_register(slot, field)
            .filter(|reg| reg.is_aligned_on(fields.target))
        {
            known.set(place, reg);
            continue;
        }
        match fields.value(slot, field) {
            Some(Value::Reg(reg)) if !fields.is_aligned(slot, reg) => {
                return Err(DecodeError::Misaligned {
                    opcode: fields.opcode,
                    reg,
                    processor: fields.target.processor(),
                });
            }
            Some(Value::Literal(width)) if literal.is_none_or(|other| other == width) => {
                literal = Some(width)
            }
            Some(Value::Literal(_)) | None => {
                return Err(DecodeError::Operand {
                    opcode: fields.opcode,
                    name: slot.name(),
                    code: field.read(fields.bytes),
                    processor: fields.target.processor(),
                });
            }
            Some(_) => {}
        }
    }
    Ok(literal)
}

fn modifiers(fields: &Fields) -> Result<(), DecodeError> {
    let (opcode, processor) = (fields.opcode, fields.target.processor());
    // An instruction on 64-bit values takes only one of the DPP controls.
    let is_taken = |kind: ModifierKind| !kind.is_dpp_control() || opcode.signature().takes(kind);
    let reserved = opcode.modifier_fields().iter().find(|field| {
        !fields
            .modifier_in(field)
            .is_some_and(|it| is_taken(it.kind()))
    });
    reserved.map_or(Ok(()), |field| {
        Err(DecodeError::Modifier {
            opcode,
            kind: field.kind,
            value: field.read(fields.bytes),
            processor,
        })
    })
}

/// Rows with other numbers of addresses have the same bits, and this tells them apart.
fn image_sizes(fields: &Fields) -> Result<(), DecodeError> {
    let last_address = fields
        .slots()
        .filter(|(slot, _)| slot.role().is_vector_address())
        .last();
    for (slot, field) in fields.slots().take(1).chain(last_address) {
        if let (Some(Value::Reg(reg)), Some(dwords)) =
            (fields.value(slot, field), fields.image_dwords(slot))
            && reg.dwords() != dwords
        {
            return Err(DecodeError::ImageSize {
                opcode: fields.opcode,
                dwords,
                processor: fields.target.processor(),
            });
        }
    }
    Ok(())
}
