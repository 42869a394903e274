//! From a legal statement to bytes: its opcode's fixed bits, with each field filled in.

use amdgpu_operands::control::DppControl;
use amdgpu_operands::layout::{Bytes, Flag, OperandField};
use amdgpu_operands::{
    Constant, InstructionEncoding, Modifier, ModifierKind, Number, Opcode, Operand, OperandValue,
    Report, SourceModifiers, Statement, Verdict,
};
use amdgpu_regs::Reg;
use amdgpu_targets::Target;

use crate::plan::PlanId;
use crate::{EncodeError, Inst, NotModelled};

impl Inst {
    /// Checks `statement` and encodes it, in the shortest encoding that its mnemonic allows.
    ///
    /// A [warning](Verdict::Warning) does not stop it; to see those, or to encode a dual-issue
    /// pair, check first and use [`from_report`](Self::from_report).
    ///
    /// # Errors
    ///
    /// The statement is illegal on `target`.
    #[doc(alias = "encodeInstruction")]
    #[allow(clippy::result_large_err, reason = "nothing here may allocate")]
    #[inline]
    pub fn new(statement: Statement<'_>, target: Target) -> Result<Self, EncodeError> {
        Self::from_report(&statement.check(target))
    }

    /// Encodes what has been checked.
    ///
    /// # Errors
    ///
    /// The verdict is not `Ok` or `Warning`.
    #[allow(clippy::result_large_err, reason = "nothing here may allocate")]
    pub fn from_report(report: &Report<'_>) -> Result<Self, EncodeError> {
        let [Some((statement, written, opcode)), second] = report.halves() else {
            return Err(refusal(report));
        };
        let mut encoder = Encoder {
            bytes: opcode.template(),
            literal: None,
            target: report.target(),
        };
        encoder.add(statement, written)?;
        if let Some((statement, written, _)) = second {
            let template = written.template();
            encoder.bytes = core::array::from_fn(|place| encoder.bytes[place] | template[place]);
            encoder.add(statement, written)?;
        }
        let (start, mut bytes) = (opcode.size_bytes(), encoder.bytes);
        let (literal, literal_bytes) = match encoder.literal {
            Some(Constant::Literal32(bits)) => (bits.into(), 4),
            Some(Constant::Literal64(bits)) => (bits, 8),
            _ => (0, 0),
        };
        if literal_bytes != 0 {
            bytes[start..][..8].copy_from_slice(&u64::to_le_bytes(literal));
        }
        let inst = Self::from_parts(
            opcode,
            second.map(|(.., opcode)| opcode),
            &bytes,
            start + literal_bytes,
            PlanId::NONE,
            encoder.target,
        );
        Ok(inst.with_routed_plan())
    }
}

#[cold]
fn refusal(report: &Report<'_>) -> EncodeError {
    let violation = report
        .violations()
        .find(|violation| violation.verdict() == Verdict::Error);
    violation.map_or(NotModelled(report.target().processor()).into(), Into::into)
}

struct Encoder {
    bytes: Bytes,
    literal: Option<Constant>,
    target: Target,
}

impl Encoder {
    #[allow(clippy::result_large_err, reason = "nothing here may allocate")]
    #[inline]
    fn add(&mut self, statement: &Statement<'_>, opcode: Opcode) -> Result<(), EncodeError> {
        // A half register adds to `op_sel`, so the modifiers go first.
        for &modifier in statement.modifiers() {
            write_modifier(modifier, opcode, self.target, &mut self.bytes);
        }
        if opcode.encoding() == InstructionEncoding::Export {
            self.export(statement, opcode);
            return Ok(());
        }
        for (index, (&operand, field)) in statement
            .operands()
            .iter()
            .zip(opcode.operand_fields())
            .enumerate()
        {
            match (operand.value(), operand.integer()) {
                (OperandValue::Reg(reg), _) => {
                    write_register(reg, field, self.target, &mut self.bytes)
                }
                (OperandValue::Imm(immediate), _) => match (
                    statement.constant(index, opcode, self.target),
                    immediate.number(),
                ) {
                    (Some(constant), _) => self.constant(constant, field),
                    (None, Number::Int(integer)) => field.write(&mut self.bytes, integer as u32),
                    (None, Number::Float(float)) => {
                        field.write(&mut self.bytes, (float as f32).to_bits())
                    }
                },
                (OperandValue::Control(control), None) => {
                    return Err(EncodeError::NoValue(control));
                }
                (_, bits) => bits
                    .into_iter()
                    .for_each(|bits| field.write(&mut self.bytes, bits as u32)),
            }
            if !operand.modifiers().is_empty() {
                self.source_modifiers(operand, field);
            }
        }
        Ok(())
    }

