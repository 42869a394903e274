//! What moves a function's values, besides its convention and its types.

use super::PixelInputs;
use crate::{Extension, Needs};

/// The attributes of a function that its layout depends on. The defaults are LLVM's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct FunctionOptions {
    pub(super) needs: Needs,
    pub(super) result_extension: Option<Extension>,
    pub(super) vgpr_budget: Option<u32>,
    pub(super) pixel_address: PixelInputs,
    pub(super) pixel_reads: PixelInputs,
}

impl FunctionOptions {
    /// A function that may read every input and every argument.
    pub const fn new() -> Self {
        Self {
            needs: Needs::all(),
            result_extension: None,
            vgpr_budget: None,
            pixel_address: PixelInputs::empty(),
            pixel_reads: PixelInputs::all(),
        }
    }

    /// The inputs that it reads. They move a C function's `inreg` arguments, so a caller must use the callee's.
    pub const fn with_needs(self, needs: Needs) -> Self {
        Self { needs, ..self }
    }

    /// `zeroext` or `signext` on an integer result.
    pub const fn with_result_extension(self, extension: Extension) -> Self {
        Self {
            result_extension: Some(extension),
            ..self
        }
    }

    /// The VGPRs that it may use: an `amdgpu_gfx` result that needs more is returned in memory.
    ///
    /// The default is the most that lets the largest workgroup run.
    pub const fn with_vgpr_budget(self, vgprs: u32) -> Self {
        Self {
            vgpr_budget: Some(vgprs),
            ..self
        }
    }

    /// The inputs that take VGPRs in a pixel shader even if it does not read them.
    #[doc(alias = "InitialPSInputAddr")]
    pub const fn with_pixel_address(self, pixel_address: PixelInputs) -> Self {
        Self {
            pixel_address,
            ..self
        }
    }

    /// The inputs that a pixel shader reads. Its first 16 values that are not `inreg` are the inputs, in order.
    pub const fn with_pixel_reads(self, pixel_reads: PixelInputs) -> Self {
        Self {
            pixel_reads,
            ..self
        }
    }
}

impl Default for FunctionOptions {
    fn default() -> Self {
        Self::new()
    }
}
