//! Everything that a register, operand or ABI rule can depend on, and the hardware's limits.

use core::fmt;
use core::str::FromStr;

use crate::modes::unknown_mode;
use crate::{Features, Generation, Processor, TargetError, TargetId, WaveSize, WorkgroupMode};

/// A target ID with the wave size and workgroup mode that a kernel runs in.
///
/// The text form is the ID, then each mode that is not the processor's default: `gfx90a:xnack-`,
/// `gfx1100 wave64 cu`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias = "MCSubtargetInfo")]
pub struct Target {
    id: TargetId,
    wave_size: WaveSize,
    mode: WorkgroupMode,
}

impl Target {
    /// The target that compilers assume for `id`: wave32 and WGP mode wherever they exist.
    #[inline]
    pub const fn new(id: TargetId) -> Self {
        let processor = id.processor();
        let mode = if processor.has(Features::WGP_MODE) {
            WorkgroupMode::Wgp
        } else {
            WorkgroupMode::Cu
        };
        Self {
            id,
            wave_size: processor.default_wave_size(),
            mode,
        }
    }

    /// Each processor in each of its wave sizes.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        Processor::iter().flat_map(|processor| {
            processor.wave_sizes().iter().map(move |&wave_size| Self {
                wave_size,
                ..processor.target()
            })
        })
    }

    /// This target in another wave size.
    ///
    /// # Errors
    ///
    /// The processor does not run waves of that size.
    pub const fn with_wave_size(self, wave_size: WaveSize) -> Result<Self, TargetError> {
        let needed = match wave_size {
            WaveSize::Wave32 => Features::WAVE32,
            WaveSize::Wave64 => Features::WAVE64,
        };
        if self.has(needed) {
            Ok(Self { wave_size, ..self })
        } else {
            Err(TargetError::UnsupportedWaveSize {
                wave_size,
                processor: self.processor(),
            })
        }
    }

    /// This target in another workgroup mode.
    ///
    /// # Errors
    ///
    /// The processor has no WGP mode.
    #[doc(alias = "cumode")]
    pub const fn with_workgroup_mode(self, mode: WorkgroupMode) -> Result<Self, TargetError> {
        if matches!(mode, WorkgroupMode::Cu) || self.has(Features::WGP_MODE) {
            Ok(Self { mode, ..self })
        } else {
            Err(TargetError::UnsupportedMode {
                mode,
                processor: self.processor(),
            })
        }
    }

    /// The processor and its settings.
    #[inline]
    pub const fn id(self) -> TargetId {
        self.id
    }

    /// The processor.
    #[inline]
    pub const fn processor(self) -> Processor {
        self.id.processor()
    }

    /// The processor's generation.
    #[inline]
    pub const fn generation(self) -> Generation {
        self.processor().generation()
    }

    /// Whether the processor has all of `features`.
    #[inline]
    pub const fn has(self, features: Features) -> bool {
        self.processor().has(features)
    }

    /// The wave size.
    #[inline]
    pub const fn wave_size(self) -> WaveSize {
        self.wave_size
    }

    /// CU or WGP mode.
    #[inline]
    pub const fn workgroup_mode(self) -> WorkgroupMode {
        self.mode
    }

    /// The most user SGPRs that a kernel can ask for.
    #[doc(alias = "getMaxNumUserSGPRs")]
    #[inline]
    pub const fn max_user_sgprs(self) -> u32 {
        self.processor().facts().max_user_sgprs
    }

    /// The most waves that one SIMD holds.
    #[doc(alias = "getMaxWavesPerEU")]
    #[inline]
    pub const fn max_waves_per_simd(self) -> u32 {
        self.processor().facts().max_waves_per_simd
    }

    /// The most work-items in a workgroup.
    #[doc(alias = "getMaxFlatWorkGroupSize")]
    #[inline]
    pub const fn max_workgroup_size(self) -> u32 {
        self.processor().facts().max_workgroup_size
    }

    /// The most LDS that one workgroup can address.
    #[doc(alias = "getAddressableLocalMemorySize")]
    #[inline]
    pub const fn max_lds_bytes(self) -> u32 {
        self.processor().facts().max_lds_bytes
    }

    /// The unit in which a dispatch states its LDS size.
    #[doc(alias = "getLdsDwGranularity")]
    #[inline]
    pub const fn lds_encoding_granule_bytes(self) -> u32 {
        self.processor().facts().lds_encoding_granule
    }

    /// The unit in which the hardware gives LDS to a workgroup.
    #[inline]
    pub const fn lds_allocation_granule_bytes(self) -> u32 {
        self.processor().facts().lds_allocation_granule
    }
}

impl From<TargetId> for Target {
    fn from(id: TargetId) -> Self {
        Self::new(id)
    }
}

impl From<Processor> for Target {
    fn from(processor: Processor) -> Self {
        processor.target()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let default = Self::new(self.id);
        write!(f, "{}", self.id)?;
        if self.wave_size != default.wave_size {
            write!(f, " {}", self.wave_size)?;
        }
        if self.mode != default.mode {
            write!(f, " {}", self.mode)?;
        }
        Ok(())
    }
}

impl FromStr for Target {
    type Err = TargetError;

    fn from_str(text: &str) -> Result<Self, TargetError> {
        let mut words = text.split_whitespace();
        let mut target = Self::new(words.next().unwrap_or_default().parse()?);
        let mut word = words.next();
        if let Some(Ok(wave_size)) = word.map(str::parse) {
            (target, word) = (target.with_wave_size(wave_size)?, words.next());
        }
        if let Some(Ok(mode)) = word.map(str::parse) {
            (target, word) = (target.with_workgroup_mode(mode)?, words.next());
        }
        word.map_or(Ok(target), |word| Err(unknown_mode(word)))
    }
}