    #[inline]
    fn constant(&mut self, constant: Constant, field: &OperandField) {
        field.write(&mut self.bytes, constant.code().into());
        if !matches!(constant, Constant::Inline(_)) {
            self.literal = Some(constant);
        }
    }

    fn source_modifiers(&mut self, operand: Operand, field: &OperandField) {
        for (flag, modifier) in [
            (Flag::Neg, SourceModifiers::NEG),
            (Flag::Abs, SourceModifiers::ABS),
            (Flag::Sext, SourceModifiers::SEXT),
        ] {
            if operand.modifiers().contains(modifier) {
                field.put(flag, true, &mut self.bytes);
            }
        }
    }

    /// With `compr`, the first and third sources go in the first two fields, and each enables a pair.
    fn export(&mut self, statement: &Statement<'_>, opcode: Opcode) {
        let (operands, fields) = (statement.operands(), opcode.operand_fields());
        fields[0].write(
            &mut self.bytes,
            operands[0].integer().unwrap_or_default() as u32,
        );
        let is_packed = statement
            .modifiers()
            .contains(&Modifier::flag(ModifierKind::Compr));
        for source in 0..4 {
            let (written, field) = if is_packed {
                (source & !1, source / 2)
            } else {
                (source, source)
            };
            if let Some(encoding) = operands[1 + written]
                .reg()
                .and_then(|reg| reg.encoding(self.target))
            {
                fields[1 + field].write(&mut self.bytes, encoding.source_code().into());
                fields[1 + source].put(Flag::Given, true, &mut self.bytes);
            }
        }
    }
}

#[inline]
pub fn write_register(reg: Reg, field: &OperandField, target: Target, bytes: &mut Bytes) {
    let Some(encoding) = reg.encoding(target) else {
        return;
    };
    if !field.has_flags() {
        return field.write(bytes, encoding.source_code().into());
    }
    // SDWA's compares write `vcc` through a clear bit.
    if field.has(Flag::Given) && reg == Reg::vcc(target.wave_size()) {
        field.write(bytes, 0);
        return field.put(Flag::Given, false, bytes);
    }
    field.write(bytes, encoding.source_code().into());
    for (flag, is_set) in [
        (Flag::Given, true),
        (Flag::Agpr, encoding.is_agpr()),
        (Flag::High, encoding.is_hi16()),
    ] {
        if is_set {
            field.put(flag, true, bytes);
        }
    }
}

/// A modifier that selects the opcode, or that LLVM takes and drops, has no field.
#[inline]
pub fn write_modifier(modifier: Modifier, opcode: Opcode, target: Target, bytes: &mut Bytes) {
    use ModifierKind::*;

    let (kind, value) = (modifier.kind(), modifier.field_value(target) as u32);
    let wanted = if matches!(kind, Dfmt | Nfmt) {
        Format
    } else {
        kind.field()
    };
    let Some(field) = opcode
        .modifier_fields()
        .iter()
        .find(|field| field.kind.field() == wanted)
    else {
        return;
    };
    let bits = match kind {
        Dfmt => field.read(bytes) & !15 | value,
        Nfmt => field.read(bytes) & 15 | value << 4,
        Mul => value.trailing_zeros(),
        Div => 3 * (value - 1),
        Fi if matches!(
            opcode.encoding(),
            InstructionEncoding::Dpp8 | InstructionEncoding::Vop3Dpp8
        ) =>
        {
            value + 1
        }
        _ if kind.is_dpp_control() => DppControl::new(modifier, target)
            .ok()
            .flatten()
            .map_or(0, |it| it.encode().into()),
        _ => value,
    };
    field.write(bytes, bits);
}
