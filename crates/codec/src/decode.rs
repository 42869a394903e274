//! From bytes to an instruction: the opcode that has their fixed bits, if all its fields mean
//! something.

use amdgpu_operands::layout::Bytes;
use amdgpu_operands::{InstructionEncoding, LiteralWidth, ModifierKind, Opcode};
use amdgpu_targets::{Generation, Target};

use crate::fields::{Fields, Value};
use crate::index::{Candidate, Index, matching};
use crate::plan::{self, Plan, PlanId};
use crate::{DecodeError, Inst, NotModelled};

/// Reads the machine code of one target. It is free to make and to copy.
///
/// The first instruction of each processor, and of each opcode, takes longer: it fills tables that
/// all decoders share.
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
    #[inline(always)]
    pub fn decode(&self, code: &[u8]) -> Result<Inst, DecodeError> {
        match self.route(code).and_then(|plan| Found::by(plan, code)) {
            Some(found) => Ok(found.inst(self.target)),
            None => self.decode_any(code),
        }
    }

    /// The plan to try first for the instruction that `code` starts with.
    #[inline(always)]
    pub(crate) fn route(&self, code: &[u8]) -> Option<&'static Plan> {
        Plan::routed(code.first_chunk()?, self.target)
    }

    /// The first opcode that fits, if it has a whole plan that holds.
    #[inline]
    fn decode_by_plan<'a>(&self, code: &'a [u8]) -> Option<Found<'a>> {
        let bytes = code.first_chunk()?;
        let (word, index) = (plan::bits(bytes) as u32, Index::of(self.target.processor()));
        for candidate in index.candidates(word, false)? {
            let candidate = candidate.get()?;
            if candidate.fits(word)
                && let plan = candidate.plan(self.target)?
                && plan.fits(bytes)
            {
                let has_literal = plan.has_literal(bytes)?;
                index.add_route(word, self.target);
                return Some(Found {
                    opcode: candidate.opcode,
                    plan: plan.id,
                    bytes,
                    size: usize::from(plan.opcode_bytes) + 4 * usize::from(has_literal),
                });
            }
        }
        None
    }

    #[inline(never)]
    fn decode_any(&self, code: &[u8]) -> Result<Inst, DecodeError> {
        if let Some(found) = self.decode_by_plan(code) {
            return Ok(found.inst(self.target));
        }
        if code.len() < size_of::<Bytes>()
            && let Ok(inst) = self.decode(&padded(code))
            && inst.size_bytes() <= code.len()
        {
            return Ok(inst);
        }
        self.decode_with(code, |candidate| candidate.plan(self.target))
    }

    /// The whole rule. A plan only saves it the look at each operand.
    #[inline]
    pub(crate) fn decode_with(
        &self,
        code: &[u8],
        plan_of: impl Fn(&Candidate) -> Option<&'static Plan>,
    ) -> Result<Inst, DecodeError> {
        let bytes = code.first_chunk().copied().unwrap_or_else(|| padded(code));
        let bits = plan::bits(&bytes);
        let mut first_error = None;
        for candidate in matching(bits, false, self.target) {
            let opcode = candidate.opcode;
            match self.read_as(candidate, &bytes, &plan_of) {
                Ok(inst) if inst.size_bytes() > code.len() => {
                    return Err(truncated(inst.size_bytes(), code));
                }
                Ok(inst) => return Ok(inst),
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
    #[inline]
    pub fn iter(
        self,
        code: &[u8],
    ) -> impl Iterator<Item = (usize, Result<Inst, DecodeError>)> + Clone {
        Instructions {
            decoder: self,
            code,
            next: 0,
            plan: self.route(code),
        }
    }

    fn unknown(&self, bits: u128) -> DecodeError {
        DecodeError::UnknownOpcode {
            word: bits as u32,
            processor: self.target.processor(),
        }
    }

    #[inline]
    fn read_as(
        &self,
        candidate: &Candidate,
        bytes: &Bytes,
        plan_of: impl Fn(&Candidate) -> Option<&'static Plan>,
    ) -> Result<Inst, DecodeError> {
        use InstructionEncoding::*;

        let (opcode, bits) = (candidate.opcode, plan::bits(bytes));
        let first = Fields::new(opcode, bytes, self.target);
        match opcode.encoding() {
            Sdwa | Dpp | Dpp8 | Vop3Dpp | Vop3Dpp8 => modifiers(&first)?,
            Buffer | TypedBuffer | Smem if self.target.generation() >= Generation::Gfx12 => {
                modifiers(&first)?
            }
            Image => image_sizes(&first)?,
            _ => {}
        }
        let ((mut size, plan), mut dual) = (size_bytes(&first, plan_of(candidate))?, None);
        if matches!(opcode.encoding(), Vopd | Vopd3) {
            let second = matching(bits, true, self.target)
                .find(|it| it.opcode.encoding() == opcode.encoding())
                .ok_or_else(|| self.unknown(bits))?;
            size = size.max(size_bytes(&first.second(second.opcode), plan_of(second))?.0);
            dual = Some(second.opcode);
        }
        Ok(Inst::from_parts(
            opcode,
            dual,
            bytes,
            size,
            plan,
            self.target,
        ))
    }
}

/// Unlike a closure, its step can be made to stand in the caller's loop.
#[derive(Clone)]
struct Instructions<'a> {
    decoder: Decoder,
    code: &'a [u8],
    next: usize,
    /// The route of the instruction at `next`.
    plan: Option<&'static Plan>,
}

impl Iterator for Instructions<'_> {
    type Item = (usize, Result<Inst, DecodeError>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let rest = self.code.get(self.next..).filter(|rest| !rest.is_empty())?;
        let offset = self.next;
        let (decoder, target) = (self.decoder, self.decoder.target);
        if let Some(plan) = self.plan {
            // Finding a plan is a long chain of loads, so the next one's starts before this one's work.
            let likely_size = usize::from(plan.opcode_bytes);
            self.plan = rest.get(likely_size..).and_then(|it| decoder.route(it));
            if let Some(found) = Found::by(plan, rest) {
                if found.size != likely_size {
                    self.plan = decoder.route(&rest[found.size..]);
                }
                self.next += found.size;
                return Some((offset, Ok(found.inst(target))));
            }
        }
        let decoded = decoder.decode_any(rest);
        self.next += decoded.as_ref().map_or(4, Inst::size_bytes);
        self.plan = self.code.get(self.next..).and_then(|it| decoder.route(it));
        Some((offset, decoded))
    }
}

