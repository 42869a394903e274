//! Handing a kernel's code to the analyses.

use amdgpu_analysis::{Code, Program};

use crate::error::{ErrorKind, ObjectError};
use crate::kernel::{Kernel, Origin};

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
        Ok(program.map_err(ErrorKind::NotModelled)?)
    }
}
