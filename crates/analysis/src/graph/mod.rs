//! Building a [`Program`]: a walk finds the reachable instructions, which are then cut into blocks.

mod addresses;
mod blocks;
mod context;
mod touches;
mod walk;

use alloc::collections::BTreeMap;

use amdgpu_abi::{CallingConvention, DescriptorField, KernelDescriptor, Preload};
use amdgpu_codec::{Decoder, NotModelled};
use amdgpu_regs::Reg;
use amdgpu_targets::{Target, TargetId};

use crate::code::Code;
use crate::coverage;
use crate::program::Program;
use walk::Roots;

/// How deep the calls that choose among functions are followed. Each level costs another walk.
const MOST_WALKS: usize = 8;

impl Program {
    /// Decodes all that can be reached from the entry point of `code`.
    ///
    /// Nothing is assumed or claimed about what the registers and LDS hold there, so this serves for
    /// a shader or for raw bytes. Bad code is no error: [`lint`](Self::lint) reports it.
    ///
    /// # Errors
    ///
    /// The processor's instructions are not modelled.
    pub fn new(code: Code<'_>, target: Target) -> Result<Self, NotModelled> {
        Self::build(&code, &[code.entry()], None, target)
    }

    /// As [`new`](Self::new), for a callable function: a jump through `s[30:31]` is its return.
    ///
    /// # Errors
    ///
    /// The processor's instructions are not modelled.
    pub fn of_function(code: Code<'_>, target: Target) -> Result<Self, NotModelled> {
        let link = Some(CallingConvention::RETURN_ADDRESS);
        Self::build(&code, &[code.entry()], link, target)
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
        let program = Self::build(
            &code,
            &entries[..1 + usize::from(has_prologue)],
            None,
            target,
        )?;
        Ok(Self {
            descriptor: Some(*descriptor),
            ..program
        })
    }

    fn build(
        code: &Code<'_>,
        entries: &[u64],
        link: Option<Reg>,
        target: Target,
    ) -> Result<Self, NotModelled> {
        let decoder = Decoder::new(target)?;
        let mut roots = Roots {
            entries,
            link,
            functions: BTreeMap::new(),
        };
        let mut walks = 0;
        let mut program = loop {
            let found = walk::from(&roots, code, &decoder);
            let has_context = found.has_context;
            let mut program = blocks::cut(found, &roots, target);
            let known = roots.functions.len();
            if has_context {
                let unfound = context::confirm(&mut program, code, &roots);
                let is_code = |address: u64| {
                    address.is_multiple_of(4) && !code.bytes_from(address).is_empty()
                };
                roots
                    .functions
                    .extend(unfound.into_iter().filter(|it| is_code(it.0)));
                program.order = blocks::flow_order(&program);
            }
            walks += 1;
            if roots.functions.len() == known || walks == MOST_WALKS {
                break program;
            }
        };
        blocks::list_predecessors(&mut program);
        blocks::list_functions(&mut program);
        program.unjudged_bytes = coverage::unjudged_bytes(&program, code);
        Ok(program)
    }
}
