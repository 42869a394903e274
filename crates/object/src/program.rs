//! Handing a kernel's code to the analyses.

use amdgpu_abi::{ArgKind, CodeObjectVersion, HiddenArg, KernelArg};
use amdgpu_analysis::{Code, Program};

use crate::error::{ErrorKind, ObjectError};
use crate::kernel::{Kernel, Origin};
use crate::metadata::Metadata;

impl Kernel<'_> {
    /// The instructions that the kernel can reach, with those of the functions that it calls.
    ///
    /// [`Program::lint`] finds the faults in them, and [`Program::pressure`] the live registers.
    ///
    /// # Errors
    ///
    /// The kernel has no [`code`](Self::code), or its processor's instructions are not modelled.
    pub fn program(&self) -> Result<Program, ObjectError> {
        let code = match self.origin {
            Origin::Raw => Code::new(self.home.bytes, 0),
            _ => (self.home.outlines()?).code_at(self.home.bytes, self.code()?.location())?,
        };
        let program = match self.descriptor() {
            Some(descriptor) => Program::of_kernel(code, descriptor, self.target().id()),
            None => Program::new(code, self.target()),
        };
        let program = program
            .map_err(ErrorKind::NotModelled)?
            .with_undefined_copies(self.is_compiled())
            .with_dynamic_lds(self.may_have_dynamic_lds())
            .with_dynamic_stack(
                self.metadata().and_then(Metadata::uses_dynamic_stack) == Some(true),
            );
        Ok(match self.kernarg_bytes() {
            Some(bytes) => program.with_kernarg_bytes(bytes),
            None => program,
        })
    }

    /// LLVM always counts the spills, and authors seldom do.
    fn is_compiled(&self) -> bool {
        self.metadata().and_then(Metadata::sgpr_spills).is_some()
    }

    /// Only an argument can declare dynamic LDS, and a compiler need not. LLVM does if it lists
    /// hidden arguments at all, in every release that writes version 6.
    fn may_have_dynamic_lds(&self) -> bool {
        let declares = |arg: &KernelArg| {
            matches!(
                arg.kind(),
                ArgKind::DynamicSharedPointer | ArgKind::Hidden(HiddenArg::DynamicLdsSize)
            )
        };
        let would_declare = self.version() >= CodeObjectVersion::V6
            && self.args().iter().any(|arg| arg.kind().is_hidden());
        self.args().iter().any(declares) || self.is_compiled() && !would_declare
    }
}
