//! What the builders of kernels and of functions have in common.

use amdgpu_abi::ArgumentInfo;
use amdgpu_body::{Op, Spilling};
use amdgpu_codec::Inst;
use amdgpu_operands::{Instruction, Modifier, instruction};
use amdgpu_regs::Reg;
use amdgpu_targets::Target;

use super::argument::{Argument, Label};
use super::calls::References;
use super::code::Code;
use super::encode::{Encoder, Written};
use super::error::BuildError;
use super::registers::Registers;
use super::settings::{Allowed, Settings};

/// Takes the instructions of a [kernel](super::KernelBuilder) or a [function](super::FunctionBuilder)
/// in order. A call that fails adds nothing, so another may be tried.
#[derive(Clone, Debug)]
pub struct Builder<L> {
    pub(super) name: String,
    pub(super) layout: L,
    pub(super) inputs: ArgumentInfo,
    pub(super) settings: Settings,
    pub(super) registers: Registers,
    pub(super) code: Code,
    pub(super) encoder: Encoder,
    /// What takes the inputs and arguments before the caller's code.
    pub(super) opening: Vec<Op>,
    pub(super) references: References,
}

impl<L> Builder<L> {
    pub(super) fn empty(
        name: String,
        layout: L,
        inputs: ArgumentInfo,
        registers: Registers,
    ) -> Self {
        Self {
            name,
            layout,
            inputs,
            settings: Settings::default(),
            code: Code::new(registers.target()),
            registers,
            encoder: Encoder::default(),
            opening: Vec::new(),
            references: References::default(),
        }
    }

    /// Has `finish` insert every wait and hazard remedy that the code lacks. This is the default.
    #[must_use]
    pub fn with_waits_inserted(mut self) -> Self {
        self.settings.inserts_waits = true;
        self
    }

    /// Leaves waits and hazard remedies to you. `finish` refuses code that lacks one.
    #[must_use]
    pub fn without_waits_inserted(mut self) -> Self {
        self.settings.inserts_waits = false;
        self
    }

    /// Has `finish` accept the errors of a [`Rule`](super::Rule), or of one [`Hazard`](super::Hazard).
    #[must_use]
    pub fn with_rule_allowed(mut self, rule: impl Into<Allowed>) -> Self {
        self.settings.allowed.push(rule.into());
        self
    }

    /// Commutes an instruction, or moves a constant or SGPR to a virtual register, where the
    /// constant bus or the encoding demands it.
    #[must_use]
    pub fn with_legal_operands(mut self) -> Self {
        self.settings.legalizes = true;
        self
    }

    /// The most VGPRs. It counts AGPRs too where they share one file.
    #[must_use]
    pub fn with_max_vgprs(mut self, most: u32) -> Self {
        self.settings.budget.vgprs = Some(most);
        self
    }

    /// The most AGPRs.
    #[must_use]
    pub fn with_max_agprs(mut self, most: u32) -> Self {
        self.settings.budget.agprs = Some(most);
        self
    }

    /// The most numbered SGPRs, without `vcc` and the like.
    #[must_use]
    pub fn with_max_sgprs(mut self, most: u32) -> Self {
        self.settings.budget.sgprs = Some(most);
        self
    }

    /// Leaves the registers for at least so many waves on each SIMD.
    #[must_use]
    pub fn with_occupancy(mut self, waves_per_simd: u32) -> Self {
        self.settings.budget.waves = Some(waves_per_simd);
        self
    }

    /// Where values may go when the budget is too small. The default is as far as scratch.
    #[must_use]
    pub fn with_spilling(mut self, spilling: Spilling) -> Self {
        self.settings.spilling = spilling;
        self
    }

    /// Has `finish` prove the allocation with the symbolic checker, which takes several times as long.
    #[must_use]
    pub fn with_allocation_checked(mut self) -> Self {
        self.settings.is_checked = true;
        self
    }

    /// Where the arguments and inputs are.
    pub fn layout(&self) -> &L {
        &self.layout
    }

    /// What the code is built for.
    pub fn target(&self) -> Target {
        self.registers.target()
    }

    /// `vcc`, or `vcc_lo` in wave32.
    pub fn vcc(&self) -> Reg {
        Reg::vcc(self.target().wave_size())
    }

    /// `exec`, or `exec_lo` in wave32.
    pub fn exec(&self) -> Reg {
        Reg::exec(self.target().wave_size())
    }

    /// A new label. Branches may name it before it is bound.
    pub fn label(&mut self) -> Label {
        self.code.label()
    }

    /// Puts `label` before the next instruction.
    ///
    /// # Errors
    ///
    /// It is bound already, or is another builder's.
    pub fn bind(&mut self, label: Label) -> Result<(), BuildError> {
        self.code.bind(label)
    }

