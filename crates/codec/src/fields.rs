//! What the fields of one opcode hold, in some bytes.

use amdgpu_operands::control::{CachePolicy, DppControl, ExportTarget};
use amdgpu_operands::layout::{Bytes, Flag, ModifierField, OperandField};
use amdgpu_operands::{
    Constant, Control, EncodedOffset, Holds, InlineConstant, InstructionEncoding, LiteralWidth,
    Modifier, ModifierKind, OffsetKind, Opcode, OperandKind, OperandSlot, Properties,
    SourceModifiers,
};
use amdgpu_regs::{Bank, Encoding, Reg, RegClass};
use amdgpu_targets::{Features, Generation, Target};

/// The source codes from here on are vector registers.
pub const VECTOR: u32 = 256;
/// Below this, a code is a scalar register.
const FIRST_CONSTANT: u32 = 128;

/// What stands in an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Reg(Reg),
    Inline(InlineConstant),
    /// It follows the instruction.
    Literal(LiteralWidth),
    Integer(i64),
    Control(Control, u16),
    Off,
}

impl Value {
    #[inline]
    pub fn reg(self) -> Option<Reg> {
        match self {
            Self::Reg(reg) => Some(reg),
            _ => None,
        }
    }
}

/// An instruction, or one half of a dual-issue instruction.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    pub opcode: Opcode,
    pub bytes: &'a Bytes,
    pub target: Target,
    /// In VOPD's second half, the low bit of the result, which has no field: it is the opposite of the first half's.
    pub low_bit: u32,
}

impl<'a> Fields<'a> {
    #[inline]
    pub fn new(opcode: Opcode, bytes: &'a Bytes, target: Target) -> Self {
        Self {
            opcode,
            bytes,
            target,
            low_bit: 0,
        }
    }

    /// The second half, where this is the first.
    #[inline]
    pub fn second(self, opcode: Opcode) -> Self {
        let first_result = self
            .opcode
            .operand_fields()
            .first()
            .map_or(0, |field| field.read(self.bytes));
        let low_bit = u32::from(opcode.encoding() == InstructionEncoding::Vopd) & !first_result;
        Self {
            opcode,
            low_bit,
            ..self
        }
    }

    /// Each operand's slot and field.
    #[inline(always)]
    pub fn slots(
        self,
    ) -> impl ExactSizeIterator<Item = (&'static OperandSlot, &'static OperandField)> + Clone + use<>
    {
        self.opcode
            .signature()
            .slots()
            .iter()
            .zip(self.opcode.operand_fields())
    }

    /// The source code in an operand's field, or the integer.
    #[inline(always)]
    pub fn code(&self, slot: &OperandSlot, field: &OperandField) -> u32 {
        field.read(self.bytes) | self.low_bit & u32::from(slot.is_output())
    }

    fn vector(&self, class: RegClass, field: &OperandField, index: u32) -> Option<Reg> {
        let reg = if class.bit_width() == 16 {
            let whole = Reg::vgpr(if field.has_half_in_number() {
                index % 128
            } else {
                index
            })
            .ok()?;
            if field.is_set(Flag::High, self.bytes) {
                whole.hi16()
            } else {
                whole.lo16()
            }?
        } else {
            Reg::new(self.bank(class, field), index, class.bit_width() / 32).ok()?
        };
        (class.contains(reg) && reg.exists_on(self.target)).then_some(reg)
    }

    fn bank(&self, class: RegClass, field: &OperandField) -> Bank {
        let is_agpr = match field.has(Flag::Agpr) {
            true => field.is_set(Flag::Agpr, self.bytes),
            false => !class.has_bank(Bank::Vgpr),
        };
        if is_agpr { Bank::Agpr } else { Bank::Vgpr }
    }

    #[inline]
    fn scalar(&self, slot: &OperandSlot, class: RegClass, code: u32) -> Option<Value> {
        if code >= FIRST_CONSTANT
            && let Some(constant) = self.constant(slot, code)
        {
            return Some(constant);
        }
        let dwords = class.bit_width().div_ceil(32);
        // The hardware passes over the low bits of a tuple's number.
        let aligned = code & !(dwords.next_power_of_two().min(4) - 1);
        if code < Bank::Sgpr.register_count(self.target) {
            let reg = Reg::new(Bank::Sgpr, aligned, dwords).ok()?;
            return (class.contains(reg) && reg.exists_on(self.target)).then_some(Value::Reg(reg));
        }
        let first = Encoding::scalar(code as u8).decode(32, self.target).ok()?;
        let reg = match first.bank() {
            Bank::Ttmp => Reg::new(Bank::Ttmp, first.index()? - (code - aligned), dwords).ok()?,
            _ if dwords == 1 => first,
            _ => Encoding::scalar(code as u8)
                .decode(dwords * 32, self.target)
                .ok()?,
        };
        // As in assembly, a read-only value stands wherever a constant can, and `null` anywhere.
        let is_taken = class.contains(reg)
            || reg.is_inline_value()
                && (code < FIRST_CONSTANT
                    || !slot.is_output()
                        && (matches!(class.bit_width(), 32 | 64) || slot.operand_type().is_some()));
        (is_taken && reg.exists_on(self.target)).then_some(Value::Reg(reg))
    }

