//! One machine instruction.

use core::fmt;

use amdgpu_operands::control::CachePolicy;
use amdgpu_operands::layout::{Bytes, OperandField};
use amdgpu_operands::{
    Constant, Effects, Holds, Immediate, InlineConstant, LiteralWidth, Modifier, ModifierKind,
    Opcode, Operand, OperandRole, OperandSlot, OperandType, Reg, ValueType,
};
use amdgpu_targets::Target;

use crate::fields::{Fields, Value};
use crate::plan::{self, Plan, PlanId};

/// An instruction of one target: its opcode, typed operands and typed modifiers.
///
/// It is a `Copy` value of 32 bytes. It keeps its bytes, bits that mean nothing included, and reads
/// each operand from them when asked. `Display` gives the text that `llvm-objdump` prints.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[doc(alias = "MCInst")]
#[repr(C, align(8))]
pub struct Inst {
    /// Zero after the instruction.
    pub(crate) bytes: Bytes,
    opcode: Opcode,
    /// The same again, unless there is a second half.
    last_opcode: Opcode,
    /// A plan that holds for the first half, if one has been found.
    pub(crate) plan: PlanId,
    size: u8,
    target: Target,
}

const _: () = assert!(size_of::<Option<Inst>>() == 32);

impl Inst {
    #[inline(always)]
    pub(crate) fn from_parts(
        opcode: Opcode,
        dual: Option<Opcode>,
        bytes: &Bytes,
        size: usize,
        plan: PlanId,
        target: Target,
    ) -> Self {
        /// For each count of dwords, a mask of the first four of them.
        const MASKS: [u128; 8] = [
            0,
            (1 << 32) - 1,
            (1 << 64) - 1,
            (1 << 96) - 1,
            !0,
            !0,
            !0,
            !0,
        ];
        let mut own = Bytes::default();
        own[..16].copy_from_slice(&(plan::bits(bytes) & MASKS[size / 4 % 8]).to_le_bytes());
        if size > 16 {
            own[16..].copy_from_slice(&bytes[16..]);
        }
        Self {
            bytes: own,
            opcode,
            last_opcode: dual.unwrap_or(opcode),
            plan,
            size: size as u8,
            target,
        }
    }

    /// Its first 16 bytes, with the first lowest.
    #[inline]
    pub(crate) fn bits(&self) -> u128 {
        plan::bits(&self.bytes)
    }

