//! A pixel shader's first VGPRs are chosen by two masks over the same 16 inputs.
//!
//! `SPI_PS_INPUT_ADDR` says which inputs take VGPRs, in order from `v0`, and `SPI_PS_INPUT_ENA`
//! which of those the hardware fills. The GPU hangs unless some barycentrics are enabled, and
//! perspective ones if `POS_W_FLOAT` is.

use amdgpu_regs::Reg;

bitflags::bitflags! {
    /// A set of pixel shader inputs, with the bits of `SPI_PS_INPUT_ADDR` and `SPI_PS_INPUT_ENA`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct PixelInputs: u16 {
        /// Perspective barycentrics I and J at the sample.
        const PERSP_SAMPLE = 1;
        /// The same at the pixel's centre.
        const PERSP_CENTER = 1 << 1;
        /// The same at the centroid.
        const PERSP_CENTROID = 1 << 2;
        /// I/W, J/W and 1/W at the centre.
        const PERSP_PULL_MODEL = 1 << 3;
        /// Linear barycentrics I and J at the sample.
        const LINEAR_SAMPLE = 1 << 4;
        /// The same at the pixel's centre.
        const LINEAR_CENTER = 1 << 5;
        /// The same at the centroid.
        const LINEAR_CENTROID = 1 << 6;
        /// The texture coordinate of a stippled line.
        const LINE_STIPPLE_TEX = 1 << 7;
        /// The position's X.
        const POS_X_FLOAT = 1 << 8;
        /// The position's Y.
        const POS_Y_FLOAT = 1 << 9;
        /// The position's Z.
        const POS_Z_FLOAT = 1 << 10;
        /// The position's W.
        const POS_W_FLOAT = 1 << 11;
        /// Which way the primitive faces.
        const FRONT_FACE = 1 << 12;
        /// The sample's number and the render target's index.
        const ANCILLARY = 1 << 13;
        /// The samples that are covered.
        const SAMPLE_COVERAGE = 1 << 14;
        /// X and Y as two 16-bit integers.
        const POS_FIXED_PT = 1 << 15;
    }
}

impl PixelInputs {
    const PERSPECTIVE: Self = Self::from_bits_retain(0xf);
    const BARYCENTRICS: Self = Self::from_bits_retain(0x7f);

    /// How many VGPRs the hardware gives these inputs.
    pub const fn vgpr_count(self) -> u32 {
        let barycentrics = self.intersection(Self::BARYCENTRICS).bits().count_ones();
        self.bits().count_ones() + barycentrics + self.contains(Self::PERSP_PULL_MODEL) as u32
    }

    /// The first VGPR of `input` when this is the address mask. `None` unless it is one input of the mask.
    ///
    /// ```
    /// use amdgpu_abi::PixelInputs;
    ///
    /// let address = PixelInputs::PERSP_CENTER | PixelInputs::PERSP_PULL_MODEL | PixelInputs::FRONT_FACE;
    /// assert_eq!(address.first_vgpr(PixelInputs::FRONT_FACE), "v5".parse().ok());
    /// ```
    pub fn first_vgpr(self, input: Self) -> Option<Reg> {
        if !input.bits().is_power_of_two() || !self.contains(input) {
            return None;
        }
        Reg::vgpr(Self::from_bits_retain(self.bits() & (input.bits() - 1)).vgpr_count()).ok()
    }

    /// Whether the hardware can run with just these enabled.
    pub const fn can_run(self) -> bool {
        self.intersects(if self.contains(Self::POS_W_FLOAT) {
            Self::PERSPECTIVE
        } else {
            Self::BARYCENTRICS
        })
    }
}

/// The two masks that a pixel shader must be started with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct PixelMasks {
    /// The inputs that take VGPRs.
    #[doc(alias("getPSInputAddr", "SPI_PS_INPUT_ADDR"))]
    pub address: PixelInputs,
    /// The inputs that the hardware fills.
    #[doc(alias("getPSInputEnable", "SPI_PS_INPUT_ENA"))]
    pub enable: PixelInputs,
}
