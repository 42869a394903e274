//! What is known of each processor. The facts are in the generated table.

use core::fmt;
use core::str::FromStr;

use strum::VariantArray;

use crate::generated::processors::FACTS;
use crate::{
    Excerpt, Features, Generation, IsaVersion, Processor, ProcessorSet, Target, TargetError,
    WaveSize, suggest,
};

/// One row of the generated table.
pub(crate) struct Facts {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub isa_version: IsaVersion,
    pub elf_machine: u8,
    /// For a retired processor, the one whose rules it follows.
    pub successor: Option<Processor>,
    /// For a generic processor, those that its code runs on.
    pub members: &'static [Processor],
    pub instructions_are_modelled: bool,
    pub max_user_sgprs: u32,
    pub max_waves_per_simd: u32,
    pub max_workgroup_size: u32,
    pub max_lds_bytes: u32,
    pub lds_encoding_granule: u32,
    pub lds_allocation_granule: u32,
    pub features: Features,
}

/// For each feature, the processors that have it.
const PROCESSORS_WITH: &[ProcessorSet; 128] = &{
    let (mut sets, mut processors) = ([ProcessorSet::EMPTY; 128], Processor::VARIANTS);
    while let [processor, rest @ ..] = processors {
        let mut flags = processor.features().bits();
        while flags != 0 {
            let feature = flags.trailing_zeros() as usize;
            sets[feature] = sets[feature].with(*processor);
            flags &= flags - 1;
        }
        processors = rest;
    }
    sets
};

impl Processor {
    #[inline]
    pub(crate) const fn facts(self) -> &'static Facts {
        &FACTS[self as usize]
    }

    /// Every processor, in order of ISA version, with the generic ones last.
    pub fn iter() -> impl ExactSizeIterator<Item = Self> + Clone {
        Self::VARIANTS.iter().copied()
    }

    /// This processor in its default wave size and mode, with any XNACK and SRAMECC setting.
    #[inline]
    pub const fn target(self) -> Target {
        Target::new(crate::TargetId::new(self))
    }

    /// The canonical name, such as `gfx90a`.
    #[doc(alias = "getArchNameAMDGCN")]
    pub const fn name(self) -> &'static str {
        self.facts().name
    }

    /// Other names that parse to this processor, such as `fiji`.
    pub const fn aliases(self) -> &'static [&'static str] {
        self.facts().aliases
    }

    /// The name to give a current LLVM, which has retired gfx940 and gfx941 in favour of gfx942.
    pub const fn llvm_name(self) -> &'static str {
        match self.facts().successor {
            Some(successor) => successor.name(),
            None => self.name(),
        }
    }

    /// The generation.
    #[inline]
    pub const fn generation(self) -> Generation {
        self.facts().isa_version.generation
    }

    /// Whether this is gfx10 before gfx1030.
    #[doc(alias = "isGFX10Before1030")]
    #[inline]
    pub const fn is_gfx10_before_1030(self) -> bool {
        matches!(self.generation(), Generation::Gfx10) && !self.has(Features::GFX10_3_INSTS)
    }

    /// The ISA version. A generic processor has the one that LLVM gives it.
    #[doc(alias = "getIsaVersion")]
    pub const fn isa_version(self) -> IsaVersion {
        self.facts().isa_version
    }

    /// Everything that the processor has.
    #[inline]
    pub const fn features(self) -> Features {
        self.facts().features
    }

    /// Whether the processor has all of `features`.
    #[doc(alias = "hasFeature")]
    #[inline]
    pub const fn has(self, features: Features) -> bool {
        // For constant `features` this folds to one bit test, with no load.
        let (mut flags, mut processors) = (features.bits(), ProcessorSet::ALL);
        while flags != 0 {
            processors = processors.intersection(PROCESSORS_WITH[flags.trailing_zeros() as usize]);
            flags &= flags - 1;
        }
        processors.contains(self)
    }

    /// Whether the crates know this processor's instructions.
    ///
    /// Where they do not, the registers, occupancy and ABI are still modelled, but no instruction
    /// is looked up, checked, encoded or decoded.
    #[inline]
    pub const fn instructions_are_modelled(self) -> bool {
        self.facts().instructions_are_modelled
    }

    /// Whether this stands for a family of processors, as `gfx11-generic` does.
    pub const fn is_generic(self) -> bool {
        !self.members().is_empty()
    }

    /// The processors that a generic processor's code runs on; none for any other.
    pub const fn members(self) -> &'static [Processor] {
        self.facts().members
    }

    /// The wave size that compilers choose unless told otherwise.
    #[inline]
    pub const fn default_wave_size(self) -> WaveSize {
        if self.has(Features::WAVE32) {
            WaveSize::Wave32
        } else {
            WaveSize::Wave64
        }
    }

    /// The wave sizes that the processor runs, the default first.
    pub const fn wave_sizes(self) -> &'static [WaveSize] {
        match (self.has(Features::WAVE32), self.has(Features::WAVE64)) {
            (true, true) => &[WaveSize::Wave32, WaveSize::Wave64],
            (true, false) => &[WaveSize::Wave32],
            (false, _) => &[WaveSize::Wave64],
        }
    }

    pub(crate) fn spellings(self) -> impl Iterator<Item = &'static str> {
        core::iter::once(self.name()).chain(self.aliases().iter().copied())
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Processor {
    type Err = TargetError;

    /// Takes a name or an alias, in any letter case.
    fn from_str(text: &str) -> Result<Self, TargetError> {
        let name = text.trim();
        if name.is_empty() {
            return Err(TargetError::MissingProcessor);
        }
        Self::iter()
            .find(|processor| {
                processor
                    .spellings()
                    .any(|known| known.eq_ignore_ascii_case(name))
            })
            .ok_or_else(|| {
                let name = Excerpt::new(name);
                let nearest = suggest::nearest(name.as_str());
                TargetError::UnknownProcessor { name, nearest }
            })
    }
}