    #[inline]
    fn constant(&self, slot: &OperandSlot, code: u32) -> Option<Value> {
        let ty = slot.operand_type()?;
        let width = match code {
            255 => LiteralWidth::Bits32,
            254 if self.target.has(Features::LITERALS_64_BIT) => LiteralWidth::Bits64,
            _ if ty.kind() == OperandKind::RegOrLiteral => return None,
            _ => return InlineConstant::from_code(code as u16, self.target).map(Value::Inline),
        };
        let has_room = self
            .opcode
            .literal_room(self.target)
            .is_some_and(|room| width <= room);
        let is_too_wide = width == LiteralWidth::Bits64 && ty.constant_bit_width() < 64;
        (has_room && !is_too_wide && !ty.is_inline_only()).then_some(Value::Literal(width))
    }

    /// What stands in an operand, or `None` if its field names nothing that may.
    pub fn value(&self, slot: &OperandSlot, field: &OperandField) -> Option<Value> {
        let (code, wave_size) = (self.code(slot, field), self.target.wave_size());
        let is_given = !field.has(Flag::Given) || field.is_set(Flag::Given, self.bytes);
        Some(match slot.holds() {
            Holds::Class(class) if code >= VECTOR => {
                Value::Reg(self.vector(class, field, code - VECTOR)?)
            }
            Holds::Class(class) => return self.scalar(slot, class, code),
            Holds::LaneMask if is_given => {
                return self
                    .scalar(slot, slot.class(wave_size)?, code)
                    .filter(|_| code < VECTOR);
            }
            Holds::LaneMask | Holds::Vcc => Value::Reg(Reg::vcc(wave_size)),
            Holds::Only(special) => {
                let is_other = field.mask() != 0
                    && special.reg().encoding(self.target) != Some(Encoding::scalar(code as u8));
                return (!is_other).then_some(Value::Reg(special.reg()));
            }
            Holds::ClassOrOff(class) if is_given => {
                Value::Reg(self.vector(class, field, self.exported(slot, code) - VECTOR)?)
            }
            Holds::Off | Holds::ClassOrOff(_) => Value::Off,
            Holds::Tuples(class, widths) => {
                let dwords = self
                    .image_dwords(slot)
                    .unwrap_or(widths.trailing_zeros() + 1);
                let reg = Reg::new(self.bank(class, field), code - VECTOR, dwords).ok()?;
                Value::Reg(
                    Some(reg).filter(|&reg| slot.takes_tuple(reg) && reg.exists_on(self.target))?,
                )
            }
            Holds::Constant => match slot.operand_type()? {
                ty if ty.kind() != OperandKind::Kimm => return self.constant(slot, code),
                ty if ty.constant_bit_width() == 64 => Value::Literal(LiteralWidth::Bits64),
                _ => Value::Literal(LiteralWidth::Bits32),
            },
            Holds::Field {
                control: Some(Control::ExportTarget),
                ..
            } if !ExportTarget::decode(code as u16, self.target).exists() => return None,
            Holds::Field {
                control: Some(Control::Parameter),
                ..
            } if code > 2 => return None,
            Holds::Field {
                control: Some(control),
                ..
            } => Value::Control(control, code as u16),
            Holds::Branch => Value::Integer((code as i16).into()),
            Holds::Offset => Value::Integer(self.offset(code)?),
            Holds::Field { .. } => Value::Integer(code.into()),
        })
    }

    /// Whether a register starts where this operand must.
    #[inline]
    pub fn is_aligned(&self, slot: &OperandSlot, reg: Reg) -> bool {
        reg.is_aligned_on(self.target) || slot.is_output() && self.opcode.result_may_be_odd()
    }

    /// With `compr`, the first two fields of an export each stand for two of its sources.
    fn exported(&self, slot: &OperandSlot, code: u32) -> u32 {
        let mut sources = self.opcode.signature().operands().skip(1);
        match sources.position(|source| source == slot) {
            Some(source) if self.modifier(ModifierKind::Compr) == Some(1) => {
                self.opcode.operand_fields()[1 + source / 2].read(self.bytes)
            }
            _ => code,
        }
    }

