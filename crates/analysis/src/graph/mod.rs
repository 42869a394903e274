//! Building a [`Program`]: a walk finds the reachable instructions, which are then cut into blocks.

mod addresses;
mod blocks;
mod context;
mod touches;
mod walk;

use amdgpu_abi::{DescriptorField, KernelDescriptor, Preload};
use amdgpu_codec::{Decoder, NotModelled};
use amdgpu_targets::{Target, TargetId};

use crate::code::Code;
use crate::program::Program;

impl Program {
    /// Decodes all that can be reached from the entry point of `code`.
    ///
    /// Bad code is no error: [`lint`](Self::lint) reports it.
    ///
    /// # Errors
    ///
    /// The processor's instructions are not modelled.
    pub fn new(code: Code<'_>, target: Target) -> Result<Self, NotModelled> {
        Self::build(&code, &[code.entry()], target)
    }

    /// As [`new`](Self::new), for a kernel. The descriptor gives the wave size, the registers that
    /// are allocated, and those that are set at entry.
    ///
    /// # Errors
    ///
    /// The processor's instructions are not modelled.
    pub fn of_kernel(
        code: Code<'_>,
        descriptor: &KernelDescriptor,
        id: TargetId,
    ) -> Result<Self, NotModelled> {
        let target = descriptor.target(id);
        let preloads = descriptor
            .get(DescriptorField::PreloadDwords, target)
            .is_some_and(|it| it > 0);
        let prologue_bytes = Preload::prologue_bytes(target);
        let has_prologue = preloads && prologue_bytes > 0;
        let entries = [
            code.entry(),
            code.entry().saturating_add(prologue_bytes.into()),
        ];
        let program = Self::build(&code, &entries[..1 + usize::from(has_prologue)], target)?;
        Ok(Self {
            descriptor: Some(*descriptor),
            ..program
        })
    }

    fn build(code: &Code<'_>, entries: &[u64], target: Target) -> Result<Self, NotModelled> {
        let found = walk::from(entries, code, &Decoder::new(target)?);
        let has_context = found.has_context;
        let mut program = blocks::cut(found, entries, target);
        if has_context {
            context::confirm(&mut program, code);
        }
        blocks::list_predecessors(&mut program);
        Ok(program)
    }
}
