//! Changing one field of an instruction, without the checker.
//!
//! The opcode and the size stay. Each change is written and then read back, so what is refused is
//! exactly what would not decode as it was asked for.

use amdgpu_operands::layout::Flag;
use amdgpu_operands::{
    Holds, InstructionEncoding, Modifier, ModifierKind, Operand, OperandSlot, OperandValue, Reg,
};

use crate::encode::{write_modifier, write_register};
use crate::fields::{Fields, Value};
use crate::plan::PlanId;
use crate::{EditError, Inst};

impl Inst {
    /// This instruction with `reg` in the register operand at `index`.
    ///
    /// The index is that of [`operands`](Self::operands) and [`Access::operand`](crate::Access::operand).
    /// A tied result is one operand, so its read and its write both change. Source modifiers stay.
    /// A field holds only the low eight bits of a number on gfx1250. A result in AGPRs is mostly
    /// of another opcode than one in VGPRs, so that change is refused.
    ///
    /// The rules between operands, such as the constant bus and VOPD's banks, are not applied;
    /// [`check`](Self::check) applies them.
    ///
    /// ```
    /// use amdgpu_codec::{Decoder, Processor, reg};
    ///
    /// let inst = Decoder::new(Processor::Gfx942.target())?.decode(&[0x02, 0x06, 0x02, 0x76])?;
    /// assert_eq!(inst.with_register(0, reg!(v[9]))?.to_string(), "v_fmac_f32_e32 v9, s2, v3");
    /// let error = inst.with_register(2, reg!(s[3])).unwrap_err();
    /// assert_eq!(error.to_string(), "src1 of v_fmac_f32_e32 cannot be s3 on gfx942");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The operand is no register, its class or field cannot hold `reg`, `reg` is misaligned, or
    /// another operand would change with it: see [`with_registers`](Self::with_registers).
    #[doc(alias = "setReg")]
    #[inline]
    pub fn with_register(self, index: usize, reg: Reg) -> Result<Self, EditError> {
        self.with_registers(&[(index, reg)])
    }

    /// The same for several operands at once, each with its index.
    ///
    /// Operands that share bits can only change together: the two results of a VOPD pair, of which
    /// one is even and one odd, and the paired sources of a packed export.
    ///
    /// # Errors
    ///
    /// As for [`with_register`](Self::with_register).
    pub fn with_registers(self, changes: &[(usize, Reg)]) -> Result<Self, EditError> {
        let mut new = self.editable();
        for &(index, reg) in changes {
            let place = self.place(index).zip(self.register(index));
            let ((half, _, mut field), old) = place.ok_or_else(|| self.lacks(index, "register"))?;
            if half.opcode.encoding() == InstructionEncoding::Export
                && half.modifier(ModifierKind::Compr) == Some(1)
            {
                field = &half.opcode.operand_fields()[index.div_ceil(2)];
            }
            field.put(Flag::Agpr, false, &mut new.bytes);
            // On a scalar, the same bit is a part of `op_sel`.
            if reg.is_16_bit() || old.is_16_bit() {
                field.put(Flag::High, false, &mut new.bytes);
            }
            write_register(reg, field, half.target, &mut new.bytes);
        }
        let new = new.with_plan();
        for &(index, reg) in changes {
            let is_held = new.planned_register(index) == Some(reg)
                || new.place(index).is_some_and(|(half, slot, field)| {
                    let read = half.value(slot, field).and_then(Value::reg);
                    read.is_some_and(|read| is_read_as(&half, slot, reg, read))
                });
            if !is_held {
                return Err(self.cannot_hold(index, reg.into()));
            }
        }
        self.keeps_others(new, |index| changes.iter().any(|it| it.0 == index))
    }

    /// This instruction with other bits in its literal. Every operand that reads the literal changes.
    ///
    /// # Errors
    ///
    /// It has no literal, or one of 32 bits that cannot hold these.
    pub fn with_literal(self, bits: u64) -> Result<Self, EditError> {
        let (start, end) = (self.opcode().size_bytes(), self.size_bytes());
        let bit_width = 8 * (end - start) as u32;
        if bit_width == 0 || u128::from(bits) >> bit_width != 0 {
            return Err(EditError::Literal {
                opcode: self.opcode(),
                bits,
                bit_width,
            });
        }
        let mut new = self;
        new.bytes[start..end].copy_from_slice(&bits.to_le_bytes()[..end - start]);
        Ok(new)
    }

