//! Random legal instructions for an opcode, made from its signature alone and kept if the checker takes them.

use amdgpu_codec::control::{Attribute, ExportTarget, Parameter};
use amdgpu_codec::{
    Inst, Instruction, Modifier, ModifierKind, Opcode, Operand, Operation, Reg, SourceModifiers,
    Statement,
};
use amdgpu_operands::{
    Control, Holds, InlineConstant, InstructionEncoding, OperandSlot, Special, ValueType,
};
use amdgpu_regs::Bank;
use amdgpu_targets::Target;
use fastrand::Rng;

/// After this many tries for one instruction, operands are plain and modifiers few.
const BOLD_TRIES: usize = 24;
const TRIES: usize = 4000;

struct Random<'a> {
    rng: &'a mut Rng,
    target: Target,
    is_bold: bool,
}

struct Half(Instruction, Vec<Operand>, Vec<Modifier>);

impl Half {
    fn statement(&self) -> Statement<'_> {
        Statement::new(self.0, &self.1).with_modifiers(&self.2)
    }
}

/// The probe's assembler has no target ID, without which it knows no `xnack_mask`.
fn is_nameable(reg: Reg, target: Target) -> bool {
    reg.encoding(target).is_some() && !reg.overlaps(Special::XnackMask.reg())
}

/// LLVM has opcodes for some numbers of addresses that no `dim` asks for.
fn has_usable_size(opcode: Opcode, target: Target) -> bool {
    let count = opcode.image_address_operands();
    let is_wide = opcode
        .signature()
        .operands()
        .filter(|it| it.role().is_vector_address())
        .last()
        .is_some_and(|it| matches!(it.holds(), Holds::Tuples(..)));
    let mut settings = (0..16).map(|bits| {
        move |kind| match kind {
            ModifierKind::Dim => opcode.signature().takes(kind).then_some(
                bits >> 1
                    | if opcode.mnemonic().contains("msaa") {
                        6
                    } else {
                        0
                    },
            ),
            _ => Some(bits & 1),
        }
    });
    settings.any(|value| {
        opcode
            .image_address_dwords(value, target)
            .is_none_or(|wanted| wanted == count || is_wide && wanted > count)
    })
}

/// Whether some text means this opcode. A few are only other encodings of the same text.
pub fn is_assembled(opcode: Opcode, target: Target) -> bool {
    let instruction: Option<Instruction> = opcode.mnemonic().parse().ok();
    instruction.is_some_and(|it| it.opcodes(target).any(|other| other == opcode))
        && has_usable_size(opcode, target)
}

/// Up to `count` instructions with this opcode, each with its line of assembly.
pub fn instructions(
    opcode: Opcode,
    count: usize,
    target: Target,
    rng: &mut Rng,
) -> Vec<(String, Inst)> {
    let signature = opcode.signature();
    let is_partner = |it: &Opcode| {
        it.encoding() == opcode.encoding() && it.signature().is_vopd_x() != signature.is_vopd_x()
    };
    let partners: Vec<_> = match signature.is_vopd() {
        true => Opcode::iter_on(target.processor())
            .filter(is_partner)
            .collect(),
        false => Vec::new(),
    };
    let mut one = || {
        (0..TRIES).find_map(|tried| {
            let mut random = Random {
                rng,
                target,
                is_bold: tried < BOLD_TRIES,
            };
            let mut halves = vec![random.half(opcode)];
            if let Some(&partner) = random.rng.choice(&partners) {
                halves.insert(usize::from(signature.is_vopd_x()), random.half(partner));
            }
            let report = match &halves[..] {
                [x, y] => x.statement().check_dual(y.statement(), target),
                all => all[0].statement().check(target),
            };
            let inst = Inst::from_report(&report)
                .ok()
                .filter(|it| it.opcode() == opcode || it.dual_opcode() == Some(opcode))?;
            Some((
                Vec::from_iter(halves.iter().map(|half| half.statement().to_string())).join(" :: "),
                inst,
            ))
        })
    };
    (0..count).map_while(|_| one()).collect()
}

