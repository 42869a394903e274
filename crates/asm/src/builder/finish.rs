//! The steps from a kernel's instructions to its code, descriptor and metadata.

use amdgpu_analysis::{Finding, Program, Severity};
use amdgpu_body::{Body, Entry, Inst, Layout, entry_code, flat_scratch_setup, preload_prologue};

use super::built::BuiltKernel;
use super::error::BuildError;
use super::kernel::KernelBuilder;
use super::settings::Settings;

impl KernelBuilder {
    /// Inserts what the code lacks, lays it out, and works out the descriptor and the metadata.
    ///
    /// # Errors
    ///
    /// A label is not bound, the code has no end, the kernel needs more than the processor has, or
    /// lint finds an error of a rule that is not [allowed](Self::with_rule_allowed).
    pub fn finish(mut self) -> Result<BuiltKernel, BuildError> {
        let opening = self.opening()?;
        let (mut body, start) = self.code.finish(opening)?;
        let counts = self.registers.counts(&mut body, start)?;
        let descriptor = self.settings.descriptor(&self.layout, counts)?;
        body.add_entry(Entry::new(start).with_descriptor(descriptor));

        let mut faults = Vec::new();
        let (layout, _) = body.mend_with(|_, program| {
            let program = BuiltKernel::informed(program, &self.layout);
            let edits = match self.settings.inserts_waits {
                true => program.edits(),
                false => Vec::new(),
            };
            if edits.is_empty() {
                faults = errors(&program, &self.settings);
            }
            edits
        })?;
        if !faults.is_empty() {
            return Err(refusal(faults, &body, &layout));
        }
        let (code, target) = (layout.into_bytes(), self.layout.entry().target());
        let descriptor = (self.settings).with_prefetch(descriptor, code.len(), target);
        BuiltKernel::new(
            self.name,
            self.layout,
            code,
            descriptor,
            counts,
            &self.settings,
        )
    }

    /// All that runs before the caller's code.
    fn opening(&mut self) -> Result<Vec<Inst>, BuildError> {
        let entry = self.layout.entry();
        let mut opening = preload_prologue(entry)?;
        opening.extend(entry_code(entry.target())?);
        if self.settings.scratch_bytes != 0 && self.code.may_use_flat_scratch() {
            let setup = flat_scratch_setup(entry)?;
            (setup.iter()).for_each(|&inst| self.registers.note(&inst.into()));
            opening.extend(setup);
        }
        opening.append(&mut self.unpacking);
        Ok(opening)
    }
}

fn errors(program: &Program, settings: &Settings) -> Vec<Finding> {
    let mut findings = program.lint();
    findings
        .retain(|it| it.severity() == Severity::Error && !settings.allowed.contains(&it.rule()));
    findings
}

fn refusal(findings: Vec<Finding>, body: &Body, layout: &Layout) -> BuildError {
    let line = layout.line_at(findings[0].address());
    BuildError::Faulty {
        number: line.map_or(0, |line| body.lines()[line].origin.0),
        findings,
    }
}
