//! The builder of one kernel.

use amdgpu_abi::{DescriptorField, Input, KernelLayout};
use amdgpu_codec::Inst;
use amdgpu_operands::{Instruction, Modifier, Operand};
use amdgpu_regs::{Bank, Reg};
use amdgpu_targets::Target;

use super::argument::{Argument, Label};
use super::built::BuiltKernel;
use super::code::Code;
use super::error::BuildError;
use super::frame;
use super::registers::Registers;
use super::settings::Settings;

/// Takes one kernel's instructions in order. A call that fails adds nothing, so another may be tried.
#[derive(Clone, Debug)]
pub struct KernelBuilder {
    name: String,
    layout: KernelLayout,
    settings: Settings,
    registers: Registers,
    code: Code,
    /// Kept so that an instruction allocates nothing.
    operands: Vec<Operand>,
}

impl KernelBuilder {
    /// An empty kernel with the target, arguments and entry registers of `layout`.
    pub fn new(name: impl Into<String>, layout: KernelLayout) -> Self {
        Self {
            name: name.into(),
            settings: Settings::default(),
            registers: Registers::new(layout.entry()),
            code: Code::new(),
            operands: Vec::new(),
            layout,
        }
    }

    /// Has [`finish`](Self::finish) insert every wait and wait state that the code lacks.
    ///
    /// The hazards of gfx10 and later are not modelled, so there it inserts only waits.
    #[must_use]
    pub fn with_waits_inserted(mut self) -> Self {
        self.settings.inserts_waits = true;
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

    /// The register that holds `input` when a wave starts.
    ///
    /// # Errors
    ///
    /// The layout does not have the input, or packs it into one register with another.
    pub fn input(&self, input: Input) -> Result<Reg, BuildError> {
        let inputs = self.layout.entry().inputs();
        let found = inputs
            .get(input)
            .and_then(|location| Some((location, location.as_reg()?)));
        let (location, reg) = found.ok_or(BuildError::NoInput { input })?;
        match inputs
            .iter()
            .find(|&(other, at)| other != input && at.as_reg() == Some(reg))
        {
            Some((other, _)) => Err(BuildError::PackedInput {
                input,
                other,
                location,
            }),
            None => Ok(reg),
        }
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

    /// Lets `reg` be handed out again. A special register never is.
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
    /// It is illegal on the target or draws a warning, a branch has no label, or a label is not a
    /// branch's target.
    pub fn emit(
        &mut self,
        instruction: Instruction,
        operands: &[Argument],
        modifiers: &[Modifier],
    ) -> Result<(), BuildError> {
        let Some((last, others)) = operands.split_last() else {
            return self.push(frame::encode(instruction, &[], modifiers, self.target())?);
        };
        if others.iter().any(|operand| operand.label.is_some()) {
            return Err(BuildError::TakesNoLabel {
                instruction: instruction.to_string(),
            });
        }
        self.operands.clear();
        self.operands
            .extend(operands.iter().map(|argument| argument.operand));
        let inst = frame::encode(instruction, &self.operands, modifiers, self.target())?;
        self.add(inst, last.label)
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
        self.add(inst, None)
    }

    fn add(&mut self, inst: Inst, goes_to: Option<Label>) -> Result<(), BuildError> {
        self.code.push(inst, goes_to)?;
        self.registers.note(&inst);
        Ok(())
    }

    /// Lays out the code, and works out the descriptor and the metadata.
    ///
    /// # Errors
    ///
    /// A label is not bound or is out of a branch's reach, the code has no end, or the kernel needs
    /// more than the processor has.
    pub fn finish(self) -> Result<BuiltKernel, BuildError> {
        let target = self.target();
        let mut code = frame::prologue(self.layout.entry())?;
        code.append(&mut self.code.finish(target, self.settings.inserts_waits)?);
        let counts = self.registers.counts(&code)?;
        BuiltKernel::new(self.name, self.layout, code, counts, &self.settings)
    }
}
