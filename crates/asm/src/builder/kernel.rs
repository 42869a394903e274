//! The builder of one kernel.

use amdgpu_abi::{DescriptorField, KernelLayout};
use amdgpu_analysis::Rule;
use amdgpu_body::Op;
use amdgpu_codec::Inst;
use amdgpu_operands::{Instruction, Modifier};
use amdgpu_regs::{Bank, Reg};
use amdgpu_targets::Target;

use super::argument::{Argument, Label};
use super::code::Code;
use super::encode::Encoder;
use super::error::BuildError;
use super::registers::Registers;
use super::settings::Settings;

/// Takes one kernel's instructions in order. A call that fails adds nothing, so another may be tried.
#[derive(Clone, Debug)]
pub struct KernelBuilder {
    pub(super) name: String,
    pub(super) layout: KernelLayout,
    pub(super) settings: Settings,
    pub(super) registers: Registers,
    pub(super) code: Code,
    pub(super) encoder: Encoder,
    /// What unpacks inputs when a wave starts.
    pub(super) unpacking: Vec<Inst>,
}

impl KernelBuilder {
    /// An empty kernel with the target, arguments and entry registers of `layout`.
    pub fn new(name: impl Into<String>, layout: KernelLayout) -> Self {
        Self {
            name: name.into(),
            settings: Settings::default(),
            registers: Registers::new(layout.entry()),
            code: Code::new(layout.entry().target()),
            encoder: Encoder::default(),
            unpacking: Vec::new(),
            layout,
        }
    }

    /// Has [`finish`](Self::finish) insert every wait and hazard remedy that the code lacks. This is
    /// the default.
    #[must_use]
    pub fn with_waits_inserted(mut self) -> Self {
        self.settings.inserts_waits = true;
        self
    }

    /// Leaves waits and hazard remedies to you. [`finish`](Self::finish) refuses code that lacks one.
    #[must_use]
    pub fn without_waits_inserted(mut self) -> Self {
        self.settings.inserts_waits = false;
        self
    }

    /// Has [`finish`](Self::finish) accept the errors that `rule` finds.
    #[must_use]
    pub fn with_rule_allowed(mut self, rule: Rule) -> Self {
        self.settings.allowed.push(rule);
        self
    }

    /// A workgroup's LDS, before any that the dispatch adds.
    #[must_use]
    pub fn with_lds_bytes(mut self, bytes: u32) -> Self {
        self.settings.lds_bytes = bytes;
        self
    }

    /// A work-item's scratch.
    #[must_use]
    pub fn with_scratch_bytes(mut self, bytes: u32) -> Self {
        self.settings.scratch_bytes = bytes;
        self
    }

    /// The most work-items that a workgroup may have. The default is the most that the registers allow.
    #[must_use]
    pub fn with_max_workgroup_size(mut self, work_items: u32) -> Self {
        self.settings.required_workgroup_size = None;
        self.settings.max_workgroup_size = Some(work_items);
        self
    }

    /// The only workgroup size that the kernel may be launched with. It is then also the largest.
    #[must_use]
    pub fn with_required_workgroup_size(mut self, size: [u32; 3]) -> Self {
        self.settings.required_workgroup_size = Some(size);
        self
    }

    /// Sets a field of the descriptor that the code does not decide, such as a float mode.
    #[must_use]
    pub fn with_descriptor_field(mut self, field: DescriptorField, value: u32) -> Self {
        self.settings.modes.push((field, value));
        self
    }

    /// Where the arguments and inputs are.
    pub fn layout(&self) -> &KernelLayout {
        &self.layout
    }

    /// What the kernel is built for.
    pub fn target(&self) -> Target {
        self.layout.entry().target()
    }

    /// `vcc`, or `vcc_lo` in wave32.
    pub fn vcc(&self) -> Reg {
        Reg::vcc(self.target().wave_size())
    }

    /// `exec`, or `exec_lo` in wave32.
    pub fn exec(&self) -> Reg {
        Reg::exec(self.target().wave_size())
    }

    /// The lowest free and aligned run of SGPRs. Those that hold an input, or that the code has
    /// named, are not free.
    ///
    /// # Errors
    ///
    /// There is none of that length.
    pub fn sgprs(&mut self, dwords: u32) -> Result<Reg, BuildError> {
        self.registers.take(Bank::Sgpr, dwords)
    }

    /// As [`sgprs`](Self::sgprs), for VGPRs.
    ///
    /// # Errors
    ///
    /// There is no free run of that length.
    pub fn vgprs(&mut self, dwords: u32) -> Result<Reg, BuildError> {
        self.registers.take(Bank::Vgpr, dwords)
    }

    /// As [`sgprs`](Self::sgprs), for AGPRs.
    ///
    /// # Errors
    ///
    /// There is no free run of that length.
    pub fn agprs(&mut self, dwords: u32) -> Result<Reg, BuildError> {
        self.registers.take(Bank::Agpr, dwords)
    }

    /// Lets `reg` be handed out again. A special register never is. Its value may still be read
    /// until it is, so the result of an instruction can take the place of a source.
    pub fn release(&mut self, reg: Reg) {
        self.registers.release(reg);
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
        let op = (self.encoder).encode(instruction, operands, modifiers, self.target())?;
        self.add(op, operands.last().and_then(|last| last.label))
    }

    /// Adds an instruction that is encoded already, such as a VOPD pair or one that was decoded.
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
}