/// The parts of an instruction, which stay in the processor's registers where an [`Inst`] would not.
struct Found<'a> {
    opcode: Opcode,
    plan: PlanId,
    bytes: &'a Bytes,
    size: usize,
}

impl<'a> Found<'a> {
    /// The common instruction that `code` starts with, if it is one. `plan` is its route.
    #[inline(always)]
    fn by(plan: &Plan, code: &'a [u8]) -> Option<Self> {
        let bytes = code.first_chunk()?;
        Some(Self {
            size: plan.common_size(bytes)?,
            opcode: plan.opcode,
            plan: plan.id,
            bytes,
        })
    }

    #[inline(always)]
    fn inst(&self, target: Target) -> Inst {
        Inst::from_parts(self.opcode, None, self.bytes, self.size, self.plan, target)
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

/// Sees that each operand is something. Gives the size with their literal, and the plan if it holds.
#[inline]
fn size_bytes(fields: &Fields, plan: Option<&Plan>) -> Result<(usize, PlanId), DecodeError> {
    if let Some(plan) = plan
        && let Some(size) = plan.size_bytes(fields.bytes)
    {
        return Ok((size, plan.id));
    }
    let literal_bytes = match literal(fields)? {
        None => 0,
        Some(LiteralWidth::Bits32) => 4,
        Some(LiteralWidth::Bits64) => 8,
    };
    Ok((fields.opcode.size_bytes() + literal_bytes, PlanId::NONE))
}

fn literal(fields: &Fields) -> Result<Option<LiteralWidth>, DecodeError> {
    let mut literal = None;
    for (slot, field) in fields.slots() {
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
