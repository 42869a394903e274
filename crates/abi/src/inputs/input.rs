//! Each preloaded value has a name, a register class and a type.

use core::fmt;
use core::str::FromStr;

use amdgpu_regs::RegClass;
use amdgpu_targets::Excerpt;

use super::InputError;

macro_rules! inputs {
    ($($(#[$attribute:meta])+ $input:ident = $name:literal, $class:ident, $type:ident;)+) => {
        /// A value that arrives beside the arguments. Prints as its key in MIR's `argumentInfo`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[doc(alias = "PreloadedValue")]
        #[non_exhaustive]
        pub enum Input {
            $($(#[$attribute])+ $input,)+
        }

        impl Input {
            /// Every input: MIR's in its order, and then those that it has no key for.
            pub const ALL: &[Self] = &[$(Self::$input),+];

            /// Its key in MIR, or a name in that style.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$input => $name,)+
                }
            }

            /// The class of a register that holds it. Workgroup IDs may also be in trap temporaries.
            #[inline]
            pub const fn class(self) -> RegClass {
                match self {
                    $(Self::$input => RegClass::$class,)+
                }
            }

            /// The type of its value.
            #[inline]
            pub const fn low_level_type(self) -> LowLevelType {
                match self {
                    $(Self::$input => LowLevelType::$type,)+
                }
            }
        }
    };
}

inputs! {
    /// The buffer resource through which scratch memory is reached.
    PrivateSegmentBuffer = "privateSegmentBuffer", Sgpr128, V4S32;
    /// The address of the dispatch packet.
    DispatchPtr = "dispatchPtr", Sgpr64, ConstantPointer;
    /// The address of the queue.
    QueuePtr = "queuePtr", Sgpr64, ConstantPointer;
    /// The address of the kernel's arguments.
    KernargSegmentPtr = "kernargSegmentPtr", Sgpr64, ConstantPointer;
    /// The dispatch's index in its queue.
    DispatchId = "dispatchID", Sgpr64, S64;
    /// What a kernel needs to set up `flat_scratch`.
    FlatScratchInit = "flatScratchInit", Sgpr64, S64;
    /// Bytes of scratch for each work-item.
    PrivateSegmentSize = "privateSegmentSize", Sgpr32, S32;
    /// The first dword of the preloaded kernel arguments.
    FirstKernargPreloadReg = "firstKernArgPreloadReg", Sgpr32, S32;
    /// The workgroup's place in the grid in X; the cluster's, in a launch of clusters.
    WorkgroupIdX = "workGroupIDX", Sgpr32, S32;
    /// The workgroup's place in the grid in Y; the cluster's, in a launch of clusters.
    WorkgroupIdY = "workGroupIDY", Sgpr32, S32;
    /// The workgroup's place in the grid in Z; the cluster's, in a launch of clusters.
    WorkgroupIdZ = "workGroupIDZ", Sgpr32, S32;
    /// How many waves the workgroup has, and whether this is its first.
    WorkgroupInfo = "workGroupInfo", Sgpr32, S32;
    /// The kernel's row in the table through which functions find their LDS variables.
    LdsKernelId = "LDSKernelId", Sgpr32, S32;
    /// Where the wave's scratch starts within the queue's.
    PrivateSegmentWaveByteOffset = "privateSegmentWaveByteOffset", Sgpr32, S32;
    /// The address of the kernel's hidden arguments.
    ImplicitArgPtr = "implicitArgPtr", Sgpr64, ConstantPointer;
    /// The address at which a Mesa shader finds its scratch buffer.
    ImplicitBufferPtr = "implicitBufferPtr", Sgpr64, ConstantPointer;
    /// The work-item's place in its workgroup in X.
    WorkitemIdX = "workItemIDX", Vgpr32, S32;
    /// The work-item's place in its workgroup in Y.
    WorkitemIdY = "workItemIDY", Vgpr32, S32;
    /// The work-item's place in its workgroup in Z.
    WorkitemIdZ = "workItemIDZ", Vgpr32, S32;
    /// The wave's index in its workgroup.
    WaveId = "waveID", Ttmp32, S32;
    /// The workgroup's place in its cluster in X.
    ClusterWorkgroupIdX = "clusterWorkGroupIDX", Ttmp32, S32;
    /// The workgroup's place in its cluster in Y.
    ClusterWorkgroupIdY = "clusterWorkGroupIDY", Ttmp32, S32;
    /// The workgroup's place in its cluster in Z.
    ClusterWorkgroupIdZ = "clusterWorkGroupIDZ", Ttmp32, S32;
    /// A cluster's size in X, less one.
    ClusterWorkgroupMaxIdX = "clusterWorkGroupMaxIDX", Ttmp32, S32;
    /// A cluster's size in Y, less one.
    ClusterWorkgroupMaxIdY = "clusterWorkGroupMaxIDY", Ttmp32, S32;
    /// A cluster's size in Z, less one.
    ClusterWorkgroupMaxIdZ = "clusterWorkGroupMaxIDZ", Ttmp32, S32;
    /// The workgroups in a cluster, less one.
    ClusterWorkgroupMaxFlatId = "clusterWorkGroupMaxFlatID", Ttmp32, S32;
}

impl Input {
    pub(crate) const WORKITEM_IDS: [Self; 3] =
        [Self::WorkitemIdX, Self::WorkitemIdY, Self::WorkitemIdZ];

    /// Whether MIR's `argumentInfo` has a key for it.
    #[inline]
    pub const fn is_in_mir(self) -> bool {
        self as u8 <= Self::WorkitemIdZ as u8
    }

    /// How many 32-bit registers it takes.
    #[inline]
    pub const fn dwords(self) -> u32 {
        self.low_level_type().bit_width() / 32
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Reads the name in any letter case.
impl FromStr for Input {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let input = Self::ALL
            .iter()
            .find(|input| input.name().eq_ignore_ascii_case(text.trim()));
        input.copied().ok_or(InputError::UnknownInput {
            name: Excerpt::new(text),
        })
    }
}

/// The type of an input, as `GlobalISel` has it. Prints as in MIR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "LLT")]
#[non_exhaustive]
pub enum LowLevelType {
    /// `s32`: 32 bits.
    S32,
    /// `s64`: 64 bits.
    S64,
    /// `p4`: a 64-bit address of constant memory.
    ConstantPointer,
    /// `<4 x s32>`: four dwords.
    V4S32,
}

impl LowLevelType {
    /// The width of the whole value.
    #[inline]
    pub const fn bit_width(self) -> u32 {
        match self {
            Self::S32 => 32,
            Self::S64 | Self::ConstantPointer => 64,
            Self::V4S32 => 128,
        }
    }
}

impl fmt::Display for LowLevelType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::S32 => "s32",
            Self::S64 => "s64",
            Self::ConstantPointer => "p4",
            Self::V4S32 => "<4 x s32>",
        })
    }
}