    #[inline]
    pub(crate) fn first(&self) -> Fields<'_> {
        Fields::new(self.opcode, &self.bytes, self.target)
    }

    #[inline]
    pub(crate) fn second(&self) -> Option<Fields<'_>> {
        self.dual_opcode().map(|second| self.first().second(second))
    }

    #[inline]
    pub(crate) fn halves(&self) -> impl Iterator<Item = Fields<'_>> + Clone {
        core::iter::once(self.first()).chain(self.second())
    }

    /// Each half, with its plan if one holds.
    #[inline]
    pub(crate) fn planned_halves(
        &self,
    ) -> impl Iterator<Item = (Fields<'_>, Option<&'static Plan>)> {
        let known = [self.plan.get(), None];
        self.halves().zip(known).map(|(half, known)| {
            let find = || Plan::find(half.opcode, half.bytes, half.target);
            (half, known.or_else(find))
        })
    }

    /// The half that has the operand at `index`, and its slot and field.
    #[inline]
    pub(crate) fn place(
        &self,
        index: usize,
    ) -> Option<(Fields<'_>, &'static OperandSlot, &'static OperandField)> {
        let (half, index) = match index.checked_sub(self.opcode.operand_fields().len()) {
            None => (self.first(), index),
            Some(later) => (self.second()?, later),
        };
        let slot = half.opcode.signature().slots().get(index)?;
        Some((half, slot, half.opcode.operand_fields().get(index)?))
    }

    /// Its encoding, with any literal.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.size_bytes()]
    }

    /// The length of that.
    #[inline]
    pub const fn size_bytes(&self) -> usize {
        self.size as usize
    }

    /// The target that it is for.
    #[inline]
    pub const fn target(&self) -> Target {
        self.target
    }

    /// Its opcode; of a dual-issue instruction, that of the first half.
    #[inline]
    pub const fn opcode(&self) -> Opcode {
        self.opcode
    }

    /// The opcode of the second half of a dual-issue instruction.
    #[inline]
    pub fn dual_opcode(&self) -> Option<Opcode> {
        Some(self.last_opcode).filter(|&last| last != self.opcode)
    }

    /// Its operands, in the order of its [signature](Opcode::signature), and then those of a second half.
    ///
    /// A register is as wide as its slot. A constant is as assembly writes it, and
    /// [`constant_bits`](Self::constant_bits) says what is read. A branch has its signed distance
    /// in dwords.
    #[inline]
    pub fn operands(&self) -> impl Iterator<Item = Operand> + Clone {
        (0..).map_while(|index| self.operand_at(index))
    }

    /// The operand at `index` of those.
    #[inline]
    pub fn operand_at(&self, index: usize) -> Option<Operand> {
        let (half, slot, field) = self.place(index)?;
        Some(match self.planned_register(index) {
            Some(reg) => Operand::from(reg).with_modifiers(half.source_modifiers(field)),
            None => operand(&half, slot, field),
        })
    }

    #[inline(always)]
    pub(crate) fn planned_register(&self, index: usize) -> Option<Reg> {
        self.plan.get()?.register(index, &self.bytes)
    }

    /// The first operand whose slot has this [name](OperandSlot::name), such as `src0`.
    #[doc(alias = "getNamedOperand")]
    pub fn operand(&self, name: &str) -> Option<Operand> {
        self.operand_for(OperandRole::named(name)?)
    }

    /// The first operand whose slot has this role.
    pub fn operand_for(&self, role: OperandRole) -> Option<Operand> {
        let mut slots = (0..).map_while(|index| self.slot(index));
        self.operand_at(slots.position(|slot| slot.role() == role)?)
    }

    /// The register in the operand at `index`, if it is one.
    #[inline]
    pub fn register(&self, index: usize) -> Option<Reg> {
        self.planned_register(index).or_else(|| {
            let (half, slot, field) = self.place(index)?;
            half.value(slot, field)?.reg()
        })
    }

    /// The slot of the operand at `index`.
    #[inline]
    pub fn slot(&self, index: usize) -> Option<&'static OperandSlot> {
        let first = self.opcode.signature().slots();
        first.get(index).or_else(|| {
            self.dual_opcode()?
                .signature()
                .slots()
                .get(index - first.len())
        })
    }

    /// The bits that the constant at `index` gives its operand, before any `neg` or `abs`: 1.0 is
    /// `0x3c00` in an `f16` and `0x3f800000` in an `f32`. A plain field gives its integer. `None`
    /// for any other operand.
    pub fn constant_bits(&self, index: usize) -> Option<u64> {
        let (half, slot, field) = self.place(index)?;
        let constant = match half.value(slot, field)? {
            Value::Inline(inline) => Constant::Inline(inline),
            Value::Literal(width) => half.literal(width),
            Value::Integer(integer) => return Some(integer as u64),
            _ => return None,
        };
        Some(constant.bits(slot.operand_type()?.value_type(), self.target))
    }

    /// The trailing modifiers that LLVM prints, in its order.
    #[inline]
    pub fn modifiers(&self) -> impl Iterator<Item = Modifier> + Clone {
        self.halves().flat_map(|half| {
            let fields = half.opcode.modifier_fields().iter();
            fields.filter_map(move |field| half.written_modifier(field))
        })
    }

    /// The value of a modifier, even at its default. `None` if the opcode has no such field, or
    /// if the field holds another kind, as when `row_shl` is asked of a `row_mirror`.
    #[inline]
    pub fn modifier(&self, kind: ModifierKind) -> Option<i64> {
        self.halves().find_map(|half| half.modifier(kind))
    }

    /// How it uses the caches. `None` if its opcode has no such field, or its hint is reserved.
    pub fn cache_policy(&self) -> Option<CachePolicy> {
        let mut fields = self.opcode.modifier_fields().iter();
        fields
            .any(|field| field.kind.is_cache_policy())
            .then(|| CachePolicy::new(self.modifiers(), self.target).ok())?
    }

    /// The registers that it reads and writes.
    #[inline(always)]
    pub fn effects(&self) -> Effects {
        match self.plan.get() {
            Some(plan) if plan.is_whole() => plan.effects(&self.bytes),
            _ => self.any_effects(),
        }
    }

    #[inline(never)]
    fn any_effects(&self) -> Effects {
        self.effects_of(self.planned_halves())
    }

    /// The same with its plan, if it is a common instruction whose opcode has been met. That costs
    /// little, and makes no table.
    #[inline]
    pub(crate) fn with_routed_plan(mut self) -> Self {
        let plan = Plan::routed(&self.bytes, self.target);
        let plan =
            plan.filter(|it| it.opcode == self.opcode && it.common_size(&self.bytes).is_some());
        self.plan = plan.map_or(self.plan, |it| it.id);
        self
    }

    /// The same with its plan, if one holds.
    #[inline]
    pub(crate) fn with_plan(self) -> Self {
        let mut inst = self.with_routed_plan();
        if inst.plan.get().is_none() {
            inst.plan =
                Plan::find(self.opcode, &self.bytes, self.target).map_or(PlanId::NONE, |it| it.id);
        }
        inst
    }

    #[inline]
    pub(crate) fn effects_of<'a>(
        &self,
        halves: impl Iterator<Item = (Fields<'a>, Option<&'static Plan>)>,
    ) -> Effects {
        let (mut effects, bytes) = (Effects::none(self.target), &self.bytes);
        for (half, plan) in halves {
            if let Some(plan) = plan.filter(|plan| plan.is_whole()) {
                return plan.effects(bytes);
            }
            let registers = half
                .slots()
                .enumerate()
                .map(|(place, (slot, field))| match plan {
                    Some(plan) => plan.register(place, bytes),
                    None => half.value(slot, field)?.reg(),
                });
            effects.add(
                half.opcode,
                registers,
                |kind| half.modifier(kind),
                self.target,
            );
        }
        effects
    }

    /// The distance that a branch or call holds, in dwords from the next instruction.
    #[inline(always)]
    pub fn branch_offset(&self) -> Option<i16> {
        match self.plan.get() {
            Some(plan) => plan.has_distance.then_some(self.bits() as i16),
            None => branch_field(self.opcode).map(|field| field.read(&{ self.bytes }) as i16),
        }
    }

    /// Where it branches or calls to if it stands at `address`. `None` unless it holds a distance.
    #[doc(alias = "evaluateBranch")]
    #[inline]
    pub fn branch_target(&self, address: u64) -> Option<u64> {
        let dwords = self.branch_offset()?;
        Some(
            address
                .wrapping_add(self.size.into())
                .wrapping_add_signed(4 * i64::from(dwords)),
        )
    }

    /// This branch with another distance, in dwords from the next instruction. `None` unless it
    /// holds a distance.
    #[inline]
    pub fn with_branch_offset(mut self, dwords: i16) -> Option<Self> {
        branch_field(self.opcode)?.write(&mut self.bytes, dwords as u32);
        Some(self)
    }

    /// The bits of its literal, as they stand in its bytes.
    #[inline]
    pub fn literal(&self) -> Option<u64> {
        let bytes = &self.bytes()[self.literal_offset_bytes()?..];
        Some(bytes.iter().rfold(0, |bits, &it| bits << 8 | u64::from(it)))
    }

    /// Where in its bytes the literal starts, if it has one. The literal runs to the end.
    #[inline]
    pub fn literal_offset_bytes(&self) -> Option<usize> {
        Some(self.opcode.size_bytes()).filter(|&start| start < self.size_bytes())
    }
}