    /// This instruction with another integer or [control](crate::control) in the operand at
    /// `index`: the count of `s_nop`, the counts of `s_waitcnt`, or the offset of a scalar load.
    ///
    /// # Errors
    ///
    /// The operand is no plain field, the number is out of its range, or the control is of another
    /// kind or for another processor.
    #[doc(alias = "setImm")]
    pub fn with_field(self, index: usize, value: impl Into<Operand>) -> Result<Self, EditError> {
        let (operand, target) = (value.into(), self.target());
        let lacks = || self.lacks(index, "integer field");
        let (half, slot, field) = self.place(index).ok_or_else(lacks)?;
        let number = operand.integer().filter(|_| operand.modifiers().is_empty());
        let fits = |number: i64| match (slot.holds(), operand.value()) {
            (Holds::Field { control, .. }, OperandValue::Control(given)) => Ok(control
                == Some(given)
                && operand == Operand::with_fields(given, number as u16, target.processor())),
            (
                Holds::Field {
                    bits,
                    may_be_negative,
                    ..
                },
                _,
            ) => {
                let least = -(i64::from(may_be_negative) << (bits - 1));
                Ok((least..1 << bits).contains(&number))
            }
            (Holds::Branch, OperandValue::Imm(_)) => Ok(i16::try_from(number).is_ok()),
            (Holds::Offset, OperandValue::Imm(_)) => {
                let kind = half.opcode.offset_kind(ModifierKind::Offset);
                Ok(kind.encode(number, target).is_ok())
            }
            _ => Err(lacks()),
        };
        let mut new = self.editable();
        if let Some(number) = number
            && fits(number)?
        {
            field.write(&mut new.bytes, number as u32);
            let read = match new.first().value(slot, field) {
                Some(Value::Integer(integer)) => Some(integer),
                Some(Value::Control(_, bits)) => Some(bits.into()),
                _ => None,
            };
            let is_unsigned = number < 0 && matches!(slot.holds(), Holds::Field { .. });
            if read == Some(number) || is_unsigned && read.is_some() {
                return Ok(new);
            }
        }
        Err(self.cannot_hold(index, operand))
    }

    /// This instruction with a trailing modifier set, such as `offset:16`. A flag's value of 0 clears it.
    ///
    /// # Errors
    ///
    /// The opcode has no field for it, as for an `offen` that selects another opcode; the value is
    /// out of range; or it would change an operand, as a `dmask` of more channels does.
    pub fn with_modifier(self, modifier: Modifier) -> Result<Self, EditError> {
        let (kind, target, mut new) = (modifier.kind(), self.target(), self.editable());
        let mut opcodes = [self.opcode()].into_iter().chain(self.dual_opcode());
        let owner = opcodes.find(|opcode| opcode.signature().takes(kind));
        let is_offset = matches!(
            kind,
            ModifierKind::Offset | ModifierKind::Offset0 | ModifierKind::Offset1
        );
        if let Some(opcode) = owner
            && modifier.validate(target).is_ok()
            && (!is_offset
                || opcode
                    .offset_kind(kind)
                    .encode(modifier.value(), target)
                    .is_ok())
        {
            write_modifier(modifier, opcode, target, &mut new.bytes);
            let keeps_opcode = (new.bits() ^ self.bits()) & opcode.fixed_mask() == 0;
            if keeps_opcode && new.modifier(kind) == Some(modifier.field_value(target)) {
                return self.keeps_others(new, |_| false);
            }
        }
        Err(EditError::Modifier {
            opcode: self.opcode(),
            modifier,
            processor: target.processor(),
        })
    }

    #[inline]
    fn editable(mut self) -> Self {
        self.plan = PlanId::NONE;
        self
    }

    /// Gives `new` if all its operands but the changed ones are as they were.
    #[inline]
    fn keeps_others(
        &self,
        new: Self,
        is_changed: impl Fn(usize) -> bool,
    ) -> Result<Self, EditError> {
        let are_planned =
            self.plan.get().zip(new.plan.get()).is_some() && self.dual_opcode().is_none();
        let differs = |index| match are_planned {
            true => self.planned_register(index) != new.planned_register(index),
            false => self.register(index) != new.register(index),
        };
        let mut others = (0..).map_while(|index| Some((index, self.slot(index)?)));
        match others.find(|it| !is_changed(it.0) && differs(it.0)) {
            None => Ok(new),
            Some((_, slot)) => Err(EditError::SharedBits {
                opcode: self.opcode(),
                name: slot.name(),
                processor: self.target().processor(),
            }),
        }
    }

    #[cold]
    fn lacks(&self, index: usize, wanted: &'static str) -> EditError {
        EditError::NoSuchOperand {
            opcode: self.opcode(),
            index,
            wanted,
        }
    }

    #[cold]
    fn cannot_hold(&self, index: usize, operand: Operand) -> EditError {
        let Some((half, slot, _)) = self.place(index) else {
            return self.lacks(index, "field");
        };
        EditError::Operand {
            opcode: half.opcode,
            name: slot.name(),
            operand,
            processor: half.target.processor(),
        }
    }
}

/// Whether writing `reg` has worked, if the operand now decodes as `read`.
#[inline]
fn is_read_as(half: &Fields, slot: &OperandSlot, reg: Reg, read: Reg) -> bool {
    // `null` has one name in every width, and before gfx10 an image's address has no width.
    let is_same = || {
        reg.at_bit_width(read.bit_width()) == Some(read) && read.is_inline_value()
            || slot.takes_tuple(reg) && half.image_dwords(slot).is_none() && reg.contains(read)
    };
    (read == reg || is_same()) && half.is_aligned(slot, reg)
}
