//! The steps from a kernel's instructions to its code, descriptor and metadata.

use std::mem::{replace, take};

use amdgpu_abi::{CallingConvention, EntryLayout, FrameBuilder, Input, Resources, ScratchMode};
use amdgpu_body::{Body, Label, Op, Report, entry_code, flat_scratch_setup, preload_prologue};
use amdgpu_operands::instruction;
use amdgpu_regs::{Reg, RegSet};
use amdgpu_targets::Generation;

use super::built::BuiltKernel;
use super::code::{insert, open};
use super::error::BuildError;
use super::inputs::dword_of;
use super::kernel::KernelBuilder;
use super::routine::{Routine, mend};
use super::settings::RegisterBudget;

impl KernelBuilder {
    /// Chooses the virtual registers, inserts what the code lacks, lays it out, and works out the
    /// descriptor and the metadata.
    ///
    /// # Errors
    ///
    /// A label is not bound, the code has no end, the kernel needs more than its budget or the
    /// processor has, or lint finds an error of a rule that is not [allowed](Self::with_rule_allowed).
    pub fn finish(mut self) -> Result<BuiltKernel, BuildError> {
        self.code.check()?;
        let (target, mut entry) = (self.target(), *self.layout.entry());
        let mut frame = self.frame_for_calls()?;
        let uses_flat_scratch =
            self.settings.scratch_bytes != 0 && self.code.body.may_use_flat_scratch();

        let mut body = replace(&mut self.code.body, Body::new(target));
        let own_lines = 1 + self.opening.len();
        let start = open(&mut body, take(&mut self.opening));
        let report = self.allocate(&mut body, own_lines, frame.as_ref())?;

        let mut scratch_bytes = self.settings.scratch_bytes;
        let spilled = body.entries()[0]
            .descriptor
            .filter(|it| it.scratch_bytes() != scratch_bytes);
        if let Some(descriptor) = spilled {
            scratch_bytes = descriptor.scratch_bytes();
            entry = EntryLayout::from_descriptor(&descriptor, target)
                .map_err(amdgpu_abi::DescriptorError::from)?;
        }
        // From gfx9 on, spills have set `flat_scratch` up.
        let is_set_up = spilled.is_some() && target.generation().is_at_least(Generation::Gfx9);
        let setup = match flat_scratch_setup(&entry) {
            _ if is_set_up => Vec::new(),
            setup if uses_flat_scratch => setup?,
            // A callee that needs more than the kernel's inputs give has asked for it.
            setup => setup.ok().filter(|_| frame.is_some()).unwrap_or_default(),
        };
        let mut prologue = Vec::from_iter(setup.into_iter().map(Op::from));
        let (mut stack, mut outgoing_bytes) =
            (Resources::new().with_extra_sgprs(Default::default()), 0);
        if let Some(frame) = &mut frame {
            if scratch_bytes != 0 {
                frame.object(scratch_bytes, 4)?;
            }
            let frame = frame.finish(report.as_ref().map_or(&RegSet::new(), Report::written))?;
            prologue.extend(self.frame_code(&frame, frame.prologue())?);
            (stack, outgoing_bytes) = (frame.resources(), frame.outgoing_bytes());
        }
        prologue.iter().for_each(|op| self.registers.note(op));
        let first = preload_prologue(&entry)?
            .into_iter()
            .chain(entry_code(target)?);
        insert(&mut body, 1, first.map(Op::from).chain(prologue));

        let resources = self.resources(&mut body, start, report.as_ref(), &entry)?;
        let resources = resources.with_scratch_bytes(scratch_bytes).union(stack);
        // Stack arguments count in a callee's frame, and the code needs room for them before that is known.
        let own =
            resources.with_scratch_bytes(resources.scratch_bytes().saturating_add(outgoing_bytes));
        let descriptor = (self.settings).descriptor(&entry, self.layout.kernarg_bytes(), &own)?;
        body.entries_mut()[0].descriptor = Some(descriptor);
        let routine = Routine {
            layout: mend(&mut body, &self.settings, |it| {
                BuiltKernel::informed(it, &self.layout)
            })?,
            entry: body.entries()[0],
            name: self.name,
            resources,
            referents: self.references.referents,
            report,
            stamps: self.code.stamps,
        };
        BuiltKernel::new(
            routine,
            (self.layout, entry),
            self.settings,
            (descriptor, resources),
        )
    }

    fn resources(
        &self,
        body: &mut Body,
        start: Label,
        report: Option<&Report>,
        entry: &EntryLayout,
    ) -> Result<Resources, BuildError> {
        let mut counts = match report {
            Some(report) => self.registers.allocated(report),
            None => self.registers.counts(body, start)?,
        };
        counts.sgprs = counts.sgprs.max(entry.sgpr_count());
        counts.vgprs = counts.vgprs.max(entry.vgpr_count());
        Ok(counts.resources().with_lds_bytes(self.settings.lds_bytes))
    }

    /// `own_lines` stand before the caller's code.
    fn allocate(
        &self,
        body: &mut Body,
        own_lines: usize,
        frame: Option<&FrameBuilder>,
    ) -> Result<Option<Report>, BuildError> {
        if body.virtuals().is_empty() && self.settings.budget == RegisterBudget::default() {
            return Ok(None);
        }
        let mut request = self.settings.request(self.target())?;
        if let Some(frame) = frame {
            request.reserved = self.reserved(frame);
            request.contracts = self.references.contracts(own_lines);
        }
        let resources = Resources::new().with_scratch_bytes(self.settings.scratch_bytes);
        body.entries_mut()[0].descriptor = Some(self.layout.descriptor(&resources)?);
        Ok(body
            .allocate_kernels(|_, _| Some(request.clone()))?
            .pop()
            .flatten())
    }

    /// The frame of a kernel that calls. Its opening then also readies the scratch buffer, if calls use one.
    fn frame_for_calls(&mut self) -> Result<Option<FrameBuilder>, BuildError> {
        let Some(convention) = self
            .references
            .callees()
            .next()
            .map(|it| it.layout().convention())
        else {
            return Ok(None);
        };
        let entry = *self.layout.entry();
        let mut frame = FrameBuilder::kernel(&entry, convention.scratch())?;
        self.references
            .callees()
            .try_for_each(|it| frame.call(it.layout()))?;
        let inputs = (0..entry.sgpr_count())
            .map(Reg::sgpr)
            .chain((0..entry.vgpr_count()).map(Reg::vgpr));
        self.keep_named_registers(inputs.flatten().collect(), self.reserved(&frame))?;
        if convention.scratch() == ScratchMode::Buffer {
            let (_, buffer) = self.locate(Input::PrivateSegmentBuffer)?;
            let (_, offset) = self.locate(Input::PrivateSegmentWaveByteOffset)?;
            let [low, high] = [0, 1].map(|dword| dword_of(buffer, dword).into());
            let sum = [
                self.op(instruction!(s_add_u32), &[low, low, offset.into()])?,
                self.op(instruction!(s_addc_u32), &[high, high, 0.into()])?,
            ];
            self.opening.extend(sum);
        } else if CallingConvention::new(self.target()).scratch() == ScratchMode::Buffer {
            flat_scratch_setup(&entry)?;
        }
        Ok(Some(frame))
    }
}