#[inline]
fn branch_field(opcode: Opcode) -> Option<&'static OperandField> {
    let is_branch = matches!(opcode.signature().slots().last()?.holds(), Holds::Branch);
    is_branch.then(|| opcode.operand_fields().last())?
}

#[inline]
fn operand(half: &Fields, slot: &OperandSlot, field: &OperandField) -> Operand {
    let operand = match (half.value(slot, field), slot.operand_type()) {
        (Some(Value::Reg(reg)), _) => reg.into(),
        (Some(Value::Inline(inline)), Some(ty)) => inline.number(ty.value_type()).into(),
        (Some(Value::Literal(width)), Some(ty)) => {
            literal(half.literal(width), ty, half.target).into()
        }
        (Some(Value::Integer(integer)), _) => integer.into(),
        (Some(Value::Control(control, bits)), _) => {
            Operand::with_fields(control, bits, half.target.processor())
        }
        _ => Operand::OFF,
    };
    operand.with_modifiers(half.source_modifiers(field))
}

/// The literal as assembly must write it to get it back, less the bits that its operand does not read.
fn literal(constant: Constant, ty: OperandType, target: Target) -> Immediate {
    let read = constant.bits(ty.value_type(), target);
    let (number, width) = match constant {
        Constant::Literal32(high) if ty.value_type() == ValueType::F64 => {
            (high.into(), LiteralWidth::Bits32)
        }
        Constant::Literal64(_) => (read, LiteralWidth::Bits64),
        _ => (read, LiteralWidth::Bits32),
    };
    let plain = Immediate::from(number);
    let is_inline = InlineConstant::exists(read, ty.value_type(), target) && !ty.is_kimm();
    let is_shortest = !is_inline
        && plain
            .encode(ty, LiteralWidth::Bits64, target)
            .is_ok_and(|it| it.value_read() == read && it.constant().code() == constant.code());
    if is_shortest {
        plain
    } else {
        plain.as_literal(width)
    }
}

impl fmt::Debug for Inst {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} {:02x?}", self.bytes())
    }
}