    /// The width that an image's modifiers give its data or its last address.
    pub fn image_dwords(&self, slot: &OperandSlot) -> Option<u32> {
        let (opcode, modifier) = (self.opcode, |kind| self.modifier(kind));
        if opcode.properties().contains(Properties::BVH) {
            None
        } else if slot.role().is_vector_address() {
            Some(
                (opcode.image_address_dwords(modifier, self.target)? + 1)
                    .saturating_sub(opcode.image_address_operands()),
            )
        } else {
            Some(opcode.image_data_dwords(modifier, self.target))
        }
    }

    /// A buffer's offset is never negative, which the decoder sees to from gfx12. Before that,
    /// LLVM gives a scalar buffer's offset the sign of any other scalar offset, and a flat one none.
    #[inline]
    pub fn offset(&self, bits: u32) -> Option<i64> {
        let decode = |kind: OffsetKind| kind.decode(EncodedOffset::Field(bits), self.target);
        match self.opcode.offset_kind(ModifierKind::Offset) {
            kind if self.target.generation() >= Generation::Gfx12 => decode(kind),
            // gfx8 has the field of later processors, and reads only 20 bits of it.
            _ if self.target.generation() == Generation::Gfx8 => Some((bits & 0xf_ffff).into()),
            OffsetKind::SmemBuffer => decode(OffsetKind::Smem).or(Some(bits.into())),
            kind => decode(kind).or(Some(bits.into())),
        }
    }

    #[inline(always)]
    pub fn source_modifiers(&self, field: &OperandField) -> SourceModifiers {
        if !field.has_flags() {
            return SourceModifiers::empty();
        }
        let flags = [
            (Flag::Neg, SourceModifiers::NEG),
            (Flag::Abs, SourceModifiers::ABS),
            (Flag::Sext, SourceModifiers::SEXT),
        ];
        let set = flags
            .into_iter()
            .filter(|&(flag, _)| field.is_set(flag, self.bytes));
        set.fold(SourceModifiers::empty(), |all, (_, modifier)| {
            all | modifier
        })
    }

    /// The literal that follows the instruction.
    #[inline]
    pub fn literal(&self, width: LiteralWidth) -> Constant {
        let start = self.opcode.size_bytes().min(12);
        let bits = self.bytes[start..]
            .first_chunk()
            .map_or(0, |&bytes| u64::from_le_bytes(bytes));
        match width {
            LiteralWidth::Bits32 => Constant::Literal32(bits as u32),
            LiteralWidth::Bits64 => Constant::Literal64(bits),
        }
    }

    /// The modifier that a field holds, or `None` if its value is reserved.
    #[inline]
    pub fn modifier_in(&self, field: &ModifierField) -> Option<Modifier> {
        use ModifierKind::*;

        let (kind, bits) = (field.kind, field.read(self.bytes));
        let is_dpp8 = || {
            matches!(
                self.opcode.encoding(),
                InstructionEncoding::Dpp8 | InstructionEncoding::Vop3Dpp8
            )
        };
        Some(match kind {
            Offset => Modifier::new(kind, self.offset(bits)?),
            Mul if bits == 3 => Modifier::new(Div, 2),
            Mul => Modifier::new(Mul, 1 << bits),
            QuadPerm => DppControl::decode(bits as u16, self.target)?.into(),
            // These are the low bits of the source code 233 or 234.
            Fi if is_dpp8() => {
                Modifier::new(Fi, matches!(bits, 1 | 2).then_some(i64::from(bits) - 1)?)
            }
            DstSel | DstUnused | Src0Sel | Src1Sel => kind
                .value_name(bits.into())
                .map(|_| Modifier::new(kind, bits.into()))?,
            ThLoad | ThStore => CachePolicy::hinted(
                kind,
                bits as u16,
                self.modifier(Scope).unwrap_or_default() as u16,
            ),
            _ => Modifier::new(kind, bits.into()),
        })
    }

    /// The value of a modifier that the instruction has, even at its default.
    #[inline]
    pub fn modifier(&self, kind: ModifierKind) -> Option<i64> {
        let field = self
            .opcode
            .modifier_fields()
            .iter()
            .find(|field| field.kind.field() == kind.field())?;
        let found = self.modifier_in(field)?;
        (found.kind() == kind || kind == ModifierKind::Offset).then_some(found.value())
    }

    /// The modifier in a field, if LLVM prints it.
    #[inline(always)]
    pub fn written_modifier(&self, field: &ModifierField) -> Option<Modifier> {
        if field.read(self.bytes) == u32::from(field.default) && !field.is_always_printed {
            return None;
        }
        self.modifier_in(field)
            .filter(|&it| it != Modifier::new(ModifierKind::Fi, 0))
    }
}