impl Random<'_> {
    fn half(&mut self, opcode: Opcode) -> Half {
        let signature = opcode.signature();
        let mut instruction = opcode.instruction();
        // LLVM prints no suffix for some opcodes that need one.
        if instruction.suffix().is_empty() && self.rng.bool() {
            instruction = instruction.with_encoding(opcode.encoding());
        }
        let mut modifiers = Vec::new();
        for field in opcode.modifier_fields() {
            let kinds = Vec::from_iter(
                signature
                    .modifiers()
                    .filter(|kind| kind.field() == field.kind.field()),
            );
            let is_needed = field.is_always_printed && field.default == 0
                || signature.required_modifiers().any(|it| it == field.kind);
            let is_wanted = is_needed
                || self.rng.u32(
                    ..if self.is_bold || opcode.encoding() == InstructionEncoding::Image {
                        2
                    } else {
                        3
                    },
                ) == 0;
            // The formats of a matrix product select its opcode.
            let is_format = matches!(
                field.kind,
                ModifierKind::Cbsz
                    | ModifierKind::Blgp
                    | ModifierKind::MatrixAFmt
                    | ModifierKind::MatrixBFmt
            );
            if is_format && opcode.operation() == Some(Operation::MixedFormatProduct) {
                modifiers.push(Modifier::new(
                    field.kind,
                    i64::from(field.read(&opcode.template())) | self.rng.i64(0..2),
                ));
            } else if let Some(&kind) = self.rng.choice(&kinds).filter(|_| is_wanted) {
                modifiers.push(self.modifier(kind, field.mask()));
            }
        }
        let value = |kind| {
            modifiers
                .iter()
                .find(|it| it.kind() == kind)
                .map(|it| it.value())
        };
        let address = opcode
            .image_address_dwords(value, self.target)
            .map(|all| (all + 1).saturating_sub(opcode.image_address_operands()));
        let data = opcode.image_data_dwords(value, self.target);
        let operands = signature
            .operands()
            .zip(opcode.operand_fields())
            .map(|(slot, field)| {
                let operand = self.operand(
                    slot,
                    field.mask(),
                    if slot.role().is_vector_address() {
                        address
                    } else {
                        Some(data)
                    },
                );
                let modifiers = slot.source_modifiers()
                    & SourceModifiers::from_bits_truncate(self.rng.u8(..) & self.rng.u8(..));
                operand.with_modifiers(if modifiers.contains(SourceModifiers::SEXT) {
                    SourceModifiers::SEXT
                } else {
                    modifiers
                })
            });
        Half(instruction, operands.collect(), modifiers)
    }

    fn modifier(&mut self, kind: ModifierKind, mask: u32) -> Modifier {
        let target = self.target;
        let mut values = std::iter::repeat_with(|| match kind {
            _ if kind.is_flag() => 1,
            ModifierKind::Offset => self.offset(mask),
            ModifierKind::Mul | ModifierKind::ThLoad | ModifierKind::ThStore => self.rng.i64(0..12),
            ModifierKind::RowBcast => self.rng.i64(15..32),
            _ => (self.rng.u32(..) >> self.rng.u32(..32) & (mask | 1)).into(),
        });
        let valid = values
            .by_ref()
            .take(200)
            .map(|value| Modifier::new(kind, value))
            .find(|it| it.validate(target).is_ok());
        valid.unwrap_or(Modifier::flag(kind))
    }

    fn offset(&mut self, mask: u32) -> i64 {
        let magnitude = i64::from(self.rng.u32(..) & mask >> self.rng.u32(..4));
        if self.is_bold && self.rng.u32(..4) == 0 {
            -magnitude
        } else {
            magnitude
        }
    }

    fn operand(&mut self, slot: &OperandSlot, mask: u32, image_dwords: Option<u32>) -> Operand {
        let (target, bits) = (self.target, self.rng.u32(..) >> self.rng.u32(..32) & mask);
        match slot.holds() {
            Holds::Field {
                control: Some(Control::ExportTarget),
                ..
            } => {
                let all = (0..64)
                    .map(|bits| ExportTarget::decode(bits, target))
                    .filter(|it| it.exists());
                self.rng
                    .choice(Vec::from_iter(all))
                    .map_or(Operand::OFF, Into::into)
            }
            Holds::Field {
                control: Some(Control::Attribute),
                ..
            } => Attribute::decode(self.rng.u16(..132), target).into(),
            Holds::Field {
                control: Some(Control::Parameter),
                ..
            } => Parameter::decode(self.rng.u16(..3), target).into(),
            Holds::Field { .. } | Holds::Branch => bits.into(),
            Holds::Offset => self.offset(mask).into(),
            Holds::Off => Operand::OFF,
            Holds::ClassOrOff(_) if self.rng.bool() => Operand::OFF,
            Holds::Constant => self.constant(slot),
            _ if slot.operand_type().is_some() && self.rng.u32(..4) == 0 => self.constant(slot),
            Holds::Tuples(_, widths) => self.register(
                slot,
                Some(image_dwords.unwrap_or(widths.trailing_zeros() + 1)),
            ),
            _ => self.register(slot, None),
        }
    }

    fn constant(&mut self, slot: &OperandSlot) -> Operand {
        let (Some(ty), Some(inline)) = (
            slot.operand_type(),
            self.rng
                .choice(Vec::from_iter(InlineConstant::all(self.target))),
        ) else {
            return Operand::OFF;
        };
        match self.rng.u32(..4) {
            // No source says what a float constant is to a 16-bit integer.
            0 | 1 if ty.value_type() == ValueType::I16 => self.rng.i32(-16..=64).into(),
            0 | 1 if !ty.is_kimm() => inline.number(ty.value_type()).into(),
            2 if ty.is_floating() => (f64::from(self.rng.i32(-200..200)) / 8.0).into(),
            _ => (self.rng.u64(..) >> (65 - ty.constant_bit_width().min(32 << self.rng.u32(..2))))
                .into(),
        }
    }

    fn register(&mut self, slot: &OperandSlot, dwords: Option<u32>) -> Operand {
        let wave_size = self.target.wave_size();
        let Some(class) = slot.class(wave_size) else {
            return slot
                .fixed_register(wave_size)
                .map_or(Operand::OFF, Into::into);
        };
        let vectors = [Bank::Vgpr, Bank::Agpr]
            .into_iter()
            .filter(|&bank| class.has_bank(bank));
        let scalars = [Bank::Sgpr, Bank::Sgpr, Bank::Ttmp, Bank::Special]
            .into_iter()
            .filter(|&bank| class.has_bank(bank));
        let is_scalar = vectors.clone().next().is_none()
            || self.is_bold && scalars.clone().next().is_some() && self.rng.u32(..3) == 0;
        let banks = if is_scalar {
            Vec::from_iter(scalars)
        } else {
            Vec::from_iter(vectors)
        };
        let dwords = dwords.unwrap_or(class.bit_width().div_ceil(32));
        let candidates = std::iter::repeat_with(|| match self.rng.choice(&banks).copied()? {
            Bank::Special => self
                .rng
                .choice(Vec::from_iter(Special::iter()))
                .map(Special::reg)
                .filter(|&it| is_nameable(it, self.target)),
            bank => {
                let index = self
                    .rng
                    .u32(..bank.register_count(self.target).clamp(1, 256));
                let whole = Reg::new(
                    bank,
                    index - index % bank.alignment(dwords, self.target),
                    dwords,
                )
                .ok()?;
                if whole.is_vector() && class.bit_width() == 16 {
                    if self.rng.bool() {
                        whole.hi16()
                    } else {
                        whole.lo16()
                    }
                } else {
                    Some(whole)
                }
            }
        });
        let found = candidates
            .take(20)
            .flatten()
            .find(|&reg| class.contains(reg) || slot.takes_tuple(reg));
        found.map_or(Operand::OFF, Into::into)
    }
}
