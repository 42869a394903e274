//! From the builder's arguments to a checked instruction.

use amdgpu_body::{Op, Origin, VirtualOperand, name_stand_ins, place_stand_ins, spelling_on};
use amdgpu_codec::{EncodeError, Inst, split_vgpr_page};
use amdgpu_operands::{
    Instruction, Modifier, Operand, OperandRole, OperandSlot, Operation, Statement, Verdict,
    instruction,
};

use super::argument::Argument;
use super::code::Code;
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

/// An instruction as the caller gave it.
#[derive(Clone, Copy)]
pub(super) struct Written<'a> {
    pub instruction: Instruction,
    pub arguments: &'a [Argument],
    pub modifiers: &'a [Modifier],
    /// The second half of a dual-issue instruction, and where its arguments start.
    pub second: Option<(Instruction, usize)>,
}

/// Checks and encodes instructions. It keeps its lists of operands, so that none allocates.
#[derive(Clone, Debug, Default)]
pub(super) struct Encoder {
    operands: Vec<Operand>,
    virtuals: Vec<VirtualOperand>,
    /// The position and page of each named VGPR past `v255`.
    pages: Vec<(usize, u32)>,
}

impl Encoder {
    pub fn encode(&mut self, written: Written<'_>, code: &Code) -> Result<Op, BuildError> {
        self.read(written, code)?;
        let target = code.body.target();
        let (x, y) = self
            .operands
            .split_at(written.second.map_or(self.operands.len(), |it| it.1));
        let statement = Statement::new(spelling_on(written.instruction, target), x)
            .with_modifiers(written.modifiers);
        let report = match written.second {
            None => statement.check(target),
            Some((second, _)) => {
                statement.check_dual(Statement::new(spelling_on(second, target), y), target)
            }
        };
        // Nobody would see a warning, such as that of a constant that loses bits.
        if report.verdict() == Verdict::Warning
            && let Some(violation) = report.violations().next()
        {
            return Err(self.illegal(written, violation.into()));
        }
        let inst = Inst::from_report(&report).map_err(|error| self.illegal(written, error))?;
        self.refuse_integers(written, |position| {
            inst.slot(position)
                .is_some_and(|slot| is_float(slot, inst.opcode()))
        })?;
        let mut op = Op::with_virtuals(inst, &report, &self.virtuals);
        if !self.pages.is_empty() {
            (self.pages.iter()).for_each(|&(position, page)| op.set_vgpr_page(position, page));
            op.check_vgpr_pages(Origin::default())?;
        }
        Ok(op)
    }

    /// What can take the place of the instruction that [`encode`](Self::encode) has just refused.
    pub fn make_legal(
        &self,
        written: Written<'_>,
        code: &mut Code,
    ) -> Result<Option<Vec<Op>>, BuildError> {
        let (target, count) = (code.body.target(), self.operands.len());
        let opcodes = spelling_on(written.instruction, target).opcodes(target);
        let opcodes = opcodes.filter(|it| it.signature().operands().len() == count);
        self.refuse_integers(written, |position| {
            (opcodes.clone()).any(|it| {
                it.signature()
                    .operands()
                    .nth(position)
                    .is_some_and(|slot| is_float(slot, it))
            })
        })?;
        if !self.pages.is_empty() {
            return Ok(None);
        }
        let statement =
            Statement::new(written.instruction, &self.operands).with_modifiers(written.modifiers);
        Ok(code.body.make_legal(statement, &self.virtuals, target))
    }

    fn read(&mut self, written: Written<'_>, code: &Code) -> Result<(), BuildError> {
        self.operands.clear();
        self.virtuals.clear();
        self.pages.clear();
        for (position, argument) in written.arguments.iter().enumerate() {
            let mut operand = argument.operand;
            if let Some((reg, position)) = argument.reg.zip(position.try_into().ok()) {
                self.virtuals.push(VirtualOperand {
                    position,
                    reg: reg.checked(&code.stamps)?,
                });
            } else if let Some(reg) = operand.reg().filter(|it| it.exists_on(code.body.target()))
                && let (field, page @ 1..) = split_vgpr_page(reg)
            {
                operand = Operand::from(field).with_modifiers(operand.modifiers());
                self.pages.push((position, page));
            }
            self.operands.push(operand);
        }
        let placed = place_stand_ins(
            &mut self.operands,
            &self.virtuals,
            written.second.map(|it| it.1),
        );
        placed.map_err(|error| BuildError::NoSuchOperand {
            instruction: written.instruction.to_string(),
            error,
        })
    }

    /// Refuses an integer that would be taken as the bits of a float, and is not marked as meant so.
    fn refuse_integers(
        &self,
        written: Written<'_>,
        is_float: impl Fn(usize) -> bool,
    ) -> Result<(), BuildError> {
        for (position, argument) in written.arguments.iter().enumerate() {
            if let Some(integer) = argument
                .operand
                .integer()
                .filter(|&it| it != 0 && !argument.is_bits)
                && is_float(position)
            {
                return Err(BuildError::IntegerForFloat {
                    instruction: self.spell(written),
                    integer,
                });
            }
        }
        Ok(())
    }

    #[cold]
    fn illegal(&self, written: Written<'_>, error: EncodeError) -> BuildError {
        BuildError::Illegal {
            instruction: self.spell(written),
            reason: self.with_names(&error.to_string()),
            error: Box::new(error),
        }
    }

    fn spell(&self, written: Written<'_>) -> String {
        let pairs = written.arguments.iter().zip(&self.operands);
        let operands = Vec::from_iter(pairs.map(|(it, &read)| it.reg.map_or(it.operand, |_| read)));
        let (x, y) = operands.split_at(written.second.map_or(operands.len(), |it| it.1));
        let first = Statement::new(written.instruction, x).with_modifiers(written.modifiers);
        self.with_names(&match written.second {
            None => first.to_string(),
            Some((second, _)) => format!("{first} :: {}", Statement::new(second, y)),
        })
    }

    fn with_names(&self, text: &str) -> String {
        let named = |it: &VirtualOperand| {
            Some((
                self.operands[usize::from(it.position)].reg()?,
                it.reg.to_string(),
            ))
        };
        name_stand_ins(
            text,
            &Vec::from_iter(self.virtuals.iter().filter_map(named)),
        )
    }
}

fn is_float(slot: &OperandSlot, opcode: amdgpu_codec::Opcode) -> bool {
    slot.operand_type().is_some_and(|ty| {
        let is_factor = ty.is_kimm() && opcode.operation() != Some(Operation::SetReg);
        (ty.is_floating() || is_factor)
            && !(NOT_FLOATS.iter()).any(|&(instruction, role)| {
                role == slot.role() && instruction.mnemonic() == opcode.mnemonic()
            })
    })
}
