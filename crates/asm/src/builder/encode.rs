//! From the builder's arguments to a checked instruction.

use amdgpu_body::{Op, Origin};
use amdgpu_codec::{Inst, split_vgpr_page};
use amdgpu_operands::{
    Instruction, Modifier, Operand, OperandRole, Operation, Statement, Verdict, instruction,
};
use amdgpu_targets::Target;

use super::argument::Argument;
use super::error::BuildError;

/// LLVM gives these sources a float's type, for the sake of `neg` and `abs`, though they hold none.
const NOT_FLOATS: &[(Instruction, OperandRole)] = &[
    (instruction!(v_cndmask_b32), OperandRole::Src0),
    (instruction!(v_cndmask_b32), OperandRole::Src1),
    (instruction!(v_cmp_class_f16), OperandRole::Src1),
    (instruction!(v_cmp_class_f32), OperandRole::Src1),
    (instruction!(v_cmpx_class_f16), OperandRole::Src1),
    (instruction!(v_cmpx_class_f32), OperandRole::Src1),
    (instruction!(v_ldexp_f16), OperandRole::Src1),
    (instruction!(v_wmma_i32_16x16x16_iu4), OperandRole::Src2),
    (instruction!(v_wmma_i32_16x16x16_iu8), OperandRole::Src2),
];

/// Checks and encodes instructions. It keeps its list of operands, so that none allocates.
#[derive(Clone, Debug, Default)]
pub(super) struct Encoder {
    operands: Vec<Operand>,
}

impl Encoder {
    pub fn encode(
        &mut self,
        instruction: Instruction,
        arguments: &[Argument],
        modifiers: &[Modifier],
        target: Target,
    ) -> Result<Op, BuildError> {
        let split = |argument: &Argument| match argument.operand.reg() {
            Some(reg) if reg.exists_on(target) => {
                let (field, page) = split_vgpr_page(reg);
                let modifiers = argument.operand.modifiers();
                (Operand::from(field).with_modifiers(modifiers), page)
            }
            _ => (argument.operand, 0),
        };
        let mut has_pages = false;
        self.operands.clear();
        for (operand, page) in arguments.iter().map(split) {
            self.operands.push(operand);
            has_pages |= page != 0;
        }
        let written = || {
            let operands = Vec::from_iter(arguments.iter().map(|argument| argument.operand));
            (Statement::new(instruction, &operands).with_modifiers(modifiers)).to_string()
        };
        let illegal = |error| BuildError::Illegal {
            instruction: written(),
            error: Box::new(error),
        };
        let statement = Statement::new(instruction, &self.operands).with_modifiers(modifiers);
        let report = statement.check(target);
        // Nobody would see a warning, such as that of a constant that loses bits.
        if report.verdict() == Verdict::Warning
            && let Some(violation) = report.violations().next()
        {
            return Err(illegal(violation.into()));
        }
        let mut op = Op::from(Inst::from_report(&report).map_err(illegal)?);
        if let Some(integer) = integer_for_float(&op.inst, arguments) {
            let instruction = written();
            return Err(BuildError::IntegerForFloat {
                instruction,
                integer,
            });
        }
        if has_pages {
            for (position, (_, page)) in arguments.iter().map(split).enumerate() {
                op.set_vgpr_page(position, page);
            }
            op.check_vgpr_pages(Origin::default())?;
        }
        Ok(op)
    }
}

/// An integer that would be taken as the bits of a float, and is not marked as meant so.
fn integer_for_float(inst: &Inst, arguments: &[Argument]) -> Option<i64> {
    arguments
        .iter()
        .enumerate()
        .find_map(|(position, argument)| {
            let integer = argument.operand.integer();
            let integer = integer.filter(|&it| it != 0 && !argument.is_bits)?;
            let slot = inst.slot(position)?;
            let ty = slot.operand_type()?;
            let is_factor = ty.is_kimm() && inst.opcode().operation() != Some(Operation::SetReg);
            let is_float = (ty.is_floating() || is_factor)
                && !NOT_FLOATS.iter().any(|&(instruction, role)| {
                    role == slot.role() && instruction.mnemonic() == inst.opcode().mnemonic()
                });
            is_float.then_some(integer)
        })
}
