//! The calling conventions, and what LLVM asks of each.

use core::fmt;
use core::str::FromStr;

use amdgpu_targets::Excerpt;

/// A calling convention. Prints and parses as in LLVM IR.
///
/// ```
/// use amdgpu_abi::Convention;
///
/// let pixel: Convention = "amdgpu_ps".parse()?;
/// assert!(pixel.is_shader() && pixel.is_entry() && !pixel.is_compute());
/// assert_eq!("cc 100".parse(), Ok(Convention::Gfx));
/// # Ok::<(), amdgpu_abi::ConventionError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, strum::EnumIter)]
#[doc(alias = "CallingConv")]
#[non_exhaustive]
pub enum Convention {
    /// `amdgpu_kernel`, or `spir_kernel`.
    Kernel,
    /// `ccc`: a function that compute code calls.
    #[default]
    C,
    /// `fastcc`, which places values as C does.
    Fast,
    /// `coldcc`, which places values as C does.
    Cold,
    /// `amdgpu_gfx`: a function that shaders call.
    Gfx,
    /// `amdgpu_cs`: a compute shader.
    Cs,
    /// `amdgpu_vs`: a vertex shader.
    Vs,
    /// `amdgpu_ps`: a pixel shader.
    Ps,
    /// `amdgpu_gs`: a geometry shader.
    Gs,
    /// `amdgpu_hs`: a hull shader.
    Hs,
    /// `amdgpu_es`: the export stage, before a geometry shader.
    Es,
    /// `amdgpu_ls`: the local stage, before a hull shader.
    Ls,
    /// `amdgpu_cs_chain`: a function that is jumped to and never returns.
    CsChain,
    /// `amdgpu_cs_chain_preserve`: a chain function that keeps the VGPRs from `v8`.
    CsChainPreserve,
}

impl Convention {
    /// Every convention.
    pub fn iter() -> impl ExactSizeIterator<Item = Self> + Clone {
        <Self as strum::IntoEnumIterator>::iter()
    }

    /// Its keyword in IR.
    pub const fn name(self) -> &'static str {
        self.spellings().0
    }

    /// Its number, as in IR's `cc 91`.
    pub const fn number(self) -> u32 {
        self.spellings().1
    }

    const fn spellings(self) -> (&'static str, u32) {
        match self {
            Self::Kernel => ("amdgpu_kernel", 91),
            Self::C => ("ccc", 0),
            Self::Fast => ("fastcc", 8),
            Self::Cold => ("coldcc", 9),
            Self::Gfx => ("amdgpu_gfx", 100),
            Self::Cs => ("amdgpu_cs", 90),
            Self::Vs => ("amdgpu_vs", 87),
            Self::Ps => ("amdgpu_ps", 89),
            Self::Gs => ("amdgpu_gs", 88),
            Self::Hs => ("amdgpu_hs", 93),
            Self::Es => ("amdgpu_es", 96),
            Self::Ls => ("amdgpu_ls", 95),
            Self::CsChain => ("amdgpu_cs_chain", 104),
            Self::CsChainPreserve => ("amdgpu_cs_chain_preserve", 105),
        }
    }

    /// Whether its arguments are in a kernarg segment.
    #[doc(alias("isKernelCC", "isKernel"))]
    pub const fn is_kernel(self) -> bool {
        matches!(self, Self::Kernel)
    }

    /// Whether the hardware starts it: a kernel or a shader stage.
    #[doc(alias = "isEntryFunctionCC")]
    pub const fn is_entry(self) -> bool {
        !self.is_callable() && !self.is_chain()
    }

    /// Whether it may be entered from outside its module, and so has LDS of its own.
    #[doc(alias = "isModuleEntryFunctionCC")]
    pub const fn is_module_entry(self) -> bool {
        !self.is_c_like()
    }

    /// Whether it is a shader stage or a chain function.
    #[doc(alias = "isShader")]
    pub const fn is_shader(self) -> bool {
        !self.is_callable() && !self.is_kernel()
    }

    /// Whether it is a shader or `amdgpu_gfx`.
    #[doc(alias = "isGraphics")]
    pub const fn is_graphics(self) -> bool {
        !self.is_c_like() && !self.is_kernel()
    }

    /// Whether it is `amdgpu_cs`, or no graphics convention at all.
    #[doc(alias = "isCompute")]
    pub const fn is_compute(self) -> bool {
        !self.is_graphics() || matches!(self, Self::Cs)
    }

    /// Whether it is one of the two chain conventions.
    #[doc(alias = "isChainCC")]
    pub const fn is_chain(self) -> bool {
        matches!(self, Self::CsChain | Self::CsChainPreserve)
    }

    /// Whether a call can enter it and be returned to.
    #[doc(alias = "isCallableCC")]
    pub const fn is_callable(self) -> bool {
        self.is_c_like() || matches!(self, Self::Gfx)
    }

    pub(crate) const fn is_c_like(self) -> bool {
        matches!(self, Self::C | Self::Fast | Self::Cold)
    }
}

impl fmt::Display for Convention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Reads IR's keyword in any letter case, `cc N`, or `c`.
impl FromStr for Convention {
    type Err = ConventionError;

    fn from_str(text: &str) -> Result<Self, ConventionError> {
        const SPIR_KERNEL: u32 = 76;
        let text = text.trim();
        let is = |name: &str| text.eq_ignore_ascii_case(name);
        let number = (text.split_at_checked(2))
            .filter(|(prefix, _)| prefix.eq_ignore_ascii_case("cc"))
            .and_then(|(_, digits)| digits.trim().parse().ok());
        if is("spir_kernel") || number == Some(SPIR_KERNEL) {
            return Ok(Self::Kernel);
        }
        Self::iter()
            .find(|it| is(it.name()) || number == Some(it.number()))
            .or(is("c").then_some(Self::C))
            .ok_or(ConventionError::Unknown {
                name: Excerpt::new(text),
            })
    }
}

/// A convention that is not known, or a way to reach scratch that the processor lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message names its fields")]
pub enum ConventionError {
    /// The text names no convention that is modelled.
    #[error("`{name}` is not one of the conventions {}", EveryName)]
    #[non_exhaustive]
    Unknown { name: Excerpt },
    /// `scratch_*` instructions came with gfx9, and architected flat scratch has no buffer.
    #[error("{processor} cannot reach its stack through {mode}")]
    #[non_exhaustive]
    ScratchMode {
        mode: super::ScratchMode,
        processor: amdgpu_targets::Processor,
    },
}

struct EveryName;

impl fmt::Display for EveryName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (Convention::iter().enumerate())
            .try_for_each(|(index, it)| write!(f, "{}{it}", if index == 0 { "" } else { ", " }))
    }
}