    /// Checks an instruction and adds it in its shortest encoding. [`emit!`](super::emit) calls this.
    /// The mnemonic may be spelled as another generation does, and `s_barrier` serves on all.
    ///
    /// # Errors
    ///
    /// It is illegal on the target or draws a warning, a float operand has an integer that is not
    /// [`Bits`](super::Bits), a branch has no label, or a label is not a branch's target.
    pub fn emit(
        &mut self,
        instruction: Instruction,
        operands: &[Argument],
        modifiers: &[Modifier],
    ) -> Result<(), BuildError> {
        let others = &operands[..operands.len().saturating_sub(1)];
        if others.iter().any(|operand| operand.label.is_some()) {
            return Err(BuildError::TakesNoLabel {
                instruction: instruction.to_string(),
            });
        }
        let label = operands.last().and_then(|last| last.label);
        let written = Written {
            instruction,
            arguments: operands,
            modifiers,
            second: None,
        };
        let may_change =
            (self.settings.legalizes || instruction == instruction!(s_barrier)) && label.is_none();
        match self.encoder.encode(written, &self.code) {
            Ok(op) => self.add(op, label),
            Err(error @ BuildError::Illegal { .. }) if may_change => {
                let ops = self
                    .encoder
                    .make_legal(written, &mut self.code)?
                    .ok_or(error)?;
                self.add_group(ops);
                Ok(())
            }
            Err(error) => Err(error),
        }
    }

    /// Adds a dual-issue instruction, with the mnemonic and the operands of each half. Virtual
    /// registers get the banks and parities that it needs.
    ///
    /// # Errors
    ///
    /// As for [`emit`](Self::emit). A pair's operands are never made legal.
    pub fn emit_dual(
        &mut self,
        x: (Instruction, &[Argument]),
        y: (Instruction, &[Argument]),
    ) -> Result<(), BuildError> {
        let arguments = [x.1, y.1].concat();
        let written = Written {
            instruction: x.0,
            arguments: &arguments,
            modifiers: &[],
            second: Some((y.0, x.1.len())),
        };
        let op = self.encoder.encode(written, &self.code)?;
        self.add(op, arguments.iter().find_map(|it| it.label))
    }

    /// Adds an instruction that is encoded already, such as one that was decoded.
    ///
    /// # Errors
    ///
    /// It is for another processor or wave size, or is a branch.
    pub fn push(&mut self, inst: Inst) -> Result<(), BuildError> {
        let (found, target) = (inst.target(), self.target());
        if (found.processor(), found.wave_size()) != (target.processor(), target.wave_size()) {
            return Err(BuildError::OtherTarget {
                instruction: inst.to_string(),
                found,
                target,
            });
        }
        self.add(inst.into(), None)
    }

    fn add(&mut self, op: Op, goes_to: Option<Label>) -> Result<(), BuildError> {
        if let Some(op) = self.code.push(op, goes_to)?.op() {
            self.registers.note(op);
        }
        Ok(())
    }

    /// Adds what counts as one of the caller's instructions.
    pub(super) fn add_group(&mut self, ops: Vec<Op>) {
        ops.iter().for_each(|op| self.registers.note(op));
        self.code.push_group(ops.into_iter().map(Into::into));
    }

    /// An instruction of the builder's own.
    pub(super) fn op(
        &mut self,
        instruction: Instruction,
        arguments: &[Argument],
    ) -> Result<Op, BuildError> {
        self.op_with(instruction, arguments, &[])
    }

    pub(super) fn op_with(
        &mut self,
        instruction: Instruction,
        arguments: &[Argument],
        modifiers: &[Modifier],
    ) -> Result<Op, BuildError> {
        let written = Written {
            instruction,
            arguments,
            modifiers,
            second: None,
        };
        self.encoder.encode(written, &self.code)
    }

    /// A copy of one dword.
    pub(super) fn copy(&mut self, to: Argument, from: Argument) -> Result<Op, BuildError> {
        let instruction = match (to.is_vector(), to.is_agpr(), from.is_agpr()) {
            (_, true, _) => instruction!(v_accvgpr_write_b32),
            (true, _, true) => instruction!(v_accvgpr_read_b32),
            (true, ..) => instruction!(v_mov_b32),
            (false, ..) => instruction!(s_mov_b32),
        };
        self.op(instruction, &[to, from])
    }

    /// Sets `to` to `width` bits of `from`, starting at bit `first`.
    pub(super) fn extract(
        &mut self,
        [to, from]: [Argument; 2],
        [first, width]: [u32; 2],
        is_signed: bool,
    ) -> Result<Op, BuildError> {
        let by_sign = |pair: [Instruction; 2]| pair[usize::from(is_signed)];
        match to.is_vector() {
            true => self.op(
                by_sign([instruction!(v_bfe_u32), instruction!(v_bfe_i32)]),
                &[to, from, first.into(), width.into()],
            ),
            false => self.op(
                by_sign([instruction!(s_bfe_u32), instruction!(s_bfe_i32)]),
                &[to, from, (width << 16 | first).into()],
            ),
        }
    }
}
